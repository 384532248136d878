//! Expressions.

mod arithmetic;
pub(crate) mod array;
pub(crate) mod buffer;
mod constructor;
pub(crate) mod designator;
pub(crate) mod string;

use crate::call::convention::passing;
use crate::context::Lowerer;
use crate::context::types::{carrier, is_string, register};
use crate::expr::array::Operand;
use crate::variable::Binding;
use ferrotran_ir::{self as ir, Build, Unary, Value};
use ferrotran_sema::constant::{Constant, Scalar};
use ferrotran_sema::program::{
    BinaryOp, Expr, ExprKind, Indirection, Node, Type, UnaryOp, VariableId,
};

impl Lowerer<'_, '_> {
    pub fn evaluate(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Constant(constant) => self.constant(constant, expr.ty),
            ExprKind::Variable(id)
                if let Some(Binding::Index { value, .. }) = self.bindings.get(*id) =>
            {
                value
            }
            _ if self.is_remote(expr) => self.remote_value(expr),
            ExprKind::Variable(_)
            | ExprKind::Coindexed { .. }
            | ExprKind::Component { .. }
            | ExprKind::Subscript { .. }
            | ExprKind::Substring { .. }
            | ExprKind::ComplexPart { .. } => {
                let variable = self.used_variable(expr);
                self.read(variable, expr.ty)
            }
            ExprKind::Parenthesised(inner) => self.parenthesised(inner),
            ExprKind::Unary(op, operand) => {
                let operand = self.operand(operand);
                self.elementwise(&[operand], expr.ty, None, |this, x| match op {
                    UnaryOp::Negate => {
                        this.on_parts(x[0], |this, part| this.unary(Unary::Negate, part))
                    }
                    UnaryOp::Not => {
                        let is_false = this.is_zero(x[0]);
                        this.logical(is_false, expr.ty)
                    }
                })
            }
            ExprKind::Binary(op, left, right) => self.binary_expr(*op, left, right, expr),
            ExprKind::Convert(operand) => {
                let operand = self.operand(operand);
                self.converted(operand, expr.ty)
            }
            ExprKind::Call(call) => self.function_call(call, expr),
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.intrinsic(*intrinsic, arguments, expr)
            }
            ExprKind::Library(call) => self.library_function(call, expr.ty),
            ExprKind::Array { items, length } => {
                self.array_constructor(items, length.as_deref(), expr.ty)
            }
            ExprKind::Structure(values) => self.structure_constructor(values, expr.ty),
            ExprKind::Null => {
                let null = self.null();
                let zero = self.i64(0);
                let size = self.size_of_nothing(zero, expr.ty);
                self.laid_out(null, expr.ty, size, &[], &vec![zero; expr.rank.into()])
            }
            ExprKind::Procedure(procedure) => self.procedure_address(*procedure),
            ExprKind::Binding { .. } => unreachable!("only a call goes through a binding"),
            ExprKind::Let { bindings, body } => self.let_expr(bindings, body),
        }
    }

    pub fn converted(&mut self, operand: Operand, ty: Type) -> Value {
        if ty.is_polymorphic() || operand.ty.is_polymorphic() {
            return self.retyped(operand.value, operand.ty, ty);
        } else if is_string(ty) {
            return self.convert_string(operand, ty);
        }
        self.elementwise(&[operand], ty, None, |this, x| this.convert_scalar(x[0], operand.ty, ty))
    }

    /// The value of a variable.
    pub fn read(&mut self, variable: Value, ty: Type) -> Value {
        match (self.ty(variable), register(ty)) {
            (ir::Type::Ptr, Some(scalar)) => self.load(variable, scalar),
            (ir::Type::Value(_), Some(scalar)) => {
                let size = self.size_of(ty);
                let extents = self.extents(variable);
                self.elemental(size, &extents, |this, subscripts| {
                    let address = this.apply(variable, subscripts, ir::Type::Ptr);
                    this.load(address, scalar)
                })
            }
            _ => variable,
        }
    }

    /// A scalar integer as i64.
    pub fn index_value(&mut self, expr: &Expr) -> Value {
        let value = self.evaluate(expr);
        self.convert(value, ir::Type::I64)
    }

    pub fn index_or(&mut self, expr: Option<&Expr>, default: i64) -> Value {
        let default = self.i64(default);
        expr.map_or(default, |expr| self.index_value(expr))
    }

    /// A scalar logical as i1, with its temporaries gone.
    pub fn condition(&mut self, expr: &Expr) -> Value {
        let value = self.scope(|this| this.evaluate(expr));
        self.is_nonzero(value)
    }

    pub fn condition_or(&mut self, condition: Option<&Expr>, default: bool) -> Value {
        let default = self.bool(default);
        condition.map_or(default, |condition| self.condition(condition))
    }

    /// An i1 as a logical of this type.
    pub fn logical(&mut self, truth: Value, ty: Type) -> Value {
        self.convert_unsigned(truth, carrier(ty))
    }

    fn constant(&mut self, constant: &Constant, ty: Type) -> Value {
        match (constant.as_scalar(), register(ty)) {
            (Some(scalar), Some(ty)) if constant.extents().is_empty() => {
                self.scalar_constant(scalar, ty)
            }
            _ => self.constant_in_memory(constant, ty),
        }
    }

    fn scalar_constant(&mut self, scalar: &Scalar, ty: ir::Type) -> Value {
        match ty {
            ir::Type::Float(_) => self.int(ty, scalar.real().bits() as i128),
            ir::Type::Complex(format) => {
                let parts = [scalar.real(), scalar.imaginary()]
                    .map(|part| self.int(ir::Type::Float(format), part.bits() as i128));
                self.complex(parts[0], parts[1])
            }
            _ => self.int(ty, scalar.integer()),
        }
    }

    pub fn constant_in_memory(&mut self, constant: &Constant, ty: Type) -> Value {
        // Text is aligned too, as a Hollerith argument may be read as a number.
        let align = self.program.align_of(ty).max(if is_string(ty) { 8 } else { 1 });
        let address = self.static_image(constant.image(ty, self.program), align);
        let size = self
            .bytes(self.program.size_of(ty) * if is_string(ty) { constant.length() } else { 1 });
        let lower: Vec<Value> =
            constant.lower_bounds().iter().map(|&bound| self.i64(bound)).collect();
        let extents: Vec<Value> =
            constant.extents().iter().map(|&extent| self.bytes(extent)).collect();
        self.laid_out(address, ty, size, &lower, &extents)
    }

    fn parenthesised(&mut self, inner: &Expr) -> Value {
        let operand = self.operand(inner);
        match inner.ty {
            Type::Real(_) | Type::Complex(_) => {
                self.elementwise(&[operand], inner.ty, None, |this, x| {
                    this.on_parts(x[0], |this, part| this.unary(Unary::Keep, part))
                })
            }
            Type::Integer(_) | Type::Logical(_) => {
                self.elementwise(&[operand], inner.ty, None, |_, x| x[0])
            }
            _ => self.copy_of(operand.value, inner.ty),
        }
    }

    fn binary_expr(&mut self, op: BinaryOp, left: &Expr, right: &Expr, expr: &Expr) -> Value {
        if op == BinaryOp::Concatenate {
            return self.concatenation(expr);
        }
        if matches!(op, BinaryOp::And | BinaryOp::Or)
            && expr.rank == 0
            && self.may_be_missing(right)
        {
            // `present(x) .and. x > 0` breaks the standard, but real code relies on it.
            let first = self.condition(left);
            let truth = self.choose_one(first, |this, first| {
                if first == (op == BinaryOp::And) {
                    this.condition(right)
                } else {
                    this.bool(first)
                }
            });
            return self.logical(truth, expr.ty);
        }
        let operands: [Operand; 2] = [self.operand(left), self.operand(right)];
        self.elementwise(&operands, expr.ty, None, |this, x| {
            this.scalar_binary(op, x[0], x[1], left.ty, expr.ty)
        })
    }

    /// The expression reads something that may be absent, unallocated or disassociated.
    fn may_be_missing(&self, expr: &Expr) -> bool {
        expr.any(|node| match node {
            Node::Variable(id) => passing(&self.program.variables[id]).optional,
            Node::Expr(part) => self.indirection_of(part) != Indirection::Direct,
            Node::Stmt(_) => false,
        })
    }

    /// A reference to a statement function.
    fn let_expr(&mut self, bindings: &[(VariableId, Expr)], body: &Expr) -> Value {
        // The last binding may use the others, but the arguments of a nested reference to the
        // same function are evaluated before any of its dummies is bound again.
        self.rebinding(|this| {
            let is_result = |id: VariableId| {
                matches!(body.kind, ExprKind::Variable(result) if result == id)
                    && is_string(body.ty)
            };
            let early: Vec<Option<Value>> = bindings
                .iter()
                .map(|(id, value)| (!is_result(*id)).then(|| this.evaluate(value)))
                .collect();
            for ((id, value), early) in bindings.iter().zip(early) {
                let evaluated = early.unwrap_or_else(|| this.evaluate(value));
                let length = is_string(value.ty).then(|| this.length_of(evaluated, value.ty));
                let storage = this.reserve(&this.program.variables[*id].object, length);
                this.initialise_with(storage, evaluated, value.ty);
                this.defer_destroy(storage, value.ty);
                let binding = match register(value.ty).filter(|_| this.rank(storage) == 0) {
                    Some(_) => Binding::Index { address: storage, value: evaluated },
                    None => Binding::Direct(storage),
                };
                this.bind(*id, binding);
            }
            this.evaluate(body)
        })
    }
}
