//! Shuffles, votes and the like, which wait for all their members that have not exited.

use super::Outcome;
use super::warp::{Group, Warp};
use crate::lanes::{self, Mask, WARP_SIZE};
use crate::memory::POISON;
use crate::program::{Collective, Control, Op, Program, Shuffle, Vote};

/// The result of a vote other than a ballot.
pub fn tally(mode: Vote, ayes: u32, voters: u32) -> u64 {
    match mode {
        Vote::All => (ayes == voters).into(),
        Vote::Any => (ayes > 0).into(),
        Vote::Uniform => (ayes == 0 || ayes == voters).into(),
        Vote::Ballot | Vote::Count => ayes.into(),
    }
}

/// The lane that a shuffle reads, unless that is outside the reader's segment.
fn source_lane(mode: Shuffle, own: usize, operand: u64, bounds: u64) -> Option<usize> {
    let [own, operand, clamp, segment] =
        [own as u64, operand, bounds, bounds >> 8].map(|n| n as i32 & 31);
    let limit = own & segment | clamp & !segment;
    let source = match mode {
        Shuffle::Up => return (own - operand >= limit).then_some((own - operand) as usize),
        Shuffle::Down => own + operand,
        Shuffle::Butterfly => own ^ operand,
        Shuffle::Index => own & segment | operand & !segment,
    };
    (source <= limit).then_some(source as usize)
}

impl Warp {
    /// A lane's result and flag, given the lanes that it has met.
    fn exchange(&self, action: Collective, own: usize, met: Mask) -> (u64, bool) {
        let result = match action {
            Collective::Meet => 0,
            Collective::Shuffle { mode, value, lane, bounds } => {
                let source = source_lane(mode, own, self.row(lane)[own], self.row(bounds)[own]);
                let from = source.unwrap_or(own);
                let value = if met >> from & 1 != 0 { self.row(value)[from] } else { POISON };
                return ((value as u32).into(), source.is_some());
            }
            Collective::Vote { mode, predicate } => {
                let ayes = lanes::true_lanes(self.row(predicate)) & met;
                match mode {
                    Vote::Ballot => ayes.into(),
                    _ => tally(mode, ayes.count_ones(), met.count_ones()),
                }
            }
            Collective::MatchAny { value } => {
                let values = self.row(value);
                lanes::each(met).map(|lane| u64::from(values[lane] == values[own]) << lane).sum()
            }
        };
        (result, false)
    }

    pub fn complete_collectives(&mut self, program: &Program) -> Outcome {
        for index in (0..self.waiting.len()).rev() {
            let group = self.waiting[index];
            let Op::Control(Control::Collective { action, members, to, flag }) =
                program.steps[group.step].op
            else {
                continue;
            };
            let (mut results, mut flags, mut done) = ([0; WARP_SIZE], [0; WARP_SIZE], 0);
            for lane in lanes::each(group.lanes) {
                let members = self.row(members)[lane] as Mask & self.live;
                if members >> lane & 1 == 0 {
                    return Err(self.fault(
                        group.step,
                        1 << lane,
                        "a thread is not in its own member mask",
                    ));
                } else if members & !group.lanes == 0 {
                    let (result, is_set) = self.exchange(action, lane, members);
                    (results[lane], flags[lane], done) = (result, is_set.into(), done | 1 << lane);
                }
            }
            self.set(to, done, &results);
            self.set(flag, done, &flags);
            self.resume(Group { step: group.step, lanes: done });
        }
        Ok(())
    }
}
