//! OpenACC, OpenMP target and offloaded DO CONCURRENT, in one model.
//!
//! A combined directive is a nest of these. The implicit rules have been applied: a compute
//! construct lists every variable that it takes from outside. A copy keeps the id of its original.

use super::openmp::{Chunk, Reduced};
use super::{Expr, Indirection, Node, Object, Procedure, Shape, Stmt, Type, VariableId};

#[derive(Debug)]
pub struct Construct {
    pub kind: Kind,
    pub place: Place,
    pub body: Vec<Stmt>,
}

/// The device that a directive is for.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// If false, the host.
    pub condition: Option<Expr>,
    /// By default, the current one.
    pub device: Option<Expr>,
    /// The queue's number; by default the directive is synchronous.
    pub queue: Option<Expr>,
    /// What comes first.
    pub waits: Vec<Wait>,
}

#[derive(Clone, Debug)]
pub struct Wait {
    /// By default, the directive's.
    pub device: Option<Expr>,
    /// By default, all of the device's.
    pub queue: Option<Expr>,
}

/// A scalar that the iterations of the loop at `span` share, though they must not.
#[derive(Clone, Copy, Debug)]
pub struct Race {
    pub variable: VariableId,
    pub span: ferrotran_source::Span,
    pub is_accumulated: bool,
}

#[derive(Debug)]
pub enum Kind {
    /// Within the body, an item with the flag `LOOKUP` stands for its device copy.
    Data(Vec<Map>),
    Enter(Vec<Map>),
    Exit(Vec<Map>),
    Update(Vec<Map>),
    /// Only the waits of its place.
    Wait,
    /// The body runs only within a parallel region of the host.
    InTeam,
    Compute(Compute),
    Scope(Scope),
    Loop(Loop),
    /// For the thread of this number, by default 0.
    Masked(Option<Expr>),
    /// A routine of the runtime, with its integer arguments; a missing one is -1.
    Control(Control, Vec<Option<Expr>>),
}

#[derive(Clone, Copy, Debug)]
pub enum Control {
    /// Device type, device number.
    Init,
    Shutdown,
    /// Device type, device number.
    SetDevice,
    /// Queue.
    SetDefaultQueue,
}

#[derive(Clone, Debug)]
pub struct Map {
    /// A variable or part of one.
    pub item: Expr,
    /// Those of the ABI.
    pub flags: u64,
    pub reach: Reach,
}

/// What `declare mapper` says for one type: the items that stand for `variable`, with their flags.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Mapper {
    pub ty: Type,
    pub variable: VariableId,
    pub items: Vec<Expr>,
    pub flags: Vec<u64>,
}

/// What mappers bring along with each element of an item.
#[derive(Clone, Debug)]
pub struct Brought {
    /// The component that all of it belongs to, unless it is the work of the element's own mapper.
    pub component: Option<u32>,
    /// Stands for the element in `maps`.
    pub element: VariableId,
    pub maps: Vec<Map>,
}

#[derive(Clone, Debug)]
pub enum Reach {
    Shallow,
    /// Allocatable components at any depth go along, but for the item's own at these positions.
    Deep {
        except: Vec<u32>,
        brought: Vec<Brought>,
    },
    /// The item is a C pointer, and what is meant is the data at its address.
    Pointee,
}

#[derive(Debug)]
pub struct Compute {
    pub maps: Vec<Map>,
    pub variables: Vec<(VariableId, Access)>,
    /// The scalars that threads must be able to share, even where they are copies.
    pub addressed: Vec<VariableId>,
    /// Loops without a directive run in parallel where that is safe.
    pub finds_loops: bool,
    pub races: Vec<Race>,
}

/// How a compute construct gets at a variable from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Through the first of its maps that names the variable or a section of it.
    Mapped,
    /// A scalar that is read at the start and written at the end: on the device if it is there.
    Mirrored,
    /// A scalar that is `Mapped` if a procedure that the construct calls uses it by name, and
    /// otherwise `Mirrored`. Which it is shows only when the whole file has been analysed.
    Nameable,
    /// A copy of the host's value.
    Copied,
    /// It lies on the device already.
    DeviceAddress,
    /// Only private copies of it are used.
    Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Teams, or gangs.
    Teams,
    /// Threads, or workers and vector lanes.
    Threads,
}

/// A block that has its own copies of variables.
#[derive(Debug, Default)]
pub struct Scope {
    /// Who has a copy each.
    pub level: Option<Level>,
    /// Present if the body can tell how many run it. Otherwise it runs once, and its loops are
    /// spread over the whole device.
    pub members: Option<Members>,
    pub thread_limit: Option<Expr>,
    pub copies: Copies,
    /// Those of the copies that are used outside the loops that are shared at `level`.
    pub kept: Vec<VariableId>,
}

#[derive(Debug)]
pub struct Members {
    pub count: Option<Expr>,
    /// If false, there is one.
    pub condition: Option<Expr>,
    pub order: Order,
}

#[derive(Debug, Default)]
pub struct Copies {
    pub private: Vec<VariableId>,
    pub first: Vec<VariableId>,
    /// Of a loop. Scalars, unless it is sequential.
    pub last: Vec<VariableId>,
    pub reductions: Vec<Reduced>,
}

/// The body holds a perfect and rectangular nest of `depth` loops, or a DO CONCURRENT.
#[derive(Debug)]
pub struct Loop {
    pub depth: usize,
    pub order: Order,
    pub among_teams: Option<Chunk>,
    pub among_threads: Option<Chunk>,
    pub copies: Copies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Sequential,
    /// Parallel if analysis shows that to be safe.
    Auto,
    Independent,
}

/// The routines of OpenMP that tell code about its team.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    Number(Level),
    Count(Level),
    MaxThreads,
    ThreadLimit,
    InParallel,
    Device,
}

impl Query {
    pub fn of(procedure: &Procedure) -> Option<Query> {
        Some(match procedure.name.as_str() {
            "omp_get_team_num" => Query::Number(Level::Teams),
            "omp_get_num_teams" => Query::Count(Level::Teams),
            "omp_get_thread_num" => Query::Number(Level::Threads),
            "omp_get_num_threads" => Query::Count(Level::Threads),
            "omp_get_max_threads" => Query::MaxThreads,
            "omp_get_thread_limit" | "omp_get_teams_thread_limit" => Query::ThreadLimit,
            "omp_get_device_num" => Query::Device,
            "omp_in_parallel" => Query::InParallel,
            _ => return None,
        })
    }
}

impl Object {
    /// A number or logical, not a pointer and not allocatable.
    pub fn is_plain_scalar(&self) -> bool {
        matches!(self.shape, Shape::Scalar)
            && self.indirection == Indirection::Direct
            && matches!(
                self.ty,
                Type::Integer(_) | Type::Real(_) | Type::Complex(_) | Type::Logical(_)
            )
    }
}

impl Map {
    /// The array or string that the item is a part of, or else the item.
    pub fn whole(&self) -> &Expr {
        use super::ExprKind::{Subscript, Substring};
        let mut whole = &self.item;
        while let Subscript { base, .. } | Substring { base, .. } = &whole.kind {
            whole = base;
        }
        whole
    }

    /// No pointer or allocatable lies on the way from the variable to the item.
    pub fn lies_in_its_variable(&self, program: &super::Program) -> bool {
        let is_direct = |object: &Object| object.indirection == Indirection::Direct;
        self.item.with_bases().all(|part| program.whole_object(part).is_none_or(is_direct))
    }

    pub fn is_of(&self, variable: VariableId) -> bool {
        matches!(self.whole().kind, super::ExprKind::Variable(id) if id == variable)
    }
}

impl Loop {
    pub fn is_shared_at(&self, level: Level) -> bool {
        match level {
            Level::Teams => self.among_teams.is_some(),
            Level::Threads => self.among_threads.is_some(),
        }
    }
}

impl Construct {
    pub fn copies(&self) -> Option<&Copies> {
        match &self.kind {
            Kind::Scope(Scope { copies, .. }) | Kind::Loop(Loop { copies, .. }) => Some(copies),
            _ => None,
        }
    }

    pub(super) fn walk<'a>(&'a self, visit: &mut dyn FnMut(Node<'a>)) {
        let mut exprs: Vec<&Expr> = self.place.condition.iter().chain(&self.place.device).collect();
        exprs.extend(&self.place.queue);
        exprs.extend(self.place.waits.iter().flat_map(|it| it.device.iter().chain(&it.queue)));
        match &self.kind {
            Kind::Wait | Kind::InTeam => {}
            Kind::Data(maps)
            | Kind::Enter(maps)
            | Kind::Exit(maps)
            | Kind::Update(maps)
            | Kind::Compute(Compute { maps, .. }) => exprs.extend(maps.iter().map(|map| &map.item)),
            Kind::Scope(Scope { members, thread_limit, .. }) => {
                let members = members.iter().flat_map(|it| [&it.count, &it.condition]);
                exprs.extend(members.chain([thread_limit]).flatten())
            }
            Kind::Loop(it) => {
                exprs.extend([&it.among_teams, &it.among_threads].into_iter().flatten().flatten())
            }
            Kind::Masked(filter) => exprs.extend(filter),
            Kind::Control(_, arguments) => exprs.extend(arguments.iter().flatten()),
        }
        if let Some(Copies { private, first, last, reductions }) = self.copies() {
            exprs.extend(reductions.iter().map(|it| &it.item));
            [private, first, last].into_iter().flatten().for_each(|&it| visit(Node::Variable(it)));
        }
        exprs.into_iter().for_each(|expr| expr.walk(visit));
        Stmt::walk_all(&self.body, visit);
    }
}
