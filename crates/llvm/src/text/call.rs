//! Calls and parameters, by the host's convention. Device code passes values whole.

use super::function::{Operand, Writer};
use super::spelling::type_name;
use ferrotran_abi::target::Host;
use ferrotran_abi::target::convention::{Passing, Scalar};
use ferrotran_ir::{
    CallKind, Float, Function, Linkage, OpData, Reals, ResultForm, Slot, Symbol, Type,
};

const PACKED: &str = "<2 x float>";
const MIXED: &str = "{ i64, double }";

#[derive(Clone, Default, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
    pub static_chain: bool,
    pub result_form: ResultForm,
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

/// LLVM gives the elements of an array adjacent registers.
fn array_of(Reals { bytes, count }: Reals) -> &'static str {
    let names = match bytes {
        2 => ["[2 x half]", "[3 x half]", "[4 x half]"],
        4 => ["[2 x float]", "[3 x float]", "[4 x float]"],
        8 => ["[2 x double]", "[3 x double]", "[4 x double]"],
        _ => ["[2 x fp128]", "[3 x fp128]", "[4 x fp128]"],
    };
    names[usize::from(count) - 2]
}

/// The type of the parts of a complex number, and an array of the two.
fn parts_of(complex: Type) -> (&'static str, &'static str) {
    let Type::Complex(format) = complex else { unreachable!("only a complex number has parts") };
    (type_name(Type::Float(format)), array_of(Reals { bytes: format.size() as u8, count: 2 }))
}

/// A signature, with the way in which each value travels.
pub struct Lowered {
    parameters: Vec<(Type, Passing)>,
    result: Option<(Type, Passing)>,
    result_form: ResultForm,
}

impl Signature {
    pub fn of(function: &Function) -> Signature {
        Signature {
            parameters: function.types(function.parameters(function.body)),
            result: function.attributes.results.first().copied(),
            static_chain: function.attributes.static_chain,
            result_form: function.attributes.result_form,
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
        let result_form = self.result_form;
        let result =
            if result_form == ResultForm::Mixed { Some(Passing::Mixed) } else { call.result };
        Lowered { parameters, result: self.result.zip(result), result_form }
    }

    fn lower_for_device(&self) -> Lowered {
        let parameters = self.parameters.iter().map(|&ty| (ty, Passing::Direct)).collect();
        let result = self.result.map(|ty| match ty {
            Type::Complex(Float::F128) => (ty, Passing::Memory),
            _ => (ty, Passing::Direct),
        });
        Lowered { parameters, result, result_form: ResultForm::Plain }
    }
}

impl Lowered {
    /// Those that come back in registers. LLVM then has no parameter for their address.
    fn returned_reals(&self) -> Option<Reals> {
        match self.result_form {
            ResultForm::Reals(reals) => Some(reals),
            _ => None,
        }
    }

    /// How many of the first parameters LLVM does not have.
    fn dropped(&self) -> usize {
        self.returned_reals().iter().count()
    }

    fn result_type(&self) -> &'static str {
        match self.result {
            _ if let Some(reals) = self.returned_reals() => array_of(reals),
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
        for &(ty, passing) in &self.parameters[self.dropped()..] {
            match passing {
                _ if types.is_empty() && self.result_form == ResultForm::Structure => {
                    types.push("ptr sret(i8)".into())
                }
                Passing::Mixed => unreachable!("only a result is mixed"),
                Passing::Adjacent => types.push(parts_of(ty).1.into()),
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
            if let (Some(Reals { bytes, count }), 0) = (lowered.returned_reals(), position) {
                let (size, align) = (u64::from(bytes * count), bytes.into());
                let room = self.alloca(Slot { size, align, ..Slot::default() });
                self.returned_reals = Some(room.clone());
                self.bind(parameter, room);
                continue;
            }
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
                Passing::Adjacent => {
                    let (part, pair) = parts_of(ty);
                    self.paired_anew(&Operand::new(pair, name), part, type_name(ty))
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
            _ if let Some(room) = self.returned_reals.clone() => {
                let ty = lowered.result_type();
                let reals = self.compute(ty, format_args!("load {ty}, {room}"));
                self.perform(format_args!("ret {reals}"));
            }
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
            result_form: kind.result_form,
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
        for (argument, &(ty, passing)) in
            arguments.iter().zip(&lowered.parameters).skip(lowered.dropped())
        {
            match passing {
                Passing::Packed => names.push(self.pack(argument).name),
                Passing::Split => {
                    names.extend([0, 1].map(|part| self.field(argument, part, "double").name))
                }
                Passing::Adjacent => {
                    let (part, pair) = parts_of(ty);
                    names.push(self.paired_anew(argument, part, pair).name)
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
        if lowered.returned_reals().is_some() {
            self.perform(format_args!("store {result}, {}, align 1", arguments[0]));
            return None;
        }
        Some(match lowered.result {
            Some((_, Passing::Packed)) => self.unpack(&result),
            Some((ty, Passing::Mixed)) => self.reinterpret(&result, type_name(ty)),
            _ => result,
        })
    }

    /// The two parts of a structure as an array, or the other way round.
    fn paired_anew(&mut self, pair: &Operand, part: &'static str, ty: &'static str) -> Operand {
        let parts = [0, 1].map(|position| self.field(pair, position, part));
        self.pair(ty, parts.each_ref())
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
