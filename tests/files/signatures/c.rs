//! Either side of the calls, in C, and the main program of all pairs.

use super::model::{Argument, Leaf, Model, Signature, Type};

pub const MAIN: &str = r#"#include <stdio.h>
void call_all(void);
static int arrivals;
void arrive(void) { arrivals++; }
void mismatch(int signature, int argument) { printf("f%d has a wrong argument %d\n", signature, argument); }
int main(void) { call_all(); printf("%d calls\n", arrivals); }
"#;

fn type_name(ty: Type) -> String {
    match ty {
        Type::Integer(16) => "__int128".into(),
        Type::Integer(bytes) => format!("int{}_t", 8 * bytes),
        Type::Real(4) => "float".into(),
        Type::Real(8) => "double".into(),
        Type::Real(10) => "long double".into(),
        Type::Real(_) => "_Float128".into(),
        Type::Complex(kind) => format!("_Complex {}", type_name(Type::Real(kind))),
        Type::Structure(number) => format!("struct s{number}"),
    }
}

/// The designator of a leaf, and its value.
fn spelled(name: &str, leaf: &Leaf) -> (String, String) {
    let mut designator = name.to_owned();
    for step in &leaf.path {
        designator += &format!(".c{}", step.field);
        designator.extend(step.element.map(|element| format!("[{element}]")));
    }
    match leaf.ty {
        Type::Complex(_) => (designator, format!("{0} - {0}.0i", leaf.value)),
        _ => (designator, leaf.value.to_string()),
    }
}

fn setting(model: &Model, name: &str, ty: Type, salt: usize) -> String {
    let leaves = model.leaves(ty, salt).into_iter().map(|leaf| spelled(name, &leaf));
    leaves.map(|(designator, value)| format!("{designator} = {value};\n")).collect()
}

fn checking(model: &Model, number: usize, name: &str, ty: Type, salt: usize) -> String {
    let leaves = model.leaves(ty, salt).into_iter().map(|leaf| spelled(name, &leaf));
    let check =
        |(designator, value)| format!("if ({designator} != {value}) mismatch({number}, {salt});\n");
    leaves.map(check).collect()
}

fn declarations(model: &Model) -> String {
    let mut text = String::from("#include <stdint.h>\nvoid arrive(void), mismatch(int, int);\n");
    for (number, fields) in model.structures.iter().enumerate() {
        text += &format!("struct s{number} {{\n");
        for (position, field) in fields.iter().enumerate() {
            let shape = field.extent.map(|extent| format!("[{extent}]")).unwrap_or_default();
            text += &format!("{} c{position}{shape};\n", type_name(field.ty));
        }
        text += "};\n";
    }
    text
}

/// `mark` before the name of an argument that is passed by reference.
fn marked(signature: &Signature, mark: char) -> impl Iterator<Item = (String, Type, usize)> {
    signature.numbers().map(move |(name, ty, salt)| match signature.arguments[salt - 1] {
        Argument::Reference(_) => (format!("({mark}{name})"), ty, salt),
        _ => (name, ty, salt),
    })
}

fn head(number: usize, signature: &Signature) -> String {
    let parameters =
        marked(signature, '*').map(|(name, ty, _)| format!("{} {name}", type_name(ty)));
    format!("{} f{number}({})", type_name(signature.result), Vec::from_iter(parameters).join(", "))
}

pub fn callees(model: &Model) -> String {
    let mut text = declarations(model);
    for (number, signature) in model.signatures.iter().enumerate() {
        text += &format!(
            "{} {{\narrive();\n{} r;\n",
            head(number, signature),
            type_name(signature.result)
        );
        text.extend(
            marked(signature, '*').map(|(name, ty, salt)| checking(model, number, &name, ty, salt)),
        );
        text += &(setting(model, "r", signature.result, 0) + "return r;\n}\n");
    }
    text
}

pub fn callers(model: &Model) -> String {
    let mut text = declarations(model) + "void call_all(void) {\n";
    for (number, signature) in model.signatures.iter().enumerate() {
        text += &format!("{{\n{};\n", head(number, signature));
        for (name, ty, salt) in signature.numbers() {
            text += &format!("{} {name};\n{}", type_name(ty), setting(model, &name, ty, salt));
        }
        let actuals = Vec::from_iter(marked(signature, '&').map(|(name, ..)| name));
        text +=
            &format!("{} r = f{number}({});\n", type_name(signature.result), actuals.join(", "));
        for (name, ty, salt) in signature.numbers().chain([("r".into(), signature.result, 0)]) {
            text += &checking(model, number, &name, ty, salt);
        }
        text += "}\n";
    }
    text + "}\n"
}
