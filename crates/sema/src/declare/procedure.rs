//! Procedures and their interfaces.

use super::type_spec::TypeAndLength;
use super::{Attributes as A, Declaration};
use crate::module::Entity;
use crate::prelude::*;
use ast::{Prefix, UnitKind};
use ferrotran_abi::mangling;

/// The text that defines a procedure or its interface.
#[derive(Clone, Copy)]
pub(crate) struct Definition<'a> {
    pub unit: &'a ast::Unit,
    pub(super) name: &'a ast::Name,
    pub signature: &'a ast::Signature,
    /// The procedure itself, or the one that holds this ENTRY.
    pub owner: ProcedureId,
    pub host: ScopeId,
    pub is_interface_body: bool,
    /// The interface or the body of a separate module procedure.
    pub is_separate: bool,
    /// The owner's scope, once its declarations have been collected.
    pub scope: Option<ScopeId>,
    is_resolved: bool,
    /// A dummy or the result is in error, so calls cannot be checked.
    pub is_invalid: bool,
}

/// That of `module procedure`, which takes all from its interface.
const NO_SIGNATURE: &ast::Signature = &ast::Signature {
    prefixes: Vec::new(),
    result_type: None,
    dummies: Vec::new(),
    result: None,
    bind: None,
    cuda: ast::CudaPrefix {
        attributes: Vec::new(),
        launch_bounds: Vec::new(),
        cluster_dims: Vec::new(),
    },
};

impl Procedure {
    /// An external procedure with an implicit interface.
    pub(crate) fn external(name: &str, span: Span) -> Procedure {
        Procedure {
            name: name.into(),
            link_name: mangling::external(name, Default::default()),
            span,
            class: ProcedureClass::External,
            convention: Convention::Fortran,
            dummies: None,
            result: None,
            elemental: false,
            pure: false,
            simple: false,
            recursive: false,
            from_gfortran: None,
            runs: Runs::OnHost,
        }
    }
}

impl<'a> Analyser<'a> {
    /// Declares a subprogram and its entries in the current scope, and returns the former.
    pub fn declare_procedure(
        &mut self,
        unit: &'a ast::Unit,
        class: ProcedureClass,
        is_interface_body: bool,
    ) -> Option<ProcedureId> {
        let (name, signature) = match &unit.kind {
            UnitKind::Subroutine(signature) | UnitKind::Function(signature) => {
                (unit.name.as_ref()?, signature)
            }
            _ => (unit.name.as_ref()?, NO_SIGNATURE),
        };
        let has = |prefix| signature.prefixes.contains(&prefix);
        let mut is_separate =
            has(Prefix::Module) || matches!(unit.kind, UnitKind::SeparateProcedure);
        if is_separate && !matches!(self.current().kind, ScopeKind::Module { .. }) {
            self.error(unit.span, "a separate module procedure belongs in a module or submodule");
            return None;
        }
        if has(Prefix::Module) && !is_interface_body && !self.may_have_interface(name) {
            self.warn(
                name.span,
                format!("`{}` has no separate interface, so MODULE has no effect", name.text),
            );
            is_separate = false;
        }
        let class = if is_separate { ProcedureClass::Module } else { class };
        let entries = unit.body.iter().filter_map(|statement| match &statement.kind {
            ast::StmtKind::Entry { name, signature } => Some((name, &**signature)),
            _ => None,
        });
        let owner = self.program.procedures.next_key();
        let host = self.scope;
        let runs = self.declared_place(unit, &signature.cuda, class);
        for (name, signature) in [(name, signature)].into_iter().chain(entries) {
            let id = self.program.procedures.push(Procedure {
                link_name: self.link_name(&name.text, class, is_separate),
                class,
                convention: if signature.bind.is_some() {
                    Convention::C
                } else {
                    Convention::Fortran
                },
                elemental: has(Prefix::Elemental),
                pure: has(Prefix::Pure)
                    || has(Prefix::Simple)
                    || has(Prefix::Elemental) && !has(Prefix::Impure),
                simple: has(Prefix::Simple),
                recursive: has(Prefix::Recursive),
                runs,
                ..Procedure::external(&name.text, name.span)
            });
            let (scope, is_resolved, is_invalid) = Default::default();
            let definition = Definition {
                unit,
                name,
                signature,
                owner,
                host,
                is_interface_body,
                is_separate,
                scope,
                is_resolved,
                is_invalid,
            };
            self.definitions.insert(id, definition);
            if is_separate && !is_interface_body {
                // The body of a separate module procedure declares no name, as its interface has done that.
                self.current().procedures.push(id);
            } else if host != ScopeId::FILE {
                self.current().procedures.push(id);
                self.register(&name.text, Entity::Procedure(id));
                if self.current().declare(&name.text, name.span).procedure.replace(id).is_some() {
                    self.redeclared(name, "a definition or an interface");
                }
            }
        }
        Some(owner)
    }

    fn link_name(&self, name: &str, class: ProcedureClass, is_separate: bool) -> String {
        let module =
            if is_separate { self.current_module() } else { self.current_module_or_submodule() };
        match (class, module) {
            (ProcedureClass::Module | ProcedureClass::Generated, Some(module)) => {
                mangling::module_member(&module, name)
            }
            (ProcedureClass::Internal { host }, _) => {
                format!("{}.{name}", self.program.procedures[host].link_name)
            }
            _ => self.external_name(name),
        }
    }

    /// A subprogram, then its entries in order.
    pub fn with_entries(&self, owner: ProcedureId) -> Vec<ProcedureId> {
        let following = (owner.as_u32()..).map(ProcedureId::from_u32);
        following
            .take_while(|id| self.definitions.get(id).is_some_and(|found| found.owner == owner))
            .collect()
    }

    /// The scope of a subprogram or interface body, with its declarations collected.
    pub fn procedure_scope(&mut self, owner: ProcedureId) -> ScopeId {
        let definition = self.definitions[&owner];
        if let Some(scope) = definition.scope {
            return scope;
        }
        let kind = if definition.is_interface_body {
            ScopeKind::InterfaceBody
        } else {
            ScopeKind::Procedure(owner)
        };
        let scope = self.new_scope(kind, definition.host);
        self.definitions.insert(owner, Definition { scope: Some(scope), ..definition });
        self.within(scope, |this| {
            this.with_entries(owner).into_iter().for_each(|id| this.collect_signature(id));
            if let UnitKind::SeparateProcedure = definition.unit.kind {
                match this.separate_interface(definition.host, owner, definition.name) {
                    Ok(interface) => this.adopt_interface(owner, interface),
                    Err(Reported) => this.current().has_failed_use = true,
                }
            } else if definition.is_separate {
                this.current().imports = None;
            }
            this.collect_unit(definition.unit);
            this.declare_contained(definition.unit, ProcedureClass::Internal { host: owner });
        });
        scope
    }

    pub fn declare_contained(&mut self, unit: &'a ast::Unit, class: ProcedureClass) {
        for contained in &unit.contains {
            self.declare_procedure(contained, class, false);
        }
    }

    fn result_name(definition: &Definition<'a>) -> Option<&'a ast::Name> {
        let is_function = matches!(definition.unit.kind, UnitKind::Function(_));
        is_function.then(|| definition.signature.result.as_ref().unwrap_or(definition.name))
    }

    fn collect_signature(&mut self, id: ProcedureId) {
        let definition = self.definitions[&id];
        let mut seen = FxHashSet::default();
        for dummy in &definition.signature.dummies {
            if let ast::Dummy::Name(name) = dummy {
                self.current().declare(&name.text, name.span).attributes |= A::DUMMY;
                if !seen.insert(&name.text) {
                    self.redeclared(name, "a place in the argument list");
                }
            }
        }
        let result = Self::result_name(&definition);
        if let Some(result) = result {
            let declaration = self.current().declare(&result.text, result.span);
            declaration.attributes |= A::RESULT;
            declaration.type_spec =
                declaration.type_spec.or(definition.signature.result_type.as_ref());
        }
        let name = definition.name;
        // An external procedure declares its own name. Any other finds it in its host, where it may
        // be generic too.
        if definition.host == ScopeId::FILE && !self.current().symbols.contains_key(&name.text) {
            let declaration = self.current().declare(&name.text, name.span);
            declaration.procedure = Some(id);
            declaration.is_own_name = true;
        }
    }

    /// Gives a procedure its dummies and result, unless that is done or under way.
    pub fn complete_procedure(&mut self, id: ProcedureId) -> Res<()> {
        let Some(&definition) = self.definitions.get(&id) else { return Ok(()) };
        if !definition.is_resolved {
            let scope = self.procedure_scope(definition.owner);
            let definition = Definition { is_resolved: true, ..self.definitions[&id] };
            self.definitions.insert(id, definition);
            let is_invalid =
                self.within(scope, |this| this.resolve_signature(id, &definition)).is_err();
            self.definitions.insert(id, Definition { is_invalid, ..definition });
        }
        if self.definitions[&id].is_invalid { Err(Reported) } else { Ok(()) }
    }

    fn resolve_signature(&mut self, id: ProcedureId, definition: &Definition<'a>) -> Res<()> {
        if let UnitKind::SeparateProcedure = definition.unit.kind {
            return Ok(());
        }
        let label =
            self.binding_label(&definition.name.text, definition.signature.bind.as_ref())?;
        let procedure = &mut self.program.procedures[id];
        if let Some(label) =
            label.filter(|_| !matches!(procedure.class, ProcedureClass::Internal { .. }))
        {
            procedure.link_name = label;
        }
        let variable = |this: &mut Self, name: &ast::Name| match this
            .lookup(name)?
            .map(Meaning::specific)
        {
            Some(Meaning::Variable(variable)) => Ok(variable),
            _ => bail!(this, name.span, "`{}` cannot be a dummy argument or a result", name.text),
        };
        let dummies = self.each(&definition.signature.dummies, |this, dummy| match dummy {
            ast::Dummy::Name(name) => variable(this, name).map(Dummy::Variable),
            ast::Dummy::AlternateReturn(_) => Ok(Dummy::AlternateReturn),
        });
        let result = Self::result_name(definition).map(|name| variable(self, name)).transpose()?;
        let dummies = dummies?;
        if self.program.procedures[id].elemental {
            let data = dummies.iter().filter_map(|dummy| dummy.variable());
            for variable in data.chain(result).map(|id| &self.program.variables[id]) {
                if !matches!(
                    variable.object,
                    Object { shape: Shape::Scalar, indirection: Indirection::Direct, .. }
                ) {
                    let name = &variable.name;
                    bail!(
                        self,
                        variable.span,
                        "in an elemental procedure, `{name}` must be a scalar, and not allocatable or a pointer"
                    );
                }
            }
        }
        self.program.procedures[id].dummies = Some(dummies);
        self.program.procedures[id].result = result;
        if definition.is_separate && !definition.is_interface_body {
            let interface = self.separate_interface(definition.host, id, definition.name)?;
            self.check_repeated_interface(id, interface)?;
            self.program.procedures[id].link_name =
                self.program.procedures[interface].link_name.clone();
        }
        Ok(())
    }

    /// Resolves an interface, and all the rest of an interface body.
    pub(super) fn check_interface(&mut self, id: ProcedureId) {
        // An internal one waits, as its bounds may use a variable that the host declares by using it.
        if !matches!(self.program.procedures[id].class, ProcedureClass::Internal { .. }) {
            let _ = self.complete_procedure(id);
        }
        self.declare_own_variants(id);
        let definition = self.definitions[&id];
        if definition.is_interface_body && definition.owner == id {
            let scope = self.procedure_scope(id);
            self.within(scope, |this| {
                this.resolve_all();
                this.check_untyped_dummies();
            });
        }
    }

    pub(super) fn check_untyped_dummies(&self) {
        for &id in
            self[self.scope].storage.variables.iter().filter(|&&id| self.variable_facts[id].untyped)
        {
            let variable = &self.program.variables[id];
            self.untyped(&ast::Name { text: variable.name.clone(), span: variable.span });
        }
    }

    /// The meaning of a name declared EXTERNAL, by PROCEDURE, by an interface body or by a definition.
    pub(super) fn declared_procedure(
        &mut self,
        name: &ast::Name,
        declaration: &Declaration<'a>,
    ) -> Res<Meaning> {
        if declaration.cray_pointer.is_some() {
            return Err(self.unsupported(name.span, "Cray pointers to procedures are"));
        }
        let interface = self.declared_interface(name, declaration)?;
        if declaration.has(A::DUMMY | A::POINTER) {
            if declaration.procedure.is_some() {
                self.program.procedures[interface].class = ProcedureClass::Interface;
            }
            let mut object = Object::scalar((Type::Procedure(interface), None));
            if declaration.has(A::POINTER) {
                object.indirection = Indirection::Pointer;
            }
            return self.add_variable(name, declaration, object).map(Meaning::Variable);
        }
        if declaration.procedure.is_some() {
            return Ok(Meaning::Procedure(interface));
        }
        self.complete_procedure(interface)?;
        let model = self.program.procedures[interface].clone();
        let is_c = model.convention == Convention::C || declaration.bind.is_some();
        let label = match declaration.bind {
            None if is_c => Some(name.text.clone()),
            bind => self.binding_label(&name.text, bind)?,
        };
        let id = self.program.procedures.push(Procedure {
            name: name.text.clone(),
            link_name: label.unwrap_or_else(|| self.external_name(&name.text)),
            span: name.span,
            class: ProcedureClass::External,
            convention: if is_c { Convention::C } else { Convention::Fortran },
            from_gfortran: model.from_gfortran.filter(|origin| origin.obstacle.is_some()),
            ..model
        });
        self.register(&name.text, Entity::Procedure(id));
        Ok(Meaning::Procedure(id))
    }

    /// The interface, perhaps still incomplete, that a declaration gives a procedure.
    pub(super) fn declared_interface(
        &mut self,
        name: &ast::Name,
        declaration: &Declaration<'a>,
    ) -> Res<ProcedureId> {
        if let Some(id) = declaration.procedure {
            return Ok(id);
        }
        if let Some(interface) = declaration.interface {
            return match self.specific_procedure(interface)? {
                Meaning::Procedure(id) => Ok(id),
                Meaning::Intrinsic(name) => self.intrinsic_wrapper(&name, interface.span),
                Meaning::Variable(id) => self.interface_of(id).ok_or(Reported),
                _ => Err(Reported),
            };
        }
        let result = match declaration.type_spec {
            Some(_) => Some(
                self.declared_object(name, declaration).map(|object| (object.ty, object.length))?,
            ),
            None => None,
        };
        Ok(self.implicit_interface(name, ProcedureClass::Interface, result))
    }

    pub fn interface_of(&self, variable: VariableId) -> Option<ProcedureId> {
        if let Type::Procedure(id) = self.program.variables[variable].object.ty {
            Some(id)
        } else {
            None
        }
    }

    /// A name that must denote one procedure.
    pub(super) fn specific_procedure(&mut self, name: &ast::Name) -> Res<Meaning> {
        // A generic of the same name may be resolving.
        if let Some(Declaration { procedure: Some(id), specifics: Some(_), .. }) =
            self.peek_declaration(name).as_deref()
        {
            return Ok(Meaning::Procedure(*id));
        }
        let meaning = match self.peek_declaration(name) {
            // A generic that lists a procedure of its own name from a module or the host.
            Some(declaration)
                if declaration.specifics.is_some() && !declaration.has(A::EXTERNAL) =>
            {
                match self.lookup_used(self.scope, &name.text, name.span)? {
                    None => self
                        .lookup_from(self[self.scope].parent, &name.text, name.span)?
                        .map(|found| found.1),
                    used => used,
                }
            }
            _ => self.lookup(name)?,
        };
        match meaning.map(Meaning::specific) {
            Some(meaning @ (Meaning::Procedure(_) | Meaning::Intrinsic(_))) => Ok(meaning),
            Some(Meaning::Variable(id)) if self.interface_of(id).is_some() => {
                Ok(Meaning::Variable(id))
            }
            None if crate::intrinsics::exists(&name.text, false) => {
                Ok(Meaning::Intrinsic(name.text.clone()))
            }
            _ => {
                self.excuse_unknown_name()?;
                bail!(
                    self,
                    name.span,
                    "there is no specific procedure or interface named `{}`",
                    name.text
                )
            }
        }
    }

    pub fn implicit_interface(
        &mut self,
        name: &ast::Name,
        class: ProcedureClass,
        result: Option<TypeAndLength>,
    ) -> ProcedureId {
        let result = result.map(|result| self.implicit_result(name, result));
        self.program.procedures.push(Procedure {
            link_name: self.external_name(&name.text),
            class,
            result,
            ..Procedure::external(&name.text, name.span)
        })
    }

    pub fn implicit_result(&mut self, name: &ast::Name, result: TypeAndLength) -> VariableId {
        self.complete_type(result.0);
        self.new_variable(name, Object::scalar(result), Storage::Result)
    }

    pub fn dummies_of(&self, procedure: &Procedure) -> Vec<&Variable> {
        procedure.dummy_ids().map(|id| &self.program.variables[id]).collect()
    }

    pub fn dummy_variables(&self, id: ProcedureId) -> Vec<&Variable> {
        self.dummies_of(&self.program.procedures[id])
    }
}
