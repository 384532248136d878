//! Statements and sequential constructs, which all three models have.

use crate::expressions::MODULUS;
use crate::variables::{Access, Guard, Origin, Place, Scope, Spelling, Variable};
use crate::writer::{Model, Writer};

impl Writer {
    /// Defines the locals, does some work, and lets the locals' last values show in the result.
    pub fn body_with(&mut self, outer: &Scope, locals: &[Variable]) -> String {
        let mut scope = outer.clone();
        let mut text = String::new();
        for local in locals {
            text += &format!("{} = {}\n", local.section(), self.value(&scope));
            scope.variables.push(local.clone());
        }
        let borrowing = if self.chance(60) { self.borrow(&scope) } else { None };
        text += &borrowing.unwrap_or_else(|| self.body(&scope));
        for (at, variable) in scope.variables.iter().enumerate() {
            match &variable.access {
                Access::Accumulate(..) if self.chance(75) => text += &self.update(&scope, variable),
                Access::OwnIf(condition) if self.chance(75) => {
                    let mut owner = scope.clone();
                    owner.variables[at].access = Access::Own;
                    let assignment = self.assignment(&owner, &owner.variables[at]);
                    text += &format!("if ({condition}) {assignment}");
                }
                _ => {}
            }
        }
        text + &self.record(&scope, locals)
    }

    fn record(&mut self, scope: &Scope, locals: &[Variable]) -> String {
        let Some(at) = self.find(&scope.variables, |variable| variable.origin == Origin::Result)
        else {
            return String::new();
        };
        let result = &scope.variables[at];
        let target = self.element(scope, result);
        let mut sum = format!("2*{} + {}", result.ty.as_integer(&target), self.operand(scope));
        for local in locals {
            let section = local.section();
            let value =
                if local.free_axes.is_empty() { section } else { format!("sum({section})") };
            sum += &format!(" + {}", local.ty.as_integer(&value));
        }
        format!("{target} = mod({sum}, {MODULUS})\n")
    }

    pub fn body(&mut self, scope: &Scope) -> String {
        let count = if self.budget > 0 { self.pick(&[1, 1, 1, 2, 2, 3]) } else { 1 };
        (0..count).map(|_| self.statement(scope)).collect()
    }

    fn statement(&mut self, scope: &Scope) -> String {
        // Threads that are to spare get work even when the budget is spent.
        let has_idle_threads =
            matches!(scope.place, Place::Gang | Place::Worker | Place::Team | Place::AllThreads);
        let choice = match self.budget {
            1.. => self.rng.u8(..100),
            // The first choice below is a parallel construct, and the second a call.
            0 if has_idle_threads => self.rng.u8(..62),
            -1 if has_idle_threads => 0,
            _ => return self.simple_statement(scope),
        };
        self.budget -= 1;
        let construct = match choice {
            0..38 => self.parallel_construct(scope),
            38..62 => Some(self.call(scope)),
            62..74 => Some(self.sequential_loop(scope)),
            74..82 => Some(self.branch(scope)),
            82..89 => self.associate(scope),
            89..92 => Some(self.block(scope)),
            _ => None,
        };
        construct.unwrap_or_else(|| self.simple_statement(scope))
    }

    fn parallel_construct(&mut self, scope: &Scope) -> Option<String> {
        if scope.place == Place::AllThreads {
            return Some(self.worksharing(scope));
        }
        if scope.unused_axes().is_empty() {
            return None;
        }
        match scope.place {
            Place::Concurrent => Some(self.do_concurrent(scope)),
            Place::Gang | Place::Worker | Place::Kernels => Some(self.inner_acc_loop(scope)),
            Place::Team | Place::Thread | Place::LoopIteration => Some(self.inner_omp(scope)),
            _ => None,
        }
    }

    pub fn simple_statement(&mut self, scope: &Scope) -> String {
        let is_writable =
            |variable: &Variable| matches!(variable.access, Access::Own | Access::Accumulate(..));
        match self.find(&scope.variables, is_writable).map(|at| &scope.variables[at]) {
            Some(variable) if variable.access == Access::Own => self.assignment(scope, variable),
            Some(variable) => self.update(scope, variable),
            None => "continue\n".into(),
        }
    }

    /// The new value depends on the old one, so that no earlier fault is hidden.
    pub fn assignment(&mut self, scope: &Scope, variable: &Variable) -> String {
        let is_array_statement = !variable.free_axes.is_empty() && self.chance(25);
        let (target, addend) = if is_array_statement {
            let conforms =
                |other: &Variable| other.is_readable() && other.free_axes == variable.free_axes;
            let addend = match self.find(&scope.variables, conforms) {
                Some(at) if self.rng.bool() => {
                    scope.variables[at].ty.as_integer(&scope.variables[at].section())
                }
                _ => self.operand(scope),
            };
            (self.pick(&variable.spellings).section(), addend)
        } else {
            (self.element(scope, variable), self.terms(scope))
        };
        format!("{target} = mod(3*{} + {addend}, {MODULUS})\n", variable.ty.as_integer(&target))
    }

    fn update(&mut self, scope: &Scope, variable: &Variable) -> String {
        let Access::Accumulate(operator, guard) = variable.access else {
            unreachable!("only accumulators are updated")
        };
        let target = self.element(scope, variable);
        // Small addends keep every sum exact, even in single precision.
        let modulus = if operator == "+" { 13 } else { MODULUS };
        let operand = variable.ty.convert(&format!("mod({}, {modulus})", self.terms(scope)));
        let statement = match operator {
            "+" => format!("{target} = {target} + {operand}\n"),
            _ => format!("{target} = {operator}({target}, {operand})\n"),
        };
        self.guarded(guard, &statement)
    }

    pub fn guarded(&mut self, guard: Guard, statement: &str) -> String {
        let sentinel = if self.model == Model::OpenAcc { "!$acc" } else { "!$omp" };
        match guard {
            Guard::OwnCopy => statement.into(),
            Guard::Atomic => {
                format!("{sentinel} atomic{}\n{statement}", self.maybe(50, &[" update"]))
            }
            Guard::Critical => format!("!$omp critical\n{statement}!$omp end critical\n"),
        }
    }

    fn sequential_loop(&mut self, outer: &Scope) -> String {
        let mut scope = outer.clone();
        let index = self.declare_integer("k");
        let range = match self.rng.choice(outer.unused_axes()).filter(|_| self.rng.bool()) {
            Some(axis) => {
                scope.indices.push((axis, index.clone()));
                self.range(outer, axis).with(", ")
            }
            None => {
                scope.counters.push(index.clone());
                self.short_range(outer)
            }
        };
        // A `loop` directive would have to repeat the clauses of the enclosing reductions.
        let may_have_directive = self.model == Model::OpenAcc
            && !scope.variables.iter().any(Variable::has_own_copy_for_reduction);
        let directive = if may_have_directive { self.maybe(50, &["!$acc loop seq\n"]) } else { "" };
        // The bounds of a loop with a directive must not change in it.
        let directive = if range.contains("mod(") { "" } else { directive };
        let body = self.body(&scope);
        self.procedure.sequential_indices.push(index.clone());
        format!("{directive}do {index} = {range}\n{body}end do\n")
    }

    pub fn short_range(&mut self, scope: &Scope) -> String {
        match self.rng.u8(..3) {
            0 => format!("1, 1+mod({}, 3)", self.operand(scope)),
            _ => format!("1, {}", self.rng.u8(2..4)),
        }
    }

    fn branch(&mut self, scope: &Scope) -> String {
        let condition = self.condition(scope);
        let taken = self.body(scope);
        let other = if self.rng.bool() { format!("else\n{}", self.body(scope)) } else { "".into() };
        format!("if ({condition}) then\n{taken}{other}end if\n")
    }

    /// Gives a variable a second name. The body uses both.
    fn associate(&mut self, outer: &Scope) -> Option<String> {
        let at = self.find(&outer.variables, |variable| {
            variable.is_readable() && variable.origin != Origin::Module
        })?;
        let mut scope = outer.clone();
        let variable = &mut scope.variables[at];
        let selector = self.pick(&variable.spellings);
        let name = self.name("alias");
        variable.name = None;
        variable.spellings.push(Spelling {
            contiguous_axes: Vec::new(),
            is_passed_in_place: selector.is_passed_in_place,
            ..Spelling::of_array(&name, &variable.free_axes, 1)
        });
        let renamed = variable.clone();
        let mut body = self.body(&scope);
        if renamed.access == Access::Own {
            body += &self.assignment(&scope, &renamed);
        }
        Some(format!("associate ({name} => {})\n{body}end associate\n", selector.section()))
    }

    pub fn block(&mut self, scope: &Scope) -> String {
        let locals = self.locals(scope);
        let declarations: String = locals.iter().map(|local| self.declaration(local)).collect();
        // Straight after an OpenMP directive, a BLOCK would be the whole construct.
        let before = if self.model == Model::OpenMp { "continue\n" } else { "" };
        format!("{before}block\n{declarations}{}end block\n", self.body_with(scope, &locals))
    }

    /// Changes a firstprivate variable for a while, which shows if another thread shares it.
    fn borrow(&mut self, outer: &Scope) -> Option<String> {
        let at = self.find(&outer.variables, |variable| variable.access == Access::Borrow)?;
        let mut scope = outer.clone();
        let variable = scope.variables.remove(at).with_access(Access::Read);
        let target = self.element(&scope, &variable);
        let amount = self.index_or_constant(&scope);
        scope.variables.push(variable.clone());
        let body = self.body(&scope) + &self.record(&scope, &[variable]);
        Some(format!("{target} = {target} + {amount}\n{body}{target} = {target} - {amount}\n"))
    }
}
