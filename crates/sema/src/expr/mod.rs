//! Expressions: from syntax to typed and folded trees.

mod argument;
mod bound;
mod call;
mod conditional;
mod constructor;
mod designator;
mod implicit_call;
mod invariants;
mod literal;
mod operator;

pub(crate) use argument::{Actual, Form, associate};
pub(crate) use call::Callee;
pub(crate) use implicit_call::ImplicitCall;
pub(crate) use invariants::Invariants;
pub(crate) use operator::common_type;

use crate::constant::wrap;
use crate::fold::{self, Failure, Folder};
use crate::prelude::*;

impl Expr {
    pub fn constant(constant: Constant, ty: Type, span: Span) -> Expr {
        Expr { rank: constant.extents().len() as u8, kind: ExprKind::Constant(constant), ty, span }
    }

    pub fn scalar(value: Scalar, ty: Type, span: Span) -> Expr {
        Expr::constant(value.into(), ty, span)
    }

    /// An INTEGER(8) constant.
    pub fn index(value: i128, span: Span) -> Expr {
        Expr::scalar(Scalar::Integer(value), Type::Integer(8), span)
    }

    pub fn string(text: &[u8], span: Span) -> Expr {
        Expr::scalar(Scalar::from_bytes(text), Type::Character(1), span)
    }

    pub fn binding(bindings: Vec<(VariableId, Expr)>, body: Expr) -> Expr {
        let Expr { ty, rank, span, .. } = body;
        if bindings.is_empty() {
            body
        } else {
            Expr { kind: ExprKind::Let { bindings, body: Box::new(body) }, ty, rank, span }
        }
    }

    /// The operand that a designator is a part of.
    pub fn base(&self) -> Option<&Expr> {
        match &self.kind {
            ExprKind::Component { base, .. }
            | ExprKind::Subscript { base, .. }
            | ExprKind::Substring { base, .. }
            | ExprKind::ComplexPart { base, .. } => Some(base),
            _ => None,
        }
    }

    /// A designator, then each larger thing that it is a part of.
    pub fn with_bases(&self) -> impl Iterator<Item = &Expr> {
        std::iter::successors(Some(self), |part| part.base())
    }

    /// The variable that this is, or is a part of.
    pub fn root_variable(&self) -> Option<VariableId> {
        if let ExprKind::Variable(id) = self.with_bases().last()?.kind { Some(id) } else { None }
    }
}

impl<'a> Analyser<'a> {
    pub fn integer(&self, value: i128, span: Span) -> Expr {
        Expr::scalar(Scalar::Integer(value), self.default_integer(), span)
    }

    pub fn logical(&self, value: bool, span: Span) -> Expr {
        Expr::scalar(Scalar::logical(value), self.default_logical(), span)
    }

    /// An expression that has a value.
    pub fn expr(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let expr = self.any_expr(expr)?;
        self.check_value(&expr)?;
        Ok(expr)
    }

    pub fn check_value(&self, expr: &Expr) -> Res<()> {
        let problem = match (&expr.kind, expr.ty, self.program.whole_object(expr)) {
            (ExprKind::Intrinsic(Intrinsic::Conditional, parts), ..) => {
                return parts.iter().try_for_each(|part| match part {
                    Some(part) => self.check_value(part),
                    None => {
                        bail!(self, expr.span, "`.nil.` can only stand for an optional argument")
                    }
                });
            }
            (ExprKind::Null, ..) => "a null pointer",
            (_, Type::Procedure(_), _) => "a procedure",
            (_, Type::Assumed, _) => "of assumed type",
            (.., Some(Object { shape: Shape::AssumedRank, .. })) => "of assumed rank",
            (.., Some(object)) if object.shape.is_assumed_size() => {
                "an assumed-size array without its last upper bound"
            }
            _ => return Ok(()),
        };
        bail!(self, expr.span, "{} is {problem}, so it cannot be used as a value", self.quote(expr))
    }

    /// A short name for an expression in a message.
    pub fn quote(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Variable(id) => format!("`{}`", self.program.variables[*id].name),
            ExprKind::Procedure(id) => format!("`{}`", self.program.procedures[*id].name),
            ExprKind::Component { base, index } => {
                format!("`{}`", self.program.component(base, *index).name)
            }
            _ => "this".into(),
        }
    }

    fn fresh_expr(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        use ast::ExprKind as Syntax;
        let span = expr.span;
        match &expr.kind {
            Syntax::Name(name) => self.name(name),
            Syntax::Apply { base, args } => self.application(base, args, span),
            Syntax::Component { base, name } => {
                let base = self.expr(base)?;
                self.select_component(base, name, span)
                    .and_then(|part| self.check_one_ranked_part(part))
            }
            Syntax::Paren(inner) => {
                let inner = self.expr(inner)?;
                self.build(inner.ty, inner.rank, span, ExprKind::Parenthesised(Box::new(inner)))
            }
            Syntax::Unary { op, operand } => self.unary(*op, operand, span),
            Syntax::Binary { op, left, right } => self.binary(*op, left, right, span),
            Syntax::DefinedUnary { op, operand } => self.defined_operation(op, &[operand], span),
            Syntax::DefinedBinary { op, left, right } => {
                self.defined_operation(op, &[left, right], span)
            }
            Syntax::Array { type_spec, items } => {
                self.array_constructor(type_spec.as_deref(), items, span)
            }
            Syntax::Coindex { base, args } => self.coindexed(base, args, span),
            Syntax::Conditional { arms, otherwise } => {
                self.conditional(arms, otherwise.as_deref(), span)
            }
            Syntax::ImpliedDo(_) => bail!(self, span, "an implied DO is not allowed here"),
            _ => self.literal(expr),
        }
    }

    /// Makes a node, or its value if its operands are constant.
    pub fn build(&self, ty: Type, rank: u8, span: Span, kind: ExprKind) -> Res<Expr> {
        let expr = Expr { kind, ty, rank, span };
        match (Folder { program: &self.program, expr: &expr, limit: self.fold_limit() }).fold() {
            Ok(value) => {
                self.warn_if_not_finite(&value, &expr);
                self.in_range(value, ty, span)
            }
            Err(Failure::NotConstant) => Ok(expr),
            Err(Failure::TooLarge) if !self.needs_constant => Ok(expr),
            Err(Failure::OutOfBounds(message)) if !self.needs_constant => {
                self.warn(span, message);
                Ok(expr)
            }
            Err(failure) => Err(self.fold_error(failure, span)),
        }
    }

    pub fn fold_limit(&self) -> u64 {
        if self.needs_constant { fold::LARGEST_ARRAY } else { fold::LARGEST_OPTIONAL_ARRAY }
    }

    pub fn fold_error(&self, failure: Failure, span: Span) -> Reported {
        let message = match failure {
            Failure::Invalid(message) | Failure::OutOfBounds(message) => message,
            Failure::NotConstant => "this must be constant".into(),
            Failure::TooLarge => format!(
                "this constant is too large to compute: the limits are {} elements and {} characters",
                fold::LARGEST_ARRAY,
                fold::LARGEST_BYTES
            ),
        };
        self.error(span, message)
    }

    /// A constant, once it is known to fit its type.
    fn in_range(&self, value: Constant, ty: Type, span: Span) -> Res<Expr> {
        let Type::Integer(kind) = ty else { return Ok(Expr::constant(value, ty, span)) };
        let Some(excess) =
            value.runs().map(|run| run.0.integer()).find(|&each| wrap(each, kind) != each)
        else {
            return Ok(Expr::constant(value, ty, span));
        };
        if !self.options.no_range_check {
            let error =
                Diagnostic::error(span, format!("{excess} does not fit in {}", self.describe(ty)));
            return Err(self.report(
                error.with_help("use a larger kind, or -fno-range-check to keep the low bits"),
            ));
        }
        let mut elements = Elements::default();
        value.runs().for_each(|(each, count)| {
            elements.push(Scalar::Integer(wrap(each.integer(), kind)), count)
        });
        Ok(Expr::constant(Constant::array(value.extents().to_vec(), 0, elements), ty, span))
    }

    fn warn_if_not_finite(&self, value: &Constant, expr: &Expr) {
        let is_finite = |value: &Constant| {
            value.runs().all(|(each, _)| each.real().is_finite() && each.imaginary().is_finite())
        };
        let is_computed = expr.base().is_none()
            && !matches!(expr.kind, ExprKind::Intrinsic(Intrinsic::Transfer, _));
        if !matches!(expr.ty, Type::Real(_) | Type::Complex(_)) || !is_computed || is_finite(value)
        {
            return;
        }
        let had_finite_operands = !expr.any(|node| {
            matches!(node, Node::Expr(operand) if !operand.as_constant().is_none_or(is_finite))
        });
        if had_finite_operands && !self.options.no_range_check {
            self.warn(expr.span, format!("this has no finite value in {}", self.describe(expr.ty)));
        }
    }

    /// Converts among types that are known to allow it.
    pub fn convert(&self, value: Expr, ty: Type) -> Res<Expr> {
        match ty {
            _ if value.ty == ty => Ok(value),
            _ if ty.is_polymorphic() || value.ty.is_polymorphic() => {
                let Expr { rank, span, .. } = value;
                Ok(Expr { kind: ExprKind::Convert(Box::new(value)), ty, rank, span })
            }
            // Types declared alike differ only in their ids.
            Type::Derived(_) => Ok(Expr { ty, ..value }),
            _ => {
                let bounds = value.as_constant().map(|constant| constant.lower_bounds().to_vec());
                let mut converted =
                    self.build(ty, value.rank, value.span, ExprKind::Convert(Box::new(value)))?;
                if let (ExprKind::Constant(constant), Some(bounds)) = (&mut converted.kind, bounds)
                {
                    *constant = constant.clone().with_lower_bounds(bounds);
                }
                Ok(converted)
            }
        }
    }

    /// Whether the standard allows assignment between two types.
    pub fn is_assignable(&self, from: Type, to: Type) -> bool {
        operator::is_numeric(from) && operator::is_numeric(to)
            || from.category().is_some() && from.category() == to.category()
            || self.same_type(from, to)
            || (from.is_polymorphic() || to.is_polymorphic()) && self.takes_type(to, from)
    }

    /// Converts as assignment does.
    pub fn convert_assigned(&self, value: Expr, ty: Type) -> Res<Expr> {
        let is_extension = matches!(
            (value.ty, ty),
            (Type::Integer(_), Type::Logical(_)) | (Type::Logical(_), Type::Integer(_))
        );
        if !is_extension && !self.is_assignable(value.ty, ty) {
            bail!(
                self,
                value.span,
                "cannot convert {} to {}",
                self.describe(value.ty),
                self.describe(ty)
            );
        }
        self.convert(value, ty)
    }

    pub fn requiring_constant<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.needs_constant, true);
        let result = work(self);
        self.needs_constant = outer;
        result
    }

    pub fn check_constant(&self, expr: &Expr) -> Res<()> {
        if expr.as_constant().is_some() {
            return Ok(());
        }
        let mut culprit = None;
        expr.walk(&mut |node| match node {
            Node::Expr(part) if culprit.is_none() => match &part.kind {
                ExprKind::Variable(_) => {
                    culprit = Some((part.span, format!("{} is a variable", self.quote(part))))
                }
                ExprKind::Call(call) => {
                    culprit = Some((
                        part.span,
                        format!(
                            "`{}` is not an intrinsic function",
                            self.program.procedures[call.interface].name
                        ),
                    ));
                }
                _ => {}
            },
            _ => {}
        });
        match culprit {
            Some((span, why)) => {
                let error =
                    Diagnostic::error(span, format!("a constant is needed here, but {why}"));
                let mut undeclared = None;
                expr.walk(&mut |node| match node {
                    Node::Variable(id) if self.program.variables[id].span == span => {
                        undeclared = Some(id)
                    }
                    _ => {}
                });
                Err(self.report(match undeclared.map(|id| &self.program.variables[id].name) {
                    Some(name) => self.explain_unknown(
                        error
                            .with_help(format!("`{name}` is not declared, so it is taken for one")),
                        name,
                    ),
                    None => error,
                }))
            }
            None => bail!(self, expr.span, "a constant is needed here"),
        }
    }

    pub fn constant_expr(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let expr = self.requiring_constant(|this| this.expr(expr))?;
        self.check_constant(&expr)?;
        Ok(expr)
    }

    pub fn constant_integer(&mut self, expr: &'a ast::Expr) -> Res<i128> {
        let value = self.constant_expr(expr)?;
        self.check_scalar_integer(&value, "this")?;
        value.as_integer().ok_or(Reported)
    }

    /// A constant that initialises something of type `ty`.
    pub fn constant_for(&mut self, expr: &'a ast::Expr, ty: Type) -> Res<Expr> {
        let mut value = self.requiring_constant(|this| this.operand(expr))?;
        self.check_constant(&value.value)?;
        if value.value.ty == Type::Character(1) && value.value.rank == 0 {
            // Old programs keep text in numeric variables.
            value.form = Form::Hollerith;
        }
        self.convert_assigned(self.give_type(value, ty)?, ty)
    }

    pub fn check_scalar_integer(&self, value: &Expr, what: &str) -> Res<()> {
        if !matches!(value, Expr { ty: Type::Integer(_), rank: 0, .. }) {
            bail!(
                self,
                value.span,
                "{what} must be a scalar integer, not {}",
                self.describe_value(value)
            );
        }
        Ok(())
    }

    pub fn scalar_integer(&mut self, expr: &'a ast::Expr, what: &str) -> Res<Expr> {
        let value = self.expr(expr)?;
        self.check_scalar_integer(&value, what)?;
        Ok(value)
    }

    pub fn scalar_logical(&mut self, expr: &'a ast::Expr, what: &str) -> Res<Expr> {
        let value = self.expr(expr)?;
        if !matches!(value, Expr { ty: Type::Logical(_), rank: 0, .. }) {
            bail!(
                self,
                value.span,
                "{what} must be a scalar logical, not {}",
                self.describe_value(&value)
            );
        }
        Ok(value)
    }

    /// The rank of an elemental operation, whose array operands must have one shape.
    pub fn conform<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Res<u8> {
        let mut arrays = operands.into_iter().filter(|operand| operand.rank > 0).peekable();
        let Some(first) = arrays.next() else { return Ok(0) };
        if arrays.peek().is_none() {
            return Ok(first.rank);
        }
        let mut extents = self.program.constant_extents(first);
        for other in arrays {
            if other.rank != first.rank {
                bail!(
                    self,
                    other.span,
                    "this has rank {}, but must conform with an array of rank {}",
                    other.rank,
                    first.rank
                );
            }
            for (dimension, (known, new)) in
                extents.iter_mut().zip(self.program.constant_extents(other)).enumerate()
            {
                if let Some((known, new)) = known.zip(new).filter(|(known, new)| known != new) {
                    let dimension = dimension + 1;
                    bail!(
                        self,
                        other.span,
                        "this has {new} elements in dimension {dimension}, but must conform with an array that has {known}"
                    );
                }
                *known = known.or(new);
            }
        }
        Ok(first.rank)
    }
}
