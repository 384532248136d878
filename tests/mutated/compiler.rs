//! Source, the preprocessor, IR, PTX and module files.

use crate::{corpus, fuzz};
use ferrotran_source::{Options, SourceMap, has_errors};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

const LIBRARY: &str = "tests/projects/gfortran_modules/library.f90";
const USER: &[u8] = include_bytes!("../projects/gfortran_modules/main.f90");

/// Goes as far as the compiler would, up to the IR, and gives the module files.
fn front_end(name: &str, text: &[u8], module_paths: Vec<PathBuf>) -> Vec<(String, Vec<u8>)> {
    let mut map = SourceMap::new();
    let file = map.add(name, text);
    let options = Options { openmp: true, openacc: true, ..Options::for_path(Path::new(name)) };
    let (tree, mut diagnostics) = ferrotran_syntax::parse(&mut map, file, &options);
    let mut modules = Vec::new();
    if !has_errors(&diagnostics) {
        let options = ferrotran_sema::Options {
            openmp: true,
            openacc: true,
            module_paths,
            ..Default::default()
        };
        let analysis = ferrotran_sema::analyse(&tree, &mut map, &options);
        if !has_errors(&analysis.diagnostics) {
            ferrotran_lower::lower(&analysis.program, &map, &Default::default());
        }
        (diagnostics, modules) = (analysis.diagnostics, analysis.module_files);
    }
    diagnostics.iter().for_each(|diagnostic| drop(map.render(diagnostic, false)));
    modules
}

fn fuzz_source(name: &str, folder: &str, extension: &str) {
    let file = format!("input.{extension}");
    fuzz(name, corpus(folder, extension), move |text| drop(front_end(&file, text, Vec::new())));
}

#[test]
fn free_form() {
    fuzz_source("free_form", "tests", "f90");
}

#[test]
fn fixed_form() {
    fuzz_source("fixed_form", "tests", "f");
}

#[test]
fn preprocessor() {
    fuzz_source("preprocessor", "tests/run", "F90");
}

#[test]
fn ir() {
    fuzz("ir", corpus("tests/ir", "ir"), |text| {
        if let Ok(module) = ferrotran_ir::parse(&String::from_utf8_lossy(text)) {
            ferrotran_ir::verify(&module).ok();
        }
    });
}

#[test]
fn ptx() {
    fuzz("ptx", corpus("crates/sim/tests/kernels", "ptx"), |text| {
        ferrotran_sim::Module::load(&String::from_utf8_lossy(text), &mut Default::default()).ok();
    });
}

/// Compiles a program that uses the library's module, with `pack` of each input as that file.
fn fuzz_module(name: &str, folder: tempfile::TempDir, good: Vec<u8>, pack: fn(&[u8]) -> Vec<u8>) {
    let user = String::from_utf8_lossy(USER).replace("use wrapper", "use library");
    fuzz(name, vec![good], move |text| {
        std::fs::write(folder.path().join("library.mod"), pack(text)).unwrap();
        front_end("user.f90", user.as_bytes(), vec![folder.path().into()]);
    });
}

#[test]
fn own_module_file() {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in front_end(LIBRARY, &std::fs::read(LIBRARY).unwrap(), Vec::new()) {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    let good = std::fs::read(folder.path().join("library.mod")).unwrap();
    fuzz_module("own_module_file", folder, good, <[u8]>::to_vec);
}

#[test]
fn gfortran_module_file() {
    let (folder, mut good) = (tempfile::tempdir().unwrap(), Vec::new());
    let mut gfortran = std::process::Command::new("gfortran");
    let status = gfortran.args(["-fsyntax-only", LIBRARY, "-J"]).arg(folder.path()).status();
    if status.is_err() && std::env::var_os("FERROTRAN_REQUIRE_TOOLS").is_none() {
        return println!("skipped, as gfortran is missing");
    }
    let packed = std::fs::File::open(folder.path().join("library.mod")).unwrap();
    flate2::read::GzDecoder::new(packed).read_to_end(&mut good).unwrap();
    fuzz_module("gfortran_module_file", folder, good, |text| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
        packer.write_all(text).unwrap();
        packer.finish().unwrap()
    });
}
