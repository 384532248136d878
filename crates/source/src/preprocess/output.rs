//! What `-E` prints.

use std::os::unix::ffi::OsStrExt;

use super::macros::quoted;
use super::{expanded_lines, preprocess};
use crate::{Diagnostic, FileId, Options, SourceMap};

/// The text that `-E` prints, with or without `# line "file"` markers.
pub fn preprocessed_text(
    map: &mut SourceMap,
    file: FileId,
    options: &Options,
    line_markers: bool,
) -> (Vec<u8>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let lines = expanded_lines(map, file, options, &mut diagnostics).unwrap_or_else(|fatal| {
        diagnostics.push(fatal);
        Vec::new()
    });
    let mut out = Vec::new();
    let mut next = None;
    let marker = |line: u32, file| {
        let path = quoted(map.path(file).as_os_str().as_bytes(), b'\\', b"\"\\");
        [format!("# {line} ").as_bytes(), &path, b"\n"].concat()
    };
    // Build tools learn of the included files from markers, even of those that give no line.
    if line_markers && map.files_read().nth(1).is_some() {
        out.extend(map.files_read().flat_map(|file| marker(1, file)));
    }
    for line in lines.iter().filter(|line| line.len() > 0) {
        let at = map.position(line.span(0..1));
        match next {
            Some((file, line)) if file == at.file && at.line.wrapping_sub(line) < 8 => {
                out.extend((line..at.line).map(|_| b'\n'));
            }
            _ if line_markers => out.extend(marker(at.line, at.file)),
            _ => {}
        }
        out.extend_from_slice(&line.bytes);
        out.push(b'\n');
        next = Some((at.file, at.line.saturating_add(1)));
    }
    (out, diagnostics)
}

/// The text that `-E -dM` prints: the macros that are defined at the end of the file.
pub fn defined_macros(
    map: &mut SourceMap,
    file: FileId,
    options: &Options,
) -> (Vec<u8>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let listing =
        preprocess(map, file, options, &mut diagnostics).map(|(_, macros)| macros.listing());
    (listing.map_err(|fatal| diagnostics.push(fatal)).unwrap_or_default(), diagnostics)
}
