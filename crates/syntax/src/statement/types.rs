//! Type specifiers (R702, R703).

use crate::ast::{KindSelector, Length, TypeSpec, TypeSpecKind};
use crate::cursor::{Cursor, Parsed, fail};

type WithKind = fn(Option<KindSelector>) -> TypeSpecKind;

const NUMERIC_AND_LOGICAL: &[(&str, WithKind)] = &[
    ("integer", TypeSpecKind::Integer),
    ("real", TypeSpecKind::Real),
    ("complex", TypeSpecKind::Complex),
    ("logical", TypeSpecKind::Logical),
];

const WITHOUT_SELECTOR: &[(&str, TypeSpecKind)] = &[
    ("double precision", TypeSpecKind::DoublePrecision),
    ("double complex", TypeSpecKind::DoubleComplex),
];

impl Cursor<'_> {
    /// The type that starts a declaration, if one stands here.
    pub fn declaration_type(&mut self) -> Parsed<Option<TypeSpec>> {
        self.type_spec(true)
    }

    /// In IMPLICIT, the last parentheses hold letters rather than a selector.
    pub(super) fn implicit_type(&mut self) -> Parsed<Option<TypeSpec>> {
        self.type_spec(self.ahead(|c| c.skip_name() && c.skip_brackets() && c.peek() == b'('))
    }

    fn type_spec(&mut self, paren_selector: bool) -> Parsed<Option<TypeSpec>> {
        let start = self.at;
        let kind = if let Some(kind) = self.intrinsic_type(paren_selector)? {
            kind
        } else if self.keyword("byte") {
            TypeSpecKind::Integer(Some(KindSelector::Bytes(1)))
        } else if let is_class = self.peek() == b'c'
            && (self.eat("typeof (") || self.eat("classof ("))
        {
            let model = Box::new(self.designator()?);
            self.expect(")")?;
            TypeSpecKind::Like { model, is_class }
        } else if self.eat("type ( * )") {
            TypeSpecKind::AssumedType
        } else if self.eat("class ( * )") {
            TypeSpecKind::Unlimited
        } else if self.attempt(|c| c.eat("type") && c.peek() == b'(') {
            self.parens(Self::bare_type_spec)?.kind
        } else if self.attempt(|c| c.eat("class") && c.peek() == b'(') {
            self.parens(|c| Ok(TypeSpecKind::Class { name: c.name()?, params: c.args()? }))?
        } else {
            return Ok(None);
        };
        Ok(Some(TypeSpec { kind, span: self.span_from(start) }))
    }

    /// An intrinsic type, or a derived type without `type(...)` around it.
    pub fn bare_type_spec(&mut self) -> Parsed<TypeSpec> {
        let mut c = *self;
        match c.intrinsic_type(true)? {
            // In fixed form, the keyword may be the start of a type's name.
            Some(kind) if matches!(c.peek(), b')' | b':' | b',') => {
                let span = c.span_from(self.at);
                *self = c;
                Ok(TypeSpec { kind, span })
            }
            _ => self.derived_type_spec(),
        }
    }

    pub(super) fn derived_type_spec(&mut self) -> Parsed<TypeSpec> {
        let start = self.at;
        let kind = TypeSpecKind::Type { name: self.name()?, params: self.args()? };
        Ok(TypeSpec { kind, span: self.span_from(start) })
    }

    pub fn at_type_prefix(&self) -> bool {
        self.ahead(|c| {
            if c.eat("double precision") || c.eat("double complex") || c.skip_name() {
                c.attempt(|c| c.eat("*") && (c.peek() == b'(' || c.digits("").is_ok()));
                c.skip_brackets();
                return c.eat("::");
            }
            false
        })
    }

    /// Reads `type ::`, if that stands here.
    pub fn type_prefix(&mut self) -> Parsed<Option<TypeSpec>> {
        self.when(self.at_type_prefix(), |c| {
            let type_spec = c.bare_type_spec()?;
            c.expect("::")?;
            Ok(type_spec)
        })
    }

    fn intrinsic_type(&mut self, paren_selector: bool) -> Parsed<Option<TypeSpecKind>> {
        if let Some(with_kind) = self.keyword_in(NUMERIC_AND_LOGICAL) {
            let selector = match self.peek() {
                b'*' if self.eat("*") => Some(self.byte_size()?),
                b'(' if paren_selector => Some(self.parens(|c| {
                    c.eat_specifier("kind");
                    c.expr().map(KindSelector::Kind)
                })?),
                _ => None,
            };
            Ok(Some(with_kind(selector)))
        } else if self.keyword("character") {
            if paren_selector && self.peek() == b'(' {
                return self.parens(Self::character_selector).map(Some);
            }
            Ok(Some(TypeSpecKind::Character { length: self.star_length()?, kind: None }))
        } else {
            Ok(self.keyword_in(WITHOUT_SELECTOR))
        }
    }

    /// After `*`.
    pub(super) fn byte_size(&mut self) -> Parsed<KindSelector> {
        let (size, span) = self.digits("a size in bytes")?;
        u32::try_from(size)
            .map(KindSelector::Bytes)
            .or_else(|_| fail(span, "no type has this size"))
    }

    /// R721, inside the parentheses.
    fn character_selector(&mut self) -> Parsed<TypeSpecKind> {
        let (mut length, mut kind) = (None, None);
        self.list(|c| {
            let start = c.at;
            let is_kind = c.eat_specifier("kind") || (!c.eat_specifier("len") && length.is_some());
            let repeated = match is_kind {
                true => kind.replace(c.expr()?).is_some(),
                false => length.replace(c.length()?).is_some(),
            };
            if repeated {
                fail(c.span_from(start), "this parameter is given twice")
            } else {
                Ok(())
            }
        })?;
        Ok(TypeSpecKind::Character { length, kind })
    }

    fn length(&mut self) -> Parsed<Length> {
        if self.eat("*") {
            Ok(Length::Assumed)
        } else if self.eat(":") {
            Ok(Length::Deferred)
        } else {
            self.expr().map(Length::Expr)
        }
    }

    /// `*8` or `*(length)`, if that stands here.
    pub(super) fn star_length(&mut self) -> Parsed<Option<Length>> {
        self.after("*", |c| match c.peek() {
            b'(' => c.parens(Self::length),
            _ => c.plain_integer("a length").map(Length::Expr),
        })
    }
}
