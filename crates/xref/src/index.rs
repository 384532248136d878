//! The scopes of all files, with what each declares, uses and mentions.

use crate::{Match, Source};
use ferrotran_source::{SourceMap, Span};
use ferrotran_syntax::ast::{self, GenericKind, GenericSpec};
use rustc_hash::{FxHashMap, FxHashSet};

pub type ScopeId = usize;

#[derive(Default)]
pub struct Scope<'a> {
    pub parent: Option<ScopeId>,
    pub file: usize,
    pub unit: &'a str,
    pub is_module: bool,
    pub uses: Vec<&'a ast::Use>,
    pub names: FxHashSet<&'a str>,
    /// What these are, whatever the statement that gives their type would suggest.
    pub roles: FxHashMap<&'a str, &'static str>,
}

/// How much a statement says about a name. Only those that say most count as its declarations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Heading,
    Attribute,
    Full,
}

pub struct Declaration<'a> {
    pub name: &'a str,
    pub span: Span,
    pub scope: ScopeId,
    pub role: &'static str,
    /// Absent for what is not among its scope's names, such as a component.
    pub weight: Option<Weight>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lookup<'a> {
    InScope,
    /// In its scope too, and it is given a value.
    Assigned,
    /// A component, binding, keyword or the like, which has no other name.
    Member,
    InModule(&'a str),
}

pub struct Mention<'a> {
    pub name: &'a str,
    pub span: Span,
    pub scope: ScopeId,
    pub lookup: Lookup<'a>,
}

#[derive(Clone, Copy)]
pub struct Submodule<'a> {
    pub name: &'a str,
    pub ancestor: &'a str,
    pub parent: Option<&'a str>,
    /// The scope that holds only its own name, around `scope`.
    pub outermost: ScopeId,
    pub scope: ScopeId,
}

#[derive(Default)]
pub struct Index<'a> {
    pub scopes: Vec<Scope<'a>>,
    pub modules: FxHashMap<&'a str, ScopeId>,
    pub submodules: Vec<Submodule<'a>>,
    pub declarations: Vec<Declaration<'a>>,
    pub mentions: Vec<Mention<'a>>,
    /// The END statement of each named unit, which may repeat the name.
    pub endings: Vec<(&'a str, Span, ScopeId)>,
    /// The procedures that can be called by some other name or by an operator.
    pub specifics: FxHashSet<&'a str>,
}

pub fn plain_name(spec: &GenericSpec) -> Option<&str> {
    if let GenericKind::Name(name) = &spec.kind { Some(name) } else { None }
}

/// Modules that use one another are an error, but must not hang the search.
const MAX_USE_DEPTH: usize = 200;

type Memo<'a> = FxHashMap<(ScopeId, &'a str), Option<Vec<&'a str>>>;

impl<'a> Index<'a> {
    pub fn of(sources: &'a [Source]) -> Self {
        let mut index = Index::default();
        for (file, source) in sources.iter().enumerate() {
            crate::walk::file(&mut index, file, &source.tree);
        }
        index.link_submodules();
        index
    }

    /// Gives each submodule its host, which may lie in a later file.
    fn link_submodules(&mut self) {
        for &Submodule { ancestor, parent, outermost, .. } in &self.submodules {
            let is_parent = |it: &&Submodule| (it.ancestor, Some(it.name)) == (ancestor, parent);
            let parent = self.submodules.iter().find(is_parent).map(|it| it.scope);
            // Submodules that extend one another are an error, but must not hang the search.
            let parent = parent.filter(|&it| self.outwards(it).all(|host| host != outermost));
            self.scopes[outermost].parent = parent.or(self.modules.get(ancestor).copied());
        }
    }

    /// If a scope has the name, the names that it has in the modules through which it came.
    fn names_on_way(
        &self,
        scope: ScopeId,
        name: &'a str,
        memo: &mut Memo<'a>,
        depth: usize,
    ) -> Option<Vec<&'a str>> {
        if self.scopes[scope].names.contains(name) {
            return Some(Vec::new());
        } else if let Some(known) = memo.get(&(scope, name)).filter(|_| depth < MAX_USE_DEPTH) {
            return known.clone();
        }
        memo.insert((scope, name), None);
        let uses = self.scopes[scope].uses.iter().filter(|_| depth < MAX_USE_DEPTH);
        let found = uses.into_iter().find_map(|statement| {
            let local =
                |item: &'a ast::UseItem| plain_name(item.local.as_ref().unwrap_or(&item.remote));
            let listed = statement.items.iter().find(|item| local(item) == Some(name));
            let is_hidden = statement.only
                || statement.items.iter().any(|item| plain_name(&item.remote) == Some(name));
            let remote =
                listed.map_or((!is_hidden).then_some(name), |item| plain_name(&item.remote))?;
            let module = self.modules.get(statement.module.text.as_str());
            let further =
                module.and_then(|&module| self.names_on_way(module, remote, memo, depth + 1));
            // What a USE lists exists, even if its module is not among the files.
            let further = further.or(listed.map(|_| Vec::new()))?;
            Some([vec![remote], further].concat())
        });
        memo.insert((scope, name), found.clone());
        found
    }

    /// A scope and its hosts, from the inside out.
    fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    fn resolve(&self, mention: &Mention<'a>, memo: &mut Memo<'a>) -> Option<Vec<&'a str>> {
        let start = match mention.lookup {
            Lookup::Member => None,
            Lookup::InModule(module) => self.modules.get(module).copied(),
            _ => Some(mention.scope),
        };
        self.outwards(start?).find_map(|scope| self.names_on_way(scope, mention.name, memo, 0))
    }

    fn found(&self, span: Span, scope: ScopeId, role: Option<&'static str>) -> Match {
        Match { span, unit: self.scopes[scope].unit.into(), role }
    }

    /// A variable that nothing declares is declared where it is first given a value.
    pub fn declarations(&self, name: &str) -> Vec<Match> {
        let named = Vec::from_iter(self.declarations.iter().filter(|it| it.name == name));
        let mut heaviest = FxHashMap::default();
        for it in &named {
            heaviest
                .entry(it.scope)
                .and_modify(|most| *most = it.weight.max(*most))
                .or_insert(it.weight);
        }
        let counted =
            named.iter().filter(|it| it.weight.is_none() || it.weight == heaviest[&it.scope]);
        let role = |it: &Declaration| {
            it.weight.and(self.scopes[it.scope].roles.get(name).copied()).unwrap_or(it.role)
        };
        let mut matches =
            Vec::from_iter(counted.map(|it| self.found(it.span, it.scope, Some(role(it)))));
        let (mut memo, mut units) = (Memo::default(), FxHashSet::default());
        for it in self.mentions.iter().filter(|it| it.name == name && it.lookup == Lookup::Assigned)
        {
            let is_unknown =
                |it: &&ast::Use| !it.only && !self.modules.contains_key(it.module.text.as_str());
            let may_be_used =
                self.outwards(it.scope).any(|scope| self.scopes[scope].uses.iter().any(is_unknown));
            let unit = |scope: ScopeId| (self.scopes[scope].file, self.scopes[scope].unit);
            let is_hosts = self.outwards(it.scope).any(|scope| units.contains(&unit(scope)));
            if !may_be_used && !is_hosts && self.resolve(it, &mut memo).is_none() {
                units.insert(unit(it.scope));
                matches.push(self.found(it.span, it.scope, Some("local")));
            }
        }
        matches
    }

    pub fn mentions(&self, name: &str, map: &SourceMap) -> Vec<Match> {
        let items = self.scopes.iter().flat_map(|scope| &scope.uses).flat_map(|it| &it.items);
        let aliases: FxHashSet<&str> =
            items.filter_map(|item| plain_name(item.local.as_ref()?)).collect();
        let mut memo = Memo::default();
        let is_match = |it: &&Mention<'a>| {
            it.name == name
                || aliases.contains(it.name)
                    && self.resolve(it, &mut memo).is_some_and(|names| names.contains(&name))
        };
        let mut matches = Vec::from_iter(
            self.mentions.iter().filter(is_match).map(|it| self.found(it.span, it.scope, None)),
        );
        for &(_, end, scope) in self.endings.iter().filter(|it| it.0 == name) {
            let text = map.text(end).to_ascii_lowercase();
            let before = text.strip_suffix(name.as_bytes());
            if before.is_some_and(|before| before.ends_with(b" ")) {
                matches.push(self.found(end.last(name.len()), scope, None));
            }
        }
        matches
    }

    /// The files, each after those whose modules it uses.
    pub fn build_order(&self, files: usize) -> Vec<usize> {
        let mut needs = vec![Vec::new(); files];
        for scope in &self.scopes {
            let used = scope.uses.iter().filter_map(|it| self.modules.get(it.module.text.as_str()));
            needs[scope.file].extend(used.chain(&scope.parent).map(|&it| self.scopes[it].file));
        }
        let (mut order, mut seen) = (Vec::new(), vec![false; files]);
        let mut pending = Vec::from_iter((0..files).map(|file| (file, false)));
        while let Some((file, is_ready)) = pending.pop() {
            if is_ready {
                order.push(file);
            } else if !std::mem::replace(&mut seen[file], true) {
                pending.push((file, true));
                pending.extend(needs[file].iter().map(|&needed| (needed, false)));
            }
        }
        order
    }
}
