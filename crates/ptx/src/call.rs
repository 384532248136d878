//! Parameters and calls. A complex number travels as an aggregate that one vector access moves,
//! and a device function's narrow integers are widened to 32 bits.

use crate::function::{Writer, emit};
use crate::spaces::Space;
use crate::spelling::{in_register, name, pieces, signed};
use ferrotran_abi::offload::MAX_BLOCK_THREADS;
use ferrotran_ir::{Function, Module, OpData, Type, Value};

const HEAP: [(&str, &str); 2] = [
    ("malloc", ".extern .func (.param .b64 $result) malloc(.param .b64 $p0);"),
    ("free", ".extern .func free(.param .b64 $p0);"),
];

fn parameter(ty: Type, name: &str, of_kernel: bool) -> String {
    match ty {
        Type::Complex(_) => format!(".param .align {0} .b8 {name}[{0}]", ty.size()),
        _ if of_kernel => format!(".param .b{} {name}", ty.bits()),
        _ => format!(".param .b{} {name}", in_register(ty).bits()),
    }
}

pub fn head(module: &Module, symbol: &str, function: &Function) -> String {
    let (is_kernel, name) = (function.attributes.kernel, name(module, symbol));
    let types = function.types(function.parameters(function.body));
    let declare = |(n, &ty)| format!("\n\t{}", parameter(ty, &format!("$p{n}"), is_kernel));
    let parameters = types.iter().enumerate().map(declare).collect::<Vec<_>>().join(",");
    match function.attributes.results[..] {
        _ if is_kernel => {
            format!(".visible .entry {name}({parameters})\n.maxntid {MAX_BLOCK_THREADS}, 1, 1")
        }
        [result] => format!(".func ({}) {name}({parameters})", parameter(result, "$result", false)),
        _ => format!(".func {name}({parameters})"),
    }
}

/// A function must be declared before its calls.
pub fn declare(text: &mut String, module: &Module) {
    let used: Vec<_> = module.functions.values().flat_map(Function::symbols).collect();
    for (symbol, declaration) in HEAP {
        if !module.functions.contains_key(symbol) && used.iter().any(|(it, _)| ***it == *symbol) {
            put!(text, "{declaration}");
        }
    }
    for (symbol, function) in module.functions.iter().filter(|(_, it)| !it.attributes.kernel) {
        put!(text, "{};", head(module, symbol, function));
    }
}

impl Writer<'_> {
    pub fn receive_parameters(&mut self) {
        let function = self.function;
        for (position, &value) in function.parameters(function.body).iter().enumerate() {
            if self.needed.contains(&value) {
                self.read_parameter(value, &format!("$p{position}"));
            }
            if self.needed.contains(&value) && self.spaces.of(value) == Space::Global {
                emit!(self, "cvta.to.global.u64 {0}, {0}", self.home(value, 0));
            }
        }
    }

    fn read_parameter(&mut self, value: Value, name: &str) {
        let first = self.home(value, 0);
        match pieces(self.ty(value)) {
            (Type::I1, _) => {
                let word = self.fresh(Type::I32);
                emit!(self, "ld.param.s32 {word}, [{name}]");
                emit!(self, "setp.ne.s32 {first}, {word}, 0");
            }
            (ty, 1) => emit!(self, "ld.param.{} {first}, [{name}]", signed(ty)),
            (ty, _) => emit!(
                self,
                "ld.param.v2.{} {{{first}, {}}}, [{name}]",
                signed(ty),
                self.home(value, 1)
            ),
        }
    }

    fn write_parameter(&mut self, value: Value, name: &str) {
        let first = self.register(value);
        match pieces(self.ty(value)) {
            (Type::I1, _) => {
                let word = self.fresh(Type::I32);
                emit!(self, "selp.b32 {word}, 1, 0, {first}");
                emit!(self, "st.param.s32 [{name}], {word}");
            }
            (ty, 1) => emit!(self, "st.param.{} [{name}], {first}", signed(in_register(ty))),
            (ty, _) => emit!(
                self,
                "st.param.v2.{} [{name}], {{{first}, {}}}",
                signed(ty),
                self.home(value, 1)
            ),
        }
    }

    pub fn leave(&mut self, result: Option<Value>) {
        result.inspect(|&value| self.write_parameter(value, "$result"));
        emit!(self, "ret");
    }

    pub fn call(&mut self, op: &OpData) {
        let callee = self.function.as_symbol(op.operands[0]).expect("device calls are direct");
        put!(self.text, "\t{{");
        let mut names = Vec::new();
        for (position, &argument) in op.operands[1..].iter().enumerate() {
            let name = format!("$a{position}");
            emit!(self, "{}", parameter(self.ty(argument), &name, false));
            self.write_parameter(argument, &name);
            names.push(name);
        }
        let (callee, arguments) = (name(self.module, callee), names.join(", "));
        match op.results[..] {
            [result] => {
                emit!(self, "{}", parameter(self.ty(result), "$returned", false));
                emit!(self, "call ($returned), {callee}, ({arguments})");
                self.read_parameter(result, "$returned");
            }
            _ => emit!(self, "call {callee}, ({arguments})"),
        }
        put!(self.text, "\t}}");
    }
}
