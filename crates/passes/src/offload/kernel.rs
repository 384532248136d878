//! What the two versions of a kernel share: its arguments, its body and its record of results.

use super::plan;
use super::scalars::Merge;
use crate::nest::{Nest, run_iterations};
use crate::touches::{scalar_type, storage, touches};
use ferrotran_ir::{
    Attributes, Build, Builder, Copier, Function, Loop, Low, Module, Op, OpKind, Predicate, Range,
    Rewrite, Type, Value, rewrite,
};

/// The ABI's `Header`, as the first parameters of a kernel.
pub mod header {
    use ferrotran_ir::Type::{self, I32, I64, Ptr};

    pub const TYPES: [Type; 8] = [Ptr, Ptr, Ptr, I64, I64, I64, I32, I32];
    pub const RECORDS: usize = 0;
    pub const ARGUMENTS: usize = 2;
    pub const EXTENTS: usize = 3;
    pub const FIRST: usize = 6;
}

/// The iteration recorded for a scalar that none has assigned.
const NO_ITERATION: i64 = -1;

/// A loop of the host function, seen as a kernel.
pub struct Outline<'a> {
    pub source: &'a Function,
    pub op: Op,
    pub plan: &'a plan::Kernel,
    /// What the loop takes from outside; a scalar stands for its value.
    pub inputs: Vec<Value>,
    pub record: Record,
}

/// The results of a thread or block. A `Merge::Last` has two fields: the value and its iteration.
pub struct Record {
    pub outputs: Vec<(Value, Merge)>,
    pub fields: Layout,
}

/// Values at their natural alignment.
#[derive(Default)]
pub struct Layout {
    pub types: Vec<Type>,
    offsets: Vec<u64>,
    pub size: u64,
}

/// One thread's storage.
pub struct Thread<'a> {
    copier: Copier<'a>,
    pub ranges: Vec<Range>,
    /// The addresses of the record's fields.
    fields: Vec<Value>,
    iteration: Value,
    /// Each copy of a `Merge::Last` scalar, with the address of its iteration.
    stamps: Vec<(Value, Value)>,
}

impl Layout {
    pub fn new(types: Vec<Type>) -> Layout {
        let mut layout = Layout { types, ..Layout::default() };
        for ty in &layout.types {
            layout.offsets.push(layout.size.next_multiple_of(ty.align()));
            layout.size = layout.size.next_multiple_of(ty.align()) + ty.size();
        }
        layout
    }

    pub fn load(&self, b: &mut Builder, address: Value) -> Vec<Value> {
        self.types
            .iter()
            .zip(&self.offsets)
            .map(|(&ty, &offset)| b.load_at(address, offset, ty))
            .collect()
    }

    pub fn store(&self, b: &mut Builder, address: Value, values: &[Value]) {
        values
            .iter()
            .zip(&self.offsets)
            .for_each(|(&value, &offset)| b.store_at(address, offset, value));
    }
}

impl Record {
    /// The distance between records.
    pub fn size(&self) -> u64 {
        self.fields.size.next_multiple_of(ferrotran_abi::offload::RECORD_ALIGNMENT as u64)
    }

    /// The fields before any iteration, given each output's value.
    pub fn start(&self, b: &mut Builder, values: &[Value]) -> Vec<Value> {
        let none = b.i64(NO_ITERATION);
        self.outputs
            .iter()
            .zip(values)
            .flat_map(|(&(_, merge), &value)| {
                [value].into_iter().chain((merge == Merge::Last).then_some(none))
            })
            .collect()
    }

    /// Each output's share of the fields.
    pub fn split<'v>(&self, mut fields: &'v [Value]) -> Vec<&'v [Value]> {
        self.outputs
            .iter()
            .filter_map(|&(_, merge)| fields.split_off(..1 + usize::from(merge == Merge::Last)))
            .collect()
    }

    pub fn merge(&self, b: &mut Builder, ours: &[Value], theirs: &[Value]) -> Vec<Value> {
        let mut merged = Vec::new();
        for (&(_, merge), (ours, theirs)) in
            self.outputs.iter().zip(self.split(ours).into_iter().zip(self.split(theirs)))
        {
            match merge {
                Merge::Combine(combiner) => merged.push(b.combine(combiner, ours[0], theirs[0])),
                Merge::Last => {
                    let later = b.compare(Predicate::Greater, theirs[1], ours[1]);
                    merged.extend([0, 1].map(|field| b.select(later, theirs[field], ours[field])));
                }
            }
        }
        merged
    }

    /// Merges `count` records, which lie side by side, into `fields`.
    pub fn merge_all(
        &self,
        b: &mut Builder,
        fields: &[Value],
        records: Value,
        count: Value,
    ) -> Vec<Value> {
        let size = b.bytes(self.size());
        b.over_elements(Loop::default(), &[count], fields, |b, position, fields| {
            let address = b.index(records, position[0], size);
            let theirs = self.fields.load(b, address);
            self.merge(b, fields, &theirs)
        })
    }
}

/// A value as kernel parameters, which are never complex or i1.
pub fn pieces(b: &mut Builder, value: Value) -> Vec<Value> {
    match b.ty(value) {
        Type::Complex(_) => <[Value; 2]>::from(b.parts(value)).into(),
        Type::I1 => vec![b.convert_unsigned(value, Type::I32)],
        _ => vec![value],
    }
}

/// Takes what `pieces` made of a value of this type from the front of a list.
pub fn assemble(b: &mut Builder, ty: Type, pieces: &mut &[Value]) -> Value {
    let count = if let Type::Complex(_) = ty { 2 } else { 1 };
    let (taken, rest) = pieces.split_at(count);
    *pieces = rest;
    match ty {
        Type::Complex(_) => b.complex(taken[0], taken[1]),
        Type::I1 => b.is_nonzero(taken[0]),
        _ => taken[0],
    }
}

impl<'a> Outline<'a> {
    pub fn inputs_of(source: &Function, op: Op) -> Vec<Value> {
        let mut inputs = source.captures(source[op].regions[0]);
        inputs.extend(source[op].operands.iter().filter(|&&value| !source.is_floating(value)));
        inputs.into_iter().collect()
    }

    pub fn record_of(source: &Function, plan: &plan::Kernel) -> Record {
        let outputs: Vec<(Value, Merge)> = plan
            .merges
            .iter()
            .filter(|(scalar, _)| plan.wanted.contains(scalar))
            .map(|(&scalar, &merge)| (scalar, merge))
            .collect();
        let types = outputs.iter().flat_map(|&(scalar, merge)| {
            scalar_type(source, scalar)
                .into_iter()
                .chain((merge == Merge::Last).then_some(Type::I64))
        });
        Record { fields: Layout::new(types.collect()), outputs }
    }

    pub fn function(&self, attributes: Attributes, parameters: &[Type]) -> (Builder, Vec<Value>) {
        let mut function = Function::new(attributes, parameters);
        function.location = self.source[self.op].location;
        let parameters = function.parameters(function.body).to_vec();
        (Builder::new(function), parameters)
    }

    /// Gives a thread its copies of the scalars, from the arguments after the runtime's.
    pub fn start_thread(&self, b: &mut Builder, mut arguments: &[Value]) -> Thread<'a> {
        let (mut copier, none) = (Copier::from_function(self.source), b.i64(NO_ITERATION));
        // These come first, as `finish` makes every store of a scalar use them.
        let iteration = b.spill(none);
        let own_stamps: Vec<Value> = self.record.outputs.iter().map(|_| b.spill(none)).collect();
        for &input in &self.inputs {
            let scalar = scalar_type(self.source, input);
            let mut value = assemble(b, scalar.unwrap_or(self.source[input].ty), &mut arguments);
            if let Some(&Merge::Combine(combiner)) = self.plan.merges.get(&input) {
                value = b.identity(combiner, b.ty(value));
            }
            copier.values.insert(input, if scalar.is_some() { b.spill(value) } else { value });
        }
        let (mut fields, mut stamps) = (Vec::new(), Vec::new());
        for (&(scalar, merge), stamp) in self.record.outputs.iter().zip(own_stamps) {
            fields.push(copier.values[&scalar]);
            if merge == Merge::Last {
                fields.push(stamp);
                stamps.push((copier.values[&scalar], stamp));
            }
        }
        let operands: Vec<Value> =
            self.source[self.op].operands.iter().map(|&operand| copier.value(b, operand)).collect();
        Thread { copier, ranges: Range::decode(&operands), fields, iteration, stamps }
    }

    pub fn run_iteration(
        &self,
        b: &mut Builder,
        thread: &mut Thread,
        indices: &[Value],
        number: Value,
    ) {
        if !thread.stamps.is_empty() {
            b.store(thread.iteration, number);
        }
        thread.copier.inline(b, self.source[self.op].regions[0], indices);
    }

    pub fn results(&self, b: &mut Builder, thread: &Thread) -> Vec<Value> {
        thread
            .fields
            .iter()
            .zip(&self.record.fields.types)
            .map(|(&field, &ty)| b.load(field, ty))
            .collect()
    }

    /// Makes each assignment of a `Merge::Last` scalar note its iteration.
    pub fn finish(&self, mut b: Builder, thread: &Thread) -> Function {
        b.ret(&[]);
        rewrite(&mut b.function, |b, op| {
            for touch in touches(&b.function, op).into_iter().filter(|touch| touch.writes) {
                for &(_, stamp) in
                    thread.stamps.iter().filter(|&&(scalar, _)| scalar == touch.storage)
                {
                    let number = b.load(thread.iteration, Type::I64);
                    b.store(stamp, number);
                }
            }
            Rewrite::Keep
        });
        b.function
    }

    /// The version for host threads: (arguments, first iteration, end, record).
    pub fn host_function(&self, arguments: &Layout) -> Function {
        let (mut b, parameters) =
            self.function(Attributes::default(), &[Type::Ptr, Type::I64, Type::I64, Type::Ptr]);
        let arguments = arguments.load(&mut b, parameters[0]);
        let mut thread = self.start_thread(&mut b, &arguments[header::TYPES.len()..]);
        let reduces = self.record.outputs.iter().any(|&(_, merge)| merge != Merge::Last);
        let is_innermost =
            Nest::of(self.source, self.op).is_some_and(|it| it.is_innermost(self.source));
        let (attributes, ranges) =
            (Loop { simd: reduces && is_innermost, ..Loop::default() }, thread.ranges.clone());
        run_iterations(
            &mut b,
            attributes,
            &ranges,
            [parameters[1], parameters[2]],
            |b, indices, number| self.run_iteration(b, &mut thread, indices, number),
        );
        let results = self.results(&mut b, &thread);
        self.record.fields.store(&mut b, parameters[3], &results);
        self.finish(b, &thread)
    }

    /// It makes calls, which a temporary on the heap does too, or names a variable of the host.
    pub fn may_need_environment(&self, module: &Module) -> bool {
        let is_variable = |symbol| module.globals.get(symbol).is_some_and(|it| !it.read_only);
        self.source.walk(self.source[self.op].regions[0]).into_iter().any(|op| {
            let op = &self.source[op];
            matches!(op.kind, OpKind::Low(Low::Call(_)) | OpKind::Array(_))
                || op.uses().any(|value| self.source.as_symbol(value).is_some_and(is_variable))
        })
    }

    /// It is given the address of something on the host's stack.
    pub fn takes_host_address(&self) -> bool {
        self.inputs.iter().any(|&input| {
            let storage = storage(self.source, input);
            let is_argument = self.source.parameters(self.source.body).contains(&storage);
            let is_local = self.source.is_alloca(storage);
            self.source[input].ty == Type::Ptr && (is_argument || is_local)
        })
    }
}
