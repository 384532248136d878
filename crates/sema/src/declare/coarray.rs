//! The cobounds of coarrays. There is one image, so they serve only to be asked for.

use crate::prelude::*;
use ast::UpperBound;
use ferrotran_abi::descriptor::MAX_RANK;

impl<'a> Analyser<'a> {
    pub(super) fn corank(
        &self,
        name: &ast::Name,
        coshape: &[ast::Dimension],
        indirection: Indirection,
    ) -> Res<u8> {
        let Some((last, others)) = coshape.split_last() else { return Ok(0) };
        let is_deferred = |dimension: &ast::Dimension| {
            matches!(dimension.upper, UpperBound::Colon) && dimension.lower.is_none()
        };
        let is_explicit = matches!(last.upper, UpperBound::Star)
            && others.iter().all(|dimension| matches!(dimension.upper, UpperBound::Expr(_)));
        let need = match indirection {
            _ if coshape.len() > MAX_RANK => "it can have at most 15 codimensions",
            Indirection::Pointer => "it cannot be a pointer",
            Indirection::Allocatable if !coshape.iter().all(is_deferred) => {
                "as it is allocatable each codimension must be `:`"
            }
            Indirection::Direct if !is_explicit => {
                "its last upper cobound, and no other, must be `*`"
            }
            _ => return Ok(coshape.len() as u8),
        };
        bail!(self, name.span, "`{}` is a coarray, so {need}", name.text)
    }

    pub(super) fn explicit_cobounds(&mut self, coshape: &'a [ast::Dimension]) -> Res<Vec<Expr>> {
        let mut cobounds = Vec::new();
        for dimension in coshape {
            let mut cobound = |bound| {
                self.scalar_integer(bound, "a cobound").map(|bound| self.fixed_on_entry(bound))
            };
            let lower = dimension
                .lower
                .as_ref()
                .map_or(Ok(Expr::index(1, dimension.span)), &mut cobound)?;
            let upper = match &dimension.upper {
                UpperBound::Expr(upper) => cobound(upper)?,
                _ => lower.clone(),
            };
            cobounds.extend([lower, upper]);
        }
        Ok(cobounds)
    }

    /// The value that a specification expression had as the current scope began. It is kept as the
    /// bound of an array of empty strings.
    pub(super) fn fixed_on_entry(&mut self, value: Expr) -> Expr {
        if value.as_constant().is_some() {
            return value;
        }
        let ty = value.ty;
        let span = value.span;
        let shape = Shape::Explicit(vec![Bounds { lower: value.clone(), upper: Some(value) }]);
        let object =
            Object { shape, ..Object::scalar((Type::Character(1), Some(Length::Constant(0)))) };
        let id = self.new_variable(
            &ast::Name { text: "specification".into(), span },
            object,
            Storage::Local,
        );
        self.variable_facts[id].scope = Some(self.scope);
        self.current().storage.variables.push(id);
        let arguments = vec![Some(self.variable_expr(id, span)), Some(Expr::index(1, span))];
        Expr { kind: ExprKind::Intrinsic(Intrinsic::Lbound, arguments), ty, rank: 0, span }
    }

    /// The lower and upper cobounds in turn of the coarray that this is a part of; none if it is not.
    pub fn cobounds(&self, value: &Expr) -> Vec<Expr> {
        let found = value.with_bases().find_map(|part| {
            Some((part, self.program.whole_object(part).filter(|object| object.corank > 0)?))
        });
        match found {
            None => Vec::new(),
            Some((
                &Expr { kind: ExprKind::Variable(id), .. },
                Object { indirection: Indirection::Direct, .. },
            )) => self.variable_facts[id].cobounds.clone(),
            Some((coarray, object)) => {
                let stored = |position: u8| {
                    let arguments =
                        vec![Some(coarray.clone()), Some(Expr::index(position.into(), value.span))];
                    Expr {
                        kind: ExprKind::Intrinsic(Intrinsic::Cobound, arguments),
                        ty: Type::Integer(8),
                        rank: 0,
                        span: value.span,
                    }
                };
                (0..2 * object.corank).map(stored).collect()
            }
        }
    }

    /// `base[args]` is `base` itself.
    pub fn coindexed(
        &mut self,
        base: &'a ast::Expr,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<Expr> {
        let value = self.any_expr(base)?;
        let mut count = 0;
        for actual in self.actuals(args)? {
            match actual.keyword.map(|keyword| keyword.text.as_str()) {
                None => {
                    count +=
                        self.check_scalar_integer(&actual.value, "a cosubscript").map(|()| 1)?
                }
                Some("stat") => self.report_success(Some(&actual.value), span)?,
                Some("team" | "team_number") => {}
                Some(other) => {
                    bail!(self, span, "an image selector has no {}=", other.to_uppercase())
                }
            }
        }
        match self.cobounds(&value).len() / 2 {
            0 => bail!(self, span, "{} is not a coarray", self.quote(&value)),
            corank if corank != count => bail!(
                self,
                span,
                "{} has corank {corank}, but the number of cosubscripts is {count}",
                self.quote(&value)
            ),
            _ => Ok(value),
        }
    }
}
