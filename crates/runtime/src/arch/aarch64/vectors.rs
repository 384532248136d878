//! The vectors of NEON, and the entry points of [`crate::vector_maths`] for them.

// Compiled code passes vectors in registers, as C does.
#![allow(improper_ctypes_definitions)]
// Every processor has NEON, so its intrinsics need no `unsafe`.
#![allow(unused_unsafe)]

use crate::vector_maths::{self, Lanes, Precision};
use std::arch::aarch64::*;
use std::mem::transmute;
use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy)]
struct Two(float64x2_t);

operators! {
    Two: Add add vaddq_f64;
    Two: Sub sub vsubq_f64;
    Two: Mul mul vmulq_f64;
}

impl Two {
    methods! {
        fn bits(self) -> uint64x2_t { vreinterpretq_u64_f64(self.0) }
        fn of_bits(bits: uint64x2_t) -> Two { Two(vreinterpretq_f64_u64(bits)) }
    }
}

impl Lanes for Two {
    type Mask = uint64x2_t;

    methods! {
        fn all(value: f64) -> Two { Two(vdupq_n_f64(value)) }
        fn mul_add(self, factor: Two, addend: Two) -> Two { Two(vfmaq_f64(addend.0, self.0, factor.0)) }
        fn rounded_to_single(self) -> Two { Two(vcvt_f64_f32(vcvt_f32_f64(self.0))) }
        fn and_bits(self, bits: u64) -> Two { Two::of_bits(vandq_u64(self.bits(), vdupq_n_u64(bits))) }
        fn add_bits(self, other: Two) -> Two { Two::of_bits(vaddq_u64(self.bits(), other.bits())) }
        fn sub_bits(self, other: Two) -> Two { Two::of_bits(vsubq_u64(self.bits(), other.bits())) }
        fn shift_left(self, count: i32) -> Two { Two::of_bits(vshlq_u64(self.bits(), vdupq_n_s64(count.into()))) }
        fn shift_right(self, count: i32) -> Two { self.shift_left(-count) }
        fn look_up(self, table: &[f64; 16]) -> Two {{
            let entries = transmute::<float64x2_t, [usize; 2]>(self.0).map(|lane| table[lane % 16]);
            Two(transmute::<[f64; 2], float64x2_t>(entries))
        }}
        fn is_at_most(self, other: Two) -> uint64x2_t {{
            // NEON's comparisons of order raise a flag for a NaN, so they are given none. The assembly
            // hides that from the optimiser, which takes flags for unobservable.
            let mut are_ordered = Two::both(vceqq_f64(self.0, self.0), vceqq_f64(other.0, other.0));
            std::arch::asm!("/* {:v} */", inout(vreg) are_ordered, options(pure, nomem, nostack));
            let [left, right] = [self, other].map(|it| Two::of_bits(vandq_u64(it.bits(), are_ordered)));
            Two::both(are_ordered, vcleq_f64(left.0, right.0))
        }}
        fn has_bits_of(self, other: Two) -> uint64x2_t { vceqq_u64(self.bits(), other.bits()) }
        fn both(first: uint64x2_t, second: uint64x2_t) -> uint64x2_t { vandq_u64(first, second) }
        fn select(mask: uint64x2_t, if_true: Two, if_false: Two) -> Two { Two(vbslq_f64(mask, if_true.0, if_false.0)) }
        fn as_bits(mask: uint64x2_t) -> u32 { (vgetq_lane_u64::<0>(mask) & 1 | vgetq_lane_u64::<1>(mask) & 2) as u32 }
    }
}

entry_points! {
    "neon", Two, Double, float64x2_t = [f64; 2], std::convert::identity, std::convert::identity;
    ferrotran_exp_x2 = exp(x) or exp;
    ferrotran_log_x2 = log(x) or ln;
    ferrotran_pow_x2 = pow(base, power) or powf;
    ferrotran_sin_x2 = sin(x) or sin;
    ferrotran_cos_x2 = cos(x) or cos;
}

entry_points! {
    "neon", Two, Single, float32x2_t = [f32; 2], vcvt_f64_f32, vcvt_f32_f64;
    ferrotran_expf_x2 = exp(x) or exp;
    ferrotran_powf_x2 = pow(base, power) or powf;
    ferrotran_sinf_x2 = sin(x) or sin;
    ferrotran_cosf_x2 = cos(x) or cos;
}
