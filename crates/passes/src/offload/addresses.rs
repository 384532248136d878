//! The host computes once what is the same for all threads of a kernel, and addresses take the
//! form that costs a thread least: a base, a multiple of each varying subscript, and a constant.

use super::kernel::passed_by_value;
use super::scalars;
use crate::origin::derives_address;
use crate::touches::{is_stack_storage, storage};
use ferrotran_ir::{
    Binary, Block, Build, Builder, Dominators, Function, Low, Math, Op, OpData, OpKind, Range,
    Region, Type, Value,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// A smaller constant fits in an instruction. Leaving it out of a base keeps that aligned.
const MAX_DISPLACEMENT: i64 = 1 << 22;

/// How much it counts that an access has one more subscript. An array of higher rank is usually
/// far larger, and the small ones stay in the cache however they are read.
const WEIGHT_OF_RANK: usize = 16;

/// The weight of the loads and stores in a region that step to the next element when `index` does.
pub fn adjacent_accesses(function: &Function, region: Region, index: Value) -> usize {
    fn follows(function: &Function, value: Value, index: Value, depth: u32) -> bool {
        let passes_on = |kind: &OpKind| {
            matches!(
                kind,
                OpKind::Low(
                    Low::Convert | Low::ZeroExtend | Low::Binary(Binary::Add | Binary::Sub)
                )
            )
        };
        let source = function.producer(value).filter(|op| depth > 0 && passes_on(&op.kind));
        value == index
            || source.is_some_and(|op| {
                op.operands.iter().any(|&it| follows(function, it, index, depth - 1))
            })
    }
    let weight = |op: Op| {
        let OpKind::Low(Low::Load(_) | Low::Store(_)) = function[op].kind else { return 0 };
        let source =
            |op: &&OpData| function.producer(op.operands[0]).filter(|it| derives_address(&it.kind));
        let last =
            function.producer(function[op].operands[0]).filter(|it| derives_address(&it.kind));
        let mut steps = std::iter::successors(last, source)
            .filter(|op| matches!(op.kind, OpKind::Low(Low::Index(_))));
        match steps.next() {
            Some(first) if follows(function, first.operands[1], index, 8) => {
                WEIGHT_OF_RANK.pow(steps.count().min(3) as u32)
            }
            _ => 0,
        }
    };
    function.walk(region).into_iter().map(weight).sum()
}

/// A sum of integers, each with its factor, and a constant. It cannot overflow, as its source could not.
#[derive(Clone, Default)]
struct Sum {
    terms: IndexMap<Value, i64>,
    constant: i64,
}

/// A varying integer with its factor, and the stride that it is multiplied by.
type Step = (Value, i64, Value, u64);

struct Simplifier<'b> {
    b: &'b mut Builder,
    /// Where the host computes, and where the thread does.
    outside: Block,
    inside: Block,
    /// The blocks that every iteration runs.
    unconditional: Vec<Block>,
    varying: FxHashSet<Value>,
    written: indexmap::IndexSet<Value>,
    /// For each index with a constant step: the count of steps taken, the start and the step.
    counters: FxHashMap<Value, (Value, Value, i64)>,
    hoisted: FxHashMap<(String, Vec<Value>), Value>,
    /// The whole strides that the first address of each kind has taken into its base.
    anchors: FxHashMap<(Value, Vec<Step>), IndexMap<Value, i64>>,
}

/// The builder stands before the kernel's loop.
pub fn simplify(b: &mut Builder, kernel: Op) {
    let (body, outside) = (b.function[kernel].regions[0], b.block);
    let written = scalars::written(&b.function, &b.function.walk(body));
    let (counters, hoisted, anchors) = Default::default();
    let mut this = Simplifier {
        outside,
        inside: outside,
        unconditional: unconditional_blocks(&b.function, body),
        varying: FxHashSet::default(),
        written,
        counters,
        hoisted,
        anchors,
        b,
    };
    this.varying = this.b.function.defined_in(body);
    this.each_op(body, Simplifier::hoist);
    this.count_from_zero(kernel);
    this.each_op(body, Simplifier::rebuild_address);
    b.block = outside;
}

fn unconditional_blocks(function: &Function, body: Region) -> Vec<Block> {
    let flow = Dominators::new(function, body);
    let ends = flow.order.iter().copied().filter(|&block| function.successors(block).is_empty());
    let ends: Vec<Block> = ends.collect();
    flow.order
        .iter()
        .copied()
        .filter(|&block| ends.iter().all(|&end| flow.dominates(block, end)))
        .collect()
}

impl Simplifier<'_> {
    /// `visit` may build before the op, and gives what replaces its result.
    fn each_op(&mut self, region: Region, visit: fn(&mut Self, Op) -> Option<Value>) {
        let mut replaced: FxHashMap<Value, Value> = FxHashMap::default();
        self.each_op_in(region, visit, &mut replaced);
    }

    fn each_op_in(
        &mut self,
        region: Region,
        visit: fn(&mut Self, Op) -> Option<Value>,
        replaced: &mut FxHashMap<Value, Value>,
    ) {
        for block in ferrotran_ir::reverse_postorder(&self.b.function, region) {
            for op in std::mem::take(&mut self.b.function[block].ops) {
                self.b.function[op]
                    .uses_mut()
                    .for_each(|it| *it = replaced.get(it).copied().unwrap_or(*it));
                (self.inside, self.b.block, self.b.location) =
                    (block, block, self.b.function[op].location);
                match visit(self, op) {
                    Some(value) => _ = replaced.insert(self.b.function[op].results[0], value),
                    None => self.b.function[block].ops.push(op),
                }
                for inner in self.b.function[op].regions.clone() {
                    self.each_op_in(inner, visit, replaced);
                }
            }
        }
    }

    fn on_host(&mut self, kind: impl Into<OpKind>, operands: &[Value], ty: Type) -> Value {
        let kind = kind.into();
        let key = (format!("{kind} {ty}"), operands.to_vec());
        self.b.block = self.outside;
        let value = *self.hoisted.entry(key).or_insert_with(|| self.b.value(kind, operands, ty));
        self.b.block = self.inside;
        value
    }

    /// A kernel has its own copies of constants and of stack storage.
    fn is_device_address(&self, address: Value) -> bool {
        let root = storage(&self.b.function, address);
        !self.b.function.is_floating(root) && !is_stack_storage(&self.b.function, root)
    }

    /// Takes what cannot fail, and gives the same bits on the host.
    fn hoist(&mut self, op: Op) -> Option<Value> {
        let function = &self.b.function;
        let data = function[op].clone();
        let (OpKind::Low(low), &[result]) = (&data.kind, &data.results[..]) else { return None };
        let ty = function[result].ty;
        let can_move = match low {
            // Under a condition, it might raise an exception that the program avoids.
            Low::Binary(_) | Low::Math(_) | Low::Convert
                if !self.unconditional.contains(&self.inside)
                    && function[data.operands[0]].ty.is_float() =>
            {
                false
            }
            Low::Load(_) => {
                passed_by_value(function, data.operands[0]) == Some(ty)
                    && !self.written.contains(&data.operands[0])
            }
            Low::Binary(Binary::Div | Binary::Rem | Binary::UnsignedDiv | Binary::UnsignedRem)
                if ty.is_integer() =>
            {
                function.as_constant(data.operands[1]).is_some_and(|divisor| divisor > 0)
            }
            Low::Math(math) => *math == Math::Sqrt && ty.is_float(),
            Low::Offset | Low::Index(_) | Low::Select if ty == Type::Ptr => false,
            Low::Binary(_)
            | Low::Unary(_)
            | Low::Convert
            | Low::ZeroExtend
            | Low::Compare(_)
            | Low::Select => true,
            Low::RealPart | Low::ImaginaryPart => true,
            _ => false,
        };
        let is_local = |it: &Value| {
            self.varying.contains(it)
                || function[*it].ty == Type::Ptr
                    && !matches!(low, Low::Load(_))
                    && !self.is_device_address(*it)
        };
        (can_move && !data.operands.iter().any(is_local))
            .then(|| self.on_host(data.kind.clone(), &data.operands, ty))
    }

    /// With indices from 0, what the first iteration adds to an address moves to the host.
    fn count_from_zero(&mut self, kernel: Op) {
        let body = self.b.function[kernel].regions[0];
        let (entry, operands) =
            (self.b.function.entry(body), self.b.function[kernel].operands.clone());
        let rest = std::mem::take(&mut self.b.function[entry].ops);
        let mut replaced = FxHashMap::default();
        (self.inside, self.b.block) = (entry, entry);
        for (position, range) in Range::decode(&operands).into_iter().enumerate() {
            let Some(step) = self.b.known(range.step).and_then(|step| i64::try_from(step).ok())
            else {
                continue;
            };
            let (counter, ty) =
                (self.b.function[entry].parameters[position], self.b.ty(range.start));
            if ty.size() > 8 || (ty, self.b.known(range.start), step) == (Type::I64, Some(0), 1) {
                continue;
            }
            self.b.function[counter].ty = Type::I64;
            let index = self.b.index_at(range, counter);
            self.counters.insert(index, (counter, range.start, step));
            self.varying.extend(
                self.b.function[entry].ops.iter().map(|&op| self.b.function[op].results[0]),
            );
            replaced.insert(counter, index);
            let plain = [self.b.i64(0), self.b.i64(1)];
            self.b.function[kernel].operands[3 * position..][..2].copy_from_slice(&plain);
        }
        let own = std::mem::replace(&mut self.b.function[entry].ops, rest);
        for op in self.b.function.walk(body) {
            self.b.function[op]
                .uses_mut()
                .for_each(|it| *it = replaced.get(it).copied().unwrap_or(*it));
        }
        self.b.function[entry].ops.splice(..0, own);
    }

    fn add_to(&self, sum: &mut Sum, value: Value, factor: i64, depth: u32) -> Option<()> {
        let function = &self.b.function;
        if let Some(constant) = function.as_constant(value) {
            sum.constant =
                sum.constant.checked_add(i64::try_from(constant).ok()?.checked_mul(factor)?)?;
            return Some(());
        }
        if let Some(&(counter, start, step)) = self.counters.get(&value) {
            *sum.terms.entry(counter).or_default() += factor.checked_mul(step)?;
            return self.add_to(sum, start, factor, depth);
        }
        let source =
            function.producer(value).filter(|_| depth > 0 && self.varying.contains(&value));
        let mut add =
            |value, factor: Option<i64>| self.add_to(sum, value, factor?, depth.saturating_sub(1));
        match source.map(|op| (&op.kind, &op.operands[..])) {
            Some((OpKind::Low(Low::Binary(Binary::Add)), &[x, y])) => {
                add(x, Some(factor)).and(add(y, Some(factor)))
            }
            Some((OpKind::Low(Low::Binary(Binary::Sub)), &[x, y])) => {
                add(x, Some(factor)).and(add(y, factor.checked_neg()))
            }
            Some((OpKind::Low(Low::Binary(Binary::Mul)), &[x, y]))
                if let Some(by) = function.as_constant(y) =>
            {
                add(x, i64::try_from(by).ok()?.checked_mul(factor))
            }
            Some((OpKind::Low(Low::Convert), &[x]))
                if function[x].ty.is_integer()
                    && function[x].ty.size() < function[value].ty.size() =>
            {
                add(x, Some(factor))
            }
            _ => {
                *sum.terms.entry(value).or_default() += factor;
                Some(())
            }
        }
    }

    fn rebuild_address(&mut self, op: Op) -> Option<Value> {
        let count = match self.b.function[op].kind {
            OpKind::Low(Low::Load(_) | Low::Store(_) | Low::Atomic(_)) => 1,
            OpKind::Low(Low::Copy(_)) => 2,
            _ => 0,
        };
        for position in 0..count {
            let address = self.b.function[op].operands[position];
            self.b.function[op].operands[position] = self.address(address).unwrap_or(address);
        }
        None
    }

    fn address(&mut self, mut base: Value) -> Option<Value> {
        let (mut parts, one) = (Vec::new(), self.b.i64(1));
        while let Some(op) = self
            .b
            .function
            .producer(base)
            .filter(|op| self.varying.contains(&base) && derives_address(&op.kind))
        {
            let (mut sum, stride) = (Sum::default(), op.operands.get(2).copied().unwrap_or(one));
            self.add_to(&mut sum, op.operands[1], 1, 8)?;
            parts.push((
                sum,
                stride,
                if let OpKind::Low(Low::Index(likely)) = op.kind { likely } else { 0 },
            ));
            base = op.operands[0];
        }
        if self.varying.contains(&base)
            || !self.is_device_address(base)
            || parts.iter().any(|it| self.varying.contains(&it.1))
        {
            return None;
        }
        let (mut steps, mut whole_strides, mut bytes) =
            (Vec::new(), IndexMap::<Value, i64>::new(), 0_i64);
        for (sum, stride, likely) in parts.into_iter().rev() {
            for (term, factor) in sum.terms.into_iter().filter(|it| it.1 != 0) {
                if self.varying.contains(&term) {
                    steps.push((term, factor, stride, likely));
                } else {
                    let (wide, stride) = (
                        self.on_host(Low::Convert, &[term], Type::I64),
                        self.scaled(stride, factor),
                    );
                    base = self.on_host(Low::Index(0), &[base, wide, stride], Type::Ptr);
                }
            }
            match self.b.known(stride) {
                Some(stride) => {
                    bytes = bytes.checked_add(sum.constant.checked_mul(stride as i64)?)?
                }
                None => *whole_strides.entry(stride).or_default() += sum.constant,
            }
        }
        whole_strides.insert(one, bytes - bytes % MAX_DISPLACEMENT);
        let anchor = self
            .anchors
            .entry((base, steps.clone()))
            .or_insert_with(|| whole_strides.clone())
            .clone();
        for (&stride, &count) in &anchor {
            let distance = self.scaled(stride, count);
            base = self.on_host(Low::Offset, &[base, distance], Type::Ptr);
            *whole_strides.entry(stride).or_default() -= count;
        }
        for (term, factor, stride, likely) in steps {
            let (wide, stride) = (self.b.convert(term, Type::I64), self.scaled(stride, factor));
            base = self.b.value(
                Low::Index(if factor == 1 { likely } else { 0 }),
                &[base, wide, stride],
                Type::Ptr,
            );
        }
        // The constant comes last, where an instruction has room for it.
        let bytes = whole_strides.shift_remove(&one).unwrap_or(0) + bytes % MAX_DISPLACEMENT;
        for (stride, count) in whole_strides.into_iter().chain([(one, bytes)]) {
            let distance = self.scaled(stride, count);
            base = self.b.offset(base, distance);
        }
        Some(base)
    }

    fn scaled(&mut self, stride: Value, factor: i64) -> Value {
        let factor = self.b.i64(factor);
        self.on_host(Low::Binary(Binary::Mul), &[stride, factor], Type::I64)
    }
}
