//! Compute regions: within one, each variable from outside stands for something on the device.

use super::copies::ActiveReduction;
use super::maps::Mapped;
use crate::context::Lowerer;
use crate::context::types::carrier;
use crate::variable::Binding;
use ferrotran_abi::offload::MapFlags;
use ferrotran_abi::offload::OffloadRoutine;
use ferrotran_ir::{
    self as ir, Block, Build, ComputeOp, Construct, Item, Offload, Order, SharedScalar, Structured,
    Value,
};
use ferrotran_sema::program::offload::{Compute, DataAttribute, Kind, Place, Race, Sizes, Style};
use ferrotran_sema::program::{
    Expr, ExprKind, Indirection, LoopKind, Node, Stmt, StmtKind, Type, Variable, VariableId,
};
use rustc_hash::FxHashSet;

/// What lowering knows of the directives around the current statement.
#[derive(Clone, Default)]
pub struct State<'p> {
    pub(super) region: Option<Region<'p>>,
    /// Within a loop or an OpenMP construct whose threads each have their own variables.
    pub(super) is_in_parallel_loop: bool,
    pub(super) reductions: Vec<ActiveReduction<'p>>,
    /// The plain scalars from outside that have other names, although no atomic names them.
    pub(super) aliased_scalars: Vec<VariableId>,
    /// The allocatables and pointers that statements other than assignments give new storage.
    pub(super) reassociated: FxHashSet<VariableId>,
    /// The allocatables to which an assignment may give another shape.
    pub(super) reshaped: FxHashSet<VariableId>,
    /// The scoped storage in which private allocatables start. It is not the heap's to free.
    pub(super) borrowed: Vec<Value>,
    /// Within a routine that assigns structures for a compute region.
    pub(super) assigns_in_place: bool,
    /// The addresses that stand for the region's scalars, whose uses the passes can follow.
    scalar_addresses: FxHashSet<Value>,
}

#[derive(Clone, Copy)]
pub(super) struct Region<'p> {
    entry: Block,
    pub style: Style,
    addressed: &'p [VariableId],
}

/// A scalar from outside that has no other name in the region.
enum Scalar {
    /// Each gang has a copy of the host's value. The address is null if it is absent.
    Copied { host: Value },
    /// No clause maps it.
    Unmapped { host: Value },
    /// The map at this position maps it.
    Mapped { position: usize },
}

impl<'p> Lowerer<'_, 'p> {
    pub fn is_in_compute_region(&self) -> bool {
        self.offload.region.is_some()
    }

    /// What is known of the iterations of a DO loop that has no directive.
    pub fn loop_order(&self) -> Order {
        match self.offload.region {
            Some(Region { style: Style::Kernels, .. }) => Order::Auto,
            _ => Order::Sequential,
        }
    }

    pub(super) fn compute_region(&mut self, place: &Place, compute: &'p Compute, body: &'p [Stmt]) {
        let device = self.device_of(place);
        let sizes = self.launch_sizes(&compute.sizes);
        compute.races.iter().for_each(|race| self.report_race(race));
        self.allocate_ahead(compute, body);
        let mut mapped: Vec<Mapped> =
            compute.maps.iter().map(|map| self.evaluate_map(map)).collect();
        let mut scalars = Vec::new();
        let mut sources = Vec::new();
        let aliased = self.aliased_names(body);
        for &(id, attribute) in &compute.variables {
            let variable = &self.program.variables[id];
            let by_value = variable.object.is_plain_scalar() && !compute.addressed.contains(&id);
            let source = compute.maps.iter().position(|map| map.is_of(id));
            let attribute = match attribute {
                DataAttribute::Nameable if self.program.callees_may_name(body, id) => {
                    DataAttribute::Mapped
                }
                DataAttribute::Nameable => DataAttribute::SharedScalar,
                other => other,
            };
            let stays_in_memory =
                crate::call::convention::passing(variable).optional || aliased.contains(&id);
            match (attribute, source) {
                (DataAttribute::Shape, _) => self.keep_shape(id),
                (DataAttribute::SharedScalar, Some(position)) if !stays_in_memory => {
                    scalars.push((id, Scalar::Mapped { position }))
                }
                (DataAttribute::Mapped | DataAttribute::SharedScalar, Some(position)) => {
                    sources.push((id, position))
                }
                (DataAttribute::Mapped, None) => {}
                (DataAttribute::SharedScalar, None) if stays_in_memory => {
                    let is_input = !self.may_change(id, body);
                    let flags = if is_input {
                        MapFlags::TO | MapFlags::HOLD
                    } else {
                        MapFlags::TO | MapFlags::FROM | MapFlags::HOLD
                    };
                    let data = self.whole_variable(id);
                    sources.push((id, mapped.len()));
                    mapped.push(self.mapped_data(&variable.name, flags, variable.object.ty, data));
                }
                (DataAttribute::SharedScalar, None) => {
                    scalars.push((id, Scalar::Unmapped { host: self.whole_variable(id) }))
                }
                (DataAttribute::Copied, _) if by_value => {
                    scalars.push((id, Scalar::Copied { host: self.whole_variable(id) }))
                }
                _ => {
                    sources.push((id, mapped.len()));
                    mapped.push(self.send(id, attribute));
                }
            }
        }
        let procedures = self.keep_procedures(body);
        let is_aliased = |id: &VariableId| {
            self.program.variables[*id].object.is_plain_scalar() && !compute.addressed.contains(id)
        };
        let aliased_scalars = sources.iter().map(|&(id, _)| id).filter(is_aliased).collect();
        self.while_mapped(device, &mapped, |this, addresses| {
            for &(id, position) in &sources {
                match aliased.contains(&id) && this.aliasing.is_other_name(id) {
                    true => this.rebind_alias(id, addresses[position]),
                    false => this.rebind_at(id, addresses[position]),
                }
            }
            let inputs: Vec<Value> = scalars
                .iter()
                .map(|(id, scalar)| this.scalar_input(*id, scalar, addresses))
                .collect();
            let span = this.span();
            let (region, _) = this.region(&[], |this, _| {
                let region = Region {
                    entry: this.current_block(),
                    style: compute.style,
                    addressed: &compute.addressed,
                };
                let state = State { region: Some(region), aliased_scalars, ..State::default() };
                this.with_offload_state(state, |this| {
                    this.note_allocations(body);
                    for ((id, scalar), input) in scalars.iter().zip(inputs) {
                        this.receive_scalar(*id, scalar, input, body);
                    }
                    for id in sources.iter().map(|&(id, _)| id).chain(procedures) {
                        if this.offload.reassociated.contains(&id) {
                            this.give_own_descriptor(id);
                        }
                    }
                    this.closed_statements(body);
                    this.at(span);
                });
                Vec::new()
            });
            let construct = match compute.style {
                Style::Parallel => Construct::Parallel,
                Style::Kernels => Construct::Kernels,
                Style::Serial => Construct::Serial,
                Style::Target => Construct::Target,
                Style::Teams => Construct::Teams,
            };
            ComputeOp { construct, device, sizes, body: region }.build(this);
            let place = this.place();
            this.call(OffloadRoutine::Finish.symbol(), &[place, device]);
        });
        if place.stream.as_ref().is_some_and(|stream| stream.is_awaited) {
            self.await_queue(device);
        }
    }

    fn launch_sizes(&mut self, sizes: &Sizes) -> ir::Sizes {
        let unstated = self.i64(0);
        let one = self.i64(1);
        let mut number = |expr: &Expr| self.scope(|this| this.index_value(expr));
        let gangs: Vec<Value> = sizes.gangs.iter().map(&mut number).collect();
        let limits: Vec<Value> = sizes.thread_limits.iter().map(&mut number).collect();
        let workers = sizes.workers.as_ref().map_or(unstated, &mut number);
        let vector_length = sizes.vector_length.as_ref().map_or(unstated, &mut number);
        let gangs = if gangs.is_empty() { unstated } else { self.product(&gangs) };
        let thread_limit = limits.into_iter().reduce(|outer, inner| self.min(outer, inner));
        let mut unless_alone = |count: Value, condition: &Option<Expr>| {
            let holds = self.condition_or(condition.as_ref(), true);
            self.select(holds, count, one)
        };
        ir::Sizes {
            gangs: unless_alone(gangs, &sizes.has_teams),
            workers,
            vector_length: unless_alone(vector_length, &sizes.has_threads),
            thread_limit: thread_limit.unwrap_or(unstated),
        }
    }

    fn report_race(&mut self, &Race { variable, span, is_accumulated }: &Race) {
        let outer = self.span();
        let name = self.unit.module.add_c_string(&self.program.variables[variable].name);
        self.at(span);
        let arguments = [self.place(), self.symbol(name), self.i32(is_accumulated.into())];
        self.call(OffloadRoutine::SharedScalar.symbol(), &arguments);
        self.at(outer);
    }

    /// The item that takes a variable with no map to the device: a copy of its value if it is
    /// firstprivate, and otherwise only its address.
    fn send(&mut self, id: VariableId, attribute: DataAttribute) -> Mapped<'p> {
        let variable = &self.program.variables[id];
        let is_copy = attribute == DataAttribute::Copied
            && variable.object.indirection != Indirection::Pointer;
        self.stand_in_for_absent(id);
        if is_copy {
            self.privatise(id, true);
        }
        let ty = variable.object.ty;
        let mut data = self.whole_variable(id);
        if !is_copy {
            let base = self.address_of(data);
            let nothing = self.i64(0);
            data = self.view(base, nothing, &[]);
        }
        let mapped = self.mapped_data(
            &variable.name,
            if is_copy { MapFlags::TO } else { MapFlags::LOOKUP },
            ty,
            data,
        );
        Mapped { deep: (is_copy && self.owns_memory(ty)).then_some(&[]), ..mapped }
    }

    /// For a variable of which the region needs only the shape. Its descriptor is read on the host,
    /// and it gets an address that only says whether it has data.
    fn keep_shape(&mut self, id: VariableId) {
        if self.program.variables[id].object.indirection != Indirection::Direct {
            self.stand_in_for_absent(id);
            let data = self.whole_variable(id);
            let exists = self.exists(data);
            let some = self.int(ir::Type::Ptr, 1);
            let null = self.null();
            let address = self.select(exists, some, null);
            self.rebind_at(id, address);
        }
    }

    /// Reads on the host the procedure pointers that a region uses, and gives them. Static ones are
    /// left out, as the device may have a copy of its own.
    fn keep_procedures(&mut self, body: &[Stmt]) -> Vec<VariableId> {
        let mut pointers = self.program.free_variables(body, |_, _| false);
        pointers.extend(self.variables_of_callees(body));
        pointers.retain(|&id| {
            matches!(self.program.variables[id].object.ty, Type::Procedure(_))
                && matches!(self.bindings.get(id), Some(Binding::Indirect { .. }))
        });
        for &id in &pointers {
            self.stand_in_for_absent(id);
            let code = self.whole_variable(id);
            self.bind(id, Binding::Resolved(code));
        }
        pointers.into_iter().collect()
    }

    /// The value of a scalar, if nothing but the region's own statements can change it.
    pub fn value_in_region(&mut self, id: VariableId) -> Option<Value> {
        match self.binding(id) {
            Binding::Index { value, .. } => Some(value),
            Binding::Direct(address) if self.offload.scalar_addresses.contains(&address) => {
                Some(self.load(address, carrier(self.program.variables[id].object.ty)))
            }
            _ => None,
        }
    }

    /// A descriptor of the region's own, for an allocatable or pointer that it associates anew.
    pub(super) fn give_own_descriptor(&mut self, id: VariableId) {
        if let Some(descriptor) = self.variable_descriptor(id) {
            let address = self.declare(id, descriptor.address);
            let object = &self.program.variables[id].object;
            let size = descriptor
                .size
                .filter(|_| !crate::variable::descriptor::has_deferred_length(object));
            self.bind(id, Binding::Indirect { address, size });
        }
    }

    fn may_change(&self, id: VariableId, body: &[Stmt]) -> bool {
        !self.program.variables[id].is_constant_argument()
            && self.program.defined_in(body).contains(&id)
    }

    /// What the region takes from the host for a scalar: its value or its address.
    fn scalar_input(&mut self, id: VariableId, scalar: &Scalar, addresses: &[Value]) -> Value {
        let ty = carrier(self.program.variables[id].object.ty);
        match *scalar {
            Scalar::Copied { host } => {
                let present = self.is_present(id);
                self.choose_one(present, |this, present| match present {
                    true => this.load(host, ty),
                    false => this.number(ty, 0.0),
                })
            }
            Scalar::Unmapped { host } => host,
            Scalar::Mapped { position } => addresses[position],
        }
    }

    fn receive_scalar(&mut self, id: VariableId, scalar: &Scalar, input: Value, body: &[Stmt]) {
        let variable = &self.program.variables[id];
        let mut shared = SharedScalar { ty: carrier(variable.object.ty), unmapped: Vec::new() };
        match scalar {
            Scalar::Copied { .. } => {
                let present = self.is_present(id);
                let null = self.null();
                let slot = self.bind_region_scalar(id);
                self.store(slot, input);
                let address = self.select(present, slot, null);
                return self.bind_scalar_address(id, address);
            }
            Scalar::Unmapped { .. } => {
                let flags = if self.may_change(id, body) {
                    MapFlags::TO | MapFlags::FROM | MapFlags::HOLD
                } else {
                    MapFlags::TO | MapFlags::HOLD
                };
                shared.unmapped.push(Item { flags, name: variable.name.clone() });
            }
            Scalar::Mapped { .. } => {}
        }
        let address = self.value(Offload::SharedScalar(shared), &[input], ir::Type::Ptr);
        let address = self.declare(id, address);
        self.bind_scalar_address(id, address);
    }

    /// A new variable here would be one of the region's scalars, whose uses the passes can follow.
    pub fn is_region_scalar(&self, id: VariableId) -> bool {
        self.program.variables[id].object.is_plain_scalar()
            && !self.offload.is_in_parallel_loop
            && self.offload.region.is_some_and(|region| !region.addressed.contains(&id))
    }

    pub fn bind_region_scalar(&mut self, id: VariableId) -> Value {
        let ty = carrier(self.program.variables[id].object.ty);
        let function = &mut self.builder.function;
        let location = self.builder.location;
        let op = function.add_op(Offload::Scalar(ty).into(), &[], &[ir::Type::Ptr], location);
        if let Some(region) = self.offload.region {
            function[region.entry].ops.insert(0, op);
        }
        let slot = function[op].results[0];
        let slot = self.declare(id, slot);
        self.bind_scalar_address(id, slot);
        slot
    }

    fn bind_scalar_address(&mut self, id: VariableId, address: Value) {
        self.offload.scalar_addresses.insert(address);
        self.bind(id, Binding::Direct(address));
    }

    /// The statement has branches of its own, and stands outside the region's parallel loops.
    pub fn should_enclose(&self, statement: &Stmt) -> bool {
        if !self.is_in_compute_region() || self.offload.is_in_parallel_loop {
            return false;
        }
        let own = std::slice::from_ref(statement);
        let repeated = match &statement.kind {
            StmtKind::Offload(construct) if matches!(construct.kind, Kind::Loop(_)) => {
                construct.body.first().map(|first| &first.kind)
            }
            kind => Some(kind),
        };
        let holds = |test: &dyn Fn(&StmtKind) -> bool| {
            Stmt::any(own, |node| matches!(node, Node::Stmt(inner) if test(&inner.kind)))
        };
        let branches = match repeated {
            Some(StmtKind::If { .. } | StmtKind::Select { .. }) => true,
            Some(StmtKind::Do(do_loop)) => {
                matches!(do_loop.kind, LoopKind::Forever | LoopKind::While(_))
                    || holds(&|kind| matches!(kind, StmtKind::Exit(id) if *id == do_loop.id))
            }
            _ => false,
        };
        branches && !holds(&|kind| matches!(kind, StmtKind::Label(_)))
    }

    /// Makes one op of a statement, so that it can go into a kernel whole.
    pub fn enclosed(&mut self, body: impl FnOnce(&mut Self)) {
        let (taken, _) = self.region(&[], |this, _| {
            body(this);
            Vec::new()
        });
        let (skipped, _) = self.region(&[], |_, _| Vec::new());
        let always = self.bool(true);
        self.op_with_regions(Structured::If, &[always], &[], &[taken, skipped]);
    }

    /// A copy of one of the region's scalars for a callee that only reads it, so that the passes
    /// need not fear for the scalar.
    pub fn input_argument(&mut self, expr: &Expr, dummy: &Variable, data: Value) -> Value {
        let is_input = dummy.is_constant_argument() && !dummy.target && !dummy.volatile;
        let is_scalar = matches!(expr.kind, ExprKind::Variable(_))
            && self.offload.scalar_addresses.contains(&data);
        if !is_input || !is_scalar || self.may_be_absent(expr) {
            return data;
        }
        let value = self.load(data, carrier(expr.ty));
        self.spill(value)
    }

    /// Runs `body`, and then undoes what it has changed in the state.
    pub(super) fn nested_in_region(&mut self, body: impl FnOnce(&mut Self)) {
        self.with_offload_state(self.offload.clone(), body)
    }

    fn with_offload_state(&mut self, state: State<'p>, body: impl FnOnce(&mut Self)) {
        self.with(|this| &mut this.offload, state, |this| this.scope(body))
    }

    /// Runs the body of an OpenMP construct. In a compute region, the variables that it declares are
    /// each thread's own, and not scalars of the region.
    pub fn for_each_thread(&mut self, body: impl FnOnce(&mut Self)) {
        if !self.is_in_compute_region() {
            return body(self);
        }
        self.with_offload_state(State { is_in_parallel_loop: true, ..self.offload.clone() }, body)
    }
}
