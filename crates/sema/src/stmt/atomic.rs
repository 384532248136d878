//! The statement forms of ATOMIC, in OpenMP and OpenACC.

use crate::prelude::*;
use ast::ClauseKind as Clause;

/// The memory order that a clause names, if it is one of those clauses.
pub(crate) fn memory_order(name: &str) -> Option<MemoryOrder> {
    Some(match name {
        "relaxed" => MemoryOrder::Relaxed,
        "acquire" => MemoryOrder::Acquire,
        "release" => MemoryOrder::Release,
        "acq_rel" => MemoryOrder::AcquireRelease,
        "seq_cst" => MemoryOrder::Sequential,
        _ => return None,
    })
}

/// What the clauses ask for.
struct Form {
    /// `Read`, `Write` or `Update`.
    access: Clause,
    captures: bool,
    compares: bool,
    order: MemoryOrder,
}

fn without_conversion(value: &Expr) -> &Expr {
    if let ExprKind::Convert(inner) = &value.kind { inner } else { value }
}

fn as_assignment(statements: &[Stmt]) -> Option<(&Expr, &Expr)> {
    match statements {
        [Stmt { kind: StmtKind::Assign { target, value }, .. }] => Some((target, value)),
        _ => None,
    }
}

/// The variable that an assignment, or an IF around one, changes.
fn changed_by(statement: &Stmt) -> Option<&Expr> {
    match &statement.kind {
        StmtKind::Assign { target, .. } => Some(target),
        StmtKind::If { arms, .. } if arms.len() == 1 => Some(as_assignment(&arms[0].1)?.0),
        _ => None,
    }
}

impl Expr {
    fn has_part(&self, part: &Expr) -> bool {
        self.any(|node| matches!(node, Node::Expr(expr) if expr.is_same_as(part)))
    }
}

impl<'a> Analyser<'a> {
    pub fn atomic(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let errors = self.error_count();
        let form = self.atomic_form(directive);
        let mut body = self.block(&directive.body);
        let form = form?;
        if self.error_count() > errors {
            return Err(Reported);
        }
        body.retain(|statement| !matches!(statement.kind, StmtKind::Label(_)));
        let span = body.first().map_or(directive.span, |statement| statement.span);
        if form.access == Clause::Read {
            let Some((target, value)) = as_assignment(&body)
                .filter(|(_, value)| without_conversion(value).root_variable().is_some())
            else {
                bail!(self, span, "`atomic read` applies to a statement of the form `v = x`");
            };
            let mut atomic = self.new_atomic(without_conversion(value), form.order)?;
            self.capture(&mut atomic, target, value, Moment::Before)?;
            return Ok(StmtKind::Atomic(Box::new(atomic)));
        }
        // `v = x` then `x = v + 1` would fit both ways; the first is what the user means.
        let captures_from = |capture: usize, change: usize| {
            let (_, value) = as_assignment(body.get(capture..=capture)?)?;
            let is_test = matches!(body.get(change)?.kind, StmtKind::If { .. });
            let changed = changed_by(&body[change])?;
            (without_conversion(value).is_same_as(changed) || is_test && value.has_part(changed))
                .then_some(change)
        };
        let change = match body.len() {
            1 => Some(0),
            _ => captures_from(0, 1).or(captures_from(1, 0)),
        };
        let Some((change, target)) = change.and_then(|at| Some((at, changed_by(&body[at])?)))
        else {
            let wanted = match form.captures {
                true => "an update of `x`, with `v = x` before or after it",
                false => "an intrinsic assignment",
            };
            bail!(self, span, "this `atomic` directive applies to {wanted}");
        };
        let mut atomic = self.new_atomic(target, form.order)?;
        if let Some((target, value)) = as_assignment(&body[..change]) {
            self.capture(&mut atomic, target, value, Moment::Before)?;
        }
        self.atomic_change(&mut atomic, &body[change], &form)?;
        if let Some((target, value)) = as_assignment(&body[change + 1..]) {
            self.capture(&mut atomic, target, value, Moment::After)?;
        }
        if form.captures == atomic.captures.is_empty() {
            let problem = if form.captures { "needs" } else { "is needed for" };
            bail!(self, span, "the `capture` clause {problem} a statement of the form `v = x`");
        }
        Ok(StmtKind::Atomic(Box::new(atomic)))
    }

    fn atomic_form(&mut self, directive: &'a ast::Directive) -> Res<Form> {
        let mut access = None;
        let mut order = None;
        let has = |kind| directive.clauses.iter().any(|clause| clause.kind == kind);
        let captures = has(Clause::Capture);
        let compares = has(Clause::Compare);
        for clause in &directive.clauses {
            let name = clause.kind.name();
            let earlier = match clause.kind {
                Clause::Read | Clause::Write | Clause::Update => access.replace(clause),
                _ if memory_order(name).is_some() => order.replace(clause),
                Clause::Weak | Clause::Fail if !compares => {
                    bail!(self, clause.span, "`{name}` needs the `compare` clause")
                }
                Clause::Capture | Clause::Compare | Clause::Weak | Clause::Fail => None,
                // Being atomic is right whether or not the condition holds.
                Clause::If if directive.model == ast::Model::OpenAcc => None,
                Clause::Hint => None,
                _ => bail!(self, clause.span, "`{name}` is not a clause of `atomic`"),
            };
            if let Some(earlier) = earlier {
                bail!(self, clause.span, "`{name}` cannot follow `{}`", earlier.kind.name());
            }
            match (clause.kind, &clause.args[..]) {
                (Clause::Hint, [ast::ClauseArg::Expr(hint)]) => {
                    self.constant_integer(hint)?;
                }
                (Clause::If, [ast::ClauseArg::Expr(condition)]) => {
                    self.scalar_logical(condition, "`if`")?;
                }
                _ => {}
            }
        }
        let kind = access.map_or(Clause::Update, |clause| clause.kind);
        if let Some(clause) = access.filter(|_| kind != Clause::Update && (captures || compares)) {
            bail!(self, clause.span, "`{}` cannot go with `capture` or `compare`", kind.name());
        }
        if let Some(clause) = order.filter(|clause| {
            matches!(
                (kind, clause.kind),
                (Clause::Read, Clause::Release) | (Clause::Write, Clause::Acquire)
            )
        }) {
            let order = clause.kind.name();
            let access = kind.name();
            bail!(self, clause.span, "an atomic {access} cannot have the order `{order}`");
        }
        let mut order = order
            .and_then(|clause| memory_order(clause.kind.name()))
            .unwrap_or(self.openmp.default_memory_order);
        // A failed comparison gets the order of a successful one, which must then be as strong.
        let failure = directive.clauses.iter().find(|clause| clause.kind == Clause::Fail);
        for modifier in failure.iter().flat_map(|clause| &clause.modifiers) {
            order = match (memory_order(&modifier.name.text), order) {
                (Some(MemoryOrder::Relaxed), _) | (_, MemoryOrder::Sequential) => order,
                (Some(MemoryOrder::Acquire), _) => MemoryOrder::AcquireRelease,
                (Some(MemoryOrder::Sequential), _) => MemoryOrder::Sequential,
                _ => bail!(self, modifier.name.span, "`fail` cannot name an order that releases"),
            };
        }
        Ok(Form { access: kind, captures, compares, order })
    }

    fn new_atomic(&mut self, target: &Expr, order: MemoryOrder) -> Res<Atomic> {
        if target.rank > 0
            || target.ty.category().is_none()
            || matches!(target.ty, Type::Character(_))
        {
            let found = self.describe_value(target);
            bail!(self, target.span, "`atomic` needs a scalar number or logical, not {found}");
        }
        let (operands, condition, value, captures) = Default::default();
        let current = self.hidden_scalar("atomic", target.ty, target.span);
        Ok(Atomic { target: target.clone(), order, current, operands, condition, value, captures })
    }

    fn atomic_change(&mut self, atomic: &mut Atomic, change: &Stmt, form: &Form) -> Res<()> {
        let span = change.span;
        match &change.kind {
            StmtKind::Assign { value, .. } if !form.compares => {
                let is_update = value.has_part(&atomic.target);
                if is_update && form.access == Clause::Write {
                    bail!(self, span, "the value in `atomic write` cannot mention the target");
                } else if !is_update && form.access == Clause::Update && !form.captures {
                    bail!(self, span, "an atomic update has the form `x = x operator expression`");
                }
                atomic.value = Some(self.separated(atomic, value)?);
            }
            StmtKind::If { arms, otherwise, .. } if form.compares => {
                let test = &arms[0].0;
                let (_, value) = as_assignment(&arms[0].1).ok_or(Reported)?;
                // In `r = x == e` followed by `if (r)`, the comparison has been captured.
                let captured =
                    atomic.captures.first().filter(|capture| capture.target.is_same_as(test));
                atomic.condition = Some(match captured {
                    Some(capture) => capture.value.clone(),
                    None if test.has_part(&atomic.target) => self.separated(atomic, test)?,
                    None => bail!(self, test.span, "this must compare the atomic variable"),
                });
                atomic.value = Some(self.separated(atomic, value)?);
                match (as_assignment(otherwise), otherwise.first()) {
                    (Some((target, value)), _) if value.has_part(&atomic.target) => {
                        self.capture(atomic, target, value, Moment::Unchanged)?;
                    }
                    (_, Some(other)) => bail!(self, other.span, "this ELSE can hold only `v = x`"),
                    _ => {}
                }
            }
            _ if form.compares => bail!(self, span, "`atomic compare` needs `if (x == e) x = d`"),
            _ => bail!(self, span, "an atomic IF needs the `compare` clause"),
        }
        Ok(())
    }

    fn capture(&mut self, atomic: &mut Atomic, to: &Expr, value: &Expr, moment: Moment) -> Res<()> {
        if to.is_same_as(&atomic.target) || to.rank > 0 {
            bail!(self, to.span, "an atomic variable must be captured in another scalar");
        }
        let value = self.separated(atomic, value)?;
        atomic.captures.push(Capture { target: to.clone(), value, moment });
        Ok(())
    }

    /// The expression in terms of the target's value and of new operands.
    fn separated(&mut self, atomic: &mut Atomic, expr: &Expr) -> Res<Expr> {
        let Expr { ty, rank, span, .. } = *expr;
        if expr.is_same_as(&atomic.target) {
            return Ok(self.variable_expr(atomic.current, span));
        } else if !expr.has_part(&atomic.target) && rank == 0 && !matches!(ty, Type::Character(_)) {
            let operand = self.hidden_scalar("operand", ty, span);
            atomic.operands.push((operand, expr.clone()));
            return Ok(self.variable_expr(operand, span));
        }
        let mut part = |part: &Expr| self.separated(atomic, part);
        let kind = match &expr.kind {
            ExprKind::Convert(inner) => ExprKind::Convert(Box::new(part(inner)?)),
            ExprKind::Parenthesised(inner) => ExprKind::Parenthesised(Box::new(part(inner)?)),
            ExprKind::Binary(op, left, right) => {
                ExprKind::Binary(*op, Box::new(part(left)?), Box::new(part(right)?))
            }
            ExprKind::Intrinsic(
                intrinsic @ (Intrinsic::Max
                | Intrinsic::Min
                | Intrinsic::Iand
                | Intrinsic::Ior
                | Intrinsic::Ieor),
                arguments,
            ) => {
                let arguments =
                    arguments.iter().map(|argument| argument.as_ref().map(&mut part).transpose());
                ExprKind::Intrinsic(*intrinsic, arguments.collect::<Res<_>>()?)
            }
            _ => bail!(
                self,
                span,
                "only binary operators, MAX, MIN, IAND, IOR and IEOR can apply to an atomic variable"
            ),
        };
        Ok(Expr { kind, ty, rank, span })
    }
}
