//! The order that streams and events put on a device's operations.
//!
//! Under the checker every operation runs when it is issued. What the program has asked for is kept
//! here, so that the checker can tell when it relies on more, such as the default stream's waits.

use crate::schedule::DEFAULT_STREAM;
use std::collections::BTreeMap;

/// For some streams, the memory's clock up to which their operations are known to be complete.
type Known = BTreeMap<usize, u64>;

#[derive(Default)]
pub(crate) struct Streams {
    /// The stream of the running operation. The default stream is 0.
    pub current: usize,
    /// What the host has waited for, which every later operation follows.
    of_host: Known,
    /// What each stream follows besides, including its own last operation.
    of_stream: BTreeMap<usize, Known>,
    events: Vec<Known>,
    /// The program is in CUDA Fortran, which promises the default stream's waits.
    pub may_rely_on_default_stream: bool,
}

fn learn(known: &mut Known, other: &Known) {
    for (&stream, &clock) in other {
        let own = known.entry(stream).or_default();
        *own = clock.max(*own);
    }
}

impl Streams {
    /// Events are numbered from 1.
    pub fn create_event(&mut self) {
        self.events.push(Known::new());
    }

    /// Notes the waits between the default stream and the blocking ones, if they are promised.
    pub fn follow_implicitly(&mut self, stream: usize, is_blocking: impl Fn(usize) -> bool) {
        if !self.may_rely_on_default_stream || !is_blocking(stream) {
            return;
        }
        let mut own = self.of_stream.remove(&stream).unwrap_or_default();
        for (&other, known) in &self.of_stream {
            if is_blocking(other) && (stream == DEFAULT_STREAM || other == DEFAULT_STREAM) {
                learn(&mut own, known);
            }
        }
        self.of_stream.insert(stream, own);
    }

    pub fn synchronise_event(&mut self, event: usize) {
        learn(&mut self.of_host, &self.events[event - 1]);
    }

    /// Ends the running operation.
    pub fn end(&mut self, clock: u64) {
        self.of_stream.entry(self.current).or_default().insert(self.current, clock);
    }

    /// Whether the running operation follows what `stream` did at `clock`.
    pub fn follows(&self, stream: usize, clock: u64) -> bool {
        let covers = |known: &Known| clock <= known.get(&stream).copied().unwrap_or(0);
        covers(&self.of_host) || self.of_stream.get(&self.current).is_some_and(covers)
    }

    pub fn synchronise(&mut self, stream: usize) {
        learn(&mut self.of_host, &self.of_stream.remove(&stream).unwrap_or_default());
    }

    pub fn record(&mut self, event: usize, stream: usize) {
        self.events[event - 1] = self.of_stream.get(&stream).cloned().unwrap_or_default();
    }

    pub fn wait(&mut self, stream: usize, event: usize) {
        learn(self.of_stream.entry(stream).or_default(), &self.events[event - 1]);
    }
}
