//! What a program says when a signal kills it, and the calls that led to any error.

use crate::io::units;
use crate::sys::signal::{self, Fault};
use ferrotran_abi::mangling;
use std::cell::{Cell, OnceCell};
use std::ffi::c_int;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const SIGNALS: [c_int; 5] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGABRT];
const MAX_FRAMES: usize = 32;
/// How far below the stack pointer code may reach, as when one instruction both saves and pushes.
const RED_ZONE: usize = 1024;
/// Reading line tables allocates, which waits for ever if the crash was within `malloc`.
const BACKTRACE_SECONDS: u32 = 20;

static IS_REPORTING: AtomicBool = AtomicBool::new(false);
static SHOWS_BACKTRACES: AtomicBool = AtomicBool::new(true);

thread_local! {
    /// An address near the start of this thread's stack, once it is watched.
    static STACK_TOP: Cell<usize> = const { Cell::new(0) };
    static SPARE_STACK: OnceCell<Option<signal::SpareStack>> = const { OnceCell::new() };
}

/// Saves buffered output and says what happened if the program crashes.
pub fn report_crashes() {
    IS_REPORTING.store(true, Relaxed);
    watch_thread();
    signal::before_default_action(&SIGNALS, report);
}

/// Lets this thread report that its stack has overflowed.
pub fn watch_thread() {
    if STACK_TOP.get() == 0 && IS_REPORTING.load(Relaxed) {
        let here = 0u8;
        STACK_TOP.set((&raw const here).addr());
        SPARE_STACK.with(|stack| _ = stack.get_or_init(signal::SpareStack::install));
    }
}

/// Most AArch64 processors cannot, and a run that then ends well must not pass for a checked one.
pub fn enable_traps(exceptions: c_int) {
    unsafe extern "C" {
        safe fn feenableexcept(exceptions: c_int) -> c_int;
    }
    if feenableexcept(exceptions) < 0 {
        crate::sys::write_error(
            b"Fortran runtime warning: -ffpe-trap has no effect, as this processor cannot trap\n",
        );
    }
}

pub fn omit_backtraces() {
    SHOWS_BACKTRACES.store(false, Relaxed);
}

fn describe(fault: &Fault) -> &'static str {
    // Everything between the stack pointer and the top of the stack should be there.
    let stack = fault.stack_pointer.saturating_sub(RED_ZONE)..STACK_TOP.get();
    let is_overflow = fault.code > 0 && stack.contains(&fault.address);
    // The codes of SIGFPE are those of <bits/siginfo-consts.h>.
    match (fault.signal, fault.code) {
        (libc::SIGSEGV, _) if is_overflow && signal::is_main_thread() => {
            "SIGSEGV: stack overflow\nLook for endless recursion, or make large local arrays \
             allocatable, or raise the limit with `ulimit -s`."
        }
        (libc::SIGSEGV, _) if is_overflow => {
            "SIGSEGV: stack overflow in a thread\nLook for endless recursion, or make large \
             private arrays allocatable, or raise the limit, as with OMP_STACKSIZE=512M."
        }
        (libc::SIGSEGV, _) => {
            "SIGSEGV: invalid memory reference\nCompiling with `-g -fcheck=all` may show the cause."
        }
        (libc::SIGBUS, _) => "SIGBUS: access to an undefined part of a memory object",
        (libc::SIGFPE, 1) => "SIGFPE: integer division by zero",
        (libc::SIGFPE, 3) => "SIGFPE: floating-point division by zero",
        (libc::SIGFPE, 4) => "SIGFPE: floating-point overflow",
        (libc::SIGFPE, 5) => "SIGFPE: floating-point underflow",
        (libc::SIGFPE, 6) => "SIGFPE: inexact floating-point result",
        (libc::SIGFPE, 7) => "SIGFPE: invalid floating-point operation",
        (libc::SIGFPE, _) => "SIGFPE: erroneous arithmetic operation",
        (libc::SIGILL, _) => "SIGILL: illegal instruction",
        _ => "SIGABRT: process abort",
    }
}

fn report(fault: &Fault) {
    units::flush_and_then(units::Urgency::Now, || {});
    // In one piece, as other images may be crashing too, and without allocating.
    let mut text = std::io::Cursor::new([0; 512]);
    _ = writeln!(text, "\nProgram{} received signal {}", crate::image::mention(), describe(fault));
    crate::sys::write_error(&text.get_ref()[..text.position() as usize]);
    if SHOWS_BACKTRACES.load(Relaxed) {
        signal::die_after(BACKTRACE_SECONDS);
        print(&calls(Some(fault.instruction)));
    }
}

/// After a run-time error, whose message has its line; so this adds nothing without `-g`.
pub fn show_callers() {
    if SHOWS_BACKTRACES.load(Relaxed)
        && let calls = calls(None)
        && calls.iter().any(|call| call.place.is_some())
    {
        print(&calls);
    }
}

/// The intrinsic BACKTRACE.
pub fn show_backtrace() {
    print(&calls(None));
}

#[derive(PartialEq)]
struct Call {
    procedure: String,
    place: Option<String>,
}

/// The user's active procedures, innermost first, from the instruction at fault if there is one.
fn calls(fault: Option<usize>) -> Vec<Call> {
    let mut addresses = Vec::new();
    backtrace::trace(|frame| {
        let address = frame.ip().addr();
        if Some(address) == fault && addresses.is_empty() {
            // The others are return addresses, for which the byte before is looked up.
            addresses.push(address + 1);
        } else if fault.is_none() || !addresses.is_empty() {
            addresses.push(address);
        }
        addresses.len() < 2 * MAX_FRAMES
    });
    let mut calls = Vec::new();
    for address in addresses.into_iter().filter(|&it| !signal::is_in_system_library(it)) {
        backtrace::resolve(std::ptr::without_provenance_mut(address), |symbol| {
            let Some(procedure) = symbol.name().and_then(|it| users_name(it.as_str()?)) else {
                return;
            };
            let place = symbol.filename().zip(symbol.lineno().filter(|&line| line > 0));
            let place = place.map(|(file, line)| format!("{}:{line}", file.display()));
            calls.push(Call { procedure, place });
        });
    }
    calls.pop_if(|call| call.procedure == "main");
    calls
}

/// Nothing for the runtime's own functions.
fn users_name(symbol: &str) -> Option<String> {
    let is_ours = ["ferrotran_", "_ZN", "_R"].iter().any(|start| symbol.starts_with(start));
    let symbol = mangling::without_version(symbol);
    match symbol {
        _ if is_ours || symbol == "_start" => None,
        mangling::MAIN_PROGRAM => Some("the main program".into()),
        _ => Some(mangling::demangled(symbol).into()),
    }
}

fn print(calls: &[Call]) {
    let mut text = String::from(if calls.is_empty() { "" } else { "\nBacktrace:\n" });
    for equal in calls.chunk_by(|a, b| a == b).take(MAX_FRAMES) {
        let Call { procedure, place } = &equal[0];
        let place = place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        let again = if equal.len() > 1 { ", repeatedly" } else { "" };
        text += &format!("  in {procedure}{place}{again}\n");
    }
    crate::sys::write_error(text.as_bytes());
}
