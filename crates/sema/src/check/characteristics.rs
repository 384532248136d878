//! Whether one procedure can stand in for another (F2018 15.3).

use crate::analyser::describe_rank;
use crate::prelude::*;

/// Dummy procedures have dummies of their own, and an interface may even mention itself.
const DEEPEST: u8 = 4;

fn indirection_name(object: &Object) -> &'static str {
    match object.indirection {
        Indirection::Direct => "neither allocatable nor a pointer",
        Indirection::Allocatable => "allocatable",
        Indirection::Pointer => "a pointer",
    }
}

fn intent_name(intent: Intent) -> &'static str {
    match intent {
        Intent::Unspecified => "without INTENT",
        Intent::In => "INTENT(IN)",
        Intent::Out => "INTENT(OUT)",
        Intent::InOut => "INTENT(INOUT)",
    }
}

impl Analyser<'_> {
    /// The first difference, said of `given`. The dummies at `passed` may differ in their types.
    pub fn characteristic_difference(
        &self,
        given: &Procedure,
        wanted: &Procedure,
        passed: Option<usize>,
    ) -> Option<String> {
        self.difference_within(given, wanted, passed, DEEPEST)
    }

    fn difference_within(
        &self,
        given: &Procedure,
        wanted: &Procedure,
        passed: Option<usize>,
        depth: u8,
    ) -> Option<String> {
        let counts = [given.dummies.as_ref()?.len(), wanted.dummies.as_ref()?.len()];
        if counts[0] != counts[1] {
            return Some(format!("its number of arguments is {}, not {}", counts[0], counts[1]));
        }
        if given.dummy_ids().count() != wanted.dummy_ids().count() {
            return Some("it has another number of alternate returns".into());
        }
        for (position, (own, model)) in given.dummy_ids().zip(wanted.dummy_ids()).enumerate() {
            let is_unchecked = |id: VariableId| {
                self.variable_facts[id].unchecked != Default::default()
                    || self.variable_facts[id].untyped
            };
            if !is_unchecked(own)
                && !is_unchecked(model)
                && let [own, model] = [own, model].map(|id| &self.program.variables[id])
                && let Some(how) =
                    self.dummy_difference(own, model, passed == Some(position), depth)
            {
                return Some(format!("its argument `{}` {how}", own.name));
            }
        }
        let [own, model] =
            [given, wanted].map(|each| each.result.map(|id| &self.program.variables[id].object));
        match (own, model) {
            (Some(own), Some(model)) if !self.same_type(own.ty, model.ty) => Some(format!(
                "its result is {}, not {}",
                self.describe(own.ty),
                self.describe(model.ty)
            )),
            (Some(own), Some(model)) => {
                self.result_difference(own, model).map(|how| format!("its result {how}"))
            }
            (Some(_), None) => Some("it is a function".into()),
            (None, Some(_)) => Some("it is a subroutine".into()),
            (None, None) => None,
        }
    }

    /// In all but the type.
    pub fn result_difference(&self, own: &Object, model: &Object) -> Option<String> {
        let extents = |object: &Object| object.shape.constant_bounds().map(|(_, extents)| extents);
        let (is, wanted) = if own.shape.rank() != model.shape.rank() {
            (describe_rank(own.shape.rank()), describe_rank(model.shape.rank()))
        } else if own.indirection != model.indirection {
            (indirection_name(own).into(), indirection_name(model).into())
        } else if let Some((own, model)) =
            extents(own).zip(extents(model)).filter(|(own, model)| own != model)
        {
            (format!("of shape {own:?}"), format!("{model:?}"))
        } else if let Some((own, model)) =
            own.constant_length().zip(model.constant_length()).filter(|(own, model)| own != model)
        {
            (format!("of length {own}"), model.to_string())
        } else {
            return None;
        };
        Some(format!("is {is}, not {wanted}"))
    }

    fn dummy_difference(
        &self,
        own: &Variable,
        model: &Variable,
        is_passed: bool,
        depth: u8,
    ) -> Option<String> {
        let types = (own.object.ty, model.object.ty);
        let is_assumed_shape = |dummy: &Variable| matches!(dummy.object.shape, Shape::Assumed(_));
        let is_assumed_rank = |dummy: &Variable| matches!(dummy.object.shape, Shape::AssumedRank);
        let [passing, wanted] = [own, model].map(Variable::passing);
        let flags = [
            ("of assumed shape", is_assumed_shape(own), is_assumed_shape(model)),
            ("of assumed rank", is_assumed_rank(own), is_assumed_rank(model)),
            ("OPTIONAL", passing.optional, wanted.optional),
            ("passed by VALUE", passing.value, wanted.value),
            ("CONTIGUOUS", own.object.contiguous, model.object.contiguous),
            ("VOLATILE", own.volatile, model.volatile),
        ];
        if let (Type::Procedure(own), Type::Procedure(model)) = types {
            let [own, model] = [own, model].map(|id| &self.program.procedures[id]);
            let inner = self.difference_within(own, model, None, depth.checked_sub(1)?)?;
            return Some(format!("has another interface: {inner}"));
        } else if matches!(types, (Type::Procedure(_), _) | (_, Type::Procedure(_))) {
            // Only a call shows that a dummy without an interface is a procedure.
            return None;
        } else if !is_passed && !self.same_type(types.0, types.1) {
            return Some(format!("is {}, not {}", self.describe(types.0), self.describe(types.1)));
        } else if let Some(how) = self.result_difference(&own.object, &model.object) {
            return Some(how);
        } else if let Some((what, has, _)) = flags.into_iter().find(|(_, own, model)| own != model)
        {
            return Some(format!("should {}be {what}", if has { "not " } else { "" }));
        }
        (passing.intent != wanted.intent && !passing.value).then(|| {
            format!("is {}, not {}", intent_name(passing.intent), intent_name(wanted.intent))
        })
    }

    /// Why a procedure cannot be given to a dummy or a pointer with the interface `wanted`.
    pub(super) fn unsuitability(
        &self,
        given: ProcedureId,
        wanted: ProcedureId,
        is_named: bool,
    ) -> Option<String> {
        let is_intrinsic = |id| self.is_of_intrinsic_module(id);
        let has_intrinsic = is_intrinsic(given) || is_intrinsic(wanted);
        let is_wanted_intrinsic = is_intrinsic(wanted);
        let [given, wanted] = [given, wanted].map(|id| &self.program.procedures[id]);
        if has_intrinsic {
            // The characteristics of an intrinsic are not all that a program declares for its like.
            return self.interface_difference(given, wanted);
        } else if given.elemental && is_named {
            return Some("it is ELEMENTAL".into());
        } else if wanted.pure && !given.pure && !is_wanted_intrinsic && given.dummies.is_some() {
            return Some("it is not PURE".into());
        } else if wanted.simple && !given.simple && given.dummies.is_some() {
            return Some("it is not SIMPLE".into());
        }
        self.characteristic_difference(given, wanted, None)
    }

    pub(super) fn check_procedure_target(&self, pointer: &Expr, target: &Expr) {
        let (Type::Procedure(wanted), Type::Procedure(given)) = (pointer.ty, target.ty) else {
            return;
        };
        let [own, other] = [wanted, given].map(|id| &self.program.procedures[id]);
        let lacking = match (&own.dummies, &other.dummies) {
            (None, Some(_)) => self.need_of_interface(other),
            (Some(_), None) => self.need_of_interface(own),
            _ => None,
        };
        let is_named = matches!(target.kind, ExprKind::Procedure(_));
        let why = lacking.map(|(name, why)| {
            format!("one of them has no explicit interface, and `{name}` is {why}")
        });
        if let Some(why) = why.or_else(|| self.unsuitability(given, wanted, is_named)) {
            let message = format!(
                "{} does not suit the pointer {}: {why}",
                self.quote(target),
                self.quote(pointer)
            );
            self.report(self.mismatch_error(target.span, message));
        }
    }

    /// A dummy or result that only an explicit interface can describe, and why.
    pub fn need_of_interface<'p>(
        &'p self,
        procedure: &Procedure,
    ) -> Option<(&'p str, &'static str)> {
        let mut variables =
            procedure.dummy_ids().chain(procedure.result).map(|id| &self.program.variables[id]);
        variables.find_map(|Variable { name, object, storage, volatile, .. }| {
            let why = match object {
                Object { indirection: Indirection::Allocatable, .. } => "allocatable",
                Object { indirection: Indirection::Pointer, .. } => "a pointer",
                Object { shape: Shape::Assumed(_) | Shape::AssumedRank, .. } => {
                    "an array of assumed shape"
                }
                Object { shape: Shape::Explicit(_), .. } if matches!(storage, Storage::Result) => {
                    "an array result"
                }
                Object { ty, .. } if ty.is_polymorphic() => "polymorphic",
                Object { corank: 1.., .. } => "a coarray",
                _ if *volatile && matches!(storage, Storage::Dummy(_)) => "VOLATILE",
                _ => return None,
            };
            Some((name.as_str(), why))
        })
    }
}
