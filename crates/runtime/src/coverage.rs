//! The `.gcda` files of a program that was compiled with `--coverage`. Each run adds its counts to
//! those of earlier runs of the same code.

use ferrotran_abi::gcov::{self, Version};
use std::fs::File;
use std::io::{Read, Result};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// The counts of one source file.
pub struct Counts {
    path: PathBuf,
    version: Version,
    bytes: Vec<u8>,
    /// The offset of each number of 64 bits that adds up over runs.
    counters: Vec<usize>,
}

impl Counts {
    /// `stamp` ties the file to its `.gcno` file.
    pub fn new(path: PathBuf, version: Version, stamp: u32) -> Counts {
        let mut counts = Counts { path, version, bytes: Vec::new(), counters: Vec::new() };
        counts.push_words(&[gcov::COUNTS_MAGIC, version.0, stamp]);
        if version.counts_bytes() {
            counts.push_words(&[0]);
        }
        // The number of runs, and a word that only GCC's optimiser reads.
        counts.push_counters(gcov::SUMMARY, &[1]);
        counts
    }

    fn push_words(&mut self, words: &[u32]) {
        self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    fn start_record(&mut self, tag: u32, words: usize) {
        let length = if self.version.counts_bytes() { 4 * words } else { words };
        self.push_words(&[tag, length as u32]);
    }

    /// Takes its number and its two checksums.
    pub fn push_function(&mut self, identity: [u32; 3]) {
        self.start_record(gcov::FUNCTION, identity.len());
        self.push_words(&identity);
    }

    pub fn push_counters(&mut self, tag: u32, counters: &[u64]) {
        self.start_record(tag, 2 * counters.len());
        for counter in counters {
            self.counters.push(self.bytes.len());
            self.bytes.extend(counter.to_le_bytes());
        }
    }

    /// The sums, if the earlier file differs in nothing but its counts.
    fn added_to(&self, earlier: &[u8]) -> Option<Vec<u8>> {
        let counter =
            |bytes: &[u8], at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        let (mut sums, mut expected) = (self.bytes.clone(), self.bytes.clone());
        for &at in &self.counters {
            let before = counter(earlier, at)?;
            let sum = before.wrapping_add(counter(&self.bytes, at)?);
            expected[at..at + 8].copy_from_slice(&before.to_le_bytes());
            sums[at..at + 8].copy_from_slice(&sum.to_le_bytes());
        }
        (expected == earlier).then_some(sums)
    }

    fn write(&self) -> Result<()> {
        self.path.parent().map(std::fs::create_dir_all).transpose()?;
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(&self.path)?;
        // The ranks of an MPI program end together.
        file.lock()?;
        let mut earlier = Vec::new();
        file.read_to_end(&mut earlier)?;
        let sums = self.added_to(&earlier);
        let contents = sums.as_ref().unwrap_or(&self.bytes);
        file.write_all_at(contents, 0)?;
        file.set_len(contents.len() as u64)
    }

    pub fn save(mut self) {
        self.push_words(&[0]);
        if let Err(error) = self.write() {
            let message = format!("Cannot write coverage to '{}': {error}\n", self.path.display());
            crate::sys::write_error(message.as_bytes());
        }
    }
}
