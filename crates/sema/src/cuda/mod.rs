//! CUDA Fortran's attributes, transfers and intrinsics. Its launches are in `offload`.

mod arguments;
mod attributes;
mod intrinsics;
mod misuse;
mod transfers;

pub(crate) use intrinsics::{coordinate_in, is_intrinsic};

use crate::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Default)]
pub(crate) struct State {
    /// Some entity has one of its attributes. Other files are spared the work.
    pub is_in_use: bool,
    /// The call being analysed has chevrons.
    is_launching: bool,
}

/// What `!dir$ ignore_tkr` lets an actual argument differ in from its dummy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unchecked {
    ty: bool,
    kind: bool,
    pub rank: bool,
    memory: bool,
}

impl Unchecked {
    pub fn excuses(self, dummy: Type, actual: Type) -> bool {
        let is_plain = |ty: Type| !ty.is_polymorphic() && !matches!(ty, Type::Procedure(_));
        let differs_in_kind = dummy.category().is_some() && dummy.category() == actual.category();
        let has_other_kind = dummy.kind() != actual.kind() && dummy.kind().min(actual.kind()) > 0;
        let is_excused =
            if self.kind { self.ty || differs_in_kind } else { self.ty && !has_other_kind };
        is_plain(dummy) && is_plain(actual) && is_excused
    }
}

/// How module files hold an entity's attributes.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Facts {
    /// That of a variable, or of each component.
    pub memories: Vec<Memory>,
    pub unchecked: Unchecked,
    pub runs: Runs,
}

impl Analyser<'_> {
    pub fn is_in_cuda_procedure(&self) -> bool {
        self.own_procedure().is_some_and(|own| own.runs != Runs::OnHost)
    }

    /// What is being analysed may run on a device, where all data is at hand.
    fn is_in_device_code(&self) -> bool {
        self.is_in_cuda_procedure() || self.is_in_compute_construct() || self.is_marked_routine()
    }

    pub fn launching<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|this| &mut this.cuda.is_launching, true, work)
    }

    /// An option lets kernels reach this data, though it has no attribute.
    pub fn is_managed_by_option(&self, object: &Object) -> bool {
        self.options.unifies_memory
            || self.options.manages_heap && object.indirection != Indirection::Direct
    }

    pub fn has_device_components(&self, ty: Type) -> bool {
        let components =
            ty.derived().map_or(&[][..], |id| &self.program.derived_types[id].components);
        components.iter().any(|Component { object, .. }| {
            object.memory.suits_kernels()
                || object.indirection == Indirection::Direct
                    && self.has_device_components(object.ty)
        })
    }
}
