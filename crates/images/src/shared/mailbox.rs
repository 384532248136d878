//! Messages between images in shared memory, and waiting for them.
//!
//! A counter has one writer, which releases what came before it; its reader acquires that. An image
//! that has waited for long sleeps on its bell. It counts itself as a sleeper before it looks a last
//! time, and whoever gives it news looks for sleepers afterwards. A full fence stands between the
//! two steps on both sides, so one of them sees the other.

use super::memory;
use crate::{Address, Image, Result, system};
use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU8, AtomicU32, AtomicUsize, fence};
use std::time::{Duration, Instant};

const RING: usize = 64 << 10;
/// A large message goes in pieces, so that its reader can start on them.
const PIECE: usize = RING / 4;
/// An image with a core of its own polls for a few times as long as it would take to wake.
const PATIENCE: Duration = Duration::from_micros(200);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Stopped = 1,
    /// It has begun error termination, and has said why.
    Erred,
}

/// What all may know of one image.
#[repr(C, align(128))]
pub struct Desk {
    pub process: AtomicI32,
    pub is_in_atomic: AtomicBool,
    /// Zero while it runs.
    state: AtomicU8,
    sleepers: AtomicU32,
    bell: AtomicU32,
}

impl Desk {
    pub fn is(&self, state: State) -> bool {
        self.state.load(Acquire) == state as u8
    }
}

/// On a pair of cache lines of its own, as processors fetch them in pairs.
#[repr(C, align(128))]
struct Counter(AtomicUsize);

/// From one image to another.
#[repr(C)]
struct Channel {
    signals_given: Counter,
    signals_taken: Counter,
    written: Counter,
    read: Counter,
    /// Non-zero while the writer waits for room, so that the reader wakes it for nothing else.
    is_full: Counter,
    ring: UnsafeCell<[u8; RING]>,
}

impl Channel {
    /// Where the byte of this number lies, and how many follow it before the ring wraps.
    fn at(&self, number: usize) -> (*mut u8, usize) {
        (self.ring.get().cast::<u8>().wrapping_add(number % RING), RING - number % RING)
    }
}

/// The desks of all images, and then the channels of all pairs.
pub struct Mailboxes {
    start: Address,
    count: usize,
    me: Image,
    /// There are more images than cores, so to poll would keep another from its work.
    pub is_crowded: bool,
    /// How many waits in a row have ended in sleep.
    long_waits: AtomicU32,
}

impl Mailboxes {
    pub fn new(count: usize) -> Result<Mailboxes> {
        let start = memory::map(count * size_of::<Desk>() + count * count * size_of::<Channel>())?;
        Ok(Mailboxes {
            start,
            count,
            me: 0,
            is_crowded: count > system::cores(),
            long_waits: 0.into(),
        })
    }

    pub fn open(&mut self, me: Image) {
        self.me = me;
        self.desk(me).process.store(std::process::id() as i32, Release);
    }

    pub fn desk(&self, image: Image) -> &Desk {
        assert!(image < self.count);
        // SAFETY: the mapping has this desk for good, and zeros are a valid one.
        unsafe { &*(self.start as *const Desk).add(image) }
    }

    fn channel(&self, from: Image, to: Image) -> &Channel {
        assert!(from < self.count && to < self.count);
        let channels = (self.start + self.count * size_of::<Desk>()) as *const Channel;
        // SAFETY: the mapping has this channel for good, and zeros are a valid one.
        unsafe { &*channels.add(from * self.count + to) }
    }

    pub fn has_stopped(&self, image: Image) -> bool {
        self.desk(image).is(State::Stopped)
    }

    pub fn announce(&self, state: State) {
        self.desk(self.me).state.store(state as u8, Release);
        (0..self.count).for_each(|image| self.wake(image));
    }

    pub fn wake(&self, image: Image) {
        let desk = self.desk(image);
        fence(SeqCst);
        if desk.sleepers.load(Relaxed) != 0 {
            desk.bell.fetch_add(1, Release);
            futex(&desk.bell, libc::FUTEX_WAKE, i32::MAX as u32);
        }
    }

    pub fn wait_until(&self, mut condition: impl FnMut() -> bool) {
        if condition() || !self.is_crowded && self.poll(&mut condition) {
            return;
        }
        let desk = self.desk(self.me);
        desk.sleepers.fetch_add(1, Relaxed);
        loop {
            let rings = desk.bell.load(Acquire);
            fence(SeqCst);
            if condition() {
                break;
            }
            futex(&desk.bell, libc::FUTEX_WAIT, rings);
        }
        desk.sleepers.fetch_sub(1, Relaxed);
    }

    /// False if patience runs out first. Where that keeps happening, the other image is probably
    /// waiting for this very core, so this one polls only now and then, to see if that has changed.
    fn poll(&self, condition: &mut impl FnMut() -> bool) -> bool {
        const WAITS_TO_GIVE_UP: u32 = 4;
        const WAITS_BETWEEN_TRIES: u32 = 64;
        let long_waits = self.long_waits.load(Relaxed);
        let tries = long_waits < WAITS_TO_GIVE_UP || long_waits.is_multiple_of(WAITS_BETWEEN_TRIES);
        let has_come = tries && poll_patiently(condition);
        self.long_waits.store(if has_come { 0 } else { long_waits.wrapping_add(1) }, Relaxed);
        has_come
    }

    /// Waits for another image to move a counter on from `old`. `None` if it stops instead.
    fn await_change(&self, image: Image, counter: &Counter, old: usize) -> Option<usize> {
        self.wait_until(|| counter.0.load(Acquire) != old || self.has_stopped(image));
        Some(counter.0.load(Acquire)).filter(|&new| new != old)
    }

    pub fn signal(&self, to: Image) {
        self.channel(self.me, to).signals_given.0.fetch_add(1, Release);
        self.wake(to);
    }

    pub fn await_signal(&self, from: Image) -> bool {
        let channel = self.channel(from, self.me);
        let taken = channel.signals_taken.0.load(Relaxed);
        let has_come = self.await_change(from, &channel.signals_given, taken).is_some();
        channel.signals_taken.0.store(taken + usize::from(has_come), Relaxed);
        has_come
    }

    pub fn send(&self, to: Image, mut bytes: &[u8]) {
        let channel = self.channel(self.me, to);
        let mut written = channel.written.0.load(Relaxed);
        while !bytes.is_empty() {
            let when_full = written.wrapping_sub(RING);
            let mut read = channel.read.0.load(Acquire);
            if read == when_full {
                channel.is_full.0.store(1, Relaxed);
                let Some(later) = self.await_change(to, &channel.read, read) else { return };
                channel.is_full.0.store(0, Relaxed);
                read = later;
            }
            let (place, before_end) = channel.at(written);
            let count = bytes.len().min(RING - (written - read)).min(before_end).min(PIECE);
            // SAFETY: the reader has finished with these bytes of the ring.
            unsafe { place.copy_from_nonoverlapping(bytes.as_ptr(), count) };
            bytes = &bytes[count..];
            written += count;
            channel.written.0.store(written, Release);
            self.wake(to);
        }
    }

    pub fn receive(&self, from: Image, mut bytes: &mut [u8]) -> bool {
        let channel = self.channel(from, self.me);
        let mut read = channel.read.0.load(Relaxed);
        while !bytes.is_empty() {
            let Some(written) = self.await_change(from, &channel.written, read) else {
                return false;
            };
            let (place, before_end) = channel.at(read);
            let count = bytes.len().min(written - read).min(before_end).min(PIECE);
            // SAFETY: the writer has finished with these bytes of the ring.
            unsafe { place.copy_to_nonoverlapping(bytes.as_mut_ptr(), count) };
            bytes = &mut bytes[count..];
            read += count;
            channel.read.0.store(read, Release);
            fence(SeqCst);
            if channel.is_full.0.load(Relaxed) != 0 {
                self.wake(from);
            }
        }
        true
    }
}

fn poll_patiently(condition: &mut impl FnMut() -> bool) -> bool {
    const POLLS_PER_CLOCK: usize = 64;
    let mut start = None;
    loop {
        for _ in 0..POLLS_PER_CLOCK {
            std::hint::spin_loop();
            if condition() {
                return true;
            }
        }
        if start.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return false;
        }
    }
}

fn futex(word: &AtomicU32, operation: i32, value: u32) {
    let forever = std::ptr::null::<libc::timespec>();
    // SAFETY: the word is valid. A wait that ends early only leads to another look.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, forever) };
}
