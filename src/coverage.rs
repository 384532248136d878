//! `--coverage`. LLVM places the counters and describes the code in a `.gcno` file, and the runtime
//! writes the counts to a `.gcda` file. Both are in the format of the `gcov` that goes with `cc`.

use crate::compile::Compiler;
use crate::failure::{Failure, Result};
use crate::{auxiliary, files, link};
use ferrotran_abi::gcov::{self, Version};
use ferrotran_abi::target::Host;
use ferrotran_llvm::Coverage;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

impl Compiler<'_> {
    pub fn coverage_request(&self, source: &Path) -> Result<Option<Coverage>> {
        let invocation = self.invocation;
        if !invocation.has_coverage() {
            return Ok(None);
        }
        let counts = auxiliary::stem(invocation, source).with_added_extension("gcda");
        let sema = &invocation.sema;
        Ok(Some(Coverage {
            notes: self.scratch.fresh("notes"),
            counts: std::path::absolute(&counts).map_err(Failure::io("find", &counts))?,
            version: system_version(self.invocation.host).0.to_be_bytes(),
            is_threaded: sema.openmp || sema.openacc || sema.do_concurrent != Default::default(),
        }))
    }

    pub fn install_coverage_notes(&self, source: &Path, coverage: &Coverage) -> Result {
        // LLVM writes none for a file without code.
        let Ok(mut notes) = std::fs::read(&coverage.notes) else { return Ok(()) };
        if Version(u32::from_be_bytes(coverage.version)).counts_bytes() {
            let folder = std::env::current_dir().unwrap_or_default();
            notes = with_lengths_in_bytes(&notes, &folder)
                .ok_or_else(|| Failure::Internal("LLVM's coverage notes are malformed".into()))?;
        }
        let name = auxiliary::stem(self.invocation, source).with_added_extension("gcno");
        files::install(&self.scratch.write("notes", notes)?, &name)
    }
}

/// That of GCC 11, which `llvm-cov gcov` reads too, unless `cc` is a later GCC.
fn system_version(host: &Host) -> Version {
    let answer = link::cc(host).arg("-dumpfullversion").output().map(|output| output.stdout);
    let answer = String::from_utf8_lossy(&answer.unwrap_or_default()).into_owned();
    let mut numbers = answer.trim().split('.').map(|number| number.parse::<u8>().ok());
    match (numbers.next().flatten(), numbers.next().flatten()) {
        (Some(major @ 11..), Some(minor @ ..10)) => Version::of_gcc(major, minor),
        _ => Version::of_gcc(11, 1),
    }
}

/// Copies fields from LLVM's format, where lengths count words and strings are padded, to that of
/// GCC 12 and later.
struct Conversion<'a> {
    rest: &'a [u8],
    output: Vec<u8>,
}

impl<'a> Conversion<'a> {
    fn new(input: &'a [u8]) -> Self {
        Conversion { rest: input, output: Vec::new() }
    }

    fn read_word(&mut self) -> Option<u32> {
        Some(u32::from_ne_bytes(self.rest.split_off(..4)?.try_into().ok()?))
    }

    /// A length, and that many words.
    fn read_counted(&mut self) -> Option<&'a [u8]> {
        let words = self.read_word()? as usize;
        self.rest.split_off(..4 * words)
    }

    fn write_counted(&mut self, bytes: &[u8]) {
        self.output.extend((bytes.len() as u32).to_ne_bytes());
        self.output.extend(bytes);
    }

    fn copy_word(&mut self) -> Option<u32> {
        self.read_word().inspect(|word| self.output.extend(word.to_ne_bytes()))
    }

    fn copy_words(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.copy_word().map(drop))
    }

    fn copy_string(&mut self) -> Option<()> {
        let padded = self.read_counted()?;
        let text = padded.split_inclusive(|&byte| byte == 0).next().unwrap_or_default();
        self.write_counted(text);
        Some(())
    }

    fn copy_record(mut self, tag: u32) -> Option<Vec<u8>> {
        if tag == gcov::FUNCTION {
            // Its number and checksums, its name, whether it is artificial, and its file.
            self.copy_words(3)?;
            self.copy_string()?;
            self.copy_word()?;
            self.copy_string()?;
        } else if tag == gcov::LINES {
            // A block's number, then lines; a line of 0 comes before the name of a file.
            self.copy_word()?;
            while let Some(line) = self.copy_word() {
                if line == 0 {
                    self.copy_string()?;
                }
            }
        }
        self.output.extend(self.rest);
        Some(self.output)
    }
}

fn with_lengths_in_bytes(notes: &[u8], working_folder: &Path) -> Option<Vec<u8>> {
    let mut file = Conversion::new(notes);
    // The magic number, version and stamp; then a checksum that the old format lacks.
    file.copy_words(3)?;
    file.output.extend(0u32.to_ne_bytes());
    file.read_counted()?;
    file.write_counted(&[working_folder.as_os_str().as_bytes(), b"\0"].concat());
    file.copy_word()?;
    while let Some(tag) = file.read_word().filter(|&tag| tag != 0) {
        let record = Conversion::new(file.read_counted()?).copy_record(tag)?;
        file.output.extend(tag.to_ne_bytes());
        file.write_counted(&record);
    }
    Some(file.output)
}
