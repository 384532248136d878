//! Either side of the calls, in Fortran.

use super::model::{Argument, Leaf, Model, Signature, Type};

fn type_name(ty: Type) -> String {
    match ty {
        Type::Integer(kind) => format!("integer({kind})"),
        Type::Real(kind) => format!("real({kind})"),
        Type::Complex(kind) => format!("complex({kind})"),
        Type::Structure(number) => format!("type(s{number})"),
    }
}

/// The designator of a leaf, and its value.
fn spelled(name: &str, leaf: &Leaf) -> (String, String) {
    let mut designator = name.to_owned();
    for step in &leaf.path {
        designator += &format!("%c{}", step.field);
        designator.extend(step.element.map(|element| format!("({})", element + 1)));
    }
    match leaf.ty {
        Type::Complex(_) => (designator, format!("({0}, -{0})", leaf.value)),
        _ => (designator, leaf.value.to_string()),
    }
}

fn setting(model: &Model, name: &str, ty: Type, salt: usize) -> String {
    let leaves = model.leaves(ty, salt).into_iter().map(|leaf| spelled(name, &leaf));
    leaves.map(|(designator, value)| format!("{designator} = {value}\n")).collect()
}

fn checking(model: &Model, number: usize, name: &str, ty: Type, salt: usize) -> String {
    let leaves = model.leaves(ty, salt).into_iter().map(|leaf| spelled(name, &leaf));
    let check = |(designator, value)| {
        format!("if ({designator} /= {value}) call mismatch({number}, {salt})\n")
    };
    leaves.map(check).collect()
}

/// Each side has a module of its own, as the two compilers share no module file.
fn module(model: &Model, name: &str) -> String {
    let mut text = format!("module {name}\n");
    for (number, fields) in model.structures.iter().enumerate() {
        text += &format!("type, bind(c) :: s{number}\n");
        for (position, field) in fields.iter().enumerate() {
            let shape = field.extent.map(|extent| format!("({extent})")).unwrap_or_default();
            text += &format!("{} :: c{position}{shape}\n", type_name(field.ty));
        }
        text += "end type\n";
    }
    text + "interface\nsubroutine mismatch(signature, argument) bind(c)\n\
        integer, value :: signature, argument\nend subroutine\n\
        subroutine arrive() bind(c)\nend subroutine\nend interface\nend module\n"
}

fn head(number: usize, signature: &Signature, module: &str, is_bound: bool) -> String {
    let names =
        Vec::from_iter((0..signature.arguments.len()).map(|position| format!("a{position}")));
    let binding = if is_bound { "bind(c)" } else { "" };
    let mut text =
        format!("function f{number}({}) result(r) {binding}\nuse {module}\n", names.join(", "));
    for (name, argument) in names.iter().zip(&signature.arguments) {
        text += &match *argument {
            Argument::Value(ty) => format!("{}, value :: {name}\n", type_name(ty)),
            Argument::Reference(ty) => format!("{} :: {name}\n", type_name(ty)),
            Argument::Text => format!("character(*) :: {name}\n"),
        };
    }
    text + &format!("{} :: r\n", type_name(signature.result))
}

/// Each spoils its VALUE arguments afterwards, which its caller must not see.
pub fn callees(model: &Model, is_bound: bool) -> String {
    let mut text = module(model, "of_callees");
    for (number, signature) in model.signatures.iter().enumerate() {
        text += &head(number, signature, "of_callees", is_bound);
        text += "call arrive()\n";
        for (name, ty, salt) in signature.numbers() {
            text += &checking(model, number, &name, ty, salt);
        }
        for (position, argument) in signature.arguments.iter().enumerate() {
            let (name, salt) = (format!("a{position}"), position + 1);
            text += &match *argument {
                Argument::Text => format!(
                    "if (len({name}) /= {salt} .or. {name}(1:1) /= 'x') call mismatch({number}, {salt})\n"
                ),
                Argument::Value(ty) => setting(model, &name, ty, salt + 1),
                Argument::Reference(_) => String::new(),
            };
        }
        text += &(setting(model, "r", signature.result, 0) + "end function\n");
    }
    text
}

pub fn callers(model: &Model, is_bound: bool) -> String {
    let mut text = module(model, "of_callers");
    for (number, signature) in model.signatures.iter().enumerate() {
        let interface = head(number, signature, "of_callers", is_bound);
        text += &format!(
            "subroutine call{number}()\nuse of_callers\ninterface\n{interface}end function\nend interface\n"
        );
        let variables = signature.numbers().chain([("r".into(), signature.result, 0)]);
        text.extend(variables.map(|(name, ty, _)| format!("{} :: {name}\n", type_name(ty))));
        text.extend(signature.numbers().map(|(name, ty, salt)| setting(model, &name, ty, salt)));
        let actual = |(position, argument): (usize, &Argument)| match argument {
            Argument::Text => format!("'{}'", "x".repeat(position + 1)),
            _ => format!("a{position}"),
        };
        let actuals = Vec::from_iter(signature.arguments.iter().enumerate().map(actual));
        text += &format!("r = f{number}({})\n", actuals.join(", &\n"));
        for (name, ty, salt) in signature.numbers().chain([("r".into(), signature.result, 0)]) {
            text += &checking(model, number, &name, ty, salt);
        }
        text += "end subroutine\n";
    }
    text += "subroutine call_all() bind(c)\n";
    text.extend((0..model.signatures.len()).map(|number| format!("call call{number}()\n")));
    text + "end subroutine\n"
}
