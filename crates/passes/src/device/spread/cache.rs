//! OpenACC's `cache`: the threads of a gang copy some bytes to shared memory, and read them there.
//!
//! A load takes the copy only if its address lies in what was copied, so a directive that names too
//! little, or more than there is room for, changes no result.

use crate::analysis::equality::are_alike;
use crate::analysis::nest::Nest;
use crate::lowering::offload::collapse::{is_parallel_loop, may_overwrite, slice_for};
use crate::lowering::offload::gangs::calls_user_code;
use crate::lowering::offload::gangs::division_of;
use crate::lowering::offload::liveness::path_to;
use crate::lowering::offload::scalars::is_private_storage;
use ferrotran_abi::launch::ALIGNMENT;
use ferrotran_ir::{
    Binary, Build, Builder, Copier, Division, Effect, Function, Loop, Offload, Op, OpKind, OpView,
    Predicate, PrivateOp, Range, Rewrite, Type, Value, rewrite,
};
use rustc_hash::FxHashMap;

/// The room for one item of a directive.
const MAX_BYTES: u64 = 8 << 10;
/// The iterations of a vector loop whose items are copied together.
pub const STRIP: u32 = 128;
/// How deep the addresses of two arrays are compared.
const MAX_EXPRESSION_DEPTH: u32 = 8;

pub fn is_cache(function: &Function, op: Op) -> bool {
    function[op].kind == Offload::Cache.into()
}

/// The loads that follow a `cache` op in its block and could use its copy, or why there are none.
pub fn readers(function: &Function, op: Op) -> Result<Vec<Op>, &'static str> {
    let path = path_to(function, function.body, op).unwrap_or_default();
    let later =
        path.last().map_or(&[][..], |&(block, position)| &function[block].ops[position + 1..]);
    let later: Vec<Op> = later.iter().flat_map(|&op| function.with_inner(op)).collect();
    let (start, _) = cached_bytes(function, op);
    let array = function.storage(start);
    let reads_array = |&op: &Op| {
        let OpView::Load { address, .. } = function[op].view() else { return false };
        function[op].kind.effect() == Effect::Read
            && are_alike(function, function.storage(address), array, MAX_EXPRESSION_DEPTH)
    };
    let mut loads: Vec<Op> = later.iter().copied().filter(reads_array).collect();
    let type_of = |load: Op| function[function[load].result()].ty;
    let Some(element) = loads.first().map(|&load| type_of(load)) else {
        return Err("the statements after it do not read the array themselves");
    };
    loads.retain(|&load| type_of(load) == element);
    if is_private_storage(function, array) {
        Err("the array is private")
    } else if later.iter().any(|&op| calls_user_code(function, op))
        || loads.iter().any(|&load| may_overwrite(function, &later, load))
    {
        Err("the statements after it may change the array")
    } else {
        Ok(loads)
    }
}

/// Carries out a `cache` op that a whole block comes to. Gives the loop that makes the copy.
pub fn stage(function: &mut Function, op: Op) -> Result<Op, &'static str> {
    let loads = readers(function, op)?;
    let element = function[function[loads[0]].result()].ty;
    let (mut staged, mut copying) = (None, op);
    rewrite(function, |b, current| {
        let data = b.function[current].clone();
        if current == op {
            let (start, bytes) = cached_bytes(&b.function, op);
            staged = Some(Staged::new(b, start, bytes, element));
            copying = b.function[b.block].ops.last().copied().unwrap_or(op);
            return Rewrite::remove();
        }
        match staged.filter(|_| loads.contains(&current)).zip(data.address()) {
            Some((staged, address)) => Rewrite::with(staged.load(b, data.kind, address)),
            None => Rewrite::Keep,
        }
    });
    Ok(copying)
}

#[derive(Clone, Copy)]
struct Staged {
    element: Type,
    /// The address of the original's first byte, as an integer.
    first: Value,
    copy: Value,
    /// An element that starts below this offset lies wholly in the copy.
    limit: Value,
}

fn as_integer(b: &mut Builder, address: Value) -> Value {
    b.bitcast(address, Type::I64)
}

impl Staged {
    fn new(b: &mut Builder, original: Value, bytes: Value, element: Type) -> Staged {
        let room =
            b.known(bytes).map_or(MAX_BYTES, |bytes| bytes.clamp(0, MAX_BYTES.into()) as u64);
        let (copy, room, size) =
            (b.alloca(room, ALIGNMENT), b.bytes(room), b.bytes(element.size()));
        let bytes = b.min(bytes, room);
        let count = b.div(bytes, size);
        let copied = b.mul(count, size);
        let limit = b.plus(copied, 1 - element.size() as i64);
        let (first, limit, all) = (as_integer(b, original), b.at_least(limit, 0), b.range(count));
        b.nest(Loop::independent(), &[all], &[], |b, index, _| {
            let [from, to] = [original, copy].map(|start| b.index(start, index[0], size));
            let value = b.load(from, element);
            b.store(to, value);
            Vec::new()
        });
        Staged { element, first, copy, limit }
    }

    fn load(self, b: &mut Builder, original: OpKind, address: Value) -> Value {
        let wanted = as_integer(b, address);
        let offset = b.binary(Binary::WrappingSub, wanted, self.first);
        let is_copied = b.compare(Predicate::UnsignedLess, offset, self.limit);
        b.choose_one(is_copied, |b, is_copied| {
            if !is_copied {
                return b.value(original.clone(), &[address], self.element);
            }
            let address = b.offset(self.copy, offset);
            b.load(address, self.element)
        })
    }
}

/// A loop whose iterations would each be a thread's has no place where a gang could copy for them
/// all. So it becomes a loop over strips, with `cache` ops for a whole strip, around a vector loop.
/// Gives the loop over strips.
pub fn cut_into_strips(function: &mut Function, op: Op) -> Option<Op> {
    let nest = Nest::of(function, op).filter(|nest| nest.carried.is_empty())?;
    let (top, division) =
        (function[function.entry(nest.body)].ops.clone(), division_of(function, op));
    let has_threads_inside = function.walk(nest.body).into_iter().any(|inner| {
        is_parallel_loop(function, inner) && division_of(function, inner).is_within_gang()
    });
    if has_threads_inside
        || division.of_gangs
        || division.pinned
        || !division.tile.is_empty()
        || PrivateOp::all_of(function, nest.body).iter().any(|private| private.has_result())
    {
        return None;
    }
    let mut varying = function.defined_in(nest.body);
    varying.retain(|value| !nest.indices.contains(value));
    let is_repeatable = |&op: &Op| match function[op].kind {
        _ if let OpView::Load { address, .. } = function[op].view() => {
            !is_private_storage(function, address) && !may_overwrite(function, &top, op)
        }
        OpKind::Low(_) => function[op].kind.effect() == Effect::None,
        _ => false,
    };
    let repeatable: Vec<Op> = top.iter().copied().filter(is_repeatable).collect();
    let items: FxHashMap<Op, Vec<Op>> = top
        .iter()
        .filter(|&&op| is_cache(function, op) && readers(function, op).is_ok())
        .filter_map(|&op| {
            let (start, bytes) = cached_bytes(function, op);
            Some((op, slice_for(function, &[start, bytes], &repeatable, &varying)?))
        })
        .collect();
    if items.is_empty() {
        return None;
    }
    let entry = function.entry(nest.body);
    function[entry].ops.retain(|op| !items.contains_key(op));
    let items: Vec<(Op, &[Op])> =
        top.iter().filter_map(|op| Some((*op, &items.get(op)?[..]))).collect();
    let mut outer = None;
    rewrite(function, |b, current| {
        if current != op {
            return Rewrite::Keep;
        }
        build_strips(b, &nest, &items);
        outer = b.function[b.block].ops.last().copied();
        Rewrite::remove()
    });
    outer
}

/// Each item comes with the ops that compute its operands.
fn build_strips(b: &mut Builder, nest: &Nest, items: &[(Op, &[Op])]) {
    let (division, (whole, _)) = (&nest.attributes.division, nest.last());
    let (mut ranges, strip) = (nest.ranges.clone(), b.i64(STRIP.into()));
    let (depth, raised) = (ranges.len(), b.plus(whole.count, i64::from(STRIP) - 1));
    let strips = b.div(raised, strip);
    ranges[depth - 1] = b.range(strips);
    let of_strips = Division { worker: false, vector: false, ..division.clone() };
    let indices = division.indices.last().cloned().into_iter().collect();
    let of_lanes = Division { directed: true, vector: true, indices, ..Division::default() };
    b.nest(Loop { division: of_strips, ..nest.attributes.clone() }, &ranges, &[], |b, outer, _| {
        let with_last = |index: Value| [&outer[..depth - 1], &[index]].concat();
        let before = b.mul(outer[depth - 1], strip);
        let left = b.sub(whole.count, before);
        let own = Range { start: b.index_at(whole, before), count: b.min(left, strip), ..whole };
        let steps = b.plus(own.count, -1);
        let ends = [own.start, b.index_at(own, steps)];
        for &(item, slice) in items {
            let [(first, first_bytes), (last, last_bytes)] = ends.map(|index| {
                let mut copier = Copier::default();
                copier.values.extend(nest.indices.iter().copied().zip(with_last(index)));
                slice.iter().for_each(|&op| copier.op(b, op));
                let (start, bytes) = cached_bytes(&b.function, item);
                let copied = |value: Value| copier.values.get(&value).copied().unwrap_or(value);
                (copied(start), copied(bytes))
            });
            let [from, to] = [first, last].map(|address| as_integer(b, address));
            let (ahead, zero) = (b.binary(Binary::WrappingSub, to, from), b.i64(0));
            let (start, last_end) = (b.min(ahead, zero), b.add(ahead, last_bytes));
            let end = b.max(first_bytes, last_end);
            let operands = [b.offset(first, start), b.sub(end, start)];
            b.op(Offload::Cache, &operands, &[]);
        }
        b.nest(
            Loop { division: of_lanes, ..nest.attributes.clone() },
            &[own],
            &[],
            |b, index, _| Copier::default().inline(b, nest.body, &with_last(index[0])).to_vec(),
        );
        Vec::new()
    });
}

/// The address and the number of the bytes that a `cache` op names.
fn cached_bytes(function: &Function, op: Op) -> (Value, Value) {
    let OpView::Cache { address, bytes } = function[op].view() else {
        unreachable!("`{}` caches nothing", function[op].kind)
    };
    (address, bytes)
}
