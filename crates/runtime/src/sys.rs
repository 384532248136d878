//! Safe wrappers for what Rust's standard library does not offer of the C library.

pub mod heap;
pub mod libgfortran;
pub mod signal;

use std::ffi::{CStr, CString, OsStr, c_int};
use std::fs::File;
use std::io::{Error, Result};
use std::mem::zeroed;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Arc;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

pub fn path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

fn checked(result: c_int) -> Result<c_int> {
    if result < 0 { Err(Error::last_os_error()) } else { Ok(result) }
}

fn until_nul(buffer: &[u8]) -> Vec<u8> {
    CStr::from_bytes_until_nul(buffer).map_or(buffer, CStr::to_bytes).to_vec()
}

/// Standard input, output and error. Dropping the results does not close them.
pub fn standard_files() -> [Arc<File>; 3] {
    [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO].map(|descriptor| {
        static KEPT: std::sync::Mutex<Vec<Arc<File>>> = std::sync::Mutex::new(Vec::new());
        // SAFETY: the descriptor belongs to the process, and the copy in KEPT keeps it open.
        let file = Arc::new(unsafe { File::from_raw_fd(descriptor) });
        KEPT.lock().unwrap_or_else(std::sync::PoisonError::into_inner).push(Arc::clone(&file));
        file
    })
}

/// A new file in the temporary folder that has no name there.
pub fn scratch_file() -> Result<File> {
    let mut name = std::env::temp_dir().join("ferrotranXXXXXX\0").into_os_string().into_vec();
    // SAFETY: the template is NUL-terminated and writable, and the new descriptor is ours alone.
    let file = unsafe {
        File::from_raw_fd(checked(libc::mkostemp(name.as_mut_ptr().cast(), libc::O_CLOEXEC))?)
    };
    std::fs::remove_file(path(&until_nul(&name)))?;
    Ok(file)
}

/// Fortran keeps large arrays on the stack, so the usual 8 MiB becomes nearly all of the 128 MiB
/// that Linux always leaves free below it. A limit that the user has chosen stays.
pub fn raise_stack_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls take the address of a limit.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_STACK, &mut limit) == 0 && limit.rlim_cur == 8 << 20 {
            limit.rlim_cur = limit.rlim_max.min(120 << 20);
            libc::setrlimit(libc::RLIMIT_STACK, &limit);
        }
    }
}

/// Flushes what C code has printed, so that it comes before what Fortran prints next.
pub fn flush_c_output() {
    // SAFETY: `stdout` is the C library's own stream.
    unsafe { libc::fflush(stdout) };
}

/// Writes to standard error without allocating or locking.
pub fn write_error(text: &[u8]) {
    // SAFETY: the pointer and length are those of a slice.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}

pub fn find_byte(bytes: &[u8], byte: u8) -> Option<usize> {
    // SAFETY: the pointer and length are those of a slice.
    let found = unsafe { libc::memchr(bytes.as_ptr().cast(), byte.into(), bytes.len()) };
    (!found.is_null()).then(|| found.addr() - bytes.as_ptr().addr())
}

pub fn access(name: &[u8], mode: c_int) -> Result<()> {
    let name = CString::new(name)?;
    // SAFETY: the name is NUL-terminated.
    checked(unsafe { libc::access(name.as_ptr(), mode) }).map(drop)
}

pub fn error_text(code: c_int) -> String {
    let mut buffer = [0; 256];
    // SAFETY: the pointer and length are those of the buffer.
    unsafe { libc::strerror_r(code, buffer.as_mut_ptr().cast(), buffer.len()) };
    String::from_utf8_lossy(&until_nul(&buffer)).into_owned()
}

pub fn host_name() -> Result<Vec<u8>> {
    let mut buffer = [0; 256];
    // SAFETY: the pointer and length are those of the buffer.
    checked(unsafe { libc::gethostname(buffer.as_mut_ptr().cast(), buffer.len()) })?;
    Ok(until_nul(&buffer))
}

/// The name of the process's effective user.
pub fn user_name() -> Option<Vec<u8>> {
    let mut buffer = [0; 4096];
    // SAFETY: all pointers are to locals, and on success the name is a C string in `buffer`.
    unsafe {
        let (mut entry, mut found) = (zeroed(), null_mut());
        libc::getpwuid_r(
            libc::geteuid(),
            &mut entry,
            buffer.as_mut_ptr(),
            buffer.len(),
            &mut found,
        );
        (!found.is_null()).then(|| CStr::from_ptr(entry.pw_name).to_bytes().to_vec())
    }
}

/// The real user and group.
pub fn user_and_group() -> (u32, u32) {
    // SAFETY: these take nothing and cannot fail.
    unsafe { (libc::getuid(), libc::getgid()) }
}

/// Gives the previous handler.
pub fn set_signal_handler(signal: c_int, handler: usize) -> usize {
    // SAFETY: the handler is the program's, which answers for it.
    unsafe { libc::signal(signal, handler) }
}

pub fn set_alarm(seconds: u32) -> u32 {
    // SAFETY: this only sets a timer.
    unsafe { libc::alarm(seconds) }
}

pub fn send_signal(process: libc::pid_t, signal: c_int) -> Result<()> {
    // SAFETY: this touches no memory.
    checked(unsafe { libc::kill(process, signal) }).map(drop)
}

/// Gives the previous mask.
pub fn set_file_mask(mask: libc::mode_t) -> libc::mode_t {
    // SAFETY: this touches no memory.
    unsafe { libc::umask(mask) }
}

/// A number that no other running thread has.
pub fn thread_id() -> usize {
    // SAFETY: this takes nothing and cannot fail.
    unsafe { libc::pthread_self() as usize }
}

/// Nanoseconds on one of the system's clocks.
pub fn clock(id: libc::clockid_t) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(id, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// The user and system time of the process, in seconds.
pub fn process_times() -> [f64; 2] {
    // SAFETY: `rusage` is plain numbers, and the pointer is to a local.
    let usage = unsafe {
        let mut usage = zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 + 1e-6 * time.tv_usec as f64)
}

/// The date and time at `seconds` since 1970, in the local zone or else in UTC.
pub fn calendar(seconds: i64, local: bool) -> libc::tm {
    // SAFETY: `tm` is valid as zeros, and the pointers are to locals.
    unsafe {
        let mut fields = zeroed();
        (if local { libc::localtime_r } else { libc::gmtime_r })(&seconds, &mut fields);
        fields
    }
}

/// Runs a command with the shell and returns its wait status.
pub fn system(command: &[u8]) -> Result<c_int> {
    let command = CString::new(command)?;
    // SAFETY: the command is NUL-terminated.
    checked(unsafe { libc::system(command.as_ptr()) })
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a function of the runtime, which stays loaded.
    unsafe { libc::atexit(handler) };
}

/// Ends the process from within an exit handler.
pub fn exit_now(code: c_int) -> ! {
    // SAFETY: flushing all C streams and leaving are always allowed.
    unsafe {
        libc::fflush(null_mut());
        libc::_exit(code)
    }
}
