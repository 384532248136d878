//! Type and procedure declarations, attributes and entities (clause 8).

use crate::ast::*;
use crate::cursor::{Cursor, Parsed, fail};

/// The attributes that are one word and also have a statement.
const PLAIN_ATTRIBUTES: &[(&str, AttrKind)] = &[
    ("allocatable", AttrKind::Allocatable),
    ("asynchronous", AttrKind::Asynchronous),
    ("automatic", AttrKind::Automatic),
    ("contiguous", AttrKind::Contiguous),
    ("external", AttrKind::External),
    ("intrinsic", AttrKind::Intrinsic),
    ("optional", AttrKind::Optional),
    ("pointer", AttrKind::Pointer),
    ("protected", AttrKind::Protected),
    ("save", AttrKind::Save),
    ("static", AttrKind::Save),
    ("target", AttrKind::Target),
    ("value", AttrKind::Value),
    ("volatile", AttrKind::Volatile),
];

const LIST_ONLY_ATTRIBUTES: &[(&str, AttrKind)] = &[
    ("abstract", AttrKind::Abstract),
    ("deferred", AttrKind::Deferred),
    ("kind", AttrKind::Kind),
    ("len", AttrKind::Len),
    ("non_overridable", AttrKind::NonOverridable),
    ("nopass", AttrKind::NoPass),
    ("parameter", AttrKind::Parameter),
];

pub(super) const ACCESS: &[(&str, Accessibility)] =
    &[("public", Accessibility::Public), ("private", Accessibility::Private)];

const INTENTS: &[(&str, Intent)] =
    &[("in out", Intent::InOut), ("in", Intent::In), ("out", Intent::Out)];

impl Cursor<'_> {
    /// A type or procedure declaration, if one starts here.
    pub fn declaration(&mut self) -> Parsed<Option<Spec>> {
        if self.keyword("procedure") {
            let interface = self.procedure_interface()?;
            let attrs = self.attributes()?;
            return Ok(Some(Spec::Procedure {
                interface,
                attrs,
                entities: self.list(Self::entity)?,
            }));
        }
        let Some(type_spec) = self.declaration_type()? else { return Ok(None) };
        let has_colons = self.has_ahead(b':');
        if !has_colons && matches!(type_spec.kind, TypeSpecKind::Character { .. }) {
            self.eat(",");
        }
        let attrs = self.attributes()?;
        let entities = self.list(Self::entity)?;
        let has_equals = |entity: &&Entity| matches!(entity.init, Some(Initializer::Value(_)));
        if !has_colons && let Some(entity) = entities.iter().find(has_equals) {
            return fail(entity.name.span, "a declaration with an initial value needs `::`");
        }
        Ok(Some(Spec::Declaration { type_spec, attrs, entities }))
    }

    fn procedure_interface(&mut self) -> Parsed<ProcedureInterface> {
        if self.peek() != b'(' || self.eat("( )") {
            return Ok(ProcedureInterface::None);
        }
        self.parens(|c| {
            let mut typed = *c;
            match typed.declaration_type()? {
                Some(type_spec) if typed.peek() == b')' && !c.ahead(|c| c.eat("byte")) => {
                    *c = typed;
                    Ok(ProcedureInterface::Type(type_spec))
                }
                _ => c.name().map(ProcedureInterface::Name),
            }
        })
    }

    /// `[[, attr]... ::]`
    pub(super) fn attributes(&mut self) -> Parsed<Vec<Attr>> {
        let mut attrs = Vec::new();
        while self.eat(",") {
            let start = self.at;
            attrs.push(Attr { kind: self.attribute()?, span: self.span_from(start) });
        }
        if !self.eat("::") && !attrs.is_empty() {
            return self.expected("`::`");
        }
        Ok(attrs)
    }

    fn attribute(&mut self) -> Parsed<AttrKind> {
        if self.keyword("dimension") {
            self.array_spec().map(AttrKind::Dimension)
        } else if self.keyword("codimension") {
            self.coarray_spec().map(AttrKind::Codimension)
        } else if self.keyword("rank") {
            self.paren_expr().map(|rank| AttrKind::Dimension(ArraySpec::Rank(rank)))
        } else if self.keyword("extends") {
            self.parens(Self::name).map(AttrKind::Extends)
        } else if self.keyword("pass") {
            self.when(self.peek() == b'(', |c| c.parens(Self::name)).map(AttrKind::Pass)
        } else if let Some(access) = self.keyword_in(ACCESS) {
            Ok(AttrKind::Access(access))
        } else if let Some(kind) = self.keyword_in(LIST_ONLY_ATTRIBUTES) {
            Ok(kind)
        } else if let Some(memory) = self.memory_attribute() {
            Ok(AttrKind::Memory(memory))
        } else {
            self.statement_attribute()?.map_or_else(|| self.expected("an attribute"), Ok)
        }
    }

    /// An attribute that is written alike in a list and as a statement.
    fn statement_attribute(&mut self) -> Parsed<Option<AttrKind>> {
        if self.keyword("intent") {
            let intent = self.parens(|c| c.expect_keyword(INTENTS, "IN, OUT or INOUT"))?;
            Ok(Some(AttrKind::Intent(intent)))
        } else if let Some(bind) = self.bind()? {
            Ok(Some(AttrKind::Bind(bind)))
        } else {
            Ok(self.keyword_in(PLAIN_ATTRIBUTES))
        }
    }

    pub(super) fn attribute_statement(&mut self) -> Parsed<Option<Spec>> {
        let start = self.at;
        let kind = if self.keyword("dimension") {
            AttrKind::Dimension(ArraySpec::Dimensions(Vec::new()))
        } else if self.keyword("codimension") {
            AttrKind::Codimension(Vec::new())
        } else if let Some(kind) = self.cuda_attribute_statement()? {
            kind
        } else if let Some(kind) = self.statement_attribute()? {
            kind
        } else {
            return Ok(None);
        };
        let attr = Attr { kind, span: self.span_from(start) };
        let (mut entities, mut common_blocks) = (Vec::new(), Vec::new());
        if !(matches!(attr.kind, AttrKind::Save) && self.at_end()) {
            self.eat("::");
            self.list(|c| {
                if c.peek() == b'/' && matches!(attr.kind, AttrKind::Save | AttrKind::Bind(_)) {
                    common_blocks.push(c.slashed_name()?);
                    return Ok(());
                }
                let entity = c.shaped_name()?;
                if matches!(attr.kind, AttrKind::Dimension(_)) && entity.shape.is_none() {
                    return c.expected("the bounds of an array");
                }
                entities.push(entity);
                Ok(())
            })?;
        }
        Ok(Some(Spec::Attribute { attr, entities, common_blocks }))
    }

    /// `/name/`
    pub fn slashed_name(&mut self) -> Parsed<Name> {
        self.expect("/")?;
        let name = self.name()?;
        self.expect("/")?;
        Ok(name)
    }

    pub(super) fn bind(&mut self) -> Parsed<Option<Bind>> {
        let start = self.at;
        self.after("bind (", |c| {
            c.expect("c")?;
            let name = c.after(", name =", Self::expr)?;
            c.expect(")")?;
            Ok(Bind { name, span: c.span_from(start) })
        })
    }

    /// An entity without length or initial value.
    pub fn shaped_name(&mut self) -> Parsed<Entity> {
        let start = self.at;
        let is_filler = self.dec_structures && self.eat(crate::structure::FILL);
        let name = if is_filler { self.name_from(start) } else { self.name()? };
        let shape = self.when(self.peek() == b'(', Self::array_spec)?;
        let coshape = self.when(self.peek() == b'[', Self::coarray_spec)?;
        Ok(Entity { name, shape, coshape, length: None, init: None })
    }

    fn entity(&mut self) -> Parsed<Entity> {
        let mut entity = self.shaped_name()?;
        entity.length = self.star_length()?;
        if entity.shape.is_none() && self.peek() == b'(' {
            entity.shape = Some(self.array_spec()?);
        }
        entity.init = if self.eat("=>") {
            Some(Initializer::Pointer(self.expr()?))
        } else if self.eat("=") {
            Some(Initializer::Value(self.expr()?))
        } else {
            self.when(self.peek() == b'/', Self::data_values)?.map(Initializer::Data)
        };
        Ok(entity)
    }

    fn array_spec(&mut self) -> Parsed<ArraySpec> {
        if self.eat("( .. )") {
            return Ok(ArraySpec::AssumedRank);
        }
        self.paren_list(Self::dimension).map(ArraySpec::Dimensions)
    }

    fn coarray_spec(&mut self) -> Parsed<Vec<Dimension>> {
        self.expect("[")?;
        let dimensions = self.list(Self::dimension)?;
        self.expect("]")?;
        Ok(dimensions)
    }

    fn dimension(&mut self) -> Parsed<Dimension> {
        let start = self.at;
        let (lower, upper) = if self.eat("*") {
            (None, UpperBound::Star)
        } else if self.eat(":") {
            (None, UpperBound::Colon)
        } else {
            let first = self.expr()?;
            if !self.eat(":") {
                (None, UpperBound::Expr(first))
            } else if self.eat("*") {
                (Some(first), UpperBound::Star)
            } else {
                (Some(first), self.optional_bound()?.map_or(UpperBound::Colon, UpperBound::Expr))
            }
        };
        Ok(Dimension { lower, upper, span: self.span_from(start) })
    }
}
