//! What all instructions share: modifiers, operands, guards, and the choice by opcode.

use super::{Decoded, Decoder, Local, Symbol};
use crate::lanes::{Compute, WARP_SIZE, lanes};
use crate::memory::FUNCTION_WINDOW;
use crate::program::{Flow, Op, Register, Special, Step};
use crate::syntax::{Class, Instruction, Operand, Space, Type};

/// An instruction being taken apart. Every modifier must be taken, or it is not supported.
pub struct Parts<'a> {
    pub opcode: &'a str,
    name: &'a str,
    modifiers: Vec<&'a str>,
    /// In the order written.
    types: Vec<Type>,
    pub operands: &'a [Operand<'a>],
}

impl<'a> Parts<'a> {
    fn new(instruction: &'a Instruction<'a>) -> Self {
        let mut words = instruction.name.split('.');
        let opcode = words.next().unwrap_or_default();
        let types = words.clone().filter_map(Type::from_name).collect();
        let modifiers = words.filter(|word| Type::from_name(word).is_none()).collect();
        Self { opcode, name: instruction.name, modifiers, types, operands: &instruction.operands }
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        let position = self.modifiers.iter().position(|&each| each == modifier);
        position.map(|position| self.modifiers.remove(position)).is_some()
    }

    /// The value of the first of `choices` that is present.
    pub fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(name, _)| self.take(name)).map(|&(_, value)| value)
    }

    pub fn require<T: Copy>(&mut self, choices: &[(&str, T)]) -> Decoded<T> {
        self.choose(choices).ok_or_else(|| self.unsupported())
    }

    pub fn space(&mut self) -> Space {
        let qualified = [
            ("shared::cta", Space::Shared),
            ("param::entry", Space::Param),
            ("param::func", Space::Param),
        ];
        self.choose(&Space::NAMES).or_else(|| self.choose(&qualified)).unwrap_or(Space::Generic)
    }

    /// Takes modifiers that change nothing here, and says whether there were any.
    pub fn ignore(&mut self, modifiers: &[&str]) -> bool {
        modifiers.iter().filter(|modifier| self.take(modifier)).count() > 0
    }

    pub fn types<const N: usize>(&self) -> Decoded<[Type; N]> {
        self.types[..].try_into().map_err(|_| self.unsupported())
    }

    pub fn operands<const N: usize>(&self) -> Decoded<&'a [Operand<'a>; N]> {
        self.operands.try_into().map_err(|_| format!("'{}' takes {N} operands", self.name))
    }

    pub fn unsupported(&self) -> String {
        format!("the simulator does not have the instruction '{}'", self.name)
    }

    pub fn supported<T>(&self, found: Option<T>) -> Decoded<T> {
        found.ok_or_else(|| self.unsupported())
    }
}

/// What a name's address or value is: a register's contents plus an offset.
pub struct Location {
    /// Absent for a register.
    pub space: Option<Space>,
    pub base: Register,
    pub offset: i64,
}

pub const COPY: Compute = lanes!(|a: u64| a);
pub const ADD: Compute = lanes!(|a: u64, b: u64| a.wrapping_add(b));

fn special(name: &str) -> Option<Special> {
    let mask = |lower, equal, higher| Special::LaneMask { lower, equal, higher };
    if let Some((name, axis)) = name.split_once('.') {
        let axis = ["x", "y", "z"].iter().position(|&each| each == axis)?;
        return Some(match name {
            "%tid" => Special::Thread(axis),
            "%ntid" => Special::Threads(axis),
            "%ctaid" => Special::Block(axis),
            "%nctaid" => Special::Blocks(axis),
            _ => return None,
        });
    }
    Some(match name {
        "%laneid" => Special::Lane,
        "%warpid" => Special::Warp,
        "%lanemask_eq" => mask(false, true, false),
        "%lanemask_lt" => mask(true, false, false),
        "%lanemask_le" => mask(true, true, false),
        "%lanemask_gt" => mask(false, false, true),
        "%lanemask_ge" => mask(false, true, true),
        "%dynamic_smem_size" => Special::DynamicSharedBytes,
        _ => return None,
    })
}

impl<'a> Decoder<'a> {
    pub(super) fn instruction(&mut self, instruction: &'a Instruction<'a>, line: u32) -> Decoded {
        let mut parts = Parts::new(instruction);
        self.scratch_used = 0;
        let is_float = parts.types.last().is_some_and(|ty| ty.class == Class::Float);
        match parts.opcode {
            "mov"
                if let Ok([to, Operand::Name("%clock" | "%clock64" | "%globaltimer", 0)]) =
                    parts.operands() =>
            {
                let to = self.destination(to)?;
                self.ops.push(Op::Clock { to });
                Ok(())
            }
            "mov" => self.mov(&mut parts),
            "ld" | "ldu" | "st" => self.load_or_store(&mut parts),
            "atom" | "red" => self.atomic(&mut parts),
            "cvta" | "isspacep" => self.change_space(&mut parts),
            "alloca" | "stacksave" | "stackrestore" => self.stack(&mut parts),
            "cvt" => self.convert(&mut parts),
            "setp" | "set" => self.compare(&mut parts),
            "selp" => self.select(&mut parts),
            "bra" | "brx" | "ret" | "exit" | "trap" => self.branch(&mut parts),
            "call" => self.call(&mut parts),
            "bar" | "barrier" => self.barrier(&mut parts),
            "shfl" | "vote" | "match" | "activemask" => self.collective(&mut parts),
            "membar" | "fence" | "prefetch" | "prefetchu" | "nanosleep" => {
                parts.modifiers.clear();
                let is_fence = matches!(parts.opcode, "membar" | "fence");
                self.ops.push(if is_fence { Op::Fence } else { Op::Nothing });
                Ok(())
            }
            _ if parts.types == [Type::F16] || parts.modifiers.contains(&"f16x2") => {
                self.half(&mut parts)
            }
            _ if is_float => self.float(&mut parts),
            _ => self.integer(&mut parts),
        }?;
        if !parts.modifiers.is_empty() {
            return Err(parts.unsupported());
        }
        let flow = match parts.opcode {
            "mov" | "ld" | "ldu" | "st" | "cvta" => Flow::Moves,
            // A change of an integer's width is how small values are moved.
            "cvt" if parts.types.iter().all(|ty| ty.class != Class::Float) => Flow::Moves,
            "selp" => Flow::Selects,
            "and" => Flow::FixedBy(0),
            "mul" if !is_float => Flow::FixedBy(0),
            "or" if parts.types == [Type::PREDICATE] => Flow::FixedBy(1),
            _ => Flow::Computes,
        };
        let mut guard = None;
        if let Some((name, wanted)) = instruction.guard {
            let predicate = self.register(name)?;
            guard = Some((predicate, wanted));
            // An early step might overwrite the predicate.
            if self.ops.len() > 1 {
                let op = Op::Compute { compute: COPY, to: Register::GUARD, from: [predicate; 4] };
                self.program.steps.push(Step {
                    op,
                    guard: None,
                    flow: Flow::Moves,
                    line,
                    is_counted: false,
                });
                guard = Some((Register::GUARD, wanted));
            }
        }
        let last = self.ops.len();
        let steps = self.ops.drain(..).zip(1..);
        self.program.steps.extend(steps.map(|(op, n)| Step {
            op,
            guard,
            flow,
            line,
            is_counted: n == last,
        }));
        Ok(())
    }

    pub(super) fn emit(&mut self, compute: Compute, to: Register, operands: &[Register]) {
        let mut from = [Register::ZERO; 4];
        from[..operands.len()].copy_from_slice(operands);
        self.ops.push(Op::Compute { compute, to, from });
    }

    /// An intermediate result.
    pub(super) fn value(&mut self, compute: Compute, operands: &[Register]) -> Register {
        let result = self.scratch();
        self.emit(compute, result, operands);
        result
    }

    pub(super) fn register(&mut self, name: &'a str) -> Decoded<Register> {
        match self.local(name) {
            Some(Local::Register(register)) => Ok(register),
            _ if name == "_" => Ok(Register::SINK),
            _ => Err(format!("'{name}' is not a register")),
        }
    }

    pub(super) fn destination(&mut self, operand: &Operand<'a>) -> Decoded<Register> {
        match *operand {
            Operand::Name(name, 0) => self.register(name),
            _ => Err("the result must go to a register".into()),
        }
    }

    /// `d` or `d|p`.
    pub(super) fn destinations(&mut self, operand: &Operand<'a>) -> Decoded<[Register; 2]> {
        match *operand {
            Operand::Pair(first, second) => Ok([self.register(first)?, self.register(second)?]),
            _ => Ok([self.destination(operand)?, Register::SINK]),
        }
    }

    pub(super) fn locate(&mut self, name: &'a str) -> Decoded<Location> {
        let register = |base| Location { space: None, base, offset: 0 };
        let variable = |space, base, offset| Location { space: Some(space), base, offset };
        Ok(match (self.local(name), self.symbols.get(name)) {
            (Some(Local::Register(base)), _) => register(base),
            (Some(Local::Variable(space, range)), _) => {
                let base = if space == Space::Local { Register::FRAME } else { Register::ZERO };
                variable(space, base, range.start as i64)
            }
            (_, Some(&Symbol::Global(address))) => {
                variable(Space::Global, Register::ZERO, address as i64)
            }
            (_, Some(&Symbol::Function(index))) => {
                register(self.constant(FUNCTION_WINDOW + index as u64))
            }
            (_, Some(Symbol::Shared(shared))) if shared.is_extern => {
                variable(Space::Shared, self.special(Special::DynamicShared), 0)
            }
            (_, Some(Symbol::Shared(shared))) => {
                let range =
                    self.shared.entry(name).or_insert_with(|| self.program.shared.add(shared));
                variable(Space::Shared, Register::ZERO, range.start as i64)
            }
            _ if name == "WARP_SZ" => register(self.constant(WARP_SIZE as u64)),
            _ => register(self.special(special(name).ok_or(format!("'{name}' is not defined"))?)),
        })
    }

    pub(super) fn source(&mut self, operand: &Operand<'a>, ty: Type) -> Decoded<Register> {
        match *operand {
            Operand::Literal(literal) => {
                Ok(self.constant(literal.bits(ty).ok_or("a constant has the wrong type")?))
            }
            Operand::Name(name, extra) => {
                let Location { base, offset, .. } = self.locate(name)?;
                Ok(match offset.wrapping_add(extra) as u64 {
                    0 => base,
                    offset if base == Register::ZERO => self.constant(offset),
                    offset => {
                        let offset = self.constant(offset);
                        self.value(ADD, &[base, offset])
                    }
                })
            }
            Operand::Not(name) => {
                let predicate = self.register(name)?;
                Ok(self.value(lanes!(|a: bool| !a), &[predicate]))
            }
            _ => Err("an operand must be a register or a constant".into()),
        }
    }

    /// The result's register and the sources' of an instruction with sources of these types.
    pub(super) fn operands(
        &mut self,
        parts: &Parts<'a>,
        types: &[Type],
    ) -> Decoded<(Register, Vec<Register>)> {
        if parts.operands.len() != types.len() + 1 {
            return Err(format!("'{}' takes {} operands", parts.name, types.len() + 1));
        }
        let sources = parts.operands[1..].iter().zip(types);
        let sources =
            sources.map(|(operand, &ty)| self.source(operand, ty)).collect::<Decoded<_>>()?;
        Ok((self.destination(&parts.operands[0])?, sources))
    }

    /// An instruction that is one step, if there is one for its type.
    pub(super) fn simple(
        &mut self,
        parts: &Parts<'a>,
        compute: Option<Compute>,
        types: &[Type],
    ) -> Decoded {
        let compute = parts.supported(compute)?;
        let (to, from) = self.operands(parts, types)?;
        self.emit(compute, to, &from);
        Ok(())
    }
}
