//! Running jobs side by side, within the number that `make -j` allows.

use jobserver::Client;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread::{Builder, Scope};

/// Where nothing hands out jobs, other compilers may be running beside us.
const MAX_THREADS_UNASKED: usize = 8;
/// LLVM recurses on long chains of instructions. Pages that are never touched cost nothing.
const STACK_SIZE: usize = 1 << 28;

static JOBSERVER: OnceLock<Client> = OnceLock::new();

/// Connects to the jobserver of `make`, if there is one.
///
/// # Safety
/// The process has opened no file yet, which might have a number that `MAKEFLAGS` names.
pub unsafe fn find_jobserver() {
    // SAFETY: by this function's contract.
    if let Ok(client) = unsafe { Client::from_env_ext(true) }.client {
        JOBSERVER.get_or_init(|| client);
    }
}

/// The outcome of `work` for each job, in their order. The calling thread always takes part, and
/// others join it as they get leave.
pub fn map<Job: Sync, Outcome: Send + Sync>(
    jobs: &[Job],
    work: impl Fn(&Job) -> Outcome + Sync,
) -> Vec<Outcome> {
    let outcomes: Vec<OnceLock<Outcome>> = jobs.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let take_jobs = || {
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(number) else { break };
            outcomes[number].get_or_init(|| work(job));
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let others = jobs.len().min(cores).saturating_sub(1);
    std::thread::scope(|scope| {
        let Some(jobserver) = JOBSERVER.get() else {
            (0..others.min(MAX_THREADS_UNASKED - 1)).for_each(|_| start(scope, take_jobs));
            return take_jobs();
        };
        let (sender, tokens) = mpsc::channel();
        let requests = jobserver.clone().into_helper_thread(move |token| drop(sender.send(token)));
        if let Ok(requests) = &requests {
            (0..others).for_each(|_| requests.request_token());
        }
        start(scope, move || {
            for token in tokens.into_iter().flatten() {
                start(scope, move || {
                    take_jobs();
                    drop(token);
                });
            }
        });
        // Dropping the requests after this ends the wait for tokens.
        take_jobs();
    });
    outcomes.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// If the system refuses a thread, those that run do its share.
fn start<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) {
    drop(Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work));
}
