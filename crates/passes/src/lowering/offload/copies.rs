//! The code for a private op: making a copy, and merging copies into their original.

use ferrotran_ir::{
    Build, Builder, Combiner, Copying, Function, Loop, Memory, Predicate, PrivateOp, Region, Type,
    Value,
};
use rustc_hash::FxHashMap;

/// The stamp of a copy that no iteration has assigned.
const NO_ITERATION: i64 = -1;

/// Removes the private ops from the top of a loop, for whoever divides it to act on them.
pub fn take(function: &mut Function, body: Region) -> Vec<PrivateOp> {
    let (privates, entry) = (PrivateOp::all_of(function, body), function.entry(body));
    function[entry].ops.retain(|op| privates.iter().all(|private| private.op != *op));
    privates
}

/// The copies that one gang or thread has.
#[derive(Default)]
pub struct Copies {
    /// What stands for the results of the private ops.
    pub values: FxHashMap<Value, Value>,
    temporaries: Vec<Value>,
}

impl Copies {
    pub fn start(&mut self, b: &mut Builder, private: &PrivateOp) {
        let storage = match private.is_scalar {
            true => b.alloca(private.element.size(), private.element.align()),
            false => {
                let temporary = b.value(Memory::TEMPORARY, &[private.bytes], Type::Ptr);
                self.temporaries.push(temporary);
                temporary
            }
        };
        self.start_at(b, private, storage);
    }

    pub fn start_at(&mut self, b: &mut Builder, private: &PrivateOp, storage: Value) {
        self.values.insert(private.copy, storage);
        match private.copying {
            Copying::Undefined | Copying::Last => {}
            Copying::First | Copying::FirstAndLast => each_element(b, private, |b, offset| {
                let [from, to] = [private.original, storage].map(|start| b.offset(start, offset));
                let value = b.load(from, private.element);
                b.store(to, value);
            }),
            Copying::Reduction(combiner) => each_element(b, private, |b, offset| {
                let (to, identity) =
                    (b.offset(storage, offset), b.identity(combiner, private.element));
                b.store(to, identity);
            }),
        }
        if private.copying.is_last() {
            let none = b.i64(NO_ITERATION);
            self.values.insert(private.stamp, b.spill(none));
        }
    }

    /// For a loop that one thread runs whole, which needs no copy of what it only updates.
    pub fn start_alone(&mut self, b: &mut Builder, private: &PrivateOp) {
        if !private.has_result() {
            return self.start(b, private);
        }
        self.values.insert(private.copy, private.original);
        let has_stamp = b.known(private.original_stamp) != Some(0);
        let stamp = if has_stamp { private.original_stamp } else { b.alloca(8, 8) };
        self.values.insert(private.stamp, stamp);
    }

    pub fn release(&self, b: &mut Builder) {
        for &temporary in self.temporaries.iter().rev() {
            b.op(Memory::RELEASE, &[temporary], &[]);
        }
    }
}

/// Runs `body` on the offset of each element of a copy, in any order.
pub fn each_element(b: &mut Builder, private: &PrivateOp, body: impl FnOnce(&mut Builder, Value)) {
    if private.is_scalar {
        let start = b.i64(0);
        return body(b, start);
    }
    let size = b.bytes(private.element.size());
    let count = b.div(private.bytes, size);
    b.each_element(Loop::independent(), &[count], |b, number| {
        let offset = b.mul(number[0], size);
        body(b, offset)
    });
}

/// The copies of a reduced array, which lie at equal distances.
#[derive(Clone, Copy)]
pub struct Rows {
    pub first: Value,
    pub distance: Value,
    pub count: Value,
}

impl Rows {
    /// Combines one element of each, in order so that every run gives the same bits, into the original.
    pub fn merge_element(self, b: &mut Builder, private: &PrivateOp, offset: Value) {
        let Copying::Reduction(combiner) = private.copying else { return };
        let (identity, column) =
            (b.identity(combiner, private.element), b.offset(self.first, offset));
        let total =
            b.over_elements(Loop::default(), &[self.count], &[identity], |b, row, total| {
                let address = b.index(column, row[0], self.distance);
                let partial = b.load(address, private.element);
                vec![b.combine(combiner, total[0], partial)]
            })[0];
        // What lies between the elements of a section must stay untouched.
        let has_changed = differs(b, total, identity);
        b.when(has_changed, |b| {
            let address = b.offset(private.original, offset);
            combine_into(b, combiner, address, total);
        });
    }

    pub fn merge(self, b: &mut Builder, private: &PrivateOp) {
        each_element(b, private, |b, offset| self.merge_element(b, private, offset));
    }
}

fn differs(b: &mut Builder, x: Value, y: Value) -> Value {
    let Type::Complex(_) = b.ty(x) else { return b.compare(Predicate::NotEqual, x, y) };
    let ((x_real, x_imaginary), (y_real, y_imaginary)) = (b.parts(x), b.parts(y));
    let (real, imaginary) = (differs(b, x_real, y_real), differs(b, x_imaginary, y_imaginary));
    b.or(real, imaginary)
}

fn combine_into(b: &mut Builder, combiner: Combiner, address: Value, partial: Value) {
    let before = b.load(address, b.ty(partial));
    let after = b.combine(combiner, before, partial);
    b.store(address, after);
}

/// The scalar copies of a loop that have results. Each gives a field, and a last value two.
pub struct Results(pub Vec<PrivateOp>);

impl Results {
    pub fn among(privates: &[PrivateOp]) -> Results {
        Results(
            privates
                .iter()
                .copied()
                .filter(|private| private.is_scalar && private.has_result())
                .collect(),
        )
    }

    pub fn types(&self) -> Vec<Type> {
        let fields = |private: &PrivateOp| match private.copying {
            Copying::Last | Copying::FirstAndLast => vec![private.element, Type::I64],
            _ => vec![private.element],
        };
        self.0.iter().flat_map(fields).collect()
    }

    /// The fields of someone who has run no iteration.
    pub fn nothing(&self, b: &mut Builder) -> Vec<Value> {
        let fields = |private: &PrivateOp| match private.copying {
            Copying::Reduction(combiner) => vec![b.identity(combiner, private.element)],
            _ => vec![b.number(private.element, 0.0), b.i64(NO_ITERATION)],
        };
        self.0.iter().flat_map(fields).collect()
    }

    pub fn read(&self, b: &mut Builder, copies: &Copies) -> Vec<Value> {
        let mut fields = Vec::new();
        for private in &self.0 {
            fields.push(b.load(copies.values[&private.copy], private.element));
            if private.copying.is_last() {
                fields.push(b.load(copies.values[&private.stamp], Type::I64));
            }
        }
        fields
    }

    fn split<'v>(&self, mut fields: &'v [Value]) -> Vec<(PrivateOp, &'v [Value])> {
        let own = |private: &PrivateOp| {
            let count = if private.copying.is_last() { 2 } else { 1 };
            Some((*private, fields.split_off(..count)?))
        };
        self.0.iter().filter_map(own).collect()
    }

    pub fn merge(&self, b: &mut Builder, ours: &[Value], theirs: &[Value]) -> Vec<Value> {
        let mut merged = Vec::new();
        for ((private, ours), (_, theirs)) in self.split(ours).into_iter().zip(self.split(theirs)) {
            if let Copying::Reduction(combiner) = private.copying {
                merged.push(b.combine(combiner, ours[0], theirs[0]));
            } else {
                let is_later = b.compare(Predicate::Greater, theirs[1], ours[1]);
                merged.extend([0, 1].map(|field| b.select(is_later, theirs[field], ours[field])));
            }
        }
        merged
    }

    /// Gives the originals what all the copies came to.
    pub fn deliver(&self, b: &mut Builder, fields: &[Value]) {
        for (private, fields) in self.split(fields) {
            if let Copying::Reduction(combiner) = private.copying {
                combine_into(b, combiner, private.original, fields[0]);
                continue;
            }
            let is_assigned = b.compare_with(Predicate::Greater, fields[1], NO_ITERATION);
            b.when(is_assigned, |b| {
                b.store(private.original, fields[0]);
                if b.known(private.original_stamp) != Some(0) {
                    b.store(private.original_stamp, fields[1]);
                }
            });
        }
    }
}

pub fn reduced_arrays(privates: &[PrivateOp]) -> Vec<PrivateOp> {
    privates.iter().copied().filter(|private| !private.is_scalar && private.has_result()).collect()
}
