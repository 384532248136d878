//! Whether every call can tell two specific procedures apart (F2018 15.4.3.4.5).

use crate::prelude::*;

/// A specific procedure as a call sees it.
pub(crate) struct Specific<'p> {
    pub procedure: &'p Procedure,
    /// Where the generic lists it; unknown if it comes from a module or a parent type.
    pub span: Span,
    /// Without the passed object.
    pub dummies: Vec<VariableId>,
    pub passed: Option<VariableId>,
}

impl<'p> Specific<'p> {
    pub fn new(procedure: &'p Procedure, span: Span, passed: Option<usize>) -> Self {
        let mut dummies: Vec<VariableId> = procedure.dummy_ids().collect();
        let passed = passed
            .filter(|&position| position < dummies.len())
            .map(|position| dummies.remove(position));
        Specific { procedure, span, dummies, passed }
    }
}

impl Analyser<'_> {
    pub(super) fn are_ambiguous(&self, generic: &str, first: &Specific, second: &Specific) -> bool {
        let has_labels = |each: &Specific| {
            each.procedure.dummies.iter().flatten().any(|dummy| dummy.variable().is_none())
        };
        if generic.ends_with(')') {
            let mut pairs = first.procedure.dummy_ids().zip(second.procedure.dummy_ids());
            return first.procedure.dummy_ids().count() == second.procedure.dummy_ids().count()
                && !pairs.any(|(own, other)| self.are_distinguishable(own, other))
                && first.procedure.runs == second.procedure.runs;
        }
        !(self.differs_by_position_and_name(first, second)
            || self.differs_by_position_and_name(second, first)
            || self.differs_by_count(first, second)
            || self.differs_by_count(second, first)
            || first
                .passed
                .zip(second.passed)
                .is_some_and(|(own, other)| self.are_distinguishable(own, other))
            || first.procedure.runs != second.procedure.runs
            || has_labels(first)
            || has_labels(second))
    }

    /// Whatever the second dummy takes, the first does too.
    fn is_compatible(&self, first: VariableId, second: VariableId) -> bool {
        let [first, second] = [first, second].map(|id| &self.program.variables[id].object);
        let is_any_rank = |object: &Object| matches!(object.shape, Shape::AssumedRank);
        (first.shape.rank() == second.shape.rank() || is_any_rank(first) || is_any_rank(second))
            && self.takes_type(first.ty, second.ty)
    }

    fn are_distinguishable(&self, first: VariableId, second: VariableId) -> bool {
        let [own, other] = [first, second].map(|id| &self.program.variables[id]);
        if let (Type::Procedure(own), Type::Procedure(other)) = (own.object.ty, other.object.ty) {
            let is_array = |id: ProcedureId| {
                self.program.procedures[id]
                    .result
                    .is_some_and(|id| self.program.variables[id].object.shape.rank() > 0)
            };
            return !self.takes_type(Type::Procedure(own), Type::Procedure(other))
                || is_array(own) != is_array(other);
        }
        let is_split = |allocatable: &Variable, pointer: &Variable| {
            allocatable.object.indirection == Indirection::Allocatable
                && pointer.object.indirection == Indirection::Pointer
                && pointer.passing().intent != Intent::In
                && self.options.standard.is_none_or(|chosen| chosen.0 >= 2008)
        };
        !self.is_compatible(first, second) && !self.is_compatible(second, first)
            || is_split(own, other)
            || is_split(other, own)
            || own.object.memory != other.object.memory
            || [first, second].iter().any(|&id| self.variable_facts[id].untyped)
    }

    /// One needs more arguments of some type and rank than the other can take.
    fn differs_by_count(&self, first: &Specific, second: &Specific) -> bool {
        let is_needed = |id: &&VariableId| !self.program.variables[**id].passing().optional;
        first.dummies.iter().any(|&model| {
            let needed = first.dummies.iter().filter(is_needed).filter(|&&own| {
                self.is_compatible(model, own) && !self.are_distinguishable(model, own)
            });
            needed.count()
                > second
                    .dummies
                    .iter()
                    .filter(|&&other| !self.are_distinguishable(model, other))
                    .count()
        })
    }

    /// One argument tells them apart by its position, and it or a later one by its keyword.
    fn differs_by_position_and_name(&self, first: &Specific, second: &Specific) -> bool {
        let variable = |id: VariableId| &self.program.variables[id];
        let tells = |own: VariableId, other: Option<&VariableId>| {
            !variable(own).passing().optional
                && other.is_none_or(|&other| self.are_distinguishable(own, other))
        };
        let mut positions = first.dummies.iter().enumerate();
        let Some(position) =
            positions.position(|(position, &own)| tells(own, second.dummies.get(position)))
        else {
            return false;
        };
        first.dummies[position..].iter().any(|&own| {
            tells(
                own,
                second.dummies.iter().find(|&&other| variable(other).name == variable(own).name),
            )
        })
    }
}
