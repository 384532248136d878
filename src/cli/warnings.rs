//! The `-W` options. A warning has the name, and is in the group, that gfortran gives it.

use ferrotran_source::{Diagnostic, Severity};
use std::collections::HashMap;

/// The warnings that are off by default, each with the option that turns on its group.
const OPTIONAL: [(&str, &[&str]); 11] = [
    ("unused-variable", &["all", "unused"]),
    ("unused-dummy-argument", &["all", "unused"]),
    ("unused-function", &["all", "unused"]),
    ("uninitialized", &["all", "extra"]),
    ("return-type", &["all"]),
    ("conversion", &["all"]),
    ("character-truncation", &["all"]),
    ("integer-division", &["all"]),
    ("intrinsics-std", &["all"]),
    ("compare-reals", &["extra"]),
    ("conversion-extra", &[]),
];

#[derive(Debug, Default)]
pub struct Warnings {
    /// `-w`.
    pub are_silenced: bool,
    /// The last word on each warning or group.
    enabled: HashMap<String, bool>,
    /// Likewise on whether it is an error; the empty name stands for all.
    fatal: HashMap<String, bool>,
}

impl Warnings {
    /// Takes what follows `-W`. Names that we lack are kept, to no effect.
    pub fn set(&mut self, word: &str) {
        let (word, on) = word.strip_prefix("no-").map_or((word, true), |rest| (rest, false));
        match word.strip_prefix("error").map(|rest| rest.trim_start_matches(['=', '-'])) {
            Some(name) => {
                self.fatal.insert(name.into(), on);
                self.enabled.extend(on.then(|| (name.into(), true)));
            }
            None => {
                _ = self.enabled.insert(if word.is_empty() { "extra" } else { word }.into(), on)
            }
        }
    }

    fn is_enabled(&self, name: &str) -> bool {
        let groups = OPTIONAL.iter().find(|(known, _)| *known == name).map(|(_, groups)| *groups);
        let by_group = |groups: &[&str]| {
            let settings = || groups.iter().filter_map(|group| self.enabled.get(*group));
            settings().next().is_some() && settings().all(|&on| on)
        };
        !self.are_silenced
            && self.enabled.get(name).copied().unwrap_or_else(|| groups.is_none_or(by_group))
    }

    /// Whether an option lifts a warning that gfortran makes an error of by default.
    pub fn excuses(&self, name: &str) -> bool {
        let is_off = |settings: &HashMap<String, bool>, group| {
            settings.get(name).or(settings.get(group)) == Some(&false)
        };
        is_off(&self.enabled, "all") || is_off(&self.fatal, "")
    }

    pub fn wants_optional(&self) -> bool {
        OPTIONAL.iter().any(|(name, _)| self.is_enabled(name))
    }

    /// The diagnostic as the user asked for it, if at all.
    pub fn apply(&self, mut diagnostic: Diagnostic) -> Option<Diagnostic> {
        if diagnostic.is_error() {
            return Some(diagnostic);
        }
        let name = diagnostic.name.unwrap_or("unnamed");
        if *self.fatal.get(name).or(self.fatal.get("")).unwrap_or(&false) {
            diagnostic.severity = Severity::Error;
        }
        self.is_enabled(name).then_some(diagnostic)
    }
}
