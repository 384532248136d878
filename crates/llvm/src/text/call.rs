//! Calls and parameters, by the host's convention. Device code passes values whole.

use super::function::{Operand, Writer};
use super::spelling::type_name;
use ferrotran_abi::target::Host;
use ferrotran_abi::target::convention::{Passing, Scalar};
use ferrotran_ir::{CallKind, Float, Function, Linkage, OpData, Slot, Symbol, Type};

const PACKED: &str = "<2 x float>";
const MIXED: &str = "{ i64, double }";

#[derive(Clone, Default, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
    pub static_chain: bool,
    pub mixed_result: bool,
}

/// LLVM's attribute for a value that keeps its type, after a space.
fn attribute(passing: Passing) -> &'static str {
    match passing {
        Passing::ZeroExtended => " zeroext",
        Passing::SignExtended => " signext",
        Passing::StaticChain => " nest",
        _ => "",
    }
}

/// A signature, with the way in which each value travels.
pub struct Lowered {
    parameters: Vec<(Type, Passing)>,
    result: Option<(Type, Passing)>,
}

impl Signature {
    pub fn of(function: &Function) -> Signature {
        Signature {
            parameters: function.types(function.parameters(function.body)),
            result: function.attributes.results.first().copied(),
            static_chain: function.attributes.static_chain,
            mixed_result: function.attributes.mixed_result,
        }
    }

    /// `host` is missing for device code.
    pub fn lower(&self, host: Option<&Host>) -> Lowered {
        let Some(host) = host else { return self.lower_for_device() };
        let scalars: Vec<Scalar> = self.parameters.iter().map(|&ty| ty.into()).collect();
        let arguments: Vec<&[Scalar]> = scalars.chunks(1).collect();
        let call = host.convention.classify(&arguments, self.result.map(Scalar::from));
        let passings = call.arguments.iter().map(|argument| argument.passing);
        let mut parameters: Vec<_> = self.parameters.iter().copied().zip(passings).collect();
        if let Some((_, passing)) = parameters.last_mut().filter(|_| self.static_chain) {
            *passing = Passing::StaticChain;
        }
        let result = if self.mixed_result { Some(Passing::Mixed) } else { call.result };
        Lowered { parameters, result: self.result.zip(result) }
    }

    fn lower_for_device(&self) -> Lowered {
        let parameters = self.parameters.iter().map(|&ty| (ty, Passing::Direct)).collect();
        let result = self.result.map(|ty| match ty {
            Type::Complex(Float::F128) => (ty, Passing::Memory),
            _ => (ty, Passing::Direct),
        });
        Lowered { parameters, result }
    }
}

impl Lowered {
    fn result_type(&self) -> &'static str {
        match self.result {
            None | Some((_, Passing::Memory)) => "void",
            Some((_, Passing::Packed)) => PACKED,
            Some((_, Passing::Mixed)) => MIXED,
            Some((ty, _)) => type_name(ty),
        }
    }

    /// The result's attributes and type.
    pub fn result(&self) -> String {
        let attribute = self.result.map_or("", |(_, passing)| attribute(passing));
        format!("{attribute} {}", self.result_type()).trim_start().into()
    }

    fn result_in_memory(&self) -> Option<Type> {
        self.result.filter(|&(_, passing)| passing == Passing::Memory).map(|(ty, _)| ty)
    }

    /// The type and attributes of each of LLVM's parameters.
    pub fn parameter_types(&self) -> Vec<String> {
        let by_address =
            |how: &str, ty: Type| format!("ptr {how}({}) align {}", type_name(ty), ty.align());
        let mut types = Vec::from_iter(self.result_in_memory().map(|ty| by_address("sret", ty)));
        for &(ty, passing) in &self.parameters {
            match passing {
                Passing::Mixed => unreachable!("only a result is mixed"),

                Passing::Packed => types.push(PACKED.into()),
                Passing::Split => types.extend(["double".into(), "double".into()]),
                Passing::Memory => types.push(by_address("byval", ty)),
                _ => types.push(format!("{}{}", type_name(ty), attribute(passing))),
            }
        }
        types
    }

    fn list(&self, names: &[String]) -> String {
        let typed =
            self.parameter_types().into_iter().zip(names).map(|(ty, name)| format!("{ty} {name}"));
        typed.collect::<Vec<_>>().join(", ")
    }
}

impl Writer<'_, '_> {
    /// Binds the function's parameters, and gives its head, from the linkage to the parameters.
    pub fn receive_parameters(&mut self) -> String {
        let (function, attributes) = (self.function, &self.function.attributes);
        let lowered = Signature::of(function).lower(self.unit.host());
        let mut names = Vec::from_iter(lowered.result_in_memory().map(|_| "%result".to_string()));
        let parameters = function.parameters(function.body).iter().zip(&lowered.parameters);
        for ((&parameter, &(ty, passing)), position) in parameters.zip(0..) {
            let name = self.fresh_name();
            let no_alias = ty == Type::Ptr && attributes.no_alias.contains(&position);
            names.push(if no_alias { format!("noalias {name}") } else { name.clone() });
            let value = match passing {
                Passing::Packed => self.unpack(&Operand::new(PACKED, name)),
                Passing::Split => {
                    let parts = [name, self.fresh_name()].map(|name| Operand::new("double", name));
                    names.push(parts[1].name.clone());
                    self.complex(ty, parts.each_ref())
                }
                Passing::Memory => self.load_whole(ty, &name),
                _ => Operand::new(type_name(ty), name),
            };
            self.bind(parameter, value);
        }
        let linkage = match (attributes.kernel, self.unit.on_device()) {
            (true, true) => "ptx_kernel ",
            (false, true) => self.unit.linkage(self.symbol, Linkage::Internal),
            (_, false) => self.unit.linkage(self.symbol, attributes.linkage),
        };
        let name = self.unit.name(self.symbol);
        format!("{linkage}{} {name}({})", lowered.result(), lowered.list(&names))
    }

    pub fn give_back(&mut self, result: Option<&Operand>) {
        let lowered = Signature::of(self.function).lower(self.unit.host());
        match result.zip(lowered.result) {
            None => self.perform("ret void"),
            Some((value, (ty, Passing::Memory))) => {
                self.perform(format_args!("store {value}, ptr %result, align {}", ty.align()));
                self.perform("ret void");
            }
            Some((value, (_, Passing::Packed))) => {
                let packed = self.pack(value);
                self.perform(format_args!("ret {packed}"));
            }
            Some((value, (_, Passing::Mixed))) => {
                let pair = self.reinterpret(value, MIXED);
                self.perform(format_args!("ret {pair}"));
            }
            Some((value, _)) => self.perform(format_args!("ret {value}")),
        }
    }

    pub fn call(
        &mut self,
        kind: CallKind,
        op: &OpData,
        address: &Operand,
        arguments: &[Operand],
    ) -> Option<Operand> {
        let function = self.function;
        let signature = Signature {
            parameters: function.types(op.arguments()),
            result: op.results.first().map(|&value| function[value].ty),
            static_chain: kind.static_chain,
            mixed_result: kind.mixed_result,
        };
        let callee = match function.callee(op) {
            Some(symbol) => self.callee(symbol, &signature),
            None => address.name.clone(),
        };
        let attributes = match kind {
            _ if function.attributes.chooses_version => " noinline",
            CallKind { inlined: true, .. } => " alwaysinline",
            CallKind { constant: true, .. } => " nounwind willreturn memory(none)",
            CallKind { stays_in_runtime: true, .. } => {
                " memory(argmem: readwrite, inaccessiblemem: readwrite)"
            }
            _ => "",
        };
        self.invoke(&callee, &signature, arguments, "", attributes)
    }

    /// What to call for a symbol. If the call does not fit what LLVM knows of it, the address is
    /// hidden from the optimiser, which would take the call for undefined behaviour. So it is when
    /// a strict function calls one that is not, whose arithmetic could otherwise be moved.
    pub fn callee(&mut self, symbol: &Symbol, signature: &Signature) -> String {
        let name = self.unit.mention(symbol);
        let fits = match self.unit.externals.get_mut(symbol) {
            Some(first) => first.get_or_insert_with(|| signature.clone()) == signature,
            None => self.unit.module.functions.get(symbol).is_some_and(|callee| {
                Signature::of(callee) == *signature
                    && (callee.attributes.strict_floats || !self.is_strict())
            }),
        };
        if fits {
            return name;
        }
        self.compute("ptr", format_args!("call ptr asm \"\", \"=r,0\"(ptr {name})")).name
    }

    /// `flags` are fast-math flags, and `attributes` those of the call.
    pub fn invoke(
        &mut self,
        callee: &str,
        signature: &Signature,
        arguments: &[Operand],
        flags: &str,
        attributes: &str,
    ) -> Option<Operand> {
        let lowered = signature.lower(self.unit.host());
        let mut names = Vec::from_iter(lowered.result_in_memory().map(|ty| self.room_for(ty)));
        for (argument, &(ty, passing)) in arguments.iter().zip(&lowered.parameters) {
            match passing {
                Passing::Packed => names.push(self.pack(argument).name),
                Passing::Split => {
                    names.extend([0, 1].map(|part| self.field(argument, part, "double").name))
                }
                Passing::Memory => {
                    let room = self.room_for(ty);
                    self.perform(format_args!(
                        "store {argument}, ptr {room}, align {}",
                        ty.align()
                    ));
                    names.push(room);
                }
                _ => names.push(argument.name.clone()),
            }
        }
        let call = format!(
            "call {flags}{} {callee}({}){attributes}",
            lowered.result(),
            lowered.list(&names)
        );
        if lowered.result_type() == "void" {
            self.perform(call);
            return lowered.result_in_memory().map(|ty| self.load_whole(ty, &names[0]));
        }
        let result = self.compute(lowered.result_type(), call);
        Some(match lowered.result {
            Some((_, Passing::Packed)) => self.unpack(&result),
            Some((ty, Passing::Mixed)) => self.reinterpret(&result, type_name(ty)),
            _ => result,
        })
    }

    /// The same 16 bytes as another type.
    fn reinterpret(&mut self, value: &Operand, ty: &'static str) -> Operand {
        let room = self.room_for(Type::I128);
        self.perform(format_args!("store {value}, ptr {room}, align 8"));
        self.compute(ty, format_args!("load {ty}, ptr {room}, align 8"))
    }

    fn room_for(&mut self, ty: Type) -> String {
        self.alloca(Slot { size: ty.size(), align: ty.align(), ..Slot::default() }).name
    }

    fn load_whole(&mut self, ty: Type, address: &str) -> Operand {
        let name = type_name(ty);
        self.compute(name, format_args!("load {name}, ptr {address}, align {}", ty.align()))
    }

    fn pack(&mut self, complex: &Operand) -> Operand {
        (0..2).fold(Operand::new(PACKED, "poison"), |vector, position| {
            let part = self.field(complex, position, "float");
            self.compute(PACKED, format_args!("insertelement {vector}, {part}, i32 {position}"))
        })
    }

    fn unpack(&mut self, vector: &Operand) -> Operand {
        let parts = [0, 1]
            .map(|part| self.compute("float", format_args!("extractelement {vector}, i32 {part}")));
        self.complex(Type::Complex(Float::F32), parts.each_ref())
    }
}
