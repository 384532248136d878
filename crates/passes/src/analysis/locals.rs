//! The variables of which a function's own ops show every read and write.

use crate::analysis::origin::{Origin, Root};
use ferrotran_ir::{
    Effect, Function, Linkage, Low, Module, Op, OpKind, OpView, Role, Symbol, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// What that takes to know of the other functions of a file.
pub struct Neighbours {
    /// The internal globals that only one function names.
    unshared: FxHashSet<Symbol>,
    /// The functions that look at no memory, such as those that give a large local back.
    blind: FxHashSet<Symbol>,
}

impl Neighbours {
    pub fn in_module(module: &Module) -> Neighbours {
        let mut users: FxHashMap<Symbol, usize> = FxHashMap::default();
        let mut blind = FxHashSet::default();
        for (symbol, function) in &module.functions {
            let named = FxHashSet::from_iter(function.symbols().into_iter().map(|(it, _)| it));
            named.into_iter().for_each(|it| *users.entry(it.clone()).or_default() += 1);
            let is_blind = |op: Op| match function[op].view() {
                OpView::Store { value, .. } => function[value].ty != Type::Ptr,
                OpView::Free { .. } | OpView::Return { values: [] } => true,
                _ => function[op].kind.effect() == Effect::None,
            };
            if function.attributes.linkage == Linkage::Internal
                && function.walk(function.body).into_iter().all(is_blind)
            {
                blind.insert(symbol.clone());
            }
        }
        for held in module.globals.values().flat_map(|global| global.symbols()) {
            users.remove(&held);
        }
        let is_internal = |symbol: &Symbol| {
            let global = module.globals.get(symbol);
            global.is_some_and(|it| it.linkage == Linkage::Internal && it.section.is_empty())
        };
        let unshared = users.into_iter().filter(|(it, count)| *count == 1 && is_internal(it));
        Neighbours { unshared: unshared.map(|(symbol, _)| symbol).collect(), blind }
    }
}

/// The alias group of the variable that an address or view lies in.
pub fn group_of(function: &Function, value: Value) -> Option<u32> {
    match function[value].ty {
        Type::Ptr | Type::View(_) => match Origin::of(function, value).root {
            Root::Variable { group, .. } => Some(group),
            _ => None,
        },
        _ => None,
    }
}

/// The alias groups whose storage is the function's own, and is read only by ops that use a value
/// of that group. A callee that is given one reads it only during the call, as it is no target.
pub fn local_groups(function: &Function, neighbours: &Neighbours) -> FxHashSet<u32> {
    let ops = function.walk(function.body);
    let mut others = FxHashSet::default();
    let mut group_in: FxHashMap<Value, u32> = FxHashMap::default();
    let mut groups = FxHashSet::default();
    for &op in &ops {
        let OpView::Declare { storage, variable } = function[op].view() else { continue };
        let root = function.root(storage);
        let is_own = match function.as_symbol(root) {
            Some(symbol) => neighbours.unshared.contains(symbol),
            None => !variable.global && is_reserved_here(function, root),
        };
        groups.insert(variable.group);
        let earlier = *group_in.entry(root).or_insert(variable.group);
        if !is_own || variable.target || variable.volatile || earlier != variable.group {
            others.extend([variable.group, earlier]);
        }
        others.extend(group_of(function, storage));
    }
    // Storage is also named before it is declared to be a variable.
    for op in ops.iter().map(|&op| &function[op]) {
        let only_writes_or_frees = |role| match op.view() {
            OpView::Store { .. } | OpView::StoreView { .. } => role == Role::Address,
            OpView::Release { .. } | OpView::Free { .. } => true,
            _ if matches!(op.kind, OpKind::Low(Low::Fill | Low::Copy(_))) => role == Role::Address,
            _ => {
                role == Role::Base
                    || function.callee(op).is_some_and(|it| neighbours.blind.contains(it))
            }
        };
        for (value, role) in op.roles() {
            if matches!(function[value].ty, Type::Ptr | Type::View(_))
                && let Some(&group) = group_in.get(&function.root(value))
                && group_of(function, value).is_none()
                && !only_writes_or_frees(role)
            {
                others.insert(group);
            }
        }
    }
    &groups - &others
}

fn is_reserved_here(function: &Function, root: Value) -> bool {
    match function.source(root) {
        OpView::Alloca(_) | OpView::Temporary { .. } => true,
        // A large local lies in static storage, or on the heap if that is taken.
        OpView::If { .. } => function.producer(root).is_some_and(|choice| {
            choice.regions.iter().all(|&arm| {
                let last = function[function.entry(arm)].ops.last();
                let Some(OpView::Yield { values: &[place] }) = last.map(|&op| function[op].view())
                else {
                    return false;
                };
                function.is_floating(place)
                    || matches!(function.source(place), OpView::Allocate { .. })
            })
        }),
        _ => false,
    }
}
