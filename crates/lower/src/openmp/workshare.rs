//! WORKSHARE. The team shares array assignments, masked or not, and whole-array reductions to a
//! scalar. One thread runs any other statement.

use crate::context::Lowerer;
use crate::context::types::{carrier, register};
use ferrotran_ir::{Build, Combiner, Loop, OpenMp, Ordering, Predicate, Range, Sharing, Value};
use ferrotran_sema::program::{Expr, ExprKind, Indirection, Intrinsic, Node, Stmt, StmtKind, Type};

impl<'p> Lowerer<'_, 'p> {
    pub(super) fn workshare(&mut self, body: &'p [Stmt]) {
        for (position, statement) in body.iter().enumerate() {
            self.barrier_unless(position == 0);
            self.at(statement.span);
            let alone = |this: &mut Self| {
                let statement = std::slice::from_ref(statement);
                this.enclose(OpenMp::Single, &[], |this| this.closed_statements(statement));
            };
            let (mask, inner) = match &statement.kind {
                StmtKind::Block { variables, body, .. } if variables.is_empty() => {
                    self.workshare(body);
                    continue;
                }
                StmtKind::Where(arms)
                    if let [(mask, body)] = &arms[..]
                        && let [only] = &body[..] =>
                {
                    (mask.as_ref(), only)
                }
                _ => (None, statement),
            };
            match &inner.kind {
                StmtKind::Assign { target, value }
                    if register(target.ty).is_some()
                        && [target, value]
                            .into_iter()
                            .chain(mask)
                            .all(|expr| self.is_repeatable(expr)) =>
                {
                    self.scope(|this| this.shared_assignment(target, value, mask, alone));
                }
                _ => alone(self),
            }
        }
    }

    /// Every thread can evaluate it, to no effect but its value.
    fn is_repeatable(&self, expr: &Expr) -> bool {
        !expr.any(|node| match node {
            Node::Expr(Expr { kind: ExprKind::Call(call), .. }) => {
                let procedure = &self.program.procedures[call.interface];
                !(procedure.elemental && procedure.pure)
            }
            Node::Expr(Expr { kind: ExprKind::Library(_), .. }) => true,
            _ => false,
        })
    }

    /// Storing one element of `target` could change another element of `expr`.
    fn is_disturbed(&self, expr: &Expr, target: &Expr) -> bool {
        match &expr.kind {
            _ if expr.is_same_as(target)
                && !crate::expr::designator::has_vector_subscript(target) =>
            {
                false
            }
            ExprKind::Parenthesised(operand)
            | ExprKind::Unary(_, operand)
            | ExprKind::Convert(operand) => self.is_disturbed(operand, target),
            ExprKind::Binary(_, left, right) => {
                self.is_disturbed(left, target) || self.is_disturbed(right, target)
            }
            _ => expr.any(|node| match node {
                Node::Expr(Expr { kind: ExprKind::Call(_), .. }) => true,
                Node::Expr(part) => self.may_hold(part, target),
                _ => false,
            }),
        }
    }

    /// Each thread takes a part of the last dimension.
    fn share_elements(
        &mut self,
        extents: &[Value],
        simd: bool,
        body: impl FnOnce(&mut Self, &[Value]),
    ) {
        let operands = [extents[extents.len() - 1], self.i64(0)];
        self.share(Sharing::default(), &operands, |this, first, end| {
            let mut ranges: Vec<Range> =
                extents.iter().rev().map(|&extent| this.range(extent)).collect();
            ranges[0].start = first;
            ranges[0].count = this.sub(end, first);
            this.nest(Loop { simd, ..Loop::default() }, &ranges, &[], |this, indices, _| {
                this.scope(|this| body(this, &Vec::from_iter(indices.iter().rev().copied())));
                Vec::new()
            });
        });
    }

    fn shared_assignment(
        &mut self,
        target: &Expr,
        value: &Expr,
        mask: Option<&Expr>,
        alone: impl Fn(&mut Self),
    ) {
        let subscripts_change = target.with_bases().any(|part| match &part.kind {
            ExprKind::Subscript { base, .. } => {
                let mentions = |expr: &Expr| {
                    let mut count = 0;
                    expr.walk(&mut |node| {
                        if let Node::Expr(part) = node {
                            count += usize::from(self.may_hold(part, target));
                        }
                    });
                    count
                };
                mentions(part) > mentions(base)
            }
            _ => false,
        });
        let is_disturbed =
            mask.into_iter().chain([value]).any(|expr| self.is_disturbed(expr, target));
        if target.rank == 0 {
            if self.shared_reduction(target, value).is_none() {
                alone(self);
            }
            return;
        }
        if subscripts_change || is_disturbed && mask.is_some() {
            return alone(self);
        }
        let source = self.evaluate(value);
        let storage = self.variable(target);
        let mask = mask.map(|mask| self.operand(mask));
        let ty = target.ty;
        let extents = self.extents(storage);
        let mut fits = self.bool(true);
        if self.indirection_of(target) == Indirection::Allocatable && value.rank > 0 {
            fits = self.exists(storage);
            for (new, &old) in self.extents(source).into_iter().zip(&extents) {
                let same = self.compare(Predicate::Equal, new, old);
                fits = self.and(fits, same);
            }
        }
        let copy = |this: &mut Self, to: Value, from: Value| {
            this.share_elements(&extents, false, |this, at| {
                let chosen = mask.map(|mask| this.element_of(mask.value, mask.ty, at));
                let chosen = chosen
                    .map(|element| this.is_nonzero(element))
                    .unwrap_or_else(|| this.bool(true));
                this.when(chosen, |this| {
                    let element = this.element_of(from, ty, at);
                    let address = this.element_variable(to, ty, at);
                    this.store(address, element);
                });
            });
        };
        self.choose(fits, |this, fits| {
            if !fits {
                // Everyone must have seen the old shape.
                this.barrier();
                alone(this);
            } else if is_disturbed {
                let size = this.size_of(ty);
                let bytes = this.dense_bytes(size, &extents);
                this.with_team_storage(
                    bytes,
                    |_, _| {},
                    |this, address| {
                        let saved = this.dense_view(address, size, &[], &extents);
                        copy(this, saved, source);
                        this.barrier();
                        copy(this, storage, saved);
                    },
                );
            } else {
                copy(this, storage, source);
            }
            Vec::new()
        });
    }

    /// `None`, with nothing built, if the value is no reduction that can be shared.
    fn shared_reduction(&mut self, target: &Expr, value: &Expr) -> Option<()> {
        let ExprKind::Intrinsic(intrinsic, arguments) = &value.kind else { return None };
        let ty = value.ty;
        let arrays = Vec::from_iter(arguments.iter().flatten());
        let combiner = match (intrinsic, ty, arrays.len()) {
            (Intrinsic::Sum, _, 1)
            | (Intrinsic::DotProduct, Type::Integer(_) | Type::Real(_), 2) => Combiner::Add,
            (Intrinsic::Product, _, 1) => Combiner::Mul,
            (Intrinsic::Maxval, Type::Integer(_), 1) => Combiner::Max,
            (Intrinsic::Minval, Type::Integer(_), 1) => Combiner::Min,
            _ => return None,
        };
        let arrays: Vec<Value> = arrays.into_iter().map(|array| self.evaluate(array)).collect();
        let extents = self.extents(arrays[0]);
        let scalar = carrier(ty);
        let identity = self.identity(combiner, scalar);
        let bytes = self.size_of(ty);
        let reduce = |this: &mut Self, total: Value| {
            let partial = this.spill(identity);
            this.share_elements(&extents, true, |this, at| {
                let factors: Vec<Value> =
                    arrays.iter().map(|&array| this.element_of(array, ty, at)).collect();
                let term =
                    factors[1..].iter().fold(factors[0], |term, &factor| this.mul(term, factor));
                let so_far = this.load(partial, scalar);
                let combined = this.combine(combiner, so_far, term);
                this.store(partial, combined);
            });
            let partial = this.load(partial, scalar);
            this.atomically(total, scalar, Ordering::Relaxed, |this, total| {
                (this.bool(true), this.combine(combiner, total, partial))
            });
            this.barrier();
            this.enclose(OpenMp::Single, &[], |this| {
                let result = this.load(total, scalar);
                match this
                    .descriptor_of(target)
                    .filter(|descriptor| descriptor.object.indirection == Indirection::Allocatable)
                {
                    Some(descriptor) => this.assign_reallocating(&descriptor, result, Vec::new()),
                    None => {
                        let address = this.variable(target);
                        this.store(address, result);
                    }
                }
            });
        };
        self.with_team_storage(bytes, |this, total| this.store(total, identity), reduce);
        Some(())
    }
}
