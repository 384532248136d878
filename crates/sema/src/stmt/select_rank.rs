//! SELECT RANK, as tests of the rank, each with an association of the selector.

use super::flow::ConstructKind;
use crate::prelude::*;
use ast::RankGuard;
use ferrotran_abi::descriptor::MAX_RANK;

/// Stands for `RANK(*)`, as it does for the last extent of an assumed size.
const ASSUMED_SIZE: i128 = -1;

impl<'a> Analyser<'a> {
    pub(super) fn select_rank(&mut self, select: &'a ast::Select<RankGuard>) -> Res<StmtKind> {
        let selector = self.any_expr(&select.selector)?;
        let (Some(own), true) =
            (select.selector.as_name(), self.program.is_assumed_rank(&selector))
        else {
            bail!(self, selector.span, "the selector must be the name of an assumed-rank argument");
        };
        let name = select.associate.as_ref().unwrap_or(own);
        let (id, arms) = self.in_construct(&select.name, ConstructKind::Choice, |this| {
            this.each(&select.arms, |this, arm| this.ranked(&selector, name, arm))
        });
        let mut seen = FxHashSet::default();
        let mut tests = Vec::new();
        let mut otherwise = Vec::new();
        for (rank, body) in arms? {
            if !seen.insert(rank) {
                bail!(self, body.span, "an earlier block has this rank");
            }
            match rank {
                Some(rank) => tests.push((self.has_rank(&selector, rank, body.span)?, vec![body])),
                None => otherwise.push(body),
            }
        }
        Ok(StmtKind::If { id, arms: tests, otherwise })
    }

    /// The rank of a block, unless it is the default, and the block.
    fn ranked(
        &mut self,
        selector: &Expr,
        name: &ast::Name,
        arm: &'a ast::Arm<RankGuard>,
    ) -> Res<(Option<i128>, Stmt)> {
        let span = arm.span;
        let indirection = self.indirection(selector);
        let (rank, shape) = match &arm.guard {
            RankGuard::Default => (None, Shape::AssumedRank),
            RankGuard::AssumedSize if indirection != Indirection::Direct => {
                bail!(self, span, "an allocatable or a pointer cannot have an assumed size")
            }
            RankGuard::AssumedSize => {
                let bounds = Bounds { lower: self.integer(1, span), upper: None };
                (Some(ASSUMED_SIZE), Shape::Explicit(vec![bounds]))
            }
            RankGuard::Rank(rank) => match self.constant_integer(rank)? {
                0 => (Some(0), Shape::Scalar),
                rank @ 1.. if rank <= MAX_RANK as i128 => (Some(rank), Shape::Deferred(rank as u8)),
                _ => bail!(self, span, "a rank must be between 0 and {MAX_RANK}"),
            },
        };
        let declared = self.program.whole_object(selector).ok_or(Reported)?;
        let is_deferred = matches!(declared.length, Some(Length::Deferred));
        self.in_construct_scope(|this| {
            let variable = this.associate_name(name, selector);
            let object = &mut this.program.variables[variable].object;
            object.shape = shape;
            object.indirection = indirection;
            if is_deferred {
                object.length = Some(Length::Deferred);
            }
            let (id, body) =
                this.in_construct(&None, ConstructKind::Scoped, |this| this.block(&arm.body));
            let kind =
                StmtKind::Associate { id, bindings: vec![(variable, selector.clone())], body };
            Ok((rank, Stmt { kind, span }))
        })
    }

    fn has_rank(&self, selector: &Expr, wanted: i128, span: Span) -> Res<Expr> {
        let inquiry = |intrinsic, dim: Option<Expr>| Expr {
            kind: ExprKind::Intrinsic(intrinsic, vec![Some(selector.clone()), dim]),
            ty: Type::Integer(8),
            rank: 0,
            span,
        };
        let compare = |comparison, value, with| {
            self.operation(BinaryOp::Compare(comparison), value, Expr::index(with, span), span)
        };
        let rank = inquiry(Intrinsic::Rank, None);
        let last_extent = inquiry(Intrinsic::Size, Some(rank.clone()));
        if wanted == ASSUMED_SIZE {
            return compare(Comparison::Equal, last_extent, ASSUMED_SIZE);
        }
        let is_wanted = compare(Comparison::Equal, rank, wanted)?;
        if self.indirection(selector) != Indirection::Direct {
            return Ok(is_wanted);
        }
        let has_size = compare(Comparison::NotEqual, last_extent, ASSUMED_SIZE)?;
        self.operation(BinaryOp::And, is_wanted, has_size, span)
    }
}
