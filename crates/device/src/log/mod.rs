//! The log in which a device's kernels leave their output, STOP statements and errors.
//!
//! All queues share it, as it is large. A wait for kernels that may have logged reads its head,
//! which nearly always says that it is empty. If not, other kernels may be writing it still, so
//! the host waits for them all before it replays the entries.

mod replay;

use crate::gpu::Gpu;
use crate::queue::{Queue, SETUP};
use crate::selection::{invalid, setting};
use crate::{DeviceAddress, Result, check, lock};
use ferrotran_abi::environment::{Entry, Log};
use replay::Statements;
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, TryLockError};

const SIZE_SETTING: &str = "FERROTRAN_OUTPUT_MB";
const DEFAULT_MEGABYTES: u64 = 64;
/// An entry refers to its statement in 32 bits.
const MAX_MEGABYTES: u64 = 16 << 10;

#[derive(Default)]
pub struct DeviceLog {
    /// Allocated for the first kernel that may use it.
    address: OnceLock<Result<DeviceAddress>>,
    /// Each launch shares this, and the thread that empties the log has it alone.
    pub launches: RwLock<()>,
    /// Held until the entries have been carried out, so that no thread's wait ends sooner.
    replaying: Mutex<()>,
}

fn capacity() -> Result<u64> {
    let Some(value) = setting(SIZE_SETTING) else { return Ok(DEFAULT_MEGABYTES << 20) };
    match value.parse::<u64>() {
        Ok(megabytes @ 1..=MAX_MEGABYTES) => Ok(megabytes << 20),
        _ => Err(invalid(SIZE_SETTING, &value, &format!("a number from 1 to {MAX_MEGABYTES}"))),
    }
}

fn write_empty_head(queue: Queue<'_>, log: DeviceAddress, capacity: u64) -> Result {
    let head = Log { capacity, ..Log::default() };
    queue.write(log, (&raw const head).expose_provenance(), size_of::<Log>())
}

fn read_head(queue: Queue<'_>, log: DeviceAddress) -> Result<Log> {
    let mut head = Log::default();
    queue.read((&raw mut head).expose_provenance(), log, size_of::<Log>()).map(|()| head)
}

impl Gpu {
    /// A kernel may use the log once its queue follows [`SETUP`].
    pub fn log_address(&self) -> Result<DeviceAddress> {
        let create = || {
            let capacity = capacity()?;
            let name = format!("the output of kernels ({SIZE_SETTING})");
            let log =
                self.allocate_for_good((Log::SIZE + capacity + Entry::SIZE) as usize, &name)?;
            write_empty_head(self.queue(SETUP), log, capacity).map(|()| log)
        };
        self.log.address.get_or_init(create).clone()
    }

    /// Waits for the queue, and carries out what has been logged by then.
    pub fn wait_and_replay(&self, queue: Queue<'_>) -> Result {
        let head = read_head(queue, self.log_address()?)?;
        let _replaying = lock(&self.log.replaying);
        if head.bytes == 0 { Ok(()) } else { self.replay() }
    }

    /// Waits for all queues as the program ends, which a replayed statement may be the cause of.
    pub fn finish(&self) -> Result {
        if matches!(self.log.replaying.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(());
        }
        self.select()?;
        // The variables may be gone.
        lock(&self.queues).cancel_deliveries();
        self.queue(SETUP).complete_all()?;
        lock(&self.timings).read(self)
    }

    fn replay(&self) -> Result {
        let (queue, log) = (self.queue(SETUP), self.log_address()?);
        let no_launches = self.log.launches.write().unwrap_or_else(PoisonError::into_inner);
        queue.synchronise_all()?;
        let head = read_head(queue, log)?;
        let bytes = head.bytes.min(head.capacity + Entry::SIZE) as usize;
        let mut words = vec![0_u64; bytes / size_of::<u64>()];
        queue.read(words.as_mut_ptr().expose_provenance(), log + Log::SIZE, bytes)?;
        if check::is_wanted() {
            let start = words.as_ptr().expose_provenance();
            check::host::note_printed(&(start..start + bytes));
        }
        let statements = Statements::read(&words, head.capacity);
        let has_overflowed = head.bytes > head.capacity;
        // A statement goes on in a later kernel if an item of its list takes a parallel loop.
        if statements.is_unfinished() && head.stopped == 0 && !has_overflowed {
            return Ok(());
        }
        // A launch follows this queue before it is issued, but may be past that point already.
        write_empty_head(queue, log, head.capacity)?;
        queue.synchronise()?;
        drop(no_launches);
        statements.run();
        if !has_overflowed {
            return Ok(());
        }
        Err(format!(
            "The output of kernels needs {} MB between two waits, and was cut off at {} MB. \
             Set {SIZE_SETTING} to raise that limit",
            head.bytes.div_ceil(1 << 20),
            head.capacity >> 20
        ))
    }
}
