//! Gives a declared name its meaning.

use super::type_spec::TypeAndLength;
use super::{Attributes as A, Declaration};
use crate::intrinsics;
use crate::prelude::*;
use crate::scope::Generic;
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
}

/// Each attribute with those that cannot accompany it.
const CONFLICTS: &[(A, &[A])] = &[
    (A::POINTER, &[A::ALLOCATABLE, A::TARGET, A::VALUE, A::EQUIVALENCE]),
    (A::ALLOCATABLE, &[A::VALUE, A::COMMON, A::EQUIVALENCE, A::DATA]),
    (A::DUMMY, &[A::SAVE, A::COMMON, A::EQUIVALENCE, A::DATA, A::RESULT, A::INTRINSIC]),
    (A::RESULT, &[A::SAVE, A::COMMON, A::EQUIVALENCE, A::DATA]),
    (A::EXTERNAL, &[A::DIMENSION, A::ALLOCATABLE, A::INTRINSIC, A::VALUE, A::EQUIVALENCE]),
    (A::PARAMETER, &[A::DUMMY, A::RESULT, A::POINTER, A::ALLOCATABLE, A::EXTERNAL, A::TARGET]),
    (A::PARAMETER, &[A::COMMON, A::EQUIVALENCE, A::DATA]),
];

fn attribute_name(attribute: A) -> &'static str {
    match attribute.iter_names().next().map_or("", |(name, _)| name) {
        "DUMMY" => "a dummy argument",
        "RESULT" => "a function result",
        "DATA" => "initialised",
        "DIMENSION" => "an array",
        "COMMON" => "in COMMON",
        "EQUIVALENCE" => "in EQUIVALENCE",
        keyword => keyword,
    }
}

impl<'a> Analyser<'a> {
    /// Resolves and checks everything that the current scope declares.
    pub fn resolve_all(&mut self) {
        let scope = self.scope;
        let symbols = self[scope].symbols.iter();
        let symbols: Vec<_> = symbols
            .map(|(text, symbol)| {
                (ast::Name { text: text.clone(), span: symbol.span }, symbol.declaration.clone())
            })
            .collect();
        for (name, declaration) in &symbols {
            let meaning = self.lookup_in(scope, &name.text, name.span);
            if let Some(id) = declaration.derived {
                self.complete_type(Type::Derived(id));
            }
            if let (Ok(Some(Meaning::Variable(id))), Some(initializer)) =
                (meaning, declaration.initializer)
            {
                let _ = self.initialise(id, initializer);
            }
        }
        // Those of an intrinsic module wait until they are needed.
        if !matches!(self[scope].kind, ScopeKind::Module { intrinsic: true, .. }) {
            for procedure in self[scope].procedures.clone() {
                self.check_interface(procedure);
            }
        }
        for (id, definition) in self[scope].types.clone() {
            if self.is_template(id) {
                self.keep_template(id, definition);
            } else {
                let _ = self.check_bindings(id, definition);
            }
        }
    }

    pub fn resolve(&mut self, name: &ast::Name, declaration: &Declaration<'a>) -> Res<Meaning> {
        name.span.mark_in_hand();
        if declaration.is_invalid {
            return Err(Reported);
        }
        if let Some(meaning) = self.requalified(name, declaration)? {
            return Ok(meaning);
        }
        self.check_attributes(name, declaration)?;
        let meaning = self.declared_meaning(name, declaration)?;
        match self.lookup_used(self.scope, &name.text, name.span)? {
            Some(Meaning::Namelist { .. }) if !declaration.namelist.is_empty() => Ok(meaning),
            Some(used) if !declaration.is_own_name => meaning.merged(used).ok_or_else(|| {
                self.error(
                    name.span,
                    format!("`{}` comes from a module, so it cannot be declared again", name.text),
                )
            }),
            _ => Ok(meaning),
        }
    }

    /// VOLATILE and ASYNCHRONOUS can be given to a variable of a module or of the host.
    fn requalified(
        &mut self,
        name: &ast::Name,
        declaration: &Declaration<'a>,
    ) -> Res<Option<Meaning>> {
        let qualifiers = A::VOLATILE | A::ASYNCHRONOUS;
        if !declaration.has(qualifiers)
            || declaration.has(!qualifiers)
            || declaration.type_spec.is_some()
        {
            return Ok(None);
        }
        let outer = match self.lookup_used(self.scope, &name.text, name.span)? {
            Some(used) => Some(used),
            None => self
                .lookup_from(self[self.scope].parent, &name.text, name.span)?
                .map(|found| found.1),
        };
        let Some(Meaning::Variable(id)) = outer else { return Ok(None) };
        self.program.variables[id].volatile |= declaration.has(A::VOLATILE);
        self.program.variables[id].target |= declaration.has(A::ASYNCHRONOUS);
        Ok(outer)
    }

    fn check_attributes(&self, name: &ast::Name, declaration: &Declaration<'a>) -> Res<()> {
        for (first, others) in CONFLICTS.iter().filter(|(first, _)| declaration.has(*first)) {
            if let Some(second) = others.iter().find(|&&other| declaration.has(other)) {
                let (first, second) = (attribute_name(*first), attribute_name(*second));
                bail!(self, name.span, "`{}` cannot be both {first} and {second}", name.text);
            }
        }
        let dummy_only = declaration.attributes & (A::INTENT | A::OPTIONAL | A::VALUE);
        if !dummy_only.is_empty() && !declaration.has(A::DUMMY) {
            let attribute = attribute_name(dummy_only);
            bail!(
                self,
                name.span,
                "`{}` is not a dummy argument, so it cannot have {attribute}",
                name.text
            );
        }
        let is_data =
            declaration.type_spec.is_some() || declaration.has(A::DIMENSION | A::PARAMETER);
        let other = match declaration {
            Declaration { derived: Some(_), .. } => "a derived type",
            Declaration { procedure: Some(_), .. } => "a procedure with an explicit interface",
            Declaration { specifics: Some(_), .. }
                if !declaration.has(A::INTRINSIC | A::EXTERNAL) =>
            {
                "a generic interface"
            }
            Declaration { enumerator: Some(_), .. } => "an enumerator",
            _ if !declaration.namelist.is_empty() => "a namelist group",
            _ => return Ok(()),
        };
        if is_data {
            bail!(
                self,
                name.span,
                "`{}` is {other}, so it cannot also be declared as data",
                name.text
            );
        }
        Ok(())
    }

    fn declared_meaning(
        &mut self,
        name: &ast::Name,
        declaration: &Declaration<'a>,
    ) -> Res<Meaning> {
        let is_procedure = declaration.procedure.is_some() || declaration.has(A::EXTERNAL);
        let specific = if let Some(id) = declaration.derived {
            Some(Meaning::Derived(id))
        } else if declaration.has(A::INTRINSIC) {
            if !intrinsics::exists(&name.text, self.in_intrinsic_module()) {
                bail!(self, name.span, "there is no intrinsic procedure named `{}`", name.text);
            }
            Some(Meaning::Intrinsic(name.text.clone()))
        } else if is_procedure {
            Some(self.declared_procedure(name, declaration)?)
        } else {
            None
        };
        if let Some(names) = &declaration.specifics {
            let specifics = self.each(names, |this, member| match &specific {
                Some(own) if member.text == name.text => Ok(own.clone()),
                _ => this.specific_procedure(member),
            })?;
            return Ok(Meaning::Generic(Generic { specifics, namesake: specific.map(Box::new) }));
        }
        if let Some(specific) = specific {
            Ok(specific)
        } else if !declaration.namelist.is_empty() {
            // As an extension, a group from a module can be added to.
            let mut variables = match self.lookup_used(self.scope, &name.text, name.span)? {
                Some(Meaning::Namelist { variables, .. }) => variables,
                _ => Vec::new(),
            };
            variables.extend(self.each(&declaration.namelist, |this, object| {
                Ok((object.text.clone(), this.variable_named(object)?))
            })?);
            Ok(Meaning::Namelist { name: name.text.clone(), variables })
        } else if let Some(previous) = declaration.enumerator {
            self.enumerator(name, declaration.value, previous).map(Meaning::Constant)
        } else if declaration.has(A::PARAMETER) {
            self.named_constant(name, declaration).map(Meaning::Constant)
        } else {
            self.declared_variable(name, declaration).map(Meaning::Variable)
        }
    }

    fn enumerator(
        &mut self,
        name: &ast::Name,
        value: Option<&'a ast::Expr>,
        previous: Option<&ast::Name>,
    ) -> Res<Expr> {
        let value = match (value, previous) {
            (Some(value), _) => self.constant_integer(value)?,
            (None, Some(previous)) => self.name(previous)?.as_integer().ok_or(Reported)? + 1,
            (None, None) => 0,
        };
        self.convert(
            Expr::scalar(Scalar::Integer(value), Type::Integer(16), name.span),
            Type::Integer(4),
        )
    }

    fn named_constant(&mut self, name: &ast::Name, declaration: &Declaration<'a>) -> Res<Expr> {
        let Some(value) = declaration.value else {
            bail!(self, name.span, "the named constant `{}` needs a value", name.text);
        };
        let mut object = self.requiring_constant(|this| this.declared_object(name, declaration))?;
        self.complete_type(object.ty);
        // The value may inquire about the constant itself, as in `x = huge(x)`.
        let itself = self.new_variable(name, object.clone(), Storage::Construct);
        self.current().define(name, Ok(Meaning::Variable(itself)));
        let value = self.constant_for(value, object.ty)?;
        let constant = value.as_constant().ok_or(Reported)?;
        if matches!(object.length, Some(Length::Assumed)) {
            object.length = Some(Length::Constant(constant.length()));
        }
        if let Shape::Explicit(bounds) = &mut object.shape {
            for (bounds, &extent) in bounds.iter_mut().zip(constant.extents()) {
                if let (None, Some(lower)) = (&bounds.upper, bounds.lower.as_integer()) {
                    bounds.upper = Some(Expr::index(lower + i128::from(extent) - 1, name.span));
                }
            }
        }
        Ok(Expr::constant(self.fit_constant(&value, &object, &name.text)?, object.ty, name.span))
    }

    pub fn new_variable(
        &mut self,
        name: &ast::Name,
        object: Object,
        storage: Storage,
    ) -> VariableId {
        let (name, span) = (name.text.clone(), name.span);
        self.program.variables.push(Variable {
            mirrored: false,
            name,
            span,
            object,
            storage,
            target: false,
            volatile: false,
        })
    }

    fn declared_variable(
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
            _ if is_pointee => None,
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
            let (variable, facts) = (&self.program.variables[id], &self.variable_facts[id]);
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
            let (optional, value) = (declaration.has(A::OPTIONAL), declaration.has(A::VALUE));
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

    /// The name in C of something with BIND(C), unless that name is blank.
    pub(super) fn binding_label(
        &mut self,
        name: &str,
        bind: Option<&'a ast::Bind>,
    ) -> Res<Option<String>> {
        let Some(bind) = bind else { return Ok(None) };
        let Some(label) = &bind.name else { return Ok(Some(name.into())) };
        let label = self.constant_expr(label)?;
        let (Type::Character(1), Some(value)) =
            (label.ty, label.as_constant().and_then(Constant::as_scalar))
        else {
            bail!(self, label.span, "NAME= must be a scalar character constant");
        };
        let text = value.to_text();
        let text = text.trim_matches(' ');
        if !text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$') {
            bail!(self, label.span, "`{text}` is not a name in C");
        }
        Ok((!text.is_empty()).then(|| text.into()))
    }
}
