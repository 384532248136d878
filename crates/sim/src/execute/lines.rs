//! Facts about the few parts of global memory that a launch touches, kept a line at a time.

use rustc_hash::FxHashMap;
use std::ops::Range;

pub const LINE_BYTES: usize = 512;

pub struct Lines<T> {
    /// Each with its first address.
    lines: Vec<(u64, T)>,
    positions: FxHashMap<u64, usize>,
    /// The position of the last line that was used, as the lanes of a warp mostly share one.
    last: usize,
}

impl<T> Default for Lines<T> {
    fn default() -> Self {
        Self { lines: Vec::new(), positions: FxHashMap::default(), last: 0 }
    }
}

/// Cuts bytes where lines end. Gives each line's first address, and the bytes' place in it.
#[inline]
pub fn pieces(address: u64, size: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut offset = address as usize % LINE_BYTES;
    let mut line = address - offset as u64;
    let mut left = size;
    std::iter::from_fn(move || {
        let piece = (line, offset..LINE_BYTES.min(offset + left));
        left -= piece.1.len();
        line += LINE_BYTES as u64;
        offset = 0;
        (!piece.1.is_empty()).then_some(piece)
    })
}

impl<T> Lines<T> {
    #[inline]
    pub fn get(&self, line: u64) -> Option<&T> {
        match self.lines.get(self.last)? {
            (start, found) if *start == line => Some(found),
            _ => self.positions.get(&line).map(|&position| &self.lines[position].1),
        }
    }

    #[inline]
    pub fn get_or_add(&mut self, line: u64, new: impl FnOnce() -> T) -> &mut T {
        if self.lines.get(self.last).is_none_or(|last| last.0 != line) {
            self.last = *self.positions.entry(line).or_insert_with(|| {
                self.lines.push((line, new()));
                self.lines.len() - 1
            });
        }
        &mut self.lines[self.last].1
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.lines.iter().map(|(line, facts)| (*line, facts))
    }
}

/// A set of bytes of global memory, with a bit for each.
#[derive(Default)]
pub struct ByteSet(Lines<[u64; LINE_BYTES / 64]>);

impl ByteSet {
    /// Where the bytes of one aligned access are: their line, their word in it, and their bits.
    #[inline]
    fn place(address: u64, size: usize) -> (u64, usize, u64) {
        let offset = address as usize % LINE_BYTES;
        (address - offset as u64, offset / 64, ((1 << size) - 1) << (offset % 64))
    }

    #[inline]
    pub fn insert_word(&mut self, address: u64, size: usize) {
        let (line, word, bits) = Self::place(address, size);
        self.0.get_or_add(line, Default::default)[word] |= bits;
    }

    pub fn remove_word(&mut self, address: u64, size: usize) {
        let (line, word, bits) = Self::place(address, size);
        self.0.get_or_add(line, Default::default)[word] &= !bits;
    }

    pub fn meets_word(&self, address: u64, size: usize) -> bool {
        let (line, word, bits) = Self::place(address, size);
        self.0.get(line).is_some_and(|words| words[word] & bits != 0)
    }

    #[inline]
    pub fn insert(&mut self, address: u64, size: usize) {
        for (line, Range { mut start, end }) in pieces(address, size) {
            let words = self.0.get_or_add(line, Default::default);
            while start < end {
                let count = (end - start).min(64 - start % 64);
                words[start / 64] |= u64::MAX >> (64 - count) << (start % 64);
                start += count;
            }
        }
    }

    pub fn add(&mut self, other: &ByteSet) {
        for (line, theirs) in other.0.iter() {
            let words = self.0.get_or_add(line, Default::default);
            words.iter_mut().zip(theirs).for_each(|(word, theirs)| *word |= theirs);
        }
    }

    /// The lowest address that is in both.
    pub fn first_common(&self, other: &ByteSet) -> Option<u64> {
        let in_line = |(line, ours): (u64, &[u64; _])| {
            let common = ours.iter().zip(other.0.get(line)?).map(|(ours, theirs)| ours & theirs);
            let (word, start) = common.zip((line..).step_by(64)).find(|&(word, _)| word != 0)?;
            Some(start + u64::from(word.trailing_zeros()))
        };
        self.0.iter().filter_map(in_line).min()
    }

    /// Gives `visit` each stretch of adjacent bytes within 64: its line, and its place there.
    pub fn each_stretch(&self, mut visit: impl FnMut(u64, Range<usize>)) {
        for (line, words) in self.0.iter() {
            for (mut word, base) in words.iter().copied().zip((0..).step_by(64)) {
                while word != 0 {
                    let start = word.trailing_zeros();
                    let end = start + (word >> start).trailing_ones();
                    visit(line, base + start as usize..base + end as usize);
                    word &= u64::MAX.unbounded_shl(end);
                }
            }
        }
    }
}
