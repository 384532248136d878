//! Variables: those that are declared, implicit, bound by a construct or of sema's own making.

use super::type_spec::TypeAndLength;
use super::{Attributes as A, Declaration};
use crate::prelude::*;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// What sema knows of a variable beyond what lowering needs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct VariableFacts {
    /// The module outside which it is PROTECTED.
    pub protected_by: Option<Rc<str>>,
    /// A declarative directive has put it on the device.
    pub on_device: bool,
    /// Of a coarray that is not allocatable: the lower and upper cobound of each codimension in turn.
    pub cobounds: Vec<Expr>,
    /// For an associate name, the variable that it is a part of, which is no associate name.
    #[serde(skip)]
    pub selected: Option<VariableId>,
    /// The length parameters of its derived type.
    pub lengths: Vec<Length>,
    /// Only a type has been declared, and it has not been used, so it may yet prove a procedure.
    #[serde(skip)]
    pub undecided: bool,
    /// A dummy with no type under IMPLICIT NONE, which is right only for a subroutine.
    #[serde(skip)]
    pub untyped: bool,
    /// Why a name bound by a construct cannot be defined.
    #[serde(skip)]
    pub read_only: Option<&'static str>,
    /// Until its area says so.
    #[serde(skip)]
    pub thread_private: bool,
    #[serde(skip)]
    pub attributes: A,
    #[serde(skip)]
    pub scope: Option<ScopeId>,
    #[serde(skip)]
    pub binding_label: Option<String>,
    #[serde(skip)]
    pub unchecked: crate::cuda::Unchecked,
}

impl<'a> Analyser<'a> {
    pub fn new_variable(
        &mut self,
        name: &ast::Name,
        object: Object,
        storage: Storage,
    ) -> VariableId {
        let (name, span) = (name.text.clone(), name.span);
        self.program.variables.push(Variable {
            is_device_resident: false,
            name,
            span,
            object,
            storage,
            target: false,
            volatile: false,
        })
    }

    /// Gives a name a new variable in the current construct's scope.
    pub fn bind_name(&mut self, name: &ast::Name, object: Object) -> VariableId {
        let id = self.new_variable(name, object, Storage::Construct);
        if self.current().symbols.contains_key(&name.text) {
            self.redeclared(name, "a meaning in this construct");
        }
        self.current().define(name, Ok(Meaning::Variable(id)));
        id
    }

    /// A variable of sema's own making, which the construct that it is made for binds.
    pub fn hidden_scalar(&mut self, name: &str, ty: Type, span: Span) -> VariableId {
        let name = ast::Name { text: name.into(), span };
        self.new_variable(&name, Object::scalar((ty, None)), Storage::Construct)
    }

    pub(super) fn declared_variable(
        &mut self,
        name: &ast::Name,
        declaration: &Declaration<'a>,
    ) -> Res<VariableId> {
        let is_bare = !declaration.has(!(A::DUMMY | A::OPTIONAL))
            && declaration.cray_pointer.is_none()
            && declaration.coshape.is_empty()
            && !declaration.is_cray_pointer;
        let untyped = is_bare
            && declaration.has(A::DUMMY)
            && declaration.type_spec.is_none()
            && self.implicit_type(&name.text)?.is_none();
        if declaration.shape.is_some() && declaration.type_spec.is_some() {
            self.let_bounds_inquire(name, declaration)?;
        }
        let object = match untyped {
            true => Object::scalar((Type::Assumed, None)),
            false if declaration.has(A::NO_ARG_CHECK) => self.unchecked_object(),
            false => self.declared_object(name, declaration)?,
        };
        self.complete_type(object.ty);
        self.check_object(name, declaration, &object)?;
        let id = self.add_variable(name, declaration, object)?;
        let in_module = matches!(self.current().kind, ScopeKind::Module { .. });
        self.variable_facts[id].undecided = is_bare && !in_module;
        self.variable_facts[id].untyped = untyped;
        Ok(id)
    }

    /// Lets the bounds of an array of strings ask for its length, as in `dimension s(len(s))`.
    fn let_bounds_inquire(&mut self, name: &ast::Name, declaration: &Declaration<'a>) -> Res<()> {
        if matches!(
            declaration.type_spec,
            Some(ast::TypeSpec { kind: ast::TypeSpecKind::Character { .. }, .. })
        ) {
            let element =
                self.declared_object(name, &Declaration { shape: None, ..declaration.clone() })?;
            if matches!(element.length, Some(Length::Constant(_) | Length::Explicit(_))) {
                let itself = self.new_variable(name, element, Storage::Construct);
                self.current().define(name, Ok(Meaning::Variable(itself)));
            }
        }
        Ok(())
    }

    /// Checks that a variable leaves open only what something will supply.
    fn check_object(
        &self,
        name: &ast::Name,
        declaration: &Declaration<'a>,
        object: &Object,
    ) -> Res<()> {
        let is_pointee = declaration.cray_pointer.is_some();
        let assumed = match object {
            Object { shape: Shape::Assumed(_), .. } => Some("an assumed shape"),
            Object { shape: Shape::AssumedRank, .. } => Some("an assumed rank"),
            Object { ty: Type::Assumed, .. } => Some("an assumed type"),
            _ if is_pointee || object.memory == Memory::Shared => None,
            _ if object.shape.is_assumed_size() => Some("an assumed size"),
            Object { length: Some(Length::Assumed), .. } if !declaration.has(A::RESULT) => {
                Some("an assumed length")
            }
            _ => None,
        };
        if let Some(assumed) = assumed.filter(|_| !declaration.has(A::DUMMY)) {
            bail!(
                self,
                name.span,
                "`{}` is not a dummy argument, so it cannot have {assumed}",
                name.text
            );
        }
        if matches!(object.ty, Type::Derived(id) if self.type_facts[id].is_abstract) {
            bail!(self, name.span, "`{}` cannot be of an ABSTRACT type", name.text);
        }
        if object.ty.is_polymorphic() && !declaration.has(A::DUMMY | A::ALLOCATABLE | A::POINTER) {
            bail!(
                self,
                name.span,
                "`{}` is polymorphic, so it must be a dummy argument, allocatable or a pointer",
                name.text
            );
        }
        let mut undefined = None;
        object.walk(&mut |node| {
            let Node::Expr(&Expr {
                kind: ExprKind::Variable(id),
                ty: Type::Integer(_),
                rank: 0,
                span,
            }) = node
            else {
                return;
            };
            let variable = &self.program.variables[id];
            let facts = &self.variable_facts[id];
            let has_value =
                facts.attributes.intersects(A::DUMMY | A::COMMON | A::EQUIVALENCE | A::POINTER);
            if facts.scope == Some(self.scope) && !has_value && !is_pointee {
                undefined = Some((span, &variable.name));
            }
        });
        match undefined {
            Some((span, other)) => {
                bail!(
                    self,
                    span,
                    "the size of `{}` cannot depend on `{other}`, which has no value on entry",
                    name.text
                )
            }
            None => Ok(()),
        }
    }

    /// Adds a data object, dummy procedure or procedure pointer to the current scope.
    pub(super) fn add_variable(
        &mut self,
        name: &ast::Name,
        declaration: &Declaration<'a>,
        object: Object,
    ) -> Res<VariableId> {
        let storage = if let Some(pointer) = declaration.cray_pointer {
            let id = self.variable_named(pointer)?;
            if self.program.variables[id].object.ty != Type::Integer(8) {
                bail!(
                    self,
                    pointer.span,
                    "the Cray pointer `{}` must be INTEGER(8) to hold an address",
                    pointer.text
                );
            }
            Storage::Pointee { pointer: id }
        } else if declaration.has(A::DUMMY) {
            let optional = declaration.has(A::OPTIONAL);
            let value = declaration.has(A::VALUE);
            Storage::Dummy(Passing { intent: declaration.intent, optional, value })
        } else if declaration.has(A::RESULT) {
            Storage::Result
        } else {
            Storage::Local
        };
        let cobounds = match object.indirection {
            Indirection::Direct => self.explicit_cobounds(declaration.coshape)?,
            _ => Vec::new(),
        };
        let mut lengths = self.declared_lengths(declaration.type_spec)?;
        for length in &mut lengths {
            if let Length::Explicit(value) = length {
                **value = self.fixed_on_entry((**value).clone());
            }
        }
        let id = self.new_variable(name, object, storage);
        // Asynchronous input changes a variable behind the compiler's back, as a pointer may.
        self.program.variables[id].target = declaration.has(A::TARGET | A::ASYNCHRONOUS);
        self.program.variables[id].volatile = declaration.has(A::VOLATILE);
        self.variable_facts[id] = VariableFacts {
            protected_by: self.current_module().filter(|_| declaration.has(A::PROTECTED)),
            cobounds,
            lengths,
            attributes: declaration.attributes,
            unchecked: declaration.unchecked,
            scope: Some(self.scope),
            binding_label: self.binding_label(&name.text, declaration.bind)?,
            ..VariableFacts::default()
        };
        self.current().storage.variables.push(id);
        self.register(&name.text, crate::module::Entity::Variable(id));
        Ok(id)
    }

    /// Declares a name that is first met in use.
    pub fn implicit_variable(&mut self, name: &ast::Name) -> Res<VariableId> {
        self.excuse_unknown_name()?;
        self.within(self.unit_scope(), |this| {
            let id = this.declared_variable(name, &Declaration::default());
            this.current().define(name, id.map(Meaning::Variable));
            id
        })
    }

    /// The variable that a name must denote.
    pub fn variable_named(&mut self, name: &ast::Name) -> Res<VariableId> {
        match self.name(name)?.kind {
            ExprKind::Variable(id) => Ok(id),
            _ => bail!(self, name.span, "`{}` is not a variable", name.text),
        }
    }

    /// The type that a name would have as a variable, which an index of that name takes.
    pub fn type_of_name(&mut self, name: &ast::Name) -> Res<TypeAndLength> {
        match self.lookup(name)? {
            Some(Meaning::Variable(id)) => {
                let object = &self.program.variables[id].object;
                Ok((object.ty, object.length.clone()))
            }
            Some(Meaning::Constant(value)) => {
                Ok((value.ty, self.program.constant_length(&value).map(Length::Constant)))
            }
            _ => self.required_implicit_type(name),
        }
    }
}
