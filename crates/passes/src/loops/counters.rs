//! In device code, a loop whose index has 32 bits counts in 32 bits too, and without dividing by its
//! step. A division of 64 bits takes a GPU about a hundred instructions.

use crate::Context;
use crate::analysis::nest::Nest;
use crate::analysis::signs::is_natural;
use crate::device::written_for_threads;
use ferrotran_ir::{
    Binary, Build, Builder, Copier, Module, OpView, Predicate, Range, Rewrite, Target, Type, Value,
    rewrite,
};

/// All but `runs` are unsigned.
struct Countdown {
    runs: Value,
    /// The loop goes on for as long as `by` can be taken from this.
    from: Value,
    by: Value,
}

pub fn run(device: &mut Module, context: &mut Context) {
    for function in written_for_threads(device).filter(|_| context.level() > 0) {
        rewrite(function, |b, op| match Nest::of(&b.function, op) {
            Some(nest)
                if let [range] = nest.ranges[..]
                    && b.ty(range.start) == Type::I32 =>
            {
                match countdown(b, range) {
                    Some(countdown) => count_down(b, &nest, range, countdown),
                    None => Rewrite::Keep,
                }
            }
            _ => Rewrite::Keep,
        });
    }
}

fn countdown(b: &mut Builder, range: Range) -> Option<Countdown> {
    let OpView::Binary { operation: Binary::Div, left: covered, right: stride } =
        b.function.source(range.count)
    else {
        return by_ones(b, range);
    };
    let is_step = matches!(b.function.source(stride), OpView::Convert { from } if from == range.step)
        || b.known(stride).is_some_and(|stride| b.known(range.step) == Some(stride));
    if !is_step {
        return by_ones(b, range);
    }
    let forward = match b.function.source(covered) {
        OpView::Binary { operation: Binary::Add, left, right } if right == stride => left,
        _ => b.sub(covered, stride),
    };
    let ascends = match is_natural(&b.function, range.step) {
        true => b.bool(true),
        false => b.compare_with(Predicate::Greater, range.step, 0),
    };
    let [distance, by] = [forward, range.step].map(|signed| {
        let zero = b.like(signed, 0.0);
        let negated = b.binary(Binary::WrappingSub, zero, signed);
        b.select(ascends, signed, negated)
    });
    let runs = b.compare_with(Predicate::GreaterOrEqual, distance, 0);
    Some(Countdown { runs, from: b.convert(distance, Type::I32), by })
}

/// The assembler does well with a constant count as it is.
fn by_ones(b: &mut Builder, range: Range) -> Option<Countdown> {
    if b.known(range.count).is_some() {
        return None;
    }
    let runs = b.compare_with(Predicate::Greater, range.count, 0);
    let further = b.plus(range.count, -1);
    Some(Countdown { runs, from: b.convert(further, Type::I32), by: b.i32(1) })
}

fn count_down(b: &mut Builder, nest: &Nest, range: Range, countdown: Countdown) -> Rewrite {
    let types = b.function.types(&nest.carried);
    let head = b.new_block(&[&[Type::I32, Type::I32], &types[..]].concat());
    let after = b.new_block(&types);
    let to_head = |index: Value, left: Value, carried: &[Value]| Target {
        block: head,
        arguments: [&[index, left], carried].concat().into(),
    };
    let to_after = |carried: &[Value]| Target { block: after, arguments: carried.into() };
    b.branch(
        countdown.runs,
        to_head(range.start, countdown.from, &nest.carried),
        to_after(&nest.carried),
    );
    let state = b.switch_to(head);
    let &[index, left, ref carried @ ..] = &state[..] else {
        unreachable!("it has just been given these")
    };
    let carried = Copier::default().inline(b, nest.body, &[&[index], carried].concat());
    let is_last = b.compare(Predicate::UnsignedLess, left, countdown.by);
    let next = b.binary(Binary::WrappingAdd, index, range.step);
    let left = b.binary(Binary::WrappingSub, left, countdown.by);
    b.branch(is_last, to_after(&carried), to_head(next, left, &carried));
    Rewrite::Replace(b.switch_to(after))
}
