//! The mapping that holds every image's coarrays.

use crate::system::{self, HUGE_PAGE, page};
use crate::{Address, Failure, Image, Result};
use std::ffi::c_void;
use std::ops::Range;

/// A quarter of the address space of x86-64. Where there is less, a smaller mapping is tried.
const LARGEST_MAPPING: usize = 1 << 45;
const SMALLEST_HEAP: usize = 16 << 20;

/// Each image has a slice: the pages of its static coarrays, and then its heap.
pub struct Memory {
    start: Address,
    count: usize,
    slice: usize,
    heap_offset: usize,
    /// Whole pages, in order, each with its offset in a slice.
    statics: Vec<(Range<Address>, usize)>,
}

/// Zeros that forked processes share, and that take memory only once they are used. The start is
/// that of a huge page.
pub fn map(bytes: usize) -> Result<Address> {
    let unreserved = libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let failure = || {
        let cause = system::last_error();
        Failure::new(format!("Cannot map {bytes} bytes of shared memory for the images: {cause}"))
    };
    let room = bytes + HUGE_PAGE;
    // SAFETY: the first call finds addresses that are free, and the others touch only those.
    unsafe {
        let private = unreserved | libc::MAP_PRIVATE;
        let free = libc::mmap(std::ptr::null_mut(), room, libc::PROT_NONE, private, -1, 0);
        if free == libc::MAP_FAILED {
            return Err(failure());
        }
        let start = (free as Address).next_multiple_of(HUGE_PAGE);
        let shared = unreserved | libc::MAP_SHARED | libc::MAP_FIXED;
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        if libc::mmap(start as *mut c_void, bytes, protection, shared, -1, 0) == libc::MAP_FAILED {
            let failure = failure();
            libc::munmap(free, room);
            return Err(failure);
        }
        // A core file would otherwise get every page of it.
        system::advise(start..start + bytes, libc::MADV_DONTDUMP);
        Ok(start)
    }
}

/// The pages that hold some byte of these, joined where they meet.
fn pages_of(coarrays: &[Range<Address>]) -> Vec<Range<Address>> {
    let mut all: Vec<_> = coarrays
        .iter()
        .map(|bytes| bytes.start / page() * page()..bytes.end.next_multiple_of(page()))
        .collect();
    all.sort_unstable_by_key(|pages| pages.start);
    all.dedup_by(|next, last| {
        let meets = next.start <= last.end;
        if meets {
            last.end = last.end.max(next.end);
        }
        meets
    });
    all
}

impl Memory {
    pub fn new(count: usize, static_coarrays: &[Range<Address>]) -> Result<Memory> {
        let mut statics = Vec::new();
        let mut end = 0;
        for pages in pages_of(static_coarrays) {
            let offset = end;
            end += pages.len();
            statics.push((pages, offset));
        }
        let heap_offset = end.next_multiple_of(HUGE_PAGE);
        // Any image may use all the machine's memory, unless a limit on addresses forbids it.
        let mut heap = system::memory_with_swap().min(addresses_allowed() / count);
        loop {
            let slice = heap_offset + heap.next_multiple_of(HUGE_PAGE);
            match map(count * slice) {
                Ok(start) => return Ok(Memory { start, count, slice, heap_offset, statics }),
                Err(failure) if heap <= SMALLEST_HEAP => return Err(failure),
                Err(_) => heap /= 2,
            }
        }
    }

    fn slice_of(&self, image: Image) -> Address {
        self.start + image * self.slice
    }

    pub fn heap_of(&self, image: Image) -> Range<Address> {
        self.slice_of(image) + self.heap_offset..self.slice_of(image + 1)
    }

    /// Moves this image's part of its slice to the place of the pages of its static coarrays. The
    /// variables that happen to lie beside them become shared too, which does no harm.
    pub fn share_statics(&self, me: Image) -> Result {
        for (pages, offset) in &self.statics {
            let copy = self.slice_of(me) + offset;
            // SAFETY: the process has one thread, so nothing changes between the copy and the switch.
            let switched = unsafe {
                // Word by word, as a sanitizer would object to `memcpy` between the variables. Pages
                // of zeros stay untouched.
                for address in pages.clone().step_by(size_of::<u64>()) {
                    if let word @ 1.. = (address as *const u64).read_volatile() {
                        ((copy + address - pages.start) as *mut u64).write(word);
                    }
                }
                // A second mapping of the same memory would be simpler, but QEMU cannot make one.
                let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
                let moved = libc::mremap(copy as _, pages.len(), pages.len(), flags, pages.start);
                // Nothing else may come to lie within the slice.
                let flags = libc::MAP_ANONYMOUS | libc::MAP_PRIVATE | libc::MAP_FIXED;
                moved != libc::MAP_FAILED
                    && libc::mmap(copy as _, pages.len(), libc::PROT_NONE, flags, -1, 0)
                        != libc::MAP_FAILED
                    && system::advise(pages.clone(), libc::MADV_DODUMP)
            };
            if !switched {
                let cause = system::last_error();
                return Err(Failure::new(format!("Cannot share the static coarrays: {cause}")));
            }
        }
        Ok(())
    }

    fn static_pages_at(&self, address: Address) -> Option<&(Range<Address>, usize)> {
        let place = self.statics.partition_point(|(pages, _)| pages.end <= address);
        self.statics.get(place).filter(|(pages, _)| pages.start <= address)
    }

    pub fn corresponding(&self, me: Image, image: Image, own: Address) -> Option<Address> {
        if self.heap_of(me).contains(&own) {
            return Some(own - self.slice_of(me) + self.slice_of(image));
        }
        self.static_pages_at(own).map(|_| own)
    }

    pub fn mapped(&self, me: Image, image: Image, bytes: Range<Address>) -> Option<Address> {
        if self.start <= bytes.start && bytes.end <= self.slice_of(self.count) {
            return Some(bytes.start);
        }
        let (pages, offset) = self.static_pages_at(bytes.start)?;
        let start = if image == me { pages.start } else { self.slice_of(image) + offset };
        (bytes.end <= pages.end).then(|| start + bytes.start - pages.start)
    }
}

/// Half of what `ulimit -v` allows, which leaves the rest to other variables.
fn addresses_allowed() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the call only fills in the structure.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    LARGEST_MAPPING.min(limit.rlim_cur as usize / 2)
}
