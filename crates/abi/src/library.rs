//! The intrinsic procedures that live in the runtime. All are called in one way:
//!
//! - Each argument of the row, in order, is a pointer to a descriptor, or null if absent. The
//!   actual argument is passed in place, with any kind and any strides.
//! - An integer or logical function returns i64 and a real one f64; the caller converts that to
//!   the row's kind.
//! - A character function returns nothing and takes one more leading argument: a scalar
//!   descriptor, whose base address (from `malloc`; the caller frees it) and element length the
//!   runtime sets.
//!
//! None is elemental or callable from device code.

use crate::routine::{Signature, ValueType};
use crate::target::Category::{self, Character, Integer, Logical, Real};

/// One form of an intrinsic procedure. A name has at most one function and one subroutine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Procedure {
    /// In lower case.
    pub name: &'static str,
    /// False for a GNU extension.
    pub standard: bool,
    /// The type and kind of a function's scalar result; `None` for a subroutine.
    pub result: Option<(Category, u8)>,
    pub arguments: &'static [Argument],
}

/// A dummy argument. Any kind is allowed, except that characters are default characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// In lower case.
    pub keyword: &'static str,
    pub types: &'static [Category],
    pub rank: Rank,
    pub optional: bool,
    pub intent: Intent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    Scalar,
    /// Rank one. The runtime checks that it has enough elements.
    Vector,
    Any,
}

/// Arguments that are not `In` must be definable variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    In,
    Out,
    InOut,
}

impl Procedure {
    /// `ferrotran_function_NAME` or `ferrotran_subroutine_NAME`.
    pub fn symbol(&self) -> String {
        let form = if self.result.is_some() { "function" } else { "subroutine" };
        format!("{}{form}_{}", crate::SYMBOL_PREFIX, self.name)
    }

    pub fn signature(&self) -> Signature {
        const POINTERS: &[ValueType] = &[ValueType::Ptr; 8];
        let (leading, result) = match self.result {
            None => (0, None),
            Some((Character, _)) => (1, None),
            Some((Real, _)) => (0, Some(ValueType::F64)),
            Some(_) => (0, Some(ValueType::I64)),
        };
        let params = &POINTERS[..leading + self.arguments.len()];
        Signature { params, result, never_returns: false }
    }
}

/// The index in [`PROCEDURES`] of the function with this lower-case name.
pub fn find_function(name: &str) -> Option<usize> {
    PROCEDURES.iter().position(|row| row.name == name && row.result.is_some())
}

/// The index in [`PROCEDURES`] of the subroutine with this lower-case name.
pub fn find_subroutine(name: &str) -> Option<usize> {
    PROCEDURES.iter().position(|row| row.name == name && row.result.is_none())
}

const fn input(keyword: &'static str, types: &'static [Category]) -> Argument {
    Argument { keyword, types, rank: Rank::Scalar, optional: false, intent: Intent::In }
}

const fn output(keyword: &'static str, types: &'static [Category]) -> Argument {
    Argument { intent: Intent::Out, ..input(keyword, types) }
}

const fn update(keyword: &'static str, types: &'static [Category]) -> Argument {
    Argument { intent: Intent::InOut, ..input(keyword, types) }
}

impl Argument {
    const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    const fn vector(self) -> Self {
        Self { rank: Rank::Vector, ..self }
    }
}

const fn subroutine(name: &'static str, arguments: &'static [Argument]) -> Procedure {
    Procedure { name, standard: false, result: None, arguments }
}

const fn function(
    name: &'static str,
    result: (Category, u8),
    arguments: &'static [Argument],
) -> Procedure {
    Procedure { result: Some(result), ..subroutine(name, arguments) }
}

const fn standard(row: Procedure) -> Procedure {
    Procedure { standard: true, ..row }
}

const INTEGER: &[Category] = &[Integer];
const LOGICAL: &[Category] = &[Logical];
const REAL: &[Category] = &[Real];
const STRING: &[Category] = &[Character];

const INTEGER_4: (Category, u8) = (Integer, 4);
const INTEGER_8: (Category, u8) = (Integer, 8);
const REAL_4: (Category, u8) = (Real, 4);

const STATUS: Argument = output("status", INTEGER).optional();
const LENGTH: Argument = output("length", INTEGER).optional();
const ERRMSG: Argument = update("errmsg", STRING).optional();
const UNIT: Argument = input("unit", INTEGER);
const NAME: Argument = input("name", STRING);
const VALUES: Argument = output("values", INTEGER).vector();
const TIMES: Argument = output("values", REAL).vector();

#[rustfmt::skip]
pub const PROCEDURES: &[Procedure] = &[
    standard(function("command_argument_count", INTEGER_4, &[])),
    standard(subroutine("get_command", &[
        output("command", STRING).optional(), LENGTH, STATUS, ERRMSG,
    ])),
    standard(subroutine("get_command_argument", &[
        input("number", INTEGER), output("value", STRING).optional(), LENGTH, STATUS, ERRMSG,
    ])),
    standard(subroutine("get_environment_variable", &[
        NAME, output("value", STRING).optional(), LENGTH, STATUS,
        input("trim_name", LOGICAL).optional(), ERRMSG,
    ])),
    standard(subroutine("execute_command_line", &[
        input("command", STRING), input("wait", LOGICAL).optional(),
        update("exitstat", INTEGER).optional(), output("cmdstat", INTEGER).optional(),
        update("cmdmsg", STRING).optional(),
    ])),
    standard(subroutine("cpu_time", &[output("time", REAL)])),
    standard(subroutine("system_clock", &[
        output("count", INTEGER).optional(), output("count_rate", &[Integer, Real]).optional(),
        output("count_max", INTEGER).optional(),
    ])),
    standard(subroutine("date_and_time", &[
        output("date", STRING).optional(), output("time", STRING).optional(),
        output("zone", STRING).optional(), VALUES.optional(),
    ])),
    standard(subroutine("random_number", &[
        Argument { rank: Rank::Any, ..output("harvest", REAL) },
    ])),
    standard(subroutine("random_seed", &[
        output("size", INTEGER).optional(), input("put", INTEGER).vector().optional(),
        output("get", INTEGER).vector().optional(),
    ])),
    standard(subroutine("random_init", &[
        input("repeatable", LOGICAL), input("image_distinct", LOGICAL),
    ])),

    // The process and its environment.
    function("iargc", INTEGER_4, &[]),
    subroutine("getarg", &[input("pos", INTEGER), output("value", STRING)]),
    subroutine("getenv", &[NAME, output("value", STRING)]),
    function("system", INTEGER_4, &[input("command", STRING)]),
    subroutine("system", &[input("command", STRING), STATUS]),
    subroutine("exit", &[input("status", INTEGER).optional()]),
    subroutine("abort", &[]),
    function("getpid", INTEGER_4, &[]),
    function("getuid", INTEGER_4, &[]),
    function("getgid", INTEGER_4, &[]),
    function("hostnm", INTEGER_4, &[output("c", STRING)]),
    subroutine("hostnm", &[output("c", STRING), STATUS]),
    subroutine("getlog", &[output("c", STRING)]),
    function("ierrno", INTEGER_4, &[]),
    subroutine("gerror", &[output("result", STRING)]),
    subroutine("perror", &[input("string", STRING)]),

    // Time.
    function("etime", REAL_4, &[TIMES]),
    subroutine("etime", &[TIMES, output("time", REAL).optional()]),
    function("dtime", REAL_4, &[TIMES]),
    subroutine("dtime", &[TIMES, output("time", REAL).optional()]),
    function("second", REAL_4, &[]),
    subroutine("second", &[output("time", REAL)]),
    function("secnds", REAL_4, &[input("x", REAL)]),
    function("mclock", INTEGER_4, &[]),
    function("mclock8", INTEGER_8, &[]),
    function("time", INTEGER_4, &[]),
    function("time8", INTEGER_8, &[]),
    function("ctime", (Character, 1), &[input("time", INTEGER)]),
    subroutine("ctime", &[input("time", INTEGER), output("result", STRING)]),
    function("fdate", (Character, 1), &[]),
    subroutine("fdate", &[output("date", STRING)]),
    subroutine("idate", &[VALUES]),
    subroutine("itime", &[VALUES]),
    subroutine("ltime", &[input("time", INTEGER), VALUES]),
    subroutine("gmtime", &[input("time", INTEGER), VALUES]),
    subroutine("sleep", &[input("seconds", INTEGER)]),

    // The FORTRAN 77 random numbers.
    function("rand", REAL_4, &[input("flag", INTEGER).optional()]),
    function("ran", REAL_4, &[input("flag", INTEGER).optional()]),
    function("irand", INTEGER_4, &[input("flag", INTEGER).optional()]),
    subroutine("srand", &[input("seed", INTEGER)]),

    // Files by name.
    function("getcwd", INTEGER_4, &[output("c", STRING)]),
    subroutine("getcwd", &[output("c", STRING), STATUS]),
    function("chdir", INTEGER_4, &[NAME]),
    subroutine("chdir", &[NAME, STATUS]),
    function("unlink", INTEGER_4, &[input("path", STRING)]),
    subroutine("unlink", &[input("path", STRING), STATUS]),
    function("rename", INTEGER_4, &[input("path1", STRING), input("path2", STRING)]),
    subroutine("rename", &[input("path1", STRING), input("path2", STRING), STATUS]),
    function("access", INTEGER_4, &[NAME, input("mode", STRING)]),
    function("chmod", INTEGER_4, &[NAME, input("mode", STRING)]),
    subroutine("chmod", &[NAME, input("mode", STRING), STATUS]),
    function("stat", INTEGER_4, &[NAME, VALUES]),
    subroutine("stat", &[NAME, VALUES, STATUS]),
    function("lstat", INTEGER_4, &[NAME, VALUES]),
    subroutine("lstat", &[NAME, VALUES, STATUS]),

    // Files by unit.
    subroutine("flush", &[UNIT.optional()]),
    function("isatty", (Logical, 4), &[UNIT]),
    function("fnum", INTEGER_4, &[UNIT]),
    function("fstat", INTEGER_4, &[UNIT, VALUES]),
    subroutine("fstat", &[UNIT, VALUES, STATUS]),
    function("ftell", INTEGER_8, &[UNIT]),
    subroutine("ftell", &[UNIT, output("offset", INTEGER)]),
    subroutine("fseek", &[UNIT, input("offset", INTEGER), input("whence", INTEGER), STATUS]),
    function("fget", INTEGER_4, &[output("c", STRING)]),
    subroutine("fget", &[output("c", STRING), STATUS]),
    function("fgetc", INTEGER_4, &[UNIT, output("c", STRING)]),
    subroutine("fgetc", &[UNIT, output("c", STRING), STATUS]),
    function("fput", INTEGER_4, &[input("c", STRING)]),
    subroutine("fput", &[input("c", STRING), STATUS]),
    function("fputc", INTEGER_4, &[UNIT, input("c", STRING)]),
    subroutine("fputc", &[UNIT, input("c", STRING), STATUS]),

    // Module files hold positions in this table, so it grows only at its end.
    function(IS_PLACEHOLDER, (Logical, 4), &[input("address", INTEGER)]),
    subroutine("backtrace", &[]),
    subroutine("alarm", &[input("seconds", INTEGER), HANDLER, STATUS]),
    function("signal", INTEGER_4, &[input("number", INTEGER), HANDLER]),
    subroutine("signal", &[input("number", INTEGER), HANDLER, STATUS]),
    function("kill", INTEGER_4, &[input("pid", INTEGER), input("sig", INTEGER)]),
    subroutine("kill", &[input("pid", INTEGER), input("sig", INTEGER), STATUS]),
    function("link", INTEGER_4, &[input("path1", STRING), input("path2", STRING)]),
    subroutine("link", &[input("path1", STRING), input("path2", STRING), STATUS]),
    function("symlnk", INTEGER_4, &[input("path1", STRING), input("path2", STRING)]),
    subroutine("symlnk", &[input("path1", STRING), input("path2", STRING), STATUS]),
    function("ttynam", (Character, 1), &[UNIT]),
    subroutine("ttynam", &[UNIT, output("name", STRING)]),
    function("umask", INTEGER_4, &[input("mask", INTEGER)]),
    subroutine("umask", &[input("mask", INTEGER), output("old", INTEGER).optional()]),
];

/// A procedure's address, or 0 for the default action and 1 to ignore the signal.
pub const HANDLER: Argument = input("handler", INTEGER);

/// The intrinsics that give way to an external procedure of their name, even an undeclared one in
/// another file. Only the linker knows of that, so the runtime's archive has a placeholder for
/// each name, which is taken if nothing else defines it.
pub const YIELDING: [&str; 8] =
    ["alarm", "backtrace", "kill", "link", "signal", "symlnk", "ttynam", "umask"];

/// Tells whether an address is a placeholder's. No program can spell this name.
pub const IS_PLACEHOLDER: &str = "_is_placeholder";
