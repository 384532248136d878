//! CUDA Fortran: data on a device as the host sees it, kernels, and the intrinsics of device code.

mod intrinsics;
mod kernel;
mod memory;
mod transfers;

pub use kernel::define_launcher;
pub use memory::track_descriptors;

use crate::context::Lowerer;
use ferrotran_abi::cuda::CudaRoutine;
use ferrotran_ir::{Build, Value};

#[derive(Default)]
pub struct State {
    /// The address of a static variable is its own, and not that of its copy for kernels. In device
    /// code the passes put that in its place.
    names_static_storage: bool,
    /// The arguments being evaluated are a kernel's.
    pub is_launching: bool,
    /// What the automatic arrays so far have taken of the shared memory that a launch gives.
    shared_bytes: Option<Value>,
}

impl Lowerer<'_, '_> {
    /// Calls a routine whose first parameter is the place.
    fn cuda_call(&mut self, routine: CudaRoutine, arguments: &[Value]) -> Option<Value> {
        let arguments = [&[self.place()], arguments].concat();
        let callee = self.symbol(routine.symbol());
        let result = routine.signature().result.map(crate::context::types::machine_type);
        self.call_with(Default::default(), callee, &arguments, result)
    }

    fn cuda_value(&mut self, routine: CudaRoutine, arguments: &[Value]) -> Value {
        self.cuda_call(routine, arguments).expect("the routine has a result")
    }
}
