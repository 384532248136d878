//! The name that the user probably meant.

use crate::expr::Actual;
use crate::prelude::*;

pub(crate) trait Suggest {
    /// Adds the closest of `known` as help, if a slip of the hand could have made `word` of it.
    fn suggesting<'k>(self, word: &str, known: impl IntoIterator<Item = &'k str>) -> Self;
}

impl Suggest for Diagnostic {
    fn suggesting<'k>(self, word: &str, known: impl IntoIterator<Item = &'k str>) -> Self {
        let limit = word.len() / 3;
        let plausible = known.into_iter().filter(|candidate| {
            *candidate != word && candidate.len().abs_diff(word.len()) <= limit
        });
        let has_new_letter = |name: &str| name.chars().any(|letter| !word.contains(letter));
        match plausible
            .map(|name| (strsim::osa_distance(word, name), has_new_letter(name), name))
            .min()
        {
            Some((distance, _, name)) if distance <= limit => {
                let span = self.span;
                self.with_help(format!("did you mean `{name}`?")).with_fix(span, name)
            }
            _ => self,
        }
    }
}

/// A longer list of a generic's procedures would hide the error.
const MAX_CANDIDATES: usize = 8;

impl Analyser<'_> {
    /// For a name that has no meaning here, and perhaps one nearby.
    pub fn explain_unknown(&self, error: Diagnostic, name: &str) -> Diagnostic {
        let mut outside = self
            .enclosing()
            .skip_while(|&scope| self[scope].kind != ScopeKind::InterfaceBody)
            .skip(1);
        if outside.any(|scope| self.names_in(scope).contains(&name)) {
            return error.with_help(format!(
                "an interface body sees its host's `{name}` only after `import :: {name}`"
            ));
        }
        let known = self.enclosing().flat_map(|scope| self.names_in(scope));
        error.suggesting(name, known.chain(crate::intrinsics::visible_names()))
    }

    /// Its components and bindings, with those that it inherits.
    pub fn member_names(&self, id: DerivedId) -> impl Iterator<Item = &str> {
        self.program.lineage(id).flat_map(|id| {
            let DerivedType { components, bindings, .. } = &self.program.derived_types[id];
            components
                .iter()
                .map(|component| &*component.name)
                .chain(bindings.iter().map(|binding| &*binding.name))
        })
    }

    /// Says of each specific procedure why it does not take the arguments.
    pub fn explain_candidates(
        &self,
        mut error: Diagnostic,
        candidates: &[ProcedureId],
        actuals: &[Actual],
    ) -> Diagnostic {
        let mut reasons: Vec<(usize, String)> =
            candidates.iter().map(|&id| self.objection(id, actuals)).collect();
        reasons.sort_by_key(|(accepted, _)| std::cmp::Reverse(*accepted));
        let left_out = reasons.len().saturating_sub(MAX_CANDIDATES);
        error.help.extend(reasons.into_iter().take(MAX_CANDIDATES).map(|(_, reason)| reason));
        if left_out > 0 {
            error.help.push(format!("{left_out} more fit no better"));
        }
        error
    }

    /// With a measure of how far the procedure does fit.
    fn objection(&self, id: ProcedureId, actuals: &[Actual]) -> (usize, String) {
        let procedure = &self.program.procedures[id];
        let positions = match self.positions(procedure, actuals, Span::default()) {
            Ok(positions) => positions,
            Err(error) => return (0, error.message),
        };
        let dummies = procedure.dummies.iter().flatten().zip(positions);
        let pairs = dummies.filter_map(|(dummy, position)| {
            Some((&self.program.variables[dummy.variable()?], &actuals[position?].value))
        });
        for (accepted, (Variable { name, object, .. }, value)) in pairs.enumerate() {
            let has_rank = procedure.elemental
                || matches!(object.shape, Shape::AssumedRank)
                || object.shape.rank() == value.rank;
            let has_type = self.takes_type(object.ty, value.ty);
            let (wanted, given) = match object.indirection {
                _ if !has_type => (self.describe(object.ty), self.describe(value.ty)),
                _ if !has_rank => {
                    [object.shape.rank(), value.rank].map(crate::analyser::describe_rank).into()
                }
                Indirection::Allocatable if self.indirection(value) != Indirection::Allocatable => {
                    ("allocatable".into(), "a plain value".into())
                }
                _ => continue,
            };
            let reason = format!(
                "the argument `{name}` of `{}` must be {wanted}, not {given}",
                procedure.name
            );
            return (1 + 2 * accepted + usize::from(has_type), reason);
        }
        let sort = if procedure.result.is_some() { "function" } else { "subroutine" };
        (
            usize::MAX,
            format!(
                "the {sort} `{}` has such arguments, but cannot be used like this",
                procedure.name
            ),
        )
    }
}
