//! Names and their parts: elements, sections, substrings and components.

use crate::prelude::*;
use ast::ArgValue;

impl<'a> Analyser<'a> {
    pub fn variable_expr(&self, id: VariableId, span: Span) -> Expr {
        let object = &self.program.variables[id].object;
        Expr { kind: ExprKind::Variable(id), ty: object.ty, rank: object.shape.rank(), span }
    }

    pub fn name(&mut self, name: &ast::Name) -> Res<Expr> {
        let meaning = match self.lookup(name)? {
            Some(meaning) => meaning.specific(),
            None => Meaning::Variable(self.implicit_variable(name)?),
        };
        let what = match meaning {
            Meaning::Variable(id) => {
                if std::mem::take(&mut self.variable_facts[id].untyped) {
                    let scope = self.variable_facts[id].scope.unwrap_or(self.scope);
                    self[scope].define(name, Err(Reported));
                    return Err(self.untyped(name));
                }
                self.variable_facts[id].undecided = false;
                return Ok(self.variable_expr(id, name.span));
            }
            Meaning::Constant(value) => return Ok(Expr { span: name.span, ..value }),
            Meaning::Procedure(id) => return self.procedure_expr(id, name.span),
            Meaning::Intrinsic(intrinsic) => {
                let id = self.intrinsic_wrapper(&intrinsic, name.span)?;
                return self.procedure_expr(id, name.span);
            }
            Meaning::Derived(_) => "a type",
            Meaning::Mappers(_) => "a mapper",
            Meaning::Reductions(_) => "a reduction",
            Meaning::Namelist { .. } => "a namelist group",
            Meaning::StatementFunction => "a statement function",
            Meaning::Generic(_) | Meaning::Ambiguous(..) | Meaning::Unusable(_) => "a generic name",
        };
        bail!(self, name.span, "`{}` is {what}, so it cannot be used like this", name.text)
    }

    pub fn procedure_expr(&mut self, id: ProcedureId, span: Span) -> Res<Expr> {
        self.check_not_abstract(id, span)?;
        self.check_gfortran_address(id, span)?;
        self.need_body(id);
        Ok(Expr { kind: ExprKind::Procedure(id), ty: Type::Procedure(id), rank: 0, span })
    }

    /// `base(args)`
    pub(super) fn application(
        &mut self,
        base: &'a ast::Expr,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<Expr> {
        let has_range = args.iter().any(|arg| matches!(arg.value, ArgValue::Range(_)));
        let mut object = None;
        let value = match &base.kind {
            ast::ExprKind::Name(name) => match self.lookup(name)? {
                Some(Meaning::Variable(id)) if self.variable_expr(id, span).rank > 0 => {
                    self.name(name)?
                }
                Some(Meaning::Constant(_)) => self.name(name)?,
                Some(Meaning::Variable(_)) | None if has_range => self.name(name)?,
                _ => return self.named_function(name, args, span),
            },
            ast::ExprKind::Component { base: parent, name } => {
                let parent = self.expr(parent)?;
                if let Some((callee, actuals)) = self.bound_call(&parent, name, args, true)? {
                    return self.function_reference(callee, actuals, span);
                }
                let part = self.select_component(parent, name, base.span)?;
                if let Type::Procedure(_) = part.ty {
                    let is_parent = |part: &&Expr| {
                        matches!(part.kind, ExprKind::Component { index: 0, .. })
                            && part.span == base.span
                    };
                    object = part.with_bases().skip(1).find(|base| !is_parent(base)).cloned();
                }
                part
            }
            ast::ExprKind::Apply { base: inner, args: parameters }
                if let Some(name) = inner.as_name()
                    && let Some(Meaning::Derived(id)) =
                        self.lookup(name)?.map(Meaning::specific)
                    && self.is_template(id) =>
            {
                let actuals = self.actuals(args)?;
                return self.structure_constructor(id, parameters, actuals, span);
            }
            _ => self.expr(base)?,
        };
        // Only a whole array takes subscripts: `a(:)(1:2)` and `s(:)%name(1:2)` are substrings.
        let own_rank = match &base.kind {
            ast::ExprKind::Name(_) => value.rank,
            ast::ExprKind::Component { .. } => self.own_rank(&value, base),
            _ => 0,
        };
        match (value.ty, args) {
            (Type::Procedure(_), _) => {
                let (callee, actuals) = self.pointer_call(value, object.as_ref(), args)?;
                self.function_reference(callee, actuals, span)
            }
            _ if own_rank > 0 => self.subscript(value, own_rank, args, span),
            (
                Type::Character(_),
                [ast::Arg { keyword: None, value: ArgValue::Range(range), .. }],
            ) => self.substring(value, range, span),
            _ => bail!(
                self,
                base.span,
                "{} is not an array, so it cannot have subscripts",
                self.quote(&value)
            ),
        }
    }

    /// The rank that the last name in a component reference is declared with.
    fn own_rank(&mut self, value: &Expr, syntax: &'a ast::Expr) -> u8 {
        match (self.program.whole_object(value), &syntax.kind) {
            (Some(object), _) => object.shape.rank(),
            // It has been folded: its rank is its own only if its parent is a scalar.
            (None, ast::ExprKind::Component { base, .. }) if value.as_constant().is_some() => {
                let is_of_scalar = self.expr(base).is_ok_and(|parent| parent.rank == 0);
                if is_of_scalar { value.rank } else { 0 }
            }
            _ => 0,
        }
    }

    /// An integer; or a real, which old programs use as a subscript.
    fn index_value(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let value = self.expr(expr)?;
        match value.ty {
            Type::Integer(_) => Ok(value),
            Type::Real(_) => {
                self.report(
                    self.breach(value.span, "this subscript is real, and is truncated".into()),
                );
                self.convert(value, Type::Integer(8))
            }
            ty => {
                bail!(self, value.span, "a subscript must be an integer, not {}", self.describe(ty))
            }
        }
    }

    fn range_part(&mut self, part: &'a Option<ast::Expr>) -> Res<Option<Box<Expr>>> {
        let Some(part) = part else { return Ok(None) };
        let value = self.index_value(part)?;
        self.check_scalar_integer(&value, "a part of a range")?;
        Ok(Some(Box::new(value)))
    }

    fn one_subscript(&mut self, arg: &'a ast::Arg) -> Res<Subscript> {
        match (&arg.keyword, &arg.value) {
            (None, ArgValue::Expr(index)) => match self.index_value(index)? {
                index @ Expr { rank: 0, .. } => Ok(Subscript::Index(index)),
                vector @ Expr { rank: 1, .. } => Ok(Subscript::Vector(vector)),
                _ => bail!(self, arg.span, "a subscript must be a scalar or have rank 1"),
            },
            (None, ArgValue::Range(range)) => {
                let parts = [&range.lower, &range.upper, &range.stride];
                let [lower, upper, stride] = parts.map(|part| self.range_part(part));
                self.triplet([lower?, upper?, stride?].map(|part| part.map(|it| *it)), arg.span)
            }
            _ => bail!(self, arg.span, "this is not a subscript"),
        }
    }

    pub(super) fn triplet(&self, parts: [Option<Expr>; 3], span: Span) -> Res<Subscript> {
        let [lower, upper, stride] = parts.map(|part| part.map(Box::new));
        if stride.as_ref().is_some_and(|stride| stride.as_integer() == Some(0)) {
            bail!(self, span, "a stride must not be zero");
        }
        Ok(Subscript::Triplet { lower, upper, stride })
    }

    fn subscript(
        &mut self,
        base: Expr,
        own_rank: u8,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<Expr> {
        let subscripts = self.each(args, |this, arg| match (&arg.keyword, &arg.value) {
            (None, ArgValue::Multiple(value)) => this.multiple_subscript(value, arg.span),
            _ => Ok(vec![this.one_subscript(arg)?]),
        })?;
        let subscripts = Vec::from_iter(subscripts.into_iter().flatten());
        if subscripts.len() != usize::from(own_rank) {
            let name = self.quote(&base);
            let given = subscripts.len();
            bail!(
                self,
                span,
                "{name} has rank {own_rank}, but the number of subscripts is {given}"
            );
        }
        if self.program.is_assumed_size(&base)
            && matches!(subscripts.last(), Some(Subscript::Triplet { upper: None, .. }))
        {
            bail!(
                self,
                span,
                "{} has an assumed size, so its last dimension needs an upper bound here",
                self.quote(&base)
            );
        }
        let section_rank =
            subscripts.iter().filter(|each| !matches!(each, Subscript::Index(_))).count() as u8;
        let parent_rank = base.base().map_or(0, |parent| parent.rank);
        if section_rank > 0 && parent_rank > 0 {
            bail!(self, span, "only one part of a designator can be an array");
        }
        self.build(
            base.ty,
            section_rank + parent_rank,
            span,
            ExprKind::Subscript { base: Box::new(base), subscripts },
        )
    }

    fn substring(&mut self, base: Expr, range: &'a ast::Range, span: Span) -> Res<Expr> {
        if range.stride.is_some() {
            bail!(self, span, "a substring cannot have a stride");
        }
        let start = self.range_part(&range.lower)?;
        let end = self.range_part(&range.upper)?;
        self.build(
            base.ty,
            base.rank,
            span,
            ExprKind::Substring { base: Box::new(base), start, end },
        )
    }

    pub(super) fn check_selection(&self, base: &Expr, name: &ast::Name) -> Res<()> {
        match (base.ty, name.text.as_str()) {
            (Type::Derived(_) | Type::Class(_), _) if matches!(base.kind, ExprKind::Call(_)) => {
                let error = Diagnostic::error(
                    name.span,
                    "a component cannot be selected from a function's result",
                );
                return Err(self
                    .report(error.with_help(
                        "give the result a name first, with ASSOCIATE or an assignment",
                    )));
            }
            (Type::Derived(_) | Type::Class(_), _) => {}
            (_, "re" | "im") => self.require_since(name.span, "a part of a complex", 2008),
            (_, "kind" | "len") => self.require_since(name.span, "a type parameter inquiry", 2003),
            _ => {}
        }
        Ok(())
    }

    /// `base%name`, which may yet get subscripts.
    pub(super) fn select_component(
        &mut self,
        base: Expr,
        name: &ast::Name,
        span: Span,
    ) -> Res<Expr> {
        if let Some(coordinate) = crate::cuda::coordinate_in(&base, &name.text) {
            return Ok(Expr { span, ..coordinate.clone() });
        }
        let mut id = match (base.ty, name.text.as_str()) {
            (Type::Derived(id) | Type::Class(id), _) => id,
            (Type::Complex(kind), part @ ("re" | "im")) => {
                let imaginary = part == "im";
                return self.build(
                    Type::Real(kind),
                    base.rank,
                    span,
                    ExprKind::ComplexPart { base: Box::new(base), imaginary },
                );
            }
            (ty, "kind") => return Ok(self.integer(ty.kind().into(), span)),
            (Type::Character(_), "len") => {
                let known = self.needs_constant().then(|| self.stand_in_of_known_size(&base));
                let base = known.flatten().unwrap_or(base);
                return self.build(
                    self.default_integer(),
                    0,
                    span,
                    ExprKind::Intrinsic(Intrinsic::Len, vec![Some(base)]),
                );
            }
            (ty, _) => bail!(
                self,
                name.span,
                "{} is {}, which has no components",
                self.quote(&base),
                self.describe(ty)
            ),
        };
        self.complete_type(base.ty);
        if let Some(value) = self.type_parameter(&base, &name.text)? {
            return Ok(Expr { span, ..value });
        }
        let Some(path) = self.component_path(id, &name.text) else {
            if self.type_facts[id].is_invalid {
                return Err(Reported);
            }
            self.excuse_unknown_name()?;
            let message =
                format!("{} has no component named `{}`", self.describe(base.ty), name.text);
            let error = Diagnostic::error(name.span, message);
            return Err(self.report(error.suggesting(&name.text, self.member_names(id))));
        };
        let mut part = base;
        for index in path {
            self.check_component_access(id, index as usize, name.span)?;
            let object = &self.program.component(&part, index).object;
            if part.rank > 0 && object.automatic {
                return Err(self.unsupported(
                    name.span,
                    "selecting from an array a component that length parameters size is",
                ));
            } else if part.rank > 0 && object.indirection != Indirection::Direct {
                bail!(
                    self,
                    name.span,
                    "`{}` is allocatable or a pointer, so it cannot be selected from an array",
                    name.text
                );
            }
            let ty = object.ty;
            let rank = part.rank.max(object.shape.rank());
            self.complete_type(ty);
            part =
                self.build(ty, rank, span, ExprKind::Component { base: Box::new(part), index })?;
            id = self.parent_type(id).unwrap_or(id);
        }
        Ok(part)
    }

    pub(super) fn check_one_ranked_part(&self, part: Expr) -> Res<Expr> {
        let is_array =
            self.program.whole_object(&part).is_some_and(|object| object.shape.rank() > 0);
        if is_array && part.base().is_some_and(|parent| parent.rank > 0) {
            bail!(self, part.span, "only one part of a designator can be an array");
        }
        Ok(part)
    }
}
