//! Action statements (R515), other than I/O.

use crate::ast::*;
use crate::cursor::{Cursor, Parsed, fail};

type Rule = fn(&mut Cursor) -> Parsed<StmtKind>;

const ACTIONS: &[(&str, Rule)] = &[
    ("call", |c| c.call()),
    ("continue", |_| Ok(StmtKind::Continue)),
    ("go to", |c| c.go_to()),
    ("return", |c| c.optional_expr().map(StmtKind::Return)),
    ("cycle", |c| Ok(StmtKind::Cycle(c.optional_name()))),
    ("exit", |c| Ok(StmtKind::Exit(c.optional_name()))),
    ("stop", |c| c.stop(false)),
    ("error stop", |c| c.stop(true)),
    ("pause", |c| c.optional_expr().map(StmtKind::Pause)),
    ("allocate", |c| c.allocate()),
    ("deallocate", |c| c.deallocate()),
    ("nullify", |c| c.paren_list(Cursor::designator).map(StmtKind::Nullify)),
    ("where", |c| c.where_statement()),
    ("forall", |c| c.forall_statement()),
    ("assign", |c| c.assign_label()),
];

const IMAGE_CONTROL: &[(&str, ImageControl)] = &[
    ("sync all", ImageControl::SyncAll),
    ("sync images", ImageControl::SyncImages),
    ("sync memory", ImageControl::SyncMemory),
    ("sync team", ImageControl::SyncTeam),
    ("event post", ImageControl::EventPost),
    ("event wait", ImageControl::EventWait),
    ("notify wait", ImageControl::NotifyWait),
    ("form team", ImageControl::FormTeam),
    ("lock", ImageControl::Lock),
    ("unlock", ImageControl::Unlock),
    ("fail image", ImageControl::FailImage),
];

type AllocationOptions = Vec<(Name, Expr)>;

impl Cursor<'_> {
    /// An action statement other than IF and assignment, if its keyword stands here.
    pub(super) fn keyword_action(&mut self) -> Parsed<Option<StmtKind>> {
        if let Some(rule) = self.keyword_in(ACTIONS) {
            rule(self).map(Some)
        } else if let Some(kind) = self.keyword_in(IMAGE_CONTROL) {
            Ok(Some(StmtKind::ImageControl { kind, args: self.args()? }))
        } else {
            Ok(self.io_statement()?.map(StmtKind::Io))
        }
    }

    pub fn assignment(&mut self) -> Parsed<StmtKind> {
        let target = self.designator()?;
        if self.eat("=>") {
            return Ok(StmtKind::PointerAssign { target, value: self.expr()? });
        }
        self.expect("=")?;
        Ok(StmtKind::Assign { target, value: self.expr()? })
    }

    /// A statement inside another.
    pub fn inner_statement(
        &mut self,
        kind: impl FnOnce(&mut Self) -> Parsed<StmtKind>,
    ) -> Parsed<Stmt> {
        let start = self.at;
        Ok(Stmt { label: None, kind: kind(self)?, span: self.span_from(start) })
    }

    /// After `if (condition)`.
    pub(super) fn if_statement(&mut self, condition: Expr) -> Parsed<StmtKind> {
        if self.peek().is_ascii_digit() {
            return self.arithmetic_if(condition);
        }
        let action = self.inner_statement(|c| {
            if c.at_assignment() {
                c.assignment()
            } else if c.attempt(|c| c.eat("if") && c.peek() == b'(') {
                let value = c.paren_expr()?;
                c.arithmetic_if(value)
            } else if c.keyword("then") {
                c.expected("the end of the statement")
            } else {
                c.keyword_action()?.map_or_else(|| c.expected("THEN or an action statement"), Ok)
            }
        })?;
        let branches = vec![IfBranch { condition, body: vec![action] }];
        Ok(StmtKind::If { name: None, branches, otherwise: None })
    }

    fn arithmetic_if(&mut self, value: Expr) -> Parsed<StmtKind> {
        let start = self.at;
        match self.list(Self::label)?.try_into() {
            Ok(labels) => Ok(StmtKind::ArithmeticIf { value, labels }),
            Err(_) => fail(self.span_from(start), "an arithmetic IF needs three labels"),
        }
    }

    fn optional_expr(&mut self) -> Parsed<Option<Expr>> {
        self.when(!self.at_end() && self.peek() != b',', Self::expr)
    }

    /// After CALL.
    pub fn call(&mut self) -> Parsed<StmtKind> {
        let start = self.at;
        Ok(match self.designator()? {
            kernel if self.cuda && self.rest().starts_with(b"<<<") => self.launch(kernel, start)?,
            Expr { kind: ExprKind::Apply { base, args }, .. } => {
                StmtKind::Call { callee: *base, args }
            }
            callee => StmtKind::Call { callee, args: Vec::new() },
        })
    }

    fn go_to(&mut self) -> Parsed<StmtKind> {
        if self.peek() == b'(' {
            let labels = self.paren_list(Self::label)?;
            self.eat(",");
            Ok(StmtKind::ComputedGoto { labels, index: self.expr()? })
        } else if let Some(variable) = self.optional_name() {
            self.eat(",");
            Ok(StmtKind::AssignedGoto { variable, labels: self.optional_paren_list(Self::label)? })
        } else {
            self.label().map(StmtKind::Goto)
        }
    }

    fn assign_label(&mut self) -> Parsed<StmtKind> {
        let label = self.label()?;
        self.expect("to")?;
        Ok(StmtKind::AssignLabel { label, variable: self.name()? })
    }

    fn stop(&mut self, is_error: bool) -> Parsed<StmtKind> {
        let code = self.optional_expr()?;
        Ok(StmtKind::Stop { is_error, code, quiet: self.after(", quiet =", Self::expr)? })
    }

    fn allocate(&mut self) -> Parsed<StmtKind> {
        self.parens(|c| {
            let type_spec = c.type_prefix()?.map(Box::new);
            let (objects, options) = c.allocation_list()?;
            Ok(StmtKind::Allocate { type_spec, objects, options })
        })
    }

    fn deallocate(&mut self) -> Parsed<StmtKind> {
        let (objects, options) = self.parens(Self::allocation_list)?;
        Ok(StmtKind::Deallocate { objects, options })
    }

    fn allocation_list(&mut self) -> Parsed<(Vec<Expr>, AllocationOptions)> {
        let (mut objects, mut options) = (vec![self.designator()?], Vec::new());
        while self.eat(",") {
            match self.name_before(Self::eat_equals) {
                Some(keyword) => options.push((keyword, self.expr()?)),
                None if options.is_empty() => objects.push(self.designator()?),
                None => return self.expected("an option such as `stat=`"),
            }
        }
        Ok((objects, options))
    }

    fn where_statement(&mut self) -> Parsed<StmtKind> {
        let mask = Some(self.paren_expr()?);
        let body = vec![self.inner_statement(Self::assignment)?];
        Ok(StmtKind::Where { name: None, branches: vec![WhereBranch { mask, body }] })
    }

    fn forall_statement(&mut self) -> Parsed<StmtKind> {
        let header = Box::new(self.concurrent_header()?);
        let body = vec![self.inner_statement(Self::assignment)?];
        Ok(StmtKind::Forall { name: None, header, body })
    }
}
