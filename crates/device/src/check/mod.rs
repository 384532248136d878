//! `FERROTRAN_CHECK`: reports what is wrong with a program's use of mapped data.
//!
//! Each finding appears once for its line and variable. Any makes the exit status non-zero.

pub mod host;

use crate::gpu::Gpu;
use crate::place::place;
use crate::table::Table;
use crate::{HostAddress, lock};
use ferrotran_abi::descriptor::Dim;
use std::collections::BTreeSet;
use std::ffi::c_int;
use std::sync::{LazyLock, Mutex};

/// The exit status of a program that has findings and would otherwise succeed.
const FOUND: c_int = 3;

/// What happened to a variable, and the likely fix.
type Kind = (&'static str, &'static str);

/// The simulator's findings, from 1.
const KINDS: [Kind; 6] = [
    (
        "is read by a kernel, but the host has changed it since it was sent",
        "add `update device` or `target update to` after the host's change",
    ),
    (
        "is read by a kernel, but nothing has written it on the device",
        "map it with `copyin`, `copy` or `to`, or set it on the device first",
    ),
    (
        "is written by one iteration of a parallel loop and used by another",
        "make it `private`, a `reduction` or `atomic`, or run the loop in order",
    ),
    (
        "is used here while work on another queue may still be using it",
        "add a `wait` or `depend` for that work, or use one queue for both",
    ),
    (
        "is used by a kernel, but lies outside the section that is mapped",
        "map a section that holds it, or mend the subscripts",
    ),
    (
        "holds a host address that a kernel follows",
        "map what its pointer or allocatable component points to, after the structure itself",
    ),
];

/// The compiler's findings, by whether the scalar is accumulated.
pub const SHARED_SCALARS: [Kind; 2] = [
    ("is a work variable that the iterations of a parallel loop share", "make it `private`"),
    (
        "is updated by the iterations of a parallel loop at once",
        "make it a `reduction`, or the update `atomic`",
    ),
];

static REPORTED: Mutex<BTreeSet<(&str, &str, &str)>> = Mutex::new(BTreeSet::new());

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, usize), argument: usize) -> c_int;
}

/// A variable as messages name it and its elements.
#[derive(Clone, Default)]
pub struct Subject {
    pub name: &'static str,
    /// The address of its first element.
    pub base: HostAddress,
    /// Known only when checking.
    pub dims: Vec<Dim>,
}

impl Subject {
    fn element(&self, address: HostAddress) -> String {
        // With a negative stride, the last subscript has the lowest address.
        let below = self.dims.iter().map(|dim| (dim.stride * (dim.extent - 1)).min(0)).sum::<i64>();
        let mut offset = address.wrapping_sub(self.base) as i64 - below;
        let mut axes = Vec::from_iter(self.dims.iter().enumerate());
        axes.sort_by_key(|(_, dim)| dim.stride.abs());
        let mut subscripts = vec![String::new(); axes.len()];
        for (axis, dim) in axes.into_iter().rev() {
            let steps = offset.checked_div_euclid(dim.stride.abs()).unwrap_or(0);
            offset -= steps * dim.stride.abs();
            let steps = if dim.stride < 0 { dim.extent - 1 - steps } else { steps };
            subscripts[axis] = (dim.lower + steps).to_string();
        }
        let name = self.name;
        if subscripts.is_empty() {
            name.into()
        } else {
            format!("{name}({})", subscripts.join(","))
        }
    }
}

pub fn is_wanted() -> bool {
    static IS_WANTED: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("FERROTRAN_CHECK").is_some_and(|value| !value.is_empty() && value != "0")
    });
    *IS_WANTED
}

/// `address` is the host's, of the first element concerned.
pub fn report(subject: &Subject, address: HostAddress, (what, fix): Kind) {
    let mut reported = lock(&REPORTED);
    if reported.is_empty() {
        // SAFETY: the handler is a plain function.
        unsafe { on_exit(summarise, 0) };
    }
    if reported.insert((place(), subject.name, what)) {
        let text =
            format!("{}: check: '{}' {what}\n  fix: {fix}\n", place(), subject.element(address));
        // One write keeps the findings of MPI's ranks apart.
        eprint!("{text}");
    }
}

/// Reports what the device's last operations did.
pub fn collect(gpu: &Gpu, table: &Table) {
    while let Some((kind, address)) = gpu.finding() {
        // The simulator's allocations lie far apart.
        let entries = table.entries.values().filter(|entry| !entry.parts.is_empty());
        if let Some(entry) = entries.min_by_key(|it| it.device.abs_diff(address)) {
            let host = entry.host.start.wrapping_add(address.wrapping_sub(entry.device) as usize);
            report(entry.subject_at(host), host, KINDS[kind - 1]);
        }
    }
}

extern "C" fn summarise(status: c_int, _: usize) {
    let count = lock(&REPORTED).len();
    let summary = format!("check: {count} finding{}\n", if count == 1 { "" } else { "s" });
    eprint!("{summary}");
    if status == 0 {
        // SAFETY: glibc lets a handler call `exit`, and goes on with the other handlers.
        unsafe { libc::exit(FOUND) }
    }
}
