//! OpenMP's target constructs, and the constructs inside them.

use crate::sharing::{Clauses, OuterReductions, Range, Reduces, Rules};
use crate::variables::{Access, Guard, Origin, Place, Scope, Variable};
use crate::writer::Writer;

const BARRIER: &str = "!$omp barrier\n";

/// A loop directive without its clauses, such as `distribute parallel do`.
struct Directive<'a>(&'a str);

impl Directive<'_> {
    fn has(&self, word: &str) -> bool {
        self.0.split(' ').any(|own| own == word)
    }

    fn starts_threads(&self) -> bool {
        self.has("teams") || self.has("parallel")
    }

    fn has_lanes(&self) -> bool {
        self.has("simd") || self.has("loop")
    }

    /// Who runs an iteration.
    fn inside(&self) -> Place {
        match self.0.rsplit(' ').next() {
            Some("distribute") => Place::Team,
            Some("do") => Place::Thread,
            Some("loop") => Place::LoopIteration,
            _ => Place::Sequential,
        }
    }

    fn rules(&self, outer: Place) -> Rules {
        let is_in_loop = self.has("loop") || outer == Place::LoopIteration;
        let spans_teams = self.has("teams") || self.has("distribute");
        // Only a `teams` construct can merge the copies of different teams.
        let reduces = if outer == Place::AllTeams { Reduces::Nothing } else { Reduces::Anything };
        let outer_reductions = match self.0 {
            "do" | "distribute" => OuterReductions::Continued,
            // A worksharing loop may reduce only what its threads share.
            "do simd" => OuterReductions::Unused,
            _ => OuterReductions::NamedAgain,
        };
        Rules {
            reduces,
            outer_reductions,
            has_atomics: !is_in_loop,
            // A critical section keeps out only the threads of its own team.
            has_critical: !is_in_loop && !spans_teams && !self.has_lanes(),
            has_lastprivate: !self.has("loop"),
            has_firstprivate: self.starts_threads() && outer != Place::AllTeams,
            shares_firstprivate: self.has_lanes(),
            privatises_indices: self.starts_threads() && !self.has_lanes(),
            ..Rules::default()
        }
    }
}

impl Writer {
    /// A `target` construct, whose directive also gets the clauses in `data`.
    pub fn omp_region(&mut self, host: &Scope, data: &str) -> String {
        match self.rng.u8(..100) {
            0..50 => {
                let directive = self.pick(&[
                    "target teams distribute",
                    "target teams distribute",
                    "target teams distribute",
                    "target teams distribute",
                    "target teams distribute parallel do",
                    "target teams distribute parallel do",
                    "target teams distribute parallel do simd",
                    "target teams distribute simd",
                    "target teams loop",
                    "target parallel do",
                ]);
                self.omp_loop(host, directive, data)
            }
            50..68 => self.teams(host, "target teams", data),
            68..76 => {
                let inner = match self.rng.bool() {
                    true => self.teams(host, "teams", ""),
                    false => self.omp_loop(host, "teams distribute", ""),
                };
                format!("!$omp target{data}\n{inner}!$omp end target\n")
            }
            76..88 => self.parallel(host, "target parallel", data),
            _ => {
                let scope = host.at(Place::Team);
                let mut clauses = Clauses::default();
                let rules = Rules {
                    privatises_indices: true,
                    privatises_scalars: true,
                    ..Rules::default()
                };
                let body = self.privatising(&mut clauses, rules, &scope, |writer, locals| {
                    writer.body_with(&scope, locals)
                });
                format!("!$omp target{data}{}\n{body}!$omp end target\n", clauses.text())
            }
        }
    }

    /// The clauses that choose numbers of threads and schedules.
    fn tuning(&mut self, directive: &Directive) -> String {
        let choices: [(&str, u32, &[&'static str]); 6] = [
            ("teams", 45, &[" num_teams(1)", " num_teams(2)", " num_teams(3)", " num_teams(9)"]),
            ("teams", 35, &[" thread_limit(3)", " thread_limit(32)", " thread_limit(70)"]),
            ("distribute", 20, &[" dist_schedule(static)", " dist_schedule(static,2)"]),
            (
                "parallel",
                45,
                &[" num_threads(2)", " num_threads(3)", " num_threads(5)", " num_threads(34)"],
            ),
            (
                "do",
                30,
                &[
                    " schedule(static)",
                    " schedule(static,1)",
                    " schedule(static,3)",
                    " schedule(dynamic)",
                    " schedule(guided)",
                ],
            ),
            ("simd", 20, &[" simdlen(4)", " safelen(8)"]),
        ];
        let relevant = choices.into_iter().filter(|(word, ..)| directive.has(word));
        relevant.map(|(_, percent, clauses)| self.maybe(percent, clauses)).collect()
    }

    fn omp_loop(&mut self, scope: &Scope, name: &str, more_clauses: &str) -> String {
        let directive = Directive(name);
        let most_loops = if directive.inside() == Place::Team { 2 } else { 3 };
        let nest = self.nest(scope, directive.inside(), most_loops, directive.rules(scope.place));
        let (clauses, body) = self.iteration(&nest);
        if directive.has_lanes() && !directive.has("distribute") {
            // Such a loop leaves the last values of its indices in the variables outside.
            self.procedure.privates.extend(nest.loops.iter().map(|(index, _)| index.clone()));
        }
        let clauses = nest.collapse() + &self.tuning(&directive) + more_clauses + &clauses.text();
        format!("!$omp {name}{clauses}\n{}", nest.around(&body))
    }

    fn teams(&mut self, host: &Scope, name: &str, data: &str) -> String {
        let rules = Rules {
            reduces: Reduces::Anything,
            has_firstprivate: true,
            privatises_indices: true,
            ..Rules::default()
        };
        let (scope, mut clauses) = self.redundant_scope(host, Place::AllTeams, rules);
        let body = self.privatising(&mut clauses, rules, &scope, |writer, locals| {
            writer.league_body(&scope, locals)
        });
        let tuning = self.tuning(&Directive(name));
        format!("!$omp {name}{tuning}{data}{}\n{body}!$omp end {name}\n", clauses.text())
    }

    pub fn distribute(&mut self, scope: &Scope) -> String {
        if self.chance(15) {
            return self.loop_by_member_number(scope, Place::Team, "team_num", "num_teams");
        }
        let name = self.pick(&[
            "distribute",
            "distribute",
            "distribute",
            "distribute parallel do",
            "distribute parallel do simd",
            "distribute simd",
        ]);
        self.omp_loop(scope, name, "")
    }

    pub fn inner_omp(&mut self, scope: &Scope) -> String {
        match scope.place {
            Place::Team if self.chance(45) => self.parallel(scope, "parallel", ""),
            Place::Team => {
                let names =
                    ["parallel do", "parallel do", "parallel do simd", "parallel loop", "simd"];
                let name = self.pick(&names);
                self.omp_loop(scope, name, "")
            }
            Place::LoopIteration if self.rng.bool() => {
                self.omp_loop(scope, "loop", " bind(thread)")
            }
            _ => self.omp_loop(scope, "simd", ""),
        }
    }

    fn parallel(&mut self, outer: &Scope, name: &str, data: &str) -> String {
        let rules = Rules { has_lastprivate: false, ..Directive(name).rules(outer.place) };
        let (scope, mut clauses) = self.redundant_scope(outer, Place::AllThreads, rules);
        let body = self.privatising(&mut clauses, rules, &scope, |writer, locals| {
            let body = writer.body_with(&scope, locals) + &writer.worksharing(&scope);
            // The construct's end is a barrier too.
            body.strip_suffix(BARRIER).unwrap_or(&body).into()
        });
        let tuning = self.tuning(&Directive(name));
        format!("!$omp {name}{tuning}{data}{}\n{body}!$omp end {name}\n", clauses.text())
    }

    /// Work on the shared data of a `parallel` construct. It ends with a barrier.
    pub fn worksharing(&mut self, scope: &Scope) -> String {
        let has_axis = !scope.unused_axes().is_empty();
        let special = match self.rng.u8(..100) {
            0..12 => Some(self.single(scope)),
            12..18 => {
                let name = self.pick(&["master", "masked"]);
                let body = self.body_with(&one_member(scope), &[]);
                Some(format!("!$omp {name}\n{body}!$omp end {name}\n{BARRIER}"))
            }
            18..28 => self.read_shared(scope).map(|statement| statement + BARRIER),
            28..38 if has_axis => {
                let text =
                    self.loop_by_member_number(scope, Place::Thread, "thread_num", "num_threads");
                Some(text + BARRIER)
            }
            38..52 if has_axis => self.partial_sums(scope).map(|text| text + BARRIER),
            52..60 if has_axis => {
                Some(self.omp_loop(scope, "do", "") + "!$omp end do nowait\n" + BARRIER)
            }
            60..68 if has_axis => Some(self.omp_loop(scope, "do simd", "")),
            _ => None,
        };
        special.unwrap_or_else(|| match has_axis {
            true => self.omp_loop(scope, "do", ""),
            false => self.single(scope),
        })
    }

    fn single(&mut self, outer: &Scope) -> String {
        let scope = one_member(outer);
        let mut body = self.body_with(&scope, &[]);
        let mut ending = String::new();
        let is_private =
            |variable: &Variable| variable.access == Access::Own && variable.name.is_some();
        if let Some(at) = self.find(&outer.variables, is_private) {
            let private = &outer.variables[at];
            body += &self.assignment(&scope, private);
            ending = format!(" copyprivate({})", private.name.as_ref().unwrap());
        }
        format!("!$omp single\n{body}!$omp end single{ending}\n")
    }

    /// Every thread reads what the team has written so far.
    fn read_shared(&mut self, outer: &Scope) -> Option<String> {
        let at = self.find(&outer.variables, |variable| variable.access == Access::Own)?;
        Some(self.assignment(&one_member(outer), &outer.variables[at]))
    }

    /// Each thread sums through a loop, and adds its part to a shared total afterwards.
    fn partial_sums(&mut self, outer: &Scope) -> Option<String> {
        let at = self.find(&outer.shared, |variable| {
            variable.access == Access::Own && variable.origin != Origin::Result
        })?;
        let mut scope = outer.clone();
        let total = scope.shared.remove(at);
        let part =
            Variable { ty: total.ty, name: None, ..self.variable("part", &[], Origin::Local) };
        let name = part.section();
        let declaration = self.declaration(&part);
        self.procedure.declarations += &declaration;
        scope.shared.push(part.with_access(Access::Accumulate("+", Guard::OwnCopy)));
        let summing = self.omp_loop(&scope, "do", "");
        let target = self.element(&scope, &total);
        let guard = self.pick(&[Guard::Atomic, Guard::Critical]);
        let merging = self.guarded(guard, &format!("{target} = {target} + {name}\n"));
        self.procedure.privates.push(name.clone());
        Some(format!("{name} = 0\n{summing}{merging}"))
    }

    /// A loop that is shared out by hand, which needs each member's true number.
    fn loop_by_member_number(
        &mut self,
        scope: &Scope,
        inside: Place,
        number: &str,
        count: &str,
    ) -> String {
        let rules = Rules {
            outer_reductions: OuterReductions::Continued,
            // An atomic construct may not lie directly in a `teams` construct, and nor may `simd`.
            has_atomics: inside == Place::Thread,
            has_critical: inside == Place::Thread,
            ..Rules::default()
        };
        let inside = if inside == Place::Team { Place::Sequential } else { inside };
        let mut nest = self.nest(scope, inside, 1, rules);
        let [first, stride] = ["first", "stride"].map(|stem| self.declare_integer(stem));
        let (index, _) = nest.loops[0].clone();
        let (axis, _) = nest.scope.indices.last().expect("the nest has just added its index");
        let last = format!("{}, {stride}", axis.extent());
        nest.loops[0].1 = Range { first: first.clone(), last, step: 1 };
        let (clauses, body) = self.iteration(&nest);
        let text = format!(
            "{first} = 1\n{stride} = 1\n!$ {first} = 1 + omp_get_{number}()\n\
             !$ {stride} = omp_get_{count}()\n{}",
            nest.around(&body)
        );
        self.procedure.privates.extend(clauses.private.into_iter().chain([first, stride, index]));
        text
    }
}

/// The scope of one thread while the others wait.
fn one_member(team: &Scope) -> Scope {
    let variables = [team.frozen_variables(), team.shared.clone()].concat();
    Scope { variables, shared: Vec::new(), ..team.at(Place::Thread) }
}
