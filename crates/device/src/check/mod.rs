//! `FERROTRAN_CHECK`: reports what the simulator finds wrong with the use of mapped data.
//!
//! Each finding appears once for its directive and variable. Any makes the exit status non-zero.

pub mod host;

use crate::lock;
use crate::profile::place;
use crate::selection::Device;
use std::collections::BTreeSet;
use std::ffi::c_int;
use std::sync::{LazyLock, Mutex};

/// The exit status of a program that has findings and would otherwise succeed.
const FOUND: c_int = 3;

/// The simulator's findings, from 1: what happened to the variable, and the likely fix.
const KINDS: [(&str, &str); 3] = [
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
];

static REPORTED: Mutex<BTreeSet<(&str, &str, &str)>> = Mutex::new(BTreeSet::new());

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, usize), argument: usize) -> c_int;
}

pub fn is_wanted() -> bool {
    static IS_WANTED: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("FERROTRAN_CHECK").is_some_and(|value| !value.is_empty() && value != "0")
    });
    *IS_WANTED
}

/// `offset` counts from the first mapped byte of `name`.
fn report(name: &'static str, offset: usize, bytes: usize, (what, fix): (&'static str, &str)) {
    let mut reported = lock(&REPORTED);
    if reported.is_empty() {
        // SAFETY: the handler is a plain function.
        unsafe { on_exit(summarise, 0) };
    }
    if reported.insert((place(), name, what)) {
        let element = offset / bytes + 1;
        eprintln!("{}: check: '{name}' {what}", place());
        eprintln!(
            "  first at element {element} of the mapped data, counting {bytes} bytes each\n  fix: {fix}"
        );
    }
}

/// Reports what the last kernel did.
pub fn collect(device: &Device) {
    while let Some((kind, address, bytes)) = device.gpu.finding() {
        let table = lock(&device.table);
        let Some(host) = table.host_address(address) else { continue };
        if let Some(entry) = table.containing(&(host..host)) {
            report(entry.name, host - entry.host.start, bytes, KINDS[kind - 1]);
        }
    }
}

extern "C" fn summarise(status: c_int, _: usize) {
    let count = lock(&REPORTED).len();
    eprintln!("check: {count} finding{}", if count == 1 { "" } else { "s" });
    if status == 0 {
        // SAFETY: glibc lets a handler call `exit`, and goes on with the other handlers.
        unsafe { libc::exit(FOUND) }
    }
}
