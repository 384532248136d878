//! The terms in which the table describes an intrinsic procedure.

use crate::prelude::*;

bitflags::bitflags! {
    /// The types that an argument may have.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Types: u8 {
        const INTEGER = 1;
        const REAL = 1 << 1;
        const COMPLEX = 1 << 2;
        const LOGICAL = 1 << 3;
        const CHARACTER = 1 << 4;
        const DERIVED = 1 << 5;
        const ASSUMED = 1 << 6;
        const PROCEDURE = 1 << 7;
    }
}

pub(super) const INTEGER: Types = Types::INTEGER;
pub(super) const REAL: Types = Types::REAL;
pub(super) const COMPLEX: Types = Types::COMPLEX;
pub(super) const LOGICAL: Types = Types::LOGICAL;
pub(super) const CHARACTER: Types = Types::CHARACTER;
pub(super) const DERIVED: Types = Types::DERIVED;
pub(super) const PROCEDURE: Types = Types::PROCEDURE;
pub(super) const FLOATING: Types = REAL.union(COMPLEX);
pub(super) const ORDERED_NUMBER: Types = INTEGER.union(REAL);
pub(super) const ORDERED: Types = ORDERED_NUMBER.union(CHARACTER);
pub(super) const NUMERIC: Types = INTEGER.union(FLOATING);
pub(super) const FACTOR: Types = NUMERIC.union(LOGICAL);
pub(super) const INTRINSIC: Types = FACTOR.union(CHARACTER);
pub(super) const DATA: Types = INTRINSIC.union(DERIVED);
pub(super) const ANY: Types = DATA.union(Types::ASSUMED);
pub(super) const ANYTHING: Types = Types::all();

impl Types {
    pub fn of(ty: Type) -> Types {
        match ty {
            Type::Integer(_) => INTEGER,
            Type::Real(_) => REAL,
            Type::Complex(_) => COMPLEX,
            Type::Logical(_) => LOGICAL,
            Type::Character(_) => CHARACTER,
            Type::Derived(_) | Type::Class(_) | Type::Unlimited => DERIVED,
            Type::Assumed => Types::ASSUMED,
            Type::Procedure(_) => PROCEDURE,
        }
    }

    pub fn describe(self) -> String {
        let name = |(name, _)| match name {
            "DERIVED" => "of a derived type",
            "ASSUMED" => "TYPE(*)",
            "PROCEDURE" => "a procedure",
            keyword => keyword,
        };
        self.iter_names().map(name).collect::<Vec<_>>().join(" or ")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Value,
    /// All such arguments are converted to their common type.
    Agrees,
    /// Has the type of the first argument.
    Follows,
    /// A BOZ or Hollerith constant gives the bits of the result.
    Converted,
    /// Its value is not needed.
    Inquired,
    Written,
    /// The kind of the result; not passed on.
    Kind,
    /// A dimension of the first argument.
    Dim,
    /// Conforms with the first argument.
    Mask,
    /// A scalar, or an array with one dimension fewer than the first argument.
    PerLane,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Param {
    pub keyword: &'static str,
    pub types: Types,
    /// The lowest and the highest.
    pub ranks: (u8, u8),
    pub is_optional: bool,
    pub role: Role,
}

pub(super) const fn arg(keyword: &'static str, types: Types) -> Param {
    Param { keyword, types, ranks: (0, u8::MAX), is_optional: false, role: Role::Value }
}

impl Param {
    pub const fn of(self, types: Types) -> Param {
        Param { types, ..self }
    }

    pub const fn ranked(self, lowest: u8, highest: u8) -> Param {
        Param { ranks: (lowest, highest), ..self }
    }

    pub const fn scalar(self) -> Param {
        self.ranked(0, 0)
    }

    pub const fn vector(self) -> Param {
        self.ranked(1, 1)
    }

    pub const fn array(self) -> Param {
        self.ranked(1, u8::MAX)
    }

    pub const fn optional(self) -> Param {
        Param { is_optional: true, ..self }
    }

    pub const fn role(self, role: Role) -> Param {
        Param { role, ..self }
    }

    pub const fn agrees(self) -> Param {
        self.role(Role::Agrees)
    }

    pub const fn follows(self) -> Param {
        self.role(Role::Follows)
    }

    pub const fn converted(self) -> Param {
        self.role(Role::Converted)
    }

    pub const fn inquired(self) -> Param {
        self.role(Role::Inquired)
    }
}

/// The type of the result, before a KIND argument has its say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gives {
    /// It is a subroutine.
    Nothing,
    First,
    Last,
    /// That of the first argument, but real in place of complex.
    RealOfFirst,
    Integer,
    IntegerOfKind(Kind),
    /// Of the default kind, or that of a complex first argument.
    Real,
    Double,
    Complex,
    DoubleComplex,
    Logical,
    Character,
}

/// The rank of the result.
#[derive(Clone, Copy)]
pub(super) enum Ranked {
    Elemental,
    Fixed(u8),
    /// That of the argument at this position.
    As(usize),
    /// A scalar; with DIM, one less than the first argument's.
    Reduced,
    /// A vector; with DIM, one less than the first argument's.
    Located,
    /// A vector; with DIM, a scalar.
    PerDimension,
}

/// A reference whose arguments have been checked and put in order.
pub(super) struct Site {
    pub arguments: Vec<Option<Expr>>,
    pub ty: Type,
    pub rank: u8,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Becomes this node, which `fold` evaluates if it can.
    Keep(Intrinsic),
    /// Calls the procedure of this name in `modules/ferrotran_intrinsics.f90`.
    Written,
    /// A constant that depends on the argument's type alone.
    Model(fn(Type) -> Scalar),
    /// Makes further checks, and may give the result another form, type or rank.
    Rewrite(fn(&mut Analyser, Site) -> Res<Expr>),
}

/// One form of an intrinsic. Where a name has several, the first that fits the keywords is taken.
pub(super) struct Row {
    /// Separated by spaces.
    pub names: &'static str,
    pub params: &'static [Param],
    pub gives: Gives,
    pub ranked: Ranked,
    pub action: Action,
}

pub(super) const fn row(
    names: &'static str,
    params: &'static [Param],
    gives: Gives,
    ranked: Ranked,
    action: Action,
) -> Row {
    Row { names, params, gives, ranked, action }
}

pub(super) const fn elemental(
    names: &'static str,
    params: &'static [Param],
    gives: Gives,
    action: Action,
) -> Row {
    row(names, params, gives, Ranked::Elemental, action)
}

pub(super) const fn scalar(
    names: &'static str,
    params: &'static [Param],
    gives: Gives,
    action: Action,
) -> Row {
    row(names, params, gives, Ranked::Fixed(0), action)
}

pub(super) const fn vector(
    names: &'static str,
    params: &'static [Param],
    gives: Gives,
    action: Action,
) -> Row {
    row(names, params, gives, Ranked::Fixed(1), action)
}

pub(super) const fn reduction(
    names: &'static str,
    params: &'static [Param],
    gives: Gives,
    intrinsic: Intrinsic,
) -> Row {
    row(names, params, gives, Ranked::Reduced, Action::Keep(intrinsic))
}
