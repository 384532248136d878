//! The attributes and the occupancy of kernels, each of which is given by its host procedure.

use super::arguments::Argument;
use super::devices::CACHE_CONFIGURATIONS;
use super::{ask, routines};
use crate::HostAddress;
use crate::cuda::error::{self, Outcome};
use crate::cuda::{current_gpu, grid, stand_in};
use crate::driver::Handle;
use crate::gpu::Gpu;
use crate::selection::Platform;
use ferrotran_abi::cuda::GridKernel;
use ferrotran_abi::launch::MAX_BLOCK_THREADS;
use std::ffi::c_int;

/// The driver's numbers, which for the last two are those of `cudaFuncAttribute` too.
const MAX_THREADS: c_int = 0;
const SHARED_BYTES: c_int = 1;
const PTX_VERSION: c_int = 5;
const BINARY_VERSION: c_int = 6;
const MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
const SHARED_CARVEOUT: c_int = 9;

/// The values of the driver's attributes from 0 on.
type Attributes = [c_int; 10];

fn registered(procedure: HostAddress) -> Outcome<&'static GridKernel> {
    grid::registered(procedure).ok_or(error::INVALID_DEVICE_FUNCTION.into())
}

/// The current GPU, with the kernel's entry there.
fn loaded(kernel: &GridKernel) -> Outcome<Option<(&'static Gpu, Handle)>> {
    let Some(gpu) = current_gpu()? else { return Ok(None) };
    Ok(Some((gpu, gpu.grid_entry(&kernel.kernel)?)))
}

fn thread_limit(kernel: &GridKernel) -> i64 {
    if kernel.max_threads > 0 { kernel.max_threads } else { MAX_BLOCK_THREADS.into() }
}

fn dynamic_shared_limit(kernel: &GridKernel) -> Outcome<i64> {
    Ok(grid::dynamic_shared_limit(kernel, Platform::get()?.current()))
}

routines! {
    fn cudaFuncAttributes(values: &mut Attributes, procedure: HostAddress) {
        let kernel = registered(procedure)?;
        if let Some((gpu, entry)) = loaded(kernel)? {
            let mut numbered = values.iter_mut().zip(0..);
            return numbered.try_for_each(|(value, which)| ask!(gpu.function_attribute(value, which, entry)));
        }
        *values = Attributes::default();
        values[MAX_THREADS as usize] = thread_limit(kernel) as c_int;
        values[SHARED_BYTES as usize] = kernel.static_shared_bytes as c_int;
        values[PTX_VERSION as usize] = 70;
        values[BINARY_VERSION as usize] = 90;
        values[MAX_DYNAMIC_SHARED_BYTES as usize] = dynamic_shared_limit(kernel)? as c_int;
        values[SHARED_CARVEOUT as usize] = -1;
        Ok(())
    }
    fn cudaFuncSetAttribute(procedure: HostAddress, which: c_int, value: Argument) {
        let kernel = registered(procedure)?;
        let value = c_int::try_from(value.integer("value")?).map_err(|_| error::INVALID_VALUE)?;
        let most_shared = (stand_in::MAX_SHARED_BYTES - kernel.static_shared_bytes) as c_int;
        match (loaded(kernel)?, which) {
            (Some((gpu, entry)), _) => ask!(gpu.set_function_attribute(entry, which, value))?,
            (None, MAX_DYNAMIC_SHARED_BYTES) if (0..=most_shared).contains(&value) => {}
            (None, SHARED_CARVEOUT) if (-1..=100).contains(&value) => {}
            (None, _) => return Err(error::INVALID_VALUE.into()),
        }
        if which == MAX_DYNAMIC_SHARED_BYTES {
            grid::allow_dynamic_shared(kernel, Platform::get()?.current(), value.into());
        }
        Ok(())
    }
    fn cudaFuncSetCacheConfig(procedure: HostAddress, configuration: c_int) {
        match loaded(registered(procedure)?)? {
            _ if !CACHE_CONFIGURATIONS.contains(&configuration) => Err(error::INVALID_VALUE.into()),
            Some((gpu, entry)) => ask!(gpu.prefer_cache_for(entry, configuration)),
            None => Ok(()),
        }
    }
    fn cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: &mut c_int, procedure: HostAddress, threads: c_int, shared_bytes: Argument,
    ) {
        let kernel = registered(procedure)?;
        let shared_bytes = shared_bytes.count("dynamicSMemSize")?;
        *blocks = 0;
        if threads < 1 {
            return Err(error::INVALID_VALUE.into());
        } else if i64::from(threads) > thread_limit(kernel) || shared_bytes as i64 > dynamic_shared_limit(kernel)? {
            return Ok(());
        } else if let Some((gpu, entry)) = loaded(kernel)? {
            return ask!(gpu.occupancy(blocks, entry, threads, shared_bytes));
        }
        let all_shared = kernel.static_shared_bytes + shared_bytes as i64;
        *blocks = stand_in::resident_blocks(threads.into(), all_shared) as c_int;
        Ok(())
    }
}
