//! What the callees of device code do, and inlining those that the threads of a gang enter together.

use super::scratch::needs_scratch;
use super::team::{asks_for_team, is_query};
use crate::analysis::nest::Nest;
use crate::device::inline::forget_classes;
use crate::lowering::offload::collapse::{attributes_mut, is_parallel_loop};
use crate::lowering::offload::gangs::{Survey, is_gang_loop, top_ops};
use ferrotran_ir::{
    Copier, Function, Gpu, Memory, Module, Op, OpKind, OpView, OpenMp, PrivateOp, Rewrite,
    Schedule, Symbol, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Inlining stops here, short of a kernel that would take minutes to compile.
const MAX_KERNEL_OPS: usize = 2_000_000;
/// A callee of fewer ops will be inlined, and adds few registers.
const MAX_OPS_OF_SMALL_CALLEE: usize = 300;

/// Something that ops do, and the functions in which or below which one does.
pub struct Property {
    is_own: fn(&Function, Op) -> bool,
    functions: FxHashSet<Symbol>,
}

impl Property {
    fn new(device: &Module, callers: &Callers, is_own: fn(&Function, Op) -> bool) -> Property {
        let has_own = |function: &Function| {
            function.walk(function.body).into_iter().any(|op| is_own(function, op))
        };
        let own = device.functions.iter().filter(|(_, function)| has_own(function));
        Property {
            is_own,
            functions: with_callers(callers, own.map(|(symbol, _)| symbol.clone()).collect()),
        }
    }

    pub fn holds_for_symbol(&self, symbol: &str) -> bool {
        self.functions.contains(symbol)
    }

    pub fn holds_for_callee(&self, function: &Function, op: Op) -> bool {
        function.callee(&function[op]).is_some_and(|callee| self.functions.contains(callee))
    }

    /// For the op, those in its regions, or their callees.
    pub fn holds_within(&self, function: &Function, op: Op) -> bool {
        function
            .with_inner(op)
            .into_iter()
            .any(|op| (self.is_own)(function, op) || self.holds_for_callee(function, op))
    }

    pub fn holds_for(&self, function: &Function) -> bool {
        top_ops(function, function.body).into_iter().any(|op| self.holds_within(function, op))
    }
}

type Callers = FxHashMap<Symbol, FxHashSet<Symbol>>;

fn with_callers(callers: &Callers, mut pending: Vec<Symbol>) -> FxHashSet<Symbol> {
    let mut found = FxHashSet::default();
    while let Some(symbol) = pending.pop() {
        if found.insert(symbol.clone()) {
            pending.extend(callers.get(&symbol).into_iter().flatten().cloned());
        }
    }
    found
}

pub struct Summary {
    /// It asks for the number of its team or thread, or for their count.
    pub asks: Property,
    /// It must be told about its team.
    pub needs_team: Property,
    /// It waits for the other threads of its team.
    pub meets: Property,
    /// It may end its thread, at a STOP or an error.
    pub exits: Property,
    pub allocates: Property,
    pub recurses: Property,
    pub needs_scratch: Property,
    /// It has private storage whose size is no constant.
    pub has_automatic_storage: Property,
    /// It hands the address of a thread's variables to the other threads.
    pub broadcasts: Property,
    has_gang_loops: Property,
    has_constructs: Property,
    /// It has work for threads that enter it together.
    cooperates: Property,
    /// The functions that call themselves, perhaps through others.
    recursive: FxHashSet<Symbol>,
}

fn calls(function: &Function, op: Op, test: impl Fn(&str) -> bool) -> bool {
    function.callee(&function[op]).is_some_and(|callee| test(callee))
}

fn is_construct(function: &Function, op: Op) -> bool {
    matches!(&function[op].kind, OpKind::OpenMp(kind) if !matches!(kind, OpenMp::Critical(_) | OpenMp::Allocate | OpenMp::Free))
}

pub fn starts_threads(function: &Function, op: Op) -> bool {
    matches!(function[op].kind, OpKind::OpenMp(OpenMp::Parallel(_) | OpenMp::Recruit))
}

fn cooperates(function: &Function, op: Op) -> bool {
    let is_directed =
        || Nest::of(function, op).is_some_and(|nest| nest.attributes.division.directed);
    starts_threads(function, op)
        || is_distribute(function, op)
        || is_parallel_loop(function, op) && (function.attributes.cooperative || is_directed())
}

pub fn is_distribute(function: &Function, op: Op) -> bool {
    matches!(function[op].kind, OpKind::OpenMp(OpenMp::Loop(sharing)) if sharing.schedule == Schedule::Teams)
}

fn has_automatic_storage(function: &Function, op: Op) -> bool {
    function[op].kind == Memory::TEMPORARY.into()
        || PrivateOp::of(function, op).is_some_and(|private| !private.is_scalar)
}

fn broadcasts(function: &Function, op: Op) -> bool {
    function[op].kind == OpenMp::Single.into() && !function[op].results.is_empty()
}

impl Summary {
    pub fn new(device: &Module) -> Summary {
        let mut callers = Callers::default();
        for (symbol, function) in &device.functions {
            for (callee, _) in function.symbols() {
                callers.entry(callee.clone()).or_default().insert(symbol.clone());
            }
        }
        let calls_itself = |symbol: &&Symbol| {
            let direct = callers.get(*symbol).into_iter().flatten().cloned().collect();
            with_callers(&callers, direct).contains(*symbol)
        };
        let recursive: FxHashSet<Symbol> =
            device.functions.keys().filter(calls_itself).cloned().collect();
        let property = |is_own| Property::new(device, &callers, is_own);
        Summary {
            asks: property(|function, op| calls(function, op, asks_for_team)),
            needs_team: property(|function, op| {
                is_construct(function, op) || calls(function, op, is_query)
            }),
            meets: property(|function, op| {
                function[op].kind == OpenMp::Barrier.into() || broadcasts(function, op)
            }),
            exits: property(|function, op| {
                function[op].kind == Gpu::Exit.into() || needs_scratch(function, op)
            }),
            allocates: property(|function, op| {
                function[op].kind == OpenMp::Allocate.into()
                    || matches!(function[op].view(), OpView::Allocate { .. })
            }),
            recurses: Property {
                is_own: |_, _| false,
                functions: with_callers(&callers, recursive.iter().cloned().collect()),
            },
            needs_scratch: property(needs_scratch),
            has_automatic_storage: property(has_automatic_storage),
            broadcasts: property(broadcasts),
            has_gang_loops: property(is_gang_loop),
            has_constructs: property(is_construct),
            cooperates: property(cooperates),
            recursive,
        }
    }

    /// On the host, it divides work by the team and thread numbers that libgomp gives it.
    pub fn shares_work(&self, kernel: &Function) -> bool {
        let ops = kernel.walk(kernel.body);
        self.has_constructs.holds_for(kernel)
            || ops.into_iter().any(|op| self.has_gang_loops.holds_for_callee(kernel, op))
    }

    /// The callee has work for several threads, and stays a call only because it is recursive.
    pub fn loses_threads(&self, function: &Function, op: Op) -> bool {
        self.cooperates.holds_for_callee(function, op)
            && calls(function, op, |callee| self.recursive.contains(callee))
    }

    pub fn calls_much(&self, kernel: &Function, device: &Module) -> bool {
        let is_large = |callee: &Function| callee.walk(callee.body).len() > MAX_OPS_OF_SMALL_CALLEE;
        self.recurses.holds_for(kernel)
            || kernel
                .symbols()
                .into_iter()
                .any(|(symbol, _)| device.functions.get(symbol).is_some_and(is_large))
    }
}

/// Inlines the callees with work for several threads, wherever several may reach the call together.
/// So a routine is compiled for the level at which it is called.
pub fn inline_cooperating(kernel: &mut Function, device: &Module, summary: &Summary) {
    let takes_all_threads = |function: &Function, op: Op| {
        let has_lanes =
            || Nest::of(function, op).is_some_and(|nest| nest.attributes.division.vector);
        is_parallel_loop(function, op) && has_lanes()
            || starts_threads(function, op)
            || matches!(function[op].kind, OpKind::OpenMp(OpenMp::Critical(_)))
    };
    loop {
        let all = kernel.walk(kernel.body);
        let for_one_thread: FxHashSet<Op> = all
            .iter()
            .filter(|&&op| takes_all_threads(kernel, op))
            .flat_map(|&op| kernel.with_inner(op))
            .collect();
        let is_wanted = |&op: &Op| {
            summary.cooperates.holds_for_callee(kernel, op)
                && !for_one_thread.contains(&op)
                && !summary.loses_threads(kernel, op)
        };
        let wanted: FxHashSet<Op> = all.iter().copied().filter(is_wanted).collect();
        if wanted.is_empty() || all.len() > MAX_KERNEL_OPS {
            return;
        }
        rewrite(kernel, |b, op| {
            let Some(symbol) = b.function.callee(&b.function[op]).filter(|_| wanted.contains(&op))
            else {
                return Rewrite::Keep;
            };
            let (callee, arguments) =
                (prepared(&device.functions[symbol]), b.function[op].arguments().to_vec());
            Rewrite::Replace(Copier::from_function(&callee).inline(b, callee.body, &arguments))
        });
    }
}

fn prepared(callee: &Function) -> Function {
    let mut callee = callee.clone();
    forget_classes(&mut callee);
    if callee.attributes.cooperative {
        // Its array statements are for the threads that its directive names.
        for op in Survey::new(
            &callee,
            &top_ops(&callee, callee.body),
            &crate::lowering::offload::gangs::deserves_threads,
        )
        .loops
        {
            attributes_mut(&mut callee, op).division.directed = true;
        }
    }
    callee
}
