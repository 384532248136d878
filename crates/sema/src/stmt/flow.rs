//! Labels, branches, and the constructs that they enter and leave.

use super::{FIRST_ENTRY_LABEL, inner_blocks};
use crate::prelude::*;
use ast::StmtKind as Syntax;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ConstructKind {
    /// IF or SELECT CASE, which old programs branch into.
    Choice,
    /// With its variable, if it is counted.
    Loop(Option<VariableId>),
    /// Cannot be entered by a branch.
    Scoped,
    /// Cannot be entered or left by a branch.
    Concurrent,
    /// The block of a directive, which a branch can neither enter nor leave.
    Structured,
    /// OpenACC's `data`. No branch may leave it, but real programs have some, which end it.
    DataRegion,
    /// These two can be left only through their END statements.
    Critical,
    Team,
}

type Path = Vec<(ConstructId, ConstructKind)>;

struct Target {
    span: Span,
    is_executable: bool,
    path: Path,
}

#[derive(Default)]
pub(crate) struct Flow<'a> {
    /// The open constructs, outermost first.
    path: Path,
    names: Vec<Option<&'a ast::Name>>,
    targets: FxHashMap<u32, Target>,
    branches: Vec<(ast::Label, Path)>,
    formats: FxHashMap<u32, &'a [u8]>,
    /// The labels that ASSIGN statements give to each variable.
    assigned: FxHashMap<&'a str, Vec<ast::Label>>,
    /// What must run before the statement being analysed.
    pub before: Vec<Stmt>,
    /// The latest loop or directive that was left out for an error.
    pub last_failed_loop: Option<Span>,
}

/// Gives each construct of the file an id of its own.
#[derive(Default)]
pub(crate) struct ConstructIds {
    count: u32,
}

impl<'a> Flow<'a> {
    /// Finds what a statement may need before it is reached.
    pub(super) fn survey(&mut self, body: &'a [ast::Stmt]) {
        for statement in body {
            match &statement.kind {
                Syntax::Format(text) => {
                    self.formats.extend(statement.label.map(|label| (label.value, &text[..])))
                }
                Syntax::AssignLabel { label, variable } => {
                    let labels = self.assigned.entry(&variable.text).or_default();
                    if labels.iter().all(|known| known.value != label.value) {
                        labels.push(*label);
                    }
                }
                other => inner_blocks(other).into_iter().for_each(|body| self.survey(body)),
            }
        }
    }

    pub fn is_loop_variable(&self, id: VariableId) -> bool {
        self.path.iter().any(|open| open.1 == ConstructKind::Loop(Some(id)))
    }

    pub fn is_in_concurrent_loop(&self) -> bool {
        self.is_inside(ConstructKind::Concurrent)
    }

    pub fn is_inside(&self, kind: ConstructKind) -> bool {
        self.path.iter().any(|open| open.1 == kind)
    }

    pub(super) fn format(&self, label: ast::Label) -> Option<&'a [u8]> {
        self.formats.get(&label.value).copied()
    }

    pub(super) fn labels_assigned_to(&self, name: &ast::Name) -> &[ast::Label] {
        self.assigned.get(name.text.as_str()).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Analyser<'a> {
    pub fn new_construct_id(&mut self) -> ConstructId {
        self.construct_ids.count += 1;
        ConstructId::from_u32(self.construct_ids.count - 1)
    }

    /// Runs `work` inside a new construct.
    pub fn in_construct<T>(
        &mut self,
        name: &'a Option<ast::Name>,
        kind: ConstructKind,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (ConstructId, T) {
        let id = self.new_construct_id();
        self.flow.path.push((id, kind));
        self.flow.names.push(name.as_ref());
        let result = work(self);
        self.flow.path.pop();
        self.flow.names.pop();
        (id, result)
    }

    /// The construct that an EXIT or CYCLE belongs to.
    pub(super) fn enclosing_construct(
        &self,
        name: Option<&ast::Name>,
        is_cycle: bool,
        span: Span,
    ) -> Res<ConstructId> {
        let is_loop =
            |open: &(_, _)| matches!(open.1, ConstructKind::Loop(_) | ConstructKind::Concurrent);
        let keyword = if is_cycle { "CYCLE" } else { "EXIT" };
        let depth = match name {
            Some(name) => self
                .flow
                .names
                .iter()
                .rposition(|open| open.is_some_and(|open| open.text == name.text)),
            None => self.flow.path.iter().rposition(is_loop),
        };
        if depth.is_some_and(|depth| !is_cycle && !is_loop(&self.flow.path[depth])) {
            self.require_since(span, "EXIT from what is not a loop", 2008);
        }
        match (depth.filter(|&depth| !is_cycle || is_loop(&self.flow.path[depth])), name) {
            (Some(depth), _) => {
                let (id, kind) = self.flow.path[depth];
                let goes_to_end =
                    is_cycle || matches!(kind, ConstructKind::Critical | ConstructKind::Team);
                self.check_leaving(depth + usize::from(goes_to_end), span).map(|()| id)
            }
            (None, Some(name)) => bail!(
                self,
                name.span,
                "this {keyword} is not inside a {} named `{}`",
                if is_cycle { "DO loop" } else { "construct" },
                name.text
            ),
            (None, None) => bail!(self, span, "this {keyword} is not inside a DO loop"),
        }
    }

    /// Checks that control can leave the open constructs from `depth` inwards.
    pub(super) fn check_leaving(&self, depth: usize, span: Span) -> Res<()> {
        self.check_left(&self.flow.path[depth..], span)
    }

    fn check_left(&self, left: &[(ConstructId, ConstructKind)], span: Span) -> Res<()> {
        if left.iter().any(|open| open.1 == ConstructKind::Concurrent) {
            bail!(self, span, "control cannot leave a DO CONCURRENT before its end");
        } else if left.iter().any(|open| open.1 == ConstructKind::Structured) {
            bail!(self, span, "control cannot leave the block of a directive before its end");
        } else if left.iter().any(|open| open.1 == ConstructKind::Critical) {
            bail!(self, span, "control cannot leave a CRITICAL construct before its end");
        } else if left.iter().any(|open| open.1 == ConstructKind::Team) {
            bail!(self, span, "control cannot leave a CHANGE TEAM construct before its end");
        } else if left.iter().any(|open| open.1 == ConstructKind::DataRegion) {
            if !self.allows_extensions() {
                bail!(self, span, "OpenACC does not let control leave a data region");
            }
            self.warn(span, "OpenACC does not let control leave a data region; this ends it");
        }
        Ok(())
    }

    pub(super) fn define_label(&mut self, label: ast::Label, statement: &ast::Stmt) {
        let is_executable = !matches!(statement.kind, Syntax::Format(_) | Syntax::Spec(_));
        let target = Target { span: label.span, is_executable, path: self.flow.path.clone() };
        // The statements of a metadirective are analysed once for each variant.
        let first = self.flow.targets.insert(label.value, target);
        if let Some(first) = first.filter(|first| first.span != label.span) {
            self.report(
                Diagnostic::error(label.span, format!("the label {} is used twice", label.value))
                    .with_label(first.span, "first used here"),
            );
        }
    }

    pub fn branch_to(&mut self, label: ast::Label) -> Label {
        self.flow.branches.push((label, self.flow.path.clone()));
        Label(label.value)
    }

    fn label_variable(&mut self, name: &ast::Name) -> Res<Expr> {
        match self.name(name)? {
            variable @ Expr {
                kind: ExprKind::Variable(_), ty: Type::Integer(4..), rank: 0, ..
            } => Ok(variable),
            _ => bail!(
                self,
                name.span,
                "`{}` must be a scalar default integer variable to hold a label",
                name.text
            ),
        }
    }

    pub(super) fn assign_label(&mut self, label: ast::Label, name: &ast::Name) -> Res<StmtKind> {
        let target = self.label_variable(name)?;
        self.check_definable(&target)?;
        Ok(StmtKind::Assign {
            value: Expr::scalar(Scalar::Integer(label.value.into()), target.ty, label.span),
            target,
        })
    }

    pub(super) fn assigned_goto(
        &mut self,
        name: &ast::Name,
        listed: &[ast::Label],
        span: Span,
    ) -> Res<Vec<StmtKind>> {
        let selector = self.label_variable(name)?;
        let mut labels = self.flow.labels_assigned_to(name).to_vec();
        labels.retain(|label| {
            self.flow.format(*label).is_none()
                && (listed.is_empty() || listed.iter().any(|each| each.value == label.value))
        });
        let targets =
            labels.into_iter().map(|label| (label.value.into(), self.branch_to(label))).collect();
        let message = format!("`{}` does not hold a label that this GO TO can reach", name.text);
        let failure = StmtKind::Stop {
            how: Halt::ErrorStop,
            code: Some(Expr::string(message.as_bytes(), span)),
            quiet: None,
        };
        Ok(vec![StmtKind::Switch { selector, targets }, failure])
    }

    /// Checks every branch, marks the loops that one enters, and drops the labels that none reaches.
    pub(super) fn settle_labels(&mut self, statements: &mut Vec<Stmt>) {
        let mut entered = FxHashSet::default();
        for (label, from) in &self.flow.branches {
            let _ = self
                .constructs_entered(*label, from)
                .map(|constructs| entered.extend(constructs.iter().map(|open| open.0)));
        }
        for label in self
            .flow
            .assigned
            .values()
            .flatten()
            .filter(|label| !self.flow.targets.contains_key(&label.value))
        {
            self.error(label.span, format!("no statement has the label {}", label.value));
        }
        let reached = self.flow.branches.iter().map(|branch| branch.0.value).collect();
        prune(statements, &reached, &entered);
    }

    fn constructs_entered(
        &self,
        label: ast::Label,
        from: &Path,
    ) -> Res<&[(ConstructId, ConstructKind)]> {
        let Some(target) = self.flow.targets.get(&label.value) else {
            bail!(self, label.span, "no statement has the label {}", label.value);
        };
        let shared = from.iter().zip(&target.path).take_while(|(a, b)| a == b).count();
        self.check_left(&from[shared..], label.span)?;
        let entered = &target.path[shared..];
        let problem = if !target.is_executable {
            "is not on an executable statement"
        } else if entered
            .iter()
            .any(|open| !matches!(open.1, ConstructKind::Choice | ConstructKind::Loop(_)))
        {
            "is inside a construct that a branch cannot enter"
        } else {
            return Ok(entered);
        };
        Err(self.report(
            Diagnostic::error(label.span, format!("the label {} {problem}", label.value))
                .with_label(target.span, "it is here"),
        ))
    }
}

fn prune(statements: &mut Vec<Stmt>, reached: &FxHashSet<u32>, entered: &FxHashSet<ConstructId>) {
    statements.retain(|statement| !matches!(statement.kind, StmtKind::Label(Label(label)) if label < FIRST_ENTRY_LABEL && !reached.contains(&label)));
    for statement in statements {
        if let StmtKind::Do(repeated) = &mut statement.kind {
            repeated.entered_from_outside = entered.contains(&repeated.id);
        }
        statement.kind.blocks_mut().into_iter().for_each(|block| prune(block, reached, entered));
    }
}

impl StmtKind {
    pub(crate) fn blocks_mut(&mut self) -> Vec<&mut Vec<Stmt>> {
        match self {
            StmtKind::If { arms, otherwise, .. } => {
                arms.iter_mut().map(|arm| &mut arm.1).chain([otherwise]).collect()
            }
            StmtKind::Do(repeated) => vec![&mut repeated.body],
            StmtKind::Select { cases, default, .. } => {
                cases.iter_mut().map(|case| &mut case.body).chain([default]).collect()
            }
            StmtKind::Block { body, .. }
            | StmtKind::Associate { body, .. }
            | StmtKind::Forall { body, .. } => vec![body],
            StmtKind::Offload(construct) => vec![&mut construct.body],
            StmtKind::OpenMp(construct) => vec![&mut construct.body],
            StmtKind::Where(arms) => arms.iter_mut().map(|arm| &mut arm.1).collect(),
            _ => Vec::new(),
        }
    }
}
