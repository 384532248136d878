//! Statements that give a variable the value of an iteration's copy of it.

use super::events::{self, Event};
use super::locality::HandBack;
use super::parts_of;
use crate::prelude::*;

impl Analyser<'_> {
    /// Adds the statements to a DO CONCURRENT. Within it the variables stand for their copies, so
    /// this gives the bindings of second names for the originals, to be made around the loop.
    pub(super) fn hand_back(
        &mut self,
        statement: &mut Stmt,
        variables: &[(VariableId, HandBack)],
    ) -> Res<Vec<(VariableId, Expr)>> {
        let span = statement.span;
        let (header, body) = parts_of(statement);
        let mut bindings = Vec::new();
        let mut at_the_end = Vec::new();
        for &(id, moment) in variables {
            let original = self.second_name(id, span);
            bindings.push((original, self.variable_expr(id, span)));
            match moment {
                HandBack::InLastIteration => at_the_end.push(self.copy_to(original, id, span)),
                HandBack::AfterEachWrite => self.copy_after_writes(body, original, id),
            }
        }
        if !at_the_end.is_empty() {
            let mut is_last = self.logical(true, span);
            for index in &header.indices {
                is_last = self.operation(BinaryOp::And, is_last, self.is_at_end(index)?, span)?;
            }
            body.push(Stmt { kind: self.either(is_last, at_the_end, Vec::new()), span });
        }
        Ok(bindings)
    }

    fn second_name(&mut self, id: VariableId, span: Span) -> VariableId {
        let Variable { name, object, .. } = &self.program.variables[id];
        let rank = object.shape.rank();
        let length = object.length.as_ref().map(|length| match length {
            Length::Constant(_) => length.clone(),
            _ => Length::Assumed,
        });
        let shape = if rank > 0 { Shape::Deferred(rank) } else { Shape::Scalar };
        let object = Object { shape, ..Object::scalar((object.ty, length)) };
        let second = self.hidden_local(&name.clone(), object, span);
        // It is the same storage as the variable, which copies may start from.
        self.program.variables[second].target = rank > 0;
        second
    }

    fn copy_to(&self, target: VariableId, source: VariableId, span: Span) -> Stmt {
        let target = self.variable_expr(target, span);
        let value = self.variable_expr(source, span);
        Stmt { kind: StmtKind::Assign { target, value }, span }
    }

    fn is_at_end(&self, index: &LoopControl) -> Res<Expr> {
        let span = index.end.span;
        let value = self.variable_expr(index.variable, span);
        let mut steps_left = self.operation(BinaryOp::Subtract, index.end.clone(), value, span)?;
        if let Some(step) = &index.step {
            steps_left = self.operation(BinaryOp::Divide, steps_left, step.clone(), span)?;
        }
        let zero = Expr::scalar(Scalar::Integer(0), steps_left.ty, span);
        self.operation(BinaryOp::Compare(Comparison::Equal), steps_left, zero, span)
    }

    fn copy_after_writes(&self, block: &mut Vec<Stmt>, original: VariableId, id: VariableId) {
        for mut statement in std::mem::take(block) {
            let events = events::of_statements(&self.program, std::slice::from_ref(&statement));
            let is_written_within = events::written_variables(&events).contains(&id);
            let is_written_here = events.iter().any(|event| {
                matches!(event, Event::Use(usage) if usage.variable == id && usage.how.is_write())
            });
            if is_written_within {
                for inner in statement.kind.blocks_mut() {
                    self.copy_after_writes(inner, original, id);
                }
            }
            let span = statement.span;
            block.push(statement);
            if is_written_here {
                block.push(self.copy_to(original, id, span));
            }
        }
    }
}
