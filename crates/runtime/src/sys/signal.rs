//! Signal handlers and their stacks.

use std::ffi::{CStr, c_int, c_void};
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::time::Duration;

pub struct Fault {
    pub signal: c_int,
    /// Positive if the kernel sent the signal.
    pub code: c_int,
    pub address: usize,
    pub instruction: usize,
    pub stack_pointer: usize,
}

/// Has `report` run before any of `signals` takes its default action. A signal that the program
/// already handles or ignores is left alone.
pub fn before_default_action(signals: &[c_int], report: fn(&Fault)) {
    static REPORT: OnceLock<fn(&Fault)> = OnceLock::new();
    extern "C" fn handler(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: with SA_SIGINFO the kernel passes these two records.
        let (info, context) = unsafe { (&*info, &*context.cast::<libc::ucontext_t>()) };
        if let Some(report) = REPORT.get() {
            report(&Fault {
                signal,
                code: info.si_code,
                // SAFETY: the field is only read as a number, whatever the signal.
                address: unsafe { info.si_addr() }.addr(),
                instruction: crate::arch::instruction_address(context),
                stack_pointer: crate::arch::stack_pointer(context),
            });
        }
        // SAFETY: sending a signal to oneself touches no memory.
        unsafe { libc::raise(signal) };
    }
    REPORT.get_or_init(|| report);
    for &signal in signals {
        // SAFETY: `sigaction` is valid as zeros, and the pointers are to a local.
        unsafe {
            let mut action: libc::sigaction = zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            if action.sa_sigaction == libc::SIG_DFL {
                action.sa_sigaction = handler as *const () as usize;
                action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND | libc::SA_SIGINFO;
                libc::sigaction(signal, &action, null_mut());
            }
        }
    }
}

type Handler = extern "C" fn(c_int);

fn disposition(signal: c_int) -> libc::sighandler_t {
    // SAFETY: `sigaction` is valid as zeros, and the pointer is to a local.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

/// A signal that the program already handles or ignores is left alone.
pub fn handle_if_default(signal: c_int, handler: Handler) {
    if disposition(signal) == libc::SIG_DFL {
        // SAFETY: the handler is a function of the runtime, which stays loaded.
        unsafe { libc::signal(signal, handler as *const () as usize) };
    }
}

pub fn is_handled_by(signal: c_int, handler: Handler) -> bool {
    disposition(signal) == handler as *const () as usize
}

/// Has the system send this process the signal again and again.
pub fn repeat_every(signal: c_int, period: Duration) {
    let period =
        libc::timespec { tv_sec: period.as_secs() as i64, tv_nsec: period.subsec_nanos().into() };
    let schedule = libc::itimerspec { it_interval: period, it_value: period };
    let mut timer: c_int = 0;
    // SAFETY: the pointers are to locals. The C library's wrappers may allocate, which a handler
    // must not, so the system is called directly.
    unsafe {
        let mut event: libc::sigevent = zeroed();
        event.sigev_notify = libc::SIGEV_SIGNAL;
        event.sigev_signo = signal;
        let clock = libc::CLOCK_MONOTONIC;
        if libc::syscall(libc::SYS_timer_create, clock, &raw mut event, &raw mut timer) == 0 {
            libc::syscall(libc::SYS_timer_settime, timer, 0, &raw const schedule, 0usize);
        }
    }
}

/// Takes the signal's default action, also from within its handler.
pub fn die_of(signal: c_int) -> ! {
    // SAFETY: the pointers are to a local, and ending the process is always allowed.
    unsafe {
        let mut signals: libc::sigset_t = zeroed();
        libc::sigaddset(&mut signals, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &signals, null_mut());
        libc::raise(signal);
        // The first process of a container is immune to default actions.
        libc::_exit(128 + signal)
    }
}

/// Where this thread's handlers run, since its own stack may be full.
pub struct SpareStack(libc::stack_t);

impl SpareStack {
    pub fn install() -> Option<SpareStack> {
        const SIZE: usize = 512 << 10;
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new, and only the kernel uses it until it is dropped.
        unsafe {
            let start = libc::mmap(null_mut(), SIZE, access, kind, -1, 0);
            let stack = libc::stack_t { ss_sp: start, ss_flags: 0, ss_size: SIZE };
            (start != libc::MAP_FAILED && libc::sigaltstack(&stack, null_mut()) == 0)
                .then(|| SpareStack(stack))
        }
    }
}

impl Drop for SpareStack {
    fn drop(&mut self) {
        self.0.ss_flags = libc::SS_DISABLE;
        // SAFETY: disabling fails while the stack is in use.
        unsafe {
            if libc::sigaltstack(&self.0, null_mut()) == 0 {
                libc::munmap(self.0.ss_sp, self.0.ss_size);
            }
        }
    }
}

pub fn is_main_thread() -> bool {
    // SAFETY: these take nothing and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() }
}

pub fn die_after(seconds: u32) {
    // SAFETY: this only sets a timer.
    unsafe { libc::alarm(seconds) };
}

/// The code is the C library's or libgomp's.
pub fn is_in_system_library(address: usize) -> bool {
    // SAFETY: `dladdr` takes any address, and on success leaves a C string in the record.
    let path = unsafe {
        let mut info: libc::Dl_info = zeroed();
        if libc::dladdr(std::ptr::without_provenance(address), &mut info) == 0
            || info.dli_fname.is_null()
        {
            return false;
        }
        CStr::from_ptr(info.dli_fname).to_string_lossy()
    };
    ["/libc.so", "/libgomp.so"].iter().any(|name| path.contains(name))
}
