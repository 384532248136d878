//! `-flto`: an object carries LLVM's text beside its machine code, and the link compiles the texts
//! of all such objects as one. Any other linker, or version of ferrotran, takes the machine code.

use crate::cli::Invocation;
use crate::compile::Compiler;
use crate::failure::{self, Result};
use ferrotran_ir::{Function, Module};
use ferrotran_llvm::{CodeModel, Options, Output, Target};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};
use std::ffi::OsString;
use std::fs::File;
use std::path::Path;

const SECTION: &str = ".ferrotran.whole";
const HEAD: &str = concat!("; ferrotran ", env!("CARGO_PKG_VERSION"), " -O");

/// If the file can take part, has its object carry `code`, which NUL ends there.
pub fn carry(invocation: &Invocation, host: &Module, code: &mut String) {
    let level = invocation.passes.level;
    // Only a call into another object keeps that object's arithmetic from moving.
    let is_strict = |it: &Function| it.attributes.strict_floats || it.attributes.uses_float_state;
    // The labels of data that is left to the assembler may recur in another file.
    let has_assembly = code.contains("\nmodule asm ");
    let takes_part = level >= 2
        && invocation.code_model == CodeModel::Small
        && invocation.sanitizers.is_empty()
        && !invocation.has_coverage()
        && !has_assembly
        && !host.functions.values().any(is_strict);
    if takes_part {
        *code += &ferrotran_llvm::note(SECTION, &format!("{HEAD}{level}\n{code}\0"));
    }
}

/// If several of the objects in a linked file carry text, puts one object in their place among the
/// linker's words.
pub fn join(compiler: &Compiler, linked: &Path, words: &mut Vec<OsString>) -> Result<bool> {
    let invocation = compiler.invocation;
    let section = carried_by(linked).filter(|_| invocation.optimises_at_link != Some(false));
    let section = section.unwrap_or_default();
    let texts: Vec<&str> = section.split_terminator('\0').collect();
    let level = |text: &&str| text.strip_prefix(HEAD)?.lines().next()?.parse::<u8>().ok();
    let levels: Option<Vec<u8>> = texts.iter().map(level).collect();
    let Some(level) = levels.filter(|levels| levels.len() > 1).into_iter().flatten().max() else {
        return Ok(false);
    };

    // Each function names its own processor.
    let mut options =
        Options::new(Target::Host(invocation.host.baseline_processor()), level.min(3));
    options.reports_loops = invocation.loop_reports.is_any();
    let (llvm, object) = (compiler.llvm()?, compiler.scratch.fresh("whole.o"));
    let compile = || llvm.compile(&texts, &options, Output::Object, &object);
    invocation.loop_reports.print(&failure::reporting_llvm_crashes(linked, compile)?);
    words.retain(|word| !is_replaced(Path::new(word)));
    // Members of archives are no longer needed. Those that are linked all the same give way.
    words.splice(0..0, [object.into(), "-Wl,--allow-multiple-definition".into()]);
    Ok(true)
}

fn carried_by(path: &Path) -> Option<String> {
    let bytes = ReadCache::new(File::open(path).ok()?);
    let section = object::File::parse(&bytes).ok()?.section_by_name(SECTION)?.data().ok()?;
    String::from_utf8(section.to_vec()).ok()
}

/// It is the object of one source file, and carries that file's text.
fn is_replaced(path: &Path) -> bool {
    let Ok(bytes) = File::open(path).map(ReadCache::new) else { return false };
    object::File::parse(&bytes).is_ok_and(|file| {
        let sources = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::File);
        file.kind() == ObjectKind::Relocatable
            && file.section_by_name(SECTION).is_some()
            && sources.count() <= 1
    })
}
