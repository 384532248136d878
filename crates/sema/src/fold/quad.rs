//! Transcendental functions: glibc computes them in binary128, and the result is rounded once.

use crate::prelude::*;
use ferrotran_abi::target::QuadRegister;

/// `_Float128`, which travels in one vector register.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Quad(QuadRegister);

/// `_Complex _Float128`, which travels as a structure of its parts does.
#[derive(Clone, Copy)]
#[repr(C)]
struct ComplexQuad(Quad, Quad);

impl Quad {
    fn new(value: Float) -> Quad {
        Quad(bytemuck::cast(value.convert(16).bits()))
    }

    fn rounded(self, kind: Kind) -> Float {
        Float::from_bits(16, bytemuck::cast(self.0)).convert(kind)
    }
}

impl ComplexQuad {
    fn new((x, y): (Float, Float)) -> ComplexQuad {
        ComplexQuad(Quad::new(x), Quad::new(y))
    }

    fn rounded(self, kind: Kind) -> (Float, Float) {
        (self.0.rounded(kind), self.1.rounded(kind))
    }
}

#[allow(improper_ctypes_definitions)]
mod complex_calls {
    use super::ComplexQuad;

    type Unary = extern "C" fn(ComplexQuad) -> ComplexQuad;
    type Binary = extern "C" fn(ComplexQuad, ComplexQuad) -> ComplexQuad;

    pub fn unary(function: Unary, z: ComplexQuad) -> ComplexQuad {
        cfg_select! {
            target_arch = "aarch64" => in_registers(function as *const (), z, z),
            _ => function(z),
        }
    }

    pub fn binary(function: Binary, z: ComplexQuad, w: ComplexQuad) -> ComplexQuad {
        cfg_select! {
            target_arch = "aarch64" => in_registers(function as *const (), z, w),
            _ => function(z, w),
        }
    }

    /// Rust would pass these structures by address, where C has a register for each part.
    #[cfg(target_arch = "aarch64")]
    fn in_registers(function: *const (), mut z: ComplexQuad, w: ComplexQuad) -> ComplexQuad {
        // SAFETY: this is C's call of a function of one or two such numbers.
        unsafe {
            std::arch::asm!(
                "blr {}",
                in(reg) function,
                inout("v0") z.0.0,
                inout("v1") z.1.0,
                in("v2") w.0.0,
                in("v3") w.1.0,
                clobber_abi("C"),
            );
        }
        z
    }
}

macro_rules! functions {
    ($($intrinsic:ident $real:ident $($complex:ident)?,)*) => {
        // These take and return plain numbers, so no call can be unsound. The lint objects to
        // vector types, whose convention is exactly the one wanted.
        #[allow(improper_ctypes)]
        #[link(name = "m")]
        unsafe extern "C" {
            $(safe fn $real(x: Quad) -> Quad; $(safe fn $complex(z: ComplexQuad) -> ComplexQuad;)?)*
            safe fn powf128(x: Quad, y: Quad) -> Quad;
            safe fn atan2f128(y: Quad, x: Quad) -> Quad;
            safe fn hypotf128(x: Quad, y: Quad) -> Quad;
            safe fn jnf128(order: i32, x: Quad) -> Quad;
            safe fn ynf128(order: i32, x: Quad) -> Quad;
            safe fn cpowf128(z: ComplexQuad, w: ComplexQuad) -> ComplexQuad;
        }

        /// The value of a function of one real or complex argument, if it is one of these.
        pub(super) fn function(intrinsic: Intrinsic, argument: &Scalar) -> Option<Scalar> {
            match (intrinsic, argument) {
                $(
                    (Intrinsic::$intrinsic, &Scalar::Real(x)) => Some(Scalar::Real($real(Quad::new(x)).rounded(x.kind()))),
                    $((Intrinsic::$intrinsic, &Scalar::Complex(x, y)) => {
                        let (x, y) = complex_calls::unary($complex, ComplexQuad::new((x, y))).rounded(x.kind());
                        Some(Scalar::Complex(x, y))
                    })?
                )*
                _ => None,
            }
        }
    };
}

functions! {
    Sqrt sqrtf128 csqrtf128, Exp expf128 cexpf128, Log logf128 clogf128, Log10 log10f128,
    Sin sinf128 csinf128, Cos cosf128 ccosf128, Tan tanf128 ctanf128,
    Asin asinf128 casinf128, Acos acosf128 cacosf128, Atan atanf128 catanf128,
    Sinh sinhf128 csinhf128, Cosh coshf128 ccoshf128, Tanh tanhf128 ctanhf128,
    Asinh asinhf128 casinhf128, Acosh acoshf128 cacoshf128, Atanh atanhf128 catanhf128,
    Erf erff128, Erfc erfcf128, Gamma tgammaf128, LogGamma lgammaf128,
    BesselJ0 j0f128, BesselJ1 j1f128, BesselY0 y0f128, BesselY1 y1f128,
}

pub(super) fn power(x: Float, y: Float) -> Float {
    powf128(Quad::new(x), Quad::new(y)).rounded(x.kind())
}

pub(super) fn complex_power(z: (Float, Float), w: (Float, Float)) -> (Float, Float) {
    complex_calls::binary(cpowf128, ComplexQuad::new(z), ComplexQuad::new(w)).rounded(z.0.kind())
}

pub(super) fn atan2(y: Float, x: Float) -> Float {
    atan2f128(Quad::new(y), Quad::new(x)).rounded(x.kind())
}

/// SIND, COSD or TAND. The angle is reduced exactly, so that right angles give zeros.
pub(super) fn of_degrees(intrinsic: Intrinsic, angle: Float) -> Float {
    let number = |value| Float::from_integer(16, value);
    let sine = |angle: Float| {
        let within_turn = angle.abs() % number(360);
        let rising = within_turn % number(180);
        let acute = if rising.compare(number(90)).is_some_and(|order| order.is_gt()) {
            number(180) - rising
        } else {
            rising
        };
        let value = sinf128(Quad::new(acute * Float::radians_per_degree(16))).rounded(16);
        let is_below = within_turn.compare(number(180)).is_some_and(|order| order.is_gt());
        if is_below == angle.is_sign_negative() { value } else { -value }
    };
    let wide = angle.convert(16);
    let cosine = || sine(number(90) - wide.abs() % number(360)) + number(0);
    let result = match intrinsic {
        Intrinsic::Sind => sine(wide),
        Intrinsic::Cosd => cosine(),
        _ => sine(wide) / cosine(),
    };
    result.convert(angle.kind())
}

pub(super) fn hypot(x: Float, y: Float) -> Float {
    hypotf128(Quad::new(x), Quad::new(y)).rounded(x.kind())
}

pub(super) fn bessel(first_kind: bool, order: i32, x: Float) -> Float {
    (if first_kind { jnf128 } else { ynf128 })(order, Quad::new(x)).rounded(x.kind())
}

pub(super) fn erfc_scaled(argument: Float) -> Float {
    let number = |value| Float::from_integer(16, value);
    let x = argument.convert(16);
    let result = if x.compare(number(20)).is_none_or(|order| order.is_lt()) {
        expf128(Quad::new(x * x)).rounded(16) * erfcf128(Quad::new(x)).rounded(16)
    } else {
        // The asymptotic series, whose 40th term is below the precision from here on.
        let series = (1..40)
            .rev()
            .fold(number(1), |tail, n| number(1) - tail * number(2 * n - 1) / (x * x).scale(1));
        series / (x * sqrtf128(acosf128(Quad::new(number(-1)))).rounded(16))
    };
    result.convert(argument.kind())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complex_numbers_reach_the_library_and_come_back() {
        let pair = |x, y| (Float::from_integer(8, x), Float::from_integer(8, y));
        let bits = |(x, y): (Float, Float)| (x.bits(), y.bits());
        let root = complex_calls::unary(csqrtf128, ComplexQuad::new(pair(-5, 12)));
        assert_eq!(bits(root.rounded(8)), bits(pair(2, 3)));
        assert_eq!(bits(complex_power(pair(2, 3), pair(2, 0))), bits(pair(-5, 12)));
    }
}
