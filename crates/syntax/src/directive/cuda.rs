//! `!$cuf kernel do`.

use super::{Association, DirectiveStart};
use crate::ast::{Clause, ClauseArg, ClauseKind, Directive, Leaf, Model};
use crate::cursor::{Cursor, Parsed};
use crate::statement::Head;
use ferrotran_source::Diagnostic;

impl Cursor<'_> {
    pub(super) fn cuda_directive(&mut self) -> (Head, Option<Box<Diagnostic>>) {
        if !self.eat("kernel do") {
            return (Head::Skipped, self.expected::<()>("`kernel do`").err());
        }
        let mut directive =
            Directive::new(Model::Cuda, vec![Leaf::KernelDo], self.statement_span());
        let error = self.kernel_loop_clauses(&mut directive).err();
        let start = DirectiveStart { directive, association: Association::Loop };
        (Head::Directive(Box::new(start)), error)
    }

    fn kernel_loop_clauses(&mut self, directive: &mut Directive) -> Parsed<()> {
        if self.peek() == b'(' {
            let start = self.at;
            let args = vec![self.parens(Self::clause_expr)?];
            let span = self.span_from(start);
            let depth = Clause { kind: ClauseKind::Collapse, modifiers: Vec::new(), args, span };
            directive.clauses.push(depth);
        }
        if self.peek() == b'<' {
            directive.clauses.extend(self.chevrons(Self::loop_extents)?);
        }
        while !self.at_end() {
            self.eat(",");
            let start = self.at;
            if !self.eat("reduction") && !self.eat("reduce") {
                return self.expected("`reduce`");
            }
            let reduction = self.clause_operands(Model::OpenAcc, ClauseKind::Reduction, start)?;
            directive.clauses.push(reduction);
        }
        Ok(())
    }

    /// `*` or an integer, or a list of those in parentheses.
    fn loop_extents(&mut self) -> Parsed<Vec<ClauseArg>> {
        let mut listed = *self;
        match listed.paren_list(Self::clause_item) {
            Ok(extents) if matches!(listed.peek(), b',' | b'>') => {
                *self = listed;
                Ok(extents)
            }
            _ => Ok(vec![self.clause_item()?]),
        }
    }
}
