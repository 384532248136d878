//! `ferrotran doctor`: tries each thing that the compiler relies on, and says how to mend it.

use crate::failure::{Failure, Result};
use crate::files::Scratch;
use crate::runtime::Runtime;
use crate::{cross, link};
use ferrotran_abi::target::Host;
use ferrotran_llvm::Llvm;
use std::path::{Path, PathBuf};
use std::process::Command;

const SERIAL: &str = "print '(a)', 'a program links and runs'\nend\n";
const THREADS: &str = "use omp_lib\nprint '(i0,a)', omp_get_max_threads(), ' by default'\nend\n";
const OFFLOAD: &str = "use openacc
integer :: a(100), i
!$acc parallel loop copyout(a)
do i = 1, 100
  a(i) = i
end do
if (sum(a) /= 5050) error stop 'a kernel gave a wrong result'
if (acc_get_device_type() /= acc_device_host) then
  write (*, '(i0,a)', advance='no') acc_get_num_devices(acc_get_device_type()), ' found; '
end if
print '(a)', 'a kernel runs'
end
";

/// What was found, or what went wrong.
type Finding<T = String> = std::result::Result<T, String>;

/// Fails if something other than a GPU is missing.
pub fn run(host: &'static Host, scratch: &Scratch) -> Result {
    let compiler = std::env::current_exe().map_err(Failure::io("find", "ferrotran".as_ref()))?;
    println!("ferrotran {} at {}", env!("CARGO_PKG_VERSION"), compiler.display());
    let build = |source: &str, flag: &str| -> Finding<PathBuf> {
        let (path, program) = (scratch.fresh("probe.f90"), scratch.fresh("probe"));
        std::fs::write(&path, source).map_err(|error| error.to_string())?;
        let target = format!("--target={}", host.triple);
        first_line(
            Command::new(&compiler).args([&target, flag]).arg(path).arg("-o").arg(&program),
        )?;
        Ok(program)
    };
    let on = |program: &Finding<PathBuf>, device: &str| {
        let program: &Path = program.as_ref()?;
        first_line(cross::runner(host, program).env("FERROTRAN_DEVICE", device))
    };

    let llvm = Llvm::load(host).map_err(|error| error.to_string()).map(|llvm| {
        let [major, minor, patch] = llvm.version();
        format!("{major}.{minor}.{patch} at {}", llvm.path.display())
    });
    let get_llvm = "install libllvm19 or later, or set FERROTRAN_LLVM to such a library";
    let get_gcc = &link::how_to_get_cc(host);
    let has_tools = show("LLVM", llvm, get_llvm)
        & (show("C compiler", first_line(link::cc(host).arg("--version")), get_gcc)
            && show("linker", first_line(link::cc(host).arg("-Wl,--version")), get_gcc));
    let get_gomp = "install gcc's libgomp and the C library's development files";
    let is_ready = has_tools && (host.is_native() || prepare_other_host(host, scratch)?);
    if !is_ready || !show("runtime", on(&build(SERIAL, "-O0"), "host"), get_gomp) {
        return Err(Failure::Reported);
    }

    let offload = build(OFFLOAD, "-fopenacc");
    let check_settings = "check the FERROTRAN_, OMP_ and ACC_ variables of the environment";
    let is_sound = show("threads", on(&build(THREADS, "-fopenmp"), "host"), check_settings)
        & show("device host", on(&offload, "host"), check_settings)
        & show("device cpu", on(&offload, "cpu"), check_settings)
        & show("device sim", on(&offload, "sim"), check_settings);
    let get_driver = "a GPU needs NVIDIA's driver; without one, kernels run on the `cpu` device";
    show("device cuda", on(&offload, "cuda"), get_driver);
    if is_sound { Ok(()) } else { Err(Failure::Reported) }
}

/// Builds its runtime here, where the messages of that show. False if its programs cannot be run.
fn prepare_other_host(host: &'static Host, scratch: &Scratch) -> Result<bool> {
    Runtime::of(host, scratch)?;
    let version = first_line(cross::emulator(host).arg("--version"));
    Ok(show("emulator", version, "install qemu-user to run programs here"))
}

fn first_line(command: &mut Command) -> Finding {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run `{program}`: {error}"))?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        let errors = errors.rsplit("Fortran runtime error:").next().unwrap_or_default();
        return Err(errors.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    Ok(String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().into())
}

fn show(subject: &str, finding: Finding, remedy: &str) -> bool {
    match &finding {
        Ok(found) => println!("ok       {subject:12} {found}"),
        Err(fault) => println!("missing  {subject:12} {fault}\n{:22}{remedy}", ""),
    }
    finding.is_ok()
}
