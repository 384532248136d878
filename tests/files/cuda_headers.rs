//! Compares `cudafor`, and the runtime's calls of the driver, with NVIDIA's headers.

use crate::{Outcome, tools};
use std::io::Write;
use std::process::{Command, Stdio};

/// Those that NVIDIA's CUDA Fortran has beyond the C interface.
const ONLY_IN_FORTRAN: [&str; 2] = ["cudaforSetDefaultStream", "cudaforGetDefaultStream"];
/// They are declared in `cuda_profiler_api.h` and `cudaProfiler.h`, and take no arguments.
const OF_PROFILER: [&str; 4] =
    ["cudaProfilerStart", "cudaProfilerStop", "cuProfilerStart", "cuProfilerStop"];
/// CUDA 13 has put a structure and flags in the place of the device's number. The driver keeps
/// the entries that we call, and CUDA Fortran its arguments.
const CHANGED_IN_C: [&str; 4] =
    ["cudaMemPrefetchAsync", "cudaMemAdvise", "cuMemPrefetchAsync", "cuMemAdvise"];

/// Gives C to the compiler, with NVIDIA's headers on its path, and gives what that prints.
fn compile(source: &str, options: &[&str]) -> Outcome<String> {
    let folder = tools::nvidia_headers().ok_or("NVIDIA's headers are not beside ptxas")?;
    let mut cc = Command::new("cc");
    cc.args(options).arg("-I").arg(folder).args(["-x", "c", "-"]);
    let mut cc = cc.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    cc.stdin.take().expect("it is piped").write_all(source.as_bytes())?;
    let output = cc.wait_with_output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The items of the list that starts a text, whose opening parenthesis has gone.
fn list_items(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, character) in text.char_indices() {
        match (character, depth) {
            ('(', _) => depth += 1,
            (',' | ')', 0) => {
                items.push(text[start..index].trim());
                start = index + 1;
                if character == ')' {
                    break;
                }
            }
            (')', _) => depth -= 1,
            _ => {}
        }
    }
    items.retain(|item| !item.is_empty() && *item != "void");
    items
}

/// The parameters that preprocessed C declares for a function.
fn parameters_in<'a>(declarations: &'a str, name: &str) -> Outcome<Vec<&'a str>> {
    let found = declarations.split_once(&format!(" {name}("));
    Ok(list_items(found.ok_or(format!("NVIDIA's headers have no {name}"))?.1))
}

fn is_comparable(name: &str) -> bool {
    ![&ONLY_IN_FORTRAN[..], &OF_PROFILER, &CHANGED_IN_C].concat().contains(&name)
}

pub fn constants_agree() -> Outcome {
    let module = std::fs::read_to_string("modules/ferrotran_cuda_constants.f90")?;
    let errors = std::fs::read_to_string("crates/device/src/cuda/error.rs")?;
    let of_module =
        module.lines().filter_map(|line| line.split_once("parameter :: ")?.1.split_once(" = "));
    let of_runtime = errors.lines().filter_map(|line| {
        let (number, rest) = line.trim().split_once(' ')?;
        number.parse::<i32>().ok().and(Some((rest.split_once(' ')?.0, number)))
    });
    let assertions: Vec<String> = (of_module.chain(of_runtime))
        .map(|(name, value)| format!("_Static_assert({name} == {value}, \"{name}\");\n"))
        .collect();
    if assertions.len() < 150 {
        return Err("the constants were not found".into());
    }
    let includes = "#include <cuda_runtime_api.h>\n#include <library_types.h>\n";
    compile(&format!("{includes}{}", assertions.concat()), &["-fsyntax-only"]).map(drop)
}

/// Fortran passes its arguments in its own way, so only their number can be compared.
pub fn routines_agree() -> Outcome {
    let declarations = compile("#include <cuda_runtime_api.h>", &["-E", "-P"])?;
    let mut compared = 0;
    for file in ["modules/cudafor.f90", "modules/ferrotran_cuda_memory.f90"] {
        let module = std::fs::read_to_string(file)?.replace('&', "");
        for rest in module.split("function cuda").skip(1) {
            let (name, dummies) = rest.split_once('(').ok_or("a function has no arguments")?;
            let name = format!("cuda{name}");
            if !is_comparable(&name) {
                continue;
            }
            let (ours, theirs) = (list_items(dummies), parameters_in(&declarations, &name)?);
            if ours.len() != theirs.len() {
                return Err(format!("{name} takes {ours:?}, but in C {theirs:?}").into());
            }
            compared += 1;
        }
    }
    if compared < 60 { Err("the routines were not found".into()) } else { Ok(()) }
}

/// Each parameter must have the size that `cuda.h` gives it.
pub fn driver_calls_agree() -> Outcome {
    // The headers' own switch declares the older entries too, under their plain names.
    let header = "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>\n";
    let declarations = compile(header, &["-E", "-P"])?.replace('\n', " ");
    let source = std::fs::read_to_string("crates/device/src/driver.rs")?;
    let table = source.split_once("\ndriver! {").and_then(|(_, rest)| rest.split_once("\n}"));
    let mut assertions = header.to_owned();
    for row in table.ok_or("the table was not found")?.0.split(" = ").skip(1) {
        let (name, types) = row.split_once('(').ok_or("a row has no parameters")?;
        if OF_PROFILER.contains(&name) {
            continue;
        }
        let (ours, theirs) = (list_items(types), parameters_in(&declarations, name)?);
        if ours.len() != theirs.len() {
            return Err(format!("{name} is given {ours:?}, but takes {theirs:?}").into());
        }
        for (own, parameter) in ours.into_iter().zip(theirs) {
            let bytes = match own {
                "u8" => 1,
                "c_int" | "c_uint" | "Status" => 4,
                _ => 8,
            };
            assertions += &format!(
                "_Static_assert(sizeof(struct {{ {parameter}; }}) == {bytes}, \"{name}\");\n"
            );
        }
    }
    compile(&assertions, &["-fsyntax-only"]).map(drop)
}
