//! Structure constructors, and the blank values of parameterised types.

use super::{Actual, associate};
use crate::prelude::*;

impl<'a> Analyser<'a> {
    pub(super) fn structure_constructor(
        &mut self,
        id: DerivedId,
        parameters: &'a [ast::Arg],
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<Expr> {
        if self.program.derived_types[id].enumeration.is_some() {
            return self.enumeration_constructor(id, actuals, span);
        }
        let (id, lengths) = self.with_parameters(id, parameters, span)?;
        let lengths = self.explicit_lengths(lengths, span)?;
        self.complete_type(Type::Derived(id));
        let name = self.program.derived_types[id].name.clone();
        if self.type_facts[id].is_invalid {
            return Err(Reported);
        } else if self.type_facts[id].is_abstract || self.declaring.is_pending(id) {
            bail!(
                self,
                span,
                "no value of type `{name}` can be made here, as the type is abstract or incomplete"
            );
        }
        // Inherited components come first, and the parents themselves can only be named.
        let lineage: Vec<_> = self.program.lineage(id).collect();
        let components = |id: &DerivedId| {
            self.program.derived_types[*id]
                .components
                .iter()
                .filter(|component| !component.is_length)
                .map(|each| each.name.clone())
        };
        let own = lineage
            .iter()
            .rev()
            .flat_map(|id| components(id).skip(self.parent_type(*id).is_some().into()));
        let parents = lineage[..lineage.len() - 1].iter().flat_map(|id| components(id).take(1));
        let mut names: Vec<_> = own.chain(parents).collect();
        let mut by_name_only = lineage.len() - 1;
        // As an extension, the value of an ancestor can come first in place of its components.
        if let Some(Actual {
            keyword: None,
            value: Expr { ty: Type::Derived(first), rank: 0, .. },
            ..
        }) = actuals.first()
            && let Some(depth) = lineage[1..].iter().position(|ancestor| ancestor == first)
            && !self.first_component_takes(*first)
        {
            let own = lineage[..=depth].iter().rev().flat_map(|id| components(id).skip(1));
            names = components(&lineage[depth]).take(1).chain(own).collect();
            by_name_only = 0;
        }
        if let Some(keyword) = actuals.iter().find_map(|actual| actual.keyword) {
            self.require_since(keyword.span, "a keyword in a structure constructor", 2003);
        }
        let keywords: Vec<_> = names.iter().map(|name| (name.as_str(), true)).collect();
        let positional = actuals.iter().take_while(|actual| actual.keyword.is_none()).count();
        if positional + by_name_only > names.len() {
            bail!(
                self,
                span,
                "too many values: the type `{name}` has {} components",
                names.len() - by_name_only
            );
        }
        let positions =
            associate(&name, &keywords, &actuals, span).map_err(|error| self.report(error))?;
        let mut given: FxHashMap<_, _> = names
            .into_iter()
            .zip(positions)
            .filter_map(|(name, at)| Some((name, actuals[at?].clone())))
            .collect();
        let value = self.structure(id, Some(&mut given), span)?;
        let value = self.with_lengths(id, lengths, value);
        match given.into_values().map(|extra| extra.value.span).min() {
            Some(span) => {
                bail!(self, span, "this component already has a value, through its parent")
            }
            None => Ok(value),
        }
    }

    /// Whether a value of the type could be meant for its own first component.
    fn first_component_takes(&self, id: DerivedId) -> bool {
        let lineage: Vec<_> = self.program.lineage(id).collect();
        let mut components = lineage.iter().rev().flat_map(|&ancestor| {
            self.program.derived_types[ancestor]
                .components
                .iter()
                .skip(self.parent_type(ancestor).is_some().into())
        });
        components.next().is_none_or(|first| self.takes_type(first.object.ty, Type::Derived(id)))
    }

    /// A value with these length parameters and default initialisation.
    pub fn blank(&mut self, id: DerivedId, lengths: Vec<Expr>, span: Span) -> Res<Expr> {
        let value = self.structure(id, None, span)?;
        Ok(self.with_lengths(id, lengths, value))
    }

    /// What a component that depends on length parameters has if it is given nothing.
    fn blank_component(&mut self, id: DerivedId, index: usize, span: Span) -> Res<Expr> {
        let Component { name, object, is_length, .. } =
            &self.program.derived_types[id].components[index];
        let ty = object.ty;
        let facts = &self.type_facts[id].components[index];
        match (ty, &facts.default) {
            _ if *is_length => {
                let variable = self
                    .length_variables(id)
                    .into_iter()
                    .find(|(parameter, _)| *parameter == *name)
                    .ok_or(Reported)?;
                Ok(self.variable_expr(variable.1, span))
            }
            (_, Some(default)) => Ok(default.clone()),
            (Type::Derived(part), _) => {
                let lengths = self.explicit_lengths(facts.lengths.clone(), span)?;
                self.blank(part, lengths, span)
            }
            (Type::Character(_), _) => self.convert(Expr::string(b"", span), ty),
            _ => self.convert(self.integer(0, span), ty),
        }
    }

    /// If nothing is `given`, a component may be left undefined.
    fn structure(
        &mut self,
        id: DerivedId,
        mut given: Option<&mut FxHashMap<String, Actual<'a>>>,
        span: Span,
    ) -> Res<Expr> {
        let components = self.program.derived_types[id].components.clone();
        let mut automatic = Vec::new();
        let values = self.each(
            components.iter().enumerate(),
            |this, (index, Component { name, object, is_length, .. })| {
                let model = this.type_facts[id].components[index].model;
                let is_needed =
                    given.is_some() && this.type_facts[id].components[index].default.is_none();
                let value = match (
                    given.as_mut().and_then(|given| given.remove(name)),
                    this.parent_type(id).filter(|_| index == 0),
                ) {
                    (Some(actual), _) => {
                        this.check_component_access(id, index, actual.value.span)?;
                        let declared =
                            model.map(|model| this.program.variables[model].object.clone());
                        this.component_value(name, declared.as_ref().unwrap_or(object), actual)?
                    }
                    (None, Some(parent)) => this.structure(parent, given.as_deref_mut(), span)?,
                    (None, None)
                        if *is_length
                            || this.needs_construction(object)
                            || object.automatic && !is_needed =>
                    {
                        this.blank_component(id, index, span)?
                    }
                    (None, None) => match (
                        &this.type_facts[id].components[index].default,
                        this.default_value(object),
                    ) {
                        (Some(default), _) => Expr { span, ..default.clone() },
                        (None, Some(default)) => Expr::constant(default, object.ty, span),
                        _ if !is_needed
                            || object.indirection == Indirection::Allocatable
                                && !object.automatic
                            || this
                                .program
                                .storage_of(object)
                                .is_some_and(|storage| storage.0 == 0) =>
                        {
                            return Ok(None);
                        }
                        _ => bail!(this, span, "the component `{name}` needs a value"),
                    },
                };
                if let Some(model) = model {
                    automatic.push((model, value));
                    return Ok(Some(this.variable_expr(model, span)));
                }
                Ok(Some(value).filter(|value| !matches!(value.kind, ExprKind::Null)))
            },
        )?;
        let mut constants = Vec::new();
        for (value, component) in values.iter().zip(&components) {
            constants.push(match (value, component.object.indirection) {
                (None, _) => None,
                (Some(Expr { kind: ExprKind::Constant(constant), .. }), Indirection::Direct) => {
                    Some(constant.clone())
                }
                (Some(target), Indirection::Pointer) if self.needs_constant() => {
                    self.static_value(target)?
                }
                _ => {
                    let kind = ExprKind::Structure(values);
                    return Ok(Expr::binding(
                        automatic,
                        Expr { kind, ty: Type::Derived(id), rank: 0, span },
                    ));
                }
            });
        }
        Ok(Expr::scalar(Scalar::Structure(constants.into()), Type::Derived(id), span))
    }

    fn component_value(&mut self, name: &str, object: &Object, actual: Actual<'a>) -> Res<Expr> {
        let is_null = matches!(actual.value.kind, ExprKind::Null);
        if object.indirection == Indirection::Pointer
            || object.indirection == Indirection::Allocatable && is_null
        {
            return self.pointer_target(object, actual.value, false);
        }
        self.check_value(&actual.value)?;
        let value = self.convert_assigned(self.give_type(actual, object.ty)?, object.ty)?;
        if object.indirection == Indirection::Direct
            && value.as_constant().is_some()
            && self.program.storage_of(object).is_some()
        {
            return Ok(Expr::constant(
                self.fit_constant(&value, object, name)?,
                object.ty,
                value.span,
            ));
        }
        let rank = object.shape.rank();
        if value.rank != rank && (value.rank > 0 || object.indirection == Indirection::Allocatable)
        {
            bail!(
                self,
                value.span,
                "the component `{name}` has rank {rank}, but this value has rank {}",
                value.rank
            );
        }
        let extents = object.shape.constant_bounds().unwrap_or_default().1;
        if extents
            .iter()
            .zip(self.program.constant_extents(&value))
            .any(|(&wanted, given)| given.is_some_and(|given| given != wanted))
        {
            bail!(
                self,
                value.span,
                "this value must have the shape {extents:?} of the component `{name}`"
            );
        }
        Ok(value)
    }
}
