//! Builds what the driver embeds and links programs with: the runtime as one relocatable object,
//! `runtime.o`, and `offload.a`, whose members only programs that use a device take.
//!
//! One object links several times faster than an archive, and brings none of Rust's
//! compiler-builtins, which would override libgcc's quad arithmetic.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Rust's own global symbols. They become local, so that a program may also link Rust libraries.
const RUST_SYMBOLS: [&str; 5] = ["rust_*", "__rust*", "_R*", "_ZN*", "DW.ref.rust*"];

fn main() {
    let out_dir = PathBuf::from(variable("OUT_DIR"));
    for folder in ["abi", "runtime", "device", "sim"] {
        println!("cargo::rerun-if-changed=crates/{folder}");
    }
    build_object(&out_dir, "runtime");
    let members = [build_object(&out_dir, "device"), build_simulator(&out_dir)];
    let archive = out_dir.join("offload.a");
    run(tool("AR", "ar").arg("crsD").arg(archive).args(members));
}

fn build_object(out_dir: &Path, name: &str) -> PathBuf {
    let (whole, object) =
        (out_dir.join(format!("{name}-whole.o")), out_dir.join(format!("{name}.o")));
    let opt_level = if variable("PROFILE") == "release" { "3" } else { "1" };
    let mut cargo = nested_cargo(out_dir, &format!("ferrotran-{name}"), "staticlib", opt_level);
    run(cargo.arg("--").arg(format!("--emit=obj={}", whole.display())));

    let mut objcopy = tool("OBJCOPY", "objcopy");
    objcopy.args(["--strip-debug", "--wildcard"]);
    objcopy.args(RUST_SYMBOLS.map(|pattern| format!("--localize-symbol={pattern}")));
    // A static link may take the same routines from libgomp as well.
    objcopy.args(["--weaken-symbol=omp_*", "--weaken-symbol=acc_*"]);
    run(objcopy.arg(&whole).arg(&object));
    object
}

/// An object that holds the simulator's shared library as data, which the linker only copies.
fn build_simulator(out_dir: &Path) -> PathBuf {
    let mut cargo = nested_cargo(out_dir, "ferrotran-sim", "cdylib", "3");
    run(cargo.args(["--", "-Cstrip=symbols"]));
    let library = format!("target/{}/release/libferrotran_sim.so", variable("TARGET"));
    let source = format!(
        r#".section .rodata.simulator, "a"
        .globl ferrotran_simulator_start, ferrotran_simulator_end
        .hidden ferrotran_simulator_start, ferrotran_simulator_end
        ferrotran_simulator_start: .incbin "{library}"
        ferrotran_simulator_end:
        .section .note.GNU-stack, "", %progbits
        "#
    );
    std::fs::write(out_dir.join("simulator.s"), source).expect("OUT_DIR is writable");
    run(tool("CC", "cc").args(["-c", "simulator.s"]).current_dir(out_dir));
    out_dir.join("simulator.o")
}

fn tool(variable: &str, default: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| default.into()))
}

/// A command that builds one library of this workspace, with link-time optimisation, into
/// `out_dir/target/TARGET/release`. The outer build holds the lock on its own target folder.
fn nested_cargo(out_dir: &Path, package: &str, crate_type: &str, opt_level: &str) -> Command {
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--release", "--lib", "--package", package, "--crate-type", crate_type]);
    cargo.args(["--target", &variable("TARGET")]).arg("--target-dir").arg(out_dir.join("target"));
    let profile =
        [("LTO", "fat"), ("PANIC", "abort"), ("CODEGEN_UNITS", "1"), ("OPT_LEVEL", opt_level)];
    for (key, value) in profile {
        cargo.env(format!("CARGO_PROFILE_RELEASE_{key}"), value);
    }
    // Clippy, and flags such as coverage, are meant for the compiler and not for users' programs.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CARGO_ENCODED_RUSTFLAGS");
    cargo.env_remove("RUSTFLAGS");
    cargo
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name} for build scripts"))
}

fn run(command: &mut Command) {
    match command.status() {
        Ok(status) if status.success() => {}
        Ok(status) => panic!("{command:?} failed: {status}"),
        Err(error) => panic!("cannot run {command:?}: {error}"),
    }
}
