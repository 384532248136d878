//! The queues of OpenMP's `nowait` directives. Those that do not depend on each other get
//! different queues, so that a GPU can overlap them.

use crate::selection::{Platform, gpu_queue};
use crate::{HostAddress, Result, host, lock};
use ferrotran_abi::offload::queue::{self, DEFERRED, SYNCHRONOUS};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

/// They have the numbers just below [`DEFERRED`].
const QUEUES: i32 = 8;

/// A device's number and a queue's, as in the `device` arguments of the ABI.
type Place = i64;

pub struct Dependence {
    pub address: HostAddress,
    pub writes: bool,
}

/// Where the directives are that the next to name an address must follow.
#[derive(Default)]
struct Users {
    writer: Option<Place>,
    readers: BTreeSet<Place>,
}

struct History {
    users: BTreeMap<HostAddress, Users>,
    /// The queues that may have work.
    busy: BTreeSet<Place>,
    next_queue: i32,
}

static HISTORY: Mutex<History> =
    Mutex::new(History { users: BTreeMap::new(), busy: BTreeSet::new(), next_queue: 0 });

unsafe extern "C" {
    fn ferrotran_on_task_wait(action: extern "C" fn());
}

/// Gives the `device` argument for a directive, on a queue that follows all that it depends on.
pub fn defer(device: i64, dependences: &[Dependence]) -> Result<Place> {
    // A team's own waits are libgomp's, which knows nothing of devices.
    if host::in_parallel_region() || gpu_queue(device)?.is_none() {
        if !dependences.is_empty() {
            complete_all()?;
        }
        return Ok(queue::join(device, SYNCHRONOUS));
    }
    // SAFETY: the runtime only keeps the function, to call it.
    unsafe { ferrotran_on_task_wait(at_task_wait) };
    let number = Platform::get()?.number_in(device);
    let (place, earlier) = lock(&HISTORY).add(number, dependences);
    for other in earlier.into_iter().filter(|&other| other != place) {
        let (other_number, other_queue) = queue::split(other);
        match (gpu_queue(place)?, gpu_queue(other)?) {
            (Some(own), _) if other_number == number => own.follow(other_queue)?,
            (_, Some(other)) => other.complete()?,
            _ => {}
        }
    }
    Ok(place)
}

impl History {
    /// Chooses a directive's place, and gives it with the places of those that it depends on.
    fn add(&mut self, number: i64, dependences: &[Dependence]) -> (Place, BTreeSet<Place>) {
        let mut earlier = BTreeSet::new();
        let mut chain = None;
        for Dependence { address, writes } in dependences {
            let Some(users) = self.users.get(address) else { continue };
            earlier.extend(users.writer);
            if *writes {
                earlier.extend(&users.readers);
                chain = chain.or(users.writer.filter(|&it| queue::split(it).0 == number));
            }
        }
        // A chain of writers stays on one queue, which needs no events.
        let place = chain.unwrap_or_else(|| {
            self.next_queue = self.next_queue % QUEUES + 1;
            queue::join(number, DEFERRED - self.next_queue)
        });
        for Dependence { address, writes } in dependences {
            let users = self.users.entry(*address).or_default();
            if *writes {
                *users = Users { writer: Some(place), readers: BTreeSet::new() };
            } else {
                users.readers.insert(place);
            }
        }
        self.busy.insert(place);
        (place, earlier)
    }
}

pub fn complete_all() -> Result {
    // Another thread that waits must not get past the work that this one is waiting for.
    let busy = lock(&HISTORY).busy.clone();
    for &place in &busy {
        gpu_queue(place)?.map_or(Ok(()), |queue| queue.complete())?;
    }
    let mut history = lock(&HISTORY);
    history.busy.retain(|place| !busy.contains(place));
    if history.busy.is_empty() {
        history.users.clear();
    }
    Ok(())
}

extern "C" fn at_task_wait() {
    crate::exports::routine("taskwait", complete_all);
}
