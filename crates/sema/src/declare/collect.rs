//! Gathers what a specification part says about each name, without interpreting it.

use super::{Attributes, Declaration};
use crate::meaning::generic_name;
use crate::prelude::*;
use ast::{AttrKind, Spec};

/// Old programs repeat SAVE, VOLATILE and INTRINSIC.
const GIVEN_ONCE: Attributes = Attributes::ALLOCATABLE
    .union(Attributes::AUTOMATIC)
    .union(Attributes::BIND)
    .union(Attributes::CONTIGUOUS)
    .union(Attributes::EXTERNAL)
    .union(Attributes::OPTIONAL)
    .union(Attributes::PROTECTED)
    .union(Attributes::TARGET)
    .union(Attributes::VALUE);

impl<'a> Analyser<'a> {
    pub fn collect(&mut self, body: &'a ast::Block) {
        self.note_scope(body);
        self.current().body = body;
        let specs = || {
            body.iter().filter_map(|statement| match &statement.kind {
                ast::StmtKind::Spec(spec) => Some((&**spec, statement.span)),
                _ => None,
            })
        };
        if let ScopeKind::Module { intrinsic: false, .. } = self.current().kind {
            self.current().private_by_default = self.options.module_private;
        }
        self.use_modules(specs().filter_map(|(spec, _)| match spec {
            Spec::Use(statement) => Some(statement),
            _ => None,
        }));
        specs().for_each(|(spec, span)| self.collect_spec(spec, span));
        for (spec, _) in specs() {
            if let Spec::Enum(enumeration) = spec {
                self.pass_access_to_enumerators(enumeration);
            }
        }
    }

    pub fn collect_unit(&mut self, unit: &'a ast::Unit) {
        self.current().unit = Some(unit);
        self.collect(&unit.body);
    }

    pub(super) fn declaration(&mut self, name: &ast::Name) -> &mut Declaration<'a> {
        self.current().declare(&name.text, name.span)
    }

    fn collect_spec(&mut self, spec: &'a Spec, span: Span) {
        span.mark_in_hand();
        match spec {
            // Directives are analysed with the statements, once names are known.
            Spec::Use(_) | Spec::Directive(_) => {}
            Spec::GnuAttributes { attributes, names } => {
                self.collect_gnu_attributes(attributes, names)
            }
            Spec::IgnoreTkr(dummies) => self.collect_unchecked(dummies),
            Spec::Import { kind, names } => self.collect_import(*kind, names),
            Spec::ImplicitNone { types, externals } => {
                self.current().implicit_none |= types;
                self.current().needs_externals_declared |= externals;
            }
            Spec::Implicit(rules) => self.current().implicit_rules.extend(rules),
            Spec::Declaration { attrs, entities, .. } | Spec::Procedure { attrs, entities, .. } => {
                entities.iter().for_each(|entity| self.collect_entity(spec, attrs, entity));
            }
            Spec::Attribute { attr, entities, common_blocks } => {
                let is_bare = entities.is_empty() && common_blocks.is_empty();
                match &attr.kind {
                    AttrKind::Save => self.current().storage.saves_all |= is_bare,
                    AttrKind::Bind(bind) => {
                        let bound = common_blocks.iter().map(|name| (name, bind));
                        self.current().storage.bound_commons.extend(bound);
                    }
                    _ => {}
                }
                for entity in entities {
                    self.collect_entity(spec, std::slice::from_ref(attr), entity);
                }
            }
            Spec::Access { access, items } => {
                if items.is_empty() {
                    self.current().private_by_default = *access == ast::Accessibility::Private;
                }
                for item in items {
                    self.set_access(generic_name(&item.kind), *access, item.span);
                }
            }
            Spec::Parameter(constants) => {
                for (name, value) in constants {
                    let declaration = self.declaration(name);
                    declaration.attributes |= Attributes::PARAMETER;
                    if declaration.value.replace(value).is_some() {
                        self.redeclared(name, "a value");
                    }
                }
            }
            Spec::Common(groups) => {
                self.current().storage.commons.extend(groups);
                for entity in groups.iter().flat_map(|group| &group.objects) {
                    if self.declaration(&entity.name).has(Attributes::COMMON) {
                        self.redeclared(&entity.name, "a place in COMMON");
                    }
                    self.declaration(&entity.name).attributes |= Attributes::COMMON;
                    self.collect_entity(spec, &[], entity);
                }
            }
            Spec::Equivalence(sets) => {
                self.current().storage.equivalences.extend(sets.iter().map(Vec::as_slice));
                for object in sets.iter().flatten() {
                    self.collect_designator(object, Attributes::EQUIVALENCE);
                }
            }
            Spec::Data(sets) => {
                for object in sets.iter().flat_map(|set| &set.objects) {
                    self.collect_designator(object, Attributes::DATA);
                }
            }
            Spec::Namelist(groups) => {
                for group in groups {
                    self.declaration(&group.name).namelist.extend(&group.objects);
                }
            }
            Spec::CrayPointer(pairs) => {
                for (pointer, pointee) in pairs {
                    self.declaration(pointer).is_cray_pointer = true;
                    self.declaration(&pointee.name).cray_pointer = Some(pointer);
                    self.collect_entity(spec, &[], pointee);
                }
            }
            Spec::Type(definition) => _ = self.collect_type(definition),
            Spec::Enum(definition) => self.collect_enumeration(definition),
            Spec::Interface(interface) => {
                for body in &interface.bodies {
                    let class = match interface.is_abstract {
                        true => ProcedureClass::Interface,
                        false => ProcedureClass::External,
                    };
                    self.declare_procedure(body, class, true);
                }
                if let Some(generic) = &interface.generic {
                    let bodies = interface.bodies.iter().flat_map(|body| &body.name);
                    self.collect_generic(generic, bodies.chain(&interface.procedures));
                }
            }
            Spec::Generic(generic) => {
                self.collect_generic(&generic.spec, generic.specifics.iter());
                if let Some(access) = generic.access {
                    self.set_access(generic_name(&generic.spec.kind), access, span);
                }
            }
        }
    }

    fn collect_type(&mut self, definition: &'a ast::TypeDef) -> DerivedId {
        let id = self.declare_type(definition);
        if self.declaration(&definition.name).derived.replace(id).is_some() {
            self.redeclared(&definition.name, "a definition");
        }
        self.collect_access(&definition.name, &definition.attrs);
        id
    }

    fn collect_enumeration(&mut self, enumeration: &'a ast::Enum) {
        let ast::Enum { definition, is_ordered, enumerators } = enumeration;
        let id = definition.as_ref().map(|definition| self.collect_type(definition));
        if let Some(id) = id {
            let ordered = Enumeration::Ordered { count: enumerators.len() as u32 };
            self.program.derived_types[id].enumeration =
                Some(if *is_ordered { ordered } else { Enumeration::OfC });
            self.declaring
                .first_enumerators
                .extend(enumerators.first().map(|(name, _)| (id, name)));
        }
        let mut previous = None;
        for (name, value) in enumerators {
            let declaration = self.declaration(name);
            declaration.enumerator = Some(previous.replace(name));
            declaration.enumeration = enumerators;
            declaration.enumeration_type = id.filter(|_| *is_ordered);
            declaration.value = value.as_ref();
        }
    }

    /// The access that an enumeration type is defined with is the default for its enumerators.
    fn pass_access_to_enumerators(&mut self, enumeration: &ast::Enum) {
        for attr in enumeration.definition.iter().flat_map(|definition| &definition.attrs) {
            let AttrKind::Access(access) = attr.kind else {
                self.error(attr.span, "this attribute is not allowed here");
                continue;
            };
            for (name, _) in &enumeration.enumerators {
                self.current().access.entry(name.text.clone()).or_insert((access, attr.span));
            }
        }
    }

    fn collect_import(&mut self, kind: ast::ImportKind, names: &'a [ast::Name]) {
        let imports = &mut self.current().imports;
        let names = names.iter().map(|name| name.text.as_str());
        match kind {
            ast::ImportKind::Only | ast::ImportKind::None => {
                imports.get_or_insert_default().extend(names)
            }
            ast::ImportKind::Plain if names.len() > 0 => {
                if let Some(imports) = imports {
                    imports.extend(names);
                }
            }
            ast::ImportKind::Plain | ast::ImportKind::All => *imports = None,
        }
    }

    fn collect_generic(
        &mut self,
        spec: &ast::GenericSpec,
        names: impl Iterator<Item = &'a ast::Name>,
    ) {
        let declaration = self.current().declare(&generic_name(&spec.kind), spec.span);
        declaration.specifics.get_or_insert_default().extend(names);
    }

    /// Appearing in DATA or EQUIVALENCE makes a name local, even if the host has it too.
    fn collect_designator(&mut self, object: &ast::Expr, attribute: Attributes) {
        match &object.kind {
            ast::ExprKind::Name(name) => self.declaration(name).attributes |= attribute,
            ast::ExprKind::Apply { base, .. } | ast::ExprKind::Component { base, .. } => {
                self.collect_designator(base, attribute);
            }
            ast::ExprKind::ImpliedDo(implied) => {
                implied.items.iter().for_each(|item| self.collect_designator(item, attribute));
            }
            _ => {}
        }
    }

    fn set_access(&mut self, name: String, access: ast::Accessibility, span: Span) {
        if !matches!(self.current().kind, ScopeKind::Module { .. }) {
            self.error(span, "PUBLIC and PRIVATE are allowed only in a module");
        } else if self
            .current()
            .access
            .insert(name.clone(), (access, span))
            .is_some_and(|old| old.0 != access)
        {
            self.error(span, format!("`{name}` cannot be both PUBLIC and PRIVATE"));
        }
    }

    fn collect_access(&mut self, name: &ast::Name, attrs: &[ast::Attr]) {
        for attr in attrs {
            if let AttrKind::Access(access) = attr.kind {
                self.set_access(name.text.clone(), access, attr.span);
            }
        }
    }

    pub fn redeclared(&mut self, name: &ast::Name, what: &str) {
        let error = Diagnostic::error(name.span, format!("`{}` already has {what}", name.text));
        let first = self.current().symbols.get(&name.text).map_or(name.span, |symbol| symbol.span);
        self.report(if first == name.span {
            error
        } else {
            error.with_label(first, "first declared here")
        });
    }

    fn collect_entity(&mut self, spec: &'a Spec, attrs: &'a [ast::Attr], entity: &'a ast::Entity) {
        self.collect_access(&entity.name, attrs);
        let mut declaration = std::mem::take(self.declaration(&entity.name));
        match spec {
            Spec::Declaration { type_spec, .. } => {
                self.add_type(&mut declaration, type_spec, &entity.name)
            }
            Spec::Procedure { interface, .. } => {
                if declaration.has(Attributes::EXTERNAL) {
                    self.redeclared(&entity.name, "a declaration as a procedure");
                }
                self.add_interface(&mut declaration, interface, &entity.name)
            }
            _ => {}
        }
        self.add_to_declaration(&mut declaration, attrs, entity);
        *self.declaration(&entity.name) = declaration;
    }

    pub(super) fn add_type(
        &mut self,
        declaration: &mut Declaration<'a>,
        spec: &'a ast::TypeSpec,
        name: &ast::Name,
    ) {
        if declaration.type_spec.replace(spec).is_some() {
            self.redeclared(name, "a type");
        }
    }

    pub(super) fn add_interface(
        &mut self,
        declaration: &mut Declaration<'a>,
        interface: &'a ast::ProcedureInterface,
        name: &ast::Name,
    ) {
        declaration.attributes |= Attributes::EXTERNAL;
        match interface {
            ast::ProcedureInterface::Type(spec) => self.add_type(declaration, spec, name),
            ast::ProcedureInterface::Name(interface) => declaration.interface = Some(interface),
            ast::ProcedureInterface::None => {}
        }
    }

    /// Adds what one statement says about one of its entities, its type aside.
    pub(super) fn add_to_declaration(
        &mut self,
        declaration: &mut Declaration<'a>,
        attrs: &'a [ast::Attr],
        entity: &'a ast::Entity,
    ) {
        let name = &entity.name;
        let mut shape = entity.shape.as_ref();
        for attr in attrs {
            if let AttrKind::Dimension(common) = &attr.kind {
                shape = shape.or(Some(common));
            }
            match self.attribute(declaration, attr) {
                Ok(attribute) if declaration.has(attribute & GIVEN_ONCE) => {
                    self.error(attr.span, format!("`{}` already has this attribute", name.text));
                }
                Ok(attribute) => declaration.attributes |= attribute,
                Err(Reported) => declaration.is_invalid = true,
            }
        }
        if let Some(shape) = shape {
            declaration.attributes |= Attributes::DIMENSION;
            if declaration.shape.replace(shape).is_some() {
                self.redeclared(name, "dimensions");
            }
        }
        if let Some(coshape) = &entity.coshape {
            declaration.coshape = coshape;
        }
        declaration.length = entity.length.as_ref().or(declaration.length);
        match &entity.init {
            Some(ast::Initializer::Value(value)) if declaration.has(Attributes::PARAMETER) => {
                declaration.value = Some(value);
            }
            Some(initializer) => {
                declaration.attributes |= Attributes::DATA;
                declaration.initializer = Some(initializer);
            }
            None => {}
        }
    }

    fn attribute(&self, declaration: &mut Declaration<'a>, attr: &'a ast::Attr) -> Res<Attributes> {
        Ok(match &attr.kind {
            AttrKind::Access(_) | AttrKind::Dimension(_) => Attributes::empty(),
            AttrKind::Allocatable => Attributes::ALLOCATABLE,
            AttrKind::Asynchronous => Attributes::ASYNCHRONOUS,
            AttrKind::Automatic => Attributes::AUTOMATIC,
            AttrKind::Contiguous => Attributes::CONTIGUOUS,
            AttrKind::External => Attributes::EXTERNAL,
            AttrKind::Intrinsic => Attributes::INTRINSIC,
            AttrKind::Optional => Attributes::OPTIONAL,
            AttrKind::Parameter => Attributes::PARAMETER,
            AttrKind::Pointer => Attributes::POINTER,
            AttrKind::Protected => Attributes::PROTECTED,
            AttrKind::Save => Attributes::SAVE,
            AttrKind::Target => Attributes::TARGET,
            AttrKind::Value => Attributes::VALUE,
            AttrKind::Volatile => Attributes::VOLATILE,
            &AttrKind::Memory(memory) => {
                let first = std::mem::replace(&mut declaration.memory, memory);
                if first != Memory::Host && first != memory {
                    bail!(
                        self,
                        attr.span,
                        "data cannot be both {} and {}",
                        first.name(),
                        memory.name()
                    );
                }
                Attributes::empty()
            }
            AttrKind::Bind(bind) => {
                declaration.bind = Some(bind);
                Attributes::BIND
            }
            AttrKind::Intent(intent) => {
                declaration.intent = match intent {
                    ast::Intent::In => Intent::In,
                    ast::Intent::Out => Intent::Out,
                    ast::Intent::InOut => Intent::InOut,
                };
                Attributes::INTENT
            }
            // Read by the definition of the type.
            AttrKind::NoPass | AttrKind::Pass(_) if declaration.has(Attributes::EXTERNAL) => {
                Attributes::empty()
            }
            AttrKind::Codimension(coshape) => {
                declaration.coshape = coshape;
                Attributes::empty()
            }
            _ => bail!(self, attr.span, "this attribute is not allowed here"),
        })
    }
}
