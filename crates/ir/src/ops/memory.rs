//! Storage that is taken and given back as the code runs.

use super::OpKind;

choices! {
    pub enum Memory {
        /// i64 bytes, and for a device's memory the runtime's i64 for that device -> ptr, aligned
        /// for any type. Only the heap gives null if it has no room; elsewhere the program ends.
        "allocate" Allocate(Allocation),
        /// ptr, and likewise the device.
        "free" Free(Allocation),
    }

    /// Where storage lies.
    #[derive(Copy, Default)]
    pub enum Space {
        /// The stack of the thread that runs the code.
        #[default]
        "stack" Stack,
        /// In a kernel: memory of which the whole block has one.
        "shared" Shared,
        /// Whichever suits its size and its users: a stack, a heap or a device's scratch memory.
        "temporary" Temporary,
        /// That of whoever runs the code, a host or a device.
        "heap" Heap,
        /// A device's memory, which the host takes for the kernels that follow.
        "device" Device,
    }
}

records! {
    #[derive(Copy)]
    pub struct Allocation {
        space: Space,
        /// In the heap: it is freed before any that was taken earlier, so a device may treat it as
        /// a temporary.
        scoped: bool,
    }
}

impl Allocation {
    pub const TEMPORARY: Allocation = Allocation { space: Space::Temporary, scoped: false };
    pub const HEAP: Allocation = Allocation { space: Space::Heap, scoped: false };
    pub const SCOPED: Allocation = Allocation { space: Space::Heap, scoped: true };
    pub const DEVICE: Allocation = Allocation { space: Space::Device, scoped: false };
}

impl Memory {
    pub const TEMPORARY: Memory = Memory::Allocate(Allocation::TEMPORARY);
    pub const RELEASE: Memory = Memory::Free(Allocation::TEMPORARY);

    pub fn allocation(&self) -> Allocation {
        let (Memory::Allocate(allocation) | Memory::Free(allocation)) = self;
        *allocation
    }
}

impl OpKind {
    /// It allocates or frees in this space.
    pub fn manages(&self, space: Space) -> bool {
        matches!(self, OpKind::Memory(memory) if memory.allocation().space == space)
    }
}
