//! What a procedure may do with the address of a scalar that it is given.

use crate::analysis::touches::{Touch, is_whole, touches};
use ferrotran_abi::Routine;
use ferrotran_ir::{
    Function, Low, Module, Op, OpKind, OpView, OpenMp, Ordering, Role, Symbol, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::rc::Rc;

/// How some code uses the storage behind an address.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub writes: bool,
    /// Threads may rely on seeing each other's writes: it takes atomic operations or a lock. Or
    /// they may each write another part of it.
    pub must_be_shared: bool,
    /// The widest store, in bytes.
    pub widest_store: u64,
    /// It reaches code that is not at hand.
    pub is_unknown: bool,
}

impl Usage {
    const UNKNOWN: Usage =
        Usage { writes: true, must_be_shared: false, widest_store: 0, is_unknown: true };

    fn add(&mut self, other: Usage) {
        self.writes |= other.writes;
        self.must_be_shared |= other.must_be_shared;
        self.widest_store = self.widest_store.max(other.widest_store);
        self.is_unknown |= other.is_unknown;
    }
}

pub struct Callees<'m> {
    module: &'m Module,
    /// For each parameter. It is empty while the function is being looked into.
    known: RefCell<FxHashMap<Symbol, Rc<[Usage]>>>,
}

impl<'m> Callees<'m> {
    pub fn new(module: &'m Module) -> Callees<'m> {
        Callees { module, known: RefCell::default() }
    }

    fn parameter(&self, callee: &Symbol, position: usize) -> Usage {
        if **callee == *Routine::IoScalar.symbol() {
            // Device code does no input.
            return Usage::default();
        }
        let Some(function) = self.module.functions.get(callee) else { return Usage::UNKNOWN };
        if !self.known.borrow().contains_key(callee) {
            self.known.borrow_mut().insert(callee.clone(), Rc::new([]));
            let usages = self.usages(function, &function.walk(function.body));
            let of_parameter = |parameter| usages.get(parameter).copied().unwrap_or_default();
            let all = function.parameters(function.body).iter().map(of_parameter).collect();
            self.known.borrow_mut().insert(callee.clone(), all);
        }
        self.known.borrow()[callee].get(position).copied().unwrap_or(Usage::UNKNOWN)
    }

    /// As [`touches`], but an argument that the callee only reads is not written.
    pub fn touches(&self, function: &Function, op: Op) -> Vec<Touch> {
        let mut all = touches(function, op);
        if let Some(callee) = function.callee(&function[op]) {
            for touch in &mut all {
                if let Role::Argument(number) = touch.role {
                    touch.writes &= self.parameter(callee, number).writes;
                }
            }
        }
        all
    }

    /// By the storage that these ops touch.
    pub fn usages(&self, function: &Function, ops: &[Op]) -> FxHashMap<Value, Usage> {
        let is_lock = |op: &&Op| {
            matches!(function[**op].kind, OpKind::OpenMp(OpenMp::Critical(_) | OpenMp::Ordered))
        };
        let locked: FxHashSet<Op> =
            ops.iter().filter(is_lock).flat_map(|&op| function.with_inner(op)).collect();
        let mut usages: FxHashMap<Value, Usage> = FxHashMap::default();
        for &op in ops {
            for touch in touches(function, op) {
                let mut usage = self.usage(function, op, touch);
                usage.must_be_shared |= usage.writes && locked.contains(&op);
                usages.entry(touch.storage).or_default().add(usage);
            }
        }
        usages
    }

    fn usage(&self, function: &Function, op: Op, touch: Touch) -> Usage {
        let data = &function[op];
        let address = touch.address;
        let shared = Usage { writes: true, must_be_shared: true, ..Usage::default() };
        let mut usage = match (&data.kind, touch.role) {
            (OpKind::Low(Low::Load(access) | Low::Store(access)), Role::Address)
                if access.volatile || access.ordering != Ordering::Plain =>
            {
                shared
            }
            _ if !touch.writes => Usage::default(),
            (_, Role::Address) if let OpView::Store { value, .. } = data.view() => {
                let widest_store = function[value].ty.size();
                Usage { writes: true, widest_store, ..Usage::default() }
            }
            (_, Role::Argument(number)) => match function.callee(data) {
                Some(callee) => self.parameter(callee, number),
                None => Usage::UNKNOWN,
            },
            (
                OpKind::Low(Low::Atomic(_) | Low::CompareExchange(_) | Low::Copy(_) | Low::Fill),
                Role::Address,
            ) => shared,
            (OpKind::Offload(_), _) => Usage { writes: true, ..Usage::default() },
            // Its address is kept somewhere.
            _ => Usage::UNKNOWN,
        };
        usage.must_be_shared |=
            usage.writes && !is_whole(function, address, function.storage(address));
        usage
    }
}
