//! What each variable stands for at the current point of the function.

use crate::call::convention::passing;
use crate::context::Lowerer;
use ferrotran_ir::{Build, Value};
use ferrotran_sema::program::{AreaId, VariableId};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub enum Binding {
    /// Its address, or a view of it. The address is null for an absent argument.
    Direct(Value),
    /// The address of an allocatable or pointer, and its element size unless that is deferred; or
    /// the descriptor of an assumed-rank dummy.
    Indirect { address: Value, size: Option<Value> },
    /// The data of an allocatable or pointer that cannot change here, as in a kernel.
    Resolved(Value),
    /// The variable of an active DO loop, with its value.
    Index { address: Value, value: Value },
}

impl Binding {
    /// The variable's own storage: for an `Indirect` one its descriptor, not its data.
    pub fn storage(self) -> Value {
        let (Binding::Direct(storage)
        | Binding::Resolved(storage)
        | Binding::Indirect { address: storage, .. }
        | Binding::Index { address: storage, .. }) = self;
        storage
    }
}

/// A static variable has no binding here unless a construct gives it one.
#[derive(Default)]
pub struct Bindings {
    current: FxHashMap<VariableId, Binding>,
    /// Each variable that has been bound, in order, with the binding that it had before.
    history: Vec<(VariableId, Option<Binding>)>,
    /// Whether each optional allocatable or pointer is present. A compute region binds one to its
    /// data, which does not tell an absent argument from one that is not allocated.
    presence: FxHashMap<VariableId, Value>,
    /// The storage of the local variables that EQUIVALENCE joins.
    pub(super) stack_areas: FxHashMap<AreaId, Value>,
    /// The dummies being bound are a callee's, whose result's bounds the caller evaluates.
    pub(super) are_callees: bool,
}

impl Bindings {
    pub fn get(&self, id: VariableId) -> Option<Binding> {
        self.current.get(&id).copied()
    }

    pub fn contains(&self, id: VariableId) -> bool {
        self.current.contains_key(&id)
    }

    /// How many have been made and not undone.
    pub fn count(&self) -> usize {
        self.history.len()
    }

    /// The variables bound since there were `count`, each with the binding that it had before.
    pub fn made_since(&self, count: usize) -> &[(VariableId, Option<Binding>)] {
        self.history.get(count..).unwrap_or_default()
    }
}

impl Lowerer<'_, '_> {
    pub fn bind(&mut self, variable: VariableId, binding: Binding) {
        let old = self.bindings.current.insert(variable, binding);
        if let (None, Binding::Indirect { address, .. }) = (old, binding)
            && passing(&self.program.variables[variable]).optional
        {
            let is_present = self.exists(address);
            self.bindings.presence.insert(variable, is_present);
        }
        self.bindings.history.push((variable, old));
    }

    /// Undoes the bindings that `body` makes.
    pub fn rebinding<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.bindings.count();
        let result = body(self);
        let Bindings { current, history, .. } = &mut self.bindings;
        for (variable, old) in history.drain(count..).rev() {
            match old {
                Some(binding) => current.insert(variable, binding),
                None => current.remove(&variable),
            };
        }
        result
    }

    /// The dummies that `body` binds are a callee's, and so not variables of this function.
    pub fn binding_callees_dummies(&mut self, body: impl FnOnce(&mut Self)) {
        self.with(|this| &mut this.bindings.are_callees, true, body)
    }

    /// As i1. It is true of any variable that is not optional.
    pub fn is_present(&mut self, id: VariableId) -> Value {
        if !passing(&self.program.variables[id]).optional {
            return self.bool(true);
        }
        if !self.bindings.are_callees
            && let Some(&is_present) = self.bindings.presence.get(&id)
        {
            return is_present;
        }
        let storage = self.binding(id).storage();
        self.exists(storage)
    }
}
