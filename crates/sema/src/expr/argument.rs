//! The association of actual arguments with dummy arguments.

use super::call::Callee;
use crate::analyser::describe_rank;
use crate::prelude::*;
use ast::ArgValue;

/// An actual argument or an operand.
#[derive(Clone)]
pub(crate) struct Actual<'a> {
    pub keyword: Option<&'a ast::Name>,
    pub value: Expr,
    pub form: Form,
}

/// How an argument was written, where its value does not tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    Boz(u128),
    Hollerith,
    ByValue,
    ByAddress,
    AlternateReturn(ast::Label),
    /// The object of a call through it, which comes first but is for the dummy at this position.
    Passed(usize),
    /// It holds the place of an optional argument that is not given.
    Absent,
}

impl Form {
    pub fn of(expr: &ast::Expr) -> Form {
        match expr.kind {
            ast::ExprKind::Boz(bits) => Form::Boz(bits),
            ast::ExprKind::Hollerith(_) => Form::Hollerith,
            _ => Form::Plain,
        }
    }

    pub fn is_typeless(self) -> bool {
        matches!(self, Form::Boz(_) | Form::Hollerith)
    }
}

impl From<Expr> for Actual<'_> {
    fn from(value: Expr) -> Self {
        Actual { keyword: None, value, form: Form::Plain }
    }
}

/// For each dummy, given by its keyword and whether it is optional, the position of its actual.
pub(crate) fn associate(
    procedure: &str,
    dummies: &[(&str, bool)],
    actuals: &[Actual],
    span: Span,
) -> Result<Vec<Option<usize>>, Diagnostic> {
    let mut positions = vec![None; dummies.len()];
    let mut had_keyword = false;
    let passed = actuals
        .first()
        .and_then(|first| if let Form::Passed(at) = first.form { Some(at) } else { None });
    for (position, actual) in actuals.iter().enumerate() {
        let refuse = |message: String| {
            Err(Diagnostic::error(
                actual.keyword.map_or(actual.value.span, |name| name.span),
                message,
            ))
        };
        let dummy = match actual.keyword {
            Some(keyword) => match dummies.iter().position(|dummy| dummy.0 == keyword.text) {
                Some(dummy) => dummy,
                None => {
                    let message = format!("`{procedure}` has no argument named `{}`", keyword.text);
                    let known = dummies.iter().map(|dummy| dummy.0);
                    return Err(
                        Diagnostic::error(keyword.span, message).suggesting(&keyword.text, known)
                    );
                }
            },
            None if had_keyword => {
                return refuse("this argument needs a keyword, as an earlier one has".into());
            }
            None if position >= dummies.len() => {
                return refuse(format!("too many arguments: `{procedure}` has {}", dummies.len()));
            }
            None => match passed {
                Some(passed) if position == 0 => passed,
                Some(passed) if position <= passed => position - 1,
                _ => position,
            },
        };
        had_keyword |= actual.keyword.is_some();
        if positions[dummy].replace(position).is_some() {
            return refuse(format!("the argument `{}` is given twice", dummies[dummy].0));
        }
    }
    match dummies.iter().zip(&positions).find(|(dummy, position)| !dummy.1 && position.is_none()) {
        Some((missing, _)) => Err(Diagnostic::error(
            span,
            format!("the argument `{}` of `{procedure}` is missing", missing.0),
        )),
        None => Ok(positions),
    }
}

fn is_untyped_null(value: &Expr) -> bool {
    matches!(value, Expr { kind: ExprKind::Null, ty: Type::Assumed, .. })
}

impl<'a> Analyser<'a> {
    pub fn actuals(&mut self, args: &'a [ast::Arg]) -> Res<Vec<Actual<'a>>> {
        self.each(args, |this, arg| {
            let (value, form) = match &arg.value {
                ArgValue::Expr(value) => (this.any_expr(value)?, Form::of(value)),
                ArgValue::ByValue(value) => (this.expr(value)?, Form::ByValue),
                ArgValue::ByReference(value) => (this.any_expr(value)?, Form::ByAddress),
                ArgValue::AlternateReturn(label) => {
                    (this.integer(0, arg.span), Form::AlternateReturn(*label))
                }
                _ => bail!(
                    this,
                    arg.span,
                    "this is a subscript, but what it follows is not an array"
                ),
            };
            if matches!(form, Form::ByValue | Form::ByAddress) {
                this.require_extension(value.span, "%VAL or %REF");
            }
            if form == Form::ByValue && (value.rank > 0 || matches!(value.ty, Type::Character(_))) {
                bail!(this, value.span, "%VAL needs a scalar that is not a string");
            }
            Ok(Actual { keyword: arg.keyword.as_ref(), value, form })
        })
    }

    pub fn positions(
        &self,
        procedure: &Procedure,
        actuals: &[Actual],
        span: Span,
    ) -> Result<Vec<Option<usize>>, Diagnostic> {
        let dummy = |dummy: &Dummy| match dummy.variable().map(|id| &self.program.variables[id]) {
            Some(variable) => (variable.name.as_str(), variable.passing().optional),
            None => ("*", false),
        };
        associate(
            &procedure.name,
            &procedure.dummies.iter().flatten().map(dummy).collect::<Vec<_>>(),
            actuals,
            span,
        )
    }

    /// Whether a specific procedure of a generic interface takes these arguments.
    pub fn accepts(&self, id: ProcedureId, actuals: &[Actual], elementally: bool) -> bool {
        let procedure = &self.program.procedures[id];
        let (Some(dummies), Ok(positions)) =
            (&procedure.dummies, self.positions(procedure, actuals, Span::default()))
        else {
            return false;
        };
        let matches = |(dummy, position): (&Dummy, Option<usize>)| {
            let Some(actual) = position.map(|position| &actuals[position]) else { return true };
            let is_label = matches!(actual.form, Form::AlternateReturn(_));
            let Some(id) = dummy.variable().filter(|_| !is_label) else {
                return is_label && dummy.variable().is_none();
            };
            let object = &self.program.variables[id].object;
            let value = &actual.value;
            let unchecked = self.variable_facts[id].unchecked;
            let has_rank = elementally
                || unchecked.rank
                || matches!(object.shape, Shape::AssumedRank)
                || object.shape.rank() == value.rank && !self.program.is_assumed_rank(value)
                || object.ty == Type::Assumed && object.shape.is_assumed_size();
            let has_indirection = match object.indirection {
                Indirection::Direct => true,
                Indirection::Pointer => {
                    self.indirection(value) != Indirection::Allocatable || self.is_target(value)
                }
                Indirection::Allocatable => {
                    self.indirection(value) == Indirection::Allocatable
                        || matches!(value.kind, ExprKind::Null)
                }
            };
            is_untyped_null(value)
                || has_rank
                    && has_indirection
                    && (unchecked.excuses(object.ty, value.ty)
                        || self.takes_type(object.ty, value.ty))
        };
        (procedure.elemental || !elementally) && dummies.iter().zip(positions).all(matches)
    }

    /// Whether a dummy or pointer of one type can be associated with something of another.
    pub fn takes_type(&self, dummy: Type, actual: Type) -> bool {
        let (Type::Procedure(dummy), Type::Procedure(actual)) = (dummy, actual) else {
            return match dummy {
                Type::Assumed | Type::Unlimited => !matches!(actual, Type::Procedure(_)),
                Type::Class(id) => actual
                    .derived()
                    .is_some_and(|own| self.program.lineage(own).any(|ancestor| ancestor == id)),
                _ => self.same_type(dummy, actual.declared()),
            };
        };
        let dummy = &self.program.procedures[dummy];
        let actual = &self.program.procedures[actual];
        let result =
            |procedure: &Procedure| procedure.result.map(|id| &self.program.variables[id].object);
        match (result(dummy), result(actual)) {
            (Some(a), Some(b)) => self.same_type(a.ty, b.ty) && a.shape.rank() == b.shape.rank(),
            (Some(_), None) => actual.dummies.is_none(),
            (None, Some(_)) => dummy.dummies.is_none(),
            (None, None) => true,
        }
    }

    /// The call, its rank if it is elemental, and the labels of its alternate returns.
    pub fn call(
        &mut self,
        callee: Callee,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<(Call, u8, Vec<ast::Label>)> {
        self.note_call(&callee, span);
        let Callee { mut interface, through } = callee;
        let mut on_device = None;
        if through.is_none() {
            (interface, on_device) = self.variants_of(interface);
        }
        self.complete_procedure_arguments(&actuals)?;
        if through.is_none() {
            self.need_body(interface);
        }
        let mut arguments = Vec::new();
        let mut labels = Vec::new();
        let procedure = &self.program.procedures[interface];
        let Some(dummies) = &procedure.dummies else {
            for actual in actuals {
                match actual.form {
                    Form::AlternateReturn(label) => labels.push(label),
                    _ => arguments.push(self.unchecked_argument(&procedure.name, actual)?),
                }
            }
            let call = Call { interface, through, on_device, arguments };
            self.note_implicit_call(&call, span);
            return Ok((call, 0, labels));
        };
        let positions =
            self.positions(procedure, &actuals, span).map_err(|error| self.report(error))?;
        let mut actuals: Vec<_> = actuals.into_iter().map(Some).collect();
        let mut checked = Vec::new();
        for (dummy, position) in dummies.iter().zip(positions) {
            match (dummy, position.and_then(|position| actuals[position].take())) {
                (_, None) => checked.push(Ok(Argument::Absent)),
                (
                    Dummy::AlternateReturn,
                    Some(Actual { form: Form::AlternateReturn(label), .. }),
                ) => labels.push(label),
                (Dummy::AlternateReturn, Some(actual)) => {
                    bail!(self, actual.value.span, "this argument must be a label, as in `*10`")
                }
                (&Dummy::Variable(dummy), Some(actual)) => {
                    checked.push(self.checked_argument(procedure, dummy, actual))
                }
            }
        }
        let arguments = checked.into_iter().collect::<Res<Vec<_>>>()?;
        let rank = match procedure.result {
            _ if !procedure.elemental => 0,
            Some(_) => self.conform(arguments.iter().filter_map(Argument::expr))?,
            None => self.elemental_rank(dummies, &arguments)?,
        };
        Ok((Call { interface, through, on_device, arguments }, rank, labels))
    }

    pub(super) fn complete_procedure_arguments(&mut self, actuals: &[Actual]) -> Res<()> {
        for actual in actuals {
            if let Type::Procedure(id) = actual.value.ty {
                self.complete_procedure(id)?;
            }
        }
        Ok(())
    }

    fn elemental_rank(&self, dummies: &[Dummy], arguments: &[Argument]) -> Res<u8> {
        let rank = self.conform(arguments.iter().filter_map(Argument::expr))?;
        for (id, argument) in dummies.iter().filter_map(|dummy| dummy.variable()).zip(arguments) {
            let is_written = self.program.variables[id].passing().intent.is_written();
            if let Some(scalar) = argument.expr().filter(|value| is_written && value.rank < rank) {
                bail!(
                    self,
                    scalar.span,
                    "this argument is written to, so it must be an array, as another argument is"
                );
            }
        }
        Ok(rank)
    }

    fn unchecked_argument(&self, procedure: &str, actual: Actual) -> Res<Argument> {
        let Actual { keyword, value, form } = actual;
        if form == Form::Absent
            || keyword.is_some()
            || is_untyped_null(&value)
            || self.program.is_assumed_rank(&value)
        {
            bail!(
                self,
                keyword.map_or(value.span, |name| name.span),
                "this argument needs an explicit interface for `{procedure}`"
            );
        }
        Ok(match form {
            Form::ByValue => Argument::ByValue(value),
            Form::ByAddress | Form::Hollerith => Argument::ByAddress(value),
            _ => Argument::Given(value),
        })
    }

    fn checked_argument(
        &self,
        procedure: &Procedure,
        dummy: VariableId,
        actual: Actual,
    ) -> Res<Argument> {
        let variable @ Variable { name, object, .. } = &self.program.variables[dummy];
        let passing = variable.passing();
        let form = actual.form;
        let span = actual.value.span;
        let refuse = |need: String| {
            let message = format!("the argument `{name}` of `{}` must be {need}", procedure.name);
            let error = Diagnostic::error(span, message);
            Err(self.report(error.with_label(variable.span, "declared here")))
        };
        match form {
            Form::AlternateReturn(_) => return refuse("data, not a label".into()),
            Form::Absent if passing.optional => return Ok(Argument::Absent),
            Form::Absent => return refuse("present".into()),
            Form::ByValue if !passing.value => return Ok(Argument::ByValue(actual.value)),
            Form::Hollerith if object.shape.is_assumed_size() && object.length.is_none() => {
                return Ok(Argument::ByAddress(actual.value));
            }
            _ => {}
        }
        let mut value = self.give_type(actual, object.ty)?;
        if matches!(value.kind, ExprKind::Null) {
            return match object.indirection {
                Indirection::Direct if passing.optional => Ok(Argument::Absent),
                Indirection::Direct => refuse("more than a null pointer".into()),
                _ if matches!(object.shape, Shape::AssumedRank) => {
                    Ok(Argument::Given(Expr { ty: object.ty, ..value }))
                }
                _ => {
                    Ok(Argument::Given(Expr { ty: object.ty, rank: object.shape.rank(), ..value }))
                }
            };
        }
        // A dummy of a procedure whose body is still to come may yet prove to be a procedure.
        if matches!(value.ty, Type::Procedure(_)) && self.variable_facts[dummy].undecided {
            return Ok(Argument::Given(value));
        }
        let unchecked = self.variable_facts[dummy].unchecked;
        if unchecked.excuses(object.ty, value.ty) {
            if passing.value
                && matches!((object.ty, value.ty), (Type::Integer(_), Type::Integer(_)))
            {
                value = self.convert(value, object.ty)?;
            }
        } else if !self.takes_type(object.ty, value.ty) {
            return match (object.ty, value.ty) {
                (Type::Procedure(_), Type::Procedure(_)) => {
                    refuse("a procedure with another result".into())
                }
                _ => {
                    refuse(format!("{}, not {}", self.describe(object.ty), self.describe(value.ty)))
                }
            };
        } else if object.ty.is_polymorphic() || value.ty.is_polymorphic() {
            let may_change = object.indirection == Indirection::Allocatable
                || object.indirection == Indirection::Pointer && passing.intent != Intent::In;
            // A dummy that is only read may have an ancestor's type.
            let is_read = passing.intent == Intent::In
                && object.ty.is_polymorphic() == value.ty.is_polymorphic();
            if may_change && !is_read && object.ty != value.ty {
                let wanted = self.describe(object.ty);
                let given = self.describe(value.ty);
                return refuse(format!("{wanted}, not {given}, as it is allocatable or a pointer"));
            } else if object.ty == Type::Unlimited && value.ty == Type::Assumed {
                return refuse("of a known type".into());
            }
        } else if let Type::Derived(_) = object.ty {
            value.ty = object.ty;
        }
        let takes_any_rank =
            unchecked.rank && matches!(object.shape, Shape::Scalar | Shape::Explicit(_));
        if let Some(need) = self.rank_mismatch(object, &value, procedure.elemental)
            && !takes_any_rank
        {
            return refuse(need);
        }
        if passing.value {
            self.fetch_within(&mut value);
        } else if self.memory_distance(procedure, dummy, &value).is_none() {
            return refuse(self.memory_needed(procedure, dummy, &value));
        }
        let is_written = passing.intent.is_written();
        let is_procedure = matches!(value.ty, Type::Procedure(_));
        match (object.indirection, self.indirection(&value)) {
            (Indirection::Pointer, Indirection::Pointer)
            | (Indirection::Allocatable, Indirection::Allocatable)
                if is_written =>
            {
                self.check_associable(&value)?
            }
            (Indirection::Pointer, Indirection::Pointer)
            | (Indirection::Allocatable, Indirection::Allocatable) => {}
            (Indirection::Pointer, _)
                if passing.intent == Intent::In && (is_procedure || self.is_target(&value)) => {}
            (Indirection::Pointer, _) => return refuse("a pointer".into()),
            (Indirection::Allocatable, _) => return refuse("allocatable".into()),
            _ if is_written && !procedure.elemental && self.has_vector_subscript(&value) => {
                return refuse("without a vector subscript, as it is written to".into());
            }
            _ if is_written && !passing.value => self.check_definable(&value)?,
            _ => {}
        }
        Ok(Argument::Given(value))
    }

    /// What an actual argument should have been, if its rank does not suit the dummy.
    fn rank_mismatch(&self, dummy: &Object, value: &Expr, is_elemental: bool) -> Option<String> {
        let is_suitable = match dummy.shape {
            Shape::AssumedRank => true,
            _ if self.program.is_assumed_rank(value) => return Some("of known rank".into()),
            // Sequence association.
            Shape::Explicit(_) => {
                value.rank > 0
                    || matches!(value.kind, ExprKind::Subscript { .. })
                    || matches!(dummy.ty, Type::Character(_) | Type::Assumed)
            }
            _ if self.program.is_assumed_size(value) => return Some("of known size".into()),
            _ => is_elemental || value.rank == dummy.shape.rank(),
        };
        (!is_suitable).then(|| {
            format!("{}, not {}", describe_rank(dummy.shape.rank()), describe_rank(value.rank))
        })
    }
}
