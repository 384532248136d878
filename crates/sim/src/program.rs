//! A kernel and the functions that it calls, decoded for execution.
//!
//! Every operand is a row of one register file: constants and special registers too. Each
//! function has rows of its own, which a call saves only if the function is already running.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use crate::lanes::Compute;
use crate::syntax::{Space, Type, Variable};

/// An index into a warp's register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u32);

impl Register {
    pub const ZERO: Self = Self(0);
    /// Takes the results that are not wanted.
    pub const SINK: Self = Self(1);
    pub const CARRY: Self = Self(2);
    /// The local address of the running function's frame.
    pub const FRAME: Self = Self(3);
    /// The local address of the end of the stack.
    pub const STACK: Self = Self(4);
    /// Holds the guard of an instruction that takes several steps.
    pub const GUARD: Self = Self(5);
    /// The number of registers above.
    pub const RESERVED: u32 = 6;
}

/// A read-only register that tells a thread where it is. The numbers are axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    Thread(usize),
    Threads(usize),
    Block(usize),
    Blocks(usize),
    Lane,
    Warp,
    /// The lanes whose numbers are lower than, equal to or higher than this one's.
    LaneMask {
        lower: bool,
        equal: bool,
        higher: bool,
    },
    /// Where the dynamic shared memory starts, after the static.
    DynamicShared,
    DynamicSharedBytes,
}

/// Where and how wide a memory access is.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// [`Space::Param`] means the kernel's parameters; those of functions are local.
    pub space: Space,
    pub base: Register,
    pub offset: i64,
    pub ty: Type,
    /// More than the size for the first element of a vector.
    pub alignment: u64,
    /// The bytes of the whole instruction, or 0 for the later elements of a vector.
    pub width: u64,
    /// Whether a thread may be using it to wait for another.
    pub is_volatile: bool,
    /// `.nc`: the launch must not write these bytes.
    pub is_read_only: bool,
}

/// The new value of an atomic's location, from the old one and two operands.
pub type Update = fn(u64, u64, u64) -> u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vote {
    All,
    Any,
    Uniform,
    Ballot,
    Count,
}

/// What the lanes of a warp do once they have met.
#[derive(Clone, Copy, Debug)]
pub enum Collective {
    Meet,
    Shuffle { mode: Shuffle, value: Register, lane: Register, bounds: Register },
    Vote { mode: Vote, predicate: Register },
    MatchAny { value: Register },
    MatchAll { value: Register },
}

#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    pub number: Register,
    /// All threads of the block, if absent.
    pub threads: Option<Register>,
    /// Whether the lanes of a warp must all use this very instruction.
    pub is_aligned: bool,
    /// How to combine which predicate, and where to.
    pub reduction: Option<(Vote, Register, Register)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// An index into the file's functions.
    Direct(usize),
    Indirect(Register),
    Malloc,
    Free,
}

/// Arguments and results are ranges of the caller's frame.
#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Range<usize>>,
    pub results: Vec<Range<usize>>,
    /// What a GPU would put on the stack besides the callee's variables.
    pub saved_bytes: u64,
}

#[derive(Clone, Debug)]
pub enum Op {
    Compute {
        compute: Compute,
        to: Register,
        from: [Register; 4],
    },
    Load {
        to: Register,
        access: Access,
    },
    Store {
        from: Register,
        access: Access,
    },
    Atomic {
        update: Update,
        to: Register,
        operands: [Register; 2],
        access: Access,
    },
    Allocate {
        to: Register,
        bytes: Register,
        alignment: u64,
    },
    ActiveMask {
        to: Register,
    },
    /// Reads a counter of cycles or nanoseconds.
    Clock {
        to: Register,
    },
    /// Memory is sequentially consistent here, so only the checker needs to know of a fence.
    Fence,
    /// A hint.
    Nothing,
    Control(Control),
}

/// An op after which lanes may part or wait.
#[derive(Clone, Debug)]
pub enum Control {
    Branch(usize),
    BranchTable { index: Register, targets: Vec<usize> },
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    Barrier(Barrier),
    Collective { action: Collective, members: Register, to: Register, flag: Register },
}

/// How a computed result depends on its operands, for the checker.
#[derive(Clone, Copy, Debug)]
pub enum Flow {
    Computes,
    Moves,
    /// The third operand picks the first or the second.
    Selects,
    /// If either of two operands has this value, the other does not matter.
    FixedBy(u8),
}

/// An instruction, or part of one.
#[derive(Clone, Debug)]
pub struct Step {
    pub op: Op,
    /// The predicate, and the value that it must have.
    pub guard: Option<(Register, bool)>,
    pub flow: Flow,
    pub line: u32,
    /// Whether this is its instruction's last step, which counts it as executed.
    pub is_counted: bool,
}

/// Variables placed one after another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub bytes: usize,
    pub alignment: usize,
}

impl Layout {
    pub fn add(&mut self, variable: &Variable<'_>) -> Range<usize> {
        let start = self.bytes.next_multiple_of(variable.alignment as usize);
        self.bytes = start + variable.bytes as usize;
        self.alignment = self.alignment.max(variable.alignment as usize);
        start..self.bytes
    }
}

#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub name: String,
    pub entry: usize,
    pub registers: Vec<Register>,
    pub frame: Layout,
    /// Its `.local` variables, which are all of the frame that a GPU keeps in memory.
    pub locals: Layout,
    /// The stack that it and its callees need on a GPU, if that has a bound.
    pub stack_bytes: Option<u64>,
    /// Ranges of its frame; for a kernel, of the launch's arguments.
    pub parameters: Vec<Range<usize>>,
    pub results: Vec<Range<usize>>,
}

impl Routine {
    pub fn local_bytes(&self) -> u64 {
        self.locals.bytes.next_multiple_of(8) as u64
    }
}

#[derive(Debug, Default)]
pub struct Program {
    /// Callees come before their callers, so that running the lowest step first reconverges.
    pub steps: Vec<Step>,
    /// Those that the kernel can reach, by index into the file's functions.
    pub routines: BTreeMap<usize, Routine>,
    pub kernel: Routine,
    pub registers: u32,
    pub constants: Vec<(Register, u64)>,
    pub specials: Vec<(Register, Special)>,
    pub shared: Layout,
    pub max_threads: Option<u64>,
    pub uses_heap: bool,
    /// It has `.nc` loads.
    pub reads_without_coherence: bool,
    /// The instructions that a block took in the last launch, as a guess for the next.
    pub block_cost: AtomicU64,
}

impl Program {
    pub fn thread_limit(&self) -> u64 {
        self.max_threads.unwrap_or(u64::MAX).min(1024)
    }

    /// Where the dynamic shared memory starts.
    pub fn dynamic_shared(&self) -> usize {
        self.shared.bytes.next_multiple_of(16)
    }
}
