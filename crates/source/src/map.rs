//! The files read, and places in them.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A range of bytes in the files of one [`SourceMap`]. The default span is no place at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// From the start of `self` to the end of `other`.
    #[must_use]
    pub fn to(self, other: Span) -> Span {
        if self.is_unknown() {
            return other;
        }
        Span { start: self.start, end: self.end.max(other.end) }
    }

    /// Its last `count` bytes, or all of it.
    #[must_use]
    pub fn last(self, count: usize) -> Span {
        Span { start: self.end.saturating_sub(count as u32).max(self.start), ..self }
    }

    pub fn is_unknown(self) -> bool {
        self.start == 0
    }
}

/// A dense index of the files in a [`SourceMap`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A place in a user's file. Lines and columns (in bytes) count from 1; line 0 is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

/// The effect of `#line`: the line at `index` and those after it belong to `file`.
#[derive(Clone, Copy)]
struct LineMarker {
    index: usize,
    file: FileId,
    line: u32,
}

struct File {
    path: PathBuf,
    on_disk: bool,
    bytes: Arc<[u8]>,
    /// The offset of the first byte in the space that spans index.
    base: u32,
    line_starts: Vec<u32>,
    markers: Vec<LineMarker>,
}

impl File {
    fn line_index(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    fn line(&self, index: usize) -> &[u8] {
        let rest = &self.bytes[(self.line_starts[index] - self.base) as usize..];
        let line = rest.split(|&byte| byte == b'\n').next().unwrap_or(rest);
        line.strip_suffix(b"\r").unwrap_or(line)
    }

    fn span_at(&self, index: usize, column: u32) -> Option<Span> {
        let line_start = *self.line_starts.get(index)?;
        let start = line_start + column.saturating_sub(1).min(self.line(index).len() as u32);
        Some(Span { start, end: start + 1 })
    }
}

/// Every file of one compilation.
#[derive(Default)]
pub struct SourceMap {
    files: Vec<File>,
    unsaved: UnsavedFiles,
}

/// The texts that an editor holds in place of what is on the disk, by their canonical paths.
pub type UnsavedFiles = HashMap<PathBuf, Arc<[u8]>>;

impl SourceMap {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with_unsaved(unsaved: UnsavedFiles) -> Self {
        SourceMap { files: Vec::new(), unsaved }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        if !self.unsaved.is_empty() {
            let canonical = path.canonicalize().unwrap_or_else(|_| path.into());
            if let Some(text) = self.unsaved.get(&canonical) {
                return Ok(text.clone());
            }
        }
        std::fs::read(path).map(Arc::from)
    }

    /// Reads a file, once however often it is asked for.
    pub fn load(&mut self, path: &Path) -> io::Result<FileId> {
        if let Some(id) = self.files_read().find(|&id| self.path(id) == path) {
            return Ok(id);
        }
        let bytes = self.read(path)?;
        if self.next_base() as usize + bytes.len() > i32::MAX as usize {
            return Err(io::Error::other("the source files exceed 2 GiB"));
        }
        let id = self.add(path, &bytes);
        self.files[id.0 as usize].on_disk = true;
        Ok(id)
    }

    /// Adds text that does not come from the disk.
    pub fn add(&mut self, path: impl Into<PathBuf>, bytes: &[u8]) -> FileId {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        let base = self.next_base();
        let mut line_starts = vec![base];
        let newlines = bytes.iter().enumerate().filter(|&(_, &byte)| byte == b'\n');
        line_starts.extend(newlines.map(|(at, _)| base + at as u32 + 1));
        self.files.push(File {
            path: path.into(),
            on_disk: false,
            bytes: bytes.into(),
            base,
            line_starts,
            markers: Vec::new(),
        });
        FileId(self.files.len() as u32 - 1)
    }

    /// Each file owns one offset past its end, so that its end has a place.
    fn next_base(&self) -> u32 {
        self.files.last().map_or(1, |file| file.base + file.bytes.len() as u32 + 1)
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.files[file.0 as usize].path
    }

    /// Every file that a [`Position`] can name, in the order of the ids.
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    /// The files read from the disk, which the output depends on.
    pub fn files_read(&self) -> impl Iterator<Item = FileId> {
        self.files().filter(|id| self.files[id.0 as usize].on_disk)
    }

    /// Where `span` starts. Text from a macro is placed at the macro's use.
    pub fn position(&self, span: Span) -> Position {
        let Some(id) = self.file_holding(span) else { return Position::default() };
        let file = &self.files[id.0 as usize];
        let index = file.line_index(span.start);
        let column = span.start - file.line_starts[index] + 1;
        match file.markers[..file.markers.partition_point(|m| m.index <= index)].last() {
            Some(marker) => {
                let line = marker.line.saturating_add((index - marker.index) as u32);
                Position { file: marker.file, line, column }
            }
            None => Position { file: id, line: index as u32 + 1, column },
        }
    }

    pub fn has_line_markers(&self) -> bool {
        self.files.iter().any(|file| !file.markers.is_empty())
    }

    /// Where `span` starts and where it ends in the file that was read, whatever `#line` says.
    pub fn physical_range(&self, span: Span) -> Option<[Position; 2]> {
        let id = self.file_holding(span)?;
        let file = &self.files[id.0 as usize];
        let last = file.base + file.bytes.len() as u32;
        Some([span.start, span.end.min(last)].map(|offset| {
            let index = file.line_index(offset);
            let column = offset - file.line_starts[index] + 1;
            Position { file: id, line: index as u32 + 1, column }
        }))
    }

    /// The one-byte span at a place in a file that was read, whatever `#line` says.
    pub fn physical_span_at(&self, position: Position) -> Option<Span> {
        let file = self.files.get(position.file.0 as usize)?;
        file.span_at((position.line as usize).checked_sub(1)?, position.column)
    }

    /// The one-byte span at `position`, or the default span if there is no such place.
    pub fn span_at(&self, position: Position) -> Span {
        let marked = self.files.iter().flat_map(|file| {
            file.markers.iter().filter_map(move |marker| {
                let lines_after = position.line.checked_sub(marker.line)?;
                file.span_at(marker.index + lines_after as usize, position.column)
            })
        });
        let mut candidates = self.physical_span_at(position).into_iter().chain(marked);
        let on_line = |found: Position| (found.file, found.line) == (position.file, position.line);
        candidates.find(|&span| on_line(self.position(span))).unwrap_or_default()
    }

    /// The bytes under `span` as they stand in the file.
    pub fn text(&self, span: Span) -> &[u8] {
        let Some(id) = self.file_holding(span) else { return &[] };
        let file = &self.files[id.0 as usize];
        let end = ((span.end - file.base) as usize).min(file.bytes.len());
        &file.bytes[(span.start - file.base) as usize..end]
    }

    /// The line on which `span` starts, without its ending.
    pub fn line_text(&self, span: Span) -> Option<&[u8]> {
        let file = &self.files[self.file_holding(span)?.0 as usize];
        Some(file.line(file.line_index(span.start)))
    }

    /// A file's bytes and the offset of the first.
    pub(crate) fn contents(&self, file: FileId) -> (Arc<[u8]>, u32) {
        let file = &self.files[file.0 as usize];
        (file.bytes.clone(), file.base)
    }

    pub(crate) fn file_holding(&self, span: Span) -> Option<FileId> {
        if span.start >= self.next_base() {
            return None;
        }
        let index = self.files.partition_point(|file| file.base <= span.start).checked_sub(1)?;
        Some(FileId(index as u32))
    }

    /// The file of this name, which is added with `bytes` if it is new.
    pub(crate) fn named(&mut self, path: &Path, bytes: &[u8]) -> FileId {
        self.files().find(|&id| self.path(id) == path).unwrap_or_else(|| self.add(path, bytes))
    }

    /// Renumbers, and perhaps renames, the lines after the one on which `directive` starts.
    pub(crate) fn mark_lines(&mut self, directive: Span, line: u32, path: Option<&Path>) {
        let Some(id) = self.file_holding(directive) else { return };
        let named = match path {
            Some(path) => self.named(path, b""),
            None => self.position(directive).file,
        };
        let file = &mut self.files[id.0 as usize];
        let index = file.line_index(directive.start) + 1;
        if let Err(at) = file.markers.binary_search_by_key(&index, |marker| marker.index) {
            file.markers.insert(at, LineMarker { index, file: named, line });
        }
    }
}
