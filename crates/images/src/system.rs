//! What is asked of the operating system, and of the rest of the runtime.

use crate::{Address, Failure};
use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;

pub const HUGE_PAGE: usize = 2 << 20;

unsafe extern "C" {
    fn ferrotran_fatal(place: *const c_char, message: *const u8, length: i64) -> !;
    pub safe fn ferrotran_program_finish();
    pub safe fn ferrotran_has_failed(status: i32) -> i32;
    pub safe fn ferrotran_become_image(number: i64, on_machine: i64, seed: i64);
    pub safe fn ferrotran_allocate(bytes: i64) -> *mut c_void;
    /// As `atexit`, for a handler that is told the status.
    pub safe fn on_exit(handler: extern "C" fn(i32, *mut c_void), argument: *mut c_void) -> i32;
}

/// Error termination. `place` is null, or as compiled code gives it.
pub fn fatal(place: *const c_char, failure: Failure) -> ! {
    // SAFETY: that is a place and a string.
    unsafe { ferrotran_fatal(place, failure.message.as_ptr(), failure.message.len() as i64) }
}

/// Error termination where no line of the program is to blame.
pub fn fail(message: impl Into<String>) -> ! {
    fatal(std::ptr::null(), Failure::new(message))
}

pub fn report(line: &str) {
    // There is nowhere left to say that this failed.
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn last_error() -> std::io::Error {
    std::io::Error::last_os_error()
}

/// The address of a symbol of the program or its libraries.
pub fn symbol(name: &CStr) -> Option<Address> {
    // SAFETY: the name ends in NUL.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as Address)
        .filter(|&address| address != 0)
}

/// Where the executable or library that holds an address starts.
pub fn object_of(address: Address) -> Address {
    // SAFETY: all zeros is a valid `Dl_info`, which the call only fills in.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const c_void, &mut info);
        info.dli_fbase as Address
    }
}

/// The bytes in one. AArch64's systems have 4, 16 or 64 KB.
pub fn page() -> usize {
    // SAFETY: it only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn memory_with_swap() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        // SAFETY: all zeros is a valid `sysinfo`, which the call only fills in.
        let info = unsafe {
            let mut info: libc::sysinfo = std::mem::zeroed();
            libc::sysinfo(&mut info);
            info
        };
        (info.totalram + info.totalswap) as usize * info.mem_unit as usize
    });
    *BYTES
}

/// Those that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn cores_of_machine() -> usize {
    // SAFETY: it only reads a setting.
    usize::try_from(unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }).unwrap_or(1)
}

/// The whole units that lie within some bytes.
pub fn whole_units(bytes: Range<Address>, unit: usize) -> Range<Address> {
    let start = bytes.start.next_multiple_of(unit);
    start..start.max(bytes.end / unit * unit)
}

/// Gives the system advice, which it may refuse. True if it took it.
///
/// # Safety
/// The pages must hold nothing of value if the advice discards them.
pub unsafe fn advise(pages: Range<Address>, advice: i32) -> bool {
    // SAFETY: the caller's promise.
    unsafe { libc::madvise(pages.start as *mut c_void, pages.len(), advice) == 0 }
}

/// Asks for huge pages for a new coarray, as the runtime does for other arrays.
pub fn use_huge_pages(bytes: Range<Address>, images_on_machine: usize) {
    /// From Linux 6.1. Shared memory gets huge pages in no other way, on most systems.
    const MADV_COLLAPSE: i32 = 25;
    let is_unwanted = std::env::var_os("FERROTRAN_HUGE_PAGES").is_some_and(|value| value == "0");
    // A larger array may have been declared far beyond its use, and must not become resident whole.
    if is_unwanted || bytes.len() > memory_with_swap() / 8 / images_on_machine {
        return;
    }
    for start in whole_units(bytes, HUGE_PAGE).step_by(HUGE_PAGE) {
        // SAFETY: the coarray has no value yet, and the advice changes no byte.
        let is_taken = unsafe {
            (start as *mut u8).write_volatile(0);
            advise(start..start + HUGE_PAGE, MADV_COLLAPSE)
        };
        if !is_taken {
            return;
        }
    }
}
