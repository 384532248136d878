//! Array values become loops. This is the one place that decides whether an assignment needs a
//! temporary.

use crate::Context;
use crate::analysis::nest::MIN_ITERATIONS;
use crate::analysis::overlap::Written;
use crate::clean::remove_dead_ops;
use ferrotran_ir::{
    Assignment, Build, Builder, Copier, Element, Function, Loop, Low, Memory, Module, OpKind,
    OpView, Predicate, Rewrite, Transfer, Type, Value, rewrite,
};

const BLANK: u8 = b' ';

pub fn run(module: &mut Module, context: &mut Context) {
    // Level 0 is the oracle for the analysis of overlap, so it does without. A kernel cannot afford
    // that, and any function of a file that has device code may end up in one.
    let assumes_overlap = context.level() == 0 && !module.functions.values().any(has_device_code);
    for function in module.functions.values_mut() {
        let may_test =
            context.level() >= 2 && !has_device_code(function) && !function.attributes.kernel;
        rewrite(function, |b, op| {
            if !matches!(b.function[op].kind, OpKind::Array(_)) {
                return Rewrite::Keep;
            }
            let data = b.function[op].clone();
            match data.view() {
                OpView::Apply { array, subscripts } => {
                    Rewrite::with(element_at(b, array, subscripts, None))
                }
                OpView::Assign { target, source, mask, assignment } => {
                    let tests = may_test && mask.is_none();
                    match tests.then(|| test_of_overlap(b, assignment, target, source)).flatten() {
                        Some(are_apart) => {
                            _ = b.choose(are_apart, |b, are_apart| {
                                let assignment =
                                    Assignment { fresh: are_apart, ..assignment.clone() };
                                assign(b, &assignment, target, source, None, false);
                                Vec::new()
                            })
                        }
                        None => assign(b, assignment, target, source, mask, assumes_overlap),
                    }
                    Rewrite::remove()
                }
                // Values leave their block, but stay at hand for their users to expand.
                _ => Rewrite::Replace(data.results.clone()),
            }
        });
        remove_dead_ops(function);
    }
}

fn has_device_code(function: &Function) -> bool {
    function.attributes.device
        || function.ops.values().any(|op| matches!(op.kind, OpKind::Offload(_)))
}

/// Pointers may overlap but seldom do. Where that is all that calls for a temporary, this gives
/// whether the arrays are apart.
fn test_of_overlap(
    b: &mut Builder,
    assignment: &Assignment,
    target: Value,
    source: Value,
) -> Option<Value> {
    let is_plain =
        matches!((&assignment.element, b.ty(target)), (Element::Scalar(_), Type::View(1..)));
    if !is_plain || assignment.fresh {
        return None;
    }
    let written = Written::new(&b.function, target, false);
    let arrays = written.disturbs(source).then(|| written.arrays_to_test(source)).flatten()?;
    // A small temporary costs less than the test.
    if b.extents(target).iter().all(|&extent| b.known(extent).is_some_and(|it| it < MIN_ITERATIONS))
    {
        return None;
    }
    let [start, end] = limits(b, target);
    Some(arrays.into_iter().fold(b.bool(true), |are_apart, array| {
        let [other_start, other_end] = limits(b, array);
        let is_below = b.compare(Predicate::LessOrEqual, end, other_start);
        let is_above = b.compare(Predicate::LessOrEqual, other_end, start);
        let is_apart = b.or(is_below, is_above);
        b.and(are_apart, is_apart)
    }))
}

fn limits(b: &mut Builder, view: Value) -> [Value; 2] {
    let (base, size, dimensions) = (b.base(view), b.element_size(view), b.dimensions(view));
    b.byte_limits(base, size, &dimensions)
}

/// One element: its value if `scalar` gives its type, and otherwise its address.
fn element_at(b: &mut Builder, array: Value, subscripts: &[Value], scalar: Option<Type>) -> Value {
    match (b.ty(array), b.function.producer(array)) {
        (Type::Value(_), Some(elemental)) => {
            let region = elemental.body();
            Copier::default().inline(b, region, subscripts)[0]
        }
        (Type::View(rank), _) => {
            let address = if rank == 0 { b.base(array) } else { b.element(array, subscripts) };
            scalar.map_or(address, |ty| b.load(address, ty))
        }
        _ => array,
    }
}

fn assign(
    b: &mut Builder,
    assignment: &Assignment,
    mut target: Value,
    mut source: Value,
    mut mask: Option<Value>,
    assumes_overlap: bool,
) {
    let Assignment { element, fresh } = assignment;
    let written = Written::new(&b.function, target, matches!(element, Element::Owning(_)));
    // One element is copied in a way that allows for overlap.
    let single = b.rank(target) == 0 && b.ty(source) != Type::Value(0);
    let may_change = |operand: Value| {
        if assumes_overlap {
            matches!(b.ty(operand), Type::View(_) | Type::Value(_))
        } else {
            written.disturbs(operand)
        }
    };
    let save_source = !fresh && !single && may_change(source);
    let save_mask = mask.is_some_and(|mask| {
        may_change(mask) || save_source && b.ty(mask) != Type::View(b.rank(mask) as u8)
    });
    let save_target = written.disturbs_itself();
    let scattered = matches!(b.ty(target), Type::Value(_));
    let size = b.element_size(target);
    let mut saved = Vec::new();
    if save_mask {
        mask = mask.map(|mask| save(b, &Element::Scalar(Type::I8), mask, None, &mut saved));
    }
    if save_source {
        let only = mask.filter(|_| b.rank(source) > 0);
        source = save(b, element, source, only, &mut saved);
    }
    if save_target {
        target = save(b, &Element::Scalar(Type::Ptr), target, None, &mut saved);
    }
    let extents = b.extents(target);
    let order = if scattered { Loop::default() } else { Loop::independent() };
    each_selected(b, order, &extents, mask, |b, subscripts| {
        let address = element_at(b, target, subscripts, save_target.then_some(Type::Ptr));
        store_element(b, element, *fresh, address, size, source, subscripts);
    });
    if save_source && let Element::Owning(routines) = element {
        let extents = b.extents(source);
        let only = mask.filter(|_| b.rank(source) > 0);
        each_selected(b, Loop::default(), &extents, only, |b, subscripts| {
            let address = element_at(b, source, subscripts, None);
            b.call(routines.destroy.clone(), &[address]);
        });
    }
    for address in saved {
        b.op(Memory::RELEASE, &[address], &[]);
    }
}

/// Copies the chosen elements to a temporary, whose address joins `saved`.
fn save(
    b: &mut Builder,
    element: &Element,
    array: Value,
    mask: Option<Value>,
    saved: &mut Vec<Value>,
) -> Value {
    let size =
        if let Element::Scalar(ty) = element { b.bytes(ty.size()) } else { b.element_size(array) };
    let extents = b.extents(array);
    let bytes = b.dense_bytes(size, &extents);
    let address = b.value(Memory::TEMPORARY, &[bytes], Type::Ptr);
    saved.push(address);
    let copy = b.dense_view(address, size, &[], &extents);
    each_selected(b, Loop::independent(), &extents, mask, |b, subscripts| {
        let address = element_at(b, copy, subscripts, None);
        store_element(b, element, true, address, size, array, subscripts);
    });
    copy
}

fn each_selected(
    b: &mut Builder,
    order: Loop,
    extents: &[Value],
    mask: Option<Value>,
    body: impl FnOnce(&mut Builder, &[Value]),
) {
    b.each_element(order, extents, |b, subscripts| {
        let flag = mask
            .map(|mask| element_at(b, mask, subscripts, Some(Type::I8)))
            .unwrap_or_else(|| b.int(Type::I8, 1));
        let selected = b.is_nonzero(flag);
        b.when(selected, |b| body(b, subscripts));
    });
}

/// Stores one element of the source in the `size` bytes at `to`.
fn store_element(
    b: &mut Builder,
    element: &Element,
    fresh: bool,
    to: Value,
    size: Value,
    source: Value,
    subscripts: &[Value],
) {
    match element {
        Element::Scalar(ty) => {
            let value = element_at(b, source, subscripts, Some(*ty));
            b.store(to, value);
        }
        &Element::Bytes(align) => {
            let from = element_at(b, source, subscripts, None);
            b.op(
                Low::Copy(Transfer { align, may_overlap: true, class: 0 }),
                &[to, from, size],
                &[],
            );
        }
        Element::Owning(routines) => {
            let from = element_at(b, source, subscripts, None);
            b.call(
                if fresh { routines.copy.clone() } else { routines.assign.clone() },
                &[to, from],
            );
        }
        Element::String(unit) => {
            let pieces = match b.function.source(source) {
                OpView::Concatenate { pieces } => pieces.to_vec(),
                _ => vec![source],
            };
            let mut to = to;
            let mut room = size;
            for piece in pieces {
                let from = element_at(b, piece, subscripts, None);
                let available = b.element_size(piece);
                let copied = b.min(available, room);
                b.move_bytes(to, from, copied);
                to = b.offset(to, copied);
                room = b.sub(room, copied);
            }
            pad(b, to, room, *unit);
        }
    }
}

fn pad(b: &mut Builder, to: Value, bytes: Value, unit: u64) {
    match Type::integer(unit) {
        _ if b.known(bytes) == Some(0) => {}
        Some(Type::I8) | None => b.fill(to, BLANK, bytes),
        Some(character) => {
            let unit = b.bytes(unit);
            let blank = b.int(character, BLANK.into());
            let count = b.div(bytes, unit);
            b.repeat(count, |b, position| {
                let address = b.index(to, position, unit);
                b.store(address, blank);
            });
        }
    }
}
