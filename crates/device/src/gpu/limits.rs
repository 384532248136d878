//! The sizes of a device's heap and of its threads' stacks.
//!
//! The driver's defaults are tiny, but larger ones take memory from arrays, so they grow only for
//! code that needs them.

use super::Gpu;
use crate::driver::{self, call};
use crate::selection::{invalid, setting};
use crate::{Result, lock};
use ferrotran_abi::launch::Geometry;
use std::ffi::c_int;

/// The most threads that a multiprocessor holds, each of which has a stack.
pub const RESIDENT_THREADS: u32 = 2048;
const STACK_SETTING: &str = "FERROTRAN_STACK_KB";
const HEAP_SETTING: &str = "FERROTRAN_HEAP_MB";
/// CUDA's defaults and its limit.
const LEAST_STACK_BYTES: usize = 1 << 10;
const LEAST_HEAP_BYTES: usize = 8 << 20;
const MAX_STACK_KILOBYTES: usize = 512;
const MAX_HEAP_MEGABYTES: usize = 1 << 20;
/// Below CUDA's limit, as the driver needs some local memory itself.
const MAX_DEFAULT_STACK_BYTES: usize = 256 << 10;

pub(super) struct Limits {
    resident_threads: usize,
    has_heap: bool,
    /// The size of each thread's stack, once recursive code has needed one.
    stack_bytes: Option<usize>,
    /// By the program, or by the environment.
    is_stack_chosen: bool,
}

impl Limits {
    pub(super) fn new(multiprocessors: u32) -> Limits {
        let resident_threads = (multiprocessors * RESIDENT_THREADS) as usize;
        Limits {
            resident_threads,
            has_heap: false,
            stack_bytes: None,
            is_stack_chosen: setting(STACK_SETTING).is_some(),
        }
    }

    /// Each thread's stack, if all together may take these bytes.
    fn stack_within(&self, bytes: usize) -> usize {
        (bytes / self.resident_threads).clamp(LEAST_STACK_BYTES, MAX_DEFAULT_STACK_BYTES) & !15
    }
}

fn size_setting(name: &str, most: usize) -> Result<Option<usize>> {
    let parse = |value: String| {
        let size = value.parse().ok().filter(|size| (1..=most).contains(size));
        size.ok_or_else(|| invalid(name, &value, &format!("a number from 1 to {most}")))
    };
    setting(name).map(parse).transpose()
}

impl Gpu {
    /// The driver sizes a stack itself only if it can bound it.
    pub(super) fn raise_limits(&self, geometry: &Geometry) -> Result {
        if !geometry.uses_heap && !geometry.recurses {
            return Ok(());
        }
        // The pool is locked first wherever both are.
        let pool = &mut *lock(&self.pool);
        let limits = &mut *lock(&self.limits);
        let wants_heap = geometry.uses_heap && !limits.has_heap;
        let wants_stack = geometry.recurses && limits.stack_bytes.is_none();
        if wants_heap || wants_stack {
            self.trim(pool, 0)?;
        }
        if wants_heap {
            self.raise_heap(limits)?;
            limits.has_heap = true;
        }
        if wants_stack {
            let (free, total) = self.driver_memory()?;
            let asked = size_setting(STACK_SETTING, MAX_STACK_KILOBYTES)?;
            let default = limits.stack_within((total / 4).min(free / 2));
            self.set_stacks(limits, asked.map_or(default, |kilobytes| kilobytes << 10))?;
        }
        Ok(())
    }

    /// The program has set a limit itself, which then stays.
    pub fn note_limit(&self, limit: c_int, bytes: usize) {
        let limits = &mut *lock(&self.limits);
        if limit == driver::LIMIT_HEAP {
            limits.has_heap = true;
        } else {
            limits.stack_bytes = Some(bytes);
            limits.is_stack_chosen = true;
        }
    }

    fn raise_heap(&self, limits: &mut Limits) -> Result {
        let (free, total) = self.driver_memory()?;
        let asked = size_setting(HEAP_SETTING, MAX_HEAP_MEGABYTES)?;
        let default = (total / 16).min(free / 2).max(LEAST_HEAP_BYTES);
        let bytes = asked.map_or(default, |megabytes| megabytes << 20);
        while self.driver_memory()?.0 < bytes && self.shrink_stacks(limits, bytes)? {}
        let Err(cause) = call!(self.driver.set_limit(driver::LIMIT_HEAP, bytes)) else {
            return Ok(());
        };
        let failure = format!("Cannot give the device a heap of {bytes} bytes ({HEAP_SETTING})");
        if asked.is_some() {
            return Err(format!("{failure}: {cause}"));
        }
        // A library whose kernels have used the heap has fixed its size, which may be enough.
        eprintln!("Fortran runtime warning: {failure}, so it keeps its size: {cause}");
        Ok(())
    }

    fn set_stacks(&self, limits: &mut Limits, bytes: usize) -> Result {
        call!(self.driver.set_limit(driver::LIMIT_STACK, bytes)).map_err(|cause| {
            let threads = limits.resident_threads;
            format!(
                "Cannot give each of the device's {threads} threads a stack of {bytes} bytes \
                 ({STACK_SETTING}): {cause}"
            )
        })?;
        limits.stack_bytes = Some(bytes);
        Ok(())
    }

    /// Halves stacks that no one has asked for, if that can make room for an allocation.
    pub(super) fn shrink_stacks_for(&self, bytes: usize) -> Result<bool> {
        self.shrink_stacks(&mut lock(&self.limits), bytes)
    }

    fn shrink_stacks(&self, limits: &mut Limits, bytes: usize) -> Result<bool> {
        let Some(stack) = limits.stack_bytes.filter(|_| !limits.is_stack_chosen) else {
            return Ok(false);
        };
        let (free, total) = self.driver_memory()?;
        let least = limits.stack_within(total / 32);
        if stack <= least || free + (stack - least) * limits.resident_threads < bytes {
            return Ok(false);
        }
        self.set_stacks(limits, ((stack / 2) & !15).max(least)).map(|()| true)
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
