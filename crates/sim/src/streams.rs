//! The order that streams and events put on a device's operations.
//!
//! Every operation runs when it is issued. What a GPU would have guaranteed is kept here, so that
//! the checker can tell when a program relies on more.

/// For each stream, the memory's clock up to which its operations are known to be complete.
pub(crate) type Known = Vec<u64>;

#[derive(Default)]
pub(crate) struct Streams {
    /// The stream of the running operation. The default stream is 0.
    pub current: usize,
    /// By stream; each includes its own last operation.
    known: Vec<Known>,
    of_host: Known,
    events: Vec<Known>,
}

fn learn(known: &mut Known, other: &Known) {
    known.resize(known.len().max(other.len()), 0);
    known.iter_mut().zip(other).for_each(|(own, &other)| *own = other.max(*own));
}

impl Streams {
    fn of(&mut self, stream: usize) -> &mut Known {
        self.known.resize(self.known.len().max(stream + 1), Known::new());
        &mut self.known[stream]
    }

    pub fn create(&mut self) -> usize {
        let stream = self.known.len().max(1);
        self.of(stream);
        stream
    }

    pub fn create_event(&mut self) -> usize {
        self.events.push(Known::new());
        self.events.len()
    }

    /// Starts an operation, which follows all that the host has waited for.
    pub fn begin(&mut self, stream: usize) {
        let of_host = self.of_host.clone();
        learn(self.of(stream), &of_host);
        self.current = stream;
    }

    pub fn end(&mut self, clock: u64) {
        let (stream, mut own) = (self.current, Known::new());
        own.resize(stream, 0);
        own.push(clock);
        learn(self.of(stream), &own);
    }

    pub fn known(&self) -> &[u64] {
        self.known.get(self.current).map_or(&[], |known| known)
    }

    pub fn synchronise(&mut self, stream: usize) {
        let known = self.of(stream).clone();
        learn(&mut self.of_host, &known);
    }

    pub fn record(&mut self, event: usize, stream: usize) -> Option<()> {
        *self.events.get_mut(event.wrapping_sub(1))? = self.of(stream).clone();
        Some(())
    }

    pub fn wait(&mut self, stream: usize, event: usize) -> Option<()> {
        let known = self.events.get(event.wrapping_sub(1))?.clone();
        learn(self.of(stream), &known);
        Some(())
    }
}
