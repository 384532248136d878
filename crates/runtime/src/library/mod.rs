//! The intrinsic procedures of [`ferrotran_abi::library`].

pub mod files;
pub mod process;
pub mod random;
pub mod time;

pub use files::with_stream;

use crate::termination;
use crate::variable::{Variable, store_integer};

/// What a procedure takes an argument as: a variable, or the value of a scalar input.
pub trait Argument: Sized {
    /// `None` if the argument is required but absent.
    fn from_variable(variable: Option<Variable>) -> Option<Self>;
}

impl Argument for Variable {
    fn from_variable(variable: Option<Variable>) -> Option<Self> {
        variable
    }
}

impl Argument for i64 {
    fn from_variable(variable: Option<Variable>) -> Option<Self> {
        variable.as_ref().map(Variable::integer)
    }
}

impl Argument for bool {
    fn from_variable(variable: Option<Variable>) -> Option<Self> {
        variable.as_ref().map(Variable::logical)
    }
}

impl<T: Argument> Argument for Option<T> {
    fn from_variable(variable: Option<Variable>) -> Option<Self> {
        Some(T::from_variable(variable))
    }
}

/// A value for an optional output argument.
pub trait Outcome {
    fn report(self, argument: Option<Variable>);
}

impl Outcome for i64 {
    fn report(self, argument: Option<Variable>) {
        if let Some(mut variable) = argument {
            variable.set_integer(self);
        }
    }
}

impl Outcome for f64 {
    fn report(self, argument: Option<Variable>) {
        if let Some(mut variable) = argument {
            variable.set_real(0, self);
        }
    }
}

impl Outcome for String {
    fn report(self, argument: Option<Variable>) {
        if let Some(mut variable) = argument {
            variable.set_string(self.as_bytes());
        }
    }
}

fn require_size(array: &Variable, size: usize, procedure: &str) {
    if array.count() < size {
        let found = array.count();
        let message = format!("{procedure} needs an array of {size} elements, but has {found}");
        termination::fail(None, &message);
    }
}

/// Defines the first elements of an integer array.
fn set_integers(array: &mut Variable, values: &[i64], procedure: &str) {
    require_size(array, values.len(), procedure);
    for (index, &value) in values.iter().enumerate() {
        store_integer(array.element_mut(index), value.into());
    }
}

/// The status that GNU's procedures give: 0 or the system's error number.
fn status_of(outcome: std::io::Result<()>) -> i64 {
    outcome.map_or_else(|error| error.raw_os_error().unwrap_or(libc::EINVAL).into(), |()| 0)
}

/// Flushes all units, so that another process sees what has been written.
fn flush_units() {
    if let Err(error) = crate::io::units::flush_all() {
        termination::fail(None, error.message());
    }
}
