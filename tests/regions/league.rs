//! Code that all gangs, or all teams, run alike. They cannot wait for each other.

use crate::variables::{Origin, Place, Scope, Variable};
use crate::writer::Writer;

impl Writer {
    pub fn league_body(&mut self, outer: &Scope, locals: &[Variable]) -> String {
        let mut scope = outer.clone();
        let mut text = String::new();
        for local in locals {
            text += &format!("{} = {}\n", local.section(), self.value(&scope));
            scope.variables.push(local.clone());
        }
        if scope.place == Place::AllGangs && self.chance(30) {
            return text + &self.static_gang_loops(&scope);
        }
        let results = scope.shared.iter().filter(|variable| variable.origin == Origin::Result);
        if results.count() < 2 {
            return text + &self.league_work(&scope);
        }
        // With no barrier between them, two loops must not write, or read, each other's data.
        let mut halves = [scope.clone(), scope.clone()];
        halves.iter_mut().for_each(|half| half.shared.clear());
        let mut results_given = 0;
        for variable in &scope.shared {
            let is_result = variable.origin == Origin::Result;
            let half = if is_result { results_given % 2 } else { self.rng.usize(..2) };
            results_given += usize::from(is_result);
            halves[half].shared.push(variable.clone());
        }
        text += &self.league_work(&halves[0]);
        text += &self.simple_statement(&scope);
        text + &self.league_work(&halves[1])
    }

    fn league_work(&mut self, scope: &Scope) -> String {
        let work = if !self.procedure.is_callee && self.chance(25) {
            self.call(scope)
        } else if scope.place == Place::AllGangs {
            self.gang_loop(scope)
        } else {
            self.distribute(scope)
        };
        match self.chance(12) {
            true => format!("if ({}) then\n{work}end if\n", self.condition(scope)),
            false => work,
        }
    }
}
