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
    // CUDA Fortran, on the host: a copy of data that lies on a device, and the subroutine
    // (variable, value) that assigns with either there.
    Fetch, Send,
    // In its device code, with an axis from 0. The results count from 0 too.
    ThreadIndex, BlockIndex, BlockSize, GridSize,
    // Subroutines; `SyncWarp` takes a mask of lanes.
    SyncThreads, SyncWarp, ThreadFence, SystemFence,
    // (condition), for the block; and (mask, condition) for a warp.
    SyncCount, SyncAll, SyncAny, Ballot, VoteAll, VoteAny,
    // (mask, value, lane from 0, width), and (mask, value).
    Shuffle, ShuffleUp, ShuffleDown, ShuffleXor, MatchAny,
    ActiveMask, Clock,
    // (variable): its value in memory, whatever has been read before.
    LoadAfresh,
    // (variable, value), or (variable, expected, new): the old value.
    AtomicAdd, AtomicSubtract, AtomicMax, AtomicMin, AtomicAnd, AtomicOr, AtomicXor, AtomicExchange,
    AtomicIncrement, AtomicDecrement, AtomicCompareExchange,
    // For many images. A team may be missing, for the current one, or be given by its number.
    // (team), but (image, team) for `ImageStatus` and (level) for `GetTeam`.
    ThisImage, NumImages, TeamNumber, StoppedImages, ImageStatus, GetTeam,
    // Statements and subroutines, with STAT= and ERRMSG= last. No list of images stands for all.
    SyncTeam, SyncImages, SyncMemory, EventPost, EventWait, EventQuery, Lock, Unlock, FormTeam,
    ChangeTeam, EndTeam, CoBroadcast, FailImage,
    // (the construct's lock, stat, errmsg), and (lock).
    Critical, EndCritical,
    // (a, result_image, stat, errmsg, x, y, the operation on the variables x and y)
    CoReduce,
    // (an `AtomicOperation`, atom, value, compare, old, stat)
    ChangeAtom,
}

impl Intrinsic {
    /// It is elemental, and takes numbers or bits. Those are listed first.
    pub fn is_numeric_elemental(self) -> bool {
        self as usize <= Intrinsic::UnsignedLess as usize
    }

    /// It is one of those that only CUDA Fortran's device code has.
    pub fn is_of_device(self) -> bool {
        self.is_among(Intrinsic::ThreadIndex, Intrinsic::AtomicCompareExchange)
    }

    /// It is a function that changes its first argument.
    pub fn is_atomic(self) -> bool {
        self.is_among(Intrinsic::AtomicAdd, Intrinsic::AtomicCompareExchange)
    }

    /// It calls the runtime of `-fcoarray=lib`.
    pub fn is_of_images(self) -> bool {
        self.is_among(Intrinsic::ThisImage, Intrinsic::ChangeAtom)
    }

    fn is_among(self, first: Intrinsic, last: Intrinsic) -> bool {
        (first as usize..=last as usize).contains(&(self as usize))
    }

    /// It reads no element of its first argument.
    pub fn only_inquires(self) -> bool {
        (Intrinsic::Lbound as usize..=Intrinsic::ExtendsTypeOf as usize).contains(&(self as usize))
            || self == Intrinsic::Len
    }
}
