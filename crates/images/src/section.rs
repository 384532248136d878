//! The bytes that a transfer touches, in the order of the array's elements.

use crate::Address;
use ferrotran_abi::descriptor::Dim;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub count: usize,
    pub stride: isize,
}

#[derive(Clone)]
pub enum Section {
    /// Runs of adjacent bytes at regular steps, the first of which varies fastest.
    Strided {
        start: Address,
        run: usize,
        steps: Vec<Step>,
    },
    Runs(Vec<Range<Address>>),
}

impl Section {
    pub fn adjacent(start: Address, bytes: usize) -> Section {
        Section::Strided { start, run: bytes, steps: Vec::new() }
    }

    /// Joins the leading dimensions that leave no gaps into one run.
    pub fn of_array(start: Address, element: usize, dimensions: &[Dim]) -> Section {
        let mut run = element;
        let mut steps = Vec::new();
        for dimension in dimensions {
            let step =
                Step { count: dimension.extent.max(0) as usize, stride: dimension.stride as isize };
            match step.count {
                0 => return Section::adjacent(start, 0),
                1 => {}
                count if steps.is_empty() && step.stride == run as isize => run *= count,
                _ => steps.push(step),
            }
        }
        Section::Strided { start, run, steps }
    }

    pub fn of_runs(runs: impl IntoIterator<Item = Range<Address>>) -> Section {
        let mut joined: Vec<Range<Address>> = Vec::new();
        for run in runs {
            match joined.last_mut() {
                Some(last) if last.end == run.start => last.end = run.end,
                _ => joined.push(run),
            }
        }
        match &joined[..] {
            [only] => Section::adjacent(only.start, only.len()),
            _ => Section::Runs(joined),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Section::Strided { run, steps, .. } => {
                steps.iter().fold(*run, |bytes, step| bytes * step.count)
            }
            Section::Runs(runs) => runs.iter().map(Range::len).sum(),
        }
    }

    pub fn as_adjacent(&self) -> Option<Range<Address>> {
        match self {
            Section::Strided { start, run, steps } if steps.is_empty() => Some(*start..start + run),
            _ => None,
        }
    }

    /// From its lowest byte to its highest.
    pub fn span(&self) -> Range<Address> {
        match self {
            Section::Strided { start, run, steps } => {
                let reaches = steps.iter().map(|step| (step.count as isize - 1) * step.stride);
                let below: isize = reaches.clone().map(|reach| reach.min(0)).sum();
                let above: isize = reaches.map(|reach| reach.max(0)).sum();
                start.wrapping_add_signed(below)
                    ..start.wrapping_add_signed(above).wrapping_add(*run)
            }
            Section::Runs(runs) => {
                let lowest = runs.iter().map(|run| run.start).min();
                lowest.unwrap_or(0)..runs.iter().map(|run| run.end).max().unwrap_or(0)
            }
        }
    }

    /// The same bytes of a copy, in which what lay at `from` lies at `to`.
    pub fn moved(mut self, from: Address, to: Address) -> Section {
        let shift = |address: &mut Address| *address = address.wrapping_sub(from).wrapping_add(to);
        match &mut self {
            Section::Strided { start, .. } => shift(start),
            Section::Runs(runs) => {
                for run in runs {
                    shift(&mut run.start);
                    shift(&mut run.end);
                }
            }
        }
        self
    }

    pub fn each_run(&self, mut visit: impl FnMut(Range<Address>)) {
        match self {
            Section::Strided { start, run, steps } => {
                each_start([*start], [steps], &mut |[start]| visit(start..start + run))
            }
            Section::Runs(runs) => runs.iter().cloned().for_each(visit),
        }
    }

    pub fn runs(&self) -> Vec<Range<Address>> {
        let mut runs = Vec::new();
        self.each_run(|run| runs.push(run));
        runs
    }

    /// Copies to a section of as many bytes.
    ///
    /// # Safety
    /// Both must lie in this process, and not overlap.
    pub unsafe fn copy_to(&self, target: &Section) {
        if let (Some(from), Some(to)) = (self.in_step_with(target), target.in_step_with(self)) {
            let copy = &mut |[source, target]: [Address; 2]| {
                // SAFETY: the caller's promise.
                unsafe { copy_run(source, target, from.run) }
            };
            return each_start([from.start, to.start], [&from.steps, &to.steps], copy);
        }
        let mut targets = target.runs().into_iter();
        let mut room = 0..0;
        self.each_run(|mut run| {
            while !run.is_empty() {
                if room.is_empty() {
                    let Some(next) = targets.next() else { return };
                    room = next;
                }
                let bytes = run.len().min(room.len());
                // SAFETY: the caller's promise.
                unsafe { copy_run(run.start, room.start, bytes) };
                run.start += bytes;
                room.start += bytes;
            }
        });
    }

    /// This section with its runs cut up to match another's, if its steps then have the same counts.
    fn in_step_with(&self, other: &Section) -> Option<Regular> {
        let Section::Strided { start, run, steps } = self else { return None };
        let Section::Strided { run: other_run, steps: other_steps, .. } = other else {
            return None;
        };
        let (inner, _) = other_steps.split_at(other_steps.len().saturating_sub(steps.len()));
        let outer_agree =
            steps.iter().rev().zip(other_steps.iter().rev()).all(|(a, b)| a.count == b.count);
        if !outer_agree || self.bytes() != other.bytes() {
            return None;
        }
        let mut stride = *other_run as isize;
        let mut cut = Vec::with_capacity(inner.len() + steps.len());
        for step in inner {
            cut.push(Step { count: step.count, stride });
            stride *= step.count as isize;
        }
        cut.extend(steps);
        Some(Regular { start: *start, run: *run.min(other_run), steps: cut })
    }

    /// # Safety
    /// The section must lie in this process.
    pub unsafe fn packed(&self) -> Vec<u8> {
        let mut packed = vec![0; self.bytes()];
        // SAFETY: the caller's promise, and the vector is new.
        unsafe { self.copy_to(&Section::adjacent(packed.as_mut_ptr() as Address, packed.len())) };
        packed
    }

    /// # Safety
    /// The section must lie in this process, apart from `packed`.
    pub unsafe fn unpack(&self, packed: &[u8]) {
        // SAFETY: the caller's promise.
        unsafe { Section::adjacent(packed.as_ptr() as Address, packed.len()).copy_to(self) };
    }
}

struct Regular {
    start: Address,
    run: usize,
    steps: Vec<Step>,
}

/// Walks several lists of steps, whose counts agree, side by side.
fn each_start<const N: usize>(
    mut starts: [Address; N],
    steps: [&[Step]; N],
    visit: &mut impl FnMut([Address; N]),
) {
    let Some(last) = steps[0].len().checked_sub(1) else { return visit(starts) };
    for _ in 0..steps[0][last].count {
        if last == 0 {
            visit(starts);
        } else {
            each_start(starts, steps.map(|steps| &steps[..last]), visit);
        }
        for (start, steps) in starts.iter_mut().zip(steps) {
            *start = start.wrapping_add_signed(steps[last].stride);
        }
    }
}

/// # Safety
/// As for `memcpy`.
#[inline]
unsafe fn copy_run(from: Address, to: Address, bytes: usize) {
    let from = from as *const u8;
    let to = to as *mut u8;
    // SAFETY: the caller's promise.
    unsafe {
        // A size that is known here needs no call.
        match bytes {
            0 => {}
            4 => to.copy_from_nonoverlapping(from, 4),
            8 => to.copy_from_nonoverlapping(from, 8),
            16 => to.copy_from_nonoverlapping(from, 16),
            _ => to.copy_from_nonoverlapping(from, bytes),
        }
    }
}
