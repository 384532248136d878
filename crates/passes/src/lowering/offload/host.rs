//! Kernels and device routines as the host runs them. A gang is a thread, which runs its worker and
//! vector loops in order.

use super::copies::{self, Copies, Results, Rows};
use super::gangs::is_gang_loop;
use super::kernel::{Outline, reopen};
use super::records::Record;
use super::scalars::is_private_storage;
use crate::Context;
use crate::analysis::nest::{Nest, iteration_count, run_iterations};
use ferrotran_ir::{
    Binary, Build, Builder, Copier, Copying, Function, Lock, Loop, Module, Offload, Op, OpKind,
    OpenMp, PrivateOp, Rewrite, Type, Value, rewrite,
};
use rustc_hash::FxHashSet;

/// Which gang runs some code, and how many there are. Both are i64.
#[derive(Clone, Copy)]
pub struct Gang {
    pub number: Value,
    pub count: Value,
}

impl Gang {
    /// Its iterations among so many: the first, and the end. Only their number decides that.
    pub fn share(self, b: &mut Builder, iterations: Value) -> [Value; 2] {
        let [least, spare] = [Binary::UnsignedDiv, Binary::UnsignedRem]
            .map(|it| b.binary(it, iterations, self.count));
        [self.number, b.plus(self.number, 1)].map(|gang| {
            let (even, extra) = (b.mul(gang, least), b.min(gang, spare));
            b.add(even, extra)
        })
    }
}

/// The ABI's `HostKernel`.
pub fn kernel_function(outline: &Outline) -> Function {
    let (function, header) = outline.for_host(&[Type::Ptr, Type::I64, Type::I64, Type::Ptr]);
    let &[_, first, end, address] = &function.parameters(function.body)[..] else {
        unreachable!("it has just been given these parameters")
    };
    let (mut b, op) = reopen(function);
    let mut nest = Nest::of(&b.function, op).expect("a kernel is a loop");
    if nest.attributes.division.of_gangs {
        nest.ranges[0].count = header.gangs;
        let gang = Gang { number: nest.indices[0], count: header.gangs };
        divide_gang_loops_in(&mut b, op, gang);
    }
    let privates = copies::take(&mut b.function, nest.body);
    let (record, mut copies) = (Record::new(&privates), Copies::default());
    let arrays = record.arrays_at(&mut b, address);
    for private in &privates {
        match arrays.iter().find(|(array, _)| array.op == private.op) {
            Some(&(_, storage)) => copies.start_at(&mut b, private, storage),
            None => copies.start(&mut b, private),
        }
    }
    run_share(&mut b, &nest, &privates, &copies, [first, end]);
    let fields = record.scalars.read(&mut b, &copies);
    record.fields.store(&mut b, address, &fields);
    copies.release(&mut b);
    b.ret(&[]);
    b.function
}

/// The ABI's `HostFinish`.
pub fn finish_function(outline: &Outline) -> Function {
    let (function, header) = outline.for_host(&[Type::Ptr]);
    let (mut b, op) = reopen(function);
    let record = Record::new(&PrivateOp::all_of(&b.function, b.function[op].body()));
    let all = b.range(header.gangs);
    let fields = record.merge_scalars(&mut b, &header, all);
    record.scalars.deliver(&mut b, &fields);
    for (array, rows) in record.array_rows(&mut b, &header) {
        rows.merge(&mut b, &array);
    }
    b.ret(&[]);
    b.function
}

fn run_share(
    b: &mut Builder,
    nest: &Nest,
    privates: &[PrivateOp],
    copies: &Copies,
    share: [Value; 2],
) {
    let reduces =
        privates.iter().any(|it| it.is_scalar && matches!(it.copying, Copying::Reduction(_)));
    let has_arrays = !copies::reduced_arrays(privates).is_empty();
    let attributes =
        Loop { simd: reduces && !has_arrays && nest.is_innermost(&b.function), ..Loop::default() };
    run_iterations(b, attributes, &nest.ranges, share, |b, indices, _| {
        let mut copier = Copier::default();
        copier.values.extend(&copies.values);
        copier.inline(b, nest.body, indices);
    });
}

/// The gang loops in some ops that no other gang loop holds.
fn outermost_gang_loops(function: &Function, ops: &[Op]) -> FxHashSet<Op> {
    FxHashSet::from_iter(super::gangs::Survey::new(function, ops, &is_gang_loop).loops)
}

fn divide_gang_loops_in(b: &mut Builder, kernel: Op, gang: Gang) {
    let loops = outermost_gang_loops(
        &b.function,
        &super::gangs::top_ops(&b.function, b.function[kernel].body()),
    );
    // The driver of rewrites takes only whole functions.
    let entry = b.block;
    b.function[entry].ops.push(kernel);
    b.ret(&[]);
    rewrite(&mut b.function, |b, op| match loops.contains(&op) {
        true => run_gangs_share(b, op, gang),
        false => Rewrite::Keep,
    });
    let length = b.function[entry].ops.len();
    b.function[entry].ops.truncate(length - 2);
}

fn run_gangs_share(b: &mut Builder, op: Op, gang: Gang) -> Rewrite {
    let Some(nest) = Nest::of(&b.function, op).filter(|nest| nest.carried.is_empty()) else {
        return Rewrite::Keep;
    };
    let (privates, mut copies) = (copies::take(&mut b.function, nest.body), Copies::default());
    privates.iter().for_each(|private| copies.start(b, private));
    let iterations = iteration_count(b, &nest.ranges);
    let share = gang.share(b, iterations);
    run_share(b, &nest, &privates, &copies, share);
    let results = Results::among(&privates);
    let fields = results.read(b, &copies);
    merging_among_gangs(b, &privates, |b| {
        results.deliver(b, &fields);
        for array in copies::reduced_arrays(&privates) {
            let (first, one) = (copies.values[&array.copy], b.i64(1));
            Rows { first, distance: array.bytes, count: one }.merge(b, &array);
        }
    });
    copies.release(b);
    Rewrite::remove()
}

/// Runs `merge` under a lock, unless each gang has its own originals.
pub fn merging_among_gangs(
    b: &mut Builder,
    privates: &[PrivateOp],
    merge: impl FnOnce(&mut Builder),
) {
    if privates
        .iter()
        .all(|private| !private.has_result() || is_private_storage(&b.function, private.original))
    {
        return merge(b);
    }
    let (region, _) = b.region(&[], |b, _| {
        merge(b);
        Vec::new()
    });
    b.op_with_regions(OpenMp::Critical(Lock::Atomic), &[], &[], &[region]);
}

/// Puts a loop that one thread runs whole where the builder stands, with its private ops expanded.
pub fn run_alone(b: &mut Builder, op: Op) -> Rewrite {
    let Some(nest) = Nest::of(&b.function, op) else { return Rewrite::Keep };
    let (privates, mut copies) = (copies::take(&mut b.function, nest.body), Copies::default());
    if privates.is_empty() {
        return Rewrite::Keep;
    }
    privates.iter().for_each(|private| copies.start_alone(b, private));
    let ops = b.function.walk(nest.body);
    b.function.substitute(&ops, &copies.values);
    b.function[b.block].ops.push(op);
    copies.release(b);
    Rewrite::Replace(b.function[op].results.clone())
}

/// Once device code has been taken out of a module, gives what is left of its ops their meaning on
/// the host. The runtime makes OpenMP's teams of the gangs that call a routine with gang loops.
pub fn run(module: &mut Module, _: &mut Context) {
    for function in module.functions.values_mut() {
        (function.attributes.device, function.attributes.cooperative) = (false, false);
        let is_directed = |kind: &OpKind| match kind {
            OpKind::Structured(ferrotran_ir::Structured::For(attributes)) => {
                attributes.division.directed
            }
            OpKind::Offload(_) => true,
            _ => false,
        };
        if !function.ops.values().any(|op| is_directed(&op.kind)) {
            continue;
        }
        let gang_loops =
            outermost_gang_loops(function, &super::gangs::top_ops(function, function.body));
        rewrite(function, |b, op| match b.function[op].kind {
            OpKind::Offload(Offload::Cache) => Rewrite::remove(),
            _ if gang_loops.contains(&op) => {
                let [number, count] = ["omp_get_team_num", "omp_get_num_teams"].map(|query| {
                    let answer = b.call_for(query, &[], Type::I32);
                    b.convert_unsigned(answer, Type::I64)
                });
                run_gangs_share(b, op, Gang { number, count })
            }
            _ => run_alone(b, op),
        });
    }
}
