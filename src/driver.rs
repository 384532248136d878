//! Carrying out a command line: each source to its product, then linking and running.

use crate::cli::{self, Goal, Input, Invocation, Language};
use crate::compile::Compiler;
use crate::failure::{Failure, Result};
use crate::files::{self, STANDARD_OUTPUT, Scratch};
use crate::macros::GFORTRAN_VERSION;
use crate::whole_program;
use crate::{cross, doctor, link, runtime};
use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run(mut invocation: Invocation) -> Result {
    if let Some(options) =
        invocation.server_options.take().filter(|_| invocation.goal == Goal::Linked)
    {
        return crate::editor::serve(options);
    }
    let scratch = Scratch::new()?;
    let print =
        |text: &[u8]| files::install(&scratch.write("text", text)?, STANDARD_OUTPUT.as_ref());
    // Build tools look for the words "GNU Fortran".
    let version =
        format!("ferrotran {VERSION} (takes the options of GNU Fortran {GFORTRAN_VERSION})\n");
    match invocation.goal {
        Goal::Help => return print(cli::help().as_bytes()),
        Goal::Version => return print(version.as_bytes()),
        Goal::VersionNumber => return print(format!("{GFORTRAN_VERSION}\n").as_bytes()),
        Goal::Answer => {
            return print(&link::answer(invocation.host, &scratch, &invocation.question)?);
        }
        Goal::Doctor => return doctor::run(invocation.host, &scratch),
        _ if let Some(query) = invocation.query.take() => {
            return print(crate::xref::search(invocation, &query)?.as_bytes());
        }
        _ if invocation.verbose && invocation.inputs.is_empty() => {
            return print(version.as_bytes());
        }
        _ => check_request(&invocation)?,
    }
    let invocation = &invocation;
    for flag in invocation.unheeded.iter().filter(|_| !invocation.warnings.are_silenced) {
        eprintln!("ferrotran: warning: `{flag}` is not implemented, and has no effect");
    }

    runtime::refresh(invocation.host, &scratch)?;
    let compiler = Compiler::new(invocation, &scratch);
    let mut linker_words = compile_all(&compiler)?;
    if invocation.goal != Goal::Linked {
        return Ok(());
    }
    let is_fortran = |input: &Input| matches!(input, Input::Source(_, Language::Fortran(_)));
    if !compiler.has_main.get() && !invocation.shared && invocation.inputs.iter().all(is_fortran) {
        let message = "there is no main program; to compile without linking, add `-c`";
        return Err(Failure::User(message.into()));
    }
    let Some(mut linked) = link::link(invocation, &scratch, &linker_words)? else { return Ok(()) };
    // Only the linker knows which members of archives are in use.
    if whole_program::join(&compiler, &linked, &mut linker_words)? {
        linked = link::link(invocation, &scratch, &linker_words)?.unwrap_or(linked);
    }
    if let Some(object) = compiler.late_device_code(&linked)? {
        linker_words.push(object.into());
        linked = link::link(invocation, &scratch, &linker_words)?.unwrap_or(linked);
    }
    let is_excused = invocation.warnings.are_silenced || invocation.sema.disables_offload;
    if !is_excused && link::forgoes_gpu(&linker_words, &linked) {
        eprintln!("ferrotran: warning: a static program cannot use a GPU or the simulator");
    }
    match &invocation.run {
        Some(arguments) => Err(execute(invocation, scratch, &linked, arguments)),
        None => files::install(&linked, &destination(invocation, Path::new(""))),
    }
}

/// Finds what is wrong with the request before any work is done.
fn check_request(invocation: &Invocation) -> Result {
    let refuse = |message: &str| Err(Failure::User(message.into()));
    let (goal, sources) = (invocation.goal, invocation.sources().count());
    for input in invocation.input_files() {
        std::fs::metadata(input).map_err(Failure::io("read", input))?;
    }
    if invocation.inputs.is_empty() {
        return refuse("no input files; `ferrotran --help` shows the usage");
    }
    if goal != Goal::Linked && sources == 0 {
        return refuse("no input file has the extension of a source file; `-x` names a language");
    }
    if invocation.run.is_some() {
        if goal != Goal::Linked || invocation.shared || invocation.output.is_some() {
            return refuse(
                "`ferrotran run` writes no output, so it takes no `-o`, `-c` or the like",
            );
        }
        return Ok(());
    }
    if invocation.output.is_some() && sources > 1 && !matches!(goal, Goal::Linked | Goal::Checked) {
        return refuse("`-o` names one file, but each source file has an output of its own");
    }
    let mut sources = invocation.sources().map(|(path, _)| path).chain([Path::new("")]);
    sources.try_for_each(|source| {
        if let Some(rule) = invocation.rule_beside(source) {
            files::protect_sources(invocation, &rule, false)?;
        }
        files::protect_sources(
            invocation,
            &destination(invocation, source),
            goal == Goal::Preprocessed,
        )
    })
}

/// Where the product of a source file goes.
fn destination(invocation: &Invocation, source: &Path) -> PathBuf {
    let here =
        |extension| Path::new(source.file_name().unwrap_or_default()).with_extension(extension);
    invocation.output.clone().unwrap_or_else(|| match invocation.goal {
        Goal::Linked => "a.out".into(),
        Goal::Object => here("o"),
        Goal::Assembly => here("s"),
        _ => STANDARD_OUTPUT.into(),
    })
}

/// Compiles every source file, even after one has errors. Gives the words for the linker.
fn compile_all(compiler: &Compiler) -> Result<Vec<OsString>> {
    let Compiler { invocation, scratch, .. } = *compiler;
    let (mut words, mut failed) = (Vec::new(), false);
    for input in &invocation.inputs {
        let (source, product) = match input {
            Input::Source(path, Language::Fortran(stated)) => {
                let product = compiler.compile(path, *stated);
                compiler.reporter.finish();
                (path, product)
            }
            Input::Source(path, Language::C) => (path, link::compile_c(invocation, scratch, path)),
            Input::Binary(path) => {
                words.push(path.into());
                continue;
            }
            Input::LinkerFlag(flag) => {
                words.push(flag.clone());
                continue;
            }
        };
        match product {
            Ok(Some(object)) if invocation.goal == Goal::Linked => words.push(object.into()),
            Ok(Some(product)) => files::install(&product, &destination(invocation, source))?,
            Ok(None) => {}
            Err(Failure::Reported) => failed = true,
            Err(failure) => return Err(failure),
        }
    }
    if failed { Err(Failure::Reported) } else { Ok(words) }
}

/// Becomes the program, so that its signals and exit status are ours. It is started through an
/// open file, which lets the scratch folder go first.
fn execute(
    invocation: &Invocation,
    scratch: Scratch,
    program: &Path,
    arguments: &[OsString],
) -> Failure {
    let name =
        invocation.input_files().last().and_then(Path::file_stem).unwrap_or("a.out".as_ref());
    let file = match File::open(program) {
        Ok(file) => file,
        Err(error) => return Failure::io("run", program)(error),
    };
    drop(scratch);
    let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    let mut command = cross::runner(invocation.host, &path);
    command.args(arguments);
    if invocation.host.is_native() {
        return Failure::io("run", program)(command.arg0(name).exec());
    }
    // The emulator opens the file only once it runs.
    let kept_open = rustix::io::fcntl_setfd(&file, rustix::io::FdFlags::empty());
    let error = kept_open.map_or_else(Into::into, |()| command.env("QEMU_ARGV0", name).exec());
    let emulator = command.get_program().display();
    Failure::User(format!(
        "cannot run `{emulator}`: {error}; install qemu-user, or build without `run`"
    ))
}
