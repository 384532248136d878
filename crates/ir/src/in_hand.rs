//! The op or function that this thread is working on, so that an internal error can point to it.

use crate::Location;
use std::cell::Cell;

thread_local! {
    static IN_HAND: Cell<Location> = Cell::default();
}

impl Location {
    pub fn mark_in_hand(self) {
        if self.line != 0 {
            IN_HAND.set(self);
        }
    }

    /// The location last marked, which is then forgotten.
    pub fn take_in_hand() -> Location {
        IN_HAND.take()
    }
}
