//! Executable constructs (R514).

use ferrotran_source::Span;

use super::{Line, Open, Parser, labelled_continue};
use crate::ast::*;
use crate::statement::{Construct, Head, Opener, Part};

/// The name and the first statement of a construct.
type Start<'a> = (Option<&'a Name>, Span);

/// The condition of a branch of IF or WHERE, and its body.
type Branch = (Option<Expr>, Block);

impl Parser<'_> {
    /// Reads the rest of a construct. A label returned belongs just after it.
    pub(super) fn construct(
        &mut self,
        opener: Opener,
        name: Option<Name>,
        span: Span,
    ) -> (StmtKind, Option<Label>) {
        let start = (name.as_ref(), span);
        let spec = |spec| StmtKind::Spec(Box::new(spec));
        let mut label_after = None;
        let kind = match opener {
            Opener::If(condition) => {
                let (mut branches, mut otherwise) = (Vec::new(), None);
                for (condition, body) in self.branches(Construct::If, condition, start) {
                    match condition {
                        Some(condition) => branches.push(IfBranch { condition, body }),
                        None => otherwise = Some(body),
                    }
                }
                label_after = self.end(Construct::If, start.0, span);
                StmtKind::If { name, branches, otherwise }
            }
            Opener::Where(mask) => {
                let branches = self.branches(Construct::Where, mask, start).into_iter();
                let branches = branches.map(|(mask, body)| WhereBranch { mask, body }).collect();
                self.end(Construct::Where, start.0, span);
                StmtKind::Where { name, branches }
            }
            Opener::Do { terminal, control } => {
                let body = match terminal {
                    Some(terminal) => self.labelled_do_body(terminal, start),
                    None => self.body(Construct::Do, start),
                };
                StmtKind::Do(Box::new(Do { name, control, body }))
            }
            Opener::SelectCase(selector) => {
                let guard = |part| if let Part::Case(values) = part { Some(values) } else { None };
                let arms = self.arms(start, guard, &mut label_after).into_iter();
                let cases =
                    arms.map(|Arm { guard, body, span }| Case { values: guard, body, span });
                StmtKind::SelectCase { cases: cases.collect(), name, selector }
            }
            Opener::SelectType(associate, selector) => {
                let guard = |part| if let Part::Type(guard) = part { Some(guard) } else { None };
                let arms = self.arms(start, guard, &mut label_after);
                StmtKind::SelectType(Box::new(Select { name, associate, selector, arms }))
            }
            Opener::SelectRank(associate, selector) => {
                let guard = |part| if let Part::Rank(guard) = part { Some(guard) } else { None };
                let arms = self.arms(start, guard, &mut label_after);
                StmtKind::SelectRank(Box::new(Select { name, associate, selector, arms }))
            }
            Opener::Associate(associations) => StmtKind::Associate {
                body: self.body(Construct::Associate, start),
                name,
                associations,
            },
            Opener::Block => StmtKind::Block { body: self.body(Construct::Block, start), name },
            Opener::Forall(header) => {
                let header = Box::new(header);
                StmtKind::Forall { body: self.body(Construct::Forall, start), name, header }
            }
            Opener::Critical(args) => {
                StmtKind::Critical { body: self.body(Construct::Critical, start), name, args }
            }
            Opener::ChangeTeam(args, associations) => {
                let mut body = self.within(Open::Construct(Construct::Team), span, Self::block);
                let end_args = match self.peek().map(|line| &line.head) {
                    Some(Head::End(Construct::Team, _, end_args)) => end_args.clone(),
                    _ => Vec::new(),
                };
                body.extend(self.end(Construct::Team, name.as_ref(), span).map(labelled_continue));
                StmtKind::ChangeTeam(Box::new(ChangeTeam {
                    name,
                    args,
                    associations,
                    body,
                    end_args,
                }))
            }
            Opener::Type(header) => spec(Spec::Type(self.type_definition(header, span))),
            Opener::Interface(header) => spec(Spec::Interface(self.interface(header, span))),
            Opener::Enum(header) => spec(self.enumeration(header, span)),
        };
        (kind, label_after)
    }

    /// The one block of a construct, and its END statement.
    fn body(&mut self, construct: Construct, (name, span): Start) -> Block {
        let statements = if construct == Construct::Block { Self::scope_body } else { Self::block };
        let mut body = self.within(Open::Construct(construct), span, statements);
        let label = self.end(construct, name, span).filter(|_| construct != Construct::Forall);
        body.extend(label.map(labelled_continue));
        body
    }

    fn labelled_do_body(&mut self, terminal: Label, (name, span): Start) -> Block {
        let mut body = self.within(Open::LabelledDo(terminal.value), span, Self::block);
        if self.last_label != Some(terminal.value) {
            if self.peek().is_some_and(|line| matches!(line.head, Head::End(Construct::Do, ..))) {
                body.extend(self.end(Construct::Do, name, span).map(labelled_continue));
            }
            if self.last_label != Some(terminal.value) {
                let message = format!("no statement labelled {} ends this loop", terminal.value);
                self.error(terminal.span, message);
            }
        }
        body
    }

    /// Takes the next ELSE, CASE or the like, if it belongs to `construct`.
    fn part(&mut self, construct: Construct, name: Option<&Name>) -> Option<(Part, Span)> {
        let belongs =
            |head: &Head| matches!(head, Head::Part(part, _) if part.construct() == construct);
        let Line { head: Head::Part(part, given), span, .. } = self.take_if(belongs)? else {
            return None;
        };
        self.check_name(name, given);
        Some((part, span))
    }

    fn branches(&mut self, construct: Construct, first: Expr, (name, span): Start) -> Vec<Branch> {
        self.within(Open::Construct(construct), span, |p| {
            let mut branches = vec![(Some(first), p.block())];
            while let Some((Part::Else(condition) | Part::ElseWhere(condition), span)) =
                p.part(construct, name)
            {
                if branches.last().is_some_and(|(condition, _)| condition.is_none()) {
                    p.error(span, "no branch can follow the one without a condition");
                }
                branches.push((condition, p.block()));
            }
            branches
        })
    }

    /// The arms of a SELECT construct, and its END statement.
    fn arms<Guard>(
        &mut self,
        (name, span): Start,
        guard: fn(Part) -> Option<Guard>,
        end_label: &mut Option<Label>,
    ) -> Vec<Arm<Guard>> {
        let mut arms = Vec::new();
        self.within(Open::Construct(Construct::Select), span, |p| {
            if let Some(stmt) = p.block().first() {
                p.error(stmt.span, "no statement can come before the first case of a SELECT");
            }
            while let Some((part, span)) = p.part(Construct::Select, name) {
                let guard = guard(part);
                if guard.is_none() {
                    p.error(span, "this case belongs to another kind of SELECT construct");
                }
                let body = p.block();
                arms.extend(guard.map(|guard| Arm { guard, body, span }));
            }
        });
        *end_label = self.end(Construct::Select, name, span);
        arms
    }
}
