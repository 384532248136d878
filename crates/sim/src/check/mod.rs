//! The device's side of the checker. `shadow` finds stale data in memory that is a copy of the
//! host's, `race` accesses that nothing orders, and `unwritten` follows values that nothing wrote.
//! The runtime turns the findings into messages.

mod race;
mod shadow;
mod unwritten;

pub(crate) use race::{Accessor, BLOCK_STRIDE, Conflict, Level, Moment, SparseCells};
pub use shadow::Original;
pub(crate) use shadow::Shadow;
pub(crate) use unwritten::{Origin, Traces, is_poison};

use std::collections::BTreeMap;

/// The runtime has the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub(crate) enum Kind {
    /// No fault yet: the running kernel has read bytes of this allocation that nothing wrote.
    /// Later findings refer to that by the number of their origin's source.
    Source,
    /// The host has changed the data since the device got it.
    Stale,
    /// Two threads use the same bytes, one of them writing, with nothing to order them.
    Race,
    /// Likewise in memory that is no copy of the host's; the finding has its label.
    PrivateRace,
    /// Likewise for two streams.
    Unordered,
    /// The access misses its allocation.
    Outside,
    /// A kernel has followed a host address; the finding is where that is stored.
    HostAddress,
    /// A value that nothing wrote decides a branch, or an address.
    Branch,
    Address,
}

const LABEL_BYTES: usize = 64;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Finding {
    pub kind: Kind,
    pub level: Level,
    /// Of the first access.
    pub address: u64,
    pub origin: Origin,
    /// The two accesses of a race are not iterations of one loop, so a barrier could part them.
    pub lacks_barrier: bool,
    /// Padded with NUL. It is empty for shared memory.
    pub label: [u8; LABEL_BYTES],
}

impl Finding {
    pub fn at(kind: Kind, address: u64) -> Finding {
        Finding {
            kind,
            level: Level::Lanes,
            address,
            origin: Origin::default(),
            lacks_barrier: false,
            label: [0; LABEL_BYTES],
        }
    }

    pub fn labelled(mut self, label: &str) -> Finding {
        let label = &label[..label.floor_char_boundary(LABEL_BYTES - 1)];
        self.label[..label.len()].copy_from_slice(label.as_bytes());
        self
    }
}

/// The first finding of each kind for each subject, which is a slot or a source.
#[derive(Default)]
pub(crate) struct Findings(BTreeMap<(Kind, usize), Finding>);

impl Findings {
    pub fn note(&mut self, subject: usize, kind: Kind, finding: impl FnOnce() -> Finding) {
        self.0.entry((kind, subject)).or_insert_with(finding);
    }

    /// Sources come first.
    pub fn take(&mut self) -> Option<Finding> {
        self.0.pop_first().map(|(_, finding)| finding)
    }
}
