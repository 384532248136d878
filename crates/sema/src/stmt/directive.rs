//! OpenMP and OpenACC directives.

use crate::prelude::*;

impl<'a> Analyser<'a> {
    /// Every directive comes here, declarative or executable, once its scope's names are known.
    pub fn directive(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        self.check_directive(directive);
        if directive.leaves == [ast::Leaf::Atomic] {
            return self.atomic(directive);
        }
        self.offload(directive).unwrap_or_else(|| self.openmp(directive))
    }
}
