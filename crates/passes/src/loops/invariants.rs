//! Loads that give one value throughout a loop move in front of it, with the address arithmetic
//! that they allow, and equal ones merge.
//!
//! Each reference to an allocatable or pointer array loads its descriptor. LLVM stops hoisting
//! those once a loop has about a hundred accesses, and `unit_stride` needs the strides outside.

use crate::Context;
use crate::analysis::equality::Computation;
use crate::analysis::invariance::Varying;
use crate::analysis::nest::Nest;
use ferrotran_ir::{
    Binary, Block, Build, Builder, Effect, Function, Global, Low, Module, Op, OpKind, OpView,
    Ordering, Predicate, Region, Rewrite, Symbol, Type, Value, rewrite,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

type Globals = IndexMap<Symbol, Global>;

pub fn run(module: &mut Module, context: &mut Context) {
    if context.level() < 2 {
        return;
    }
    for function in module
        .functions
        .values_mut()
        .filter(|function| !function.attributes.kernel || function.attributes.of_grid)
    {
        rewrite(function, |b, op| match Nest::of(&b.function, op) {
            Some(nest) => hoist(b, &module.globals, op, &nest),
            None => Rewrite::Keep,
        });
    }
}

fn hoist(b: &mut Builder, globals: &Globals, op: Op, nest: &Nest) -> Rewrite {
    let body = nest.body;
    let varying = Varying::defined_in(&b.function, body);
    let Some(stored) = stored_classes(&b.function, body, &varying) else { return Rewrite::Keep };
    let mut hoister = Hoister { stored, varying, ..Hoister::default() };
    hoister.region(&mut b.function, globals, body, true, false);
    let block = b.block;
    b.function[block].ops.extend(hoister.free);
    if hoister.guarded.is_empty() {
        return Rewrite::Keep;
    }
    let mut runs = b.bool(true);
    for range in &nest.ranges {
        let has_iterations = b.compare_with(Predicate::Greater, range.count, 0);
        runs = b.and(runs, has_iterations);
    }
    let results = b.choose(runs, |b, runs| {
        if !runs {
            return nest.carried.clone();
        }
        let block = b.block;
        b.function[block].ops.extend(hoister.guarded.iter().chain([&op]));
        b.function[op].results.to_vec()
    });
    Rewrite::Replace(results.into())
}

fn ends_program(function: &Function, block: Block) -> bool {
    function[block].ops.last().is_some_and(|&op| function[op].kind == Low::Unreachable.into())
}

/// `None` if the loop may write anything.
fn stored_classes(function: &Function, body: Region, varying: &Varying) -> Option<FxHashSet<u32>> {
    let is_own_storage = |address: Value| {
        let root = function.root(address);
        varying.contains(root) && function.is_alloca(root)
    };
    let mut classes = FxHashSet::default();
    let blocks = function.blocks_within(body).into_iter();
    for block in blocks.filter(|&block| !ends_program(function, block)) {
        for op in function[block].ops.iter().map(|&op| &function[op]) {
            match &op.kind {
                OpKind::Low(Low::Store(access))
                    if access.class != 0 && access.ordering == Ordering::Plain =>
                {
                    classes.insert(access.class);
                }
                _ if op.destination().is_some_and(is_own_storage) => {}
                OpKind::Low(Low::Call(call)) if call.pure && !op.results.is_empty() => {}
                kind if kind.effect() == Effect::Write => return None,
                _ => {}
            }
        }
    }
    Some(classes)
}

/// The bytes lie in a global or on the stack, so reading them cannot fault.
fn is_always_readable(function: &Function, globals: &Globals, address: Value, ty: Type) -> bool {
    let (root, distance) = function.displaced(address);
    let size = match function.producer(root).map(|op| &op.kind) {
        Some(OpKind::Low(Low::Alloca(slot))) => Some(slot.size),
        _ => function.as_symbol(root).and_then(|symbol| Some(globals.get(symbol)?.size)),
    };
    size.is_some_and(|size| distance >= 0 && distance + i128::from(ty.size()) <= size.into())
}

#[derive(Default)]
struct Hoister {
    /// The alias classes that the loop writes.
    stored: FxHashSet<u32>,
    /// What the loop still defines.
    varying: Varying,
    /// The ops that can run whether or not the loop does.
    free: Vec<Op>,
    /// Those that may fault, or use one that may, and so run only if the loop has iterations.
    guarded: Vec<Op>,
    guarded_values: FxHashSet<Value>,
    hoisted: FxHashMap<Computation, Value>,
    replaced: FxHashMap<Value, Value>,
}

impl Hoister {
    /// `certain` says that the region starts each iteration. `is_dying` says that it lies in a block
    /// that ends the program, whose stores `stored` leaves out.
    fn region(
        &mut self,
        function: &mut Function,
        globals: &Globals,
        region: Region,
        mut certain: bool,
        is_dying: bool,
    ) {
        for block in function[region].blocks.clone() {
            let is_dying = is_dying || ends_program(function, block);
            let mut ops = std::mem::take(&mut function[block].ops);
            ops.retain(|&op| {
                for value in function[op].uses_mut() {
                    *value = self.replaced.get(value).copied().unwrap_or(*value);
                }
                for inner in function[op].regions.clone() {
                    certain &= !function.has_side_exit(inner)
                        && !function
                            .blocks_within(inner)
                            .into_iter()
                            .any(|block| ends_program(function, block));
                    self.region(function, globals, inner, false, is_dying);
                }
                is_dying || !self.take(function, globals, op, certain)
            });
            function[block].ops = ops;
            certain = false;
        }
    }

    /// Whether the op leaves the loop, by being hoisted or by equalling one that is.
    fn take(&mut self, function: &Function, globals: &Globals, op: Op, certain: bool) -> bool {
        let data = &function[op];
        let &[result] = &data.results[..] else { return false };
        let ty = function[result].ty;
        if !self.varying.has_fixed_inputs(data) {
            return false;
        }
        let is_harmless = match data.view() {
            OpView::Load { address, access } => {
                let is_plain = !access.volatile && access.ordering == Ordering::Plain;
                if !is_plain || access.class == 0 || self.stored.contains(&access.class) {
                    return false;
                }
                is_always_readable(function, globals, address, ty)
            }
            OpView::Offset { .. } | OpView::Index { .. } => true,
            _ if !ty.is_integer() => return false,
            OpView::Convert { from } if function[from].ty.is_integer() => true,
            OpView::Binary {
                operation: Binary::Add | Binary::Sub | Binary::Mul | Binary::Max,
                ..
            } => true,
            OpView::Binary { operation: Binary::Div, right: divisor, .. }
                if function.as_constant(divisor).is_some_and(|divisor| divisor > 0) =>
            {
                true
            }
            _ => return false,
        };
        let computation = Computation::of(function, data);
        if let Some(&equal) = self.hoisted.get(&computation) {
            self.replaced.insert(result, equal);
            return true;
        } else if !is_harmless && !certain {
            return false;
        }
        self.hoisted.insert(computation, result);
        self.varying.remove(result);
        if is_harmless && !data.operands().any(|operand| self.guarded_values.contains(&operand)) {
            self.free.push(op);
        } else {
            self.guarded.push(op);
            self.guarded_values.insert(result);
        }
        true
    }
}
