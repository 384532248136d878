//! Names, types and constants as PTX writes them.

use ferrotran_ir::{Module, Type};

/// Kernels and what the driver provides keep their names. Any other symbol may hold any text.
pub fn name(module: &Module, symbol: &str) -> String {
    let is_ours = module.globals.contains_key(symbol)
        || module.functions.get(symbol).is_some_and(|function| !function.attributes.kernel);
    if !is_ours {
        return symbol.into();
    }
    let escape = |byte: u8| match byte {
        b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("${byte:02x}"),
    };
    std::iter::once("_".into()).chain(symbol.bytes().map(escape)).collect()
}

/// The scalars in which a value travels, and how many.
pub fn pieces(ty: Type) -> (Type, usize) {
    match ty {
        Type::Complex(format) => (Type::Float(format), 2),
        _ => (ty, 1),
    }
}

/// The prefix and type of each kind of register. Narrow integers are held sign-extended.
pub const REGISTERS: [(&str, &str); 6] =
    [("%p", "pred"), ("%r", "b32"), ("%rd", "b64"), ("%f", "f32"), ("%fd", "f64"), ("%h", "b16")];

pub fn register_kind(ty: Type) -> usize {
    match ty {
        Type::I1 => 0,
        Type::I8 | Type::I16 | Type::I32 => 1,
        Type::I64 | Type::Ptr => 2,
        Type::F32 => 3,
        Type::F64 => 4,
        Type::F16 => 5,
        _ => unreachable!("no register holds a `{ty}`"),
    }
}

/// For instructions that only move a register's bits.
pub fn untyped(ty: Type) -> &'static str {
    REGISTERS[register_kind(ty)].1
}

pub fn signed(ty: Type) -> String {
    format!("{}{}", if ty.is_float() { 'f' } else { 's' }, ty.bits())
}

/// For loads and stores.
pub fn in_memory(ty: Type) -> String {
    if ty == Type::F16 { "b16".into() } else { signed(ty) }
}

pub fn unsigned(ty: Type) -> String {
    format!("u{}", ty.bits())
}

pub fn constant(ty: Type, bits: i128) -> String {
    match ty {
        Type::F32 => format!("0f{:08X}", bits as u32),
        Type::F64 => format!("0d{:016X}", bits as u64),
        _ => bits.to_string(),
    }
}

/// The type as wide as the register that holds this one, and as device functions pass it.
pub fn in_register(ty: Type) -> Type {
    if ty.size() < 4 && ty.is_integer() { Type::I32 } else { ty }
}
