//! The statements that open, divide and end constructs.

use super::{Context, Head};
use crate::ast::*;
use crate::cursor::{Cursor, Parsed, fail};

pub(crate) enum Opener {
    If(Expr),
    Do { terminal: Option<Label>, control: LoopControl },
    SelectCase(Expr),
    SelectType(Option<Name>, Expr),
    SelectRank(Option<Name>, Expr),
    Associate(Vec<(Name, Expr)>),
    Block,
    Where(Expr),
    Forall(ConcurrentHeader),
    Critical(Vec<Arg>),
    ChangeTeam(Vec<Arg>, Vec<CoarrayAssociation>),
    Type(TypeDef),
    Interface(Interface),
    Enum(Enum),
}

impl Opener {
    pub fn is_executable(&self) -> bool {
        !matches!(self, Opener::Type(_) | Opener::Interface(_) | Opener::Enum(_))
    }
}

pub(crate) enum Part {
    /// ELSE IF or ELSE.
    Else(Option<Expr>),
    ElseWhere(Option<Expr>),
    Case(Option<Vec<CaseValue>>),
    Type(TypeGuard),
    Rank(RankGuard),
}

impl Part {
    pub fn construct(&self) -> Construct {
        match self {
            Part::Else(_) => Construct::If,
            Part::ElseWhere(_) => Construct::Where,
            Part::Case(_) | Part::Type(_) | Part::Rank(_) => Construct::Select,
        }
    }
}

/// What an END statement ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Construct {
    If,
    Do,
    Select,
    Associate,
    Block,
    Where,
    Forall,
    Critical,
    Team,
    Type,
    Interface,
    Enum,
    Enumeration,
    /// With the keyword after END, which may be empty.
    Unit(&'static str),
}

const ENDS: &[(&str, Construct)] = &[
    ("if", Construct::If),
    ("do", Construct::Do),
    ("select", Construct::Select),
    ("associate", Construct::Associate),
    ("block data", Construct::Unit("block data")),
    ("block", Construct::Block),
    ("where", Construct::Where),
    ("forall", Construct::Forall),
    ("critical", Construct::Critical),
    ("team", Construct::Team),
    ("type", Construct::Type),
    ("interface", Construct::Interface),
    ("enumeration type", Construct::Enumeration),
    ("enum", Construct::Enum),
    ("subroutine", Construct::Unit("subroutine")),
    ("function", Construct::Unit("function")),
    ("program", Construct::Unit("program")),
    ("module", Construct::Unit("module")),
    ("submodule", Construct::Unit("submodule")),
    ("procedure", Construct::Unit("procedure")),
];

impl Construct {
    /// The keyword after END, in upper case.
    pub fn keyword(self) -> String {
        ENDS.iter().find(|(_, end)| *end == self).map_or("", |(word, _)| word).to_uppercase()
    }
}

fn open(opener: Opener) -> Head {
    Head::Open(Box::new(opener), None)
}

impl Cursor<'_> {
    pub(super) fn construct_statement(&mut self, context: Context) -> Parsed<Option<Head>> {
        if let Some(end) = self.end_statement(context)? {
            return Ok(Some(end));
        } else if let Some(part) = self.part(context)? {
            return Ok(Some(Head::Part(part, self.optional_name())));
        } else if self.keyword("contains") {
            return Ok(Some(Head::Contains));
        } else if self.keyword("if") {
            let condition = self.paren_expr()?;
            if self.attempt(|c| c.eat("then") && c.at_end()) {
                return Ok(Some(open(Opener::If(condition))));
            }
            return self.if_statement(condition).map(|kind| Some(Head::Simple(kind)));
        }
        let opens = |word| self.ahead(|c| c.keyword(word) && c.skip_brackets() && c.at_end());
        let (opens_where, opens_forall) = (opens("where"), opens("forall"));
        let opener = if self.at_do() && self.eat("do") {
            let terminal = self.when(self.peek().is_ascii_digit(), Self::label)?;
            Opener::Do { terminal, control: self.loop_control()? }
        } else if self.keyword("select case") {
            Opener::SelectCase(self.paren_expr()?)
        } else if self.keyword("select type") {
            self.parens(|c| Ok(Opener::SelectType(c.name_before(|c| c.eat("=>")), c.expr()?)))?
        } else if self.keyword("select rank") {
            self.parens(|c| Ok(Opener::SelectRank(c.name_before(|c| c.eat("=>")), c.expr()?)))?
        } else if self.keyword("associate") {
            Opener::Associate(self.paren_list(Self::association)?)
        } else if self.keyword("block") {
            Opener::Block
        } else if opens_where && self.eat("where") {
            Opener::Where(self.paren_expr()?)
        } else if opens_forall && self.eat("forall") {
            Opener::Forall(self.concurrent_header()?)
        } else if self.keyword("critical") {
            Opener::Critical(self.args()?)
        } else if self.keyword("change team") {
            self.change_team()?
        } else if self.attempt(|c| c.keyword("type") && c.peek() != b'(') {
            Opener::Type(self.type_header()?)
        } else if self.keyword("abstract interface") {
            Opener::Interface(empty_interface(true, None))
        } else if self.keyword("interface") {
            Opener::Interface(empty_interface(
                false,
                self.when(!self.at_end(), Self::generic_spec)?,
            ))
        } else if self.attempt(|c| c.keyword("enum") && c.eat(", bind")) {
            self.parens(|c| c.expect("c"))?;
            let definition = self.after("::", Self::name)?.map(empty_type);
            Opener::Enum(Enum { definition, is_ordered: false, enumerators: Vec::new() })
        } else if self.keyword("enumeration type") {
            let attrs = self.attributes()?;
            let definition = Some(TypeDef { attrs, ..empty_type(self.name()?) });
            Opener::Enum(Enum { definition, is_ordered: true, enumerators: Vec::new() })
        } else {
            return Ok(None);
        };
        Ok(Some(open(opener)))
    }

    /// What a statement with an error stands for, so that the rest of its construct raises no more.
    pub fn stand_in(mut self) -> Head {
        let name = self.construct_name();
        let span = self.statement_span();
        let blank = || Expr { kind: ExprKind::Logical { value: false, kind: None }, span };
        let opener = if self.at_assignment() {
            return Head::Skipped;
        } else if self.keyword("if") && self.text.ends_with(b"then") {
            Opener::If(blank())
        } else if self.at_do() && self.eat("do") {
            Opener::Do { terminal: self.label().ok(), control: LoopControl::Forever }
        } else if self.keyword("select case") {
            Opener::SelectCase(blank())
        } else if self.keyword("select type") {
            Opener::SelectType(None, blank())
        } else if self.keyword("select rank") {
            Opener::SelectRank(None, blank())
        } else if self.keyword("associate") {
            Opener::Associate(Vec::new())
        } else if self.keyword("interface") {
            Opener::Interface(empty_interface(false, None))
        } else if self.keyword("case") {
            return Head::Part(Part::Case(Some(Vec::new())), None);
        } else if self.keyword("type is") || self.keyword("class is") {
            return Head::Part(Part::Type(TypeGuard::Default), None);
        } else if self.keyword("type") && !matches!(self.peek(), b'(' | b'*') {
            Opener::Type(empty_type(Name { text: String::new(), span }))
        } else {
            return Head::Skipped;
        };
        Head::Open(Box::new(opener), name)
    }

    fn at_do(&self) -> bool {
        let is_type = self.rest().starts_with(b"double") && !self.at_name_equals();
        let words = ["do", "do while", "do concurrent"];
        !is_type && words.iter().any(|word| self.ahead(|c| c.keyword(word)))
    }

    fn end_statement(&mut self, context: Context) -> Parsed<Option<Head>> {
        let mut c = *self;
        if !c.eat("end") {
            return Ok(None);
        }
        let construct = if c.at_end() {
            Construct::Unit("")
        } else if context.in_block && c.keyword("block") {
            Construct::Block
        } else if let Some(construct) = c.keyword_in(ENDS) {
            construct
        } else {
            return Ok(None);
        };
        *self = c;
        let args = if construct == Construct::Team { self.args()? } else { Vec::new() };
        if construct == Construct::Interface && !self.at_end() {
            let spec = self.generic_spec()?;
            return Ok(Some(Head::End(construct, spec.as_name(), args)));
        }
        Ok(Some(Head::End(construct, self.optional_name(), args)))
    }

    fn part(&mut self, context: Context) -> Parsed<Option<Part>> {
        Ok(Some(if self.attempt(|c| c.keyword("else if") && c.peek() == b'(') {
            let condition = self.paren_expr()?;
            self.expect("then")?;
            Part::Else(Some(condition))
        } else if self.keyword("else where") {
            Part::ElseWhere(self.when(self.peek() == b'(', Self::paren_expr)?)
        } else if self.keyword("else") {
            Part::Else(None)
        } else if self.keyword("case default") {
            Part::Case(None)
        } else if self.keyword("case") {
            Part::Case(Some(self.paren_list(Self::case_value)?))
        } else if self.attempt(|c| context.in_select && c.keyword("type is") && c.peek() == b'(') {
            Part::Type(TypeGuard::TypeIs(self.parens(Self::bare_type_spec)?))
        } else if self.keyword("class is") {
            Part::Type(TypeGuard::ClassIs(self.parens(Self::derived_type_spec)?))
        } else if self.keyword("class default") {
            Part::Type(TypeGuard::Default)
        } else if self.keyword("rank default") {
            Part::Rank(RankGuard::Default)
        } else if self.eat("rank ( * )") {
            Part::Rank(RankGuard::AssumedSize)
        } else if self.keyword("rank") {
            Part::Rank(RankGuard::Rank(self.paren_expr()?))
        } else {
            return Ok(None);
        }))
    }

    fn case_value(&mut self) -> Parsed<CaseValue> {
        if self.eat(":") {
            return Ok(CaseValue::Range(None, Some(self.expr()?)));
        }
        let first = self.expr()?;
        Ok(match self.after(":", Self::optional_bound)? {
            Some(upper) => CaseValue::Range(Some(first), upper),
            None => CaseValue::Single(first),
        })
    }

    fn association(&mut self) -> Parsed<(Name, Expr)> {
        let name = self.name()?;
        self.expect("=>")?;
        Ok((name, self.expr()?))
    }

    fn change_team(&mut self) -> Parsed<Opener> {
        let mut args = Vec::new();
        let mut associations = Vec::new();
        for (arg, coarray) in self.paren_list(|c| {
            let arg = c.arg()?;
            let has_arrow = c.eat("=>");
            Ok((arg, c.when(has_arrow, Self::designator)?))
        })? {
            match (&arg.value, coarray) {
                (_, None) => args.push(arg),
                (
                    ArgValue::Expr(Expr { kind: ExprKind::Coindex { base, args }, .. }),
                    Some(coarray),
                ) if let Some(name) = base.as_name() => {
                    let cobounds = args.clone();
                    associations.push(CoarrayAssociation { name: name.clone(), cobounds, coarray });
                }
                _ => return fail(arg.span, "a name with cobounds must stand before `=>`"),
            }
        }
        Ok(Opener::ChangeTeam(args, associations))
    }

    fn loop_control(&mut self) -> Parsed<LoopControl> {
        self.eat(",");
        if self.at_end() {
            Ok(LoopControl::Forever)
        } else if self.attempt(|c| c.eat("while") && c.peek() == b'(') {
            self.paren_expr().map(LoopControl::While)
        } else if self.attempt(|c| c.eat("concurrent") && c.peek() == b'(') {
            let header = self.concurrent_header()?;
            let mut locality = Vec::new();
            while !self.at_end() {
                locality.push(self.locality()?);
            }
            Ok(LoopControl::Concurrent { header, locality })
        } else {
            self.loop_bounds(",").map(LoopControl::Counted)
        }
    }

    pub(super) fn concurrent_header(&mut self) -> Parsed<ConcurrentHeader> {
        self.parens(|c| {
            let type_spec = c.type_prefix()?;
            let mut controls = vec![c.loop_bounds(":")?];
            while c.attempt(|c| c.eat(",") && c.at_name_equals()) {
                controls.push(c.loop_bounds(":")?);
            }
            Ok(ConcurrentHeader { type_spec, controls, mask: c.after(",", Self::expr)? })
        })
    }

    fn locality(&mut self) -> Parsed<Locality> {
        if self.eat("local_init") {
            self.paren_list(Self::name).map(Locality::LocalInit)
        } else if self.eat("local") {
            self.paren_list(Self::name).map(Locality::Local)
        } else if self.eat("shared") {
            self.paren_list(Self::name).map(Locality::Shared)
        } else if self.eat("default ( none )") {
            Ok(Locality::DefaultNone)
        } else if self.eat("reduce") {
            self.parens(|c| {
                let op = c.reduction_identifier()?;
                c.expect(":")?;
                Ok(Locality::Reduce { op, variables: c.list(Self::name)? })
            })
        } else {
            self.expected("LOCAL, LOCAL_INIT, SHARED, REDUCE or DEFAULT(NONE)")
        }
    }

    /// An operator or a name, as it is spelt.
    pub fn reduction_identifier(&mut self) -> Parsed<Name> {
        if let Some(word) = self.dotted_word(self.at) {
            Ok(self.take_as_name(self.at + word.len() + 2))
        } else if matches!(self.peek(), b'+' | b'-' | b'*') {
            Ok(self.take_as_name(self.at + 1))
        } else {
            self.optional_name().map_or_else(|| self.expected("a reduction operator"), Ok)
        }
    }

    /// After TYPE (R727).
    fn type_header(&mut self) -> Parsed<TypeDef> {
        let attrs = self.attributes()?;
        let name = self.name()?;
        let params = if self.peek() == b'(' { self.paren_list(Self::name)? } else { Vec::new() };
        Ok(TypeDef { attrs, params, ..empty_type(name) })
    }
}

fn empty_interface(is_abstract: bool, generic: Option<GenericSpec>) -> Interface {
    Interface {
        is_abstract,
        generic,
        bodies: Vec::new(),
        procedures: Vec::new(),
        module_procedures: Vec::new(),
    }
}

fn empty_type(name: Name) -> TypeDef {
    TypeDef {
        name,
        attrs: Vec::new(),
        params: Vec::new(),
        sequence: false,
        private_components: false,
        components: Vec::new(),
        private_bindings: false,
        bindings: Vec::new(),
    }
}
