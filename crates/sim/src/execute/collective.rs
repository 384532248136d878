//! Shuffles, votes and the like, which wait for all their members that have not exited.

use super::Outcome;
use super::warp::{Group, Warp};
use crate::check::Origin;
use crate::lanes::{self, Mask, Row, WARP_SIZE};
use crate::memory::POISON;
use crate::program::{Collective, Control, Op, Program, Register, Shuffle, Vote};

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

/// Lanes may meet at different instructions, if those do the same.
fn is_same_kind(a: Collective, b: Collective) -> bool {
    match (a, b) {
        (Collective::Shuffle { mode: a, .. }, Collective::Shuffle { mode: b, .. }) => a == b,
        (Collective::Vote { mode: a, .. }, Collective::Vote { mode: b, .. }) => a == b,
        _ => std::mem::discriminant(&a) == std::mem::discriminant(&b),
    }
}

/// A lane that waits at a collective.
#[derive(Clone, Copy)]
struct Arrival {
    step: usize,
    action: Collective,
    /// The lanes that it names, less those that have exited.
    members: Mask,
    /// The operand that the others see.
    offered: u64,
    origin: Option<Origin>,
    to: Register,
    flag: Register,
}

impl Warp {
    fn arrivals(&self, program: &Program) -> Outcome<[Option<Arrival>; WARP_SIZE]> {
        let mut arrivals = [None; WARP_SIZE];
        for &Group { step, lanes } in &self.waiting {
            let Op::Control(Control::Collective { action, members, to, flag }) =
                program.steps[step].op
            else {
                continue;
            };
            let offered = match action {
                Collective::Meet => Register::ZERO,
                Collective::Shuffle { value, .. }
                | Collective::MatchAny { value }
                | Collective::MatchAll { value } => value,
                Collective::Vote { predicate, .. } => predicate,
            };
            for lane in lanes::each(lanes) {
                let members = self.row(members)[lane] as Mask & self.live;
                if members >> lane & 1 == 0 {
                    let message = "a thread is not in its own member mask";
                    return Err(self.fault(step, 1 << lane, message));
                }
                let origin = self.tracer.get(offered, lane);
                let offered = self.row(offered)[lane];
                arrivals[lane] = Some(Arrival { step, action, members, offered, origin, to, flag });
            }
        }
        Ok(arrivals)
    }

    /// A lane's result and flag, given what the lanes that it has met offer.
    fn exchange(&self, action: Collective, own: usize, met: Mask, offered: &Row) -> (u64, bool) {
        let result = match action {
            Collective::Meet => 0,
            Collective::Shuffle { mode, lane, bounds, .. } => {
                let source = source_lane(mode, own, self.row(lane)[own], self.row(bounds)[own]);
                let from = source.unwrap_or(own);
                let value = if met >> from & 1 != 0 { offered[from] } else { POISON };
                return ((value as u32).into(), source.is_some());
            }
            Collective::Vote { mode, .. } => {
                let ayes = lanes::true_lanes(offered) & met;
                match mode {
                    Vote::Ballot => ayes.into(),
                    _ => tally(mode, ayes.count_ones(), met.count_ones()),
                }
            }
            Collective::MatchAll { .. } => {
                let all_agree = lanes::each(met).all(|lane| offered[lane] == offered[own]);
                return (if all_agree { met.into() } else { 0 }, all_agree);
            }
            Collective::MatchAny { .. } => {
                lanes::each(met).map(|lane| u64::from(offered[lane] == offered[own]) << lane).sum()
            }
        };
        (result, false)
    }

    /// The lanes whose offers a lane's result depends on.
    fn givers(&self, action: Collective, own: usize, met: Mask) -> Mask {
        let Collective::Shuffle { mode, lane, bounds, .. } = action else { return met };
        1 << source_lane(mode, own, self.row(lane)[own], self.row(bounds)[own]).unwrap_or(own)
    }

    /// Lets each set of members go on that have all arrived with the same mask.
    pub fn complete_collectives(&mut self, program: &Program) -> Outcome {
        if self.waiting.is_empty() {
            return Ok(());
        }
        let arrivals = self.arrivals(program)?;
        let offered = arrivals.map(|arrival| arrival.map_or(0, |arrival| arrival.offered));
        let mut done: Mask = 0;
        for (lane, arrival) in arrivals.iter().enumerate() {
            let Some(first) = arrival.filter(|_| done >> lane & 1 == 0) else { continue };
            let agrees = |other: Arrival| {
                other.members == first.members && is_same_kind(other.action, first.action)
            };
            if lanes::each(first.members).all(|member| arrivals[member].is_some_and(agrees)) {
                done |= first.members;
            }
        }
        for lane in lanes::each(done) {
            let Some(Arrival { step, action, members, to, flag, .. }) = arrivals[lane] else {
                continue;
            };
            let (result, is_set) = self.exchange(action, lane, members, &offered);
            if !self.tracer.is_idle() {
                let mut givers = lanes::each(self.givers(action, lane, members));
                self.tracer.set(to, lane, givers.find_map(|giver| arrivals[giver]?.origin));
                self.tracer.clear(flag, 1 << lane);
            }
            self.row_mut(to)[lane] = result;
            self.row_mut(flag)[lane] = is_set.into();
            self.resume(Group { step, lanes: 1 << lane });
        }
        Ok(())
    }
}
