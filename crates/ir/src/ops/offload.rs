//! Data mapping and compute regions, which OpenACC and OpenMP target share.
//!
//! A `device` operand is the i64 that the runtime takes. Each mapped item has six operands: the
//! address that code indexes from, the first byte, the number of bytes, the address and size of
//! the descriptor that leads to the data, and the address of its bounds.

use crate::{Combiner, Type};

choices! {
    pub enum Offload {
        /// device, items. The region runs on the host while the items are mapped, and takes the
        /// device address of each.
        "offload.data" Data(Vec<Item>),
        /// device, items.
        "offload.enter" Enter(Vec<Item>),
        "offload.exit" Exit(Vec<Item>),
        "offload.update" Update(Vec<Item>),
        /// As `Enter`, but for every device and for good.
        "offload.declare" Declare(Vec<Item>),
        /// device, host address -> the value of the device copy if there is one, else the host's.
        "offload.peek" Peek,
        /// device, host address, value. Writes what `Peek` reads, unless the address is null.
        "offload.poke" Poke,
        /// device. The region acts as if run on the device, in order but for its independent
        /// loops. Any address in it is a device address, or that of a constant or of its own storage.
        "offload.compute" Compute,
        /// -> ptr. In a compute region: a scalar variable of the region. Each thread of a parallel
        /// loop has its own copy, and the last iteration that assigns it decides its next value.
        "offload.scalar" Scalar(Type),
        /// ptr. In a loop: the loop reduces into this scalar.
        "offload.reduce" Reduce(Combiner),
    }
}

records! {
    pub struct Item {
        /// The ABI's mapping flags.
        flags: u64,
        name: String,
    }
}

impl Item {
    pub const OPERANDS: usize = 6;
}
