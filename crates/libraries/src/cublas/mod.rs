//! The routines of cuBLAS. Here are handles and copies; those that compute come from a table.

mod arguments;
mod computing;
mod host;
mod legacy;

use crate::library::LazyLibrary;
use crate::memory::{Axis, Layout, Memory};
use crate::registry::Registry;
use crate::{Address, Result, Status, Stream, require, routines};
use std::ffi::c_int;

static CUBLAS: LazyLibrary =
    LazyLibrary::new("NVIDIA's cuBLAS", &["libcublas.so.13", "libcublas.so.12", "libcublas.so.11"]);

const NOT_INITIALIZED: Status = 1;
const INVALID_VALUE: Status = 7;

/// That of the interface which is offered where there is no GPU.
const VERSION: c_int = 130_000;

/// The host's results do not depend on the modes, which are kept only to be given back.
#[derive(Default)]
struct Handle {
    stream: Stream,
    pointer_mode: c_int,
    math_mode: c_int,
    atomics_mode: c_int,
}

static HANDLES: Registry<Handle> = Registry::new(NOT_INITIALIZED);

/// A matrix that is copied: its memory, its address, and the elements from one column to the next.
type Columns = (Memory, Address, c_int);

/// Copies a matrix between the host and the device. A vector is a matrix of one row.
fn copy(
    [rows, columns, element_bytes]: [c_int; 3],
    (from_memory, from, from_step): Columns,
    (to_memory, to, to_step): Columns,
    stream: Stream,
) -> Result {
    require(rows >= 0 && columns >= 0 && element_bytes > 0, INVALID_VALUE)?;
    require(from_step.min(to_step) >= rows.max(1), INVALID_VALUE)?;
    let [rows, columns, element_bytes, from_step, to_step] =
        [rows, columns, element_bytes, from_step, to_step].map(|count| count as usize);
    let layout = |step| {
        let axes = vec![Axis { count: rows, step: 1 }, Axis { count: columns, step }];
        Layout { element_bytes, axes }
    };
    let mut source = from_memory.view(from, &layout(from_step), stream)?;
    let mut result = to_memory.blank_view(to, &layout(to_step), stream)?;
    for column in (0..columns).filter(|_| rows > 0) {
        let from = source.start() + column * from_step * element_bytes;
        let to = result.start() + column * to_step * element_bytes;
        // SAFETY: both views have this column.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, rows * element_bytes) };
    }
    result.store()
}

routines! {
    CUBLAS, memory;

    fn cublasCreate_v2(handle: &mut usize) {
        *handle = HANDLES.add(Handle::default());
        Ok(())
    }
    fn cublasDestroy_v2(handle: usize) {
        HANDLES.remove(handle)
    }
    fn cublasGetVersion_v2(_handle: usize, version: &mut c_int) {
        *version = VERSION;
        Ok(())
    }
    fn cublasSetWorkspace_v2(handle: usize, _area: Address, _bytes: usize) {
        HANDLES.with(handle, |_| Ok(()))
    }
    fn cublasSetStream_v2(handle: usize, stream: Stream) {
        HANDLES.update(handle, |handle| handle.stream = stream)
    }
    fn cublasGetStream_v2(handle: usize, stream: &mut Stream) {
        HANDLES.update(handle, |handle| *stream = handle.stream)
    }
    fn cublasSetPointerMode_v2(handle: usize, mode: c_int) {
        require(matches!(mode, 0 | 1), INVALID_VALUE)?;
        HANDLES.update(handle, |handle| handle.pointer_mode = mode)
    }
    fn cublasGetPointerMode_v2(handle: usize, mode: &mut c_int) {
        HANDLES.update(handle, |handle| *mode = handle.pointer_mode)
    }
    fn cublasSetMathMode(handle: usize, mode: c_int) {
        HANDLES.update(handle, |handle| handle.math_mode = mode)
    }
    fn cublasGetMathMode(handle: usize, mode: &mut c_int) {
        HANDLES.update(handle, |handle| *mode = handle.math_mode)
    }
    fn cublasSetAtomicsMode(handle: usize, mode: c_int) {
        HANDLES.update(handle, |handle| handle.atomics_mode = mode)
    }
    fn cublasGetAtomicsMode(handle: usize, mode: &mut c_int) {
        HANDLES.update(handle, |handle| *mode = handle.atomics_mode)
    }

    fn cublasSetVector(n: c_int, bytes: c_int, x: Address, incx: c_int, y: Address, incy: c_int) {
        copy([1, n, bytes], (Memory::Host, x, incx), (memory, y, incy), 0)?;
        memory.complete(0)
    }
    fn cublasGetVector(n: c_int, bytes: c_int, x: Address, incx: c_int, y: Address, incy: c_int) {
        copy([1, n, bytes], (memory, x, incx), (Memory::Host, y, incy), 0)
    }
    fn cublasSetMatrix(m: c_int, n: c_int, bytes: c_int, a: Address, lda: c_int, b: Address, ldb: c_int) {
        copy([m, n, bytes], (Memory::Host, a, lda), (memory, b, ldb), 0)?;
        memory.complete(0)
    }
    fn cublasGetMatrix(m: c_int, n: c_int, bytes: c_int, a: Address, lda: c_int, b: Address, ldb: c_int) {
        copy([m, n, bytes], (memory, a, lda), (Memory::Host, b, ldb), 0)
    }
    fn cublasSetVectorAsync(
        n: c_int, bytes: c_int, x: Address, incx: c_int, y: Address, incy: c_int, stream: Stream,
    ) {
        // Earlier work of the stream may still have to write the host's side.
        memory.complete(stream)?;
        copy([1, n, bytes], (Memory::Host, x, incx), (memory, y, incy), stream)
    }
    fn cublasGetVectorAsync(
        n: c_int, bytes: c_int, x: Address, incx: c_int, y: Address, incy: c_int, stream: Stream,
    ) {
        copy([1, n, bytes], (memory, x, incx), (Memory::Host, y, incy), stream)
    }
    fn cublasSetMatrixAsync(
        m: c_int, n: c_int, bytes: c_int, a: Address, lda: c_int, b: Address, ldb: c_int, stream: Stream,
    ) {
        memory.complete(stream)?;
        copy([m, n, bytes], (Memory::Host, a, lda), (memory, b, ldb), stream)
    }
    fn cublasGetMatrixAsync(
        m: c_int, n: c_int, bytes: c_int, a: Address, lda: c_int, b: Address, ldb: c_int, stream: Stream,
    ) {
        copy([m, n, bytes], (memory, a, lda), (Memory::Host, b, ldb), stream)
    }
}
