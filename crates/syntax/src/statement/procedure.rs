//! The first statements of program units, and ENTRY.

use crate::ast::{Dummy, Name, Prefix, Signature, StmtKind, TypeSpecKind, UnitKind};
use crate::cursor::{Cursor, Parsed};

const PREFIXES: &[(&str, Prefix)] = &[
    ("elemental", Prefix::Elemental),
    ("impure", Prefix::Impure),
    ("module", Prefix::Module),
    ("non_recursive", Prefix::NonRecursive),
    ("pure", Prefix::Pure),
    ("recursive", Prefix::Recursive),
    ("simple", Prefix::Simple),
];

/// A unit's first statement. With an error, the kind is still known, so the body can be read.
pub(crate) struct Header {
    pub kind: UnitKind,
    pub name: Option<Name>,
    pub outcome: Parsed<()>,
}

impl Cursor<'_> {
    /// The header, if this statement can start a unit outside all others.
    pub fn program_unit_header(mut self) -> Option<Header> {
        if self.at_assignment() {
            None
        } else if self.keyword("program") {
            Some(self.named_header(UnitKind::Program))
        } else if self.attempt(|c| c.keyword("module") && c.ahead(|c| c.skip_name() && c.at_end()))
        {
            Some(self.named_header(UnitKind::Module))
        } else if self.keyword("block data") {
            let name = self.optional_name();
            Some(Header { kind: UnitKind::BlockData, name, outcome: self.expect_end() })
        } else if self.keyword("submodule") {
            let parents = self.parens(|c| {
                Ok(UnitKind::Submodule { ancestor: c.name()?, parent: c.after(":", Self::name)? })
            });
            Some(match parents {
                Ok(kind) => self.named_header(kind),
                Err(error) => Header { kind: UnitKind::Module, name: None, outcome: Err(error) },
            })
        } else {
            // In fixed form, `real functions(10)` may start a main program.
            let may_declare = self.fixed_form
                && self.ahead(|c| c.declaration().is_ok_and(|d| d.is_some()) && c.at_end());
            self.procedure_header().filter(|header| header.outcome.is_ok() || !may_declare)
        }
    }

    /// The header, if this statement can start a procedure after CONTAINS.
    pub fn contained_header(mut self) -> Option<Header> {
        if self.keyword("module procedure") {
            return Some(self.named_header(UnitKind::SeparateProcedure));
        }
        self.procedure_header()
    }

    fn named_header(&mut self, kind: UnitKind) -> Header {
        match self.name() {
            Ok(name) => Header { kind, name: Some(name), outcome: self.expect_end() },
            Err(error) => Header { kind, name: None, outcome: Err(error) },
        }
    }

    /// The header, if this is a FUNCTION or SUBROUTINE statement.
    pub fn procedure_header(mut self) -> Option<Header> {
        let mut signature = Signature::default();
        let is_function = loop {
            if let Some(prefix) = self.keyword_in(PREFIXES) {
                signature.prefixes.push(prefix);
            } else if self.cuda_prefix(&mut signature.cuda).ok()? {
            } else if self.keyword("function") {
                break true;
            } else if signature.result_type.is_some() {
                return None;
            } else if self.keyword("subroutine") {
                break false;
            } else {
                signature.result_type = Some(self.declaration_type().ok()??);
            }
        };
        // Without a name, `function` is itself what the statement declares.
        if signature.result_type.is_some() && !self.at_name() {
            return None;
        }
        let mut name = None;
        let outcome = self.name().and_then(|found| {
            name = Some(found);
            self.result_size(&mut signature)?;
            if is_function && self.peek() != b'(' {
                return self.expected("`(`");
            }
            self.signature(&mut signature)?;
            self.expect_end()
        });
        let kind = if is_function { UnitKind::Function } else { UnitKind::Subroutine };
        Some(Header { kind: kind(signature), name, outcome })
    }

    /// The extension `real function f*8(x)`.
    fn result_size(&mut self, signature: &mut Signature) -> Parsed<()> {
        use TypeSpecKind::*;
        match signature.result_type.as_mut().map(|type_spec| &mut type_spec.kind) {
            Some(Character { length: length @ None, .. }) => *length = self.star_length()?,
            Some(
                Integer(size @ None) | Real(size @ None) | Complex(size @ None)
                | Logical(size @ None),
            ) => {
                *size = self.after("*", Self::byte_size)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The dummy arguments and the suffix.
    fn signature(&mut self, signature: &mut Signature) -> Parsed<()> {
        if !self.at_end() && self.peek() != b'(' {
            return self.expected("`(`");
        }
        signature.dummies = self.optional_paren_list(|c| {
            let start = c.at;
            match c.eat("*") {
                true => Ok(Dummy::AlternateReturn(c.span_from(start))),
                false => c.name().map(Dummy::Name),
            }
        })?;
        signature.bind = self.bind()?;
        signature.result = self.after("result", |c| c.parens(Self::name))?;
        if signature.bind.is_none() {
            signature.bind = self.bind()?;
        }
        Ok(())
    }

    /// After ENTRY.
    pub(super) fn entry(&mut self) -> Parsed<StmtKind> {
        let (name, mut signature) = (self.name()?, Box::default());
        self.signature(&mut signature)?;
        Ok(StmtKind::Entry { name, signature })
    }
}
