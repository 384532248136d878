//! Decides who shares each loop of a kernel, and gives them their copies of its scalars.

use super::cache;
use super::calls::{Summary, is_distribute, starts_threads};
use crate::Context;
use crate::analysis::nest::Nest;
use crate::analysis::touches::scalar_type;
use crate::lowering::offload::addresses::adjacent_accesses;
use crate::lowering::offload::callees::Callees;
use crate::lowering::offload::collapse::{is_impure_call, is_parallel_loop};
use crate::lowering::offload::gangs::{Survey, deserves_threads, division_of, top_ops};
use crate::lowering::offload::prepare::reduce_into_scalars;
use crate::lowering::offload::scalars::{
    Surroundings, is_private_storage, iteration_ops, stack_scalars,
};
use crate::lowering::offload::split::collapse_in_place;
use ferrotran_abi::launch::{Executor, MAX_BLOCK_THREADS, WARP};
use ferrotran_ir::{
    Build, Division, Function, Members, Op, OpKind, OpView, OpenMp, Order, PrivateOp, Region,
    Sequencing, Value,
};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

/// The threads that come to some code together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Block,
    Warp,
    Thread,
}

/// Who shares a loop. An OpenMP parallel region counts as one for the threads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Split {
    pub among_gangs: bool,
    pub members: Option<Members>,
}

impl Split {
    pub const AMONG_THREADS: Split = Split { among_gangs: false, members: Some(Members::Threads) };

    /// Who comes to the body.
    pub fn group_within(self, around: Group) -> Group {
        match self.members {
            None => around,
            Some(Members::Warps) => Group::Warp,
            Some(Members::Threads) => Group::Thread,
        }
    }
}

#[derive(Default)]
pub struct Schedule {
    /// A loop that is not here runs in order.
    pub splits: IndexMap<Op, Split>,
    pub wanted_threads: u32,
}

#[derive(Clone, Copy)]
struct Place {
    group: Group,
    /// No loop around has been divided among the gangs.
    has_gangs: bool,
}

struct Scheduler<'a> {
    kernel: &'a mut Function,
    own_loops: &'a [Op],
    /// The kernel asks for team or thread numbers.
    asks: bool,
    callees: &'a Callees<'a>,
    summary: &'a Summary,
    context: &'a mut Context,
    schedule: Schedule,
}

impl Schedule {
    /// `own_loops` are the versions of the loop that the kernel is.
    pub fn new(
        kernel: &mut Function,
        own_loops: &[Op],
        asks: bool,
        (callees, summary): (&Callees, &Summary),
        context: &mut Context,
    ) -> Schedule {
        let body = kernel.body;
        let mut scheduler = Scheduler {
            kernel,
            own_loops,
            asks,
            callees,
            summary,
            context,
            schedule: Schedule::default(),
        };
        scheduler.region(body, Place { group: Group::Block, has_gangs: true });
        scheduler.schedule
    }

    pub fn has_threads(&self) -> bool {
        self.splits.values().any(|split| split.members.is_some())
    }

    pub fn has_workers(&self) -> bool {
        self.splits.values().any(|split| split.members == Some(Members::Warps))
    }

    pub fn executor(&self, kernel: &Function, summary: &Summary) -> Executor {
        let of_loop = |(&op, split): (&Op, &Split)| match split.members {
            _ if !split.among_gangs => Executor::None,
            // Code that asks which team it is in may be dividing its work by itself.
            None if is_of_gangs(kernel, op) => {
                let distributes =
                    kernel.with_inner(op).into_iter().any(|op| is_distribute(kernel, op));
                if distributes || summary.asks.holds_within(kernel, op) {
                    Executor::Block
                } else {
                    Executor::None
                }
            }
            None => Executor::Block,
            Some(Members::Warps) => Executor::Warp,
            Some(Members::Threads) => Executor::Thread,
        };
        self.splits.iter().map(of_loop).max().unwrap_or_default()
    }
}

pub fn is_of_gangs(function: &Function, op: Op) -> bool {
    division_of(function, op).of_gangs
}

impl Scheduler<'_> {
    fn region(&mut self, region: Region, place: Place) {
        let mut items = top_ops(self.kernel, region);
        items.retain(|&op| cache::is_cache(self.kernel, op));
        let copying: Vec<Op> = items.into_iter().filter_map(|op| self.stage(op, place)).collect();
        for op in top_ops(self.kernel, region) {
            match copying.contains(&op) {
                true => _ = self.schedule.splits.insert(op, Split::AMONG_THREADS),
                false => self.op(op, place),
            }
        }
    }

    /// Gives the loop that copies the item of a `cache` directive.
    fn stage(&mut self, op: Op, place: Place) -> Option<Op> {
        let location = self.kernel[op].location;
        let staged = match place.group {
            Group::Block => cache::stage(self.kernel, op),
            _ => cache::readers(self.kernel, op)
                .and(Err("the threads of a gang do not come to it together")),
        };
        match staged {
            Ok(_) => self.context.note(location, "the gang keeps a copy in shared memory".into()),
            Err(why) => {
                self.context.warning(location, format!("`cache` has no effect here, as {why}"))
            }
        }
        staged.ok()
    }

    fn op(&mut self, mut op: Op, mut place: Place) {
        if is_parallel_loop(self.kernel, op) {
            if let Some(split) = self.split_of(op, place) {
                op = self.divide(op, split);
                place.has_gangs &= !split.among_gangs || is_of_gangs(self.kernel, op);
                place.group = split.group_within(place.group);
            }
        } else if starts_threads(self.kernel, op) && place.group == Group::Block {
            self.start_threads(op);
            place.group = Group::Thread;
        } else if matches!(self.kernel[op].kind, OpKind::OpenMp(OpenMp::Critical(_))) {
            place = Place { group: Group::Thread, has_gangs: false };
        }
        self.warn_of_lost_threads(op, place);
        self.kernel[op].regions.clone().into_iter().for_each(|inner| self.region(inner, place));
    }

    fn split_of(&mut self, op: Op, place: Place) -> Option<Split> {
        let is_own = self.own_loops.contains(&op);
        if place.group != Group::Thread && !is_own {
            let body = self.kernel.body;
            collapse_in_place(self.kernel, body, op);
        }
        let division = division_of(self.kernel, op);
        let among_gangs =
            place.has_gangs && (division.gang || is_own) && place.group == Group::Block;
        let members = match place.group {
            Group::Thread => None,
            _ if division.of_gangs => None,
            _ if division.vector => Some(Members::Threads),
            Group::Block if division.worker && self.has_work_inside(op) => Some(Members::Warps),
            _ if self.has_work_inside(op) => None,
            _ if division.worker => Some(Members::Threads),
            // The directive names no threads, but they are idle.
            _ if among_gangs && (self.asks || !is_own && self.keeps_gangs_state(op)) => None,
            _ if among_gangs || deserves_threads(self.kernel, op) && !self.is_short(op) => {
                Some(Members::Threads)
            }
            _ => None,
        };
        (among_gangs || members.is_some()).then_some(Split { among_gangs, members })
    }

    fn is_short(&self, op: Op) -> bool {
        let count = Nest::of(self.kernel, op).and_then(|nest| nest.constant_count(self.kernel));
        count.is_some_and(|count| count < i128::from(WARP / 2))
    }

    /// The threads are better spent inside the loop: a directive there names them, or allows them
    /// to a loop that walks through memory as this one does not.
    fn has_work_inside(&self, op: Op) -> bool {
        let (kernel, body) = (&*self.kernel, self.kernel[op].body());
        let names_threads = |op: Op| {
            starts_threads(kernel, op)
                || is_parallel_loop(kernel, op) && division_of(kernel, op).is_within_gang()
        };
        if kernel.walk(body).into_iter().any(names_threads) {
            return true;
        }
        let adjacency = |region: Region| {
            let indices = kernel.parameters(region).iter();
            indices.map(|&index| adjacent_accesses(kernel, region, index)).max().unwrap_or(0)
        };
        let is_offered = |function: &Function, op: Op| {
            is_parallel_loop(function, op)
                && division_of(function, op).directed
                && !self.is_short(op)
        };
        let inner = Survey::new(kernel, &top_ops(kernel, body), &is_offered).loops;
        // What a callee walks through is not in sight, and the inner loop is the likelier to.
        let weight = |&op: &Op| {
            let has_calls = kernel.with_inner(op).into_iter().any(|op| is_impure_call(kernel, op));
            adjacency(kernel[op].body()).max(has_calls.into())
        };
        inner.iter().map(weight).sum::<usize>() >= adjacency(body).max(1)
    }

    /// The iterations of one gang may build on each other's work in the gang's private variables.
    fn keeps_gangs_state(&self, op: Op) -> bool {
        let (kernel, body) = (&*self.kernel, self.kernel[op].body());
        let scalars = stack_scalars(kernel, op);
        let type_of = |function: &Function, it: Value| {
            scalars.get(&it).copied().or(scalar_type(function, it))
        };
        let surroundings =
            Surroundings { callees: self.callees, within: kernel.body, type_of: &type_of };
        let assigned = surroundings.assigned(kernel, op);
        let live = surroundings.live_after(kernel, op, &assigned);
        let defined = kernel.defined_in(body);
        let usages = self.callees.usages(kernel, &iteration_ops(kernel, body));
        usages.into_iter().any(|(storage, usage)| {
            let is_gangs =
                usage.writes && is_private_storage(kernel, storage) && !defined.contains(&storage);
            is_gangs
                && assigned.get(&storage).is_none_or(|scalar| {
                    scalar.usage.must_be_shared
                        || scalar.is_carried() && live.elsewhere.contains(&storage)
                })
        })
    }

    /// Gives the loop that takes its place.
    fn divide(&mut self, mut op: Op, split: Split) -> Op {
        if !self.kernel[op].results.is_empty() {
            let successors =
                reduce_into_scalars(self.kernel, &FxHashSet::from_iter([op]), |b, ty| {
                    b.alloca(ty.size(), ty.align())
                });
            op = successors[&op];
        }
        // The planner has seen to the scalars of the kernel's own loop.
        if split.members.is_some() && !self.own_loops.contains(&op) {
            self.with_surroundings(op, |surroundings, kernel| surroundings.privatise(kernel, op));
        }
        let tile: u32 = division_of(self.kernel, op)
            .tile
            .iter()
            .fold(1, |size, &side| size.saturating_mul(side));
        if tile > 1 && split.members.is_some() {
            self.want_threads(tile);
        }
        self.schedule.splits.insert(op, split);
        op
    }

    fn with_surroundings(&mut self, op: Op, act: impl FnOnce(&Surroundings, &mut Function)) {
        let scalars = stack_scalars(self.kernel, op);
        let type_of = |function: &Function, it: Value| {
            scalars.get(&it).copied().or(scalar_type(function, it))
        };
        act(
            &Surroundings { callees: self.callees, within: self.kernel.body, type_of: &type_of },
            self.kernel,
        )
    }

    fn start_threads(&mut self, op: Op) {
        let meets = &self.summary.meets;
        self.with_surroundings(op, |surroundings, kernel| {
            surroundings
                .privatise_in_team(kernel, op, &|function, op| meets.holds_for_callee(function, op))
        });
        if let OpView::Parallel { threads, .. } = self.kernel[op].view() {
            self.want_threads(
                self.kernel
                    .as_constant(threads)
                    .map_or(MAX_BLOCK_THREADS, |threads| threads.max(0) as u32),
            );
        }
        self.schedule.splits.insert(op, Split::AMONG_THREADS);
    }

    fn want_threads(&mut self, threads: u32) {
        self.schedule.wanted_threads =
            self.schedule.wanted_threads.max(threads.min(MAX_BLOCK_THREADS));
    }

    /// `place` is that of the op's regions.
    fn warn_of_lost_threads(&mut self, op: Op, place: Place) {
        let (kernel, split) = (&*self.kernel, self.schedule.splits.get(&op));
        let nest = Nest::of(kernel, op).filter(|nest| nest.attributes.order == Order::Independent);
        let division = nest.map(|nest| nest.attributes.division).unwrap_or_default();
        let message = match kernel[op].kind {
            _ if division.directed && !is_parallel_loop(kernel, op) => {
                "this loop runs on one thread of the device, as control may leave it early"
            }
            _ if division.is_within_gang()
                && split.is_none_or(|split| split.members.is_none())
                && !self.is_idle_level(&division, place) =>
            {
                "this loop runs on one thread of the device, as a construct around it has taken the gang's threads"
            }
            OpKind::OpenMp(OpenMp::Loop(sharing))
                if matches!(sharing.sequencing, Sequencing::Ordered | Sequencing::Doacross) =>
            {
                "this loop runs on one thread of each team of the device, as its iterations are ordered"
            }
            _ if place.group != Group::Thread && self.summary.loses_threads(kernel, op) => {
                "the loops of this routine run on one thread of the device, as it is recursive"
            }
            _ => return,
        };
        self.context.warning(kernel[op].location, message.into());
    }

    /// It is a worker loop in another, and leaves the lanes to a loop inside it.
    fn is_idle_level(&self, division: &Division, place: Place) -> bool {
        !division.vector && place.group != Group::Thread
    }
}

/// The loop reduces into an array.
pub fn reduces_arrays(function: &Function, op: Op) -> bool {
    PrivateOp::all_of(function, function[op].body())
        .iter()
        .any(|private| !private.is_scalar && private.has_result())
}
