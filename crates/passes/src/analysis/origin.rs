//! Which object an address or view lies in.

use ferrotran_ir::{Array, Function, Offload, OpData, OpKind, OpView, Owner, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// A declared variable that no pointer leads to.
    Variable {
        group: u32,
        global: bool,
    },
    /// Anything that a pointer may lead to.
    Target,
    /// A constant, or storage that the compiler reserved and no variable stands for.
    Unnamed(Value),
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub root: Root,
    /// The last allocatable on the way from the root, if the data is on the heap.
    pub allocation: Option<u32>,
    pub volatile: bool,
}

/// What the region of an elemental gives.
fn yielded(function: &Function, elemental: &OpData) -> Option<Value> {
    let blocks = function[elemental.body()].blocks.iter();
    blocks.filter_map(|&block| function[block].ops.last()).find_map(|&end| {
        match function[end].view() {
            OpView::Yield { values: &[element] } => Some(element),
            _ => None,
        }
    })
}

pub fn may_alias_any(function: &Function, address: Value, others: &[Value]) -> bool {
    let origin = Origin::of(function, address);
    others.iter().any(|&other| origin.may_alias(Origin::of(function, other)))
}

impl Origin {
    /// For a value whose elements are addresses, that of the elements.
    pub fn of(function: &Function, mut address: Value) -> Origin {
        let mut origin = Origin { root: Root::Unknown, allocation: None, volatile: false };
        origin.root = loop {
            let Some(op) = function.producer(address) else {
                break if function.is_floating(address) {
                    Root::Unnamed(address)
                } else {
                    Root::Unknown
                };
            };
            address = match (op.view(), &op.kind) {
                (OpView::Declare { variable, .. }, _) => {
                    origin.volatile = variable.volatile;
                    break if variable.target {
                        Root::Target
                    } else {
                        Root::Variable { group: variable.group, global: variable.global }
                    };
                }
                (OpView::LoadView { address: descriptor, stored }, _) => match stored.owner {
                    Owner::Pointer => {
                        origin.volatile = Origin::of(function, descriptor).volatile;
                        break Root::Target;
                    }
                    Owner::Allocatable(component) => {
                        origin.allocation.get_or_insert(component);
                        descriptor
                    }
                },
                (OpView::Alloca(_) | OpView::Temporary { .. }, _)
                | (_, OpKind::Offload(Offload::Private(_))) => break Root::Unnamed(address),
                (OpView::Select { if_true, if_false, .. }, _)
                    if function.as_constant(if_false).is_some() =>
                {
                    if_true
                }
                (_, OpKind::Array(Array::Elemental))
                    if let Some(element) = yielded(function, op) =>
                {
                    element
                }
                _ if let Some(base) = op.base() => base,
                _ => break Root::Unknown,
            }
        };
        origin
    }

    /// One may be, or own, part of the other.
    pub fn may_be_related(self, other: Origin) -> bool {
        match (self.root, other.root) {
            (Root::Variable { group, .. }, Root::Variable { group: other, .. }) => group == other,
            (Root::Unknown, _) | (_, Root::Unknown) => true,
            (root, other) => root == other,
        }
    }

    pub fn may_alias(self, other: Origin) -> bool {
        let apart =
            matches!((self.root, other.root), (Root::Variable { .. }, Root::Variable { .. }))
                && self.allocation != other.allocation;
        self.may_be_related(other) && !apart
    }

    /// A procedure can reach it without being given it.
    pub fn is_exposed(self) -> bool {
        matches!(self.root, Root::Variable { global: true, .. } | Root::Target | Root::Unknown)
    }
}
