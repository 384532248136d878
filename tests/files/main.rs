//! Every file in `tests/` and `examples/` is a test; docs/testing.md says how each kind is checked.

mod bundle;
mod case;
mod checker;
mod cuda_headers;
mod emulated;
mod headers;
mod ir;
mod programs;
mod projects;
mod signatures;
mod tools;

use case::Case;
use ferrotran_abi::target::{NATIVE, X86_64};
use libtest_mimic::{Arguments, Failed, Trial};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tools::Tool;

type Outcome<T = ()> = Result<T, Failed>;

const FORTRAN: [&str; 4] = ["f", "f90", "for", "cuf"];

fn main() {
    let benchmarks = Arc::new(Case::read("bench/kernels/main.f90".into()));
    let in_cuda_fortran = Arc::new(Case::read("bench/kernels/cuda_fortran.cuf".into()));
    let offloaded =
        [cases("tests/offload"), cases("examples"), vec![benchmarks.clone(), in_cuda_fortran]]
            .concat();
    if let Some(folder) = std::env::var_os("FERROTRAN_BUNDLE") {
        return bundle::write(folder.as_ref(), &offloaded, &benchmarks).unwrap();
    }
    let mut trials = Vec::new();
    let mut emulate = |cases: &[Arc<Case>], check: fn(&Case) -> Outcome| {
        for case in emulated::sample(cases.iter().map(|case| &**case)) {
            trials.push(trial(&case.into(), "emulated", Some(Tool::Emulator), check));
        }
    };
    emulate(&cases("tests/run"), programs::runs_on_host);
    emulate(&offloaded, programs::runs_on_devices);
    emulate(&cases("tests/checker"), checker::finds_its_faults);
    for case in cases("tests/run").into_iter().filter(|case| case.suits(&NATIVE)) {
        trials.push(trial(&case, "", None, programs::runs_on_host));
        if case.is_serial() && case.status == 0 {
            trials.push(trial(&case, "valgrind", Some(Tool::Valgrind), programs::frees_its_memory));
        }
    }
    for case in offloaded.into_iter().filter(|case| case.suits(&NATIVE)) {
        if ["host", "cpu", "sim"].into_iter().any(|device| case.runs_on(device)) {
            trials.push(trial(&case, "", None, programs::runs_on_devices));
        }
        if case.runs_on("sim") {
            trials.push(trial(&case, "llvm-ptx", None, programs::runs_with_llvm_ptx));
        }
        if !case.ptx.is_empty() {
            trials.push(trial(&case, "instructions", None, programs::has_instructions));
        }
        trials.push(trial(&case, "ptxas", Some(Tool::Ptxas), programs::assembles));
        if case.runs_on("cuda") {
            trials.push(trial(&case, "cuda", Some(Tool::Gpu), programs::runs_on_gpu));
        }
    }
    for case in cases("tests/checker") {
        trials.push(trial(&case, "", None, checker::finds_its_faults));
    }
    for case in cases("tests/diagnostics") {
        // Some messages list the kinds of real.
        trials.push(trial(&case.for_host(&X86_64).into(), "", None, programs::is_rejected));
    }
    trials.extend(signatures::trials());
    let ir_tests = files("tests/ir", &["ir"]);
    let all = ir_tests.clone();
    trials.push(Trial::test("tests/ir::every-pass", move || ir::every_pass_has_a_test(&all)));
    for path in ir_tests {
        trials.push(Trial::test(path.display().to_string(), move || ir::check(&path)));
    }
    for script in files("tests/projects", &["sh"]) {
        let (name, is_excused) = (script.display().to_string(), projects::is_excused(&script));
        trials.push(
            Trial::test(name, move || projects::check(&script)).with_ignored_flag(is_excused),
        );
    }
    let lacks_headers = Tool::NvidiaHeaders.is_excused();
    for module in &headers::MODULES {
        let trial =
            Trial::test(format!("headers::{}", module.name), || headers::module_agrees(module));
        trials.push(trial.with_ignored_flag(lacks_headers));
    }
    let trial = Trial::test("headers::blas-table", headers::blas_table_agrees);
    trials.push(trial.with_ignored_flag(lacks_headers));
    for (name, check) in [
        ("cudafor-constants", cuda_headers::constants_agree as fn() -> Outcome),
        ("cudafor-routines", cuda_headers::routines_agree),
        ("driver", cuda_headers::driver_calls_agree),
    ] {
        trials
            .push(Trial::test(format!("headers::{name}"), check).with_ignored_flag(lacks_headers));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn trial(case: &Arc<Case>, kind: &str, needs: Option<Tool>, check: fn(&Case) -> Outcome) -> Trial {
    let (case, separator) = (case.clone(), if kind.is_empty() { "" } else { "::" });
    let name = format!("{}{separator}{kind}", case.path.display());
    let run = move || match &case.bad_header {
        Some(line) => Err(format!("`{line}` is not a valid header; see docs/testing.md").into()),
        None => check(&case),
    };
    Trial::test(name, run).with_ignored_flag(needs.is_some_and(Tool::is_excused))
}

fn cases(folder: &str) -> Vec<Arc<Case>> {
    files(folder, &FORTRAN).into_iter().map(|path| Arc::new(Case::read(path))).collect()
}

/// Folders named `with` hold the other files that tests need.
fn files(folder: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let is_test = |path: &Path| {
        path.extension().is_some_and(|it| extensions.iter().any(|e| it.eq_ignore_ascii_case(e)))
    };
    walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "with")
        .filter_map(|entry| Some(entry.ok()?.into_path()))
        .filter(|path| is_test(path))
        .collect()
}
