//! What each block or host thread of a kernel leaves for the step that merges its results: the
//! fields of its scalars, and then its copy of each array that it reduces.

use super::copies::{Results, Rows, reduced_arrays};
use super::kernel::{Header, Layout};
use ferrotran_abi::launch::ALIGNMENT;
use ferrotran_ir::{Binary, Build, Builder, Loop, PrivateOp, Value};

pub struct Record {
    pub scalars: Results,
    pub fields: Layout,
    pub arrays: Vec<PrivateOp>,
}

/// Rounds a size up, so that what follows it is aligned for any type.
pub fn aligned(b: &mut Builder, bytes: Value) -> Value {
    let raised = b.plus(bytes, ALIGNMENT as i64 - 1);
    b.binary_with(Binary::And, raised, -(ALIGNMENT as i64))
}

impl Record {
    /// `privates` are those of the kernel's own loop.
    pub fn new(privates: &[PrivateOp]) -> Record {
        let scalars = Results::among(privates);
        Record { fields: Layout::new(scalars.types()), scalars, arrays: reduced_arrays(privates) }
    }

    pub fn is_empty(&self) -> bool {
        self.scalars.0.is_empty() && self.arrays.is_empty()
    }

    pub fn scalar_bytes(&self) -> u64 {
        self.fields.size.next_multiple_of(ALIGNMENT)
    }

    pub fn array_bytes(&self, b: &mut Builder) -> Value {
        self.arrays.iter().fold(b.i64(0), |total, array| {
            let bytes = aligned(b, array.bytes);
            b.add(total, bytes)
        })
    }

    /// The distance between records.
    pub fn distance(&self, b: &mut Builder, header: &Header) -> Value {
        if self.arrays.is_empty() { b.bytes(self.scalar_bytes()) } else { header.record_bytes }
    }

    /// Each array, with its place in the record at this address.
    pub fn arrays_at(&self, b: &mut Builder, record: Value) -> Vec<(PrivateOp, Value)> {
        let mut next = b.offset_by(record, self.scalar_bytes());
        let place = |array: &PrivateOp| {
            let (own, bytes) = (next, aligned(b, array.bytes));
            next = b.offset(own, bytes);
            (*array, own)
        };
        self.arrays.iter().map(place).collect()
    }

    /// The scalar fields of the records that `numbers` picks, merged in order.
    pub fn merge_scalars(
        &self,
        b: &mut Builder,
        header: &Header,
        numbers: ferrotran_ir::Range,
    ) -> Vec<Value> {
        let (nothing, distance) = (self.scalars.nothing(b), self.distance(b, header));
        b.nest(Loop::default(), &[numbers], &nothing, |b, number, ours| {
            let address = b.index(header.records, number[0], distance);
            let theirs = self.fields.load(b, address);
            self.scalars.merge(b, ours, &theirs)
        })
    }

    /// Each array, with its copies in all the records.
    pub fn array_rows(&self, b: &mut Builder, header: &Header) -> Vec<(PrivateOp, Rows)> {
        let rows = |first| Rows { first, distance: header.record_bytes, count: header.gangs };
        self.arrays_at(b, header.records)
            .into_iter()
            .map(|(array, first)| (array, rows(first)))
            .collect()
    }
}
