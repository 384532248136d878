//! `tile` and `unroll`, which give an ordinary nest that another directive can apply to.

use super::clauses::{find, first_expr};
use crate::prelude::*;
use ast::{ClauseArg, ClauseKind, Leaf};

/// For `partial` with no factor.
const DEFAULT_FACTOR: u64 = 2;

impl<'a> Analyser<'a> {
    /// Partial unrolling is tiling of one loop; the optimiser unrolls the short loop that results.
    pub(super) fn transformed_loop(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let errors = self.error_count();
        let span = directive.span;
        let (_, mut body) = self.structured_block(directive, &[]);
        let sizes = match (find(directive, ClauseKind::Sizes), find(directive, ClauseKind::Partial))
        {
            (Some(clause), _) => self.each(&clause.args, |this, arg| match arg {
                ClauseArg::Expr(size) => this.positive_constant(size, "sizes"),
                _ => bail!(this, clause.span, "`sizes` needs positive constants"),
            })?,
            (_, Some(clause)) => match first_expr(&clause.args) {
                Some(factor) => vec![self.positive_constant(factor, "partial")?],
                None => vec![DEFAULT_FACTOR],
            },
            _ if directive.leaves == [Leaf::Tile] => bail!(self, span, "`tile` needs `sizes`"),
            _ => Vec::new(),
        };
        if self.error_count() > errors {
            return Err(Reported);
        }
        let nest = self.checked_nest(&body, sizes.len().max(1), span)?;
        if let Some(statement) = nest.iter().find_map(NestLevel::intervening) {
            bail!(self, statement.span, "no statement can stand between loops that are tiled");
        } else if !is_rectangular(&nest) {
            bail!(self, span, "loops that are tiled cannot have limits that depend on each other");
        }
        let mut floors = Vec::new();
        let mut level = &mut body;
        for size in sizes {
            let repeated = level.iter_mut().find_map(|statement| match &mut statement.kind {
                StmtKind::Do(repeated) => Some(repeated),
                _ => None,
            });
            let Some(Loop { kind: LoopKind::Counted(control), body, .. }) =
                repeated.map(|do_loop| &mut **do_loop)
            else {
                break;
            };
            floors.push(self.split(control, size)?);
            level = body;
        }
        for floor in floors.into_iter().rev() {
            body = vec![self.counted_loop(floor, body, span)];
        }
        body.pop().map(|statement| statement.kind).ok_or(Reported)
    }

    /// Confines a loop to one tile, and gives the loop over the tiles' first values.
    fn split(&mut self, control: &mut LoopControl, size: u64) -> Res<LoopControl> {
        let Expr { ty, span, .. } = control.start;
        let number = |value: u64| self.convert(Expr::index(value.into(), span), ty);
        let step = control.step.clone().map_or_else(|| number(1), Ok)?;
        let zero = number(0)?;
        let others = number(size - 1)?;
        let stride = self.operation(BinaryOp::Multiply, step.clone(), number(size)?, span)?;
        let variable = self.hidden_scalar("tile", ty, span);
        let floor = LoopControl { variable, step: Some(stride), ..control.clone() };
        control.start = self.variable_expr(variable, span);
        let reach = self.operation(BinaryOp::Multiply, step.clone(), others, span)?;
        let last = self.operation(BinaryOp::Add, control.start.clone(), reach, span)?;
        let intrinsic = |intrinsic, arguments: Vec<Expr>| {
            let arguments = arguments.into_iter().map(Some).collect();
            self.build(ty, 0, span, ExprKind::Intrinsic(intrinsic, arguments))
        };
        let [upward, downward] = [Intrinsic::Min, Intrinsic::Max]
            .map(|nearer| intrinsic(nearer, vec![last.clone(), control.end.clone()]));
        let rises = self.operation(BinaryOp::Compare(Comparison::Greater), step, zero, span)?;
        control.end = intrinsic(Intrinsic::Merge, vec![upward?, downward?, rises])?;
        Ok(floor)
    }
}
