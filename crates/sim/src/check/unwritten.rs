//! Values that nothing wrote, and those computed from them, as they lie in memory.
//!
//! Fresh memory holds a pattern, which survives any copy, also one that MPI or the host makes. So
//! a value that nothing wrote is known by its bits. A trace adds which kernel first read it and
//! from where, and marks what is computed from it. It holds only while its bits are still there,
//! so no harm comes of a write that we do not see.

use crate::memory::POISON;
use std::collections::BTreeMap;

/// Where a value that nothing wrote was first read.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Origin {
    /// In the source's allocation.
    pub offset: u64,
    /// Stands for a kernel and an allocation. It is 0 if no kernel has read the value.
    pub source: u32,
    /// The value has been through arithmetic since, and not only through copies.
    pub is_computed: bool,
    /// Its place had been written, with a value that came by way of the host or of MPI.
    pub is_second_hand: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Trace {
    bits: [u8; 8],
    size: u8,
    pub origin: Origin,
}

impl Trace {
    pub fn bytes(&self) -> &[u8] {
        &self.bits[..self.size.into()]
    }
}

/// Whether these are whole words of fresh memory. Shorter values match by chance too often.
pub(crate) fn is_poison(value: &[u8]) -> bool {
    let (words, rest) = value.as_chunks();
    // Arithmetic on a NaN keeps all its bits but the sign.
    let is_fresh = |&word: &[u8; 4]| u32::from_le_bytes(word) << 1 == (POISON as u32) << 1;
    rest.is_empty() && !words.is_empty() && words.iter().all(is_fresh)
}

/// Disjoint, by address.
#[derive(Default)]
pub(crate) struct Traces(BTreeMap<u64, Trace>);

impl Traces {
    pub const NONE: Traces = Traces(BTreeMap::new());

    fn holding(&self, address: u64) -> Option<(u64, &Trace)> {
        let (&start, trace) = self.0.range(..=address).next_back()?;
        (address - start < trace.size.into()).then_some((start, trace))
    }

    /// The origin of a value at `address`. One that is only partly unwritten has none, as that part
    /// may be padding.
    #[inline]
    pub fn find(&self, address: u64, value: &[u8]) -> Option<Origin> {
        if self.0.is_empty() {
            return None;
        }
        let mut origin = None;
        let mut checked = 0;
        while checked < value.len() {
            let at = address.wrapping_add(checked as u64);
            let (start, trace) = self.holding(at)?;
            let traced = &trace.bytes()[(at - start) as usize..];
            if traced.iter().zip(&value[checked..]).any(|(then, now)| then != now) {
                return None;
            }
            origin = origin.or(Some(trace.origin));
            checked += traced.len();
        }
        origin
    }

    #[inline]
    pub fn clear(&mut self, address: u64, size: usize) {
        if !self.0.is_empty() && size > 0 {
            let start = self.holding(address).map_or(address, |(start, _)| start);
            self.0.extract_if(start..address.saturating_add(size as u64), |_, _| true).count();
        }
    }

    /// Notes a store of the low `size` bytes of `bits`.
    #[inline]
    pub fn store(&mut self, address: u64, size: usize, bits: u64, origin: Option<Origin>) {
        self.clear(address, size);
        if let Some(origin) = origin {
            self.0.insert(address, Trace { bits: bits.to_le_bytes(), size: size as u8, origin });
        }
    }

    /// The traces that a copy of these bytes takes along, each with its offset.
    pub fn within(&self, address: u64, size: usize) -> Vec<(usize, Trace)> {
        let starting = self.0.range(address..address.saturating_add(size as u64));
        let traces = starting.map(|(&start, &trace)| ((start - address) as usize, trace));
        traces.filter(|(offset, trace)| offset + trace.bytes().len() <= size).collect()
    }

    /// Notes that such a copy has arrived.
    pub fn put(&mut self, address: u64, size: usize, traces: Vec<(usize, Trace)>) {
        self.clear(address, size);
        self.0.extend(traces.into_iter().map(|(offset, trace)| (address + offset as u64, trace)));
    }
}
