//! Loading device code, and raising the limits that it needs.

use super::{Gpu, until_nul};
use crate::driver::{self, Handle, call};
use crate::selection::{invalid, setting};
use crate::{HostAddress, Result, lock};
use ferrotran_abi::launch::{Geometry, Kernel};
use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::{CStr, c_char, c_int};

/// The most threads that a multiprocessor holds, each of which has a stack.
pub const RESIDENT_THREADS: u32 = 2048;
pub const STACK_SETTING: &str = "FERROTRAN_STACK_KB";
/// CUDA's limit.
const MAX_STACK_KILOBYTES: usize = 512;

/// What has been loaded, by the address of its PTX or of its kernel's name.
#[derive(Default)]
pub(super) struct Code {
    modules: BTreeMap<HostAddress, Handle>,
    functions: BTreeMap<(HostAddress, HostAddress), Handle>,
    /// By entry and size of block: how many blocks a multiprocessor holds.
    occupancies: BTreeMap<(usize, u64), u64>,
    has_heap: bool,
    /// The size of each thread's stack, once recursive code has needed one.
    stack_bytes: Option<usize>,
}

impl Gpu {
    /// The driver's default heap and stacks are tiny, but larger ones take memory from arrays, so
    /// they grow only for code that needs them. The driver sizes a stack itself only if it can
    /// bound it. It refuses to change the heap once that is in use.
    fn raise_limits(&self, geometry: &Geometry, code: &mut Code) -> Result {
        if geometry.uses_heap && !std::mem::replace(&mut code.has_heap, true) {
            // If another library got there first, or memory is short, the old limit serves.
            call!(self.driver.set_limit(driver::LIMIT_HEAP, self.memory()?.1 / 16)).ok();
        }
        if geometry.recurses && code.stack_bytes.is_none() {
            let bytes = self.wanted_stack_bytes()?;
            call!(self.driver.set_limit(driver::LIMIT_STACK, bytes)).map_err(|cause| {
                format!(
                    "Cannot give each thread a stack of {bytes} bytes ({STACK_SETTING}): {cause}"
                )
            })?;
            code.stack_bytes = Some(bytes);
        }
        Ok(())
    }

    fn wanted_stack_bytes(&self) -> Result<usize> {
        let Some(value) = setting(STACK_SETTING) else {
            let threads = (self.multiprocessors * RESIDENT_THREADS) as usize;
            return Ok((self.memory()?.1 / 32 / threads).clamp(1 << 10, 256 << 10) & !15);
        };
        match value.parse::<usize>() {
            Ok(kilobytes @ 1..=MAX_STACK_KILOBYTES) => Ok(kilobytes << 10),
            _ => Err(invalid(
                STACK_SETTING,
                &value,
                &format!("a number from 1 to {MAX_STACK_KILOBYTES}"),
            )),
        }
    }

    /// What to add to the message of a failure. A GPU does not say whether a stack overflowed.
    pub fn advice_on_failure(&self) -> String {
        match lock(&self.code).stack_bytes {
            Some(bytes) => format!(
                "\nRecursive device code has a stack of {bytes} bytes; {STACK_SETTING} raises that"
            ),
            None => String::new(),
        }
    }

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
        self.raise_limits(geometry, &mut code)?;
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
