//! `FERROTRAN_CHECK`: reports what is wrong with a program's use of mapped data.
//!
//! Each finding appears once for its line and variable. Any makes the exit status non-zero.

mod findings;
pub mod host;
mod unwritten;

pub use findings::{Finding, Origin, collect, collect_of_grid};

use crate::place::place;
use crate::{HostAddress, lock};
use ferrotran_abi::descriptor::Dim;
use std::collections::BTreeSet;
use std::ffi::c_int;
use std::sync::{LazyLock, Mutex};

/// The exit status of a program that has findings and would otherwise succeed.
const FOUND: c_int = 3;

/// What happened to a variable, and the likely fix.
type Kind = (&'static str, &'static str);

/// The compiler's findings, by whether the scalar is accumulated.
pub const SHARED_SCALARS: [Kind; 2] = [
    ("is a work variable that the iterations of a parallel loop share", "make it `private`"),
    (
        "is updated by the iterations of a parallel loop at once",
        "make it a `reduction`, or the update `atomic`",
    ),
];

static REPORTED: Mutex<BTreeSet<(&str, String, &str)>> = Mutex::new(BTreeSet::new());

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
    /// In quotes.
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
            format!("'{name}'")
        } else {
            format!("'{name}({})'", subscripts.join(","))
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
pub fn report(subject: &Subject, address: HostAddress, kind: Kind) {
    announce(place(), subject.name, &subject.element(address), kind, "");
}

/// Prints a finding about `shown`, unless the variable has had one of this kind at this place.
fn announce(place: &'static str, variable: &str, shown: &str, (what, fix): Kind, detail: &str) {
    let mut reported = lock(&REPORTED);
    if reported.is_empty() {
        // SAFETY: the handler is a plain function.
        unsafe { on_exit(summarise, 0) };
    }
    if reported.insert((place, variable.into(), what)) {
        let text = format!("{place}: check: {shown} {what}{detail}\n  fix: {fix}\n");
        // One write keeps the findings of MPI's ranks apart.
        eprint!("{text}");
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
