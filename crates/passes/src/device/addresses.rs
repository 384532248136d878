//! In code that is written for one thread, takes the constants out of subscripts. Neighbouring
//! elements then share one address, and each instruction holds its own distance from that.
//!
//! Fortran counts threads and elements from 1, so nearly every subscript has such a constant.

use super::written_for_threads;
use crate::analysis::signs::is_natural;
use crate::clean::clean;
use crate::{Context, reuse};
use ferrotran_ir::{
    Binary, Build, Builder, Function, Low, Module, OpView, Predicate, Rewrite, Type, Value, rewrite,
};
use rustc_hash::FxHashMap;

/// A smaller constant fits in an instruction.
const MAX_DISPLACEMENT: i128 = 1 << 22;

pub fn run(device: &mut Module, _: &mut Context) {
    for function in written_for_threads(device) {
        rewrite(function, |b, op| {
            simplify_integer(b, b.function[op].clone().view()).map_or(Rewrite::Keep, Rewrite::with)
        });
        reuse::run(function);
        let mut addresses = Addresses::default();
        rewrite(function, |b, op| match b.function[op].view() {
            OpView::Index { base, index, stride, likely_stride } => {
                Rewrite::with(addresses.index(b, base, index, stride, likely_stride))
            }
            _ => Rewrite::Keep,
        });
        reuse::run(function);
        clean(function);
    }
}

/// A value as another plus a small constant.
fn split(function: &Function, value: Value) -> (Value, i64) {
    match function.source(value) {
        OpView::Binary { operation: Binary::Add, left, right }
            if let Some(constant) =
                function.as_constant(right).filter(|it| it.abs() < MAX_DISPLACEMENT) =>
        {
            (left, constant as i64)
        }
        _ => (value, 0),
    }
}

/// The i32 that an i64 was widened from.
fn narrow(function: &Function, value: Value) -> Option<Value> {
    match function.source(value) {
        OpView::Convert { from }
            if function[from].ty == Type::I32 && function[value].ty == Type::I64 =>
        {
            Some(from)
        }
        _ => None,
    }
}

fn simplify_integer(b: &mut Builder, op: OpView) -> Option<Value> {
    use Predicate::{Greater, GreaterOrEqual, Less, LessOrEqual, UnsignedLess};
    match op {
        // The sum without its constants lies between one term and the whole, so it cannot overflow.
        OpView::Binary { operation: Binary::Add, left, right }
            if b.ty(left) == Type::I32 && b.known(right).is_none() =>
        {
            let [(x, first), (y, second)] = [left, right].map(|term| split(&b.function, term));
            let is_bounded =
                first >= 0 && second >= 0 && [x, y].iter().any(|&it| is_natural(&b.function, it));
            (is_bounded && first + second > 0).then(|| {
                let sum = b.add(x, y);
                b.plus(sum, first + second)
            })
        }
        OpView::Binary { operation: Binary::Max, left, right } if b.known(right) == Some(0) => {
            let extent = b.at_least(narrow(&b.function, left)?, 0);
            Some(b.convert(extent, Type::I64))
        }
        OpView::Compare { predicate, left, right }
            if b.ty(left) == Type::I32 && predicate != UnsignedLess =>
        {
            let (x, constant) = split(&b.function, left);
            match (predicate, constant, b.known(right)) {
                (_, 0, _) => None,
                (_, _, Some(bound)) if bound.abs() < MAX_DISPLACEMENT => {
                    Some(b.compare_with(predicate, x, bound as i64 - constant))
                }
                (LessOrEqual, 1, _) => Some(b.compare(Less, x, right)),
                (Greater, 1, _) => Some(b.compare(GreaterOrEqual, x, right)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// An address as a start, whole numbers of strides that are no constants, and bytes.
#[derive(Clone)]
struct Parts {
    start: Value,
    strides: Vec<(Value, i64)>,
    bytes: i64,
}

#[derive(Default)]
struct Addresses {
    parts: FxHashMap<Value, Parts>,
    /// For a subscript and such a stride, the constant that their first address had. It stays in the
    /// subscript, so that an element with no neighbours costs no more than before.
    anchors: FxHashMap<(Value, Value), i64>,
}

impl Addresses {
    fn index(
        &mut self,
        b: &mut Builder,
        base: Value,
        index: Value,
        stride: Value,
        likely: u64,
    ) -> Value {
        let (mut subscript, mut constant) = split(&b.function, index);
        if let Some(own) = narrow(&b.function, subscript) {
            let (rest, more) = split(&b.function, own);
            subscript = rest;
            constant += more;
        }
        let mut parts = self.parts_of(&b.function, base);
        match b.known(stride).filter(|stride| stride.abs() < MAX_DISPLACEMENT) {
            Some(stride) => parts.bytes += constant * stride as i64,
            None => {
                let anchor = *self.anchors.entry((subscript, stride)).or_insert(constant);
                subscript = b.plus(subscript, anchor);
                parts.strides.push((stride, constant - anchor));
            }
        }
        let subscript = b.convert(subscript, Type::I64);
        parts.start = step(b, parts.start, subscript, stride, likely);
        let mut address = parts.start;
        for &(stride, count) in parts.strides.iter().filter(|(_, count)| *count != 0) {
            let count = b.i64(count);
            address = step(b, address, count, stride, 0);
        }
        let bytes = b.i64(parts.bytes);
        let address = b.offset(address, bytes);
        self.parts.insert(address, parts);
        address
    }

    fn parts_of(&self, function: &Function, address: Value) -> Parts {
        let whole = |start: Value| Parts { start, strides: Vec::new(), bytes: 0 };
        self.parts.get(&address).cloned().unwrap_or_else(|| match function.last_offset(address) {
            Some((start, bytes)) if bytes.abs() < MAX_DISPLACEMENT => {
                Parts { bytes: bytes as i64, ..whole(start) }
            }
            _ => whole(address),
        })
    }
}

/// Where the stride is an extent times the size of an element, two numbers of 32 bits are multiplied
/// in one instruction, and not two of 64 in several.
fn step(b: &mut Builder, start: Value, subscript: Value, stride: Value, likely: u64) -> Value {
    match b.function.source(stride) {
        OpView::Binary { operation: Binary::Mul, left: extent, right: size }
            if b.known(size).is_some() && narrow(&b.function, extent).is_some() =>
        {
            if let Some(count) = b.known(subscript) {
                let distance = b.times(size, count as i64);
                return b.index(start, extent, distance);
            }
            let elements = b.mul(subscript, extent);
            b.index(start, elements, size)
        }
        _ => b.value(Low::Index(likely), &[start, subscript, stride], Type::Ptr),
    }
}
