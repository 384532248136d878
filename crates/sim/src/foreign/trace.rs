//! `FERROTRAN_SIM_TRACE`: a line for each launch and, when the program ends, the totals of the
//! calls that are costly on a GPU.

use crate::{Grid, Statistics};
use std::ffi::c_int;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Off,
    Times,
    Sectors,
}

pub static LEVEL: LazyLock<Level> =
    LazyLock::new(|| match std::env::var("FERROTRAN_SIM_TRACE").as_deref() {
        Ok("1") => Level::Times,
        Ok("2") => Level::Sectors,
        _ => Level::Off,
    });

/// A total over all devices and threads.
pub struct Counter(AtomicU64);

impl Counter {
    const fn new() -> Counter {
        Counter(AtomicU64::new(0))
    }

    pub fn add(&self, count: u64) {
        self.0.fetch_add(count, Ordering::Relaxed);
    }
}

pub static MODULES: Counter = Counter::new();
pub static LINKS: Counter = Counter::new();
static LAUNCHES: Counter = Counter::new();
/// The times that the host has waited for a stream.
pub static WAITS: Counter = Counter::new();
/// In any direction; filling memory counts too.
pub static COPIES: Counter = Counter::new();
/// Of device memory and of pinned memory.
pub static ALLOCATIONS: Counter = Counter::new();
/// By kernels, from the device's heap.
static MALLOCS: Counter = Counter::new();

unsafe extern "C" {
    fn atexit(handler: extern "C" fn()) -> c_int;
}

pub fn report_totals_at_exit() {
    extern "C" fn report() {
        let [launches, waits, copies, allocations, mallocs, modules, links] =
            [&LAUNCHES, &WAITS, &COPIES, &ALLOCATIONS, &MALLOCS, &MODULES, &LINKS]
                .map(|counter| counter.0.load(Ordering::Relaxed));
        print(format!(
            "total: {launches} launches, {waits} waits, {copies} copies, \
             {allocations} allocations, {mallocs} mallocs, {modules} modules, {links} links"
        ));
    }
    if *LEVEL != Level::Off {
        // SAFETY: the handler is a plain function.
        unsafe { atexit(report) };
    }
}

pub fn launched(kernel: &str, grid: Grid, statistics: Statistics, time: Duration) {
    let Statistics { thread_instructions, sectors, fewest_sectors, mallocs, .. } = statistics;
    LAUNCHES.add(1);
    MALLOCS.add(mallocs);
    let cost = match *LEVEL {
        Level::Off => return,
        Level::Times => format!("{} us", time.as_micros()),
        Level::Sectors => format!("{sectors} sectors, {fewest_sectors} needed"),
    };
    let Grid { blocks, threads, .. } = grid;
    print(format!(
        "{kernel}: {blocks:?} blocks of {threads:?} threads, {thread_instructions} instructions, {cost}"
    ));
}

/// One write keeps the lines of MPI's ranks apart.
fn print(text: String) {
    let line = format!("sim: {text}\n");
    eprint!("{line}");
}
