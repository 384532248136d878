//! The intrinsic procedures that reach lowering.

use serde::{Deserialize, Serialize};

/// Sema folds the inquiries that are always constant (KIND, HUGE, DIGITS and so on), and rewrites
/// specific names, conversions (INT, REAL, DBLE, LOGICAL, DPROD) and lexical comparisons in terms
/// of these, `Convert` and the operators.
///
/// Arguments that must agree (those of MAX, MOD, SIGN, ATAN2, IAND, MERGE, MATMUL, DOT_PRODUCT,
/// the VALUE and ARRAY of FINDLOC) have been converted to one type and kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[rustfmt::skip]
pub enum Intrinsic {
    // Elemental, numeric. `Cmplx` takes two reals of the result's kind.
    Abs, Aimag, Aint, Anint, Ceiling, Cmplx, Conjg, Dim, Floor, Max, Min, Mod, Modulo, Nint, Sign,
    Merge,
    // Elemental, mathematical.
    Sqrt, Exp, Log, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Sind, Cosd, Tand,
    Asinh, Acosh,
    Atanh, Hypot, Erf, Erfc, ErfcScaled, Gamma, LogGamma, BesselJ0, BesselJ1, BesselJn, BesselY0,
    BesselY1, BesselYn,
    // Elemental, on the floating-point model.
    Exponent, Fraction, Nearest, Rrspacing, Scale, SetExponent, Spacing,
    IsNan, IsFinite, IsNormal, IsNegative, CopySign, Fma,
    // Elemental, on bits. BGE and its kin become `UnsignedLess` on one kind.
    Btest, Iand, Ior, Ieor, Not, Ibclr, Ibset, Ibits, Ishft, Ishftc, Shifta, Shiftl, Shiftr, Dshiftl,
    Dshiftr, Maskl, Maskr, MergeBits, Leadz, Trailz, Popcnt, Poppar, UnsignedLess,
    // On strings. ACHAR and IACHAR become `Char` and `Ichar`.
    Adjustl, Adjustr, Char, Ichar, Index, Len, LenTrim, Repeat, Scan, Trim, Verify,
    // Reductions. The arguments are (array, dim, mask), or (array, dim) where there is no MASK.
    All, Any, Count, Parity, Sum, Product, Maxval, Minval, Iall, Iany, Iparity, Norm2,
    // (array, dim, mask, back), and (array, value, dim, mask, back) for FINDLOC.
    Maxloc, Minloc, Findloc,
    // Other transformations.
    DotProduct, Matmul, Transpose, Reshape, Spread, Cshift, Eoshift, Pack, Unpack, Transfer,
    // Inquiries that were not constant. `Sizeof` counts the bytes of the whole object; `Loc` gives
    // the address of data or code as an integer(8), on which C_LOC and C_FUNLOC are built.
    Lbound, Ubound, Shape, Size, Rank, Sizeof, StorageSize, Allocated, Associated, Present,
    IsContiguous, Loc, SameTypeAs, ExtendsTypeOf,
    // Subroutines. `CFPointer` is (address as integer(8), pointer, shape, lower), for data or code.
    Mvbits, MoveAlloc, CFPointer,
    // (condition, value, other value); only the chosen value is evaluated.
    Conditional,
    // (array, dim, mask, identity, x, y, the operation on the variables x and y)
    Reduce,
    // (allocatable coarray, position among its lower and upper cobounds)
    Cobound,
    // The first element of an integer array, or zero.
    First,
    // The subroutines (object, value) that give an object its length parameters and default value:
    // when it holds nothing yet, and after finalising it.
    Construct, Reconstruct,
    // Two variables certainly share no byte.
    AreApart,
}

impl Intrinsic {
    /// It is elemental, and takes numbers or bits. Those are listed first.
    pub fn is_numeric_elemental(self) -> bool {
        self as usize <= Intrinsic::UnsignedLess as usize
    }
}
