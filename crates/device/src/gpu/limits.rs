//! The sizes of a device's heap and of its threads' stacks.

use super::Gpu;
use crate::driver::{self, call};
use crate::selection::{invalid, setting};
use crate::{Result, lock};
use ferrotran_abi::launch::Geometry;

/// The most threads that a multiprocessor holds, each of which has a stack.
pub const RESIDENT_THREADS: u32 = 2048;
pub const STACK_SETTING: &str = "FERROTRAN_STACK_KB";
/// CUDA's limit.
const MAX_STACK_KILOBYTES: usize = 512;

#[derive(Default)]
pub(super) struct Limits {
    has_heap: bool,
    /// The size of each thread's stack, once recursive code has needed one.
    stack_bytes: Option<usize>,
}

impl Gpu {
    /// The driver's default heap and stacks are tiny, but larger ones take memory from arrays, so
    /// they grow only for code that needs them. The driver sizes a stack itself only if it can
    /// bound it. It refuses to change the heap once that is in use.
    pub(super) fn raise_limits(&self, geometry: &Geometry) -> Result {
        let mut limits = lock(&self.limits);
        if geometry.uses_heap && !std::mem::replace(&mut limits.has_heap, true) {
            // If another library got there first, or memory is short, the old limit serves.
            call!(self.driver.set_limit(driver::LIMIT_HEAP, self.memory()?.1 / 16)).ok();
        }
        if geometry.recurses && limits.stack_bytes.is_none() {
            let bytes = self.wanted_stack_bytes()?;
            call!(self.driver.set_limit(driver::LIMIT_STACK, bytes)).map_err(|cause| {
                format!(
                    "Cannot give each thread a stack of {bytes} bytes ({STACK_SETTING}): {cause}"
                )
            })?;
            limits.stack_bytes = Some(bytes);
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
        match lock(&self.limits).stack_bytes {
            Some(bytes) => format!(
                "\nRecursive device code has a stack of {bytes} bytes; {STACK_SETTING} raises that"
            ),
            None => String::new(),
        }
    }
}
