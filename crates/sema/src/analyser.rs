//! The state of one file's analysis, and how it reports errors.

use crate::declare::{Definition, TypeFacts, VariableFacts};
use crate::module::{IntrinsicTrees, Modules};
use crate::prelude::*;
use crate::scope::Scope;
use crate::stmt::Flow;
use crate::{Analysis, Options};
use cranelift_entity::SecondaryMap;
use ferrotran_source::SourceMap;
use std::cell::RefCell;

/// Stands for an error that the user has been told about, so that nothing further is said.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Res<T> = Result<T, Reported>;

/// Reports an error and returns.
macro_rules! bail {
    ($analyser:expr, $span:expr, $($message:tt)*) => {
        return Err($analyser.error($span, format!($($message)*)))
    };
}
pub(crate) use bail;

/// The tables of facts about entities are for all to read. The rest of the state is in parts, each
/// private to the module that defines its type.
pub(crate) struct Analyser<'a> {
    pub options: &'a Options,
    pub sources: &'a mut SourceMap,
    pub program: Program,
    diagnostics: RefCell<Vec<Diagnostic>>,

    pub scopes: Vec<Scope<'a>>,
    /// Where names are looked up.
    pub scope: ScopeId,
    pub variable_facts: SecondaryMap<VariableId, VariableFacts>,
    pub type_facts: SecondaryMap<DerivedId, TypeFacts>,
    pub definitions: FxHashMap<ProcedureId, Definition<'a>>,

    pub declaring: crate::declare::State<'a>,
    pub statics: crate::declare::Statics,
    pub modules: Modules<'a>,
    pub expressions: crate::expr::State,
    pub wrappers: crate::intrinsics::Wrappers,
    /// The labels and open constructs of the procedure being analysed.
    pub flow: Flow<'a>,
    pub construct_ids: crate::stmt::ConstructIds,
    pub mentions: crate::check::Mentions,
    pub boz_constants: crate::check::BozConstants,
    pub offload: crate::offload::State,
    pub cuda: crate::cuda::State,
    pub openmp: crate::openmp::State<'a>,
    /// Present if the file is analysed for an editor, not for a build.
    pub service: Option<crate::service::State<'a>>,
}

impl Scoped for Analyser<'_> {}

impl<'a> Analyser<'a> {
    pub fn new(
        sources: &'a mut SourceMap,
        options: &'a Options,
        trees: &'a IntrinsicTrees,
    ) -> Self {
        Analyser {
            options,
            sources,
            program: Program {
                host: options.host,
                has_many_images: options.has_many_images,
                ..Program::default()
            },
            diagnostics: RefCell::default(),
            scopes: vec![Scope::new(ScopeKind::File, None)],
            scope: ScopeId::FILE,
            variable_facts: SecondaryMap::new(),
            type_facts: SecondaryMap::new(),
            definitions: FxHashMap::default(),
            declaring: Default::default(),
            statics: Default::default(),
            modules: Modules::new(trees),
            expressions: Default::default(),
            wrappers: Default::default(),
            flow: Default::default(),
            construct_ids: Default::default(),
            boz_constants: Default::default(),
            mentions: Default::default(),
            offload: Default::default(),
            cuda: Default::default(),
            openmp: Default::default(),
            service: None,
        }
    }

    /// In the order of the text.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        // Names resolve on demand, and some text is analysed more than once.
        let mut diagnostics = self.diagnostics.take();
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        diagnostics
    }

    pub fn into_analysis(mut self) -> Analysis {
        let diagnostics = self.take_diagnostics();
        let module_files = self.modules.written;
        let modules_read = self.modules.read;
        Analysis { program: self.program, module_files, modules_read, diagnostics }
    }

    pub fn report(&self, diagnostic: Diagnostic) -> Reported {
        self.diagnostics.borrow_mut().push(diagnostic);
        Reported
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(span, message))
    }

    pub fn warn(&self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::warning(span, message));
    }

    /// `what` ends in "is" or "are".
    pub fn unsupported(&self, span: Span, what: &str) -> Reported {
        self.error(span, format!("{what} not supported yet"))
    }

    /// What is wrong in text that came from a module file is reported at `span`.
    pub fn blaming<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.diagnostics.borrow().len();
        let result = work(self);
        for diagnostic in self.diagnostics.get_mut()[known..]
            .iter_mut()
            .filter(|diagnostic| diagnostic.span.is_unknown())
        {
            diagnostic.span = span;
        }
        result
    }

    /// Nothing, and no diagnostics, if the work fails.
    pub fn tentatively<T>(&mut self, work: impl FnOnce(&mut Self) -> Res<T>) -> Option<T> {
        let known = self.diagnostics.borrow().len();
        work(self).inspect_err(|_| self.diagnostics.get_mut().truncate(known)).ok()
    }

    pub fn error_count(&self) -> usize {
        self.diagnostics.borrow().iter().filter(|diagnostic| diagnostic.is_error()).count()
    }

    /// What fails is left out of the program, which must never happen without an error.
    pub fn or_report<T>(&self, result: Res<T>, span: Span) -> Option<T> {
        if result.is_err() && self.error_count() == 0 {
            self.error(
                span,
                "this cannot be compiled; that no reason is given is a bug in ferrotran",
            );
        }
        result.ok()
    }

    /// Analyses every item, even after one has failed.
    pub fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut analyse: impl FnMut(&mut Self, I) -> Res<T>,
    ) -> Res<Vec<T>> {
        let results: Vec<_> = items.into_iter().map(|item| analyse(self, item)).collect();
        results.into_iter().collect()
    }

    /// A type as the user would write it.
    pub fn describe(&self, ty: Type) -> String {
        match ty {
            Type::Integer(kind) => format!("INTEGER({kind})"),
            Type::Real(kind) => format!("REAL({kind})"),
            Type::Complex(kind) => format!("COMPLEX({kind})"),
            Type::Logical(kind) => format!("LOGICAL({kind})"),
            Type::Character(1) => "CHARACTER".into(),
            Type::Character(kind) => format!("CHARACTER(KIND={kind})"),
            Type::Derived(id) => format!("TYPE({})", self.program.derived_types[id].name),
            Type::Class(id) => format!("CLASS({})", self.program.derived_types[id].name),
            Type::Unlimited => "CLASS(*)".into(),
            Type::Procedure(_) => "a procedure".into(),
            Type::Assumed => "TYPE(*)".into(),
        }
    }

    pub fn describe_value(&self, value: &Expr) -> String {
        match value.rank {
            0 => self.describe(value.ty),
            rank => format!("{} of rank {rank}", self.describe(value.ty)),
        }
    }
}

pub(crate) fn describe_rank(rank: u8) -> String {
    if rank == 0 { "a scalar".into() } else { format!("an array of rank {rank}") }
}
