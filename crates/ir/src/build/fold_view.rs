//! The fields of views and array values whose making is in sight.

use super::{Build, Builder, Selection};
use crate::{Array, Descriptor, Field, OpKind, Value};

impl Builder {
    pub(super) fn fold_view(&mut self, op: &Descriptor, operands: &[Value]) -> Option<Value> {
        if let (Descriptor::TypedSize, &[size, _]) = (op, operands) {
            return Some(size);
        }
        let (Descriptor::Field(field), &[array]) = (op, operands) else { return None };
        let producer = self.function.producer(array)?;
        let (kind, from) = (producer.kind.clone(), producer.operands.clone());
        match (kind, *field) {
            (OpKind::Descriptor(op), field) => self.fold_field(op, &from, field),
            (OpKind::Array(Array::Elemental), Field::ElementSize) => Some(from[0]),
            (OpKind::Array(Array::Elemental), Field::Extent(axis)) => {
                Some(from[1 + usize::from(axis)])
            }
            (OpKind::Array(Array::Elemental), Field::Lower(_)) => Some(self.i64(1)),
            (OpKind::Array(Array::Concatenate), Field::ElementSize) => {
                let zero = self.i64(0);
                Some(from.iter().fold(zero, |total, &piece| {
                    let size = self.element_size(piece);
                    self.add(total, size)
                }))
            }
            _ => None,
        }
    }

    fn fold_field(&mut self, op: Descriptor, from: &[Value], field: Field) -> Option<Value> {
        Some(match (op, field) {
            (Descriptor::Make, _) => match field {
                Field::Base => from[0],
                Field::ElementSize => from[1],
                Field::Lower(axis) => from[2 + 3 * usize::from(axis)],
                Field::Extent(axis) => from[3 + 3 * usize::from(axis)],
                Field::Stride(axis) => from[4 + 3 * usize::from(axis)],
            },
            // Any other base must keep its way back to the variable, for alias analysis.
            (_, Field::Base) => return None,
            (Descriptor::Load(stored), Field::ElementSize) if stored.size > 0 || stored.bare => {
                self.bytes(stored.size)
            }
            (Descriptor::Load(stored), Field::Stride(0))
                if stored.size > 0 && stored.contiguous =>
            {
                self.bytes(stored.size)
            }
            (Descriptor::Part, Field::ElementSize) => from[2],
            (Descriptor::Rebound, Field::Lower(axis)) => from[1 + usize::from(axis)],
            (Descriptor::Slice(_), Field::Lower(_)) => self.i64(1),
            (Descriptor::Slice(axes), Field::Extent(axis) | Field::Stride(axis)) => {
                let selections = Selection::decode(&axes, &from[1..]);
                let mut kept =
                    selections.into_iter().zip(0..).filter_map(
                        |(selection, parent)| match selection {
                            Selection::Range(range) => Some((range, parent)),
                            Selection::At(_) => None,
                        },
                    );
                let (range, parent) = kept.nth(axis.into())?;
                if field == Field::Extent(axis) {
                    return Some(range.count);
                }
                let stride = self.field(from[0], Field::Stride(parent));
                self.mul(stride, range.step)
            }
            (
                Descriptor::Declare(_)
                | Descriptor::Part
                | Descriptor::Rebound
                | Descriptor::Slice(_),
                _,
            ) => self.field(from[0], field),
            _ => return None,
        })
    }
}
