//! Device code: its PTX is made when a file is compiled or, if its kernels call routines of other
//! files, when the program is linked.

use crate::cli::{Goal, Input};
use crate::compile::Compiler;
use crate::failure::{self, Failure, Result};
use ferrotran_ir::Module;
use ferrotran_llvm::{self as llvm, Output, Target};
use ferrotran_passes::device::{self, Complete, carried, carried::Carried};
use ferrotran_passes::{self as passes, Error, Remark, Remarks};
use ferrotran_ptx::Ptx;
use ferrotran_source::{Diagnostic, SourceMap, Span};
use object::{Object, ObjectSection};
use std::path::{Path, PathBuf};

const MATHS: &str = concat!(
    include_str!("../modules/device_math/pairs.f90"),
    include_str!("../modules/device_math/exponential.f90"),
    include_str!("../modules/device_math/circular.f90"),
    include_str!("../modules/device_math/special.f90"),
    include_str!("../modules/device_math/complex.f90"),
    include_str!("../modules/device_math/single.f90"),
);

/// Turns the errors of the device pipeline into a failure.
type Report<'a> = &'a dyn Fn(Error) -> Failure;

impl Compiler<'_> {
    /// For `--emit`. Object files on the command line supply routines.
    pub fn device_text(
        &self,
        code: Option<Module>,
        report: Report,
        remarks: &mut Remarks,
    ) -> Result<String> {
        let own = Carried { suffix: String::new(), device: code.unwrap_or_default() };
        let mut others = Vec::new();
        for input in &self.invocation.inputs {
            if let Input::Binary(path) = input {
                crate::outdated::refuse([path])?;
                others.extend(read_carried(path)?);
            }
        }
        let mut complete = self.complete(with_callees(&own, &others), report)?;
        remarks.merge(std::mem::take(&mut complete.remarks));
        match self.invocation.goal {
            Goal::DeviceLlvm => Ok(llvm::translate(&complete.device, &self.device_options())),
            _ => self.ptx(&mut complete, report),
        }
    }

    /// Gives `host` its PTX if that can be made now, and the text that its object must carry.
    pub fn embed_device_code(
        &self,
        host: &mut Module,
        code: Module,
        report: Report,
        remarks: &mut Remarks,
    ) -> Result<Option<String>> {
        let is_open = !device::undefined(&code).is_empty() || device::has_open_calls(&code);
        let must_wait = device::has_kernels(&code) && is_open;
        if must_wait {
            remarks.merge(Remarks { notes: self.provisional_notes(&code), ..Remarks::default() });
        } else if device::has_kernels(&code) {
            remarks.merge(self.embed(host, code.clone(), "", report)?);
        }
        Ok(carried::carry(host, &code, must_wait))
    }

    /// An object with the PTX that a linked program still lacks, if it lacks any.
    pub fn late_device_code(&self, program: &Path) -> Result<Option<PathBuf>> {
        let (all, mut host) = (read_carried(program)?, Module::default());
        for own in all.iter().filter(|file| device::has_kernels(&file.device)) {
            let Carried { suffix, device } = own;
            let code = with_callees(own, &all);
            let places = Module { files: code.files.clone(), ..Module::default() };
            let report = |error: Error| match error {
                Error::Internal(Remark { location, message }) => {
                    Failure::Internal(format!("{message}\n{}", places.place(location)))
                }
                Error::Refused(errors) => {
                    for Remark { location, message } in errors {
                        eprintln!(
                            "{}:{}: error: {message}",
                            places.place(location),
                            location.column
                        );
                    }
                    Failure::Reported
                }
            };
            let mut remarks = Remarks::default();
            remarks.merge(self.embed(&mut host, code, suffix, &report)?);
            self.report_late_remarks(remarks, device, &places);
        }
        if host.globals.is_empty() {
            return Ok(None);
        }
        let (options, object) = (self.host_options()?, self.scratch.fresh("device.o"));
        self.llvm()?.compile(
            &[&llvm::translate(&host, &options)],
            &options,
            Output::Object,
            &object,
        )?;
        Ok(Some(object))
    }

    /// For `-Minfo`, of kernels that call routines of other files.
    fn provisional_notes(&self, code: &Module) -> Vec<Remark> {
        match self.invocation.explains_offload {
            true => device::provisional_remarks(code.clone(), &self.invocation.passes).notes,
            false => Vec::new(),
        }
    }

    /// The sources are not at hand. `own_code` is what the file had when it was compiled.
    fn report_late_remarks(&self, remarks: Remarks, own_code: &Module, places: &Module) {
        let known = self.provisional_notes(own_code);
        let is_new = |note: &&Remark| {
            known
                .iter()
                .all(|it| (it.location.line, &it.message) != (note.location.line, &note.message))
        };
        for note in remarks.notes.iter().filter(is_new).filter(|_| self.invocation.explains_offload)
        {
            eprintln!("{}: {}", places.place(note.location), note.message);
        }
        for Remark { location, message } in remarks.warnings {
            if self.invocation.warnings.apply(Diagnostic::warning(Span::default(), "")).is_some() {
                eprintln!("{}:{}: warning: {message}", places.place(location), location.column);
            }
        }
    }

    fn embed(
        &self,
        host: &mut Module,
        code: Module,
        suffix: &str,
        report: Report,
    ) -> Result<Remarks> {
        let source = code.files.first().map(|name| PathBuf::from(name.to_string()));
        let mut complete = self.complete(code, report)?;
        let remarks = std::mem::take(&mut complete.remarks);
        let ptx = self.ptx(&mut complete, report)?;
        self.keep_ptx(&source.unwrap_or_default(), &ptx)?;
        complete.embed(host, &ptx, &self.machine_code(&ptx)?, suffix);
        Ok(remarks)
    }

    fn complete(&self, code: Module, report: Report) -> Result<Complete> {
        let maths = if device::needs_library(&code) { maths()? } else { Module::default() };
        let forbids_fusing = self.invocation.floats.no_contraction;
        let options = passes::Options { forbids_fusing, ..self.invocation.passes.clone() };
        device::complete(code, maths, &options).map_err(report)
    }

    fn ptx(&self, complete: &mut Complete, report: Report) -> Result<String> {
        let mut code = std::mem::take(&mut complete.device);
        if !self.invocation.ptx_from_llvm {
            device::optimise(&mut code, &self.invocation.passes).map_err(report)?;
            complete.head.shares_functions = device::should_share_functions(&code);
            let Ptx { text, aligned } = ferrotran_ptx::translate(code);
            aligned.iter().for_each(|it| complete.offer_aligned(&it.kernel, &it.name, &it.masks));
            return Ok(text);
        }
        let (options, path) = (self.device_options(), self.scratch.fresh("kernels.ptx"));
        self.llvm()?.compile(
            &[&llvm::translate(&code, &options)],
            &options,
            Output::Assembly,
            &path,
        )?;
        std::fs::read_to_string(&path).map_err(Failure::io("read", &path))
    }

    fn device_options(&self) -> llvm::Options {
        let mut options = llvm::Options::new(Target::Device, self.invocation.passes.level);
        // What may be fused has been; the maths library relies on the rest not being.
        options.floats.no_contraction = true;
        options
    }
}

/// One file's device code, with all that it may call in the others.
fn with_callees(own: &Carried, files: &[Carried]) -> Module {
    let mut code = own.device.clone();
    loop {
        device::resolve_calls(&mut code, own, files);
        if !files.iter().any(|file| device::import(&mut code, &file.device)) {
            return code;
        }
    }
}

fn read_carried(path: &Path) -> Result<Vec<Carried>> {
    let file = std::fs::File::open(path).map_err(Failure::io("read", path))?;
    let cache = object::ReadCache::new(file);
    let file = object::File::parse(&cache).ok();
    let section =
        file.as_ref().and_then(|file| file.section_by_name(carried::SECTION)?.data().ok());
    carried::read(section.unwrap_or_default()).ok_or_else(|| {
        Failure::User("the device code in an object file is damaged; recompile it".into())
    })
}

/// The library of mathematical functions, as low-level IR.
fn maths() -> Result<Module> {
    let mut sources = SourceMap::new();
    let file = sources.add("device_math.f90", MATHS.as_bytes());
    let (tree, mut faults) = ferrotran_syntax::parse(&mut sources, file, &Default::default());
    let analysis = ferrotran_sema::analyse(&tree, &mut sources, &Default::default());
    faults.extend(analysis.diagnostics);
    let broken =
        |why| Failure::Internal(format!("the device maths library does not compile: {why}"));
    if let Some(fault) = faults.first() {
        return Err(broken(sources.render(fault, false)));
    }
    let (module, _) = ferrotran_lower::lower(&analysis.program, &sources, &Default::default());
    let compiled = passes::run(module, &passes::Options::default());
    // The library's lines are not those of the user's file.
    failure::take_span_in_hand(&SourceMap::new());
    let mut library = compiled.map_err(|errors| broken(format!("{errors:?}")))?.host;
    // Its constants are numbered as those of the user's file are, and must not be taken for them.
    let own_names =
        library.globals.keys().map(|name| (name.clone(), format!("{name}.maths").into()));
    library.rename(&own_names.collect());
    Ok(library)
}
