//! Tidying code before its loops are divided among threads.

use super::scalars::{is_private_storage, written};
use crate::analysis::nest::Nest;
use crate::analysis::touches::{is_stack_storage, is_whole, scalar_type, touches};
use crate::clean::remove_dead_ops;
use ferrotran_ir::{
    Build, Builder, Copier, Copying, Function, Loop, Low, Offload, Op, OpKind, OpView, Private,
    PrivateOp, Region, Rewrite, Type, Value, Values, reverse_postorder, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// A load of one of a region's own scalars gives way to the value last stored, where that is plain.
/// Most are only read, so this lets the host see the bounds of loops, and that two are the same.
pub fn forward_scalars(function: &mut Function, body: Region) {
    let mut replaced = FxHashMap::default();
    forward_in(function, body, FxHashMap::default(), true, &mut replaced);
    let ops = function.walk(body);
    function.substitute(&ops, &replaced);
}

/// `learns` is false where other threads may assign the scalars between two ops.
fn forward_in(
    function: &Function,
    region: Region,
    mut known: FxHashMap<Value, Value>,
    learns: bool,
    replaced: &mut FxHashMap<Value, Value>,
) {
    let blocks = reverse_postorder(function, region);
    for (position, &block) in blocks.iter().enumerate() {
        if position == 1 {
            // The others may be reached in many ways, and from a side exit of the first.
            let has_side_exit =
                |&op: &Op| function[op].regions.iter().any(|&it| function.has_side_exit(it));
            let first = function[blocks[0]].ops.iter().skip_while(|op| !has_side_exit(op));
            let rest = first.chain(blocks[1..].iter().flat_map(|&block| &function[block].ops));
            let ops: Vec<Op> = rest.flat_map(|&op| function.with_inner(op)).collect();
            for scalar in written(function, &ops) {
                known.remove(&scalar);
            }
        }
        let mut here = known.clone();
        for &op in &function[block].ops {
            forward_op(function, op, &mut here, learns, replaced);
        }
        if position == 0 {
            known = here;
        }
    }
}

fn forward_op(
    function: &Function,
    op: Op,
    known: &mut FxHashMap<Value, Value>,
    learns: bool,
    replaced: &mut FxHashMap<Value, Value>,
) {
    let data = &function[op];
    let whole_scalar = |ty: Type| {
        let address = data.address()?;
        let scalar = function.storage(address);
        let is_own =
            function.producer(scalar).is_some_and(|it| it.kind == Offload::Scalar(ty).into());
        (is_own && is_whole(function, address, scalar)).then_some(scalar)
    };
    if let OpKind::Low(Low::Load(_)) = data.kind
        && let Some(&value) = whole_scalar(function[data.result()].ty).and_then(|it| known.get(&it))
    {
        replaced.insert(data.result(), value);
        return;
    }
    for scalar in written(function, &function.with_inner(op)) {
        known.remove(&scalar);
    }
    if let OpView::Store { value, access, .. } = data.view()
        && let Some(scalar) = whole_scalar(function[value].ty)
        && learns
        && !access.volatile
    {
        known.insert(scalar, replaced.get(&value).copied().unwrap_or(value));
    }
    for &inner in &data.regions {
        let learns = learns && !matches!(data.kind, OpKind::OpenMp(_));
        forward_in(function, inner, known.clone(), learns, replaced);
    }
}

/// Drops the stores to stack storage that nothing reads, as with most DO variables.
pub fn remove_unread(function: &mut Function) {
    remove_dead_ops(function);
    let all = function.walk(function.body).into_iter().flat_map(|op| touches(function, op));
    let read: FxHashSet<Value> =
        all.filter(|touch| touch.reads).map(|touch| touch.storage).collect();
    rewrite(function, |b, op| match b.function[op].view() {
        OpView::Store { address, access, .. }
            if !access.volatile
                && is_stack_storage(&b.function, address)
                && !read.contains(&address) =>
        {
            Rewrite::remove()
        }
        _ => Rewrite::Keep,
    });
    remove_dead_ops(function);
}

/// A kernel has its own copies of constants, and a loop may get its own of private storage. So an
/// address within either is computed where it is used.
pub fn compute_addresses_at_use(function: &mut Function) {
    fn recompute(b: &mut Builder, address: Value) -> Value {
        let Some(op) = b
            .function
            .producer(address)
            .filter(|op| matches!(op.kind, OpKind::Low(Low::Offset | Low::Index(_) | Low::Select)))
        else {
            return address;
        };
        let kind = op.kind.clone();
        let mut operands: Vec<Value> = op.operands().collect();
        for operand in &mut operands {
            if b.ty(*operand) == Type::Ptr {
                *operand = recompute(b, *operand);
            }
        }
        b.value(kind, &operands, Type::Ptr)
    }
    let regions: Vec<Region> = match function.attributes.kernel {
        true => vec![function.body],
        false => {
            super::compute_regions(function).into_iter().map(|op| function[op].body()).collect()
        }
    };
    let inside: FxHashSet<Op> =
        regions.into_iter().flat_map(|region| function.walk(region)).collect();
    rewrite(function, |b, op| {
        if !inside.contains(&op) || b.function[op].base().is_some() {
            return Rewrite::Keep;
        }
        if let Some(private) = PrivateOp::of(&b.function, op) {
            // Its operands must stay outside its loop.
            let original = b.function.storage(private.original);
            if scalar_type(&b.function, original).is_some() {
                private.set_original(&mut b.function, original, private.original_stamp);
            }
            return Rewrite::Keep;
        }
        let mut operands: Values = b.function[op].operands().collect();
        for slot in &mut operands {
            let operand = *slot;
            let root = b.function.storage(operand);
            let may_be_copied = b.function.is_floating(root)
                || is_private_storage(&b.function, root)
                || scalar_type(&b.function, root).is_some();
            if b.ty(operand) == Type::Ptr && may_be_copied {
                *slot = recompute(b, operand);
            }
        }
        b.function[op].operands_mut().zip(operands).for_each(|(slot, operand)| *slot = operand);
        Rewrite::Keep
    });
    remove_dead_ops(function);
}

/// An i1 cannot be stored, so it is widened.
pub fn storable(ty: Type) -> Type {
    if ty == Type::I1 { Type::I32 } else { ty }
}

pub fn store_scalar(b: &mut Builder, slot: Value, value: Value) {
    let value = if b.ty(value) == Type::I1 { b.convert_unsigned(value, Type::I32) } else { value };
    b.store(slot, value);
}

pub fn load_scalar(b: &mut Builder, slot: Value, ty: Type) -> Value {
    let value = b.load(slot, storable(ty));
    if ty == Type::I1 { b.is_nonzero(value) } else { value }
}

/// Turns the values that these independent loops carry into reductions of scalars, which `slot`
/// makes. Gives the loops that take their places.
pub fn reduce_into_scalars(
    function: &mut Function,
    loops: &FxHashSet<Op>,
    slot: fn(&mut Builder, Type) -> Value,
) -> FxHashMap<Op, Op> {
    let mut successors = FxHashMap::default();
    if loops.is_empty() {
        return successors;
    }
    rewrite(function, |b, op| {
        let Some(nest) = Nest::of(&b.function, op).filter(|_| loops.contains(&op)) else {
            return Rewrite::Keep;
        };
        let types = b.function.types(&nest.carried);
        let slots: Vec<Value> = types.iter().map(|&ty| slot(b, storable(ty))).collect();
        slots.iter().zip(&nest.carried).for_each(|(&slot, &start)| store_scalar(b, slot, start));
        let attributes = Loop { combiners: Vec::new(), ..nest.attributes.clone() };
        b.nest(attributes, &nest.ranges, &[], |b, indices, _| {
            let (mut arguments, mut copies) = (indices.to_vec(), Vec::new());
            for ((&slot, &ty), &combiner) in
                slots.iter().zip(&types).zip(&nest.attributes.combiners)
            {
                let (element, copying) = (storable(ty), Copying::Reduction(combiner));
                let bytes = b.bytes(element.size());
                let private =
                    PrivateOp::new(b, Private { copying, element, is_scalar: true }, slot, bytes);
                b.place(private.op);
                copies.push(private.copy);
            }
            arguments
                .extend(copies.iter().zip(&types).map(|(&copy, &ty)| load_scalar(b, copy, ty)));
            let next = Copier::default().inline(b, nest.body, &arguments);
            copies.iter().zip(next).for_each(|(&copy, next)| store_scalar(b, copy, next));
            Vec::new()
        });
        successors.extend(b.function[b.block].ops.last().map(|&new| (op, new)));
        Rewrite::Replace(
            slots.iter().zip(&types).map(|(&slot, &ty)| load_scalar(b, slot, ty)).collect(),
        )
    });
    successors
}

/// Once nothing is left to decide about a region's scalars, they are ordinary storage.
pub fn give_scalars_storage(function: &mut Function) {
    rewrite(function, |b, op| match b.function[op].kind {
        OpKind::Offload(Offload::Scalar(ty)) => Rewrite::with(b.alloca(ty.size(), ty.align())),
        _ if let OpView::SharedScalar { address } = b.function[op].view() => Rewrite::with(address),
        _ => Rewrite::Keep,
    });
}
