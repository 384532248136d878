//! The names that Fortran's entities have in object files. They are gfortran's.
//!
//! A function or constant that the compiler derives from an entity has that entity's symbol, a dot
//! and a suffix, as in `__shapes_MOD_area.parallel.7`.

pub const MAIN_PROGRAM: &str = "MAIN__";
pub const BLANK_COMMON: &str = "__BLNK__";

const MODULE_PREFIX: &str = "__";
const MEMBER_MARK: &str = "_MOD_";
const VERSION_MARK: &str = ".with_";
const TYPE_MARK: &str = "_TYPE_";

/// What follows the name of an external procedure or a COMMON block. By default, one underscore.
#[derive(Clone, Copy, Debug, Default)]
pub struct Underscores {
    pub are_omitted: bool,
    /// A name that has an underscore in it gets two.
    pub may_be_doubled: bool,
}

/// An external procedure or a COMMON block that has no binding label.
pub fn external(name: &str, underscores: Underscores) -> String {
    let suffix = match underscores {
        Underscores { are_omitted: true, .. } => "",
        Underscores { may_be_doubled: true, .. } if name.contains('_') => "__",
        _ => "_",
    };
    format!("{name}{suffix}")
}

/// A procedure or variable of a module.
pub fn module_member(module: &str, name: &str) -> String {
    format!("{MODULE_PREFIX}{module}{MEMBER_MARK}{name}")
}

/// A derived type of a module. Its identity and the symbols of its routines come from this name.
pub fn module_type(module: &str, name: &str) -> String {
    format!("{MODULE_PREFIX}{module}{TYPE_MARK}{name}")
}

/// The module and the name, if [`module_member`] made the symbol.
fn split_member(symbol: &str) -> Option<(&str, &str)> {
    symbol.strip_prefix(MODULE_PREFIX)?.split_once(MEMBER_MARK)
}

/// The module and the name, if [`module_type`] made the symbol.
pub fn split_type(symbol: &str) -> Option<(&str, &str)> {
    symbol.strip_prefix(MODULE_PREFIX)?.split_once(TYPE_MARK)
}

/// The module that a procedure or variable belongs to, unless it has a binding label.
pub fn module_of(symbol: &str) -> Option<&str> {
    split_member(symbol).map(|(module, _)| module)
}

/// The symbol without its module or its underscore. The suffix of a derived symbol stays.
pub fn demangled(symbol: &str) -> &str {
    match split_member(symbol) {
        Some((_, name)) => name,
        None => symbol.strip_suffix('_').unwrap_or(symbol),
    }
}

/// The version of a function for one set of instructions.
pub fn version(symbol: &str, set: &str) -> String {
    format!("{symbol}{VERSION_MARK}{set}")
}

/// A file's own copy of another's procedure, which has the number 0, or of something that it needs.
pub fn inlined(symbol: &str, number: usize) -> String {
    format!("{symbol}.inlined.{number}")
}

/// What an object defines to say that a procedure of it has the body with this hash.
pub fn mark_of_body(symbol: &str, hash: u64) -> String {
    format!("{symbol}.body_{hash:016x}")
}

/// An internal symbol that several parts of a large file use, and that the linker must so see.
pub fn shared_by_parts(symbol: &str, file_mark: u64) -> String {
    format!("{symbol}.in_{file_mark:016x}")
}

/// The runtime's version, for so many lanes, of a function of the C library. It gives the same bits.
pub fn exact_vector(function: &str, lanes: u64) -> String {
    format!("ferrotran_{function}_x{lanes}")
}

/// The function that a symbol is, or is a version of.
pub fn without_version(symbol: &str) -> &str {
    symbol.split_once(VERSION_MARK).map_or(symbol, |(function, _)| function)
}

/// The name that the user wrote for the entity that the symbol is, or is derived from.
pub fn source_name(symbol: &str) -> &str {
    demangled(symbol.split_once('.').map_or(symbol, |(entity, _)| entity))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_back() {
        let member = module_member("shapes", "area");
        assert_eq!(member, "__shapes_MOD_area");
        assert_eq!(module_of(&member), Some("shapes"));
        assert_eq!(source_name(&format!("{member}.parallel.7")), "area");
        assert_eq!(source_name(&external("my_area", Underscores::default())), "my_area");
        assert_eq!(split_type(&module_type("shapes", "circle")), Some(("shapes", "circle")));
        assert_eq!(module_of("area_"), None);
    }
}
