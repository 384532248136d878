//! Structured control flow, which stays until just before the back ends.

choices! {
    pub enum Structured {
        /// i1 -> what the two regions, for true and false, yield.
        "if" If,
        /// (start, step, i64 count) for each loop of a rectangular nest, outermost first, then the
        /// first carried values -> the last carried values. A count below 1 runs nothing. The
        /// region takes the indices, of the type of their starts, then the carried values, and
        /// yields the next ones.
        "for" For(Loop),
        /// Ends one run of a region.
        "yield" Yield,
    }

    /// What is known of the order of a loop's iterations.
    #[derive(Copy, Default)]
    pub enum Order {
        #[default]
        "sequential" Sequential,
        /// Sequential unless analysis proves more, which the user has asked for.
        "auto" Auto,
        /// Any order will do, but for the reductions and the storage reserved in the body.
        "independent" Independent,
    }

    /// The operation of a reduction.
    #[derive(Copy)]
    pub enum Combiner {
        "add" Add,
        "mul" Mul,
        "min" Min,
        "max" Max,
        "and" And,
        "or" Or,
        "xor" Xor,
        /// On logical values, 0 or 1.
        "all" All,
        "eqv" Equivalent,
    }
}

records! {
    pub struct Loop {
        order: Order,
        /// Vectorise the innermost loop even if that reorders a floating-point reduction.
        simd: bool,
        /// The innermost loop is short or seldom runs, so it is not worth vectorising or unrolling.
        minor: bool,
        /// Accesses in it are marked `disjoint` with respect to its innermost loop.
        disjoint: bool,
        /// Its few iterations are to be written out.
        unrolled: bool,
        division: Division,
        /// In an independent loop, how each carried value is reduced.
        combiners: Vec<Combiner>,
    }

    /// Who shares the iterations of an independent loop in device code.
    pub struct Division {
        /// A directive applies to it. If that names no level, any will do.
        directed: bool,
        /// Or teams.
        gang: bool,
        worker: bool,
        /// Or the threads of a team.
        vector: bool,
        /// An iteration needs nothing from the other pinned loops of its region but what the
        /// iterations of the same number did.
        pinned: bool,
        /// It has an iteration for each gang, and the gang loops inside it are divided among those.
        of_gangs: bool,
        /// The numbers that its clauses ask for, or 0.
        gangs: u32,
        workers: u32,
        vector_length: u32,
        /// The size of a tile along each loop, outermost first.
        tile: Vec<u32>,
        /// In the loop that a kernel is: the positions of the loops that 32 bits may not count.
        wide: Vec<u32>,
        /// The name of each index, outermost first, for messages.
        indices: Vec<String>,
    }
}

impl Division {
    /// It names a level below that of gangs.
    pub fn is_within_gang(&self) -> bool {
        self.worker || self.vector
    }
}

impl Loop {
    pub fn independent() -> Loop {
        Loop { order: Order::Independent, ..Loop::default() }
    }
}
