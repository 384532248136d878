//! Low-level ops: arithmetic, memory, calls and branches.

use super::{Effect, Space};

choices! {
    pub enum Low {
        /// a, b -> their type, which is an integer or float.
        "" Binary(Binary),
        /// a -> its type.
        "" Unary(Unary),
        /// a, b -> i1, on integers, floats or pointers.
        "compare" Compare(Predicate),
        /// arguments -> float or complex.
        "math" Math(Math),
        /// Between integers and floats in any pairing, keeping the value: integers are signed, and
        /// a float goes to an integer toward zero. Not from or to i1.
        "convert" Convert,
        /// Widens an integer with zeros.
        "zero_extend" ZeroExtend,
        /// Keeps the bits, between types of one size that are integers, floats or pointers. The
        /// bits of an f80 are the low 80 of an i128.
        "bitcast" Bitcast,
        /// i1, a, b -> their type.
        "select" Select,
        /// real part, imaginary part -> complex.
        "make_complex" MakeComplex,
        "real_part" RealPart,
        "imaginary_part" ImaginaryPart,

        /// -> ptr. Storage that lasts until the function returns; an op that runs twice may give
        /// the same storage. In low-level IR these stand in the entry block.
        "alloca" Alloca(Slot),
        /// ptr -> any scalar but i1, at its natural alignment.
        "load" Load(Access),
        /// ptr, value.
        "store" Store(Access),
        /// ptr, i64 bytes -> ptr. Nothing overflows, but the result may lie outside the object.
        "offset" Offset,
        /// ptr, i64 index, i64 stride in bytes -> ptr + index * stride, as `Offset`. The attribute
        /// is the stride that is likely, or 0.
        "index" Index(u64),
        /// to, from, i64 bytes.
        "copy" Copy(Transfer),
        /// to, i8, i64 bytes.
        "fill" Fill,
        /// ptr, integer or float -> the old value.
        "atomic" Atomic(Atomic),
        /// ptr, expected integer, new integer -> the old value, i1 success.
        "compare_exchange" CompareExchange(Ordering),
        "fence" Fence(Ordering),

        /// callee, arguments -> results, by the C convention. The types need not agree
        /// with the callee's definition, as old Fortran's do not.
        "call" Call(CallKind),

        /// One target.
        "jump" Jump,
        /// A `Jump` that is the back edge of a loop, with what is known of the loop.
        "repeat" Repeat(LoopHints),
        /// i1; the target if true, then the target if false.
        "branch" Branch,
        /// integer; a target for each value of the attribute, then the default.
        "switch" Switch(Vec<i128>),
        "return" Return,
        /// Never reached, as after a call that ends the program.
        "unreachable" Unreachable,
    }

    #[derive(Copy)]
    pub enum Binary {
        /// Signed overflow in `Add`, `Sub` and `Mul` is undefined. On floats, a `Mul` and an `Add`
        /// or `Sub` may be fused.
        "add" Add,
        "sub" Sub,
        "mul" Mul,
        "div" Div,
        /// With the sign of the dividend; integers only.
        "rem" Rem,
        /// Either operand may result if one is a NaN.
        "min" Min,
        "max" Max,
        "wrapping_add" WrappingAdd,
        "wrapping_sub" WrappingSub,
        "wrapping_mul" WrappingMul,
        "unsigned_div" UnsignedDiv,
        "unsigned_rem" UnsignedRem,
        "and" And,
        "or" Or,
        "xor" Xor,
        /// A shift by the width or more gives an unspecified value, fit only to be selected away.
        "shift_left" ShiftLeft,
        "shift_right" ShiftRight,
        "shift_right_signed" ShiftRightSigned,
    }

    #[derive(Copy)]
    pub enum Unary {
        /// On integers and floats; the most negative integer stays as it is.
        "negate" Negate,
        "abs" Abs,
        /// The same float, but not to be fused or reassociated with what uses it.
        "keep" Keep,
        /// On integers; the counts of zeros give the width for 0.
        "count_ones" CountOnes,
        "leading_zeros" LeadingZeros,
        "trailing_zeros" TrailingZeros,
    }

    /// Integers are signed. With a NaN only `NotEqual` holds.
    #[derive(Copy)]
    pub enum Predicate {
        "eq" Equal,
        "ne" NotEqual,
        "lt" Less,
        "le" LessOrEqual,
        "gt" Greater,
        "ge" GreaterOrEqual,
        "ult" UnsignedLess,
    }

    /// The C function of that name, for the type of the result; none sets errno or other state.
    /// Those from `sqrt` to `atanh` also take complex operands.
    #[derive(Copy)]
    pub enum Math {
        "sqrt" Sqrt, "exp" Exp, "log" Log, "pow" Pow,
        "sin" Sin, "cos" Cos, "tan" Tan, "asin" Asin, "acos" Acos, "atan" Atan,
        "sinh" Sinh, "cosh" Cosh, "tanh" Tanh, "asinh" Asinh, "acosh" Acosh, "atanh" Atanh,
        "log10" Log10, "atan2" Atan2, "hypot" Hypot, "fmod" Fmod, "fma" Fma, "copysign" CopySign,
        "floor" Floor, "ceil" Ceil, "trunc" Trunc, "round" Round,
        "erf" Erf, "erfc" Erfc, "tgamma" Gamma, "lgamma" LogGamma,
        "j0" J0, "j1" J1, "y0" Y0, "y1" Y1,
        /// i32 order, x.
        "jn" Jn, "yn" Yn,
        "nextafter" NextAfter, "logb" Logb,
        /// x, i32 exponent.
        "scalbn" Scalbn,
    }

    /// What a load reads of a type's record. Records lie in the host's memory, wherever code runs.
#[derive(Copy, Default)]
pub enum RecordPart {
#[default]
"none" None,
/// A number, or the address of a binding.
"portable" Portable,
/// The address of something that only the host has.
"host_only" HostOnly,
}

/// How the host gives a result back, where its type does not say. Devices ignore it.
#[derive(Copy, Default)] pub enum ResultForm {
        #[default]
        "plain" Plain,
        /// The high half of an i128 goes in a vector register.
        "mixed" Mixed,
        /// The first parameter is the address for a structure, and goes where C has that.
        "structure" Structure,
        /// Likewise, but the structure is these reals, which go in registers in place of the address.
        "reals" Reals(Reals),
    }

#[derive(Copy, Default)] pub enum Ordering {
        /// Not atomic.
        #[default]
        "plain" Plain,
        "relaxed" Relaxed,
        "acquire" Acquire,
        "release" Release,
        "acq_rel" AcquireRelease,
        "seq_cst" Sequential,
    }

    /// `Exchange` and `Add` take floats too.
    #[derive(Copy, Default)]
    pub enum AtomicUpdate {
        #[default]
        "exchange" Exchange,
        "add" Add,
        "and" And,
        "or" Or,
        "xor" Xor,
        "min" Min,
        "max" Max,
    }
}

records! {
    #[derive(Copy)]
    pub struct Slot {
        size: u64,
        align: u64,
        /// The stack, or shared memory.
        space: Space,
        /// If not 0, the [`crate::debug::Local`] that it holds.
        local: u32,
    }

    #[derive(Copy)]
    pub struct Access {
        /// Within one call of a function, accesses of different classes never touch the same
        /// bytes. Class 0 may touch any. Classes are numbered densely in each function.
        class: u32,
        /// No other iteration of the `disjoint` loop around it has a conflicting access with this mark.
        disjoint: bool,
        volatile: bool, ordering: Ordering, record: RecordPart, }

    #[derive(Copy)]
    pub struct LoopHints {
        /// As in a `Loop`.
        simd: bool,
        minor: bool,
        disjoint: bool,
        unrolled: bool,
        /// Its reductions take the same order whatever the width of the vectors.
        portable: bool,
    }

    #[derive(Copy)]
    pub struct Transfer {
        /// Of both addresses; 0 means 1.
        align: u64,
        may_overlap: bool,
        /// Of what is written, as in an `Access`.
        class: u32,
    }

    #[derive(Copy)]
    pub struct Atomic {
        update: AtomicUpdate,
        ordering: Ordering,
    }

    #[derive(Copy)]
    pub struct Reals {
        /// The size of each.
        bytes: u8,
        count: u8,
    }

    #[derive(Copy)]
    pub struct CallKind {
        /// The last argument goes in the static-chain register.
        static_chain: bool,
        /// The callee writes only what its arguments lead to.
        pure: bool,
        /// It also reads only that.
        isolated: bool,
        /// Its result depends on the values of its arguments alone, and it does nothing else.
        constant: bool,
        /// Of the program's memory it touches only what its arguments point into.
        stays_in_runtime: bool,
        /// It reports a failed check, so it matters to no iteration of a correct program.
        fails: bool,
        /// The host inlines it, whatever LLVM thinks of its size.
        inlined: bool,
        /// As for a function.
        result_form: ResultForm,
        /// Of a call through an address: that of its callee, or [`CallKind::ANY_INTERFACE`]. It is 0
        /// for the routines that the compiler makes for a type.
        interface: u64,
    }
}

impl Low {
    pub(super) fn effect(&self) -> Effect {
        match self {
            Low::Load(access) if access.volatile || access.ordering != Ordering::Plain => {
                Effect::Write
            }
            Low::Load(_) | Low::Alloca(_) => Effect::Read,
            Low::Store(_)
            | Low::Copy(_)
            | Low::Fill
            | Low::Atomic(_)
            | Low::CompareExchange(_)
            | Low::Fence(_)
            | Low::Call(_)
            | Low::Return
            | Low::Unreachable => Effect::Write,
            _ => Effect::None,
        }
    }
}

impl CallKind {
    /// The call has an implicit interface.
    pub const ANY_INTERFACE: u64 = 1;
}
