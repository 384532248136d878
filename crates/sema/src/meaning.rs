//! What a name can stand for, and when one name can stand for two things.

use crate::prelude::*;
use serde::{Deserialize, Serialize};

/// What a name stands for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Meaning {
    /// Data, a dummy procedure or a procedure pointer.
    Variable(VariableId),
    Constant(Expr),
    Procedure(ProcedureId),
    /// By its name in the tables.
    Intrinsic(String),
    Generic(Generic),
    Derived(DerivedId),
    Namelist {
        name: String,
        /// Each with the name that it has where the group is declared.
        variables: Vec<(String, VariableId)>,
    },
    /// Its definition is in the symbol's declaration.
    StatementFunction,
    /// From `!$omp declare reduction`, one for each type.
    Reductions(Vec<openmp::DeclaredReduction>),
    /// From `!$omp declare mapper`, likewise.
    Mappers(Vec<crate::program::offload::Mapper>),
    /// Two modules give the name different meanings, which is an error only if it is used.
    Ambiguous(String, String),
    /// Another compiler's module gives it a meaning that we cannot follow; says why, after the name.
    Unusable(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Generic {
    pub specifics: Vec<Meaning>,
    /// The derived type or specific procedure of the same name.
    pub namesake: Option<Box<Meaning>>,
}

impl Meaning {
    /// The same entity, as far as a program can tell.
    fn is(&self, other: &Meaning) -> bool {
        match (self, other) {
            (Meaning::Variable(a), Meaning::Variable(b)) => a == b,
            (Meaning::Procedure(a), Meaning::Procedure(b)) => a == b,
            (Meaning::Derived(a), Meaning::Derived(b)) => a == b,
            (Meaning::Intrinsic(a), Meaning::Intrinsic(b)) => a == b,
            (Meaning::Unusable(a), Meaning::Unusable(b)) => a == b,
            (Meaning::Constant(a), Meaning::Constant(b)) => {
                a.ty == b.ty && a.as_constant() == b.as_constant()
            }
            (Meaning::Namelist { variables: a, .. }, Meaning::Namelist { variables: b, .. }) => {
                a == b
            }
            _ => false,
        }
    }

    /// Both meanings under one name, if the language allows it.
    pub fn merged(self, other: Meaning) -> Option<Meaning> {
        match (self, other) {
            (Meaning::Mappers(first), Meaning::Mappers(second)) => {
                Some(Meaning::Mappers([first, second].concat()))
            }
            (Meaning::Reductions(first), Meaning::Reductions(second)) => {
                Some(Meaning::Reductions([first, second].concat()))
            }
            (Meaning::Generic(mut generic), Meaning::Generic(other)) => {
                for specific in other.specifics {
                    if !generic.specifics.iter().any(|known| known.is(&specific)) {
                        generic.specifics.push(specific);
                    }
                }
                generic.namesake = generic.namesake.or(other.namesake);
                Some(Meaning::Generic(generic))
            }
            // A generic name extends the intrinsic of its name in any case.
            (Meaning::Generic(generic), Meaning::Intrinsic(_))
            | (Meaning::Intrinsic(_), Meaning::Generic(generic))
                if generic.namesake.is_some() =>
            {
                Some(Meaning::Generic(generic))
            }
            (Meaning::Generic(mut generic), other) | (other, Meaning::Generic(mut generic)) => {
                let allowed = match &generic.namesake {
                    Some(namesake) => namesake.is(&other),
                    None => matches!(
                        other,
                        Meaning::Derived(_) | Meaning::Procedure(_) | Meaning::Intrinsic(_)
                    ),
                };
                generic.namesake = Some(Box::new(other));
                allowed.then_some(Meaning::Generic(generic))
            }
            // Programs defined these names before Fortran 2023 did, so their own versions win.
            (Meaning::Intrinsic(name), own) | (own, Meaning::Intrinsic(name))
                if matches!(name.as_str(), "f_c_string" | "c_f_strpointer") =>
            {
                Some(own)
            }
            (first, second) => first.is(&second).then_some(first),
        }
    }

    /// What the name means where a generic name cannot stand.
    pub fn specific(self) -> Meaning {
        match self {
            Meaning::Generic(Generic { namesake: Some(namesake), .. }) => *namesake,
            other => other,
        }
    }
}

/// The name under which a generic specification is kept in a scope.
pub(crate) fn generic_name(kind: &ast::GenericKind) -> String {
    match kind {
        ast::GenericKind::Name(name) => name.clone(),
        ast::GenericKind::Operator(op) => format!("operator({})", spelling(*op)),
        ast::GenericKind::Not => "operator(.not.)".into(),
        ast::GenericKind::DefinedOperator(name) => format!("operator(.{name}.)"),
        ast::GenericKind::Assignment => "assignment(=)".into(),
        ast::GenericKind::ReadFormatted => "read(formatted)".into(),
        ast::GenericKind::ReadUnformatted => "read(unformatted)".into(),
        ast::GenericKind::WriteFormatted => "write(formatted)".into(),
        ast::GenericKind::WriteUnformatted => "write(unformatted)".into(),
    }
}

pub(crate) fn spelling(op: ast::BinaryOp) -> &'static str {
    use ast::BinaryOp::*;
    match op {
        Power => "**",
        Multiply => "*",
        Divide => "/",
        Add => "+",
        Subtract => "-",
        Concat => "//",
        Eq => "==",
        Ne => "/=",
        Lt => "<",
        Le => "<=",
        Gt => ">",
        Ge => ">=",
        And => ".and.",
        Or => ".or.",
        Eqv => ".eqv.",
        Neqv => ".neqv.",
    }
}
