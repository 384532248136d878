//! OpenMP directives that run on the host.
//!
//! A directive's clauses are analysed where it stands. What they leave open is decided last of
//! all (`implicit`), as it depends on where each variable is stored.

pub(crate) mod clauses;
mod data;
mod declarative;
mod dispatch;
mod implicit;
mod loops;
mod nesting;
mod reduction;
mod synchronisation;
mod task;
mod transform;
mod variant;

use nesting::Open;
pub(crate) use reduction::{
    ACCESSIBLE_REDUCTION, DECLARED_REDUCTION, accessible_reduction, reduction_name,
};
pub(crate) use variant::Variant;

use crate::prelude::*;
use crate::program::openmp::{Construct, Data, Kind, Placement};
use crate::stmt::ConstructKind;
use ast::{ClauseKind, Leaf};
use clauses::{find, first_expr, has, is_loop, keyword, modifier_argument};

/// What OpenMP's directives have established so far.
#[derive(Default)]
pub(crate) struct State<'a> {
    /// The host's constructs around the statement being analysed, outermost first.
    open_directives: Vec<Open<'a>>,
    /// Within `dispatch novariants(...)`.
    suppresses_variants: bool,
    /// From `declare variant`. Module files carry them.
    pub variants: FxHashMap<ProcedureId, Vec<Variant>>,
    /// Of an ATOMIC construct that names none; `requires` sets it.
    pub default_memory_order: MemoryOrder,
}

impl State<'_> {
    pub fn is_in_construct(&self) -> bool {
        !self.open_directives.is_empty()
    }
}

fn statement_of(kind: Kind, data: Data, body: Vec<Stmt>) -> StmtKind {
    StmtKind::OpenMp(Box::new(Construct { kind, data, body }))
}

impl<'a> Analyser<'a> {
    pub fn openmp(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let leaves = self.effective_leaves(directive);
        let checked = self.check_clauses(directive).and_then(|()| {
            leaves.first().map_or(Ok(()), |&leaf| self.check_nesting(leaf, directive))
        });
        if checked.is_err() {
            self.structured_block(directive, &leaves);
            return Err(Reported);
        }
        match directive.leaves[0] {
            Leaf::Threadprivate => self.threadprivate(directive)?,
            Leaf::DeclareReduction => self.declare_reduction(directive)?,
            Leaf::DeclareSimd => self.declare_simd(directive)?,
            Leaf::Assume | Leaf::Assumes => self.assumptions(directive)?,
            Leaf::Nothing => {}
            // The `declare variant` directives of a subprogram have been read already.
            Leaf::DeclareVariant => {
                if self.current_procedure().is_none_or(|id| !self.definitions.contains_key(&id)) {
                    self.declare_variant(directive, None)?;
                }
            }
            Leaf::Metadirective => return self.metadirective(directive),
            Leaf::Dispatch => return self.dispatch(directive),
            Leaf::Ordered
                if has(directive, ClauseKind::Simd) && !has(directive, ClauseKind::Threads) => {}
            Leaf::Error => return self.error_directive(directive),
            Leaf::Allocate => return self.allocate_directive(directive),
            Leaf::Tile | Leaf::Unroll => return self.transformed_loop(directive),
            _ => return self.construct(directive, &leaves),
        }
        Ok(self.plain_block(directive))
    }

    /// The statements of a directive that changes nothing in them.
    fn plain_block(&mut self, directive: &'a ast::Directive) -> StmtKind {
        self.scoped_block(&None, &directive.body)
    }

    fn structured_block(
        &mut self,
        directive: &'a ast::Directive,
        leaves: &[Leaf],
    ) -> (ConstructId, Vec<Stmt>) {
        let opened = leaves.iter().map(|&leaf| Open { leaf, directive });
        self.with_pushed(
            |this| &mut this.openmp.open_directives,
            opened,
            |this| {
                this.in_construct(&None, ConstructKind::Structured, |this| {
                    this.block(&directive.body)
                })
            },
        )
    }

    /// The host's constructs around a target region mean nothing to the threads inside it.
    pub fn apart_from_open_directives<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|this| &mut this.openmp.open_directives, Vec::new(), work)
    }

    /// The clauses on variables go to the innermost leaf that can take them, and the leaves around
    /// it share those variables. That gives what the rules for combined constructs ask.
    pub fn construct(&mut self, directive: &'a ast::Directive, leaves: &[Leaf]) -> Res<StmtKind> {
        let errors = self.error_count();
        let kinds = self.construct_kinds(directive, leaves);
        let data = self.data_clauses(directive);
        let (_, body) = self.structured_block(directive, leaves);
        if self.error_count() > errors {
            return Err(Reported);
        }
        self.assemble(directive, kinds?, data?, body)
    }

    /// As `construct`, for statements that have been analysed already.
    pub fn construct_around(
        &mut self,
        directive: &'a ast::Directive,
        leaves: &[Leaf],
        body: Vec<Stmt>,
    ) -> Res<StmtKind> {
        let kinds = self.construct_kinds(directive, leaves);
        let data = self.data_clauses(directive);
        self.assemble(directive, kinds?, data?, body)
    }

    fn assemble(
        &mut self,
        directive: &'a ast::Directive,
        kinds: Vec<Kind>,
        mut data: Data,
        mut body: Vec<Stmt>,
    ) -> Res<StmtKind> {
        let span = directive.span;
        match kinds.last() {
            Some(kind @ Kind::Loop { .. }) => {
                self.finish_loop(kind, &mut data, &body, directive)?
            }
            Some(Kind::Workshare { .. }) => self.check_workshare(&body)?,
            Some(Kind::Allocators) => self.check_allocators(&data, &body, span)?,
            _ => {}
        }
        loops::note_assignments(&data.conditional, &mut body);
        let mut copy_in = std::mem::take(&mut data.copy_in);
        let default = data.default;
        let shared: Vec<_> = data.originals().collect();
        let mut data = Some(data);
        for (position, kind) in kinds.into_iter().enumerate().rev() {
            let takes_data =
                position == 0 || !matches!(kind, Kind::Masked { .. } | Kind::Workshare { .. });
            let mut own = data.take_if(|_| takes_data).unwrap_or_else(|| {
                let shared = if kind.generates_tasks() { shared.clone() } else { Vec::new() };
                Data { shared, default, ..Data::default() }
            });
            if let Kind::Parallel { .. } = kind {
                own.copy_in = std::mem::take(&mut copy_in);
            }
            body = vec![Stmt { kind: statement_of(kind, own, body), span }];
        }
        body.pop().map(|statement| statement.kind).ok_or(Reported)
    }

    /// Outermost first. All the leaves that divide one loop make one construct.
    fn construct_kinds(
        &mut self,
        directive: &'a ast::Directive,
        leaves: &[Leaf],
    ) -> Res<Vec<Kind>> {
        let blocks = leaves.iter().filter(|leaf| !is_loop(leaf));
        let mut kinds = self.each(blocks, |this, &leaf| this.block_kind(directive, leaf))?;
        if leaves.iter().any(is_loop) {
            kinds.push(self.loop_kind(directive, leaves)?);
        }
        Ok(kinds)
    }

    fn block_kind(&mut self, directive: &'a ast::Directive, leaf: Leaf) -> Res<Kind> {
        let nowait = ends_without_waiting(directive);
        Ok(match leaf {
            Leaf::Parallel => Kind::Parallel {
                condition: self.condition_of(directive, leaf)?,
                threads: self.integer_clause(directive, ClauseKind::NumThreads, 1)?,
                placement: find(directive, ClauseKind::ProcBind).map(|clause| {
                    match keyword(clause) {
                        "close" => Placement::Close,
                        "spread" => Placement::Spread,
                        _ => Placement::Primary,
                    }
                }),
            },
            Leaf::Teams => self.teams(directive)?,
            Leaf::Sections => Kind::Sections { nowait },
            Leaf::Section => Kind::Section,
            Leaf::Single => Kind::Single { nowait },
            Leaf::Scope => Kind::Scope { nowait },
            Leaf::Workshare => Kind::Workshare { nowait },
            Leaf::Masked | Leaf::Master => Kind::Masked {
                filter: self.integer_clause(directive, ClauseKind::Filter, i128::MIN)?,
            },
            Leaf::Critical => {
                clauses::argument(directive, ClauseKind::Hint)
                    .map_or(Ok(0), |hint| self.constant_integer(hint))?;
                Kind::Critical { name: critical_name(directive).map(String::from) }
            }
            Leaf::Task => self.task(directive)?,
            Leaf::Taskgroup => Kind::Taskgroup,
            Leaf::Taskwait => return self.taskwait(directive),
            Leaf::Taskyield => Kind::Taskyield,
            Leaf::Barrier => Kind::Barrier,
            Leaf::Allocators => Kind::Allocators,
            Leaf::Ordered => self.ordered(directive)?,
            Leaf::Flush => self.flush(directive)?,
            Leaf::Cancel | Leaf::CancellationPoint => self.cancel(directive)?,
            Leaf::Depobj => self.dependence_object(directive)?,
            Leaf::Scan => self.scan(directive)?,
            _ => return Err(self.unsupported(directive.span, &format!("`{}` is", leaf.name()))),
        })
    }

    fn teams(&mut self, directive: &'a ast::Directive) -> Res<Kind> {
        let mut teams = self.integer_clause(directive, ClauseKind::NumTeams, 1)?;
        // The upper bound is always met, which satisfies any lower one.
        let lower = find(directive, ClauseKind::NumTeams)
            .and_then(|clause| modifier_argument(clause, "lower"));
        lower.map(|lower| self.scalar_integer(lower, "a number of teams")).transpose()?;
        if let Some(condition) = self.condition_of(directive, Leaf::Teams)? {
            let span = condition.span;
            let ty = Type::Integer(8);
            let wanted = self.convert(teams.unwrap_or(Expr::index(0, span)), ty)?;
            let arguments = [wanted, Expr::index(1, span), condition].map(Some).into();
            teams =
                Some(self.build(ty, 0, span, ExprKind::Intrinsic(Intrinsic::Merge, arguments))?);
        }
        let thread_limit = self.integer_clause(directive, ClauseKind::ThreadLimit, 1)?;
        Ok(Kind::Teams { teams, thread_limit })
    }

    fn check_workshare(&self, body: &[Stmt]) -> Res<()> {
        for statement in body {
            match &statement.kind {
                StmtKind::Block { body, .. } => self.check_workshare(body)?,
                StmtKind::OpenMp(inner)
                    if matches!(inner.kind, Kind::Critical { .. } | Kind::Parallel { .. }) => {}
                StmtKind::Call { call, .. }
                    if self.program.procedures[call.interface].elemental => {}
                StmtKind::Assign { .. }
                | StmtKind::Where(_)
                | StmtKind::Forall { .. }
                | StmtKind::Atomic(_)
                | StmtKind::Label(_) => {}
                _ => bail!(
                    self,
                    statement.span,
                    "`workshare` can hold only assignments, WHERE, FORALL, `atomic`, `critical` \
                     and `parallel`"
                ),
            }
        }
        Ok(())
    }
}

/// The end of a `parallel` makes a barrier just before it needless.
fn ends_without_waiting(directive: &ast::Directive) -> bool {
    has(directive, ClauseKind::Nowait) || directive.leaves.contains(&Leaf::Parallel)
}

fn critical_name(directive: &ast::Directive) -> Option<&str> {
    Some(&first_expr(&directive.args)?.as_name()?.text)
}
