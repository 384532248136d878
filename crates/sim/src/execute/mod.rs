//! Runs a kernel: its blocks as if one after another, and in each block one warp at a time, for as
//! long as that warp can go on.

mod access;
mod call;
mod collective;
mod global;
mod heap;
mod lines;
mod observe;
mod progress;
mod read_only;
mod schedule;
mod tracing;
mod warp;

pub(crate) use lines::LINE_BYTES;

use crate::check::{SparseCells, Traces};
use crate::lanes::{self, Mask, Row, WARP_SIZE};
use crate::memory::limits::{
    DEFAULT_SHARED_BYTES, MAX_SHARED_BYTES, MULTIPROCESSORS, resident_blocks,
};
use crate::memory::poison;
use crate::program::{Access, Barrier, Control, Op, Program, Special};
use crate::{Error, Memory};
use global::{Footprint, Global};
use heap::Heap;
use progress::Progress;
use rustc_hash::FxHashMap;
use schedule::Order;
use warp::{Group, Warp};

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub dynamic_shared_bytes: u32,
}

impl Grid {
    pub fn linear(blocks: u32, threads: u32) -> Self {
        Self { blocks: [blocks, 1, 1], threads: [threads, 1, 1], dynamic_shared_bytes: 0 }
    }
}

/// What a launch did.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// Each instruction counts once for each thread that reaches it.
    pub thread_instructions: u64,
    /// Likewise for each warp, which is what takes the simulator time.
    pub warp_instructions: u64,
    /// If the memory counts them: the 32-byte sectors that each warp's accesses of global memory
    /// touched, and how many they would have with their bytes side by side from the same start.
    pub sectors: u64,
    pub fewest_sectors: u64,
    /// The calls of the device's `malloc`.
    pub mallocs: u64,
    /// The blocks that ran side by side on the host's threads.
    pub drafted_blocks: u64,
}

impl Statistics {
    fn add(&mut self, other: &Statistics) {
        self.thread_instructions += other.thread_instructions;
        self.warp_instructions += other.warp_instructions;
        self.sectors += other.sectors;
        self.fewest_sectors += other.fewest_sectors;
        self.mallocs += other.mallocs;
    }
}

/// Something without a defined result, done by a thread of the running block.
struct Fault {
    step: usize,
    thread: usize,
    message: String,
}

type Outcome<T = ()> = Result<T, Box<Fault>>;

/// What is the same for all blocks.
struct Launch<'a> {
    program: &'a Program,
    grid: Grid,
    arguments: &'a [u8],
    shared_bytes: usize,
    /// Each thread's, if the code may need any amount.
    stack_limit: Option<u64>,
    order: Order,
    seed: Option<u64>,
}

/// What the warps of the running block share. It goes on to serve the next block.
struct Block<'a> {
    launch: &'a Launch<'a>,
    program: &'a Program,
    grid: Grid,
    position: [u32; 3],
    number: u64,
    global: Global<'a>,
    footprint: Footprint,
    /// For some stores, by step: the `.nc` loads that they wait for.
    awaited_loads: FxHashMap<usize, Vec<Access>>,
    heap: Heap,
    arguments: Vec<u8>,
    shared: Vec<u8>,
    statistics: Statistics,
    /// The instructions after which a draft is given up.
    budget: u64,
    progress: Progress,
    /// What `%clock` last gave in this block.
    clock: u64,

    is_checked: bool,
    /// The memory's clock at the launch, and at the block's last barrier.
    launched: u64,
    met: u64,
    /// The launch's accesses of global memory that has no shadow, such as scratch memory.
    cells: SparseCells,
    shared_cells: SparseCells,
    shared_traces: Traces,
}

fn volume(extents: [u32; 3]) -> u64 {
    extents.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

fn position(index: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

pub(crate) fn launch(
    program: &Program,
    grid: Grid,
    arguments: &[u8],
    memory: &mut Memory,
) -> Result<Statistics, Error> {
    let refuse = |why: String| Err(Error::Request(format!("kernel {} {why}", program.kernel.name)));
    let (threads, limit) = (volume(grid.threads), program.thread_limit());
    let expected = program.kernel.parameters.last().map_or(0, |last| last.end);
    let shared_bytes = program.dynamic_shared() + grid.dynamic_shared_bytes as usize;
    if !(1..=limit).contains(&threads) || volume(grid.blocks) == 0 {
        return refuse(format!("needs at least one block, of 1 to {limit} threads"));
    } else if arguments.len() != expected {
        return refuse(format!("takes {expected} bytes of arguments, not {}", arguments.len()));
    } else if program.dynamic_shared() > DEFAULT_SHARED_BYTES {
        return refuse("has more than 48 KiB of shared memory".into());
    } else if shared_bytes > MAX_SHARED_BYTES {
        return refuse("has more than 227 KiB of static and dynamic shared memory".into());
    }
    let kernel = &program.kernel;
    if let Err(why) = memory.provide_stacks(kernel.stack_bytes.unwrap_or(kernel.local_bytes())) {
        return refuse(why);
    }
    if program.uses_heap {
        memory.fix_heap();
    }
    memory.tick();
    memory.launches += 1;
    let seed = memory.seed.map(|seed| derived_seed(seed, memory.launches));
    let launch = Launch {
        program,
        grid,
        arguments,
        shared_bytes,
        stack_limit: kernel.stack_bytes.is_none().then(|| memory.stack_limit()),
        order: Order::new(volume(grid.blocks), seed),
        seed,
    };
    let mut block = Block::new(&launch, Global::Direct(memory));
    schedule::run_all(&mut block)?;
    block.check_read_only()?;
    Ok(block.statistics)
}

/// A seed for one of several things, which does not depend on when that runs.
fn derived_seed(seed: u64, number: u64) -> u64 {
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ number).u64(..)
}

impl<'a> Block<'a> {
    fn new(launch: &'a Launch<'a>, global: Global<'a>) -> Self {
        let resident = resident_blocks(volume(launch.grid.threads), launch.shared_bytes as u64);
        Block {
            launch,
            program: launch.program,
            grid: launch.grid,
            position: [0; 3],
            number: 0,
            footprint: Footprint::default(),
            awaited_loads: FxHashMap::default(),
            heap: Heap::new(MULTIPROCESSORS * resident),
            arguments: launch.arguments.to_vec(),
            shared: vec![0; launch.shared_bytes],
            statistics: Statistics::default(),
            budget: u64::MAX,
            progress: Progress::default(),
            clock: 0,
            is_checked: global.memory().is_checked,
            launched: global.memory().clock,
            met: 0,
            cells: SparseCells::default(),
            shared_cells: SparseCells::default(),
            shared_traces: Traces::NONE,
            global,
        }
    }

    fn error(&self, fault: Fault) -> Error {
        Error::Fault {
            kernel: self.program.kernel.name.clone(),
            line: self.program.steps[fault.step].line,
            block: self.position,
            thread: fault.thread as u32,
            message: fault.message,
        }
    }

    /// Runs the block whose turn it is. `idle` keeps the storage of finished warps; a kernel
    /// without barriers needs only one.
    fn run(&mut self, turn: u64, idle: &mut Vec<Warp>) -> Outcome {
        self.number = self.launch.order.block(turn);
        self.position = position(self.number, self.grid.blocks);
        self.met = 0;
        self.clock = 0;
        self.progress = Progress::default();
        poison(&mut self.shared);
        self.shared_cells.clear();
        self.shared_traces = Traces::NONE;
        let (threads, mut waiting) = (volume(self.grid.threads) as usize, Vec::new());
        let mut firsts: [usize; 32] = std::array::from_fn(|warp| warp * WARP_SIZE);
        let firsts = &mut firsts[..threads.div_ceil(WARP_SIZE)];
        if let Some(seed) = self.launch.seed {
            fastrand::Rng::with_seed(derived_seed(seed, self.number)).shuffle(firsts);
        }
        for &mut first in firsts {
            let mut warp = idle.pop().unwrap_or_else(|| Warp::new(self.program));
            warp.start(self, first, (threads - first).min(WARP_SIZE))?;
            warp.run(self)?;
            if warp.live == 0 { idle.push(warp) } else { waiting.push(warp) }
        }
        while !waiting.is_empty() {
            self.release_barrier(&mut waiting)?;
            if !waiting.iter().any(Warp::can_run) {
                let (warp, message) =
                    (&waiting[0], "deadlock: threads wait here for others that never come");
                return Err(warp.fault(warp.waiting[0].step, warp.waiting[0].lanes, message));
            }
            waiting.iter_mut().try_for_each(|warp| warp.run(self))?;
            idle.extend(waiting.extract_if(.., |warp| warp.live == 0));
            if self.progress.is_stuck(&waiting, &self.shared)
                && let Some((warp, group)) =
                    waiting.iter().find_map(|warp| Some((warp, warp.polling()?)))
            {
                let message = "deadlock: threads spin here for a change that never comes";
                return Err(warp.fault(group.step, group.lanes, message));
            }
        }
        if self.program.uses_heap {
            self.heap.end_block();
        }
        Ok(())
    }

    fn special(&self, special: Special, first_thread: usize) -> Row {
        fn by_lane(value: impl Fn(usize) -> u64) -> Row {
            std::array::from_fn(value)
        }
        let uniform = match special {
            Special::Thread(0) if self.grid.threads[1..] == [1, 1] => {
                return by_lane(|lane| (first_thread + lane) as u64);
            }
            Special::Thread(axis) => {
                // Counting is much quicker than dividing for each lane.
                let [width, height, _] = self.grid.threads;
                let mut next = position(first_thread as u64, self.grid.threads);
                return std::array::from_fn(|_| {
                    let own @ [x, y, z] = next;
                    next = match (x + 1 < width, y + 1 < height) {
                        (true, _) => [x + 1, y, z],
                        (false, true) => [0, y + 1, z],
                        (false, false) => [0, 0, z + 1],
                    };
                    own[axis].into()
                });
            }
            Special::Lane => return by_lane(|lane| lane as u64),
            Special::LaneMask { lower, equal, higher } => {
                return by_lane(|lane| {
                    let own: Mask = 1 << lane;
                    let sets = [(lower, own - 1), (equal, own), (higher, !(own - 1) ^ own)];
                    sets.into_iter().map(|(wanted, set)| u64::from(wanted) * u64::from(set)).sum()
                });
            }
            Special::Threads(axis) => self.grid.threads[axis],
            Special::Block(axis) => self.position[axis],
            Special::Blocks(axis) => self.grid.blocks[axis],
            Special::Warp => (first_thread / WARP_SIZE) as u32,
            Special::DynamicShared => self.program.dynamic_shared() as u32,
            Special::DynamicSharedBytes => self.grid.dynamic_shared_bytes,
        };
        [uniform.into(); WARP_SIZE]
    }

    /// The barrier that a group waits at, if any, and its number.
    fn barrier(&self, warp: &Warp, group: Group) -> Option<(&'a Barrier, u64)> {
        let Op::Control(Control::Barrier(barrier)) = &self.program.steps[group.step].op else {
            return None;
        };
        Some((barrier, warp.row(barrier.number)[lanes::first(group.lanes)]))
    }

    /// Lets threads through each barrier that enough of them have reached. Those that have
    /// exited are not waited for.
    fn release_barrier(&mut self, warps: &mut [Warp]) -> Outcome {
        let mut arrivals = Vec::new();
        for (index, warp) in warps.iter().enumerate() {
            for &group in &warp.waiting {
                let Some((barrier, number)) = self.barrier(warp, group) else { continue };
                let is_split = |&other: &Group| {
                    other.step != group.step && self.barrier(warp, other).is_some()
                };
                if barrier.is_aligned && warp.waiting.iter().any(is_split) {
                    let message = "the threads of a warp have reached different barriers";
                    return Err(warp.fault(group.step, group.lanes, message));
                }
                arrivals.push((number, index, group, barrier));
            }
        }
        arrivals.sort_by_key(|&(number, ..)| number);
        for arrived in arrivals.chunk_by(|a, b| a.0 == b.0) {
            let mut lanes = vec![0; warps.len()];
            arrived.iter().for_each(|&(_, index, group, _)| lanes[index] |= group.lanes);
            let complete = warps.iter().zip(&lanes).filter(|&(warp, &lanes)| warp.live == lanes);
            let (_, index, group, barrier) = arrived[0];
            let wanted = barrier.threads.map_or(warps.len(), |threads| {
                warps[index].row(threads)[lanes::first(group.lanes)] as usize / WARP_SIZE
            });
            if complete.count() < wanted {
                continue;
            }
            self.met = self.global.tick();
            // What one thread has acquired by a fence, the barrier hands to the others.
            let fenced = arrived.iter().map(|&(_, index, ..)| warps[index].fenced).max();
            let (mut voters, mut ayes) = (0, 0);
            for &(_, index, group, barrier) in arrived {
                let Some((_, predicate, _)) = barrier.reduction else { continue };
                voters += group.lanes.count_ones();
                ayes += (lanes::true_lanes(warps[index].row(predicate)) & group.lanes).count_ones();
            }
            for &(_, index, group, barrier) in arrived {
                if let Some((mode, _, to)) = barrier.reduction {
                    let result = collective::tally(mode, ayes, voters);
                    warps[index].set(to, group.lanes, &[result; WARP_SIZE]);
                    warps[index].tracer.clear(to, group.lanes);
                }
                warps[index].fenced = fenced.unwrap_or(0);
                warps[index].resume(group);
            }
        }
        Ok(())
    }
}
