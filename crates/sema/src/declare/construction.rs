//! Giving objects their length parameters, and asking for those.

use super::Attributes as A;
use crate::prelude::*;

impl<'a> Analyser<'a> {
    pub fn needs_construction(&self, object: &Object) -> bool {
        (object.indirection == Indirection::Direct || object.automatic)
            && self.program.is_constructed(object.ty)
    }

    pub(super) fn constructing(&self, how: Intrinsic, object: Expr, value: Expr) -> Stmt {
        Stmt { span: object.span, kind: StmtKind::Intrinsic(how, vec![Some(object), Some(value)]) }
    }

    /// An expression that may mention the length parameters of a type, with these values for them.
    pub fn with_lengths(&self, id: DerivedId, lengths: Vec<Expr>, body: Expr) -> Expr {
        let variables = self.length_variables(id).into_iter().map(|(_, variable)| variable);
        Expr::binding(variables.zip(lengths).collect(), body)
    }

    pub fn explicit_lengths(&self, lengths: Vec<Length>, span: Span) -> Res<Vec<Expr>> {
        lengths.into_iter().map(|length| self.length_value(length, span)).collect()
    }

    /// As a variable or component declares them.
    fn stated_lengths(&self, object: &Expr) -> Vec<Length> {
        match &object.kind {
            ExprKind::Variable(id) => self.variable_facts[*id].lengths.clone(),
            ExprKind::Subscript { base, .. } => self.stated_lengths(base),
            ExprKind::Component { base, index } if let Some(id) = base.ty.derived() => {
                self.type_facts[id].components[*index as usize].lengths.clone()
            }
            _ => Vec::new(),
        }
    }

    /// The length parameters of a value.
    pub fn current_lengths(&self, object: &Expr) -> Res<Vec<Expr>> {
        let Some(id) = object.ty.derived() else { return Ok(Vec::new()) };
        let stated = self.stated_lengths(object);
        let length = |(position, (name, _)): (usize, &(String, _))| match stated.get(position) {
            Some(Length::Explicit(value)) if value.as_constant().is_some() => Ok((**value).clone()),
            Some(Length::Explicit(value)) => match object.with_bases().find_map(|part| {
                if let ExprKind::Component { base, .. } = &part.kind { Some(base) } else { None }
            }) {
                Some(parent) => {
                    let own = parent.ty.derived().ok_or(Reported)?;
                    Ok(self.with_lengths(own, self.current_lengths(parent)?, (**value).clone()))
                }
                None => Ok((**value).clone()),
            },
            _ => {
                let mut part = object.clone();
                for index in self.component_path(id, name).ok_or(Reported)? {
                    let ty = self.program.component(&part, index).object.ty;
                    part = Expr {
                        ty,
                        rank: part.rank,
                        span: part.span,
                        kind: ExprKind::Component { base: part.into(), index },
                    };
                }
                let ty = part.ty;
                let span = part.span;
                let kind = match part.rank {
                    0 => ExprKind::Parenthesised(part.into()),
                    _ => ExprKind::Intrinsic(Intrinsic::First, vec![Some(part)]),
                };
                Ok(Expr { kind, ty, rank: 0, span })
            }
        };
        self.length_variables(id).iter().enumerate().map(length).collect()
    }

    /// For a component that constant length parameters size: a variable of its constant shape and
    /// length, which an inquiry can be folded on.
    pub fn stand_in_of_known_size(&mut self, part: &Expr) -> Option<Expr> {
        let ExprKind::Component { base, index } = &part.kind else { return None };
        let id = base.ty.derived().filter(|_| base.rank == 0)?;
        let model = self.type_facts[id].components[*index as usize].model?;
        let parameters = self.length_variables(id).into_iter().map(|(_, variable)| variable);
        let lengths: FxHashMap<_, _> = parameters.zip(self.current_lengths(base).ok()?).collect();
        let Variable { name, mut object, .. } = self.program.variables[model].clone();
        if let Some(Length::Explicit(length)) = &object.length {
            let length = self.value_with(length, &lengths)?.as_integer()?;
            object.length = Some(Length::Constant(length.max(0) as u64));
        }
        if let Shape::Explicit(bounds) = &mut object.shape {
            for bound in
                bounds.iter_mut().flat_map(|it| [Some(&mut it.lower), it.upper.as_mut()]).flatten()
            {
                *bound = self.value_with(bound, &lengths)?;
            }
        }
        let name = ast::Name { text: name, span: part.span };
        let stand_in = self.new_variable(&name, object, Storage::Construct);
        Some(self.variable_expr(stand_in, part.span))
    }

    /// `None` unless it is a constant once these variables have these values.
    fn value_with(&self, expr: &Expr, values: &FxHashMap<VariableId, Expr>) -> Option<Expr> {
        let mut expr = match expr.kind {
            ExprKind::Variable(id) => self.convert(values.get(&id)?.clone(), expr.ty).ok()?,
            _ => expr.clone(),
        };
        for operand in expr.operands_mut() {
            *operand = self.value_with(operand, values)?;
        }
        let value = self.build(expr.ty, expr.rank, expr.span, expr.kind).ok()?;
        value.as_constant().is_some().then_some(value)
    }

    /// `object%name`, if that is a type parameter.
    pub fn type_parameter(&self, object: &Expr, name: &str) -> Res<Option<Expr>> {
        let Some(instance) =
            object.ty.derived().and_then(|id| self.type_facts[id].instance.as_ref())
        else {
            return Ok(None);
        };
        Ok(match instance.lengths.iter().position(|(parameter, _)| *parameter == name) {
            Some(position) => Some(self.current_lengths(object)?.swap_remove(position)),
            None => instance
                .kinds
                .iter()
                .find(|(parameter, _)| *parameter == name)
                .map(|(_, value)| value.clone()),
        })
    }

    fn construction(&mut self, how: Intrinsic, id: VariableId) -> Option<Stmt> {
        let Variable { object, span, .. } = &self.program.variables[id];
        let derived = object.ty.derived().filter(|_| self.needs_construction(object))?;
        let variable = self.variable_expr(id, *span);
        let span = *span;
        let is_open = |length: &Length| !matches!(length, Length::Explicit(_));
        let stated = self.stated_lengths(&variable);
        if how == Intrinsic::Construct
            && (stated.iter().any(is_open) || stated.len() < self.length_variables(derived).len())
        {
            self.error(
                span,
                format!("the length parameters of {} need values", self.quote(&variable)),
            );
            return None;
        }
        let value =
            self.current_lengths(&variable).and_then(|lengths| self.blank(derived, lengths, span));
        Some(self.constructing(how, variable, value.ok()?))
    }

    pub(super) fn construct_static(&mut self, id: VariableId) {
        if matches!(self.program.variables[id].storage, Storage::InArea { .. })
            && !self.variable_facts[id].attributes.contains(A::DATA)
        {
            let statement = self.construction(Intrinsic::Construct, id);
            let mut lengths = self.variable_facts[id].lengths.iter();
            if statement.is_some()
                && lengths
                    .any(|length| matches!(length, Length::Explicit(value) if value.as_constant().is_none()))
            {
                let Variable { name, span, .. } = &self.program.variables[id];
                self.error(
                    *span,
                    format!("`{name}` is saved, so its length parameters must be constant"),
                );
            }
            self.program.startup.extend(statement);
        }
    }

    pub(super) fn construct_on_entry(&mut self, id: VariableId) -> Option<Stmt> {
        let variable = &self.program.variables[id];
        match variable.storage {
            Storage::Local | Storage::Result => self.construction(Intrinsic::Construct, id),
            Storage::Dummy(Passing { intent: Intent::Out, optional, .. })
                if !variable.object.shape.is_assumed_size()
                    && !matches!(variable.object.shape, Shape::AssumedRank) =>
            {
                let statement = self.construction(Intrinsic::Reconstruct, id)?;
                let span = statement.span;
                if !optional {
                    return Some(statement);
                }
                let present = self
                    .intrinsic_function("present", vec![self.variable_expr(id, span).into()], span)
                    .ok()?;
                Some(Stmt { kind: self.either(present, vec![statement], Vec::new()), span })
            }
            _ => None,
        }
    }

    /// An ALLOCATE, and then what gives its objects their length parameters.
    pub fn constructing_allocation(
        &mut self,
        mut allocate: Allocate,
        spec: Option<&'a ast::TypeSpec>,
    ) -> Res<StmtKind> {
        let stated = self.declared_lengths(spec)?;
        let mut after = Vec::new();
        if let Some(model) = &allocate.model {
            // Only a copy has the parameters that a polymorphic mold's dynamic type adds.
            allocate.copies_model |=
                model.ty.is_polymorphic() && self.program.is_constructed(model.ty);
        }
        for (object, _) in allocate.objects.iter().filter(|_| !allocate.copies_model) {
            let ty =
                allocate.ty.or(allocate.model.as_ref().map(|model| model.ty)).unwrap_or(object.ty);
            let Some(id) = ty.derived().filter(|_| self.program.is_constructed(ty)) else {
                after.push(None);
                continue;
            };
            let lengths = match (&allocate.model, spec) {
                (Some(model), _) => self.current_lengths(model)?,
                (_, Some(_)) if !stated.iter().any(|length| matches!(length, Length::Assumed)) => {
                    self.explicit_lengths(stated.clone(), object.span)?
                }
                _ => {
                    let own = self.stated_lengths(object);
                    if own.iter().any(|length| matches!(length, Length::Assumed)) {
                        return Err(self.unsupported(
                            object.span,
                            "allocating with an assumed length parameter is",
                        ));
                    } else if own.iter().any(|length| matches!(length, Length::Deferred)) {
                        bail!(
                            self,
                            object.span,
                            "{} has a deferred length, so ALLOCATE needs a type, SOURCE= or MOLD=",
                            self.quote(object)
                        );
                    }
                    self.current_lengths(object)?
                }
            };
            let value = self.blank(id, lengths, object.span)?;
            after.push(Some(self.constructing(Intrinsic::Construct, object.clone(), value)));
        }
        let mut statements = match &allocate.status.code {
            _ if after.iter().all(Option::is_none) => {
                return Ok(StmtKind::Allocate(Box::new(allocate)));
            }
            Some(stat) => self.until_failure(&allocate, stat, after)?,
            None => {
                let span = allocate.objects[0].0.span;
                let first = Stmt { kind: StmtKind::Allocate(Box::new(allocate)), span };
                std::iter::once(first).chain(after.into_iter().flatten()).collect()
            }
        };
        let last = statements.pop().ok_or(Reported)?;
        self.flow.before.extend(statements);
        Ok(last.kind)
    }

    /// Allocates and constructs the objects in turn, so that one that fails is left as it was.
    fn until_failure(
        &mut self,
        allocate: &Allocate,
        stat: &Expr,
        constructions: Vec<Option<Stmt>>,
    ) -> Res<Vec<Stmt>> {
        let succeeded = self.compared_with(Some(stat), Comparison::Equal, 0)?;
        let mut rest = Vec::new();
        for (object, construction) in allocate.objects.iter().zip(constructions).rev() {
            let one = Allocate { objects: vec![object.clone()], ..allocate.clone() };
            let then = construction.into_iter().chain(rest).collect();
            let kinds = [
                StmtKind::Allocate(Box::new(one)),
                self.either(succeeded.clone(), then, Vec::new()),
            ];
            rest = kinds.map(|kind| Stmt { kind, span: object.0.span }).into();
        }
        Ok(rest)
    }
}
