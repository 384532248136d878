//! What a scope's specification statements cannot say together.

use crate::declare::{Attributes as A, Declaration};
use crate::prelude::*;
use crate::scope::{Scope, State};
use ast::{AttrKind, Spec};

/// A name that a scope declares without an error so far.
#[derive(Clone, Copy)]
pub(super) struct Declared<'s, 'a> {
    pub name: &'s str,
    pub span: Span,
    pub declaration: &'s Declaration<'a>,
    pub meaning: &'s Meaning,
}

impl<'a> Scope<'a> {
    pub(super) fn declared(&self) -> impl Iterator<Item = Declared<'_, 'a>> {
        self.symbols.iter().filter_map(|(name, symbol)| match &symbol.state {
            State::Resolved(Ok(meaning)) if !symbol.span.is_unknown() => Some(Declared {
                name,
                span: symbol.span,
                declaration: &symbol.declaration,
                meaning,
            }),
            _ => None,
        })
    }

    pub(super) fn specs(&self) -> impl Iterator<Item = (&'a Spec, Span)> {
        self.body.iter().filter_map(|statement| match &statement.kind {
            ast::StmtKind::Spec(spec) => Some((&**spec, statement.span)),
            _ => None,
        })
    }

    pub(super) fn is_module(&self) -> bool {
        matches!(self.kind, ScopeKind::Module { .. })
    }

    pub(super) fn is_private(&self, name: &str) -> bool {
        let stated =
            self.access.get(name).map(|(access, _)| *access == ast::Accessibility::Private);
        self.is_module() && stated.unwrap_or(self.private_by_default)
    }

    fn variable(&self, name: &str) -> Option<VariableId> {
        match self.symbols.get(name)?.state {
            State::Resolved(Ok(Meaning::Variable(id))) => Some(id),
            _ => None,
        }
    }
}

/// The name that a designator starts with.
fn root_name(designator: &ast::Expr) -> Option<&ast::Name> {
    match &designator.kind {
        ast::ExprKind::Name(name) => Some(name),
        ast::ExprKind::Apply { base, .. } | ast::ExprKind::Component { base, .. } => {
            root_name(base)
        }
        _ => None,
    }
}

impl<'a> Analyser<'a> {
    pub(super) fn check_declarations(&self, scope: &Scope<'a>) {
        for declared in scope.declared() {
            let why = match *declared.meaning {
                Meaning::Variable(id) if self.variable_facts[id].scope.is_none() => None,
                Meaning::Variable(id) => self.fault_of_variable(scope, declared.declaration, id),
                Meaning::Namelist { ref variables, .. } => {
                    self.check_namelist(scope, declared, variables);
                    declared
                        .declaration
                        .has(A::all())
                        .then_some("is a namelist group, so it can have no attribute")
                }
                _ => self.fault_of_procedure_name(declared),
            };
            if let Some(why) = why {
                self.error(declared.span, format!("`{}` {why}", declared.name));
            }
        }
        self.check_implicit_statements(scope);
        for (spec, span) in scope.specs() {
            self.check_specification_statement(scope, spec, span);
        }
        if scope.kind == ScopeKind::InterfaceBody {
            let is_other = |statement: &&ast::Stmt| {
                !matches!(statement.kind, ast::StmtKind::Spec(_) | ast::StmtKind::Continue)
            };
            if let Some(statement) = scope.body.iter().find(is_other) {
                self.error(statement.span, "an interface body can have only declarations");
            }
        }
    }

    fn fault_of_variable(
        &self,
        scope: &Scope,
        declaration: &Declaration,
        id: VariableId,
    ) -> Option<&'static str> {
        let object = &self.program.variables[id].object;
        let is_pointer = object.indirection == Indirection::Pointer;
        let derived = object.ty.derived();
        let has_default = derived.is_some_and(|id| self.has_default_initialisation(id))
            && object.indirection == Indirection::Direct;
        if let Type::Procedure(interface) = object.ty {
            return self.fault_of_procedure_variable(declaration, interface);
        }
        let may_have_gaps = matches!(object.shape, Shape::Assumed(_) | Shape::AssumedRank)
            || is_pointer && object.shape.rank() > 0;
        Some(if object.contiguous && !may_have_gaps {
            "is not an array pointer or of assumed shape, so it cannot be declared CONTIGUOUS"
        } else if declaration.has(A::PROTECTED) && !scope.is_module() {
            "is not a module's, so it cannot be PROTECTED"
        } else if declaration.has(A::BIND) && scope.kind == ScopeKind::InterfaceBody {
            return None;
        } else if declaration.has(A::BIND) && !scope.is_module() {
            "is not a module's, so it cannot have BIND(C)"
        } else if declaration.has(A::BIND) {
            return self.fault_of_shared_with_c(object);
        } else if declaration.cray_pointer.is_some() && declaration.has(A::COMMON | A::EQUIVALENCE)
        {
            "is a Cray pointee, so it has no storage to share"
        } else if declaration.has(A::COMMON)
            && !is_pointer
            && derived.is_some_and(|id| !self.type_facts[id].is_structural)
        {
            "is in COMMON, so its type needs SEQUENCE or BIND(C)"
        } else if declaration.has(A::COMMON) && has_default {
            "is in COMMON, so its type cannot have default values"
        } else if declaration.has(A::COMMON | A::EQUIVALENCE)
            && !is_pointer
            && derived.is_some_and(|id| self.program.derived_types[id].owns_memory)
        {
            "shares its storage, so its type cannot have allocatable components"
        } else if object.shape.is_assumed_size() && declaration.intent == Intent::Out && has_default
        {
            "has an assumed size and default values, so it cannot be INTENT(OUT)"
        } else if scope.kind == ScopeKind::BlockData
            && declaration.has(A::DATA)
            && !declaration.has(A::COMMON | A::EQUIVALENCE)
            && declaration.initializer.is_none()
        {
            "is not in COMMON, so its value in BLOCK DATA reaches nothing"
        } else {
            return None;
        })
    }

    /// Of a dummy procedure or a procedure pointer.
    fn fault_of_procedure_variable(
        &self,
        declaration: &Declaration,
        interface: ProcedureId,
    ) -> Option<&'static str> {
        let definition = declaration.procedure.and_then(|id| self.definitions.get(&id));
        Some(if definition.is_some_and(|own| !own.is_interface_body) {
            "is defined here, so it cannot also be a dummy argument or a pointer"
        } else if self.program.procedures[interface].elemental
            && !self.is_of_intrinsic_module(interface)
        {
            "is a dummy argument or a pointer, so it cannot be ELEMENTAL"
        } else if definition
            .and_then(|own| own.signature.bind.as_ref())
            .is_some_and(|bind| bind.name.is_some())
        {
            "is a dummy argument or a pointer, so it cannot have a name in C"
        } else {
            return None;
        })
    }

    fn fault_of_procedure_name(
        &self,
        Declared { declaration, meaning, name, .. }: Declared,
    ) -> Option<&'static str> {
        let definition = declaration.procedure.and_then(|id| self.definitions.get(&id));
        let is_listed =
            || declaration.specifics.iter().flatten().any(|specific| specific.text == name);
        let is_procedure = matches!(meaning, Meaning::Procedure(_));
        Some(if declaration.derived.is_some() && declaration.procedure.is_some() {
            "cannot be both a type and a procedure"
        } else if definition.is_some()
            && declaration.has(A::EXTERNAL | A::INTRINSIC)
            && !declaration.is_own_name
        {
            "has a definition or an interface here, so it cannot be declared again"
        } else if definition.is_some() && declaration.has(A::INTRINSIC) {
            "is defined here, so it is not INTRINSIC"
        } else if definition.is_some()
            && declaration.specifics.is_some()
            && !is_listed()
            && !declaration.is_own_name
        {
            "is a generic name, so a procedure of that name must be one of its specifics"
        } else if definition.is_some() && declaration.has(A::BIND) {
            "is a procedure, whose BIND(C) belongs on its first statement"
        } else if is_procedure
            && declaration.has(A::SAVE | A::VOLATILE | A::ASYNCHRONOUS | A::TARGET)
        {
            "is a procedure, so it cannot have the attributes of a variable"
        } else if is_procedure && declaration.has(A::DATA | A::COMMON) {
            "is a procedure, so it cannot have storage or a value"
        } else {
            return None;
        })
    }

    /// Allocatable components do not count.
    pub(super) fn has_default_initialisation(&self, id: DerivedId) -> bool {
        let mut components =
            self.program.derived_types[id].components.iter().zip(&self.type_facts[id].components);
        components.any(|(Component { object, .. }, facts)| match (object.ty, object.indirection) {
            _ if facts.default.is_some() => true,
            (Type::Derived(inner), Indirection::Direct) => self.has_default_initialisation(inner),
            _ => false,
        })
    }

    fn check_namelist(&self, scope: &Scope, group: Declared, variables: &[(String, VariableId)]) {
        let has_own_io = |id: DerivedId| {
            let is_io = |name: &str| name.ends_with("(formatted)");
            self.type_facts[id].generics.iter().any(|generic| is_io(&generic.name))
                || self.scope_ids().any(|any| self.names_in(any).into_iter().any(is_io))
        };
        for member in &group.declaration.namelist {
            let Some(&(_, id)) = variables.iter().find(|(name, _)| *name == member.text) else {
                continue;
            };
            let ty = self.program.variables[id].object.ty;
            let why = if scope.is_private(&member.text)
                && !scope.is_private(group.name)
                && self.variable_facts[id].scope.is_some_and(|own| std::ptr::eq(&self[own], scope))
            {
                "is PRIVATE, so it cannot be in a PUBLIC namelist group"
            } else if ty
                .derived()
                .is_some_and(|id| self.program.has_indirect_parts(ty) && !has_own_io(id))
            {
                "has allocatable or pointer components, so it cannot be in a namelist group"
            } else {
                continue;
            };
            self.error(member.span, format!("`{}` {why}", member.text));
        }
    }

    fn check_implicit_statements(&self, scope: &Scope<'a>) {
        let mut none = None;
        let mut letters = [None; 26];
        let mut first_declaration = None;
        for (spec, span) in scope.specs() {
            let (message, earlier) = match spec {
                Spec::ImplicitNone { types: true, .. } => match none.replace(span) {
                    Some(first) => ("there is already an IMPLICIT NONE", Some(first)),
                    None => (
                        "IMPLICIT NONE cannot go with other IMPLICIT statements",
                        letters.into_iter().flatten().next(),
                    ),
                },
                Spec::Implicit(_) if none.is_some() => {
                    ("IMPLICIT NONE cannot go with other IMPLICIT statements", none)
                }
                Spec::Implicit(_) if first_declaration.is_some() => {
                    ("IMPLICIT must come before all declarations", first_declaration)
                }
                Spec::Implicit(rules) => {
                    let ranges = rules.iter().flat_map(|rule| &rule.letters);
                    let named = ranges
                        .flat_map(|&(first, last)| first..=last)
                        .filter(u8::is_ascii_lowercase);
                    let earlier = named
                        .filter_map(|letter| letters[usize::from(letter - b'a')].replace(span));
                    ("a letter here already has a type", earlier.min())
                }
                Spec::Declaration { .. } | Spec::Type(_) => {
                    first_declaration.get_or_insert(span);
                    continue;
                }
                _ => continue,
            };
            if let Some(earlier) = earlier {
                self.report(
                    Diagnostic::error(span, message).with_label(earlier, "because of this"),
                );
            }
        }
    }

    fn check_specification_statement(&self, scope: &Scope<'a>, spec: &Spec, span: Span) {
        let is_labelled =
            |attr: &ast::Attr| matches!(&attr.kind, AttrKind::Bind(bind) if bind.name.is_some());
        let message = match spec {
            Spec::Common(_)
            | Spec::Equivalence(_)
            | Spec::Implicit(_)
            | Spec::ImplicitNone { types: true, .. }
                if scope.kind == ScopeKind::Block =>
            {
                "this statement is not allowed in a BLOCK"
            }
            Spec::Namelist(_) if scope.kind == ScopeKind::BlockData => {
                "NAMELIST is not allowed in BLOCK DATA"
            }
            Spec::Declaration { attrs, entities, .. }
                if entities.len() > 1 && attrs.iter().any(is_labelled) =>
            {
                "NAME= can name only one thing"
            }
            Spec::Attribute { attr, entities, common_blocks }
                if entities.len() + common_blocks.len() > 1 && is_labelled(attr) =>
            {
                "NAME= can name only one thing"
            }
            Spec::Attribute { common_blocks, .. } => {
                let is_declared = |name: &&ast::Name| {
                    scope
                        .storage
                        .commons
                        .iter()
                        .flat_map(|group| &group.name)
                        .any(|own| own.text == name.text)
                };
                if let Some(name) = common_blocks.iter().find(|name| !is_declared(name)) {
                    self.error(
                        name.span,
                        format!("no COMMON block named `{}` is declared here", name.text),
                    );
                }
                return;
            }
            Spec::Equivalence(sets) => {
                return sets.iter().for_each(|set| self.check_equivalence(scope, set));
            }
            Spec::Data(sets) => {
                return sets
                    .iter()
                    .flat_map(|set| &set.objects)
                    .for_each(|object| self.check_data_object(scope, object));
            }
            Spec::Interface(interface)
                if interface.generic.is_none() && !interface.procedures.is_empty() =>
            {
                "only a generic interface can list procedures"
            }
            Spec::Interface(interface) if interface.is_abstract => {
                let is_variable = |name: &&ast::Name| scope.variable(&name.text).is_some();
                if let Some(name) =
                    interface.bodies.iter().flat_map(|body| &body.name).find(is_variable)
                {
                    self.error(
                        name.span,
                        format!(
                            "`{}` is abstract, so it cannot be a dummy argument or a pointer",
                            name.text
                        ),
                    );
                }
                return;
            }
            Spec::Interface(interface) => return self.check_module_procedures(scope, interface),
            _ => return,
        };
        self.error(span, message);
    }

    fn check_module_procedures(&self, scope: &Scope, interface: &ast::Interface) {
        for name in &interface.module_procedures {
            let mut hosts =
                std::iter::successors(Some(scope), |inner| inner.parent.map(|host| &self[host]));
            let Some(symbol) = hosts.find_map(|host| host.symbols.get(&name.text)) else {
                continue;
            };
            let is_other = match symbol.state {
                State::Resolved(Ok(Meaning::Procedure(id))) => {
                    self.program.procedures[id].class == ProcedureClass::External
                        && symbol.declaration.procedure.is_none()
                }
                State::Resolved(Ok(Meaning::Intrinsic(_))) => true,
                _ => false,
            };
            let definition = symbol.declaration.procedure.and_then(|id| self.definitions.get(&id));
            if is_other
                || definition.is_some_and(|own| {
                    own.is_interface_body && !own.is_separate && own.signature.bind.is_none()
                })
            {
                let error = Diagnostic::error(
                    name.span,
                    format!("`{}` is not a module procedure", name.text),
                );
                self.report(error.with_help("leave out the word MODULE"));
            }
        }
    }

    fn check_equivalence(&self, scope: &Scope, set: &[ast::Expr]) {
        if let [only] = set {
            self.error(only.span, "EQUIVALENCE needs two or more objects");
            return;
        }
        let members = || {
            set.iter()
                .filter_map(|object| Some((object.span, scope.variable(&root_name(object)?.text)?)))
        };
        let is_in_common = |id: VariableId| self.variable_facts[id].attributes.contains(A::COMMON);
        let type_of = |id: VariableId| self.program.variables[id].object.ty;
        let has_common = members().any(|(_, id)| is_in_common(id));
        let is_pure =
            matches!(scope.kind, ScopeKind::Procedure(id) if self.program.procedures[id].pure);
        let is_text = |id: VariableId| matches!(type_of(id), Type::Character(_));
        for (span, id) in members() {
            let has_default =
                type_of(id).derived().is_some_and(|id| self.has_default_initialisation(id));
            if has_common && has_default && !is_in_common(id) {
                self.error(span, "this has default values, so it cannot share storage with COMMON");
            } else if is_pure && is_in_common(id) {
                self.error(span, "a PURE procedure cannot have an EQUIVALENCE with COMMON");
            } else if type_of(id).category().is_some()
                && !is_text(id)
                && members().any(|(_, other)| is_text(other))
            {
                return self.require_extension(span, "EQUIVALENCE of a string and a number");
            } else if type_of(id)
                .derived()
                .is_some_and(|derived| self.mixes_text_and_numbers(derived))
                && members().any(|(_, other)| type_of(other) != type_of(id))
            {
                return self.require_extension(span, "EQUIVALENCE of a mixed type and another");
            }
        }
    }

    fn mixes_text_and_numbers(&self, id: DerivedId) -> bool {
        let components = &self.program.derived_types[id].components;
        let strings =
            components.iter().filter(|each| matches!(each.object.ty, Type::Character(_))).count();
        strings > 0
            && components
                .iter()
                .any(|each| each.object.ty.category().is_some() && each.object.length.is_none())
    }

    fn check_data_object(&self, scope: &Scope, object: &ast::Expr) {
        let Some(name) = root_name(object) else { return };
        let Some(id) = scope.variable(&name.text) else { return };
        let declaration = &scope.symbols[&name.text].declaration;
        let variable = &self.program.variables[id].object;
        let is_whole_structure = !matches!(object.kind, ast::ExprKind::Component { .. })
            && variable.indirection == Indirection::Direct;
        if declaration.initializer.is_some() && object.as_name().is_some() {
            self.error(
                object.span,
                format!("`{}` already has a value in its declaration", name.text),
            );
        } else if declaration.initializer.is_some() {
            self.require_extension(object.span, "a second initial value");
        } else if is_whole_structure
            && variable.ty.derived().is_some_and(|id| self.has_default_initialisation(id))
        {
            self.error(
                object.span,
                format!("`{}` has default values, so it cannot be in DATA", name.text),
            );
        } else if declaration.has(A::COMMON) && scope.kind != ScopeKind::BlockData {
            self.require_extension(object.span, "a value for COMMON outside BLOCK DATA");
        }
    }
}
