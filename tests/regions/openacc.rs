//! OpenACC's compute constructs and loops.

use crate::sharing::{Clauses, Nest, OuterReductions, Reduces, Rules};
use crate::variables::{Access, Place, Scope, Variable};
use crate::writer::Writer;

/// The clauses that share out a loop, and who then runs each iteration.
type Levels = (&'static str, Place);

const OUTERMOST_LEVELS: [Levels; 9] = [
    (" gang", Place::Gang),
    (" gang", Place::Gang),
    (" gang", Place::Gang),
    (" gang", Place::Gang),
    (" gang worker", Place::Worker),
    (" gang vector", Place::Sequential),
    (" gang vector", Place::Sequential),
    (" gang worker vector", Place::Sequential),
    ("", Place::Sequential),
];

const LEVELS_IN_A_GANG: [Levels; 5] = [
    (" worker", Place::Worker),
    (" worker", Place::Worker),
    (" worker vector", Place::Sequential),
    (" vector", Place::Sequential),
    (" vector", Place::Sequential),
];

impl Writer {
    /// A compute construct, whose directive also gets the clauses in `data`.
    pub fn acc_region(&mut self, host: &Scope, data: &str) -> String {
        let sizes = self.launch_sizes();
        let gangs =
            self.maybe(45, &[" num_gangs(2)", " num_gangs(3)", " num_gangs(9)", " num_gangs(ny)"]);
        match self.rng.u8(..100) {
            0..40 => {
                let (levels, inside) = self.pick(&OUTERMOST_LEVELS);
                let rules = Rules {
                    has_firstprivate: true,
                    shares_firstprivate: inside != Place::Gang,
                    privatises_scalars: inside == Place::Gang,
                    ..self.loop_rules(Reduces::Anything)
                };
                let directive = format!("parallel loop{levels}{gangs}{sizes}{data}");
                self.acc_loop(host, &directive, inside, rules)
            }
            40..77 => {
                let rules =
                    Rules { has_firstprivate: true, ..self.region_rules(Reduces::Anything) };
                let (scope, mut clauses) = self.redundant_scope(host, Place::AllGangs, rules);
                let body = self.privatising(&mut clauses, rules, &scope, |writer, locals| {
                    writer.league_body(&scope, locals)
                });
                let clauses = clauses.text();
                format!("!$acc parallel{gangs}{sizes}{data}{clauses}\n{body}!$acc end parallel\n")
            }
            77..86 => {
                let one_gang = format!(" num_gangs(1){sizes}");
                let (name, sizes) = self.pick(&[("serial", ""), ("parallel", &one_gang)]);
                let scope = host.at(Place::Gang);
                let mut clauses = Clauses::default();
                let rules = self.region_rules(Reduces::Nothing);
                let body = self.privatising(&mut clauses, rules, &scope, |writer, locals| {
                    writer.body_with(&scope, locals)
                });
                format!("!$acc {name}{sizes}{data}{}\n{body}!$acc end {name}\n", clauses.text())
            }
            86..91 => {
                let (levels, inside) = self.pick(&OUTERMOST_LEVELS);
                let directive = format!("kernels loop independent{levels}{data}");
                self.acc_loop(host, &directive, inside, self.loop_rules(Reduces::Anything))
            }
            _ => {
                let body = self.body_with(&host.at(Place::Kernels), &[]);
                format!("!$acc kernels{data}\n{body}!$acc end kernels\n")
            }
        }
    }

    fn launch_sizes(&mut self) -> String {
        let workers = self.maybe(40, &[" num_workers(1)", " num_workers(2)", " num_workers(3)"]);
        let lengths = ["1", "8", "32", "32", "48", "64", "128", "32*ny"];
        match self.rng.bool() {
            true => format!("{workers} vector_length({})", self.pick(&lengths)),
            false => workers.into(),
        }
    }

    fn region_rules(&self, reduces: Reduces) -> Rules {
        Rules { reduces, privatises_indices: true, privatises_scalars: true, ..Rules::default() }
    }

    fn loop_rules(&self, reduces: Reduces) -> Rules {
        Rules {
            reduces,
            outer_reductions: OuterReductions::NamedAgain,
            has_atomics: true,
            privatises_indices: !self.procedure.is_callee,
            ..Rules::default()
        }
    }

    pub fn gang_loop(&mut self, scope: &Scope) -> String {
        // In a routine, a loop with no level need not be shared among the gangs.
        let named_levels = &OUTERMOST_LEVELS[..OUTERMOST_LEVELS.len() - 1];
        let (levels, inside) = self.pick(named_levels);
        let reduces = if self.procedure.is_callee { Reduces::Nothing } else { Reduces::Anything };
        let rules = Rules { privatises_scalars: inside == Place::Gang, ..self.loop_rules(reduces) };
        self.acc_loop(scope, &format!("loop{levels}"), inside, rules)
    }

    /// Loops with one static schedule give each gang the same iterations, so they may share data.
    pub fn static_gang_loops(&mut self, scope: &Scope) -> String {
        let chunk = self.pick(&["1", "1", "2", "*"]);
        let (more_levels, inside) = self.pick(&[("", Place::Gang), (" vector", Place::Sequential)]);
        let directive = format!("loop gang(static:{chunk}){more_levels}");
        let mut nest = self.nest(scope, inside, 1, self.loop_rules(Reduces::Nothing));
        let mut text = String::new();
        if self.rng.bool() {
            text += &self.acc_nest(&directive, &nest);
        }
        // The loops' bounds may read the gangs' own variables, which therefore stay as they are.
        let counter = self.declare_integer("k");
        let range = self.short_range(scope);
        nest.scope.counters.push(counter.clone());
        if !scope.shared.iter().any(Variable::has_own_copy_for_reduction) {
            text += self.maybe(50, &["!$acc loop seq\n"]);
        }
        text += &format!("do {counter} = {range}\n");
        for _ in 0..self.rng.u8(1..=2) {
            text += &self.acc_nest(&directive, &nest);
        }
        text + "end do\n"
    }

    pub fn inner_acc_loop(&mut self, scope: &Scope) -> String {
        let (levels, inside) = match scope.place {
            Place::Kernels => self.pick(&OUTERMOST_LEVELS),
            Place::Gang => self.pick(&LEVELS_IN_A_GANG),
            _ => (" vector", Place::Sequential),
        };
        let (independent, reduces) = match scope.place {
            Place::Kernels => (" independent", Reduces::Nothing),
            _ => (self.maybe(15, &[" independent"]), Reduces::Locals),
        };
        self.acc_loop(
            scope,
            &format!("loop{independent}{levels}"),
            inside,
            self.loop_rules(reduces),
        )
    }

    fn acc_loop(&mut self, scope: &Scope, directive: &str, inside: Place, rules: Rules) -> String {
        let most_loops = if inside == Place::Sequential { 3 } else { 2 };
        let nest = self.nest(scope, inside, most_loops, rules);
        self.acc_nest(directive, &nest)
    }

    fn acc_nest(&mut self, directive: &str, nest: &Nest) -> String {
        let may_tile = nest.scope.place == Place::Sequential && nest.loops.len() > 1;
        let nesting = if may_tile && self.chance(30) {
            let sizes = Vec::from_iter(nest.loops.iter().map(|_| self.pick(&["2", "3", "8", "*"])));
            format!(" tile({})", sizes.join(","))
        } else {
            nest.collapse()
        };
        let cached = self.find(&nest.scope.variables, |variable| {
            variable.access == Access::Read
                && variable.name.is_some()
                && variable.free_axes.len() == 1
        });
        let cache = match cached.filter(|_| self.chance(8)) {
            Some(at) => format!("!$acc cache({})\n", nest.scope.variables[at].section()),
            None => String::new(),
        };
        let (clauses, body) = self.iteration(nest);
        format!("!$acc {directive}{nesting}{}\n{}", clauses.text(), nest.around(&(cache + &body)))
    }
}
