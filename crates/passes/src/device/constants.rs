//! A load from a known place in a constant becomes the value there.

use super::fields::access;
use crate::Context;
use ferrotran_ir::{Build, Function, Global, Module, Rewrite, Run, Symbol, Type, rewrite};
use indexmap::IndexMap;

pub fn run(device: &mut Module, _: &mut Context) {
    device.functions.values_mut().for_each(|function| fold(function, &device.globals));
}

fn fold(function: &mut Function, globals: &IndexMap<Symbol, Global>) {
    rewrite(function, |b, op| {
        let value = || {
            let ((base, offset), ty) = access(&b.function, &b.function[op])?;
            let global = globals.get(b.function.as_symbol(base)?).filter(|it| it.read_only)?;
            let is_number = !matches!(ty, Type::Complex(_)) && !b.function[op].results.is_empty();
            let mut bytes = (0..ty.size())
                .rev()
                .map(|it| byte_at(&global.initial, u64::try_from(offset).ok()? + it));
            Some((ty, bytes.try_fold(0, |bits, byte| Some(bits << 8 | i128::from(byte?)))?))
                .filter(|_| is_number)
        };
        value().map_or(Rewrite::Keep, |(ty, bits)| Rewrite::with(b.int(ty, bits)))
    });
}

/// `None` within an address.
fn byte_at(runs: &[Run], mut offset: u64) -> Option<u8> {
    for run in runs {
        match run {
            _ if offset >= run.size() => offset -= run.size(),
            Run::Zeros(_) => break,
            Run::Bytes(bytes) => return Some(bytes[offset as usize]),
            Run::Repeat(repeat) => {
                return byte_at(&repeat.runs, offset % (run.size() / repeat.count));
            }
            Run::Address(_) => return None,
        }
    }
    Some(0)
}
