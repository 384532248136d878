//! The state of one file's analysis, and how it reports errors.

use crate::declare::{Definition, Instances, PendingType, Statics, TypeFacts, VariableFacts};
use crate::expr::ImplicitCall;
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
    pub pending_types: FxHashMap<DerivedId, PendingType<'a>>,
    pub type_definitions: FxHashMap<DerivedId, (&'a ast::TypeDef, ScopeId)>,
    pub instances: Instances,
    pub definitions: FxHashMap<ProcedureId, Definition<'a>>,
    pub modules: Modules<'a>,
    pub statics: Statics,
    /// The labels and open constructs of the procedure being analysed.
    pub flow: Flow<'a>,
    /// The expression being analysed must be constant, so folding does not give up on size.
    pub needs_constant: bool,
    /// For each implied DO being read, outermost first.
    pub invariants: Vec<crate::expr::Invariants>,
    pub implicit_calls: Vec<ImplicitCall>,
    /// The procedures that are external only because a name is called.
    pub undeclared_externals: FxHashSet<ProcedureId>,
    /// The GNU attributes that belong to symbols of the object file, with their scopes.
    pub symbol_attributes: Vec<(ScopeId, &'a ast::Name, ast::GnuAttribute)>,
    pub mentions: crate::check::Mentions,
    /// The procedure that stands for each specific intrinsic name used as an argument.
    pub wrappers: FxHashMap<String, ProcedureId>,
    pub construct_count: u32,
    pub offload: crate::offload::State,
    /// Of an ATOMIC construct that names none; `requires` sets it.
    pub default_memory_order: MemoryOrder,
    /// The host OpenMP constructs around the statement being analysed, outermost first.
    pub open_directives: Vec<crate::openmp::Open<'a>>,
    pub variants: FxHashMap<ProcedureId, Vec<crate::openmp::Variant>>,
    /// Within `dispatch novariants(...)`.
    pub suppresses_variants: bool,
}

impl<'a> Analyser<'a> {
    pub fn new(
        sources: &'a mut SourceMap,
        options: &'a Options,
        trees: &'a IntrinsicTrees,
    ) -> Self {
        Analyser {
            options,
            sources,
            program: Program::default(),
            diagnostics: RefCell::default(),
            scopes: vec![Scope::new(ScopeKind::File, None)],
            scope: ScopeId::FILE,
            variable_facts: SecondaryMap::new(),
            type_facts: SecondaryMap::new(),
            pending_types: FxHashMap::default(),
            type_definitions: FxHashMap::default(),
            instances: Instances::default(),
            definitions: FxHashMap::default(),
            modules: Modules::new(trees),
            statics: Statics::default(),
            flow: Flow::default(),
            needs_constant: false,
            invariants: Vec::new(),
            implicit_calls: Vec::new(),
            undeclared_externals: FxHashSet::default(),
            symbol_attributes: Vec::new(),
            mentions: Default::default(),
            wrappers: FxHashMap::default(),
            construct_count: 0,
            offload: Default::default(),
            open_directives: Vec::new(),
            variants: FxHashMap::default(),
            suppresses_variants: false,
            default_memory_order: MemoryOrder::default(),
        }
    }

    pub fn into_analysis(self) -> Analysis {
        // Names resolve on demand, and some text is analysed more than once.
        let mut diagnostics = self.diagnostics.into_inner();
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        let (module_files, modules_read) = (self.modules.written, self.modules.read);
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
        for diagnostic in
            self.diagnostics.get_mut()[known..].iter_mut().filter(|it| it.span.is_unknown())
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
