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
    #[derive(Copy, Default, Eq)]
    pub enum Order {
        #[default]
        "sequential" Sequential,
        /// Sequential unless analysis proves more, which the user has asked for.
        "auto" Auto,
        /// Any order will do, but for the reductions and the storage reserved in the body.
        "independent" Independent,
    }

    /// The operation of a reduction.
    #[derive(Copy, Eq)]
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
        /// Within a kernel, the lanes of a warp may share it.
        lanes: bool,
        /// In an independent loop, how each carried value is reduced.
        combiners: Vec<Combiner>,
    }
}

impl Loop {
    pub fn independent() -> Loop {
        Loop { order: Order::Independent, ..Loop::default() }
    }
}
