//! Stack storage as fields: the places at known offsets that loads and stores reach.

use ferrotran_ir::{
    Access, Build, Builder, Function, Low, OpData, OpKind, OpView, Rewrite, Space, Type, Value,
    rewrite,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A larger copy or fill stays whole, and keeps its storage in memory.
const MAX_SPLIT_BYTES: i128 = 256;

/// An address that others are computed from, and an offset from it.
pub type Place = (Value, i128);

/// The alignment of a thread's own stack storage, if the address is the start of some.
fn stack_alignment(function: &Function, base: Value) -> Option<u64> {
    match function.producer(base)?.kind {
        OpKind::Low(Low::Alloca(slot)) if slot.space == Space::Stack => Some(slot.align),
        _ => None,
    }
}

pub fn on_stack(function: &Function, address: Value) -> Option<Place> {
    Some(function.displaced(address)).filter(|place| stack_alignment(function, place.0).is_some())
}

/// The place and type of a plain load or store.
pub fn access(function: &Function, op: &OpData) -> Option<(Place, Type)> {
    match op.view() {
        OpView::Load { address, access } | OpView::Store { address, access, .. }
            if !access.volatile =>
        {
            Some((function.displaced(address), function[op.moved_value()?].ty))
        }
        _ => None,
    }
}

/// Makes complex accesses, and small copies and fills, reach one field at a time.
pub fn split_accesses(function: &mut Function) {
    rewrite(function, Builder::split_complex_access);
    let mut known: FxHashMap<Value, BTreeMap<i128, Type>> = FxHashMap::default();
    for op in function.walk(function.body) {
        if let Some(((base, offset), ty)) = access(function, &function[op]) {
            known.entry(base).or_default().entry(offset).or_insert(ty);
        }
    }
    rewrite(function, |b, op| {
        split_transfer(b, &b.function[op].clone(), &mut known).unwrap_or(Rewrite::Keep)
    });
}

fn split_transfer(
    b: &mut Builder,
    op: &OpData,
    known: &mut FxHashMap<Value, BTreeMap<i128, Type>>,
) -> Option<Rewrite> {
    let (to, from, bytes, align, class) = match op.view() {
        OpView::Copy { to, from, bytes, transfer } if transfer.align > 1 => {
            (to, Some(from), bytes, transfer.align, transfer.class)
        }
        OpView::Fill { to, byte, bytes } if b.known(byte) == Some(0) => {
            let (base, offset) = b.function.displaced(to);
            let align = 1 << (stack_alignment(&b.function, base)? | offset as u64).trailing_zeros();
            (to, None, bytes, align, 0)
        }
        _ => return None,
    };
    let bytes = b.known(bytes).filter(|&bytes| bytes <= MAX_SPLIT_BYTES)?;
    let places: Vec<Place> =
        [to].into_iter().chain(from).map(|address| b.function.displaced(address)).collect();
    let (mut pieces, mut done) = (Vec::new(), 0);
    while done < bytes {
        let next = |&(base, offset): &Place| {
            let (&at, &ty) = known.get(&base)?.range(offset + done..offset + bytes).next()?;
            Some((at - offset, ty))
        };
        let (start, ty) =
            places.iter().filter_map(next).min_by_key(|it| it.0).unwrap_or((bytes, Type::I8));
        let fits = start == done && done + i128::from(ty.size()) <= bytes && ty.size() <= align;
        let room = if start == done { bytes - done } else { start - done };
        let widest = (1 << (align | done as u64 | 8).trailing_zeros()).min(1 << room.ilog2());
        let ty = if fits { ty } else { Type::integer(widest)? };
        pieces.push((done, ty));
        done += i128::from(ty.size());
    }
    // All is read before any is written, which allows for overlap.
    let read = |&(at, ty): &(i128, Type)| match from {
        Some(from) => b.load_at(from, at as u64, ty),
        None => b.int(ty, 0),
    };
    let values: Vec<Value> = pieces.iter().map(read).collect();
    for (&(at, ty), value) in pieces.iter().zip(values) {
        let address = b.offset_by(to, at as u64);
        b.op(Low::Store(Access { class, ..Access::default() }), &[address, value], &[]);
        places.iter().for_each(|&(base, offset)| {
            _ = known.entry(base).or_default().entry(offset + at).or_insert(ty)
        });
    }
    Some(Rewrite::remove())
}
