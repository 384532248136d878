//! OpenMP on the host. Private copies and reductions are ordinary ops inside these, and no op
//! implies a barrier at its end but `Parallel`. Nothing branches out of their regions.

use crate::Symbol;

choices! {
    pub enum OpenMp {
        /// i32 threads, or 0 for the default. Each thread of a new team runs the region.
        "omp.parallel" Parallel(Placement),
        /// The team runs the region. Threads that are idle may join it, as its loop is a `loop`.
        "omp.recruit" Recruit,
        /// i32 teams, i32 thread limit; 0 is the default. Each team runs the region.
        "omp.teams" Teams,
        /// i1 may be deferred, i1 final, i32 priority, a list of dependences or null, and where
        /// the event of a detached task goes or null. The region takes that event, an i64.
        "omp.task" Task(Task),
        /// i64 iterations, i64 chunk size or 0, then for a doacross loop the i64 counts of the
        /// loops inside. The region takes the first and the end of each chunk that falls to this
        /// thread or team, counting from 0, and yields i1: whether to take more.
        "omp.loop" Loop(Sharing),
        /// -> nothing or a ptr, which the region yields. One thread of the team runs the region;
        /// if there is a result, the others wait for it, and it must not be null.
        "omp.single" Single,
        /// i32. The thread of that number runs the region.
        "omp.masked" Masked,
        /// -> what the region yields, which runs with the lock held.
        "omp.critical" Critical(Lock),
        /// The region runs in the order of the iterations of the enclosing loop.
        "omp.ordered" Ordered,

        /// -> nothing, or i1: whether the parallel region has been cancelled.
        "omp.barrier" Barrier,
        /// i1, false to ask only -> i1: whether that construct has been cancelled.
        "omp.cancel" Cancel(Cancellable),
        /// A number from 0 for each loop of a doacross nest: that iteration has come this far.
        "omp.post" Post,
        /// Waits for the `Post` with the same operands.
        "omp.wait" Wait,
        /// Nothing, or a list of dependences.
        "omp.taskwait" Taskwait,
        "omp.taskyield" Taskyield,
        "omp.taskgroup_start" TaskgroupStart,
        /// Waits for the tasks made since the matching start, and for their descendants.
        "omp.taskgroup_end" TaskgroupEnd,
        /// ptr to the runtime's record of the current taskgroup's reductions.
        "omp.register_reductions" RegisterReductions,
        "omp.unregister_reductions" UnregisterReductions,
        /// ptr to an item of a task reduction, or to a copy of it -> ptr to this thread's copy.
        "omp.reduction_copy" ReductionCopy,
        /// -> i32.
        "omp.team_size" TeamSize,
        /// i64 alignment, i64 bytes, i64 allocator -> ptr.
        "omp.allocate" Allocate,
        /// ptr, i64 allocator.
        "omp.free" Free,
        /// ptr to text, i64 length.
        "omp.warning" Warning,
        /// As `Warning`, and ends the program.
        "omp.error" Error,
    }

    /// Where the threads of a team go.
    #[derive(Copy)]
    pub enum Placement {
        "default" Default,
        "primary" Primary,
        "close" Close,
        "spread" Spread,
    }

    #[derive(Copy, Default)]
    pub enum Schedule {
        #[default]
        "static" Static,
        /// No clause names one, so it is static in whatever way suits the target.
        "any" Any,
        "dynamic" Dynamic,
        "guided" Guided,
        "runtime" Runtime,
        /// Static, among the teams of a league and not the threads of a team.
        "teams" Teams,
    }

    /// What the iterations of a shared loop need of their order.
    #[derive(Copy, Default)]
    pub enum Sequencing {
        #[default]
        "free" Free,
        /// Each thread takes its chunks in order.
        "monotonic" Monotonic,
        /// `Ordered` ops run in the loop.
        "ordered" Ordered,
        /// `Post` and `Wait` ops run in the loop.
        "doacross" Doacross,
    }

    pub enum Lock {
        "unnamed" Unnamed,
        /// That of the atomic operations too wide for the processor.
        "atomic" Atomic,
        "" Named(Symbol),
    }

    #[derive(Copy)]
    pub enum Cancellable {
        "parallel" Parallel,
        "loop" Loop,
        "taskgroup" Taskgroup,
    }
}

records! {
    #[derive(Copy)]
    pub struct Task {
        untied: bool,
        mergeable: bool,
    }

    #[derive(Copy)]
    pub struct Sharing {
        schedule: Schedule,
        sequencing: Sequencing,
    }
}
