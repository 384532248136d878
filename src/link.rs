//! The system's C compiler, which compiles C files and links.

use crate::cli::{Goal, Invocation};
use crate::failure::{Failure, Result};
use crate::files::Scratch;
use crate::runtime::{self, Runtime};
use crate::{auxiliary, outdated};
use ferrotran_abi::Routine;
use ferrotran_abi::target::Host;
use ferrotran_llvm::CodeModel;
use object::{Object, ReadCache};
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// As a list for the linker; `--export-dynamic-symbol` needs binutils 2.35.
const EXPORTED: &str = "{ ferrotran_*; acc_*; omp_*; };\n";
/// One name from each member of a static libgfortran that the runtime calls. None is a name that it
/// uses: asking for that would make its weak reference strong, and fail where a shared libgfortran
/// is dropped as unneeded.
const CALLED_IN_LIBGFORTRAN: [&str; 3] =
    ["_gfortran_flush_i8", "_gfortran_fnum_i8", "_gfortran_st_write"];

/// Compiles a C file as far as the goal asks. There is no file if it is only to be checked.
pub fn compile_c(
    invocation: &Invocation,
    scratch: &Scratch,
    source: &Path,
) -> Result<Option<PathBuf>> {
    let stage = match invocation.goal {
        Goal::Preprocessed => "-E",
        Goal::Dependencies => "-M",
        Goal::Checked => "-fsyntax-only",
        Goal::Assembly => "-S",
        Goal::Object | Goal::Linked => "-c",
        _ => {
            let source = source.display();
            return Err(Failure::User(format!("`--emit` needs Fortran, which `{source}` is not")));
        }
    };
    let output = scratch.fresh(&object_name(source));
    let mut command = cc(invocation.host);
    command.args(&invocation.c_flags).arg(stage).arg(source).arg("-o").arg(&output);
    // `cc` sees only a scratch file, so it cannot name its other outputs, or the rule's target.
    if invocation.has_coverage() {
        command.arg("-dumpbase").arg(Path::new(".").join(auxiliary::stem(invocation, source)));
    }
    if let Some(rule) = invocation.rule_beside(source) {
        command.args(["-MD", "-MF"]).arg(rule);
        if invocation.rule.targets.is_empty() {
            command.arg("-MQ").arg(invocation.rule_target(source));
        }
    }
    run(invocation, &mut command)?;
    Ok((invocation.goal != Goal::Checked).then_some(output))
}

pub fn object_name(source: &Path) -> String {
    format!("{}.o", source.file_stem().unwrap_or_default().display())
}

/// Links objects, libraries and flags, in the order given, with the runtime. There is no file if
/// the linker was only asked a question, as by `-Wl,--version`.
pub fn link(
    invocation: &Invocation,
    scratch: &Scratch,
    words: &[OsString],
) -> Result<Option<PathBuf>> {
    let output = scratch.fresh("linked");
    let runtime = Runtime::of(invocation.host, scratch)?;
    let mut command = cc(invocation.host);
    command.args((invocation.code_model == CodeModel::Absolute).then_some("-no-pie"));
    command.args(invocation.shared.then_some("-shared")).arg("-o").arg(&output);
    // CMake learns what Fortran objects need from the linker's command, so that must stay valid.
    let kept = invocation.verbose.then(|| runtime.keep(scratch));
    let library: Vec<OsString> = match kept {
        Some(Ok(folder)) => vec!["-L".into(), folder.into(), "-lferrotran".into()],
        _ => vec![runtime.temporary(scratch)?.into()],
    };
    command.args(invocation.verbose.then_some("-v"));
    command.args(invocation.sanitizers.iter().map(|name| format!("-fsanitize={name}")));
    command.args(invocation.instrumentation.counts_calls.then_some("-pg"));
    // Objects that `cc` compiled count with its own library.
    command.args(invocation.counts_arcs.then_some("--coverage"));
    if invocation.sema.disables_offload {
        command.args(["-u", "ferrotran_start_without_offload"]);
    }
    let is_static = is_static(words);
    // A static program has no GPU, so its managed blocks are the C library's.
    if invocation.sema.manages_heap && !is_static {
        for (name, own) in ferrotran_abi::offload::REDIRECTED_BY_MANAGED_LINK {
            command.arg(format!("-Wl,-u,{own},--wrap={name},--defsym=__wrap_{name}={own}"));
        }
    }
    if words.iter().any(names_libgfortran) {
        command.args(CALLED_IN_LIBGFORTRAN.iter().flat_map(|name| ["-u", name]));
    }
    // The runtime is taken at once, so that the output does not lean on a shared library's copy.
    command.args(["-u", Routine::ProgramStart.symbol()]).args(&library);
    // The runtime of images looks MPI up as it runs, so the linker cannot see that it is needed.
    command.args(invocation.sema.has_many_images.then_some("-Wl,--no-as-needed"));
    // Its device routines must come before libgomp's of the same names.
    command.args(words.iter().filter(|word| *word != "-lgomp")).args(&library);
    let mut system_libraries = runtime::SYSTEM_LIBRARIES.to_vec();
    if is_static {
        command.args(yielding_libgomp(invocation.host, &runtime, scratch, words)?);
        system_libraries.retain(|&library| library != "-lgomp");
    }
    command.arg("-Wl,--push-state,--as-needed").args(system_libraries).arg("-Wl,--pop-state");
    if !invocation.shared && !is_static {
        // The libraries that a program opens as it runs use its units and devices.
        command.args(["-Xlinker", "--dynamic-list", "-Xlinker"]);
        command.arg(scratch.write("exported", EXPORTED)?);
    }
    let outcome = run(invocation, &mut command);
    if outcome.is_err() || !outdated::objects_in(&output).is_empty() {
        outdated::refuse(&files_read_by(&mut command))?;
    }
    outcome?;
    if !output.exists() {
        return Ok(None);
    } else if invocation.shared {
        runtime.share_within_process(&output)?;
    }
    Ok(Some(output))
}

/// Makes one relocatable object of several.
pub fn join_objects(invocation: &Invocation, objects: &[PathBuf], output: &Path) -> Result {
    run(invocation, cc(invocation.host).args(["-r", "-nostdlib", "-o"]).arg(output).args(objects))
}

fn is_static(words: &[OsString]) -> bool {
    words.iter().any(|word| word == "-static" || word == "-static-pie")
}

fn names_libgfortran(word: &OsString) -> bool {
    word == "-lgfortran" || word == "gfortran" || word.as_bytes().ends_with(b"libgfortran.a")
}

/// The program uses devices, but is static and so cannot load a GPU's driver.
pub fn forgoes_gpu(words: &[OsString], program: &Path) -> bool {
    let has_device_runtime = || {
        let bytes = ReadCache::new(std::fs::File::open(program).ok()?);
        Some(
            object::File::parse(&bytes).ok()?.symbol_by_name("ferrotran_simulator_start").is_some(),
        )
    };
    is_static(words) && has_device_runtime() == Some(true)
}

/// A copy of the static libgomp, if there is one, whose device routines give way to ours.
fn yielding_libgomp(
    host: &Host,
    runtime: &Runtime,
    scratch: &Scratch,
    words: &[OsString],
) -> Result<Option<PathBuf>> {
    let mut command = cc(host);
    let chooses_files = |word: &&OsString| {
        word.as_bytes().starts_with(b"--sysroot=")
            || word.len() > 2 && word.as_bytes().starts_with(b"-B")
    };
    command.args(words.iter().filter(chooses_files)).arg("-print-file-name=libgomp.a");
    let answer = command.output().map_err(cannot_run(host))?;
    let path = Path::new(OsStr::from_bytes(answer.stdout.trim_ascii_end()));
    if !path.is_absolute() {
        return Ok(None);
    }
    scratch.write("libgomp.a", runtime.yielding_to_ours(path)?).map(Some)
}

/// Links again, quietly, to learn which files the libraries' names stand for.
fn files_read_by(link: &mut Command) -> BTreeSet<PathBuf> {
    let trace = link.arg("-Wl,--trace").output().map(|output| output.stdout).unwrap_or_default();
    let file = |line: &[u8]| {
        // Some linkers give each member, as `libflow.a(step.o)`.
        let member = line.iter().rposition(|&byte| byte == b'(').filter(|_| line.ends_with(b")"));
        PathBuf::from(OsStr::from_bytes(&line[..member.unwrap_or(line.len())]))
    };
    trace.split(|&byte| byte == b'\n').map(file).collect()
}

/// Answers `-print-search-dirs` and its kin, as `cc` does but with our runtime's folders first.
pub fn answer(host: &'static Host, scratch: &Scratch, question: &OsStr) -> Result<Vec<u8>> {
    if question == "-print-file-name=libferrotran.a" {
        let library = Runtime::of(host, scratch)?.keep(scratch)?.join("libferrotran.a");
        return Ok([library.as_os_str().as_bytes(), b"\n"].concat());
    }
    let mut command = cc(host);
    command.arg(question).env("LC_ALL", "C").stderr(Stdio::inherit());
    let output = command.output().map_err(cannot_run(host))?;
    if !output.status.success() {
        return Err(Failure::Reported);
    }
    let mut answer = Vec::new();
    for line in output.stdout.split_inclusive(|&byte| byte == b'\n') {
        let Some(others) = line.strip_prefix(b"libraries: =") else {
            answer.extend(line);
            continue;
        };
        let kept = Runtime::of(host, scratch)?.keep(scratch)?;
        answer.extend(b"libraries: =");
        for folder in [runtime::gfortran_folder(&kept), kept] {
            answer.extend([folder.as_os_str().as_bytes(), b":"].concat());
        }
        answer.extend(others);
    }
    Ok(answer)
}

pub fn cc(host: &Host) -> Command {
    let usual = if host.is_native() { "cc".into() } else { format!("{}-gcc", host.gnu_triple()) };
    Command::new(std::env::var_os(cc_variable(host)).unwrap_or(usual.into()))
}

/// One that is set for this machine's programs must not link another's.
fn cc_variable(host: &Host) -> &'static str {
    if host.is_native() { "FERROTRAN_CC" } else { "FERROTRAN_CROSS_CC" }
}

pub fn how_to_get_cc(host: &Host) -> String {
    let packages = match host.is_native() {
        true => "gcc, binutils and libc6-dev".into(),
        false => format!("gcc-{}", host.gnu_triple().replace('_', "-")),
    };
    format!(
        "install {packages}, or set {} to a C compiler for {}",
        cc_variable(host),
        host.architecture
    )
}

fn cannot_run(host: &Host) -> impl FnOnce(std::io::Error) -> Failure {
    move |error| {
        let program = cc(host).get_program().display().to_string();
        Failure::User(format!("cannot run `{program}`: {error}; {}", how_to_get_cc(host)))
    }
}

fn run(invocation: &Invocation, command: &mut Command) -> Result {
    if invocation.verbose {
        eprintln!("{command:?}");
    }
    let status = command.status().map_err(cannot_run(invocation.host))?;
    if status.success() { Ok(()) } else { Err(Failure::Reported) }
}
