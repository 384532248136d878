//! The vectors of AVX2 and AVX-512, and the entry points of [`crate::vector_maths`] for each.

// Compiled code passes vectors in registers, as C does.
#![allow(improper_ctypes_definitions)]

use crate::vector_maths::{self, Lanes, Precision};
use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy)]
struct Four(__m256d);

#[derive(Clone, Copy)]
struct Eight(__m512d);

operators! {
    Four: Add add _mm256_add_pd;
    Four: Sub sub _mm256_sub_pd;
    Four: Mul mul _mm256_mul_pd;
    Eight: Add add _mm512_add_pd;
    Eight: Sub sub _mm512_sub_pd;
    Eight: Mul mul _mm512_mul_pd;
}

impl Four {
    methods! {
        fn bits(self) -> __m256i { _mm256_castpd_si256(self.0) }
        fn of_bits(bits: __m256i) -> Four { Four(_mm256_castsi256_pd(bits)) }
    }
}

impl Lanes for Four {
    type Mask = __m256d;

    methods! {
        fn all(value: f64) -> Four { Four(_mm256_set1_pd(value)) }
        fn mul_add(self, factor: Four, addend: Four) -> Four { Four(_mm256_fmadd_pd(self.0, factor.0, addend.0)) }
        fn rounded_to_single(self) -> Four { Four(_mm256_cvtps_pd(_mm256_cvtpd_ps(self.0))) }
        fn and_bits(self, bits: u64) -> Four { Four(_mm256_and_pd(self.0, Four::all(f64::from_bits(bits)).0)) }
        fn add_bits(self, other: Four) -> Four { Four::of_bits(_mm256_add_epi64(self.bits(), other.bits())) }
        fn sub_bits(self, other: Four) -> Four { Four::of_bits(_mm256_sub_epi64(self.bits(), other.bits())) }
        fn shift_left(self, count: i32) -> Four { Four::of_bits(_mm256_sll_epi64(self.bits(), _mm_cvtsi32_si128(count))) }
        fn shift_right(self, count: i32) -> Four { Four::of_bits(_mm256_srl_epi64(self.bits(), _mm_cvtsi32_si128(count))) }
        fn look_up(self, table: &[f64; 16]) -> Four {{
            // Single loads beat a gather on most processors.
            let [a, b, c, d] = transmute::<__m256d, [usize; 4]>(self.0);
            Four(_mm256_setr_pd(table[a % 16], table[b % 16], table[c % 16], table[d % 16]))
        }}
        fn is_at_most(self, other: Four) -> __m256d { _mm256_cmp_pd::<_CMP_LE_OQ>(self.0, other.0) }
        fn has_bits_of(self, other: Four) -> __m256d { _mm256_castsi256_pd(_mm256_cmpeq_epi64(self.bits(), other.bits())) }
        fn both(first: __m256d, second: __m256d) -> __m256d { _mm256_and_pd(first, second) }
        fn select(mask: __m256d, if_true: Four, if_false: Four) -> Four { Four(_mm256_blendv_pd(if_false.0, if_true.0, mask)) }
        fn as_bits(mask: __m256d) -> u32 { _mm256_movemask_pd(mask) as u32 }
    }
}

impl Eight {
    methods! {
        fn bits(self) -> __m512i { _mm512_castpd_si512(self.0) }
        fn of_bits(bits: __m512i) -> Eight { Eight(_mm512_castsi512_pd(bits)) }
    }
}

impl Lanes for Eight {
    type Mask = __mmask8;

    methods! {
        fn all(value: f64) -> Eight { Eight(_mm512_set1_pd(value)) }
        fn mul_add(self, factor: Eight, addend: Eight) -> Eight { Eight(_mm512_fmadd_pd(self.0, factor.0, addend.0)) }
        fn rounded_to_single(self) -> Eight { Eight(_mm512_cvtps_pd(_mm512_cvtpd_ps(self.0))) }
        fn and_bits(self, bits: u64) -> Eight { Eight::of_bits(_mm512_and_si512(self.bits(), _mm512_set1_epi64(bits as i64))) }
        fn add_bits(self, other: Eight) -> Eight { Eight::of_bits(_mm512_add_epi64(self.bits(), other.bits())) }
        fn sub_bits(self, other: Eight) -> Eight { Eight::of_bits(_mm512_sub_epi64(self.bits(), other.bits())) }
        fn shift_left(self, count: i32) -> Eight { Eight::of_bits(_mm512_sll_epi64(self.bits(), _mm_cvtsi32_si128(count))) }
        fn shift_right(self, count: i32) -> Eight { Eight::of_bits(_mm512_srl_epi64(self.bits(), _mm_cvtsi32_si128(count))) }
        fn look_up(self, table: &[f64; 16]) -> Eight {{
            let [first, second] = transmute::<[f64; 16], [__m512d; 2]>(*table);
            Eight(_mm512_permutex2var_pd(first, self.bits(), second))
        }}
        fn is_at_most(self, other: Eight) -> __mmask8 { _mm512_cmp_pd_mask::<_CMP_LE_OQ>(self.0, other.0) }
        fn has_bits_of(self, other: Eight) -> __mmask8 { _mm512_cmpeq_epi64_mask(self.bits(), other.bits()) }
        fn select(mask: __mmask8, if_true: Eight, if_false: Eight) -> Eight { Eight(_mm512_mask_blend_pd(mask, if_false.0, if_true.0)) }
    }

    fn both(first: __mmask8, second: __mmask8) -> __mmask8 {
        first & second
    }

    fn as_bits(mask: __mmask8) -> u32 {
        mask.into()
    }
}

entry_points! {
    "avx2,fma", Four, Double, __m256d = [f64; 4], std::convert::identity, std::convert::identity;
    ferrotran_exp_x4 = exp(x) or exp;
    ferrotran_log_x4 = log(x) or ln;
    ferrotran_pow_x4 = pow(base, power) or powf;
    ferrotran_sin_x4 = sin(x) or sin;
    ferrotran_cos_x4 = cos(x) or cos;
}

entry_points! {
    "avx2,fma", Four, Single, __m128 = [f32; 4], _mm256_cvtps_pd, _mm256_cvtpd_ps;
    ferrotran_expf_x4 = exp(x) or exp;
    ferrotran_powf_x4 = pow(base, power) or powf;
    ferrotran_sinf_x4 = sin(x) or sin;
    ferrotran_cosf_x4 = cos(x) or cos;
}

entry_points! {
    "avx512f", Eight, Double, __m512d = [f64; 8], std::convert::identity, std::convert::identity;
    ferrotran_exp_x8 = exp(x) or exp;
    ferrotran_log_x8 = log(x) or ln;
    ferrotran_pow_x8 = pow(base, power) or powf;
    ferrotran_sin_x8 = sin(x) or sin;
    ferrotran_cos_x8 = cos(x) or cos;
}

entry_points! {
    "avx512f", Eight, Single, __m256 = [f32; 8], _mm512_cvtps_pd, _mm512_cvtpd_ps;
    ferrotran_expf_x8 = exp(x) or exp;
    ferrotran_powf_x8 = pow(base, power) or powf;
    ferrotran_sinf_x8 = sin(x) or sin;
    ferrotran_cosf_x8 = cos(x) or cos;
}
