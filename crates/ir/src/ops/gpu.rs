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
        /// Ends this thread. Followed by `unreachable`.
        "gpu.exit" Exit,
    }

    #[derive(Copy)]
    pub enum Coordinate {
        "thread" Thread,
        "block" Block,
        "threads" Threads,
        "blocks" Blocks,
    }
}
