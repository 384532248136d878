//! Loads that give one value throughout a loop move in front of it, with the address arithmetic
//! that they allow, and equal ones merge.
//!
//! Each reference to an allocatable or pointer array loads its descriptor. LLVM stops hoisting
//! those once a loop has about a hundred accesses, and `unit_stride` needs the strides outside.

use crate::Context;
use crate::nest::Nest;
use ferrotran_ir::{
    Binary, Block, Build, Builder, Effect, Function, Global, Low, Module, Op, OpKind, Ordering,
    Predicate, Region, Rewrite, Symbol, Type, Value, Values, rewrite,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

type Globals = IndexMap<Symbol, Global>;

pub fn run(module: &mut Module, context: &mut Context) {
    if context.level < 2 {
        return;
    }
    for function in module.functions.values_mut().filter(|function| !function.attributes.kernel) {
        rewrite(function, |b, op| match Nest::of(&b.function, op) {
            Some(nest) => hoist(b, &module.globals, op, &nest),
            None => Rewrite::Keep,
        });
    }
}

fn hoist(b: &mut Builder, globals: &Globals, op: Op, nest: &Nest) -> Rewrite {
    let body = nest.body;
    let varying = b.function.defined_in(body);
    let Some(stored) = stored_classes(&b.function, body, &varying) else { return Rewrite::Keep };
    let mut hoister = Hoister { stored, varying, ..Hoister::default() };
    hoister.region(&mut b.function, globals, body, true);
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

/// What an address is computed from, and how far from it it lies if that is constant.
fn root_of(function: &Function, mut address: Value) -> (Value, Option<i128>) {
    let mut distance = Some(0);
    while let Some(op) = function.producer(address) {
        distance = match op.kind {
            OpKind::Low(Low::Offset) => {
                distance.zip(function.as_constant(op.operands[1])).map(|(a, b)| a + b)
            }
            OpKind::Low(Low::Index(_)) => None,
            _ => break,
        };
        address = op.operands[0];
    }
    (address, distance)
}

fn ends_program(function: &Function, block: Block) -> bool {
    function[block].ops.last().is_some_and(|&op| function[op].kind == Low::Unreachable.into())
}

/// `None` if the loop may write anything.
fn stored_classes(
    function: &Function,
    body: Region,
    defined: &FxHashSet<Value>,
) -> Option<FxHashSet<u32>> {
    let is_own_storage = |address: Value| {
        let (root, _) = root_of(function, address);
        defined.contains(&root) && function.is_alloca(root)
    };
    let mut classes = FxHashSet::default();
    let blocks = function.blocks_within(body).into_iter();
    for block in blocks.filter(|&block| !ends_program(function, block)) {
        for op in function[block].ops.iter().map(|&op| &function[op]) {
            match &op.kind {
                OpKind::Low(Low::Store(it)) if it.class != 0 && it.ordering == Ordering::Plain => {
                    classes.insert(it.class);
                }
                OpKind::Low(Low::Store(_) | Low::Copy(_) | Low::Fill)
                    if is_own_storage(op.operands[0]) => {}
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
    let (root, distance) = root_of(function, address);
    let size = match function.producer(root).map(|op| &op.kind) {
        Some(OpKind::Low(Low::Alloca(slot))) => Some(slot.size),
        _ => function.as_symbol(root).and_then(|symbol| Some(globals.get(symbol)?.size)),
    };
    distance
        .zip(size)
        .is_some_and(|(at, size)| at >= 0 && at + i128::from(ty.size()) <= size.into())
}

#[derive(Default)]
struct Hoister {
    stored: FxHashSet<u32>,
    /// What the loop still defines.
    varying: FxHashSet<Value>,
    /// The ops that can run whether or not the loop does.
    free: Vec<Op>,
    guarded: Vec<Op>,
    guarded_values: FxHashSet<Value>,
    by_operands: FxHashMap<(Values, Type), Vec<Op>>,
    replaced: FxHashMap<Value, Value>,
    /// Within a block that ends the program, whose stores `stored` leaves out.
    is_dying: bool,
}

impl Hoister {
    /// `certain` says that the region starts each iteration.
    fn region(
        &mut self,
        function: &mut Function,
        globals: &Globals,
        region: Region,
        mut certain: bool,
    ) {
        for block in function[region].blocks.clone() {
            let was_dying = self.is_dying;
            self.is_dying |= ends_program(function, block);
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
                            .any(|it| ends_program(function, it));
                    self.region(function, globals, inner, false);
                }
                self.is_dying || !self.take(function, globals, op, certain)
            });
            function[block].ops = ops;
            (certain, self.is_dying) = (false, was_dying);
        }
    }

    fn take(&mut self, function: &Function, globals: &Globals, op: Op, certain: bool) -> bool {
        let data = &function[op];
        let (OpKind::Low(kind), &[result]) = (&data.kind, &data.results[..]) else { return false };
        let ty = function[result].ty;
        if data.operands.iter().any(|operand| self.varying.contains(operand)) {
            return false;
        }
        let is_harmless = match kind {
            Low::Load(access) => {
                let is_plain = !access.volatile && access.ordering == Ordering::Plain;
                if !is_plain || access.class == 0 || self.stored.contains(&access.class) {
                    return false;
                }
                is_always_readable(function, globals, data.operands[0], ty)
            }
            Low::Offset | Low::Index(_) => true,
            Low::Convert | Low::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Max)
                if function[data.operands[0]].ty.is_integer() && ty.is_integer() =>
            {
                true
            }
            Low::Binary(Binary::Div)
                if ty.is_integer()
                    && function.as_constant(data.operands[1]).is_some_and(|it| it > 0) =>
            {
                true
            }
            _ => return false,
        };
        let equals = self.by_operands.entry((data.operands.clone(), ty)).or_default();
        if let Some(&equal) = equals.iter().find(|&&other| function[other].kind == data.kind) {
            self.replaced.insert(result, function[equal].results[0]);
            return true;
        } else if !is_harmless && !certain {
            return false;
        }
        equals.push(op);
        self.varying.remove(&result);
        if is_harmless && !data.operands.iter().any(|it| self.guarded_values.contains(it)) {
            self.free.push(op);
        } else {
            self.guarded.push(op);
            self.guarded_values.insert(result);
        }
        true
    }
}
