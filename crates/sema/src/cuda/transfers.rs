//! The host's statements that use data on a device. What they read there becomes a `Fetch`, and an
//! assignment that needs no more than a copy becomes a `Send`.

use crate::expr::Actual;
use crate::prelude::*;

fn is_fetch(node: Node) -> bool {
    matches!(node, Node::Expr(Expr { kind: ExprKind::Intrinsic(Intrinsic::Fetch, _), .. }))
}

fn is_reduction(expr: &Expr) -> bool {
    use Intrinsic::{Maxloc, Maxval, Minloc, Minval, Sum};
    matches!(expr.kind, ExprKind::Intrinsic(Sum | Maxval | Minval | Maxloc | Minloc, _))
}

fn without_fetches(expr: &mut Expr) {
    match &mut expr.kind {
        ExprKind::Intrinsic(Intrinsic::Fetch, arguments) => {
            *expr = arguments[0].take().expect("a fetch has its data")
        }
        _ => expr.operands_mut().into_iter().for_each(without_fetches),
    }
}

/// The stream on which a reduction was told to run. The fetch of its array carries that.
pub(super) fn stream_of(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Intrinsic(Intrinsic::Fetch, arguments) => arguments.get(1)?.as_ref(),
        _ => None,
    }
}

fn first_argument(reference: &mut Expr) -> Option<&mut Expr> {
    match &mut reference.kind {
        ExprKind::Intrinsic(_, arguments) => arguments.first_mut()?.as_mut(),
        _ => None,
    }
}

impl Analyser<'_> {
    fn may_transfer(&self) -> bool {
        self.cuda.is_in_use && !self.is_in_device_code()
    }

    /// Lets the host compute a value from data that lies on a device.
    pub fn fetch_within(&self, value: &mut Expr) {
        if !self.may_transfer() || is_fetch(Node::Expr(value)) {
            return;
        } else if !self.program.is_on_device(value) {
            return value.operands_mut().into_iter().for_each(|operand| self.fetch_within(operand));
        }
        let data = value.clone();
        value.kind = ExprKind::Intrinsic(Intrinsic::Fetch, vec![Some(data)]);
    }

    /// Takes the argument `stream=`, which CUDA Fortran adds to the reductions.
    pub fn take_stream(&self, intrinsic: &str, actuals: &mut Vec<Actual>) -> Option<Expr> {
        let takes_one = self.may_transfer()
            && matches!(intrinsic, "sum" | "maxval" | "minval" | "maxloc" | "minloc");
        let is_stream = |actual: &Actual| actual.keyword.is_some_and(|name| name.text == "stream");
        let index = actuals.iter().position(is_stream).filter(|_| takes_one)?;
        Some(actuals.remove(index).value)
    }

    /// A reduction may take device arrays wherever it stands.
    pub fn reducing_device_data(&self, mut reference: Expr, stream: Option<Expr>) -> Res<Expr> {
        if let Some(stream) = stream {
            if stream.rank > 0 || !matches!(stream.ty, Type::Integer(_)) {
                bail!(self, stream.span, "a stream must be a scalar integer");
            }
            let suits = |array: &&mut Expr| self.program.memory_of(array).suits_kernels();
            let Some(array) = first_argument(&mut reference).filter(suits) else {
                bail!(
                    self,
                    stream.span,
                    "only a reduction of a device or managed array takes a stream"
                );
            };
            array.kind =
                ExprKind::Intrinsic(Intrinsic::Fetch, vec![Some(array.clone()), Some(stream)]);
        }
        if is_reduction(&reference) {
            self.fetch_within(&mut reference);
        }
        Ok(reference)
    }

    pub fn with_transfers(&mut self, mut kind: StmtKind, span: Span) -> Res<StmtKind> {
        if !self.may_transfer() {
            return Ok(kind);
        }
        let values: Vec<&mut Expr> = match &mut kind {
            StmtKind::Assign { value, .. } => vec![value],
            StmtKind::Io(io) => {
                let values = io.items.iter_mut().filter_map(|item| match item {
                    ListItem::Value(value) => Some(value),
                    ListItem::ImpliedDo(..) => None,
                });
                values.collect()
            }
            _ => return Ok(kind),
        };
        let mut variables = Vec::new();
        let mut body = Vec::new();
        for value in values {
            self.move_reductions(value, &mut variables, &mut body)?;
        }
        if let StmtKind::Assign { target, value } = kind {
            kind = self.assignment_across(target, value, span)?;
        }
        if variables.is_empty() {
            return Ok(kind);
        }
        body.push(Stmt { kind, span });
        Ok(StmtKind::Block { id: self.new_construct_id(), variables, body })
    }

    /// Has the device compute the reductions of its arrays beforehand, each into a new variable.
    fn move_reductions(
        &mut self,
        value: &mut Expr,
        results: &mut Vec<VariableId>,
        statements: &mut Vec<Stmt>,
    ) -> Res<()> {
        let is_number = value.rank == 0
            && matches!(value.ty, Type::Integer(_) | Type::Real(_) | Type::Complex(_));
        let needs_host = |node: Node| {
            node.as_call().is_some()
                || matches!(node, Node::Expr(Expr { kind: ExprKind::Library(_), .. }))
        };
        if matches!(value.kind, ExprKind::Intrinsic(Intrinsic::Conditional, _)) {
            return Ok(());
        } else if !is_reduction(value)
            || !is_number
            || !value.any(is_fetch)
            || value.any(needs_host)
        {
            let mut operands = value.operands_mut().into_iter();
            return operands
                .try_for_each(|operand| self.move_reductions(operand, results, statements));
        }
        let span = value.span;
        let id = self.hidden_scalar("reduction", value.ty, span);
        self.program.variables[id].storage = Storage::Local;
        let result = self.variable_expr(id, span);
        let mut reduction = std::mem::replace(value, result.clone());
        let stream = first_argument(&mut reduction).and_then(|array| stream_of(array).cloned());
        without_fetches(&mut reduction);
        statements.push(Stmt { kind: self.reduce_on_device(result, reduction, stream)?, span });
        results.push(id);
        Ok(())
    }

    fn assignment_across(&self, target: Expr, mut value: Expr, span: Span) -> Res<StmtKind> {
        let [to, from] = [&target, &value].map(|side| self.program.memory_of(side));
        let is_copy = value.root_variable().is_some()
            && !self.has_vector_subscript(&target)
            && !self.has_vector_subscript(&value)
            && self.has_same_elements(&target, &value)
            && (to.is_on_device()
                || !target
                    .ty
                    .derived()
                    .is_some_and(|id| self.program.derived_types[id].owns_memory));
        // A copy of a managed array waits for the kernels that write it.
        let moves_managed = value.rank > 0 && [to, from].contains(&Memory::Managed);
        if !is_copy || !from.is_on_device() {
            self.fetch_within(&mut value);
        }
        if !to.is_on_device() && !(is_copy && (from.is_on_device() || moves_managed)) {
            return Ok(StmtKind::Assign { target, value });
        } else if !self.has_same_elements(&target, &value) {
            let what = "assigning polymorphic data, or a string of another length, to a device is";
            return Err(self.unsupported(span, what));
        }
        Ok(StmtKind::Intrinsic(Intrinsic::Send, vec![Some(target), Some(value)]))
    }

    fn has_same_elements(&self, target: &Expr, value: &Expr) -> bool {
        let [wanted, given] = [target, value].map(|side| self.program.constant_element_size(side));
        !target.ty.is_polymorphic()
            && !value.ty.is_polymorphic()
            && wanted.is_some()
            && wanted == given
    }
}
