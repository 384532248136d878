//! The intrinsic procedures of CUDA Fortran's device code.

use crate::context::Lowerer;
use crate::context::types::carrier;
use ferrotran_ir::{
    self as ir, Access, AtomicUpdate, Binary, Build, Collective, Coordinate, Gpu, Low, Ordering,
    Predicate, Unary, Value,
};
use ferrotran_sema::program::{Expr, Intrinsic, Type};

impl Lowerer<'_, '_> {
    pub fn device_subroutine(&mut self, intrinsic: Intrinsic, mask: Option<&Expr>) {
        let op: ir::OpKind = match (intrinsic, mask) {
            (Intrinsic::SyncWarp, Some(mask)) => {
                let mask = self.evaluate(mask);
                self.among_lanes(Collective::Wait, mask, mask);
                return;
            }
            (Intrinsic::ThreadFence, _) => Low::Fence(Ordering::Sequential).into(),
            (Intrinsic::SystemFence, _) => Gpu::SystemFence.into(),
            _ => Gpu::Barrier.into(),
        };
        self.op(op, &[], &[]);
    }

    pub fn device_function(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[&Expr],
        ty: Type,
    ) -> Value {
        use Intrinsic::*;
        if intrinsic.is_atomic() {
            return self.atomic_function(intrinsic, arguments, carrier(ty));
        } else if intrinsic == LoadAfresh {
            let address = self.variable(arguments[0]);
            let access = Access { volatile: true, ..Access::default() };
            return self.value(Low::Load(access), &[address], carrier(ty));
        }
        let values: Vec<Value> = arguments.iter().map(|argument| self.evaluate(argument)).collect();
        match (intrinsic, &values[..]) {
            (ThreadIndex, &[axis]) => self.coordinate(Coordinate::Thread, axis),
            (BlockIndex, &[axis]) => self.coordinate(Coordinate::Block, axis),
            (BlockSize, &[axis]) => self.coordinate(Coordinate::Threads, axis),
            (GridSize, &[axis]) => self.coordinate(Coordinate::Blocks, axis),
            (Clock, _) => {
                let cycles = self.value(Gpu::Clock, &[], ir::Type::I64);
                self.convert(cycles, carrier(ty))
            }
            (ActiveMask, _) => {
                let all = self.i32(-1);
                self.among_lanes(Collective::Active, all, all)
            }
            (MatchAny, &[mask, value]) => {
                let words = self.words_of(value);
                words.into_iter().fold(mask, |so_far, word| {
                    let matching = self.among_lanes(Collective::Match, mask, word);
                    self.and(so_far, matching)
                })
            }
            (_, &[mask, value, lane, width]) => self.shuffle(intrinsic, [mask, value, lane, width]),
            (_, &[mask, condition]) => self.vote(intrinsic, Some(mask), condition, ty),
            (_, &[condition]) => self.vote(intrinsic, None, condition, ty),
            _ => unreachable!("sema has counted the arguments of {intrinsic:?}"),
        }
    }

    fn coordinate(&mut self, coordinate: Coordinate, axis: Value) -> Value {
        self.value(Gpu::Coordinate(coordinate), &[axis], ir::Type::I32)
    }

    /// For those that take no lane or width.
    fn among_lanes(&mut self, collective: Collective, mask: Value, word: Value) -> Value {
        let unused = self.i32(0);
        self.value(Gpu::Warp(collective), &[mask, word, unused, unused], ir::Type::I32)
    }

    /// Among the lanes of a mask, or else in the block.
    fn vote(
        &mut self,
        intrinsic: Intrinsic,
        mask: Option<Value>,
        condition: Value,
        ty: Type,
    ) -> Value {
        use Intrinsic::{SyncAll, SyncAny, VoteAll, VoteAny};
        let counts_dissent = matches!(intrinsic, SyncAll | VoteAll);
        let vote =
            if counts_dissent { self.is_zero(condition) } else { self.is_nonzero(condition) };
        let votes = match mask {
            Some(mask) => {
                let word = self.convert_unsigned(vote, ir::Type::I32);
                self.among_lanes(Collective::Ballot, mask, word)
            }
            None => self.value(Gpu::Count, &[vote], ir::Type::I32),
        };
        let holds = match intrinsic {
            SyncAll | VoteAll => self.is_zero(votes),
            SyncAny | VoteAny => self.is_nonzero(votes),
            _ => return votes,
        };
        self.convert_unsigned(holds, carrier(ty))
    }

    /// The bits of a number of 4 or 8 bytes, as i32 values from the lowest.
    fn words_of(&mut self, value: Value) -> Vec<Value> {
        if self.ty(value).size() == ir::Type::I32.size() {
            return vec![self.bitcast(value, ir::Type::I32)];
        }
        let bits = self.bitcast(value, ir::Type::I64);
        let high = self.binary_with(Binary::ShiftRight, bits, 32);
        [bits, high].map(|half| self.convert_unsigned(half, ir::Type::I32)).into()
    }

    fn shuffle(&mut self, intrinsic: Intrinsic, [mask, value, lane, width]: [Value; 4]) -> Value {
        let shuffle = Gpu::Warp(match intrinsic {
            Intrinsic::ShuffleUp => Collective::ShuffleUp,
            Intrinsic::ShuffleDown => Collective::ShuffleDown,
            Intrinsic::ShuffleXor => Collective::ShuffleXor,
            _ => Collective::Shuffle,
        });
        let mut words = self.words_of(value);
        for word in &mut words {
            *word = self.value(shuffle.clone(), &[mask, *word, lane, width], ir::Type::I32);
        }
        let bits = match words[..] {
            [low, high] => {
                let [low, high] =
                    [low, high].map(|half| self.convert_unsigned(half, ir::Type::I64));
                let high = self.binary_with(Binary::ShiftLeft, high, 32);
                self.or(low, high)
            }
            _ => words[0],
        };
        self.bitcast(bits, self.ty(value))
    }

    fn atomic_function(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[&Expr],
        ty: ir::Type,
    ) -> Value {
        use Intrinsic::*;
        let ordering = Ordering::Relaxed;
        let address = self.variable(arguments[0]);
        let mut operand = self.evaluate(arguments[1]);
        let update = match intrinsic {
            AtomicAdd => AtomicUpdate::Add,
            AtomicSubtract => {
                operand = self.unary(Unary::Negate, operand);
                AtomicUpdate::Add
            }
            AtomicMax if ty.is_integer() => AtomicUpdate::Max,
            AtomicMin if ty.is_integer() => AtomicUpdate::Min,
            AtomicAnd => AtomicUpdate::And,
            AtomicOr => AtomicUpdate::Or,
            AtomicXor => AtomicUpdate::Xor,
            AtomicExchange => AtomicUpdate::Exchange,
            AtomicCompareExchange => {
                let word = ir::Type::integer(ty.size()).expect("sema has checked the kind");
                let new = self.evaluate(arguments[2]);
                let operands = [address, self.bitcast(operand, word), self.bitcast(new, word)];
                // Programs make locks of it, and read what the lock guards with no fence.
                let swap = self.op(
                    Low::CompareExchange(Ordering::Acquire),
                    &operands,
                    &[word, ir::Type::I1],
                );
                let old = self.function()[swap].result();
                return self.bitcast(old, ty);
            }
            _ => {
                return self.atomically(address, ty, ordering, |this, old| {
                    this.updated(intrinsic, old, operand)
                });
            }
        };
        self.value(Low::Atomic(ir::Atomic { update, ordering }), &[address, operand], ty)
    }

    /// Whether an update that has no instruction changes this value, and to what.
    fn updated(&mut self, intrinsic: Intrinsic, old: Value, operand: Value) -> (Value, Value) {
        match intrinsic {
            Intrinsic::AtomicMax => (self.compare(Predicate::Less, old, operand), operand),
            Intrinsic::AtomicMin => (self.compare(Predicate::Greater, old, operand), operand),
            Intrinsic::AtomicIncrement => {
                let is_below = self.compare(Predicate::UnsignedLess, old, operand);
                let next = self.binary_with(Binary::WrappingAdd, old, 1);
                let zero = self.like(old, 0.0);
                (self.bool(true), self.select(is_below, next, zero))
            }
            _ => {
                // Zero wraps round to the largest number, which is above every limit.
                let next = self.binary_with(Binary::WrappingSub, old, 1);
                let is_within = self.compare(Predicate::UnsignedLess, next, operand);
                (self.bool(true), self.select(is_within, next, operand))
            }
        }
    }
}
