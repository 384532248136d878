//! Designators, calls and the other expressions.

use super::{Sense, Walker};
use crate::program::{DerivedId, ProcedureId, Type};
use crate::service::identity::homeless;
use crate::service::{Container, Usage};
use ferrotran_source::Span;
use ferrotran_syntax::ast::*;

impl<'a> Walker<'a> {
    pub(super) fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        for expr in exprs {
            self.expr(expr);
        }
    }

    /// Gives the sense of a designator's last name.
    pub(super) fn expr(&mut self, expr: &'a Expr) -> Option<Sense> {
        use ExprKind::*;
        match &expr.kind {
            Name(name) => return Some(self.name(name)),
            Component { base, name } => {
                let parent = self.expr(base);
                return Some(self.component(parent, name));
            }
            Apply { base, args } => return self.application(base, args, expr.span),
            Coindex { base, args } => {
                args.iter().for_each(|arg| self.arg_value(&arg.value));
                return self.expr(base);
            }
            Integer { kind, .. }
            | Real { kind, .. }
            | Logical { kind, .. }
            | String { kind, .. } => self.exprs(kind.as_deref()),
            Hollerith(_) | Boz(_) => {}
            Conditional { arms, otherwise } => {
                for (condition, value) in arms {
                    self.exprs([condition].into_iter().chain(value));
                }
                self.exprs(otherwise.as_deref());
            }
            Array { type_spec, items } => {
                type_spec.iter().for_each(|spec| self.type_spec(spec));
                self.exprs(items);
            }
            ImpliedDo(implied) => {
                implied.type_spec.iter().for_each(|spec| self.type_spec(spec));
                self.exprs(&implied.items);
                self.bounds(&implied.control);
            }
            Paren(operand) => self.exprs([&**operand]),
            Complex(real, imaginary) => self.exprs([&**real, imaginary]),
            Unary { operand, .. } => {
                self.expr(operand);
                self.operation(expr.span);
            }
            Binary { left, right, .. } => {
                self.exprs([&**left, right]);
                self.operation(expr.span);
            }
            DefinedUnary { op, operand } => {
                self.expr(operand);
                self.defined_operator(op, expr.span);
            }
            DefinedBinary { op, left, right } => {
                self.exprs([&**left, right]);
                self.defined_operator(op, expr.span);
            }
        }
        None
    }

    fn component(&mut self, parent: Option<Sense>, name: &Name) -> Sense {
        let ty = parent.and_then(|parent| parent.ty).and_then(Type::derived);
        let sense = self.member(ty, name);
        if let Some(mention) = self.index.mentions.last_mut() {
            mention.parent = parent.map(|parent| parent.symbol);
        }
        sense
    }

    /// Records a component or binding of a type, if that is known.
    pub(super) fn member(&mut self, ty: Option<DerivedId>, name: &Name) -> Sense {
        let Some(member) = ty.and_then(|id| self.names.member(id, &name.text)) else {
            return Sense::of(
                self.mention_key(homeless(Container::Unknown, &name.text), name.span),
            );
        };
        let symbol = self.mention_key(member.key, name.span);
        let is_callable = member.ty.is_none() || member.interface.is_some();
        Sense { ty: member.ty, interface: member.interface, is_callable, ..Sense::of(symbol) }
    }

    /// `base(args)`, which analysis knows by the span `whole` if it is a call.
    pub(super) fn application(
        &mut self,
        base: &'a Expr,
        args: &'a [Arg],
        whole: Span,
    ) -> Option<Sense> {
        let sense = self.expr(base);
        let mut interface = sense.and_then(|sense| sense.interface);
        let call = self.names.state().calls.get(&whole).copied();
        let is_named = matches!(base.kind, ExprKind::Name(_) | ExprKind::Component { .. });
        if is_named
            && (call.is_some() || sense.is_some_and(|sense| sense.is_callable))
            && let Some(mention) = self.index.mentions.last_mut()
        {
            mention.usage = Usage::Called;
            let (place, named) = (mention.place, mention.symbol);
            interface = call.map(|call| call.interface).or(interface);
            if let Some(specific) = self.specific_called(whole).filter(|&called| called != named) {
                self.record(specific, place, Usage::Reached);
            }
        }
        let derived = sense.and_then(|sense| sense.derived).filter(|_| call.is_none());
        self.args(args, interface, derived);
        sense
    }

    fn specific_called(&mut self, span: Span) -> Option<u32> {
        let call = *self.names.state().calls.get(&span).filter(|call| !call.is_through_variable)?;
        let key = self.names.procedure(call.interface)?;
        Some(self.number(key))
    }

    /// An operation or assignment, which may be a defined one.
    pub(super) fn operation(&mut self, span: Span) {
        if let Some(specific) = self.specific_called(span) {
            self.record(specific, span, Usage::Reached);
        }
    }

    fn defined_operator(&mut self, op: &Name, whole: Span) {
        let name = crate::meaning::generic_name(&GenericKind::DefinedOperator(op.text.clone()));
        if let Some(key) = self.names.find(self.at.scope, &name) {
            self.mention_key(key, op.span);
        }
        if let Some(specific) = self.specific_called(whole) {
            self.record(specific, op.span, Usage::Reached);
        }
    }

    /// Keywords name the components of `derived`, or else the dummies of `interface`.
    pub(super) fn args(
        &mut self,
        args: &'a [Arg],
        interface: Option<ProcedureId>,
        derived: Option<DerivedId>,
    ) {
        for arg in args {
            match &arg.keyword {
                Some(keyword) if derived.is_some() => _ = self.member(derived, keyword),
                Some(keyword) => self.dummy(interface, keyword),
                None => {}
            }
            self.arg_value(&arg.value);
        }
    }

    pub(super) fn dummy(&mut self, interface: Option<ProcedureId>, name: &Name) {
        let key = interface.and_then(|id| self.names.dummy(id, &name.text));
        let has_no_source = key.as_ref().is_some_and(|key| key.home.is_none());
        let key = key.unwrap_or_else(|| homeless(Container::Unknown, &name.text));
        let symbol = self.mention_key(key, name.span);
        if let (Some(id), true) = (interface, has_no_source) {
            self.describe(symbol, |analyser| {
                let program = &analyser.program;
                let mut dummies = program.procedures[id].dummy_ids();
                let dummy = dummies.find(|&dummy| program.variables[dummy].name == name.text)?;
                Some(analyser.variable_declaration(dummy))
            });
        }
    }

    pub(super) fn arg_value(&mut self, value: &'a ArgValue) {
        use ArgValue::*;
        match value {
            Expr(value) | RangeToStar(value) | ByValue(value) | ByReference(value) => {
                self.exprs([value])
            }
            Range(range) => {
                self.exprs([&range.lower, &range.upper, &range.stride].into_iter().flatten())
            }
            Multiple(value) => self.arg_value(value),
            Star | AlternateReturn(_) => {}
        }
    }
}
