//! From the host's low-level IR to an object file, or to LLVM's text or assembly on the way there.

use crate::cli::Goal;
use crate::compile::Compiler;
use crate::failure::{self, Result};
use crate::{link, whole_program, workers};
use ferrotran_ir::Module;
use ferrotran_llvm::{self as llvm, LoopReport, Options, Output};
use std::path::{Path, PathBuf};

impl Compiler<'_> {
    /// Gives the scratch file that holds the product. With `-flto`, a module that `may_be_joined`
    /// carries its text for the link.
    pub fn host_product(
        &self,
        source: &Path,
        host: &Module,
        options: &Options,
        may_be_joined: bool,
    ) -> Result<PathBuf> {
        let output = match self.invocation.goal {
            Goal::Llvm => return self.scratch.write("text", llvm::translate(host, options)),
            Goal::OptimisedLlvm => Output::Optimised,
            Goal::Assembly => Output::Assembly,
            _ => Output::Object,
        };
        let is_object = output == Output::Object;
        let is_joined =
            is_object && may_be_joined && self.invocation.optimises_at_link == Some(true);
        // The notes of coverage, and the assembly that `-save-temps` keeps, are of a whole file.
        let is_whole = options.coverage.is_some() || self.invocation.keeps_temporaries.is_some();
        let mut texts = match is_object && !is_joined && !is_whole {
            true => llvm::translate_in_parts(host, options),
            false => vec![llvm::translate(host, options)],
        };
        if is_joined {
            whole_program::carry(self.invocation, host, &mut texts[0]);
        }
        let product = self.scratch.fresh(&link::object_name(source));
        failure::reporting_llvm_crashes(source, || {
            let reports = match &texts[..] {
                [whole] => {
                    let reports = self.llvm()?.compile(&[whole], options, output, &product)?;
                    self.keep_machine_code(source, whole, options, &product)?;
                    reports
                }
                parts => self.compile_parts(parts, options, &product)?,
            };
            self.invocation.loop_reports.print(&reports);
            Ok(product)
        })
    }

    fn compile_parts(
        &self,
        texts: &[String],
        options: &Options,
        product: &Path,
    ) -> Result<Vec<LoopReport>> {
        let llvm = self.llvm()?;
        let objects = Vec::from_iter(texts.iter().map(|_| self.scratch.fresh("part.o")));
        let jobs = Vec::from_iter(texts.iter().zip(&objects));
        let outcomes = workers::map(&jobs, |(text, object)| {
            llvm.compile(&[text], options, Output::Object, object)
        });
        let reports: Vec<Vec<LoopReport>> =
            outcomes.into_iter().collect::<std::result::Result<_, _>>()?;
        link::join_objects(self.invocation, &objects, product)?;
        Ok(LoopReport::best_of(reports.into_iter().flatten()))
    }
}
