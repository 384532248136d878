//! Statements and expressions whose constants or types show a likely mistake.

use crate::prelude::*;

impl Analyser<'_> {
    pub(super) fn check_values(&self, node: Node) {
        let is_thorough = self.options.optional_warnings;
        match node {
            Node::Stmt(statement) => match &statement.kind {
                StmtKind::Io(io) => self.check_specifiers(io),
                StmtKind::Allocate(allocate) => self.check_allocate(allocate),
                StmtKind::Deallocate { objects, status } => {
                    self.check_allocated_together(&Vec::from_iter(objects), status)
                }
                StmtKind::PointerAssign { pointer, target, .. } => {
                    self.check_contiguous_target(pointer, target);
                    self.check_procedure_target(pointer, target);
                }
                StmtKind::Assign { target, value } if is_thorough => {
                    self.warn_of_loss(target, value)
                }
                _ => {}
            },
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Subscript { base, subscripts } => self.check_subscripts(base, subscripts),
                ExprKind::Substring { base, start, end } => {
                    self.check_substring(expr, base, start.as_deref(), end.as_deref())
                }
                ExprKind::Binary(
                    BinaryOp::Compare(Comparison::Equal | Comparison::NotEqual),
                    left,
                    _,
                ) if is_thorough && matches!(left.ty, Type::Real(_) | Type::Complex(_)) => {
                    self.warn_by(
                        "compare-reals",
                        expr.span,
                        "rounding can make equal reals differ, so this test may fail",
                    );
                }
                _ => {}
            },
            Node::Variable(_) => {}
        }
    }

    fn check_subscripts(&self, array: &Expr, subscripts: &[Subscript]) {
        let Some(Object { shape: Shape::Explicit(bounds), .. }) = self.program.whole_object(array)
        else {
            return;
        };
        for (axis, (subscript, bounds)) in subscripts.iter().zip(bounds).enumerate() {
            let Subscript::Index(subscript) = subscript else { continue };
            let Some(index) = subscript.as_integer() else { continue };
            let (side, limit) =
                match (bounds.lower.as_integer(), bounds.upper.as_ref().and_then(Expr::as_integer))
                {
                    (Some(lower), _) if index < lower => ("starts", lower),
                    (_, Some(upper)) if index > upper => ("ends", upper),
                    _ => continue,
                };
            let name = self.quote(array);
            let dimension = axis + 1;
            let message = format!(
                "the subscript is {index}, but dimension {dimension} of {name} {side} at {limit}"
            );
            self.warn_by("array-bounds", subscript.span, message);
        }
    }

    fn check_substring(
        &self,
        whole: &Expr,
        string: &Expr,
        start: Option<&Expr>,
        end: Option<&Expr>,
    ) {
        if let Some(length) = self.program.constant_length(string)
            && let Some(first) = start.map_or(Some(1), Expr::as_integer)
            && let Some(last) = end.map_or(Some(length.into()), Expr::as_integer)
            && first <= last
            && (first < 1 || last > length.into())
        {
            let message = format!(
                "the substring {first}:{last} is outside {}, whose length is {length}",
                self.quote(string)
            );
            self.warn_by("array-bounds", whole.span, message);
        }
    }

    fn warn_of_loss(&self, target: &Expr, value: &Expr) {
        let written = self.sources.text(value.span);
        match &value.kind {
            ExprKind::Convert(inner)
                if inner.span == value.span && !is_conversion_call(written) =>
            {
                let what = match (inner.ty, value.ty) {
                    (Type::Complex(_), Type::Real(_) | Type::Integer(_)) => {
                        "drops the imaginary part"
                    }
                    (Type::Real(_), Type::Integer(_)) => "drops the fraction",
                    (Type::Integer(from), Type::Integer(to)) if from > to => "may overflow",
                    (
                        Type::Real(from) | Type::Complex(from),
                        Type::Real(to) | Type::Complex(to),
                    ) if from > to => "loses precision",
                    _ => return,
                };
                let [from, to] = [inner.ty, value.ty].map(|ty| self.describe(ty));
                self.warn_by("conversion", value.span, format!("assigning {from} to {to} {what}"));
            }
            ExprKind::Constant(constant) if matches!(value.ty, Type::Real(8)) => {
                if let (Ok(text), Some(scalar)) = (str::from_utf8(written), constant.as_scalar())
                    && let Ok(meant) = text.parse::<f64>()
                    && text.contains('.')
                    && u128::from(meant.to_bits()) != scalar.real().bits()
                {
                    let message =
                        format!("{text} is rounded to single precision before it is assigned");
                    let warning =
                        Diagnostic::warning(value.span, message).named("conversion-extra");
                    self.report(warning.with_help("give it a kind, or a `d` exponent as in 0.1d0"));
                }
            }
            _ => {}
        }
        if let (Some(room), Some(length)) =
            (self.program.constant_length(target), self.program.constant_length(value))
            && length > room
        {
            self.warn_by(
                "character-truncation",
                value.span,
                format!("this has {length} characters, and is cut to {room}"),
            );
        }
    }

    /// Before the operation is folded.
    pub fn warn_of_integer_division(&self, left: &Expr, right: &Expr, span: Span) {
        if self.options.optional_warnings
            && matches!((left.ty, right.ty), (Type::Integer(_), Type::Integer(_)))
            && let (Some(dividend), Some(divisor)) = (left.as_integer(), right.as_integer())
            && dividend.checked_rem(divisor).is_some_and(|rest| rest != 0)
            && !self.in_intrinsic_module()
        {
            let message = format!("both operands are integers, so this is {}", dividend / divisor);
            self.report(
                Diagnostic::warning(span, message)
                    .named("integer-division")
                    .with_help("for a fraction, make one of them real, as in 1.0 / 2"),
            );
        }
    }
}

/// Sema gives the operand of `int(x)` the place of the whole call.
fn is_conversion_call(text: &[u8]) -> bool {
    const NAMES: [&str; 9] =
        ["int", "ifix", "idint", "int2", "real", "sngl", "dble", "cmplx", "dcmplx"];
    let name = text.split(|&byte| byte == b'(').next().unwrap_or_default().trim_ascii();
    NAMES.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}
