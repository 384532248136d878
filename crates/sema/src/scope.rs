//! Scopes, and looking names up in them.

use crate::declare::{Declaration, ScopeStorage};
use crate::meaning::Generic;
use crate::module::UsedModule;
use crate::prelude::*;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScopeId(usize);

impl ScopeId {
    /// The empty scope around the program units.
    pub const FILE: ScopeId = ScopeId(0);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ScopeKind {
    File,
    Module {
        /// For a submodule, `ancestor.name`.
        name: Rc<str>,
        intrinsic: bool,
    },
    BlockData,
    /// A main program or subprogram.
    Procedure(ProcedureId),
    InterfaceBody,
    Block,
    /// Holds only the names that a construct or statement binds.
    Construct,
}

pub(crate) struct Scope<'a> {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// It is an intrinsic module, or in one.
    pub is_intrinsic: bool,
    /// What it is the scope of, if this file has that.
    pub unit: Option<&'a ast::Unit>,
    pub body: &'a [ast::Stmt],
    /// Operators and assignment are here too, as `operator(+)` and `assignment(=)`.
    pub symbols: IndexMap<String, Symbol<'a>, FxBuildHasher>,
    pub uses: Vec<UsedModule>,
    /// A USE failed, so an unknown name may be no fault of its own.
    pub has_failed_use: bool,
    /// The host's names that can be seen, if not all.
    pub imports: Option<Vec<&'a str>>,
    pub implicit_none: bool,
    /// IMPLICIT NONE (EXTERNAL).
    pub needs_externals_declared: bool,
    pub implicit_rules: Vec<&'a ast::ImplicitRule>,
    pub private_by_default: bool,
    pub access: FxHashMap<String, (ast::Accessibility, Span)>,
    /// The names that `!GCC$ ATTRIBUTES DEPRECATED` marks in it.
    pub deprecated: FxHashSet<&'a str>,
    /// The procedures that its interface bodies and CONTAINS part define.
    pub procedures: Vec<ProcedureId>,
    /// The types that it defines.
    pub types: Vec<(DerivedId, &'a ast::TypeDef)>,
    pub storage: ScopeStorage<'a>,
}

pub(crate) struct Symbol<'a> {
    /// Where the name is declared, or else first used.
    pub span: Span,
    pub declaration: Rc<Declaration<'a>>,
    pub state: State,
}

pub(crate) enum State {
    Declared,
    Resolving,
    Resolved(Res<Meaning>),
}

impl<'a> Scope<'a> {
    pub fn new(kind: ScopeKind, parent: Option<ScopeId>) -> Self {
        Scope {
            imports: (kind == ScopeKind::InterfaceBody).then(Vec::new),
            is_intrinsic: matches!(kind, ScopeKind::Module { intrinsic: true, .. }),
            kind,
            parent,
            unit: None,
            body: &[],
            symbols: IndexMap::default(),
            uses: Vec::new(),
            has_failed_use: false,
            implicit_none: false,
            needs_externals_declared: false,
            implicit_rules: Vec::new(),
            private_by_default: false,
            access: FxHashMap::default(),
            deprecated: FxHashSet::default(),
            procedures: Vec::new(),
            types: Vec::new(),
            storage: ScopeStorage::default(),
        }
    }

    /// The declaration of `name`, to add to.
    pub fn declare(&mut self, name: &str, span: Span) -> &mut Declaration<'a> {
        let new = || Symbol { span, declaration: Rc::default(), state: State::Declared };
        Rc::make_mut(&mut self.symbols.entry(name.into()).or_insert_with(new).declaration)
    }

    pub fn define(&mut self, name: &ast::Name, meaning: Res<Meaning>) {
        if !self.symbols.contains_key(&name.text) {
            self.declare(&name.text, name.span);
        }
        self.symbols[&name.text].state = State::Resolved(meaning);
    }

    pub fn host_of(&self, name: &str) -> Option<ScopeId> {
        self.parent.filter(|_| self.imports.as_ref().is_none_or(|names| names.contains(&name)))
    }
}

impl<'a> Index<ScopeId> for Analyser<'a> {
    type Output = Scope<'a>;
    fn index(&self, scope: ScopeId) -> &Scope<'a> {
        &self.scopes[scope.0]
    }
}

impl<'a> IndexMut<ScopeId> for Analyser<'a> {
    fn index_mut(&mut self, scope: ScopeId) -> &mut Scope<'a> {
        &mut self.scopes[scope.0]
    }
}

impl<'a> Analyser<'a> {
    pub fn scope_ids(&self) -> impl Iterator<Item = ScopeId> + use<> {
        (0..self.scopes.len()).map(ScopeId)
    }

    pub fn new_scope(&mut self, kind: ScopeKind, parent: ScopeId) -> ScopeId {
        let mut scope = Scope::new(kind, Some(parent));
        scope.is_intrinsic |= self[parent].is_intrinsic;
        self.scopes.push(scope);
        ScopeId(self.scopes.len() - 1)
    }

    pub fn current(&mut self) -> &mut Scope<'a> {
        &mut self.scopes[self.scope.0]
    }

    /// Turns to another scope for a while, whatever was being analysed.
    pub fn within<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|this| &mut this.scope, scope, |this| this.with_needs_constant(false, work))
    }

    /// Runs `work` in a new scope for the names that a construct binds.
    pub fn in_construct_scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.new_scope(ScopeKind::Construct, self.scope);
        let result = self.with(|this| &mut this.scope, inner, work);
        if inner.0 + 1 == self.scopes.len() {
            self.scopes.pop();
        }
        result
    }

    /// The current scope and those around it, innermost first.
    pub fn enclosing(&self) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(self.scope), |&scope| self[scope].parent)
    }

    /// The scope that gets a name that is used without being declared.
    pub fn unit_scope(&self) -> ScopeId {
        let is_unit = |&id: &_| !matches!(self[id].kind, ScopeKind::Block | ScopeKind::Construct);
        self.enclosing().find(is_unit).unwrap_or(ScopeId::FILE)
    }

    pub fn current_procedure(&self) -> Option<ProcedureId> {
        if let ScopeKind::Procedure(id) = self[self.unit_scope()].kind { Some(id) } else { None }
    }

    pub fn own_procedure(&self) -> Option<&Procedure> {
        self.current_procedure().map(|id| &self.program.procedures[id])
    }

    /// For a submodule, its ancestor.
    pub fn current_module(&self) -> Option<Rc<str>> {
        let name = self.current_module_or_submodule()?;
        Some(name.split_once('.').map(|(ancestor, _)| ancestor.into()).unwrap_or(name))
    }

    pub fn current_module_or_submodule(&self) -> Option<Rc<str>> {
        self.enclosing().find_map(|scope| match &self[scope].kind {
            ScopeKind::Module { name, .. } => Some(name.clone()),
            _ => None,
        })
    }

    pub fn in_intrinsic_module(&self) -> bool {
        self[self.scope].is_intrinsic
    }

    /// Fails quietly where a name may be missing only because its module is.
    pub fn excuse_unknown_name(&self) -> Res<()> {
        if self.enclosing().any(|scope| self[scope].has_failed_use) {
            Err(Reported)
        } else {
            Ok(())
        }
    }

    pub fn lookup(&mut self, name: &ast::Name) -> Res<Option<Meaning>> {
        Ok(self.lookup_from(Some(self.scope), &name.text, name.span)?.map(|(_, meaning)| meaning))
    }

    /// The meaning of a name seen from `start`, and the scope that gives it.
    pub fn lookup_from(
        &mut self,
        start: Option<ScopeId>,
        name: &str,
        span: Span,
    ) -> Res<Option<(ScopeId, Meaning)>> {
        let mut next = start;
        while let Some(scope) = next {
            match self.lookup_in(scope, name, span)? {
                Some(Meaning::Ambiguous(..))
                    if let Some(meaning) = self.listed_over_others(scope, name, span)? =>
                {
                    return Ok(Some((scope, meaning)));
                }
                Some(Meaning::Ambiguous(first, second)) => bail!(
                    self,
                    span,
                    "`{name}` is ambiguous: modules `{first}` and `{second}` give it different meanings"
                ),
                Some(Meaning::Unusable(why)) => bail!(self, span, "`{name}` {why}"),
                Some(meaning) => {
                    // A procedure looks up its own arguments and result where it names them.
                    let declared_at = || self[scope].symbols.get(name).map(|symbol| symbol.span);
                    if self.options.optional_warnings && declared_at() != Some(span) {
                        self.mentions.note(&meaning);
                    }
                    self.warn_if_deprecated(scope, name, &meaning, span);
                    return Ok(Some((scope, meaning)));
                }
                None => next = self[scope].host_of(name),
            }
        }
        Ok(self.predefined_for_cuda(name, span)?.map(|meaning| (ScopeId::FILE, meaning)))
    }

    /// The meaning that a scope's own declarations and USE statements give a name.
    pub fn lookup_in(&mut self, scope: ScopeId, name: &str, span: Span) -> Res<Option<Meaning>> {
        let Some(symbol) = self[scope].symbols.get_mut(name) else {
            return self.lookup_used(scope, name, span);
        };
        match &symbol.state {
            State::Resolved(meaning) => return meaning.clone().map(Some),
            State::Resolving => bail!(self, span, "the declaration of `{name}` depends on itself"),
            State::Declared => symbol.state = State::Resolving,
        }
        let name = ast::Name { text: name.into(), span: symbol.span };
        let declaration = symbol.declaration.clone();
        let meaning = self.within(scope, |this| this.resolve(&name, &declaration));
        self[scope].define(&name, meaning.clone());
        meaning.map(Some)
    }

    /// The generic interfaces of this name in the current scope and its hosts, innermost first.
    pub fn visible_generics(&mut self, name: &str, span: Span) -> Res<Vec<Generic>> {
        let mut generics = Vec::new();
        let mut start = Some(self.scope);
        while let Some((scope, meaning)) = self.lookup_from(start, name, span)? {
            match meaning {
                Meaning::Generic(generic) => generics.push(generic),
                Meaning::Derived(_) => {
                    generics.push(Generic { specifics: vec![], namesake: Some(Box::new(meaning)) });
                }
                _ => break,
            }
            start = self[scope].host_of(name);
            if scope == ScopeId::FILE {
                break;
            }
        }
        Ok(generics)
    }

    /// The nearest declaration of a name, without resolving it.
    pub fn peek_declaration(&mut self, name: &ast::Name) -> Option<Rc<Declaration<'a>>> {
        let mut scope = self.scope;
        loop {
            if let Some(symbol) = self[scope].symbols.get(&name.text) {
                return Some(symbol.declaration.clone());
            }
            if !matches!(self.lookup_used(scope, &name.text, name.span), Ok(None)) {
                return None;
            }
            scope = self[scope].host_of(&name.text)?;
        }
    }
}
