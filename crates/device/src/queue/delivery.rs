//! The last step of a copy from the device: from pinned memory to the host's variable.
//!
//! An asynchronous queue's stream takes that step itself, as the program may wait for it through
//! CUDA. Otherwise it is taken when the queue is waited for.

use super::Queues;
use super::staging::Stage;
use super::streams::Mark;
use crate::driver::{Driver, Handle, call};
use crate::gpu::Gpu;
use crate::section::Section;
use crate::{DeviceAddress, Direction, Result, check, lock};
use std::ffi::c_void;
use std::sync::Mutex;

/// Set as the program ends, when its variables may be gone. A stream holds it while it delivers.
static IS_CANCELLED: Mutex<bool> = Mutex::new(false);

pub struct Delivery {
    /// The copy, and the delivery too if that is the stream's work.
    pub copy: Mark,
    pub stage: Stage,
    pub to: Section,
    pub from: DeviceAddress,
    pub is_by_stream: bool,
}

/// Moves the bytes between a section and its stage.
pub fn move_staged(direction: Direction, section: &Section, stage: Stage) {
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

pub fn deliver_in_stream(driver: &Driver, stream: Handle, to: &Section, stage: Stage) -> Result {
    unsafe extern "C" fn deliver(data: *const c_void) {
        // SAFETY: the box is the one below, and the driver makes this call once.
        let (to, stage) = *unsafe { Box::from_raw(data.cast::<(Section, Stage)>().cast_mut()) };
        let is_cancelled = lock(&IS_CANCELLED);
        if !*is_cancelled {
            move_staged(Direction::Out, &to, stage);
        }
    }
    let data = Box::into_raw(Box::new((to.clone(), stage)));
    call!(driver.call_in_stream(stream, deliver, data.cast()))
}

impl Queues {
    /// Ends the deliveries whose copies are complete.
    pub(super) fn deliver(&mut self, gpu: &Gpu) {
        let has_arrived = |delivery: &mut Delivery| self.streams.is_complete(delivery.copy);
        let arrived = self.deliveries.extract_if(.., has_arrived);
        for Delivery { stage, to, from, .. } in arrived.filter(|delivery| !delivery.is_by_stream) {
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
        *lock(&IS_CANCELLED) = true;
        self.deliveries.clear();
    }

    /// The position of the last delivery to any of these bytes.
    fn last_delivery(&self, section: &Section) -> Option<usize> {
        self.deliveries.iter().rposition(|delivery| delivery.to.meets(section))
    }

    /// Likewise, but only if it is one of `queue` to exactly these bytes. Later work on that queue
    /// may then use its stage.
    pub(super) fn own_delivery(&self, section: &Section, queue: i32) -> Option<usize> {
        let position = self.last_delivery(section)?;
        let Delivery { copy, to, .. } = &self.deliveries[position];
        (copy.queue == queue && to == section).then_some(position)
    }

    /// A queue that has yet to deliver some of these bytes to the host.
    pub fn delivering(&self, section: &Section) -> Option<i32> {
        self.last_delivery(section).map(|position| self.deliveries[position].copy.queue)
    }
}
