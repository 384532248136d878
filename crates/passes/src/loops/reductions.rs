//! The loops of reduction intrinsics, whose order the standard leaves open, and sums that must
//! keep theirs.

use crate::analysis::nest::Nest;
use crate::{Context, host_functions};
use ferrotran_ir::{
    Binary, Build, Builder, Combiner, Copier, Effect, Function, Loop, Low, Module, OpKind, OpView,
    Range, Rewrite, Structured, Target, Type, Value, rewrite,
};

/// A shorter loop is better written out.
const MIN_VECTORISED: i128 = 16;
const MAX_BARE_OPERATIONS: usize = 2;
/// The elements between two looks at whether the answer of ALL or ANY is known.
const CHUNK: i64 = 256;

pub fn run(module: &mut Module, context: &mut Context) {
    for function in host_functions(module).filter(|_| context.level() >= 2) {
        if function.attributes.strict_floats {
            continue;
        }
        rewrite(function, |b, op| {
            let Some(nest) = Nest::of(&b.function, op) else { return Rewrite::Keep };
            if !nest.is_innermost(&b.function) {
                return Rewrite::Keep;
            }
            let may_reorder = nest.attributes.simd
                || context.options.reassociates
                || context.level() >= 3 && !nest.attributes.combiners.is_empty();
            if !may_reorder
                && is_bare_sum(&b.function, &nest)
                && let OpKind::Structured(Structured::For(attributes)) = &mut b.function[op].kind
            {
                attributes.minor = true;
            }
            if nest.attributes.combiners.is_empty() {
                return Rewrite::Keep;
            }
            let ops = b.function.walk(nest.body);
            let mut kinds = ops.iter().map(|&op| &b.function[op].kind);
            let only_reads = kinds.clone().all(|kind| kind.effect() != Effect::Write);
            let is_pure = kinds.all(|kind| match kind {
                OpKind::Low(Low::Call(call)) => call.pure,
                _ => kind.effect() != Effect::Write,
            });
            if nest.attributes.combiners == [Combiner::All] && is_pure {
                let chunk = if only_reads { CHUNK } else { 1 };
                if !nest.is_shorter_than(&b.function, chunk.into()) {
                    return Rewrite::Replace(stop_when_false(b, &nest, chunk).into());
                }
            }
            // Sums change in their last bits, and -O2 keeps the results of -O0.
            let is_real = |&value: &Value| matches!(b.ty(value), Type::Float(_) | Type::Complex(_));
            let reorders = context.level() >= 3
                && nest.carried.iter().any(is_real)
                && !nest.is_shorter_than(&b.function, MIN_VECTORISED);
            if let OpKind::Structured(Structured::For(attributes)) = &mut b.function[op].kind {
                attributes.simd |= reorders;
            }
            Rewrite::Keep
        });
    }
}

/// It does little but add, so each iteration waits for the last, and vectors only add to the work.
fn is_bare_sum(function: &Function, nest: &Nest) -> bool {
    let defined = function.defined_in(nest.body);
    let is_real = |value: Value| function[value].ty.is_float();
    let mut has_sum = nest.carried.iter().copied().any(is_real);
    let mut operations = 0;
    for op in function.walk(nest.body) {
        match function[op].view() {
            OpView::Store { address, .. } if defined.contains(&address) => return false,
            OpView::Store { value, .. } => has_sum |= is_real(value),
            // An extreme can be found in any order.
            OpView::Binary { operation: Binary::Min | Binary::Max, .. } => return false,
            OpView::Math { .. } | OpView::Call { .. } => return false,
            OpView::Binary { operation: Binary::Div, .. } => return false,
            OpView::Binary { left, .. } => operations += usize::from(is_real(left)),
            _ => {}
        }
    }
    has_sum && operations <= MAX_BARE_OPERATIONS && nest.constant_count(function).is_none()
}

fn stop_when_false(b: &mut Builder, nest: &Nest, chunk: i64) -> Vec<Value> {
    let (range, _) = nest.last();
    let done = b.new_block(&[b.ty(nest.carried[0])]);
    let chunk = b.i64(chunk);
    let rounded_up = b.add(range.count, chunk);
    let rounded_up = b.plus(rounded_up, -1);
    let chunks = Range { start: b.i64(0), step: chunk, count: b.div(rounded_up, chunk) };
    let result = nest.rebuild(b, |b, outer, carried| {
        b.nest(Loop::default(), &[chunks], carried, |b, first, carried| {
            let left = b.sub(range.count, first[0]);
            let part =
                Range { start: b.index_at(range, first[0]), count: b.min(left, chunk), ..range };
            let so_far = b.nest(Loop::default(), &[part], carried, |b, index, carried| {
                Copier::default().inline(b, nest.body, &[outer, index, carried].concat()).to_vec()
            });
            let holds = b.is_nonzero(so_far[0]);
            let next = b.new_block(&[]);
            b.branch(holds, next, Target { block: done, arguments: so_far[..].into() });
            b.switch_to(next);
            so_far
        })
    });
    b.jump(done, &result);
    b.switch_to(done).to_vec()
}
