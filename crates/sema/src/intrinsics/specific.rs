//! The specific names of intrinsic functions, and the procedures that stand for them as arguments.

use super::rows_of;
use crate::expr::Actual;
use crate::prelude::*;
use std::sync::LazyLock;

/// The procedure that stands for each specific intrinsic name that is used as an argument.
#[derive(Default)]
pub(crate) struct Wrappers {
    by_name: FxHashMap<String, ProcedureId>,
}

/// The type of a specific function's arguments.
#[derive(Clone, Copy)]
pub(super) enum Takes {
    Integer,
    Real,
    Double,
    Complex,
    DoubleComplex,
    Character,
}

/// Each name is `specific=generic`, or both at once.
const SPECIFICS: &[(Takes, &str)] = &[
    (Takes::Integer, "iabs=abs idim=dim isign=sign mod max0=max min0=min float=real"),
    (
        Takes::Real,
        "abs acos acosh aint alog=log alog10=log10 amod=mod anint asin asinh atan atan2 atanh cos cosh \
         dim dprod erf erfc exp gamma nint sign sin sinh sqrt tan tanh amax1=max amin1=min ifix=int \
         algama=log_gamma",
    ),
    (
        Takes::Double,
        "dabs=abs dacos=acos dacosh=acosh dasin=asin dasinh=asinh datan=atan datan2=atan2 datanh=atanh \
         dcos=cos dcosh=cosh ddim=dim dexp=exp dint=aint dlog=log dlog10=log10 dmod=mod dnint=anint \
         dsign=sign dsin=sin dsinh=sinh dsqrt=sqrt dtan=tan dtanh=tanh idnint=nint idint=int sngl=real \
         dmax1=max dmin1=min derf=erf derfc=erfc dgamma=gamma dlgama=log_gamma dbesj0=bessel_j0 \
         dbesj1=bessel_j1 dbesy0=bessel_y0 dbesy1=bessel_y1",
    ),
    (Takes::Complex, "aimag conjg cabs=abs ccos=cos cexp=exp clog=log csin=sin csqrt=sqrt"),
    (
        Takes::DoubleComplex,
        "dimag=aimag dconjg=conjg dreal=real cdabs=abs zabs=abs cdcos=cos zcos=cos cdexp=exp zexp=exp \
         cdlog=log zlog=log cdsin=sin zsin=sin cdsqrt=sqrt zsqrt=sqrt",
    ),
    (Takes::Character, "index len"),
];

/// The type that a specific name takes, and its generic name.
pub(super) fn find(name: &str) -> Option<(Takes, &'static str)> {
    static BY_NAME: LazyLock<FxHashMap<&str, (Takes, &str)>> = LazyLock::new(|| {
        let entries = SPECIFICS
            .iter()
            .flat_map(|&(takes, names)| names.split(' ').map(move |entry| (takes, entry)));
        entries
            .map(|(takes, entry)| {
                let (specific, generic) = entry.split_once('=').unwrap_or((entry, entry));
                (specific, (takes, generic))
            })
            .collect()
    });
    BY_NAME.get(name).copied()
}

impl Analyser<'_> {
    /// A procedure that computes a specific intrinsic function.
    pub fn intrinsic_wrapper(&mut self, name: &str, span: Span) -> Res<ProcedureId> {
        if let Some(&id) = self.wrappers.by_name.get(name) {
            return Ok(id);
        }
        let (Some((takes, _)), Some((rows, _))) = (find(name), rows_of(name)) else {
            bail!(
                self,
                span,
                "the intrinsic `{name}` can only be called: it is not a specific function"
            );
        };
        let real = self.default_real();
        let double = self.double_precision();
        let object = Object::scalar(match takes {
            Takes::Integer => (self.default_integer(), None),
            Takes::Real => (real, None),
            Takes::Double => (double, None),
            Takes::Complex => (Type::Complex(real.kind()), None),
            Takes::DoubleComplex => (Type::Complex(double.kind()), None),
            Takes::Character => (Type::Character(1), Some(Length::Assumed)),
        });
        let passing = Storage::Dummy(Passing { intent: Intent::In, ..Passing::default() });
        let mut variables = Vec::new();
        for param in rows[0].params.iter().filter(|param| !param.is_optional) {
            variables.push(self.new_variable(
                &ast::Name { text: param.keyword.into(), span },
                object.clone(),
                passing.clone(),
            ));
        }
        let actuals =
            variables.iter().map(|&id| Actual::from(self.variable_expr(id, span))).collect();
        let value = self.intrinsic_function(name, actuals, span)?;
        let result = self.implicit_result(&ast::Name { text: name.into(), span }, (value.ty, None));
        let procedure = self.program.procedures.push(Procedure {
            link_name: format!("{name}.intrinsic"),
            class: ProcedureClass::Generated,
            dummies: Some(variables.iter().copied().map(Dummy::Variable).collect()),
            result: Some(result),
            pure: true,
            ..Procedure::external(name, span)
        });
        variables.push(result);
        let statements = vec![Stmt {
            kind: StmtKind::Assign { target: self.variable_expr(result, span), value },
            span,
        }];
        let (entries, internals, captured) = Default::default();
        self.program.bodies.push(Body {
            declared: Vec::new(),
            procedure,
            variables,
            entries,
            statements,
            internals,
            captured,
            ieee: IeeeUse::None,
            end: span,
        });
        self.wrappers.by_name.insert(name.into(), procedure);
        Ok(procedure)
    }
}
