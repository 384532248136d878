//! OpenACC, OpenMP's device directives, and the OpenMP directives inside a target region.

mod compute;
mod concurrent;
mod cuda;
mod declarative;
mod host_bounds;
mod hosted;
mod loops;
mod mappers;
mod maps;
mod openacc;
mod races;
mod target;
mod tasks;
mod within_target;

pub(crate) use concurrent::CalleeNotes;
pub(crate) use mappers::DECLARED_MAPPER;

use crate::prelude::*;
use crate::program::offload::{Construct, Kind, Map, Place, Sizes};
use crate::stmt::ConstructKind;
use ast::{Leaf, Model};

/// What the directives around the current statement have established.
#[derive(Default)]
pub(crate) struct State {
    /// The model and first leaf of the compute construct.
    compute: Option<(Model, Leaf)>,
    /// The variables of OpenACC's data clauses.
    visible: Vec<VariableId>,
    device_addresses: Vec<VariableId>,
    /// The keyword of the nearest `default` clause of an OpenACC data construct.
    default: Option<String>,
    /// The OpenACC loops around, each with the finest level that it names: gang 1 to vector 3.
    loops: Vec<u8>,
    /// What the clauses of the compute construct, and of its loops, ask for.
    sizes: Sizes,
    /// The `target` directive around, and those that could have been combined with it.
    combinable: Vec<Span>,
    /// The OpenMP leaves around, from `target` inwards.
    pub leaves: Vec<Leaf>,
    unshared: tasks::Unshared,
    /// The next DO construct is that of a loop directive.
    expects_loop: bool,
    concurrent_loops: FxHashMap<ConstructId, concurrent::Source>,
    /// What the associate names around a DO CONCURRENT stand for.
    selectors: FxHashMap<VariableId, Expr>,
    pub callee_notes: FxHashMap<ProcedureId, CalleeNotes>,
    /// The `declare` directives of the current procedure.
    pub declared: Vec<Map>,
}

fn construct(kind: Kind, place: Place, body: Vec<Stmt>) -> StmtKind {
    StmtKind::Offload(Box::new(Construct { kind, place, body }))
}

fn wrap(kind: Kind, body: Vec<Stmt>, span: Span) -> Vec<Stmt> {
    vec![Stmt { kind: construct(kind, Place::default(), body), span }]
}

/// For a directive that needs no code of its own.
fn plain(body: Vec<Stmt>) -> StmtKind {
    construct(Kind::Scope(Default::default()), Place::default(), body)
}

impl<'a> Analyser<'a> {
    /// `None` if the directive is for the host's threads.
    pub fn offload(&mut self, directive: &'a ast::Directive) -> Option<Res<StmtKind>> {
        use Leaf::*;
        let model = directive.model;
        let leaf = directive.leaves[0];
        let around = self.offload.compute.map(|(model, _)| model);
        Some(match (model, leaf) {
            (Model::Cuda, _) => self.cuda_directive(directive),
            (Model::OpenMp, Metadirective | Nothing | Assume | Tile | Unroll) => return None,
            _ if around.is_some_and(|around| around != model) => {
                self.block(&directive.body);
                Err(self.error(directive.span, "a compute construct cannot mix OpenACC and OpenMP"))
            }
            (Model::OpenAcc, _) => self.openacc(directive),
            _ if around.is_some() => self.within_target(directive)?,
            (_, Target | TargetData | TargetEnterData | TargetExitData | TargetUpdate) => {
                self.target(directive)
            }
            (_, DeclareTarget) => self.declare_target(directive),
            (_, DeclareMapper) => self.declare_mapper(directive),
            (_, Requires) => self.requires(directive),
            _ => return None,
        })
    }

    pub fn is_in_compute_construct(&self) -> bool {
        self.offload.compute.is_some()
    }

    /// A directive around has made the variable stand for its device copy.
    pub fn stands_for_device_copy(&self, id: VariableId) -> bool {
        self.offload.device_addresses.contains(&id)
    }

    /// Analyses the statements of a compute construct.
    fn in_compute<T>(&mut self, model: Model, leaf: Leaf, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|this| &mut this.offload.compute, Some((model, leaf)), work)
    }

    /// Fails if any of the statements does, as what is left of them would mislead.
    fn governed(&mut self, directive: &'a ast::Directive, kind: ConstructKind) -> Res<Vec<Stmt>> {
        let errors = self.error_count();
        self.offload.expects_loop =
            directive.leaves.contains(&Leaf::Loop) || directive.model == Model::Cuda;
        let (_, body) = self.in_construct(&None, kind, |this| this.block(&directive.body));
        if self.error_count() > errors { Err(Reported) } else { Ok(body) }
    }

    /// Checks the integers of a clause that only tunes the work.
    fn check_integers(&mut self, clause: &'a ast::Clause) -> Res<()> {
        let modifiers = clause.modifiers.iter().flat_map(|modifier| &modifier.args);
        let what = format!("the argument of `{}`", clause.kind.name());
        self.check_integer_arguments(clause.args.iter().chain(modifiers), &what)
    }

    fn check_integer_arguments(
        &mut self,
        args: impl Iterator<Item = &'a ast::ClauseArg>,
        what: &str,
    ) -> Res<()> {
        let checked = self.each(args, |this, arg| match arg {
            ast::ClauseArg::Expr(value) => this.scalar_integer(value, what).map(drop),
            _ => Ok(()),
        });
        checked.map(drop)
    }
}
