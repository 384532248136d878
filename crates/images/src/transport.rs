//! What images need of the medium between them.

use crate::section::Section;
use crate::{Address, Image, Result};
use ferrotran_abi::images::AtomicOperation;
use std::ops::Range;
use std::sync::atomic::{AtomicI32, AtomicI64, Ordering::SeqCst};

/// An address that comes with an image is one in that image's own process.
pub trait Transport: Send + Sync {
    /// Where another image has the data that corresponds to this one's, if it is a coarray's.
    fn corresponding(&self, image: Image, own: Address) -> Option<Address>;
    /// Where this image can load and store the start of those bytes, if it can reach them all.
    fn mapped(&self, image: Image, bytes: Range<Address>) -> Option<Address>;
    /// Bounds the bytes that one transfer may touch together with this one.
    fn neighbourhood(&self, image: Image, address: Address) -> Range<Address>;
    /// A transfer is complete when it returns.
    fn get(&self, image: Image, section: &Section, packed: &mut [u8]) -> Result;
    fn put(&self, image: Image, section: &Section, packed: &[u8]) -> Result;
    /// Gives the old value.
    fn atomic(&self, image: Image, address: Address, change: Atomic) -> Result<i64>;
    /// What the medium needs at the boundary of a segment, beyond the processor's fence.
    fn fence(&self);

    /// Adds to the stream of bytes from this image to another, unless that has stopped.
    fn send(&self, to: Image, bytes: &[u8]);
    /// False if the other image stopped without sending them.
    fn receive(&self, from: Image, bytes: &mut [u8]) -> bool;
    /// Signals are counted, apart from the stream.
    fn signal(&self, to: Image);
    /// False if the other image stopped without giving it.
    fn await_signal(&self, from: Image) -> bool;
    fn has_stopped(&self, image: Image) -> bool;
    /// Whoever makes the condition true must then [`Self::wake`] this image.
    fn wait_until(&self, condition: &mut dyn FnMut() -> bool);
    fn wake(&self, image: Image);
    /// The program is polling, so the other images must get their turn.
    fn give_way(&self);

    /// Room for coarrays of at least this size, at one offset on all these images, which all ask.
    fn add_memory(&self, members: &[Image], bytes: usize) -> Option<Range<Address>>;
    /// All the images that added it do this. Memory that was there from the start stays.
    fn remove_memory(&self, start: Address);
    /// These bytes are about to hold a coarray, or hold one no longer.
    fn advise(&self, bytes: Range<Address>, is_used: bool);

    /// Normal termination, which returns once all images have stopped.
    fn stop(&self);
    /// Error termination, whose cause has been reported. The process then exits with this status.
    fn abort(&self, status: i32);
}

#[derive(Clone, Copy)]
pub struct Atomic {
    /// 4 or 8.
    pub bytes: usize,
    pub operation: AtomicOperation,
    pub value: i64,
    pub expected: i64,
}

impl Atomic {
    /// On the count of an event.
    pub fn of_word(operation: AtomicOperation, value: i64) -> Atomic {
        Atomic { bytes: 8, operation, value, expected: 0 }
    }

    /// # Safety
    /// The address must be that of an aligned integer of this size, in this process.
    pub unsafe fn apply(self, address: Address) -> i64 {
        macro_rules! on {
            ($atomic:ident, $integer:ident) => {{
                // SAFETY: the caller's promise.
                let atom = unsafe { $atomic::from_ptr(address as *mut $integer) };
                let value = self.value as $integer;
                i64::from(match self.operation {
                    AtomicOperation::Read => atom.load(SeqCst),
                    AtomicOperation::Write => atom.swap(value, SeqCst),
                    AtomicOperation::Add => atom.fetch_add(value, SeqCst),
                    AtomicOperation::And => atom.fetch_and(value, SeqCst),
                    AtomicOperation::Or => atom.fetch_or(value, SeqCst),
                    AtomicOperation::Xor => atom.fetch_xor(value, SeqCst),
                    AtomicOperation::CompareAndSwap => atom
                        .compare_exchange(self.expected as $integer, value, SeqCst, SeqCst)
                        .unwrap_or_else(|old| old),
                })
            }};
        }
        if self.bytes == 4 { on!(AtomicI32, i32) } else { on!(AtomicI64, i64) }
    }
}
