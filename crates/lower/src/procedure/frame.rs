//! Host association. A host puts what its internal procedures need in a frame, whose address
//! they get in the static-chain register. One that is passed as an argument becomes a closure.

use crate::call::convention::passing;
use crate::context::{Cleanup, Lowerer};
use crate::variable::Binding;
use ferrotran_abi::{Routine, descriptor};
use ferrotran_ir::{self as ir, Build, Value};
use ferrotran_sema::program::{
    AreaClass, Body, ExprKind, Indirection, Node, ProcedureId, Program, Shape, Stmt, StmtKind,
    Storage, Type, Variable, VariableId, internals_reached,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

pub struct Frame<'p> {
    pub host: &'p Body,
    /// Offsets in the frame.
    variables: BTreeMap<VariableId, u64>,
    closures: BTreeMap<ProcedureId, u64>,
    size: u64,
    /// The internal procedures that take the frame, and the variables that each reads from it.
    users: FxHashMap<ProcedureId, BTreeSet<VariableId>>,
}

#[derive(Default)]
struct Mentions {
    variables: BTreeSet<VariableId>,
    called: BTreeSet<ProcedureId>,
    passed: BTreeSet<ProcedureId>,
}

impl Mentions {
    fn of(program: &Program, body: &Body) -> Mentions {
        let mut mentions = Mentions::default();
        Stmt::walk_all(&body.statements, &mut |node| mentions.note(program, node));
        for &variable in &body.variables {
            program.variables[variable].object.walk(&mut |node| mentions.note(program, node));
        }
        let allocations = body.variables.iter().filter_map(|id| program.allocations.get(id));
        let allocators = allocations.filter_map(|allocation| allocation.allocator.as_ref());
        for named in allocators.chain(body.declared.iter().map(|map| &map.item)) {
            named.walk(&mut |node| mentions.note(program, node));
        }
        // A caller evaluates the bounds and length of a function's result.
        for result in mentions
            .called
            .clone()
            .into_iter()
            .filter_map(|callee| program.procedures[callee].result)
        {
            program.variables[result].object.walk(&mut |node| mentions.note(program, node));
        }
        mentions
    }

    fn note(&mut self, program: &Program, node: Node) {
        match node {
            Node::Variable(id) => {
                let variable = &program.variables[id];
                let is_new = self.variables.insert(id);
                if is_new && let Storage::Pointee { pointer } = variable.storage {
                    self.variables.insert(pointer);
                    variable.object.walk(&mut |node| self.note(program, node));
                }
            }
            Node::Stmt(Stmt { kind: StmtKind::Call { call, .. }, .. }) => {
                self.called.insert(call.interface);
            }
            Node::Stmt(Stmt { kind: StmtKind::Io(io), .. }) => {
                self.passed.extend(io.defined.iter().map(|defined| defined.procedure))
            }
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Call(call) => {
                    self.called.insert(call.interface);
                }
                ExprKind::Procedure(procedure) => {
                    self.passed.insert(*procedure);
                }
                _ => {}
            },
            Node::Stmt(_) => {}
        }
    }
}

impl<'p> Frame<'p> {
    pub fn new(program: &Program, host: &'p Body) -> Frame<'p> {
        let mut frame = Frame {
            host,
            variables: BTreeMap::new(),
            closures: BTreeMap::new(),
            size: 0,
            users: FxHashMap::default(),
        };
        if host.internals.is_empty() {
            return frame;
        }
        let on_stack = |&id: &VariableId| match program.variables[id].storage {
            Storage::InArea { area, .. } => program.areas[area].class == AreaClass::Stack,
            Storage::Pointee { .. } => false,
            _ => true,
        };
        let hosted: FxHashSet<VariableId> =
            host.variables.iter().copied().filter(on_stack).collect();
        let mentions: Vec<Mentions> =
            host.internals.iter().map(|internal| Mentions::of(program, internal)).collect();
        // A procedure also needs the frame if it calls one that does, so repeat until none is added.
        let mut grew = true;
        while grew {
            grew = false;
            for (internal, mentions) in host.internals.iter().zip(&mentions) {
                let variables: BTreeSet<VariableId> =
                    mentions.variables.iter().copied().filter(|id| hosted.contains(id)).collect();
                if !variables.is_empty()
                    || mentions
                        .called
                        .union(&mentions.passed)
                        .any(|&sibling| frame.is_needed_by(sibling))
                {
                    grew |= frame.users.insert(internal.procedure, variables).is_none();
                }
            }
        }
        // A compute region makes frames for its callees, from the variables of the procedure that it is in.
        for internal in
            host.internals.iter().filter(|body| Stmt::has_compute_construct(&body.statements))
        {
            let of_callees =
                frame.variables_of(&internals_reached(&host.internals, [internal.procedure]));
            if let Some(own) = frame.users.get_mut(&internal.procedure) {
                own.extend(of_callees);
            }
        }
        for id in frame.users.values().flatten().copied().collect::<BTreeSet<_>>() {
            frame.variables.insert(id, frame.size);
            frame.size += descriptor::size(program.variables[id].object.shape.rank().into(), true);
        }
        for &procedure in mentions
            .iter()
            .chain([&Mentions::of(program, host)])
            .flat_map(|mentions| &mentions.passed)
        {
            if frame.is_needed_by(procedure) && !frame.closures.contains_key(&procedure) {
                frame.closures.insert(procedure, frame.size);
                frame.size += 8;
            }
        }
        frame
    }

    fn variables_of(&self, internals: &[&Body]) -> BTreeSet<VariableId> {
        internals
            .iter()
            .filter_map(|body| self.users.get(&body.procedure))
            .flatten()
            .copied()
            .collect()
    }

    pub fn is_needed_by(&self, procedure: ProcedureId) -> bool {
        self.users.contains_key(&procedure)
    }
}

impl<'u, 'p> Lowerer<'u, 'p> {
    /// Fills the frame. The host calls this once its variables exist.
    pub fn make_frame(&mut self, frame: &'u Frame<'p>) {
        if frame.users.is_empty() {
            return;
        }
        let address = self.alloca(frame.size, 8);
        self.procedure.frame = Some((frame, address));
        for (&id, &offset) in &frame.variables {
            let slot = self.offset_by(address, offset);
            self.fill_slot(slot, id);
        }
        for (&procedure, &offset) in &frame.closures {
            let code = self.symbol(self.program.procedures[procedure].link_name.as_str());
            let closure = self.runtime_value(Routine::ClosureNew, &[code, address]);
            self.store_at(address, offset, closure);
            self.defer(Cleanup::Call(Routine::ClosureFree.symbol().into(), closure));
        }
    }

    fn fill_slot(&mut self, slot: Value, id: VariableId) {
        let object = &self.program.variables[id].object;
        match self.binding(id) {
            Binding::Indirect { address, size } => {
                self.store(slot, address);
                if let Some(size) = size {
                    self.store_at(slot, 8, size);
                }
            }
            Binding::Resolved(_) if let Some(descriptor) = self.variable_descriptor(id) => {
                let is_present = self.is_present(id);
                let null = self.null();
                let address = self.select(is_present, descriptor.address, null);
                self.fill_slot_as(slot, id, Binding::Indirect { address, size: descriptor.size });
            }
            Binding::Direct(data)
            | Binding::Index { address: data, .. }
            | Binding::Resolved(data) => {
                if self.has_own_shape(id) {
                    let base = self.address_of(data);
                    self.store(slot, base);
                } else {
                    let view = self.as_view(data, object.ty);
                    self.store_descriptor(slot, view, object.ty, descriptor::Attribute::Other);
                }
            }
        }
    }

    fn fill_slot_as(&mut self, slot: Value, id: VariableId, binding: Binding) {
        self.rebinding(|this| {
            this.bind(id, binding);
            this.fill_slot(slot, id);
        })
    }

    /// A frame for one call in a compute region, which leads to what each variable stands for there.
    fn frame_in_region(&mut self, frame: &Frame, procedure: ProcedureId) -> Value {
        let program = self.program;
        let bodies = internals_reached(&frame.host.internals, [procedure]);
        let changed: FxHashSet<VariableId> =
            bodies.iter().flat_map(|body| program.defined_in(&body.statements)).collect();
        let reassociated: FxHashSet<VariableId> =
            bodies.iter().flat_map(|body| program.reassociated_in(&body.statements)).collect();
        let address = self.alloca(frame.size, 8);
        for id in frame.variables_of(&bodies) {
            let Variable { name, object, .. } = &program.variables[id];
            if reassociated.contains(&id) && matches!(self.binding(id), Binding::Resolved(_)) {
                let callee = &program.procedures[procedure].name;
                self.error(format!("on a device, `{callee}` cannot allocate or associate `{name}`, a variable of its host; pass it as an argument"));
            }
            let slot = self.offset_by(address, frame.variables[&id]);
            let is_optional = passing(&program.variables[id]).optional;
            if object.is_plain_scalar()
                && !changed.contains(&id)
                && !is_optional
                && let Some(value) = self.value_in_region(id)
            {
                // The passes then know that the call leaves the scalar alone.
                let copy = self.spill(value);
                self.fill_slot_as(slot, id, Binding::Direct(copy));
            } else {
                self.fill_slot(slot, id);
            }
        }
        let mut passed = bodies.iter().flat_map(|body| Mentions::of(program, body).passed);
        if passed.any(|sibling| frame.is_needed_by(sibling)) {
            self.error(
                "device code cannot pass an internal procedure that uses its host's variables",
            );
        }
        address
    }

    /// The host's variables that the internal procedures which these statements call may use.
    pub fn variables_of_callees(&self, statements: &[Stmt]) -> BTreeSet<VariableId> {
        let Some((frame, _)) = self.procedure.frame else { return BTreeSet::new() };
        frame.variables_of(&internals_reached(&frame.host.internals, Stmt::callees(statements)))
    }

    /// Binds the host's variables that an internal procedure uses.
    pub fn open_frame(&mut self, frame: &'u Frame<'p>, address: Value, procedure: ProcedureId) {
        self.procedure.frame = Some((frame, address));
        self.aliasing.add_host_associated(frame.users[&procedure].iter().copied());
        for &id in &frame.users[&procedure] {
            let object = &self.program.variables[id].object;
            let slot = self.offset_by(address, frame.variables[&id]);
            let binding = if matches!(object.shape, Shape::AssumedRank) {
                Binding::Indirect { address: self.load(slot, ir::Type::Ptr), size: None }
            } else if object.indirection != Indirection::Direct {
                let descriptor = self.load(slot, ir::Type::Ptr);
                let size = match self.program.element_size(object) {
                    Some(size) => Some(self.bytes(size)),
                    None => (!crate::variable::descriptor::has_deferred_length(object))
                        .then(|| self.load_at(slot, 8, ir::Type::I64)),
                };
                Binding::Indirect { address: self.declare(id, descriptor), size }
            } else if self.has_own_shape(id) {
                let base = self.load(slot, ir::Type::Ptr);
                self.binding_at(id, base, None)
            } else {
                let view = self.load_descriptor(slot, object);
                Binding::Direct(self.declare(id, view))
            };
            self.bind(id, binding);
        }
    }

    /// Its shape and length are constant, so the frame needs only its address.
    fn has_own_shape(&self, id: VariableId) -> bool {
        let object = &self.program.variables[id].object;
        match object.ty {
            Type::Procedure(_) => !self.carries_result_length(object),
            Type::Assumed => matches!(object.shape, Shape::Scalar),
            _ => {
                self.program.storage_of(object).is_some()
                    && !matches!(object.shape, Shape::Assumed(_))
            }
        }
    }

    /// The frame, if a call of this procedure must pass it.
    pub fn chain_for(&mut self, procedure: ProcedureId) -> Option<Value> {
        let (frame, address) =
            self.procedure.frame.filter(|(frame, _)| frame.is_needed_by(procedure))?;
        Some(if self.is_in_compute_region() {
            self.frame_in_region(frame, procedure)
        } else {
            address
        })
    }

    /// An address at which anyone can call the procedure.
    pub fn procedure_address(&mut self, procedure: ProcedureId) -> Value {
        match self
            .procedure
            .frame
            .and_then(|(frame, address)| Some((address, *frame.closures.get(&procedure)?)))
        {
            Some((address, offset)) => self.load_at(address, offset, ir::Type::Ptr),
            None => self.symbol(self.program.procedures[procedure].link_name.as_str()),
        }
    }
}
