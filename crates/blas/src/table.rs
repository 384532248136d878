//! The table of routines.

use crate::Batching::{Adjacent, Listed, Shared, Strided};
use crate::Extent::{Band, By, Of, One, Triangle};
use crate::{Batching, Choice, Data, Element, Extent, Family, Parameter, Role, Shape, Work};

const fn choice(name: &'static str, choice: Choice) -> Parameter {
    Parameter { name, role: Role::Choice(choice) }
}

const fn size(name: &'static str) -> Parameter {
    Parameter { name, role: Role::Size }
}

const fn step(name: &'static str) -> Parameter {
    Parameter { name, role: Role::Step }
}

const fn stride(name: &'static str) -> Parameter {
    Parameter { name, role: Role::Stride }
}

/// Data of the routine's type, which it only reads.
const fn data(name: &'static str, shape: Shape) -> Parameter {
    let data = Data { element: Element::Own, shape, is_written: false, batching: Shared };
    Parameter { name, role: Role::Data(data) }
}

const fn scalar(name: &'static str) -> Parameter {
    data(name, Shape::Scalars(1))
}

const fn vector(name: &'static str, length: Extent) -> Parameter {
    data(name, Shape::Vector(length))
}

const fn matrix(name: &'static str, rows: Extent, columns: Extent) -> Parameter {
    data(name, Shape::Matrix(rows, columns))
}

/// A matrix that has these rows and columns once the choice has transposed it, or not.
const fn operand(
    name: &'static str,
    choice: &'static str,
    rows: &'static str,
    columns: &'static str,
) -> Parameter {
    matrix(name, By(choice, rows, columns), By(choice, columns, rows))
}

impl Parameter {
    const fn data(self) -> Data {
        match self.role {
            Role::Data(data) => data,
            _ => panic!("the parameter is not data"),
        }
    }

    const fn written(self) -> Parameter {
        Parameter { role: Role::Data(Data { is_written: true, ..self.data() }), ..self }
    }

    const fn of(self, element: Element) -> Parameter {
        Parameter { role: Role::Data(Data { element, ..self.data() }), ..self }
    }

    const fn real(self) -> Parameter {
        self.of(Element::Real)
    }

    const fn batch(self, batching: Batching) -> Parameter {
        Parameter { role: Role::Data(Data { batching, ..self.data() }), ..self }
    }
}

const fn blas(names: &'static str, parameters: &'static [Parameter]) -> Family {
    Family { names, work: Work::Blas, parameters }
}

const fn other(work: Work, names: &'static str, parameters: &'static [Parameter]) -> Family {
    Family { names, work, parameters }
}

const TRANS: Parameter = choice("trans", Choice::Operation);
const TRANSA: Parameter = choice("transa", Choice::Operation);
const TRANSB: Parameter = choice("transb", Choice::Operation);
const UPLO: Parameter = choice("uplo", Choice::Fill);
const SIDE: Parameter = choice("side", Choice::Side);
const DIAG: Parameter = choice("diag", Choice::Diagonal);

const M: Parameter = size("m");
const N: Parameter = size("n");
const K: Parameter = size("k");
const INCX: Parameter = step("incx");
const INCY: Parameter = step("incy");
const LDA: Parameter = step("lda");
const LDB: Parameter = step("ldb");
const LDC: Parameter = step("ldc");
const COUNT: Parameter = Parameter { name: "batchCount", role: Role::BatchCount };

const ALPHA: Parameter = scalar("alpha");
const BETA: Parameter = scalar("beta");
const RESULT: Parameter = data("res", Shape::Result).written();
const INDEX: Parameter = RESULT.of(Element::Integer);
const ROTATION: Parameter = data("param", Shape::Scalars(5));

const X: Parameter = vector("x", Of("n"));
const Y: Parameter = vector("y", Of("n"));
const X_OF_ROWS: Parameter = vector("x", Of("m"));
/// The two vectors of a product with a general matrix.
const X_FACTOR: Parameter = vector("x", By("trans", "n", "m"));
const Y_PRODUCT: Parameter = vector("y", By("trans", "m", "n")).written();

const A_GENERAL: Parameter = matrix("a", Of("m"), Of("n"));
const A_SQUARE: Parameter = matrix("a", Of("n"), Of("n"));
const A_BANDED: Parameter = matrix("a", Band(&["k"]), Of("n"));
const A_PACKED: Parameter = data("ap", Shape::Contiguous(Triangle("n")));
const A_AT_SIDE: Parameter = matrix("a", By("side", "m", "n"), By("side", "m", "n"));
const B_GENERAL: Parameter = matrix("b", Of("m"), Of("n"));
const C_GENERAL: Parameter = matrix("c", Of("m"), Of("n")).written();
const C_SQUARE: Parameter = matrix("c", Of("n"), Of("n")).written();
const A_FACTOR: Parameter = operand("a", "transa", "m", "k");
const B_FACTOR: Parameter = operand("b", "transb", "k", "n");
/// Those of an update of rank `k`.
const A_UPDATE: Parameter = operand("a", "trans", "n", "k");
const B_UPDATE: Parameter = operand("b", "trans", "n", "k");

const PIVOTS: Parameter =
    data("ipvt", Shape::Contiguous(Of("n"))).of(Element::Integer).batch(Adjacent);
const INFO_OF_EACH: Parameter =
    data("info", Shape::Contiguous(One)).of(Element::Integer).batch(Adjacent).written();
const INFO: Parameter = data("info", Shape::Status).of(Element::Integer).written();

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    // Level 1.
    blas("Isamax Idamax Icamax Izamax", &[N, X, INCX, INDEX]),
    other(Work::Least, "Isamin Idamin Icamin Izamin", &[N, X, INCX, INDEX]),
    blas("Sasum Dasum Scasum Dzasum", &[N, X, INCX, RESULT.real()]),
    blas("Snrm2 Dnrm2 Scnrm2 Dznrm2", &[N, X, INCX, RESULT.real()]),
    blas("Sdot Ddot Cdotu Zdotu", &[N, X, INCX, Y, INCY, RESULT]),
    blas("- - Cdotc Zdotc", &[N, X, INCX, Y, INCY, RESULT]),
    blas("Saxpy Daxpy Caxpy Zaxpy", &[N, ALPHA, X, INCX, Y.written(), INCY]),
    blas("Scopy Dcopy Ccopy Zcopy", &[N, X, INCX, Y.written(), INCY]),
    blas("Sswap Dswap Cswap Zswap", &[N, X.written(), INCX, Y.written(), INCY]),
    blas("Sscal Dscal Cscal Zscal", &[N, ALPHA, X.written(), INCX]),
    blas("- - Csscal Zdscal", &[N, ALPHA.real(), X.written(), INCX]),
    blas("Srot Drot Csrot Zdrot", &[N, X.written(), INCX, Y.written(), INCY, scalar("c").real(), scalar("s").real()]),
    blas("- - Crot Zrot", &[N, X.written(), INCX, Y.written(), INCY, scalar("c").real(), scalar("s")]),
    blas("Srotg Drotg Crotg Zrotg", &[scalar("a").written(), scalar("b").written(), scalar("c").real().written(), scalar("s").written()]),
    blas("Srotm Drotm - -", &[N, X.written(), INCX, Y.written(), INCY, ROTATION]),
    blas("Srotmg Drotmg - -", &[scalar("d1").written(), scalar("d2").written(), scalar("x1").written(), scalar("y1"), ROTATION.written()]),

    // Level 2.
    blas("Sgemv Dgemv Cgemv Zgemv", &[TRANS, M, N, ALPHA, A_GENERAL, LDA, X_FACTOR, INCX, BETA, Y_PRODUCT, INCY]),
    blas("Sgbmv Dgbmv Cgbmv Zgbmv", &[TRANS, M, N, size("kl"), size("ku"), ALPHA, matrix("a", Band(&["kl", "ku"]), Of("n")), LDA, X_FACTOR, INCX, BETA, Y_PRODUCT, INCY]),
    blas("Ssymv Dsymv Csymv Zsymv", &[UPLO, N, ALPHA, A_SQUARE, LDA, X, INCX, BETA, Y.written(), INCY]),
    blas("- - Chemv Zhemv", &[UPLO, N, ALPHA, A_SQUARE, LDA, X, INCX, BETA, Y.written(), INCY]),
    blas("Ssbmv Dsbmv Chbmv Zhbmv", &[UPLO, N, K, ALPHA, A_BANDED, LDA, X, INCX, BETA, Y.written(), INCY]),
    blas("Sspmv Dspmv Chpmv Zhpmv", &[UPLO, N, ALPHA, A_PACKED, X, INCX, BETA, Y.written(), INCY]),
    blas("Strmv Dtrmv Ctrmv Ztrmv", &[UPLO, TRANS, DIAG, N, A_SQUARE, LDA, X.written(), INCX]),
    blas("Strsv Dtrsv Ctrsv Ztrsv", &[UPLO, TRANS, DIAG, N, A_SQUARE, LDA, X.written(), INCX]),
    blas("Stbmv Dtbmv Ctbmv Ztbmv", &[UPLO, TRANS, DIAG, N, K, A_BANDED, LDA, X.written(), INCX]),
    blas("Stbsv Dtbsv Ctbsv Ztbsv", &[UPLO, TRANS, DIAG, N, K, A_BANDED, LDA, X.written(), INCX]),
    blas("Stpmv Dtpmv Ctpmv Ztpmv", &[UPLO, TRANS, DIAG, N, A_PACKED, X.written(), INCX]),
    blas("Stpsv Dtpsv Ctpsv Ztpsv", &[UPLO, TRANS, DIAG, N, A_PACKED, X.written(), INCX]),
    blas("Sger Dger Cgeru Zgeru", &[M, N, ALPHA, X_OF_ROWS, INCX, Y, INCY, A_GENERAL.written(), LDA]),
    blas("- - Cgerc Zgerc", &[M, N, ALPHA, X_OF_ROWS, INCX, Y, INCY, A_GENERAL.written(), LDA]),
    blas("Ssyr Dsyr Csyr Zsyr", &[UPLO, N, ALPHA, X, INCX, A_SQUARE.written(), LDA]),
    blas("- - Cher Zher", &[UPLO, N, ALPHA.real(), X, INCX, A_SQUARE.written(), LDA]),
    blas("Sspr Dspr Chpr Zhpr", &[UPLO, N, ALPHA.real(), X, INCX, A_PACKED.written()]),
    blas("Ssyr2 Dsyr2 Cher2 Zher2", &[UPLO, N, ALPHA, X, INCX, Y, INCY, A_SQUARE.written(), LDA]),
    blas("Sspr2 Dspr2 Chpr2 Zhpr2", &[UPLO, N, ALPHA, X, INCX, Y, INCY, A_PACKED.written()]),

    // Level 3.
    blas("Sgemm Dgemm Cgemm Zgemm", &[TRANSA, TRANSB, M, N, K, ALPHA, A_FACTOR, LDA, B_FACTOR, LDB, BETA, C_GENERAL, LDC]),
    blas("Ssymm Dsymm Csymm Zsymm", &[SIDE, UPLO, M, N, ALPHA, A_AT_SIDE, LDA, B_GENERAL, LDB, BETA, C_GENERAL, LDC]),
    blas("- - Chemm Zhemm", &[SIDE, UPLO, M, N, ALPHA, A_AT_SIDE, LDA, B_GENERAL, LDB, BETA, C_GENERAL, LDC]),
    blas("Ssyrk Dsyrk Csyrk Zsyrk", &[UPLO, TRANS, N, K, ALPHA, A_UPDATE, LDA, BETA, C_SQUARE, LDC]),
    blas("- - Cherk Zherk", &[UPLO, TRANS, N, K, ALPHA.real(), A_UPDATE, LDA, BETA.real(), C_SQUARE, LDC]),
    blas("Ssyr2k Dsyr2k Csyr2k Zsyr2k", &[UPLO, TRANS, N, K, ALPHA, A_UPDATE, LDA, B_UPDATE, LDB, BETA, C_SQUARE, LDC]),
    blas("- - Cher2k Zher2k", &[UPLO, TRANS, N, K, ALPHA, A_UPDATE, LDA, B_UPDATE, LDB, BETA.real(), C_SQUARE, LDC]),
    blas("Strsm Dtrsm Ctrsm Ztrsm", &[SIDE, UPLO, TRANS, DIAG, M, N, ALPHA, A_AT_SIDE, LDA, B_GENERAL.written(), LDB]),
    other(Work::OutOfPlace, "Strmm Dtrmm Ctrmm Ztrmm", &[SIDE, UPLO, TRANS, DIAG, M, N, ALPHA, A_AT_SIDE, LDA, B_GENERAL, LDB, C_GENERAL, LDC]),

    // Beyond BLAS.
    other(Work::Add, "Sgeam Dgeam Cgeam Zgeam", &[TRANSA, TRANSB, M, N, ALPHA, operand("a", "transa", "m", "n"), LDA, BETA, operand("b", "transb", "m", "n"), LDB, C_GENERAL, LDC]),
    other(Work::Scale, "Sdgmm Ddgmm Cdgmm Zdgmm", &[choice("mode", Choice::Side), M, N, A_GENERAL, LDA, vector("x", By("mode", "m", "n")), INCX, C_GENERAL, LDC]),

    // Batches.
    blas("SgemvBatched DgemvBatched CgemvBatched ZgemvBatched",
         &[TRANS, M, N, ALPHA, A_GENERAL.batch(Listed), LDA, X_FACTOR.batch(Listed), INCX, BETA, Y_PRODUCT.batch(Listed), INCY, COUNT]),
    blas("SgemvStridedBatched DgemvStridedBatched CgemvStridedBatched ZgemvStridedBatched",
         &[TRANS, M, N, ALPHA, A_GENERAL.batch(Strided), LDA, stride("strideA"), X_FACTOR.batch(Strided), INCX, stride("stridex"),
           BETA, Y_PRODUCT.batch(Strided), INCY, stride("stridey"), COUNT]),
    blas("SgemmBatched DgemmBatched CgemmBatched ZgemmBatched",
         &[TRANSA, TRANSB, M, N, K, ALPHA, A_FACTOR.batch(Listed), LDA, B_FACTOR.batch(Listed), LDB, BETA, C_GENERAL.batch(Listed), LDC, COUNT]),
    blas("SgemmStridedBatched DgemmStridedBatched CgemmStridedBatched ZgemmStridedBatched",
         &[TRANSA, TRANSB, M, N, K, ALPHA, A_FACTOR.batch(Strided), LDA, stride("strideA"), B_FACTOR.batch(Strided), LDB, stride("strideB"),
           BETA, C_GENERAL.batch(Strided), LDC, stride("strideC"), COUNT]),
    blas("StrsmBatched DtrsmBatched CtrsmBatched ZtrsmBatched",
         &[SIDE, UPLO, TRANS, DIAG, M, N, ALPHA, A_AT_SIDE.batch(Listed), LDA, B_GENERAL.written().batch(Listed), LDB, COUNT]),
    other(Work::Factorise, "SgetrfBatched DgetrfBatched CgetrfBatched ZgetrfBatched",
          &[N, A_SQUARE.written().batch(Listed), LDA, PIVOTS.written(), INFO_OF_EACH, COUNT]),
    other(Work::Solve, "SgetrsBatched DgetrsBatched CgetrsBatched ZgetrsBatched",
          &[TRANS, N, size("nrhs"), A_SQUARE.batch(Listed), LDA, PIVOTS, matrix("b", Of("n"), Of("nrhs")).written().batch(Listed), LDB, INFO, COUNT]),
    other(Work::Invert, "SgetriBatched DgetriBatched CgetriBatched ZgetriBatched",
          &[N, A_SQUARE.batch(Listed), LDA, PIVOTS, C_SQUARE.batch(Listed), LDC, INFO_OF_EACH, COUNT]),
];
