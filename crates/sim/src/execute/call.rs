//! Each thread's stack: frames, `alloca`, calls and returns, and the device's heap.

use super::warp::{Group, Warp};
use super::{Block, Outcome};
use crate::lanes::{self, Mask};
use crate::memory::{FUNCTION_WINDOW, poison};
use crate::program::{Call, Callee, Control, Layout, Op, Program, Register, Routine};
use std::ops::Range;

#[derive(Default, Hash)]
pub struct Stack {
    /// Grows as needed, and never shrinks. [`Register::STACK`] says how much is in use.
    bytes: Vec<u8>,
    calls: Vec<Activation>,
    /// How much more of its stack a GPU would be using, as its frames are not ours.
    surplus: i64,
}

#[derive(Hash)]
struct Activation {
    /// The step of the call.
    call: usize,
    callee: usize,
    caller_frame: u64,
    caller_top: u64,
    caller_surplus: i64,
    /// The callee's registers, if an earlier activation of it still needs them.
    saved: Vec<u64>,
}

impl Stack {
    #[inline]
    pub fn up_to(&mut self, top: u64) -> &mut [u8] {
        self.bytes.get_mut(..top as usize).unwrap_or_default()
    }
}

fn shifted(range: &Range<usize>, frame: u64) -> Range<usize> {
    range.start + frame as usize..range.end + frame as usize
}

fn same_sizes(a: &[Range<usize>], b: &[Range<usize>]) -> bool {
    a.iter().map(Range::len).eq(b.iter().map(Range::len))
}

impl Warp {
    /// Puts poisoned bytes on a lane's stack, and gives their address. On a GPU they would take
    /// `charge` bytes.
    fn push(&mut self, step: usize, lane: usize, room: Layout, charge: u64) -> Outcome<u64> {
        let top = self.row(Register::STACK)[lane];
        let used = top.saturating_add_signed(self.stacks[lane].surplus).saturating_add(charge);
        if used > self.stack_limit {
            let message = format!("stack overflow, beyond {} bytes", self.stack_limit);
            return Err(self.fault(step, 1 << lane, message));
        }
        let start = top.next_multiple_of(room.alignment.max(8) as u64);
        let end = start + room.bytes as u64;
        self.stacks[lane].surplus = used as i64 - end as i64;
        let stack = &mut self.stacks[lane].bytes;
        stack.resize(stack.len().max(end as usize), 0);
        poison(&mut stack[start as usize..end as usize]);
        self.row_mut(Register::STACK)[lane] = end;
        Ok(start)
    }

    pub fn enter_kernel(&mut self, kernel: &Routine) -> Outcome {
        for register in [Register::FRAME, Register::STACK] {
            self.row_mut(register).fill(0);
        }
        for stack in &mut self.stacks {
            stack.calls.clear();
            stack.surplus = 0;
        }
        for lane in lanes::each(if kernel.frame.bytes > 0 { self.live } else { 0 }) {
            self.push(kernel.entry, lane, kernel.frame, kernel.local_bytes())?;
        }
        Ok(())
    }

    pub fn allocate(
        &mut self,
        group: Group,
        to: Register,
        bytes: Register,
        alignment: u64,
    ) -> Outcome {
        for lane in lanes::each(group.lanes) {
            let bytes = self.row(bytes)[lane];
            let room = Layout { bytes: bytes as usize, alignment: alignment as usize };
            self.row_mut(to)[lane] = self.push(group.step, lane, room, bytes)?;
        }
        Ok(())
    }

    pub fn call(&mut self, block: &mut Block<'_>, group: Group, call: &Call) -> Outcome {
        for lane in lanes::each(group.lanes) {
            let index = match call.callee {
                Callee::Direct(index) => index,
                Callee::Indirect(address) => {
                    self.row(address)[lane].wrapping_sub(FUNCTION_WINDOW) as usize
                }
                Callee::Malloc | Callee::Free => {
                    self.use_heap(block, group.step, lane, call)?;
                    continue;
                }
            };
            let Some(callee) = block.program.routines.get(&index) else {
                return Err(self.fault(
                    group.step,
                    1 << lane,
                    "call of something that is not a device function",
                ));
            };
            if !same_sizes(&call.arguments, &callee.parameters)
                || !same_sizes(&call.results, &callee.results)
            {
                let message =
                    format!("the call does not match the parameters of '{}'", callee.name);
                return Err(self.fault(group.step, 1 << lane, message));
            }
            let [caller_frame, caller_top] =
                [Register::FRAME, Register::STACK].map(|each| self.row(each)[lane]);
            let caller_surplus = self.stacks[lane].surplus;
            let charge = callee.local_bytes() + call.saved_bytes;
            let frame = self.push(group.step, lane, callee.frame, charge)?;
            let is_running = self.stacks[lane].calls.iter().rev().any(|call| call.callee == index);
            let to_save = if is_running { &callee.registers[..] } else { &[] };
            let saved = to_save.iter().map(|&register| self.row(register)[lane]).collect();
            let stack = &mut self.stacks[lane];
            stack.calls.push(Activation {
                call: group.step,
                callee: index,
                caller_frame,
                caller_top,
                caller_surplus,
                saved,
            });
            for (argument, parameter) in call.arguments.iter().zip(&callee.parameters) {
                let (from, to) = (shifted(argument, caller_frame), shifted(parameter, frame).start);
                self.copy_on_stack(lane, from, to);
            }
            self.row_mut(Register::FRAME)[lane] = frame;
            self.go(callee.entry, 1 << lane);
        }
        Ok(())
    }

    fn copy_on_stack(&mut self, lane: usize, from: Range<usize>, to: usize) {
        self.stacks[lane].bytes.copy_within(from.clone(), to);
        self.tracer.copy_local(lane, from, to);
    }

    fn use_heap(
        &mut self,
        block: &mut Block<'_>,
        step: usize,
        lane: usize,
        call: &Call,
    ) -> Outcome {
        let frame = self.row(Register::FRAME)[lane];
        let stack = &mut self.stacks[lane].bytes;
        let argument = stack[shifted(&call.arguments[0], frame)].try_into();
        let argument = u64::from_le_bytes(argument.expect("the decoder checks the size"));
        let memory = block.global.direct().expect("a kernel that uses the heap is never drafted");
        if let [result] = &call.results[..] {
            block.statistics.mallocs += 1;
            let address = block.heap.malloc(memory, &mut self.kept_on_heap, argument);
            stack[shifted(result, frame)].copy_from_slice(&address.to_le_bytes());
        } else if argument != 0 {
            let freed = block.heap.free(memory, &mut self.kept_on_heap, argument);
            freed.map_err(|error| self.fault(step, 1 << lane, format!("cannot free: {error}")))?;
        }
        self.go(step + 1, 1 << lane);
        Ok(())
    }

    pub fn leave(&mut self, program: &Program, active: Mask) {
        for lane in lanes::each(active) {
            let frame = self.row(Register::FRAME)[lane];
            let stack = &mut self.stacks[lane];
            let activation = stack.calls.pop().expect("only a call leads into a function");
            stack.surplus = activation.caller_surplus;
            let Op::Control(Control::Call(call)) = &program.steps[activation.call].op else {
                unreachable!("an activation records its call");
            };
            let callee = &program.routines[&activation.callee];
            for (from, to) in callee.results.iter().zip(&call.results) {
                let to = shifted(to, activation.caller_frame).start;
                self.copy_on_stack(lane, shifted(from, frame), to);
            }
            for (&register, value) in callee.registers.iter().zip(activation.saved) {
                self.row_mut(register)[lane] = value;
                self.tracer.clear(register, 1 << lane);
            }
            self.row_mut(Register::FRAME)[lane] = activation.caller_frame;
            self.row_mut(Register::STACK)[lane] = activation.caller_top;
            self.go(activation.call + 1, 1 << lane);
        }
    }
}
