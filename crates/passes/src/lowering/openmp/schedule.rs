//! Which iterations of a shared loop a thread runs. Static schedules need no runtime.

use super::{test, words};
use ferrotran_ir::{
    Binary, Build, Builder, Copier, OpData, OpView, Predicate, Schedule, Sequencing, Sharing,
    Target, Type, Value,
};

pub fn share(b: &mut Builder, sharing: Sharing, op: &OpData) {
    let is_static = matches!(sharing.schedule, Schedule::Static | Schedule::Teams);
    if !is_static || matches!(sharing.sequencing, Sequencing::Ordered | Sequencing::Doacross) {
        return ask_runtime(b, sharing, op);
    }
    let queries = match sharing.schedule {
        Schedule::Teams => ["omp_get_team_num", "omp_get_num_teams"],
        _ => ["omp_get_thread_num", "omp_get_num_threads"],
    };
    let [worker, workers] = queries.map(|query| {
        let answer = b.call_for(query, &[], Type::I32);
        b.convert_unsigned(answer, Type::I64)
    });
    match b.known(Iterations::of(op).chunk) {
        Some(0) => one_block_each(b, op, worker, workers),
        _ => round_robin(b, op, worker, workers),
    }
}

/// What a shared loop has to share out.
pub struct Iterations<'a> {
    pub count: Value,
    pub chunk: Value,
    inner_counts: &'a [Value],
}

impl Iterations<'_> {
    pub fn of(op: &OpData) -> Iterations<'_> {
        let OpView::SharedLoop { iterations: count, chunk, inner_counts, .. } = op.view() else {
            unreachable!("`{}` is not a shared loop", op.kind)
        };
        Iterations { count, chunk, inner_counts }
    }
}

/// Gives whether to take another chunk.
fn run_chunk(b: &mut Builder, op: &OpData, first: Value, end: Value) -> Value {
    Copier::default().inline(b, op.body(), &[first, end])[0]
}

/// The first workers get one iteration more than the others.
pub fn one_block_each(b: &mut Builder, op: &OpData, worker: Value, workers: Value) {
    let count = Iterations::of(op).count;
    let least = b.binary(Binary::UnsignedDiv, count, workers);
    let spare = b.binary(Binary::UnsignedRem, count, workers);
    let next = b.plus(worker, 1);
    let [first, end] = [worker, next].map(|worker| {
        let even = b.mul(worker, least);
        let extra = b.min(worker, spare);
        b.add(even, extra)
    });
    let has_work = b.compare(Predicate::Less, first, end);
    b.when(has_work, |b| {
        run_chunk(b, op, first, end);
    });
}

pub fn round_robin(b: &mut Builder, op: &OpData, worker: Value, workers: Value) {
    let Iterations { count, chunk, .. } = Iterations::of(op);
    let chunk = b.min(chunk, count);
    let chunk = b.at_least(chunk, 1);
    let start = b.mul(worker, chunk);
    let stride = b.mul(workers, chunk);
    let head = b.new_block(&[Type::I64]);
    let body = b.new_block(&[]);
    let done = b.new_block(&[]);
    b.jump(head, &[start]);
    let first = b.switch_to(head)[0];
    let has_work = b.compare(Predicate::Less, first, count);
    b.branch(has_work, body, done);
    b.switch_to(body);
    let end = b.add(first, chunk);
    let next = b.add(first, stride);
    let end = b.min(end, count);
    let goes_on = run_chunk(b, op, first, end);
    b.branch(goes_on, Target { block: head, arguments: [next][..].into() }, done);
    b.switch_to(done);
}

fn ask_runtime(b: &mut Builder, Sharing { schedule, sequencing }: Sharing, op: &OpData) {
    let Iterations { count, mut chunk, inner_counts: inner } = Iterations::of(op);
    if schedule != Schedule::Static {
        chunk = b.at_least(chunk, 1);
    }
    let (start_prefix, next_prefix) = match (sequencing, schedule) {
        (Sequencing::Free, Schedule::Runtime) => ("maybe_nonmonotonic_", "maybe_nonmonotonic_"),
        (Sequencing::Free, _) => ("nonmonotonic_", "nonmonotonic_"),
        (Sequencing::Monotonic, _) => ("", ""),
        (Sequencing::Ordered, _) => ("ordered_", "ordered_"),
        (Sequencing::Doacross, _) => ("doacross_", ""),
    };
    let mut arguments = match sequencing {
        Sequencing::Doacross => {
            vec![b.i32(1 + inner.len() as i32), words(b, &[&[count], inner].concat())]
        }
        _ => vec![b.i64(0), count, b.i64(1)],
    };
    let limits = [b.alloca(8, 8), b.alloca(8, 8)];
    if schedule != Schedule::Runtime {
        arguments.push(chunk);
    }
    arguments.extend(limits);
    let body = b.new_block(&[]);
    let next = b.new_block(&[]);
    let done = b.new_block(&[]);
    let has_work = test(b, &format!("GOMP_loop_{start_prefix}{schedule}_start"), &arguments);
    b.branch(has_work, body, done);
    b.switch_to(body);
    let [first, end] = limits.map(|limit| b.load(limit, Type::I64));
    let goes_on = run_chunk(b, op, first, end);
    b.branch(goes_on, next, done);
    b.switch_to(next);
    let has_work = test(b, &format!("GOMP_loop_{next_prefix}{schedule}_next"), &limits);
    b.branch(has_work, body, done);
    b.switch_to(done);
    b.call("GOMP_loop_end_nowait", &[]);
}
