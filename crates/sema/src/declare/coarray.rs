//! The declared cobounds of coarrays.

use super::{Attributes, Declaration};
use crate::prelude::*;
use ast::UpperBound;
use ferrotran_abi::descriptor::MAX_RANK;

impl<'a> Analyser<'a> {
    pub(super) fn corank(
        &self,
        name: &ast::Name,
        declaration: &Declaration,
        shape: &Shape,
        indirection: Indirection,
    ) -> Res<u8> {
        let coshape = declaration.coshape;
        let Some((last, others)) = coshape.split_last() else { return Ok(0) };
        let is_deferred = |dimension: &ast::Dimension| {
            matches!(dimension.upper, UpperBound::Colon) && dimension.lower.is_none()
        };
        let is_explicit = matches!(last.upper, UpperBound::Star)
            && others.iter().all(|dimension| matches!(dimension.upper, UpperBound::Expr(_)));
        let need = match indirection {
            _ if coshape.len() + usize::from(shape.rank()) > MAX_RANK => {
                "it can have at most 15 dimensions and codimensions"
            }
            _ if declaration.has(Attributes::PARAMETER) => "it cannot be a named constant",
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

    /// Checks a component of the type `id`, to which it has not been added yet.
    pub(super) fn check_coarray_component(
        &self,
        id: DerivedId,
        name: &ast::Name,
        object: &Object,
    ) -> Res<()> {
        let has_parts = self.program.has_coarray_parts(object.ty);
        let parent = self.program.derived_types[id].parent.map(Type::Derived);
        let need = match object.indirection {
            _ if object.corank == 0 && !has_parts => return Ok(()),
            Indirection::Direct if object.corank > 0 => "it must be allocatable",
            Indirection::Pointer if object.ty.derived() != Some(id) => "it cannot be a pointer",
            _ if object.corank > 0 && has_parts => "it cannot have a coarray component of its own",
            _ if object.corank > 0 && self.is_local_to_image(object.ty) => {
                "it cannot be of C_PTR, C_FUNPTR or TEAM_TYPE"
            }
            _ if parent.is_some_and(|parent| !self.program.has_coarray_parts(parent)) => {
                "the parent type must have a coarray component too"
            }
            _ => return Ok(()),
        };
        let what = if object.corank > 0 { "is a coarray" } else { "holds a coarray" };
        bail!(self, name.span, "the component `{}` {what}, so {need}", name.text)
    }

    /// A value of the type means nothing on another image.
    pub fn is_local_to_image(&self, ty: Type) -> bool {
        let link_name = ty.derived().map(|id| &self.program.derived_types[id].link_name);
        matches!(
            link_name.and_then(|name| ferrotran_abi::mangling::split_type(name)),
            Some(("iso_c_binding", "c_ptr" | "c_funptr") | ("ferrotran_images", "team_type"))
        )
    }

    /// The standard forbids an empty codimension, but gfortran lets it be declared.
    pub fn check_coextent(&self, lower: &Expr, upper: &Expr) {
        if lower.as_integer().zip(upper.as_integer()).is_some_and(|(lower, upper)| upper < lower) {
            self.warn(
                upper.span,
                "this upper cobound is less than the lower one, so no image can be selected",
            );
        }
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
            self.check_coextent(&lower, &upper);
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
}
