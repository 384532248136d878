//! The names of specification statements.

use super::Walker;
use crate::index::{Lookup, Weight, plain_name};
use ferrotran_syntax::ast::*;

impl<'a> Walker<'_, 'a> {
    fn variable_role(&mut self, attrs: &[Attr]) -> &'static str {
        let special = attrs.iter().find_map(|attr| match attr.kind {
            AttrKind::Parameter => Some("parameter"),
            AttrKind::External => Some("external procedure"),
            AttrKind::Intrinsic => Some("intrinsic procedure"),
            _ => None,
        });
        special.unwrap_or(if self.current().is_module { "module variable" } else { "local" })
    }

    fn interface(&mut self, interface: &'a ProcedureInterface) {
        match interface {
            ProcedureInterface::None => {}
            ProcedureInterface::Name(name) => self.names([name]),
            ProcedureInterface::Type(spec) => self.type_spec(spec),
        }
    }

    pub(super) fn spec(&mut self, spec: &'a Spec) {
        match spec {
            Spec::Use(statement) => {
                self.members([&statement.module]);
                self.current().uses.push(statement);
                for item in &statement.items {
                    self.generic_spec(&item.remote, Lookup::InModule(&statement.module.text));
                    item.local.iter().for_each(|local| self.generic_spec(local, Lookup::InScope));
                }
            }
            Spec::Import { names, .. } => self.names(names),
            Spec::ImplicitNone { .. } => {}
            Spec::Implicit(rules) => rules.iter().for_each(|rule| self.type_spec(&rule.type_spec)),
            Spec::Declaration { type_spec, attrs, entities } => {
                self.type_spec(type_spec);
                let role = self.variable_role(attrs);
                self.attributes(attrs);
                self.entities(entities, role, Some(Weight::Full));
            }
            Spec::Procedure { interface, attrs, entities } => {
                self.interface(interface);
                self.attributes(attrs);
                self.entities(entities, "procedure", Some(Weight::Full));
            }
            Spec::Attribute { attr, entities, common_blocks } => {
                let attrs = std::slice::from_ref(attr);
                let role = self.variable_role(attrs);
                if role.ends_with("procedure") {
                    self.current()
                        .roles
                        .extend(entities.iter().map(|it| (it.name.text.as_str(), role)));
                }
                self.attributes(attrs);
                self.entities(entities, role, Some(Weight::Attribute));
                self.members(common_blocks);
            }
            Spec::Access { items, .. } => {
                items.iter().for_each(|item| self.generic_spec(item, Lookup::InScope))
            }
            Spec::Parameter(values) => {
                values.iter().for_each(|it| self.declare_as(&it.0, "parameter", Weight::Full));
                self.exprs(values.iter().map(|it| &it.1));
            }
            Spec::Common(groups) => {
                for group in groups {
                    group.name.iter().for_each(|name| self.declare_member(name, "common block"));
                    let role = "common variable";
                    self.current()
                        .roles
                        .extend(group.objects.iter().map(|it| (it.name.text.as_str(), role)));
                    self.entities(&group.objects, role, Some(Weight::Full));
                }
            }
            Spec::Equivalence(sets) => self.exprs(sets.iter().flatten()),
            Spec::Namelist(groups) => {
                for group in groups {
                    self.declare(&group.name, "namelist");
                    self.names(&group.objects);
                }
            }
            Spec::Data(sets) => {
                for set in sets {
                    self.exprs(&set.objects);
                    self.data_values(&set.values);
                }
            }
            Spec::CrayPointer(pairs) => {
                let role = self.variable_role(&[]);
                for (pointer, pointee) in pairs {
                    self.declare(pointer, role);
                    self.entities(std::slice::from_ref(pointee), role, Some(Weight::Attribute));
                }
            }
            Spec::Type(definition) => self.type_definition(definition),
            Spec::Enum(values) => {
                values.iter().for_each(|it| self.declare(&it.0, "enumerator"));
                self.exprs(values.iter().flat_map(|it| &it.1));
            }
            Spec::Interface(interface) => {
                self.names(&interface.procedures);
                interface.bodies.iter().for_each(|body| self.unit(body));
                let Some(generic) = &interface.generic else { return };
                let bodies = interface.bodies.iter().flat_map(|body| &body.name);
                self.generic(generic, bodies.chain(&interface.procedures), Some(Weight::Full));
            }
            Spec::Generic(Generic { spec, specifics, .. }) => {
                self.names(specifics);
                self.generic(spec, specifics, Some(Weight::Full));
            }
            Spec::Directive(directive) => self.directive(directive),
            Spec::GnuAttributes { .. } | Spec::IgnoreTkr(_) => {}
        }
    }

    fn generic_spec(&mut self, spec: &'a GenericSpec, lookup: Lookup<'a>) {
        plain_name(spec).into_iter().for_each(|name| self.mention(name, spec.span, lookup));
    }

    fn generic(
        &mut self,
        spec: &'a GenericSpec,
        specifics: impl IntoIterator<Item = &'a Name>,
        weight: Option<Weight>,
    ) {
        plain_name(spec)
            .into_iter()
            .for_each(|name| self.declare_at(name, spec.span, "generic", weight));
        self.index.specifics.extend(specifics.into_iter().map(|name| name.text.as_str()));
    }

    fn type_definition(&mut self, definition: &'a TypeDef) {
        self.declare(&definition.name, "type");
        self.attributes(&definition.attrs);
        self.members(&definition.params);
        for Components { typing, attrs, entities } in &definition.components {
            match typing {
                Typing::Data(spec) => self.type_spec(spec),
                Typing::Procedure(interface) => self.interface(interface),
                Typing::Union(_) => {}
            }
            self.attributes(attrs);
            self.entities(entities, "component", None);
        }
        for binding in &definition.bindings {
            match binding {
                Binding::Specific { name, interface, attrs, target } => {
                    self.declare_member(name, "binding");
                    self.names(interface.iter().chain(target));
                    self.attributes(attrs);
                    self.index.specifics.insert(&target.as_ref().unwrap_or(name).text);
                }
                Binding::Generic(Generic { spec, specifics, .. }) => {
                    self.members(specifics);
                    self.generic(spec, specifics, None);
                }
                Binding::Final(name) => self.names([name]),
            }
        }
    }

    fn attributes(&mut self, attrs: &'a [Attr]) {
        for attr in attrs {
            match &attr.kind {
                AttrKind::Bind(bind) => self.exprs(&bind.name),
                AttrKind::Codimension(all) | AttrKind::Dimension(ArraySpec::Dimensions(all)) => {
                    self.dimensions(all)
                }
                AttrKind::Extends(name) => self.names([name]),
                AttrKind::Pass(name) => self.members(name),
                _ => {}
            }
        }
    }

    fn entities(&mut self, entities: &'a [Entity], role: &'static str, weight: Option<Weight>) {
        for Entity { name, shape, coshape, length, init } in entities {
            self.declare_at(&name.text, name.span, role, weight);
            if let Some(ArraySpec::Dimensions(all)) = shape {
                self.dimensions(all);
            }
            coshape.iter().for_each(|all| self.dimensions(all));
            self.length(length);
            match init {
                Some(Initializer::Value(value) | Initializer::Pointer(value)) => self.expr(value),
                Some(Initializer::Data(values)) => self.data_values(values),
                None => {}
            }
        }
    }

    fn data_values(&mut self, values: &'a [DataValue]) {
        self.exprs(
            values.iter().flat_map(|it| it.repeat.as_deref().into_iter().chain([&it.value])),
        );
    }

    fn dimensions(&mut self, dimensions: &'a [Dimension]) {
        for Dimension { lower, upper, .. } in dimensions {
            self.exprs(lower);
            if let UpperBound::Expr(upper) = upper {
                self.expr(upper);
            }
        }
    }

    fn length(&mut self, length: &'a Option<Length>) {
        if let Some(Length::Expr(length)) = length {
            self.expr(length);
        }
    }

    pub(super) fn type_spec(&mut self, spec: &'a TypeSpec) {
        use TypeSpecKind::*;
        match &spec.kind {
            Integer(kind) | Real(kind) | Complex(kind) | Logical(kind) => {
                if let Some(KindSelector::Kind(kind)) = kind {
                    self.expr(kind);
                }
            }
            Character { length, kind } => {
                self.length(length);
                self.exprs(kind);
            }
            Type { name, params } | Class { name, params } => {
                self.names([name]);
                self.args(params);
            }
            Like { model, .. } => self.expr(model),
            DoublePrecision | DoubleComplex | AssumedType | Unlimited => {}
        }
    }
}
