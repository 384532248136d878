//! The specific procedures of a generic interface must suit it, and differ (F2018 15.4.3.4).

use super::Specific;
use super::declarations::Declared;
use crate::prelude::*;
use crate::scope::Scope;

/// How many earlier specifics each is compared with, as a generated generic may have thousands.
const COMPARED: usize = 200;

impl Analyser<'_> {
    pub(super) fn check_generics(&self, scope: &Scope) {
        for Declared { name, declaration, meaning, .. } in scope.declared() {
            let (Meaning::Generic(generic), Some(named)) = (meaning, &declaration.specifics) else {
                continue;
            };
            let places: FxHashMap<&str, Span> =
                named.iter().map(|name| (&*name.text, name.span)).collect();
            let specific = |meaning: &Meaning| match *meaning {
                Meaning::Procedure(id) if !self.is_of_intrinsic_module(id) => {
                    let procedure = &self.program.procedures[id];
                    let is_sound = procedure.dummies.is_some()
                        && self.definitions.get(&id).is_none_or(|own| !own.is_invalid);
                    let place = places.get(&*procedure.name).copied().unwrap_or_default();
                    is_sound.then(|| Specific::new(procedure, place, None))
                }
                _ => None,
            };
            self.check_specifics(name, generic.specifics.iter().filter_map(specific).collect());
        }
    }

    pub fn check_specifics(&self, generic: &str, mut specifics: Vec<Specific>) {
        specifics.sort_by_key(|specific| !specific.span.is_unknown());
        for (position, specific) in specifics.iter().enumerate() {
            let &Specific { procedure, span, .. } = specific;
            let name = &procedure.name;
            let first = &specifics[0];
            let is_like = |other: &&Specific| {
                other.procedure.link_name != procedure.link_name
                    && self.are_ambiguous(generic, other, specific)
            };
            if span.is_unknown() {
                continue;
            } else if let Some(need) =
                operator_need(generic, procedure, &self.dummies_of(procedure))
            {
                self.error(span, format!("to define `{generic}`, `{name}` must {need}"));
            } else if procedure.result.is_some() != first.procedure.result.is_some()
                && !generic.ends_with(')')
            {
                let message =
                    format!("the generic `{generic}` cannot have both functions and subroutines");
                self.report(
                    Diagnostic::error(span, message)
                        .with_label(first.span, "this is of the other sort"),
                );
            } else if let Some(other) =
                specifics[..position].iter().rev().take(COMPARED).find(is_like)
            {
                let message = format!(
                    "a use of `{generic}` cannot tell `{name}` from `{}`",
                    other.procedure.name
                );
                let error =
                    Diagnostic::error(span, message).with_label(other.span, "the other one");
                self.report(
                    error.with_help("their arguments must differ in number, type, kind or rank"),
                );
            }
        }
    }
}

fn rank(dummy: &Variable) -> u8 {
    dummy.object.shape.rank()
}

fn conform(a: &Variable, b: &Variable) -> bool {
    rank(a) == rank(b) || rank(a) == 0 || rank(b) == 0
}

fn are_numbers(dummies: &[&Variable]) -> bool {
    dummies.iter().all(|Variable { object, .. }| {
        matches!(object.ty, Type::Integer(_) | Type::Real(_) | Type::Complex(_))
            && !object.memory.is_on_device()
            && !matches!(object.shape, Shape::AssumedRank)
    })
}

/// What a procedure lacks in order to define an operator or assignment.
fn operator_need(
    generic: &str,
    procedure: &Procedure,
    dummies: &[&Variable],
) -> Option<&'static str> {
    let is_written = |dummy: &&Variable| dummy.passing().intent.is_written();
    if let Some(operator) = generic.strip_prefix("operator(") {
        if procedure.result.is_none() || !(1..=2).contains(&dummies.len()) {
            return Some("be a function of one or two arguments");
        }
        let is_arithmetic = ["+)", "-)", "*)", "/)", "**)"].contains(&operator);
        if is_arithmetic && are_numbers(dummies) && conform(dummies[0], dummies[dummies.len() - 1])
        {
            return Some("take arguments that the built-in operator does not");
        }
        dummies.iter().any(is_written).then_some("have INTENT(IN) arguments")
    } else if generic == "assignment(=)" {
        match dummies {
            [target, value] if are_numbers(dummies) && [0, rank(target)].contains(&rank(value)) => {
                Some("take arguments that built-in assignment does not")
            }
            [target, _] if procedure.result.is_none() => (target.passing().intent == Intent::In
                && target.object.indirection != Indirection::Pointer)
                .then_some("be able to change its first argument"),
            _ => Some("be a subroutine of two arguments"),
        }
    } else {
        None
    }
}
