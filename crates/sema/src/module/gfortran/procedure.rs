//! Procedures and their interfaces.

use super::data::own_storage;
use super::symbol::{Member, Number, Symbol, has_descriptor};
use super::text::{Node, Read};
use super::{Entity, Importer, unplaced};
use crate::prelude::*;

impl Importer<'_, '_> {
    pub(super) fn procedure(&mut self, number: Number) -> Read<ProcedureId> {
        let symbol = self.file.symbol(number)?;
        if let Some(Entity::Procedure(id)) = self.known(number, &symbol) {
            return Ok(id);
        } else if symbol.is("DUMMY") || symbol.is("PROC_POINTER") {
            // The symbol itself becomes a variable.
            return self.deeper(|this| this.interface(&symbol));
        }
        let id = self.reserve(&symbol);
        self.remember(number, &symbol, Entity::Procedure(id));
        self.define_procedure(id, &symbol);
        if !symbol.is("ABSTRACT") {
            let link_name = symbol.link_name(self.analyser);
            let procedure = &mut self.analyser.program.procedures[id];
            procedure.class = ProcedureClass::External;
            procedure.link_name = link_name;
            if procedure.convention != Convention::C {
                procedure.from_gfortran.get_or_insert_default();
            }
        }
        Ok(id)
    }

    fn reserve(&mut self, symbol: &Symbol) -> ProcedureId {
        self.analyser.implicit_interface(&unplaced(&symbol.name), ProcedureClass::Interface, None)
    }

    fn interface(&mut self, symbol: &Symbol) -> Read<ProcedureId> {
        if let named @ 1.. = symbol.interface()? {
            return self.procedure(named);
        }
        let id = self.reserve(symbol);
        self.define_procedure(id, symbol);
        Ok(id)
    }

    /// Even one that cannot be called is defined, so that a generic name does not pass it over.
    fn define_procedure(&mut self, id: ProcedureId, symbol: &Symbol) {
        let obstacle = self.deeper(|this| this.add_signature(id, symbol)).err();
        let procedure = &mut self.analyser.program.procedures[id];
        procedure.from_gfortran = obstacle.map(|why| FromGfortran { obstacle: Some(why) });
        procedure.elemental = symbol.is("ELEMENTAL");
        procedure.pure = symbol.is("PURE");
        if symbol.is("IS_BIND_C") {
            procedure.convention = Convention::C;
        }
    }

    /// On failure the signature is still there, with stand-ins for what could not be read.
    fn add_signature(&mut self, id: ProcedureId, symbol: &Symbol) -> Read<()> {
        if let named @ 1.. = symbol.interface()? {
            return self.deeper(|this| this.add_signature(id, &*this.file.symbol(named)?));
        }
        let mut dummies = Vec::new();
        let mut outcome = Ok(());
        for number in symbol.dummies.items() {
            let number = number.number()?;
            if number == 0 {
                dummies.push(Dummy::AlternateReturn);
                continue;
            }
            let dummy = self.file.symbol(number)?;
            let checked = self.check_passing(number, &dummy, symbol.is("IS_BIND_C"));
            let variable = self.variable(number).or_else(|why| {
                outcome = Err(why);
                self.stand_in(&dummy, Storage::Dummy(passing(&dummy)?))
            })?;
            dummies.push(Dummy::Variable(variable));
            outcome = checked.and(outcome);
        }
        self.analyser.program.procedures[id].dummies =
            symbol.has_explicit_interface()?.then_some(dummies);
        if symbol.is("SUBROUTINE") || symbol.ty.at(0)?.is("UNKNOWN") && symbol.result == 0 {
            return outcome;
        }
        let own = (symbol.result != 0).then(|| self.file.symbol(symbol.result)).transpose()?;
        let result = own.as_deref().unwrap_or(symbol);
        let object = if result.ty.has("CLASS")
            || result.is("POINTER")
            || result.is("ALLOCATABLE")
            || own.is_some() && result.name != symbol.name && result.is("PROC_POINTER")
        {
            Err("its result is polymorphic, allocatable or a pointer".into())
        } else {
            // The result may mention a dummy that has only a stand-in.
            let attributes = Node::List(Vec::new());
            outcome.clone().and_then(|()| self.object(&result.ty, &result.shape, &attributes))
        };
        let variable = match object.clone() {
            Ok(object) => {
                self.analyser.new_variable(&unplaced(&result.name), object, Storage::Result)
            }
            Err(_) => self.stand_in(result, Storage::Result)?,
        };
        self.analyser.program.procedures[id].result = Some(variable);
        object.map(drop)
    }

    /// Fails for a dummy that we cannot pass as gfortran expects.
    fn check_passing(&self, number: Number, dummy: &Symbol, is_c: bool) -> Read<()> {
        let problem = if dummy.is_procedure() {
            (!self.is_called_alike(number)?).then_some("is a procedure that takes its descriptors")
        } else if is_c {
            None
        } else if dummy.is("ALLOCATABLE") && passing(dummy)?.intent == Intent::Out {
            Some("is allocatable and INTENT(OUT)")
        } else {
            own_storage(&dummy.ty, &dummy.shape, &dummy.attributes)
        };
        problem.map_or(Ok(()), |problem| Err(format!("its argument `{}` {problem}", dummy.name)))
    }

    /// Whether a procedure with this interface may be compiled by either and called by the other.
    pub(super) fn is_called_alike(&self, number: Number) -> Read<bool> {
        let mut waiting = vec![number];
        let mut seen = FxHashSet::default();
        while let Some(number) = waiting.pop() {
            if number == 0 || !seen.insert(number) {
                continue;
            }
            let symbol = self.file.symbol(number)?;
            let Symbol { ty, shape, attributes, .. } = &*symbol;
            if symbol.is_procedure() && symbol.is("IS_BIND_C") {
                continue;
            }
            let is_result = symbol.is("RESULT") || symbol.is("FUNCTION");
            let is_indirect = symbol.is("POINTER") || symbol.is("ALLOCATABLE");
            if has_descriptor(shape) && !symbol.is_unchecked()?
                || own_storage(ty, shape, attributes).is_some()
                || is_result && (is_indirect || symbol.is("DIMENSION"))
            {
                return Ok(false);
            }
            waiting.extend([symbol.interface()?, symbol.result]);
            for dummy in symbol.dummies.items() {
                waiting.push(dummy.number()?);
            }
        }
        Ok(true)
    }

    pub(super) fn dummy(&mut self, symbol: &Symbol) -> Read<(Object, Storage)> {
        let object = if symbol.is_procedure() {
            self.procedure_object(symbol)?
        } else if symbol.is_unchecked()? {
            self.assumed_size(Object::scalar((Type::Assumed, None)), 1)
        } else {
            self.object(&symbol.ty, &symbol.shape, &symbol.attributes).or_else(|why| {
                // A caller needs no more of an explicit shape than its rank.
                if symbol.shape.items().is_empty() || has_descriptor(&symbol.shape) {
                    return Err(why);
                }
                let scalar =
                    self.object(&symbol.ty, &Node::List(Vec::new()), &symbol.attributes)?;
                Ok(self.assumed_size(scalar, symbol.shape.at(0)?.number()?))
            })?
        };
        Ok((object, Storage::Dummy(passing(symbol)?)))
    }

    fn assumed_size(&self, element: Object, rank: i64) -> Object {
        let one = self.analyser.integer(1, Span::default());
        let bounds = (1..=rank.min(15))
            .map(|at| Bounds { lower: one.clone(), upper: (at < rank).then(|| one.clone()) });
        Object { shape: Shape::Explicit(bounds.collect()), ..element }
    }

    /// Takes any rank, and any type that the real one might.
    fn stand_in(&mut self, symbol: &Symbol, storage: Storage) -> Read<VariableId> {
        let mut declared = self.ty(&symbol.ty).ok();
        if symbol.ty.has("CLASS") {
            // gfortran describes CLASS(T) as a type whose first component points to a T.
            let container = self.file.symbol(symbol.ty.at(1)?.number()?)?;
            let data = Member::of(container.components.at(0)?)?.ty;
            let is_unlimited = self.file.symbol(data.at(1)?.number()?)?.is("UNLIMITED_POLY");
            declared = if is_unlimited { Some(Type::Assumed) } else { self.ty(data).ok() };
        }
        let ty = declared.unwrap_or_else(|| {
            let unusable = DerivedType { name: "gfortran's own".into(), ..DerivedType::empty() };
            Type::Derived(self.analyser.program.derived_types.push(unusable))
        });
        let length = matches!(ty, Type::Character(_)).then_some(Length::Constant(0));
        let mut object = Object::scalar((ty, length));
        if matches!(storage, Storage::Dummy(_)) {
            object.shape = Shape::AssumedRank;
        }
        Ok(self.analyser.new_variable(&unplaced(&symbol.name), object, storage))
    }

    /// A dummy procedure or a procedure pointer.
    pub(super) fn procedure_object(&mut self, symbol: &Symbol) -> Read<Object> {
        let mut object = Object::scalar((Type::Procedure(self.interface(symbol)?), None));
        if symbol.is("PROC_POINTER") {
            object.indirection = Indirection::Pointer;
        }
        Ok(object)
    }

    pub(super) fn procedure_component(&mut self, member: &Member) -> Read<Object> {
        let interface = match member.ty.at(2)?.number()? {
            0 => {
                let result = (!member.ty.at(0)?.is("UNKNOWN"))
                    .then(|| self.object(member.ty, member.shape, member.attributes))
                    .transpose()?;
                let name = unplaced(member.name);
                let result = result.map(|object| (object.ty, object.length));
                self.analyser.implicit_interface(&name, ProcedureClass::Interface, result)
            }
            named => self.procedure(named)?,
        };
        let code = Object::scalar((Type::Procedure(interface), None));
        Ok(Object { indirection: Indirection::Pointer, ..code })
    }
}

impl Analyser<'_> {
    /// Descriptors are translated only in a call by name.
    pub fn check_gfortran_address(&self, id: ProcedureId, span: Span) -> Res<()> {
        let procedure = &self.program.procedures[id];
        let shape = |id: VariableId| &self.program.variables[id].object.shape;
        let differs = procedure.obstacle().is_some()
            || procedure
                .dummy_ids()
                .any(|id| matches!(shape(id), Shape::Assumed(_) | Shape::AssumedRank))
            || procedure.result.is_some_and(|id| shape(id).rank() > 0);
        if procedure.from_gfortran.is_some() && differs {
            let why = "it cannot be an argument or a pointer's target";
            bail!(self, span, "`{}` takes gfortran's descriptors, so {why}", procedure.name);
        }
        Ok(())
    }
}

impl Procedure {
    pub(super) fn obstacle(&self) -> Option<&String> {
        self.from_gfortran.as_ref()?.obstacle.as_ref()
    }
}

fn passing(symbol: &Symbol) -> Read<Passing> {
    let intent = match symbol.attributes.at(1)?.text()? {
        "IN" => Intent::In,
        "OUT" => Intent::Out,
        "INOUT" => Intent::InOut,
        _ => Intent::Unspecified,
    };
    Ok(Passing { intent, optional: symbol.is("OPTIONAL"), value: symbol.is("VALUE") })
}
