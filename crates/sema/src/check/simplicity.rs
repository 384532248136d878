//! What a SIMPLE procedure cannot do beyond what a pure one cannot (F2023 15.8).

use crate::declare::Attributes;
use crate::prelude::*;

impl Analyser<'_> {
    pub(super) fn check_simplicity(&self, body: &Body, host: &Body) {
        let procedure = &self.program.procedures[body.procedure];
        let name = &procedure.name;
        if !procedure.simple {
            let host = &self.program.procedures[host.procedure];
            if host.simple {
                let message =
                    format!("`{name}` must be SIMPLE, as it is inside the SIMPLE `{}`", host.name);
                self.error(procedure.span, message);
            }
            return;
        }
        let refuse = |span: Span, what: String| {
            self.error(span, format!("`{name}` is SIMPLE, so {what}"));
        };
        for variable in procedure.dummy_ids().map(|id| &self.program.variables[id]) {
            if matches!(variable.object.ty, Type::Procedure(id) if !self.program.procedures[id].simple)
            {
                refuse(
                    variable.span,
                    format!("its argument `{}` must be SIMPLE too", variable.name),
                );
            }
        }

        let own: FxHashSet<VariableId> = body.variables.iter().copied().collect();
        let mut reported = FxHashSet::default();
        let mut check = |node: Node| {
            let span = match node {
                Node::Stmt(statement) => statement.span,
                Node::Expr(expr) => expr.span,
                Node::Variable(_) => return,
            };
            if let Node::Expr(&Expr { kind: ExprKind::Variable(id), .. }) = node {
                let variable = &self.program.variables[id];
                let is_outer = matches!(variable.storage, Storage::InArea { .. })
                    || host.variables.contains(&id);
                let is_common = self.variable_facts[id].attributes.contains(Attributes::COMMON);
                if (is_outer && !own.contains(&id) || is_common) && reported.insert(id) {
                    refuse(
                        span,
                        format!("it cannot use `{}`, which is not its own", variable.name),
                    );
                }
            } else if let Some(call) = node.as_call()
                && let callee = &self.program.procedures[call.interface]
                // One that is not even pure has been reported.
                && callee.pure
                && !callee.simple
                && !self.is_of_intrinsic_module(call.interface)
            {
                refuse(span, format!("it cannot call `{}`, which is not", callee.name));
            }
        };
        body.variables.iter().for_each(|&id| self.program.variables[id].object.walk(&mut check));
        Stmt::walk_all(&body.statements, &mut check);
    }
}
