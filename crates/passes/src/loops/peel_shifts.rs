//! A loop that tests whether a shifted subscript is within bounds, as for CSHIFT and EOSHIFT, is
//! split so that its middle needs no test.

use crate::analysis::nest::Nest;
use crate::{Context, host_functions};
use ferrotran_ir::{
    Binary, Build, Builder, Copier, Function, Loop, Low, Module, Op, OpView, Predicate, Range,
    Region, Rewrite, Value, rewrite,
};

const MAX_OPS: usize = 500;

/// `0 <= index + shift < extent`.
struct Test {
    op: Op,
    shift: Value,
    extent: Value,
}

pub fn run(module: &mut Module, context: &mut Context) {
    for function in host_functions(module).filter(|_| context.level() >= 2) {
        rewrite(function, |b, op| {
            let Some(nest) = Nest::of(&b.function, op) else { return Rewrite::Keep };
            let tests = tests(&b.function, &nest);
            if tests.is_empty() {
                return Rewrite::Keep;
            }
            Rewrite::Replace(split(b, &nest, &tests).into())
        });
    }
}

fn tests(function: &Function, nest: &Nest) -> Vec<Test> {
    let (range, index) = nest.last();
    let is_plain =
        function.as_constant(range.start) == Some(0) && function.as_constant(range.step) == Some(1);
    if !is_plain || function[index].ty != function[range.count].ty || !nest.is_innermost(function) {
        return Vec::new();
    }
    let ops = function.walk(nest.body);
    if ops.len() > MAX_OPS {
        return Vec::new();
    }
    let defined = function.defined_in(nest.body);
    let test = |&op: &Op| {
        let OpView::Compare { predicate: Predicate::UnsignedLess, left: sum, right: extent } =
            function[op].view()
        else {
            return None;
        };
        let OpView::Binary { operation: Binary::Add, left, right: shift } = function.source(sum)
        else {
            return None;
        };
        let are_fixed = !defined.contains(&shift) && !defined.contains(&extent);
        (left == index && are_fixed).then_some(Test { op, shift, extent })
    };
    ops.iter().filter_map(test).collect()
}

fn split(b: &mut Builder, nest: &Nest, tests: &[Test]) -> Vec<Value> {
    let (range, _) = nest.last();
    let zero = b.i64(0);
    let count = b.at_least(range.count, 0);
    // Every test holds in `first..end`.
    let mut first = zero;
    let mut end = count;
    for test in tests {
        let holds_from = b.sub(zero, test.shift);
        let holds_until = b.sub(test.extent, test.shift);
        first = b.max(first, holds_from);
        end = b.min(end, holds_until);
    }
    let first = b.min(first, count);
    let end = b.max(end, first);
    let tested = Copier::default().region(b, nest.body);
    for test in tests {
        // This folds to true as it is copied.
        b.function[test.op].turn_into(Low::Compare(Predicate::Equal), &[zero, zero]);
    }
    let edge = Loop { minor: true, ..Loop::default() };
    let parts: [(Value, Value, &Loop, Region); 3] = [
        (zero, first, &edge, tested),
        (first, end, &nest.attributes, nest.body),
        (end, count, &edge, tested),
    ];
    nest.rebuild(b, |b, outer, carried| {
        parts.into_iter().fold(carried.to_vec(), |carried, (start, end, attributes, body)| {
            let range = Range { start, count: b.sub(end, start), ..range };
            b.nest(attributes.clone(), &[range], &carried, |b, index, carried| {
                Copier::default().inline(b, body, &[outer, index, carried].concat()).to_vec()
            })
        })
    })
}
