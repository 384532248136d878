//! Divides a compute region between the host and kernels.

use super::collapse::{collapse, is_parallel_loop};
use super::scalars::{self, Merge};
use crate::touches::{lasting_reads, scalar_type, storage, touches};
use ferrotran_ir::{
    Array, Block, Build, Builder, Function, Loop, Low, Offload, Op, OpKind, Range, Region,
    Structured, Type, Value,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Kernel {
    pub is_serial: bool,
    /// For each of its loops, whether 32 bits can count the iterations.
    pub is_narrow: Vec<bool>,
    /// The scalars that the kernel writes. Those that are not `wanted` are never read again.
    pub merges: IndexMap<Value, Merge>,
    pub wanted: FxHashSet<Value>,
}

/// What becomes of an op that the host reaches in a compute region.
pub enum Step {
    /// Of a loop.
    Kernel(Kernel),
    /// A load or store of device memory.
    Access,
    /// Storage that several kernels share, and so must be on the device.
    Reserve,
    Release,
}

/// The steps, each with the compute op that it is in.
#[derive(Default)]
pub struct Plan {
    pub steps: FxHashMap<Op, (Op, Step)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Parallel,
    /// Control flow that the host must follow.
    Control,
    /// Ends a serial kernel, and stays on the host.
    Boundary,
    Serial,
    /// Runs wherever its neighbours do.
    Either,
}

struct Planner<'a> {
    b: Builder,
    compute: Op,
    steps: &'a mut FxHashMap<Op, (Op, Step)>,
}

impl Plan {
    pub fn add(&mut self, function: &mut Function, compute: Op) {
        let mut planner =
            Planner { b: Builder::new(std::mem::take(function)), compute, steps: &mut self.steps };
        planner.region(planner.b.function[compute].regions[0]);
        *function = planner.b.function;
        self.note_wanted(function, compute);
    }

    fn note_wanted(&mut self, function: &Function, compute: Op) {
        let (region, steps) = (function[compute].regions[0], &self.steps);
        let is_kernel = |op| matches!(steps.get(&op), Some((_, Step::Kernel(_))));
        let reads = lasting_reads(function, region, &is_kernel);
        for op in function.walk(region) {
            let Some((_, Step::Kernel(kernel))) = self.steps.get_mut(&op) else { continue };
            // A serial kernel in a loop may read what it left the time before.
            let elsewhere = reads.iter().filter(|(reader, _)| *reader != op || kernel.is_serial);
            kernel.wanted = elsewhere.map(|&(_, storage)| storage).collect();
        }
    }
}

/// The op and those in its regions.
fn with_inner(function: &Function, op: Op) -> Vec<Op> {
    function[op].regions.iter().flat_map(|&region| function.walk(region)).chain([op]).collect()
}

fn needs_device(function: &Function, op: Op) -> bool {
    let on_device =
        |storage: Value| scalar_type(function, storage).is_none() && !function.is_floating(storage);
    match function[op].kind {
        OpKind::Low(Low::Call(call)) => !call.fails,
        OpKind::Low(_) if !function[op].kind.is_terminator() => {
            touches(function, op).iter().any(|touch| on_device(touch.storage))
        }
        _ => false,
    }
}

impl Planner<'_> {
    fn region(&mut self, region: Region) {
        for block in self.b.function[region].blocks.clone() {
            self.block(block);
        }
    }

    fn role(&self, op: Op) -> Role {
        let (function, data) = (&self.b.function, &self.b.function[op]);
        let all = with_inner(function, op);
        match data.kind {
            _ if is_parallel_loop(function, op) => Role::Parallel,
            _ if data.regions.iter().any(|&region| function.has_side_exit(region)) => Role::Control,
            _ if all.iter().any(|&inner| is_parallel_loop(function, inner)) => Role::Control,
            _ if data.kind.is_terminator() || self.steps.contains_key(&op) => Role::Boundary,
            OpKind::Offload(Offload::Scalar(_) | Offload::Peek | Offload::Poke) => Role::Boundary,
            OpKind::Low(Low::Alloca(_)) | OpKind::Array(_) => Role::Serial,
            OpKind::Low(Low::Load(_) | Low::Store(_)) => Role::Either,
            _ if all.iter().any(|&inner| needs_device(function, inner)) => Role::Serial,
            _ => Role::Either,
        }
    }

    fn block(&mut self, block: Block) {
        let ops = self.b.function[block].ops.clone();
        while self.share_storage(&ops) {}
        let roles: Vec<Role> = ops.iter().map(|&op| self.role(op)).collect();
        let (mut placed, mut position) = (Vec::new(), 0);
        while let Some(&op) = ops.get(position) {
            let run = roles[position..]
                .iter()
                .take_while(|role| matches!(role, Role::Serial | Role::Either));
            let last_serial = run.enumerate().filter(|&(_, &role)| role == Role::Serial).last();
            let length = match (roles[position], last_serial) {
                (Role::Serial, Some((last, _))) => {
                    self.with_own_storage(&ops[position..], last + 1)
                }
                _ => 1,
            };
            match roles[position] {
                Role::Serial => {
                    placed.extend(self.serial_kernel(block, &ops[position..position + length]))
                }
                Role::Parallel => placed.extend(self.parallel_kernel(block, op)),
                role => {
                    if role == Role::Control {
                        self.b.function[op]
                            .regions
                            .clone()
                            .into_iter()
                            .for_each(|region| self.region(region));
                    } else if role == Role::Either && needs_device(&self.b.function, op) {
                        self.steps.insert(op, (self.compute, Step::Access));
                    }
                    placed.push(op);
                }
            }
            position += length;
        }
        self.b.function[block].ops = placed;
    }

    /// Lengthens a serial kernel to the last use of the storage that it reserves.
    fn with_own_storage(&self, ops: &[Op], length: usize) -> usize {
        let function = &self.b.function;
        let own: FxHashSet<Value> =
            ops[..length].iter().filter_map(|&op| reserved(function, op)).collect();
        let uses_own = |&op: &Op| {
            with_inner(function, op)
                .into_iter()
                .any(|op| function[op].uses().any(|value| own.contains(&storage(function, value))))
        };
        ops.iter().rposition(uses_own).map_or(length, |last| length.max(last + 1))
    }

    /// Puts on the device the storage that cannot stay within one serial kernel; says if it found any.
    fn share_storage(&mut self, ops: &[Op]) -> bool {
        let function = &self.b.function;
        let everything = function.walk(function[self.compute].regions[0]);
        let mut found = false;
        for (position, &op) in ops.iter().enumerate() {
            let Some(storage) = reserved(function, op).filter(|_| !self.steps.contains_key(&op))
            else {
                continue;
            };
            let run = ops[position..]
                .iter()
                .take_while(|&&op| matches!(self.role(op), Role::Serial | Role::Either));
            let run: FxHashSet<Op> = run.flat_map(|&op| with_inner(function, op)).collect();
            let users: Vec<Op> = everything
                .iter()
                .copied()
                .filter(|&user| function[user].uses().any(|value| value == storage))
                .collect();
            let is_small = function[op]
                .operands
                .iter()
                .all(|&bytes| crate::temporaries::fits_on_stack(function, bytes));
            if !is_small || !users.iter().all(|user| run.contains(user)) {
                let releases =
                    users.into_iter().filter(|&user| function[user].kind == Array::Release.into());
                self.steps.extend(releases.map(|release| (release, (self.compute, Step::Release))));
                self.steps.insert(op, (self.compute, Step::Reserve));
                found = true;
            }
        }
        found
    }

    /// Builds ops that are in no block yet.
    fn detached(&mut self, block: Block, build: impl FnOnce(&mut Builder)) -> Vec<Op> {
        let before = std::mem::take(&mut self.b.function[block].ops);
        self.b.block = block;
        build(&mut self.b);
        std::mem::replace(&mut self.b.function[block].ops, before)
    }

    /// Puts `loaded` in the place of `value`, but for the ops `inside` a kernel.
    fn reload(&mut self, value: Value, loaded: Value, inside: &FxHashSet<Op>) {
        let function = &mut self.b.function;
        for op in function
            .walk(function[self.compute].regions[0])
            .into_iter()
            .filter(|op| !inside.contains(op))
        {
            function[op].uses_mut().filter(|used| **used == value).for_each(|used| *used = loaded);
        }
    }

    /// Wraps ops in a loop of one iteration, from which values leave through scalars.
    fn serial_kernel(&mut self, block: Block, ops: &[Op]) -> Vec<Op> {
        let function = &self.b.function;
        let inside: FxHashSet<Op> = ops.iter().flat_map(|&op| with_inner(function, op)).collect();
        let outside = function
            .walk(function[self.compute].regions[0])
            .into_iter()
            .filter(|op| !inside.contains(op));
        let used: FxHashSet<Value> = outside.flat_map(|op| function[op].uses()).collect();
        let results: Vec<Value> = ops
            .iter()
            .flat_map(|&op| &function[op].results)
            .copied()
            .filter(|result| used.contains(result))
            .collect();
        self.b.location = function[ops[0]].location;
        let (mut loaded, mut kernel) = (Vec::new(), None);
        let placed = self.detached(block, |b| {
            let slots: Vec<Value> =
                results.iter().map(|&result| new_scalar(b, b.ty(result))).collect();
            let once = b.i64(1);
            b.repeat(once, |b, _| {
                b.function[b.block].ops.extend(ops);
                slots
                    .iter()
                    .zip(&results)
                    .for_each(|(&slot, &result)| store_scalar(b, slot, result));
            });
            kernel = b.function[block].ops.last().copied();
            loaded.extend(
                slots
                    .iter()
                    .zip(&results)
                    .map(|(&slot, &result)| load_scalar(b, slot, b.ty(result))),
            );
        });
        results
            .iter()
            .zip(loaded)
            .for_each(|(&result, loaded)| self.reload(result, loaded, &inside));
        let kernel = kernel.expect("the loop was just built");
        let function = &self.b.function;
        let merges = scalars::written(function, &function.walk(function[kernel].regions[0]))
            .into_iter()
            .map(|scalar| (scalar, Merge::Last))
            .collect();
        self.steps.insert(
            kernel,
            (
                self.compute,
                Step::Kernel(Kernel {
                    is_serial: true,
                    is_narrow: Vec::new(),
                    merges,
                    wanted: FxHashSet::default(),
                }),
            ),
        );
        placed
    }

    fn parallel_kernel(&mut self, block: Block, op: Op) -> Vec<Op> {
        let (mut placed, kernel, after) = self.carry_in_scalars(block, op);
        let merges = scalars::of_loop(&self.b.function, self.b.function[kernel].regions[0]).merges;
        placed.extend(collapse(&mut self.b.function, kernel));
        let indices = self.b.function.parameters(self.b.function[kernel].regions[0]);
        let is_narrow = indices.iter().map(|&index| self.b.ty(index).size() <= 4).collect();
        self.steps.insert(
            kernel,
            (
                self.compute,
                Step::Kernel(Kernel {
                    is_serial: false,
                    is_narrow,
                    merges,
                    wanted: FxHashSet::default(),
                }),
            ),
        );
        [placed, vec![kernel], after].concat()
    }

    /// Turns a loop's carried values into reductions of scalars. Gives the ops before the new
    /// loop, the loop, and those after.
    fn carry_in_scalars(&mut self, block: Block, op: Op) -> (Vec<Op>, Op, Vec<Op>) {
        let data = self.b.function[op].clone();
        let (OpKind::Structured(Structured::For(attributes)), false) =
            (&data.kind, data.results.is_empty())
        else {
            return (Vec::new(), op, Vec::new());
        };
        let (ranges, starts) = data.operands.split_at(data.operands.len() - data.results.len());
        let types = self.b.function.types(starts);
        self.b.location = data.location;
        let (mut slots, mut loaded) = (Vec::new(), Vec::new());
        let mut before = self.detached(block, |b| {
            slots.extend(types.iter().map(|&ty| new_scalar(b, ty)));
            slots.iter().zip(starts).for_each(|(&slot, &start)| store_scalar(b, slot, start));
            b.nest(Loop::independent(), &Range::decode(ranges), &[], |b, indices, _| {
                let mut arguments = indices.to_vec();
                for ((&slot, &ty), &combiner) in slots.iter().zip(&types).zip(&attributes.combiners)
                {
                    b.op(Offload::Reduce(combiner), &[slot], &[]);
                    arguments.push(load_scalar(b, slot, ty));
                }
                let next = ferrotran_ir::Copier::default().inline(b, data.regions[0], &arguments);
                slots.iter().zip(next).for_each(|(&slot, next)| store_scalar(b, slot, next));
                Vec::new()
            });
        });
        let after = self.detached(block, |b| {
            loaded.extend(slots.iter().zip(&types).map(|(&slot, &ty)| load_scalar(b, slot, ty)))
        });
        data.results
            .iter()
            .zip(loaded)
            .for_each(|(&result, loaded)| self.reload(result, loaded, &FxHashSet::default()));
        let kernel = before.pop().expect("the loop was just built");
        (before, kernel, after)
    }
}

fn reserved(function: &Function, op: Op) -> Option<Value> {
    matches!(function[op].kind, OpKind::Low(Low::Alloca(_)) | OpKind::Array(Array::Temporary))
        .then(|| function[op].results[0])
}

/// An i1 cannot be stored, so it is widened.
fn storable(ty: Type) -> Type {
    if ty == Type::I1 { Type::I32 } else { ty }
}

fn new_scalar(b: &mut Builder, ty: Type) -> Value {
    let slot = b.value(Offload::Scalar(storable(ty)), &[], Type::Ptr);
    let zero = b.number(storable(ty), 0.0);
    b.store(slot, zero);
    slot
}

fn store_scalar(b: &mut Builder, slot: Value, value: Value) {
    let value = if b.ty(value) == Type::I1 { b.convert_unsigned(value, Type::I32) } else { value };
    b.store(slot, value);
}

fn load_scalar(b: &mut Builder, slot: Value, ty: Type) -> Value {
    let value = b.load(slot, storable(ty));
    if ty == Type::I1 { b.is_nonzero(value) } else { value }
}
