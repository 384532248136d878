//! Calls of new device procedures, whose bodies go on from the scope of the call.

use crate::variables::{Access, Origin, Place, Scope, Spelling, Type, Variable};
use crate::writer::{Model, Procedure, Writer};

#[derive(Default)]
struct Arguments {
    actuals: Vec<String>,
    dummies: Vec<String>,
    declarations: String,
}

impl Writer {
    pub fn call(&mut self, caller: &Scope) -> String {
        let place = match caller.place {
            Place::Gang => self.pick(&[Place::Gang, Place::Gang, Place::Worker, Place::Sequential]),
            Place::Worker => self.pick(&[Place::Worker, Place::Worker, Place::Sequential]),
            Place::Kernels | Place::LoopIteration => Place::Sequential,
            place => place,
        };
        let is_redundant = matches!(place, Place::AllGangs | Place::AllTeams | Place::AllThreads);
        let target = self.find(&caller.variables, |variable| variable.access == Access::Own);
        let target = target.filter(|_| !is_redundant && self.chance(25));
        let is_function = target.is_some();

        let mut integers = vec!["nx".to_string(), "ny".into(), "nz".into()];
        integers.extend(caller.index_names());
        let mut arguments = Arguments {
            declarations: format!("integer, intent(in) :: {}\n", integers.join(", ")),
            actuals: integers.clone(),
            dummies: integers,
        };
        let passed = match is_function || is_redundant {
            true => caller.frozen_variables(),
            false => caller.variables.clone(),
        };
        let mut scope = caller.at(place);
        scope.variables = self.pass(&passed, &mut arguments);
        scope.shared = self.pass(&caller.shared, &mut arguments);

        let name = self.name(if is_function { "function" } else { "routine" });
        self.define(&name, is_function, &arguments, scope);
        let reference = format!("{name}({})", arguments.actuals.join(", "));
        match target {
            Some(at) => format!("{} = {reference}\n", self.element(caller, &caller.variables[at])),
            None => format!("call {reference}\n"),
        }
    }

    fn define(&mut self, name: &str, is_function: bool, arguments: &Arguments, scope: Scope) {
        let callee = Procedure {
            is_callee: true,
            is_in_library: self.procedure.is_in_library || self.chance(40),
            ..Procedure::default()
        };
        let caller = std::mem::replace(&mut self.procedure, callee);
        let mut locals = self.declared_locals(&scope);
        let mut ending = String::new();
        if is_function {
            let total = Variable { ty: Type::Integer, ..self.variable("t", &[], Origin::Local) };
            self.procedure.declarations += &format!("integer :: {}\n", total.section());
            ending = format!("{name} = {}\n", total.section());
            locals.push(total);
        }
        let body = match scope.place {
            Place::AllGangs | Place::AllTeams => self.league_body(&scope, &locals),
            _ => self.body_with(&scope, &locals),
        };
        let callee = std::mem::replace(&mut self.procedure, caller);

        let directive = match (self.model, scope.place) {
            (Model::OpenAcc, Place::AllGangs) => "!$acc routine gang\n",
            (Model::OpenAcc, Place::Gang) => "!$acc routine worker\n",
            (Model::OpenAcc, Place::Worker) => "!$acc routine vector\n",
            (Model::OpenAcc, _) => "!$acc routine seq\n",
            (Model::OpenMp, _) => "!$omp declare target\n",
            (Model::Concurrent, _) => "",
        };
        let purity = if self.model == Model::Concurrent { "pure " } else { "" };
        let (ty, kind) = if is_function { ("integer ", "function") } else { ("", "subroutine") };
        let text = format!(
            "{purity}{ty}{kind} {name}({})\n{directive}{}{}{body}{ending}end {kind}\n\n",
            arguments.dummies.join(", "),
            arguments.declarations,
            callee.declarations,
        );
        if callee.is_in_library {
            self.library_callees += &text;
        } else {
            self.callees += &text;
        }
    }

    /// Passes most of the variables, and gives what the callee sees of them.
    fn pass(&mut self, variables: &[Variable], arguments: &mut Arguments) -> Vec<Variable> {
        let mut seen = Vec::new();
        for variable in variables {
            let actual = self.pick(&variable.spellings);
            let is_in_place = actual.is_passed_in_place || variable.free_axes.is_empty();
            // A REDUCE variable may appear only in its own updates.
            let is_barred =
                self.model == Model::Concurrent && variable.has_own_copy_for_reduction();
            let percent = if variable.access == Access::Read { 40 } else { 80 };
            if variable.origin == Origin::Module {
                seen.push(variable.clone());
            } else if is_in_place
                && !is_barred
                && (variable.origin == Origin::Result || self.chance(percent))
            {
                seen.push(self.dummy(variable, &actual, arguments));
            }
        }
        seen
    }

    fn dummy(
        &mut self,
        variable: &Variable,
        actual: &Spelling,
        arguments: &mut Arguments,
    ) -> Variable {
        let is_read_only = matches!(variable.access, Access::Read | Access::Borrow);
        let is_result = variable.origin == Origin::Result && !is_read_only;
        let origin = if is_result { Origin::Result } else { Origin::Outside };
        let mut dummy = self.variable("d", &variable.free_axes, origin);
        dummy.ty = variable.ty;
        dummy.access = if is_read_only { Access::Read } else { variable.access.clone() };
        arguments.actuals.push(actual.section());
        arguments.dummies.extend(dummy.name.clone());

        let is_scalar = variable.free_axes.is_empty();
        let is_contiguous = actual.contiguous_axes.starts_with(&variable.free_axes);
        let shape = if is_scalar || is_contiguous && self.chance(70) {
            self.with_bounds(&dummy, false)
        } else {
            dummy.spellings[0].lower_bound = 1;
            dummy.spellings[0].contiguous_axes.clear();
            dummy.section()
        };
        let attribute = match is_read_only {
            true if is_scalar && self.chance(25) => "value",
            true => "intent(in)",
            false => "intent(inout)",
        };
        arguments.declarations += &format!("{}, {attribute} :: {shape}\n", dummy.ty.declaration());
        if self.model != Model::OpenMp || dummy.access != Access::Own {
            dummy.name = None;
        }
        dummy
    }
}
