//! Loops and regions that several threads run, and what becomes of each variable in them.

use crate::variables::{Access, Axis, Guard, Origin, Place, Scope, Type, Variable};
use crate::writer::{Writer, clause};

/// The variables that a directive's `reduction` clause may name.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reduces {
    #[default]
    Nothing,
    /// Elsewhere, OpenACC does not promise the result before the end of the compute construct.
    Locals,
    Anything,
}

/// What a construct does with the variables of the reductions around it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum OuterReductions {
    #[default]
    Unused,
    /// It starts no threads, so each member goes on with its own copy.
    Continued,
    NamedAgain,
}

/// What a directive allows.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    pub reduces: Reduces,
    pub outer_reductions: OuterReductions,
    pub has_atomics: bool,
    pub has_critical: bool,
    pub has_lastprivate: bool,
    pub has_firstprivate: bool,
    /// Several threads use each firstprivate copy, so none may change it.
    pub shares_firstprivate: bool,
    /// The indices of the sequential loops inside are private without a clause.
    pub privatises_indices: bool,
    /// So are scalars.
    pub privatises_scalars: bool,
}

#[derive(Clone, Default)]
pub struct Clauses {
    pub private: Vec<String>,
    pub firstprivate: Vec<String>,
    pub lastprivate: Vec<Variable>,
    /// Each is an operator, a colon and a name.
    pub reductions: Vec<String>,
}

impl Clauses {
    /// As OpenACC and OpenMP both write them.
    pub fn text(&self) -> String {
        let lastprivate =
            Vec::from_iter(self.lastprivate.iter().flat_map(|last| last.name.clone()));
        let reductions = self.reductions.iter().map(|item| format!(" reduction({item})"));
        clause("private(", &self.private)
            + &clause("firstprivate(", &self.firstprivate)
            + &clause("lastprivate(", &lastprivate)
            + &reductions.collect::<String>()
    }
}

#[derive(Clone)]
pub struct Range {
    pub first: String,
    pub last: String,
    pub step: i32,
}

impl Range {
    fn whole(axis: Axis) -> Range {
        Range { first: "1".into(), last: axis.extent().into(), step: 1 }
    }

    pub fn with(&self, separator: &str) -> String {
        let step = if self.step == 1 { String::new() } else { format!("{separator}{}", self.step) };
        format!("{}{separator}{}{step}", self.first, self.last)
    }
}

/// A nest of loops whose iterations are independent.
#[derive(Clone)]
pub struct Nest {
    /// The indices and their ranges, the outermost first.
    pub loops: Vec<(String, Range)>,
    pub scope: Scope,
    pub rules: Rules,
    pub clauses: Clauses,
}

impl Nest {
    pub fn around(&self, body: &str) -> String {
        let header =
            |(index, range): &(String, Range)| format!("do {index} = {}\n", range.with(", "));
        self.loops.iter().map(header).collect::<String>()
            + body
            + &"end do\n".repeat(self.loops.len())
    }

    pub fn collapse(&self) -> String {
        match self.loops.len() {
            1 => String::new(),
            depth => format!(" collapse({depth})"),
        }
    }
}

impl Writer {
    /// Some positions along an axis, or perhaps none.
    pub fn range(&mut self, scope: &Scope, axis: Axis) -> Range {
        let whole = Range::whole(axis);
        match self.rng.u8(..14) {
            0 => Range { first: whole.last, last: whole.first, step: -1 },
            1 => Range { step: self.rng.i32(2..4), ..whole },
            2 => Range { first: "2".into(), ..whole },
            3 | 4 => {
                Range { last: format!("{}-mod({}, 3)", whole.last, self.operand(scope)), ..whole }
            }
            _ => whole,
        }
    }

    /// Chooses up to `most_loops` axes, and divides the variables among the iterations.
    pub fn nest(&mut self, outer: &Scope, inside: Place, most_loops: usize, rules: Rules) -> Nest {
        let count = if self.chance(55) { 1 } else { self.rng.usize(1..=most_loops) };
        let axes = self.some_axes(&outer.unused_axes(), count);
        let indices = Vec::from_iter(axes.iter().map(|axis| (*axis, self.declare_integer("i"))));
        let (mut scope, clauses) = self.divide(outer, &indices, rules);
        scope.place = inside;
        let invariants = scope.invariants();
        let mut loops = Vec::new();
        for (axis, index) in &indices {
            // After a loop of no iterations, a lastprivate variable is undefined.
            let range = match clauses.lastprivate.is_empty() {
                true => self.range(&invariants, *axis),
                false => Range::whole(*axis),
            };
            loops.push((index.clone(), range));
        }
        scope.indices.extend(indices);
        Nest { loops, scope, rules, clauses }
    }

    /// Writes an iteration of a nest, and gives all the clauses that it needs.
    pub fn iteration(&mut self, nest: &Nest) -> (Clauses, String) {
        let mut clauses = nest.clauses.clone();
        let lastprivate = clauses.lastprivate.clone();
        let body = self.privatising(&mut clauses, nest.rules, &nest.scope, |writer, locals| {
            let locals = [locals, &lastprivate].concat();
            match locals.is_empty() && writer.chance(15) {
                true => writer.block(&nest.scope),
                false => writer.body_with(&nest.scope, &locals),
            }
        });
        (clauses, body)
    }

    /// Writes the body of a directive, which gets some new private variables to define and use.
    pub fn privatising(
        &mut self,
        clauses: &mut Clauses,
        rules: Rules,
        scope: &Scope,
        body: impl FnOnce(&mut Writer, &[Variable]) -> String,
    ) -> String {
        let outer_privates = std::mem::take(&mut self.procedure.privates);
        let outer_indices = std::mem::take(&mut self.procedure.sequential_indices);
        let locals = self.declared_locals(scope);
        let text = body(self, &locals);
        for local in locals {
            if !(rules.privatises_scalars && local.free_axes.is_empty() && self.rng.bool()) {
                clauses.private.extend(local.name);
            }
        }
        clauses.private.extend(std::mem::replace(&mut self.procedure.privates, outer_privates));
        let indices = std::mem::replace(&mut self.procedure.sequential_indices, outer_indices);
        if !rules.privatises_indices || self.chance(25) {
            clauses.private.extend(indices);
        }
        text
    }

    /// The scope of a region that all its members run alike, with the clauses that it needs.
    pub fn redundant_scope(
        &mut self,
        outer: &Scope,
        place: Place,
        rules: Rules,
    ) -> (Scope, Clauses) {
        let (mut scope, clauses) = self.divide(outer, &[], rules);
        (scope.variables, scope.shared) = std::mem::take(&mut scope.variables)
            .into_iter()
            .partition(|variable| matches!(variable.access, Access::Read | Access::Borrow));
        scope.place = place;
        (scope, clauses)
    }

    fn divide(
        &mut self,
        outer: &Scope,
        indices: &[(Axis, String)],
        rules: Rules,
    ) -> (Scope, Clauses) {
        // Where all members run alike, their own copies must stay equal, so a loop only reads them.
        let (mut variables, divided) = match outer.place {
            Place::AllGangs | Place::AllTeams | Place::AllThreads => {
                (outer.frozen_variables(), &outer.shared)
            }
            _ => (Vec::new(), &outer.variables),
        };
        let mut clauses = Clauses::default();
        for variable in divided {
            variables.extend(self.inside(variable, indices, rules, &mut clauses));
        }
        (Scope { variables, shared: Vec::new(), ..outer.clone() }, clauses)
    }

    /// What is left of a variable inside the construct, if it may be used there at all.
    fn inside(
        &mut self,
        variable: &Variable,
        indices: &[(Axis, String)],
        rules: Rules,
        clauses: &mut Clauses,
    ) -> Option<Variable> {
        let is_kept = match variable.access {
            Access::Own => return self.owned_inside(variable, indices, rules, clauses),
            Access::Read | Access::Borrow => {
                return Some(self.read_inside(variable, rules, clauses));
            }
            Access::OwnIf(_) => false,
            Access::Accumulate(_, Guard::Atomic) => rules.has_atomics,
            Access::Accumulate(_, Guard::Critical) => rules.has_critical,
            Access::Accumulate(operator, Guard::OwnCopy) => {
                if rules.outer_reductions == OuterReductions::NamedAgain {
                    clauses.reductions.push(format!("{operator}:{}", variable.name.as_ref()?));
                }
                rules.outer_reductions != OuterReductions::Unused
            }
        };
        is_kept.then(|| variable.clone())
    }

    fn read_inside(
        &mut self,
        variable: &Variable,
        rules: Rules,
        clauses: &mut Clauses,
    ) -> Variable {
        if let Some(name) = &variable.name
            && rules.has_firstprivate
            && matches!(variable.origin, Origin::Input | Origin::Local)
            && self.chance(35)
        {
            clauses.firstprivate.push(name.clone());
            if !rules.shares_firstprivate {
                return variable.with_access(Access::Borrow);
            }
        }
        variable.with_access(Access::Read)
    }

    fn owned_inside(
        &mut self,
        variable: &Variable,
        indices: &[(Axis, String)],
        rules: Rules,
        clauses: &mut Clauses,
    ) -> Option<Variable> {
        let is_divisible = indices.iter().all(|(axis, _)| variable.free_axes.contains(axis));
        if is_divisible && (variable.origin == Origin::Result || self.chance(70)) {
            let mut part = variable.clone();
            for (axis, index) in indices {
                let mirrored = format!("{}+1-{index}", axis.extent());
                part.fix(*axis, if self.chance(15) { &mirrored } else { index });
            }
            return Some(part);
        }
        let operator = match variable.ty {
            Type::Integer | Type::Long => self.pick(&["+", "+", "+", "max", "min", "ieor", "ior"]),
            Type::Real | Type::Double => self.pick(&["+", "+", "+", "max", "min"]),
        };
        let is_small = variable.free_axes.len() < 2;
        let may_reduce = rules.reduces == Reduces::Anything
            || rules.reduces == Reduces::Locals && variable.origin == Origin::Local;
        let access = match (self.rng.u8(..100), &variable.name) {
            (0..35, Some(name)) if may_reduce && is_small => {
                clauses.reductions.push(format!("{operator}:{name}"));
                Access::Accumulate(operator, Guard::OwnCopy)
            }
            (35..47, _) if rules.has_atomics => Access::Accumulate(operator, Guard::Atomic),
            (47..55, _) if rules.has_critical => Access::Accumulate(operator, Guard::Critical),
            (55..63, Some(_)) if rules.has_lastprivate && is_small => {
                // It comes back into the scope when the iteration has defined it.
                clauses.lastprivate.push(variable.clone());
                return None;
            }
            (63..71, _) if !indices.is_empty() => {
                let tests = indices.iter().map(|(axis, index)| {
                    format!("{index} == {}", self.rng.i32(1..=self.extents[axis.0]))
                });
                Access::OwnIf(Vec::from_iter(tests).join(" .and. "))
            }
            _ => return Some(self.read_inside(variable, rules, clauses)),
        };
        Some(variable.with_access(access))
    }
}
