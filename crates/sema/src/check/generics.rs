//! The specific procedures of a generic interface must suit it, and differ (F2018 15.4.3.4).

use crate::prelude::*;
use crate::scope::State;

impl Analyser<'_> {
    pub(super) fn check_generics(&self) {
        for (name, symbol) in self.scopes.iter().flat_map(|scope| &scope.symbols) {
            let (State::Resolved(Ok(Meaning::Generic(generic))), Some(named)) =
                (&symbol.state, &symbol.declaration.specifics)
            else {
                continue;
            };
            let specifics = generic.specifics.iter().filter_map(|meaning| match *meaning {
                Meaning::Procedure(id) => Some(&self.program.procedures[id]),
                _ => None,
            });
            let places: FxHashMap<&str, Span> =
                named.iter().map(|name| (&*name.text, name.span)).collect();
            let specifics: Vec<(&Procedure, Span)> = specifics
                .filter(|specific| specific.dummies.is_some())
                .filter_map(|specific| Some((specific, *places.get(&*specific.name)?)))
                .collect();
            self.check_specifics(name, &specifics);
        }
    }

    pub fn check_specifics(&self, generic: &str, specifics: &[(&Procedure, Span)]) {
        let mut seen = FxHashMap::default();
        for &(procedure, span) in specifics {
            let name = &procedure.name;
            let dummies = self.dummies_of(procedure);
            if let Some(need) = operator_need(generic, procedure, &dummies) {
                self.error(span, format!("to define `{generic}`, `{name}` must {need}"));
                continue;
            }
            let (first, first_span) = specifics[0];
            if procedure.result.is_some() != first.result.is_some() && !generic.ends_with(')') {
                let message =
                    format!("the generic `{generic}` cannot have both functions and subroutines");
                self.report(
                    Diagnostic::error(span, message)
                        .with_label(first_span, "this is of the other sort"),
                );
                continue;
            }
            let characteristics = |dummy: &&Variable| {
                let Object { ty, shape, indirection, memory, .. } = &dummy.object;
                let is_plain = !matches!(ty, Type::Procedure(_) | Type::Assumed)
                    && !matches!(shape, Shape::AssumedRank);
                is_plain.then_some((*ty, shape.rank(), *indirection as u8, *memory))
            };
            let Some(key) = dummies.iter().map(characteristics).collect::<Option<Vec<_>>>() else {
                continue;
            };
            let (other, other_span) = *seen
                .entry((key, procedure.runs, procedure.dummies.iter().flatten().count()))
                .or_insert((procedure, span));
            if other.link_name != procedure.link_name {
                let message =
                    format!("a use of `{generic}` cannot tell `{name}` from `{}`", other.name);
                let error =
                    Diagnostic::error(span, message).with_label(other_span, "the other one");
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
