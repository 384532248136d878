//! The checks of Fortran tests.

use crate::Outcome;
use crate::case::{Case, describe, limited, succeed};
use std::path::{Path, PathBuf};
use tempfile::tempdir;

/// The unoptimised build is the oracle for the optimised one.
const LEVELS: [&str; 2] = ["-O0", "-O3"];
const ARCHITECTURES: [&str; 3] = ["sm_75", "sm_90", "sm_100"];

pub fn runs_on_host(case: &Case) -> Outcome {
    LEVELS.into_iter().try_for_each(|level| {
        let folder = tempdir()?;
        case.check_run(&mut case.runner(&case.build(folder.path(), &[level])?), level)
    })
}

/// No run-time check may object to it either.
pub fn frees_its_memory(case: &Case) -> Outcome {
    let folder = tempdir()?;
    let mut valgrind = limited("valgrind");
    valgrind.args(["-q", "--error-exitcode=99", "--leak-check=full"]);
    valgrind.args(["--errors-for-leak-kinds=definite", "--show-leak-kinds=definite"]);
    let program = case.build(folder.path(), &["-O0", "-g", "-fcheck=all,no-recursion"])?;
    let output = valgrind.arg(program).current_dir(&folder).output()?;
    let is_stopped = String::from_utf8_lossy(&output.stderr).contains("Fortran runtime error");
    // Valgrind narrows real(10) and ignores rounding modes, so the program's own verdict is moot.
    match output.status.code() {
        Some(0..99) if !is_stopped => Ok(()),
        _ => Err(describe(&output).into()),
    }
}

/// Those under which an optimised program runs again on the simulator.
fn seeds() -> Vec<u64> {
    let count = std::env::var("FERROTRAN_SIM_SEEDS").map_or(1, |count| count.parse().unwrap());
    (1..=count).collect()
}

fn runs_on(case: &Case, flags: &[&str], devices: &[&str]) -> Outcome {
    let folder = tempdir()?;
    let program = case.build(folder.path(), flags)?;
    devices.iter().filter(|device| case.runs_on(device)).try_for_each(|device| {
        let how = format!("{} on {device}", flags.join(" "));
        let mut command = case.runner(&program);
        command.env("FERROTRAN_DEVICE", device);
        case.check_run(&mut command, &how)?;
        if *device != "sim" || !flags.contains(&"-O3") {
            return Ok(());
        }
        seeds().into_iter().try_for_each(|seed| {
            command.env("FERROTRAN_SIM_SEED", seed.to_string());
            case.check_run(&mut command, &format!("{how} with seed {seed}"))
        })
    })
}

pub fn runs_on_devices(case: &Case) -> Outcome {
    LEVELS.into_iter().try_for_each(|level| runs_on(case, &[level], &["host", "cpu", "sim"]))
}

pub fn runs_with_llvm_ptx(case: &Case) -> Outcome {
    runs_on(case, &["-O2", "--ptx-from=llvm"], &["sim"])
}

pub fn runs_on_gpu(case: &Case) -> Outcome {
    LEVELS.into_iter().try_for_each(|level| runs_on(case, &[level], &["cuda"]))
}

fn emit_ptx(case: &Case, folder: &Path) -> Outcome<PathBuf> {
    let (objects, ptx) = (case.build_others(folder, &["-O2"])?, folder.join("kernels.ptx"));
    let mut compiler = case.compiler(folder, &["-O2", "--emit=ptx"]);
    succeed(compiler.arg(&case.path).args(objects).arg("-o").arg(&ptx))?;
    Ok(ptx)
}

pub fn has_instructions(case: &Case) -> Outcome {
    let text = std::fs::read_to_string(emit_ptx(case, tempdir()?.path())?)?;
    match case.ptx.iter().find(|wanted| !text.contains(*wanted)) {
        Some(wanted) => Err(format!(
            "expected `{wanted}` in
{text}"
        )
        .into()),
        None => Ok(()),
    }
}

pub fn assembles(case: &Case) -> Outcome {
    let folder = tempdir()?;
    let ptx = emit_ptx(case, folder.path())?;
    ARCHITECTURES.into_iter().try_for_each(|architecture| {
        let mut ptxas = limited("ptxas");
        let check =
            if case.is_recursive { "--suppress-stack-size-warning" } else { "--warn-on-spills" };
        ptxas.args([check, "--warning-as-error"]);
        succeed(ptxas.args(["-arch", architecture, "-o", "/dev/null"]).arg(&ptx)).map(drop)
    })
}

pub fn is_rejected(case: &Case) -> Outcome {
    let folder = tempdir()?;
    case.build_others(folder.path(), &[])?;
    let mut compiler = case.compiler(folder.path(), &["-c"]);
    let output = compiler.arg(&case.path).arg("-o").arg(folder.path().join("object")).output()?;
    let is_internal = String::from_utf8_lossy(&output.stderr).contains("internal error");
    let (status, wanted) = if case.only_warns { (0, "warnings") } else { (1, "an error") };
    if output.status.code() != Some(status) || output.stderr.is_empty() || is_internal {
        return Err(format!("expected {wanted} for the source\n{}", describe(&output)).into());
    }
    let snapshot = case.path.with_extension("err");
    if std::env::var_os("FERROTRAN_BLESS").is_some() {
        std::fs::write(&snapshot, &output.stderr)?;
    }
    if std::fs::read(&snapshot).ok() == Some(output.stderr.clone()) {
        return Ok(());
    }
    let name = snapshot.display();
    Err(format!("differs from {name}; FERROTRAN_BLESS=1 rewrites it\n{}", describe(&output)).into())
}
