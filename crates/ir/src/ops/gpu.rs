//! Low-level ops that only device code has.

choices! {
    pub enum Gpu {
        /// i32 constant axis: x, y or z as 0, 1 or 2 -> i32.
        "gpu.coordinate" Coordinate(Coordinate),
        /// Waits for the whole block, and orders its memory accesses.
        "gpu.barrier" Barrier,
        /// i1 -> whether any thread gave true. As `Barrier`, but the lanes of a warp may come to
        /// different ones.
        "gpu.meet" Meet,
        /// ptr -> i1: whether it is in the memory that only this thread can reach.
        "gpu.is_local" IsLocal,
        /// i32, i32 bits -> the first operand of the lane whose number differs in those bits.
        /// All 32 lanes take part.
        "gpu.shuffle" Shuffle,
        /// Waits for the whole warp, and orders its memory accesses.
        "gpu.warp_barrier" WarpBarrier,
        /// i1 -> i32: how many of the block's threads gave true. As `Barrier`.
        "gpu.count" Count,
        /// i32 mask of lanes, i32 word, i32 lane, i32 width -> i32, as the ABI's `Meeting` of that
        /// name describes. Lanes count from 0.
        "gpu.warp" Warp(Collective),
        /// -> ptr: the shared memory whose size the launch gives, aligned to 16.
        "gpu.dynamic_shared" DynamicShared,
        /// Orders memory accesses for the host and for other devices too.
        "gpu.system_fence" SystemFence,
        /// -> i64: a count of cycles.
        "gpu.clock" Clock,
        /// Ends this thread. Followed by `unreachable`.
        "gpu.exit" Exit,
    }

    #[derive(Copy)]
    pub enum Collective {
        "wait" Wait,
        "shuffle" Shuffle,
        "shuffle_up" ShuffleUp,
        "shuffle_down" ShuffleDown,
        "shuffle_xor" ShuffleXor,
        "ballot" Ballot,
        "match" Match,
        "active" Active,
    }

    #[derive(Copy)]
    pub enum Coordinate {
        "thread" Thread,
        "block" Block,
        "threads" Threads,
        "blocks" Blocks,
    }
}

impl Collective {
    /// PTX's name for the kind of shuffle that it is.
    pub fn shuffle_mode(self) -> Option<&'static str> {
        match self {
            Collective::Shuffle => Some("idx"),
            Collective::ShuffleUp => Some("up"),
            Collective::ShuffleDown => Some("down"),
            Collective::ShuffleXor => Some("bfly"),
            _ => None,
        }
    }
}
