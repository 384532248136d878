//! The nests of DO loops that directives apply to.

use super::{Loop, LoopControl, LoopKind, Node, Stmt, StmtKind};

/// One loop of a nest, with the statements beside it in the body of the loop around it.
#[derive(Clone, Copy, Debug)]
pub struct NestLevel<'p> {
    pub before: &'p [Stmt],
    pub repeated: &'p Loop,
    pub control: &'p LoopControl,
    pub after: &'p [Stmt],
}

/// The counted loops that nest in `body`, outermost first: `depth` of them, or as many as there
/// are. A nest ends at a body that does not have exactly one DO construct among its statements.
pub fn loop_nest(mut body: &[Stmt], depth: usize) -> Vec<NestLevel<'_>> {
    let mut levels = Vec::new();
    while levels.len() < depth {
        let mut loops =
            body.iter().enumerate().filter_map(|(position, statement)| match &statement.kind {
                StmtKind::Do(repeated) => Some((position, &**repeated)),
                _ => None,
            });
        let (Some((position, repeated)), None) = (loops.next(), loops.next()) else { break };
        let LoopKind::Counted(control) = &repeated.kind else { break };
        let before = &body[..position];
        let after = &body[position + 1..];
        levels.push(NestLevel { before, repeated, control, after });
        body = &repeated.body;
    }
    levels
}

/// No loop's limits mention the variable of a loop around it.
pub fn is_rectangular(nest: &[NestLevel]) -> bool {
    (1..nest.len()).all(|depth| {
        let mut is_independent = true;
        nest[depth].control.walk(&mut |node| {
            is_independent &= !matches!(node, Node::Variable(id)
                if nest[..depth].iter().any(|outer| outer.control.variable == id));
        });
        is_independent
    })
}

impl NestLevel<'_> {
    /// The first statement beside the loop, labels aside.
    pub fn intervening(&self) -> Option<&Stmt> {
        self.before
            .iter()
            .chain(self.after)
            .find(|statement| !matches!(statement.kind, StmtKind::Label(_)))
    }
}
