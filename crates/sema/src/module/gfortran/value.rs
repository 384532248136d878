//! Constants and specification expressions. Each starts with its form, type and rank.

use super::Importer;
use super::text::{Node, Read, unknown_form};
use crate::constant::element_count;
use crate::fold::LARGEST_BYTES;
use crate::prelude::*;

fn too_involved<T>() -> Read<T> {
    Err("an expression in its declaration is of a kind that is not read".into())
}

impl Importer<'_, '_> {
    /// The value of a named constant, or the initialiser of a component.
    pub(super) fn value_of(&mut self, object: &Object, node: &Node) -> Read<Expr> {
        let kind = if node.at(0)?.is("NULL") && object.indirection != Indirection::Direct {
            ExprKind::Null
        } else {
            ExprKind::Constant(self.constant_for(object, node)?)
        };
        Ok(Expr { kind, ty: object.ty, rank: object.shape.rank(), span: Span::default() })
    }

    fn constant_for(&mut self, object: &Object, node: &Node) -> Read<Constant> {
        let (Some((lower, extents)), Indirection::Direct) =
            (object.shape.constant_bounds(), object.indirection)
        else {
            return too_involved();
        };
        let mut elements = Elements::default();
        let copies = if node.at(0)?.is("ARRAY") { 1 } else { element_count(&extents) };
        self.add_elements(&mut elements, object, node, copies)?;
        if elements.count() != element_count(&extents) {
            return too_involved();
        }
        let length = object.constant_length().unwrap_or(0);
        Ok(Constant::array(extents, length, elements).with_lower_bounds(lower))
    }

    fn add_elements(
        &mut self,
        to: &mut Elements,
        object: &Object,
        node: &Node,
        copies: u64,
    ) -> Read<()> {
        if !node.at(0)?.is("ARRAY") {
            let scalar = self.scalar(object.ty, node)?;
            let fitted = match object.length {
                Some(Length::Constant(length))
                    if length.saturating_mul(to.count() + 1) > LARGEST_BYTES =>
                {
                    return Err(format!("its value has more than {LARGEST_BYTES} characters"));
                }
                Some(Length::Constant(length)) => scalar.with_length(length),
                _ => scalar,
            };
            to.push(fitted, copies);
            return Ok(());
        }
        node.at(3)?.items().iter().try_for_each(|item| match item.items() {
            [value, implied_do] if implied_do.items().is_empty() => {
                self.add_elements(to, object, value, 1)
            }
            _ => too_involved(),
        })
    }

    fn scalar(&mut self, ty: Type, node: &Node) -> Read<Scalar> {
        let is_constant = node.at(0)?.is("CONSTANT");
        let field = |position| node.at(position)?.text();
        Ok(match ty {
            Type::Derived(id) if node.at(0)?.is("STRUCTURE") => self.structure(id, node.at(3)?)?,
            _ if !is_constant => return too_involved(),
            Type::Integer(_) => Scalar::Integer(field(3)?.parse().or_else(|_| unknown_form())?),
            Type::Logical(_) => Scalar::logical(node.at(3)?.number()? != 0),
            Type::Real(kind) => Scalar::Real(real(kind, field(3)?)?),
            Type::Complex(kind) => Scalar::Complex(real(kind, field(3)?)?, real(kind, field(4)?)?),
            Type::Character(_) => Scalar::Text(unescaped(field(4)?)?.into()),
            _ => return too_involved(),
        })
    }

    fn structure(&mut self, id: DerivedId, values: &Node) -> Read<Scalar> {
        self.finish_type(Type::Derived(id))?;
        let components = self.analyser.program.derived_types[id].components.clone();
        if components.len() != values.items().len() {
            return unknown_form();
        }
        let values = components.iter().zip(values.items()).map(|(component, item)| {
            let value = item.at(0)?;
            let is_missing = value.items().is_empty() || value.at(0)?.is("NULL");
            (!is_missing).then(|| self.constant_for(&component.object, value)).transpose()
        });
        Ok(Scalar::Structure(values.collect::<Read<_>>()?))
    }

    /// A bound or a length.
    pub(super) fn expression(&mut self, node: &Node) -> Read<Expr> {
        let span = Span::default();
        let checked = |result: Res<Expr>| result.or_else(|_| too_involved());
        match node.at(0)?.text()? {
            "CONSTANT" => {
                let ty = self.ty(node.at(1)?)?;
                Ok(Expr::scalar(self.scalar(ty, node)?, ty, span))
            }
            "VARIABLE" => {
                let is_whole = |part: &Node| part.at(1).is_ok_and(|how| how.has("FULL"));
                let number = node.at(3)?.number()?;
                let parts = node.at(4)?.items();
                if !parts.iter().all(is_whole) || self.file.symbol(number)?.value.is_some() {
                    return too_involved();
                }
                let id = self.variable(number)?;
                Ok(self.analyser.variable_expr(id, span))
            }
            "OP" => {
                let left = self.expression(node.at(4)?)?;
                let op = match node.at(3)?.text()? {
                    "PARENTHESES" | "UPLUS" => return Ok(left),
                    "UMINUS" => {
                        let ty = left.ty;
                        let negated = ExprKind::Unary(UnaryOp::Negate, Box::new(left));
                        return checked(self.analyser.build(ty, 0, span, negated));
                    }
                    "PLUS" => BinaryOp::Add,
                    "MINUS" => BinaryOp::Subtract,
                    "TIMES" => BinaryOp::Multiply,
                    "DIVIDE" => BinaryOp::Divide,
                    "POWER" => BinaryOp::Power,
                    _ => return too_involved(),
                };
                let right = self.expression(node.at(5)?)?;
                checked(self.analyser.operation(op, left, right, span))
            }
            "FUNCTION" => self.intrinsic_reference(node),
            _ => too_involved(),
        }
    }

    fn intrinsic_reference(&mut self, node: &Node) -> Read<Expr> {
        const INQUIRIES: [&str; 7] = ["size", "len", "len_trim", "max", "min", "abs", "mod"];
        let name = if node.at(6)?.number()? == 0 { node.at(7)?.text()? } else { "" };
        let mut arguments = Vec::new();
        for argument in node.at(4)?.items() {
            let value = argument.at(1)?;
            arguments
                .push((!value.items().is_empty()).then(|| self.expression(value)).transpose()?);
        }
        arguments.truncate(arguments.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        let Some(mut arguments) = arguments.into_iter().collect::<Option<Vec<_>>>() else {
            return too_involved();
        };
        // Bounds and lengths may be of any integer kind.
        if name.starts_with("__convert_i") && matches!(self.ty(node.at(1)?)?, Type::Integer(_)) {
            return arguments.pop().map_or_else(unknown_form, Ok);
        }
        let is_assumed_size = |value: &Expr| self.analyser.program.is_assumed_size(value);
        if !INQUIRIES.contains(&name) || arguments.iter().any(is_assumed_size) {
            return too_involved();
        }
        let actuals = arguments.into_iter().map(Into::into).collect();
        self.analyser.intrinsic_function(name, actuals, Span::default()).or_else(|_| too_involved())
    }
}

/// Reads hexadecimal digits and a power of sixteen, as in `-0.18@1`.
fn real(kind: Kind, text: &str) -> Read<Float> {
    let (sign, magnitude) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let spelled = match magnitude.split_once('@') {
        _ if text.contains("Inf") => format!("{}inf", if text.contains("-@") { "-" } else { sign }),
        _ if text.contains("NaN") => "nan".into(),
        Some((digits, power)) => {
            let power: i32 = power.parse().or_else(|_| unknown_form())?;
            format!("{sign}0x{digits}p{}", 4 * i64::from(power))
        }
        None => return unknown_form(),
    };
    Float::parse(16, &spelled).map_or_else(unknown_form, |value| Ok(value.convert(kind)))
}

/// A backslash is doubled, or starts `\U` and eight hexadecimal digits.
fn unescaped(mut text: &str) -> Read<Vec<u32>> {
    let mut codes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        codes.extend(plain.chars().map(u32::from));
        let (code, length) = match escape.get(1..9).map(|digits| u32::from_str_radix(digits, 16)) {
            _ if escape.starts_with('\\') => (u32::from(b'\\'), 1),
            Some(Ok(code)) => (code, 9),
            _ => return unknown_form(),
        };
        codes.push(code);
        text = &escape[length..];
    }
    codes.extend(text.chars().map(u32::from));
    Ok(codes)
}
