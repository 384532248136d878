//! What a pure procedure, a DO CONCURRENT or a FORALL cannot do (F2018 15.7). The optimiser
//! relies on these rules.

use crate::declare::Attributes;
use crate::prelude::*;
use ferrotran_abi::io::{Specifier, Statement};
use ferrotran_abi::library::PROCEDURES;

const IMPURE_INTRINSICS: [&str; 13] = [
    "rand",
    "irand",
    "ran",
    "srand",
    "random_number",
    "random_seed",
    "cpu_time",
    "system_clock",
    "date_and_time",
    "execute_command_line",
    "get_command",
    "get_command_argument",
    "get_environment_variable",
];

impl Analyser<'_> {
    pub(super) fn check_purity(&self, body: &Body, host: &Body) {
        let procedure = &self.program.procedures[body.procedure];
        for &id in &body.variables {
            self.program.variables[id]
                .object
                .walk(&mut |node| self.refuse_impure_call(node, "a declaration"));
        }
        self.check_simplicity(body, host);
        if procedure.pure {
            return self.check_pure_procedure(procedure, body, host);
        }
        Stmt::walk_all(&body.statements, &mut |node| {
            let (place, body) = match node {
                Node::Stmt(Stmt { kind: StmtKind::Forall { body, .. }, .. }) => ("a FORALL", body),
                Node::Stmt(Stmt { kind: StmtKind::Do(do_loop), .. })
                    if matches!(do_loop.kind, LoopKind::Concurrent(_)) =>
                {
                    ("a DO CONCURRENT", &do_loop.body)
                }
                _ => return,
            };
            Stmt::walk_all(body, &mut |node| self.refuse_impure_call(node, place));
        });
    }

    fn refuse_impure_call(&self, node: Node, place: &str) {
        let span = match node {
            Node::Stmt(statement) => statement.span,
            Node::Expr(expr) => expr.span,
            Node::Variable(_) => return,
        };
        let (name, defined_at) = match (node, node.as_call()) {
            (
                Node::Stmt(Stmt { kind: StmtKind::Library(call), .. })
                | Node::Expr(Expr { kind: ExprKind::Library(call), .. }),
                _,
            ) if let name = PROCEDURES[usize::from(call.row)].name
                && IMPURE_INTRINSICS.contains(&name) =>
            {
                (name, Span::default())
            }
            (_, Some(call))
                if let callee = &self.program.procedures[call.interface]
                    && !callee.pure
                    && !self.is_of_intrinsic_module(call.interface) =>
            {
                (callee.name.as_str(), callee.span)
            }
            _ => return,
        };
        let error =
            Diagnostic::error(span, format!("`{name}` is not PURE, so {place} cannot call it"));
        self.report(
            match self.sources.position(defined_at).line == self.sources.position(span).line {
                true => error,
                false => error.with_label(defined_at, "declared here"),
            },
        );
    }

    fn check_pure_procedure(&self, procedure: &Procedure, body: &Body, host: &Body) {
        let name = &procedure.name;
        let refuse = |span: Span, what: &str| {
            self.error(span, format!("`{name}` is PURE, so {what}"));
        };
        for &id in &body.variables {
            let variable = &self.program.variables[id];
            let Variable { name, object, .. } = variable;
            let Passing { intent, value, .. } = variable.passing();
            let is_plain_dummy = matches!(variable.storage, Storage::Dummy(_))
                && !value
                && object.indirection != Indirection::Pointer
                && !matches!(object.ty, Type::Procedure(_));
            let what = if is_plain_dummy && procedure.result.is_some() && intent != Intent::In {
                format!("its argument `{name}` must be INTENT(IN) or have VALUE")
            } else if is_plain_dummy && intent == Intent::Unspecified {
                format!("its argument `{name}` needs an INTENT")
            } else if self.variable_facts[id]
                .attributes
                .intersects(Attributes::SAVE | Attributes::DATA)
            {
                format!("`{name}` cannot be saved, as SAVE or an initial value makes it")
            } else if self.variable_facts[id].attributes.contains(Attributes::VOLATILE)
                && !self.cuda.is_in_use
            {
                format!("`{name}` cannot be VOLATILE")
            } else {
                if value && intent == Intent::Unspecified {
                    self.require_since(
                        variable.span,
                        "VALUE without INTENT in a PURE procedure",
                        2008,
                    );
                }
                continue;
            };
            refuse(variable.span, &what);
        }

        let mut own: FxHashSet<VariableId> = body.variables.iter().copied().collect();
        let hosts: FxHashSet<VariableId> = host.variables.iter().copied().collect();
        let place = format!("the PURE `{name}`");
        Stmt::walk_all(&body.statements, &mut |node| {
            self.refuse_impure_call(node, &place);
            let Node::Stmt(statement) = node else { return };
            let changed: Vec<&Expr> = match &statement.kind {
                StmtKind::Stop { how: Halt::Stop | Halt::Pause, .. } => {
                    return refuse(statement.span, "it cannot STOP; ERROR STOP is allowed");
                }
                StmtKind::Io(io) => {
                    let is_internal = io
                        .specifiers
                        .iter()
                        .any(|&(specifier, _)| specifier == Specifier::InternalUnit);
                    if !is_internal && io.statement != Statement::InquireLength {
                        refuse(
                            statement.span,
                            "it cannot do input or output, except with a string",
                        );
                    }
                    return;
                }
                StmtKind::Block { variables, .. } => return own.extend(variables),
                StmtKind::Assign { target, .. }
                | StmtKind::PointerAssign { pointer: target, .. } => vec![target],
                StmtKind::Allocate(allocate) => {
                    allocate.objects.iter().map(|(object, _)| object).collect()
                }
                StmtKind::Deallocate { objects, .. } => objects.iter().collect(),
                StmtKind::Call { call, .. } => {
                    let is_written = |dummy: &Variable| dummy.passing().intent.is_written();
                    let arguments = self.program.changeable_arguments(call);
                    arguments
                        .filter(|(_, dummy)| dummy.is_some_and(is_written))
                        .map(|(actual, _)| actual)
                        .collect()
                }
                _ => return,
            };
            for (target, id) in
                changed.into_iter().filter_map(|target| Some((target, target.root_variable()?)))
            {
                let variable = &self.program.variables[id];
                let is_outer =
                    matches!(variable.storage, Storage::InArea { .. }) || hosts.contains(&id);
                if is_outer && !own.contains(&id)
                    || self.variable_facts[id].attributes.contains(Attributes::COMMON)
                {
                    refuse(
                        target.span,
                        &format!("it cannot change `{}`, which is not its own", variable.name),
                    );
                }
            }
        });
    }
}
