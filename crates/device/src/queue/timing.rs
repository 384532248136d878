//! The profile's times on a GPU. Events take them, so that queues keep running ahead of the host.

use super::Queue;
use crate::driver::{self, Handle, call};
use crate::gpu::Gpu;
use crate::profile::{self, Activity, Request};
use crate::{Result, lock};
use std::time::{Duration, Instant};

/// With this many times unread, the host waits for them.
const MAX_UNREAD: usize = 1024;

#[derive(Default)]
pub struct Timings {
    /// An event, and the host's time when it was reached.
    origin: Option<(Handle, Instant)>,
    /// Each with the events before and after it.
    unread: Vec<(Request, [Handle; 2])>,
    spare: Vec<Handle>,
}

impl Queue<'_> {
    fn record(self, timings: &mut Timings) -> Result<Handle> {
        let driver = self.gpu.driver;
        let mut event = timings.spare.pop().unwrap_or_default();
        self.issue(&mut self.state().streams, |stream| {
            if event.0 == 0 {
                call!(driver.create_event(&mut event, driver::EVENT_WITH_TIMING))?;
            }
            call!(driver.record_event(event, stream))
        })?;
        Ok(event)
    }

    /// Gives the queue work, and has the profile, if there is one, take its time.
    pub fn timed(self, work: impl FnOnce() -> Result<Activity>) -> Result {
        if !profile::is_wanted() {
            return work().map(drop);
        }
        let mut timings = lock(&self.gpu.timings);
        if timings.origin.is_none() {
            let event = self.record(&mut timings)?;
            call!(self.gpu.driver.wait_on_host(event))?;
            timings.origin = Some((event, Instant::now()));
        }
        let start = self.record(&mut timings)?;
        let activity = work()?;
        let end = self.record(&mut timings)?;
        timings.unread.push((activity.into(), [start, end]));
        if timings.unread.len() < MAX_UNREAD { Ok(()) } else { timings.read(self.gpu) }
    }
}

impl Timings {
    /// Waits for the times, and hands them to the profile.
    pub fn read(&mut self, gpu: &Gpu) -> Result {
        let Some((origin, origin_time)) = self.origin else { return Ok(()) };
        let between = |from: Handle, to: Handle| {
            let mut milliseconds = 0.0;
            call!(gpu.driver.elapsed_time(&mut milliseconds, from, to))
                .map(|()| Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
        };
        for (request, [start, end]) in self.unread.drain(..) {
            call!(gpu.driver.wait_on_host(end))?;
            let began = origin_time + between(origin, start)?;
            profile::record(request, began..began + between(start, end)?);
            self.spare.extend([start, end]);
        }
        Ok(())
    }
}
