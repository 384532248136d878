//! Signals that end a job from outside. The records written so far reach their files, and the
//! program then dies of the signal.
//!
//! A handler cannot safely touch a unit that a statement is using. It then leaves the job to the
//! end of that statement, and comes back after `PATIENCE` in case the statement does not end.

use crate::io::units::{self, Urgency};
use crate::sys::{self, signal};
use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, Ordering::SeqCst};
use std::time::Duration;

const SIGNALS: [c_int; 8] = [
    libc::SIGTERM,
    libc::SIGINT,
    libc::SIGHUP,
    libc::SIGQUIT,
    libc::SIGXCPU,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGPIPE,
];
const PATIENCE: Duration = Duration::from_secs(1);

/// The first signal to arrive, or zero.
static PENDING: AtomicI32 = AtomicI32::new(0);
/// When patience runs out, in nanoseconds of the monotonic clock.
static DEADLINE: AtomicI64 = AtomicI64::new(i64::MAX);
/// A forked child has copies of the buffers, which are not its own to write.
static OWNER: AtomicU32 = AtomicU32::new(0);

pub fn keep_records_on_signals() {
    OWNER.store(std::process::id(), SeqCst);
    SIGNALS.iter().for_each(|&number| signal::handle_if_default(number, handler));
}

extern "C" fn handler(number: c_int) {
    // A later handler may pass the signal on to the one that it replaced, and expect to survive.
    if !signal::is_handled_by(number, handler) {
        return;
    } else if std::process::id() != OWNER.load(SeqCst) {
        signal::die_of(number);
    }
    let now = sys::clock(libc::CLOCK_MONOTONIC);
    if PENDING.compare_exchange(0, number, SeqCst, SeqCst).is_ok() {
        DEADLINE.store(now + PATIENCE.as_nanos() as i64, SeqCst);
        signal::repeat_every(number, PATIENCE);
    }
    end_if_possible(if now < DEADLINE.load(SeqCst) { Urgency::CanWait } else { Urgency::Now });
}

pub fn is_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

/// Returns only if a unit is in use.
pub fn end_if_possible(urgency: Urgency) {
    units::flush_and_then(urgency, || signal::die_of(PENDING.load(SeqCst)));
}
