//! Where an OpenMP or OpenACC directive cannot stand, and what it cannot say twice.

use crate::openmp::clauses::{first_expr, has, keyword, name_of};
use crate::prelude::*;
use ast::{Clause, ClauseArg, ClauseKind, Leaf, Model, Selector};

/// The whole variables that a clause lists.
fn names(clause: &Clause) -> impl Iterator<Item = &ast::Name> {
    clause.args.chunks(1).filter_map(|arg| first_expr(arg)?.as_name())
}

fn property_name(property: &ast::Expr) -> Option<String> {
    match &property.kind {
        ast::ExprKind::Name(name) => Some(name.text.clone()),
        ast::ExprKind::String { value, .. } => Some(String::from_utf8_lossy(value).into()),
        _ => None,
    }
}

impl Analyser<'_> {
    /// What is wrong here does not keep the rest of the directive from being analysed.
    pub fn check_directive(&self, directive: &ast::Directive) {
        if self.in_intrinsic_module() {
            return;
        }
        let _ = match directive.model {
            Model::OpenMp => self
                .check_place_of(directive)
                .and_then(|()| self.check_repeats(directive))
                .and_then(|()| self.check_nest(directive)),
            Model::OpenAcc => self.check_routine_levels(directive),
            Model::Cuda => Ok(()),
        };
    }

    fn check_routine_levels(&self, directive: &ast::Directive) -> Res<()> {
        use ClauseKind::*;
        let for_all_devices =
            directive.clauses.iter().take_while(|clause| clause.kind != DeviceType);
        let mut levels =
            for_all_devices.filter(|clause| matches!(clause.kind, Gang | Worker | Vector | Seq));
        match (directive.leaves[0], levels.next(), levels.next()) {
            (Leaf::Routine, Some(first), Some(second)) if first.kind != second.kind => {
                bail!(
                    self,
                    second.span,
                    "a `routine` has one level, and this one has `{}`",
                    first.kind.name()
                )
            }
            _ => Ok(()),
        }
    }

    fn check_place_of(&self, directive: &ast::Directive) -> Res<()> {
        use Leaf::*;
        let span = directive.span;
        let leaf = directive.leaves[0];
        let is_pure = self.own_procedure().is_some_and(|own| own.pure);
        let is_at_run_time = directive
            .clauses
            .iter()
            .any(|clause| clause.kind == ClauseKind::At && keyword(clause) == "execution");
        let body = self[self.scope].body;
        let is_executable = |statement: &ast::Stmt| {
            !matches!(statement.kind, ast::StmtKind::Spec(_) | ast::StmtKind::Format(_))
                && statement.as_statement_function().is_none()
        };
        let is_among_declarations =
            || body.iter().take_while(|each| !is_executable(each)).any(|each| each.span == span);
        let is_in_unit = self[self.scope].parent == Some(ScopeId::FILE)
            || self[self.scope].kind != ScopeKind::Block
                && self.current_module_or_submodule().is_some()
                && self.current_procedure().is_none();
        if is_pure
            && (matches!(
                leaf,
                Task | Taskwait | Taskyield | Taskgroup | Barrier | Critical | Flush
            ) || leaf == Error && is_at_run_time)
        {
            bail!(self, span, "`{}` is not allowed in a PURE procedure", name_of(directive));
        } else if leaf == Requires && !(is_in_unit && is_among_declarations()) {
            bail!(self, span, "`requires` belongs among the declarations of a program unit");
        } else if leaf == Assumes && (self.in_main_scope() || !is_among_declarations()) {
            bail!(
                self,
                span,
                "`assumes` belongs among the declarations of a module or a procedure"
            );
        }
        if leaf == Requires && has(directive, ClauseKind::AtomicDefaultMemOrder) {
            let orders = body.iter().filter_map(|statement| match &statement.kind {
                ast::StmtKind::Spec(spec) if let ast::Spec::Directive(other) = &**spec => {
                    Some(&other.clauses)
                }
                _ => None,
            });
            let mut orders =
                orders.flatten().filter(|clause| clause.kind == ClauseKind::AtomicDefaultMemOrder);
            if let Some(first) = orders.next()
                && let Some(other) = orders.find(|other| keyword(other) != keyword(first))
            {
                bail!(self, other.span, "the default memory order is already `{}`", keyword(first));
            }
        }
        let is_teams = |statement: &&ast::Stmt| matches!(&statement.kind, ast::StmtKind::Directive(inner) if inner.leaves[0] == Teams);
        if let Some(teams) = directive
            .body
            .iter()
            .find(is_teams)
            .filter(|_| directive.leaves == [Target] && directive.body.len() > 1)
        {
            bail!(self, teams.span, "`teams` must be all that its `target` construct holds");
        }
        Ok(())
    }

    fn check_repeats(&self, directive: &ast::Directive) -> Res<()> {
        use ClauseKind::*;
        let is_target = directive.leaves[0] == Leaf::Target;
        let excludes = |first: ClauseKind, second: ClauseKind| match (first, second) {
            (Nontemporal, Nontemporal)
            | (Aligned, Aligned)
            | (AdjustArgs, AdjustArgs)
            | (Uniform, Uniform) => true,
            (
                HasDeviceAddr | IsDevicePtr,
                HasDeviceAddr | IsDevicePtr | Map | Private | Firstprivate,
            ) => is_target && (directive.leaves.len() == 1 || second != Firstprivate),
            (Map, Private | Firstprivate) => directive.leaves == [Leaf::Target],
            _ => false,
        };
        let mut listed: FxHashMap<&str, Vec<ClauseKind>> = FxHashMap::default();
        let mut categories = Vec::new();
        for clause in &directive.clauses {
            for name in names(clause) {
                let earlier = listed.entry(&name.text).or_default();
                if let Some(other) = earlier
                    .iter()
                    .find(|&&other| excludes(other, clause.kind) || excludes(clause.kind, other))
                {
                    bail!(
                        self,
                        name.span,
                        "`{}` is already in a `{}` clause here",
                        name.text,
                        other.name()
                    );
                }
                earlier.push(clause.kind);
            }
            let modifiers = &clause.modifiers;
            let mut repeated = modifiers.iter().enumerate().filter(|(position, own)| {
                modifiers[..*position].iter().any(|other| other.name.text == own.name.text)
            });
            if let Some((_, modifier)) =
                repeated.next().filter(|_| matches!(clause.kind, Linear | Map))
            {
                bail!(self, clause.span, "this clause has `{}` twice", modifier.name.text);
            } else if clause.kind == Defaultmap {
                let category = modifiers.get(1).map_or("all", |category| &category.name.text);
                if categories
                    .iter()
                    .any(|&other| other == category || other == "all" || category == "all")
                {
                    bail!(self, clause.span, "an earlier `defaultmap` covers these variables");
                }
                categories.push(category);
            }
            let selectors = clause.args.iter().filter_map(|arg| {
                if let ClauseArg::Selector(selector) = arg { Some(selector) } else { None }
            });
            self.check_selectors(&Vec::from_iter(selectors))?;
        }
        Ok(())
    }

    /// What the loops of a loop directive cannot be, given its clauses.
    fn check_nest(&self, directive: &ast::Directive) -> Res<()> {
        if let [ast::Stmt { kind: ast::StmtKind::Directive(inner), span, .. }] = &directive.body[..]
            && inner.leaves == [Leaf::Unroll]
            && !has(inner, ClauseKind::Partial)
            && matches!(
                directive.leaves.last(),
                Some(Leaf::Unroll | Leaf::Tile | Leaf::Do | Leaf::Simd)
            )
        {
            bail!(
                self,
                *span,
                "`unroll` without `partial` leaves no loop for the directive before it"
            );
        }
        let depth_of = |kind| {
            let clause = directive.clauses.iter().find(|clause| clause.kind == kind)?;
            str::from_utf8(self.sources.text(first_expr(&clause.args)?.span))
                .ok()?
                .parse::<usize>()
                .ok()
        };
        let ordered = depth_of(ClauseKind::Ordered);
        let has_scan = directive
            .clauses
            .iter()
            .flat_map(|clause| &clause.modifiers)
            .any(|modifier| modifier.name.text == "inscan");
        let is_loop = |statement: &ast::Stmt| matches!(statement.kind, ast::StmtKind::Do(_));
        let has_effect =
            |statement: &&ast::Stmt| !matches!(statement.kind, ast::StmtKind::Continue);
        let mut body = &directive.body;
        for _ in 0..ordered.or(depth_of(ClauseKind::Collapse)).unwrap_or(0) {
            let inner = body.iter().find(|statement| is_loop(statement));
            if (ordered.is_some() || has_scan)
                && let Some(other) =
                    body.iter().filter(has_effect).find(|statement| !is_loop(statement))
            {
                bail!(
                    self,
                    other.span,
                    "with `ordered(n)` or `inscan`, only loops can be between the loops"
                );
            }
            let Some(ast::Stmt { kind: ast::StmtKind::Do(inner), .. }) = inner else { break };
            body = &inner.body;
        }
        Ok(())
    }

    fn check_selectors(&self, selectors: &[&Selector]) -> Res<()> {
        for (position, Selector { set, name, score, properties }) in selectors.iter().enumerate() {
            let mut earlier =
                selectors[..position].iter().filter(|other| other.set.text == set.text);
            let words: Vec<String> = properties.iter().filter_map(property_name).collect();
            if earlier.clone().any(|other| other.set.span != set.span) {
                bail!(self, set.span, "the set `{}` is given twice", set.text);
            } else if earlier.any(|other| other.name.text == name.text) {
                bail!(self, name.span, "the trait `{}` is given twice", name.text);
            } else if let Some(score) = score
                .as_ref()
                .filter(|_| matches!(&*set.text, "construct" | "device" | "target_device"))
            {
                bail!(self, score.span, "a trait of `{}` cannot have a score", set.text);
            } else if words
                .iter()
                .enumerate()
                .any(|(position, word)| words[..position].contains(word))
            {
                bail!(self, name.span, "`{}` has the same property twice", name.text);
            } else if name.text == "kind"
                && words.len() > 1
                && words.iter().any(|word| word == "any")
            {
                bail!(self, name.span, "`any` cannot go with another kind");
            }
        }
        Ok(())
    }
}
