//! The ATOMIC construct of OpenMP and OpenACC.

use super::{Expr, ExprKind, Node, VariableId};

/// Every form comes to this: evaluate the operands, then in one indivisible step read the target
/// and, if the condition holds, replace it; then assign what is captured.
#[derive(Clone, Debug)]
pub struct Atomic {
    /// A scalar number or logical.
    pub target: Expr,
    pub order: MemoryOrder,
    /// Stands for the value of the target in the expressions below.
    pub current: VariableId,
    /// The parts of `condition` and `value` that do not depend on the target. What remains of
    /// those has no side effects, so it may be evaluated more than once.
    pub operands: Vec<(VariableId, Expr)>,
    pub condition: Option<Expr>,
    /// Missing in a read.
    pub value: Option<Expr>,
    pub captures: Vec<Capture>,
}

/// An assignment whose value mentions only `current` and the operands.
#[derive(Clone, Debug)]
pub struct Capture {
    pub target: Expr,
    pub value: Expr,
    pub moment: Moment,
}

/// Which value of the target a capture sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
    /// The capture happens only if the condition does not hold.
    Unchanged,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemoryOrder {
    #[default]
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl Atomic {
    pub fn is_current(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Variable(id) if id == self.current)
    }

    pub(super) fn walk<'a>(&'a self, visit: &mut dyn FnMut(Node<'a>)) {
        let operands = self.operands.iter().map(|(_, value)| value);
        let captures = self.captures.iter().flat_map(|capture| [&capture.target, &capture.value]);
        let exprs = [&self.target].into_iter().chain(operands).chain(&self.condition);
        exprs.chain(&self.value).chain(captures).for_each(|expr| expr.walk(visit));
    }
}
