//! What Fortran promises about aliasing, as a class for each memory access.

use crate::analysis::origin::{Origin, Root};
use ferrotran_ir::{Access, Descriptor, Function, Low, Op, OpKind};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

#[derive(PartialEq, Eq, Hash)]
enum Class {
    Variable {
        group: u32,
        allocation: Option<u32>,
    },
    Targets,
    /// The descriptors within targets, which no data overlaps.
    TargetDescriptors,
}

/// How each load and store, of data or of a descriptor, is to access memory.
pub fn classify(function: &Function) -> FxHashMap<Op, Access> {
    let mut classes = IndexSet::new();
    let classify = |op: Op| {
        let (access, of_targets) = match function[op].kind {
            OpKind::Low(Low::Load(access) | Low::Store(access)) => (access, Some(Class::Targets)),
            // It may write both data and descriptors.
            OpKind::Low(Low::Copy(_)) => (Access::default(), None),
            OpKind::Descriptor(Descriptor::Load(_) | Descriptor::Store(_)) => {
                (Access::default(), Some(Class::TargetDescriptors))
            }
            _ => return None,
        };
        let origin = Origin::of(function, function[op].address()?);
        let class = match origin.root {
            Root::Variable { group, .. } => {
                Some(Class::Variable { group, allocation: origin.allocation })
            }
            Root::Target => of_targets,
            Root::Unnamed(_) | Root::Unknown => None,
        };
        let class = class.map_or(0, |class| classes.insert_full(class).0 as u32 + 1);
        Some((op, Access { class, volatile: access.volatile || origin.volatile, ..access }))
    };
    function.walk(function.body).into_iter().filter_map(classify).collect()
}
