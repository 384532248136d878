//! The names that a type definition takes from the scope around it.

use super::*;

#[derive(Default)]
struct Mentions<'a>(Vec<&'a Name>);

impl TypeDef {
    /// With repeats, and with those of its own parameters.
    pub fn mentions(&self) -> Vec<&Name> {
        let mut found = Mentions::default();
        found.attrs(&self.attrs);
        for Components { typing, attrs, entities } in &self.components {
            match typing {
                Typing::Data(spec) | Typing::Procedure(ProcedureInterface::Type(spec)) => {
                    found.type_spec(spec)
                }
                Typing::Procedure(ProcedureInterface::Name(name)) => found.0.push(name),
                Typing::Procedure(ProcedureInterface::None) | Typing::Union(_) => {}
            }
            found.attrs(attrs);
            for entity in entities {
                entity.shape.iter().for_each(|shape| found.shape(shape));
                found.length(&entity.length);
                if let Some(Initializer::Value(value) | Initializer::Pointer(value)) = &entity.init
                {
                    found.expr(value);
                }
            }
        }
        for binding in &self.bindings {
            match binding {
                Binding::Specific { name, interface, target, .. } => {
                    found.0.push(interface.as_ref().or(target.as_ref()).unwrap_or(name))
                }
                Binding::Final(name) => found.0.push(name),
                Binding::Generic(_) => {}
            }
        }
        found.0
    }
}

impl<'a> Mentions<'a> {
    fn attrs(&mut self, attrs: &'a [Attr]) {
        for attr in attrs {
            match &attr.kind {
                AttrKind::Extends(name) => self.0.push(name),
                AttrKind::Dimension(shape) => self.shape(shape),
                _ => {}
            }
        }
    }

    fn shape(&mut self, shape: &'a ArraySpec) {
        let dimensions = match shape {
            ArraySpec::Dimensions(dimensions) => dimensions,
            ArraySpec::Rank(rank) => return self.expr(rank),
            ArraySpec::AssumedRank => return,
        };
        for dimension in dimensions {
            self.all(&dimension.lower);
            if let UpperBound::Expr(upper) = &dimension.upper {
                self.expr(upper);
            }
        }
    }

    fn length(&mut self, length: &'a Option<Length>) {
        if let Some(Length::Expr(length)) = length {
            self.expr(length);
        }
    }

    fn type_spec(&mut self, spec: &'a TypeSpec) {
        use TypeSpecKind::*;
        match &spec.kind {
            Integer(kind) | Real(kind) | Complex(kind) | Logical(kind) => {
                if let Some(KindSelector::Kind(kind)) = kind {
                    self.expr(kind);
                }
            }
            Character { length, kind } => {
                self.length(length);
                self.all(kind);
            }
            Type { name, params } | Class { name, params } => {
                self.0.push(name);
                self.args(params);
            }
            Like { model, .. } => self.expr(model),
            DoublePrecision | DoubleComplex | AssumedType | Unlimited => {}
        }
    }

    fn args(&mut self, args: &'a [Arg]) {
        for arg in args {
            match &arg.value {
                ArgValue::Expr(value) => self.expr(value),
                ArgValue::Range(range) => {
                    self.all([&range.lower, &range.upper, &range.stride].into_iter().flatten())
                }
                _ => {}
            }
        }
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &'a Expr) {
        use ExprKind::*;
        match &expr.kind {
            Name(name) => self.0.push(name),
            Integer { kind, .. }
            | Real { kind, .. }
            | Logical { kind, .. }
            | String { kind, .. } => self.all(kind.as_deref()),
            Hollerith(_) | Boz(_) => {}
            Apply { base, args } | Coindex { base, args } => {
                self.expr(base);
                self.args(args);
            }
            Component { base: inner, .. }
            | Paren(inner)
            | Unary { operand: inner, .. }
            | DefinedUnary { operand: inner, .. } => self.expr(inner),
            Complex(left, right)
            | Binary { left, right, .. }
            | DefinedBinary { left, right, .. } => self.all([&**left, &**right]),
            Array { type_spec, items } => {
                type_spec.iter().for_each(|spec| self.type_spec(spec));
                self.all(items);
            }
            ImpliedDo(implied) => {
                let LoopBounds { variable, start, end, step } = &implied.control;
                self.0.push(variable);
                self.all(implied.items.iter().chain([start, end]).chain(step));
            }
            Conditional { arms, otherwise } => {
                arms.iter()
                    .for_each(|(condition, value)| self.all(value.iter().chain([condition])));
                self.all(otherwise.as_deref());
            }
        }
    }
}
