//! Marks the accesses of a loop that no two iterations share.
//!
//! Subscripts show that a(i,j) and a(i,k) meet only within one iteration of the loop over i. LLVM
//! sees only addresses, so it would test at run time whether the columns overlap. That costs in
//! short loops, fails if they are the same column, and is given up when there are many pairs.

use crate::analysis::dependence::Dependences;
use crate::analysis::invariance::Varying;
use crate::analysis::nest::{Nest, outermost_loops};
use crate::analysis::origin::Origin;
use crate::analysis::references::Reference;
use crate::{Context, host_functions};
use ferrotran_ir::{Function, Low, Module, Op, OpKind, Structured};

/// Each store is compared with every access.
const MAX_PAIRS: usize = 40_000;

pub fn run(module: &mut Module, context: &mut Context) {
    if context.level() < 2 || context.options.subscripts_may_overrun {
        return;
    }
    for function in host_functions(module).filter(|it| !it.attributes.of_grid) {
        for (nest, accesses) in outermost_loops(function, |nest| disjoint_accesses(function, nest))
        {
            mark(function, nest, &accesses);
        }
    }
}

/// LLVM uses the marks only if the other accesses go, as those of scalars do by becoming registers.
fn disjoint_accesses(function: &Function, nest: Nest) -> Option<Vec<Op>> {
    let nest = Some(nest).filter(|nest| nest.has_only_short_loops(function))?;
    let ops = function.walk(nest.body);
    let references = Reference::all_among(function, &ops)?;
    let stores: Vec<&Reference> = references.iter().filter(|it| it.is_store).collect();
    if stores.len() * references.len() > MAX_PAIRS {
        return None;
    }
    let is_written = |origin: Origin| stores.iter().any(|store| store.origin.may_alias(origin));
    let mut varying = Varying::defined_in(function, nest.body);
    let (index, outer) = nest.indices.split_last()?;
    outer.iter().for_each(|&index| varying.remove(index));
    varying.remove_repeatable(function, &ops, |address| is_written(Origin::of(function, address)));
    let subscripts = Dependences::new(function, varying);

    let conflict = |one: &Reference, other: &Reference| {
        one.may_conflict(other)
            && !subscripts.separates(*index, one.address, other.address)
            && !subscripts.never_meet(one.address, other.address)
    };
    let is_free = |it: &&Reference| match it.is_store {
        true => !references.iter().any(|other| conflict(it, other)),
        false => !stores.iter().any(|store| conflict(store, it)),
    };
    let free: Vec<&Reference> = references.iter().filter(is_free).collect();
    free.iter().any(|it| it.is_store).then(|| free.iter().map(|it| it.op).collect())
}

fn mark(function: &mut Function, nest: Op, accesses: &[Op]) {
    if let OpKind::Structured(Structured::For(attributes)) = &mut function[nest].kind {
        attributes.disjoint = true;
    }
    for &op in accesses {
        if let OpKind::Low(Low::Load(access) | Low::Store(access)) = &mut function[op].kind {
            access.disjoint = true;
        }
    }
}
