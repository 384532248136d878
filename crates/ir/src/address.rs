//! What an address is computed from.

use crate::{Function, OpData, OpView, Value};

impl Function {
    /// The op that gives a value, by its operands' names; [`OpView::Other`] if there is none.
    pub fn source(&self, value: Value) -> OpView<'_> {
        self.producer(value).map_or(OpView::Other, OpData::view)
    }

    /// The address or view that this one lies in, before any offset, subscript or section.
    pub fn root(&self, mut address: Value) -> Value {
        while let Some(base) = self.producer(address).and_then(OpData::base) {
            address = base;
        }
        address
    }

    /// As [`Self::root`], and also through the choice between an address and what stands in for
    /// it, as null does for an argument that is absent.
    pub fn storage(&self, address: Value) -> Value {
        let root = self.root(address);
        match self.source(root) {
            OpView::Select { if_true, .. } => self.storage(if_true),
            _ => root,
        }
    }

    /// The address that this one is a constant distance from by one offset, and that distance.
    pub fn last_offset(&self, address: Value) -> Option<(Value, i128)> {
        let OpView::Offset { base, bytes } = self.source(address) else { return None };
        Some((base, self.as_constant(bytes)?))
    }

    /// The furthest address back that this one is a constant distance from, and that distance.
    pub fn displaced(&self, mut address: Value) -> (Value, i128) {
        let mut total = 0;
        while let Some((base, distance)) = self.last_offset(address) {
            address = base;
            total += distance;
        }
        (address, total)
    }
}
