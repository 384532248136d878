//! One row for each intrinsic procedure that the compiler implements itself.

use super::row::*;
use super::special as s;
use crate::program::Intrinsic as I;
use crate::program::{BinaryOp, Comparison};
use Action::{Keep, Rewrite, Written};
use Gives::*;

pub(super) const STAT: Param = arg("stat", INTEGER).scalar().optional().role(Role::Written);
pub(super) const ERRMSG: Param = arg("errmsg", CHARACTER).scalar().optional().role(Role::Written);
const XY: &[Param] = &[X, arg("y", REAL).follows()];
const ROUND: Param = arg("round", DERIVED);
const SET: Param = arg("set", CHARACTER).scalar().follows();
const TOKENS: Types = CHARACTER.union(INTEGER);
const STRING_POINTER: [Param; 2] =
    [arg("fstrptr", CHARACTER).scalar().inquired(), arg("nchars", INTEGER).scalar().optional()];
const A_REAL: Param = arg("a", REAL);
const X: Param = arg("x", REAL);
const X_OR_Z: Param = arg("x", FLOATING);
const I: Param = arg("i", INTEGER);
const J: Param = arg("j", INTEGER).agrees();
const IJ: &[Param] = &[I.agrees(), J];
const DOUBLE_SHIFT: &[Param] = &[I.agrees(), J, SHIFT];
const MERGE_BITS: &[Param] = &[I.agrees(), J, arg("mask", INTEGER).agrees()];
const IJ_OR_LOGICAL: &[Param] =
    &[arg("i", INTEGER.union(LOGICAL)).agrees(), arg("j", INTEGER.union(LOGICAL)).agrees()];
const POS: Param = arg("pos", INTEGER);
const SHIFT: Param = arg("shift", INTEGER);
const STRING: Param = arg("string", CHARACTER);
const STRINGS: &[Param] = &[arg("string_a", CHARACTER), arg("string_b", CHARACTER).follows()];
pub(super) const KIND: Param = arg("kind", INTEGER).scalar().optional().role(Role::Kind);
const DIM: Param = arg("dim", INTEGER).scalar().optional().role(Role::Dim);
const MASK: Param = arg("mask", LOGICAL).optional().role(Role::Mask);
const MASK_ARRAY: Param = arg("mask", LOGICAL).array();
const BACK: Param = arg("back", LOGICAL).optional();
const ARRAY: Param = arg("array", DATA).array();
const INQUIRED: Param = arg("array", ANY).array().inquired();
const MODEL: Param = X.inquired();
const A_AND_P: &[Param] = &[arg("a", ORDERED_NUMBER).agrees(), arg("p", ORDERED_NUMBER).agrees()];
/// The list goes on as far as the arguments do.
pub(super) const EXTREMES: &[Param] = &[arg("a1", ORDERED).agrees(), arg("a2", ORDERED).agrees()];

#[rustfmt::skip]
pub(super) static VISIBLE: &[Row] = &[
    // Conversions.
    elemental("int", &[arg("a", NUMERIC).converted(), KIND], Integer, Rewrite(s::convert)),
    elemental("int2 short", &[arg("a", NUMERIC).converted()], IntegerOfKind(2), Rewrite(s::convert)),
    elemental("long", &[arg("a", NUMERIC).converted()], IntegerOfKind(4), Rewrite(s::convert)),
    elemental("int8", &[arg("a", NUMERIC).converted()], IntegerOfKind(8), Rewrite(s::convert)),
    elemental("real realpart", &[arg("a", NUMERIC).converted(), KIND], Real, Rewrite(s::convert)),
    elemental("dble dfloat", &[arg("a", NUMERIC).converted()], Double, Rewrite(s::convert)),
    elemental("logical", &[arg("l", LOGICAL), KIND], Logical, Rewrite(s::convert)),
    elemental("cmplx", &[arg("x", NUMERIC).converted(), arg("y", ORDERED_NUMBER).converted().optional(), KIND], Complex, Rewrite(s::cmplx)),
    elemental("dcmplx", &[arg("x", NUMERIC).converted(), arg("y", ORDERED_NUMBER).converted().optional()], DoubleComplex, Rewrite(s::cmplx)),
    elemental("complex", &[arg("x", ORDERED_NUMBER), arg("y", ORDERED_NUMBER)], Complex, Rewrite(s::complex)),
    elemental("dprod", &[X, arg("y", REAL)], Double, Rewrite(s::dprod)),
    elemental("char achar", &[I, KIND], Character, Keep(I::Char)),
    elemental("ichar iachar", &[arg("c", CHARACTER), KIND], Integer, Keep(I::Ichar)),

    // Numeric.
    elemental("abs", &[arg("a", NUMERIC)], RealOfFirst, Keep(I::Abs)),
    elemental("aimag imag imagpart", &[arg("z", COMPLEX)], RealOfFirst, Keep(I::Aimag)),
    elemental("conjg", &[arg("z", COMPLEX)], First, Keep(I::Conjg)),
    elemental("aint", &[A_REAL, KIND], First, Keep(I::Aint)),
    elemental("anint", &[A_REAL, KIND], First, Keep(I::Anint)),
    elemental("nint", &[A_REAL, KIND], Integer, Keep(I::Nint)),
    elemental("ceiling", &[A_REAL, KIND], Integer, Keep(I::Ceiling)),
    elemental("floor", &[A_REAL, KIND], Integer, Keep(I::Floor)),
    elemental("dim", &[arg("x", ORDERED_NUMBER).agrees(), arg("y", ORDERED_NUMBER).agrees()], First, Keep(I::Dim)),
    elemental("sign", &[arg("a", ORDERED_NUMBER).agrees(), arg("b", ORDERED_NUMBER).agrees()], First, Rewrite(s::sign)),
    elemental("mod", A_AND_P, First, Keep(I::Mod)),
    elemental("modulo", A_AND_P, First, Keep(I::Modulo)),
    elemental("max", EXTREMES, First, Keep(I::Max)),
    elemental("min", EXTREMES, First, Keep(I::Min)),
    elemental("amax0", EXTREMES, Real, Rewrite(|a, site| s::converted(a, site, I::Max))),
    elemental("amin0", EXTREMES, Real, Rewrite(|a, site| s::converted(a, site, I::Min))),
    elemental("max1", EXTREMES, Integer, Rewrite(|a, site| s::converted(a, site, I::Max))),
    elemental("min1", EXTREMES, Integer, Rewrite(|a, site| s::converted(a, site, I::Min))),
    elemental("merge", &[arg("tsource", DATA).agrees(), arg("fsource", DATA).agrees(), arg("mask", LOGICAL)], First, Keep(I::Merge)),

    // Mathematical.
    elemental("sqrt", &[X_OR_Z], First, Keep(I::Sqrt)),
    elemental("exp", &[X_OR_Z], First, Keep(I::Exp)),
    elemental("log", &[X_OR_Z], First, Keep(I::Log)),
    elemental("log10", &[X], First, Keep(I::Log10)),
    elemental("sin", &[X_OR_Z], First, Keep(I::Sin)),
    elemental("cos", &[X_OR_Z], First, Keep(I::Cos)),
    elemental("tan", &[X_OR_Z], First, Keep(I::Tan)),
    elemental("asin", &[X_OR_Z], First, Keep(I::Asin)),
    elemental("acos", &[X_OR_Z], First, Keep(I::Acos)),
    elemental("atan", &[X_OR_Z], First, Keep(I::Atan)),
    elemental("atan2 atan", &[arg("y", REAL).agrees(), X.agrees()], First, Keep(I::Atan2)),
    elemental("sinh", &[X_OR_Z], First, Keep(I::Sinh)),
    elemental("cosh", &[X_OR_Z], First, Keep(I::Cosh)),
    elemental("tanh", &[X_OR_Z], First, Keep(I::Tanh)),
    elemental("asinh", &[X_OR_Z], First, Keep(I::Asinh)),
    elemental("acosh", &[X_OR_Z], First, Keep(I::Acosh)),
    elemental("atanh", &[X_OR_Z], First, Keep(I::Atanh)),
    elemental("sind dsind", &[X], First, Keep(I::Sind)),
    elemental("cosd dcosd", &[X], First, Keep(I::Cosd)),
    elemental("tand dtand", &[X], First, Keep(I::Tand)),
    elemental("asind dasind", &[X], First, Rewrite(|a, site| s::scaled_angle(a, site, I::Asin, s::DEGREES))),
    elemental("acosd dacosd", &[X], First, Rewrite(|a, site| s::scaled_angle(a, site, I::Acos, s::DEGREES))),
    elemental("atand datand", &[X], First, Rewrite(|a, site| s::scaled_angle(a, site, I::Atan, s::DEGREES))),
    elemental("atan2d datan2d atand", &[arg("y", REAL).agrees(), X.agrees()], First, Rewrite(|a, site| s::scaled_angle(a, site, I::Atan2, s::DEGREES))),
    elemental("sinpi", &[X], First, Rewrite(|a, site| s::of_half_turns(a, site, I::Sind, "sinpi"))),
    elemental("cospi", &[X], First, Rewrite(|a, site| s::of_half_turns(a, site, I::Cosd, "cospi"))),
    elemental("tanpi", &[X], First, Rewrite(|a, site| s::of_half_turns(a, site, I::Tand, "tanpi"))),
    elemental("asinpi", &[X], First, Rewrite(|a, site| s::scaled_angle(a, site, I::Asin, s::HALF_TURNS))),
    elemental("acospi", &[X], First, Rewrite(|a, site| s::scaled_angle(a, site, I::Acos, s::HALF_TURNS))),
    elemental("atanpi", &[X], First, Rewrite(|a, site| s::scaled_angle(a, site, I::Atan, s::HALF_TURNS))),
    elemental("atan2pi atanpi", &[arg("y", REAL).agrees(), X.agrees()], First, Rewrite(|a, site| s::scaled_angle(a, site, I::Atan2, s::HALF_TURNS))),
    elemental("cotan dcotan ccotan zcotan", &[X_OR_Z], First, Rewrite(|a, site| s::reciprocal(a, site, I::Tan))),
    elemental("cotand dcotand", &[X], First, Rewrite(|a, site| s::reciprocal(a, site, I::Tand))),
    elemental("hypot", &[X.agrees(), arg("y", REAL).agrees()], First, Keep(I::Hypot)),
    elemental("erf", &[X], First, Keep(I::Erf)),
    elemental("erfc", &[X], First, Keep(I::Erfc)),
    elemental("erfc_scaled", &[X], First, Keep(I::ErfcScaled)),
    elemental("gamma", &[X], First, Keep(I::Gamma)),
    elemental("log_gamma lgamma", &[X], First, Keep(I::LogGamma)),
    elemental("bessel_j0 besj0", &[X], First, Keep(I::BesselJ0)),
    elemental("bessel_j1 besj1", &[X], First, Keep(I::BesselJ1)),
    elemental("bessel_y0 besy0", &[X], First, Keep(I::BesselY0)),
    elemental("bessel_y1 besy1", &[X], First, Keep(I::BesselY1)),
    elemental("bessel_jn besjn dbesjn", &[arg("n", INTEGER), X], Last, Keep(I::BesselJn)),
    elemental("bessel_yn besyn dbesyn", &[arg("n", INTEGER), X], Last, Keep(I::BesselYn)),
    vector("bessel_jn", &[arg("n1", INTEGER).scalar(), arg("n2", INTEGER).scalar(), X.scalar()], Last, Rewrite(|a, site| s::bessel_orders(a, site, I::BesselJn))),
    vector("bessel_yn", &[arg("n1", INTEGER).scalar(), arg("n2", INTEGER).scalar(), X.scalar()], Last, Rewrite(|a, site| s::bessel_orders(a, site, I::BesselYn))),

    // The models of numbers.
    elemental("exponent", &[X], Integer, Keep(I::Exponent)),
    elemental("fraction", &[X], First, Keep(I::Fraction)),
    elemental("nearest", &[X, arg("s", REAL)], First, Keep(I::Nearest)),
    elemental("rrspacing", &[X], First, Keep(I::Rrspacing)),
    elemental("spacing", &[X], First, Keep(I::Spacing)),
    elemental("scale", &[X, I], First, Keep(I::Scale)),
    elemental("set_exponent", &[X, I], First, Keep(I::SetExponent)),
    row("out_of_range", &[arg("x", ORDERED_NUMBER), arg("mold", ORDERED_NUMBER).scalar().inquired(), arg("round", LOGICAL).scalar().optional()], Logical, Ranked::As(0), Rewrite(s::out_of_range)),
    elemental("isnan", &[X], Logical, Keep(I::IsNan)),
    scalar("kind", &[arg("x", INTRINSIC).inquired()], Integer, Action::Model(|ty| s::whole(ty.kind().into()))),
    scalar("bit_size", &[I.inquired()], First, Action::Model(|ty| s::whole(8 * i128::from(ty.kind())))),
    scalar("radix", &[arg("x", ORDERED_NUMBER).inquired()], Integer, Action::Model(|_| s::whole(2))),
    scalar("digits", &[arg("x", ORDERED_NUMBER).inquired()], Integer, Action::Model(|ty| s::whole(s::digits(ty)))),
    scalar("precision", &[X_OR_Z.inquired()], Integer, Action::Model(|ty| s::whole(s::precision(ty)))),
    scalar("range", &[arg("x", NUMERIC).inquired()], Integer, Action::Model(|ty| s::whole(s::range(ty)))),
    scalar("maxexponent", &[MODEL], Integer, Action::Model(s::max_exponent)),
    scalar("minexponent", &[MODEL], Integer, Action::Model(s::min_exponent)),
    scalar("huge", &[arg("x", ORDERED_NUMBER).inquired()], First, Action::Model(s::huge)),
    scalar("tiny", &[MODEL], First, Action::Model(s::tiny)),
    scalar("epsilon", &[MODEL], First, Action::Model(s::epsilon)),
    scalar("new_line", &[arg("a", CHARACTER).inquired()], First, Action::Model(s::new_line)),
    scalar("int_ptr_kind", &[], Integer, Rewrite(s::int_ptr_kind)),
    scalar("selected_int_kind", &[arg("r", INTEGER).scalar()], Integer, Rewrite(s::selected_int_kind)),
    scalar("selected_logical_kind", &[arg("bits", INTEGER).scalar()], Integer, Rewrite(s::selected_logical_kind)),
    scalar("selected_real_kind", REAL_KIND_PARAMS, Integer, Rewrite(s::selected_real_kind)),
    scalar("selected_char_kind", &[arg("name", CHARACTER).scalar()], Integer, Rewrite(s::selected_char_kind)),

    // Bits.
    elemental("iand", IJ, First, Keep(I::Iand)),
    elemental("ior", IJ, First, Keep(I::Ior)),
    elemental("ieor", IJ, First, Keep(I::Ieor)),
    elemental("and", IJ_OR_LOGICAL, First, Rewrite(|a, site| s::bitwise(a, site, I::Iand, BinaryOp::And))),
    elemental("or", IJ_OR_LOGICAL, First, Rewrite(|a, site| s::bitwise(a, site, I::Ior, BinaryOp::Or))),
    elemental("xor", IJ_OR_LOGICAL, First, Rewrite(|a, site| s::bitwise(a, site, I::Ieor, BinaryOp::NotEquivalent))),
    elemental("not", &[I], First, Keep(I::Not)),
    elemental("btest", &[I, POS], Logical, Keep(I::Btest)),
    elemental("ibclr", &[I, POS], First, Keep(I::Ibclr)),
    elemental("ibset", &[I, POS], First, Keep(I::Ibset)),
    elemental("ibits", &[I, POS, arg("len", INTEGER)], First, Keep(I::Ibits)),
    elemental("ishft", &[I, SHIFT], First, Keep(I::Ishft)),
    elemental("ishftc", &[I, SHIFT, arg("size", INTEGER).optional()], First, Keep(I::Ishftc)),
    elemental("shifta rshift", &[I, SHIFT], First, Keep(I::Shifta)),
    elemental("shiftl lshift", &[I, SHIFT], First, Keep(I::Shiftl)),
    elemental("shiftr", &[I, SHIFT], First, Keep(I::Shiftr)),
    elemental("dshiftl", DOUBLE_SHIFT, First, Keep(I::Dshiftl)),
    elemental("dshiftr", DOUBLE_SHIFT, First, Keep(I::Dshiftr)),
    elemental("maskl", &[I, KIND], Integer, Keep(I::Maskl)),
    elemental("maskr", &[I, KIND], Integer, Keep(I::Maskr)),
    elemental("merge_bits", MERGE_BITS, First, Keep(I::MergeBits)),
    elemental("leadz", &[I], Integer, Keep(I::Leadz)),
    elemental("trailz", &[I], Integer, Keep(I::Trailz)),
    elemental("popcnt", &[I], Integer, Keep(I::Popcnt)),
    elemental("poppar", &[I], Integer, Keep(I::Poppar)),
    elemental("bge", &[I, arg("j", INTEGER)], Logical, Rewrite(|a, site| s::compare_bits(a, site, Comparison::GreaterOrEqual))),
    elemental("bgt", &[I, arg("j", INTEGER)], Logical, Rewrite(|a, site| s::compare_bits(a, site, Comparison::Greater))),
    elemental("ble", &[I, arg("j", INTEGER)], Logical, Rewrite(|a, site| s::compare_bits(a, site, Comparison::LessOrEqual))),
    elemental("blt", &[I, arg("j", INTEGER)], Logical, Rewrite(|a, site| s::compare_bits(a, site, Comparison::Less))),
    elemental("mvbits", &[arg("from", INTEGER), arg("frompos", INTEGER), arg("len", INTEGER), arg("to", INTEGER).role(Role::Written), arg("topos", INTEGER)], Nothing, Rewrite(s::mvbits)),

    // Strings.
    elemental("adjustl", &[STRING], First, Keep(I::Adjustl)),
    elemental("adjustr", &[STRING], First, Keep(I::Adjustr)),
    elemental("len_trim lnblnk", &[STRING, KIND], Integer, Keep(I::LenTrim)),
    elemental("index", &[STRING, arg("substring", CHARACTER).follows(), BACK, KIND], Integer, Keep(I::Index)),
    elemental("scan", &[STRING, arg("set", CHARACTER).follows(), BACK, KIND], Integer, Keep(I::Scan)),
    elemental("verify", &[STRING, arg("set", CHARACTER).follows(), BACK, KIND], Integer, Keep(I::Verify)),
    elemental("lge", STRINGS, Logical, Rewrite(|a, site| s::compare(a, site, Comparison::GreaterOrEqual))),
    elemental("lgt", STRINGS, Logical, Rewrite(|a, site| s::compare(a, site, Comparison::Greater))),
    elemental("lle", STRINGS, Logical, Rewrite(|a, site| s::compare(a, site, Comparison::LessOrEqual))),
    elemental("llt", STRINGS, Logical, Rewrite(|a, site| s::compare(a, site, Comparison::Less))),
    scalar("len", &[STRING.inquired(), KIND], Integer, Rewrite(s::len)),
    scalar("split", &[STRING.scalar(), SET, POS.scalar().role(Role::Written), BACK.scalar()], Nothing, Written),
    scalar("tokenize", &[STRING.scalar(), SET, arg("tokens", TOKENS).vector().inquired(), arg("separator", TOKENS).vector().inquired().optional()], Nothing, Rewrite(s::tokenize)),
    scalar("tokenize", &[STRING.scalar(), SET, arg("first", INTEGER).vector().inquired(), arg("last", INTEGER).vector().inquired()], Nothing, Rewrite(s::tokenize)),
    scalar("trim", &[STRING.scalar()], First, Keep(I::Trim)),
    scalar("repeat", &[STRING.scalar(), arg("ncopies", INTEGER).scalar()], First, Keep(I::Repeat)),

    // Reductions.
    reduction("all", &[MASK_ARRAY, DIM], First, I::All),
    reduction("any", &[MASK_ARRAY, DIM], First, I::Any),
    reduction("parity", &[MASK_ARRAY, DIM], First, I::Parity),
    reduction("count", &[MASK_ARRAY, DIM, KIND], Integer, I::Count),
    reduction("norm2", &[X.array(), DIM], First, I::Norm2),
    reduction("sum", &[ARRAY.of(NUMERIC), DIM, MASK], First, I::Sum),
    reduction("product", &[ARRAY.of(NUMERIC), DIM, MASK], First, I::Product),
    reduction("maxval", &[ARRAY.of(ORDERED), DIM, MASK], First, I::Maxval),
    reduction("minval", &[ARRAY.of(ORDERED), DIM, MASK], First, I::Minval),
    reduction("iall", &[ARRAY.of(INTEGER), DIM, MASK], First, I::Iall),
    reduction("iany", &[ARRAY.of(INTEGER), DIM, MASK], First, I::Iany),
    reduction("iparity", &[ARRAY.of(INTEGER), DIM, MASK], First, I::Iparity),
    row("reduce", &[ARRAY, arg("operation", PROCEDURE).inquired(), DIM, MASK, arg("identity", DATA).scalar().follows().optional(), arg("ordered", LOGICAL).scalar().optional()], First, Ranked::Reduced, Rewrite(s::reduce)),
    row("maxloc", &[ARRAY.of(ORDERED), DIM, MASK, KIND, BACK.scalar()], Integer, Ranked::Located, Keep(I::Maxloc)),
    row("minloc", &[ARRAY.of(ORDERED), DIM, MASK, KIND, BACK.scalar()], Integer, Ranked::Located, Keep(I::Minloc)),
    row("findloc", &[ARRAY.of(INTRINSIC).agrees(), arg("value", INTRINSIC).scalar().agrees(), DIM, MASK, KIND, BACK.scalar()], Integer, Ranked::Located, Keep(I::Findloc)),

    // Other transformations.
    scalar("dot_product", &[arg("vector_a", FACTOR).vector().agrees(), arg("vector_b", FACTOR).vector().agrees()], First, Rewrite(s::dot_product)),
    scalar("matmul", &[arg("matrix_a", FACTOR).array().agrees(), arg("matrix_b", FACTOR).array().agrees()], First, Rewrite(s::matmul)),
    row("transpose", &[arg("matrix", DATA).ranked(2, 2)], First, Ranked::As(0), Keep(I::Transpose)),
    scalar("reshape", &[arg("source", DATA).array(), arg("shape", INTEGER).vector(), arg("pad", DATA).array().follows().optional(), arg("order", INTEGER).vector().optional()], First, Rewrite(s::reshape)),
    scalar("spread", &[arg("source", DATA).ranked(0, 14), arg("dim", INTEGER).scalar(), arg("ncopies", INTEGER).scalar()], First, Rewrite(s::spread)),
    row("cshift", &[ARRAY, SHIFT.role(Role::PerLane), DIM], First, Ranked::As(0), Keep(I::Cshift)),
    row("eoshift", &[ARRAY, SHIFT.role(Role::PerLane), arg("boundary", DATA).follows().optional(), DIM], First, Ranked::As(0), Rewrite(s::eoshift)),
    vector("pack", &[ARRAY, arg("mask", LOGICAL).role(Role::Mask), arg("vector", DATA).vector().follows().optional()], First, Keep(I::Pack)),
    row("unpack", &[arg("vector", DATA).vector(), MASK_ARRAY, arg("field", DATA).follows()], First, Ranked::As(1), Rewrite(s::unpack)),
    scalar("transfer", &[arg("source", DATA), arg("mold", DATA).inquired(), arg("size", INTEGER).scalar().optional()], First, Rewrite(s::transfer)),

    // Inquiries about objects.
    row("lbound", &[INQUIRED, DIM, KIND], Integer, Ranked::PerDimension, Keep(I::Lbound)),
    row("ubound", &[INQUIRED, DIM, KIND], Integer, Ranked::PerDimension, Rewrite(|a, site| s::needing_extents(a, site, I::Ubound))),
    scalar("size", &[INQUIRED, DIM, KIND], Integer, Rewrite(|a, site| s::needing_extents(a, site, I::Size))),
    vector("shape", &[arg("source", ANY).inquired(), KIND], Integer, Rewrite(|a, site| s::needing_extents(a, site, I::Shape))),
    scalar("sizeof", &[arg("x", ANY).inquired()], IntegerOfKind(8), Rewrite(|a, site| s::needing_extents(a, site, I::Sizeof))),
    scalar("rank", &[arg("a", ANY).inquired()], Integer, Keep(I::Rank)),
    scalar("storage_size", &[arg("a", ANY).inquired(), KIND], Integer, Keep(I::StorageSize)),
    scalar("same_type_as", &[arg("a", DERIVED).inquired(), arg("b", DERIVED).inquired()], Logical, Keep(I::SameTypeAs)),
    scalar("extends_type_of", &[arg("a", DERIVED).inquired(), arg("mold", DERIVED).inquired()], Logical, Keep(I::ExtendsTypeOf)),
    scalar("is_contiguous", &[INQUIRED], Logical, Keep(I::IsContiguous)),
    scalar("allocated", &[arg("array", ANY).inquired()], Logical, Rewrite(s::allocated)),
    scalar("allocated", &[arg("scalar", ANY).inquired()], Logical, Rewrite(s::allocated)),
    scalar("associated", &[arg("pointer", ANYTHING).inquired(), arg("target", ANYTHING).inquired().optional()], Logical, Rewrite(s::associated)),
    scalar("present", &[arg("a", ANYTHING).inquired()], Logical, Rewrite(s::present)),
    elemental("is_iostat_end", &[I], Logical, Rewrite(|a, site| s::equals(a, site, ferrotran_abi::io::iostat::END))),
    elemental("is_iostat_eor", &[I], Logical, Rewrite(|a, site| s::equals(a, site, ferrotran_abi::io::iostat::EOR))),

    // Pointers and memory.
    scalar("null", &[arg("mold", ANYTHING).inquired().optional()], Logical, Rewrite(s::null)),
    scalar("loc %loc", &[arg("x", ANYTHING).inquired()], IntegerOfKind(8), Rewrite(s::loc)),
    scalar("malloc", &[arg("size", INTEGER).scalar()], IntegerOfKind(8), Rewrite(|a, site| s::c_library(a, site, "malloc"))),
    scalar("free", &[arg("ptr", INTEGER).scalar()], Nothing, Rewrite(|a, site| s::c_library(a, site, "free"))),
    scalar("move_alloc", &[arg("from", DATA).inquired(), arg("to", DATA).inquired(), STAT, ERRMSG], Nothing, Rewrite(s::move_alloc)),
];

const REAL_KIND_PARAMS: &[Param] = &[
    arg("p", INTEGER).scalar().optional(),
    arg("r", INTEGER).scalar().optional(),
    arg("radix", INTEGER).scalar().optional(),
];

/// Those that only an intrinsic module can name, and pass on to its users.
#[rustfmt::skip]
pub(super) static OF_MODULES: &[Row] = &[
    scalar("compiler_version", &[], Character, Rewrite(s::compiler_version)),
    scalar("compiler_options", &[], Character, Rewrite(s::compiler_options)),

    scalar("c_loc", &[arg("x", ANY).inquired()], Logical, Rewrite(|a, site| s::c_address(a, site, "c_ptr"))),
    scalar("c_funloc", &[arg("x", PROCEDURE).inquired()], Logical, Rewrite(|a, site| s::c_address(a, site, "c_funptr"))),
    scalar("c_sizeof", &[arg("x", ANY).inquired()], IntegerOfKind(8), Rewrite(|a, site| s::needing_extents(a, site, I::Sizeof))),
    scalar("c_f_pointer", &[arg("cptr", DERIVED).scalar(), arg("fptr", DATA).inquired(), arg("shape", INTEGER).vector().optional(), arg("lower", INTEGER).vector().optional()], Nothing, Rewrite(|a, site| s::c_f_pointer(a, site, "c_ptr"))),
    scalar("c_f_procpointer", &[arg("cptr", DERIVED).scalar(), arg("fptr", PROCEDURE).inquired()], Nothing, Rewrite(|a, site| s::c_f_pointer(a, site, "c_funptr"))),

    scalar("f_c_string", &[STRING.scalar(), arg("asis", LOGICAL).scalar().optional()], Character, Written),
    scalar("c_f_strpointer", &[arg("cstrarray", CHARACTER.union(DERIVED)).inquired(), STRING_POINTER[0], STRING_POINTER[1]], Nothing, Rewrite(s::c_f_strpointer)),
    scalar("c_f_strpointer", &[arg("cstrptr", DERIVED).scalar(), STRING_POINTER[0], STRING_POINTER[1]], Nothing, Rewrite(s::c_f_strpointer)),
    elemental("ieee_logb ieee_next_up ieee_next_down", &[X], First, Written),
    elemental("ieee_signbit", &[X], Logical, Written),
    elemental("ieee_next_after", &[X, arg("y", REAL)], First, Written),
    elemental("ieee_rem", &[X.agrees(), arg("y", REAL).agrees()], First, Written),
    elemental("ieee_rint", &[X, ROUND.optional()], First, Written),
    elemental("ieee_int", &[A_REAL, ROUND, KIND], Integer, Written),
    elemental("ieee_real", &[arg("a", ORDERED_NUMBER), KIND], Real, Rewrite(s::convert)),
    elemental("ieee_max ieee_max_mag ieee_max_num ieee_max_num_mag ieee_min ieee_min_mag ieee_min_num ieee_min_num_mag", XY, First, Written),
    elemental(
        "ieee_quiet_eq ieee_quiet_ge ieee_quiet_gt ieee_quiet_le ieee_quiet_lt ieee_quiet_ne ieee_signaling_eq \
         ieee_signaling_ge ieee_signaling_gt ieee_signaling_le ieee_signaling_lt ieee_signaling_ne",
        &[A_REAL, arg("b", REAL).follows()], Logical, Written,
    ),
    elemental("ieee_is_nan", &[X], Logical, Keep(I::IsNan)),
    elemental("ieee_is_finite", &[X], Logical, Keep(I::IsFinite)),
    elemental("ieee_is_normal", &[X], Logical, Keep(I::IsNormal)),
    elemental("ieee_is_negative", &[X], Logical, Keep(I::IsNegative)),
    elemental("ieee_copy_sign", &[X, arg("y", REAL)], First, Rewrite(s::copy_sign)),
    elemental("ieee_unordered", &[X, arg("y", REAL)], Logical, Rewrite(s::unordered)),
    elemental("ieee_scalb", &[X, I], First, Keep(I::Scale)),
    elemental("ieee_fma", &[A_REAL, arg("b", REAL).follows(), arg("c", REAL).follows()], First, Keep(I::Fma)),
    scalar("ieee_selected_real_kind", REAL_KIND_PARAMS, Integer, Rewrite(s::selected_real_kind)),
    scalar(
        "ieee_support_datatype ieee_support_denormal ieee_support_subnormal ieee_support_divide \
         ieee_support_inf ieee_support_io ieee_support_nan ieee_support_sqrt ieee_support_standard",
        &[MODEL.optional()], Logical, Rewrite(|a, site| Ok(a.logical(true, site.span))),
    ),
    scalar("ieee_support_underflow_control", &[MODEL.optional()], Logical, Rewrite(|a, site| Ok(a.logical(site.optional(0).is_some_and(|x| x.ty.kind() <= 8), site.span)))),
    scalar("ieee_support_flag", &[arg("flag", DERIVED).scalar(), MODEL.optional()], Logical, Rewrite(|a, site| Ok(a.logical(true, site.span)))),
    scalar("ieee_support_halting", &[arg("flag", DERIVED).scalar()], Logical, Rewrite(|a, site| Ok(a.logical(a.options.host.float_environment.can_always_trap, site.span)))),
    scalar("ieee_support_rounding", &[arg("round_value", DERIVED).scalar(), MODEL.optional()], Logical, Rewrite(s::supports_rounding)),
];
