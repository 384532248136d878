//! The blocked matrix product, which picks its instructions for the processor that runs it.

use ferrotran_abi::Product;
use matrixmultiply::{CGemmOption::Standard, cgemm, dgemm, sgemm, zgemm};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_matmul(product: *const Product) -> i32 {
    // SAFETY: the caller passes a product.
    let &Product { kind, is_complex, rows, columns, terms, matrices } = unsafe { &*product };
    let size = (kind << is_complex) as isize;
    if matrices.iter().flat_map(|it| it.strides).any(|stride| stride % size != 0) {
        return 0;
    }
    let [a, b, c] = matrices.map(|it| (it.base, it.strides[0] / size, it.strides[1] / size));
    macro_rules! multiply {
        ($routine:ident($($option:expr),*), $one:expr, $zero:expr) => {
            $routine(
                $($option,)* rows, terms, columns, $one,
                a.0.cast(), a.1, a.2, b.0.cast(), b.1, b.2, $zero, c.0.cast(), c.1, c.2,
            )
        };
    }
    // SAFETY: the matrices have these shapes and types, and the result overlaps neither factor.
    unsafe {
        match (kind, is_complex) {
            (4, 0) => multiply!(sgemm(), 1.0, 0.0),
            (_, 0) => multiply!(dgemm(), 1.0, 0.0),
            (4, _) => multiply!(cgemm(Standard, Standard), [1.0, 0.0], [0.0; 2]),
            _ => multiply!(zgemm(Standard, Standard), [1.0, 0.0], [0.0; 2]),
        }
    }
    1
}
