//! Specification statements other than declarations.

use super::declaration::ACCESS;
use crate::ast::*;
use crate::cursor::{Cursor, Parsed, fail};

type Rule = fn(&mut Cursor) -> Parsed<Spec>;

const RULES: &[(&str, Rule)] = &[
    ("use", |c| c.use_statement()),
    ("import", |c| c.import()),
    ("implicit none", |c| c.implicit_none()),
    ("implicit", |c| c.list(Cursor::implicit_rule).map(Spec::Implicit)),
    ("parameter", |c| c.named_constants().map(Spec::Parameter)),
    ("common", |c| c.groups(Cursor::common_group).map(Spec::Common)),
    ("namelist", |c| c.groups(Cursor::namelist_group).map(Spec::Namelist)),
    ("data", |c| c.groups(Cursor::data_set).map(Spec::Data)),
    ("equivalence", |c| c.list(|c| c.paren_list(Cursor::designator)).map(Spec::Equivalence)),
    ("generic", |c| c.generic().map(Spec::Generic)),
];

const IMPORT_KINDS: &[(&str, ImportKind)] =
    &[("only", ImportKind::Only), ("none", ImportKind::None), ("all", ImportKind::All)];

const FIXED_GENERICS: &[(&str, GenericKind)] = &[
    ("assignment ( = )", GenericKind::Assignment),
    ("operator ( .not. )", GenericKind::Not),
    ("read ( formatted )", GenericKind::ReadFormatted),
    ("read ( unformatted )", GenericKind::ReadUnformatted),
    ("write ( formatted )", GenericKind::WriteFormatted),
    ("write ( unformatted )", GenericKind::WriteUnformatted),
];

impl Cursor<'_> {
    pub(super) fn keyword_specification(&mut self) -> Parsed<Option<Spec>> {
        if let Some(rule) = self.keyword_in(RULES) {
            rule(self).map(Some)
        } else if let Some(access) = self.keyword_in(ACCESS) {
            self.eat("::");
            Ok(Some(Spec::Access { access, items: self.final_list(Self::generic_spec)? }))
        } else if self.attempt(|c| c.eat("pointer") && c.peek() == b'(') {
            Ok(Some(Spec::CrayPointer(self.list(|c| c.parens(Self::cray_pointer))?)))
        } else {
            self.attribute_statement()
        }
    }

    fn use_statement(&mut self) -> Parsed<Spec> {
        let intrinsic = self.after(",", |c| {
            c.expect_keyword(
                &[("intrinsic", true), ("non_intrinsic", false)],
                "INTRINSIC or NON_INTRINSIC",
            )
        })?;
        self.eat("::");
        let module = self.name()?;
        let only = self.eat(", only :");
        let items = if only {
            self.final_list(|c| c.use_item(false))?
        } else {
            self.after(",", |c| c.list(|c| c.use_item(true)))?.unwrap_or_default()
        };
        Ok(Spec::Use(Use { module, intrinsic, only, items }))
    }

    fn use_item(&mut self, must_rename: bool) -> Parsed<UseItem> {
        let first = self.generic_spec()?;
        match self.after("=>", Self::generic_spec)? {
            Some(remote) => Ok(UseItem { local: Some(first), remote }),
            None if must_rename => {
                fail(first.span, "a list without `only:` can only rename, with `=>`")
            }
            None => Ok(UseItem { local: None, remote: first }),
        }
    }

    fn import(&mut self) -> Parsed<Spec> {
        let kind = self.after(",", |c| c.expect_keyword(IMPORT_KINDS, "ONLY, NONE or ALL"))?;
        let names = match kind {
            None => {
                self.eat("::");
                self.final_list(Self::name)?
            }
            Some(ImportKind::Only) => {
                self.expect(":")?;
                self.list(Self::name)?
            }
            Some(_) => Vec::new(),
        };
        Ok(Spec::Import { kind: kind.unwrap_or(ImportKind::Plain), names })
    }

    fn implicit_none(&mut self) -> Parsed<Spec> {
        let is_external = self.optional_paren_list(|c| {
            c.expect_keyword(&[("type", false), ("external", true)], "TYPE or EXTERNAL")
        })?;
        let types = is_external.is_empty() || is_external.contains(&false);
        Ok(Spec::ImplicitNone { types, externals: is_external.contains(&true) })
    }

    fn implicit_rule(&mut self) -> Parsed<ImplicitRule> {
        let Some(type_spec) = self.implicit_type()? else { return self.expected("a type or NONE") };
        let letters = self.paren_list(|c| {
            let start = c.at;
            let first = c.letter()?;
            match c.after("-", Self::letter)?.unwrap_or(first) {
                last if last < first => fail(c.span_from(start), "these letters are out of order"),
                last => Ok((first, last)),
            }
        })?;
        Ok(ImplicitRule { type_spec, letters })
    }

    fn letter(&mut self) -> Parsed<u8> {
        let letter = self.peek();
        if !letter.is_ascii_lowercase() {
            return self.expected("a letter");
        }
        self.advance_to(self.at + 1);
        Ok(letter)
    }

    /// Old programs leave out the parentheses.
    fn named_constants(&mut self) -> Parsed<Vec<(Name, Expr)>> {
        if self.peek() == b'(' {
            self.paren_list(Self::named_constant)
        } else {
            self.list(Self::named_constant)
        }
    }

    fn named_constant(&mut self) -> Parsed<(Name, Expr)> {
        let name = self.name()?;
        self.expect("=")?;
        Ok((name, self.expr()?))
    }

    fn cray_pointer(&mut self) -> Parsed<(Name, Entity)> {
        let pointer = self.name()?;
        self.expect(",")?;
        Ok((pointer, self.shaped_name()?))
    }

    /// Groups up to the end of the statement, with optional commas between them.
    fn groups<T>(&mut self, group: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut groups = vec![group(self)?];
        while !self.at_end() {
            self.eat(",");
            groups.push(group(self)?);
        }
        Ok(groups)
    }

    /// A list that ends at the end of the statement or at the next `/name/`.
    fn group_members<T>(&mut self, member: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut members = vec![member(self)?];
        while !self.at_end() && self.peek() != b'/' && !self.ahead(|c| c.eat(", /")) {
            self.expect(",")?;
            members.push(member(self)?);
        }
        Ok(members)
    }

    fn common_group(&mut self) -> Parsed<CommonGroup> {
        let is_named = !self.eat("/ /") && self.peek() == b'/';
        let name = self.when(is_named, Self::slashed_name)?;
        Ok(CommonGroup { name, objects: self.group_members(Self::shaped_name)? })
    }

    fn namelist_group(&mut self) -> Parsed<NamelistGroup> {
        Ok(NamelistGroup { name: self.slashed_name()?, objects: self.group_members(Self::name)? })
    }

    fn data_set(&mut self) -> Parsed<DataSet> {
        let objects =
            self.list(|c| if c.peek() == b'(' { c.list_item() } else { c.designator() })?;
        Ok(DataSet { objects, values: self.data_values()? })
    }

    /// `/values/`
    pub(super) fn data_values(&mut self) -> Parsed<Vec<DataValue>> {
        self.expect("/")?;
        let values = self.list(|c| {
            let first = c.signed_primary()?;
            Ok(match c.after("*", Self::signed_primary)? {
                Some(value) => DataValue { repeat: Some(Box::new(first)), value },
                None => DataValue { repeat: None, value: first },
            })
        })?;
        if self.eat("/") { Ok(values) } else { self.expected("`,` or `/`") }
    }

    /// After GENERIC.
    pub(super) fn generic(&mut self) -> Parsed<Generic> {
        let access = self.after(",", |c| c.expect_keyword(ACCESS, "PUBLIC or PRIVATE"))?;
        self.expect("::")?;
        let spec = self.generic_spec()?;
        self.expect("=>")?;
        Ok(Generic { access, spec, specifics: self.list(Self::name)? })
    }

    pub(crate) fn generic_spec(&mut self) -> Parsed<GenericSpec> {
        let start = self.at;
        let kind = if let Some((_, kind)) = FIXED_GENERICS.iter().find(|(text, _)| self.eat(text)) {
            kind.clone()
        } else if self.eat("operator (") {
            let kind = if let Some((op, length)) = self.intrinsic_operator() {
                self.advance_to(self.at + length);
                GenericKind::Operator(op)
            } else if let Some(name) = self.defined_operator() {
                GenericKind::DefinedOperator(name.text)
            } else {
                return self.expected("an operator");
            };
            self.expect(")")?;
            kind
        } else {
            GenericKind::Name(self.name()?.text)
        };
        Ok(GenericSpec { kind, span: self.span_from(start) })
    }

    /// A statement in an enumeration (R761).
    pub fn enumerators(&mut self, take_values: bool) -> Parsed<Vec<(Name, Option<Expr>)>> {
        if !self.keyword("enumerator") {
            return self.expected("ENUMERATOR or END ENUM");
        }
        self.eat("::");
        self.list(|c| match (c.name()?, c.after("=", Self::expr)?) {
            (_, Some(value)) if !take_values => fail(
                value.span,
                "the enumerators of an ENUMERATION TYPE are numbered from 1, and take no values",
            ),
            enumerator => Ok(enumerator),
        })
    }

    /// A statement after the CONTAINS of a type (R748).
    pub fn bindings(&mut self) -> Parsed<Vec<Binding>> {
        if self.keyword("procedure") {
            let interface = self.when(self.peek() == b'(', |c| c.parens(Self::name))?;
            let attrs = self.attributes()?;
            self.list(|c| {
                let (name, target) = (c.name()?, c.after("=>", Self::name)?);
                Ok(Binding::Specific {
                    name,
                    interface: interface.clone(),
                    attrs: attrs.clone(),
                    target,
                })
            })
        } else if self.keyword("generic") {
            Ok(vec![Binding::Generic(self.generic()?)])
        } else if self.keyword("final") {
            self.eat("::");
            self.list(|c| c.name().map(Binding::Final))
        } else {
            self.expected("PROCEDURE, GENERIC, FINAL or END TYPE")
        }
    }
}
