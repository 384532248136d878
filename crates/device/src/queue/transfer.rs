//! Copies between the host and a device. One to the device takes the host's bytes at once. One
//! from it is a delivery, which reaches the host's variable when its queue is waited for.
//!
//! A section has the same gaps on both sides, and none in the pinned memory between them.

use super::packing::{self, Route};
use super::staging::{CHUNK_BYTES, Stage};
use super::streams::Mark;
use super::{MAX_PENDING, Queue, Queues};
use crate::gpu::Gpu;
use crate::section::Section;
use crate::{DeviceAddress, Direction, HostAddress, Result, check};
use std::sync::MutexGuard;

pub struct Delivery {
    copy: Mark,
    stage: Stage,
    to: Section,
    from: DeviceAddress,
}

/// Moves the bytes between a section and its stage.
fn move_staged(direction: Direction, section: &Section, stage: Stage) {
    for (index, run) in section.runs().enumerate() {
        let staged = stage.address + index * section.width;
        let (from, to) = match direction {
            Direction::In => (run.start, staged),
            Direction::Out => (staged, run.start),
        };
        // SAFETY: one side is in the stage, and the other is the host's side of a copy.
        unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, run.len()) };
    }
}

impl Queues {
    /// Makes the deliveries whose copies are complete.
    pub(super) fn deliver(&mut self, gpu: &Gpu) {
        let has_arrived = |delivery: &mut Delivery| self.streams.is_complete(delivery.copy);
        for Delivery { stage, to, from, .. } in self.deliveries.extract_if(.., has_arrived) {
            move_staged(Direction::Out, &to, stage);
            if check::is_wanted() {
                for run in to.runs() {
                    gpu.note_delivered(from + (run.start - to.start) as u64, &run);
                    check::host::note_overwritten(&run);
                }
            }
        }
    }

    pub fn cancel_deliveries(&mut self) {
        self.deliveries.clear();
    }

    /// The position of the last delivery to any of these bytes.
    fn last_delivery(&self, section: &Section) -> Option<usize> {
        self.deliveries.iter().rposition(|delivery| delivery.to.meets(section))
    }

    /// Likewise, but only if it is one of `queue` to exactly these bytes. Later work on that queue
    /// may then use its stage.
    fn own_delivery(&self, section: &Section, queue: i32) -> Option<usize> {
        let position = self.last_delivery(section)?;
        let Delivery { copy, to, .. } = &self.deliveries[position];
        (copy.queue == queue && to == section).then_some(position)
    }

    /// A queue that has yet to deliver some of these bytes to the host.
    pub fn delivering(&self, section: &Section) -> Option<i32> {
        self.last_delivery(section).map(|position| self.deliveries[position].copy.queue)
    }
}

impl<'a> Queue<'a> {
    /// Call before the host uses these bytes on behalf of a directive.
    pub fn await_delivery(self, section: &Section) -> Result {
        loop {
            let Some(id) = self.state().delivering(section) else { return Ok(()) };
            self.other(id).synchronise()?;
        }
    }

    pub fn write(self, to: DeviceAddress, from: HostAddress, bytes: usize) -> Result {
        self.transfer(Direction::In, &(from..from + bytes).into(), to)
    }

    /// The host has the bytes once the queue is complete.
    pub fn start_read(self, to: HostAddress, from: DeviceAddress, bytes: usize) -> Result {
        self.transfer(Direction::Out, &(to..to + bytes).into(), from)
    }

    /// Starts a copy of a section, whose first byte is at `device` on the other side.
    pub fn transfer(
        self,
        direction: Direction,
        section: &Section,
        device: DeviceAddress,
    ) -> Result {
        for piece in section.pieces(CHUNK_BYTES) {
            let device = device + (piece.start - section.start) as u64;
            let route = Route::new(self, piece, device)?;
            match direction {
                Direction::In => self.send(&route)?,
                Direction::Out => self.fetch(&route)?,
            }
            route.finish(self)?;
        }
        Ok(())
    }

    fn send(self, route: &Route) -> Result {
        let queues = self.state();
        // Bytes that are on their way to the host go straight back. The checker must see them land.
        let (mut queues, stage) = match queues.own_delivery(&route.section, self.id) {
            Some(position) if !check::is_wanted() => {
                let stage = queues.deliveries[position].stage;
                (queues, stage)
            }
            _ => {
                drop(queues);
                self.await_delivery(&route.section)?;
                let (queues, stage) = self.new_stage(route.section.bytes())?;
                move_staged(Direction::In, &route.section, stage);
                (queues, stage)
            }
        };
        self.issue_copy(&mut queues, Direction::In, route, stage).map(drop)
    }

    fn fetch(self, route: &Route) -> Result {
        let mut queues = self.state();
        // A copy takes the place of the one before, which it would overwrite.
        let (mut queues, stage) = match queues.own_delivery(&route.section, self.id) {
            Some(position) => {
                let stage = queues.deliveries.remove(position).stage;
                (queues, stage)
            }
            None => {
                drop(queues);
                self.new_stage(route.section.bytes())?
            }
        };
        let copy = self.issue_copy(&mut queues, Direction::Out, route, stage)?;
        let to = route.section.clone();
        queues.deliveries.push(Delivery { copy, stage, to, from: route.device });
        Ok(())
    }

    /// The queues must stay locked until the stage's copy has been issued.
    fn new_stage(self, bytes: usize) -> Result<(MutexGuard<'a, Queues>, Stage)> {
        self.gpu.enter()?;
        loop {
            let mut queues = self.state();
            if queues.deliveries.len() < MAX_PENDING
                && let Some(stage) = queues.staging.take(self.gpu.driver, bytes)?
            {
                return Ok((queues, stage));
            }
            drop(queues);
            self.synchronise_all()?;
        }
    }

    fn issue_copy(
        self,
        queues: &mut Queues,
        direction: Direction,
        route: &Route,
        stage: Stage,
    ) -> Result<Mark> {
        let copy = self.issue(&mut queues.streams, |stream| {
            packing::copy(self.gpu.driver, stream, direction, route, stage.address)
        })?;
        queues.staging.note_use(stage, copy);
        Ok(copy)
    }
}
