//! Describing procedures and variables to a debugger.
//!
//! A variable that fills a stack slot is described there. Any other gets a slot for the purpose,
//! which holds its address, or a descriptor if its shape or length is not constant.

use crate::context::Lowerer;
use crate::context::types::is_string;
use crate::context::unit::Unit;
use crate::variable::Binding;
use crate::variable::descriptor::is_bare;
use ferrotran_abi::mangling::module_of;
use ferrotran_ir::debug::{self, Class, Form, Owner, ScopeId, TypeId};
use ferrotran_ir::{Build, Definition, Descriptor, Low, OpKind, OpView, Symbol, Value};
use ferrotran_sema::program::{
    AreaClass, Body, DerivedId, Dummy, Indirection, Node, Object, Procedure, ProcedureClass, Shape,
    Stmt, Storage, Type, VariableId,
};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

/// How much `-g` tells of variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    #[default]
    Nothing,
    /// Only the names of procedures.
    Lines,
    /// What takes no code, or only code that the optimiser removes.
    Free,
    Everything,
}

#[derive(Clone, Default)]
pub struct State {
    procedure: Option<Symbol>,
    scope: Option<ScopeId>,
    /// How many of the function's bindings have been described.
    described: usize,
    /// The statements to come may move to a function of their own.
    is_outlined: bool,
}

fn mentioned_in(statements: &[Stmt]) -> IndexSet<VariableId> {
    let mut mentioned = IndexSet::new();
    Stmt::walk_all(statements, &mut |node| {
        if let Node::Variable(id) = node {
            mentioned.insert(id);
        }
    });
    mentioned
}

impl Unit<'_> {
    pub fn describe_module_variables(&mut self) {
        let program = self.program;
        for (id, variable) in program.variables.iter() {
            if let Storage::InArea { area, .. } = variable.storage
                && let Some(module) = module_of(&program.areas[area].link_name)
            {
                self.module.debug.modules.insert(module.into());
                self.describe_static(id, Owner::Module(module.into()));
            }
        }
    }

    /// Gives whether the variable has static storage in this file.
    fn describe_static(&mut self, id: VariableId, owner: Owner) -> bool {
        let variable = &self.program.variables[id];
        let Storage::InArea { area, offset } = variable.storage else { return false };
        let area = &self.program.areas[area];
        if matches!(area.class, AreaClass::Stack | AreaClass::Imported) {
            return false;
        }
        if self.options.debug >= Detail::Free {
            let described = debug::Static {
                name: variable.name.clone(),
                ty: self.stored_type(&variable.object, false),
                location: self.location(variable.span),
                global: area.link_name.as_str().into(),
                offset,
                owner,
            };
            self.module.debug.statics.push(described);
        }
        true
    }

    fn intern(&mut self, ty: debug::Type) -> TypeId {
        self.module.debug.intern(ty)
    }

    /// `size` is that of a string, if it is constant.
    fn element_type(&mut self, ty: Type, size: Option<u64>) -> TypeId {
        let number = |word: &str, class| debug::Type::Number {
            name: format!("{word}(kind={})", ty.kind()),
            class,
            size: self.program.size_of(ty),
        };
        let described = match ty {
            Type::Integer(_) => number("integer", Class::Integer),
            Type::Real(_) => number("real", Class::Real),
            Type::Complex(_) => number("complex", Class::Complex),
            Type::Logical(_) => number("logical", Class::Logical),
            Type::Character(kind) => debug::Type::String { kind, size },
            Type::Derived(id) | Type::Class(id) => self.structure(id),
            Type::Unlimited | Type::Assumed | Type::Procedure(_) => {
                let name = "byte".into();
                debug::Type::Number { name, class: Class::Integer, size: 1 }
            }
        };
        self.intern(described)
    }

    fn structure(&mut self, id: DerivedId) -> debug::Type {
        let derived = &self.program.derived_types[id];
        let key = derived.link_name.clone();
        if !self.module.debug.structures.contains_key(&key) {
            // Stands in while the components are described, as they may point to this type.
            self.module.debug.structures.insert(key.clone(), debug::Structure::default());
            let parent =
                derived.parent.map(|parent| self.element_type(Type::Derived(parent), None));
            let own = derived.components.iter().skip(parent.iter().len());
            let members = own.map(|component| debug::Member {
                name: component.name.clone(),
                ty: self.stored_type(&component.object, false),
                offset: component.offset,
                size: self.program.storage_of(&component.object).map_or(0, |(size, _)| size),
            });
            let name = derived.name.clone();
            let members = members.collect();
            let structure = debug::Structure { name, size: derived.size, parent, members };
            self.module.debug.structures.insert(key.clone(), structure);
        }
        debug::Type::Structure(key)
    }

    /// The type of what an object holds in place: data of constant shape, or what leads to it.
    fn stored_type(&mut self, object: &Object, is_local: bool) -> TypeId {
        let form = match object.indirection {
            _ if matches!(object.shape, Shape::AssumedRank) => Form::Shaped,
            Indirection::Allocatable => Form::Allocatable,
            Indirection::Pointer => Form::Pointer,
            Indirection::Direct => {
                let element = self.element_type(object.ty, self.program.element_size(object));
                return match object.shape.constant_bounds() {
                    Some((lower, extents)) if !lower.is_empty() => {
                        let bounds = lower.into_iter().zip(extents).collect();
                        self.intern(debug::Type::Array { element, bounds })
                    }
                    _ => element,
                };
            }
        };
        let rank = (!matches!(object.shape, Shape::AssumedRank)).then_some(object.shape.rank());
        let size = self.program.element_size(object);
        self.descriptor_type(object.ty, size, rank, form, is_local)
    }

    fn descriptor_type(
        &mut self,
        ty: Type,
        size: Option<u64>,
        rank: Option<u8>,
        form: Form,
        is_local: bool,
    ) -> TypeId {
        let described = match (ty, size) {
            (Type::Character(kind), _) if rank == Some(0) => {
                debug::Type::String { kind, size: None }
            }
            (Type::Character(kind), None) if is_local => {
                let element = self.intern(debug::Type::StringElement { kind });
                debug::Type::Descriptor { element, rank, form }
            }
            // DWARF has no way for an element to find its array's descriptor.
            (Type::Character(_), None) | (Type::Procedure(_) | Type::Unlimited, _) => {
                debug::Type::Pointer(None)
            }
            // A descriptor starts with the address of its data.
            _ if rank == Some(0) => debug::Type::Pointer(Some(self.element_type(ty, size))),
            _ => debug::Type::Descriptor { element: self.element_type(ty, size), rank, form },
        };
        self.intern(described)
    }
}

impl<'p> Lowerer<'_, 'p> {
    /// Describes a dummy. This must follow its binding at once, as a debugger stops at the first
    /// branch of a procedure.
    pub fn describe_dummy(&mut self, procedure: &Procedure, id: VariableId) {
        if self.unit.options.debug >= Detail::Free {
            let mut dummies = procedure.dummies.iter().flatten();
            let position = dummies.position(|&dummy| dummy == Dummy::Variable(id));
            let symbol = Symbol::from(procedure.link_name.as_str());
            self.describe_variable(id, position.map(|position| (symbol, position + 1)));
        }
    }

    /// Describes a procedure and its variables, which must all be bound by now.
    pub fn describe_procedure(&mut self, procedure: &Procedure, body: &Body) {
        if self.unit.options.debug == Detail::Nothing {
            return;
        }
        let program = self.program;
        let symbol = Symbol::from(procedure.link_name.as_str());
        self.at(procedure.span);
        let spans = body.variables.iter().map(|&id| program.variables[id].span);
        let mut preamble: FxHashSet<_> =
            spans.chain([procedure.span]).map(|span| self.unit.location(span)).collect();
        // A variable with an implicit type has the place of its first use.
        for statement in &body.statements {
            statement.walk(&mut |node| {
                if let Node::Stmt(inner) = node {
                    preamble.remove(&self.unit.location(inner.span));
                }
            });
        }
        let result = procedure.result.filter(|_| !self.function().attributes.results.is_empty());
        let described = debug::Procedure {
            name: procedure.name.clone(),
            module: module_of(&symbol)
                .filter(|_| procedure.class == ProcedureClass::Module)
                .map(String::from),
            is_main: procedure.class == ProcedureClass::Main,
            result: result.map(|id| self.unit.stored_type(&program.variables[id].object, false)),
            preamble,
        };
        self.unit.module.debug.procedures.insert(symbol.clone(), described);
        if procedure.class == ProcedureClass::Generated {
            self.unit.module.debug.hidden.insert(symbol);
            return;
        }
        self.debug.procedure = Some(symbol.clone());
        self.debug.described = self.bindings.count();

        let variables: FxHashSet<VariableId> = body.variables.iter().copied().collect();
        for &id in &body.variables {
            let is_dummy = matches!(program.variables[id].storage, Storage::Dummy(_));
            if !is_dummy && !self.unit.describe_static(id, Owner::Procedure(symbol.clone())) {
                self.describe_variable(id, None);
            }
        }
        // Variables of hosts and modules are described here too, so that a debugger finds them by name.
        for id in mentioned_in(&body.statements) {
            if !variables.contains(&id) && self.is_outer(id) {
                self.describe_variable(id, None);
            }
        }
    }

    fn is_outer(&self, id: VariableId) -> bool {
        let is_static = matches!(self.program.variables[id].storage,
            Storage::InArea { area, .. } if self.program.areas[area].class != AreaClass::Stack);
        self.unit.options.debug == Detail::Everything && (is_static || self.bindings.contains(id))
    }

    /// Lowers the statements of a construct, with the variables that it has bound described.
    pub fn with_described(&mut self, statements: &'p [Stmt], lower: impl FnOnce(&mut Self)) {
        if self.debug.procedure.is_none()
            || !self.capabilities().has_debugger
            || statements.is_empty()
        {
            return lower(self);
        }
        self.with(
            |this| &mut this.debug,
            self.debug.clone(),
            |this| {
                this.describe_new_bindings(statements);
                lower(this);
            },
        )
    }

    /// Lowers a construct whose statements may move to a function of their own.
    pub fn as_outlined(&mut self, lower: impl FnOnce(&mut Self)) {
        self.with(|this| &mut this.debug.is_outlined, true, lower)
    }

    /// Describes, in a scope of these statements, the variables bound since the last such scope.
    fn describe_new_bindings(&mut self, statements: &[Stmt]) {
        let mut variables = IndexSet::new();
        for &(id, old) in self.bindings.made_since(self.debug.described) {
            let is_same_storage = match (old, self.bindings.get(id)) {
                (Some(Binding::Direct(old)), Some(Binding::Index { address, .. })) => {
                    old == address
                }
                (None, Some(Binding::Index { .. })) => {
                    matches!(self.program.variables[id].storage, Storage::InArea { .. })
                }
                _ => false,
            };
            if !is_same_storage {
                variables.insert(id);
            }
        }
        // An outlined function cannot see the variables of the one that it came from.
        if std::mem::take(&mut self.debug.is_outlined) {
            variables.extend(mentioned_in(statements).into_iter().filter(|&id| self.is_outer(id)));
        }
        if !variables.is_empty() {
            self.open_scope(statements);
            variables.into_iter().for_each(|id| self.describe_variable(id, None));
        }
        self.debug.described = self.bindings.count();
    }

    fn open_scope(&mut self, statements: &[Stmt]) {
        let first = self.unit.location(statements[0].span);
        let mut last_line = first.line;
        Stmt::walk_all(statements, &mut |node| {
            if let Node::Stmt(statement) = node
                && let location = self.unit.location(statement.span)
                && location.file == first.file
            {
                last_line = last_line.max(location.line);
            }
        });
        let parent = self.debug.scope;
        let file = first.file;
        let first_line = first.line;
        let scope = debug::Scope { parent, file, first_line, last_line };
        self.debug.scope = Some(self.unit.module.debug.scopes.insert_full(scope).0);
    }

    fn describe_variable(&mut self, id: VariableId, argument: Option<(Symbol, usize)>) {
        let variable = &self.program.variables[id];
        let detail = self.unit.options.debug;
        let object = &variable.object;
        let is_users = variable.name.starts_with(|first: char| first.is_ascii_alphabetic());
        if detail < Detail::Free || !is_users || matches!(variable.storage, Storage::Pointee { .. })
        {
            return;
        }
        let has_constant_shape = self.program.storage_of(object).is_some()
            && !matches!(object.shape, Shape::Assumed(_))
            && (!matches!(variable.storage, Storage::Construct) || is_bare(object));
        let (address, ty) = match self.binding(id) {
            Binding::Resolved(_) => return,
            Binding::Indirect { address, .. } => (address, self.unit.stored_type(object, true)),
            Binding::Direct(_) if matches!(object.ty, Type::Procedure(_)) => return,
            Binding::Direct(data) | Binding::Index { address: data, .. } => {
                let is_scalar = self.rank(data) == 0 && !is_string(object.ty);
                if is_scalar {
                    (self.address_of(data), self.unit.element_type(object.ty, None))
                } else if has_constant_shape {
                    (self.address_of(data), self.unit.stored_type(object, true))
                } else if detail == Detail::Everything {
                    let is_open = object.shape.is_assumed_size();
                    let form = if is_open { Form::AssumedSize } else { Form::Shaped };
                    let size = self.program.element_size(object);
                    let rank = self.rank(data) as u8;
                    let ty = self.unit.descriptor_type(object.ty, size, Some(rank), form, true);
                    (self.describe(data, object.ty), ty)
                } else {
                    return;
                }
            }
        };
        let number = self.unit.module.debug.locals.len() as u32 + 1;
        let is_indirect = !self.mark_slot(address, number);
        if is_indirect {
            if detail < Detail::Everything && argument.is_none() {
                return;
            }
            let slot = self.spill(address);
            self.mark_slot(slot, number);
        }
        let name = variable.name.clone();
        let location = self.unit.location(variable.span);
        let local =
            debug::Local { name, ty, location, scope: self.debug.scope, argument, is_indirect };
        self.unit.module.debug.locals.push(local);
    }

    /// Marks the stack slot at this address as the local variable's of this number. Gives false if
    /// it is no slot, or another variable has it.
    fn mark_slot(&mut self, mut address: Value, number: u32) -> bool {
        let function = &mut self.builder.function;
        while let Definition::Result(op) = function[address].definition {
            match &mut function[op].kind {
                OpKind::Low(Low::Alloca(slot)) if slot.local == 0 => {
                    slot.local = number;
                    return true;
                }
                OpKind::Descriptor(
                    Descriptor::Declare(_) | Descriptor::Make | Descriptor::Field(_),
                ) => match function[op].view() {
                    OpView::Declare { storage: from, .. }
                    | OpView::MakeView { base: from, .. }
                    | OpView::Field { view: from, .. } => address = from,
                    _ => break,
                },
                _ => break,
            }
        }
        false
    }
}
