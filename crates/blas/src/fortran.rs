//! The source of the modules `cublas` and `cublas_v2`.
//!
//! Both have each routine under its name with `_v2`, and under BLAS's name as a generic for the
//! host's and the device's arrays. They differ in what a name such as `cublasSgemm` means.

use crate::{Batching, Data, Parameter, Role, Routine, Shape, Type, Work, routines};

/// The module that holds the procedures of both.
pub const ROUTINES_MODULE: &str = "ferrotran_cublas_routines";

/// How a routine takes its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// A function that takes a handle and gives a status.
    WithHandle,
    /// As BLAS, but with arrays on the device.
    Legacy,
    /// That of the BLAS which the program links.
    Host,
}

pub fn cublas() -> String {
    format!("module cublas\nuse {ROUTINES_MODULE}\nend module\n")
}

/// Each legacy routine is renamed, to make way for the one with a handle.
pub fn cublas_v2() -> String {
    let mut text = format!("module cublas_v2\nuse {ROUTINES_MODULE}\n");
    for routine in routines().filter(Routine::has_legacy_form) {
        let (plain, v2) = (legacy_name(&routine), routine.symbol());
        text += &format!(
            "use {ROUTINES_MODULE}, only: ferrotran_{plain} => {plain}, {plain} => {v2}, {v2}\n"
        );
    }
    text + "end module\n"
}

fn legacy_name(routine: &Routine) -> String {
    format!("cublas{}", routine.name)
}

pub fn routines_module() -> String {
    let mut generics = String::new();
    let mut procedures = String::new();
    for (number, routine) in routines().enumerate() {
        procedures += &with_handle(&routine, number);
        if !routine.has_legacy_form() {
            continue;
        }
        procedures += &legacy(&routine, number);
        // Only arrays tell the device's routine from the host's.
        if !routine.parameters.iter().any(|parameter| matches!(parameter.role, Role::Step)) {
            continue;
        }
        let name = routine.blas_name();
        generics += &format!("interface {name}\nmodule procedure {}\n", legacy_name(&routine));
        generics += &head(&routine, &name, Form::Host);
        generics += "end\nend interface\n";
    }
    format!(
        "module {ROUTINES_MODULE}\nuse ferrotran_cublas_helpers\nimplicit none\n\
         {generics}contains\n{procedures}end module\n"
    )
}

fn with_handle(routine: &Routine, number: usize) -> String {
    let name = routine.symbol();
    let head = head(routine, &name, Form::WithHandle);
    let words = words(routine.parameters.iter(), Form::WithHandle);
    format!("{head}{name} = ferrotran_cublas({number}_4, handle, {words})\nend\n")
}

fn legacy(routine: &Routine, number: usize) -> String {
    let mut parameters = routine.parameters.to_vec();
    if routine.work == Work::OutOfPlace {
        // BLAS's form has no third matrix, so the second takes the result.
        parameters.truncate(parameters.len() - 2);
        parameters.extend_from_within(parameters.len() - 2..);
    }
    let head = head(routine, &legacy_name(routine), Form::Legacy);
    let words = words(parameters.iter(), Form::Legacy);
    format!("{head}call ferrotran_cublas_legacy({number}_4, {words})\nend\n")
}

/// An array constructor with an integer for each parameter.
fn words<'a>(parameters: impl Iterator<Item = &'a Parameter>, form: Form) -> String {
    let word = |&Parameter { name, role }: &Parameter| match role {
        Role::Data(_) => format!("loc({name})"),
        Role::Choice(_) if form == Form::Legacy => format!("iachar({name})"),
        _ => name.into(),
    };
    format!("[integer(8) :: {}]", parameters.map(word).collect::<Vec<_>>().join(", "))
}

/// The first statement of a procedure, and its declarations.
fn head(routine: &Routine, name: &str, form: Form) -> String {
    let result = routine.result().filter(|_| form != Form::WithHandle);
    let left_out = match form {
        Form::Legacy | Form::Host if routine.work == Work::OutOfPlace => 2,
        _ => usize::from(result.is_some()),
    };
    let dummies = &routine.parameters[..routine.parameters.len() - left_out];
    let names = dummies.iter().map(|dummy| dummy.name).collect::<Vec<_>>().join(", ");
    let mut text = match result {
        _ if form == Form::WithHandle => {
            format!("integer(4) function {name}(handle, {names})\ntype(cublasHandle) :: handle\n")
        }
        Some(ty) => format!("{} function {name}({names}) result(res)\n", type_name(ty)),
        None => format!("subroutine {name}({names})\n"),
    };
    text.extend(dummies.iter().map(|dummy| declaration(routine, dummy, form)));
    text
}

fn declaration(routine: &Routine, &Parameter { name, role }: &Parameter, form: Form) -> String {
    // The last is what an argument need not match: `d` for its memory, `k` its kind, `r` its rank.
    let (attributes, bounds, ignored) = match role {
        Role::Choice(_) if form != Form::WithHandle => ("character".into(), "", ""),
        Role::Data(Data { batching: Batching::Listed, .. }) => {
            ("type(c_devptr), device".into(), "(*)", "r")
        }
        Role::Data(Data { element, shape, .. }) => {
            let ty = type_name(routine.type_of(element));
            match (shape, form) {
                (Shape::Scalars(2..), Form::Host) => (ty.into(), "(*)", ""),
                (Shape::Scalars(2..), _) => (ty.into(), "(*)", "d"),
                (Shape::Status, _) | (Shape::Scalars(_), Form::Host) => (ty.into(), "", ""),
                (Shape::Scalars(_) | Shape::Result, _) => (ty.into(), "", "d"),
                (_, Form::Host) => (ty.into(), "(*)", "r"),
                _ => (format!("{ty}, device"), "(*)", "r"),
            }
        }
        _ if form == Form::Host => ("integer(4)".into(), "", ""),
        _ => ("integer(8), value".into(), "", "k"),
    };
    let directive = if ignored.is_empty() {
        String::new()
    } else {
        format!("!dir$ ignore_tkr({ignored}) {name}\n")
    };
    format!("{attributes} :: {name}{bounds}\n{directive}")
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Single => "real(4)",
        Type::Double => "real(8)",
        Type::Complex => "complex(4)",
        Type::DoubleComplex => "complex(8)",
        Type::Integer => "integer(4)",
    }
}
