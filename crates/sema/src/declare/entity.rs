//! Gives a declared name its meaning.

use super::{Attributes as A, Declaration};
use crate::intrinsics;
use crate::meaning::Generic;
use crate::prelude::*;

/// Each attribute with those that cannot accompany it.
const CONFLICTS: &[(A, &[A])] = &[
    (A::POINTER, &[A::ALLOCATABLE, A::TARGET, A::VALUE, A::EQUIVALENCE]),
    (A::ALLOCATABLE, &[A::VALUE, A::COMMON, A::EQUIVALENCE, A::DATA]),
    (A::DUMMY, &[A::SAVE, A::COMMON, A::EQUIVALENCE, A::DATA, A::RESULT, A::INTRINSIC]),
    (A::RESULT, &[A::SAVE, A::COMMON, A::EQUIVALENCE, A::DATA]),
    (A::EXTERNAL, &[A::DIMENSION, A::ALLOCATABLE, A::INTRINSIC, A::VALUE, A::EQUIVALENCE]),
    (A::PARAMETER, &[A::DUMMY, A::RESULT, A::POINTER, A::ALLOCATABLE, A::EXTERNAL, A::TARGET]),
    (A::PARAMETER, &[A::COMMON, A::EQUIVALENCE, A::DATA, A::SAVE, A::BIND, A::PROTECTED]),
    (A::PARAMETER, &[A::VOLATILE, A::ASYNCHRONOUS]),
    (A::AUTOMATIC, &[A::SAVE]),
    (A::COMMON, &[A::SAVE, A::BIND, A::PROTECTED]),
    (A::EQUIVALENCE, &[A::TARGET, A::BIND]),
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
                let outcome = self.initialise(id, initializer);
                self.or_report(outcome, name.span);
            }
        }
        // The interfaces of an intrinsic module are resolved only when they are needed.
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
            Some(Meaning::Namelist { .. }) if !declaration.namelist.is_empty() => {
                self.require_extension(name.span, "declaring a module's namelist group again");
                Ok(meaning)
            }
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
                let first = attribute_name(*first);
                let second = attribute_name(*second);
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
        } else if let Some(id) = declaration.enumeration_type {
            self.complete_type(Type::Derived(id));
            let position =
                declaration.enumeration.iter().take_while(|it| it.0.text != name.text).count();
            self.with_ordinal(id, self.integer(position as i128 + 1, name.span))
                .map(Meaning::Constant)
        } else if declaration.enumerator.is_some() && self.options.short_enums {
            self.short_enumerator(name, declaration.enumeration).map(Meaning::Constant)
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

    /// Its kind depends on later enumerators, whose values may mention it, so all are first worked
    /// out in a scope of their own.
    fn short_enumerator(
        &mut self,
        wanted: &ast::Name,
        enumeration: &'a [(ast::Name, Option<ast::Expr>)],
    ) -> Res<Expr> {
        self.in_construct_scope(|this| {
            let mut previous = None;
            let mut kind = 1;
            for (name, value) in enumeration {
                let constant = this.enumerator(name, value.as_ref(), previous.replace(name))?;
                let value = constant.as_integer().ok_or(Reported)?;
                while crate::constant::wrap(value, kind) != value {
                    kind *= 2;
                }
                this.current().define(name, Ok(Meaning::Constant(constant)));
            }
            let constant = this.name(wanted)?;
            this.convert(constant, Type::Integer(kind))
        })
    }

    fn named_constant(&mut self, name: &ast::Name, declaration: &Declaration<'a>) -> Res<Expr> {
        let Some(value) = declaration.value else {
            bail!(self, name.span, "the named constant `{}` needs a value", name.text);
        };
        let mut object = self.requiring_constant(|this| this.declared_object(name, declaration))?;
        if object.ty.is_polymorphic() {
            bail!(self, name.span, "the named constant `{}` cannot be polymorphic", name.text);
        }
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
