//! When the operations that streams have been given run.
//!
//! CUDA promises only that they are complete once something has waited for them. So each runs as
//! late as that allows or, with a seed, at any time and in any order that CUDA allows.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The default stream. It and the blocking streams wait for each other's earlier work.
pub const DEFAULT_STREAM: usize = 0;

/// An operation and all before it on its stream. A device numbers all operations in one series.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    stream: usize,
    operation: u64,
}

struct Pending<W> {
    operation: u64,
    /// What it waits for on other streams.
    after: Vec<Mark>,
    work: W,
}

pub struct Schedule<W> {
    /// Only the streams that have work are here.
    pending: BTreeMap<usize, VecDeque<Pending<W>>>,
    non_blocking: BTreeSet<usize>,
    last_operation: u64,
    length: usize,
    random: Option<fastrand::Rng>,
}

impl<W> Default for Schedule<W> {
    fn default() -> Self {
        Schedule::new(None)
    }
}

impl<W> Schedule<W> {
    /// A driver's queue is finite too.
    const MAX_LENGTH: usize = 1024;

    pub fn new(seed: Option<u64>) -> Self {
        Schedule {
            pending: BTreeMap::new(),
            non_blocking: BTreeSet::new(),
            last_operation: 0,
            length: 0,
            random: seed.map(fastrand::Rng::with_seed),
        }
    }

    pub fn make_non_blocking(&mut self, stream: usize) {
        self.non_blocking.insert(stream);
    }

    pub fn is_blocking(&self, stream: usize) -> bool {
        !self.non_blocking.contains(&stream)
    }

    /// All that the stream has been given so far.
    pub fn end_of(&self, stream: usize) -> Mark {
        Mark { stream, operation: self.last_operation }
    }

    pub fn is_complete(&self, mark: Mark) -> bool {
        let first = self.pending.get(&mark.stream).and_then(VecDeque::front);
        first.is_none_or(|first| first.operation > mark.operation)
    }

    /// Gives a stream an operation, which may also wait for another's.
    pub fn push(&mut self, stream: usize, awaited: Option<Mark>, work: W) -> Mark {
        let is_blocking = |stream: usize| self.is_blocking(stream);
        let is_followed = |&other: &usize| match stream {
            DEFAULT_STREAM => other != stream && is_blocking(other),
            _ => other == DEFAULT_STREAM && is_blocking(stream),
        };
        let followed = self.pending.keys().copied().filter(is_followed);
        let after = followed.map(|other| self.end_of(other)).chain(awaited).collect();
        self.last_operation += 1;
        self.length += 1;
        let pending = Pending { operation: self.last_operation, after, work };
        self.pending.entry(stream).or_default().push_back(pending);
        self.end_of(stream)
    }

    /// What keeps the first operation of a stream from running.
    fn obstacle(&self, stream: usize) -> Option<Mark> {
        self.pending[&stream][0].after.iter().copied().find(|&mark| !self.is_complete(mark))
    }

    fn take_from(&mut self, stream: usize) -> Option<W> {
        let queue = self.pending.get_mut(&stream)?;
        let first = queue.pop_front()?;
        if queue.is_empty() {
            self.pending.remove(&stream);
        }
        self.length -= 1;
        Some(first.work)
    }

    fn take_at_random(&mut self) -> Option<W> {
        let streams = self.pending.keys().copied();
        let ready: Vec<usize> = streams.filter(|&stream| self.obstacle(stream).is_none()).collect();
        let stream = self.random.as_mut()?.choice(ready)?;
        self.take_from(stream)
    }

    /// The next operation to run for someone who waits for `mark`; none once that is complete.
    pub fn take_toward(&mut self, mut mark: Mark) -> Option<W> {
        if self.is_complete(mark) {
            return None;
        } else if self.random.is_some() {
            return self.take_at_random();
        }
        while let Some(obstacle) = self.obstacle(mark.stream) {
            mark = obstacle;
        }
        self.take_from(mark.stream)
    }

    /// The oldest operation, which waits for nothing.
    pub fn take_oldest(&mut self) -> Option<W> {
        let (&stream, _) = self.pending.iter().min_by_key(|(_, queue)| queue[0].operation)?;
        self.take_from(stream)
    }

    /// An operation that runs now although nothing waits for it.
    pub fn take_unasked(&mut self) -> Option<W> {
        if self.length > Self::MAX_LENGTH {
            return self.take_oldest();
        }
        // Work must tend to pile up, or streams would seldom overlap.
        let is_due = self.random.as_mut()?.u8(..4) == 0;
        if is_due { self.take_at_random() } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(schedule: &mut Schedule<char>, stream: usize) -> String {
        let mark = schedule.end_of(stream);
        std::iter::from_fn(|| schedule.take_toward(mark)).collect()
    }

    #[test]
    fn a_wait_runs_only_what_it_needs() {
        let mut schedule = Schedule::default();
        schedule.make_non_blocking(3);
        let first = schedule.push(1, None, 'a');
        schedule.push(1, None, 'b');
        schedule.push(2, Some(first), 'c');
        schedule.push(3, None, 'd');
        assert_eq!(wait(&mut schedule, 2), "ac");
        schedule.push(DEFAULT_STREAM, None, 'e');
        schedule.push(2, None, 'f');
        assert_eq!(wait(&mut schedule, 2), "bef");
        assert_eq!(wait(&mut schedule, 3), "d");
    }

    #[test]
    fn seeds_give_every_order_that_is_allowed() {
        let order = |seed| {
            let mut schedule = Schedule::new(Some(seed));
            for (stream, work) in [(1, 'a'), (1, 'b'), (2, 'c'), (DEFAULT_STREAM, 'd')] {
                schedule.push(stream, None, work);
            }
            wait(&mut schedule, DEFAULT_STREAM)
        };
        let orders: BTreeSet<String> = (1..40).map(order).collect();
        assert_eq!(Vec::from_iter(orders), ["abcd", "acbd", "cabd"]);
    }
}
