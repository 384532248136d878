//! Follows every path through some events, to find the uses that may see an old value.

use super::events::{Destination, Event, How, Use, written_variables};
use crate::prelude::*;

type Variables = FxHashSet<VariableId>;

#[derive(Default)]
pub struct Exposure {
    /// The variables that may still hold an old value at the end.
    pub unchanged: Variables,
    /// Those whose old value may be read.
    pub read: Variables,
    /// Those of which a part may be written while the rest is old.
    pub partly_written: Variables,
    at_jumps: FxHashMap<Destination, Variables>,
    /// What a DO CONCURRENT leaves in a variable counts as an old value.
    loops_leave_old_values: bool,
}

impl Exposure {
    /// The old values are those that the variables have when an iteration starts.
    pub fn in_iteration(program: &Program, events: &[Event]) -> Exposure {
        Exposure::default().settled(program, events, &written_variables(events))
    }

    /// The old values are those that loops leave, and those of `saved` at the start.
    pub fn in_procedure(program: &Program, events: &[Event], saved: &Variables) -> Exposure {
        Exposure { loops_leave_old_values: true, ..Exposure::default() }
            .settled(program, events, saved)
    }

    pub fn is_jumped_to(&self, destination: Destination) -> bool {
        self.at_jumps.contains_key(&destination)
    }

    /// A branch backwards brings news to a label that has been passed, so this may take rounds.
    fn settled(mut self, program: &Program, events: &[Event], at_start: &Variables) -> Exposure {
        loop {
            let before = self.at_jumps.clone();
            self.unchanged = at_start.clone();
            self.follow(program, events);
            if self.at_jumps == before {
                return self;
            }
        }
    }

    fn follow(&mut self, program: &Program, events: &[Event]) {
        for event in events {
            match event {
                Event::Use(usage) => self.note(program, usage),
                Event::Choice(arms) => {
                    let before = std::mem::take(&mut self.unchanged);
                    for arm in arms {
                        let of_others = std::mem::replace(&mut self.unchanged, before.clone());
                        self.follow(program, arm);
                        self.unchanged.extend(of_others);
                    }
                }
                Event::Repeat { is_concurrent, body, .. } => {
                    self.follow_loop(program, body);
                    if *is_concurrent && self.loops_leave_old_values {
                        self.unchanged.extend(written_variables(body));
                    }
                }
                Event::Jump(destination) => {
                    self.at_jumps.entry(*destination).or_default().extend(self.unchanged.drain())
                }
                Event::Arrival(destination) => {
                    self.unchanged.extend(self.at_jumps.get(destination).into_iter().flatten())
                }
            }
        }
    }

    fn follow_loop(&mut self, program: &Program, body: &[Event]) {
        loop {
            let before = self.unchanged.clone();
            self.follow(program, body);
            self.unchanged.extend(&before);
            if self.unchanged.len() == before.len() {
                return;
            }
        }
    }

    fn note(&mut self, program: &Program, usage: &Use) {
        let variable = usage.variable;
        if !self.unchanged.contains(&variable) {
            return;
        }
        let object = &program.variables[variable].object;
        let has_fixed_shape =
            object.indirection == Indirection::Direct && object.ty.derived().is_none();
        match usage.how {
            _ if usage.replaces_variable() => self.unchanged.remove(&variable),
            How::Inquire if has_fixed_shape => false,
            How::Read | How::Inquire => self.read.insert(variable),
            _ => self.partly_written.insert(variable),
        };
    }
}
