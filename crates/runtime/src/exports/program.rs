//! Entry points for starting and ending the program, and the small services of compiled code.

use super::{describe_place, string};
use crate::termination::{self, Code};
use crate::{closure, crash, image, library};
use ferrotran_abi::io::Convert;
use std::ffi::{CStr, c_char};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_program_start(
    argc: i32,
    argv: *const *const c_char,
    convert: i32,
    legacy: i32,
) {
    // SAFETY: these are the arguments of `main`.
    let argument = |index| unsafe { CStr::from_ptr(*argv.add(index)) }.to_bytes().to_vec();
    library::process::set_arguments((0..argc as usize).map(argument).collect());
    crate::io::set_default_convert(Convert::ALL[convert as usize]);
    crate::io::allow_transfers_after_end(legacy != 0);
    crash::report_crashes();
    crate::interruption::keep_records_on_signals();
    crate::sys::raise_stack_limit();
    crate::sys::heap::keep_freed_memory();
    crate::sys::heap::use_huge_pages_for_static_data();
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_program_finish() {
    termination::finish_devices(false);
    if !termination::finish_files() {
        termination::exit(termination::RUNTIME_ERROR, || {});
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_stop(error: i32, quiet: i32) -> ! {
    termination::stop(error != 0, quiet != 0, Code::None)
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_stop_integer(error: i32, quiet: i32, code: i64) -> ! {
    termination::stop(error != 0, quiet != 0, Code::Integer(code))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_stop_string(
    error: i32,
    quiet: i32,
    text: *const u8,
    length: i64,
) -> ! {
    // SAFETY: the caller passes a string.
    termination::stop(error != 0, quiet != 0, Code::String(unsafe { string(text, length) }))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_pause() {
    termination::pause(Code::None);
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_pause_integer(code: i64) {
    termination::pause(Code::Integer(code));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_pause_string(text: *const u8, length: i64) {
    // SAFETY: the caller passes a string.
    termination::pause(Code::String(unsafe { string(text, length) }));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_fatal(
    place: *const c_char,
    message: *const u8,
    length: i64,
) -> ! {
    // SAFETY: the caller passes a place and a string.
    let (place, message) = unsafe { (describe_place(place), string(message, length)) };
    termination::fail(place.as_deref(), &String::from_utf8_lossy(message))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_check_failed(
    place: *const c_char,
    message: *const u8,
    length: i64,
    first: i64,
    second: i64,
    third: i64,
) -> ! {
    // SAFETY: the caller passes a place and a string.
    let (place, message) = unsafe { (describe_place(place), string(message, length)) };
    let fill = |text: String, number: i64| text.replacen("{}", &number.to_string(), 1);
    let message = String::from_utf8_lossy(message).into_owned();
    termination::fail(place.as_deref(), &[first, second, third].into_iter().fold(message, fill))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_enable_traps(exceptions: i32) {
    crash::enable_traps(exceptions);
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_omit_backtraces() {
    crash::omit_backtraces();
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_omit_zero_signs() {
    crate::io::omit_zero_signs();
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_set_record_format(marker_size: i64, longest_subrecord: i64) {
    crate::io::set_record_format(marker_size as u64, longest_subrecord as u64);
}

/// Each placeholder that was linked calls this as it is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_note_placeholder(code: *const u8) {
    library::process::note_placeholder(code.addr());
}

#[repr(C)]
pub struct Work(extern "C" fn(*mut u8), *mut u8);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_run_watched(work: *const Work) {
    crash::watch_thread();
    // SAFETY: the caller passes a function and its argument.
    let &Work(function, argument) = unsafe { &*work };
    function(argument);
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_allocate(bytes: i64) -> *mut u8 {
    crate::sys::heap::allocate(bytes as usize).cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_allocation_failed(
    place: *const c_char,
    bytes: i64,
    name: *const c_char,
) -> ! {
    // SAFETY: the caller passes a place, and null or a name.
    let (place, name) =
        unsafe { (describe_place(place), (!name.is_null()).then(|| CStr::from_ptr(name))) };
    let purpose = name.map(|name| format!(" for '{}'", name.to_string_lossy())).unwrap_or_default();
    let message = format!("Cannot allocate {} bytes of memory{purpose}", bytes as u64);
    termination::fail_with(1, place.as_deref(), &message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_move_bytes(to: *mut u8, from: *const u8, bytes: i64) {
    if bytes > 0 {
        // SAFETY: both addresses have that many bytes.
        unsafe { std::ptr::copy(from, to, bytes as usize) };
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_closure_new(code: *const u8, frame: *const u8) -> *const u8 {
    closure::new(code, frame).unwrap_or_else(|| {
        let limit = closure::LIMIT;
        let message =
            format!("More than {limit} internal procedures are in use as arguments or targets");
        termination::fail(None, &message)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_closure_free(closure: *const u8) {
    closure::free(closure);
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_on_program_end(finisher: termination::DeviceFinisher) {
    termination::set_device_finisher(finisher);
}

type Lender = extern "C" fn(*const c_char, *mut u8, bool) -> *mut u8;

/// Set by the device runtime once it has opened a simulated device.
static ON_MPI_BUFFER: std::sync::OnceLock<Lender> = std::sync::OnceLock::new();

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_on_mpi_buffer(lender: Lender) {
    ON_MPI_BUFFER.get_or_init(|| lender);
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_mpi_buffer(
    place: *const c_char,
    address: *mut u8,
    is_sent: i32,
) -> *mut u8 {
    ON_MPI_BUFFER.get().map_or(address, |lender| lender(place, address, is_sent != 0))
}

/// Set by the device runtime once it has deferred anything.
static ON_TASK_WAIT: std::sync::OnceLock<extern "C" fn()> = std::sync::OnceLock::new();

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_on_task_wait(action: extern "C" fn()) {
    ON_TASK_WAIT.get_or_init(|| action);
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_await_targets() {
    if let Some(action) = ON_TASK_WAIT.get() {
        action();
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_become_image(number: u64, on_machine: i64, seed: u64) {
    image::become_one(image::Image { number, on_machine, seed });
}

/// This image's place among those of its machine, from 0.
#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_on_machine() -> i64 {
    image::THIS.get().map_or(0, |image| image.on_machine)
}

/// Whether a process that exits with this status is in error termination.
#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_has_failed(status: i32) -> i32 {
    termination::has_failed(status).into()
}
