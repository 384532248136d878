//! Checks the intrinsic modules that stand for NVIDIA's libraries against NVIDIA's C headers.

use crate::Outcome;
use crate::case::{limited, succeed};
use crate::tools::nvidia_headers;
use ferrotran_blas::{Batching, Choice, Data, Parameter, Role, Routine, Type};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

/// A file of `modules/`, and what it is checked against.
pub struct Module {
    pub name: &'static str,
    headers: &'static [&'static str],
    /// How the names of its constants start.
    prefix: &'static str,
    /// Our structures, each with NVIDIA's name for it.
    structures: &'static [(&'static str, &'static str)],
}

pub const MODULES: [Module; 4] = [
    Module { name: "cufft", headers: &["cufft.h"], prefix: "CUFFT_", structures: &[] },
    Module { name: "curand", headers: &["curand.h"], prefix: "CURAND_", structures: &[] },
    Module {
        name: "ferrotran_cublas_helpers",
        headers: &["cublas_v2.h"],
        prefix: "CUBLAS_",
        structures: &[],
    },
    Module {
        name: "nvtx",
        headers: &["nvtx3/nvToolsExt.h"],
        prefix: "NVTX_",
        structures: &[("nvtxeventattributes", "nvtxEventAttributes_t")],
    },
];

/// They are only in `cublas.h`, which cannot be included beside `cublas_v2.h`.
const LEGACY_DECLARATIONS: &str = "cublasStatus_t cublasShutdown(), cublasGetError();\n";

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}

fn output_of(command: &mut std::process::Command) -> Outcome<String> {
    Ok(String::from_utf8(succeed(command)?.stdout)?)
}

/// Gives the preprocessed text, or fails if the C++ does not compile.
fn check_cxx(folder: &Path, text: &str) -> Outcome<String> {
    let headers = nvidia_headers().ok_or("NVIDIA's headers are not beside `ptxas`")?;
    let file = folder.join("check.cpp");
    std::fs::write(&file, text)?;
    let compiler = |stage| {
        let mut command = limited("c++");
        command.args(["-std=c++17", "-P", stage, "-I"]).arg(&headers).arg(&file);
        command
    };
    succeed(&mut compiler("-fsyntax-only"))?;
    output_of(&mut compiler("-E"))
}

/// Each constant has NVIDIA's value, and each routine that is bound to `ferrotran_NAME` passes its
/// arguments as NVIDIA's `NAME` takes them.
pub fn module_agrees(module: &Module) -> Outcome {
    let folder = tempfile::tempdir()?;
    let ferrotran = || {
        let mut command = limited(env!("CARGO_BIN_EXE_ferrotran"));
        command.current_dir(&folder);
        command
    };
    let path = std::fs::canonicalize(format!("modules/{}.f90", module.name))?;
    let source = std::fs::read_to_string(&path)?;
    let mut check = String::new();
    for header in module.headers {
        writeln!(check, "#include <{header}>")?;
    }
    if module.prefix == "CUBLAS_" {
        check += LEGACY_DECLARATIONS;
    }
    check += include_str!("same_signature.h");

    let constants: BTreeSet<_> =
        words(&source).filter(|word| word.starts_with(module.prefix)).collect();
    let prints = constants.iter().map(|name| format!("print *, {name}\n")).collect::<String>();
    let program = format!("use, intrinsic :: {}\nimplicit none\n{prints}end\n", module.name);
    std::fs::write(folder.path().join("constants.f90"), program)?;
    let values = output_of(ferrotran().args(["run", "constants.f90"]))?;
    assert_eq!(values.lines().count(), constants.len());
    for (name, value) in constants.iter().zip(values.lines()) {
        writeln!(check, "static_assert({name} == {value});")?;
    }

    let options = ["-cuda", "-fsyntax-only", "-fc-prototypes"];
    let prototypes = output_of(ferrotran().args(options).arg(&path))?;
    check += &prototypes.replace("#include <ISO_Fortran_binding.h>", "");
    let bound = source.split("name=\"ferrotran_").skip(1).filter_map(|rest| words(rest).next());
    for name in bound {
        writeln!(check, "static_assert(same_signature(ferrotran_{name}, {name}));")?;
    }
    for (ours, theirs) in module.structures {
        writeln!(check, "static_assert(sizeof({ours}) == sizeof({theirs}));")?;
        let members = prototypes.split(&format!("struct {ours} {{")).nth(1).ok_or(*ours)?;
        let members = members.split('}').next().unwrap_or_default().split_terminator(";\n");
        for member in members.filter_map(|member| words(member).last()) {
            let name =
                words(&source).find(|word| word.eq_ignore_ascii_case(member)).ok_or(member)?;
            writeln!(
                check,
                "static_assert(offsetof({ours}, {member}) == offsetof({theirs}, {name}));"
            )?;
        }
    }
    check_cxx(folder.path(), &check).map(drop)
}

fn c_type(routine: &Routine, parameter: &Parameter) -> String {
    let Role::Data(Data { element, is_written, batching, .. }) = parameter.role else {
        return String::from(match parameter.role {
            Role::Choice(Choice::Operation) => "cublasOperation_t",
            Role::Choice(Choice::Fill) => "cublasFillMode_t",
            Role::Choice(Choice::Side) => "cublasSideMode_t",
            Role::Choice(Choice::Diagonal) => "cublasDiagType_t",
            Role::Stride => "long long",
            _ => "int",
        });
    };
    let element = match routine.type_of(element) {
        Type::Single => "float",
        Type::Double => "double",
        Type::Complex => "cuComplex",
        Type::DoubleComplex => "cuDoubleComplex",
        Type::Integer => "int",
    };
    let access = if is_written { "" } else { "const " };
    format!("{access}{element} *{}", if batching == Batching::Listed { "const *" } else { "" })
}

/// Each routine of the table has exactly NVIDIA's types. Its integers have NVIDIA's names too, as
/// their types say nothing of their order.
pub fn blas_table_agrees() -> Outcome {
    let mut check = String::from("#include <cublas_v2.h>\n");
    for routine in ferrotran_blas::routines() {
        let types: Vec<_> = routine.parameters.iter().map(|it| c_type(&routine, it)).collect();
        let (name, types, symbol) = (routine.name, types.join(", "), routine.symbol());
        writeln!(check, "cublasStatus_t (*our_{name})(cublasHandle_t, {types}) = {symbol};")?;
    }
    for (choice, prefix, values) in [
        (Choice::Operation, "OP", &["N", "T", "C"][..]),
        (Choice::Fill, "FILL_MODE", &["LOWER", "UPPER"]),
        (Choice::Side, "SIDE", &["LEFT", "RIGHT"]),
        (Choice::Diagonal, "DIAG", &["NON_UNIT", "UNIT"]),
    ] {
        for value in values {
            let number = choice.letters().iter().position(|&letter| letter == value.as_bytes()[0]);
            writeln!(
                check,
                "static_assert(CUBLAS_{prefix}_{value} == {});",
                number.ok_or(*value)?
            )?;
        }
    }
    let header = check_cxx(tempfile::tempdir()?.path(), &check)?;
    for routine in ferrotran_blas::routines() {
        let symbol = routine.symbol();
        let (_, rest) = header.split_once(&format!("{symbol}(")).ok_or(&symbol)?;
        let declared = rest.split(')').next().unwrap_or_default().split(',').skip(1);
        for (parameter, declaration) in routine.parameters.iter().zip(declared) {
            let is_integer = matches!(parameter.role, Role::Size | Role::Step | Role::Stride);
            if is_integer && words(declaration.trim_end()).last() != Some(parameter.name) {
                return Err(format!("{symbol} has `{declaration}` for `{}`", parameter.name).into());
            }
        }
    }
    Ok(())
}
