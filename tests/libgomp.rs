//! libgomp has device routines of its own, with another present table. None may ever be reached.

use std::process::Command;

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn device_routines(file: &std::path::Path, which: &str) -> Vec<String> {
    let list =
        output(Command::new("nm").args(["--dynamic", "--format=just-symbols", which]).arg(file));
    let is_openmp =
        |name: &str| ["device", "target", "mapped"].iter().any(|word| name.contains(word));
    let names = list.lines().filter_map(|symbol| symbol.split('@').next());
    // Only gfortran's own `openacc` module calls the `_h_` forms.
    let names = names.filter(|name| {
        name.starts_with("acc_") && !name.ends_with("_h_")
            || name.starts_with("omp_") && is_openmp(name)
    });
    names.map(String::from).collect()
}

#[test]
fn every_device_routine_is_ours() {
    let libgomp = output(Command::new("cc").arg("-print-file-name=libgomp.so"));
    let names = device_routines(libgomp.trim().as_ref(), "--defined-only");
    assert!(names.iter().any(|name| name == "acc_copyin"), "{names:?}");

    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("all.c"), folder.path().join("all"));
    let (declared, list) = (names.join("(), "), names.join(", "));
    let text = format!(
        "void {declared}();\nvoid (*all[])() = {{{list}}};\nint main(int n) {{ return !all[n]; }}"
    );
    std::fs::write(&source, text).unwrap();
    let mut compiler = Command::new(env!("CARGO_BIN_EXE_ferrotran"));
    output(compiler.arg(source).args(["-fopenmp", "-lgomp", "-o"]).arg(&program));
    assert_eq!(device_routines(&program, "--undefined-only"), [""; 0]);
}

#[test]
fn a_serial_program_carries_no_offload() {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("serial.f90"), folder.path().join("serial"));
    std::fs::write(&source, "print *, 1\nend\n").unwrap();
    output(Command::new(env!("CARGO_BIN_EXE_ferrotran")).arg(source).arg("-o").arg(&program));
    let symbols = output(Command::new("nm").arg(program));
    assert!(symbols.contains("ferrotran_io_begin"));
    assert!(!symbols.contains("GOMP_") && !symbols.contains("ferrotran_simulator"));
}
