//! Builds what the driver embeds: the runtime library for its own host, and the source of that
//! library, from which the driver builds it for another.

use ferrotran_runtime_build::{Build, CRATES, Tools};
use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    for folder in CRATES {
        println!("cargo::rerun-if-changed=crates/{folder}");
    }
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rerun-if-changed=Cargo.lock");
    let (triple, is_release) = (env::var("TARGET")?, env::var("PROFILE")? == "release");
    let tools = if triple == env::var("HOST")? {
        Tools::native()
    } else {
        let usual = format!("{}-linux-gnu-gcc", env::var("CARGO_CFG_TARGET_ARCH")?);
        Tools::of_cross_compiler(env::var_os("RUSTC_LINKER").unwrap_or(usual.into()))?
    };
    let build = Build {
        sources: &env::current_dir()?,
        folder: &out_dir,
        triple: &triple,
        is_release,
        is_quiet: false,
        cargo: env::var("CARGO")?.into(),
        tools,
    };
    // Clippy runs nothing, so it need not wait minutes for the library.
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    if env::var_os("CLIPPY_ARGS").is_some() {
        std::fs::write(out_dir.join("libferrotran.a"), "")?;
    } else {
        build.library()?;
    }
    embed_sources(&out_dir, is_release)
}

/// Writes the paths and texts of a workspace that has only the library's crates, each ended by NUL.
fn embed_sources(out_dir: &Path, is_release: bool) -> Result {
    let manifest = std::fs::read_to_string("Cargo.toml")?;
    let shared = manifest.find("[workspace.package]").ok_or("the manifest has no such table")?;
    let members = "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"3\"\n";
    let mut files = format!("Cargo.toml\0{members}{}\0", &manifest[shared..]);
    let mut paths = vec![PathBuf::from("Cargo.lock")];
    for folder in CRATES.map(|name| Path::new("crates").join(name)) {
        paths.push(folder.join("Cargo.toml"));
        for entry in walkdir::WalkDir::new(folder.join("src")).sort_by_file_name() {
            paths.push(entry?.into_path());
        }
    }
    // An editor's own files may lie there too.
    let is_source = |path: &&PathBuf| {
        let kinds = ["lock", "toml", "rs", "s", "ptx"];
        path.is_file() && path.extension().is_some_and(|kind| kinds.iter().any(|it| kind == *it))
    };
    for path in paths.iter().filter(is_source) {
        files += &format!("{}\0{}\0", path.display(), std::fs::read_to_string(path)?);
    }
    let mut hasher = DefaultHasher::new();
    (&files, include_str!("crates/runtime-build/src/lib.rs"), is_release).hash(&mut hasher);
    println!("cargo::rustc-env=RUNTIME_HASH={:016x}", hasher.finish());
    println!("cargo::rustc-env=RUNTIME_IS_RELEASE={is_release}");
    Ok(std::fs::write(out_dir.join("runtime-sources"), files)?)
}
