//! What particular intrinsics ask of their arguments, beyond the types and ranks of the table.

use crate::expr::{Actual, Form};
use crate::prelude::*;
use std::ops::RangeInclusive;

/// The integers that RANDOM_SEED puts and gets.
const SEED_SIZE: u64 = 8;

/// The arguments of a reference, by keyword.
pub(crate) struct Arguments<'r> {
    pub intrinsic: &'r str,
    pub given: Vec<(&'r str, &'r Actual<'r>)>,
    pub span: Span,
}

impl Arguments<'_> {
    pub fn get(&self, keyword: &str) -> Option<&Expr> {
        self.given.iter().find(|(own, _)| *own == keyword).map(|(_, actual)| &actual.value)
    }

    fn bits_of(&self, keyword: &str) -> i128 {
        self.get(keyword).map_or(128, |integer| 8 * i128::from(integer.ty.kind()))
    }
}

impl Analyser<'_> {
    pub fn check_intrinsic_reference(&self, arguments: &Arguments) -> Res<()> {
        if self.in_intrinsic_module() {
            return Ok(());
        }
        self.check_standard_of_intrinsic(arguments);
        self.check_bit_positions(arguments)?;
        let get = |keyword| arguments.get(keyword);
        let is_null = |value: &&Expr| matches!(value.kind, ExprKind::Null);
        let first = arguments.given.first().map(|(_, actual)| &actual.value);
        let (culprit, need) = match arguments.intrinsic {
            "associated" | "storage_size" | "is_contiguous" | "c_sizeof" if let Some(null) = first.filter(is_null).filter(|null| null.ty == Type::Assumed || arguments.intrinsic == "is_contiguous") => {
                (null, "cannot take NULL() here")
            }
            "storage_size" | "sizeof" | "c_sizeof" if let Some((_, bits)) = arguments.given.first().filter(|(_, actual)| matches!(actual.form, Form::Boz(_))) => {
                (&bits.value, "cannot take a BOZ constant, which has no type")
            }
            "iand" | "ior" | "ieor" | "merge_bits" | "complex" if let [(_, first), (_, second), ..] = &arguments.given[..]
                && matches!((first.form, second.form), (Form::Boz(_), Form::Boz(_))) =>
            {
                (&second.value, "cannot take its kind from two BOZ constants; put INT or REAL around one")
            }
            "associated" if let Some(target) = get("target").filter(|target| self.program.is_assumed_rank(target)) => {
                (target, "cannot take a target of assumed rank")
            }
            "c_loc" | "c_f_pointer" if let Some(data) = get("x").or(get("fptr")).filter(|data| data.ty.is_polymorphic()) => {
                (data, "cannot take what is polymorphic")
            }
            "nearest" if let Some(direction) = get("s").filter(|s| s.as_constant().is_some_and(|s| s.elements().any(|each| each.real().is_zero()))) => {
                (direction, "needs a direction that is not zero")
            }
            "merge" if let Some((first, second)) = get("tsource").zip(get("fsource"))
                && let Some(lengths) = self.program.constant_length(first).zip(self.program.constant_length(second))
                && lengths.0 != lengths.1 =>
            {
                (second, "needs two strings of one length")
            }
            "min" | "max" | "findloc" if let Some((_, other)) = arguments.given.iter().find(|(_, other)| matches!((first.map(|it| it.ty), other.value.ty), (Some(Type::Character(a)), Type::Character(b)) if a != b)) => {
                (&other.value, "needs strings of one kind")
            }
            "transfer" if let Some(mold) = get("mold").filter(|mold| mold.rank > 0 && get("size").is_none())
                && self.program.constant_element_size(mold) == Some(0)
                && first.and_then(|source| self.program.constant_element_size(source).zip(self.program.constant_size(source))).is_some_and(|(bytes, count)| bytes > 0 && count > 0) =>
            {
                (mold, "cannot fill elements that have no size")
            }
            "move_alloc" if let Some((from, to)) = get("from").zip(get("to")) && to.with_bases().any(|part| part.is_same_as(from)) => {
                (to, "cannot move something into itself")
            }
            "random_seed" if let Some(seed) = get("put").or(get("get")).filter(|seed| self.program.constant_size(seed).is_some_and(|size| size < SEED_SIZE)) => {
                (seed, "needs 8 integers here; SIZE= gives that number")
            }
            "random_seed" if let Some((_, second)) = arguments.given.iter().filter(|(_, each)| !self.may_be_absent(&each.value)).nth(1) => {
                (&second.value, "takes only one argument at a time")
            }
            "eoshift" if let Some((array, boundary)) = get("array").zip(get("boundary")) && !self.fits_lanes(array, get("dim"), boundary) => {
                (boundary, "needs a boundary with the shape of the array, less one dimension")
            }
            _ => return Ok(()),
        };
        bail!(self, culprit.span, "`{}` {need}", arguments.intrinsic)
    }

    fn may_be_absent(&self, value: &Expr) -> bool {
        self.indirection(value) != Indirection::Direct
            || value.root_variable().is_some_and(|id| self.program.variables[id].passing().optional)
    }

    fn fits_lanes(&self, array: &Expr, dim: Option<&Expr>, value: &Expr) -> bool {
        let Some(dim) = dim.map_or(Some(1), Expr::as_integer) else { return true };
        let extents = (1..)
            .zip(self.program.constant_extents(array))
            .filter(|(position, _)| *position != dim);
        let mut pairs = extents.map(|(_, extent)| extent).zip(self.program.constant_extents(value));
        pairs.all(|(wanted, given)| wanted.zip(given).is_none_or(|(wanted, given)| wanted == given))
    }

    fn check_bit_positions(&self, arguments: &Arguments) -> Res<()> {
        let within = |keyword: &str, range: RangeInclusive<i128>| {
            let Some(value) =
                arguments.get(keyword).filter(|value| matches!(value.ty, Type::Integer(_)))
            else {
                return Ok(());
            };
            let values = value
                .as_constant()
                .into_iter()
                .flat_map(Constant::runs)
                .map(|(each, _)| each.integer());
            let Some(wrong) = values.into_iter().find(|each| !range.contains(each)) else {
                return Ok(());
            };
            bail!(
                self,
                value.span,
                "this is {wrong}, but for `{}` it must be from {} to {}",
                arguments.intrinsic,
                range.start(),
                range.end()
            )
        };
        let constant = |keyword: &str| arguments.get(keyword).and_then(Expr::as_integer);
        let bits = arguments.bits_of("i");
        match arguments.intrinsic {
            "btest" | "ibset" | "ibclr" => within("pos", 0..=bits - 1),
            "ibits" => within("pos", 0..=bits)
                .and_then(|()| within("len", 0..=bits - constant("pos").unwrap_or(0))),
            "shiftl" | "shiftr" | "shifta" => within("shift", 0..=bits),
            "dshiftl" | "dshiftr" => within("shift", 0..=bits.max(arguments.bits_of("j"))),
            "ishft" => within("shift", -bits..=bits),
            "ishftc" => within("size", 1..=bits).and_then(|()| within("shift", -bits..=bits)),
            "maskl" | "maskr" => within(
                "i",
                0..=8 * constant("kind").unwrap_or(self.default_integer().kind().into()),
            ),
            "mvbits" => {
                let bits = arguments.bits_of("from");
                within("len", 0..=bits)?;
                let last = bits - constant("len").unwrap_or(0);
                within("frompos", 0..=last).and_then(|()| within("topos", 0..=last))
            }
            "char" | "achar" if constant("kind").is_none_or(|kind| kind == 1) => {
                within("i", 0..=255)
            }
            _ => Ok(()),
        }
    }
}
