//! The loads and stores of code that does nothing else but compute.

use crate::analysis::origin::Origin;
use ferrotran_ir::{Effect, Function, Op, OpView, Ordering, Value};

#[derive(Clone, Copy)]
pub struct Reference {
    pub op: Op,
    pub address: Value,
    pub origin: Origin,
    pub is_store: bool,
}

impl Reference {
    /// In their order. `None` if the ops do more than compute, load and store, or if one of their
    /// accesses is volatile or atomic.
    pub fn all_among(function: &Function, ops: &[Op]) -> Option<Vec<Reference>> {
        let mut references = Vec::new();
        for &op in ops {
            let (address, is_store) = match function[op].view() {
                OpView::Load { access, .. } | OpView::Store { access, .. }
                    if access.volatile || access.ordering != Ordering::Plain =>
                {
                    return None;
                }
                OpView::Load { address, .. } | OpView::LoadView { address, .. } => (address, false),
                OpView::Store { address, .. } => (address, true),
                OpView::Alloca(_) => continue,
                _ if function[op].kind.effect() == Effect::None => continue,
                _ => return None,
            };
            let origin = Origin::of(function, address);
            references.push(Reference { op, address, origin, is_store });
        }
        references.iter().all(|it| !it.origin.volatile).then_some(references)
    }

    /// Their order matters if they reach the same bytes, and their objects do not rule that out.
    pub fn may_conflict(&self, other: &Reference) -> bool {
        (self.is_store || other.is_store) && self.origin.may_alias(other.origin)
    }
}
