//! What a run of statements does with the variables around it.

use super::*;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

impl Program {
    /// The variables that the statements may change, or whose association they may.
    pub fn defined_in(&self, statements: &[Stmt]) -> FxHashSet<VariableId> {
        let mut changed: Vec<&Expr> = Vec::new();
        let mut defined = FxHashSet::default();
        Stmt::walk_all(statements, &mut |node| match node {
            _ if let Some(call) = node.as_call() => {
                changed.extend(self.changeable_arguments(call).map(|(argument, _)| argument))
            }
            Node::Expr(Expr { kind: ExprKind::Intrinsic(intrinsic, arguments), .. })
                if intrinsic.is_atomic() =>
            {
                changed.extend(&arguments[0])
            }
            Node::Stmt(statement) => match &statement.kind {
                StmtKind::Assign { target, .. } => changed.push(target),
                // What a pointer is given may be changed through it.
                StmtKind::PointerAssign { pointer, target, .. } => {
                    changed.extend([pointer, target])
                }
                StmtKind::Associate { bindings, .. } => {
                    changed.extend(bindings.iter().map(|(_, selector)| selector))
                }
                StmtKind::Atomic(atomic) => changed.extend(
                    atomic.captures.iter().map(|capture| &capture.target).chain([&atomic.target]),
                ),
                StmtKind::Do(do_loop) if let LoopKind::Counted(control) = &do_loop.kind => {
                    defined.insert(control.variable);
                }
                StmtKind::Intrinsic(..)
                | StmtKind::Library(_)
                | StmtKind::Allocate(_)
                | StmtKind::Deallocate { .. }
                | StmtKind::Io(_) => statement.walk(&mut |node| {
                    if let Node::Variable(id) = node {
                        defined.insert(id);
                    }
                }),
                _ => {}
            },
            _ => {}
        });
        defined.extend(changed.into_iter().filter_map(Expr::root_variable));
        defined
    }

    /// Whether a procedure that the statements call, directly or not, may use a variable by name.
    pub fn callees_may_name(&self, statements: &[Stmt], variable: VariableId) -> bool {
        let mut bodies = Vec::from_iter(&self.bodies);
        let mut position = 0;
        while let Some(body) = bodies.get(position) {
            bodies.extend(&body.internals);
            position += 1;
        }
        let area = |id: VariableId| match self.variables[id].storage {
            Storage::InArea { area, offset } => Some((area, offset)),
            _ => None,
        };
        let mut seen = FxHashSet::default();
        let is_static = area(variable).is_some();
        let is_overlaid = area(variable).is_some_and(|(area, _)| self.areas[area].overlaid);
        let mut pending = vec![(statements, false)];
        let mut is_named = is_overlaid;
        while let Some((statements, is_callee)) = pending.pop() {
            Stmt::walk_all(statements, &mut |node| {
                if let Node::Variable(id) = node {
                    is_named |=
                        is_callee && (id == variable || is_static && area(id) == area(variable));
                } else if let Some(callee) =
                    node.as_call().map(|call| &self.procedures[call.interface])
                {
                    let defines = |body: &&Body| {
                        self.procedures[body.procedure].link_name == callee.link_name
                    };
                    match bodies.iter().position(defines) {
                        Some(index) if seen.insert(index) => {
                            pending.push((&bodies[index].statements, true))
                        }
                        Some(_) => {}
                        None => is_named |= is_static,
                    }
                }
            });
        }
        is_named
    }

    /// Each with its dummy, if that is known.
    pub(crate) fn changeable_arguments<'e>(
        &self,
        call: &'e Call,
    ) -> impl Iterator<Item = (&'e Expr, Option<&Variable>)> {
        let dummies = self.procedures[call.interface].dummies.iter().flatten();
        let dummies = dummies.filter_map(|dummy| match *dummy {
            Dummy::Variable(id) => Some(Some(&self.variables[id])),
            Dummy::AlternateReturn => None,
        });
        let pairs = call.arguments.iter().zip(dummies.chain(std::iter::repeat(None)));
        pairs.filter_map(|(argument, dummy)| {
            let is_input = dummy.is_some_and(|dummy| dummy.is_input());
            Some((argument.expr().filter(|_| !is_input)?, dummy))
        })
    }

    /// The allocatables and pointers that the statements may allocate, deallocate or associate.
    pub fn reassociated_in(&self, statements: &[Stmt]) -> FxHashSet<VariableId> {
        let mut changed: Vec<&Expr> = Vec::new();
        Stmt::walk_all(statements, &mut |node| match node {
            _ if let Some(call) = node.as_call() => {
                let holds = |dummy: &Variable| dummy.object.indirection != Indirection::Direct;
                let passed =
                    self.changeable_arguments(call).filter(|(_, dummy)| dummy.is_some_and(holds));
                changed.extend(passed.map(|(argument, _)| argument))
            }
            Node::Stmt(statement) => match &statement.kind {
                StmtKind::PointerAssign { pointer, .. } => changed.push(pointer),
                StmtKind::Allocate(allocate) => {
                    changed.extend(allocate.objects.iter().map(|(object, _)| object))
                }
                StmtKind::Deallocate { objects, .. } => changed.extend(objects),
                StmtKind::Intrinsic(Intrinsic::MoveAlloc | Intrinsic::CFPointer, arguments) => {
                    changed.extend(arguments.iter().flatten())
                }
                _ => {}
            },
            _ => {}
        });
        let whole =
            |expr: &Expr| if let ExprKind::Variable(id) = expr.kind { Some(id) } else { None };
        changed.into_iter().filter_map(whole).collect()
    }

    /// The variables that the statements mention and do not declare, in order of first mention.
    /// `hides` says which of them do not count within a statement. Names bound by a construct are
    /// included whether it is around the statements or among them.
    pub fn free_variables(
        &self,
        statements: &[Stmt],
        hides: impl Fn(&Stmt, VariableId) -> bool,
    ) -> IndexSet<VariableId> {
        let mut found = IndexSet::new();
        let mut local = FxHashSet::<VariableId>::default();
        // The constructs that the walk is in, each with the number of the node that follows it.
        let mut open = Vec::<(&Stmt, usize)>::new();
        let mut position = 0;
        Stmt::walk_all(statements, &mut |node| {
            open.retain(|&(_, end)| position < end);
            let mut note = |node| {
                if let Node::Variable(id) = node
                    && !open.iter().any(|(statement, _)| hides(statement, id))
                {
                    found.insert(id);
                }
            };
            note(node);
            match node {
                Node::Stmt(Stmt { kind: StmtKind::Block { variables, .. }, .. }) => {
                    variables.iter().for_each(|&id| self.variables[id].object.walk(&mut note));
                    let is_local =
                        |id: &&VariableId| matches!(self.variables[**id].storage, Storage::Local);
                    local.extend(variables.iter().filter(is_local));
                }
                Node::Stmt(statement @ Stmt { kind: StmtKind::Offload(_), .. }) => {
                    let mut end = position;
                    statement.walk(&mut |_| end += 1);
                    open.push((statement, end));
                }
                _ => {}
            }
            position += 1;
        });
        found.retain(|id| !local.contains(id));
        found
    }
}

impl Variable {
    /// A dummy whose data cannot be changed.
    pub fn is_constant_argument(&self) -> bool {
        self.passing().intent == Intent::In && self.object.indirection != Indirection::Pointer
    }

    /// A dummy through which its actual argument cannot be changed.
    fn is_input(&self) -> bool {
        self.is_constant_argument() || self.passing().value
    }
}

impl Stmt {
    pub fn has_compute_construct(statements: &[Stmt]) -> bool {
        Stmt::any(statements, |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Offload(construct), .. }) => {
                matches!(construct.kind, offload::Kind::Compute(_))
            }
            _ => false,
        })
    }

    /// The procedures that the statements call.
    pub fn callees(statements: &[Stmt]) -> IndexSet<ProcedureId> {
        let mut called = IndexSet::new();
        Stmt::walk_all(statements, &mut |node| {
            called.extend(node.as_call().map(|call| call.interface))
        });
        called
    }
}

/// Those of a host's internal procedures that are among `called`, or that those call in turn.
pub fn internals_reached(
    internals: &[Body],
    called: impl IntoIterator<Item = ProcedureId>,
) -> Vec<&Body> {
    let mut called = IndexSet::<ProcedureId>::from_iter(called);
    let mut reached = Vec::new();
    let mut position = 0;
    while let Some(&id) = called.get_index(position) {
        position += 1;
        if let Some(body) = internals.iter().find(|body| body.procedure == id) {
            called.extend(Stmt::callees(&body.statements));
            reached.push(body);
        }
    }
    reached
}
