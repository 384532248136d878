//! Associate names from outside a compute region. The region binds each variable to its device copy
//! anew, and would forget that such a name is another one for its selector.

use crate::context::Lowerer;
use crate::variable::Binding;
use ferrotran_ir::Value;
use ferrotran_sema::program::{Expr, ExprKind, Node, Stmt, VariableId};
use rustc_hash::FxHashSet;

/// A variable that is no associate name, and the components on the way to a part of it.
#[derive(Clone)]
pub struct Path {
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
    pub fn path_of(&self, designator: &Expr) -> Option<Path> {
        let name = designator.root_variable()?;
        let whole = Path { root: name, components: Vec::new() };
        let mut path = self.selector_paths.get(&name).cloned().unwrap_or(whole);
        let start = path.components.len();
        for part in designator.with_bases() {
            if let ExprKind::Component { index, .. } = part.kind {
                path.components.insert(start, index);
            }
        }
        Some(path)
    }

    /// The names under which these statements may reach what they also reach under another.
    pub(super) fn aliased_names(&self, body: &[Stmt]) -> FxHashSet<VariableId> {
        let mut aliased = FxHashSet::default();
        if self.selector_paths.is_empty() {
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
            designators.iter().filter(|(name, _)| self.selector_paths.contains_key(name))
        {
            for (other_name, other_path) in &designators {
                if other_name != name && path.may_overlap(other_path) {
                    aliased.extend([*name, *other_name]);
                }
            }
        }
        aliased
    }

    /// Makes an associate name stand for a device address, and promises nothing of what is there.
    pub(super) fn rebind_alias(&mut self, id: VariableId, address: Value) {
        let data = self.whole_variable(id);
        let data = self.moved(data, address);
        self.bind(id, Binding::Direct(data));
    }
}
