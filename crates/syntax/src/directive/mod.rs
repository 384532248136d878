//! The text of one directive of OpenMP, OpenACC or CUDA Fortran.

mod clause;
mod cuda;
mod special;
mod table;

use std::fmt;

use ferrotran_source::{Diagnostic, Options, StatementKind};

use crate::ast::{Clause, ClauseArg, ClauseKind, Directive, Leaf, Model};
use crate::cursor::{Cursor, Parsed, fail};
use crate::statement::Head;

/// What a directive applies to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Association {
    Declarative,
    Standalone,
    Statement,
    /// A BLOCK construct, or else the statements up to an END directive.
    Block,
    /// The statements up to an END directive.
    Delimited,
    Loop,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct DirectiveName {
    pub model: Model,
    pub leaves: Vec<Leaf>,
}

impl DirectiveName {
    fn spelt(&self, prefix: &str) -> String {
        let sentinel = match self.model {
            Model::OpenMp => "!$omp",
            Model::OpenAcc => "!$acc",
            Model::Cuda => "!$cuf",
        };
        let words: Vec<_> = self.leaves.iter().map(|leaf| leaf.name()).collect();
        format!("{sentinel} {prefix}{}", words.join(" "))
    }

    pub fn end_text(&self) -> String {
        self.spelt("end ")
    }
}

impl fmt::Display for DirectiveName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.spelt(""))
    }
}

pub(crate) struct DirectiveStart {
    pub directive: Directive,
    pub association: Association,
}

pub(crate) struct DirectiveEnd {
    pub name: DirectiveName,
    pub args: Vec<ClauseArg>,
    pub clauses: Vec<Clause>,
    /// Its start may have been switched off by `-fopenmp-simd`.
    pub may_lack_start: bool,
}

pub(super) fn model_name(model: Model) -> &'static str {
    if model == Model::OpenMp { "OpenMP" } else { "OpenACC" }
}

impl Cursor<'_> {
    /// Reads a whole directive. After an error in a clause, the head still has the right name.
    pub fn directive(
        &mut self,
        kind: StatementKind,
        options: &Options,
    ) -> (Head, Option<Box<Diagnostic>>) {
        let model = match kind {
            StatementKind::OpenMp => Model::OpenMp,
            StatementKind::Cuda => return self.cuda_directive(),
            _ => Model::OpenAcc,
        };
        let simd_only = model == Model::OpenMp && !options.openmp;
        let is_end = self.eat("end");
        let is_begin = model == Model::OpenMp
            && self.attempt(|c| c.eat("begin") && c.rest().starts_with(b"metadirective"));
        let mut directive = match self.directive_name(model) {
            Ok(leaves) => Directive::new(model, leaves, self.statement_span()),
            Err(error) => return (Head::Skipped, Some(error).filter(|_| !simd_only)),
        };
        let error = self.directive_tail(&mut directive).and_then(|()| self.expect_end()).err();
        if simd_only && !keep_simd_part(&mut directive, is_end) {
            return (Head::Skipped, None);
        }
        if !is_end {
            let association =
                if is_begin { Association::Delimited } else { association(&directive) };
            return (Head::Directive(Box::new(DirectiveStart { directive, association })), error);
        }
        let Directive { leaves, args, clauses, .. } = directive;
        let misplaced = clauses
            .iter()
            .find(|clause| !matches!(clause.kind, ClauseKind::Nowait | ClauseKind::Copyprivate));
        let error = error.or(misplaced.and_then(|clause| {
            let message = format!("`{}` is not allowed on an END directive", clause.kind.name());
            fail::<()>(clause.span, message).err()
        }));
        let may_lack_start = simd_only && leaves == [Leaf::Ordered];
        let name = DirectiveName { model, leaves };
        (Head::EndDirective(DirectiveEnd { name, args, clauses, may_lack_start }), error)
    }

    /// Reads the longest of `candidates` that stands here.
    fn longest<T>(&mut self, candidates: impl Iterator<Item = (&'static str, T)>) -> Option<T> {
        let found = candidates.filter(|(text, _)| self.ahead(|c| c.eat(text)));
        let (text, value) = found.max_by_key(|(text, _)| text.len())?;
        self.eat(text);
        Some(value)
    }

    fn directive_name(&mut self, model: Model) -> Parsed<Vec<Leaf>> {
        let start = *self;
        let mut leaves = Vec::new();
        let named = |leaf: &Leaf| (leaf.name(), *leaf);
        let mut next = self.longest(table::leaves(model).iter().flat_map(|row| row.1).map(named));
        while let Some(leaf) = next {
            leaves.push(leaf);
            next = self.longest(table::followers(model, &leaves).iter().map(named));
        }
        if leaves.is_empty() || !self.at_word_boundary() {
            return start.expected(&format!("the name of an {} directive", model_name(model)));
        } else if leaves.ends_with(&[Leaf::Distribute, Leaf::Parallel]) {
            return self.expected("`do`");
        }
        Ok(leaves)
    }

    /// The arguments and clauses, up to the end or a closing parenthesis.
    fn directive_tail(&mut self, directive: &mut Directive) -> Parsed<()> {
        self.directive_args(directive)?;
        while !self.at_end() && self.peek() != b')' {
            self.eat(",");
            let clause = self.clause(directive)?;
            directive.clauses.push(clause);
        }
        Ok(())
    }
}

pub(crate) fn association(directive: &Directive) -> Association {
    let has = |kind| directive.clauses.iter().any(|clause| clause.kind == kind);
    let at_run_time = || directive.clauses.iter().any(|c| c.modifier("execution").is_some());
    match directive.leaves[..] {
        [Leaf::Ordered] if has(ClauseKind::Depend) || has(ClauseKind::Doacross) => {
            Association::Standalone
        }
        [Leaf::Error] if at_run_time() => Association::Standalone,
        [Leaf::Metadirective] => {
            let args = directive.clauses.iter().flat_map(|clause| &clause.args);
            let variants = args.filter_map(|arg| match arg {
                ClauseArg::Directive(variant) => Some(association(variant)),
                _ => None,
            });
            variants.max().unwrap_or(Association::Declarative)
        }
        _ => {
            let rows = table::leaves(directive.model).iter();
            let mut rows =
                rows.filter(|row| directive.leaves.last().is_some_and(|l| row.1.contains(l)));
            rows.next().map_or(Association::Standalone, |row| row.0)
        }
    }
}

/// Cuts a directive down to what `-fopenmp-simd` honours; false if nothing is left.
fn keep_simd_part(directive: &mut Directive, is_end: bool) -> bool {
    use ClauseKind::*;
    match directive.leaves[..] {
        [Leaf::Ordered] => is_end || directive.clauses.iter().any(|clause| clause.kind == Simd),
        [Leaf::Simd | Leaf::DeclareSimd | Leaf::DeclareReduction | Leaf::Scan]
        | [Leaf::Assume | Leaf::Assumes | Leaf::Tile | Leaf::Unroll] => true,
        [.., Leaf::Simd | Leaf::Loop] => {
            directive.leaves = vec![Leaf::Simd];
            directive.clauses.retain(|clause| match clause.kind {
                If => clause.modifiers.is_empty() || clause.modifier("simd").is_some(),
                kind => matches!(
                    kind,
                    Aligned
                        | Collapse
                        | Lastprivate
                        | Linear
                        | Nontemporal
                        | Order
                        | Private
                        | Reduction
                        | Safelen
                        | Simdlen
                ),
            });
            true
        }
        _ => false,
    }
}
