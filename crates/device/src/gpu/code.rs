//! Loading device code.

use super::{Gpu, until_nul};
use crate::driver::{self, Handle, call};
use crate::{HostAddress, Result, lock};
use ferrotran_abi::launch::{Geometry, Kernel};
use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::{CStr, c_char, c_int};

/// What has been loaded, by the address of its PTX or of its kernel's name.
#[derive(Default)]
pub(super) struct Code {
    modules: BTreeMap<HostAddress, Handle>,
    functions: BTreeMap<(HostAddress, HostAddress), Handle>,
    /// By entry and size of block: how many blocks a multiprocessor holds.
    occupancies: BTreeMap<(usize, u64), u64>,
}

impl Gpu {
    fn load(&self, ptx: &CStr) -> Result<Handle> {
        let (mut handle, mut log) = (Handle::default(), vec![0_u8; 16 << 10]);
        let mut options = [driver::JIT_ERROR_LOG, driver::JIT_ERROR_LOG_BYTES];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        call!(self.driver.load_module(&mut handle, ptx.as_ptr(), 2, options, values)).map_err(
            |cause| {
                format!("Cannot load the device code: {cause}\n{}", until_nul(&log))
                    .trim()
                    .to_owned()
            },
        )?;
        Ok(handle)
    }

    /// One of the entries of a kernel.
    pub(super) fn entry(
        &self,
        kernel: &Kernel,
        geometry: &Geometry,
        name: *const c_char,
    ) -> Result<Handle> {
        let mut code = lock(&self.code);
        let key = (kernel.ptx.addr(), name.addr());
        if let Some(&function) = code.functions.get(&key) {
            return Ok(function);
        }
        self.raise_limits(geometry)?;
        let module = match code.modules.get(&key.0) {
            Some(&module) => module,
            // SAFETY: a kernel's PTX is NUL-terminated.
            None => self.load(unsafe { CStr::from_ptr(kernel.ptx) })?,
        };
        code.modules.insert(key.0, module);
        let mut function = Handle::default();
        call!(self.driver.function(&mut function, module, name))
            .map_err(|cause| format!("Cannot find the kernel in the device code: {cause}"))?;
        code.functions.insert(key, function);
        Ok(function)
    }

    /// How many blocks of this size the device holds at once; none if one has too few registers.
    pub(super) fn resident_blocks(&self, entry: Handle, threads: u64) -> Result<u64> {
        let mut code = lock(&self.code);
        let key = (entry.0, threads);
        if let Entry::Vacant(unknown) = code.occupancies.entry(key) {
            let mut blocks = 0;
            call!(self.driver.occupancy(&mut blocks, entry, threads as c_int, 0))?;
            unknown.insert(blocks as u64);
        }
        Ok(code.occupancies[&key] * u64::from(self.multiprocessors))
    }
}
