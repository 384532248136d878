//! The ops, in families. Each variant's comment gives its operands, then `->` its results.

mod array;
mod descriptor;
mod gpu;
mod low;
mod memory;
mod offload;
mod openmp;
mod structured;

pub use array::*;
pub use descriptor::*;
pub use gpu::*;
pub use low::*;
pub use memory::*;
pub use offload::*;
pub use openmp::*;
pub use structured::*;

macro_rules! families {
    ($($family:ident,)*) => {
        choices! {
            pub enum OpKind { $("" $family($family),)* }
        }
        $(impl From<$family> for OpKind {
            fn from(op: $family) -> OpKind {
                OpKind::$family(op)
            }
        })*
    };
}

families! {
    Low,
    Gpu,
    Structured,
    Descriptor,
    Array,
    Memory,
    Offload,
    OpenMp,
}

/// What an op does to memory, leaving aside the ops in its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// It reads memory or reserves some, and may be dropped if its results are not used.
    Read,
    Write,
}

impl OpKind {
    pub fn is_terminator(&self) -> bool {
        matches!(
            self,
            OpKind::Low(
                Low::Jump
                    | Low::Repeat(_)
                    | Low::Branch
                    | Low::Switch(_)
                    | Low::Return
                    | Low::Unreachable
            ) | OpKind::Structured(Structured::Yield)
        )
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, OpKind::Structured(Structured::For(_)))
    }

    pub fn effect(&self) -> Effect {
        match self {
            OpKind::Low(op) => op.effect(),
            OpKind::Gpu(Gpu::Coordinate(_) | Gpu::IsLocal | Gpu::DynamicShared)
            | OpKind::Structured(_) => Effect::None,
            OpKind::Descriptor(Descriptor::Load(_)) | OpKind::Array(Array::Apply) => Effect::Read,
            OpKind::Descriptor(Descriptor::Store(_)) => Effect::Write,
            OpKind::Descriptor(_) | OpKind::Array(Array::Elemental | Array::Concatenate) => {
                Effect::None
            }
            OpKind::Offload(Offload::Scalar(_) | Offload::SharedScalar(_)) => Effect::Read,
            OpKind::Offload(Offload::Private(private)) => match private.copying {
                Copying::Undefined | Copying::First => Effect::Read,
                Copying::Last | Copying::FirstAndLast | Copying::Reduction(_) => Effect::Write,
            },
            _ => Effect::Write,
        }
    }
}
