//! Follows values that nothing wrote through a warp's registers and memory, and makes a finding
//! where one decides a branch or an address. Only the copies of the host's data are sources.

use super::Block;
use super::access::resolve;
use super::warp::{Group, Warp};
use crate::check::{Finding, Kind, Origin, Traces, is_poison};
use crate::lanes::{self, Mask, Row, WARP_SIZE};
use crate::program::{Access, Callee, Control, Flow, Op, Register, Step, Update};
use crate::syntax::Space;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Which of a warp's values stem from memory that nothing wrote.
#[derive(Default)]
pub struct Tracer {
    /// The lanes of each register. Empty until there is any.
    lanes: Vec<Mask>,
    origins: FxHashMap<u32, [Origin; WARP_SIZE]>,
    /// The stacks, each at [`local_address`].
    local: Traces,
}

fn local_address(lane: usize, offset: u64) -> u64 {
    (lane as u64) << 32 | offset
}

fn computed(origin: Origin) -> Origin {
    Origin { is_computed: true, ..origin }
}

impl Tracer {
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.lanes.is_empty()
    }

    #[inline]
    fn lanes_of(&self, register: Register) -> Mask {
        self.lanes.get(register.0 as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub fn get(&self, register: Register, lane: usize) -> Option<Origin> {
        (self.lanes_of(register) >> lane & 1 != 0).then(|| self.origins[&register.0][lane])
    }

    #[inline]
    pub fn clear(&mut self, register: Register, lanes: Mask) {
        if let Some(traced) = self.lanes.get_mut(register.0 as usize) {
            *traced &= !lanes;
        }
    }

    #[inline]
    pub fn set(&mut self, register: Register, lane: usize, origin: Option<Origin>) {
        let Some(origin) = origin else { return self.clear(register, 1 << lane) };
        self.lanes.resize(self.lanes.len().max(register.0 as usize + 1), 0);
        self.lanes[register.0 as usize] |= 1 << lane;
        self.origins.entry(register.0).or_default()[lane] = origin;
    }

    /// Notes that a call has passed an argument or a result.
    pub fn copy_local(&mut self, lane: usize, from: Range<usize>, to: usize) {
        if !self.is_idle() {
            let traces = self.local.within(local_address(lane, from.start as u64), from.len());
            self.local.put(local_address(lane, to as u64), from.len(), traces);
        }
    }
}

impl Block<'_> {
    fn note_use(&mut self, kind: Kind, origin: Origin) {
        if let Some(memory) = self.global.direct() {
            let finding = || Finding { origin, ..Finding::at(kind, 0) };
            memory.findings.note(origin.source as usize, kind, finding);
        }
    }

    /// The origin of a value that has no trace, if it is one that nothing wrote.
    fn new_origin(&mut self, address: u64, value: &[u8]) -> Option<Origin> {
        if value.len() >= 4 && !is_poison(value) {
            return None;
        }
        let memory = self.global.direct()?;
        let watched = memory.watched(address, value.len())?;
        let is_second_hand = !watched.shadow.is_unwritten(watched.range.clone());
        if value.len() < 4 && is_second_hand {
            return None;
        }
        let kernel = std::ptr::from_ref(self.launch.program).addr();
        let (source, is_new) = watched.shadow.source(kernel);
        let origin = Origin {
            offset: watched.range.start as u64,
            source,
            is_computed: false,
            is_second_hand,
        };
        if is_new {
            let finding = || Finding { origin, ..Finding::at(Kind::Source, address) };
            memory.findings.note(source as usize, Kind::Source, finding);
        }
        Some(origin)
    }
}

impl Warp {
    fn note_uses(&self, block: &mut Block<'_>, kind: Kind, register: Register, lanes: Mask) {
        for lane in lanes::each(self.tracer.lanes_of(register) & lanes) {
            self.tracer.get(register, lane).inspect(|&origin| block.note_use(kind, origin));
        }
    }

    /// Call before a step, unless the tracer is idle. The `active` lanes are those of `lanes` that
    /// pass its guard.
    #[cold]
    pub fn trace_step(&mut self, block: &mut Block<'_>, step: &Step, lanes: Mask, active: Mask) {
        if let Some((predicate, _)) = step.guard {
            self.note_uses(block, Kind::Branch, predicate, lanes);
        }
        match &step.op {
            &Op::Compute { to, from, .. } => self.trace_result(step.flow, to, from, active),
            Op::Load { access, .. } | Op::Store { access, .. } | Op::Atomic { access, .. } => {
                self.note_uses(block, Kind::Address, access.base, active);
            }
            &Op::Allocate { to, bytes, .. } => {
                self.note_uses(block, Kind::Address, bytes, active);
                self.tracer.clear(to, active);
            }
            &Op::ActiveMask { to } | &Op::Clock { to } => self.tracer.clear(to, active),
            &Op::Control(Control::BranchTable { index, .. }) => {
                self.note_uses(block, Kind::Branch, index, active);
            }
            Op::Control(Control::Call(call)) if let Callee::Indirect(address) = call.callee => {
                self.note_uses(block, Kind::Address, address, active);
            }
            _ => {}
        }
    }

    fn trace_result(&mut self, flow: Flow, to: Register, from: [Register; 4], active: Mask) {
        let traced = from.iter().fold(0, |all, &operand| all | self.tracer.lanes_of(operand));
        self.tracer.clear(to, active & !traced);
        for lane in lanes::each(active & traced) {
            let origins = from.map(|operand| self.tracer.get(operand, lane));
            let value = |position: usize| self.row(from[position])[lane];
            let is_known_as = |bits| (0..2).any(|it| origins[it].is_none() && value(it) == bits);
            let any = origins.into_iter().flatten().next();
            let origin = match flow {
                Flow::Moves => any,
                Flow::Selects => {
                    origins[2].map(computed).or(origins[usize::from(value(2) & 1 == 0)])
                }
                Flow::FixedBy(bits) if is_known_as(bits.into()) => None,
                Flow::FixedBy(_) | Flow::Computes => any.map(computed),
            };
            self.tracer.set(to, lane, origin);
        }
    }

    /// The traces of the memory that a lane addresses, and the address among them.
    fn traces<'s>(
        &'s mut self,
        block: &'s mut Block<'_>,
        access: &Access,
        lane: usize,
    ) -> Option<(&'s mut Traces, u64)> {
        let address = self.row(access.base)[lane].wrapping_add_signed(access.offset);
        match resolve(access.space, address) {
            (Space::Global, address) => Some((&mut block.global.direct()?.traces, address)),
            (Space::Shared, address) => Some((&mut block.shared_traces, address)),
            (Space::Local, offset) => Some((&mut self.tracer.local, local_address(lane, offset))),
            _ => None,
        }
    }

    fn loaded_origin(
        &mut self,
        block: &mut Block<'_>,
        access: &Access,
        lane: usize,
        bits: u64,
    ) -> Option<Origin> {
        let value = &bits.to_le_bytes()[..access.ty.bytes() as usize];
        let (traces, address) = self.traces(block, access, lane)?;
        traces.find(address, value).or_else(|| block.new_origin(address, value))
    }

    /// This and the next two come after the access, and before its result is in its register.
    #[cold]
    pub fn trace_load(
        &mut self,
        block: &mut Block<'_>,
        group: Group,
        access: &Access,
        to: Register,
        values: &Row,
    ) {
        for lane in lanes::each(group.lanes) {
            let origin = self.loaded_origin(block, access, lane, values[lane]);
            self.tracer.set(to, lane, origin);
        }
    }

    #[cold]
    pub fn trace_store(
        &mut self,
        block: &mut Block<'_>,
        group: Group,
        access: &Access,
        from: Register,
    ) {
        for lane in lanes::each(group.lanes) {
            let (bits, origin) = (self.row(from)[lane], self.tracer.get(from, lane));
            if let Some((traces, address)) = self.traces(block, access, lane) {
                traces.store(address, access.ty.bytes() as usize, bits, origin);
            }
        }
    }

    #[cold]
    pub fn trace_atomic(
        &mut self,
        block: &mut Block<'_>,
        group: Group,
        access: &Access,
        (update, to, operands): (Update, Register, [Register; 2]),
        old: &Row,
    ) {
        for lane in lanes::each(group.lanes) {
            let before = self.loaded_origin(block, access, lane, old[lane]);
            let [first, second] = operands.map(|operand| self.row(operand)[lane]);
            let new = update(old[lane], first, second);
            // An exchange gives the same whatever was there.
            let is_replaced = new == first && update(!old[lane], first, second) == first;
            let given = operands.into_iter().find_map(|operand| self.tracer.get(operand, lane));
            let after = if is_replaced { given } else { before.or(given).map(computed) };
            if let Some((traces, address)) = self.traces(block, access, lane) {
                traces.store(address, access.ty.bytes() as usize, new, after);
            }
            self.tracer.set(to, lane, before);
        }
    }
}
