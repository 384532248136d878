//! Statements and expressions whose constants or types show a likely mistake.

use crate::prelude::*;
use ferrotran_abi::io::{Specifier, Statement};

/// The values that OPEN takes for its commonest specifiers.
const OPEN_VALUES: [(Specifier, &[&str]); 5] = [
    (Specifier::Status, &["old", "new", "scratch", "replace", "unknown"]),
    (Specifier::Action, &["read", "write", "readwrite"]),
    (Specifier::Access, &["sequential", "direct", "stream", "append"]),
    (Specifier::Form, &["formatted", "unformatted"]),
    (Specifier::Position, &["asis", "rewind", "append"]),
];

fn constant_text(expr: &Expr) -> Option<&[u32]> {
    let is_string = expr.rank == 0 && matches!(expr.ty, Type::Character(_));
    expr.as_constant()?.as_scalar().filter(|_| is_string).map(Scalar::text)
}

impl Analyser<'_> {
    pub(super) fn check_values(&self, node: Node) {
        let is_thorough = self.options.optional_warnings;
        match node {
            Node::Stmt(statement) => match &statement.kind {
                StmtKind::Io(io) => self.check_specifiers(io),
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
            let (name, dimension) = (self.quote(array), axis + 1);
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

    fn check_specifiers(&self, io: &Io) {
        let find =
            |wanted: Specifier| io.specifiers.iter().find(|it| it.0 == wanted).map(|it| &it.1);
        if let (Some(advance), Some(_)) = (find(Specifier::Advance), find(Specifier::ListDirected))
        {
            self.error(advance.span, "ADVANCE= needs a format other than `*`, such as '(a)'");
        }
        // A program that takes the error may mean to cause it.
        if io.on_error.is_some() || find(Specifier::Iostat).is_some() {
            return;
        }
        if let (Some(format), Some(fault_of)) = (find(Specifier::Format), self.options.format_fault)
            && let Some(text) = constant_text(format)
            && let Some(fault) = fault_of(&text.iter().map(|&code| code as u8).collect::<Vec<u8>>())
        {
            let (reason, place) = fault.split_once('\n').unwrap_or((&fault, ""));
            let warning = Diagnostic::warning(
                format.span,
                format!("this format will stop the program: {reason}"),
            );
            self.report(
                warning.named("io-errors").with_help(format!("the fault is here:\n{place}")),
            );
        }
        for (specifier, known) in
            OPEN_VALUES.into_iter().filter(|_| io.statement == Statement::Open)
        {
            if let Some(value) = find(specifier)
                && let Some(text) = constant_text(value)
                && let word =
                    text.iter().filter_map(|&code| char::from_u32(code)).collect::<String>()
                && let word = word.trim_end().to_lowercase()
                && !known.contains(&&*word)
            {
                let (keyword, choices) = (specifier.keyword().to_uppercase(), known.join(", "));
                let message =
                    format!("this OPEN will fail, as {keyword}= must be one of {choices}");
                self.report(
                    Diagnostic::warning(value.span, message)
                        .named("io-errors")
                        .suggesting(&word, known.iter().copied()),
                );
            }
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
