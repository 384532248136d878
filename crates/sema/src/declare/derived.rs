//! Derived type definitions.

use super::binding::{BoundGeneric, pass_of};
use super::parameterised::{Instance, Template};
use super::{Attributes as A, Declaration};
use crate::module::Entity;
use crate::prelude::*;
use ast::{AttrKind, Typing};
use ferrotran_abi::mangling;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// What sema knows of a derived type beyond what lowering needs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TypeFacts {
    /// Where its private components can be seen.
    pub module: Option<Rc<str>>,
    /// SEQUENCE or BIND(C): a type declared alike elsewhere is the same type.
    pub is_structural: bool,
    pub is_abstract: bool,
    pub generics: Vec<BoundGeneric>,
    pub components: Vec<ComponentFacts>,
    /// The value that `DerivedType::initial` is the image of.
    pub default: Option<Constant>,
    /// A parameterised type is only this. It has a type, an instance, for each list of kinds.
    pub template: Option<Template>,
    pub instance: Option<Instance>,
    /// Part of the definition was in error, so a component may be missing.
    #[serde(skip)]
    pub is_invalid: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ComponentFacts {
    pub is_private: bool,
    pub pass: Pass,
    /// The initialiser: a constant, `NULL()` or an initial target.
    pub default: Option<Expr>,
    /// The length parameters of its derived type.
    pub lengths: Vec<Length>,
    /// For an automatic component, a variable that is declared as it is.
    pub model: Option<VariableId>,
}

pub(crate) enum PendingType<'a> {
    Declared(&'a ast::TypeDef, ScopeId),
    BeingLaidOut,
}

impl<'a> Analyser<'a> {
    pub(super) fn declare_type(&mut self, definition: &'a ast::TypeDef) -> DerivedId {
        let name = definition.name.text.clone();
        let link_name = match &self[self.scope].kind {
            ScopeKind::Module { name: module, .. } => mangling::module_type(module, &name),
            _ => {
                let host = self.own_procedure().map_or("", |own| &own.link_name);
                format!("{host}.{name}.type{}", self.program.derived_types.len())
            }
        };
        let id = self.program.derived_types.push(DerivedType {
            name,
            link_name,
            ..DerivedType::empty()
        });
        self.declaring.pending_types.insert(id, PendingType::Declared(definition, self.scope));
        self.current().types.push((id, definition));
        self.declaring.type_definitions.insert(id, (definition, self.scope));
        self.register(&definition.name.text, Entity::Derived(id));
        id
    }

    /// Gives a derived type its components, unless that is done or under way.
    pub fn complete_type(&mut self, ty: Type) {
        let Some(id) = ty.derived() else { return };
        if let Some(&PendingType::Declared(definition, scope)) =
            self.declaring.pending_types.get(&id)
        {
            if self.is_template(id) {
                self.declaring.pending_types.remove(&id);
                return;
            }
            self.declaring.pending_types.insert(id, PendingType::BeingLaidOut);
            self.within(scope, |this| this.define_type(id, definition));
            self.declaring.pending_types.remove(&id);
            if !self.type_facts[id].is_invalid {
                self.type_facts[id].is_invalid =
                    self.within(scope, |this| this.add_bindings(id, definition)).is_err();
            }
        }
    }

    fn define_type(&mut self, id: DerivedId, definition: &'a ast::TypeDef) {
        let has =
            |wanted: fn(&AttrKind) -> bool| definition.attrs.iter().any(|attr| wanted(&attr.kind));
        self.type_facts[id] = TypeFacts {
            module: self.current_module(),
            is_structural: definition.sequence
                || self.program.derived_types[id].enumeration == Some(Enumeration::OfC)
                || has(|attr| matches!(attr, AttrKind::Bind(_))),
            is_abstract: has(|attr| matches!(attr, AttrKind::Abstract)),

            instance: self.type_facts[id].instance.take(),
            ..TypeFacts::default()
        };
        let defined = self.add_parent(id, definition).and_then(|()| {
            self.add_ordinal(id, definition.name.span)?;
            let mut unions = Vec::new();
            self.each(&definition.components, |this, statement| match statement.typing {
                Typing::Union(mark) => {
                    this.lay_out_union(id, mark, &mut unions, definition.name.span)
                }
                _ => this.add_components(id, definition, statement),
            })
        });
        self.type_facts[id].is_invalid = defined.is_err();
        let derived = &mut self.program.derived_types[id];
        derived.size = derived.size.next_multiple_of(derived.align);
        self.compose_default(id);
    }

    /// Gives an enum type or an enumeration type its integer.
    fn add_ordinal(&mut self, id: DerivedId, span: Span) -> Res<()> {
        let first = self.declaring.first_enumerators.get(&id).copied();
        let ty = match (self.program.derived_types[id].enumeration, first) {
            (None, _) => return Ok(()),
            (_, None) => bail!(self, span, "an enumeration needs at least one enumerator"),
            (Some(Enumeration::OfC), Some(first)) => self.name(first)?.ty,
            (Some(Enumeration::Ordered { .. }), _) => Type::Integer(4),
        };
        let name = ast::Name { text: "(value)".into(), span };
        self.add_component(id, &name, Object::scalar((ty, None)), ComponentFacts::default())
    }

    fn add_parent(&mut self, id: DerivedId, definition: &ast::TypeDef) -> Res<()> {
        for attr in &definition.attrs {
            if let AttrKind::Extends(name) = &attr.kind {
                let named = self.derived_named(name)?;
                let parent = self.parent_instance(id, named, name.span)?;
                self.add_component(
                    id,
                    name,
                    Object::scalar((Type::Derived(parent), None)),
                    ComponentFacts::default(),
                )?;
                self.program.derived_types[id].parent = Some(parent);
                if self.type_facts[parent].is_invalid {
                    return Err(Reported);
                } else if self.program.derived_types[parent].enumeration.is_some() {
                    bail!(self, name.span, "an enumeration cannot be extended");
                } else if self.type_facts[parent].is_structural {
                    bail!(self, name.span, "a SEQUENCE or BIND(C) type cannot be extended");
                }
            }
        }
        Ok(())
    }

    fn add_components(
        &mut self,
        id: DerivedId,
        definition: &ast::TypeDef,
        statement: &'a ast::Components,
    ) -> Res<()> {
        let ast::Components { typing, attrs, entities } = statement;
        if attrs.iter().any(|attr| matches!(attr.kind, AttrKind::Kind | AttrKind::Len)) {
            return self
                .each(entities, |this, entity| this.add_parameter(id, &entity.name))
                .map(drop);
        }
        let access = attrs.iter().find_map(|attr| match attr.kind {
            AttrKind::Access(access) => Some(access == ast::Accessibility::Private),
            _ => None,
        });
        let pass = if let Typing::Procedure(_) = typing { pass_of(attrs) } else { Pass::None };
        let added = self.each(entities, |this, entity| {
            let mut declaration = Declaration::default();
            let name = &entity.name;
            match typing {
                Typing::Data(spec) => this.add_type(&mut declaration, spec, name),
                Typing::Procedure(interface) => {
                    this.add_interface(&mut declaration, interface, name)
                }
                Typing::Union(_) => unreachable!("a mark has no entities"),
            }
            this.add_to_declaration(&mut declaration, attrs, entity);
            let mut object = this.component_object(name, &declaration)?;
            let lengths = this.declared_lengths(declaration.type_spec)?;
            let model = this.make_automatic(id, name, &mut object);
            let default = match declaration.initializer {
                Some(ast::Initializer::Value(value))
                    if model.is_some() || this.needs_construction(&object) =>
                {
                    Some(this.expr_for(value, object.ty)?)
                }
                Some(initializer) => Some(this.initializer_value(name, &object, initializer)?),
                None => None,
            };
            let is_private = access.unwrap_or(definition.private_components);
            let facts = ComponentFacts { is_private, pass: pass.clone(), default, lengths, model };
            this.add_component(id, name, object, facts)
        });
        added.map(drop)
    }

    fn component_object(&mut self, name: &ast::Name, declaration: &Declaration<'a>) -> Res<Object> {
        let allowed =
            A::ALLOCATABLE | A::POINTER | A::DIMENSION | A::CONTIGUOUS | A::DATA | A::EXTERNAL;
        if declaration.is_invalid {
            return Err(Reported);
        } else if let Some((keyword, _)) = (declaration.attributes - allowed).iter_names().next() {
            bail!(self, name.span, "a component cannot have the {keyword} attribute");
        } else if declaration.memory != Memory::Host
            && !declaration.has(A::ALLOCATABLE | A::POINTER)
        {
            let memory = declaration.memory.name();
            bail!(self, name.span, "a {memory} component must be ALLOCATABLE or a POINTER");
        } else if !declaration.has(A::EXTERNAL) {
            return self.requiring_constant(|this| this.declared_object(name, declaration));
        } else if !declaration.has(A::POINTER) {
            bail!(self, name.span, "a procedure component must be a POINTER");
        }
        let ty = Type::Procedure(self.declared_interface(name, declaration)?);
        Ok(Object { indirection: Indirection::Pointer, ..Object::scalar((ty, None)) })
    }

    pub fn add_component(
        &mut self,
        id: DerivedId,
        name: &ast::Name,
        object: Object,
        facts: ComponentFacts,
    ) -> Res<()> {
        if object.ty.is_polymorphic() && object.indirection == Indirection::Direct {
            bail!(
                self,
                name.span,
                "the polymorphic component `{}` must be allocatable or a pointer",
                name.text
            );
        }
        let mut owns_memory = object.indirection == Indirection::Allocatable;
        if let (Type::Derived(inner), Indirection::Direct) = (object.ty, object.indirection) {
            self.complete_type(object.ty);
            if self.declaring.pending_types.contains_key(&inner) {
                bail!(
                    self,
                    name.span,
                    "`{}` makes its type contain itself, so it must be a POINTER or ALLOCATABLE",
                    name.text
                );
            }
            owns_memory = self.program.derived_types[inner].owns_memory;
        }
        self.check_coarray_component(id, name, &object)?;
        if self.component_path(id, &name.text).is_some() {
            bail!(self, name.span, "there is already a component named `{}`", name.text);
        }
        let is_fixed = !matches!(object.length, Some(Length::Explicit(_) | Length::Assumed))
            && object.ty != Type::Assumed;
        let Some((size, align)) = self.program.storage_of(&object).filter(|_| is_fixed) else {
            bail!(
                self,
                name.span,
                "the bounds and length of the component `{}` must be constant",
                name.text
            );
        };
        let is_packed = self.options.packs_derived && !self.in_intrinsic_module();
        let align = if is_packed && self.is_packable(&object) { 1 } else { align };
        let offset = self.program.derived_types[id].size.next_multiple_of(align);
        self.check_size(offset.saturating_add(size), &name.text, name.span)?;
        let is_constructed = self.needs_construction(&object);
        let derived = &mut self.program.derived_types[id];
        derived.is_constructed |= is_constructed;
        derived.components.push(Component {
            name: name.text.clone(),
            object,
            offset,
            is_length: false,
        });
        derived.size = offset + size;
        derived.align = derived.align.max(align);
        derived.owns_memory |= owns_memory;
        self.type_facts[id].components.push(facts);
        Ok(())
    }

    /// It may lie at any address. The runtime reads descriptors only where they are aligned.
    pub(super) fn is_packable(&self, object: &Object) -> bool {
        let is_packable_type = |id: DerivedId| {
            self.program.derived_types[id]
                .components
                .iter()
                .all(|part| self.is_packable(&part.object))
        };
        object.indirection == Indirection::Direct
            && object.ty.derived().is_none_or(is_packable_type)
    }

    pub fn compose_default(&mut self, id: DerivedId) {
        let mut is_needed = self.program.derived_types[id].owns_memory;
        let mut values = Vec::new();
        for (index, facts) in self.type_facts[id].components.clone().into_iter().enumerate() {
            let object = &self.program.derived_types[id].components[index].object;
            let value = match &facts.default {
                _ if object.automatic
                    || self.program.is_constructed(object.ty)
                        && object.indirection == Indirection::Direct =>
                {
                    None
                }
                Some(default) => self.static_value(default).ok().flatten(),
                None => self.default_value(object),
            };
            is_needed |= facts.default.is_some() || value.is_some();
            values.push(value);
        }
        if is_needed {
            let default = Constant::from(Scalar::Structure(values.into()));
            self.program.derived_types[id].initial =
                Some(default.image(Type::Derived(id), &self.program));
            self.type_facts[id].default = Some(default);
        }
    }

    /// The value that default initialisation gives an object of constant shape, if any.
    pub fn default_value(&self, object: &Object) -> Option<Constant> {
        let (Type::Derived(id), Indirection::Direct) = (object.ty, object.indirection) else {
            return None;
        };
        let (lower, extents) = object.shape.constant_bounds()?;
        let element = self.type_facts[id].default.as_ref()?.element(0).clone();
        Some(Constant::splat(extents, element).with_lower_bounds(lower))
    }

    pub fn parent_type(&self, id: DerivedId) -> Option<DerivedId> {
        self.program.derived_types[id].parent
    }

    /// The positions that lead to a component, through parent components if it is inherited.
    pub fn component_path(&self, id: DerivedId, name: &str) -> Option<Vec<u32>> {
        match self.program.derived_types[id].components.iter().position(|each| each.name == name) {
            Some(index) => Some(vec![index as u32]),
            None => Some([vec![0], self.component_path(self.parent_type(id)?, name)?].concat()),
        }
    }

    pub fn check_component_access(&self, id: DerivedId, index: usize, span: Span) -> Res<()> {
        let facts = &self.type_facts[id];
        if facts.components[index].is_private && facts.module != self.current_module() {
            let derived = &self.program.derived_types[id];
            bail!(
                self,
                span,
                "the component `{}` of type `{}` is private",
                derived.components[index].name,
                derived.name
            );
        }
        Ok(())
    }

    /// Whether two types are the same, kind included.
    pub fn same_type(&self, first: Type, second: Type) -> bool {
        self.same_type_assuming(first, second, &mut Vec::new())
    }

    fn same_type_assuming(
        &self,
        first: Type,
        second: Type,
        assumed: &mut Vec<(Type, Type)>,
    ) -> bool {
        let (a, b) = match (first, second) {
            _ if first == second || assumed.contains(&(first, second)) => return true,
            (Type::Derived(a), Type::Derived(b)) => (a, b),
            (Type::Procedure(_), Type::Procedure(_)) => return true,
            _ => return false,
        };
        assumed.push((first, second));
        let both_structural = self.type_facts[a].is_structural && self.type_facts[b].is_structural;
        let a = &self.program.derived_types[a];
        let b = &self.program.derived_types[b];
        both_structural
            && (&a.name, a.size, a.components.len()) == (&b.name, b.size, b.components.len())
            && a.components.iter().zip(&b.components).all(|(a, b)| {
                (&a.name, a.offset, a.object.indirection)
                    == (&b.name, b.offset, b.object.indirection)
                    && a.object.shape.rank() == b.object.shape.rank()
                    && self.same_type_assuming(a.object.ty, b.object.ty, assumed)
            })
    }
}

impl DerivedType {
    pub(crate) fn empty() -> DerivedType {
        DerivedType { align: 1, ..DerivedType::default() }
    }
}
