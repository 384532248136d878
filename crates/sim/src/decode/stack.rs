//! Estimates the stack that NVIDIA's assembler would give each function.
//!
//! On a GPU, arguments travel in registers. A call takes the callee's variables, the return address,
//! and room for the registers whose values the caller needs afterwards.

use super::Decoder;
use crate::program::{Callee, Control, Op};

const REGISTER_BYTES: u64 = 8;

impl Decoder<'_> {
    /// Call once the routine's steps are complete.
    pub(super) fn measure_stack(&mut self) {
        let steps = &mut self.program.steps[self.routine.entry..];
        // A register is taken to live from its first mention to its last.
        let mut changes = vec![0_i64; steps.len() + 1];
        for (_, mentions) in self.mentions.drain() {
            changes[mentions.start - self.routine.entry] += 1;
            changes[mentions.end - self.routine.entry] -= 1;
        }
        let mut live = 0;
        let mut deepest = Some(0);
        for (step, change) in steps.iter_mut().zip(changes) {
            live += change;
            let below = match &mut step.op {
                Op::Allocate { .. } => None,
                Op::Control(Control::Call(call)) => {
                    call.saved_bytes = (live as u64 + 1) * REGISTER_BYTES;
                    let of_callee = match call.callee {
                        // Callees come first, so one that is still missing is part of a cycle.
                        Callee::Direct(index) => {
                            self.program.routines.get(&index).and_then(|it| it.stack_bytes)
                        }
                        Callee::Indirect(_) => None,
                        Callee::Malloc | Callee::Free => {
                            self.program.uses_heap = true;
                            Some(0)
                        }
                    };
                    of_callee.map(|bytes| bytes + call.saved_bytes)
                }
                _ => continue,
            };
            deepest = deepest.zip(below).map(|(deepest, below)| below.max(deepest));
        }
        self.routine.stack_bytes = deepest.map(|bytes| bytes + self.routine.local_bytes());
    }
}
