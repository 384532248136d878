//! Which context is current on each thread. CUDA's libraries and MPI work in that one too.

use super::Gpu;
use crate::Result;
use crate::driver::{Driver, Handle, call};
use std::cell::Cell;

thread_local! {
    /// The context that the runtime has last made or found current.
    static ENTERED: Cell<usize> = const { Cell::new(0) };
    /// The one that was current before this directive entered another.
    static DISPLACED: Cell<Option<Handle>> = const { Cell::new(None) };
}

pub(super) fn enter(driver: &Driver, context: Handle) -> Result {
    ENTERED.set(context.0);
    let mut current = Handle::default();
    call!(driver.current_context(&mut current))?;
    if current.0 == context.0 {
        return Ok(());
    }
    DISPLACED.set(DISPLACED.get().or(Some(current)));
    call!(driver.enter_context(context))
}

pub fn has_changed() -> bool {
    DISPLACED.get().is_some()
}

/// Ends a directive. If it was for a GPU other than the thread's `own`, the context that it found
/// becomes current again.
pub fn restore(driver: &Driver, own: Option<&Gpu>) -> Result {
    match DISPLACED.take() {
        Some(displaced) if own.is_none_or(|own| own.context.0 != ENTERED.get()) => {
            ENTERED.set(0);
            call!(driver.enter_context(displaced))
        }
        _ => Ok(()),
    }
}

impl Gpu {
    /// Makes this the device of the calling thread's driver calls. It asks the driver, as a CUDA
    /// library may have changed that.
    pub fn enter(&self) -> Result {
        enter(self.driver, self.context)
    }

    /// Enters the device unless it is the last that this thread entered. That is enough for the
    /// table, and for queues and memory, which enter it themselves when they need the driver.
    pub fn select(&self) -> Result {
        if ENTERED.get() == self.context.0 { Ok(()) } else { self.enter() }
    }
}
