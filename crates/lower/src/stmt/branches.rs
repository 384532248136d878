//! Labels, and where EXIT, CYCLE and RETURN go.

use crate::context::{Destination, Lowerer};
use ferrotran_ir::{self as ir, Block, Build, Low, Target, Value};
use ferrotran_sema::program::{Body, ConstructId, Label, LoopKind, Stmt, StmtKind};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Branches {
    pub(super) labels: FxHashMap<Label, Destination>,
    pub(super) exits: FxHashMap<ConstructId, Destination>,
    pub(super) cycles: FxHashMap<ConstructId, Destination>,
    /// Its block takes the number of an alternate return.
    pub(super) return_to: Option<Destination>,
}

impl<'p> Lowerer<'_, 'p> {
    /// Runs the statements of a procedure, from the label of an ENTRY if there is one. Gives the
    /// number of the alternate return.
    pub fn run_body(&mut self, body: &'p Body, start: Option<Label>) -> Value {
        let exit = self.new_destination(&[ir::Type::I32]);
        self.branches.return_to = Some(exit);
        self.place_labels(&body.statements);
        if let Some(label) = start {
            self.go_to_label(label);
        }
        self.statements(&body.statements);
        self.at(body.end);
        let normal = self.i32(0);
        self.jump(exit.block, &[normal]);
        self.switch_to(exit.block)[0]
    }

    /// Makes blocks for the labels that lie in the current region and scope.
    pub fn place_labels(&mut self, statements: &[Stmt]) {
        for statement in statements {
            match &statement.kind {
                StmtKind::Label(label) => {
                    let destination = self.new_destination(&[]);
                    self.branches.labels.insert(*label, destination);
                }
                StmtKind::If { arms, otherwise, .. } => {
                    arms.iter()
                        .map(|(_, body)| body)
                        .chain([otherwise])
                        .for_each(|body| self.place_labels(body));
                }
                StmtKind::Select { cases, default, .. } => {
                    cases
                        .iter()
                        .map(|case| &case.body)
                        .chain([default])
                        .for_each(|body| self.place_labels(body));
                }
                StmtKind::Do(do_loop)
                    if do_loop.entered_from_outside
                        || matches!(do_loop.kind, LoopKind::Forever | LoopKind::While(_)) =>
                {
                    self.place_labels(&do_loop.body);
                }
                _ => {}
            }
        }
    }

    /// A construct that EXIT can leave; `body` is given its end.
    pub fn construct(&mut self, id: ConstructId, body: impl FnOnce(&mut Self, Block)) {
        let end = self.new_destination(&[]);
        self.branches.exits.insert(id, end);
        body(self, end.block);
        self.enter(end.block);
    }

    /// Statements that a CYCLE of this loop leaves.
    pub fn cycled_statements(&mut self, id: ConstructId, statements: &'p [Stmt]) {
        let next = self.new_destination(&[]);
        self.branches.cycles.insert(id, next);
        self.closed_statements(statements);
        self.enter(next.block);
    }

    fn label(&mut self, label: Label) -> Option<Destination> {
        let destination = self.branches.labels.get(&label).copied();
        if destination.is_none() {
            self.error(format!(
                "label {} is inside a construct that cannot be entered from here",
                label.0
            ));
        }
        destination
    }

    pub fn go_to_label(&mut self, label: Label) {
        if let Some(destination) = self.label(label) {
            self.go_to(destination, &[]);
        }
    }

    pub fn go_to_label_if(&mut self, condition: Value, label: Label) {
        if let Some(destination) = self.label(label) {
            self.go_to_if(condition, destination);
        }
    }

    /// Falls through if no value matches.
    pub fn switch_to_labels(&mut self, selector: Value, labels: &[(i64, Label)]) {
        let arms = labels
            .iter()
            .filter_map(|&(value, label)| {
                self.label(label).map(|destination| (value.into(), self.way_to(destination)))
            })
            .collect();
        self.switch(selector, arms);
    }

    pub(super) fn switch(&mut self, selector: Value, mut arms: Vec<(i128, Block)>) {
        arms.sort_by_key(|&(value, _)| value);
        arms.dedup_by_key(|&mut (value, _)| value);
        let otherwise = self.new_block(&[]);
        let targets =
            arms.iter().map(|&(_, block)| block).chain([otherwise]).map(Target::from).collect();
        self.terminate(
            Low::Switch(arms.iter().map(|&(value, _)| value).collect()),
            &[selector],
            targets,
        );
        self.switch_to(otherwise);
    }
}
