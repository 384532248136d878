//! The text that this thread is compiling, so that an internal error can point to it.

use crate::Span;
use std::cell::Cell;

thread_local! {
    static IN_HAND: Cell<Span> = Cell::default();
}

impl Span {
    pub fn mark_in_hand(self) {
        if !self.is_unknown() {
            IN_HAND.set(self);
        }
    }

    /// The span last marked, which is then forgotten.
    pub fn take_in_hand() -> Span {
        IN_HAND.take()
    }
}
