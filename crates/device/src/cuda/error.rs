//! CUDA's error codes, and each thread's last error.

use crate::lock;
use crate::place::place;
use std::cell::Cell;
use std::ffi::c_int;
use std::sync::{Mutex, Once};
use std::thread::ThreadId;

/// A `cudaError_t`. Where the driver has the same error, it has the same number.
pub type Code = c_int;

/// Declares the codes that [`describe`] knows. Those that the runtime gives itself have a constant.
macro_rules! codes {
    ($($number:literal $name:ident $text:literal $(as $constant:ident)?;)*) => {
        $($(pub const $constant: Code = $number;)?)*

        /// The code's name, and the words that programs in CUDA print for it.
        pub fn describe(code: Code) -> (&'static str, &'static str) {
            match code {
                $($number => (stringify!($name), $text),)*
                _ => ("unrecognized error code", "unrecognized error code"),
            }
        }
    };
}

codes! {
    0 cudaSuccess "no error" as SUCCESS;
    1 cudaErrorInvalidValue "invalid argument" as INVALID_VALUE;
    2 cudaErrorMemoryAllocation "out of memory" as NO_MEMORY;
    3 cudaErrorInitializationError "initialization error";
    9 cudaErrorInvalidConfiguration "invalid configuration argument" as INVALID_CONFIGURATION;
    12 cudaErrorInvalidPitchValue "invalid pitch argument" as INVALID_PITCH;
    13 cudaErrorInvalidSymbol "invalid device symbol";
    17 cudaErrorInvalidDevicePointer "invalid device pointer";
    21 cudaErrorInvalidMemcpyDirection "invalid copy direction" as INVALID_DIRECTION;
    35 cudaErrorInsufficientDriver "the driver is too old";
    46 cudaErrorDevicesUnavailable "the devices are busy or unavailable";
    98 cudaErrorInvalidDeviceFunction "invalid device function" as INVALID_DEVICE_FUNCTION;
    100 cudaErrorNoDevice "no device was found";
    101 cudaErrorInvalidDevice "invalid device ordinal" as INVALID_DEVICE;
    215 cudaErrorUnsupportedLimit "the limit is not supported" as UNSUPPORTED_LIMIT;
    217 cudaErrorPeerAccessUnsupported "these devices have no peer access";
    400 cudaErrorInvalidResourceHandle "invalid resource handle" as INVALID_HANDLE;
    600 cudaErrorNotReady "device not ready" as NOT_READY;
    700 cudaErrorIllegalAddress "illegal memory access";
    701 cudaErrorLaunchOutOfResources "too many resources requested for launch";
    704 cudaErrorPeerAccessAlreadyEnabled "peer access is already enabled" as PEER_ALREADY_ENABLED;
    705 cudaErrorPeerAccessNotEnabled "peer access has not been enabled" as PEER_NOT_ENABLED;
    708 cudaErrorSetOnActiveProcess "the device is already in use";
    711 cudaErrorTooManyPeers "too many peers";
    712 cudaErrorHostMemoryAlreadyRegistered "the memory is already pinned" as ALREADY_REGISTERED;
    713 cudaErrorHostMemoryNotRegistered "the memory has not been pinned" as NOT_REGISTERED;
    719 cudaErrorLaunchFailure "unspecified launch failure";
    800 cudaErrorNotPermitted "operation not permitted";
    801 cudaErrorNotSupported "operation not supported";
    999 cudaErrorUnknown "unknown error";
}

pub enum Failure {
    /// The routine returns it.
    Code(Code),
    /// The program ends with it.
    Fatal(String),
}

impl From<Code> for Failure {
    fn from(code: Code) -> Failure {
        Failure::Code(code)
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure::Fatal(message)
    }
}

pub type Outcome<T = ()> = Result<T, Failure>;

thread_local! {
    static LAST_ERROR: Cell<Code> = const { Cell::new(SUCCESS) };
    /// The routine of `cudafor` that this thread has last called.
    static ROUTINE: Cell<&'static str> = const { Cell::new("") };
}

/// For each thread, the first work that was refused since it last asked about an error.
static UNNOTICED: Mutex<Vec<(ThreadId, String)>> = Mutex::new(Vec::new());

/// Runs a routine of `cudafor`, and gives what it returns.
pub fn routine(name: &'static str, body: impl FnOnce() -> Outcome) -> Code {
    ROUTINE.set(name);
    let code = crate::exports::routine(name, || match body() {
        Ok(()) => Ok(SUCCESS),
        Err(Failure::Code(code)) => Ok(code),
        Err(Failure::Fatal(message)) => Err(message),
    });
    if code != SUCCESS && code != NOT_READY {
        LAST_ERROR.set(code);
    }
    code
}

pub fn peek_at_last() -> Code {
    note_noticed();
    LAST_ERROR.get()
}

pub fn take_last() -> Code {
    note_noticed();
    LAST_ERROR.replace(SUCCESS)
}

pub fn note_noticed() {
    let thread = std::thread::current().id();
    lock(&UNNOTICED).retain(|(other, _)| *other != thread);
}

/// A launch has no status, so a program that does not ask would never learn that it did nothing.
pub fn refuse_launch(code: Code, why: &str) {
    LAST_ERROR.set(code);
    warn_unless_noticed(&format!("The kernel launched at {} did not run", place()), why);
}

/// For a copy or fill, whose status most programs drop.
pub fn refuse_call(code: Code, why: &str) -> Failure {
    warn_unless_noticed(&format!("A call of {} did nothing", ROUTINE.get()), why);
    code.into()
}

fn warn_unless_noticed(what: &str, why: &str) {
    static REPORTS_AT_EXIT: Once = Once::new();
    // SAFETY: the handler is a plain function.
    REPORTS_AT_EXIT.call_once(|| _ = unsafe { libc::atexit(report_unnoticed) });
    let thread = std::thread::current().id();
    let mut unnoticed = lock(&UNNOTICED);
    if unnoticed.iter().all(|(other, _)| *other != thread) {
        let warning = format!(
            "Fortran runtime warning: {what}, and the program never asked for the error: {why}\n"
        );
        unnoticed.push((thread, warning));
    }
}

extern "C" fn report_unnoticed() {
    for (_, warning) in lock(&UNNOTICED).iter() {
        eprint!("{warning}");
    }
}
