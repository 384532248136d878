//! Every file that has been met, and when it last changed.

use crate::Home;
use ferrotran_source::{SourceMap, UnsavedFiles};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// The time and size of a file that exists.
type Stamp = Option<(SystemTime, u64)>;

struct File {
    path: PathBuf,
    canonical: PathBuf,
    stamp: Stamp,
    /// The revision in which its text last changed.
    version: u64,
}

#[derive(Default)]
pub(crate) struct Files {
    all: Vec<File>,
    /// By any of the paths that have led to each.
    homes: FxHashMap<PathBuf, Home>,
    unsaved: UnsavedFiles,
    pub revision: u64,
}

fn stamp_of(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Files {
    pub fn intern(&mut self, path: &Path) -> Home {
        if let Some(&home) = self.homes.get(path) {
            return home;
        }
        let canonical = path.canonicalize().unwrap_or_else(|_| path.into());
        let home = *self.homes.entry(canonical.clone()).or_insert_with(|| {
            self.all.push(File {
                path: path.into(),
                stamp: stamp_of(&canonical),
                canonical,
                version: 0,
            });
            Home(self.all.len() as u32 - 1)
        });
        self.homes.insert(path.into(), home);
        home
    }

    fn file(&self, home: Home) -> &File {
        &self.all[home.0 as usize]
    }

    pub fn path(&self, home: Home) -> &Path {
        &self.file(home).path
    }

    pub fn canonical(&self, home: Home) -> &Path {
        &self.file(home).canonical
    }

    pub fn version(&self, home: Home) -> u64 {
        self.file(home).version
    }

    pub fn text(&self, home: Home) -> Arc<[u8]> {
        let path = self.canonical(home);
        let read = || std::fs::read(path).unwrap_or_default().into();
        let text = self.unsaved.get(path).cloned().unwrap_or_else(read);
        text.strip_prefix("\u{feff}".as_bytes()).map(Arc::from).unwrap_or(text)
    }

    pub fn new_source_map(&self) -> SourceMap {
        SourceMap::with_unsaved(self.unsaved.clone())
    }

    /// False if that changes nothing, as when a file is opened or closed with no edit.
    pub fn set_text(&mut self, home: Home, text: Option<Arc<[u8]>>) -> bool {
        let before = self.text(home);
        let file = &mut self.all[home.0 as usize];
        // A file that was new to the editor has been saved since it was met.
        if let Ok(canonical) = file.path.canonicalize() {
            self.unsaved.remove(&std::mem::replace(&mut file.canonical, canonical));
        }
        match text {
            Some(text) => self.unsaved.insert(file.canonical.clone(), text),
            None => self.unsaved.remove(&file.canonical),
        };
        let stamp = stamp_of(&file.canonical);
        let is_touched = std::mem::replace(&mut file.stamp, stamp) != stamp;
        let has_changed = is_touched || self.text(home) != before;
        if has_changed {
            self.touch(home);
        }
        has_changed
    }

    pub fn touch(&mut self, home: Home) {
        self.revision += 1;
        self.all[home.0 as usize].version = self.revision;
    }

    /// Whether any file has changed that no editor holds.
    pub fn poll(&mut self) -> bool {
        let before = self.revision;
        for position in 0..self.all.len() {
            let file = &mut self.all[position];
            let stamp = stamp_of(&file.canonical);
            if std::mem::replace(&mut file.stamp, stamp) != stamp
                && !self.unsaved.contains_key(&file.canonical)
            {
                self.touch(Home(position as u32));
            }
        }
        self.revision != before
    }
}
