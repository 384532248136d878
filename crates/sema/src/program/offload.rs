//! OpenACC, OpenMP target and offloaded DO CONCURRENT, in one model.
//!
//! A combined directive is a nest of these. The implicit rules have been applied: a compute
//! construct lists every variable that it takes from outside. A copy keeps the id of its original.

use super::openmp::{Dependence, Reduced};
use super::{Expr, Indirection, Launch, Node, Object, Shape, Stmt, Stream, Type, VariableId};
use ferrotran_abi::offload::MapFlags;

#[derive(Clone, Debug)]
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
    /// For OpenMP's `nowait`: what decides its queue.
    pub deferred: Option<Vec<Dependence>>,
    /// For CUDA Fortran, in the place of a queue.
    pub stream: Option<Stream>,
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

#[derive(Clone, Debug)]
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
    /// The body is the call of a CUDA Fortran kernel.
    Launch(Box<Launch>),
    Scope(Scope),
    Loop(Loop),
    /// These elements and sections are about to be read.
    Cache(Vec<Expr>),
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
    pub flags: MapFlags,
    pub reach: Reach,
}

/// What `declare mapper` says for one type: the items that stand for `variable`, with their flags.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Mapper {
    pub ty: Type,
    pub variable: VariableId,
    pub items: Vec<Expr>,
    /// The bits of the [`MapFlags`] of each item, as module files hold them.
    pub flags: Vec<u64>,
}

/// What mappers bring along with each element of an item.
#[derive(Clone, Debug)]
pub struct MapperItems {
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
        from_mappers: Vec<MapperItems>,
    },
    /// The item is a C pointer, and what is meant is the data at its address.
    Pointee,
}

#[derive(Clone, Debug)]
pub struct Compute {
    pub maps: Vec<Map>,
    pub variables: Vec<(VariableId, DataAttribute)>,
    /// The scalars that threads must be able to share, even where they are copies.
    pub addressed: Vec<VariableId>,
    pub style: Style,
    pub sizes: Box<Sizes>,
    pub races: Vec<Race>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// OpenACC's `parallel`.
    #[default]
    Parallel,
    /// Loops without a directive run in parallel where that is safe.
    Kernels,
    Serial,
    /// OpenMP's `target` with no `teams`.
    Target,
    Teams,
}

/// What the launch clauses ask for. The host evaluates them.
#[derive(Clone, Debug, Default)]
pub struct Sizes {
    /// The number along each dimension of gangs, or that of teams.
    pub gangs: Vec<Expr>,
    pub workers: Option<Expr>,
    /// Or the threads of a team.
    pub vector_length: Option<Expr>,
    /// The least of these holds.
    pub thread_limits: Vec<Expr>,
    /// If false, there is one team.
    pub has_teams: Option<Expr>,
    /// If false, a team has one thread.
    pub has_threads: Option<Expr>,
}

/// Who calls a device routine together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RoutineLevel {
    Thread,
    /// The workers or lanes of a gang.
    Gang,
    AllGangs,
}

/// How a compute construct gets at a variable from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataAttribute {
    /// Through the first of its maps that names the variable or a section of it.
    Mapped,
    /// A shared scalar that has no other name in the construct. If no map names it, it is copied
    /// there and back unless it is present, as far as the program could tell.
    SharedScalar,
    /// A scalar that is `Mapped` if a procedure that the construct calls uses it by name, and
    /// otherwise a `SharedScalar`. Which it is shows only when the whole file has been analysed.
    Nameable,
    /// A copy of the host's value.
    Copied,
    /// It lies on the device already.
    DeviceAddress,
    /// Only private copies of it are used.
    Shape,
}

/// A block that has its own copies of variables.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// It is the whole of a compute construct, so each gang or team has the copies.
    pub is_of_gangs: bool,
    pub copies: Copies,
}

#[derive(Clone, Debug, Default)]
pub struct Copies {
    pub private: Vec<VariableId>,
    pub first: Vec<VariableId>,
    /// Of a loop. Scalars, unless it is sequential.
    pub last: Vec<VariableId>,
    pub reductions: Vec<Reduced>,
}

/// The body holds a perfect and rectangular nest of `depth` loops, or a DO CONCURRENT.
#[derive(Clone, Debug)]
pub struct Loop {
    pub depth: usize,
    pub order: Order,
    pub levels: Levels,
    pub copies: Copies,
}

/// What the clauses of a loop say of who shares it.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    /// Or teams.
    pub gang: bool,
    pub worker: bool,
    /// Or the threads of a team.
    pub vector: bool,
    /// `gang(static:)`.
    pub is_static: bool,
    /// The constant arguments of `gang`, `worker` and `vector`, or 0.
    pub gangs: u32,
    pub workers: u32,
    pub vector_length: u32,
    /// Outermost first.
    pub tile: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Sequential,
    /// Parallel if analysis shows that to be safe.
    Auto,
    Independent,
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

impl Sizes {
    fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let single = [&self.workers, &self.vector_length, &self.has_teams, &self.has_threads];
        self.gangs.iter().chain(&self.thread_limits).chain(single.into_iter().flatten())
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
        exprs.extend(self.place.stream.iter().flat_map(|stream| &stream.handle));
        exprs
            .extend(self.place.waits.iter().flat_map(|wait| wait.device.iter().chain(&wait.queue)));
        match &self.kind {
            Kind::Wait | Kind::InTeam | Kind::Scope(_) | Kind::Loop(_) => {}
            Kind::Data(maps) | Kind::Enter(maps) | Kind::Exit(maps) | Kind::Update(maps) => {
                exprs.extend(maps.iter().map(|map| &map.item))
            }
            Kind::Compute(Compute { maps, sizes, .. }) => {
                exprs.extend(maps.iter().map(|map| &map.item).chain(sizes.expressions()))
            }
            Kind::Launch(launch) => exprs
                .extend([&launch.blocks, &launch.threads].into_iter().chain(&launch.shared_bytes)),
            Kind::Cache(items) => exprs.extend(items),
            Kind::Control(_, arguments) => exprs.extend(arguments.iter().flatten()),
        }
        if let Some(Copies { private, first, last, reductions }) = self.copies() {
            exprs.extend(reductions.iter().map(|reduction| &reduction.item));
            [private, first, last].into_iter().flatten().for_each(|&id| visit(Node::Variable(id)));
        }
        exprs.into_iter().for_each(|expr| expr.walk(visit));
        Stmt::walk_all(&self.body, visit);
    }
}
