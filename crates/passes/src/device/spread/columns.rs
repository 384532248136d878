//! Lays the arrays that each thread has in scratch memory side by side.
//!
//! The lanes of a warp use the same element of their own arrays at the same time. If each array were
//! in one piece, every lane would touch another sector. So an array whose address goes nowhere but
//! to loads and stores becomes a column: its elements are a row apart, and a row holds one cell for
//! each lane.

use crate::analysis::equality::are_alike;
use crate::lowering::offload::callees::Callees;
use crate::lowering::offload::collapse::may_overwrite;
use crate::lowering::offload::gangs::calls_user_code;
use ferrotran_abi::launch::WARP;
use ferrotran_ir::{
    Binary, Build, Builder, Definition, Effect, Function, Low, Op, OpKind, OpView, Ordering,
    Rewrite, Type, Value, rewrite,
};
use rustc_hash::FxHashMap;

pub const CELL_BYTES: u64 = 8;
const ROW_BYTES: u64 = CELL_BYTES * WARP as u64;
/// How deep two subscripts are compared.
const MAX_EXPRESSION_DEPTH: u32 = 8;

/// A temporary with all that is done with its address.
pub struct Column {
    pub temporary: Op,
    /// The size of every access.
    pub element_bytes: u64,
    /// The `index` and `offset` ops.
    steps: Vec<Op>,
    /// The addresses that are loaded from or stored to.
    accessed: Vec<Value>,
}

/// Those of the temporaries that can be columns.
pub fn find(function: &Function, temporaries: &[Op]) -> Vec<Column> {
    let mut users: FxHashMap<Value, Vec<Op>> = FxHashMap::default();
    for op in function.walk(function.body).into_iter().filter(|_| !temporaries.is_empty()) {
        function[op].uses().for_each(|value| users.entry(value).or_default().push(op));
    }
    temporaries.iter().filter_map(|&temporary| follow(function, temporary, &users)).collect()
}

fn follow(function: &Function, temporary: Op, users: &FxHashMap<Value, Vec<Op>>) -> Option<Column> {
    let (mut steps, mut accessed, mut size) = (Vec::new(), Vec::new(), None);
    let mut pending = function[temporary].results.to_vec();
    let is_null = |value: Value| function.as_constant(value) == Some(0);
    while let Some(address) = pending.pop() {
        for &op in users.get(&address).into_iter().flatten() {
            let data = &function[op];
            let moved = match data.view() {
                OpView::Index { .. } | OpView::Offset { .. } => {
                    steps.push(op);
                    pending.push(data.result());
                    continue;
                }
                OpView::Select { if_false, .. } if is_null(if_false) => {
                    pending.push(data.result());
                    continue;
                }
                OpView::Compare { right, .. } if is_null(right) => continue,
                OpView::Release { .. } => continue,
                OpView::Load { access, .. } if access.ordering == Ordering::Plain => data.result(),
                OpView::Store { value, access, .. }
                    if access.ordering == Ordering::Plain && value != address =>
                {
                    value
                }
                _ => return None,
            };
            // A complex number may start halfway through another.
            let ty = Some(function[moved].ty).filter(|ty| !matches!(ty, Type::Complex(_)))?;
            if *size.get_or_insert(ty.size()) != ty.size() {
                return None;
            }
            accessed.push(address);
        }
    }
    let element_bytes = size.filter(|size| [4, CELL_BYTES].contains(size))?;
    let is_whole_elements = |&step: &Op| {
        let bytes = function[step].bytes();
        bytes.is_some_and(|bytes| {
            Product::of(function, bytes).constant % i128::from(element_bytes) == 0
        })
    };
    steps.iter().all(is_whole_elements).then_some(Column {
        temporary,
        element_bytes,
        steps,
        accessed,
    })
}

/// An integer as a constant times some other values.
#[derive(Clone)]
struct Product {
    constant: i128,
    factors: Vec<Value>,
}

impl Product {
    fn of(function: &Function, value: Value) -> Product {
        if let Some(constant) = function.as_constant(value) {
            return Product { constant, factors: Vec::new() };
        }
        match function.source(value) {
            OpView::Binary { operation: Binary::Mul, left, right } => {
                let [left, right] = [left, right].map(|factor| Product::of(function, factor));
                let constant = left.constant.saturating_mul(right.constant);
                Product { constant, factors: [left.factors, right.factors].concat() }
            }
            _ => Product { constant: 1, factors: vec![value] },
        }
    }

    fn common_part(self, mut other: Product) -> Product {
        let (mut constant, mut rest) = (self.constant.abs(), other.constant.abs());
        while rest != 0 {
            (constant, rest) = (rest, constant % rest);
        }
        let factors = self.factors.into_iter().filter(|&factor| other.remove(factor)).collect();
        Product { constant, factors }
    }

    /// Says whether it had the factor.
    fn remove(&mut self, factor: Value) -> bool {
        let position = self.factors.iter().position(|&own| own == factor);
        position.map(|position| self.factors.swap_remove(position)).is_some()
    }

    fn build_quotient(mut self, b: &mut Builder, divisor: &Product) -> Value {
        divisor.factors.iter().for_each(|&factor| _ = self.remove(factor));
        let constant = b.int(Type::I64, self.constant / divisor.constant);
        self.factors.into_iter().fold(constant, |product, factor| b.mul(factor, product))
    }
}

/// The value is the same wherever a routine computes it.
fn is_invariant(function: &Function, value: Value, is_unchanged: &dyn Fn(Op) -> bool) -> bool {
    let Definition::Result(op) = function[value].definition else {
        return function.is_floating(value) || function.parameters(function.body).contains(&value);
    };
    let data = &function[op];
    let is_repeatable = match data.kind {
        OpKind::Low(Low::Load(_)) => data.kind.effect() == Effect::Read && is_unchanged(op),
        OpKind::Low(Low::Binary(_) | Low::Convert) => true,
        _ => false,
    };
    is_repeatable && data.uses().all(|operand| is_invariant(function, operand, is_unchanged))
}

impl Column {
    /// A routine that works on one column of a block often declares its arrays for the whole block,
    /// and gives them the same first subscript throughout. Then that dimension is not needed. This
    /// gives the steps along it, and its extent.
    fn needless_dimension(
        &self,
        function: &Function,
        callees: &Callees,
    ) -> Option<(Vec<Op>, Product)> {
        let size = i128::from(self.element_bytes);
        let first_subscript = |step: Op| match function[step].view() {
            OpView::Index { index, stride, .. } if function.as_constant(stride) == Some(size) => {
                Some(index)
            }
            _ => None,
        };
        let firsts: Vec<Op> =
            self.steps.iter().copied().filter(|&step| first_subscript(step).is_some()).collect();
        let subscript = first_subscript(*firsts.first()?)?;
        let is_same = |&step: &Op| {
            first_subscript(step)
                .is_some_and(|own| are_alike(function, own, subscript, MAX_EXPRESSION_DEPTH))
        };
        let takes_one_step = |&address: &Value| {
            let sources =
                std::iter::successors(Some(address), |&address| match function.source(address) {
                    OpView::Select { if_true, .. } => Some(if_true),
                    _ => function.producer(address)?.base(),
                });
            let is_result = |value: &Value| matches!(function[*value].definition, Definition::Result(op) if firsts.contains(&op));
            sources.filter(is_result).count() == 1
        };
        if !firsts.iter().all(is_same) || !self.accessed.iter().all(takes_one_step) {
            return None;
        }

        let all = function.walk(function.body);
        let usages = callees.usages(function, &all);
        let has_calls = all.iter().any(|&op| calls_user_code(function, op));
        let is_unchanged = |load: Op| {
            let Some(address) = function[load].address() else { return false };
            function.parameters(function.body).contains(&address)
                && !has_calls
                && usages.get(&address).is_some_and(|usage| !usage.writes)
                && !may_overwrite(function, &all, load)
        };
        let others = self.steps.iter().filter(|step| !firsts.contains(step));
        let distances = others.chain([&self.temporary]).filter_map(|&op| function[op].bytes());
        let mut extent =
            distances.map(|bytes| Product::of(function, bytes)).reduce(Product::common_part)?;
        let has_whole_elements = extent.constant > 0 && extent.constant % size == 0;
        extent.constant /= size;
        (has_whole_elements && is_invariant(function, subscript, &is_unchanged))
            .then_some((firsts, extent))
    }
}

/// What the bytes of each op's last operand are to be divided by; nothing for a step that goes.
pub struct Contraction(FxHashMap<Op, Option<Product>>);

impl Contraction {
    pub fn plan(function: &Function, columns: &[Column], callees: &Callees) -> Contraction {
        let mut divisors = FxHashMap::default();
        for column in columns {
            let Some((firsts, extent)) = column.needless_dimension(function, callees) else {
                continue;
            };
            let ops = column.steps.iter().chain([&column.temporary]);
            divisors.extend(ops.map(|op| (*op, (!firsts.contains(op)).then(|| extent.clone()))));
        }
        Contraction(divisors)
    }

    pub fn apply(self, function: &mut Function) {
        change_distances(function, &self.0, |b, bytes, divisor| match divisor {
            Some(divisor) => Product::of(&b.function, bytes).build_quotient(b, divisor),
            None => b.i64(0),
        });
    }
}

/// Moves the elements of each column a row apart.
pub fn stretch(function: &mut Function, columns: &[Column]) {
    let mut factors = FxHashMap::default();
    for column in columns {
        let ops = column.steps.iter().chain([&column.temporary]);
        factors.extend(ops.map(|&op| (op, ROW_BYTES / column.element_bytes)));
    }
    change_distances(function, &factors, |b, bytes, &factor| {
        let factor = b.bytes(factor);
        b.mul(bytes, factor)
    });
}

/// The last operand of a temporary or a step is a number of bytes.
fn change_distances<T>(
    function: &mut Function,
    changes: &FxHashMap<Op, T>,
    change: impl Fn(&mut Builder, Value, &T) -> Value,
) {
    if changes.is_empty() {
        return;
    }
    rewrite(function, |b, op| {
        if let (Some(how), Some(bytes)) = (changes.get(&op), b.function[op].bytes()) {
            let bytes = change(b, bytes, how);
            b.function[op].set_bytes(bytes);
        }
        Rewrite::Keep
    });
}
