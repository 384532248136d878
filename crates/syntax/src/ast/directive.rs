//! OpenMP 5.2 and OpenACC 3.3 directives.

use ferrotran_source::Span;

use super::{Block, Expr, LoopBounds, Name, Stmt, TypeSpec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    OpenMp,
    OpenAcc,
    /// `!$cuf kernel do`, or a call with chevrons, which is a `Launch` around the plain call.
    Cuda,
}

#[derive(Clone, Debug)]
pub struct Directive {
    pub model: Model,
    /// The constructs combined, outermost first: `parallel do simd` is three.
    pub leaves: Vec<Leaf>,
    /// From the parentheses after the name: `readonly` of `cache`, `devnum(n)` of `wait`, the
    /// identifier of `declare reduction` or `declare mapper`.
    pub modifiers: Vec<Modifier>,
    /// From the parentheses after the name, as in `critical(name)` and `threadprivate(list)`.
    /// `declare reduction` has its types and then a statement; `declare mapper` a type and a
    /// variable; `declare variant` the base procedure, if given, and the variant.
    pub args: Vec<ClauseArg>,
    /// In source order, followed by those of the END directive.
    pub clauses: Vec<Clause>,
    /// For a loop directive, one DO construct (or one `tile` or `unroll` directive). For `atomic`,
    /// `dispatch`, `allocators` and an executable `allocate`, its statements. For `sections`, only
    /// `section` directives, the first included. Empty for stand-alone and declarative directives,
    /// `scan` among them.
    pub body: Block,
    pub span: Span,
}

impl Directive {
    /// A directive with nothing but its name.
    pub fn new(model: Model, leaves: Vec<Leaf>, span: Span) -> Self {
        let (modifiers, args, clauses, body) = Default::default();
        Directive { model, leaves, modifiers, args, clauses, body, span }
    }
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub kind: ClauseKind,
    /// Every keyword and operator in the parentheses, in source order, before or after a colon:
    /// `default(none)`, `reduction(+:x)`, `map(always,to:x)`, `schedule(monotonic:dynamic,4)`,
    /// `if(target data:c)`, `collapse(force:2)`, `device_type(nvidia)` (or `*`).
    ///
    /// Values that qualify the arguments are modifiers with one argument, named thus even where
    /// the source has no name: `step` (linear), `alignment` (aligned), `allocator` and `align`
    /// (allocate), `lower` (num_teams), `devnum` (wait), `static` and `dim` (gang). The optional
    /// words `num:`, `length:` and `queues:` are dropped. Keywords have been checked.
    pub modifiers: Vec<Modifier>,
    pub args: Vec<ClauseArg>,
    pub span: Span,
}

impl Clause {
    pub fn modifier(&self, name: &str) -> Option<&Modifier> {
        self.modifiers.iter().find(|modifier| modifier.name.text == name)
    }
}

/// `name` or `name(args)`. An operator is named as it is spelt: `+`, `.and.`.
#[derive(Clone, Debug)]
pub struct Modifier {
    pub name: Name,
    pub args: Vec<ClauseArg>,
}

#[derive(Clone, Debug)]
pub enum ClauseArg {
    /// An expression or a designator.
    Expr(Expr),
    /// `/name/`
    CommonBlock(Name),
    Star(Span),
    /// In the `iterator` modifier.
    Iterator(Option<Box<TypeSpec>>, Box<LoopBounds>),
    Type(Box<TypeSpec>),
    /// The assignment or call of `declare reduction` and `initializer`.
    Stmt(Box<Stmt>),
    /// In `when` and `match`.
    Selector(Selector),
    /// A variant in `when` or `otherwise`, or a name in `absent` or `contains`. A variant that
    /// applies to statements has a copy of the metadirective's.
    Directive(Box<Directive>),
}

/// One trait of a context selector: `set={name(score(n): properties)}`.
#[derive(Clone, Debug)]
pub struct Selector {
    pub set: Name,
    pub name: Name,
    pub score: Option<Box<Expr>>,
    pub properties: Vec<Expr>,
}

macro_rules! spelt_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant,)* }

        impl $name {
            /// The spelling in the source.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }
    };
}

spelt_enum! {
    /// A directive name that combines no others.
    Leaf {
        Allocate "allocate", Allocators "allocators", Assume "assume", Assumes "assumes",
        Atomic "atomic", Barrier "barrier", Cache "cache", Cancel "cancel",
        CancellationPoint "cancellation point", Critical "critical", Data "data", Declare "declare",
        DeclareMapper "declare mapper", DeclareReduction "declare reduction",
        DeclareSimd "declare simd", DeclareTarget "declare target",
        DeclareVariant "declare variant", Depobj "depobj", Dispatch "dispatch",
        Distribute "distribute", Do "do", EnterData "enter data", Error "error",
        ExitData "exit data", Flush "flush", HostData "host_data", Init "init", Interop "interop",
        KernelDo "kernel do", Kernels "kernels", Launch "launch", Loop "loop", Masked "masked", Master "master",
        Metadirective "metadirective", Nothing "nothing", Ordered "ordered", Parallel "parallel",
        Requires "requires", Routine "routine", Scan "scan", Scope "scope", Section "section",
        Sections "sections", Serial "serial", Set "set", Shutdown "shutdown", Simd "simd",
        Single "single", Target "target", TargetData "target data",
        TargetEnterData "target enter data", TargetExitData "target exit data",
        TargetUpdate "target update", Task "task", Taskgroup "taskgroup", Taskloop "taskloop",
        Taskwait "taskwait", Taskyield "taskyield", Teams "teams", Threadprivate "threadprivate",
        Tile "tile", Unroll "unroll", Update "update", Wait "wait", Workshare "workshare",
    }
}

spelt_enum! {
    /// Old spellings are read as the current ones: `pcopy` and `present_or_copy` as `copy`,
    /// `dtype` as `device_type`, and the `default` of a metadirective as `otherwise`.
    ClauseKind {
        Absent "absent", AcqRel "acq_rel", Acquire "acquire", AdjustArgs "adjust_args",
        Affinity "affinity", Align "align", Aligned "aligned", Allocate "allocate",
        Allocator "allocator", AppendArgs "append_args", Async "async", At "at",
        AtomicDefaultMemOrder "atomic_default_mem_order", Attach "attach", Auto "auto", Bind "bind",
        Capture "capture", Collapse "collapse", Compare "compare", Contains "contains", Copy "copy",
        Copyin "copyin", Copyout "copyout", Copyprivate "copyprivate", Create "create",
        Default "default", DefaultAsync "default_async", Defaultmap "defaultmap", Delete "delete",
        Depend "depend", Destroy "destroy", Detach "detach", Device "device",
        DeviceNum "device_num", DeviceResident "device_resident", DeviceType "device_type",
        Deviceptr "deviceptr", DistSchedule "dist_schedule", Do "do", Doacross "doacross",
        DynamicAllocators "dynamic_allocators", Enter "enter", Exclusive "exclusive", Fail "fail",
        Filter "filter", Final "final", Finalize "finalize", Firstprivate "firstprivate",
        From "from", Full "full", Gang "gang", Grainsize "grainsize",
        HasDeviceAddr "has_device_addr", Hint "hint", Holds "holds", Host "host", If "if",
        IfPresent "if_present", InReduction "in_reduction", Inbranch "inbranch",
        Inclusive "inclusive", Independent "independent", Indirect "indirect", Init "init",
        Initializer "initializer", IsDevicePtr "is_device_ptr", Lastprivate "lastprivate",
        Linear "linear", Link "link", Map "map", Match "match", Mergeable "mergeable",
        Message "message", NoCreate "no_create", NoOpenmp "no_openmp",
        NoOpenmpRoutines "no_openmp_routines", NoParallelism "no_parallelism",
        Nocontext "nocontext", Nogroup "nogroup", Nohost "nohost", Nontemporal "nontemporal",
        Notinbranch "notinbranch", Novariants "novariants", Nowait "nowait", NumGangs "num_gangs",
        NumTasks "num_tasks", NumTeams "num_teams", NumThreads "num_threads",
        NumWorkers "num_workers", Order "order", Ordered "ordered", Otherwise "otherwise",
        Parallel "parallel", Partial "partial", Present "present", Priority "priority",
        Private "private", ProcBind "proc_bind", Read "read", Reduction "reduction",
        Relaxed "relaxed", Release "release", ReverseOffload "reverse_offload", Safelen "safelen",
        Schedule "schedule", Sections "sections", SelfClause "self", Seq "seq", SeqCst "seq_cst",
        Severity "severity", Shared "shared", Simd "simd", Simdlen "simdlen", Sizes "sizes",
        TaskReduction "task_reduction", Taskgroup "taskgroup", ThreadLimit "thread_limit",
        Threads "threads", Tile "tile", To "to", UnifiedAddress "unified_address",
        UnifiedSharedMemory "unified_shared_memory", Uniform "uniform", Untied "untied",
        Update "update", Use "use", UseDevice "use_device", UseDeviceAddr "use_device_addr",
        UseDevicePtr "use_device_ptr", UsesAllocators "uses_allocators", Vector "vector",
        VectorLength "vector_length", Wait "wait", Weak "weak", When "when", Worker "worker",
        Write "write",
        // What stands between chevrons; `Shared` is the bytes.
        Block "block", Grid "grid", Stream "stream",
    }
}
