//! The order of statements, and what `-std=` rules out.

use crate::prelude::*;
use crate::stmt::inner_blocks;
use ast::{AttrKind, KindSelector, Spec, StmtKind as Syntax, TypeSpecKind, UnitKind};

/// A standard, by its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standard(pub u16);

/// When a feature was in the language.
#[derive(Clone, Copy)]
enum Era {
    Since(u16),
    /// The first standard without it.
    Until(u16),
    Never,
}
use Era::{Never, Since, Until};

type Feature = Option<(&'static str, Era)>;

impl<'a> Analyser<'a> {
    pub fn allows_extensions(&self) -> bool {
        self.options.standard.is_none()
    }

    /// Of what the standard forbids, but does no harm: a warning, or under `-std=` an error.
    pub fn breach(&self, span: Span, message: String) -> Diagnostic {
        match self.allows_extensions() {
            true => Diagnostic::warning(span, message),
            false => Diagnostic::error(span, message),
        }
    }

    pub fn require_since(&self, span: Span, what: &str, year: u16) {
        self.require(span, Some((what, Since(year))));
    }

    pub fn require_extension(&self, span: Span, what: &str) {
        self.require(span, Some((what, Never)));
    }

    fn require(&self, span: Span, feature: Option<(&str, Era)>) {
        let (Some(Standard(chosen)), Some((what, era))) = (self.options.standard, feature) else {
            return;
        };
        let name = |year: u16| if year == 1995 { 95 } else { year };
        let why = match era {
            _ if self.in_intrinsic_module() => return,
            Since(year) if year > chosen => format!("is from Fortran {year}"),
            Until(year) if year <= chosen => format!("was deleted in Fortran {}", name(year)),
            Never => "is an extension".into(),
            _ => return,
        };
        self.error(span, format!("{what} {why}, so `-std=f{}` does not allow it", name(chosen)));
    }

    pub(super) fn check_syntax(&self, file: &ast::File) {
        for &ast::LaterSyntax { span, what, year } in &file.later_syntax {
            self.require_since(span, what, year);
        }
    }

    pub(super) fn check_form(&self, unit: &'a ast::Unit) {
        match &unit.kind {
            UnitKind::Submodule { .. } => {
                self.require(unit.span, Some(("a submodule", Since(2008))))
            }
            UnitKind::Subroutine(signature) | UnitKind::Function(signature) => {
                signature
                    .bind
                    .iter()
                    .for_each(|bind| self.require(bind.span, Some(("BIND(C)", Since(2003)))));
                signature
                    .result_type
                    .iter()
                    .for_each(|type_spec| self.require(type_spec.span, type_feature(type_spec)));
                let is_impure = signature.prefixes.contains(&ast::Prefix::Impure);
                self.require(unit.span, is_impure.then_some(("IMPURE", Since(2008))));
                let is_simple = signature.prefixes.contains(&ast::Prefix::Simple);
                self.require(unit.span, is_simple.then_some(("SIMPLE", Since(2023))));
                if is_simple && (is_impure || signature.prefixes.contains(&ast::Prefix::Pure)) {
                    self.error(unit.span, "SIMPLE cannot stand with PURE or IMPURE");
                }
            }
            _ => {}
        }
        self.check_order(&unit.body);
        if self.options.standard.is_some() {
            self.check_statements(&unit.body);
        }
        let is_host = !matches!(unit.kind, UnitKind::Module | UnitKind::Submodule { .. });
        for inner in &unit.contains {
            if let Some(nested) = inner.contains.first().filter(|_| is_host) {
                let error =
                    Diagnostic::error(nested.span, "an internal procedure cannot contain another");
                self.report(
                    error.with_help("put it after the END of this one, which can still call it"),
                );
            }
            self.check_form(inner);
        }
    }

    fn check_order(&self, body: &[ast::Stmt]) {
        let mut first_implicit = None;
        let mut first_declaration = None;
        for statement in body {
            let Syntax::Spec(spec) = &statement.kind else { continue };
            let (message, earlier) = match **spec {
                Spec::Use(_) => (
                    "USE must come before IMPLICIT and all declarations",
                    first_implicit.or(first_declaration),
                ),
                Spec::ImplicitNone { .. } => {
                    first_implicit.get_or_insert(statement.span);
                    ("IMPLICIT NONE must come before all declarations", first_declaration)
                }
                Spec::Declaration { .. } | Spec::Type(_) => {
                    first_declaration.get_or_insert(statement.span);
                    continue;
                }
                _ => continue,
            };
            if let Some(earlier) = earlier {
                self.report(
                    Diagnostic::error(statement.span, message)
                        .with_label(earlier, "move it above this"),
                );
            }
        }
    }

    fn check_statements(&self, block: &'a [ast::Stmt]) {
        for statement in block {
            self.require(statement.span, statement_feature(&statement.kind));
            if let Syntax::Spec(spec) = &statement.kind {
                self.check_spec(spec, statement.span);
            }
            inner_blocks(&statement.kind)
                .into_iter()
                .for_each(|inner| self.check_statements(inner));
        }
    }

    fn check_spec(&self, spec: &'a Spec, span: Span) {
        let check_attributes = |attrs: &[ast::Attr]| {
            attrs.iter().for_each(|attr| self.require(attr.span, attribute_feature(&attr.kind)))
        };
        let text = self.sources.text(span);
        // A statement that a macro gives has the text of the macro's name.
        let has_parenthesis = text.contains(&b'(');
        let starts_with = |word: &[u8]| {
            text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        let feature = match spec {
            Spec::Import { .. } => Some(("IMPORT", Since(2003))),
            Spec::ImplicitNone { externals: true, .. } => {
                Some(("IMPLICIT NONE (EXTERNAL)", Since(2018)))
            }
            Spec::ImplicitNone { .. } if starts_with(b"implicit") && has_parenthesis => {
                Some(("IMPLICIT NONE (TYPE)", Since(2018)))
            }
            Spec::Parameter(_) if starts_with(b"parameter") && !has_parenthesis => {
                Some(("PARAMETER without parentheses", Never))
            }
            Spec::Procedure { .. } => Some(("a PROCEDURE declaration", Since(2003))),
            Spec::Enum(ast::Enum { definition: Some(_), .. }) => {
                Some(("an enumeration that is a type", Since(2023)))
            }
            Spec::Enum(_) => Some(("ENUM", Since(2003))),
            Spec::Generic(_) => Some(("the GENERIC statement", Since(2018))),
            Spec::Attribute { attr, .. } => attribute_feature(&attr.kind),
            Spec::Declaration { type_spec, attrs, entities } => {
                self.require(type_spec.span, type_feature(type_spec));
                if starts_with(b"type") && is_intrinsic(&type_spec.kind) {
                    self.require_since(type_spec.span, "an intrinsic type in TYPE( )", 2008);
                }
                check_attributes(attrs);
                entities.iter().find_map(|entity| match entity {
                    ast::Entity { init: Some(ast::Initializer::Data(_)), .. } => {
                        Some(("a value between slashes", Never))
                    }
                    ast::Entity { shape: Some(ast::ArraySpec::AssumedRank), .. } => {
                        Some(("assumed rank", Since(2018)))
                    }
                    _ => None,
                })
            }
            Spec::Type(definition) => {
                check_attributes(&definition.attrs);
                for components in &definition.components {
                    check_attributes(&components.attrs);
                    match &components.typing {
                        ast::Typing::Data(spec) => self.require(spec.span, type_feature(spec)),
                        ast::Typing::Union(_) => {}
                        ast::Typing::Procedure(_) => {
                            self.require(span, Some(("a procedure component", Since(2003))));
                        }
                    }
                }
                (!definition.bindings.is_empty()).then_some(("a type-bound procedure", Since(2003)))
            }
            Spec::Interface(interface) => {
                interface.bodies.iter().for_each(|body| self.check_form(body));
                interface.is_abstract.then_some(("an abstract interface", Since(2003)))
            }
            _ => None,
        };
        self.require(span, feature);
    }

    /// Those that only types show.
    pub(super) fn check_extensions(&self, node: Node, procedure: &Procedure) {
        if self.options.standard.is_none() {
            return;
        } else if let Node::Stmt(statement) = node {
            self.check_standard_of_statement(statement, procedure);
        }
        let library = |call: &LibraryCall| {
            let row = &ferrotran_abi::library::PROCEDURES[usize::from(call.row)];
            (!row.standard && !self.options.all_intrinsics)
                .then_some(("this intrinsic procedure", Never))
        };
        match node {
            Node::Stmt(Stmt { kind, span }) => self.require(*span, match kind {
                StmtKind::Do(do_loop) if matches!(&do_loop.kind, LoopKind::Counted(control) if matches!(control.start.ty, Type::Real(_))) => {
                    Some(("a real DO variable", Until(1995)))
                }
                StmtKind::Library(call) => library(call),
                _ => None,
            }),
            Node::Expr(Expr { kind: ExprKind::Library(call), span, .. }) => self.require(*span, library(call)),
            _ => {}
        }
    }
}

fn is_intrinsic(kind: &TypeSpecKind) -> bool {
    use TypeSpecKind::*;
    matches!(
        kind,
        Integer(_) | Real(_) | Complex(_) | Logical(_) | Character { .. } | DoublePrecision
    )
}

fn type_feature(spec: &ast::TypeSpec) -> Feature {
    use TypeSpecKind::*;
    Some(match &spec.kind {
        Integer(kind) | Real(kind) | Complex(kind) | Logical(kind)
            if matches!(kind, Some(KindSelector::Bytes(_))) =>
        {
            ("a size in bytes, as in REAL*8,", Never)
        }
        DoubleComplex => ("DOUBLE COMPLEX", Never),
        Character { length: Some(ast::Length::Deferred), .. } => ("a deferred length", Since(2003)),
        Class { .. } | Unlimited => ("CLASS", Since(2003)),
        AssumedType => ("TYPE(*)", Since(2018)),
        _ => return None,
    })
}

fn attribute_feature(kind: &AttrKind) -> Feature {
    Some(match kind {
        AttrKind::Abstract => ("ABSTRACT", Since(2003)),
        AttrKind::Asynchronous => ("ASYNCHRONOUS", Since(2003)),
        AttrKind::Bind(_) => ("BIND(C)", Since(2003)),
        AttrKind::Extends(_) => ("EXTENDS", Since(2003)),
        AttrKind::Protected => ("PROTECTED", Since(2003)),
        AttrKind::Value => ("VALUE", Since(2003)),
        AttrKind::Volatile => ("VOLATILE", Since(2003)),
        AttrKind::Contiguous => ("CONTIGUOUS", Since(2008)),
        AttrKind::Dimension(ast::ArraySpec::AssumedRank) => ("assumed rank", Since(2018)),
        AttrKind::Dimension(ast::ArraySpec::Rank(_)) => ("RANK", Since(2023)),
        AttrKind::Automatic => ("AUTOMATIC", Never),
        _ => return None,
    })
}

fn statement_feature(kind: &Syntax) -> Feature {
    Some(match kind {
        Syntax::Pause(_) => ("PAUSE", Until(1995)),
        Syntax::AssignLabel { .. } => ("ASSIGN", Until(1995)),
        Syntax::AssignedGoto { .. } => ("the assigned GO TO", Until(1995)),
        Syntax::ArithmeticIf { .. } => ("the arithmetic IF", Until(2018)),
        Syntax::Associate { .. } => ("ASSOCIATE", Since(2003)),
        Syntax::SelectType(_) => ("SELECT TYPE", Since(2003)),
        Syntax::Block { .. } => ("BLOCK", Since(2008)),
        Syntax::Stop { is_error: true, .. } => ("ERROR STOP", Since(2008)),
        Syntax::SelectRank(_) => ("SELECT RANK", Since(2018)),
        Syntax::Do(do_loop) => match &do_loop.control {
            ast::LoopControl::Concurrent { locality, .. } if locality.is_empty() => {
                ("DO CONCURRENT", Since(2008))
            }
            ast::LoopControl::Concurrent { locality, .. } => {
                match locality.iter().any(|spec| matches!(spec, ast::Locality::Reduce { .. })) {
                    true => ("REDUCE on a DO CONCURRENT", Since(2023)),
                    false => ("a locality list", Since(2018)),
                }
            }
            _ => return None,
        },
        Syntax::Allocate { options, .. } => {
            options.iter().find_map(|(name, _)| match &*name.text {
                "source" => Some(("SOURCE=", Since(2003))),
                "mold" => Some(("MOLD=", Since(2008))),
                _ => None,
            })?
        }
        Syntax::Io(io) => {
            io.specifiers.iter().find_map(|specifier| match &*specifier.keyword.text {
                "iomsg" => Some(("IOMSG=", Since(2003))),
                "newunit" => Some(("NEWUNIT=", Since(2008))),
                "convert" => Some(("CONVERT=", Never)),
                _ => None,
            })?
        }
        _ => return None,
    })
}
