//! Makes the values that a piece defines reach their uses outside it through stack slots.

use super::{Owners, definers};
use crate::clean::remove_dead_ops;
use ferrotran_ir::{
    Binary, Build, Builder, Function, Low, OpData, OpKind, Slot, Type, Value, reverse_postorder,
};
use rustc_hash::FxHashMap;

/// How many ops in a row are done again to spare passing their result.
const REPEATED_DEPTH: u32 = 4;

struct Crossings {
    definers: FxHashMap<Value, usize>,
    slots: FxHashMap<Value, Value>,
    /// What stands for each value from elsewhere in the current block.
    local: FxHashMap<Value, Value>,
}

pub fn pass_through_memory(b: &mut Builder, owners: &Owners) {
    let blocks = reverse_postorder(&b.function, b.function.body);
    let mut crossings = Crossings {
        definers: definers(&b.function, owners),
        slots: FxHashMap::default(),
        local: FxHashMap::default(),
    };
    // The entry block uses no value, and takes the new slots.
    let (&entry, others) = blocks.split_first().expect("a function has an entry block");
    let jump_from_entry = b.function[entry].ops.pop();
    for &block in others {
        let piece = owners.get(&block).copied();
        crossings.local.clear();
        b.switch_to(block);
        for op in std::mem::take(&mut b.function[block].ops) {
            b.location = b.function[op].location;
            let uses: Vec<Value> = b.function[op].uses().collect();
            let uses: Vec<Value> = uses
                .into_iter()
                .map(|value| crossings.reach(b, value, piece, REPEATED_DEPTH))
                .collect();
            b.function[op].uses_mut().zip(uses).for_each(|(used, value)| *used = value);
            b.function[block].ops.push(op);
        }
    }
    b.function[entry].ops.extend(jump_from_entry);

    for &block in others {
        let ops = std::mem::take(&mut b.function[block].ops);
        b.location = b.function[ops[0]].location;
        let parameters = b.switch_to(block);
        crossings.store(b, &parameters);
        for op in ops {
            b.location = b.function[op].location;
            b.function[block].ops.push(op);
            crossings.store(b, &b.function[op].results.clone());
        }
    }
    remove_dead_ops(&mut b.function);
}

/// Many addresses come from few values, and working one out again shows which variable it lies in.
fn is_worth_repeating(function: &Function, op: &OpData) -> bool {
    // Arithmetic on reals stays where it is, as flags and rounding modes depend on the place.
    let is_on_integers = op
        .operands()
        .chain(op.results.iter().copied())
        .all(|value| function[value].ty.is_integer());
    match op.kind {
        OpKind::Low(Low::Offset | Low::Index(_)) => true,
        OpKind::Low(Low::Convert) => is_on_integers,
        OpKind::Low(Low::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Max)) => {
            is_on_integers && op.uses().any(|used| function.is_floating(used))
        }
        _ => false,
    }
}

impl Crossings {
    /// The value, in a form that the current block, which is in `piece`, can use.
    fn reach(&mut self, b: &mut Builder, value: Value, piece: Option<usize>, depth: u32) -> Value {
        let definer = self.definers.get(&value).copied();
        if definer == piece || b.function.is_floating(value) {
            return value;
        }
        if let Some(&local) = self.local.get(&value) {
            return local;
        }
        let local = match b.function.producer(value) {
            Some(op) if depth > 0 && is_worth_repeating(&b.function, op) => {
                let op = op.clone();
                let operands: Vec<Value> =
                    op.operands().map(|operand| self.reach(b, operand, piece, depth - 1)).collect();
                let repeated = b.op(op.kind, &operands, &[b.ty(value)]);
                b.function[repeated].result()
            }
            // It becomes an argument.
            _ if definer.is_none() => value,
            _ => self.load(b, value),
        };
        // An op that now uses the new value may itself be repeated in another piece.
        if let Some(piece) = piece
            && local != value
        {
            self.definers.insert(local, piece);
        }
        self.local.insert(value, local);
        local
    }

    fn load(&mut self, b: &mut Builder, value: Value) -> Value {
        let ty = b.ty(value);
        let stored = if ty == Type::I1 { Type::I8 } else { ty };
        let slot = *self.slots.entry(value).or_insert_with(|| {
            let slot = Slot { size: stored.size(), align: stored.align(), ..Slot::default() };
            let function = &mut b.function;
            let op =
                function.add_op(Low::Alloca(slot).into(), &[], &[Type::Ptr], function.location);
            let entry = function.entry(function.body);
            function[entry].ops.push(op);
            function[op].result()
        });
        let loaded = b.load(slot, stored);
        if ty == Type::I1 { b.is_nonzero(loaded) } else { loaded }
    }

    fn store(&self, b: &mut Builder, defined: &[Value]) {
        for &value in defined {
            if let Some(&slot) = self.slots.get(&value) {
                let stored = if b.ty(value) == Type::I1 {
                    b.convert_unsigned(value, Type::I8)
                } else {
                    value
                };
                b.store(slot, stored);
            }
        }
    }
}
