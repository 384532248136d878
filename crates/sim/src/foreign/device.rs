//! One simulated GPU, and the work that its streams have yet to do.

use super::context::Handle;
use super::{invalid, with_default_floats};
use crate::schedule::{DEFAULT_STREAM, Mark, Schedule};
use crate::{Error, Memory, Module};
use std::collections::BTreeSet;
use std::ffi::c_int;
use std::time::Instant;

/// Old blocks of the pool may take this much real memory before the work that uses them must run.
const MAX_LINGERING_BYTES: u64 = 256 << 20;

type Action = Box<dyn FnOnce(&mut Device) -> Result<(), Error> + Send>;

pub struct Operation {
    stream: usize,
    /// The kernel that it runs, or null.
    function: Handle,
    action: Action,
}

/// A change to a block of the pool, which must wait for the work that may still use the block.
struct Cleanup {
    after: [Mark; 2],
    bytes: u64,
    action: Action,
}

#[derive(Default)]
pub struct Event {
    pub recorded: Mark,
    pub reached: Option<Instant>,
    pub has_timing: bool,
}

pub struct Function {
    /// An index into the device's modules.
    pub module: usize,
    pub name: String,
    /// The dynamic shared memory that it has been allowed, if it has asked.
    pub dynamic_shared_limit: Option<c_int>,
}

#[derive(Default)]
pub struct Device {
    pub number: usize,
    pub memory: Memory,
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
    /// What is to stand for the next launch if it fails.
    pub next_launch_name: Option<Handle>,
    pub events: Vec<Event>,
    pub stream_count: usize,
    pub destroyed_streams: BTreeSet<usize>,
    pub schedule: Schedule<Operation>,
    cleanups: Vec<Cleanup>,
    /// As on a GPU, one failure is the end of the context. It comes with the kernel that failed.
    pub failure: Option<(Error, Handle)>,
}

impl Device {
    pub fn new(number: usize, memory: Memory) -> Device {
        Device { number, schedule: Schedule::new(memory.seed), memory, ..Device::default() }
    }

    /// The handle of the last of so many streams, events, modules or functions.
    pub fn handle(&self, count: usize) -> Handle {
        Handle::new(self.number, count)
    }

    /// The number, from 1, of one of `count` things.
    pub fn resolve(&self, handle: Handle, count: usize, what: &str) -> Result<usize, Error> {
        match handle.parts() {
            Some((device, _)) if device != self.number => Err(Error::Request(format!(
                "a {what} of device {device} is used while device {} is current",
                self.number
            ))),
            Some((_, number)) if (1..=count).contains(&number) => Ok(number),
            _ => Err(invalid(what)),
        }
    }

    pub fn stream(&self, handle: Handle) -> Result<usize, Error> {
        if handle.is_default_stream() {
            return Ok(DEFAULT_STREAM);
        }
        let stream = self.resolve(handle, self.stream_count, "stream")?;
        if self.destroyed_streams.contains(&stream) {
            return Err(Error::Request("a stream is used after it has been destroyed".into()));
        }
        Ok(stream)
    }

    /// An index into `functions`.
    pub fn function(&self, handle: Handle) -> Result<usize, Error> {
        Ok(self.resolve(handle, self.functions.len(), "function")? - 1)
    }

    pub fn event(&self, handle: Handle) -> Result<usize, Error> {
        self.resolve(handle, self.events.len(), "event")
    }

    /// Gives a stream work. Its failure shows only at a wait.
    pub fn issue(
        &mut self,
        stream: usize,
        action: impl FnOnce(&mut Device) -> Result<(), Error> + Send + 'static,
    ) -> Result<Mark, Error> {
        self.issue_after(stream, None, Handle::NULL, Box::new(action))
    }

    pub fn issue_after(
        &mut self,
        stream: usize,
        awaited: Option<Mark>,
        function: Handle,
        action: Action,
    ) -> Result<Mark, Error> {
        let mark = self.schedule.push(stream, awaited, Operation { stream, function, action });
        // The checker compares with what the host holds now, and reasons about the order itself.
        if self.memory.is_checked {
            self.wait_for_all()?;
        }
        while let Some(operation) = self.schedule.take_unasked() {
            self.run(operation);
        }
        Ok(mark)
    }

    pub fn run(&mut self, Operation { stream, function, action }: Operation) {
        if self.failure.is_some() {
            return;
        }
        self.memory.streams.current = stream;
        self.follow_implicitly(stream);
        let outcome = with_default_floats(|| action(self)).and_then(|()| self.clean_up());
        self.failure = outcome.err().map(|error| (error, function));
        // Only the checker needs the order, and with no operation noted there is none to keep.
        if self.memory.is_checked {
            self.memory.streams.end(self.memory.clock);
        }
    }

    pub fn follow_implicitly(&mut self, stream: usize) {
        self.memory.streams.follow_implicitly(stream, |other| self.schedule.is_blocking(other));
    }

    pub fn health(&self) -> Result<(), Error> {
        self.failure.as_ref().map_or(Ok(()), |(error, _)| Err(error.clone()))
    }

    pub fn wait(&mut self, mark: Mark) -> Result<(), Error> {
        while let Some(operation) = self.schedule.take_toward(mark) {
            self.run(operation);
        }
        self.health()
    }

    pub fn wait_for_all(&mut self) -> Result<(), Error> {
        while let Some(operation) = self.schedule.take_oldest() {
            self.run(operation);
        }
        self.health()
    }

    /// Changes a block once the work that a stream has now is complete, and that of the default
    /// stream, which every user of the pool follows.
    pub fn after_work_of(
        &mut self,
        stream: usize,
        bytes: u64,
        action: impl FnOnce(&mut Device) -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        let after = [stream, DEFAULT_STREAM].map(|stream| self.schedule.end_of(stream));
        self.cleanups.push(Cleanup { after, bytes, action: Box::new(action) });
        self.clean_up()?;
        while self.cleanups.iter().map(|cleanup| cleanup.bytes).sum::<u64>() > MAX_LINGERING_BYTES
            && let Some(operation) = self.schedule.take_oldest()
        {
            self.run(operation);
        }
        Ok(())
    }

    fn clean_up(&mut self) -> Result<(), Error> {
        let is_due =
            |cleanup: &mut Cleanup| cleanup.after.iter().all(|&it| self.schedule.is_complete(it));
        let due: Vec<Cleanup> = self.cleanups.extract_if(.., is_due).collect();
        due.into_iter().try_for_each(|cleanup| (cleanup.action)(self))
    }
}
