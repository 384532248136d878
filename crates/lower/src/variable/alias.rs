//! Whether two designators may name the same storage. FORALL and WORKSHARE must know while they
//! are lowered; for any other assignment, the `arrays` pass decides.

use crate::context::Lowerer;
use ferrotran_sema::program::{Expr, ExprKind, Indirection, Node, Stmt, Storage, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};

/// What is known of variables beyond their declarations.
#[derive(Default)]
pub struct Aliasing {
    /// The variables that internal procedures reach.
    host_associated: FxHashSet<VariableId>,
    /// These two describe the selector of each associate name that stands for a variable.
    selector_roots: FxHashMap<VariableId, AliasRoot>,
    selector_paths: FxHashMap<VariableId, Path>,
}

impl Aliasing {
    pub fn add_host_associated(&mut self, variables: impl IntoIterator<Item = VariableId>) {
        self.host_associated.extend(variables);
    }

    pub fn is_host_associated(&self, id: VariableId) -> bool {
        self.host_associated.contains(&id)
    }

    /// It is an associate name of a variable, or of a part of one.
    pub fn is_other_name(&self, id: VariableId) -> bool {
        self.selector_paths.contains_key(&id)
    }
}

/// Where a designator's storage lies. That of an associate name is its selector's.
#[derive(Clone, Copy, Default)]
struct AliasRoot {
    variable: Option<VariableId>,
    /// A pointer may lead to it.
    is_target: bool,
    /// It may be any target, as it is reached through a pointer or a TARGET dummy.
    is_any_target: bool,
    is_equivalenced: bool,
    /// A Cray pointee, which needs no TARGET.
    is_anywhere: bool,
}

impl AliasRoot {
    fn may_overlap(self, other: AliasRoot) -> bool {
        let reaches = |a: AliasRoot, b: AliasRoot| a.is_anywhere || a.is_any_target && b.is_target;
        self.variable.is_some() && self.variable == other.variable
            || self.is_equivalenced && other.is_equivalenced
            || reaches(self, other)
            || reaches(other, self)
    }
}

/// A variable that is no associate name, and the components on the way to a part of it.
#[derive(Clone)]
struct Path {
    root: VariableId,
    components: Vec<u32>,
}

impl Path {
    fn may_overlap(&self, other: &Path) -> bool {
        self.root == other.root
            && self.components.iter().zip(&other.components).all(|(a, b)| a == b)
    }
}

impl Lowerer<'_, '_> {
    /// Notes that an associate name stands for this variable.
    pub fn note_selector(&mut self, name: VariableId, selector: &Expr) {
        self.aliasing.selector_roots.insert(name, self.alias_root_of(selector));
        if let Some(path) = self.path_of(selector) {
            self.aliasing.selector_paths.insert(name, path);
        }
    }

    fn path_of(&self, designator: &Expr) -> Option<Path> {
        let name = designator.root_variable()?;
        let whole = Path { root: name, components: Vec::new() };
        let mut path = self.aliasing.selector_paths.get(&name).cloned().unwrap_or(whole);
        let start = path.components.len();
        for part in designator.with_bases() {
            if let ExprKind::Component { index, .. } = part.kind {
                path.components.insert(start, index);
            }
        }
        Some(path)
    }

    /// The names by which these statements may reach storage that they also reach by another name.
    /// A compute region binds each variable anew, and must not promise that these are separate.
    pub fn aliased_names(&self, body: &[Stmt]) -> FxHashSet<VariableId> {
        let mut aliased = FxHashSet::default();
        if self.aliasing.selector_paths.is_empty() {
            return aliased;
        }
        let mut designators: Vec<(VariableId, Path)> = Vec::new();
        // A designator is visited just before its base, which is no reference of its own.
        let mut next_base: Option<&Expr> = None;
        Stmt::walk_all(body, &mut |node| {
            let Node::Expr(expr) = node else { return };
            let is_base = next_base.is_some_and(|base| std::ptr::eq(base, expr));
            next_base = expr.base();
            if !is_base && let (Some(name), Some(path)) = (expr.root_variable(), self.path_of(expr))
            {
                designators.push((name, path));
            }
        });
        for (name, path) in
            designators.iter().filter(|(name, _)| self.aliasing.selector_paths.contains_key(name))
        {
            for (other_name, other_path) in &designators {
                if other_name != name && path.may_overlap(other_path) {
                    aliased.extend([*name, *other_name]);
                }
            }
        }
        aliased
    }

    /// It is declared a pointer, as a variable, component or function result.
    fn is_pointer(&self, part: &Expr) -> bool {
        let object = self.program.whole_object(part).or(self.program.result_object(part));
        object.is_some_and(|object| object.indirection == Indirection::Pointer)
    }

    fn alias_root_of(&self, designator: &Expr) -> AliasRoot {
        let mut root =
            designator.root_variable().map_or(AliasRoot::default(), |id| self.alias_root(id));
        if designator.with_bases().any(|part| self.is_pointer(part)) {
            root.is_target = true;
            root.is_any_target = true;
        }
        root
    }

    /// It is an associate name of something that a pointer may lead to.
    pub fn names_a_target(&self, id: VariableId) -> bool {
        self.aliasing.selector_roots.get(&id).is_some_and(|root| root.is_target)
    }

    fn alias_root(&self, id: VariableId) -> AliasRoot {
        let variable = &self.program.variables[id];
        self.aliasing.selector_roots.get(&id).copied().unwrap_or(AliasRoot {
            variable: Some(id),
            is_target: variable.target,
            is_any_target: variable.target && matches!(variable.storage, Storage::Dummy(_)),
            is_equivalenced: matches!(variable.storage, Storage::InArea { area, .. } if self.program.areas[area].overlaid),
            is_anywhere: matches!(variable.storage, Storage::Pointee { .. }),
        })
    }

    /// `part` is a whole variable or a pointer, and storing into `target` may change its data.
    pub fn may_hold(&self, part: &Expr, target: &Expr) -> bool {
        (matches!(part.kind, ExprKind::Variable(_)) || self.is_pointer(part))
            && self.alias_root_of(part).may_overlap(self.alias_root_of(target))
    }

    /// A procedure can reach the designator's storage without being given it.
    pub fn is_exposed(&self, designator: &Expr) -> bool {
        let root = self.alias_root_of(designator);
        let is_shared = |id| {
            matches!(self.program.variables[id].storage, Storage::InArea { .. })
                || self.aliasing.is_host_associated(id)
        };
        root.is_target || root.is_anywhere || root.variable.is_some_and(is_shared)
    }
}
