//! The entry point of the routines in the table, and their way to a GPU or to the host.

use super::arguments::Arguments;
use super::{CUBLAS, HANDLES, INVALID_VALUE, host};
use crate::device::{self, Device};
use crate::memory::{Layout, Memory, View};
use crate::{Address, Result, Status, Stream, checked, require};
use ferrotran_blas::{Batching, Data, Shape};
use std::ffi::c_int;

/// Every argument of cuBLAS's and BLAS's routines is an integer or an address, which takes one
/// register or stack slot. So a routine can be called with 18 words, and ignores those it lacks.
#[rustfmt::skip]
type AnyRoutine<R> = unsafe extern "C" fn(
    i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64,
) -> R;

/// # Safety
/// The routine must take these words, and give an `R`.
pub unsafe fn call<R>(routine: AnyRoutine<R>, words: &[i64]) -> R {
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r] =
        std::array::from_fn(|position| words.get(position).copied().unwrap_or(0));
    // SAFETY: the caller's promise.
    unsafe { routine(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) }
}

/// Calls a routine of NVIDIA's cuBLAS whose first argument is a handle.
///
/// # Safety
/// The routine must take these words after it.
pub unsafe fn call_cublas(name: &str, handle: usize, words: &[i64]) -> Result {
    // SAFETY: the caller's promise.
    checked(unsafe { call(CUBLAS.function(name)?, &[&[handle as i64], words].concat()) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_cublas(number: c_int, handle: usize, words: *const i64) -> Status {
    // SAFETY: the module's procedure is made from the same table.
    let arguments = unsafe { Arguments::new(number, words) };
    device::serve(&arguments.routine.symbol(), |device| compute(device, handle, &arguments))
}

pub fn compute(device: Device, handle: usize, arguments: &Arguments) -> Result {
    match device {
        Device::Gpu => on_gpu(handle, arguments),
        Device::Other(memory) => {
            let stream = HANDLES.with(handle, |handle| Ok(handle.stream))?;
            require(arguments.invalid().is_none(), INVALID_VALUE)?;
            Operands { memory, stream, arguments }.compute()
        }
    }
}

fn is_scalar(data: Data) -> bool {
    matches!(data.shape, Shape::Scalars(_) | Shape::Result)
}

/// In Fortran, scalars may lie on either side whatever the handle's pointer mode is.
fn on_gpu(handle: usize, arguments: &Arguments) -> Result {
    require(arguments.too_wide().is_none(), INVALID_VALUE)?;
    let scalars = arguments.data().filter(|&(_, data)| is_scalar(data));
    let sides =
        scalars.map(|(position, _)| device::is_on_gpu(arguments.words[position] as Address));
    let sides: Vec<bool> = sides.collect::<Result<_>>()?;
    require(sides.iter().all(|&side| side == sides[0]), INVALID_VALUE)?;
    let mut old_mode: c_int = 0;
    // SAFETY: the words are those of `cublas_api.h`, and the last call's are the program's.
    unsafe {
        let set_mode = |mode: i64| call_cublas("cublasSetPointerMode_v2", handle, &[mode]);
        call_cublas("cublasGetPointerMode_v2", handle, &[(&raw mut old_mode) as i64])?;
        set_mode(sides.contains(&true).into())?;
        let outcome = call_cublas(&arguments.routine.symbol(), handle, &arguments.words);
        outcome.and(set_mode(old_mode.into()))
    }
}

/// Brings a routine's data to where the host can work on it.
struct Operands<'a> {
    memory: Memory,
    stream: Stream,
    arguments: &'a Arguments,
}

impl Operands<'_> {
    fn compute(&self) -> Result {
        // Earlier work may write a scalar that is in managed memory, which is read in place.
        self.memory.complete(self.stream)?;
        for member in 0..self.arguments.batch_count() {
            let mut on_host = self.arguments.clone();
            let mut views = Vec::new();
            for (position, data) in self.arguments.data() {
                let mut view = self.view(position, data, member)?;
                on_host.words[position] = view.start() as i64;
                views.push((view, data.is_written));
            }
            host::compute(&on_host)?;
            let mut written = views.into_iter().filter(|&(_, is_written)| is_written);
            written.try_for_each(|(view, _)| view.store())?;
        }
        Ok(())
    }

    fn view(&self, position: usize, data: Data, member: usize) -> Result<View> {
        let first = self.arguments.words[position] as Address;
        let layout = self.arguments.layout(position, data);
        let address = match data.batching {
            Batching::Shared => first,
            Batching::Adjacent => first + member * layout.span(),
            Batching::Strided => {
                let stride = self.arguments.words[position + 2] as isize;
                first.wrapping_add_signed(stride * (member * layout.element_bytes) as isize)
            }
            Batching::Listed => {
                let entry = first + member * size_of::<Address>();
                let layout = Layout::contiguous(size_of::<Address>(), 1);
                let mut entry = self.memory.view(entry, &layout, self.stream)?;
                // SAFETY: the view has an address.
                unsafe { *(entry.start() as *const Address) }
            }
        };
        let is_on_host = matches!(data.shape, Shape::Status)
            || is_scalar(data) && !device::ferrotran_is_device_allocation(address);
        let memory = if is_on_host { Memory::Host } else { self.memory };
        memory.view(address, &layout, self.stream)
    }
}
