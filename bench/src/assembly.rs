//! The size of our GPU code after NVIDIA's assembler, beside LLVM's and hand-written CUDA's.

use crate::{Result, ferrotran, output, tool};
use object::{Object, ObjectSection};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

const INSTRUCTION_BYTES: usize = 16;
/// The low bits of the instruction that pads a kernel.
const NOP: [u8; 2] = [0x18, 0x79];

/// Instructions and registers, by the name of the entry.
type Sizes = BTreeMap<String, [usize; 2]>;

pub fn compare() -> Result {
    compare_files("kernels.f90", "twins.cu")?;
    println!();
    compare_files("cuda_fortran.cuf", "cuda_fortran.cu")
}

fn compare_files(fortran: &str, twins: &str) -> Result {
    let (sources, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels"), tempfile::tempdir()?);
    let of_fortran = |back_end| {
        let mut compiler = Command::new(ferrotran()?);
        compiler.current_dir(&folder).args(["-O3", "-fopenacc", "--emit=ptx", back_end]);
        assemble(&output(compiler.arg(sources.join(fortran)))?, folder.path())
    };
    let (ours, llvm) = (of_fortran("--ptx-from=ferrotran")?, of_fortran("--ptx-from=llvm")?);
    let mut clang = Command::new(tool("CLANG", "clang"));
    clang.args([
        "-O3",
        "-S",
        "-o",
        "-",
        "--cuda-device-only",
        "--cuda-gpu-arch=sm_70",
        "-nocudainc",
        "-nocudalib",
    ]);
    let twins = assemble(
        &output(clang.arg("--cuda-feature=+ptx73").arg(sources.join(twins)))?,
        folder.path(),
    )?;

    println!(
        "| kernel | instructions | LLVM | CUDA | registers | LLVM | CUDA |\n|---|---|---|---|---|---|---|"
    );
    let mut logarithms = [0.0; 4];
    for (name, twin) in &twins {
        // Allocated arrays run a kernel's aligned version, if it has one. Of the other entries of its
        // line, one only finishes a reduction, and one that prepares it is small.
        let find = |sizes: &Sizes| {
            let own = sizes.iter().filter(|(entry, _)| {
                entry.starts_with(&format!("{name}_line")) && !entry.ends_with("_finish")
            });
            let found = own.max_by_key(|(entry, size)| (entry.ends_with("_aligned"), **size));
            found.map(|(_, size)| *size).ok_or(format!("{fortran} has no kernel in `{name}`"))
        };
        let (own, peer) = (find(&ours)?, find(&llvm)?);
        let cells = [0, 1].map(|it| format!("{} | {} | {}", own[it], peer[it], twin[it]));
        println!("| {name} | {} |", cells.join(" | "));
        let pairs = [(own[0], peer[0]), (own[0], twin[0]), (own[1], peer[1]), (own[1], twin[1])];
        logarithms
            .iter_mut()
            .zip(pairs)
            .for_each(|(sum, (a, b))| *sum += (a as f64 / b as f64).ln());
    }
    let [a, b, c, d] = logarithms.map(|sum| (sum / twins.len() as f64).exp());
    println!("| ours to theirs, geometric mean | | {a:.2} | {b:.2} | | {c:.2} | {d:.2} |");
    Ok(())
}

fn assemble(ptx: &str, folder: &Path) -> Result<Sizes> {
    let (source, binary) = (folder.join("kernels.ptx"), folder.join("kernels.cubin"));
    std::fs::write(&source, ptx)?;
    let report = Command::new("ptxas")
        .args(["-v", "-arch=sm_90", "-o"])
        .args([&binary, &source])
        .output()?;
    let text = String::from_utf8_lossy(&report.stderr);
    if !report.status.success() {
        return Err(format!("ptxas failed:\n{text}").into());
    }
    let binary = std::fs::read(binary)?;
    let binary = object::File::parse(&*binary)?;
    let size = |part: &str| {
        let name = part.split('\'').next()?;
        let registers = part.split_once("Used ")?.1.split(' ').next()?.parse().ok()?;
        let code = binary.section_by_name(&format!(".text.{name}"))?.data().ok()?;
        let instructions =
            code.chunks(INSTRUCTION_BYTES).filter(|it| !it.starts_with(&NOP)).count();
        Some((name.into(), [instructions, registers]))
    };
    let sizes: Option<Sizes> = text.split("Compiling entry function '").skip(1).map(size).collect();
    Ok(sizes.ok_or("cannot read what ptxas made")?)
}
