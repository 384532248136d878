//! The host's bytes that an array section occupies: runs of one length, at regular distances.

use crate::HostAddress;
use crate::span::{Span, common};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// At least 2.
    pub count: usize,
    /// The bytes from one slice along this axis to the next. Slices do not overlap.
    pub pitch: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub start: HostAddress,
    /// The bytes in each run.
    pub width: usize,
    /// The innermost first. There are none if the section has no gaps.
    pub axes: Vec<Axis>,
}

impl From<Span> for Section {
    fn from(span: Span) -> Section {
        Section { start: span.start, width: span.len(), axes: Vec::new() }
    }
}

impl Section {
    /// The elements from the lowest address on, given the axes of an array in any order.
    pub fn of_elements(start: HostAddress, element_bytes: usize, mut axes: Vec<Axis>) -> Section {
        let mut section = Section::from(start..start + element_bytes);
        axes.retain(|axis| axis.count > 1);
        axes.sort_by_key(|axis| axis.pitch);
        for axis in axes {
            let reach = section.span().len();
            match section.axes.last_mut() {
                Some(inner) if axis.pitch == inner.count * inner.pitch => inner.count *= axis.count,
                Some(_) if axis.pitch >= reach => section.axes.push(axis),
                None if axis.pitch > reach => section.axes.push(axis),
                // The slices touch, or they overlap, as only those of a descriptor from C can.
                _ => section = (start..start + (axis.count - 1) * axis.pitch + reach).into(),
            }
        }
        section
    }

    pub fn has_gaps(&self) -> bool {
        !self.axes.is_empty()
    }

    /// From its first byte to its last.
    pub fn span(&self) -> Span {
        let last_run: usize = self.axes.iter().map(|axis| (axis.count - 1) * axis.pitch).sum();
        self.start..self.start + last_run + self.width
    }

    pub fn run_count(&self) -> usize {
        self.axes.iter().map(|axis| axis.count).product()
    }

    /// Its size without the gaps.
    pub fn bytes(&self) -> usize {
        self.run_count() * self.width
    }

    /// The first run that ends after `address`.
    fn run_after(&self, address: HostAddress) -> Option<Span> {
        let mut slice = self.span();
        if address >= slice.end {
            return None;
        }
        for axis in self.axes.iter().rev() {
            let first_end = slice.end - (axis.count - 1) * axis.pitch;
            let skipped = address.checked_sub(first_end).map_or(0, |past| past / axis.pitch + 1);
            slice = slice.start + skipped * axis.pitch..first_end + skipped * axis.pitch;
        }
        Some(slice)
    }

    /// What its runs have in common with `span`, in order.
    pub fn runs_within(&self, span: Span) -> impl Iterator<Item = Span> {
        let runs = std::iter::successors(self.run_after(span.start), |run| self.run_after(run.end));
        runs.map(move |run| common(&run, &span)).take_while(|part| !part.is_empty())
    }

    pub fn runs(&self) -> impl Iterator<Item = Span> {
        self.runs_within(self.span())
    }

    /// The parts of `span` that lie outside the section.
    pub fn outside(&self, span: Span) -> Vec<Span> {
        let mut parts = Vec::new();
        let mut next = span.start;
        for run in self.runs_within(span.clone()) {
            parts.push(next..run.start);
            next = run.end;
        }
        parts.push(next..span.end);
        parts.retain(|part| !part.is_empty());
        parts
    }

    /// Whether the two share a byte.
    pub fn meets(&self, other: &Section) -> bool {
        let mut address = self.start.max(other.start);
        while let (Some(own), Some(theirs)) = (self.run_after(address), other.run_after(address)) {
            if !common(&own, &theirs).is_empty() {
                return true;
            }
            address = own.start.max(theirs.start);
        }
        false
    }

    /// Whether it holds all of `span`, or its address if it is empty.
    pub fn holds(&self, span: &Span) -> bool {
        self.run_after(span.start).is_some_and(|run| run.start <= span.start && span.end <= run.end)
    }

    pub fn covers(&self, other: &Section) -> bool {
        self.holds(&other.span())
            || other.has_gaps() && (self == other || other.runs().all(|run| self.holds(&run)))
    }

    /// The section in pieces of at most `limit` bytes each.
    pub fn pieces(&self, limit: usize) -> Vec<Section> {
        let Some((outer, inner)) = self.axes.split_last() else {
            let Span { start, end } = self.span();
            let starts = (start..end).step_by(limit);
            return starts.map(|start| (start..end.min(start + limit)).into()).collect();
        };
        let slices_per_piece = (limit / (self.bytes() / outer.count)).max(1);
        let mut pieces = Vec::new();
        for first in (0..outer.count).step_by(slices_per_piece) {
            let start = self.start + first * outer.pitch;
            let mut slices = Section { start, width: self.width, axes: inner.to_vec() };
            match slices_per_piece.min(outer.count - first) {
                1 => pieces.extend(slices.pieces(limit)),
                count => {
                    slices.axes.push(Axis { count, ..*outer });
                    pieces.push(slices);
                }
            }
        }
        pieces
    }
}
