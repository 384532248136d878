//! Checks of the DO loops that a directive applies to.

use crate::prelude::*;

impl<'a> Analyser<'a> {
    /// The number of loops that a `collapse` or `ordered` clause takes in.
    pub fn nest_depth(&mut self, clause: &'a ast::Clause) -> Res<usize> {
        let [ast::ClauseArg::Expr(depth)] = &clause.args[..] else { return Ok(1) };
        Ok(self.positive_constant(depth, clause.kind.name())? as usize)
    }

    /// The `depth` loops in the body of the directive at `span`, once they are known to be ones
    /// whose iterations can be counted beforehand and shared out.
    pub fn checked_nest<'p>(
        &self,
        body: &'p [Stmt],
        depth: usize,
        span: Span,
    ) -> Res<Vec<NestLevel<'p>>> {
        let nest = loop_nest(body, depth);
        // A loop that had an error is left out, so the nest may be deeper than it seems.
        if nest.len() < depth && self.flow.last_failed_loop.is_some_and(|failed| failed > span) {
            return Err(Reported);
        }
        match nest.len() {
            0 => bail!(self, span, "this directive needs a DO loop with a variable and limits"),
            found if found < depth => bail!(
                self,
                span,
                "this directive applies to {depth} nested DO loops, but the nest has only {found}"
            ),
            _ => {}
        }
        for level in &nest {
            let Variable { name, object, .. } = &self.program.variables[level.control.variable];
            if !matches!(object.ty, Type::Integer(_)) {
                let span = level.control.start.span;
                bail!(
                    self,
                    span,
                    "`{name}` must be an integer, as a directive applies to its loop"
                );
            }
        }
        let is_among =
            |levels: &[NestLevel], id| levels.iter().any(|level| level.repeated.id == id);
        let mut outcome = Ok(());
        Stmt::walk_all(body, &mut |node| {
            let Node::Stmt(Stmt { kind, span }) = node else { return };
            let message = match *kind {
                StmtKind::Exit(id) if is_among(&nest, id) => {
                    "EXIT cannot end a loop that a directive applies to"
                }
                StmtKind::Cycle(id) if is_among(&nest[..depth - 1], id) => {
                    "CYCLE can belong only to the innermost of the collapsed loops"
                }
                _ => return,
            };
            outcome = Err(self.error(*span, message));
        });
        outcome.map(|()| nest)
    }
}
