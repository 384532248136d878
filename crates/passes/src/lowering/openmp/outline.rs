//! Moves a region to a function of its own, which takes a record of the values that it uses.

use ferrotran_ir::{
    Attributes, Build, Builder, Copier, Definition, Function, Low, Module, Op, OpData, OpKind,
    Type, Value,
};
use indexmap::IndexSet;

pub const ALIGN: u64 = 16;

pub struct Outlined {
    pub code: Value,
    /// The record, which starts with room for the region's parameters.
    pub data: Value,
    pub size: u64,
}

/// What a region takes from outside.
#[derive(Default)]
struct Inputs {
    passed: IndexSet<Value>,
    /// Done again inside, each after those that it uses.
    repeated: IndexSet<Op>,
}

impl Inputs {
    /// Arithmetic on one value and constants is repeated, since it says what the optimiser would
    /// otherwise not know: that an extent is not negative, a stride a multiple of eight, or two
    /// addresses a fixed distance apart.
    fn add(&mut self, function: &Function, value: Value) {
        if let Definition::Result(op) = function[value].definition
            && let OpKind::Low(Low::Binary(_) | Low::Convert | Low::Offset) = function[op].kind
            && !function[value].ty.is_float()
            && let mut unknown =
                function[op].uses().filter(|&used| function.as_constant(used).is_none())
            && let (Some(operand), None) = (unknown.next(), unknown.next())
            // A symbol may be thread-local, and so mean another address inside.
            && !function.is_floating(operand)
        {
            self.add(function, operand);
            self.repeated.insert(op);
        } else {
            self.passed.insert(value);
        }
    }
}

pub fn outline(b: &mut Builder, module: &mut Module, stem: &str, op: &OpData) -> Outlined {
    let source = &b.function;
    let region = op.body();
    let mut inputs = Inputs::default();
    source.captures(region).into_iter().for_each(|value| inputs.add(source, value));
    let parameters = source.parameters(region).clone();
    let mut size: u64 = 0;
    let mut place = |&value: &Value| {
        let ty = in_memory(source[value].ty);
        let offset = size.next_multiple_of(ty.align());
        size = offset + ty.size();
        (value, offset)
    };
    let fields: Vec<(Value, u64)> =
        parameters.iter().chain(&inputs.passed).map(&mut place).collect();

    let Attributes { strict_floats, uses_float_state, .. } = source.attributes;
    let attributes = Attributes { strict_floats, uses_float_state, ..Attributes::default() };
    let mut function = Function::new(attributes, &[Type::Ptr]);
    function.location = op.location;
    let record = function.parameters(function.body)[0];
    let mut inner = Builder::new(function);
    let mut copier = Copier::from_function(source);
    for &(value, offset) in &fields {
        let ty = source[value].ty;
        let loaded = inner.load_at(record, offset, in_memory(ty));
        copier.values.insert(value, if ty == Type::I1 { inner.is_nonzero(loaded) } else { loaded });
    }
    inputs.repeated.iter().for_each(|&op| copier.op(&mut inner, op));
    let arguments: Vec<Value> =
        parameters.iter().map(|parameter| copier.values[parameter]).collect();
    copier.inline(&mut inner, region, &arguments);
    inner.ret(&[]);
    if strict_floats {
        // Other threads run it, and do not know what its callers observe.
        crate::lowering::float_versions::observe_during(&mut inner.function);
    }
    let symbol = module.fresh_symbol(stem);
    module.functions.insert(symbol.clone(), inner.function);

    let data = b.alloca(size.max(1), ALIGN);
    for &(value, offset) in &fields[parameters.len()..] {
        let stored =
            if b.ty(value) == Type::I1 { b.convert_unsigned(value, Type::I8) } else { value };
        b.store_at(data, offset, stored);
    }
    Outlined { code: b.symbol(symbol), data, size }
}

fn in_memory(ty: Type) -> Type {
    if ty == Type::I1 { Type::I8 } else { ty }
}
