//! Readies a region that need not stay whole for being cut into kernels. Its code outside the
//! loops will run once, as if there were one gang.

use super::collapse::{collapse, hoist_invariants};
use super::gangs::{Survey, before_each_end, deserves_threads, is_gang_loop, materialise, top_ops};
use super::liveness::path_to;
use super::scalars::iteration_ops;
use crate::analysis::touches::touches;
use ferrotran_ir::{
    Build, Builder, Copying, Function, Offload, Op, Private, PrivateOp, Region, Type,
};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub fn insert_before(function: &mut Function, within: Region, op: Op, ops: Vec<Op>) {
    if let Some(&(block, position)) =
        path_to(function, within, op).filter(|_| !ops.is_empty()).as_deref().and_then(<[_]>::last)
    {
        function[block].ops.splice(position..position, ops);
    }
}

/// Joins the loops that nest perfectly in a loop to it.
pub fn collapse_in_place(function: &mut Function, within: Region, op: Op) {
    let mut before = hoist_invariants(function, op, &IndexSet::new());
    before.extend(collapse(function, op));
    insert_before(function, within, op, before);
}

/// Settles the copies that each gang of the region should have.
pub fn place_gang_copies(function: &mut Function, body: Region) {
    let entry = function.entry(body);
    let gang_loops = Survey::new(function, &top_ops(function, body), &is_gang_loop).loops;
    for private in PrivateOp::all_of(function, body) {
        let mut ops = function.walk(body);
        ops.retain(|&op| op != private.op);
        let uses = |function: &Function, op: Op, only_writes: bool| {
            touches(function, op)
                .iter()
                .any(|touch| touch.storage == private.copy && (touch.writes || !only_writes))
        };
        let is_written_in = |function: &Function, op: Op| {
            function.with_inner(op).iter().any(|&inner| uses(function, inner, true))
        };
        if private.has_result() {
            if ops
                .iter()
                .any(|&op| uses(function, op, false) && PrivateOp::of(function, op).is_none())
            {
                reduce_at_end(function, body, private);
                continue;
            }
        } else if gang_loops.iter().any(|&op| is_written_in(function, op)) {
            gang_loops.iter().for_each(|&op| copy_in_loop(function, op, private));
        } else if private.copying == Copying::Undefined
            || ops.iter().any(|&op| uses(function, op, true))
        {
            materialise(function, body, &[private]);
            continue;
        }
        function.substitute(&ops, &FxHashMap::from_iter([(private.copy, private.original)]));
        function[entry].ops.retain(|&op| op != private.op);
    }
}

fn copy_in_loop(function: &mut Function, op: Op, of_gang: PrivateOp) {
    let body = function[op].body();
    if !function.captures(body).contains(&of_gang.copy) {
        return;
    }
    let mut b = Builder::new(std::mem::take(function));
    b.location = b.function[op].location;
    let PrivateOp { copying, element, is_scalar, original, bytes, .. } = of_gang;
    let own = PrivateOp::new(&mut b, Private { copying, element, is_scalar }, original, bytes);
    *function = b.function;
    let (ops, entry) = (iteration_ops(function, body), function.entry(body));
    function.substitute(&ops, &FxHashMap::from_iter([(of_gang.copy, own.copy)]));
    function[entry].ops.insert(0, own.op);
}

/// For a reduced scalar that the code outside the loops uses too.
fn reduce_at_end(function: &mut Function, body: Region, private: PrivateOp) {
    let Copying::Reduction(combiner) = private.copying else { return };
    let (entry, ty) = (function.entry(body), private.element);
    let mut b = Builder::new(std::mem::take(function));
    b.location = b.function[private.op].location;
    let (start, partial) = b.detached(|b| {
        let (partial, identity) =
            (b.value(Offload::Scalar(ty), &[], Type::Ptr), b.identity(combiner, ty));
        b.store(partial, identity);
        partial
    });
    let position = b.function[entry].ops.iter().position(|&op| op == private.op).unwrap_or(0);
    b.function[entry].ops.splice(position..=position, start);
    before_each_end(&mut b, body, |b| {
        let [before, partial] = [private.original, partial].map(|address| b.load(address, ty));
        let after = b.combine(combiner, before, partial);
        b.store(private.original, after);
    });
    *function = b.function;
    let ops = function.walk(body);
    function.substitute(&ops, &FxHashMap::from_iter([(private.copy, partial)]));
}

pub fn outermost_loops(function: &Function, region: Region) -> Vec<Op> {
    Survey::new(function, &top_ops(function, region), &deserves_threads).loops
}
