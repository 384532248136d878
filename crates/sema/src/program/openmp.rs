//! OpenMP constructs on the host.
//!
//! A combined directive is a nest of these. Every variable that a construct gives a copy of is
//! listed on it, whether a clause or a rule says so; the rest are shared. A copy keeps the id of
//! its original.

use super::{Call, Expr, LoopControl, MemoryOrder, Node, Reduction, Stmt, Type, VariableId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: Kind,
    pub data: Data,
    /// No branch enters or leaves it.
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Parallel {
        condition: Option<Expr>,
        threads: Option<Expr>,
        placement: Option<Placement>,
    },
    Teams {
        teams: Option<Expr>,
        thread_limit: Option<Expr>,
    },
    /// The body holds a nest of `depth` loops, whose variables are among the private ones.
    Loop {
        depth: usize,
        division: Division,
        simd: bool,
    },
    /// The body holds only `Section`s.
    Sections {
        nowait: bool,
    },
    Section,
    Single {
        nowait: bool,
    },
    Scope {
        nowait: bool,
    },
    Workshare {
        nowait: bool,
    },
    Masked {
        filter: Option<Expr>,
    },
    Critical {
        name: Option<String>,
    },
    Ordered,
    Task {
        task: Task,
        dependences: Vec<Dependence>,
        event: Option<VariableId>,
    },
    Taskgroup,
    Taskwait {
        dependences: Vec<Dependence>,
    },
    Taskyield,
    Barrier,
    Flush(MemoryOrder),
    /// A cancellation point is one whose condition is false.
    Cancel {
        construct: Cancellable,
        condition: Expr,
    },
    /// The source of a doacross dependence.
    Post,
    /// Sinks: the values of the loops' variables, or none for the iteration before this one.
    Wait(Vec<Vec<Expr>>),
    /// Gives a dependence object a kind, an item or both; neither destroys it.
    DependenceObject {
        object: Expr,
        kind: Option<DependenceKind>,
        item: Option<Expr>,
    },
    /// Stands directly in the body of the innermost loop, and splits it in two.
    Scan {
        inclusive: bool,
    },
    Error {
        fatal: bool,
        message: Option<Expr>,
    },
    /// The body is an ALLOCATE statement, whose objects `allocations` may name.
    Allocators,
}

/// Who runs the iterations of a loop.
#[derive(Clone, Debug)]
pub enum Division {
    /// The thread that meets it.
    None,
    /// The teams of a league if `among_teams`, and then the threads of a team if `among_threads`.
    Shared {
        among_teams: Option<Chunk>,
        among_threads: Option<Worksharing>,
    },
    Tasks {
        task: Task,
        size: TaskSize,
        grouped: bool,
    },
}

/// The number of iterations that are handed out at once.
pub type Chunk = Option<Expr>;

#[derive(Clone, Debug)]
pub struct Worksharing {
    pub schedule: Schedule,
    pub chunk: Chunk,
    pub order: Order,
    /// It is an orphaned `loop`, so threads outside the team may take part as well.
    pub recruits: bool,
    pub nowait: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// The compiler's choice.
    Any,
    Static,
    Dynamic,
    Guided,
    Runtime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Free,
    Monotonic,
    Ordered,
    /// With the depth of the nest that the dependences speak of.
    Doacross(usize),
}

#[derive(Clone, Debug)]
pub enum TaskSize {
    Default,
    Iterations { count: Expr, strict: bool },
    Tasks(Expr),
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub condition: Option<Expr>,
    pub is_final: Option<Expr>,
    pub priority: Option<Expr>,
    pub untied: bool,
    pub mergeable: bool,
}

#[derive(Clone, Debug)]
pub struct Dependence {
    pub kind: DependenceKind,
    /// The items count once for each combination of these.
    pub iterators: Vec<LoopControl>,
    pub items: Vec<Expr>,
}

/// In the order in which the runtime wants them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DependenceKind {
    Out,
    Mutex,
    In,
    Object,
    AllMemory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Primary,
    Close,
    Spread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cancellable {
    Parallel,
    Loop,
    Sections,
    Taskgroup,
}

/// A construct's data environment.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// With those of `last` and `linear` that are not among `first`.
    pub private: Vec<VariableId>,
    pub first: Vec<VariableId>,
    pub last: Vec<VariableId>,
    /// From `lastprivate(conditional:)`.
    pub conditional: Vec<Conditional>,
    /// With their steps.
    pub linear: Vec<(VariableId, Expr)>,
    pub reductions: Vec<Reduced>,
    /// Threadprivate variables that start with the primary thread's values.
    pub copy_in: Vec<VariableId>,
    /// Those that `single` hands to the other threads.
    pub broadcast: Vec<VariableId>,
    pub allocations: Vec<Allocation>,
    pub(crate) shared: Vec<VariableId>,
    pub(crate) default: Option<Sharing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    None,
    Shared,
    Private,
    Firstprivate,
}

#[derive(Clone, Copy, Debug)]
pub struct Conditional {
    pub variable: VariableId,
    /// An INTEGER(8) that the body sets to 1 after each assignment of the variable.
    pub assigned: VariableId,
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub item: Expr,
    pub allocator: Option<Expr>,
    pub align: u64,
}

#[derive(Clone, Debug)]
pub struct Reduced {
    pub variable: VariableId,
    /// The variable, or an element or contiguous section of it.
    pub item: Expr,
    pub operation: Operation,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Each thread has a copy.
    Threads,
    /// As `Threads`, and tasks may take part.
    ThreadsAndTasks,
    /// `task_reduction`.
    Group,
    /// `in_reduction`.
    Member,
    Scan,
}

#[derive(Clone, Debug)]
pub enum Operation {
    Intrinsic(Reduction),
    Declared(Box<DeclaredReduction>),
}

/// What `declare reduction` says for one type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeclaredReduction {
    pub ty: Type,
    pub combiner: Step,
    pub initialiser: Option<Step>,
}

/// A statement on two scalars: `omp_out` and `omp_in`, or `omp_priv` and `omp_orig`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub changed: VariableId,
    pub other: VariableId,
    pub action: Action,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Assign(Expr, Expr),
    Call(Call),
}

impl Task {
    fn expressions(&self) -> impl Iterator<Item = &Expr> {
        [&self.condition, &self.is_final, &self.priority].into_iter().flatten()
    }
}

impl Kind {
    /// What is evaluated before the construct's copies of variables exist.
    fn expressions(&self) -> Vec<&Expr> {
        match self {
            Kind::Parallel { condition: first, threads: second, .. }
            | Kind::Teams { teams: first, thread_limit: second } => {
                first.iter().chain(second).collect()
            }
            Kind::Loop { division: Division::Shared { among_teams, among_threads }, .. } => {
                let threads = among_threads.iter().flat_map(|sharing| &sharing.chunk);
                among_teams.iter().flatten().chain(threads).collect()
            }
            Kind::Loop { division: Division::Tasks { task, size, .. }, .. } => {
                let size = match size {
                    TaskSize::Iterations { count, .. } | TaskSize::Tasks(count) => Some(count),
                    TaskSize::Default => None,
                };
                task.expressions().chain(size).collect()
            }
            Kind::Task { task, .. } => task.expressions().collect(),
            Kind::Masked { filter: value } | Kind::Error { message: value, .. } => {
                value.iter().collect()
            }
            Kind::Cancel { condition, .. } => vec![condition],
            Kind::Wait(sinks) => sinks.iter().flatten().collect(),
            Kind::DependenceObject { object, item, .. } => item.iter().chain([object]).collect(),
            _ => Vec::new(),
        }
    }

    /// Its body runs in tasks of its own, with variables that are shared or not.
    pub fn generates_tasks(&self) -> bool {
        matches!(self, Kind::Parallel { .. } | Kind::Teams { .. }) || self.is_explicit_task()
    }

    pub fn is_explicit_task(&self) -> bool {
        matches!(self, Kind::Task { .. } | Kind::Loop { division: Division::Tasks { .. }, .. })
    }
}

impl Data {
    /// The variables whose originals the clauses read, write or share.
    pub(crate) fn originals(&self) -> impl Iterator<Item = VariableId> {
        let listed = [&self.first, &self.last, &self.shared].into_iter().flatten().copied();
        listed
            .chain(self.linear.iter().map(|&(id, _)| id))
            .chain(self.conditional.iter().map(|conditional| conditional.variable))
            .chain(self.reductions.iter().map(|reduction| reduction.variable))
    }

    /// The variables that have copies.
    pub fn copied(&self) -> impl Iterator<Item = VariableId> {
        let reduced = self.reductions.iter().filter(|reduction| reduction.role != Role::Group);
        self.private
            .iter()
            .chain(&self.first)
            .copied()
            .chain(reduced.map(|reduction| reduction.variable))
    }
}

impl Construct {
    /// Walks all but the body and the variables that are only private.
    pub(crate) fn walk_clauses<'a>(&'a self, visit: &mut dyn FnMut(Node<'a>)) {
        let Construct { kind, data, .. } = self;
        let mut exprs = kind.expressions();
        if let Kind::Task { dependences, .. } | Kind::Taskwait { dependences } = kind {
            dependences
                .iter()
                .flat_map(|dependence| &dependence.iterators)
                .for_each(|iterator| iterator.walk(visit));
            exprs.extend(dependences.iter().flat_map(|dependence| &dependence.items));
        }
        if let Kind::Task { event: Some(event), .. } = kind {
            visit(Node::Variable(*event));
        }
        exprs.extend(data.linear.iter().map(|(_, step)| step));
        exprs.extend(data.reductions.iter().map(|reduction| &reduction.item));
        exprs.extend(data.allocations.iter().flat_map(|allocation| &allocation.allocator));
        exprs.into_iter().for_each(|expr| expr.walk(visit));
        let variables = data.originals().chain(data.copy_in.iter().chain(&data.broadcast).copied());
        variables.for_each(|variable| visit(Node::Variable(variable)));
    }

    pub(super) fn walk<'a>(&'a self, visit: &mut dyn FnMut(Node<'a>)) {
        self.walk_clauses(visit);
        self.data.private.iter().for_each(|&variable| visit(Node::Variable(variable)));
        Stmt::walk_all(&self.body, visit);
    }
}
