//! Finds the scalars that a parallel loop's iterations race for, for the checker to report.
//!
//! Kernels give each thread its own copy of a scalar, so such a program works here. It is wrong
//! by the standards, and fails under other compilers.

use super::compute::has_private_copy;
use crate::prelude::*;
use crate::program::offload::{Kind, Loop, Order, Race};

/// How the statements of a loop use one variable.
#[derive(Default)]
struct Uses {
    /// The first statement that mentions it assigns it, from an expression with or without it.
    starts_with: Option<bool>,
    mentions: usize,
    assignments: usize,
}

fn uses(body: &[Stmt], id: VariableId) -> Uses {
    let mut uses = Uses::default();
    Stmt::walk_all(body, &mut |node| match node {
        Node::Variable(other) if other == id => uses.mentions += 1,
        Node::Stmt(Stmt { kind: StmtKind::Assign { target, value, .. }, .. }) if matches!(target.kind, ExprKind::Variable(other) if other == id) =>
        {
            uses.assignments += 1;
            if uses.mentions == 0 {
                uses.starts_with = Some(value.mentions(id));
            }
        }
        _ => {}
    });
    uses
}

impl Analyser<'_> {
    /// OpenACC's scalars are private unless accumulated, so `is_strict` is for OpenMP.
    pub(super) fn races(&self, body: &[Stmt], atomic: &[VariableId], is_strict: bool) -> Vec<Race> {
        let mut races = Vec::new();
        let mut exempt = FxHashSet::from_iter(atomic.iter().copied());
        let mut private = FxHashSet::default();
        Stmt::walk_all(body, &mut |node| {
            let Node::Stmt(statement) = node else { return };
            let inner = match &statement.kind {
                StmtKind::Offload(inner) => inner,
                StmtKind::Block { variables, .. } => {
                    return private.extend(variables.iter().copied());
                }
                _ => return,
            };
            let Some(copies) = inner.copies() else { return };
            exempt.extend(
                copies
                    .reductions
                    .iter()
                    .map(|reduction| reduction.variable)
                    .chain(copies.last.iter().copied()),
            );
            let own = || copies.private.iter().chain(&copies.first);
            let Kind::Loop(directive @ Loop { order: Order::Independent, .. }) = &inner.kind else {
                return private.extend(own().copied());
            };
            for id in self.program.free_variables(&inner.body, has_private_copy) {
                if !self.is_plain_scalar(id)
                    || exempt.contains(&id)
                    || own().any(|&own_id| own_id == id)
                {
                    continue;
                }
                let Uses { starts_with: Some(is_accumulated), mentions, assignments } =
                    uses(&inner.body, id)
                else {
                    continue;
                };
                // What is private further out may belong to each thread of this loop already.
                let is_work = is_strict && mentions > assignments && !private.contains(&id);
                let is_reduced_within = reduces(&inner.body, id);
                // What each gang or thread has a copy of may last from one iteration to the next.
                let is_own = private.contains(&id)
                    && (is_strict || !directive.levels.vector && !directive.levels.worker);
                if is_accumulated && !is_reduced_within && !is_own || !is_accumulated && is_work {
                    races.push(Race { variable: id, span: statement.span, is_accumulated });
                    exempt.insert(id);
                }
            }
            private.extend(own().copied());
        });
        races
    }
}

fn reduces(body: &[Stmt], id: VariableId) -> bool {
    Stmt::any(body, |node| {
        matches!(node, Node::Stmt(Stmt { kind: StmtKind::Offload(construct), .. })
            if construct.copies().is_some_and(|copies| copies.reductions.iter().any(|reduction| reduction.variable == id)))
    })
}
