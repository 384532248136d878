//! Builds `libferrotran.a`, with the runtime as one relocatable object, two more that only programs
//! that use a device take, one for those that use NVIDIA's libraries, and one for those with many
//! images. The compiler's build does so for its own host, and the compiler for any other.
//!
//! One object links several times faster than many, and brings none of Rust's
//! compiler-builtins, which would override libgcc's quad arithmetic.

mod tools;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
pub use tools::Tools;
use tools::{output_of, run};

/// An error is a message for the user.
pub type Result<T = ()> = std::result::Result<T, String>;

/// The folders of `crates` that the library is made from.
pub const CRATES: [&str; 7] = ["abi", "runtime", "device", "sim", "blas", "libraries", "images"];

/// Rust's own global symbols. They become local, so that a program may also link Rust libraries.
const RUST_SYMBOLS: [&str; 5] = ["rust_*", "__rust*", "_R*", "_ZN*", "DW.ref.rust*"];
/// A link may take routines of these names from libgomp, libgfortran or Clang's coverage library too.
const WEAK_PREFIXES: [&str; 4] = ["omp_", "acc_", "CFI_", "llvm_gc"];
/// The names of `ferrotran_abi::library::YIELDING`, which says what they are for.
const PLACEHOLDERS: [&str; 8] =
    ["alarm", "backtrace", "kill", "link", "signal", "symlnk", "ttynam", "umask"];

pub struct Build<'a> {
    /// A workspace that has [`CRATES`].
    pub sources: &'a Path,
    /// Where all that is made goes, as an absolute path.
    pub folder: &'a Path,
    /// Rust's name for the host.
    pub triple: &'a str,
    pub is_release: bool,
    pub is_quiet: bool,
    pub cargo: OsString,
    pub tools: Tools,
}

impl Build<'_> {
    /// Gives the library's path.
    pub fn library(&self) -> Result<PathBuf> {
        let crates = ["runtime", "device", "libraries", "images"].map(|name| self.object(name));
        let others = [self.simulator(), self.offload_switch()];
        let placeholders = PLACEHOLDERS.map(|name| self.placeholder(name));
        let members: Result<Vec<_>> =
            crates.into_iter().chain(others).chain(placeholders).collect();
        let archive = self.folder.join("libferrotran.a");
        run(Command::new(&self.tools.ar).arg("crsD").arg(&archive).args(members?))?;
        Ok(archive)
    }

    fn object(&self, name: &str) -> Result<PathBuf> {
        let (whole_name, table_name) = (format!("{name}-whole.o"), format!("{name}-entries.s"));
        let (whole, object) =
            (self.folder.join(&whole_name), self.folder.join(format!("{name}.o")));
        let mut cargo = self.cargo(name, "staticlib", if self.is_release { "3" } else { "1" });
        run(cargo.arg("--").arg(format!("--emit=obj={}", whole.display())))?;

        let mut objcopy = Command::new(&self.tools.objcopy);
        objcopy.args(["--strip-debug", "--wildcard"]);
        objcopy.args(RUST_SYMBOLS.map(|pattern| format!("--localize-symbol={pattern}")));
        run(objcopy.arg(&whole))?;
        let functions = self.functions_of(&whole)?;
        // Only definitions are weakened: a weak reference would take nothing from a static library.
        let weak =
            functions.iter().filter(|name| WEAK_PREFIXES.iter().any(|it| name.starts_with(it)));
        let weakenings = weak.map(|name| format!("--weaken-symbol={name}"));
        run(Command::new(&self.tools.objcopy).args(weakenings).arg(&whole))?;
        self.write(&table_name, &self.entry_table(&functions)?)?;
        // An old linker records the names of its inputs, which must not tell where we were built.
        run(self.cc().args(["-r", "-nostdlib", "-o"]).arg(&object).args([whole_name, table_name]))?;
        Ok(object)
    }

    /// The global functions that an object defines.
    fn functions_of(&self, object: &Path) -> Result<Vec<String>> {
        let mut nm = Command::new(&self.tools.nm);
        let list =
            output_of(nm.args(["--extern-only", "--defined-only", "--portability"]).arg(object))?;
        let function = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [name, "T" | "W", ..] => Some(name.to_owned()),
            _ => None,
        };
        Ok(list.lines().filter_map(function).collect())
    }

    /// Assembly for a table of an object's functions. The loader binds a unique symbol when it is first
    /// looked up, and this makes the first shared library of a process look up all of them.
    ///
    /// An idle constructor names the table, so that `--gc-sections` keeps it. The section flag for that
    /// purpose needs binutils 2.36.
    fn entry_table(&self, functions: &[String]) -> Result<String> {
        let entries = functions.join(", ");
        let architecture = self.triple.split('-').next().unwrap_or_default();
        let constructor = self.sources.join(format!("crates/runtime/src/arch/{architecture}.s"));
        let constructor = std::fs::read_to_string(constructor)
            .map_err(|error| format!("the runtime has no code for {architecture}: {error}"))?;
        Ok(format!(
            r#".section .data.rel.ro.entries, "aw"
            .balign 8
            entries: .quad {entries}
            {constructor}
            .section .init_array, "aw"
            .balign 8
            .quad keep_entries
            .section .note.GNU-stack, "", %progbits
            "#
        ))
    }

    /// An object that holds the simulator's shared library as data, which the linker only copies.
    fn simulator(&self) -> Result<PathBuf> {
        run(self.cargo("sim", "cdylib", "3").args(["--", "-Cstrip=symbols"]))?;
        let library = format!("target/{}/release/libferrotran_sim.so", self.triple);
        let source = format!(
            r#".section .rodata.simulator, "a"
            .globl ferrotran_simulator_start, ferrotran_simulator_end
            ferrotran_simulator_start: .incbin "{library}"
            ferrotran_simulator_end:
            .section .note.GNU-stack, "", %progbits
            "#
        );
        self.compile("simulator.s", &source)
    }

    fn placeholder(&self, name: &str) -> Result<PathBuf> {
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
        self.compile(&format!("no-{name}.c"), &source)
    }

    /// The member that a link with `-foffload=disable` asks for.
    fn offload_switch(&self) -> Result<PathBuf> {
        let source = "void ferrotran_disable_offload(void);
            __attribute__((constructor))
            void ferrotran_start_without_offload(void) { ferrotran_disable_offload(); }
            ";
        self.compile("no-offload.c", source)
    }

    fn compile(&self, name: &str, source: &str) -> Result<PathBuf> {
        self.write(name, source)?;
        run(self.cc().args(["-c", "-fPIC", "-O1", name]))?;
        Ok(self.folder.join(name).with_extension("o"))
    }

    fn write(&self, name: &str, text: &str) -> Result {
        let path = self.folder.join(name);
        std::fs::write(&path, text)
            .map_err(|error| format!("cannot write `{}`: {error}", path.display()))
    }

    fn cc(&self) -> Command {
        let mut cc = Command::new(&self.tools.cc);
        cc.current_dir(self.folder);
        cc
    }

    /// A command that builds one of [`CRATES`], with link-time optimisation, into
    /// `folder/target/TRIPLE/release`. An outer build holds the lock on its own target folder.
    fn cargo(&self, name: &str, crate_type: &str, opt_level: &str) -> Command {
        let mut cargo = Command::new(&self.cargo);
        cargo.current_dir(self.sources).args(["rustc", "--release", "--lib"]);
        cargo.args(["--package", &format!("ferrotran-{name}"), "--crate-type", crate_type]);
        cargo.args(["--target", self.triple]).arg("--target-dir").arg(self.folder.join("target"));
        cargo.args(self.is_quiet.then_some("--quiet"));
        let profile =
            [("LTO", "fat"), ("PANIC", "abort"), ("CODEGEN_UNITS", "1"), ("OPT_LEVEL", opt_level)];
        for (key, value) in profile {
            cargo.env(format!("CARGO_PROFILE_RELEASE_{key}"), value);
        }
        if self.tools.are_cross {
            let triple = self.triple.to_uppercase().replace('-', "_");
            cargo.env(format!("CARGO_TARGET_{triple}_LINKER"), &self.tools.cc);
        }
        // Clippy, and flags such as coverage, are meant for the compiler and not for users' programs.
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CARGO_ENCODED_RUSTFLAGS");
        cargo.env_remove("RUSTFLAGS");
        cargo
    }
}
