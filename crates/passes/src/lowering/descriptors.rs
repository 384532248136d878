//! Views become their scalar fields, so a descriptor exists in memory only where it escapes.
//! Declarations go too, once their facts have moved to the accesses.

use crate::Context;
use crate::analysis::alias_classes::classify;
use crate::clean::remove_dead_ops;
use ferrotran_abi::descriptor::{
    ATTRIBUTE_OFFSET, BASE_OFFSET, ELEM_LEN_OFFSET, RANK_OFFSET, TYPE_OFFSET, VERSION,
    VERSION_OFFSET, extent_offset, lower_offset, stride_offset,
};
use ferrotran_ir::{
    Access, Binary, Build, Builder, Dimension, Header, Low, Module, OpKind, OpView, Rewrite,
    Selection, Stored, Type, Value, rewrite,
};

pub fn run(module: &mut Module, _: &mut Context) {
    for function in module.functions.values_mut() {
        let accesses = classify(function);
        rewrite(function, |b, op| {
            let access = accesses.get(&op).copied().unwrap_or_default();
            let data = match &mut b.function[op].kind {
                OpKind::Descriptor(_) => b.function[op].clone(),
                OpKind::Low(Low::Load(old) | Low::Store(old)) => {
                    *old = access;
                    return Rewrite::Keep;
                }
                OpKind::Low(Low::Copy(transfer)) => {
                    transfer.class = access.class;
                    return Rewrite::Keep;
                }
                _ => return Rewrite::Keep,
            };
            Rewrite::with(match data.view() {
                OpView::StoreView { address, view, header } => {
                    store(b, header, access, address, view);
                    return Rewrite::remove();
                }
                OpView::Declare { storage, .. } => storage,
                OpView::TypedSize { size, .. } => size,
                OpView::LoadView { address, stored } => {
                    let rank = b.rank(data.result());
                    load(b, stored, access, address, rank)
                }
                OpView::Element { view, subscripts } => element(b, view, subscripts),
                OpView::Slice { view, axes, selections } => {
                    slice(b, view, &Selection::decode(axes, selections))
                }
                OpView::Part { view, offset, element_size } => {
                    let base = b.base(view);
                    let dimensions = b.dimensions(view);
                    let base = b.offset(base, offset);
                    b.view(base, element_size, &dimensions)
                }
                OpView::Rebound { view, lower_bounds } => {
                    let base = b.base(view);
                    let size = b.element_size(view);
                    let mut dimensions = b.dimensions(view);
                    for (dimension, &lower) in dimensions.iter_mut().zip(lower_bounds) {
                        dimension.lower = lower;
                    }
                    b.view(base, size, &dimensions)
                }
                // The fields of a view that is made here fold to what it was made of.
                _ => return Rewrite::Keep,
            })
        });
        remove_dead_ops(function);
    }
}

fn load(b: &mut Builder, stored: Stored, access: Access, address: Value, rank: usize) -> Value {
    let field = |b: &mut Builder, offset: u64, ty: Type| {
        let address = b.offset_by(address, offset);
        b.value(Low::Load(access), &[address], ty)
    };
    let base = field(b, BASE_OFFSET, Type::Ptr);
    let size = if stored.bare || stored.size > 0 {
        b.bytes(stored.size)
    } else {
        field(b, ELEM_LEN_OFFSET, Type::I64)
    };
    let dimension = |axis: usize| Dimension {
        lower: field(b, lower_offset(axis), Type::I64),
        extent: field(b, extent_offset(axis), Type::I64),
        stride: if axis == 0 && stored.contiguous {
            size
        } else {
            field(b, stride_offset(axis), Type::I64)
        },
    };
    let dimensions: Vec<Dimension> = (0..rank).map(dimension).collect();
    b.view(base, size, &dimensions)
}

fn store(b: &mut Builder, header: Header, access: Access, address: Value, view: Value) {
    let mut fields = vec![(BASE_OFFSET, b.base(view))];
    if !header.bare {
        let codes = [
            (VERSION_OFFSET, VERSION.into()),
            (RANK_OFFSET, b.rank(view) as i64),
            (ATTRIBUTE_OFFSET, header.attribute),
            (TYPE_OFFSET, header.type_code),
        ];
        // The four small fields fill one little-endian word.
        let word = codes
            .iter()
            .fold(0, |word, (offset, code)| word | code << (8 * (offset - VERSION_OFFSET)));
        fields.extend([(ELEM_LEN_OFFSET, b.element_size(view)), (VERSION_OFFSET, b.i64(word))]);
        for (axis, dimension) in b.dimensions(view).into_iter().enumerate() {
            fields.extend([
                (lower_offset(axis), dimension.lower),
                (extent_offset(axis), dimension.extent),
                (stride_offset(axis), dimension.stride),
            ]);
        }
    }
    for (offset, value) in fields {
        let address = b.offset_by(address, offset);
        b.op(Low::Store(access), &[address, value], &[]);
    }
}

/// The last dimension is added first, as it changes least often.
fn element(b: &mut Builder, view: Value, subscripts: &[Value]) -> Value {
    let mut address = b.base(view);
    let size = b.element_size(view);
    for (axis, (dimension, &subscript)) in
        b.dimensions(view).into_iter().zip(subscripts).enumerate().rev()
    {
        let is_scaled = b
            .function
            .producer(dimension.stride)
            .is_some_and(|op| op.kind == Low::Binary(Binary::Mul).into());
        let likely = b
            .known(size)
            .filter(|_| axis == 0 && !is_scaled && b.known(dimension.stride).is_none());
        address = b.value(
            Low::Index(likely.unwrap_or(0) as u64),
            &[address, subscript, dimension.stride],
            Type::Ptr,
        );
    }
    address
}

fn slice(b: &mut Builder, view: Value, selections: &[Selection]) -> Value {
    let mut first = Vec::new();
    let mut kept = Vec::new();
    for (dimension, selection) in b.dimensions(view).into_iter().zip(selections) {
        match *selection {
            Selection::At(subscript) => first.push(subscript),
            Selection::Range(range) => {
                first.push(range.start);
                kept.push(Dimension {
                    lower: b.i64(1),
                    extent: range.count,
                    stride: b.mul(dimension.stride, range.step),
                });
            }
        }
    }
    let base = element(b, view, &first);
    let size = b.element_size(view);
    b.view(base, size, &kept)
}
