//! Which steps of a kernel lie in one loop. The checker asks, to explain a race.

use crate::program::{Control, Op, Program};

impl Program {
    /// Whether control can get from one step to another without passing a barrier of the block.
    fn leads_freely(&self, from: usize, to: usize) -> bool {
        let mut is_seen = vec![false; self.steps.len()];
        let mut pending = vec![from];
        while let Some(at) = pending.pop() {
            if at == to {
                return true;
            } else if std::mem::replace(&mut is_seen[at], true) {
                continue;
            }
            let step = &self.steps[at];
            let goes_on = match &step.op {
                Op::Control(Control::Branch(target)) => {
                    pending.push(*target);
                    false
                }
                Op::Control(Control::BranchTable { targets, .. }) => {
                    pending.extend(targets);
                    false
                }
                Op::Control(
                    Control::Barrier(_) | Control::Return | Control::Exit | Control::Trap,
                ) => false,
                _ => true,
            };
            if goes_on || step.guard.is_some() {
                pending.push(at + 1);
            }
        }
        false
    }

    /// Whether two steps of the kernel itself are in no common loop but those that have a barrier.
    /// A loop whose iterations the threads share has none.
    pub fn are_apart(&self, [a, b]: [usize; 2]) -> bool {
        a.min(b) >= self.kernel.entry && !(self.leads_freely(a, b) && self.leads_freely(b, a))
    }
}
