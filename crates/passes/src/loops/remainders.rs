//! MOD and MODULO mostly wrap a subscript or a position that is already in range, and then need
//! no division.

use crate::{Context, host_functions};
use ferrotran_ir::{
    Binary, Build, Builder, Math, Module, OpView, Predicate, Rewrite, Type, Unary, Value, rewrite,
};

pub fn run(module: &mut Module, context: &mut Context) {
    for function in host_functions(module).filter(|_| context.level() >= 2) {
        if function.attributes.strict_floats {
            continue;
        }
        rewrite(function, |b, op| match b.function[op].view() {
            // LLVM divides by a constant with a multiplication, which it can also vectorise.
            OpView::Binary { operation: Binary::Rem, left, right } if b.known(right).is_none() => {
                let limit = b.at_least(right, 0);
                let is_in_range = b.compare(Predicate::UnsignedLess, left, limit);
                unless(b, is_in_range, left, |b| b.binary(Binary::Rem, left, right))
            }
            OpView::Math { function: Math::Fmod, arguments: &[left, right] }
                if matches!(b.ty(left), Type::F32 | Type::F64) =>
            {
                let [size, limit] = [left, right].map(|value| b.unary(Unary::Abs, value));
                let is_in_range = b.compare(Predicate::Less, size, limit);
                unless(b, is_in_range, left, |b| b.math(Math::Fmod, &[left, right]))
            }
            _ => Rewrite::Keep,
        });
    }
}

fn unless(
    b: &mut Builder,
    is_in_range: Value,
    dividend: Value,
    divide: impl Fn(&mut Builder) -> Value,
) -> Rewrite {
    Rewrite::with(b.choose_one(is_in_range, |b, fits| if fits { dividend } else { divide(b) }))
}
