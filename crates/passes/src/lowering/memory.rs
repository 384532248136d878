//! Allocations in the heap or in a device's memory become calls of whoever keeps that space.

use crate::{Context, each_function, place};
use ferrotran_abi::offload::OffloadRoutine;
use ferrotran_ir::{Build, Module, OpKind, OpView, Rewrite, Type, rewrite};

/// The C functions that keep a heap, which a device has too.
pub const HEAP: [&str; 2] = [MALLOC, FREE];
pub const MALLOC: &str = "malloc";
pub const FREE: &str = "free";

pub fn run(module: &mut Module, _: &mut Context) {
    each_function(module, |module, function| {
        if !function.ops.values().any(|op| matches!(op.kind, OpKind::Memory(_))) {
            return;
        }
        rewrite(function, |b, op| match b.function[op].view() {
            OpView::Allocate { bytes, device: None, .. } => {
                Rewrite::with(b.call_for(MALLOC, &[bytes], Type::Ptr))
            }
            OpView::Allocate { bytes, device: Some(device), .. } => {
                let arguments = [place(b, module), device, bytes];
                Rewrite::with(b.call_for(OffloadRoutine::Reserve.symbol(), &arguments, Type::Ptr))
            }
            OpView::Free { address, device: None, .. } => {
                b.call(FREE, &[address]);
                Rewrite::remove()
            }
            OpView::Free { address, device: Some(device), .. } => {
                let arguments = [place(b, module), device, address];
                b.call(OffloadRoutine::Release.symbol(), &arguments);
                Rewrite::remove()
            }
            _ => Rewrite::Keep,
        });
    });
}
