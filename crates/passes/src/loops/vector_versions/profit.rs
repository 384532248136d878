//! Which functions gain enough from wider vectors to be compiled several times.

use crate::analysis::cycles::Cycle;
use ferrotran_abi::mangling::MAIN_PROGRAM;
use ferrotran_ir::{
    Binary, Block, Function, Linkage, Low, Module, OpData, OpKind, OpView, Symbol, Type, Value,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

/// A loop with fewer operations on data waits for memory.
const MIN_HEAVY_OPERATIONS: usize = 8;
/// So many ops of a file may have versions whatever their kind, for some four seconds of compiling.
const BUDGET: usize = 20_000;
/// Beyond that, a function is not worth it if it has more ops than this for each operation on
/// reals in its promising loops. Such a one keeps the books, or packs messages.
const MAX_OPS_FOR_AN_OPERATION: usize = 40;
/// LLVM inlines a larger function only if no other file can call it.
const MAX_OPS_INLINED: usize = 600;
/// The starts of the names that the compiler calls of its own accord.
const SUPPORT: [&str; 5] = ["ferrotran_", "GOMP_", "omp_", "malloc", "free"];

struct Survey {
    ops: usize,
    has_promising_loop: bool,
    /// The weight of the arithmetic on reals in those loops.
    real_work: usize,
    /// The functions of this file that its loops call, and that may so be inlined into them.
    callees_in_loops: IndexSet<Symbol>,
}

/// LLVM inlines no function into one that has fewer instructions. So a function whose loops call
/// a chosen one is chosen too, and so is what their loops call.
pub fn choose<'a>(
    candidates: impl Iterator<Item = (&'a Symbol, &'a Function)>,
    module: &Module,
    inlines_across_files: bool,
) -> Vec<Symbol> {
    let surveys: IndexMap<&Symbol, Survey> = candidates
        .map(|(symbol, function)| {
            (symbol, Survey::of(symbol, function, module, inlines_across_files))
        })
        .collect();
    let mut neighbours: IndexMap<&Symbol, Vec<&Symbol>> = IndexMap::new();
    let may_be_inlined = |callee: &&Symbol| {
        let is_internal = module.functions[*callee].attributes.linkage == Linkage::Internal;
        surveys.get(*callee).is_some_and(|it| is_internal || it.ops <= MAX_OPS_INLINED)
    };
    for (caller, survey) in &surveys {
        for callee in survey.callees_in_loops.iter().filter(may_be_inlined) {
            neighbours.entry(caller).or_default().push(callee);
            neighbours.entry(callee).or_default().push(caller);
        }
    }
    let mut promising = Vec::from_iter(surveys.iter().filter(|(_, it)| it.has_promising_loop));
    promising.sort_by_key(|(_, survey)| survey.ops / (survey.real_work + 1));
    let (mut seen, mut chosen, mut spent) = (IndexSet::<&Symbol>::new(), IndexSet::new(), 0);
    for (&symbol, _) in promising {
        if seen.contains(symbol) {
            continue;
        }
        let group = group_of(symbol, &neighbours);
        seen.extend(group.iter().copied());
        let ops: usize = group.iter().map(|member| surveys[member].ops).sum();
        let is_dense = |it: &Survey| it.ops <= it.real_work * MAX_OPS_FOR_AN_OPERATION;
        if spent + ops <= BUDGET || group.iter().any(|member| is_dense(&surveys[member])) {
            spent += ops;
            chosen.extend(group);
        }
    }
    surveys.keys().copied().filter(|symbol| chosen.contains(symbol)).cloned().collect()
}

fn group_of<'a>(
    start: &'a Symbol,
    neighbours: &IndexMap<&Symbol, Vec<&'a Symbol>>,
) -> IndexSet<&'a Symbol> {
    let (mut group, mut pending) = (IndexSet::new(), vec![start]);
    while let Some(next) = pending.pop() {
        if group.insert(next) {
            pending.extend(neighbours.get(next).into_iter().flatten());
        }
    }
    group
}

impl Survey {
    fn of(
        symbol: &Symbol,
        function: &Function,
        module: &Module,
        inlines_across_files: bool,
    ) -> Survey {
        let cycles = Cycle::all_in(function);
        let mut depths: FxHashMap<Block, usize> = FxHashMap::default();
        for &block in cycles.iter().flat_map(|cycle| &cycle.blocks) {
            *depths.entry(block).or_default() += 1;
        }
        let depth = |block: &Block| depths.get(block).copied().unwrap_or(0);
        let is_own = |callee: &Symbol| module.functions.contains_key(callee);
        let is_users = |callee: &Symbol| !SUPPORT.iter().any(|start| callee.starts_with(start));
        let calls_other_file = |block: &&Block| {
            let mut callees =
                function[**block].ops.iter().filter_map(|&op| function.callee(&function[op]));
            callees.any(|callee| !is_own(callee) && is_users(callee))
        };
        let deepest_call =
            function[function.body].blocks.iter().filter(calls_other_file).map(depth).max();
        // A program has only one main program, so its versions add little to a build.
        let deepest_call = deepest_call.filter(|_| !symbol.starts_with(MAIN_PROGRAM));

        let may_inline =
            |callee: &Symbol| is_own(callee) || inlines_across_files && is_users(callee);
        let is_foreign_call = |op: &OpData| {
            matches!(op.kind, OpKind::Low(Low::Call(_)))
                && !function.callee(op).is_some_and(may_inline)
        };
        let is_promising = |cycle: &Cycle| {
            let ops = || cycle.ops(function).map(|op| &function[op]);
            // A call is likely to hold a loop of its own, and then outweighs a light one beside it.
            let is_outweighed = deepest_call.is_some_and(|call| call + 1 >= depth(&cycle.head));
            let least = if is_outweighed { MIN_HEAVY_OPERATIONS } else { 1 };
            cycle.is_innermost
                && !cycle.hints(function).minor
                && ops().filter(|op| computes(function, op)).map(weight).sum::<usize>() >= least
                && !ops().any(is_foreign_call)
        };
        let looped = cycles.iter().flat_map(|cycle| cycle.ops(function));
        let callees = looped.filter_map(|op| function.callee(&function[op]));
        let promising = Vec::from_iter(cycles.iter().filter(|cycle| is_promising(cycle)));
        let work = promising.iter().flat_map(|cycle| cycle.ops(function)).map(|op| &function[op]);
        let is_real =
            |value: Value| matches!(function[value].ty, Type::Float(_) | Type::Complex(_));
        let real_work = work.filter(|op| computes(function, op) && op.operands().any(is_real));
        Survey {
            ops: function.size(),
            has_promising_loop: !promising.is_empty(),
            real_work: real_work.map(weight).sum(),
            callees_in_loops: callees.filter(|callee| is_own(callee)).cloned().collect(),
        }
    }
}

fn weight(op: &OpData) -> usize {
    match op.kind {
        OpKind::Low(Low::Math(_)) => MIN_HEAVY_OPERATIONS,
        OpKind::Low(Low::Binary(Binary::Div)) => MIN_HEAVY_OPERATIONS / 2,
        _ => 1,
    }
}

/// It is arithmetic on reals or on the elements of an array, and not on subscripts.
fn computes(function: &Function, op: &OpData) -> bool {
    let is_element = |value: Value| match function.source(value) {
        OpView::Load { address, .. } => {
            matches!(function.source(function.displaced(address).0), OpView::Index { .. })
        }
        _ => false,
    };
    let is_data = |value: Value| match function[value].ty {
        Type::F32 | Type::F64 | Type::Complex(_) => true,
        Type::I16 | Type::I32 | Type::I64 => is_element(value),
        _ => false,
    };
    matches!(op.kind, OpKind::Low(Low::Binary(_) | Low::Math(_))) && op.operands().any(is_data)
}
