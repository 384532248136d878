//! Library functions that become a few instructions, or functions that have vector versions.
//! They are at least as accurate as those, but may differ from -O0 in the last bits.

use crate::{Context, host_functions};
use ferrotran_ir::{
    Build, Builder, Float, Math, Module, OpView, Predicate, Rewrite, Type, Unary, Value, rewrite,
};

pub fn run(module: &mut Module, context: &mut Context) {
    for function in host_functions(module).filter(|_| context.level() >= 3) {
        if function.attributes.strict_floats {
            continue;
        }
        rewrite(function, |b, op| {
            let OpView::Math { function, arguments } = b.function[op].view() else {
                return Rewrite::Keep;
            };
            let cheaper = match (function, arguments, b.ty(b.function[op].result())) {
                (Math::Pow, &[base, exponent], Type::F32 | Type::F64) => power(b, base, exponent),
                (Math::Hypot, &[x, y], Type::F32 | Type::F64) => Some(hypotenuse(b, [x, y])),
                (Math::Exp, &[z], Type::Complex(Float::F32 | Float::F64)) => {
                    Some(exponential(b, z))
                }
                _ => None,
            };
            cheaper.map_or(Rewrite::Keep, Rewrite::with)
        });
    }
}

/// For a multiple of one half from -1.5 to 4.
fn power(b: &mut Builder, base: Value, exponent: Value) -> Option<Value> {
    b.known(exponent)?;
    let halves = (-3..=8_i32)
        .find(|&halves| halves != 0 && b.like(base, f64::from(halves) / 2.0) == exponent)?;
    let whole = halves.abs() / 2;
    let zero = b.like(base, 0.0);
    let mut factors = vec![base; whole as usize];
    if halves % 2 != 0 {
        // `pow` takes a negative zero or infinity as the positive one.
        let [low, high] = [f64::NEG_INFINITY, f64::INFINITY].map(|infinity| b.like(base, infinity));
        let is_low = b.compare(Predicate::Equal, base, low);
        let base = b.add(base, zero);
        let base = b.select(is_low, high, base);
        factors.fill(base);
        factors.push(b.math(Math::Sqrt, &[base]));
    }
    let product = factors.into_iter().reduce(|product, factor| b.mul(product, factor))?;
    let one = b.like(base, 1.0);
    Some(if halves < 0 { b.div(one, product) } else { product })
}

fn hypotenuse(b: &mut Builder, sides: [Value; 2]) -> Value {
    let ty = b.ty(sides[0]);
    let sizes = sides.map(|side| {
        let wide = b.convert(side, Type::F64);
        b.unary(Unary::Abs, wide)
    });
    let [mut scale, mut inverse] = [b.like(sizes[0], 1.0); 2];
    if ty == Type::F64 {
        // Huge and tiny sides are scaled by a power of two, so that their squares stay in range.
        let largest = b.max(sizes[0], sizes[1]);
        for (beyond, sign) in [(Predicate::Greater, 1), (Predicate::Less, -1)] {
            let [limit, by, back] =
                [500, -600, 600].map(|power| b.like(largest, 2f64.powi(sign * power)));
            let is_extreme = b.compare(beyond, largest, limit);
            scale = b.select(is_extreme, by, scale);
            inverse = b.select(is_extreme, back, inverse);
        }
    }
    let [first, second] = sizes.map(|size| {
        let scaled = b.mul(size, scale);
        b.mul(scaled, scaled)
    });
    let sum = b.add(first, second);
    let root = b.math(Math::Sqrt, &[sum]);
    let length = b.mul(root, inverse);
    let infinity = b.like(root, f64::INFINITY);
    // An infinite side gives infinity even beside a NaN.
    let length = sizes.into_iter().fold(length, |length, size| {
        let is_infinite = b.compare(Predicate::Equal, size, infinity);
        b.select(is_infinite, infinity, length)
    });
    b.convert(length, ty)
}

fn exponential(b: &mut Builder, z: Value) -> Value {
    let (real, angle) = b.parts(z);
    // Near overflow, the size is applied in two steps, as a part may be smaller than the size.
    let limit = b.like(real, 80.0);
    let step = b.like(real, 8.0);
    let exp_of_step = b.like(real, 8f64.exp());
    let zero = b.like(real, 0.0);
    let one = b.like(real, 1.0);
    let is_large = b.compare(Predicate::Greater, real, limit);
    let step = b.select(is_large, step, zero);
    let exp_of_step = b.select(is_large, exp_of_step, one);
    let reduced = b.sub(real, step);
    let size = b.math(Math::Exp, &[reduced]);
    let [cosine, sine] = [Math::Cos, Math::Sin].map(|function| {
        let factor = b.math(function, &[angle]);
        let part = b.mul(size, factor);
        b.mul(part, exp_of_step)
    });
    let is_real = b.is_zero(angle);
    let sine = b.select(is_real, angle, sine);
    b.complex(cosine, sine)
}
