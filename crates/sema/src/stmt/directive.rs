//! OpenMP and OpenACC directives.

use crate::prelude::*;

impl<'a> Analyser<'a> {
    /// Every directive comes here, declarative or executable, once its scope's names are known.
    pub fn directive(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        if directive.leaves == [ast::Leaf::Atomic] {
            return self.atomic(directive);
        }
        if directive.model == ast::Model::OpenMp {
            return self.openmp(directive);
        }
        self.block(&directive.body);
        Err(match directive.model {
            ast::Model::OpenMp => self.unsupported(directive.span, "OpenMP directives are"),
            ast::Model::OpenAcc => self.unsupported(directive.span, "OpenACC directives are"),
        })
    }
}
