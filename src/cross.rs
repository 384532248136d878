//! Programs for another host than the compiler's own: their runtime, and running them.

use crate::failure::{Failure, Result};
use crate::files::{self, Scratch};
use crate::link;
use ferrotran_abi::target::Host;
use ferrotran_runtime_build::{Build, Tools};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The path and then the text of each of the runtime's source files, each ended by NUL.
const SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/runtime-sources"));

/// The runtime library for that host. It is built once, and then found in the user's cache.
pub fn runtime(host: &Host, scratch: &Scratch) -> Result<Vec<u8>> {
    let homeless = || Failure::User("neither XDG_CACHE_HOME nor HOME names a folder".into());
    let folder = files::user_folder("XDG_CACHE_HOME", ".cache").ok_or_else(homeless)?;
    let library = folder.join(format!("runtime-{}-{}.a", host.architecture, env!("RUNTIME_HASH")));
    if !library.exists() {
        check_tools(host)?;
        fs::create_dir_all(&folder).map_err(Failure::io("make the folder", &folder))?;
        // Under `make -j` many links come here at once. One builds, and the others wait for it.
        let lock_path = folder.join("lock");
        let lock = File::create(&lock_path).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(Failure::io("lock", &lock_path))?;
        if !library.exists() {
            files::install(&build_runtime(host, scratch)?, &library)?;
        }
    }
    fs::read(&library).map_err(Failure::io("read", &library))
}

/// Names all that is missing at once.
fn check_tools(host: &Host) -> Result {
    let mut remedies = Vec::new();
    if link::cc(host).arg("--version").output().is_err() {
        remedies.push(link::how_to_get_cc(host));
    }
    let mut rustc = Command::new("rustc");
    let libraries = rustc.args(["--print", "target-libdir", "--target", host.triple]).output();
    let add_target = format!("run `rustup target add {}`", host.triple);
    match libraries.ok().filter(|output| output.status.success()) {
        Some(found) if Path::new(String::from_utf8_lossy(&found.stdout).trim_end()).is_dir() => {}
        Some(_) => remedies.push(add_target),
        None => remedies.push(format!(
            "install Rust {} or later from https://rustup.rs, and {add_target}",
            env!("CARGO_PKG_RUST_VERSION")
        )),
    }
    if remedies.is_empty() {
        return Ok(());
    }
    let (architecture, remedies) = (host.architecture, remedies.join("\n  "));
    Err(Failure::User(format!(
        "the runtime for {architecture} must be built once, and tools for that are missing:\n  {remedies}"
    )))
}

fn build_runtime(host: &Host, scratch: &Scratch) -> Result<PathBuf> {
    eprintln!("ferrotran: building the runtime for {}; this is done once", host.architecture);
    let folder = scratch.fresh("runtime");
    let folder = std::path::absolute(&folder).map_err(Failure::io("find", &folder))?;
    for [name, text] in Vec::from_iter(SOURCES.split_terminator('\0')).as_chunks().0 {
        let path = folder.join(name);
        let made = fs::create_dir_all(path.parent().unwrap_or(&folder));
        made.and_then(|()| fs::write(&path, text)).map_err(Failure::io("write", &path))?;
    }
    let failed =
        |why| Failure::User(format!("cannot build the runtime for {}: {why}", host.architecture));
    let build = Build {
        sources: &folder,
        folder: &folder,
        triple: host.triple,
        is_release: env!("RUNTIME_IS_RELEASE") == "true",
        is_quiet: true,
        cargo: "cargo".into(),
        tools: Tools::of_cross_compiler(link::cc(host).get_program().into()).map_err(failed)?,
    };
    build.library().map_err(failed)
}

pub fn emulator(host: &Host) -> Command {
    Command::new(format!("qemu-{}", host.architecture))
}

/// A command that runs a program of that host, in QEMU unless it is the compiler's own.
pub fn runner(host: &Host, program: &Path) -> Command {
    if host.is_native() {
        return Command::new(program);
    }
    let mut qemu = emulator(host);
    // The loader and the libraries are those that the program was linked with.
    let answer = link::cc(host).arg("-print-file-name=libc.so.6").output();
    let libc = answer.map(|it| PathBuf::from(String::from_utf8_lossy(&it.stdout).trim_end()));
    if let Ok(libc) = libc.and_then(fs::canonicalize)
        && let Some(root) = libc.ancestors().nth(2)
        && std::env::var_os("QEMU_LD_PREFIX").is_none()
    {
        qemu.arg("-L").arg(root);
    }
    qemu.arg(program);
    qemu
}
