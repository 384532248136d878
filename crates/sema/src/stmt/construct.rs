//! IF, DO, SELECT CASE, BLOCK and ASSOCIATE.

use super::flow::ConstructKind;
use crate::constant::wrap;
use crate::fold::compare;
use crate::prelude::*;
use std::cmp::Ordering;

/// The limits of a loop whose variable is still to be made.
pub(crate) struct Limits {
    pub start: Expr,
    pub end: Expr,
    pub step: Option<Expr>,
}

impl Limits {
    pub fn of(self, variable: VariableId) -> LoopControl {
        LoopControl { variable, start: self.start, end: self.end, step: self.step }
    }
}

type CaseRange = (Option<Expr>, Option<Expr>);

impl<'a> Analyser<'a> {
    pub(super) fn if_construct(
        &mut self,
        name: &'a Option<ast::Name>,
        branches: &'a [ast::IfBranch],
        otherwise: &'a [ast::Stmt],
    ) -> Res<StmtKind> {
        let (id, (arms, otherwise)) = self.in_construct(name, ConstructKind::Choice, |this| {
            let arms = this.each(branches, |this, branch| {
                let condition = this.scalar_logical(&branch.condition, "a condition");
                let body = this.block(&branch.body);
                Ok((condition?, body))
            });
            (arms, this.block(otherwise))
        });
        Ok(StmtKind::If { id, arms: arms?, otherwise })
    }

    /// An IF construct of the compiler's own.
    pub fn either(&mut self, condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>) -> StmtKind {
        let id = self.new_construct_id();
        StmtKind::If { id, arms: vec![(condition, then)], otherwise }
    }

    pub fn do_construct(&mut self, construct: &'a ast::Do) -> Res<StmtKind> {
        let finish = |this: &mut Self, kind: Res<LoopKind>| {
            let open = match (&construct.control, &kind) {
                (ast::LoopControl::Concurrent { .. }, _) => ConstructKind::Concurrent,
                (_, Ok(LoopKind::Counted(control))) => ConstructKind::Loop(Some(control.variable)),
                _ => ConstructKind::Loop(None),
            };
            let (id, body) =
                this.in_construct(&construct.name, open, |this| this.block(&construct.body));
            let mut kind = kind?;
            if let LoopKind::Concurrent(header) = &mut kind {
                super::loop_order::order_by_memory(
                    &mut header.indices,
                    header.mask.as_ref(),
                    &body,
                );
            }
            Ok(StmtKind::Do(Box::new(Loop { id, kind, body, entered_from_outside: false })))
        };
        let kind = match &construct.control {
            ast::LoopControl::Forever => Ok(LoopKind::Forever),
            ast::LoopControl::While(condition) => {
                self.scalar_logical(condition, "a condition").map(LoopKind::While)
            }
            ast::LoopControl::Counted(bounds) => self.loop_control(bounds).map(LoopKind::Counted),
            ast::LoopControl::Concurrent { header, locality } => {
                return self.in_construct_scope(|this| {
                    let kind = this.concurrent(header, locality).map(LoopKind::Concurrent);
                    let done = finish(this, kind)?;
                    if let StmtKind::Do(repeated) = &done {
                        this.check_default_none(repeated, locality);
                    }
                    Ok(done)
                });
            }
        };
        finish(self, kind)
    }

    /// The control of a loop whose variable is an ordinary one.
    pub(super) fn loop_control(&mut self, bounds: &'a ast::LoopBounds) -> Res<LoopControl> {
        let variable = self.name(&bounds.variable)?;
        let Expr {
            kind: ExprKind::Variable(id),
            ty: Type::Integer(_) | Type::Real(_),
            rank: 0,
            ..
        } = variable
        else {
            bail!(self, variable.span, "a DO variable must be an integer or real scalar variable");
        };
        self.check_definable(&variable)?;
        Ok(self.limits(bounds, variable.ty)?.of(id))
    }

    pub fn limits(&mut self, bounds: &'a ast::LoopBounds, ty: Type) -> Res<Limits> {
        let mut limit = |limit: &'a ast::Expr| match self.expr(limit)? {
            value @ Expr { ty: Type::Integer(_) | Type::Real(_), rank: 0, .. } => {
                self.convert(value, ty)
            }
            value => bail!(
                self,
                value.span,
                "a limit of a loop must be a scalar number, not {}",
                self.describe_value(&value)
            ),
        };
        let start = limit(&bounds.start);
        let end = limit(&bounds.end);
        let step = bounds.step.as_ref().map(limit).transpose()?;
        if let Some(step) = step.as_ref().filter(|step| step.as_integer() == Some(0)) {
            bail!(self, step.span, "the step of a loop must not be zero");
        }
        Ok(Limits { start: start?, end: end?, step })
    }

    /// The type and limits of an index that exists only within its construct.
    pub fn index_control(
        &mut self,
        type_spec: Option<&'a ast::TypeSpec>,
        bounds: &'a ast::LoopBounds,
    ) -> Res<(Object, Limits)> {
        let name = &bounds.variable;
        let (ty, _) = match type_spec {
            Some(spec) => self.type_spec(spec)?,
            None => self.type_of_name(name)?,
        };
        if !matches!(ty, Type::Integer(_)) {
            bail!(
                self,
                name.span,
                "the index `{}` must be an integer, not {}",
                name.text,
                self.describe(ty)
            );
        }
        Ok((Object::scalar((ty, None)), self.limits(bounds, ty)?))
    }

    pub fn bind_index(&mut self, name: &ast::Name, object: Object) -> VariableId {
        let id = self.bind_name(name, object);
        self.variable_facts[id].read_only = Some("the index of a loop");
        id
    }

    pub(super) fn select_case(
        &mut self,
        name: &'a Option<ast::Name>,
        selector: &'a ast::Expr,
        cases: &'a [ast::Case],
    ) -> Res<StmtKind> {
        let written = self.expr(selector);
        let declared = written.as_ref().map(|selector| selector.ty).map_err(|&reported| reported);
        let selector =
            written.and_then(|it| self.as_ordinal(it)).and_then(|selector| match selector {
                Expr {
                    ty: Type::Integer(_) | Type::Logical(_) | Type::Character(_),
                    rank: 0,
                    ..
                } => Ok(selector),
                _ => bail!(
                    self,
                    selector.span,
                    "SELECT CASE needs an integer, logical or character scalar, not {}",
                    self.describe_value(&selector)
                ),
            });
        let (id, bodies) = self.in_construct(name, ConstructKind::Choice, |this| {
            cases.iter().map(|case| this.block(&case.body)).collect::<Vec<_>>()
        });
        let selector = selector?;
        let mut default = None;
        let cases =
            self.each(cases.iter().zip(bodies), |this, (case, body)| match &case.values {
                Some(values) => {
                    let ranges = this.each(values, |this, value| {
                        this.case_range(value, declared?, selector.ty)
                    })?;
                    Ok(Some(Case { ranges: ranges.into_iter().flatten().collect(), body }))
                }
                None if default.replace(body).is_some() => {
                    bail!(this, case.span, "there is already a CASE DEFAULT")
                }
                None => Ok(None),
            })?;
        let cases: Vec<_> = cases.into_iter().flatten().collect();
        self.check_disjoint(cases.iter().flat_map(|case| &case.ranges).collect())?;
        Ok(StmtKind::Select { id, selector, cases, default: default.unwrap_or_default() })
    }

    /// `None` if no value of the selector's type is in the range. For an enumeration, `ty` is the
    /// integer of the `declared` type.
    fn case_range(
        &mut self,
        value: &'a ast::CaseValue,
        declared: Type,
        ty: Type,
    ) -> Res<Option<CaseRange>> {
        let (low, high) = match value {
            ast::CaseValue::Single(value) => (Some(value), Some(value)),
            ast::CaseValue::Range(low, high) => (low.as_ref(), high.as_ref()),
        };
        let mut is_empty = false;
        let mut end = |end: Option<&'a ast::Expr>, is_low: bool| {
            let Some(end) = end else { return Ok(None) };
            let end = self.constant_expr(end)?;
            let fits = match declared.category() {
                Some(category) => end.ty.category() == Some(category),
                None => end.ty == declared || self.takes_integer(declared, end.ty),
            };
            if !fits || end.rank > 0 {
                bail!(
                    self,
                    end.span,
                    "this is {}, but the selector is {}",
                    self.describe_value(&end),
                    self.describe(declared)
                );
            }
            let end = self.as_ordinal(end)?;
            if let Some(beyond) = end.as_integer().filter(|&value| wrap(value, ty.kind()) != value)
            {
                is_empty |= (beyond > 0) == is_low;
                return Ok(None);
            }
            self.convert(end, ty).map(Some)
        };
        let range = (end(low, true)?, end(high, false)?);
        Ok((!is_empty && order(&range.0, &range.1) != Some(Ordering::Greater)).then_some(range))
    }

    fn check_disjoint(&self, mut ranges: Vec<&CaseRange>) -> Res<()> {
        ranges.sort_by(|a, b| order(&a.0, &b.0).unwrap_or(a.0.is_some().cmp(&b.0.is_some())));
        let span = |range: &CaseRange| {
            range.0.as_ref().or(range.1.as_ref()).map_or(Span::default(), |end| end.span)
        };
        match ranges.windows(2).find(|pair| order(&pair[0].1, &pair[1].0) != Some(Ordering::Less)) {
            Some(pair) => {
                let first = span(pair[0]).min(span(pair[1]));
                let second = span(pair[0]).max(span(pair[1]));
                Err(self.report(
                    Diagnostic::error(second, "this case overlaps another")
                        .with_label(first, "the other"),
                ))
            }
            None => Ok(()),
        }
    }

    /// A BLOCK that declares nothing.
    pub fn scoped_block(&mut self, name: &'a Option<ast::Name>, body: &'a [ast::Stmt]) -> StmtKind {
        let (id, body) = self.in_construct(name, ConstructKind::Scoped, |this| this.block(body));
        StmtKind::Block { id, variables: Vec::new(), body }
    }

    /// A DO construct of the compiler's own.
    pub fn counted_loop(&mut self, control: LoopControl, body: Vec<Stmt>, span: Span) -> Stmt {
        let id = self.new_construct_id();
        let kind = LoopKind::Counted(control);
        let repeated = Loop { id, kind, body, entered_from_outside: false };
        Stmt { kind: StmtKind::Do(Box::new(repeated)), span }
    }

    pub(super) fn block_construct(
        &mut self,
        name: &'a Option<ast::Name>,
        body: &'a ast::Block,
    ) -> StmtKind {
        let scope = self.new_scope(ScopeKind::Block, self.scope);
        let (id, (body, variables)) = self.in_construct(name, ConstructKind::Scoped, |this| {
            this.within(scope, |this| {
                this.collect(body);
                this.resolve_all();
                let statements = this.block(body);
                let variables = this.assign_storage();
                (this.with_initialisation(&variables, statements), variables)
            })
        });
        StmtKind::Block { id, variables, body }
    }

    pub(super) fn associate_construct(
        &mut self,
        name: &'a Option<ast::Name>,
        associations: &'a [(ast::Name, ast::Expr)],
        body: &'a [ast::Stmt],
    ) -> Res<StmtKind> {
        let selectors: Vec<_> =
            associations.iter().map(|(_, selector)| self.expr(selector)).collect();
        self.in_construct_scope(|this| {
            let bindings =
                this.each(associations.iter().zip(selectors), |this, ((name, _), selector)| {
                    let selector =
                        selector.inspect_err(|_| this.current().define(name, Err(Reported)))?;
                    Ok((this.associate_name(name, &selector), selector))
                });
            let (id, body) =
                this.in_construct(name, ConstructKind::Scoped, |this| this.block(body));
            Ok(StmtKind::Associate { id, bindings: bindings?, body })
        })
    }

    /// The variable that an associate name is a part of, or else the variable itself.
    pub fn selected_by(&self, id: VariableId) -> VariableId {
        self.variable_facts[id].selected.unwrap_or(id)
    }

    /// Its bounds are the selector's, so its shape is `Deferred` although it is no pointer.
    pub(super) fn associate_name(&mut self, name: &ast::Name, selector: &Expr) -> VariableId {
        let length = matches!(selector.ty, Type::Character(_)).then(|| {
            self.program.constant_length(selector).map_or(Length::Assumed, Length::Constant)
        });
        let shape = if selector.rank > 0 { Shape::Deferred(selector.rank) } else { Shape::Scalar };
        let memory = self.program.memory_of(selector);
        let id =
            self.bind_name(name, Object { shape, memory, ..Object::scalar((selector.ty, length)) });
        self.note_associate_name(name, selector.span, id);
        let root = selector.root_variable();
        let is_target = self.is_target(selector);
        self.program.variables[id].target = is_target;
        let cobounds =
            if self.corank_of(selector) > 0 { self.cobounds(selector) } else { Vec::new() };
        self.program.variables[id].object.corank = (cobounds.len() / 2) as u8;
        self.variable_facts[id].cobounds = cobounds;
        self.variable_facts[id].selected = root.map(|root| self.selected_by(root));
        self.program.variables[id].volatile =
            root.is_some_and(|root| self.program.variables[root].volatile);
        if root.is_none() && !is_target || self.has_vector_subscript(selector) {
            self.variable_facts[id].read_only = Some("associated with an expression");
        } else if !self.is_through_pointer(selector) {
            self.variable_facts[id].read_only = root.and_then(|root| self.why_read_only(root));
        }
        id
    }
}

/// `None` if either is missing.
fn order(first: &Option<Expr>, second: &Option<Expr>) -> Option<Ordering> {
    compare(first.as_ref()?.as_constant()?.element(0), second.as_ref()?.as_constant()?.element(0))
}
