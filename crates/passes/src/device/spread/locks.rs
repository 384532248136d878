//! Critical sections. Each name has a word of the module's own, on which threads spin.

use super::calls::Summary;
use crate::device::services::LOG_SYMBOL;
use ferrotran_abi::environment::Log;
use ferrotran_ir::{
    Access, Atomic, AtomicUpdate, Build, Builder, Copier, Global, Gpu, Lock, Low, Module, OpKind,
    OpenMp, Ordering, Rewrite, Symbol, Type, Value, rewrite,
};

const LOCKS: &str = "offload.locks";
const LOCK_BYTES: u64 = 4;

pub fn run(device: &mut Module, summary: &Summary) {
    let mut names: Vec<Lock> = Vec::new();
    let has_log = device.globals.contains_key(LOG_SYMBOL);
    for function in device.functions.values_mut() {
        if !function.ops.values().any(|op| matches!(op.kind, OpKind::OpenMp(OpenMp::Critical(_)))) {
            continue;
        }
        rewrite(function, |b, op| {
            let OpKind::OpenMp(OpenMp::Critical(name)) = b.function[op].kind.clone() else {
                return Rewrite::Keep;
            };
            let number = names.iter().position(|known| *known == name).unwrap_or_else(|| {
                names.push(name);
                names.len() - 1
            });
            let all = b.symbol(LOCKS);
            let lock = b.offset_by(all, number as u64 * LOCK_BYTES);
            acquire(b, lock, has_log && summary.exits.holds_within(&b.function, op));
            let region = b.function[op].body();
            let results = Copier::default().inline(b, region, &[]);
            let (release, free) =
                (Atomic { update: AtomicUpdate::Exchange, ordering: Ordering::Release }, b.i32(0));
            b.op(Low::Atomic(release), &[lock, free], &[Type::I32]);
            Rewrite::Replace(results)
        });
    }
    if !names.is_empty() {
        // It passes for a constant until the host's variables have been taken out of the module.
        let size = names.len() as u64 * LOCK_BYTES;
        device.globals.insert(
            Symbol::from(LOCKS),
            Global { size, align: 8, read_only: true, ..Global::default() },
        );
    }
}

pub fn make_writable(device: &mut Module) {
    if let Some(locks) = device.globals.get_mut(LOCKS) {
        locks.read_only = false;
    }
}

/// `may_be_abandoned` says that its holder may end the program, and so never release it.
fn acquire(b: &mut Builder, lock: Value, may_be_abandoned: bool) {
    let (attempt, wait, held) = (b.new_block(&[]), b.new_block(&[]), b.new_block(&[]));
    b.jump(attempt, &[]);
    b.switch_to(attempt);
    let operands = [lock, b.i32(0), b.i32(1)];
    let exchange = b.op(Low::CompareExchange(Ordering::Acquire), &operands, &[Type::I32, Type::I1]);
    b.branch(b.function[exchange].results[1], held, wait);
    b.switch_to(wait);
    if may_be_abandoned {
        let log = b.symbol(LOG_SYMBOL);
        let flag = b.offset_by(log, Log::STOPPED);
        let stopped =
            b.value(Low::Load(Access { volatile: true, ..Access::default() }), &[flag], Type::I64);
        let has_stopped = b.is_nonzero(stopped);
        b.when(has_stopped, |b| {
            b.op(Gpu::Exit, &[], &[]);
            b.unreachable();
        });
    }
    b.jump(attempt, &[]);
    b.switch_to(held);
}
