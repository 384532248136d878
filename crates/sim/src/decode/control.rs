//! Branches, calls, barriers and the operations of a whole warp.

use std::ops::Range;

use super::instruction::Parts;
use super::{Decoded, Decoder, Local, Symbol};
use crate::program::{Barrier, Call, Callee, Collective, Control, Op, Register, Shuffle, Vote};
use crate::syntax::{Operand, Space, Type};

impl<'a> Decoder<'a> {
    fn control(&mut self, control: Control) -> Decoded {
        self.ops.push(Op::Control(control));
        Ok(())
    }

    fn label(&self, name: &str) -> Decoded<usize> {
        self.labels.get(name).copied().ok_or_else(|| format!("'{name}' is not a label"))
    }

    pub(super) fn branch(&mut self, parts: &mut Parts<'a>) -> Decoded {
        parts.take("uni");
        let control = match (parts.opcode, parts.operands) {
            ("bra", [Operand::Name(label, 0)]) => Control::Branch(self.label(label)?),
            ("brx", [index, Operand::Name(table, 0)]) if parts.take("idx") => {
                let Some(Local::BranchTargets(labels)) = self.local(table) else {
                    return Err(format!("'{table}' is not a list of branch targets"));
                };
                let targets =
                    labels.iter().map(|label| self.label(label)).collect::<Decoded<_>>()?;
                Control::BranchTable { index: self.source(index, Type::U32)?, targets }
            }
            ("ret", []) => self.leave(),
            ("exit", []) => Control::Exit,
            ("trap", []) => Control::Trap,
            _ => return Err(parts.unsupported()),
        };
        self.control(control)
    }

    fn parameters(&mut self, operands: &[Operand<'a>]) -> Decoded<Vec<Range<usize>>> {
        let parameter = |operand: &Operand<'a>| match *operand {
            Operand::Name(name, 0)
                if let Some(Local::Variable(Space::Local, range)) = self.local(name) =>
            {
                Ok(range)
            }
            _ => {
                Err("the simulator passes arguments and results only in '.param' variables".into())
            }
        };
        operands.iter().map(parameter).collect()
    }

    pub(super) fn call(&mut self, parts: &mut Parts<'a>) -> Decoded {
        parts.take("uni");
        let (results, rest) = match parts.operands {
            [Operand::List(results), rest @ ..] => (self.parameters(results)?, rest),
            all => (Vec::new(), all),
        };
        let (name, arguments) = match rest {
            [Operand::Name(name, 0), Operand::List(arguments), ..] => {
                (*name, self.parameters(arguments)?)
            }
            [Operand::Name(name, 0), ..] => (*name, Vec::new()),
            _ => return Err("the call names no function".into()),
        };
        let sizes = |ranges: &[Range<usize>]| Vec::from_iter(ranges.iter().map(Range::len));
        let callee = match (self.local(name), self.symbols.get(name)) {
            (Some(Local::Register(register)), _) => Callee::Indirect(register),
            (_, Some(&Symbol::Function(index))) => Callee::Direct(index),
            _ if name == "malloc" && sizes(&arguments) == [8] && sizes(&results) == [8] => {
                Callee::Malloc
            }
            _ if name == "free" && sizes(&arguments) == [8] && results.is_empty() => Callee::Free,
            _ => return Err(format!("the function '{name}' is not defined")),
        };
        self.control(Control::Call(Box::new(Call { callee, arguments, results, saved_bytes: 0 })))
    }

    pub(super) fn barrier(&mut self, parts: &mut Parts<'a>) -> Decoded {
        if parts.take("warp") && parts.take("sync") {
            let members = self.source(&parts.operands::<1>()?[0], Type::U32)?;
            let (action, to) = (Collective::Meet, Register::SINK);
            return self.control(Control::Collective { action, members, to, flag: to });
        }
        parts.take("cta");
        let is_aligned = parts.take("aligned") || parts.opcode == "bar";
        let operands = parts.operands;
        let (reduction, rest) = match operands {
            [to, rest @ .., predicate] if parts.take("red") => {
                let mode = parts.require(&[
                    ("and", Vote::All),
                    ("or", Vote::Any),
                    ("popc", Vote::Count),
                ])?;
                (
                    Some((mode, self.source(predicate, Type::PREDICATE)?, self.destination(to)?)),
                    rest,
                )
            }
            all if parts.take("sync") => (None, all),
            _ => return Err(parts.unsupported()),
        };
        let (number, threads) = match rest {
            [number] => (number, None),
            [number, threads] => (number, Some(self.source(threads, Type::U32)?)),
            _ => return Err("the barrier has the wrong number of operands".into()),
        };
        let number = self.source(number, Type::U32)?;
        self.control(Control::Barrier(Barrier { number, threads, is_aligned, reduction }))
    }

    pub(super) fn collective(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let ([ty], word) = (parts.types()?, Type::U32);
        if parts.opcode == "activemask" {
            let to = self.destination(&parts.operands::<1>()?[0])?;
            self.ops.push(Op::ActiveMask { to });
            return Ok(());
        }
        parts.require(&[("sync", ())])?;
        let opcode = parts.opcode;
        let (to, action, members) = match opcode {
            "shfl" if ty.bits == 32 => {
                let mode = parts.require(&[
                    ("up", Shuffle::Up),
                    ("down", Shuffle::Down),
                    ("bfly", Shuffle::Butterfly),
                    ("idx", Shuffle::Index),
                ])?;
                let [to, value, lane, bounds, members] = parts.operands()?;
                let (value, lane) = (self.source(value, ty)?, self.source(lane, word)?);
                (
                    to,
                    Collective::Shuffle { mode, value, lane, bounds: self.source(bounds, word)? },
                    members,
                )
            }
            "vote" => {
                let mode = parts.require(&[
                    ("all", Vote::All),
                    ("any", Vote::Any),
                    ("uni", Vote::Uniform),
                    ("ballot", Vote::Ballot),
                ])?;
                let [to, predicate, members] = parts.operands()?;
                (
                    to,
                    Collective::Vote { mode, predicate: self.source(predicate, Type::PREDICATE)? },
                    members,
                )
            }
            "match" => {
                let needs_all = parts.require(&[("any", false), ("all", true)])?;
                let [to, value, members] = parts.operands()?;
                let value = self.source(value, ty)?;
                let value = self.value(parts.supported(super::convert::extend(ty))?, &[value]);
                let action = if needs_all {
                    Collective::MatchAll { value }
                } else {
                    Collective::MatchAny { value }
                };
                (to, action, members)
            }
            _ => return Err(parts.unsupported()),
        };
        let ([to, flag], members) = (self.destinations(to)?, self.source(members, word)?);
        self.control(Control::Collective { action, members, to, flag })
    }
}
