//! Variables, constructs and calls of sema's own making.

use crate::prelude::*;
use ferrotran_abi::Routine;

impl Analyser<'_> {
    /// Unlike a variable that a construct binds, it counts as outside any loop that uses it.
    pub(super) fn hidden_local(&mut self, name: &str, object: Object, span: Span) -> VariableId {
        self.new_variable(&ast::Name { text: name.into(), span }, object, Storage::Local)
    }

    pub(in crate::offload) fn hidden_block(
        &mut self,
        variables: Vec<VariableId>,
        body: Vec<Stmt>,
        span: Span,
    ) -> Stmt {
        Stmt { kind: StmtKind::Block { id: self.new_construct_id(), variables, body }, span }
    }

    pub(super) fn with_names(&mut self, bindings: Vec<(VariableId, Expr)>, body: Stmt) -> Stmt {
        let id = self.new_construct_id();
        let span = body.span;
        Stmt { kind: StmtKind::Associate { id, bindings, body: vec![body] }, span }
    }

    /// Adds a variable, and the statement that gives it a scalar value.
    pub(in crate::offload) fn evaluated_once(
        &mut self,
        name: &str,
        value: Expr,
        variables: &mut Vec<VariableId>,
        statements: &mut Vec<Stmt>,
    ) -> Expr {
        let span = value.span;
        let id = self.hidden_local(name, Object::scalar((value.ty, None)), span);
        let target = self.variable_expr(id, span);
        variables.push(id);
        statements.push(Stmt { kind: StmtKind::Assign { target: target.clone(), value }, span });
        target
    }

    /// A call of a C function that returns an `int`.
    pub(super) fn c_function(&mut self, name: &str, arguments: Vec<Argument>, span: Span) -> Expr {
        let ty = Type::Integer(4);
        let result = ast::Name { text: name.into(), span };
        let result = self.new_variable(&result, Object::scalar((ty, None)), Storage::Result);
        let call = self.c_call(name, Some(result), arguments, span);
        Expr { kind: ExprKind::Call(Box::new(call)), ty, rank: 0, span }
    }

    pub(super) fn c_subroutine(&mut self, name: &str, argument: Argument, span: Span) -> Stmt {
        let call = self.c_call(name, None, vec![argument], span);
        Stmt { kind: StmtKind::Call { call, alternate_returns: Vec::new() }, span }
    }

    /// Has a routine of the runtime called, once, as the file is loaded.
    pub fn call_at_startup(&mut self, routine: Routine, span: Span) {
        let is_called = self.program.startup.iter().any(|statement| {
            matches!(&statement.kind, StmtKind::Call { call, .. }
                if self.program.procedures[call.interface].link_name == routine.symbol())
        });
        if !is_called {
            let call = self.c_call(routine.symbol(), None, Vec::new(), span);
            let kind = StmtKind::Call { call, alternate_returns: Vec::new() };
            self.program.startup.push(Stmt { kind, span });
        }
    }

    fn c_call(
        &mut self,
        name: &str,
        result: Option<VariableId>,
        arguments: Vec<Argument>,
        span: Span,
    ) -> Call {
        let procedure =
            Procedure { link_name: name.into(), result, ..Procedure::external(name, span) };
        Call {
            interface: self.program.procedures.push(procedure),
            through: None,
            on_device: None,
            arguments,
        }
    }
}
