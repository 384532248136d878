//! Loop nests, and running part of one whose iterations are numbered as one sequence, from 0.

use ferrotran_ir::{
    Binary, Build, Builder, Function, Loop, Op, OpKind, Predicate, Range, Region, Structured,
    Target, Type, Value,
};
use rustc_hash::FxHashMap;

/// LLVM writes out a loop that is known to be shorter, and then sees the one around it.
pub const MIN_ITERATIONS: i128 = 10;

/// The parts of a `for` op.
pub struct Nest {
    pub attributes: Loop,
    /// Outermost first, as are the indices.
    pub ranges: Vec<Range>,
    pub indices: Vec<Value>,
    /// The first carried values.
    pub carried: Vec<Value>,
    pub body: Region,
}

impl Nest {
    pub fn of(function: &Function, op: Op) -> Option<Nest> {
        let data = &function[op];
        let OpKind::Structured(Structured::For(attributes)) = &data.kind else { return None };
        let ranges = data.ranges();
        Some(Nest {
            attributes: attributes.clone(),
            indices: function.parameters(data.body())[..ranges.len()].into(),
            ranges,
            carried: data.carried().into(),
            body: data.body(),
        })
    }

    /// The range and the index of the innermost loop.
    pub fn last(&self) -> (Range, Value) {
        (self.ranges[self.ranges.len() - 1], self.indices[self.indices.len() - 1])
    }

    /// Built at the top of the body: the number of the iteration, from 0.
    pub fn iteration_number(&self, b: &mut Builder) -> Value {
        self.ranges.iter().zip(&self.indices).fold(b.i64(0), |number, (range, &index)| {
            let [index, start, step] =
                [index, range.start, range.step].map(|value| b.convert(value, Type::I64));
            let distance = b.sub(index, start);
            let before = b.mul(number, range.count);
            let steps = b.div(distance, step);
            b.add(before, steps)
        })
    }

    /// The number of iterations, if it is a constant.
    pub fn constant_count(&self, function: &Function) -> Option<i128> {
        let mut counts = self.ranges.iter().map(|range| function.as_constant(range.count));
        counts.try_fold(1_i128, |total, count| total.checked_mul(count?.max(0)))
    }

    pub fn is_innermost(&self, function: &Function) -> bool {
        let is_loop = |op: Op| function[op].kind.is_loop();
        !function.walk(self.body).into_iter().any(is_loop)
    }

    /// LLVM writes out all the loops within it, and may then vectorise it.
    pub fn has_only_short_loops(&self, function: &Function) -> bool {
        let mut inner =
            function.walk(self.body).into_iter().filter_map(|op| Nest::of(function, op));
        inner.all(|nest| nest.constant_count(function).is_some_and(|count| count < MIN_ITERATIONS))
    }

    /// The last loop is known to run fewer times than this.
    pub fn is_shorter_than(&self, function: &Function, limit: i128) -> bool {
        function.as_constant(self.last().0.count).is_some_and(|count| count < limit)
    }

    /// Runs the outer loops. `last` runs the innermost: it takes their indices and the carried
    /// values, and gives the next ones.
    pub fn rebuild(
        &self,
        b: &mut Builder,
        last: impl FnOnce(&mut Builder, &[Value], &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        b.nest(Loop::default(), &self.ranges[..self.ranges.len() - 1], &self.carried, last)
    }
}

pub fn iteration_count(b: &mut Builder, ranges: &[Range]) -> Value {
    let counts: Vec<Value> = ranges.iter().map(|range| b.at_least(range.count, 0)).collect();
    b.product(&counts)
}

/// How far each loop, outermost first, has come in the iteration of this number.
pub fn progress(b: &mut Builder, ranges: &[Range], mut number: Value) -> Vec<Value> {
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
    let row = b.new_block(&[b.ty(first)]);
    let done = b.new_block(&[]);
    let go_on = |b: &mut Builder, from: Value| {
        let more = b.compare(Predicate::Less, from, end);
        b.branch(more, Target { block: row, arguments: [from].into_iter().collect() }, done);
    };
    go_on(b, first);
    let from = b.switch_to(row)[0];
    let steps = progress(b, ranges, from);
    let innermost = ranges.len() - 1;
    let mut indices: Vec<Value> =
        ranges.iter().zip(&steps).map(|(&range, &steps)| b.index_at(range, steps)).collect();
    let mut count = b.sub(end, from);
    let rest_of_row = b.sub(ranges[innermost].count, steps[innermost]);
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

/// The outermost loops of which `plan` can make something, each with what it makes. Those of compute
/// regions are left out, as later passes join and divide them.
pub fn outermost_loops<Plan>(
    function: &Function,
    mut plan: impl FnMut(Nest) -> Option<Plan>,
) -> FxHashMap<Op, Plan> {
    let mut plans = FxHashMap::default();
    let mut pending = vec![function.body];
    while let Some(region) = pending.pop() {
        for &op in function[region].blocks.iter().flat_map(|&block| &function[block].ops) {
            match (Nest::of(function, op).and_then(&mut plan), &function[op].kind) {
                (Some(plan), _) => _ = plans.insert(op, plan),
                (_, OpKind::Offload(_)) => {}
                _ => pending.extend(&function[op].regions),
            }
        }
    }
    plans
}
