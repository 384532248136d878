//! Traversal of statements and expressions.

use super::*;
use ferrotran_abi::io::Specifier;

/// What a walk shows its visitor, parents before children.
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
    /// Any mention: in an expression, as a loop index, in a binding, a BLOCK, a locality list or a
    /// namelist. The walk does not enter the variable's own bounds; `Object::walk` does.
    Variable(VariableId),
}

impl<'a> Node<'a> {
    /// Of a function or subroutine.
    pub fn as_call(self) -> Option<&'a Call> {
        match self {
            Node::Expr(Expr { kind: ExprKind::Call(call), .. }) => Some(call),
            Node::Stmt(Stmt { kind: StmtKind::Call { call, .. }, .. }) => Some(call),
            _ => None,
        }
    }

    /// A statement that uses a file, not a string.
    pub fn is_external_io(self) -> bool {
        matches!(self, Node::Stmt(Stmt { kind: StmtKind::Io(io), .. })
            if io.specifiers.iter().all(|(specifier, _)| *specifier != Specifier::InternalUnit))
    }
}

type Visit<'v, 'a> = &'v mut dyn FnMut(Node<'a>);

fn each<'a>(exprs: impl IntoIterator<Item = &'a Expr>, visit: Visit<'_, 'a>) {
    exprs.into_iter().for_each(|expr| expr.walk(visit));
}

fn each_variable(variables: &[VariableId], visit: Visit<'_, '_>) {
    variables.iter().for_each(|&variable| visit(Node::Variable(variable)));
}

fn each_binding<'a>(bindings: &'a [(VariableId, Expr)], visit: Visit<'_, 'a>) {
    for (variable, value) in bindings {
        visit(Node::Variable(*variable));
        value.walk(visit);
    }
}

impl Expr {
    /// Some part of the expression satisfies the test.
    pub fn any(&self, mut test: impl FnMut(Node) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |node| found = found || test(node));
        found
    }

    pub fn mentions(&self, variable: VariableId) -> bool {
        self.any(|node| matches!(node, Node::Variable(id) if id == variable))
    }

    pub fn walk<'a>(&'a self, visit: Visit<'_, 'a>) {
        visit(Node::Expr(self));
        match &self.kind {
            ExprKind::Constant(_) | ExprKind::Null | ExprKind::Procedure(_) => {}
            ExprKind::Variable(variable) => visit(Node::Variable(*variable)),
            ExprKind::Binding { owner: Dispatch::Passed(_), .. } => {}
            ExprKind::Binding { owner: Dispatch::Object(object), .. } => object.walk(visit),
            ExprKind::Component { base, .. }
            | ExprKind::ComplexPart { base, .. }
            | ExprKind::Parenthesised(base)
            | ExprKind::Unary(_, base)
            | ExprKind::Convert(base) => base.walk(visit),
            ExprKind::Subscript { base, subscripts } => {
                base.walk(visit);
                for subscript in subscripts {
                    match subscript {
                        Subscript::Index(index) | Subscript::Vector(index) => index.walk(visit),
                        Subscript::Triplet { lower, upper, stride } => {
                            each(
                                [lower, upper, stride].into_iter().flat_map(Option::as_deref),
                                visit,
                            );
                        }
                    }
                }
            }
            ExprKind::Substring { base, start, end } => {
                base.walk(visit);
                each([start, end].into_iter().flat_map(Option::as_deref), visit);
            }
            ExprKind::Coindexed { base, selector } => {
                base.walk(visit);
                each(selector.expressions(), visit);
            }
            ExprKind::Binary(_, left, right) => each([&**left, &**right], visit),
            ExprKind::Call(call) => call.walk(visit),
            ExprKind::Intrinsic(_, arguments)
            | ExprKind::Library(LibraryCall { arguments, .. })
            | ExprKind::Structure(arguments) => each(arguments.iter().flatten(), visit),
            ExprKind::Array { items, length } => {
                items.iter().for_each(|item| item.walk(visit));
                each(length.as_deref(), visit);
            }
            ExprKind::Let { bindings, body } => {
                each_binding(bindings, visit);
                body.walk(visit);
            }
        }
    }
}

impl Call {
    pub fn walk<'a>(&'a self, visit: Visit<'_, 'a>) {
        each(&self.through, visit);
        each(self.arguments.iter().filter_map(Argument::expr), visit);
    }
}

impl ListItem {
    pub fn walk<'a>(&'a self, visit: Visit<'_, 'a>) {
        match self {
            ListItem::Value(value) => value.walk(visit),
            ListItem::ImpliedDo(control, items) => {
                control.walk(visit);
                items.iter().for_each(|item| item.walk(visit));
            }
        }
    }
}

impl LoopControl {
    pub fn walk<'a>(&'a self, visit: Visit<'_, 'a>) {
        visit(Node::Variable(self.variable));
        each([&self.start, &self.end].into_iter().chain(&self.step), visit);
    }
}

impl Object {
    /// Walks the length and the bounds.
    pub fn walk<'a>(&'a self, visit: Visit<'_, 'a>) {
        if let Some(Length::Explicit(length)) = &self.length {
            length.walk(visit);
        }
        match &self.shape {
            Shape::Explicit(bounds) => {
                each(bounds.iter().flat_map(|b| [&b.lower].into_iter().chain(&b.upper)), visit);
            }
            Shape::Assumed(lower) => each(lower, visit),
            Shape::Scalar | Shape::Deferred(_) | Shape::AssumedRank => {}
        }
    }
}

impl Stmt {
    /// Some part of the statements satisfies the test.
    pub fn any(statements: &[Stmt], mut test: impl FnMut(Node) -> bool) -> bool {
        let mut found = false;
        Stmt::walk_all(statements, &mut |node| found = found || test(node));
        found
    }

    pub fn walk_all<'a>(statements: &'a [Stmt], visit: Visit<'_, 'a>) {
        statements.iter().for_each(|statement| statement.walk(visit));
    }

    pub fn walk<'a>(&'a self, visit: Visit<'_, 'a>) {
        visit(Node::Stmt(self));
        match &self.kind {
            StmtKind::Label(_) | StmtKind::Exit(_) | StmtKind::Cycle(_) | StmtKind::Goto(_) => {}
            StmtKind::Assign { target, value } => each([target, value], visit),
            StmtKind::PointerAssign { pointer, bounds, target } => {
                each([pointer, target], visit);
                match bounds {
                    PointerBounds::OfTarget => {}
                    PointerBounds::Lower(lower) => each(lower, visit),
                    PointerBounds::Remapped(bounds) => {
                        each(bounds.iter().flat_map(|(lower, upper)| [lower, upper]), visit);
                    }
                }
            }
            StmtKind::Call { call, .. } => call.walk(visit),
            StmtKind::Intrinsic(_, arguments)
            | StmtKind::Library(LibraryCall { arguments, .. }) => {
                each(arguments.iter().flatten(), visit);
            }
            StmtKind::If { arms, otherwise, .. } => {
                for (condition, body) in arms {
                    condition.walk(visit);
                    Stmt::walk_all(body, visit);
                }
                Stmt::walk_all(otherwise, visit);
            }
            StmtKind::Do(repeated) => repeated.walk(visit),
            StmtKind::Select { selector, cases, default, .. } => {
                selector.walk(visit);
                for case in cases {
                    each(case.ranges.iter().flat_map(|(low, high)| [low, high]).flatten(), visit);
                    Stmt::walk_all(&case.body, visit);
                }
                Stmt::walk_all(default, visit);
            }
            StmtKind::Block { variables, body, .. } => {
                each_variable(variables, visit);
                Stmt::walk_all(body, visit);
            }
            StmtKind::Associate { bindings, body, .. } => {
                each_binding(bindings, visit);
                Stmt::walk_all(body, visit);
            }
            StmtKind::Where(arms) => {
                for (mask, body) in arms {
                    each(mask, visit);
                    Stmt::walk_all(body, visit);
                }
            }
            StmtKind::Forall { indices, mask, body } => {
                indices.iter().for_each(|index| index.walk(visit));
                each(mask, visit);
                Stmt::walk_all(body, visit);
            }
            StmtKind::Switch { selector: value, .. } | StmtKind::ArithmeticIf { value, .. } => {
                value.walk(visit);
            }
            StmtKind::Return { alternate } => each(alternate, visit),
            StmtKind::Stop { code, quiet, .. } => each(code.iter().chain(quiet), visit),
            StmtKind::Allocate(allocate) => {
                for (object, bounds) in &allocate.objects {
                    object.walk(visit);
                    each(bounds.iter().flat_map(|(lower, upper)| [lower, upper]), visit);
                }
                each(allocate.length.iter().chain(&allocate.model), visit);
                each(allocate.status.code.iter().chain(&allocate.status.message), visit);
            }
            StmtKind::Deallocate { objects, status } => {
                each(objects.iter().chain(&status.code).chain(&status.message), visit);
            }
            StmtKind::Atomic(atomic) => atomic.walk(visit),
            StmtKind::Offload(construct) => construct.walk(visit),
            StmtKind::OpenMp(construct) => construct.walk(visit),
            StmtKind::Io(io) => {
                each(io.specifiers.iter().map(|(_, value)| value), visit);
                let members = io.namelist.iter().flat_map(|group| &group.variables);
                members.for_each(|&(_, id)| visit(Node::Variable(id)));
                io.items.iter().for_each(|item| item.walk(visit));
            }
        }
    }
}

impl Loop {
    fn walk<'a>(&'a self, visit: Visit<'_, 'a>) {
        match &self.kind {
            LoopKind::Forever => {}
            LoopKind::While(condition) => condition.walk(visit),
            LoopKind::Counted(control) => control.walk(visit),
            LoopKind::Concurrent(concurrent) => {
                concurrent.indices.iter().for_each(|index| index.walk(visit));
                each(&concurrent.mask, visit);
                each_variable(&concurrent.local, visit);
                each_variable(&concurrent.local_init, visit);
            }
        }
        Stmt::walk_all(&self.body, visit);
    }
}
