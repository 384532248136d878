//! What the versions of a kernel share: its arguments, and its loop copied into a function.

use super::prepare::give_scalars_storage;
use ferrotran_abi::launch::{self, HeaderField, MAX_PARAMETER_BYTES};
use ferrotran_ir::{
    Attributes, Build, Builder, Copier, Function, Offload, Op, OpKind, Type, Value,
};

/// The ABI's header, as the first arguments of a kernel.
pub type Header = launch::Header<Value, Value, Value>;

pub trait KernelHeader {
    fn types() -> Vec<Type>;
    fn new(arguments: &[Value]) -> Self;
    fn of(kernel: &Function) -> Self;
}

impl KernelHeader for Header {
    fn types() -> Vec<Type> {
        let ty = |field| match field {
            HeaderField::Address => Type::Ptr,
            HeaderField::Long => Type::I64,
            HeaderField::Word => Type::I32,
        };
        HeaderField::all().into_iter().map(ty).collect()
    }

    fn new(arguments: &[Value]) -> Header {
        let mut arguments = arguments.iter();
        Header::from_fn(|_| {
            *arguments.next().expect("the arguments of a kernel start with a header")
        })
    }

    fn of(kernel: &Function) -> Header {
        Header::new(kernel.parameters(kernel.body))
    }
}

/// Values at their natural alignment.
#[derive(Default)]
pub struct Layout {
    pub types: Vec<Type>,
    offsets: Vec<u64>,
    pub size: u64,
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
        self.store_from(b, address, values, 0);
    }

    /// Leaves out the values before the one of this number.
    pub fn store_from(&self, b: &mut Builder, address: Value, values: &[Value], first: usize) {
        values
            .iter()
            .zip(&self.offsets)
            .skip(first)
            .for_each(|(&value, &offset)| b.store_at(address, offset, value));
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

/// The type of one of a region's own scalars, which a kernel takes by value.
pub fn passed_by_value(function: &Function, input: Value) -> Option<Type> {
    match function.producer(input)?.kind {
        OpKind::Offload(Offload::Scalar(ty)) => Some(ty),
        _ => None,
    }
}

/// The loop of a function that [`Outline`] has made. It is the last op but for the return.
pub fn own_loop(kernel: &Function) -> Op {
    let ops = &kernel[kernel.entry(kernel.body)].ops;
    let is_loop = |op: &&Op| kernel[**op].kind.is_loop();
    *ops.iter().rfind(is_loop).expect("a kernel is a loop")
}

/// Removes the loop and the return from such a function, to build others in their place.
pub fn reopen(mut kernel: Function) -> (Builder, Op) {
    let (op, entry) = (own_loop(&kernel), kernel.entry(kernel.body));
    let position = kernel[entry].ops.iter().position(|&other| other == op).unwrap_or(0);
    kernel[entry].ops.truncate(position);
    (Builder::new(kernel), op)
}

/// A loop of the host function, seen as a kernel.
pub struct Outline<'a> {
    pub source: &'a Function,
    pub op: Op,
    /// What the loop takes from outside; a scalar stands for its value.
    pub inputs: Vec<Value>,
    /// The header, and the pieces of the inputs.
    pub arguments: Layout,
}

impl Outline<'_> {
    pub fn inputs_of(source: &Function, op: Op) -> Vec<Value> {
        let mut inputs = source.captures(source[op].body());
        inputs.extend(source[op].operands().filter(|&value| !source.is_floating(value)));
        inputs.into_iter().collect()
    }

    fn function(&self, attributes: Attributes, parameters: &[Type]) -> (Builder, Vec<Value>) {
        let mut function = Function::new(attributes, parameters);
        function.location = self.source[self.op].location;
        let parameters = function.parameters(function.body).to_vec();
        (Builder::new(function), parameters)
    }

    fn copy_loop(&self, mut b: Builder, arguments: &[Value]) -> Function {
        let mut copier = Copier::from_function(self.source);
        let mut arguments = &arguments[Header::types().len()..];
        for &input in &self.inputs {
            let scalar = passed_by_value(self.source, input);
            let value = assemble(&mut b, scalar.unwrap_or(self.source[input].ty), &mut arguments);
            copier.values.insert(input, if scalar.is_some() { b.spill(value) } else { value });
        }
        copier.op(&mut b, self.op);
        b.ret(&[]);
        give_scalars_storage(&mut b.function);
        b.function
    }

    /// The kernel as device code, with its loops not yet divided.
    pub fn for_device(&self, attributes: Attributes) -> Function {
        let is_direct = self.arguments.size <= MAX_PARAMETER_BYTES as u64;
        let types = if is_direct { self.arguments.types.clone() } else { Header::types() };
        let (mut b, mut arguments) = self.function(attributes, &types);
        if !is_direct {
            arguments = self.arguments.load(&mut b, Header::new(&arguments).arguments);
        }
        self.copy_loop(b, &arguments)
    }

    /// The kernel in a function whose first parameter points to its arguments.
    pub fn for_host(&self, parameters: &[Type]) -> (Function, Header) {
        let (mut b, parameters) = self.function(Attributes::default(), parameters);
        let arguments = self.arguments.load(&mut b, parameters[0]);
        (self.copy_loop(b, &arguments), Header::new(&arguments))
    }

    /// It is given the address of something on the host's stack.
    pub fn takes_host_address(&self) -> bool {
        self.inputs.iter().any(|&input| {
            let storage = self.source.storage(input);
            let is_frame = self.source.attributes.static_chain
                && self.source.parameters(self.source.body).last() == Some(&storage);
            self.source[input].ty == Type::Ptr && (is_frame || self.source.is_alloca(storage))
        })
    }
}
