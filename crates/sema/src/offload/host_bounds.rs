//! Loop bounds that the host evaluates for a compute construct.
//!
//! Code for NVIDIA's compiler bounds its loops with type-bound functions, as in
//! `do i = 1, this%get_count()`. These have no device code, as there the host evaluates the bounds.

use crate::prelude::*;
use crate::program::offload::Kind;

/// The variables that stand for such bounds, and the statements that set them.
#[derive(Default)]
pub(super) struct HostBounds {
    pub variables: Vec<VariableId>,
    statements: Vec<Stmt>,
}

fn calls_binding(bound: &Expr) -> bool {
    bound.any(|node| matches!(node, Node::Expr(Expr { kind: ExprKind::Binding { .. }, .. })))
}

impl Analyser<'_> {
    /// Takes them from the loops that a directive shares, if those are all of the construct.
    pub(super) fn take_host_bounds(&mut self, mut body: &mut Vec<Stmt>) -> HostBounds {
        let mut indices = Vec::new();
        let mut taken = HostBounds::default();
        let mut shared_levels = 0;
        while let [statement] = &mut body[..] {
            body = match &mut statement.kind {
                StmtKind::Offload(construct) => {
                    if let Kind::Loop(directive) = &construct.kind {
                        shared_levels = directive.depth;
                    }
                    &mut construct.body
                }
                StmtKind::Do(do_loop) if shared_levels > 0 => {
                    shared_levels -= 1;
                    let LoopKind::Counted(control) = &mut do_loop.kind else { break };
                    let bounds = [&mut control.start, &mut control.end];
                    for bound in bounds.into_iter().chain(&mut control.step) {
                        let uses_index = indices.iter().any(|&index| bound.mentions(index));
                        if calls_binding(bound) && !uses_index {
                            let HostBounds { variables, statements } = &mut taken;
                            *bound =
                                self.evaluated_once("bound", bound.clone(), variables, statements);
                        }
                    }
                    indices.push(control.variable);
                    &mut do_loop.body
                }
                _ => break,
            };
        }
        taken
    }

    pub(super) fn after_host_bounds(
        &mut self,
        bounds: HostBounds,
        kind: StmtKind,
        span: Span,
    ) -> StmtKind {
        let HostBounds { variables, mut statements } = bounds;
        if variables.is_empty() {
            return kind;
        }
        statements.push(Stmt { kind, span });
        self.hidden_block(variables, statements, span).kind
    }
}
