//! Drops the stores to those fields of stack slots that nothing reads.
//!
//! Most fields of a local array's descriptor are such. LLVM finds that out in a whole function, but
//! cannot once the slots are shared among pieces.

use super::variables::{LARGEST_GATHERED, is_plain};
use crate::clean::remove_dead_ops;
use ferrotran_ir::{Function, Low, OpData, OpKind, OpView, Role, Value, reverse_postorder};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// A known distance into a stack slot.
#[derive(Clone, Copy)]
struct Field {
    slot: Value,
    offset: i128,
}

pub fn remove_stores(function: &mut Function) {
    let fields = fields_of(function);
    let mut used_otherwise = FxHashSet::default();
    let mut loaded: FxHashMap<Value, FxHashSet<Range<i128>>> = FxHashMap::default();
    for op in function.walk(function.body).into_iter().map(|op| &function[op]) {
        for (address, role) in op.roles() {
            let Some(field) = fields.get(&address) else { continue };
            match (&op.kind, role) {
                (OpKind::Low(Low::Offset), Role::Base) if fields.contains_key(&op.result()) => {}
                (OpKind::Low(Low::Store(access)), Role::Address) if is_plain(access) => {}
                (OpKind::Low(Low::Load(_)), Role::Address) => {
                    let bytes = field.bytes_of(function, op.result());
                    loaded.entry(field.slot).or_default().insert(bytes);
                }
                _ => _ = used_otherwise.insert(field.slot),
            }
        }
    }
    let is_unread = |op: &OpData| {
        let OpView::Store { address, value, .. } = op.view() else { return false };
        fields.get(&address).is_some_and(|field| {
            let stored = field.bytes_of(function, value);
            let mut loads = loaded.get(&field.slot).into_iter().flatten();
            !used_otherwise.contains(&field.slot)
                && loads.all(|load| load.end <= stored.start || stored.end <= load.start)
        })
    };
    let unread: FxHashSet<_> =
        function.walk(function.body).into_iter().filter(|&op| is_unread(&function[op])).collect();
    for block in function[function.body].blocks.clone() {
        function[block].ops.retain(|op| !unread.contains(op));
    }
    remove_dead_ops(function);
}

impl Field {
    fn bytes_of(self, function: &Function, value: Value) -> Range<i128> {
        self.offset..self.offset + i128::from(function[value].ty.size())
    }
}

/// What each address stands for, of those in slots that are small enough to be descriptors.
fn fields_of(function: &Function) -> FxHashMap<Value, Field> {
    let mut fields: FxHashMap<Value, Field> = FxHashMap::default();
    for block in reverse_postorder(function, function.body) {
        for op in function[block].ops.iter().map(|&op| &function[op]) {
            let field = match op.kind {
                OpKind::Low(Low::Alloca(slot)) if slot.size <= LARGEST_GATHERED => {
                    Field { slot: op.result(), offset: 0 }
                }
                OpKind::Low(Low::Offset)
                    if let Some((base, distance)) = function.last_offset(op.result())
                        && let Some(&base) = fields.get(&base) =>
                {
                    Field { offset: base.offset + distance, ..base }
                }
                _ => continue,
            };
            fields.insert(op.result(), field);
        }
    }
    fields
}
