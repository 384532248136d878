//! A crash inside LLVM ends the process with a report, not with a bare signal.

use std::ffi::c_int;
use std::sync::Mutex;

const SIGNALS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP];

/// The text for standard error, and the exit status.
static REPORT: Mutex<(String, u8)> = Mutex::new((String::new(), 0));

extern "C" fn handler(_: c_int) {
    let Ok(report) = REPORT.try_lock() else { std::process::abort() };
    let (text, status) = &*report;
    // SAFETY: the pointer and length are those of a string, and both calls are safe in a handler.
    unsafe {
        libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len());
        libc::_exit((*status).into());
    }
}

/// If `work` dies of a signal, `text` goes to standard error and the process exits with `status`.
pub fn reporting_crashes<T>(text: String, status: u8, work: impl FnOnce() -> T) -> T {
    if let Ok(mut report) = REPORT.lock() {
        *report = (text, status);
    }
    // SAFETY: `sigaction` is valid as zeros, and the pointers are to locals.
    let earlier = SIGNALS.map(|signal| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        let mut earlier = action;
        action.sa_sigaction = handler as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
        libc::sigaction(signal, &action, &mut earlier);
        earlier
    });
    let outcome = work();
    for (signal, action) in SIGNALS.into_iter().zip(earlier) {
        // SAFETY: this puts back what the system gave us.
        unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) };
    }
    outcome
}
