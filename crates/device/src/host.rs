//! The host as a device: kernels run on libgomp's threads, in the program's own memory.
//!
//! Most kernels cannot tell who runs them, and are simply divided among the threads. For the
//! others, libgomp is told the number of each team, and a team's threads are threads of its own.

use crate::lock;
use ferrotran_abi::launch::{Executor, Geometry, Header, Kernel, Request};
use std::ffi::{c_int, c_uint, c_void};
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

type Body = extern "C" fn(*const c_void);

#[link(name = "libgomp.so.1", modifiers = "+verbatim")]
unsafe extern "C" {
    fn GOMP_parallel(body: Body, data: *const c_void, threads: c_uint, flags: c_uint);
    fn GOMP_teams_reg(body: Body, data: *const c_void, teams: c_uint, limit: c_uint, flags: c_uint);
    safe fn GOMP_taskwait();
    safe fn omp_get_max_threads() -> c_int;
    safe fn omp_set_num_threads(threads: c_int);
    safe fn omp_get_num_threads() -> c_int;
    safe fn omp_get_thread_num() -> c_int;
    safe fn omp_get_team_num() -> c_int;
    safe fn omp_get_level() -> c_int;
    safe fn omp_get_active_level() -> c_int;
    safe fn omp_set_max_active_levels(levels: c_int);
}

/// Makes this thread team 0 of so many, or else the next team.
type NextTeam = extern "C" fn(least: c_uint, most: c_uint, limit: c_uint, is_first: bool) -> bool;

/// Missing before libgomp 12, and in a static program.
static NEXT_TEAM: LazyLock<Option<NextTeam>> = LazyLock::new(|| {
    // SAFETY: the name is NUL-terminated, and the routine has this type.
    unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"GOMP_teams4".as_ptr())) }
});

pub fn in_parallel_region() -> bool {
    omp_get_level() > 0
}

pub fn max_threads() -> i64 {
    omp_get_max_threads().into()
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

extern "C" fn call_closure(closure: *const c_void) {
    // SAFETY: `on_threads` and `as_teams` pass a closure that outlives their call.
    unsafe { (*closure.cast::<&dyn Fn()>())() }
}

/// Runs `body` on each thread of a new team, which has at most `threads`.
fn on_threads(threads: i64, body: &dyn Fn()) {
    // SAFETY: the function suits the data.
    unsafe { GOMP_parallel(call_closure, (&raw const body).cast(), threads as c_uint, 0) }
}

/// Runs `body` for one team after another.
fn as_teams(teams: i64, thread_limit: c_uint, body: &dyn Fn()) {
    // SAFETY: the function suits the data.
    unsafe {
        GOMP_teams_reg(call_closure, (&raw const body).cast(), teams as c_uint, thread_limit, 0)
    }
}

/// A member's part, as in OpenMP's static schedule, so that both touch the same pages.
fn share_of(all: &Range<i64>, member: i64, members: i64) -> Range<i64> {
    let count = all.end - all.start;
    let (each, spare) = (count / members, count % members);
    let first = all.start + member * each + member.min(spare);
    first..first + each + i64::from(member < spare)
}

fn share_of_this_thread(all: &Range<i64>) -> Range<i64> {
    share_of(all, omp_get_thread_num().into(), omp_get_num_threads().into())
}

/// Gives each thread of a new team its part of so many iterations.
pub fn share_among_threads(iterations: i64, body: &dyn Fn(Range<i64>)) {
    on_threads(omp_get_max_threads().into(), &|| body(share_of_this_thread(&(0..iterations))));
}

struct Job<'a> {
    kernel: &'a Kernel,
    arguments: *mut Header,
    record_words: usize,
    /// Each with the first iteration that it is for.
    records: Mutex<Vec<(i64, Vec<u128>)>>,
}

impl Job<'_> {
    fn run(&self, iterations: Range<i64>) {
        if iterations.is_empty() {
            return;
        }
        let mut record = vec![0_u128; self.record_words];
        let address = record.as_mut_ptr().cast();
        // SAFETY: the arguments are the kernel's, and the record is as large as it needs.
        unsafe {
            (self.kernel.host)(self.arguments.cast(), iterations.start, iterations.end, address)
        };
        if self.record_words > 0 {
            lock(&self.records).push((iterations.start, record));
        }
    }

    /// Merges the records in the order of the iterations, so that every run gives the same bits.
    fn finish(self) {
        let Some(finish) = self.kernel.host_finish else { return };
        let mut records = std::mem::take(&mut *lock(&self.records));
        records.sort_unstable_by_key(|(first, _)| *first);
        let joined: Vec<u128> = records.iter().flat_map(|(_, record)| record).copied().collect();
        // SAFETY: the arguments are the kernel's, and no thread is reading them any more.
        unsafe {
            (*self.arguments).records = joined.as_ptr().expose_provenance() as u64;
            (*self.arguments).gangs = records.len() as i64;
            finish(self.arguments.cast());
        }
    }
}

/// The number of gangs or teams, where that matters.
fn gangs_for(kernel: &Kernel, geometry: &Geometry, request: &Request, threads: i64) -> i64 {
    let has_one_team = geometry.asks && (kernel.is_of_one_team || kernel.is_of_threads);
    match request.gangs {
        _ if geometry.asks && kernel.is_of_one_team => 1,
        gangs @ 1.. => gangs,
        _ if has_one_team || geometry.executor == Executor::None => 1,
        _ if request.iterations > 0 => threads.min(request.iterations),
        _ => threads,
    }
}

/// Runs a kernel to its end, with the variables of a side, and returns the number of threads that it was offered.
///
/// # Safety
/// `arguments` must be those of the kernel.
pub unsafe fn launch(
    kernel: &Kernel,
    geometry: &Geometry,
    request: &Request,
    arguments: *mut Header,
    side: usize,
) -> i64 {
    let threads = i64::from(omp_get_max_threads());
    let gangs = gangs_for(kernel, geometry, request, threads);
    let record_bytes = kernel.record_bytes + request.array_bytes;
    let header = Header { gangs, record_bytes, device: side as u32, ..Header::default() };
    // SAFETY: the caller's promise.
    unsafe { arguments.write(header) };
    let record_words = (record_bytes as usize).div_ceil(size_of::<u128>());
    let job = Job { kernel, arguments, record_words, records: Mutex::default() };
    let iterations = 0..if kernel.is_of_gangs { gangs } else { request.iterations };
    let is_alone = threads == 1 || iterations.end == 1;
    let shows_teams = geometry.asks || geometry.shares_work;
    if shows_teams {
        run_teams(&job, request, iterations, gangs, geometry.asks);
    } else if is_alone {
        job.run(iterations);
    } else {
        on_threads(threads, &|| job.run(share_of_this_thread(&iterations)));
    }
    job.finish();
    if is_alone && !shows_teams { 1 } else { threads }
}

/// `asks` says that the kernel asks for the numbers of its teams or threads.
fn run_teams(job: &Job, request: &Request, iterations: Range<i64>, teams: i64, asks: bool) {
    let thread_limit = request.thread_limit.clamp(0, c_int::MAX.into()) as c_uint;
    let run_team = |team: i64| {
        let own = share_of(&iterations, team, teams);
        if asks && job.kernel.is_of_threads {
            on_threads(request.vector_length.max(0), &|| job.run(share_of_this_thread(&own)));
        } else {
            job.run(own);
        }
    };
    let threads = i64::from(omp_get_max_threads());
    // libgomp counts the threads of all running teams against one limit, which a team could see.
    if (teams == 1 || asks && thread_limit > 0) && !in_parallel_region() {
        return as_teams(teams, thread_limit, &|| run_team(omp_get_team_num().into()));
    }
    if asks && NEXT_TEAM.is_none() {
        // An older libgomp has one team number for the whole process.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = lock(&ONE_AT_A_TIME);
        return as_teams(teams, thread_limit, &|| run_team(omp_get_team_num().into()));
    }
    let number_team = |teams: i64, limit: c_uint, is_first: bool| {
        if let Some(next_team) = *NEXT_TEAM {
            next_team(teams as c_uint, teams as c_uint, limit, is_first);
        }
    };
    let threads_of_team = if in_parallel_region() { 1 } else { (threads / teams).max(1) };
    on_threads(threads.min(teams), &|| {
        let own = share_of_this_thread(&(0..teams));
        // Within a team of one, the thread is number 0 and may start threads of its own.
        on_threads(1, &|| {
            omp_set_max_active_levels(omp_get_active_level() + 1);
            omp_set_num_threads(threads_of_team as c_int);
            for team in 0..own.end {
                number_team(teams, thread_limit, team == 0);
                if own.contains(&team) {
                    run_team(team);
                }
            }
            number_team(1, 0, true);
        });
    });
}
