//! The host computes once what is the same for all threads of a kernel, and addresses take the
//! form that costs a thread least: a base, a multiple of each varying subscript, and a constant.

use super::kernel::passed_by_value;
use super::scalars;
use crate::analysis::affine::Affine;
use crate::analysis::equality::Computation;
use crate::analysis::invariance::Varying;
use crate::analysis::touches::is_stack_storage;
use ferrotran_ir::{
    Binary, Block, Build, Builder, Dominators, Function, Low, Math, Op, OpKind, OpView, Range,
    Region, Role, Type, Value,
};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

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
            || source
                .is_some_and(|op| op.operands().any(|it| follows(function, it, index, depth - 1)))
    }
    let weight = |op: Op| {
        let (OpView::Load { address, .. } | OpView::Store { address, .. }) = function[op].view()
        else {
            return 0;
        };
        let addresses =
            std::iter::successors(Some(address), |&address| function.producer(address)?.base());
        let mut steps = addresses.filter_map(|address| match function.source(address) {
            OpView::Index { index, .. } => Some(index),
            _ => None,
        });
        match steps.next() {
            Some(first) if follows(function, first, index, 8) => {
                WEIGHT_OF_RANK.pow(steps.count().min(3) as u32)
            }
            _ => 0,
        }
    };
    function.walk(region).into_iter().map(weight).sum()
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
    varying: Varying,
    written: indexmap::IndexSet<Value>,
    /// For each index with a constant step: the count of steps taken, the start and the step.
    counters: FxHashMap<Value, (Value, Value, i64)>,
    hoisted: FxHashMap<Computation, Value>,
    /// The whole strides that the first address of each kind has taken into its base.
    anchors: FxHashMap<(Value, Vec<Step>), IndexMap<Value, i64>>,
}

/// The builder stands before the kernel's loop.
pub fn simplify(b: &mut Builder, kernel: Op) {
    let (body, outside) = (b.function[kernel].body(), b.block);
    let written = scalars::written(&b.function, &b.function.walk(body));
    let (counters, hoisted, anchors) = Default::default();
    let mut this = Simplifier {
        outside,
        inside: outside,
        unconditional: unconditional_blocks(&b.function, body),
        varying: Varying::defined_in(&b.function, body),
        written,
        counters,
        hoisted,
        anchors,
        b,
    };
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
                    Some(value) => _ = replaced.insert(self.b.function[op].result(), value),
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
        let key = Computation { kind: kind.clone(), operands: operands.into(), ty };
        self.b.block = self.outside;
        let value = *self.hoisted.entry(key).or_insert_with(|| self.b.value(kind, operands, ty));
        self.b.block = self.inside;
        value
    }

    /// A kernel has its own copies of constants and of stack storage.
    fn is_device_address(&self, address: Value) -> bool {
        let root = self.b.function.storage(address);
        !self.b.function.is_floating(root) && !is_stack_storage(&self.b.function, root)
    }

    /// Takes what cannot fail, and gives the same bits on the host.
    fn hoist(&mut self, op: Op) -> Option<Value> {
        let function = &self.b.function;
        let data = function[op].clone();
        let (OpKind::Low(low), &[result]) = (&data.kind, &data.results[..]) else { return None };
        let ty = function[result].ty;
        let takes_floats = data.operands().take(1).any(|operand| function[operand].ty.is_float());
        let can_move = match (low, data.view()) {
            // Under a condition, it might raise an exception that the program avoids.
            (Low::Binary(_) | Low::Math(_) | Low::Convert, _)
                if takes_floats && !self.unconditional.contains(&self.inside) =>
            {
                false
            }
            (_, OpView::Load { address, .. }) => {
                passed_by_value(function, address) == Some(ty) && !self.written.contains(&address)
            }
            (
                Low::Binary(Binary::Div | Binary::Rem | Binary::UnsignedDiv | Binary::UnsignedRem),
                OpView::Binary { right: divisor, .. },
            ) if ty.is_integer() => function.as_constant(divisor).is_some_and(|it| it > 0),
            (Low::Math(math), _) => *math == Math::Sqrt && ty.is_float(),
            (Low::Select, _) => ty != Type::Ptr,
            (Low::Binary(_) | Low::Unary(_) | Low::Convert | Low::ZeroExtend, _) => true,
            (Low::Compare(_) | Low::RealPart | Low::ImaginaryPart, _) => true,
            _ => false,
        };
        let is_kernels_address = |operand: Value| {
            function[operand].ty == Type::Ptr
                && !matches!(low, Low::Load(_))
                && !self.is_device_address(operand)
        };
        if !can_move
            || !self.varying.has_fixed_inputs(&data)
            || data.operands().any(is_kernels_address)
        {
            return None;
        }
        let operands: Vec<Value> = data.operands().collect();
        Some(self.on_host(data.kind.clone(), &operands, ty))
    }

    /// With indices from 0, what the first iteration adds to an address moves to the host.
    fn count_from_zero(&mut self, kernel: Op) {
        let body = self.b.function[kernel].body();
        let entry = self.b.function.entry(body);
        let mut ranges = self.b.function[kernel].ranges();
        let rest = std::mem::take(&mut self.b.function[entry].ops);
        let mut replaced = FxHashMap::default();
        (self.inside, self.b.block) = (entry, entry);
        for (position, range) in ranges.clone().into_iter().enumerate() {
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
            for &op in &self.b.function[entry].ops {
                self.varying.insert(self.b.function[op].result());
            }
            replaced.insert(counter, index);
            ranges[position] = Range { start: self.b.i64(0), step: self.b.i64(1), ..range };
        }
        self.b.function[kernel].set_ranges(&ranges);
        let own = std::mem::replace(&mut self.b.function[entry].ops, rest);
        for op in self.b.function.walk(body) {
            self.b.function[op]
                .uses_mut()
                .for_each(|it| *it = replaced.get(it).copied().unwrap_or(*it));
        }
        self.b.function[entry].ops.splice(..0, own);
    }

    /// An integer as a sum, in which the kernel's indices are counted from 0.
    fn sum_of(&self, value: Value) -> Option<Affine> {
        let function = &self.b.function;
        let opens = |part: Value| self.varying.contains(part) && !self.counters.contains_key(&part);
        let Affine { terms, constant } = Affine::of(function, value, 8, &opens)?;
        let mut sum = Affine { constant, ..Affine::default() };
        for (term, factor) in terms {
            let mut add = |part, factor| sum.add(function, part, factor, 0, &opens);
            match self.counters.get(&term) {
                Some(&(counter, start, step)) => {
                    add(counter, factor.checked_mul(step)?)?;
                    add(start, factor)?;
                }
                None => add(term, factor)?,
            }
        }
        Some(sum)
    }

    fn rebuild_address(&mut self, op: Op) -> Option<Value> {
        let data = &self.b.function[op];
        if !matches!(
            data.kind,
            OpKind::Low(Low::Load(_) | Low::Store(_) | Low::Atomic(_) | Low::Copy(_))
        ) {
            return None;
        }
        let addresses: Vec<(Value, Role)> =
            data.roles().filter(|(_, role)| matches!(role, Role::Address | Role::Source)).collect();
        for (address, role) in addresses {
            let address = self.address(address).unwrap_or(address);
            self.b.function[op].set(role, address);
        }
        None
    }

    fn address(&mut self, mut base: Value) -> Option<Value> {
        let (mut parts, one) = (Vec::new(), self.b.i64(1));
        while self.varying.contains(base) {
            let (next, count, stride, likely) = match self.b.function.source(base) {
                OpView::Offset { base, bytes } => (base, bytes, one, 0),
                OpView::Index { base, index, stride, likely_stride } => {
                    (base, index, stride, likely_stride)
                }
                _ => break,
            };
            parts.push((self.sum_of(count)?, stride, likely));
            base = next;
        }
        if self.varying.contains(base)
            || !self.is_device_address(base)
            || parts.iter().any(|&(_, stride, _)| self.varying.contains(stride))
        {
            return None;
        }
        let (mut steps, mut whole_strides, mut bytes) =
            (Vec::new(), IndexMap::<Value, i64>::new(), 0_i64);
        for (sum, stride, likely) in parts.into_iter().rev() {
            for (term, factor) in sum.terms.into_iter().filter(|it| it.1 != 0) {
                if self.varying.contains(term) {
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
