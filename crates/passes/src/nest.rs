//! Running part of a loop nest whose iterations are numbered as one sequence, from 0.

use ferrotran_ir::{Binary, Build, Builder, Loop, Predicate, Range, Target, Value};

pub fn iteration_count(b: &mut Builder, ranges: &[Range]) -> Value {
    let counts: Vec<Value> = ranges.iter().map(|range| b.at_least(range.count, 0)).collect();
    b.product(&counts)
}

/// How far each loop, outermost first, has come in the iteration of this number.
fn progress(b: &mut Builder, ranges: &[Range], mut number: Value) -> Vec<Value> {
    let mut steps = Vec::new();
    for range in ranges[1..].iter().rev() {
        let outer = b.binary(Binary::UnsignedDiv, number, range.count);
        let before = b.mul(outer, range.count);
        steps.push(b.sub(number, before));
        number = outer;
    }
    steps.push(number);
    steps.reverse();
    steps
}

pub fn indices_at(b: &mut Builder, ranges: &[Range], number: Value) -> Vec<Value> {
    let steps = progress(b, ranges, number);
    ranges.iter().zip(steps).map(|(&range, steps)| b.index_at(range, steps)).collect()
}

/// Runs iterations `first..end`, a row at a time so that the innermost loop can be vectorised.
/// `body` takes the indices and the number of the iteration.
pub fn run_iterations(
    b: &mut Builder,
    attributes: Loop,
    ranges: &[Range],
    [first, end]: [Value; 2],
    body: impl FnOnce(&mut Builder, &[Value], Value),
) {
    let (row, done) = (b.new_block(&[b.ty(first)]), b.new_block(&[]));
    let go_on = |b: &mut Builder, from: Value| {
        let more = b.compare(Predicate::Less, from, end);
        b.branch(more, Target { block: row, arguments: [from].into_iter().collect() }, done);
    };
    go_on(b, first);
    let from = b.switch_to(row)[0];
    let (steps, innermost) = (progress(b, ranges, from), ranges.len() - 1);
    let mut indices: Vec<Value> =
        ranges.iter().zip(&steps).map(|(&range, &steps)| b.index_at(range, steps)).collect();
    let (mut count, rest_of_row) =
        (b.sub(end, from), b.sub(ranges[innermost].count, steps[innermost]));
    if innermost > 0 {
        count = b.min(count, rest_of_row);
    }
    let range = Range { start: indices[innermost], step: ranges[innermost].step, count };
    let next = b.nest(attributes, &[range], &[from], |b, index, number| {
        indices[innermost] = index[0];
        body(b, &indices, number[0]);
        vec![b.plus(number[0], 1)]
    });
    if innermost > 0 {
        go_on(b, next[0])
    } else {
        b.jump(done, &[])
    }
    b.switch_to(done);
}
