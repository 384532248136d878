//! Parameters and calls.
//!
//! A packed function takes one aggregate and gives one, and a complex number is an aggregate
//! too; adjacent pieces of those are merged into vector accesses. A device function's other
//! parameters are scalars, widened to 32 bits if they are narrower.

use crate::function::{Writer, emit};
use crate::spaces::Space;
use crate::spelling::{in_register, name, pieces};
use crate::transfer::Piece;
use crate::vectors::merge;
use ferrotran_ir::{Attributes, Function, Low, Module, Op, OpData, OpKind, Type, Value};

const HEAP: [(&str, &str); 2] = [
    ("malloc", ".extern .func (.param .b64 $result0) malloc(.param .b64 $p0);"),
    ("free", ".extern .func free(.param .b64 $p0);"),
];

/// One `.param` variable.
struct Parameter {
    name: String,
    /// 0 for a scalar.
    align: u64,
    /// The type and offset of each piece, and what it is a piece of.
    layout: Vec<(Type, i64)>,
    pieces: Vec<(usize, usize)>,
}

/// The variables in which values of these types travel.
fn parameters(types: &[Type], of: &Attributes, stem: &str) -> Vec<Parameter> {
    let mut all: Vec<Parameter> = Vec::new();
    for (position, &whole) in types.iter().enumerate() {
        let (mut ty, count) = pieces(whole);
        if of.packed == 0 || all.is_empty() {
            let align = if of.packed == 0 && count > 1 { whole.size() } else { of.packed };
            let name = format!("{stem}{position}");
            all.push(Parameter { name, align, layout: Vec::new(), pieces: Vec::new() });
        }
        if ty == Type::I1 || ty.is_integer() && of.packed == 0 && !of.kernel {
            ty = in_register(ty);
        }
        let Some(last) = all.last_mut() else { continue };
        for piece in 0..count {
            last.layout.push((ty, last.size().next_multiple_of(ty.size()) as i64));
            last.pieces.push((position, piece));
        }
    }
    all
}

impl Parameter {
    fn size(&self) -> u64 {
        self.layout.last().map_or(0, |&(ty, offset)| offset as u64 + ty.size())
    }

    fn declaration(&self) -> String {
        match self.align {
            0 => format!(".param .b{} {}", 8 * self.size(), self.name),
            align => format!(".param .align {align} .b8 {}[{}]", self.name, self.size()),
        }
    }

    /// The type, place and pieces of each access.
    fn accesses(&self, values: &[Value]) -> Vec<(Type, String, Vec<Piece>)> {
        let is_aligned =
            |offset: i64, bytes: u64| self.align >= bytes && offset % bytes as i64 == 0;
        let access = |run: std::ops::Range<usize>| {
            let (ty, offset) = self.layout[run.start];
            let pieces =
                self.pieces[run].iter().map(|&(position, piece)| (values[position], piece));
            (ty, format!("[{}+{offset}]", self.name), pieces.collect())
        };
        merge(&self.layout, is_aligned).into_iter().map(access).collect()
    }
}

pub fn head(module: &Module, symbol: &str, function: &Function) -> String {
    let (of, name) = (&function.attributes, name(module, symbol));
    let list = |types: &[Type], stem| {
        parameters(types, of, stem)
            .iter()
            .map(Parameter::declaration)
            .collect::<Vec<_>>()
            .join(",\n\t")
    };
    let taken = list(&function.types(function.parameters(function.body)), "$p");
    match &of.results[..] {
        _ if of.kernel => {
            // Around calls, the assembler would otherwise spill to keep occupancy up.
            let is_call = |op: Op| matches!(function[op].kind, OpKind::Low(Low::Call(_)));
            let calls = function.walk(function.body).into_iter().any(is_call);
            let occupancy = if calls { "\n.minnctapersm 1" } else { "" };
            let shape = match of.max_threads {
                0 => String::new(),
                threads => format!("\n.maxntid {threads}, 1, 1{occupancy}"),
            };
            format!(".visible .entry {name}(\n\t{taken}){shape}")
        }
        [] => format!(".func {name}({taken})"),
        results => format!(".func ({}) {name}({taken})", list(results, "$result")),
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
        let values = function.parameters(function.body);
        self.read_parameters(
            &parameters(&function.types(values), &function.attributes, "$p"),
            values,
        );
        for &value in values {
            if self.needed.contains(&value) && self.spaces.of(value) == Space::Global {
                emit!(self, "cvta.to.global.u64 {0}, {0}", self.home(value, 0));
            }
        }
    }

    fn read_parameters(&mut self, variables: &[Parameter], values: &[Value]) {
        for (ty, place, pieces) in variables.iter().flat_map(|it| it.accesses(values)) {
            if pieces.iter().any(|(value, _)| self.needed.contains(value)) {
                self.read("ld.param", ty, &place, &pieces);
            }
        }
    }

    fn write_parameters(&mut self, variables: &[Parameter], values: &[Value]) {
        for (ty, place, pieces) in variables.iter().flat_map(|it| it.accesses(values)) {
            self.write("st.param", ty, &place, &pieces);
        }
    }

    pub fn leave(&mut self, results: &[Value]) {
        let function = self.function;
        self.write_parameters(
            &parameters(&function.types(results), &function.attributes, "$result"),
            results,
        );
        emit!(self, "ret");
    }

    pub fn call(&mut self, op: &OpData) {
        let callee = self.function.callee(op).expect("device calls are direct");
        let of =
            self.module.functions.get(callee).map(|it| it.attributes.clone()).unwrap_or_default();
        let (arguments, results) = (op.arguments(), &op.results[..]);
        let [passed, returned] = [(arguments, "$argument"), (results, "$returned")]
            .map(|(values, stem)| parameters(&self.function.types(values), &of, stem));
        put!(self.text, "\t{{");
        passed.iter().chain(&returned).for_each(|it| emit!(self, "{}", it.declaration()));
        self.write_parameters(&passed, arguments);
        let names: Vec<&str> = passed.iter().map(|it| it.name.as_str()).collect();
        let result = returned.first().map(|it| format!("({}), ", it.name)).unwrap_or_default();
        emit!(self, "call {result}{}, ({})", name(self.module, callee), names.join(", "));
        self.read_parameters(&returned, results);
        put!(self.text, "\t}}");
    }
}
