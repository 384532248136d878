//! The names and clauses of OpenMP 5.2 and OpenACC 3.3.

use super::Association;
use crate::ast::{ClauseKind, Leaf, Model};

/// The leaves of a model, and what each applies to when it comes last.
#[rustfmt::skip]
pub(super) fn leaves(model: Model) -> &'static [(Association, &'static [Leaf])] {
    use Leaf::*;
    match model {
        Model::OpenMp => &[
            (Association::Declarative, &[
                Allocate, Assumes, DeclareMapper, DeclareReduction, DeclareSimd, DeclareTarget,
                DeclareVariant, Error, Nothing, Requires, Threadprivate,
            ]),
            (Association::Standalone, &[
                Barrier, Cancel, CancellationPoint, Depobj, Flush, Interop, Metadirective, Scan,
                Section, TargetEnterData, TargetExitData, TargetUpdate, Taskwait, Taskyield,
            ]),
            (Association::Loop, &[Distribute, Do, Loop, Simd, Taskloop, Tile, Unroll]),
            (Association::Statement, &[Allocators, Atomic, Dispatch]),
            (Association::Block, &[
                Assume, Critical, Masked, Master, Ordered, Parallel, Scope, Single, Target,
                TargetData, Task, Taskgroup, Teams, Workshare,
            ]),
            (Association::Delimited, &[Sections]),
        ],
        Model::Cuda => &[],
        Model::OpenAcc => &[
            (Association::Declarative, &[Declare, Routine]),
            (Association::Standalone, &[
                Cache, EnterData, ExitData, Init, Set, Shutdown, Update, Wait,
            ]),
            (Association::Loop, &[Loop]),
            (Association::Statement, &[Atomic]),
            (Association::Delimited, &[Data, HostData, Kernels, Parallel, Serial]),
        ],
    }
}

/// The leaves that can be combined after `before`.
pub(super) fn followers(model: Model, before: &[Leaf]) -> &'static [Leaf] {
    use Leaf::*;
    match (model, before) {
        (Model::OpenAcc, [Parallel | Kernels | Serial]) => &[Loop],
        (Model::OpenAcc, _) => &[],
        (_, [Target]) => &[Parallel, Teams, Simd],
        (_, [Parallel]) => &[Do, Loop, Sections, Workshare, Masked, Master],
        (_, [Target, Parallel]) => &[Do, Loop],
        (_, [.., Distribute, Parallel]) => &[Do],
        (_, [.., Teams]) => &[Distribute, Loop],
        (_, [.., Distribute]) => &[Parallel, Simd],
        (_, [.., Masked | Master]) => &[Taskloop],
        (_, [.., Do | Taskloop]) => &[Simd],
        _ => &[],
    }
}

/// The words allowed in some place. A final `()` marks a word that takes arguments.
pub(super) type Words = &'static [&'static str];

/// What follows the name of a clause.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Bare,
    /// `([modifiers:] list)`
    List(Words),
    /// `([modifiers:] expression)`
    One(Words),
    /// `([modifiers:] word)`
    Keyword(Words, Words),
    /// `([modifiers:] word [, expression])`
    Schedule(Words, Words),
    /// The parentheses may be left out.
    Optional(&'static Shape),
    /// A grammar of its own, in `special.rs`.
    Special,
}

const MAP: Words = &[
    "always",
    "close",
    "present",
    "mapper()",
    "iterator()",
    "to",
    "from",
    "tofrom",
    "alloc",
    "release",
    "delete",
];
pub(super) const DEPEND: Words =
    &["iterator()", "in", "out", "inout", "mutexinoutset", "inoutset", "depobj", "sink", "source"];
const MEMORY_ORDERS: Words = &["seq_cst", "acq_rel", "acquire", "release", "relaxed"];
const SCHEDULES: Words = &["static", "dynamic", "guided", "auto", "runtime"];

type Clauses = &'static [(Shape, &'static [ClauseKind])];

#[rustfmt::skip]
pub(super) fn clauses(model: Model) -> Clauses {
    use ClauseKind::*;
    use Shape::*;
    match model {
        Model::OpenMp => &[
            (Bare, &[
                AcqRel, Acquire, Capture, Compare, Do, DynamicAllocators, Full, Inbranch, Mergeable,
                NoOpenmp, NoOpenmpRoutines, NoParallelism, Nogroup, Notinbranch, Nowait, Parallel,
                Read, Relaxed, Release, ReverseOffload, Sections, SeqCst, Simd, Taskgroup, Threads,
                UnifiedAddress, UnifiedSharedMemory, Untied, Weak, Write,
            ]),
            (List(&[]), &[
                Copyin, Copyprivate, Enter, Exclusive, Firstprivate, HasDeviceAddr, Inclusive,
                IsDevicePtr, Link, Nontemporal, Private, Shared, Sizes, Uniform, UseDeviceAddr,
                UseDevicePtr,
            ]),
            (One(&[]), &[
                Align, Allocator, Collapse, Detach, Filter, Final, Hint, Holds, Message, Nocontext,
                Novariants, NumThreads, Priority, Safelen, Simdlen, ThreadLimit, Use,
            ]),
            (Optional(&One(&[])), &[Destroy, Indirect, Ordered, Partial]),
            (List(&["conditional"]), &[Lastprivate]),
            (List(&["iterator()"]), &[Affinity]),
            (List(&["nothing", "need_device_ptr"]), &[AdjustArgs]),
            (List(&["present", "mapper()", "iterator()"]), &[To, From]),
            (List(&["memspace()", "traits()"]), &[UsesAllocators]),
            (List(MAP), &[Map]),
            (One(&["ancestor", "device_num"]), &[Device]),
            (One(&["strict"]), &[Grainsize, NumTasks]),
            (One(&["prefer_type()", "target", "targetsync"]), &[Init]),
            (Keyword(&[], &["compilation", "execution"]), &[At]),
            (Keyword(&[], &["fatal", "warning"]), &[Severity]),
            (Keyword(&[], &["host", "nohost", "any"]), &[DeviceType]),
            (Keyword(&[], &["none", "shared", "private", "firstprivate"]), &[Default]),
            (Keyword(&[], &["primary", "master", "close", "spread"]), &[ProcBind]),
            (Keyword(&[], &["teams", "parallel", "thread"]), &[Bind]),
            (Keyword(&[], MEMORY_ORDERS), &[AtomicDefaultMemOrder, Fail]),
            (Keyword(&["reproducible", "unconstrained"], &["concurrent"]), &[Order]),
            (Optional(&Keyword(&[], DEPEND)), &[Update]),
            (Shape::Schedule(&["monotonic", "nonmonotonic", "simd"], SCHEDULES), &[ClauseKind::Schedule]),
            (Shape::Schedule(&[], &["static"]), &[DistSchedule]),
            (Special, &[
                Absent, Aligned, Allocate, AppendArgs, Contains, Defaultmap, Depend, Doacross, If,
                InReduction, Initializer, Linear, Match, NumTeams, Otherwise, Reduction,
                TaskReduction, When,
            ]),
        ],
        Model::Cuda => &[],
        Model::OpenAcc => &[
            (Bare, &[
                Auto, Capture, Finalize, IfPresent, Independent, Nohost, Read, Seq, Update, Write,
            ]),
            (List(&[]), &[
                Attach, Copy, Delete, Detach, Device, DeviceResident, Deviceptr, Firstprivate, Host,
                Link, NoCreate, NumGangs, Present, Private, Tile, UseDevice,
            ]),
            (One(&[]), &[Bind, DefaultAsync, DeviceNum, If, NumWorkers, VectorLength]),
            (Optional(&One(&[])), &[Async]),
            (Optional(&List(&[])), &[SelfClause]),
            (List(&["readonly"]), &[Copyin]),
            (List(&["zero"]), &[Copyout, Create]),
            (One(&["force"]), &[Collapse]),
            (Keyword(&[], &["none", "present"]), &[Default]),
            (Optional(&Special), &[Gang, Vector, Wait, Worker]),
            (Special, &[DeviceType, Reduction]),
        ],
    }
}

pub(super) const OPENACC_ALIASES: &[(&str, ClauseKind)] = &[
    ("dtype", ClauseKind::DeviceType),
    ("pcopy", ClauseKind::Copy),
    ("pcopyin", ClauseKind::Copyin),
    ("pcopyout", ClauseKind::Copyout),
    ("pcreate", ClauseKind::Create),
    ("present_or_copy", ClauseKind::Copy),
    ("present_or_copyin", ClauseKind::Copyin),
    ("present_or_copyout", ClauseKind::Copyout),
    ("present_or_create", ClauseKind::Create),
];
