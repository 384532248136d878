//! `NAME.inl`, which lies beside `NAME.mod` and has the code of the module's small procedures, for
//! its users to inline. It is no part of the module file, so editing a body makes nothing out of date.
//!
//! It is a line that names the compiler and the options, and then for each procedure its symbol, a
//! newline, its IR and a NUL. A file that is missing, damaged or for other options is passed over.

use crate::compile::Compiler;
use crate::failure::Result;
use ferrotran_abi::mangling::module_of;
use ferrotran_ir::{Module, Symbol};
use ferrotran_passes::Body;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const EXTENSION: &str = "inl";
const MAGIC: &str = "; ferrotran bodies ";

impl Compiler<'_> {
    /// Tools that count or watch a procedure's calls must see each of them.
    pub fn inlines_small_procedures(&self) -> bool {
        let invocation = self.invocation;
        invocation.passes.level >= 2
            && !invocation.keeps_calls
            && !invocation.has_coverage()
            && invocation.sanitizers.is_empty()
            && !invocation.instrumentation.calls_hooks
            && !invocation.instrumentation.counts_calls
    }

    /// Code must keep the arithmetic that its own file's options give it.
    fn bodies_header(&self) -> Result<String> {
        let options = self.host_options()?;
        let features = match &options.target {
            ferrotran_llvm::Target::Host(processor) => (&processor.name, processor.feature_list()),
            ferrotran_llvm::Target::Device => unreachable!("these are the host's options"),
        };
        let choices =
            (options.level, options.floats, options.integers_wrap, options.may_be_misaligned);
        Ok(format!("{MAGIC}{} {choices:?} {features:?}\n", env!("CARGO_PKG_VERSION")))
    }

    /// What is on offer of the procedures that this code calls.
    pub fn offered_bodies(&self, code: &Module, folders: &[PathBuf]) -> Result<Vec<Body>> {
        let mut wanted: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        let named = code.functions.values().flat_map(|function| function.symbols());
        for (symbol, _) in named.filter(|(it, _)| !code.functions.contains_key(*it)) {
            if let Some(module) = module_of(symbol).filter(|_| !code.globals.contains_key(symbol)) {
                wanted.entry(module).or_default().insert(symbol);
            }
        }
        let (header, mut bodies) = (self.bodies_header()?, Vec::new());
        for (module, symbols) in wanted {
            let mut module_files = folders.iter().map(|it| it.join(module).with_extension("mod"));
            let beside =
                module_files.find(|file| file.exists()).map(|it| it.with_extension(EXTENSION));
            let text =
                beside.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
            let entries = text.strip_prefix(&header).unwrap_or_default().split_terminator('\0');
            let entries = entries.filter_map(|entry| entry.split_once('\n'));
            let body = |(symbol, text): (&str, &str)| Body {
                symbol: Symbol::from(symbol),
                text: text.into(),
            };
            bodies.extend(entries.filter(|(symbol, _)| symbols.contains(symbol)).map(body));
        }
        Ok(bodies)
    }

    pub fn publish_bodies(&self, module_files: &[PathBuf], bodies: &[Body]) -> Result {
        for module_file in module_files.iter().filter(|it| it.extension() == Some("mod".as_ref())) {
            let is_own =
                |it: &&Body| module_of(&it.symbol).map(AsRef::as_ref) == module_file.file_stem();
            let entry = |Body { symbol, text }: &Body| format!("{symbol}\n{text}\0");
            let entries: String = bodies.iter().filter(is_own).map(entry).collect();
            let file = module_file.with_extension(EXTENSION);
            match (is_ours(&file), entries.is_empty()) {
                (Some(true) | None, false) => {
                    self.scratch.update(&file, (self.bodies_header()? + &entries).as_bytes())?;
                }
                // One that stays does no harm, as no object has its marks.
                (Some(true), true) => _ = std::fs::remove_file(file),
                // The user's own file may have that name.
                (Some(false), _) | (None, true) => {}
            }
        }
        Ok(())
    }
}

/// `None` if there is no such file.
fn is_ours(file: &Path) -> Option<bool> {
    let starts_as_ours = || std::fs::read(file).is_ok_and(|it| it.starts_with(MAGIC.as_bytes()));
    file.symlink_metadata().is_ok().then(starts_as_ours)
}
