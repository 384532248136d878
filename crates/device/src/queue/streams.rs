//! Which of a device's operations are known to be complete, and which must follow which.
//!
//! Only a queue that has work has a stream here, so a program may use any number of queues.

use crate::driver::Handle;
use ferrotran_abi::offload::queue::SYNCHRONOUS;
use std::collections::{BTreeMap, VecDeque};

/// An operation and all before it on its queue. A device numbers all its operations in one series.
#[derive(Clone, Copy)]
pub struct Mark {
    pub queue: i32,
    pub operation: u64,
}

/// From its operation `from` on, a stream runs after the operation `after` of another.
struct Link {
    from: u64,
    after: u64,
}

#[derive(Default)]
pub struct Stream {
    pub handle: Handle,
    /// The last operation that it was given, and the last that is known to be complete.
    pub issued: u64,
    complete: u64,
    /// The last operation after which the log may have entries, until those have been replayed.
    pub logged: Option<u64>,
    /// What it has been made to wait for, by the other queue, oldest first.
    follows: BTreeMap<i32, VecDeque<Link>>,
    pub last_kernel: Option<&'static str>,
    /// The user's own code may give it work, so it never counts as idle.
    pub is_lent: bool,
    /// The stream is the program's own, so it stays with its queue.
    pub is_adopted: bool,
}

impl Stream {
    pub fn has_work(&self) -> bool {
        self.issued > self.complete
    }

    pub fn is_running(&self) -> bool {
        self.has_work() || self.is_lent
    }
}

#[derive(Default)]
pub struct Streams {
    pub active: BTreeMap<i32, Stream>,
    /// The streams of queues that have run out of work.
    pub spare: Vec<Handle>,
    pub last_operation: u64,
}

impl Streams {
    pub fn add(&mut self, queue: i32, handle: Handle) {
        let now = self.last_operation;
        self.active
            .insert(queue, Stream { handle, issued: now, complete: now, ..Stream::default() });
    }

    pub fn stream(&mut self, queue: i32) -> &mut Stream {
        self.active.get_mut(&queue).expect("the queue has been given a stream")
    }

    pub fn note_issued(&mut self, queue: i32) -> Mark {
        self.last_operation += 1;
        let operation = self.last_operation;
        self.stream(queue).issued = operation;
        Mark { queue, operation }
    }

    /// Records that an operation waits for another queue's.
    pub fn note_link(&mut self, waiting: Mark, awaited: Mark) {
        let links = self.stream(waiting.queue).follows.entry(awaited.queue).or_default();
        links.push_back(Link { from: waiting.operation, after: awaited.operation });
    }

    pub fn is_complete(&self, mark: Mark) -> bool {
        self.active.get(&mark.queue).is_none_or(|stream| stream.complete >= mark.operation)
    }

    /// Whether the next operation on `queue` is sure to start after `mark` is complete.
    pub fn precedes(&self, mark: Mark, queue: i32) -> bool {
        let last_link = || self.active.get(&queue)?.follows.get(&mark.queue)?.back();
        mark.queue == queue
            || self.is_complete(mark)
            || last_link().is_some_and(|link| link.after >= mark.operation)
    }

    /// The work that may still be running, of the queues that have had any since `operation`.
    pub fn running_since(&mut self, operation: u64) -> Vec<Mark> {
        let mut marks = Vec::new();
        for (&queue, stream) in &mut self.active {
            if stream.is_lent {
                self.last_operation += 1;
                stream.issued = self.last_operation;
            }
            if stream.issued > operation.max(stream.complete) {
                marks.push(Mark { queue, operation: stream.issued });
            }
        }
        marks
    }

    /// All that the operation has waited for is complete too.
    pub fn note_complete(&mut self, mark: Mark) {
        let mut marks = vec![mark];
        while let Some(Mark { queue, operation }) = marks.pop() {
            let Some(stream) = self.active.get_mut(&queue) else { continue };
            stream.complete = stream.complete.max(operation);
            stream.follows.retain(|&other, links| {
                let passed = links.partition_point(|link| link.from <= operation);
                if let Some(link) = links.drain(..passed).next_back() {
                    marks.push(Mark { queue: other, operation: link.after });
                }
                !links.is_empty()
            });
            self.release_if_idle(queue);
        }
    }

    pub fn note_replayed(&mut self, mark: Mark) {
        if let Some(stream) = self.active.get_mut(&mark.queue) {
            stream.logged.take_if(|logged| *logged <= mark.operation);
            self.release_if_idle(mark.queue);
        }
    }

    fn release_if_idle(&mut self, queue: i32) {
        let stream = self.stream(queue);
        if stream.is_running() || stream.logged.is_some() || stream.is_adopted {
            return;
        }
        let handle = stream.handle;
        self.active.remove(&queue);
        if queue != SYNCHRONOUS {
            self.spare.push(handle);
        }
    }
}
