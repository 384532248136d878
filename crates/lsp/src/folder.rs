//! Finds the sources in the client's folders, and the options of each.

use crate::Driver;
use crate::options::{self, Package};
use ferrotran_project::{Member, Settings};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;
use walkdir::{DirEntry, WalkDir};

const HEADER_EXTENSIONS: [&str; 5] = ["h", "inc", "fh", "fi", "i90"];

/// Where nothing says how a file is built, its directives count, so that they are checked too.
const DIRECTIVES: [&str; 2] = ["-fopenmp", "-fopenacc"];

type Commands = BTreeMap<PathBuf, Vec<String>>;

pub(crate) struct Folders<'d> {
    driver: &'d dyn Driver,
    roots: Vec<PathBuf>,
    /// The files that have been opened, and are in none of the roots or not yet on the disk.
    strays: BTreeSet<PathBuf>,
    /// Those of the server's own command line.
    own_options: Vec<String>,
    installed: Vec<PathBuf>,
    /// The same options give the same pointer, by which the project knows that nothing has changed.
    settings: FxHashMap<Vec<String>, Rc<dyn Settings>>,
    /// With the `compile_commands.json` files that they were read from, and the times of those.
    commands: (Vec<(PathBuf, Option<SystemTime>)>, Commands),
    /// Each with whether the user has had it.
    warnings: BTreeMap<String, bool>,
}

/// What a walk through the folders finds.
#[derive(Default)]
struct Contents {
    sources: Vec<PathBuf>,
    header_folders: BTreeSet<PathBuf>,
    databases: Vec<PathBuf>,
    /// By their folders.
    packages: BTreeMap<PathBuf, Package>,
}

/// Hidden folders, and those in which CMake and Meson try the compiler out.
fn is_passed_over(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    entry.depth() > 0
        && (name.starts_with(b".") || matches!(name, b"CMakeFiles" | b"meson-private"))
}

impl<'d> Folders<'d> {
    pub fn new(driver: &'d dyn Driver, roots: Vec<PathBuf>, own_options: Vec<String>) -> Self {
        let (strays, settings, commands, warnings) = Default::default();
        let installed = options::installed_module_folders();
        let mut folders = Folders {
            driver,
            roots: Vec::new(),
            strays,
            own_options,
            installed,
            settings,
            commands,
            warnings,
        };
        folders.change_roots(roots, &[]);
        folders
    }

    pub fn change_roots(&mut self, added: Vec<PathBuf>, removed: &[PathBuf]) {
        self.roots.retain(|root| !removed.contains(root));
        for root in added {
            if !self.roots.contains(&root) {
                self.roots.push(root);
            }
        }
    }

    pub fn add_stray(&mut self, path: PathBuf) {
        // One that nothing includes is only a fragment.
        if !path
            .extension()
            .is_some_and(|extension| HEADER_EXTENSIONS.iter().any(|known| extension == *known))
        {
            self.strays.insert(path);
        }
    }

    /// fpm would put its own copy back in the place of a change.
    pub fn is_fetched(&self, path: &Path) -> bool {
        let mut inside = self.roots.iter().filter_map(|root| path.strip_prefix(root).ok());
        inside.any(|path| path.ancestors().any(|folder| folder.ends_with("build/dependencies")))
    }

    pub fn installed_modules(&self) -> impl Iterator<Item = String> {
        let files =
            self.installed.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".mod")?.into()))
    }

    pub fn new_warnings(&mut self) -> Vec<String> {
        let new = self.warnings.iter_mut().filter(|(_, is_known)| !**is_known);
        new.map(|(warning, is_known)| {
            *is_known = true;
            warning.clone()
        })
        .collect()
    }

    fn warn_of(&mut self, file: &Path, problem: &str) {
        let warning = format!("the options in {} are not used: {problem}", file.display());
        self.warnings.entry(warning).or_insert(false);
    }

    fn contents(&mut self) -> Contents {
        let mut contents = Contents::default();
        let mut pending: Vec<(PathBuf, usize)> =
            self.roots.iter().map(|root| (root.clone(), usize::MAX)).collect();
        // A file by itself most likely uses the modules beside it.
        pending.extend(self.strays.iter().filter_map(|stray| Some((stray.parent()?.into(), 1))));
        pending.reverse();
        let mut walked: Vec<PathBuf> = Vec::new();
        while let Some((root, depth)) = pending.pop() {
            let canonical = root.canonicalize().unwrap_or_else(|_| root.clone());
            if walked.iter().any(|known| canonical.starts_with(known)) {
                continue;
            } else if depth == usize::MAX {
                walked.push(canonical);
            }
            let entries = WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter();
            for entry in entries.filter_entry(|entry| !is_passed_over(entry)).flatten() {
                let path = entry.into_path();
                let folder = || path.parent().map(PathBuf::from).unwrap_or_default();
                let extension = path.extension().unwrap_or_default();
                if self.driver.is_fortran(&path) && path.is_file() {
                    contents.sources.push(path);
                } else if HEADER_EXTENSIONS.iter().any(|known| extension == *known) {
                    contents.header_folders.insert(folder());
                } else if path.ends_with("compile_commands.json") {
                    contents.databases.push(path);
                } else if path.ends_with("fpm.toml") {
                    match options::of_manifest(&path) {
                        Ok(package) => {
                            pending.extend(
                                package
                                    .dependencies
                                    .iter()
                                    .map(|folder| (folder.clone(), usize::MAX)),
                            );
                            contents.packages.insert(folder(), package);
                        }
                        Err(problem) => self.warn_of(&path, &problem),
                    }
                }
            }
        }
        contents.sources.extend(self.strays.iter().cloned());
        contents
    }

    /// Where several name a file, the newest counts.
    fn read_commands(&mut self, databases: Vec<PathBuf>) {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let mut dated: Vec<_> =
            databases.into_iter().map(|path| (path.clone(), modified(&path))).collect();
        dated.sort_by_key(|(_, time)| *time);
        if dated == self.commands.0 {
            return;
        }
        let mut commands = Commands::new();
        for (path, _) in &dated {
            match options::of_compile_commands(path) {
                Ok(entries) => commands
                    .extend(entries.into_iter().filter(|(file, _)| self.driver.is_fortran(file))),
                Err(problem) => self.warn_of(path, &problem),
            }
        }
        self.commands = (dated, commands);
    }

    /// Those of the file, or else of one that is as near to it as any.
    fn command_for(&self, canonical: &Path) -> Option<&Vec<String>> {
        canonical.ancestors().find_map(|folder| {
            let (file, options) = self.commands.1.range(folder.to_owned()..).next()?;
            file.starts_with(folder).then_some(options)
        })
    }

    pub fn members(&mut self) -> Vec<Member> {
        let Contents { mut sources, header_folders, databases, packages } = self.contents();
        self.read_commands(databases);
        sources.extend(self.commands.1.keys().filter(|file| file.is_file()).cloned());
        let mut seen = FxHashSet::default();
        let mut old_settings = std::mem::take(&mut self.settings);
        let mut members = Vec::new();
        for path in sources {
            let canonical = match self.commands.1.is_empty() {
                true => path.clone(),
                false => path.canonicalize().unwrap_or_else(|_| path.clone()),
            };
            if !seen.insert(canonical.clone()) {
                continue;
            }
            let is_built = self.commands.1.contains_key(&canonical);
            let package =
                path.ancestors().find_map(|folder| packages.get(folder)).filter(|_| !is_built);
            let mut options = match (package, self.command_for(&canonical)) {
                (Some(package), _) => package.options.clone(),
                (None, Some(options)) => options.clone(),
                (None, None) => DIRECTIVES.map(String::from).into(),
            };
            options.extend(self.own_options.iter().cloned());
            let guessed = header_folders.iter().filter(|_| !is_built);
            options.extend(
                guessed.chain(&self.installed).map(|folder| format!("-I{}", folder.display())),
            );
            let settings = self.settings.entry(options).or_insert_with_key(|options| {
                old_settings.remove(options).unwrap_or_else(|| self.driver.settings(options))
            });
            members.push(Member { path, settings: settings.clone(), is_built });
        }
        members
    }
}
