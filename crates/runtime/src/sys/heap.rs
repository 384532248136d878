//! Where arrays lie in memory. All of it comes from the C library, so that `free` can take it back.

use ferrotran_abi::target::CACHE_LINE;
use std::ffi::c_void;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const LINE: usize = CACHE_LINE as usize;
/// Addresses this far apart compete for one set of the first cache.
const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;
/// Less data gains nothing from huge pages, as the processor remembers where its small ones are, and
/// rounding up to them would add a tenth to it.
const LEAST_FOR_HUGE_PAGES: usize = 12 * HUGE_PAGE;
/// Below this, `malloc` keeps freed blocks for each thread, and is much faster than `memalign`.
const SMALLEST_ALIGNED: usize = 2048;
/// What `malloc` puts between two blocks.
const HEADER: usize = 8;
/// From this size on, a block has a mapping of its own.
const SMALLEST_MAPPED: usize = 32 << 20;

/// False in a library of another language's program, whose heap is not ours to tune.
static OWNS_MAIN_HEAP: AtomicBool = AtomicBool::new(false);

/// Array temporaries come and go in loops. By default the C library hands their pages back each
/// time, and the system must clear them again.
pub fn keep_freed_memory() {
    OWNS_MAIN_HEAP.store(true, Relaxed);
    // SAFETY: these only set thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, SMALLEST_MAPPED as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}

#[inline]
pub fn allocate(bytes: usize) -> *mut c_void {
    match bytes {
        SMALLEST_ALIGNED..0x4000_0000_0000_0000 => allocate_large(bytes),
        // SAFETY: any size may be asked for.
        _ => unsafe { libc::malloc(bytes) },
    }
}

#[inline(never)]
fn allocate_large(bytes: usize) -> *mut c_void {
    let bytes = padded(bytes);
    let address = if bytes < SMALLEST_MAPPED { in_heap(bytes) } else { in_own_mapping(bytes) };
    if !address.is_null() && bytes >= 16 * PAGE && bytes <= *LARGEST_FOR_HUGE_PAGES {
        use_huge_pages(address.addr(), bytes);
    }
    address
}

/// A size after which the next block starts on a line too, but not at the same place in its page.
fn padded(bytes: usize) -> usize {
    const STAGGER: usize = 5 * LINE;
    let with_header = (bytes + HEADER).next_multiple_of(LINE);
    let collides = (with_header + 2 * LINE) % PAGE <= 4 * LINE;
    with_header + if collides { STAGGER } else { 0 } - HEADER
}

/// `memalign` never fits a freed block of the same size, so in a loop it would let the heap grow.
fn in_heap(bytes: usize) -> *mut c_void {
    // SAFETY: the block that is freed has just been allocated.
    unsafe {
        let address = libc::malloc(bytes);
        if address.addr().is_multiple_of(LINE) {
            return address;
        }
        libc::free(address);
        libc::memalign(LINE, bytes)
    }
}

/// Such a block starts as far into its first page as its alignment says.
fn in_own_mapping(bytes: usize) -> *mut c_void {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let alignments = (PAGE / LINE).ilog2() as usize + 1;
    // SAFETY: the alignment is a power of two.
    unsafe { libc::memalign(LINE << (COUNT.fetch_add(1, Relaxed) % alignments), bytes) }
}

/// A larger array may have been declared far beyond its use, and must not become resident whole.
static LARGEST_FOR_HUGE_PAGES: LazyLock<usize> = LazyLock::new(|| {
    if std::env::var_os("FERROTRAN_HUGE_PAGES").is_some_and(|value| value == "0") {
        return 0;
    }
    // SAFETY: it only reads a setting.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    usize::try_from(pages).unwrap_or(0) * system_page() / 8
});

/// AArch64's systems have pages of 4, 16 or 64 KB.
fn system_page() -> usize {
    // SAFETY: it only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

unsafe extern "C" {
    /// The limits of the executable's zeroed data.
    static __bss_start: u8;
    static _end: u8;
}

pub fn use_huge_pages_for_static_data() {
    let (start, end) = ((&raw const __bss_start).addr(), (&raw const _end).addr());
    if end - start >= LEAST_FOR_HUGE_PAGES && end - start <= *LARGEST_FOR_HUGE_PAGES {
        advise(start, end);
    }
}

fn use_huge_pages(start: usize, bytes: usize) {
    /// The part of the main heap that has been advised.
    static ADVISED: [AtomicUsize; 2] = [AtomicUsize::new(usize::MAX), AtomicUsize::new(0)];
    // SAFETY: an increment of 0 only asks where the main heap ends.
    let heap_end = unsafe { libc::sbrk(0) }.addr();
    // The main heap lies just below that address, and all mappings far away.
    let is_in_main_heap = heap_end.wrapping_sub(start) <= *LARGEST_FOR_HUGE_PAGES;
    if !is_in_main_heap || !OWNS_MAIN_HEAP.load(Relaxed) {
        if bytes >= LEAST_FOR_HUGE_PAGES {
            advise(start, start + bytes);
        }
        return;
    }
    // Arrays that are smaller than a huge page can share one only if it is asked for beforehand.
    let heap_start = ADVISED[0].fetch_min(start, Relaxed).min(start);
    if heap_end - heap_start >= LEAST_FOR_HUGE_PAGES
        && ADVISED[1].swap(heap_end, Relaxed) != heap_end
    {
        // SAFETY: this only sets how far the heap grows at a time.
        unsafe { libc::mallopt(libc::M_TOP_PAD, 16 * HUGE_PAGE as i32) };
        advise(heap_start, heap_end);
    }
}

/// A system without huge pages refuses, which does no harm.
fn advise(start: usize, end: usize) {
    let start = start - start % system_page();
    // SAFETY: this advice changes no byte of the memory.
    unsafe { libc::madvise(start as *mut c_void, end - start, libc::MADV_HUGEPAGE) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_arrays_start_on_lines_and_apart_within_their_pages() {
        for bytes in [1 << 16, 1 << 20, 64 << 20] {
            let blocks = [(); 4].map(|()| allocate(bytes));
            assert!(blocks.iter().all(|block| block.addr().is_multiple_of(LINE)));
            assert!(blocks.iter().any(|block| block.addr() % PAGE != blocks[0].addr() % PAGE));
            // SAFETY: each came from the C library.
            blocks.into_iter().for_each(|block| unsafe { libc::free(block) });
        }
    }

    #[test]
    fn impossible_sizes_give_null() {
        for bytes in [1 << 61, usize::MAX - 3] {
            assert!(allocate(bytes).is_null());
        }
    }
}
