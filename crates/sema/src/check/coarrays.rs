//! Where coarrays and coindexed objects may stand. The clauses are those of Fortran 2018.

use crate::declare::Attributes;
use crate::prelude::*;

impl Analyser<'_> {
    pub(super) fn check_coarray_declarations(&self) {
        for (id, variable) in &self.program.variables {
            let is_declared_here = self.variable_facts[id].scope.is_some();
            if is_declared_here && let Some(why) = self.coarray_fault(id) {
                self.error(variable.span, format!("`{}` {why}", variable.name));
            }
        }
    }

    /// 8.5.6, 16.10.2.10 and 16.10.2.19.
    fn coarray_fault(&self, id: VariableId) -> Option<String> {
        let variable = &self.program.variables[id];
        let object = &variable.object;
        let facts = &self.variable_facts[id];
        let Passing { intent, value, .. } = variable.passing();
        let has_parts = self.program.has_coarray_parts(object.ty);
        if object.corank == 0 && !has_parts {
            let name = self.image_type_name(object.ty).filter(|&name| name != "team_type")?;
            let is_lone = facts.scope.is_some_and(|scope| !self.is_in_intrinsic_module(scope));
            return is_lone
                .then(|| format!("is of {}, so it must be a coarray", name.to_uppercase()));
        }
        let is_direct = object.indirection == Indirection::Direct;
        let is_elemental = facts.scope.is_some_and(|scope| {
            matches!(self[scope].kind, ScopeKind::Procedure(id) if self.program.procedures[id].elemental)
        });
        let is_static = matches!(variable.storage, Storage::InArea { .. });
        let need = match variable.storage {
            Storage::Result => "it cannot be the result of a function",
            _ if value => "it cannot have VALUE",
            _ if has_parts && object.corank > 0 => "it cannot be a coarray itself",
            _ if object.indirection == Indirection::Pointer => "it cannot be a pointer",
            _ if intent == Intent::Out && (has_parts || !is_direct) => {
                "it cannot be INTENT(OUT), which would deallocate a coarray"
            }
            _ if has_parts => return None,
            _ if facts.attributes.intersects(Attributes::COMMON | Attributes::EQUIVALENCE) => {
                "it cannot be in COMMON or EQUIVALENCE"
            }
            _ if matches!(object.shape, Shape::AssumedRank) => "it cannot have an assumed rank",
            _ if is_elemental => "it cannot belong to an ELEMENTAL procedure",
            _ if self.is_local_to_image(object.ty) => {
                "it cannot be of C_PTR, C_FUNPTR or TEAM_TYPE"
            }
            Storage::Local if is_direct => "it must be allocatable, saved or a dummy argument",
            _ if is_static && facts.cobounds.iter().any(|it| it.as_constant().is_none()) => {
                "as it is saved its cobounds must be constant"
            }
            _ => return None,
        };
        let what = if has_parts { "has a coarray component" } else { "is a coarray" };
        Some(format!("{what}, so {need}"))
    }

    fn is_in_intrinsic_module(&self, scope: ScopeId) -> bool {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
            .any(|scope| matches!(self[scope].kind, ScopeKind::Module { intrinsic: true, .. }))
    }

    pub(super) fn check_coarray_uses(&self, body: &Body) {
        let is_pure = self.program.procedures[body.procedure].pure;
        let mut notifying: Option<&ImageSelector> = None;
        Stmt::walk_all(&body.statements, &mut |node| {
            if let Some(call) = node.as_call() {
                self.check_coarray_arguments(call);
            }
            match node {
                Node::Stmt(statement) => {
                    notifying = None;
                    if let StmtKind::Assign { target, .. } = &statement.kind {
                        notifying = target.image_selector();
                    }
                    self.check_coindexed_in(statement, is_pure);
                }
                Node::Expr(Expr { kind: ExprKind::Coindexed { selector, .. }, .. }) => {
                    if !notifying.is_some_and(|allowed| std::ptr::eq(allowed, &**selector)) {
                        self.refuse_notify(node);
                    }
                }
                Node::Expr(expr) => self.check_coindexed_operands(expr),
                Node::Variable(_) => {}
            }
        });
    }

    fn refuse_notify(&self, node: Node) {
        if let Node::Expr(Expr { kind: ExprKind::Coindexed { selector, .. }, .. }) = node
            && let Some(notify) = &selector.notify
        {
            self.error(notify.span, "NOTIFY= belongs only on the left of an assignment statement");
        }
    }

    fn refuse_coindexed<'e>(&self, objects: impl IntoIterator<Item = &'e Expr>, what: &str) {
        for object in objects.into_iter().filter(|object| object.is_coindexed()) {
            self.error(object.span, format!("a coindexed object cannot be {what}"));
        }
    }

    fn check_coindexed_in(&self, statement: &Stmt, is_pure: bool) {
        match &statement.kind {
            StmtKind::Assign { target, .. } if is_pure => {
                self.refuse_coindexed([target], "changed by a PURE procedure")
            }
            StmtKind::Assign { target, .. } if self.owns_memory(target.ty) => {
                self.refuse_coindexed([target], "assigned whole if it has an allocatable component")
            }
            StmtKind::Assign { target, .. } if target.ty.is_polymorphic() => {
                self.refuse_coindexed([target], "assigned if it is polymorphic")
            }
            StmtKind::Assign { target, .. } if target.rank == 0 => {
                if let Some(name @ ("lock_type" | "event_type" | "notify_type")) =
                    self.image_type_name(target.ty)
                {
                    let name = name.to_uppercase();
                    self.error(target.span, format!("a variable of {name} cannot be assigned"));
                }
            }
            StmtKind::PointerAssign { pointer, target, .. } => {
                let target =
                    if let ExprKind::Convert(inner) = &target.kind { inner } else { target };
                self.refuse_coindexed([pointer, target], "in a pointer assignment")
            }
            StmtKind::Allocate(allocate) => self
                .refuse_coindexed(allocate.objects.iter().map(|(object, _)| object), "allocated"),
            StmtKind::Deallocate { objects, .. } => self.refuse_coindexed(objects, "deallocated"),
            StmtKind::Associate { bindings, .. } => {
                self.refuse_coindexed(bindings.iter().map(|(_, selector)| selector), "a selector")
            }
            StmtKind::Intrinsic(Intrinsic::MoveAlloc | Intrinsic::CFPointer, arguments) => {
                self.refuse_coindexed(arguments.iter().take(2).flatten(), "moved or associated")
            }
            StmtKind::Where(_) | StmtKind::Forall { .. } => {
                statement.walk(&mut |node| self.refuse_notify(node))
            }
            _ => {}
        }
    }

    fn check_coindexed_operands(&self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Component { .. } if matches!(expr.ty, Type::Procedure(_)) => {
                self.refuse_coindexed([expr], "used for its procedure pointer")
            }
            ExprKind::Intrinsic(Intrinsic::Loc, arguments) => {
                self.refuse_coindexed(arguments.iter().flatten(), "asked for its address")
            }
            ExprKind::Structure(values) => {
                let components =
                    expr.ty.derived().map(|id| &self.program.derived_types[id].components);
                let pairs = components.into_iter().flatten().zip(values);
                let pointers =
                    pairs.filter(|(it, _)| it.object.indirection == Indirection::Pointer);
                self.refuse_coindexed(pointers.flat_map(|(_, value)| value), "a pointer's target");
            }
            _ => {}
        }
    }

    /// 15.5.2.4 to 15.5.2.8.
    fn check_coarray_arguments(&self, call: &Call) {
        let procedure = &self.program.procedures[call.interface];
        for (id, argument) in procedure.dummy_ids().zip(&call.arguments) {
            let dummy = &self.program.variables[id];
            if let Some(actual) = argument.expr()
                && !self.is_of_intrinsic_module(call.interface)
                && let Some(need) = self.coarray_mismatch(dummy, actual)
            {
                let message =
                    format!("the argument `{}` of `{}` must be {need}", dummy.name, procedure.name);
                self.report(
                    Diagnostic::error(actual.span, message).with_label(dummy.span, "declared here"),
                );
            }
        }
    }

    fn coarray_mismatch(&self, dummy: &Variable, actual: &Expr) -> Option<String> {
        let object = &dummy.object;
        let Passing { intent, value, .. } = dummy.passing();
        let is_read = intent == Intent::In || value;
        let is_allocatable = object.indirection == Indirection::Allocatable;
        let corank = self.corank_of(actual);
        let need = if object.corank > 0 && corank == 0 {
            "a coarray"
        } else if object.corank > 0 && is_allocatable && corank != object.corank.into() {
            return Some(format!("of corank {}, as it is allocatable", object.corank));
        } else if object.corank > 0 && self.would_be_copied(object, actual) {
            "simply contiguous, as a coarray cannot be copied"
        } else if object.corank == 0 && is_allocatable && corank > 0 && !is_read {
            "without codimensions, as it may be allocated"
        } else if !actual.is_coindexed() {
            return None;
        } else if object.indirection == Indirection::Pointer {
            "a pointer that is not coindexed"
        } else if (is_allocatable || self.owns_memory(actual.ty)) && !is_read {
            "INTENT(IN) or have VALUE to take a coindexed object with anything allocatable"
        } else if object.ty.is_polymorphic() && actual.ty.is_polymorphic() {
            "on this image, as both are polymorphic"
        } else {
            return None;
        };
        Some(need.into())
    }

    /// The dummy needs adjacent elements, and the actual argument is a section that has gaps.
    fn would_be_copied(&self, dummy: &Object, actual: &Expr) -> bool {
        let has_gaps = match &actual.kind {
            ExprKind::Component { base, .. } | ExprKind::ComplexPart { base, .. } => base.rank > 0,
            ExprKind::Subscript { subscripts, .. } => subscripts.iter().any(|subscript| {
                matches!(subscript, Subscript::Triplet { stride: Some(stride), .. }
                    if stride.as_integer() != Some(1))
            }),
            _ => false,
        };
        has_gaps && (dummy.contiguous || matches!(dummy.shape, Shape::Explicit(_)))
    }
}
