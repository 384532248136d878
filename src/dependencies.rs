//! The rule for `make` that `-M` and `-MD` write.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub struct Request {
    /// `-MD`: the rule is written as well as the usual output.
    pub on_the_side: bool,
    pub file: Option<PathBuf>,
    /// In place of the object, as `make` is to read them.
    pub targets: Vec<Vec<u8>>,
    /// `-MP`: an empty rule for each prerequisite, so that `make` copes when one is removed.
    pub empty_rules: bool,
}

impl Request {
    /// The source is the first of `read`.
    pub fn rule(&self, object: &Path, modules: &[PathBuf], read: &[PathBuf]) -> Vec<u8> {
        let mut targets: Vec<_> = modules.iter().map(|path| quoted(path)).collect();
        targets.extend(self.targets.is_empty().then(|| quoted(object)));
        targets.extend_from_slice(&self.targets);
        let read: Vec<_> = read.iter().map(|path| quoted(path)).collect();
        let mut text =
            [&targets.join(&b' ')[..], b": ", &read.join(&b" \\\n "[..]), b"\n"].concat();
        for path in read.iter().skip(1).filter(|_| self.empty_rules) {
            text.extend([b"\n", &path[..], b":\n"].concat());
        }
        text
    }
}

pub fn quoted(path: &Path) -> Vec<u8> {
    let mut text = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b' ' | b'\t' | b'#' | b':' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
    text
}
