//! Compute regions: within one, each variable from outside stands for something on the device.

use super::copies::{Active, OfMember};
use super::maps::Mapped;
use super::teams::Member;
use crate::context::Lowerer;
use crate::types::carrier;
use crate::variable::Binding;
use ferrotran_abi::offload::OffloadRoutine;
use ferrotran_abi::offload::flags::{LOOKUP, TO};
use ferrotran_ir::{self as ir, Block, Build, Offload, Order, Value};
use ferrotran_sema::program::offload::{Access, Compute, Place, Race};
use ferrotran_sema::program::{Indirection, Stmt, VariableId};

/// What lowering knows of the compute region that it is in.
#[derive(Clone)]
pub struct Region<'p> {
    entry: Block,
    addressed: &'p [VariableId],
    /// The plain scalars from outside that all threads share, although no atomic names them.
    pub(super) in_memory: Vec<VariableId>,
    /// Within a loop whose iterations have a thread each.
    pub(super) in_thread: bool,
    /// No loop around has claimed the threads of a team, or the vector lanes.
    pub(super) has_lanes: bool,
    pub(super) team: Option<Member>,
    pub(super) thread: Option<Member>,
    pub(super) thread_limit: Option<Value>,
    /// OpenMP's number for the device, if the region asks for it.
    pub(super) device_number: Option<Value>,
    pub(super) reductions: Vec<Active<'p>>,
    pub(super) of_members: Vec<OfMember>,
}

/// A scalar that the region holds in a register.
struct Scalar {
    variable: VariableId,
    /// Null if it is absent.
    host: Value,
    is_mirrored: bool,
}

impl<'p> Lowerer<'_, 'p> {
    pub(super) fn compute_region(&mut self, place: &Place, it: &'p Compute, body: &'p [Stmt]) {
        let device = self.device_of(place);
        it.races.iter().for_each(|race| self.report_race(race));
        let device_number = self.device_number(device, body);
        let mut mapped: Vec<Mapped> = it.maps.iter().map(|map| self.evaluate_map(map)).collect();
        let (mut scalars, mut sources) = (Vec::new(), Vec::new());
        for &(id, access) in &it.variables {
            let variable = &self.program.variables[id];
            let by_value = variable.object.is_plain_scalar() && !it.addressed.contains(&id);
            let source = it.maps.iter().position(|map| map.is_of(id));
            let access = match access {
                Access::Nameable if self.program.callees_may_name(body, id) => Access::Mapped,
                Access::Nameable => Access::Mirrored,
                other => other,
            };
            match access {
                Access::Shape => self.keep_shape(id),
                Access::Mapped => sources.extend(source.map(|position| (id, position))),
                Access::Mirrored | Access::Copied if by_value || access == Access::Mirrored => {
                    let is_mirrored = access == Access::Mirrored;
                    scalars.push(Scalar {
                        variable: id,
                        host: self.whole_variable(id),
                        is_mirrored,
                    });
                }
                _ => {
                    sources.push((id, mapped.len()));
                    mapped.push(self.send(id, access));
                }
            }
        }
        let is_in_memory = |id: &VariableId| {
            self.program.variables[*id].object.is_plain_scalar() && !it.addressed.contains(id)
        };
        let in_memory = sources.iter().map(|it| it.0).filter(is_in_memory).collect();
        self.while_mapped(device, &mapped, |this, addresses| {
            sources.iter().for_each(|&(id, position)| this.rebind_at(id, addresses[position]));
            let values: Vec<Value> =
                scalars.iter().map(|it| this.first_value(device, it)).collect();
            let order = if it.finds_loops { Order::Auto } else { Order::Sequential };
            let (outer_order, span) = (std::mem::replace(&mut this.loop_order, order), this.span);
            let (region, _) = this.region(&[], |this, _| {
                this.compute = Some(Region {
                    entry: this.current_block(),
                    addressed: &it.addressed,
                    in_memory,
                    in_thread: false,
                    has_lanes: true,
                    team: None,
                    thread: None,
                    thread_limit: None,
                    device_number,
                    reductions: Vec::new(),
                    of_members: Vec::new(),
                });
                this.scope(|this| {
                    let slots: Vec<Value> = scalars
                        .iter()
                        .zip(values)
                        .map(|(it, value)| this.receive_scalar(it, value))
                        .collect();
                    let reassociated = this.program.reassociated_in(body);
                    let changing = sources.iter().filter(|(id, _)| reassociated.contains(id));
                    changing.for_each(|&(id, _)| this.give_holder(id));
                    this.closed_statements(body);
                    this.at(span);
                    let defined = this.program.defined_in(body);
                    for (it, slot) in scalars.iter().zip(slots) {
                        let is_input = this.program.variables[it.variable].is_constant_argument();
                        if it.is_mirrored && !is_input && defined.contains(&it.variable) {
                            this.return_scalar(device, it, slot);
                        }
                    }
                });
                Vec::new()
            });
            (this.compute, this.loop_order) = (None, outer_order);
            this.op_with_regions(Offload::Compute, &[device], &[], &[region]);
            let place = this.place();
            this.call(OffloadRoutine::Finish.symbol(), &[place, device]);
        });
    }

    fn report_race(&mut self, &Race { variable, span, is_accumulated }: &Race) {
        let (outer, name) =
            (self.span, self.unit.module.add_c_string(&self.program.variables[variable].name));
        self.at(span);
        let arguments = [self.place(), self.symbol(name), self.i32(is_accumulated.into())];
        self.call(OffloadRoutine::SharedScalar.symbol(), &arguments);
        self.at(outer);
    }

    /// A copy of the host's value, or else data that needs no mapping.
    fn send(&mut self, id: VariableId, access: Access) -> Mapped<'p> {
        let variable = &self.program.variables[id];
        let is_copy =
            access == Access::Copied && variable.object.indirection != Indirection::Pointer;
        self.stand_in_for_absent(id);
        if is_copy {
            self.privatise(id, true);
        }
        let (ty, mut data) = (variable.object.ty, self.whole_variable(id));
        if !is_copy {
            let (base, nothing) = (self.address_of(data), self.i64(0));
            data = self.view(base, nothing, &[]);
        }
        let mapped = self.mapped_data(&variable.name, if is_copy { TO } else { LOOKUP }, ty, data);
        Mapped { deep: (is_copy && self.owns_memory(ty)).then_some(&[]), ..mapped }
    }

    /// The descriptor is read here, on the host. The address only says whether there is data.
    fn keep_shape(&mut self, id: VariableId) {
        if self.program.variables[id].object.indirection != Indirection::Direct {
            self.stand_in_for_absent(id);
            let data = self.whole_variable(id);
            let (exists, some, null) = (self.exists(data), self.int(ir::Type::Ptr, 1), self.null());
            let address = self.select(exists, some, null);
            self.rebind_at(id, address);
        }
    }

    /// A descriptor of the region's own, for an allocatable or pointer that it associates anew.
    fn give_holder(&mut self, id: VariableId) {
        if let Some(holder) = self.variable_holder(id) {
            let address = self.declare(id, holder.address);
            let object = &self.program.variables[id].object;
            let size = holder.size.filter(|_| !crate::holder::has_deferred_length(object));
            self.bind(id, Binding::Indirect { address, size });
        }
    }

    fn first_value(&mut self, device: Value, it: &Scalar) -> Value {
        let (ty, present) =
            (carrier(self.program.variables[it.variable].object.ty), self.is_present(it.variable));
        self.choose_one(present, |this, present| match (present, it.is_mirrored) {
            (true, true) => this.value(Offload::Peek, &[device, it.host], ty),
            (true, false) => this.load(it.host, ty),
            (false, _) => this.number(ty, 0.0),
        })
    }

    fn receive_scalar(&mut self, it: &Scalar, value: Value) -> Value {
        let (present, null) = (self.is_present(it.variable), self.null());
        let slot = self.bind_region_scalar(it.variable);
        self.store(slot, value);
        let address = self.select(present, slot, null);
        self.bind(it.variable, Binding::Direct(address));
        slot
    }

    fn return_scalar(&mut self, device: Value, it: &Scalar, slot: Value) {
        let value = self.load(slot, carrier(self.program.variables[it.variable].object.ty));
        self.op(Offload::Poke, &[device, it.host, value], &[]);
    }

    /// A new variable here would be one of the region's scalars, of which each thread has a copy.
    pub fn is_region_scalar(&self, id: VariableId) -> bool {
        self.program.variables[id].object.is_plain_scalar()
            && self.compute.as_ref().is_some_and(|it| !it.in_thread && !it.addressed.contains(&id))
    }

    pub fn bind_region_scalar(&mut self, id: VariableId) -> Value {
        let ty = carrier(self.program.variables[id].object.ty);
        let (function, location) = (&mut self.builder.function, self.builder.location);
        let op = function.add_op(Offload::Scalar(ty).into(), &[], &[ir::Type::Ptr], location);
        self.compute.as_ref().inspect(|region| function[region.entry].ops.insert(0, op));
        let slot = function[op].results[0];
        let slot = self.declare(id, slot);
        self.bind(id, Binding::Direct(slot));
        slot
    }

    /// The address of the region's scalar that a variable stands for, if it stands for one.
    pub(super) fn region_scalar(&mut self, id: VariableId) -> Option<Value> {
        let (Binding::Direct(address) | Binding::Index { address, .. }) = self.binding(id) else {
            return None;
        };
        let mut source = address;
        loop {
            let op = self.function().producer(source)?;
            source = match op.kind {
                ir::OpKind::Offload(Offload::Scalar(_)) => return Some(address),
                ir::OpKind::Descriptor(ir::Descriptor::Declare(_)) => op.operands[0],
                ir::OpKind::Low(ir::Low::Select) => op.operands[1],
                _ => return None,
            };
        }
    }

    /// Runs `body`, and then undoes what it has changed in the region's state.
    pub(super) fn nested_in_region(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = self.compute.clone();
        self.scope(body);
        self.compute = outer;
    }

    pub(super) fn change_region(&mut self, change: impl FnOnce(&mut Region<'p>)) {
        self.compute.as_mut().map(change);
    }
}
