//! The host as a device: kernels run on libgomp's threads, in the program's own memory.

use ferrotran_abi::offload::Kernel;
use std::ffi::{c_int, c_uint, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};

#[link(name = "libgomp.so.1", modifiers = "+verbatim")]
unsafe extern "C" {
    fn GOMP_parallel(body: extern "C" fn(&Share), share: &Share, threads: c_uint, flags: c_uint);
    safe fn GOMP_taskwait();
    safe fn omp_get_max_threads() -> c_int;
    safe fn omp_get_num_threads() -> c_int;
    safe fn omp_get_thread_num() -> c_int;
    safe fn omp_get_level() -> c_int;
}

#[repr(C)]
struct Job {
    kernel: Kernel,
    arguments: *const c_void,
    iterations: i64,
    records: *mut u8,
    may_call: bool,
    /// How many threads had work. The team may be smaller than asked for, as when nested.
    workers: AtomicUsize,
}

/// Some of a job's iterations, and the record for their results.
#[repr(C)]
struct Share<'a> {
    job: &'a Job,
    first: i64,
    end: i64,
    record: *mut u8,
}

pub fn in_parallel_region() -> bool {
    omp_get_level() > 0
}

pub fn wait_for_tasks() {
    GOMP_taskwait();
}

/// The free and the total bytes.
pub fn memory() -> (usize, usize) {
    // SAFETY: `sysconf` takes any name.
    let value = |name| unsafe { libc::sysconf(name) }.max(0) as usize;
    let page = value(libc::_SC_PAGESIZE);
    (value(libc::_SC_AVPHYS_PAGES) * page, value(libc::_SC_PHYS_PAGES) * page)
}

/// Splits the iterations as OpenMP's static schedule does, so that both touch the same pages.
extern "C" fn split(&Share { job, .. }: &Share) {
    let (thread, threads) = (i64::from(omp_get_thread_num()), i64::from(omp_get_num_threads()));
    let (each, spare) = (job.iterations / threads, job.iterations % threads);
    let first = thread * each + thread.min(spare);
    let end = first + each + i64::from(thread < spare);
    if thread == 0 {
        job.workers.store(threads.min(job.iterations) as usize, Ordering::Relaxed);
    }
    if first < end {
        let record = job.records.wrapping_add((thread * job.kernel.record_bytes) as usize);
        let share = Share { job, first, end, record };
        if job.may_call && threads > 1 {
            // As on a GPU, the OpenMP constructs of its callees must see a team of one.
            // SAFETY: the share outlives the region.
            unsafe { GOMP_parallel(run, &share, 1, 0) };
        } else {
            run(&share);
        }
    }
}

extern "C" fn run(&Share { job, first, end, record }: &Share) {
    // SAFETY: the arguments are the kernel's, and each share has a record of its own.
    unsafe { (job.kernel.host)(job.arguments, first, end, record.cast()) };
}

/// Runs a kernel to its end, leaves its records in `records`, and returns their number.
pub fn launch(
    kernel: &Kernel,
    arguments: &mut [u8],
    iterations: i64,
    may_call: bool,
    records: &mut Vec<u128>,
) -> usize {
    let threads = if iterations > 1 { omp_get_max_threads() as usize } else { 1 };
    records.resize((threads * kernel.record_bytes as usize).div_ceil(size_of::<u128>()), 0);
    let records = records.as_mut_ptr().cast::<u8>();
    arguments[..8].copy_from_slice(&records.expose_provenance().to_ne_bytes());
    let arguments = arguments.as_ptr().cast();
    if threads == 1 && !in_parallel_region() {
        // SAFETY: the arguments are the kernel's, and there is room for one record.
        unsafe { (kernel.host)(arguments, 0, iterations.max(1), records.cast()) };
        return 1;
    }
    let iterations = iterations.max(1);
    let job = Job { kernel: *kernel, arguments, iterations, records, may_call, workers: 0.into() };
    // SAFETY: the job outlives the region, whose team has at most `threads` threads.
    unsafe {
        GOMP_parallel(
            split,
            &Share { job: &job, first: 0, end: iterations, record: records },
            threads as c_uint,
            0,
        )
    };
    job.workers.into_inner()
}
