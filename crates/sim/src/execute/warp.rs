//! One warp: its registers, and the order in which its diverged lanes run.
//!
//! The lanes at the lowest step go first and join any that they catch up with, which brings
//! structured code back together without an analysis of its control flow.

use super::call::Stack;
use super::tracing::Tracer;
use super::{Block, Fault, Outcome};
use crate::lanes::{self, CHUNK, Mask, Row, WARP_SIZE};
use crate::memory::POISON;
use crate::memory::limits::MAX_STACK_BYTES;
use crate::program::{Control, Op, Program, Register};
use std::hash::{Hash, Hasher};

const CYCLES_PER_READING: u64 = 1024;

/// A loop that has made this many atomic or volatile accesses lets other threads run, since it
/// may be waiting for one of them.
const PATIENCE: u32 = 32;

/// Lanes that are at the same step.
#[derive(Clone, Copy, Hash)]
pub struct Group {
    pub step: usize,
    pub lanes: Mask,
}

pub struct Warp {
    pub first_thread: usize,
    /// The lanes that have not exited.
    pub live: Mask,
    pub registers: Vec<Row>,
    pub stacks: [Stack; WARP_SIZE],
    /// Sorted, with the lowest step last.
    ready: Vec<Group>,
    /// At a barrier or a collective.
    pub waiting: Vec<Group>,
    /// Ready again at the warp's next turn.
    yielded: Vec<Group>,
    polls: u32,
    /// The memory's clock when its lanes last met.
    pub met: u64,
    /// The memory's clock at its last fence.
    pub fenced: u64,
    pub tracer: Tracer,
    pub stack_limit: u64,
    /// What it has freed on the heap, and may take again.
    pub kept_on_heap: u64,
}

fn join(groups: &mut Vec<Group>, step: usize, lanes: Mask) {
    if lanes == 0 {
        return;
    }
    let position = groups.iter().rposition(|group| group.step >= step);
    match position {
        Some(index) if groups[index].step == step => groups[index].lanes |= lanes,
        _ => groups.insert(position.map_or(0, |index| index + 1), Group { step, lanes }),
    }
}

/// All that decides what the warp does next.
impl Hash for Warp {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.registers, &self.stacks, self.polls).hash(hasher);
        (&self.ready, &self.waiting, &self.yielded).hash(hasher);
    }
}

impl Warp {
    pub fn new(program: &Program) -> Self {
        let mut registers = vec![[POISON; WARP_SIZE]; program.registers as usize];
        for &(register, bits) in &program.constants {
            registers[register.0 as usize].fill(bits);
        }
        let (ready, waiting, yielded, stacks) = Default::default();
        Self {
            first_thread: 0,
            live: 0,
            registers,
            stacks,
            ready,
            waiting,
            yielded,
            polls: 0,
            met: 0,
            fenced: 0,
            tracer: Tracer::default(),
            stack_limit: 0,
            kept_on_heap: 0,
        }
    }

    pub fn start(&mut self, block: &Block<'_>, first_thread: usize, threads: usize) -> Outcome {
        (self.first_thread, self.live, self.polls) =
            (first_thread, Mask::MAX >> (WARP_SIZE - threads), 0);
        for &(register, special) in &block.program.specials {
            *self.row_mut(register) = block.special(special, first_thread);
        }
        self.met = 0;
        self.fenced = 0;
        if !self.tracer.is_idle() {
            self.tracer = Tracer::default();
        }
        self.stack_limit = block.launch.stack_limit.unwrap_or(MAX_STACK_BYTES);
        self.kept_on_heap = 0;
        self.enter_kernel(&block.program.kernel)?;
        self.go(block.program.kernel.entry, self.live);
        Ok(())
    }

    #[inline]
    pub fn row(&self, register: Register) -> &Row {
        &self.registers[register.0 as usize]
    }

    #[inline]
    pub fn row_mut(&mut self, register: Register) -> &mut Row {
        &mut self.registers[register.0 as usize]
    }

    #[inline]
    pub fn set(&mut self, register: Register, active: Mask, values: &Row) {
        let row = self.row_mut(register);
        if active == Mask::MAX {
            *row = *values;
        } else {
            lanes::each(active).for_each(|lane| row[lane] = values[lane]);
        }
    }

    /// Blames the first of `lanes`.
    #[cold]
    pub fn fault(&self, step: usize, lanes: Mask, message: impl Into<String>) -> Box<Fault> {
        let thread = self.first_thread + lanes::first(lanes);
        Box::new(Fault { step, thread, message: message.into() })
    }

    /// No one sees this fault, as the block runs again.
    #[cold]
    pub fn give_up_draft(&self, group: Group) -> Box<Fault> {
        self.fault(group.step, group.lanes, "the block may depend on earlier ones")
    }

    pub fn go(&mut self, step: usize, lanes: Mask) {
        join(&mut self.ready, step, lanes);
    }

    /// Lets waiting lanes go on.
    pub fn resume(&mut self, group: Group) {
        for waiting in self.waiting.iter_mut().filter(|waiting| waiting.step == group.step) {
            waiting.lanes &= !group.lanes;
        }
        self.waiting.retain(|waiting| waiting.lanes != 0);
        self.go(group.step + 1, group.lanes);
    }

    pub fn can_run(&self) -> bool {
        !self.ready.is_empty() || !self.yielded.is_empty()
    }

    /// Lanes that stopped in a loop that reads what other threads may write.
    pub fn polling(&self) -> Option<Group> {
        self.yielded.first().copied()
    }

    /// Takes a turn: runs until all lanes have exited, wait or have yielded.
    pub fn run(&mut self, block: &mut Block<'_>) -> Outcome {
        while let Some(group) = self.yielded.pop() {
            self.go(group.step, group.lanes);
        }
        let mut results = [0; WARP_SIZE];
        while let Some(group) = self.ready.pop() {
            self.run_group(block, group, &mut results)?;
            if block.statistics.warp_instructions > block.budget {
                return Err(self.give_up_draft(group));
            }
        }
        Ok(())
    }

    /// Runs lanes until they jump, or reach the next group.
    fn run_group(&mut self, block: &mut Block<'_>, group: Group, results: &mut Row) -> Outcome {
        let Group { step: mut at, lanes } = group;
        let (steps, next_group) = (&block.program.steps, self.ready.last().map(|next| next.step));
        let chunks = (WARP_SIZE - lanes.leading_zeros() as usize).div_ceil(CHUNK);
        let mut executed = 0;
        loop {
            let step = &steps[at];
            executed += u64::from(step.is_counted);
            let active = match step.guard {
                None => lanes,
                Some((predicate, true)) => lanes & lanes::true_lanes(self.row(predicate)),
                Some((predicate, false)) => lanes & !lanes::true_lanes(self.row(predicate)),
            };
            let here = Group { step: at, lanes: active };
            if !self.tracer.is_idle() {
                self.trace_step(block, step, lanes, active);
            }
            match step.op {
                _ if active == 0 => {}
                Op::Compute { compute, to, from: [a, b, c, d] } => {
                    compute(results, [self.row(a), self.row(b), self.row(c), self.row(d)], chunks);
                    self.set(to, active, results);
                }
                Op::Load { to, ref access } => {
                    self.polls += u32::from(access.is_volatile);
                    self.load(block, here, access, results)?;
                    if block.is_checked {
                        self.trace_load(block, here, access, to, results);
                    }
                    self.set(to, active, results);
                }
                Op::Store { from, ref access } => {
                    self.store(block, here, access, from)?;
                    if block.is_checked {
                        self.trace_store(block, here, access, from);
                    }
                }
                Op::Atomic { update, to, operands, ref access } => {
                    self.polls += 1;
                    self.atomic(block, here, access, update, operands, results)?;
                    if block.is_checked {
                        self.trace_atomic(block, here, access, (update, to, operands), results);
                    }
                    self.set(to, active, results);
                }
                Op::Allocate { to, bytes, alignment } => {
                    self.allocate(here, to, bytes, alignment)?
                }
                Op::ActiveMask { to } => self.set(to, active, &[active.into(); WARP_SIZE]),
                Op::Clock { to } => {
                    // Time passes only when it is read, so every run gives the same bits.
                    block.clock += CYCLES_PER_READING;
                    self.set(to, active, &[block.clock; WARP_SIZE]);
                }
                Op::Fence => self.fenced = block.global.tick(),
                Op::Nothing => {}
                Op::Control(ref control) => {
                    self.go(at + 1, lanes & !active);
                    self.control(block, here, control)?;
                    break;
                }
            }
            at += 1;
            if Some(at) == next_group {
                self.go(at, lanes);
                break;
            }
        }
        block.statistics.warp_instructions += executed;
        block.statistics.thread_instructions += executed * u64::from(lanes.count_ones());
        Ok(())
    }

    fn jump(&mut self, from: usize, target: usize, lanes: Mask) {
        if target <= from && self.polls >= PATIENCE {
            self.polls = 0;
            join(&mut self.yielded, target, lanes);
        } else {
            self.go(target, lanes);
        }
    }

    fn control(&mut self, block: &mut Block<'_>, group: Group, control: &Control) -> Outcome {
        let Group { step, lanes } = group;
        match control {
            &Control::Branch(target) => self.jump(step, target, lanes),
            Control::BranchTable { index, targets } => {
                for lane in lanes::each(lanes) {
                    let Some(&target) = targets.get(self.row(*index)[lane] as u32 as usize) else {
                        return Err(self.fault(
                            step,
                            1 << lane,
                            "a branch's index is out of range",
                        ));
                    };
                    self.jump(step, target, 1 << lane);
                }
            }
            Control::Call(call) => self.call(block, group, call)?,
            Control::Return => self.leave(block.program, lanes),
            Control::Trap => return Err(self.fault(step, lanes, "a thread executed 'trap'")),
            Control::Barrier(_) => join(&mut self.waiting, step, lanes),
            Control::Exit => {
                self.live &= !lanes;
                self.complete_collectives(block.program)?;
            }
            Control::Collective { .. } => {
                self.met = block.global.tick();
                join(&mut self.waiting, step, lanes);
                self.complete_collectives(block.program)?;
            }
        }
        Ok(())
    }
}
