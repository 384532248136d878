//! The [`Build`] trait: one short method for each common op.

use super::{Builder, Dimension, Range, Selection};
use crate::{
    Access, Array, Axis, Binary, Block, CallKind, Combiner, Descriptor, Field, Function, Loop, Low,
    Math, Op, OpKind, Predicate, Region, Slot, Structured, Symbol, Target, Transfer, Type, Unary,
    Value, Values,
};

macro_rules! binary_shorthands {
    ($($name:ident $op:ident,)*) => {$(
        fn $name(&mut self, a: Value, b: Value) -> Value {
            self.binary(Binary::$op, a, b)
        }
    )*};
}

/// The ways to build. It is a trait so that the closures which fill regions get the whole of
/// whatever owns the [`Builder`].
pub trait Build: Sized {
    fn builder(&mut self) -> &mut Builder;
    fn function(&self) -> &Function;

    fn ty(&self, value: Value) -> Type {
        self.function()[value].ty
    }

    fn known(&self, value: Value) -> Option<i128> {
        self.function().as_constant(value)
    }

    /// Appends an op without folding it.
    fn op(&mut self, kind: impl Into<OpKind>, operands: &[Value], results: &[Type]) -> Op {
        let Builder { function, block, location } = self.builder();
        let op = function.add_op(kind.into(), operands, results, *location);
        function[*block].ops.push(op);
        op
    }

    /// Appends an op with one result, unless it folds.
    fn value(&mut self, kind: impl Into<OpKind>, operands: &[Value], ty: Type) -> Value {
        let kind = kind.into();
        self.builder().fold(&kind, operands, ty).unwrap_or_else(|| {
            let op = self.op(kind, operands, &[ty]);
            self.function()[op].results[0]
        })
    }

    // Constants.

    fn int(&mut self, ty: Type, value: i128) -> Value {
        self.builder().function.constant(ty, value)
    }

    fn i64(&mut self, value: i64) -> Value {
        self.int(Type::I64, value.into())
    }

    fn i32(&mut self, value: i32) -> Value {
        self.int(Type::I32, value.into())
    }

    fn bytes(&mut self, size: u64) -> Value {
        self.int(Type::I64, size.into())
    }

    fn bool(&mut self, value: bool) -> Value {
        self.int(Type::I1, value.into())
    }

    fn null(&mut self) -> Value {
        self.int(Type::Ptr, 0)
    }

    /// A number of any scalar type.
    fn number(&mut self, ty: Type, value: f64) -> Value {
        match ty {
            Type::Float(format) => self.int(ty, format.encode(value) as i128),
            Type::Complex(format) => {
                let parts = [value, 0.0].map(|part| self.number(Type::Float(format), part));
                self.complex(parts[0], parts[1])
            }
            _ => self.int(ty, value as i128),
        }
    }

    /// A number of the same type as `model`.
    fn like(&mut self, model: Value, value: f64) -> Value {
        self.number(self.ty(model), value)
    }

    fn symbol(&mut self, symbol: impl Into<Symbol>) -> Value {
        self.builder().function.symbol(symbol.into())
    }

    // Arithmetic.

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.value(Low::Binary(op), &[a, b], self.ty(a))
    }

    binary_shorthands! { add Add, sub Sub, mul Mul, div Div, rem Rem, min Min, max Max, and And, or Or, xor Xor, }

    /// With a small constant as the second operand.
    fn binary_with(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = if self.ty(a).is_float() {
            self.like(a, b as f64)
        } else {
            self.int(self.ty(a), b.into())
        };
        self.binary(op, a, b)
    }

    fn plus(&mut self, a: Value, b: i64) -> Value {
        self.binary_with(Binary::Add, a, b)
    }

    fn times(&mut self, a: Value, b: i64) -> Value {
        self.binary_with(Binary::Mul, a, b)
    }

    fn at_least(&mut self, a: Value, b: i64) -> Value {
        self.binary_with(Binary::Max, a, b)
    }

    /// Inverts every bit.
    fn not(&mut self, a: Value) -> Value {
        self.binary_with(Binary::Xor, a, -1)
    }

    fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.value(Low::Unary(op), &[a], self.ty(a))
    }

    fn math(&mut self, function: Math, arguments: &[Value]) -> Value {
        let model = arguments[usize::from(matches!(function, Math::Jn | Math::Yn))];
        if self.ty(model) != Type::F16 {
            return self.value(Low::Math(function), arguments, self.ty(model));
        } else if let (Math::NextAfter, &[x, toward]) = (function, arguments) {
            return self.next_half(x, toward);
        }
        // No library computes in half precision.
        let widen =
            |&it: &Value| if self.ty(it) == Type::F16 { self.convert(it, Type::F32) } else { it };
        let arguments: Vec<Value> = arguments.iter().map(widen).collect();
        let result = self.value(Low::Math(function), &arguments, Type::F32);
        self.convert(result, Type::F16)
    }

    /// Floats of one sign are in the order of their bits.
    fn next_half(&mut self, x: Value, toward: Value) -> Value {
        let (is_zero, signed_zero) = (self.is_zero(x), self.math(Math::CopySign, &[x, toward]));
        let start = self.select(is_zero, signed_zero, x);
        let bits = self.bitcast(start, Type::I16);
        let (rises, is_negative) =
            (self.compare(Predicate::Less, x, toward), self.compare_with(Predicate::Less, bits, 0));
        let (grows, up, down) =
            (self.xor(rises, is_negative), self.plus(bits, 1), self.plus(bits, -1));
        let next = self.select(grows, up, down);
        let (next, falls) =
            (self.bitcast(next, Type::F16), self.compare(Predicate::Greater, x, toward));
        let moves = self.or(rises, falls);
        self.select(moves, next, x)
    }

    fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.value(Low::Compare(predicate), &[a, b], Type::I1)
    }

    fn compare_with(&mut self, predicate: Predicate, a: Value, b: i64) -> Value {
        let b = self.like(a, b as f64);
        self.compare(predicate, a, b)
    }

    fn is_zero(&mut self, a: Value) -> Value {
        self.compare_with(Predicate::Equal, a, 0)
    }

    fn is_nonzero(&mut self, a: Value) -> Value {
        self.compare_with(Predicate::NotEqual, a, 0)
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.value(Low::Select, &[condition, a, b], self.ty(a))
    }

    fn convert(&mut self, a: Value, ty: Type) -> Value {
        self.value(Low::Convert, &[a], ty)
    }

    /// Widens with zeros, or narrows.
    fn convert_unsigned(&mut self, a: Value, ty: Type) -> Value {
        if ty.bits() > self.ty(a).bits() {
            self.value(Low::ZeroExtend, &[a], ty)
        } else {
            self.convert(a, ty)
        }
    }

    fn bitcast(&mut self, a: Value, ty: Type) -> Value {
        self.value(Low::Bitcast, &[a], ty)
    }

    /// Turns a real's bits into an integer that is ordered as the reals are, and that back into the
    /// bits: a negative one's magnitude is inverted.
    fn swap_order_of_bits(&mut self, bits: Value) -> Value {
        let highest = self.ty(bits).bits() - 1;
        let sign = self.binary_with(Binary::ShiftRightSigned, bits, highest.into());
        let magnitude = self.binary_with(Binary::ShiftRight, sign, 1);
        self.xor(bits, magnitude)
    }

    fn complex(&mut self, real: Value, imaginary: Value) -> Value {
        let Type::Float(format) = self.ty(real) else {
            unreachable!("the parts of a complex are floats")
        };
        self.value(Low::MakeComplex, &[real, imaginary], Type::Complex(format))
    }

    /// The real and imaginary parts.
    fn parts(&mut self, z: Value) -> (Value, Value) {
        let Type::Complex(format) = self.ty(z) else { unreachable!("only a complex has parts") };
        let ty = Type::Float(format);
        (self.value(Low::RealPart, &[z], ty), self.value(Low::ImaginaryPart, &[z], ty))
    }

    /// The value that leaves any other unchanged.
    fn identity(&mut self, combiner: Combiner, ty: Type) -> Value {
        match combiner {
            Combiner::Add | Combiner::Or | Combiner::Xor => self.number(ty, 0.0),
            Combiner::Mul | Combiner::All | Combiner::Equivalent => self.number(ty, 1.0),
            Combiner::And => self.int(ty, -1),
            Combiner::Min if ty.is_float() => self.number(ty, f64::INFINITY),
            Combiner::Max if ty.is_float() => self.number(ty, f64::NEG_INFINITY),
            Combiner::Min => self.int(ty, i128::MAX >> (128 - ty.bits())),
            Combiner::Max => self.int(ty, i128::MIN >> (128 - ty.bits())),
        }
    }

    /// Also adds and multiplies complex numbers.
    fn combine(&mut self, combiner: Combiner, a: Value, b: Value) -> Value {
        if let Type::Complex(_) = self.ty(a) {
            let ((ar, ai), (br, bi)) = (self.parts(a), self.parts(b));
            let (real, imaginary) = if combiner == Combiner::Add {
                (self.add(ar, br), self.add(ai, bi))
            } else {
                let [rr, ii, ri, ir] =
                    [(ar, br), (ai, bi), (ar, bi), (ai, br)].map(|(x, y)| self.mul(x, y));
                (self.sub(rr, ii), self.add(ri, ir))
            };
            return self.complex(real, imaginary);
        }
        match combiner {
            Combiner::Add => self.add(a, b),
            Combiner::Mul => self.mul(a, b),
            Combiner::Min => self.min(a, b),
            Combiner::Max => self.max(a, b),
            Combiner::And | Combiner::All => self.and(a, b),
            Combiner::Or => self.or(a, b),
            Combiner::Xor => self.xor(a, b),
            Combiner::Equivalent => {
                let differ = self.xor(a, b);
                self.binary_with(Binary::Xor, differ, 1)
            }
        }
    }

    fn product(&mut self, factors: &[Value]) -> Value {
        let one = self.i64(1);
        factors.iter().fold(one, |product, &factor| self.mul(product, factor))
    }

    /// The bytes that an array occupies when its elements are adjacent.
    fn dense_bytes(&mut self, element_size: Value, extents: &[Value]) -> Value {
        self.product(&[extents, &[element_size]].concat())
    }

    // Memory and calls.

    fn alloca(&mut self, size: u64, align: u64) -> Value {
        self.value(Low::Alloca(Slot { size, align, ..Slot::default() }), &[], Type::Ptr)
    }

    /// Puts a scalar in a stack slot of its own.
    fn spill(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let slot = self.alloca(ty.size(), ty.align());
        self.store(slot, value);
        slot
    }

    fn load(&mut self, address: Value, ty: Type) -> Value {
        self.value(Low::Load(Access::default()), &[address], ty)
    }

    fn store(&mut self, address: Value, value: Value) {
        self.op(Low::Store(Access::default()), &[address, value], &[]);
    }

    fn offset(&mut self, address: Value, bytes: Value) -> Value {
        self.value(Low::Offset, &[address, bytes], Type::Ptr)
    }

    fn offset_by(&mut self, address: Value, bytes: u64) -> Value {
        let bytes = self.bytes(bytes);
        self.offset(address, bytes)
    }

    fn load_at(&mut self, address: Value, offset: u64, ty: Type) -> Value {
        let address = self.offset_by(address, offset);
        self.load(address, ty)
    }

    fn store_at(&mut self, address: Value, offset: u64, value: Value) {
        let address = self.offset_by(address, offset);
        self.store(address, value);
    }

    fn index(&mut self, address: Value, index: Value, stride: Value) -> Value {
        self.value(Low::Index(0), &[address, index, stride], Type::Ptr)
    }

    /// The two ranges may overlap.
    fn move_bytes(&mut self, to: Value, from: Value, bytes: Value) {
        self.op(
            Low::Copy(Transfer { may_overlap: true, ..Transfer::default() }),
            &[to, from, bytes],
            &[],
        );
    }

    fn copy_bytes(&mut self, to: Value, from: Value, bytes: Value) {
        self.op(Low::Copy(Transfer::default()), &[to, from, bytes], &[]);
    }

    fn fill(&mut self, to: Value, byte: u8, bytes: Value) {
        let byte = self.int(Type::I8, byte.into());
        self.op(Low::Fill, &[to, byte, bytes], &[]);
    }

    fn call_with(
        &mut self,
        kind: CallKind,
        callee: Value,
        arguments: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let op = self.op(Low::Call(kind), &[&[callee], arguments].concat(), result.as_slice());
        self.function()[op].results.first().copied()
    }

    fn call(&mut self, callee: impl Into<Symbol>, arguments: &[Value]) {
        let callee = self.symbol(callee);
        self.call_with(CallKind::default(), callee, arguments, None);
    }

    fn call_for(&mut self, callee: impl Into<Symbol>, arguments: &[Value], result: Type) -> Value {
        let callee = self.symbol(callee);
        self.value(Low::Call(CallKind::default()), &[&[callee], arguments].concat(), result)
    }

    // Control flow.

    fn current_block(&mut self) -> Block {
        self.builder().block
    }

    /// A new block in the current region.
    fn new_block(&mut self, parameters: &[Type]) -> Block {
        let Builder { function, block, .. } = self.builder();
        function.add_block(function[*block].region, parameters)
    }

    /// Goes on in this block, and gives its parameters.
    fn switch_to(&mut self, block: Block) -> Values {
        self.builder().block = block;
        self.function()[block].parameters.clone()
    }

    fn terminate(&mut self, kind: impl Into<OpKind>, operands: &[Value], targets: Vec<Target>) {
        let op = self.op(kind, operands, &[]);
        self.builder().function[op].targets = targets;
        self.builder().fold_branch(op);
    }

    fn jump(&mut self, block: Block, arguments: &[Value]) {
        self.terminate(Low::Jump, &[], vec![Target { block, arguments: arguments.into() }]);
    }

    fn branch(
        &mut self,
        condition: Value,
        if_true: impl Into<Target>,
        if_false: impl Into<Target>,
    ) {
        self.terminate(Low::Branch, &[condition], vec![if_true.into(), if_false.into()]);
    }

    fn ret(&mut self, results: &[Value]) {
        self.terminate(Low::Return, results, Vec::new());
    }

    /// After a terminator: goes on in a block that nothing reaches.
    fn go_on_unreached(&mut self) {
        let block = self.new_block(&[]);
        self.switch_to(block);
    }

    fn unreachable(&mut self) {
        self.terminate(Low::Unreachable, &[], Vec::new());
        self.go_on_unreached();
    }

    /// Builds a region, which yields what `body` returns; gives it and the types that it yields.
    fn region(
        &mut self,
        parameters: &[Type],
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> (Region, Vec<Type>) {
        let Builder { function, block: outer, location } = self.builder();
        let (outer, location) = (*outer, *location);
        let region = function.add_region();
        let entry = function.add_block(region, parameters);
        let arguments = self.switch_to(entry);
        let results = body(self, &arguments);
        self.builder().location = location;
        self.op(Structured::Yield, &results, &[]);
        self.switch_to(outer);
        (region, self.function().types(&results))
    }

    fn op_with_regions(
        &mut self,
        kind: impl Into<OpKind>,
        operands: &[Value],
        results: &[Type],
        regions: &[Region],
    ) -> Vec<Value> {
        let op = self.op(kind, operands, results);
        self.builder().function[op].regions = regions.into();
        self.function()[op].results.to_vec()
    }

    /// `arm` builds the side for true, then that for false; only one if the condition is known.
    fn choose(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(known) = self.known(condition) {
            return arm(self, known != 0);
        }
        let (if_true, types) = self.region(&[], |this, _| arm(this, true));
        let (if_false, _) = self.region(&[], |this, _| arm(this, false));
        self.op_with_regions(Structured::If, &[condition], &types, &[if_true, if_false])
    }

    fn choose_one(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        self.choose(condition, |this, side| vec![arm(this, side)])[0]
    }

    fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let mut body = Some(body);
        self.choose(condition, |this, side| {
            if let Some(body) = body.take_if(|_| side) {
                body(this);
            }
            Vec::new()
        });
    }

    /// A nest of loops, outermost first; `body` takes the indices and the carried values.
    fn nest(
        &mut self,
        attributes: Loop,
        ranges: &[Range],
        carried: &[Value],
        body: impl FnOnce(&mut Self, &[Value], &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        if ranges.is_empty() {
            return body(self, &[], carried);
        }
        let parameters: Vec<Type> = ranges
            .iter()
            .map(|range| &range.start)
            .chain(carried)
            .map(|&value| self.ty(value))
            .collect();
        let (region, types) = self.region(&parameters, |this, arguments| {
            let (indices, carried) = arguments.split_at(ranges.len());
            body(this, indices, carried)
        });
        let operands = [&Range::encode(ranges), carried].concat();
        self.op_with_regions(Structured::For(attributes), &operands, &types, &[region])
    }

    /// From 0, in steps of 1.
    fn range(&mut self, count: Value) -> Range {
        Range { start: self.i64(0), step: self.i64(1), count }
    }

    /// Visits the subscripts of an array in array element order.
    fn over_elements(
        &mut self,
        attributes: Loop,
        extents: &[Value],
        carried: &[Value],
        body: impl FnOnce(&mut Self, &[Value], &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let ranges: Vec<Range> = extents.iter().rev().map(|&extent| self.range(extent)).collect();
        self.nest(attributes, &ranges, carried, |this, indices, carried| {
            let subscripts: Vec<Value> = indices.iter().rev().copied().collect();
            body(this, &subscripts, carried)
        })
    }

    fn each_element(
        &mut self,
        attributes: Loop,
        extents: &[Value],
        body: impl FnOnce(&mut Self, &[Value]),
    ) {
        self.over_elements(attributes, extents, &[], |this, subscripts, _| {
            body(this, subscripts);
            Vec::new()
        });
    }

    /// Runs `body` for 0, 1 and so on, in order.
    fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        self.each_element(Loop::default(), &[count], |this, index| body(this, index[0]));
    }

    /// The index of a loop in its iteration of this number, from 0.
    fn index_at(&mut self, range: Range, iteration: Value) -> Value {
        let iteration = self.convert(iteration, self.ty(range.start));
        let distance = self.binary(Binary::WrappingMul, iteration, range.step);
        self.binary(Binary::WrappingAdd, range.start, distance)
    }

    // Views and array values.

    fn rank(&self, array: Value) -> usize {
        self.ty(array).rank().unwrap_or(0)
    }

    fn view(&mut self, base: Value, element_size: Value, dimensions: &[Dimension]) -> Value {
        let fields = dimensions
            .iter()
            .flat_map(|dimension| [dimension.lower, dimension.extent, dimension.stride]);
        let operands: Vec<Value> = [base, element_size].into_iter().chain(fields).collect();
        self.value(Descriptor::Make, &operands, Type::View(dimensions.len() as u8))
    }

    /// A view of contiguous storage, with lower bounds 1 after those given.
    fn dense_view(
        &mut self,
        base: Value,
        element_size: Value,
        lower: &[Value],
        extents: &[Value],
    ) -> Value {
        let mut dimensions: Vec<Dimension> = Vec::new();
        for (axis, &extent) in extents.iter().enumerate() {
            let stride = dimensions
                .last()
                .map_or(element_size, |before| self.mul(before.stride, before.extent));
            let lower = lower.get(axis).copied().unwrap_or_else(|| self.i64(1));
            dimensions.push(Dimension { lower, extent, stride });
        }
        self.view(base, element_size, &dimensions)
    }

    fn field(&mut self, array: Value, field: Field) -> Value {
        self.value(
            Descriptor::Field(field),
            &[array],
            if field == Field::Base { Type::Ptr } else { Type::I64 },
        )
    }

    fn base(&mut self, view: Value) -> Value {
        self.field(view, Field::Base)
    }

    fn element_size(&mut self, array: Value) -> Value {
        self.field(array, Field::ElementSize)
    }

    fn extents(&mut self, array: Value) -> Vec<Value> {
        (0..self.rank(array) as u8).map(|axis| self.field(array, Field::Extent(axis))).collect()
    }

    fn lower_bounds(&mut self, array: Value) -> Vec<Value> {
        (0..self.rank(array) as u8).map(|axis| self.field(array, Field::Lower(axis))).collect()
    }

    fn dimensions(&mut self, view: Value) -> Vec<Dimension> {
        let rank = self.rank(view) as u8;
        let dimension = |axis| {
            let [lower, extent, stride] = [Field::Lower, Field::Extent, Field::Stride]
                .map(|field| self.field(view, field(axis)));
            Dimension { lower, extent, stride }
        };
        (0..rank).map(dimension).collect()
    }

    /// The address of an array's lowest byte, and of the one after its highest, as integers.
    fn byte_limits(&mut self, base: Value, size: Value, dimensions: &[Dimension]) -> [Value; 2] {
        let mut start = self.bitcast(base, Type::I64);
        let mut end = self.add(start, size);
        for dimension in dimensions {
            let steps = self.plus(dimension.extent, -1);
            let reach = self.mul(steps, dimension.stride);
            let forwards = self.at_least(reach, 0);
            let backwards = self.sub(reach, forwards);
            (start, end) = (self.add(start, backwards), self.add(end, forwards));
        }
        [start, end]
    }

    fn element_count(&mut self, array: Value) -> Value {
        let extents = self.extents(array);
        self.product(&extents)
    }

    fn slice(&mut self, view: Value, selections: &[Selection]) -> Value {
        let (mut axes, mut operands) = (Vec::new(), vec![view]);
        for selection in selections {
            match *selection {
                Selection::At(subscript) => {
                    axes.push(Axis::At);
                    operands.push(subscript);
                }
                Selection::Range(Range { start, count, step }) => {
                    axes.push(Axis::Range);
                    operands.extend([start, count, step]);
                }
            }
        }
        let rank = axes.iter().filter(|&&axis| axis == Axis::Range).count();
        self.value(Descriptor::Slice(axes), &operands, Type::View(rank as u8))
    }

    fn part(&mut self, view: Value, offset: Value, element_size: Value) -> Value {
        self.value(Descriptor::Part, &[view, offset, element_size], self.ty(view))
    }

    /// An element size that gives the views that have it the dynamic type of this record.
    fn typed_size(&mut self, size: Value, record: Value) -> Value {
        let op = self.op(Descriptor::TypedSize, &[size, record], &[Type::I64]);
        self.function()[op].results[0]
    }

    /// The record of the dynamic type of a view or array value, if it has one.
    fn dynamic_type_field(&mut self, array: Value) -> Option<Value> {
        let size = self.element_size(array);
        let producer = self.function().producer(size)?;
        match (&producer.kind, &producer.operands[..]) {
            (OpKind::Descriptor(Descriptor::TypedSize), &[_, record]) => Some(record),
            _ => None,
        }
    }

    fn rebound(&mut self, view: Value, lower: &[Value]) -> Value {
        self.value(Descriptor::Rebound, &[&[view], lower].concat(), self.ty(view))
    }

    fn element(&mut self, view: Value, subscripts: &[Value]) -> Value {
        self.value(Descriptor::Element, &[&[view], subscripts].concat(), Type::Ptr)
    }

    fn apply(&mut self, array: Value, subscripts: &[Value], ty: Type) -> Value {
        self.value(Array::Apply, &[&[array], subscripts].concat(), ty)
    }
}
