//! The part of the runtime that maps data and launches kernels. It is an archive member of its
//! own, so a program that does not offload neither links it nor loads libgomp for it.
//!
//! `platform` finds the devices, and `selection` decides where a request goes. The `host` shares
//! the program's memory and has no state. A `cpu` has the host's threads and memory of its own. A
//! `gpu` is driven through CUDA's `driver` interface, which the simulator offers too, so that both
//! run the same code here. For those two, `mapping` keeps a present `table`.
//!
//! Addresses are integers. Those of the host come from compiled code or from the arguments of an
//! API routine, which promise that they are valid; every `unsafe` block rests on that.

mod backend;
mod check;
mod cpu;
mod cuda;
mod deferred;
mod driver;
mod environment;
mod exports;
mod globals;
mod gpu;
mod host;
mod log;
mod managed_heap;
mod mapping;
mod meetings;
mod nvtx;
mod place;
mod platform;
mod pool;
mod profile;
mod queue;
mod section;
mod selection;
mod shape;
mod span;
mod table;
mod unified;

/// An address in the host's memory.
type HostAddress = usize;
/// An address in a device's memory.
type DeviceAddress = u64;

/// The way that a copy goes, as the device sees it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Direction {
    In,
    Out,
}

/// A failure is the message that ends the program.
type Result<T = ()> = std::result::Result<T, String>;

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// A name or place that compiled code passes, unless it is null or not UTF-8.
///
/// # Safety
/// `text` must be null, or NUL-terminated and static.
unsafe fn static_text(text: *const std::ffi::c_char) -> Option<&'static str> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(text) })?.to_str().ok()
}
