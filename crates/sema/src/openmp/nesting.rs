//! Which constructs can stand inside which.

use super::clauses::{find, has, keyword, name_of};
use super::critical_name;
use crate::prelude::*;
use ast::{ClauseKind, Leaf};

/// A leaf of a directive around the statement being analysed.
#[derive(Clone, Copy)]
pub(crate) struct Open<'a> {
    pub leaf: Leaf,
    pub directive: &'a ast::Directive,
}

impl<'a> Analyser<'a> {
    /// With a `loop` that is shared out written as the `do` or `distribute` that it amounts to.
    pub fn effective_leaves(&self, directive: &ast::Directive) -> Vec<Leaf> {
        let mut leaves = directive.leaves.clone();
        if let [before @ .., last @ Leaf::Loop] = &mut leaves[..] {
            let around =
                before.last().or(self.openmp.open_directives.last().map(|open| &open.leaf));
            *last = match (find(directive, ClauseKind::Bind).map(keyword), around) {
                (Some("parallel"), _) | (None, Some(Leaf::Parallel)) => Leaf::Do,
                (Some("teams"), _) | (None, Some(Leaf::Teams)) => Leaf::Distribute,
                _ => Leaf::Loop,
            };
        }
        leaves
    }

    /// The open leaves inside the innermost `parallel`, innermost first.
    pub(super) fn closely_enclosing(&self) -> impl Iterator<Item = &Open<'a>> {
        self.openmp.open_directives.iter().rev().take_while(|open| open.leaf != Leaf::Parallel)
    }

    pub(super) fn check_nesting(&self, leaf: Leaf, directive: &ast::Directive) -> Res<()> {
        use Leaf::*;
        const UNSHARED: &[Leaf] = &[Do, Loop, Sections, Single, Workshare, Task, Taskloop];
        let innermost = self.openmp.open_directives.last();
        let closely =
            |test: &dyn Fn(Leaf) -> bool| self.closely_enclosing().find(|open| test(open.leaf));
        let obstacle = match (leaf, innermost.map(|open| open.leaf)) {
            (Assume | Error | Metadirective | Nothing | Tile | Unroll | Allocate, _) => None,
            (Simd | Loop | Scan, Some(Simd)) => None,
            (Ordered, Some(Simd)) if has(directive, ClauseKind::Simd) => None,
            (Distribute | Parallel | Loop, Some(Teams)) => None,
            (_, Some(Simd | Teams)) | (Teams | Distribute, _) => innermost,
            (Do | Sections | Single | Scope | Workshare | Barrier, _) => closely(&|open| {
                UNSHARED.contains(&open) || matches!(open, Critical | Ordered | Masked | Master)
            }),
            (Masked | Master, _) => closely(&|open| UNSHARED.contains(&open)),
            (Ordered, _) => closely(&|open| matches!(open, Critical | Ordered | Task | Taskloop)),
            (Critical, _) => self.openmp.open_directives.iter().find(|open| {
                open.leaf == Critical && critical_name(open.directive) == critical_name(directive)
            }),
            _ => None,
        };
        let Some(open) = obstacle else { return Ok(()) };
        let inner = name_of(directive);
        let outer = name_of(open.directive);
        let message = match leaf {
            Critical if open.leaf == Critical => {
                "`critical` cannot be inside another of the same name".into()
            }
            _ => format!("`{inner}` cannot be closely nested in `{outer}`"),
        };
        let error = Diagnostic::error(directive.span, message);
        Err(self.report(error.with_label(open.directive.span, "the enclosing construct")))
    }
}
