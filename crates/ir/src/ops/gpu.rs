//! Low-level ops that only device code has. Grids and blocks have one dimension.

choices! {
    pub enum Gpu {
        /// -> i32.
        "gpu.coordinate" Coordinate(Coordinate),
        /// Waits for the whole block, and orders its memory accesses.
        "gpu.barrier" Barrier,
        /// i32, i32 distance -> the first operand of the lane that many higher, or this lane's own
        /// past the end of the warp. All 32 lanes take part.
        "gpu.shuffle_down" ShuffleDown,
        /// Ends this thread. Followed by `unreachable`.
        "gpu.exit" Exit,
    }

    #[derive(Copy, Eq, Hash)]
    pub enum Coordinate {
        "thread" Thread,
        "block" Block,
        "threads" Threads,
        "blocks" Blocks,
    }
}
