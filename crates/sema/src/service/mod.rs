//! Sema as a service to editors and to `xref`.
//!
//! A file is analysed as it is for a build, but its tree may have errors, and its modules come from
//! a [`ModuleProvider`]. The scopes are then kept for questions. A walk over the tree asks them what
//! each name means, which gives an [`Index`]. As the walk comes afterwards, it also covers the
//! statements that analysis gave up on, and a build pays nothing for it.

mod describe;
mod identity;
mod index;
mod questions;
mod walk;

pub use index::*;
pub use questions::{Candidate, Parameter, Signature};

use crate::Options;
use crate::expr::Callee;
use crate::module::IntrinsicTrees;
use crate::prelude::*;
use ferrotran_source::SourceMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A module that has been analysed from its source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProvidedModule {
    /// That of the file which a build would write: `NAME.mod`, or one that ends in `.smod`.
    pub file_name: String,
    /// The contents of that file; empty if nothing could be made of the source.
    pub bytes: Vec<u8>,
    /// What each of its names stands for.
    pub origins: BTreeMap<String, SymbolKey>,
    pub deprecated: BTreeSet<String>,
    /// One of its USE statements failed.
    pub lacks_names: bool,
    /// Errors have spoilt some of its declarations.
    pub is_damaged: bool,
}

/// Knows the modules of a project. Those that it lacks are sought among the module files.
pub trait ModuleProvider {
    /// The file that is being analysed.
    fn own_home(&self) -> Home;

    /// The source that would give a module file of this name.
    fn home_of(&self, file_name: &str) -> Option<Home>;

    /// An error is a message for the user.
    fn module(&self, file_name: &str) -> Option<Result<Arc<ProvidedModule>, String>>;
}

/// What analysis notes for the walk, which could not work it out from the scopes.
pub(crate) struct State<'a> {
    pub provider: &'a dyn ModuleProvider,
    /// The scope of each unit and BLOCK, by its body.
    scopes: FxHashMap<*const ast::Block, ScopeId>,
    /// By the span of the name: each variable that it has stood for, with the span of the selector,
    /// or in SELECT TYPE that of the guard.
    associate_names: FxHashMap<Span, Vec<(Span, VariableId)>>,
    calls: FxHashMap<Span, ResolvedCall>,
}

#[derive(Clone, Copy)]
struct ResolvedCall {
    interface: ProcedureId,
    /// The interface only describes what a pointer or a dummy leads to.
    is_through_variable: bool,
}

impl Analyser<'_> {
    pub fn note_scope(&mut self, body: &ast::Block) {
        if let Some(service) = &mut self.service {
            service.scopes.insert(body, self.scope);
        }
    }

    pub fn note_associate_name(&mut self, name: &ast::Name, selector: Span, id: VariableId) {
        if let Some(service) = &mut self.service {
            service.associate_names.entry(name.span).or_default().push((selector, id));
        }
    }

    pub fn note_call(&mut self, callee: &Callee, span: Span) {
        if let Some(service) = &mut self.service {
            let is_variable = |through: &Expr| !matches!(through.kind, ExprKind::Binding { .. });
            let is_through_variable = callee.through.as_ref().is_some_and(is_variable);
            let call = ResolvedCall { interface: callee.interface, is_through_variable };
            service.calls.entry(span).or_insert(call);
        }
    }
}

/// A file that has been analysed, ready for questions.
pub struct Inspection<'a> {
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
    /// The modules that it defines.
    pub modules: Vec<Arc<ProvidedModule>>,
    names: identity::Names<'a>,
    /// The scope that is in force from each of these places on.
    scope_starts: Vec<(Span, ScopeId)>,
}

impl Inspection<'_> {
    /// Fit for lowering only if the tree and the diagnostics have no error.
    pub fn program(&self) -> &Program {
        &self.names.analyser.program
    }

    pub fn sources(&self) -> &SourceMap {
        self.names.analyser.sources
    }
}

/// Analyses a file, which may have had syntax errors, and lets `ask` inspect the result.
pub fn inspect<T>(
    file: &ast::File,
    sources: &mut SourceMap,
    options: &Options,
    provider: &dyn ModuleProvider,
    ask: impl FnOnce(&mut Inspection) -> T,
) -> T {
    let intrinsic_trees = IntrinsicTrees::default();
    let mut analyser = Analyser::new(sources, options, &intrinsic_trees);
    analyser.service = Some(State {
        provider,
        scopes: FxHashMap::default(),
        associate_names: FxHashMap::default(),
        calls: FxHashMap::default(),
    });
    analyser.file(file);
    let diagnostics = analyser.take_diagnostics();
    ask(&mut walk::file(identity::Names::new(analyser), file, diagnostics))
}
