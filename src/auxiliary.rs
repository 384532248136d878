//! The files that a compilation leaves beside its product, under the names that GCC gives them.

use crate::cli::{Goal, Invocation};
use crate::compile::Compiler;
use crate::failure::Result;
use crate::files;
use ferrotran_llvm::{Options, Output};
use ferrotran_source::{FileId, SourceMap};
use std::path::{Path, PathBuf};

/// Where `-save-temps` puts its files.
#[derive(Clone, Copy, Debug)]
pub enum Folder {
    OfOutput,
    Current,
}

/// The name of a source's auxiliary files, without their extension: that of its object, or
/// `PROGRAM-SOURCE` when the command also links.
pub fn stem(invocation: &Invocation, source: &Path) -> PathBuf {
    let source_stem = source.file_stem().unwrap_or_default();
    let output = invocation.output.as_ref().filter(|output| !output.starts_with("/dev"));
    if invocation.goal != Goal::Linked {
        return output.map_or(source_stem.into(), |output| output.with_extension(""));
    }
    let program = output.map_or(Path::new("a"), |output| output);
    if program.file_name() == Some(source_stem) && invocation.sources().count() == 1 {
        return program.into();
    }
    let mut name = program.as_os_str().to_owned();
    name.extend(["-".as_ref(), source_stem]);
    name.into()
}

impl Compiler<'_> {
    /// Nothing unless `-save-temps` is given.
    fn kept_name(&self, source: &Path, extension: &str) -> Result<Option<PathBuf>> {
        let Some(folder) = self.invocation.keeps_temporaries else { return Ok(None) };
        let name = stem(self.invocation, source).with_added_extension(extension);
        let name = match folder {
            Folder::OfOutput => name,
            Folder::Current => name.file_name().unwrap_or_default().into(),
        };
        files::protect_sources(self.invocation, &name, true)?;
        Ok(Some(name))
    }

    pub fn keep_preprocessed(
        &self,
        sources: &mut SourceMap,
        file: FileId,
        reading: &ferrotran_source::Options,
    ) -> Result {
        match self.kept_name(sources.path(file), "fii")? {
            Some(name) if reading.preprocess => {
                // The parser reports the same faults.
                let (text, _) = ferrotran_source::preprocessed_text(sources, file, reading, true);
                files::install(&self.scratch.write("text", text)?, &name)
            }
            _ => Ok(()),
        }
    }

    /// For `-gpu=keep`, in the current folder, as NVIDIA's compiler has it.
    pub fn keep_ptx(&self, source: &Path, ptx: &str) -> Result {
        if !self.invocation.nvfortran.keeps_ptx {
            return Ok(());
        }
        let name = Path::new(source.file_name().unwrap_or_default()).with_extension("ptx");
        files::protect_sources(self.invocation, &name, true)?;
        files::install(&self.scratch.write("text", ptx)?, &name)
    }

    /// `product` was made from `code`.
    pub fn keep_machine_code(
        &self,
        source: &Path,
        code: &str,
        options: &Options,
        product: &Path,
    ) -> Result {
        let goal = self.invocation.goal;
        if let (Some(name), Goal::Object | Goal::Linked) = (self.kept_name(source, "s")?, goal) {
            let assembly = self.scratch.fresh("assembly");
            self.llvm()?.compile(&[code], options, Output::Assembly, &assembly)?;
            files::install(&assembly, &name)?;
        }
        match (self.kept_name(source, "o")?, goal) {
            (Some(name), Goal::Linked) => files::install(product, &name),
            _ => Ok(()),
        }
    }
}
