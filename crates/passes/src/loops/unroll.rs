//! Short loops in device code are written out, so that small arrays can become registers.

use crate::Context;
use crate::analysis::nest::{Nest, indices_at};
use crate::analysis::touches::touches;
use ferrotran_ir::{Build, Copier, Module, OpView, Rewrite, Value, Values, rewrite};

const MAX_ITERATIONS: i128 = 8;
/// For a loop over no private array. It may be over a dummy, which inlining will show to be one.
const MAX_OTHER_ITERATIONS: i128 = 4;
const MAX_OPS: usize = 400;

pub fn run(module: &mut Module, context: &mut Context) {
    for function in module.functions.values_mut().filter(|_| context.level() > 0) {
        rewrite(function, |b, op| {
            let Some(Nest { ranges, carried, body, .. }) = Nest::of(&b.function, op) else {
                return Rewrite::Keep;
            };
            let counts = ranges.iter().map(|range| {
                b.known(range.count).filter(|count| (0..=MAX_ITERATIONS).contains(count))
            });
            let Some(total) = counts.product::<Option<i128>>() else { return Rewrite::Keep };
            if total as usize * b.function.walk(body).len() > MAX_OPS
                || b.function.has_side_exit(body)
            {
                return Rewrite::Keep;
            }
            let mut touched =
                b.function.walk(body).into_iter().flat_map(|op| touches(&b.function, op));
            let is_private_array = |storage| matches!(b.function.source(storage), OpView::Alloca(slot) if slot.size > 8);
            if total > MAX_OTHER_ITERATIONS && !touched.any(|touch| is_private_array(touch.storage))
            {
                return Rewrite::Keep;
            }
            let mut carried: Values = carried.into();
            for number in 0..total {
                let number = b.i64(number as i64);
                let mut arguments: Vec<Value> = indices_at(b, &ranges, number);
                arguments.extend(carried);
                carried = Copier::default().inline(b, body, &arguments);
            }
            Rewrite::Replace(carried)
        });
    }
}
