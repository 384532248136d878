//! Types, lengths and shapes as they are declared.

use super::{Attributes, Declaration};
use crate::prelude::*;
use ast::{KindSelector, TypeSpecKind, UpperBound};
use ferrotran_abi::Category;
use ferrotran_abi::descriptor::MAX_RANK;

/// A type, with its length if it is CHARACTER.
pub(crate) type TypeAndLength = (Type, Option<Length>);

impl<'a> Analyser<'a> {
    pub fn type_spec(&mut self, spec: &'a ast::TypeSpec) -> Res<TypeAndLength> {
        let (ty, length) = self.type_spec_with_length(spec, None)?;
        self.complete_type(ty);
        Ok((ty, length))
    }

    /// A derived type may still be incomplete. `own_length` overrides the length in `spec`.
    fn type_spec_with_length(
        &mut self,
        spec: &'a ast::TypeSpec,
        own_length: Option<&'a ast::Length>,
    ) -> Res<TypeAndLength> {
        let integer = self.default_integer().kind();
        let real = self.default_real().kind();
        let (category, default, selector) = match &spec.kind {
            TypeSpecKind::Integer(selector) => (Category::Integer, integer, selector),
            TypeSpecKind::Logical(selector) => (Category::Logical, integer, selector),
            TypeSpecKind::Real(selector) => (Category::Real, real, selector),
            TypeSpecKind::Complex(selector) => (Category::Complex, real, selector),
            TypeSpecKind::DoublePrecision => {
                (Category::Real, self.double_precision().kind(), &None)
            }
            TypeSpecKind::DoubleComplex => {
                (Category::Complex, self.double_precision().kind(), &None)
            }
            TypeSpecKind::Character { length, kind } => {
                let ty = self.type_of_kind(Type::Character(1), kind.as_ref())?;
                let length = own_length.or(length.as_ref());
                return Ok((ty, Some(length.map_or(Ok(Length::Constant(1)), |l| self.length(l))?)));
            }
            TypeSpecKind::Type { name, params } => {
                return Ok((Type::Derived(self.derived_type(name, params)?.0), None));
            }
            TypeSpecKind::Class { name, params } => {
                let id = self.derived_type(name, params)?.0;
                if self.program.derived_types[id].enumeration.is_some() {
                    bail!(
                        self,
                        spec.span,
                        "an enumeration has no extensions, so it is declared with TYPE"
                    );
                }
                return Ok((Type::Class(id), None));
            }
            TypeSpecKind::Like { model, is_class } => return self.type_like(model, *is_class),
            TypeSpecKind::Unlimited => return Ok((Type::Unlimited, None)),
            TypeSpecKind::AssumedType => return Ok((Type::Assumed, None)),
        };
        let bytes = match (own_length, selector) {
            (Some(ast::Length::Expr(bytes)), _) => self.constant_integer(bytes)?,
            (Some(_), _) => bail!(self, spec.span, "only CHARACTER has a length"),
            (None, Some(KindSelector::Bytes(bytes))) => i128::from(*bytes),
            (None, Some(KindSelector::Kind(kind))) => {
                return Ok((self.type_of_kind(Type::new(category, default), Some(kind))?, None));
            }
            (None, None) => return Ok((Type::new(category, default), None)),
        };
        let parts = if category == Category::Complex { 2 } else { 1 };
        match self.options.host.kinds(category).find(|&kind| i128::from(kind) * parts == bytes) {
            Some(kind) => Ok((self.promoted(Type::new(category, kind)), None)),
            None => bail!(self, spec.span, "there is no type {}*{bytes}", category.name()),
        }
    }

    /// TYPEOF or CLASSOF.
    fn type_like(&mut self, model: &'a ast::Expr, is_class: bool) -> Res<TypeAndLength> {
        let model = self.any_expr(model)?;
        let ty = match (model.ty, is_class) {
            (Type::Derived(id) | Type::Class(id), true) => Type::Class(id),
            (Type::Unlimited, true) => Type::Unlimited,
            (ty, false) if ty.category().is_some() || ty.derived().is_some() => ty.declared(),
            (ty, _) => bail!(
                self,
                model.span,
                "this is {}, whose type cannot be taken like this",
                self.describe(ty)
            ),
        };
        let length = match (self.program.constant_length(&model), self.program.whole_object(&model))
        {
            _ if !matches!(ty, Type::Character(_)) => None,
            (Some(length), _) => Some(Length::Constant(length)),
            (_, Some(Object { length: Some(Length::Deferred), .. })) => Some(Length::Deferred),
            _ => Some(Length::Explicit(Box::new(self.intrinsic_function(
                "len",
                vec![model.clone().into()],
                model.span,
            )?))),
        };
        Ok((ty, length))
    }

    /// `default`, or the type of its category with the given kind.
    pub fn type_of_kind(&mut self, default: Type, kind: Option<&'a ast::Expr>) -> Res<Type> {
        let Some(kind) = kind else { return Ok(default) };
        let value = self.constant_integer(kind)?;
        self.with_kind(default, value, kind.span).map(|ty| self.promoted(ty))
    }

    pub fn with_kind(&self, ty: Type, kind: i128, span: Span) -> Res<Type> {
        let Some(category) = ty.category() else { return Ok(ty) };
        let kinds = || self.options.host.kinds(category);
        match kinds().find(|&known| i128::from(known) == kind) {
            Some(kind) => Ok(Type::new(category, kind)),
            None => bail!(
                self,
                span,
                "{} has no kind {kind}; its kinds are {:?}",
                category.name(),
                Vec::from_iter(kinds())
            ),
        }
    }

    pub fn derived_named(&mut self, name: &ast::Name) -> Res<DerivedId> {
        // A generic of the same name may be resolving, and may need this type to do so.
        if let Some(id) = self.peek_declaration(name).and_then(|declaration| declaration.derived) {
            return Ok(id);
        }
        let generics = self.visible_generics(&name.text, name.span)?;
        let derived = generics.into_iter().find_map(|generic| match generic.namesake.as_deref() {
            Some(&Meaning::Derived(id)) => Some(id),
            _ => None,
        });
        derived.map_or_else(
            || {
                self.excuse_unknown_name()?;
                let message = format!("there is no derived type named `{}`", name.text);
                Err(self.report(
                    self.explain_unknown(Diagnostic::error(name.span, message), &name.text),
                ))
            },
            Ok,
        )
    }

    fn length(&mut self, length: &'a ast::Length) -> Res<Length> {
        let length = match length {
            ast::Length::Assumed => return Ok(Length::Assumed),
            ast::Length::Deferred => return Ok(Length::Deferred),
            ast::Length::Expr(length) => self.scalar_integer(length, "a length")?,
        };
        Ok(match length.as_integer() {
            Some(value) => Length::Constant(value.clamp(0, i64::MAX.into()) as u64),
            None => Length::Explicit(Box::new(length)),
        })
    }

    /// The type that a name's first letter gives it, or `None` under IMPLICIT NONE.
    pub fn implicit_type(&mut self, name: &str) -> Res<Option<TypeAndLength>> {
        let letter = name.as_bytes()[0];
        let mut scope = self.scope;
        loop {
            let covers = |rule: &&&ast::ImplicitRule| {
                rule.letters.iter().any(|&(first, last)| (first..=last).contains(&letter))
            };
            if let Some(&rule) = self[scope].implicit_rules.iter().find(covers) {
                return self.within(scope, |this| this.type_spec(&rule.type_spec)).map(Some);
            }
            match self[scope].parent {
                _ if self[scope].implicit_none => return Ok(None),
                Some(host) if self[scope].kind != ScopeKind::InterfaceBody => scope = host,
                _ => break,
            }
        }
        let is_integer = (b'i'..=b'n').contains(&letter);
        let ty = if is_integer { self.default_integer() } else { self.default_real() };
        Ok((!self.options.implicit_none).then_some((ty, None)))
    }

    pub fn required_implicit_type(&mut self, name: &ast::Name) -> Res<TypeAndLength> {
        self.implicit_type(&name.text)?.ok_or_else(|| self.untyped(name))
    }

    pub fn untyped(&self, name: &ast::Name) -> Reported {
        self.excuse_unknown_name().err().unwrap_or_else(|| {
            let message =
                format!("`{}` has no declared type, and IMPLICIT NONE is in force", name.text);
            self.report(self.explain_unknown(Diagnostic::error(name.span, message), &name.text))
        })
    }

    pub fn declared_object(
        &mut self,
        name: &ast::Name,
        declaration: &Declaration<'a>,
    ) -> Res<Object> {
        let (ty, length) = match declaration.type_spec {
            Some(spec) => self.type_spec_with_length(spec, declaration.length)?,
            None if declaration.is_cray_pointer => (Type::Integer(8), None),
            None => self.required_implicit_type(name)?,
        };
        let indirection = if declaration.has(Attributes::POINTER) {
            Indirection::Pointer
        } else if declaration.has(Attributes::ALLOCATABLE) {
            Indirection::Allocatable
        } else {
            Indirection::Direct
        };
        if matches!(length, Some(Length::Deferred)) && indirection == Indirection::Direct {
            bail!(
                self,
                name.span,
                "`{}` has a deferred length, so it must be ALLOCATABLE or a POINTER",
                name.text
            );
        }
        let shape = match declaration.shape {
            None => Shape::Scalar,
            Some(ast::ArraySpec::AssumedRank) => Shape::AssumedRank,
            Some(ast::ArraySpec::Rank(rank)) => self.shape_of_rank(rank, indirection)?,
            Some(ast::ArraySpec::Dimensions(dimensions)) => {
                self.shape(name, dimensions, indirection, declaration.has(Attributes::PARAMETER))?
            }
        };
        let corank = self.corank(name, declaration, &shape, indirection)?;
        Ok(Object {
            ty,
            length,
            shape,
            indirection,
            contiguous: declaration.has(Attributes::CONTIGUOUS),
            corank,
            automatic: false,
            memory: self.declared_memory(name, declaration)?,
        })
    }

    fn shape_of_rank(&mut self, rank: &'a ast::Expr, indirection: Indirection) -> Res<Shape> {
        Ok(match (usize::try_from(self.constant_integer(rank)?), indirection) {
            (Ok(0), _) => Shape::Scalar,
            (Ok(count @ ..=MAX_RANK), Indirection::Direct) => {
                Shape::Assumed(vec![self.integer(1, rank.span); count])
            }
            (Ok(count @ ..=MAX_RANK), _) => Shape::Deferred(count as u8),
            _ => bail!(self, rank.span, "a rank must be between 0 and {MAX_RANK}"),
        })
    }

    /// The upper bounds of an implied shape are left missing.
    fn shape(
        &mut self,
        name: &ast::Name,
        dimensions: &'a [ast::Dimension],
        indirection: Indirection,
        may_be_implied: bool,
    ) -> Res<Shape> {
        if dimensions.len() > MAX_RANK {
            bail!(self, name.span, "an array can have at most {MAX_RANK} dimensions");
        }
        let is_colon = |dimension: &ast::Dimension| matches!(dimension.upper, UpperBound::Colon);
        if indirection != Indirection::Direct {
            if !dimensions.iter().all(|dimension| is_colon(dimension) && dimension.lower.is_none())
            {
                bail!(
                    self,
                    name.span,
                    "`{}` is allocatable or a pointer, so each dimension must be `:`",
                    name.text
                );
            }
            return Ok(Shape::Deferred(dimensions.len() as u8));
        }
        let is_assumed = dimensions.iter().all(is_colon);
        let bounds = self
            .each(dimensions.iter().enumerate(), |this, (index, dimension)| {
                let upper = match &dimension.upper {
                    UpperBound::Expr(upper) => Some(upper),
                    UpperBound::Colon if is_assumed => None,
                    UpperBound::Colon => bail!(
                        this,
                        dimension.span,
                        "this dimension needs an upper bound, as another has one"
                    ),
                    UpperBound::Star if may_be_implied || index + 1 == dimensions.len() => None,
                    UpperBound::Star => {
                        bail!(this, dimension.span, "only the last upper bound can be `*`")
                    }
                };
                let may_be_arrays =
                    dimensions.len() == 1 && !matches!(dimension.upper, UpperBound::Star);
                let all = this.by_dimension(
                    [dimension.lower.as_ref(), upper],
                    may_be_arrays,
                    "an array bound",
                )?;
                let with_default = |[lower, upper]: [Option<Expr>; 2]| Bounds {
                    lower: lower.unwrap_or_else(|| this.integer(1, dimension.span)),
                    upper,
                };
                Ok(Vec::from_iter(all.into_iter().map(with_default)))
            })?
            .concat();
        Ok(match is_assumed {
            _ if bounds.is_empty() => Shape::Scalar,
            true => Shape::Assumed(bounds.into_iter().map(|bounds| bounds.lower).collect()),
            false => Shape::Explicit(bounds),
        })
    }

    /// The length in a type-spec, where it must have a value.
    pub fn length_value(&self, length: Length, span: Span) -> Res<Expr> {
        match length {
            Length::Constant(length) => Ok(Expr::index(length.into(), span)),
            Length::Explicit(length) => Ok(*length),
            Length::Assumed | Length::Deferred => {
                bail!(self, span, "the length here must be a value, not `*` or `:`")
            }
        }
    }
}

impl Object {
    pub(crate) fn scalar((ty, length): TypeAndLength) -> Object {
        Object {
            ty,
            length,
            shape: Shape::Scalar,
            indirection: Indirection::Direct,
            contiguous: false,
            corank: 0,
            automatic: false,
            memory: Memory::Host,
        }
    }
}
