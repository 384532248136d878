//! A device's activity queues, which are CUDA streams, and what the host still owes to each.
//!
//! Copies pass through pinned memory. One to the device takes the host's bytes at once; one from
//! it reaches the host's variable when its queue is waited for. Freed memory is reused only once
//! every queue that was busy has caught up. The synchronous queue is the default stream.

use crate::driver::{self, Handle, call};
use crate::gpu::Gpu;
use crate::place::place;
use crate::pool::{Block, Pool};
use crate::span::Span;
use crate::{DeviceAddress, HostAddress, Result, lock};
use ferrotran_abi::offload::queue::SYNCHRONOUS;
use std::collections::BTreeMap;

/// A long copy goes in pieces, so that the host fills one while the device takes another.
const PIECE_BYTES: usize = 4 << 20;
/// Beyond either of these the host waits for the device.
const MAX_PINNED_BYTES: usize = 256 << 20;
const MAX_DEBTS: usize = 1024;

/// The runtime's own queue, for what it sends once for the use of all queues.
pub const SETUP: i32 = i32::MIN;

/// For each queue, the number of an operation.
type Marks = BTreeMap<i32, u64>;

#[derive(Default)]
struct Stream {
    handle: Handle,
    /// The last operation that it was given, and the last that is known to be complete.
    issued: u64,
    complete: u64,
    /// The last operation after which the log may have entries, and the last for which it has
    /// been replayed.
    logged: u64,
    replayed: u64,
    /// What it has been made to wait for.
    follows: Marks,
    last_kernel: Option<&'static str>,
    /// The user's own code may give it work, so it never counts as idle.
    is_lent: bool,
}

impl Stream {
    fn is_running(&self) -> bool {
        self.issued > self.complete || self.is_lent
    }
}

/// Pinned memory.
#[derive(Clone, Copy)]
struct Stage {
    address: HostAddress,
    bytes: usize,
}

enum Debt {
    Release(Stage),
    Deliver { stage: Stage, to: Span, from: DeviceAddress },
    Free(DeviceAddress),
}

#[derive(Default)]
pub struct Queues {
    streams: BTreeMap<i32, Stream>,
    operations: u64,
    /// In order, each with the operations that must be complete first.
    debts: Vec<(Vec<(i32, u64)>, Debt)>,
    stages: Pool,
    staged_bytes: usize,
    event: Handle,
}

impl Queues {
    /// The queues for which a wait has something to do, and their last operations. [`SETUP`] comes
    /// last, as a wait for another usually covers it.
    fn busy(&self) -> impl Iterator<Item = (i32, u64)> {
        let streams = self.streams.iter().rev();
        let busy =
            streams.filter(|(_, stream)| stream.is_running() || stream.logged > stream.replayed);
        busy.map(|(&id, stream)| (id, stream.issued))
    }

    pub fn cancel_deliveries(&mut self) {
        self.debts.retain(|(_, debt)| !matches!(debt, Debt::Deliver { .. }));
    }

    /// The queue that has yet to deliver some of these bytes to the host.
    pub fn delivering(&self, span: &Span) -> Option<i32> {
        self.debts.iter().find_map(|(marks, debt)| match debt {
            Debt::Deliver { to, .. } if to.start < span.end && span.start < to.end => {
                Some(marks[0].0)
            }
            _ => None,
        })
    }
}

fn copy(to: HostAddress, from: HostAddress, bytes: usize) {
    // SAFETY: one side is a stage, and the other the host's side of a copy.
    unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) };
}

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub gpu: &'a Gpu,
    pub id: i32,
}

impl Queue<'_> {
    fn other(self, id: i32) -> Self {
        Queue { id, ..self }
    }

    fn handle(self) -> Result<Handle> {
        let mut queues = lock(&self.gpu.queues);
        let stream = queues.streams.entry(self.id).or_default();
        if self.id != SYNCHRONOUS && stream.handle.0 == 0 && !stream.is_lent {
            call!(self.gpu.driver.create_stream(&mut stream.handle, driver::STREAM_NON_BLOCKING))?;
        }
        Ok(stream.handle)
    }

    /// The queue's stream, for the user's own calls of CUDA.
    pub fn lend(self) -> Result<Handle> {
        let handle = self.handle()?;
        lock(&self.gpu.queues).streams.entry(self.id).or_default().is_lent = true;
        Ok(handle)
    }

    /// Moves the queue to a stream of the user's.
    pub fn set_handle(self, handle: Handle) -> Result {
        self.complete()?;
        self.lend()?;
        lock(&self.gpu.queues).streams.entry(self.id).or_default().handle = handle;
        Ok(())
    }

    /// Gives the stream an operation, after which the host owes `debt`.
    fn issue(self, debt: Option<Debt>, operation: impl FnOnce(Handle) -> Result) -> Result {
        operation(self.handle()?)?;
        let mut queues = lock(&self.gpu.queues);
        queues.operations += 1;
        let number = queues.operations;
        queues.streams.entry(self.id).or_default().issued = number;
        queues.debts.extend(debt.map(|debt| (vec![(self.id, number)], debt)));
        Ok(())
    }

    pub fn launch(self, launch: impl FnOnce(Handle) -> Result) -> Result {
        let _launching = self.gpu.log.launches.read();
        self.issue(None, launch)?;
        lock(&self.gpu.queues).streams.entry(self.id).or_default().last_kernel = Some(place());
        Ok(())
    }

    /// Notes that the kernels on the queue may write to the log.
    pub fn note_logging(self) {
        let mut queues = lock(&self.gpu.queues);
        let stream = queues.streams.entry(self.id).or_default();
        stream.logged = stream.issued;
    }

    /// A wait as the program sees it: the queue's copies have arrived, and its output has appeared.
    pub fn complete(self) -> Result {
        let unreplayed =
            |stream: &Stream| (stream.logged > stream.replayed).then_some(stream.logged);
        let logged = lock(&self.gpu.queues).streams.get(&self.id).and_then(unreplayed);
        let Some(logged) = logged else { return self.synchronise() };
        self.gpu.wait_and_replay(self)?;
        let mut queues = lock(&self.gpu.queues);
        let stream = queues.streams.entry(self.id).or_default();
        stream.replayed = stream.replayed.max(logged);
        Ok(())
    }

    /// Waits for the stream, and pays what is then due.
    pub fn synchronise(self) -> Result {
        let mut queues = lock(&self.gpu.queues);
        let Some(stream) = queues.streams.get_mut(&self.id) else { return Ok(()) };
        if !stream.is_running() {
            return Ok(());
        }
        let (handle, kernel, mut marks) =
            (stream.handle, stream.last_kernel.take(), stream.follows.clone());
        marks.insert(self.id, stream.issued);
        // Other threads may go on using the device meanwhile.
        drop(queues);
        call!(self.gpu.driver.synchronise(handle)).map_err(|cause| match kernel {
            Some(at) if at == place() => format!("The kernel failed: {cause}"),
            Some(at) => format!("The kernel at {at}, or earlier work, failed: {cause}"),
            None => format!("The device failed: {cause}"),
        })?;
        let queues = &mut *lock(&self.gpu.queues);
        for (id, number) in marks {
            let stream = queues.streams.entry(id).or_default();
            stream.complete = stream.complete.max(number);
        }
        let is_due = |(marks, _): &mut (Vec<(i32, u64)>, Debt)| {
            marks.iter().all(|(id, number)| queues.streams[id].complete >= *number)
        };
        for (_, debt) in queues.debts.extract_if(.., is_due) {
            let stage = match debt {
                Debt::Free(address) => {
                    self.gpu.free_now(address)?;
                    continue;
                }
                Debt::Release(stage) => stage,
                Debt::Deliver { stage, to, from } => {
                    copy(to.start, stage.address, to.len());
                    self.gpu.note_delivered(from, &to);
                    stage
                }
            };
            queues.stages.give_back(stage.address as u64);
            queues.staged_bytes -= stage.bytes;
        }
        while let Some(address) = queues.stages.excess(MAX_PINNED_BYTES) {
            call!(self.gpu.driver.free_pinned(address as HostAddress))?;
        }
        Ok(())
    }

    pub fn complete_all(self) -> Result {
        let busy: Vec<_> = lock(&self.gpu.queues).busy().collect();
        busy.into_iter().try_for_each(|(id, _)| self.other(id).complete())
    }

    pub fn synchronise_all(self) -> Result {
        let busy: Vec<_> = lock(&self.gpu.queues).busy().collect();
        busy.into_iter().try_for_each(|(id, _)| self.other(id).synchronise())
    }

    /// Ends a directive: a synchronous one is complete when the next statement starts.
    pub fn settle(self) -> Result {
        if self.id == SYNCHRONOUS { self.complete() } else { Ok(()) }
    }

    /// Says whether the queue has caught up, and if so completes it.
    pub fn poll(self) -> Result<bool> {
        // SAFETY: the driver checks the handle.
        if unsafe { (self.gpu.driver.query)(self.handle()?) } == driver::NOT_READY {
            return Ok(false);
        }
        self.complete().map(|()| true)
    }

    pub fn poll_all(self) -> Result<bool> {
        let busy: Vec<_> = lock(&self.gpu.queues).busy().collect();
        busy.into_iter().try_fold(true, |all, (id, _)| Ok(self.other(id).poll()? && all))
    }

    /// Makes this queue wait for another, or for all. The synchronous one waits on the host.
    pub fn wait_for(self, other: Option<i32>) -> Result {
        let is_meant =
            |&(id, _): &(i32, u64)| other.is_none_or(|other| other == id) && id != self.id;
        let busy: Vec<_> = lock(&self.gpu.queues).busy().filter(is_meant).collect();
        busy.into_iter().try_for_each(|(id, _)| match self.id {
            SYNCHRONOUS => self.other(id).complete(),
            _ => self.follow(id),
        })
    }

    /// Makes later work on this queue wait for what another has now. The host does not wait.
    pub fn follow(self, id: i32) -> Result {
        let queues = lock(&self.gpu.queues);
        let Some(other) = queues.streams.get(&id) else { return Ok(()) };
        let followed = queues.streams.get(&self.id).and_then(|own| own.follows.get(&id));
        let may_log = other.logged > other.replayed;
        let is_followed = followed == Some(&other.issued) && !other.is_lent;
        if !may_log && (is_followed || !other.is_running()) {
            return Ok(());
        }
        drop(queues);
        self.issue(None, |stream| {
            let (driver, queues) = (self.gpu.driver, &mut *lock(&self.gpu.queues));
            if queues.event.0 == 0 {
                call!(driver.create_event(&mut queues.event, driver::EVENT_WITHOUT_TIMING))?;
            }
            let other = &queues.streams[&id];
            call!(driver.record_event(queues.event, other.handle))?;
            call!(driver.wait_for_event(stream, queues.event, 0))?;
            let marks = other.follows.clone().into_iter().chain([(id, other.issued)]);
            let follows = &mut queues.streams.entry(self.id).or_default().follows;
            for (id, number) in marks {
                follows.entry(id).and_modify(|it| *it = number.max(*it)).or_insert(number);
            }
            Ok(())
        })?;
        if may_log {
            self.note_logging();
        }
        Ok(())
    }

    /// Call before the host uses these bytes on behalf of a directive.
    pub fn await_delivery(self, span: &Span) -> Result {
        loop {
            let Some(id) = lock(&self.gpu.queues).delivering(span) else { return Ok(()) };
            self.other(id).synchronise()?;
        }
    }

    fn limit_debts(self) -> Result {
        let queues = lock(&self.gpu.queues);
        let is_full = queues.staged_bytes >= MAX_PINNED_BYTES || queues.debts.len() >= MAX_DEBTS;
        drop(queues);
        if is_full { self.synchronise_all() } else { Ok(()) }
    }

    fn stage(self, bytes: usize) -> Result<Stage> {
        self.limit_debts()?;
        let (bytes, mut queues) = (bytes.next_power_of_two().max(4096), lock(&self.gpu.queues));
        let mut address = queues.stages.take(bytes).map_or(0, |block| block.address as HostAddress);
        if address == 0 {
            call!(self.gpu.driver.allocate_pinned(&mut address, bytes, 0))?;
        }
        queues.stages.add(Block { size: bytes, address: address as u64 });
        queues.staged_bytes += bytes;
        Ok(Stage { address, bytes })
    }

    pub fn write(self, to: DeviceAddress, from: HostAddress, bytes: usize) -> Result {
        self.await_delivery(&(from..from + bytes))?;
        (0..bytes).step_by(PIECE_BYTES).try_for_each(|offset| {
            let (to, size) = (to + offset as u64, PIECE_BYTES.min(bytes - offset));
            let stage = self.stage(size)?;
            copy(stage.address, from + offset, size);
            self.issue(Some(Debt::Release(stage)), |stream| {
                call!(self.gpu.driver.write(to, stage.address, size, stream))
            })
        })
    }

    /// The host has the bytes once the queue is complete.
    pub fn start_read(self, to: HostAddress, from: DeviceAddress, bytes: usize) -> Result {
        (0..bytes).step_by(PIECE_BYTES).try_for_each(|offset| {
            let (from, size) = (from + offset as u64, PIECE_BYTES.min(bytes - offset));
            let (stage, to) = (self.stage(size)?, to + offset..to + offset + size);
            self.issue(Some(Debt::Deliver { stage, to, from }), |stream| {
                call!(self.gpu.driver.read(stage.address, from, size, stream))
            })
        })
    }

    pub fn read(self, to: HostAddress, from: DeviceAddress, bytes: usize) -> Result {
        self.start_read(to, from, bytes).and_then(|()| self.complete())
    }

    pub fn copy(self, to: DeviceAddress, from: DeviceAddress, bytes: usize) -> Result {
        self.issue(None, |stream| {
            if bytes == 0 { Ok(()) } else { call!(self.gpu.driver.copy(to, from, bytes, stream)) }
        })
    }

    pub fn fill(self, address: DeviceAddress, value: u8, bytes: usize) -> Result {
        self.issue(None, |stream| call!(self.gpu.driver.fill(address, value, bytes, stream)))
    }

    /// Frees device memory as soon as nothing that has been issued can still use it.
    pub fn free(self, address: DeviceAddress) -> Result {
        self.limit_debts()?;
        let mut queues = lock(&self.gpu.queues);
        let busy: Vec<_> =
            queues.busy().filter(|(id, number)| queues.streams[id].complete < *number).collect();
        if busy.is_empty() {
            return self.gpu.free_now(address);
        }
        queues.debts.push((busy, Debt::Free(address)));
        Ok(())
    }
}
