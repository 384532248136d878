//! Builds what the driver embeds and links programs with: `libferrotran.a`, with the runtime as
//! one relocatable object, two more that only programs that use a device take, one for those
//! that use NVIDIA's libraries, and one for those with many images.
//!
//! One object links several times faster than many, and brings none of Rust's
//! compiler-builtins, which would override libgcc's quad arithmetic.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Rust's own global symbols. They become local, so that a program may also link Rust libraries.
const RUST_SYMBOLS: [&str; 5] = ["rust_*", "__rust*", "_R*", "_ZN*", "DW.ref.rust*"];
/// A link may take routines of these names from libgomp, libgfortran or Clang's coverage library too.
const WEAK_PREFIXES: [&str; 4] = ["omp_", "acc_", "CFI_", "llvm_gc"];

fn main() {
    let out_dir = PathBuf::from(variable("OUT_DIR"));
    for folder in ["abi", "runtime", "device", "sim", "blas", "libraries", "images"] {
        println!("cargo::rerun-if-changed=crates/{folder}");
    }
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rerun-if-changed=Cargo.lock");
    let members = [
        build_object(&out_dir, "runtime"),
        build_object(&out_dir, "device"),
        build_object(&out_dir, "libraries"),
        build_object(&out_dir, "images"),
        build_simulator(&out_dir),
        build_offload_switch(&out_dir),
    ];
    let archive = out_dir.join("libferrotran.a");
    run(tool("AR", "ar").arg("crsD").arg(archive).args(members).args(build_placeholders(&out_dir)));
}

fn build_object(out_dir: &Path, name: &str) -> PathBuf {
    let (whole_name, table_name) = (format!("{name}-whole.o"), format!("{name}-entries.s"));
    let (whole, object) = (out_dir.join(&whole_name), out_dir.join(format!("{name}.o")));
    let opt_level = if variable("PROFILE") == "release" { "3" } else { "1" };
    let mut cargo = nested_cargo(out_dir, &format!("ferrotran-{name}"), "staticlib", opt_level);
    run(cargo.arg("--").arg(format!("--emit=obj={}", whole.display())));

    let mut objcopy = tool("OBJCOPY", "objcopy");
    objcopy.args(["--strip-debug", "--wildcard"]);
    objcopy.args(RUST_SYMBOLS.map(|pattern| format!("--localize-symbol={pattern}")));
    run(objcopy.arg(&whole));
    let functions = functions_of(&whole);
    // Only definitions are weakened: a weak reference would take nothing from a static library.
    let weak = functions.iter().filter(|name| WEAK_PREFIXES.iter().any(|it| name.starts_with(it)));
    let weakenings = weak.map(|name| format!("--weaken-symbol={name}"));
    run(tool("OBJCOPY", "objcopy").args(weakenings).arg(&whole));
    std::fs::write(out_dir.join(&table_name), entry_table(&functions))
        .expect("OUT_DIR is writable");
    // An old linker records the names of its inputs, which must not tell where we were built.
    let mut link = tool("CC", "cc");
    link.args(["-r", "-nostdlib", "-o"]).arg(&object).args([whole_name, table_name]);
    run(link.current_dir(out_dir));
    object
}

/// The global functions that an object defines.
fn functions_of(object: &Path) -> Vec<String> {
    let mut nm = tool("NM", "nm");
    nm.args(["--extern-only", "--defined-only", "--portability"]).arg(object);
    let list = nm.output().ok().filter(|output| output.status.success()).expect("nm runs").stdout;
    let function = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [name, "T" | "W", ..] => Some(name.to_owned()),
        _ => None,
    };
    String::from_utf8_lossy(&list).lines().filter_map(function).collect()
}

/// Assembly for a table of an object's functions. The loader binds a unique symbol when it is first
/// looked up, and this makes the first shared library of a process look up all of them.
///
/// An idle constructor names the table, so that `--gc-sections` keeps it. The section flag for that
/// purpose needs binutils 2.36.
fn entry_table(functions: &[String]) -> String {
    let entries = functions.join(", ");
    let constructor = format!("crates/runtime/src/arch/{}.s", variable("CARGO_CFG_TARGET_ARCH"));
    let constructor = std::fs::read_to_string(constructor).expect("the processor is one we know");
    format!(
        r#".section .data.rel.ro.entries, "aw"
        .balign 8
        entries: .quad {entries}
        {constructor}
        .section .init_array, "aw"
        .balign 8
        .quad keep_entries
        .section .note.GNU-stack, "", %progbits
        "#
    )
}

/// An object that holds the simulator's shared library as data, which the linker only copies.
fn build_simulator(out_dir: &Path) -> PathBuf {
    let mut cargo = nested_cargo(out_dir, "ferrotran-sim", "cdylib", "3");
    run(cargo.args(["--", "-Cstrip=symbols"]));
    let library = format!("target/{}/release/libferrotran_sim.so", variable("TARGET"));
    let source = format!(
        r#".section .rodata.simulator, "a"
        .globl ferrotran_simulator_start, ferrotran_simulator_end
        ferrotran_simulator_start: .incbin "{library}"
        ferrotran_simulator_end:
        .section .note.GNU-stack, "", %progbits
        "#
    );
    std::fs::write(out_dir.join("simulator.s"), source).expect("OUT_DIR is writable");
    run(tool("CC", "cc").args(["-c", "simulator.s"]).current_dir(out_dir));
    out_dir.join("simulator.o")
}

/// A member for each name of `ferrotran_abi::library::YIELDING`, which says what they are for.
fn build_placeholders(out_dir: &Path) -> [PathBuf; 8] {
    ["alarm", "backtrace", "kill", "link", "signal", "symlnk", "ttynam", "umask"].map(|name| {
        let source = format!(
            r#"void ferrotran_fatal(const char *, const char *, long);
            void ferrotran_note_placeholder(void (*)(void));
            static const char message[] = "No external procedure '{name}' was linked";
            static void placeholder(void) {{ ferrotran_fatal(0, message, sizeof message - 1); }}
            void {name}_(void) __attribute__((weak, alias("placeholder")));
            __attribute__((constructor)) static void note(void) {{
                ferrotran_note_placeholder(placeholder);
            }}
            "#
        );
        build_c(out_dir, &format!("no-{name}.c"), &source)
    })
}

/// The member that a link with `-foffload=disable` asks for.
fn build_offload_switch(out_dir: &Path) -> PathBuf {
    let source = "void ferrotran_disable_offload(void);
        __attribute__((constructor))
        void ferrotran_start_without_offload(void) { ferrotran_disable_offload(); }
        ";
    build_c(out_dir, "no-offload.c", source)
}

fn build_c(out_dir: &Path, name: &str, source: &str) -> PathBuf {
    let file = out_dir.join(name);
    std::fs::write(&file, source).expect("OUT_DIR is writable");
    run(tool("CC", "cc").args(["-c", "-fPIC", "-O1", name]).current_dir(out_dir));
    file.with_extension("o")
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
