//! Copies between the host and a GPU. One to the device takes the host's bytes at once. One from it
//! ends in a delivery, which has reached the host's variable once its queue has been waited for.
//!
//! A section has the same gaps on both sides, and none in the pinned memory between them.

use super::delivery::{Delivery, deliver_in_stream, move_staged};
use super::packing::{self, Route};
use super::staging::{CHUNK_BYTES, Stage};
use super::streams::Mark;
use super::{MAX_PENDING, Queue, Queues};
use crate::driver::{Handle, call};
use crate::section::Section;
use crate::{DeviceAddress, Direction, HostAddress, Result, check};
use ferrotran_abi::offload::queue::SYNCHRONOUS;
use std::sync::MutexGuard;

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

    /// Waits for the bytes, but leaves the log alone.
    pub fn read(self, to: HostAddress, from: DeviceAddress, bytes: usize) -> Result {
        self.transfer_staged(Direction::Out, &(to..to + bytes).into(), from, false)?;
        self.synchronise()
    }

    /// Starts a copy of a section, whose first byte is at `device` on the other side.
    pub fn transfer(
        self,
        direction: Direction,
        section: &Section,
        device: DeviceAddress,
    ) -> Result {
        let is_long = !section.has_gaps() && section.width > CHUNK_BYTES;
        match self.id {
            // The checker must see the bytes land.
            _ if check::is_wanted() => self.transfer_staged(direction, section, device, false),
            SYNCHRONOUS if is_long => self.transfer_directly(direction, section, device),
            _ => self.transfer_staged(direction, section, device, self.id != SYNCHRONOUS),
        }
    }

    /// The driver stages the bytes itself, and overlaps the two halves, but may make the host wait.
    fn transfer_directly(
        self,
        direction: Direction,
        section: &Section,
        device: DeviceAddress,
    ) -> Result {
        self.await_delivery(section)?;
        self.gpu.enter()?;
        let (driver, stream) = (self.gpu.driver, Handle::default());
        match direction {
            Direction::In => call!(driver.write(device, section.start, section.width, stream))?,
            Direction::Out => call!(driver.read(section.start, device, section.width, stream))?,
        }
        self.issue(&mut self.state().streams, |_| Ok(())).map(drop)
    }

    fn transfer_staged(
        self,
        direction: Direction,
        section: &Section,
        device: DeviceAddress,
        is_by_stream: bool,
    ) -> Result {
        for piece in section.pieces(CHUNK_BYTES) {
            let device = device + (piece.start - section.start) as u64;
            let route = Route::new(self, piece, device)?;
            match direction {
                Direction::In => self.send(&route)?,
                Direction::Out => self.fetch(&route, is_by_stream)?,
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

    fn fetch(self, route: &Route, is_by_stream: bool) -> Result {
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
        let mut copy = self.issue_copy(&mut queues, Direction::Out, route, stage)?;
        let to = route.section.clone();
        if is_by_stream {
            let deliver = |stream| deliver_in_stream(self.gpu.driver, stream, &to, stage);
            copy = self.issue(&mut queues.streams, deliver)?;
            queues.staging.note_use(stage, copy);
        }
        queues.deliveries.push(Delivery { copy, stage, to, from: route.device, is_by_stream });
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
