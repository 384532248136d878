//! The part of a type definition after CONTAINS.

use crate::check::Specific;
use crate::expr::Actual;
use crate::meaning::generic_name;
use crate::prelude::*;
use ast::AttrKind;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// One GENERIC statement of a type or of an ancestor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BoundGeneric {
    pub name: String,
    /// Positions among the type's bindings.
    pub slots: Vec<u32>,
    pub private_to: Option<Rc<str>>,
}

pub(super) fn pass_of(attrs: &[ast::Attr]) -> Pass {
    let stated = attrs.iter().find_map(|attr| match &attr.kind {
        AttrKind::NoPass => Some(Pass::None),
        AttrKind::Pass(Some(name)) => Some(Pass::Named(name.text.clone())),
        _ => None,
    });
    stated.unwrap_or(Pass::First)
}

impl<'a> Analyser<'a> {
    /// No interface is resolved here, as each mentions the type.
    pub(super) fn add_bindings(&mut self, id: DerivedId, definition: &'a ast::TypeDef) -> Res<()> {
        if let Some(parent) = self.parent_type(id) {
            self.program.derived_types[id].bindings =
                self.program.derived_types[parent].bindings.clone();
            self.type_facts[id].generics = self.type_facts[parent].generics.clone();
        }
        let module = self.current_module();
        let private_to = |access: Option<ast::Accessibility>| {
            let is_private = access.map_or(definition.private_bindings, |access| {
                access == ast::Accessibility::Private
            });
            module.clone().filter(|_| is_private)
        };
        self.each(&definition.bindings, |this, binding| match binding {
            ast::Binding::Specific { name, interface, attrs, target } => {
                let has =
                    |wanted: fn(&AttrKind) -> bool| attrs.iter().any(|attr| wanted(&attr.kind));
                let access = attrs.iter().find_map(|attr| match attr.kind {
                    AttrKind::Access(access) => Some(access),
                    _ => None,
                });
                let is_deferred = has(|attr| matches!(attr, AttrKind::Deferred));
                if is_deferred != interface.is_some() {
                    bail!(this, name.span, "a binding names an interface only if it is DEFERRED");
                }
                let named = interface.as_ref().or(target.as_ref()).unwrap_or(name);
                let binding = TypeBound {
                    name: name.text.clone(),
                    procedure: this.bound_procedure(named, is_deferred)?,
                    pass: pass_of(attrs),
                    is_deferred,
                    is_overridable: !has(|attr| matches!(attr, AttrKind::NonOverridable)),
                    private_to: private_to(access),
                };
                this.add_binding(id, binding, name.span)
            }
            ast::Binding::Final(name) => {
                let procedure = this.bound_procedure(name, false)?;
                this.program.derived_types[id].finals.push(procedure);
                Ok(())
            }
            ast::Binding::Generic(_) => Ok(()),
        })?;
        for binding in &definition.bindings {
            let ast::Binding::Generic(ast::Generic { access, spec, specifics }) = binding else {
                continue;
            };

            let slots = self.each(specifics, |this, name| match this.slot_of(id, &name.text) {
                Some(slot) => Ok(slot),
                None => bail!(this, name.span, "there is no specific binding `{}`", name.text),
            })?;
            let name = generic_name(&spec.kind);
            let private_to = private_to(*access);
            self.type_facts[id].generics.push(BoundGeneric { name, slots, private_to });
        }
        Ok(())
    }

    fn bound_procedure(&mut self, name: &ast::Name, is_deferred: bool) -> Res<ProcedureId> {
        match self.specific_procedure(name)? {
            Meaning::Procedure(id) if is_deferred => Ok(id),
            Meaning::Procedure(id) => match self.program.procedures[id].class {
                ProcedureClass::Module | ProcedureClass::External => Ok(id),
                _ => {
                    bail!(self, name.span, "`{}` is not a module or external procedure", name.text)
                }
            },
            _ => bail!(self, name.span, "`{}` cannot be bound to a type", name.text),
        }
    }

    fn add_binding(&mut self, id: DerivedId, binding: TypeBound, span: Span) -> Res<()> {
        let overridden = self.slot_of(id, &binding.name);
        let bindings = &mut self.program.derived_types[id].bindings;
        match overridden.map(|slot| &mut bindings[slot as usize]) {
            None => bindings.push(binding),
            Some(old) if old.is_overridable => *old = binding,
            Some(_) => bail!(self, span, "`{}` is NON_OVERRIDABLE in the parent", binding.name),
        }
        Ok(())
    }

    pub fn can_name(&self, private_to: &Option<Rc<str>>) -> bool {
        private_to.is_none() || *private_to == self.current_module()
    }

    /// The position of a specific binding that can be named here.
    pub fn slot_of(&self, id: DerivedId, name: &str) -> Option<u32> {
        let bindings = &self.program.derived_types[id].bindings;
        let slot = bindings
            .iter()
            .rposition(|binding| binding.name == name && self.can_name(&binding.private_to));
        slot.map(|slot| slot as u32)
    }

    /// The position of the passed-object dummy of a resolved interface.
    pub fn passed_position(
        &self,
        procedure: ProcedureId,
        pass: &Pass,
        span: Span,
    ) -> Res<Option<usize>> {
        let procedure = &self.program.procedures[procedure];
        let mut dummies = procedure.dummies.iter().flatten().map(|dummy| dummy.variable());
        let position = match pass {
            Pass::None => return Ok(None),
            Pass::First => dummies.next().flatten().map(|_| 0),
            Pass::Named(name) => {
                dummies.position(|id| id.is_some_and(|id| self.program.variables[id].name == *name))
            }
        };
        if position.is_none() {
            bail!(self, span, "`{}` has no argument to take the passed object", procedure.name);
        }
        Ok(position)
    }

    /// What has to wait until interfaces can be resolved.
    pub(super) fn check_bindings(&mut self, id: DerivedId, definition: &ast::TypeDef) -> Res<()> {
        if self.type_facts[id].is_invalid {
            return Err(Reported);
        }
        let mut finals = self.program.derived_types[id].finals.clone().into_iter();
        self.each(&definition.bindings, |this, binding| match binding {
            ast::Binding::Specific { name, .. } => this.check_binding(id, name),
            ast::Binding::Final(name) => this.check_final(id, finals.next().ok_or(Reported)?, name),
            ast::Binding::Generic(_) => Ok(()),
        })?;
        for binding in &definition.bindings {
            if let ast::Binding::Generic(generic) = binding {
                self.check_bound_generic(id, generic);
            }
        }
        let name = &definition.name;
        let derived = &self.program.derived_types[id];
        if let Some(deferred) = derived.bindings.iter().find(|binding| binding.is_deferred)
            && !self.type_facts[id].is_abstract
        {
            let ty = &name.text;
            let deferred = &deferred.name;
            bail!(self, name.span, "`{ty}` is not ABSTRACT, so `{deferred}` cannot stay DEFERRED");
        }
        self.find_assignment(id);
        Ok(())
    }

    fn check_bound_generic(&self, id: DerivedId, generic: &ast::Generic) {
        let name = generic_name(&generic.spec.kind);
        let specific = |&slot: &u32| {
            let binding = &self.program.derived_types[id].bindings[slot as usize];
            let procedure = &self.program.procedures[binding.procedure];
            procedure.dummies.as_ref()?;
            let listed = generic
                .specifics
                .iter()
                .find(|listed| self.slot_of(id, &listed.text) == Some(slot));
            let place = listed.map_or_else(Span::default, |listed| listed.span);
            let passed = self.passed_position(binding.procedure, &binding.pass, place).ok()?;
            Some(Specific::new(procedure, place, passed))
        };
        let whole = self.type_facts[id].generics.iter().filter(|whole| whole.name == name);
        let slots = whole.flat_map(|whole| &whole.slots);
        self.check_specifics(&name, slots.filter_map(specific).collect());
    }

    /// The interfaces of the bindings have been resolved.
    pub(super) fn find_assignment(&mut self, id: DerivedId) {
        let operand = Expr {
            kind: ExprKind::Structure(vec![]),
            ty: Type::Derived(id),
            rank: 0,
            span: Span::default(),
        };
        let operands = [Actual::from(operand.clone()), Actual::from(operand)];
        let bindings = &self.program.derived_types[id].bindings;
        let generics =
            self.type_facts[id].generics.iter().filter(|generic| generic.name == "assignment(=)");
        self.program.derived_types[id].assignment = generics
            .flat_map(|generic| &generic.slots)
            .copied()
            .find(|&slot| self.accepts(bindings[slot as usize].procedure, &operands, false));
    }

    fn check_binding(&mut self, id: DerivedId, name: &ast::Name) -> Res<()> {
        let slot = self.slot_of(id, &name.text).ok_or(Reported)? as usize;
        let TypeBound { procedure, pass, .. } =
            self.program.derived_types[id].bindings[slot].clone();
        self.complete_procedure(procedure)?;
        if self.program.procedures[procedure].dummies.is_none() {
            bail!(self, name.span, "the binding `{}` needs an explicit interface", name.text);
        }
        let passed = self.passed_position(procedure, &pass, name.span)?;
        if let Some(dummy) = passed.and_then(|at| self.dummy_variables(procedure).get(at).copied())
            && !(dummy.object.ty == Type::Class(id)
                && matches!(dummy.object.shape, Shape::Scalar)
                && dummy.object.indirection == Indirection::Direct)
        {
            let dummy = &dummy.name;
            let ty = self.describe(Type::Class(id));
            bail!(
                self,
                name.span,
                "the passed object `{dummy}` must be a scalar {ty}, not allocatable or a pointer"
            );
        }
        let parent = self.parent_type(id).map(|parent| &self.program.derived_types[parent]);
        let Some(old) = parent.and_then(|parent| parent.bindings.get(slot)).cloned() else {
            return Ok(());
        };
        self.complete_procedure(old.procedure)?;
        let [own, inherited] = [procedure, old.procedure].map(|id| &self.program.procedures[id]);
        let difference = if passed != self.passed_position(old.procedure, &old.pass, name.span)? {
            Some("it takes the passed object elsewhere".into())
        } else if inherited.pure && !own.pure {
            Some("it is not PURE".into())
        } else if inherited.simple && !own.simple {
            Some("it is not SIMPLE".into())
        } else if inherited.elemental != own.elemental {
            Some("only one of them is ELEMENTAL".into())
        } else {
            self.characteristic_difference(own, inherited, passed)
        };
        if let Some(difference) = difference {
            let message = format!(
                "`{}` must have the interface of the binding it overrides: {difference}",
                name.text
            );
            return Err(self.report(
                Diagnostic::error(name.span, message).with_label(inherited.span, "that interface"),
            ));
        }
        Ok(())
    }

    fn check_final(&mut self, id: DerivedId, procedure: ProcedureId, name: &ast::Name) -> Res<()> {
        self.complete_procedure(procedure)?;
        match self.dummy_variables(procedure)[..] {
            [Variable { object, storage: Storage::Dummy(passing), .. }]
                if object.ty == Type::Derived(id)
                    && object.indirection == Indirection::Direct
                    && passing.intent != Intent::Out
                    && self.program.procedures[procedure].result.is_none() =>
            {
                Ok(())
            }
            _ => bail!(
                self,
                name.span,
                "a FINAL subroutine takes one {}, which is not allocatable, a pointer or INTENT(OUT)",
                self.describe(Type::Derived(id))
            ),
        }
    }
}
