//! Whether two references in a loop reach different elements in different iterations.

use crate::origin::Origin;
use crate::overlap::alike;
use ferrotran_ir::{
    Axis, Binary, Descriptor, Effect, Function, Low, Op, OpKind, Owner, Selection, Value,
};
use rustc_hash::FxHashSet;

const MAX_DEPTH: u32 = 16;

pub struct Subscripts<'a> {
    function: &'a Function,
    varying: FxHashSet<Value>,
}

/// A subscript on the way to an address.
#[derive(Clone, Copy)]
struct Key {
    array: Value,
    axis: usize,
    subscript: Value,
}

/// Takes out of `varying` what these ops compute from other values, and from memory of which
/// `is_written` says no.
pub fn remove_repeatable(
    function: &Function,
    ops: &[Op],
    varying: &mut FxHashSet<Value>,
    is_written: impl Fn(Value) -> bool,
) {
    for op in ops.iter().map(|&op| &function[op]) {
        if op.operands.iter().any(|operand| varying.contains(operand)) {
            continue;
        }
        let repeatable = match op.kind {
            OpKind::Low(Low::Load(_)) | OpKind::Descriptor(Descriptor::Load(_)) => {
                !is_written(op.operands[0])
            }
            _ => op.kind.effect() == Effect::None && op.regions.is_empty(),
        };
        if repeatable {
            op.results.iter().for_each(|result| _ = varying.remove(result));
        }
    }
}

pub fn may_alias_any(function: &Function, address: Value, others: &[Value]) -> bool {
    let origin = Origin::of(function, address);
    others.iter().any(|&other| origin.may_alias(Origin::of(function, other)))
}

impl<'a> Subscripts<'a> {
    /// `varying` holds the values that may change within the loop.
    pub fn new(function: &'a Function, varying: FxHashSet<Value>) -> Subscripts<'a> {
        Subscripts { function, varying }
    }

    /// The two addresses differ whenever their iterations differ in this index.
    pub fn separates(&self, index: Value, a: Value, b: Value) -> bool {
        let same = |a, b| alike(self.function, a, b, MAX_DEPTH, &|_, _| true);
        let others = self.keys(b);
        self.keys(a)
            .into_iter()
            .filter(|key| self.is_invariant(key.array) && self.is_injective(key.subscript, index))
            .any(|key| {
                others.iter().any(|other| {
                    key.axis == other.axis
                        && same(key.array, other.array)
                        && same(key.subscript, other.subscript)
                })
            })
    }

    fn keys(&self, mut address: Value) -> Vec<Key> {
        let mut keys = Vec::new();
        while let Some(op) = self.function.producer(address) {
            let array = op.operands.first().copied().unwrap_or(address);
            match &op.kind {
                OpKind::Descriptor(Descriptor::Element) => {
                    keys.extend(
                        op.operands[1..].iter().enumerate().map(|(axis, &subscript)| Key {
                            array,
                            axis,
                            subscript,
                        }),
                    );
                }
                OpKind::Descriptor(Descriptor::Slice(axes)) if axes.contains(&Axis::At) => {
                    for (axis, selection) in
                        Selection::decode(axes, &op.operands[1..]).into_iter().enumerate()
                    {
                        keys.extend(if let Selection::At(subscript) = selection {
                            Some(Key { array, axis, subscript })
                        } else {
                            None
                        });
                    }
                }
                OpKind::Descriptor(Descriptor::Load(stored)) if stored.owner != Owner::Pointer => {}
                kind if crate::origin::derives_address(kind) => {}
                _ => break,
            }
            address = array;
        }
        keys
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.varying.contains(&value)
    }

    /// It takes a different value for each value of the index, and depends on nothing else that varies.
    fn is_injective(&self, value: Value, index: Value) -> bool {
        let Some(op) = self.function.producer(value) else { return value == index };
        match (&op.kind, &op.operands[..]) {
            (OpKind::Low(Low::Convert), &[from]) => {
                let (source, result) = (self.function[from].ty, self.function[value].ty);
                source.is_integer()
                    && result.is_integer()
                    && source.bits() < result.bits()
                    && self.is_injective(from, index)
            }
            (OpKind::Low(Low::Binary(Binary::Add | Binary::Sub)), &[a, b]) => {
                self.is_injective(a, index) && self.is_invariant(b)
                    || self.is_invariant(a) && self.is_injective(b, index)
            }
            (OpKind::Low(Low::Binary(Binary::Mul)), &[a, b]) => {
                self.function.as_constant(b).is_some_and(|factor| factor != 0)
                    && self.is_injective(a, index)
            }
            _ => false,
        }
    }
}
