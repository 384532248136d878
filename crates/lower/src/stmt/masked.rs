//! WHERE.

use crate::context::Lowerer;
use crate::expr::array::Operand;
use ferrotran_ir::{Build, Value};
use ferrotran_sema::program::{BinaryOp, Expr, ExprKind, Intrinsic, Node, Stmt, StmtKind, Type};

/// The type in which masks are kept.
pub const MASK: Type = Type::Logical(1);

pub type WhereArms = [(Option<Expr>, Vec<Stmt>)];

fn divides_integer_scalars(value: &Expr) -> bool {
    value.any(|node| match node {
        Node::Expr(Expr { kind, ty: Type::Integer(_), rank: 0, .. }) => match kind {
            ExprKind::Binary(BinaryOp::Divide, _, divisor) => divisor.as_constant().is_none(),
            _ => matches!(kind, ExprKind::Intrinsic(Intrinsic::Mod | Intrinsic::Modulo, _)),
        },
        _ => false,
    })
}

impl Lowerer<'_, '_> {
    /// Whether an element is chosen by a mask, if there is one.
    pub fn is_selected(&mut self, mask: Option<Value>, subscripts: &[Value]) -> Value {
        let Some(mask) = mask else { return self.bool(true) };
        let element = self.element_of(mask, MASK, subscripts);
        self.is_nonzero(element)
    }

    /// The elements chosen by `within` for which the condition is `wanted`. It is not evaluated
    /// for the others.
    pub fn narrow_mask(
        &mut self,
        within: Option<Value>,
        condition: Operand,
        wanted: bool,
    ) -> Value {
        let size = self.size_of(MASK);
        let extents = self.extents(condition.value);
        self.elemental(size, &extents, |this, subscripts| {
            let candidate = this.is_selected(within, subscripts);
            let chosen = this.choose_one(candidate, |this, candidate| {
                if !candidate {
                    return this.bool(false);
                }
                let element = this.element_of(condition.value, condition.ty, subscripts);
                if wanted { this.is_nonzero(element) } else { this.is_zero(element) }
            });
            this.logical(chosen, MASK)
        })
    }

    pub fn where_construct(&mut self, arms: &WhereArms, mut pending: Option<Value>) {
        for (position, (condition, body)) in arms.iter().enumerate() {
            let mut control = pending;
            if let Some(condition) = condition {
                let condition = self.operand(condition);
                let is_last = position + 1 == arms.len();
                let mut mask = self.narrow_mask(pending, condition, true);
                // A mask that serves one assignment needs no storage.
                if !(is_last && matches!(body[..], [Stmt { kind: StmtKind::Assign { .. }, .. }])) {
                    mask = self.copy_of(mask, MASK);
                    pending =
                        Some(self.narrow_mask(pending, Operand { value: mask, ty: MASK }, false));
                }
                control = Some(mask);
            }
            for statement in body {
                self.at(statement.span);
                self.scope(|this| this.masked_statement(&statement.kind, control));
            }
        }
    }

    /// A statement of a WHERE or FORALL, on the elements that the mask chooses.
    pub fn masked_statement(&mut self, statement: &StmtKind, mask: Option<Value>) {
        match statement {
            StmtKind::Assign { target, value } if mask.is_none() => self.assignment(target, value),
            StmtKind::Assign { target, value } => {
                // Scalar operands are evaluated first, which must not trap if nothing is chosen.
                let is_needed = match mask.filter(|_| divides_integer_scalars(value)) {
                    Some(mask) => {
                        let count = self.count_true(Operand { value: mask, ty: MASK });
                        self.is_nonzero(count)
                    }
                    None => self.bool(true),
                };
                self.when(is_needed, |this| {
                    this.scope(|this| {
                        let source = this.evaluate(value);
                        let storage = this.variable(target);
                        this.check_assignment(target, storage, source);
                        this.check_operands(&[&[storage], mask.as_slice()].concat());
                        this.assign_value(storage, source, target.ty, mask);
                    })
                });
            }
            StmtKind::PointerAssign { pointer, bounds, target } => {
                self.pointer_assignment(pointer, bounds, target)
            }
            StmtKind::Call { call, .. } => self.subroutine_call(call, mask),
            StmtKind::Where(arms) => self.where_construct(arms, mask),
            StmtKind::Forall { indices, mask, body } => self.forall(indices, mask.as_ref(), body),
            _ => self.error("this statement cannot be part of a WHERE or FORALL"),
        }
    }
}
