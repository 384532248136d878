//! The names of specification statements.

use super::{Walker, Weight};
use crate::meaning::generic_name;
use crate::program::{DerivedId, ProcedureId};
use crate::scope::ScopeKind;
use crate::scoped::Scoped;
use crate::service::identity::{homeless, member_of};
use crate::service::{Constraint, Container, Link, Role, SymbolKey};
use ferrotran_syntax::ast::*;

impl<'a> Walker<'a> {
    pub(super) fn spec(&mut self, spec: &'a Spec) {
        match spec {
            Spec::Use(statement) => self.use_statement(statement),
            Spec::Import { names, .. } | Spec::GnuAttributes { names, .. } => self.each_name(names),
            Spec::IgnoreTkr(dummies) => self.each_name(dummies.iter().map(|(name, _)| name)),
            Spec::ImplicitNone { .. } => {}
            Spec::Implicit(rules) => rules.iter().for_each(|rule| self.type_spec(&rule.type_spec)),
            Spec::Declaration { type_spec, attrs, entities } => {
                self.type_spec(type_spec);
                self.attributes(attrs, None);
                self.entities(entities, self.variable_role(attrs), Weight::Full);
            }
            Spec::Procedure { interface, attrs, entities } => {
                let interface = self.interface(interface);
                self.attributes(attrs, interface);
                self.entities(entities, Role::Procedure, Weight::Full);
            }
            Spec::Attribute { attr, entities, common_blocks } => {
                let attrs = std::slice::from_ref(attr);
                let role = self.variable_role(attrs);
                if matches!(role, Role::ExternalProcedure | Role::IntrinsicProcedure) {
                    self.set_roles(entities, role);
                }
                self.attributes(attrs, None);
                self.entities(entities, role, Weight::Attribute);
                for name in common_blocks {
                    self.mention_key(homeless(Container::CommonBlocks, &name.text), name.span);
                }
            }
            Spec::Access { items, .. } => {
                for item in items {
                    let key = self.generic_key(item);
                    self.mention_key(key, item.span);
                }
            }
            Spec::Parameter(values) => {
                for (name, value) in values {
                    self.declare_as(name, Role::Parameter, Weight::Full);
                    self.expr(value);
                }
            }
            Spec::Common(groups) => {
                for CommonGroup { name, objects } in groups {
                    if let Some(name) = name {
                        let key = homeless(Container::CommonBlocks, &name.text);
                        self.declare_key(key, name.span, Role::CommonBlock);
                    }
                    self.set_roles(objects, Role::CommonVariable);
                    self.entities(objects, Role::CommonVariable, Weight::Full);
                }
            }
            Spec::Equivalence(sets) => self.exprs(sets.iter().flatten()),
            Spec::Namelist(groups) => {
                for group in groups {
                    self.declare(&group.name, Role::Namelist, Weight::Full);
                    self.each_name(&group.objects);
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
                    self.declare(pointer, role, Weight::Full);
                    self.entities(std::slice::from_ref(pointee), role, Weight::Attribute);
                }
            }
            Spec::Type(definition) => self.type_definition(definition),
            Spec::Enum(ferrotran_syntax::ast::Enum { definition, enumerators, .. }) => {
                definition.iter().for_each(|definition| self.type_definition(definition));
                for (name, value) in enumerators {
                    // The tree does not keep the ENUMERATOR statements.
                    self.at.statement =
                        value.as_ref().map_or(name.span, |value| name.span.to(value.span));
                    self.declare(name, Role::Enumerator, Weight::Full);
                    self.exprs(value);
                }
            }
            Spec::Interface(interface) => {
                interface.generic.iter().for_each(|generic| self.generic(generic));
                self.each_name(&interface.procedures);
                self.with(
                    |this| &mut this.at.in_interface,
                    true,
                    |this| interface.bodies.iter().for_each(|body| this.unit(body)),
                );
            }
            Spec::Generic(Generic { spec, specifics, .. }) => {
                self.generic(spec);
                self.each_name(specifics);
            }
            Spec::Directive(directive) => self.directive(directive),
        }
    }

    fn variable_role(&self, attrs: &[Attr]) -> Role {
        let special = attrs.iter().find_map(|attr| match attr.kind {
            AttrKind::Parameter => Some(Role::Parameter),
            AttrKind::External => Some(Role::ExternalProcedure),
            AttrKind::Intrinsic => Some(Role::IntrinsicProcedure),
            _ => None,
        });
        special.unwrap_or(match self.names.analyser[self.at.scope].kind {
            ScopeKind::Module { .. } => Role::ModuleVariable,
            _ => Role::Local,
        })
    }

    fn set_roles(&mut self, entities: &'a [Entity], role: Role) {
        for entity in entities {
            let symbol = self.sense(&entity.name.text).symbol;
            self.roles.insert((self.at.scope, symbol), role);
        }
    }

    fn used_module(&mut self, statement: &Use) -> Option<usize> {
        self.names.analyser.scope = self.at.scope;
        self.names.analyser.find_module(&statement.module, statement.intrinsic).ok()
    }

    /// What a USE lists exists, even if its module is not at hand.
    pub(super) fn note_missing_modules(&mut self, body: &'a [Stmt]) {
        for statement in body {
            let StmtKind::Spec(spec) = &statement.kind else { continue };
            let Spec::Use(statement) = &**spec else { continue };
            if self.used_module(statement).is_some() {
                continue;
            }
            for item in statement.items.iter().filter(|item| item.local.is_none()) {
                if let GenericKind::Name(name) = &item.remote.kind {
                    let key = self.in_unread_module(statement, name);
                    self.names.missing.insert((self.at.scope, name), key);
                }
            }
        }
    }

    fn in_unread_module(&self, statement: &Use, name: &str) -> SymbolKey {
        let module = self.names.module(&statement.module.text);
        SymbolKey { container: Container::Scope(module.path().into()), name: name.into(), ..module }
    }

    fn use_statement(&mut self, statement: &'a Use) {
        self.mention_key(self.names.module(&statement.module.text), statement.module.span);
        let module = self.used_module(statement);
        for UseItem { local, remote } in &statement.items {
            let name = generic_name(&remote.kind);
            let found = module.and_then(|module| {
                Some((module, self.names.analyser.exported(module, &name, remote.span).ok()??))
            });
            let key = match &found {
                Some((module, meaning)) => self.names.exported(*module, &name, meaning),
                None => self.in_unread_module(statement, &name),
            };
            let symbol = self.mention_key(key.clone(), remote.span);
            if let (Some((_, meaning)), None) = (&found, key.home) {
                self.describe(symbol, |analyser| analyser.description(&name, meaning));
            }
            let alias = self.generic_key(local.as_ref().unwrap_or(remote));
            match local {
                Some(local) => {
                    let alias = self.mention_key(alias, local.span);
                    self.link(alias, Link::Renames, key);
                }
                None if found.is_none() => self.link(symbol, Link::SharesNameWith, alias),
                None => {}
            }
        }
    }

    fn generic_key(&mut self, spec: &'a GenericSpec) -> SymbolKey {
        if let GenericKind::Name(name) = &spec.kind {
            let symbol = self.sense(name).symbol;
            return self.index.key(symbol).clone();
        }
        let name = generic_name(&spec.kind);
        let found = self.names.find(self.at.scope, &name);
        found.unwrap_or_else(|| self.names.scoped(self.at.scope, &name))
    }

    fn generic(&mut self, spec: &'a GenericSpec) {
        let key = self.generic_key(spec);
        let extends_intrinsic = crate::intrinsics::exists(&key.name, false);
        let extent = self.extent();
        let declaration = self.declare_key(key, spec.span, Role::Generic);
        declaration.extent = extent;
        declaration.constraint = extends_intrinsic.then_some(Constraint::ExtendsIntrinsic);
    }

    fn interface(&mut self, interface: &'a ProcedureInterface) -> Option<ProcedureId> {
        match interface {
            ProcedureInterface::Name(name) => return self.name(name).interface,
            ProcedureInterface::Type(spec) => self.type_spec(spec),
            ProcedureInterface::None => {}
        }
        None
    }

    fn type_definition(&mut self, definition: &'a TypeDef) {
        let sense = self.sense(&definition.name.text);
        let key = self.index.key(sense.symbol).clone();
        let extent = self.extent();
        self.declare_key(key.clone(), definition.name.span, Role::Type).extent = extent;
        self.attributes(&definition.attrs, None);
        self.type_parameters = Some((key.clone(), &definition.params));
        self.each_name(&definition.params);
        for Components { typing, attrs, entities } in &definition.components {
            let mut interface = None;
            match typing {
                Typing::Data(spec) => self.type_spec(spec),
                Typing::Procedure(named) => interface = self.interface(named),
                Typing::Union(_) => {}
            }
            self.attributes(attrs, interface);
            for entity in entities {
                // The tree does not keep the statements of a type, only their parts.
                let start =
                    if let Typing::Data(spec) = typing { spec.span } else { entity.name.span };
                self.at.statement = start.to(entity.name.span);
                self.declare_key(
                    member_of(&key, &entity.name.text),
                    entity.name.span,
                    Role::Component,
                );
                self.entity_parts(entity);
            }
        }
        self.type_parameters = None;
        for binding in &definition.bindings {
            self.binding(binding, &key, sense.derived);
        }
    }

    fn binding(&mut self, binding: &'a Binding, ty: &SymbolKey, id: Option<DerivedId>) {
        let parent = id.and_then(|id| self.names.analyser.parent_type(id));
        match binding {
            Binding::Specific { name, interface, attrs, target } => {
                // Without `=>`, one word is the name of the binding and of the procedure.
                let procedure = self.name(interface.as_ref().or(target.as_ref()).unwrap_or(name));
                self.attributes(attrs, procedure.interface);
                self.at.statement = name.span;
                let own =
                    self.declare_key(member_of(ty, &name.text), name.span, Role::Binding).symbol;
                self.index.links.push((own, Link::Binds, procedure.symbol));
                if let Some(inherited) = parent.and_then(|id| self.names.member(id, &name.text)) {
                    self.link(own, Link::SharesNameWith, inherited.key);
                    if let Some((own, inherited)) = procedure.interface.zip(inherited.interface) {
                        self.tie_dummies(own, inherited);
                    }
                }
            }
            Binding::Generic(Generic { spec, specifics, .. }) => {
                let name = generic_name(&spec.kind);
                self.at.statement = spec.span;
                let own = self.declare_key(member_of(ty, &name), spec.span, Role::Generic).symbol;
                if let Some(inherited) = parent.and_then(|id| self.names.member(id, &name)) {
                    self.link(own, Link::SharesNameWith, inherited.key);
                }
                for specific in specifics {
                    self.member(id, specific);
                }
            }
            Binding::Final(name) => _ = self.name(name),
        }
    }

    /// A procedure that overrides another has dummies of the same names.
    fn tie_dummies(&mut self, own: ProcedureId, inherited: ProcedureId) {
        let dummies = self.names.analyser.dummy_variables(own);
        for name in Vec::from_iter(dummies.into_iter().map(|dummy| dummy.name.clone())) {
            if let Some((own, inherited)) =
                self.names.dummy(own, &name).zip(self.names.dummy(inherited, &name))
            {
                let own = self.number(own);
                self.link(own, Link::SharesNameWith, inherited);
            }
        }
    }

    /// PASS names a dummy of `interface`.
    fn attributes(&mut self, attrs: &'a [Attr], interface: Option<ProcedureId>) {
        for attr in attrs {
            match &attr.kind {
                AttrKind::Bind(bind) => self.exprs(&bind.name),
                AttrKind::Dimension(ArraySpec::Rank(rank)) => self.exprs([rank]),
                AttrKind::Codimension(all) | AttrKind::Dimension(ArraySpec::Dimensions(all)) => {
                    self.dimensions(all)
                }
                AttrKind::Extends(name) => _ = self.name(name),
                AttrKind::Pass(Some(name)) => self.dummy(interface, name),
                _ => {}
            }
        }
    }

    fn entities(&mut self, entities: &'a [Entity], role: Role, weight: Weight) {
        for entity in entities {
            self.declare(&entity.name, role, weight);
            self.entity_parts(entity);
        }
    }

    fn entity_parts(&mut self, Entity { shape, coshape, length, init, .. }: &'a Entity) {
        if let Some(ArraySpec::Dimensions(all)) = shape {
            self.dimensions(all);
        }
        coshape.iter().for_each(|all| self.dimensions(all));
        self.length(length);
        match init {
            Some(Initializer::Value(value) | Initializer::Pointer(value)) => self.exprs([value]),
            Some(Initializer::Data(values)) => self.data_values(values),
            None => {}
        }
    }

    fn data_values(&mut self, values: &'a [DataValue]) {
        for DataValue { repeat, value } in values {
            self.exprs(repeat.as_deref().into_iter().chain([value]));
        }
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
                let sense = self.name(name);
                for parameter in params {
                    if let Some(keyword) = &parameter.keyword {
                        let key = member_of(self.index.key(sense.symbol), &keyword.text);
                        self.mention_key(key, keyword.span);
                    }
                    self.arg_value(&parameter.value);
                }
            }
            Like { model, .. } => self.exprs([&**model]),
            DoublePrecision | DoubleComplex | AssumedType | Unlimited => {}
        }
    }
}
