//! PTX text as a tree. Instructions stay uninterpreted: a name and operands.

mod lexer;
mod parser;

pub use parser::parse;

/// How an instruction reads its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bits,
    Unsigned,
    Signed,
    Float,
    Predicate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    pub bits: u32,
}

impl Type {
    pub const PREDICATE: Self = Self { class: Class::Predicate, bits: 1 };
    pub const U32: Self = Self { class: Class::Unsigned, bits: 32 };
    pub const U64: Self = Self { class: Class::Unsigned, bits: 64 };
    pub const F16: Self = Self { class: Class::Float, bits: 16 };
    pub const F32: Self = Self { class: Class::Float, bits: 32 };
    pub const F64: Self = Self { class: Class::Float, bits: 64 };

    pub fn from_name(name: &str) -> Option<Self> {
        if name == "pred" {
            return Some(Self::PREDICATE);
        }
        let (letter, width) = name.split_at_checked(1)?;
        let class = match letter {
            "b" => Class::Bits,
            "u" => Class::Unsigned,
            "s" => Class::Signed,
            "f" if width != "8" => Class::Float,
            _ => return None,
        };
        let bits = width.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
        Some(Self { class, bits })
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.bits.div_ceil(8))
    }
}

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Const,
    Shared,
    Local,
    Param,
}

impl Space {
    pub const NAMES: [(&str, Self); 5] = [
        ("global", Self::Global),
        ("const", Self::Const),
        ("shared", Self::Shared),
        ("local", Self::Local),
        ("param", Self::Param),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Integer(u64),
    F32(f32),
    F64(f64),
}

impl Literal {
    /// The bits that stand for this literal where `ty` is expected.
    pub fn bits(self, ty: Type) -> Option<u64> {
        Some(match (self, ty.class, ty.bits) {
            (Self::Integer(_), Class::Float, _) => return None,
            (Self::Integer(value), Class::Predicate, _) => u64::from(value != 0),
            (Self::Integer(value), ..) => value,
            (Self::F32(value), Class::Float | Class::Bits, 32) => value.to_bits().into(),
            (Self::F64(value), Class::Float | Class::Bits, 64) => value.to_bits(),
            (Self::F64(value), Class::Float, 32) => (value as f32).to_bits().into(),
            _ => return None,
        })
    }
}

#[derive(Clone, Debug)]
pub enum Operand<'a> {
    Literal(Literal),
    /// A register, variable, function or label, plus an offset.
    Name(&'a str, i64),
    /// `!p`
    Not(&'a str),
    /// `d|p`
    Pair(&'a str, &'a str),
    /// `[operand]`
    Address(Box<Operand<'a>>),
    /// `{a, b}`
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`
    List(Vec<Operand<'a>>),
}

#[derive(Debug)]
pub struct Instruction<'a> {
    /// The predicate, and the value that it must have.
    pub guard: Option<(&'a str, bool)>,
    /// The opcode with its modifiers.
    pub name: &'a str,
    pub operands: Vec<Operand<'a>>,
}

/// One element of an initialiser.
#[derive(Debug)]
pub enum Initial<'a> {
    Literal(Literal),
    /// The bits under `mask` of an address, shifted down.
    Address {
        name: &'a str,
        offset: i64,
        mask: u64,
    },
}

#[derive(Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub line: u32,
    pub space: Space,
    pub ty: Type,
    pub alignment: u64,
    pub bytes: u64,
    pub is_extern: bool,
    pub initial: Vec<Initial<'a>>,
}

#[derive(Debug)]
pub enum Statement<'a> {
    Open,
    Close,
    /// One register, or `count` of them with numbers appended to the name.
    Registers {
        name: &'a str,
        count: Option<u64>,
    },
    Variable(Variable<'a>),
    Label(&'a str),
    BranchTargets(&'a str, Vec<&'a str>),
    Instruction(Instruction<'a>),
}

#[derive(Debug)]
pub struct Function<'a> {
    pub name: &'a str,
    pub line: u32,
    pub is_kernel: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    /// From `.maxntid` or `.reqntid`.
    pub max_threads: Option<u64>,
    /// Statements with their lines.
    pub body: Vec<(u32, Statement<'a>)>,
}

/// A file's variables and the functions that it defines.
#[derive(Debug, Default)]
pub struct File<'a> {
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
}
