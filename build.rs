//! Builds the runtime as one relocatable object, `$OUT_DIR/runtime.o`, which the driver embeds.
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
    build_runtime(&out_dir);
}

fn build_runtime(out_dir: &Path) {
    println!("cargo::rerun-if-changed=crates/runtime");
    println!("cargo::rerun-if-changed=crates/abi");
    let whole = out_dir.join("runtime-whole.o");
    let mut cargo = nested_cargo(out_dir, "ferrotran-runtime", "staticlib");
    run(cargo.arg("--").arg(format!("--emit=obj={}", whole.display())));

    let mut objcopy = Command::new(env::var_os("OBJCOPY").unwrap_or_else(|| "objcopy".into()));
    objcopy.args(["--strip-debug", "--wildcard"]);
    objcopy.args(RUST_SYMBOLS.map(|pattern| format!("--localize-symbol={pattern}")));
    run(objcopy.arg(&whole).arg(out_dir.join("runtime.o")));
}

/// A command that builds one library of this workspace, with link-time optimisation, into
/// `out_dir/target/TARGET/release`. The outer build holds the lock on its own target folder.
fn nested_cargo(out_dir: &Path, package: &str, crate_type: &str) -> Command {
    let opt_level = if variable("PROFILE") == "release" { "3" } else { "1" };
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
