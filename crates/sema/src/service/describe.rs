//! Entities written out as Fortran would declare them.

use super::Role;
use crate::prelude::*;

/// More specific procedures than this are left out of a generic's description.
const MOST_SPECIFICS: usize = 8;

impl Analyser<'_> {
    pub(super) fn role_of(&self, meaning: &Meaning) -> Role {
        match meaning {
            Meaning::Variable(id) => match self.program.variables[*id].storage {
                Storage::Dummy(_) => Role::Argument,
                _ => Role::Local,
            },
            Meaning::Constant(_) => Role::Parameter,
            Meaning::Procedure(id) if self.program.procedures[*id].result.is_some() => {
                Role::Function
            }
            Meaning::Procedure(_) => Role::Subroutine,
            Meaning::StatementFunction => Role::Function,
            Meaning::Intrinsic(_) => Role::IntrinsicProcedure,
            Meaning::Generic(generic) => match generic.namesake.as_deref() {
                Some(Meaning::Derived(_)) => Role::Type,
                _ => Role::Generic,
            },
            Meaning::Derived(_) => Role::Type,
            Meaning::Namelist { .. } => Role::Namelist,
            _ => Role::Local,
        }
    }

    /// Of several lines for a procedure or a generic.
    pub(super) fn description(&self, name: &str, meaning: &Meaning) -> Option<String> {
        Some(match meaning {
            Meaning::Variable(id) => self.variable_declaration(*id),
            Meaning::Constant(value) => {
                let ty = self.type_text(value.ty, None);
                let number = value.as_integer().map(|value| format!(" = {value}"));
                let shape = colons(value.rank);
                format!("{ty}, parameter :: {name}{shape}{}", number.unwrap_or_default())
            }
            Meaning::Procedure(id) => {
                let procedure = &self.program.procedures[*id];
                let mut lines = vec![self.heading(*id)];
                for variable in procedure.dummy_ids().chain(procedure.result) {
                    lines.push(format!("  {}", self.variable_declaration(variable)));
                }
                lines.join("\n")
            }
            Meaning::Generic(generic) => {
                let mut lines = vec![format!("interface {name}")];
                for specific in generic.specifics.iter().take(MOST_SPECIFICS) {
                    if let Meaning::Procedure(id) = specific {
                        lines.push(format!("  {}", self.heading(*id)));
                    }
                }
                lines.join("\n")
            }
            Meaning::Derived(_) => format!("type {name}"),
            Meaning::Intrinsic(intrinsic) => intrinsic_description(intrinsic),
            Meaning::Namelist { .. } => format!("namelist /{name}/"),
            _ => return None,
        })
    }

    pub(super) fn heading(&self, id: ProcedureId) -> String {
        let procedure = &self.program.procedures[id];
        if procedure.dummies.is_none() {
            return format!("external :: {}", procedure.name);
        }
        let dummies = Vec::from_iter(self.dummies_of(procedure).iter().map(|dummy| &*dummy.name));
        let sort = if procedure.result.is_some() { "function" } else { "subroutine" };
        format!("{sort} {}({})", procedure.name, dummies.join(", "))
    }

    pub(super) fn variable_declaration(&self, id: VariableId) -> String {
        let variable = &self.program.variables[id];
        let passing = variable.passing();
        let attributes = [
            (passing.intent == Intent::In, ", intent(in)"),
            (passing.intent == Intent::Out, ", intent(out)"),
            (passing.intent == Intent::InOut, ", intent(inout)"),
            (passing.optional, ", optional"),
            (passing.value, ", value"),
        ];
        let stated = attributes.into_iter().filter(|&(has, _)| has).map(|(_, text)| text);
        self.object_declaration(&variable.name, &variable.object, &String::from_iter(stated))
    }

    pub(super) fn object_declaration(&self, name: &str, object: &Object, more: &str) -> String {
        let ty = self.type_text(object.ty, object.length.as_ref());
        let indirection = match object.indirection {
            Indirection::Direct => "",
            Indirection::Allocatable => ", allocatable",
            Indirection::Pointer => ", pointer",
        };
        let shape = match &object.shape {
            Shape::AssumedRank => "(..)".into(),
            Shape::Explicit(bounds) => {
                let bounds = Vec::from_iter(bounds.iter().map(|bounds| self.bounds_text(bounds)));
                format!("({})", bounds.join(", "))
            }
            shape => colons(shape.rank()),
        };
        format!("{ty}{indirection}{more} :: {name}{shape}")
    }

    fn type_text(&self, ty: Type, length: Option<&Length>) -> String {
        match (ty, length) {
            (Type::Procedure(id), _) => format!("procedure({})", self.program.procedures[id].name),
            (Type::Character(1), Some(length)) => {
                let length = match length {
                    Length::Constant(length) => length.to_string(),
                    Length::Explicit(length) => self.limit_text(length),
                    Length::Assumed => "*".into(),
                    Length::Deferred => ":".into(),
                };
                format!("character(len={length})")
            }
            _ => self.describe(ty).to_lowercase(),
        }
    }

    fn bounds_text(&self, bounds: &Bounds) -> String {
        let upper = bounds.upper.as_ref().map_or("*".into(), |upper| self.limit_text(upper));
        match bounds.lower.as_integer() {
            Some(1) => upper,
            _ => format!("{}:{upper}", self.limit_text(&bounds.lower)),
        }
    }

    /// Module files do not keep how an expression was written.
    fn limit_text(&self, limit: &Expr) -> String {
        match (limit.as_integer(), &limit.kind) {
            (Some(value), _) => value.to_string(),
            (None, ExprKind::Variable(id)) => self.program.variables[*id].name.clone(),
            (None, _) if limit.span.is_unknown() => "...".into(),
            (None, _) => String::from_utf8_lossy(self.sources.text(limit.span)).into_owned(),
        }
    }
}

/// A line for each of its forms.
pub(super) fn intrinsic_description(name: &str) -> String {
    let forms = super::Signature::of_intrinsic(name);
    let mut lines = vec![format!("intrinsic :: {name}")];
    lines.extend(forms.iter().map(super::Signature::label));
    lines.join("\n")
}

fn colons(rank: u8) -> String {
    if rank == 0 { String::new() } else { format!("({})", vec![":"; rank.into()].join(", ")) }
}
