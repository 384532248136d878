//! Computes each address of a large loop from an anchor: its address in the first iteration.
//!
//! A subscript is first reduced by its lower bound, and each element has its own such subtraction.
//! LLVM moves that work out of a small loop, but gives up on a large one. Here all that does not
//! change goes into the anchor, and constants come last, so that neighbours share one register.

use crate::analysis::affine::Affine;
use crate::analysis::invariance::Varying;
use crate::analysis::nest::Nest;
use crate::clean::remove_dead_ops;
use crate::{Context, host_functions};
use ferrotran_ir::{
    Binary, Build, Builder, Function, Module, Op, OpView, Rewrite, Role, Type, Value, rewrite,
};
use rustc_hash::FxHashMap;

const MIN_ACCESSES: usize = 24;
const MAX_DEPTH: u32 = 8;
/// A larger constant stays in the anchor, which must lie near the array.
const MAX_DISPLACEMENT: i64 = 1 << 20;

/// What is known of the loop around an access.
struct Surroundings {
    varying: Varying,
    /// The first value of its index, and of those of the short loops within it.
    starts: FxHashMap<Value, Value>,
}

pub fn run(module: &mut Module, context: &mut Context) {
    for function in host_functions(module).filter(|_| context.level() >= 2) {
        separate_constant_subscripts(function);
        let mut loops = Vec::new();
        let mut loop_of = FxHashMap::default();
        // Outer loops come first, and take the accesses of the short loops within them.
        for op in function.walk(function.body) {
            let Some(nest) = Nest::of(function, op) else { continue };
            if nest.attributes.minor || !nest.has_only_short_loops(function) {
                continue;
            }
            let ops = function.walk(nest.body);
            let is_new_access =
                |op: &&Op| subscripted(function, **op).is_some() && !loop_of.contains_key(*op);
            let accesses: Vec<Op> = ops.iter().filter(is_new_access).copied().collect();
            if accesses.len() >= MIN_ACCESSES {
                loop_of.extend(accesses.into_iter().map(|access| (access, loops.len())));
                loops.push(Surroundings::of(function, &nest, &ops));
            }
        }
        if loops.is_empty() {
            continue;
        }
        rewrite(function, |b, op| {
            if let Some(&position) = loop_of.get(&op)
                && let Some(address) = subscripted(&b.function, op)
                && let Some(anchored) = loops[position].anchored(b, address)
            {
                b.function[op].set(Role::Address, anchored);
            }
            Rewrite::Keep
        });
        remove_dead_ops(function);
    }
}

/// Whatever the lower bound, `a(1)` and `a(2)` are then seen to be neighbours, so a value that is
/// stored in one is not loaded again.
fn separate_constant_subscripts(function: &mut Function) {
    rewrite(function, |b, op| {
        if let OpView::Index { base, index, stride, .. } = b.function[op].view()
            && let OpView::Binary { operation: Binary::Sub, left, right: lower } =
                b.function.source(index)
            && let Some((subscript, size)) = b.known(left).zip(b.known(stride))
            && subscript != 0
            && (subscript * size).abs() < MAX_DISPLACEMENT.into()
        {
            let zero = b.i64(0);
            let origin = b.sub(zero, lower);
            let (anchor, bytes) = (b.index(base, origin, stride), b.i64((subscript * size) as i64));
            return Rewrite::with(b.offset(anchor, bytes));
        }
        Rewrite::Keep
    });
}

/// The address of a load or store of an element.
fn subscripted(function: &Function, op: Op) -> Option<Value> {
    let (OpView::Load { address, .. } | OpView::Store { address, .. }) = function[op].view() else {
        return None;
    };
    matches!(function.source(function.displaced(address).0), OpView::Index { .. })
        .then_some(address)
}

impl Surroundings {
    fn of(function: &Function, nest: &Nest, ops: &[Op]) -> Surroundings {
        let mut varying = Varying::defined_in(function, nest.body);
        let (range, index) = nest.last();
        nest.indices
            .iter()
            .filter(|&&outer| outer != index)
            .for_each(|&outer| varying.remove(outer));
        varying.remove_repeatable(function, ops, |_| true);
        let mut starts = FxHashMap::from_iter([(index, range.start)]);
        for inner in ops.iter().filter_map(|&op| Nest::of(function, op)) {
            let firsts =
                inner.indices.iter().zip(&inner.ranges).map(|(&it, range)| (it, range.start));
            starts.extend(firsts.filter(|&(_, start)| !varying.contains(start)));
        }
        Surroundings { varying, starts }
    }

    fn anchored(&self, b: &mut Builder, mut address: Value) -> Option<Value> {
        let mut steps = Vec::new();
        let mut displacement = 0;
        while self.varying.contains(address) || b.function.last_offset(address).is_some() {
            address = match b.function.source(address) {
                OpView::Index { base, index, stride, .. } if !self.varying.contains(stride) => {
                    steps.push((index, stride));
                    base
                }
                OpView::Offset { base, bytes } => {
                    displacement += i64::try_from(b.known(bytes)?).ok()?;
                    base
                }
                _ => return None,
            };
        }
        let mut moves = Vec::new();
        for &(subscript, stride) in steps.iter().rev() {
            let sum = Affine::of(&b.function, subscript, MAX_DEPTH, &|_| true);
            let is_known =
                |term: &Value| !self.varying.contains(*term) || self.starts.contains_key(term);
            let Some(Affine { terms, mut constant }) =
                sum.filter(|it| it.terms.keys().all(is_known))
            else {
                moves.push((subscript, stride));
                continue;
            };
            let bytes = b.known(stride).and_then(|stride| constant.checked_mul(stride as i64));
            if let Some(bytes) = bytes.filter(|bytes| bytes.abs() < MAX_DISPLACEMENT) {
                displacement += bytes;
                constant = 0;
            }
            let mut first = b.i64(constant);
            for (term, factor) in terms {
                let start = self.starts.get(&term).map(|&start| b.convert(start, Type::I64));
                let (term, factor) = (b.convert(term, Type::I64), b.i64(factor));
                if let Some(start) = start {
                    let distance = b.sub(term, start);
                    moves.push((b.mul(distance, factor), stride));
                }
                let part = b.mul(start.unwrap_or(term), factor);
                first = b.add(first, part);
            }
            address = b.index(address, first, stride);
        }
        let moved =
            moves.into_iter().fold(address, |base, (count, stride)| b.index(base, count, stride));
        let displacement = b.i64(displacement);
        Some(b.offset(moved, displacement))
    }
}
