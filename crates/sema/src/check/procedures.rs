//! What a procedure's prefixes, BIND(C) and entries rule out.

use crate::declare::{Attributes, Definition};
use crate::prelude::*;
use ast::Prefix;

impl Analyser<'_> {
    pub(super) fn check_procedure(&self, id: ProcedureId, definition: &Definition) {
        let procedure = &self.program.procedures[id];
        let why = self
            .fault_of_prefixes(procedure, definition)
            .or_else(|| self.fault_of_result(procedure, definition));
        if let Some(why) = why {
            self.error(procedure.span, format!("`{}` {why}", procedure.name));
            return;
        }
        for dummy in procedure.dummy_ids() {
            let variable = &self.program.variables[dummy];
            let why = self.fault_of_dummy(procedure, variable).or_else(|| {
                definition.signature.bind.as_ref().and_then(|_| self.fault_of_dummy_for_c(variable))
            });
            if let Some(why) = why {
                self.error(variable.span, format!("`{}` {why}", variable.name));
            }
        }
    }

    fn fault_of_prefixes(
        &self,
        procedure: &Procedure,
        definition: &Definition,
    ) -> Option<&'static str> {
        let ast::Signature { prefixes, dummies, bind, .. } = definition.signature;
        let has = |prefix| prefixes.contains(&prefix);
        let has_alternate_return =
            dummies.iter().any(|dummy| matches!(dummy, ast::Dummy::AlternateReturn(_)));
        let is_named_in_c = bind.as_ref().is_some_and(|bind| bind.name.is_some());
        Some(
            if prefixes
                .iter()
                .enumerate()
                .any(|(position, prefix)| prefixes[..position].contains(prefix))
            {
                "has the same prefix twice"
            } else if has(Prefix::Pure) && has(Prefix::Impure) {
                "cannot be both PURE and IMPURE"
            } else if has(Prefix::Recursive) && has(Prefix::NonRecursive) {
                "cannot be both RECURSIVE and NON_RECURSIVE"
            } else if procedure.elemental && bind.is_some() && !self.cuda.is_in_use {
                "cannot be both ELEMENTAL and BIND(C)"
            } else if has_alternate_return
                && (procedure.elemental || bind.is_some() || procedure.result.is_some())
            {
                "is a function, ELEMENTAL or BIND(C), so it cannot have an alternate return"
            } else if is_named_in_c
                && procedure.class == ProcedureClass::Interface
                && !self.is_dummy_interface(definition)
            {
                "is abstract, so it cannot have a name in C"
            } else {
                return None;
            },
        )
    }

    /// It is checked as the variable that it describes.
    fn is_dummy_interface(&self, definition: &Definition) -> bool {
        let symbol = definition
            .unit
            .name
            .as_ref()
            .and_then(|name| self[definition.host].symbols.get(&name.text));
        symbol.is_some_and(|symbol| symbol.declaration.has(Attributes::DUMMY | Attributes::POINTER))
    }

    fn fault_of_result(
        &self,
        procedure: &Procedure,
        definition: &Definition,
    ) -> Option<&'static str> {
        let result = &self.program.variables[procedure.result?];
        let object = &result.object;
        let is_plain = object.shape.rank() == 0 && object.indirection == Indirection::Direct;
        if matches!(object.length, Some(Length::Assumed)) {
            let is_contained =
                matches!(procedure.class, ProcedureClass::Module | ProcedureClass::Internal { .. });
            if is_contained
                || !is_plain
                || procedure.pure
                || procedure.recursive
                || procedure.elemental
            {
                return Some(
                    "cannot have a result of length `*`; give it a length, or make it `character(:), allocatable`",
                );
            }
        }
        if definition.signature.bind.is_some() {
            let is_character = matches!(object.length, None | Some(Length::Constant(1)));
            if !is_plain || !is_character || !self.suits_c(object.ty) {
                return Some("has BIND(C), so its result must be a scalar of a type that C has");
            }
        }
        let owner = &self.program.procedures[definition.owner];
        let first = &self.program.variables[owner.result?];
        if !std::ptr::eq(procedure, owner) && first.name == procedure.name {
            return Some("is the name of the function's result, so it cannot be an ENTRY");
        }
        let is_simple =
            |object: &Object| object.shape.rank() == 0 && object.indirection == Indirection::Direct;
        let differs = !self.same_type(first.object.ty, object.ty)
            || self.result_difference(&first.object, object).is_some();
        let may_differ = is_simple(&first.object)
            && is_simple(object)
            && first.object.length.is_some() == object.length.is_some();
        (differs && !may_differ).then_some(
            "must have a result like its function's, as they are not both scalar numbers",
        )
    }

    fn fault_of_dummy(&self, procedure: &Procedure, dummy: &Variable) -> Option<&'static str> {
        Some(match dummy.object.ty {
            Type::Procedure(_) if procedure.elemental => {
                "is a procedure, so it cannot be an argument of an ELEMENTAL one"
            }
            Type::Procedure(id)
                if procedure.pure
                    && !self.program.procedures[id].pure
                    && dummy.object.indirection == Indirection::Direct =>
            {
                "is an argument of a PURE procedure, so it must be PURE too"
            }
            ty if ty.is_polymorphic()
                && procedure.pure
                && dummy.passing().intent == Intent::Out
                && dummy.object.indirection != Indirection::Pointer =>
            {
                "is polymorphic, so in a PURE procedure it cannot be INTENT(OUT), which may call an impure finaliser"
            }
            _ => return None,
        })
    }

    fn fault_of_dummy_for_c(&self, dummy: &Variable) -> Option<&'static str> {
        let object = &dummy.object;
        let Passing { optional, value, .. } = dummy.passing();
        let is_indirect = object.indirection != Indirection::Direct;
        let has_default = object.ty.derived().is_some_and(|id| self.has_default_initialisation(id));
        Some(if !self.suits_c(object.ty) {
            "is an argument of a BIND(C) procedure, so its type needs BIND(C), and cannot be polymorphic"
        } else if optional && value {
            "is an argument of a BIND(C) procedure, so it cannot have both OPTIONAL and VALUE"
        } else if object.indirection == Indirection::Pointer && object.contiguous {
            "is an argument of a BIND(C) procedure, so it cannot be a CONTIGUOUS pointer"
        } else if is_indirect && !matches!(object.length, None | Some(Length::Deferred)) {
            "is an allocatable or pointer argument of a BIND(C) procedure, so its length must be `:`"
        } else if is_indirect && has_default {
            "is an allocatable or pointer argument of a BIND(C) procedure, so its type cannot have default values"
        } else if value && !matches!(object.length, None | Some(Length::Constant(_))) {
            "is a VALUE argument of a BIND(C) procedure, so its length must be 1"
        } else {
            self.check_standard_of_dummy_for_c(dummy);
            return None;
        })
    }

    /// An argument of an ENTRY does not exist in the statements before it.
    pub(super) fn check_entry_arguments(&self, body: &Body) {
        if body.entries.is_empty() {
            return;
        }
        let dummies = |id: ProcedureId| self.program.procedures[id].dummy_ids();
        let mut awaited: FxHashSet<VariableId> =
            body.entries.iter().flat_map(|entry| dummies(entry.procedure)).collect();
        dummies(body.procedure).for_each(|id| _ = awaited.remove(&id));
        Stmt::walk_all(&body.statements, &mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Label(label), .. }) => {
                let entry = body.entries.iter().find(|entry| entry.label == *label);
                entry
                    .into_iter()
                    .flat_map(|entry| dummies(entry.procedure))
                    .for_each(|id| _ = awaited.remove(&id));
            }
            Node::Expr(expr @ Expr { kind: ExprKind::Variable(id), .. }) if awaited.remove(id) => {
                self.error(
                    expr.span,
                    format!(
                        "{} is an argument of a later ENTRY, so it cannot be used yet",
                        self.quote(expr)
                    ),
                );
            }
            _ => {}
        });
    }

    /// An internal procedure sees its host's DO variable, and may use it for a loop of its own.
    pub(super) fn check_loop_variables(&self, host: &Body) {
        let changes = |internal: &Body, variable: VariableId| {
            let mut place = None;
            Stmt::walk_all(&internal.statements, &mut |node| {
                let Node::Stmt(Stmt { kind, span }) = node else { return };
                let changed = match kind {
                    StmtKind::Assign {
                        target: Expr { kind: ExprKind::Variable(id), .. }, ..
                    } => *id,
                    StmtKind::Do(inner) if let LoopKind::Counted(control) = &inner.kind => {
                        control.variable
                    }
                    _ => return,
                };
                if changed == variable {
                    place.get_or_insert(*span);
                }
            });
            place
        };
        Stmt::walk_all(&host.statements, &mut |node| {
            let Node::Stmt(Stmt { kind: StmtKind::Do(repeated), .. }) = node else { return };
            let LoopKind::Counted(control) = &repeated.kind else { return };
            if !host.captured.contains(&control.variable) {
                return;
            }
            // Only a call that every iteration makes is sure to be a mistake.
            for statement in &repeated.body {
                if let StmtKind::Call { call, .. } = &statement.kind
                    && let Some(internal) =
                        host.internals.iter().find(|each| each.procedure == call.interface)
                    && let Some(place) = changes(internal, control.variable)
                {
                    let callee = &self.program.procedures[call.interface].name;
                    let variable = &self.program.variables[control.variable].name;
                    let error = Diagnostic::error(
                        statement.span,
                        format!("`{callee}` changes `{variable}`, the variable of this DO loop"),
                    );
                    self.report(
                        error
                            .with_label(place, "here")
                            .with_help(format!("declare another `{variable}` in `{callee}`")),
                    );
                }
            }
        });
    }
}
