//! Which object an address or view lies in.

use ferrotran_ir::{
    Array, Descriptor, Field, Function, Low, Offload, OpKind, Owner, Structured, Value,
};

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

/// The op's result is its first operand, moved or seen differently.
pub fn derives_address(kind: &OpKind) -> bool {
    use Descriptor::{Declare, Element, Make, Part, Rebound, Slice};
    matches!(
        kind,
        OpKind::Low(Low::Offset | Low::Index(_))
            | OpKind::Descriptor(
                Declare(_)
                    | Element
                    | Make
                    | Part
                    | Rebound
                    | Slice(_)
                    | Descriptor::Field(Field::Base)
            )
    )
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
            match &op.kind {
                OpKind::Descriptor(Descriptor::Declare(variable)) => {
                    origin.volatile = variable.volatile;
                    break if variable.target {
                        Root::Target
                    } else {
                        Root::Variable { group: variable.group, global: variable.global }
                    };
                }
                OpKind::Descriptor(Descriptor::Load(stored)) => match stored.owner {
                    Owner::Pointer => {
                        origin.volatile = Origin::of(function, op.operands[0]).volatile;
                        break Root::Target;
                    }
                    Owner::Allocatable(component) => {
                        origin.allocation.get_or_insert(component);
                        address = op.operands[0];
                    }
                },
                OpKind::Low(Low::Alloca(_))
                | OpKind::Array(Array::Temporary)
                | OpKind::Offload(Offload::Private(_)) => {
                    break Root::Unnamed(address);
                }
                OpKind::Low(Low::Select) if function.as_constant(op.operands[2]).is_some() => {
                    address = op.operands[1]
                }
                OpKind::Array(Array::Elemental) => {
                    let mut ends = function[op.regions[0]]
                        .blocks
                        .iter()
                        .filter_map(|&block| function[block].ops.last());
                    match ends.find(|&&end| function[end].kind == Structured::Yield.into()) {
                        Some(&end) => address = function[end].operands[0],
                        None => break Root::Unknown,
                    }
                }
                kind if derives_address(kind) => address = op.operands[0],
                _ => break Root::Unknown,
            }
        };
        origin
    }

    /// One may be, or own, part of the other.
    pub fn may_be_related(self, other: Origin) -> bool {
        match (self.root, other.root) {
            (Root::Variable { group: a, .. }, Root::Variable { group: b, .. }) => a == b,
            (a, b) => a == b || a == Root::Unknown || b == Root::Unknown,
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
