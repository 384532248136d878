//! The pipeline for one Fortran file.

use crate::cli::{Goal, Invocation};
use crate::failure::{self, Failure, Result};
use crate::files::Scratch;
use crate::report::Reporter;
use ferrotran_abi::target::VectorVersions;
use ferrotran_ir::Module;
use ferrotran_llvm::{self as llvm, Llvm, Target};
use ferrotran_lower::Detail;
use ferrotran_passes::{self as passes, Remarks};
use ferrotran_source::{Diagnostic, Form, SourceMap};
use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

pub struct Compiler<'a> {
    pub invocation: &'a Invocation,
    pub scratch: &'a Scratch,
    pub reporter: Reporter<'a>,
    /// Whether any file so far had a main program.
    pub has_main: Cell<bool>,
    llvm: OnceCell<Llvm>,
}

impl<'a> Compiler<'a> {
    pub fn new(invocation: &'a Invocation, scratch: &'a Scratch) -> Compiler<'a> {
        Compiler {
            invocation,
            scratch,
            reporter: Reporter::new(invocation),
            has_main: Cell::new(false),
            llvm: OnceCell::new(),
        }
    }

    /// Takes a file as far as the goal asks, and gives the scratch file that holds the product.
    /// `stated` is what `-x` said of its form and of preprocessing.
    pub fn compile(&self, path: &Path, stated: Option<(Form, bool)>) -> Result<Option<PathBuf>> {
        failure::locating_panics(|sources| self.pipeline(sources, path, stated))
    }

    fn pipeline(
        &self,
        sources: &mut SourceMap,
        path: &Path,
        stated: Option<(Form, bool)>,
    ) -> Result<Option<PathBuf>> {
        let Invocation { goal, .. } = *self.invocation;
        let text = |contents: String| self.scratch.write("text", contents).map(Some);

        let file = sources.load(path).map_err(Failure::io("read", path))?;
        let reading = self.invocation.source_options(path, stated);
        if goal == Goal::Preprocessed {
            let markers = !self.invocation.no_line_markers;
            let (expanded, diagnostics) = match self.invocation.lists_macros {
                true => ferrotran_source::defined_macros(sources, file, &reading),
                false => ferrotran_source::preprocessed_text(sources, file, &reading, markers),
            };
            self.report(sources, diagnostics)?;
            self.write_rule(path, sources, &[], &[])?;
            return self.scratch.write("text", expanded).map(Some);
        }

        self.keep_preprocessed(sources, file, &reading)?;
        let (tree, diagnostics) = ferrotran_syntax::parse(sources, file, &reading);
        self.report(sources, diagnostics)?;

        let analysis = ferrotran_sema::analyse(
            &tree,
            sources,
            &self.invocation.sema_options(path, self.module_folder()),
        );
        self.report(sources, analysis.diagnostics)?;
        let mut written = Vec::new();
        for (name, contents) in &analysis.module_files {
            written.push(self.module_folder().join(name));
            self.scratch.update(&self.module_folder().join(name), contents)?;
        }
        let rule = self.write_rule(path, sources, &written, &analysis.modules_read)?;
        self.print_prototypes(&tree, &analysis.program)?;
        if matches!(goal, Goal::Checked | Goal::Dependencies) {
            return Ok(rule);
        }

        let separates_common =
            self.invocation.passes.level >= 3 && !self.invocation.subscripts_may_overrun;
        let default_widths = self.invocation.has_default_widths(path);
        let lowering = ferrotran_lower::Options {
            separates_common,
            default_widths,
            ..self.invocation.lower.clone()
        };
        let (module, diagnostics) = ferrotran_lower::lower(&analysis.program, sources, &lowering);
        self.report(sources, diagnostics)?;
        self.has_main.update(|has_main| has_main || module.functions.contains_key("main"));
        if goal == Goal::Ir {
            return text(module.to_string());
        }

        let report = |error| self.report_in_ir(sources, error);
        let inlines_small_procedures = self.inlines_small_procedures();
        let offered = match inlines_small_procedures {
            true => self.offered_bodies(
                &module,
                &self.invocation.sema_options(path, self.module_folder()).module_paths,
            )?,
            false => Vec::new(),
        };
        let optimising = passes::Options {
            inlines_small_procedures,
            offered,
            keeps_one_version: self.invocation.floats.algebraic || self.invocation.has_coverage(),
            weak_symbols: analysis.program.weak_symbols.clone(),
            vector_versions: self.vector_versions(),
            subscripts_may_overrun: self.invocation.subscripts_may_overrun,
            reassociates: self.invocation.floats.algebraic,
            inlines_across_files: self.invocation.optimises_at_link == Some(true),
            keeps_malloc: self.invocation.instrumentation.sanitizes_addresses,
            ..self.invocation.passes.clone()
        };
        let passes::Compiled { mut host, device, mut remarks, published, weak_symbols } =
            passes::run(module, &optimising).map_err(report)?;
        if matches!(goal, Goal::Ptx | Goal::DeviceLlvm) {
            let code = self.device_text(device, &report, &mut remarks)?;
            self.report_remarks(sources, &host, remarks)?;
            return text(code);
        }

        let mut options = self.host_options()?;
        options.coverage = self.coverage_request(path)?;
        options.weak_symbols = weak_symbols;
        self.publish_bodies(&written, &published)?;
        let has_device_code = device.is_some();
        if let Some(device) = device {
            let carried = self.embed_device_code(&mut host, device, &report, &mut remarks)?;
            options.note = carried.map(|text| (passes::device::carried::SECTION, text));
        }
        self.report_remarks(sources, &host, remarks)?;
        let product = self.host_product(path, &host, &options, !has_device_code)?;
        if let Some(coverage) = options.coverage.as_ref().filter(|_| goal != Goal::Llvm) {
            self.install_coverage_notes(path, coverage)?;
        }
        Ok(Some(product))
    }

    /// Writes the rule for `make` that `-MD` asks for, or gives the scratch file of `-M`'s.
    fn write_rule(
        &self,
        source: &Path,
        sources: &SourceMap,
        modules_written: &[PathBuf],
        modules_read: &[PathBuf],
    ) -> Result<Option<PathBuf>> {
        let invocation = self.invocation;
        let texts = sources.files_read().map(|file| sources.path(file).to_owned());
        let read: Vec<_> = texts.chain(modules_read.iter().cloned()).collect();
        let rule = invocation.rule.rule(&invocation.rule_target(source), modules_written, &read);
        if let Some(file) = invocation.rule_beside(source) {
            self.scratch.update(&file, &rule)?;
        }
        (invocation.goal == Goal::Dependencies)
            .then(|| self.scratch.write("rule", rule))
            .transpose()
    }

    pub fn llvm(&self) -> Result<&Llvm> {
        if let Some(llvm) = self.llvm.get() {
            return Ok(llvm);
        }
        let llvm = Llvm::load(self.invocation.host)?;
        if self.invocation.verbose {
            eprintln!("using LLVM {} from {}", llvm.version()[0], llvm.path.display());
        }
        Ok(self.llvm.get_or_init(|| llvm))
    }

    fn module_folder(&self) -> &Path {
        match self.invocation {
            Invocation { module_folder: Some(folder), .. } => folder,
            Invocation { run: Some(_), .. } => self.scratch.path(),
            _ => Path::new(""),
        }
    }

    /// The user has not chosen the instructions.
    fn is_for_whole_family(&self) -> bool {
        self.invocation.processor.is_none() && self.invocation.features.is_empty()
    }

    /// Nothing if something would count each version.
    fn vector_versions(&self) -> Option<&'static VectorVersions> {
        let invocation = self.invocation;
        let is_counted = invocation.has_coverage()
            || invocation.instrumentation.calls_hooks
            || invocation.instrumentation.counts_calls;
        invocation
            .host
            .vector_versions
            .as_ref()
            .filter(|_| self.is_for_whole_family() && !is_counted)
    }

    pub fn host_options(&self) -> Result<llvm::Options> {
        let invocation = self.invocation;
        let host = invocation.host;
        let mut processor = match invocation.processor.as_deref() {
            Some("native") => self.llvm()?.native_processor(),
            name => name
                .and_then(|name| host.processor(name))
                .unwrap_or_else(|| host.baseline_processor()),
        };
        processor.features.extend_from_slice(&invocation.features);
        processor.tune = match invocation.tune.as_deref() {
            Some("native") => Some(self.llvm()?.native_processor().name),
            Some(name) => Some(host.processor(name).map_or(name.into(), |named| named.name)),
            None => processor.tune,
        };
        let here = || std::env::current_dir().unwrap_or_default().display().to_string();
        Ok(llvm::Options {
            target: Target::Host(processor),
            level: invocation.passes.level,
            floats: llvm::FloatMode {
                // Only some versions and hosts could fuse, and all must give the same bits.
                no_contraction: invocation.floats.no_contraction
                    || self.vector_versions().is_some()
                    || self.is_for_whole_family() && !invocation.floats.algebraic,
                ..invocation.floats
            },
            shareable: invocation.position_independent,
            code_model: invocation.code_model,
            debug_folder: (invocation.lower.debug != Detail::Nothing).then(here),
            note: None,
            instrumentation: invocation.instrumentation,
            coverage: None,
            weak_symbols: Vec::new(),
            integers_wrap: invocation.lower.overflow == ferrotran_lower::Overflow::Wraps,
            may_be_misaligned: invocation.sema.packs_common || invocation.sema.packs_derived,
            reports_loops: invocation.loop_reports.is_any(),
            verify: invocation.passes.verify,
        })
    }

    fn report(&self, sources: &SourceMap, diagnostics: Vec<Diagnostic>) -> Result {
        self.reporter.report(sources, diagnostics)
    }

    fn report_remarks(&self, sources: &SourceMap, host: &Module, remarks: Remarks) -> Result {
        for note in remarks.notes.iter().filter(|_| self.invocation.explains_offload) {
            eprintln!("{}: {}", host.place(note.location), note.message);
        }
        let diagnostic = |passes::Remark { location, message }| {
            Diagnostic::warning(failure::span_at(sources, location), message)
        };
        self.report(sources, remarks.warnings.into_iter().map(diagnostic).collect())
    }

    fn report_in_ir(&self, sources: &SourceMap, error: passes::Error) -> Failure {
        let mut errors = match error {
            passes::Error::Refused(errors) => errors,
            passes::Error::Internal(passes::Remark { location, message }) => {
                let line = failure::line_in_hand(sources, failure::span_at(sources, location));
                return Failure::Internal(format!("{message}\n{line}"));
            }
        };
        let diagnostic = |passes::Remark { location, message }| {
            Diagnostic::error(failure::span_at(sources, location), message)
        };
        errors.sort_by_key(|error| (error.location.file, error.location.line));
        self.report(sources, errors.into_iter().map(diagnostic).collect())
            .err()
            .unwrap_or(Failure::Reported)
    }
}
