//! Reductions among threads and among tasks.

use super::data::Merging;
use crate::context::types::{carrier, register};
use crate::context::{Cleanup, Lowerer};
use crate::variable::Binding;
use crate::variable::private::{CopyStorage, FirstValue};
use ferrotran_ir::{self as ir, Build, Combiner, Loop, OpenMp, Ordering, Unary, Value};
use ferrotran_sema::program::openmp::{Action, Operation, Reduced, Step};
use ferrotran_sema::program::{BinaryOp, ExprKind, Indirection, Intrinsic, Reduction};

/// Copies lie this far apart, so that any type is aligned.
const COPY_ALIGN: i64 = 16;
/// No two threads' copies share a cache line.
const THREAD_ALIGN: i64 = 64;

/// The words of the runtime's record of a taskgroup's reductions.
mod record {
    pub const COUNT: u64 = 0;
    pub const BYTES_PER_THREAD: u64 = 8;
    /// The alignment, which the runtime replaces with the address of all the threads' copies.
    pub const COPIES: u64 = 16;
    pub const ALLOCATOR: u64 = 24;
    pub const NEXT: u64 = 32;
    /// Each item has its address, the offset of its copy, and a word for the runtime.
    pub const ITEMS: u64 = 56;
    pub const ITEM_SIZE: u64 = 24;
}

pub fn combiner(reduction: Reduction) -> Combiner {
    match reduction {
        Reduction::Operator(BinaryOp::Multiply) => Combiner::Mul,
        Reduction::Operator(BinaryOp::And) => Combiner::All,
        Reduction::Operator(BinaryOp::Or) | Reduction::Intrinsic(Intrinsic::Ior) => Combiner::Or,
        Reduction::Operator(BinaryOp::Equivalent) => Combiner::Equivalent,
        Reduction::Operator(BinaryOp::NotEquivalent) => Combiner::Xor,
        Reduction::Operator(_) => Combiner::Add,
        Reduction::Intrinsic(Intrinsic::Max) => Combiner::Max,
        Reduction::Intrinsic(Intrinsic::Min) => Combiner::Min,
        Reduction::Intrinsic(Intrinsic::Iand) => Combiner::And,
        Reduction::Intrinsic(_) => Combiner::Xor,
    }
}

/// The original of a reduced item, and how a copy of it is laid out.
#[derive(Clone, Copy)]
pub struct Item<'p> {
    pub reduced: &'p Reduced,
    pub original: Value,
    /// The whole variable.
    whole: Value,
    /// How far into a dense copy of the whole the item would start.
    offset: Value,
    pub bytes: Value,
}

/// One thread's part of a reduction.
pub struct Partial<'p> {
    reduced: &'p Reduced,
    original: Value,
    /// Missing for a whole variable, which may have been allocated anew by the end.
    copy: Option<Value>,
}

impl<'p> Lowerer<'_, 'p> {
    fn rounded_up(&mut self, bytes: Value, align: i64) -> Value {
        let raised = self.plus(bytes, align - 1);
        self.binary_with(ir::Binary::And, raised, -align)
    }

    /// The whole variable, laid out densely from this address.
    fn relocated(&mut self, reduced: &Reduced, whole: Value, base: Value) -> Value {
        let ty = reduced.item.ty;
        let size = self.size_of_element(whole, ty);
        let lower = self.lower_bounds(whole);
        let extents = self.extents(whole);
        self.laid_out(base, ty, size, &lower, &extents)
    }

    pub(super) fn reduced_item(&mut self, reduced: &'p Reduced) -> Item<'p> {
        let original = self.variable(&reduced.item);
        let whole = self.whole_variable(reduced.variable);
        let base = self.address_of(whole);
        let part = self.rebinding(|this| {
            let dense = this.relocated(reduced, whole, base);
            this.bind(reduced.variable, Binding::Direct(dense));
            this.variable(&reduced.item)
        });
        let [start, base] =
            [self.address_of(part), base].map(|address| self.bitcast(address, ir::Type::I64));
        let mut bytes = self.size_of_element(part, reduced.item.ty);
        for dimension in self.dimensions(part) {
            let steps = self.plus(dimension.extent, -1);
            let reach = self.mul(steps, dimension.stride);
            bytes = self.add(bytes, reach);
        }
        let offset = match reduced.item.kind {
            ExprKind::Variable(_) => self.i64(0),
            _ => self.sub(start, base),
        };
        let bytes = self.at_least(bytes, 0);
        Item { reduced, original, whole, offset, bytes: self.rounded_up(bytes, COPY_ALIGN) }
    }

    /// Binds the variable so that the item lies in this storage, and gives the item.
    pub(super) fn move_item(&mut self, item: &Item, storage: Value) -> Value {
        let id = item.reduced.variable;
        let back = self.unary(Unary::Negate, item.offset);
        let base = self.offset(storage, back);
        let whole = self.relocated(item.reduced, item.whole, base);
        let whole = self.declare(id, whole);
        self.bind(
            id,
            match self.program.variables[id].object.indirection {
                Indirection::Direct => Binding::Direct(whole),
                _ => Binding::Resolved(whole),
            },
        );
        self.variable(&item.reduced.item)
    }

    /// The item as it would be in this storage.
    pub(super) fn item_at(&mut self, item: &Item, storage: Value) -> Value {
        self.rebinding(|this| this.move_item(item, storage))
    }

    /// Runs a step of a declared reduction on each pair of elements.
    fn take_step(&mut self, step: &Step, changed: Value, other: Value) {
        let ty = self.program.variables[step.changed].object.ty;
        let extents = self.extents(changed);
        self.each_element(Loop::default(), &extents, |this, subscripts| {
            this.scope(|this| {
                for (id, array) in [(step.changed, changed), (step.other, other)] {
                    let element = this.element_variable(array, ty, subscripts);
                    this.bind(id, Binding::Direct(element));
                }
                match &step.action {
                    Action::Assign(target, value) => this.assignment(target, value),
                    Action::Call(call) => this.subroutine_call(call, None),
                }
            });
        });
    }

    /// Gives a copy that has its type's default value the one that a reduction starts from.
    pub(super) fn reset_copy(&mut self, reduced: &Reduced, copy: Value, original: Value) {
        let ty = reduced.item.ty;
        let start = match (&reduced.operation, register(ty)) {
            (Operation::Intrinsic(operation), _) => {
                self.identity(combiner(*operation), carrier(ty))
            }
            (Operation::Declared(declared), _) if let Some(step) = &declared.initialiser => {
                return self.take_step(step, copy, original);
            }
            (_, Some(scalar)) => self.number(scalar, 0.0),
            (_, None) => return,
        };
        self.initialise_with(copy, start, ty);
    }

    pub(super) fn combine_into(&mut self, reduced: &Reduced, total: Value, part: Value) {
        let ty = reduced.item.ty;
        let extents = self.extents(total);
        match &reduced.operation {
            Operation::Declared(declared) => self.take_step(&declared.combiner, total, part),
            Operation::Intrinsic(operation) => {
                self.each_element(Loop::default(), &extents, |this, at| {
                    let addresses = [total, part].map(|array| this.element_variable(array, ty, at));
                    let [a, b] = addresses.map(|address| this.read(address, ty));
                    let combined = this.combine(combiner(*operation), a, b);
                    this.store(addresses[0], combined);
                })
            }
        }
    }

    pub(super) fn start_partial(
        &mut self,
        reduced: &'p Reduced,
        copy_storage: CopyStorage,
    ) -> Partial<'p> {
        let id = reduced.variable;
        let ty = reduced.item.ty;
        let is_pointer = self.program.variables[id].object.indirection == Indirection::Pointer;
        if matches!(reduced.item.kind, ExprKind::Variable(_)) && !is_pointer {
            let original = self.whole_variable(id);
            self.privatise_in(id, FirstValue::Default, copy_storage);
            let copy = self.whole_variable(id);
            self.if_there(reduced, original, |this| this.reset_copy(reduced, copy, original));
            return Partial { reduced, original, copy: None };
        }
        let item = self.reduced_item(reduced);
        let storage = self.reserve_in(copy_storage, item.bytes, COPY_ALIGN as u64);
        let copy = self.move_item(&item, storage);
        self.initialise(copy, ty);
        self.defer_destroy(copy, ty);
        self.reset_copy(reduced, copy, item.original);
        Partial { reduced, original: item.original, copy: Some(copy) }
    }

    /// Skips an optional argument that is absent, or an allocatable that is not allocated.
    fn if_there(&mut self, reduced: &Reduced, original: Value, body: impl FnOnce(&mut Self)) {
        let there = match self.program.variables[reduced.variable].object.indirection {
            Indirection::Direct => self.is_present(reduced.variable),
            _ => self.exists(original),
        };
        self.when(there, body);
    }

    pub(super) fn merge_partials(&mut self, partials: &[Partial], merging: Merging) {
        for &Partial { reduced, original, copy } in partials {
            let copy = copy.unwrap_or_else(|| self.whole_variable(reduced.variable));
            let ty = reduced.item.ty;
            self.if_there(reduced, original, |this| match &reduced.operation {
                _ if merging == Merging::Alone => this.combine_into(reduced, original, copy),
                Operation::Intrinsic(operation) if reduced.item.rank == 0 => {
                    let part = this.read(copy, ty);
                    this.atomically(original, carrier(ty), Ordering::Relaxed, |this, total| {
                        (this.bool(true), this.combine(combiner(*operation), total, part))
                    });
                }
                _ => this.exclusively(|this| this.combine_into(reduced, original, copy)),
            });
        }
    }

    /// Binds the variable to the copy that the current thread has for a taskgroup's reduction.
    pub(super) fn join_reduction(&mut self, reduced: &'p Reduced) {
        let item = self.reduced_item(reduced);
        let address = self.address_of(item.original);
        let storage = self.value(OpenMp::ReductionCopy, &[address], ir::Type::Ptr);
        self.move_item(&item, storage);
    }

    pub(super) fn taskgroup(&mut self, reduced: &[&'p Reduced], body: impl FnOnce(&mut Self)) {
        let grouped = |this: &mut Self| {
            this.scope(|this| {
                this.defer(Cleanup::Op(OpenMp::TaskgroupEnd.into(), Vec::new()));
                body(this);
            });
        };
        self.perform(OpenMp::TaskgroupStart, &[]);
        if reduced.is_empty() {
            return grouped(self);
        }
        self.scope(|this| {
            let items: Vec<Item> =
                reduced.iter().map(|reduction| this.reduced_item(reduction)).collect();
            let (record, offsets, stride) = this.reduction_record(&items);
            this.perform(OpenMp::RegisterReductions, &[record]);
            this.defer(Cleanup::Op(OpenMp::UnregisterReductions.into(), vec![record]));
            let copies = this.load_at(record, record::COPIES, ir::Type::Ptr);
            let threads = this.value(OpenMp::TeamSize, &[], ir::Type::I32);
            let threads = this.convert(threads, ir::Type::I64);
            let each_copy = |this: &mut Self, visit: fn(&mut Self, &Item, Value)| {
                this.repeat(threads, |this, thread| {
                    let start = this.index(copies, thread, stride);
                    for (item, &offset) in items.iter().zip(&offsets) {
                        let storage = this.offset(start, offset);
                        let copy = this.item_at(item, storage);
                        visit(this, item, copy);
                    }
                });
            };
            each_copy(this, |this, item, copy| {
                this.initialise(copy, item.reduced.item.ty);
                this.reset_copy(item.reduced, copy, item.original);
            });
            grouped(this);
            each_copy(this, |this, item, copy| {
                this.combine_into(item.reduced, item.original, copy);
                this.destroy(copy, item.reduced.item.ty);
            });
        });
    }

    /// Also gives the offset of each item among one thread's copies, and the size of those.
    fn reduction_record(&mut self, items: &[Item]) -> (Value, Vec<Value>, Value) {
        let count = items.len() as u64;
        let record = self.alloca(record::ITEMS + count * record::ITEM_SIZE, 8);
        let mut offsets = Vec::new();
        let mut bytes = self.i64(0);
        for (item, position) in items.iter().zip(0..) {
            let at = record::ITEMS + position * record::ITEM_SIZE;
            let address = self.address_of(item.original);
            self.store_at(record, at, address);
            self.store_at(record, at + 8, bytes);
            offsets.push(bytes);
            bytes = self.add(bytes, item.bytes);
        }
        let bytes = self.at_least(bytes, 1);
        let bytes = self.rounded_up(bytes, THREAD_ALIGN);
        let words = [
            (record::COUNT, self.bytes(count)),
            (record::BYTES_PER_THREAD, bytes),
            (record::COPIES, self.i64(THREAD_ALIGN)),
            (record::ALLOCATOR, self.i64(-1)),
            (record::NEXT, self.i64(0)),
        ];
        words.into_iter().for_each(|(at, word)| self.store_at(record, at, word));
        (record, offsets, bytes)
    }
}
