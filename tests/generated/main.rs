//! Properties, each checked by one large program that is generated from a fixed seed.

mod folding;
mod fusion;
mod slices;

use std::process::Command;

/// What the program prints, which must not depend on the level of optimisation.
fn output_of(source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("generated.f90");
    std::fs::write(&path, source).unwrap();
    let [plain, optimised] = ["-O0", "-O2"].map(|level| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ferrotran"));
        let output = command.args(["run", "-w", level]).arg(&path).output().unwrap();
        assert!(output.status.success(), "{level}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    });
    for (plain, optimised) in plain.lines().zip(optimised.lines()) {
        assert_eq!(plain, optimised, "-O0 and -O2 disagree");
    }
    assert_eq!(plain.len(), optimised.len(), "-O0 and -O2 disagree");
    plain
}
