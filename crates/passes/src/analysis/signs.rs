//! Integers that cannot be negative.

use ferrotran_ir::{Binary, Function, OpView, Value};

const MAX_DEPTH: u32 = 8;

pub fn is_natural(function: &Function, value: Value) -> bool {
    fn holds(function: &Function, value: Value, depth: u32) -> bool {
        let of = |operand: Value| depth > 0 && holds(function, operand, depth - 1);
        match function.source(value) {
            OpView::Coordinate { .. } => true,
            OpView::Binary { operation: Binary::Add | Binary::Mul, left, right } => {
                of(left) && of(right)
            }
            OpView::Binary { operation: Binary::Max, left, right } => of(left) || of(right),
            _ => function.as_constant(value).is_some_and(|constant| constant >= 0),
        }
    }
    holds(function, value, MAX_DEPTH)
}
