//! Loading device code, and starting its kernels.

use super::{Gpu, until_nul};
use crate::driver::{self, Handle, call};
use crate::profile::Timer;
use crate::queue::Queue;
use crate::shape::{self, Shape};
use crate::{HostAddress, Result, lock};
use ferrotran_abi::offload::{
    Aligned, Header, Kernel, MAX_BLOCK_THREADS, MAX_NARROW_EXTENT, MAX_PARAMETER_BYTES, SERIAL,
};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};

/// The most threads that a multiprocessor holds, each of which has a stack.
const RESIDENT_THREADS: u32 = 2048;

/// What has been loaded, by the address of its PTX or of its kernel's name.
#[derive(Default)]
pub(super) struct Code {
    modules: BTreeMap<HostAddress, Handle>,
    functions: BTreeMap<(HostAddress, HostAddress), Handle>,
    raised_limits: [bool; 2],
}

impl Gpu {
    /// The driver's default heap and stacks are tiny, but larger ones take memory from arrays, so
    /// they grow only for code that may need them. The driver sizes a stack itself only if it
    /// can bound it. It refuses to change the heap once that is in use.
    fn raise_limits(&self, ptx: &str, raised: &mut [bool; 2]) -> Result {
        let (_, total) = self.memory()?;
        let stack = total / 32 / (self.multiprocessors * RESIDENT_THREADS) as usize;
        let limits = [
            (ptx.contains("malloc"), driver::LIMIT_HEAP, total / 16),
            (
                ptx.contains("alloca") || ptx.contains(".func"),
                driver::LIMIT_STACK,
                stack.clamp(1 << 10, 64 << 10) & !15,
            ),
        ];
        for ((is_needed, which, bytes), is_raised) in limits.into_iter().zip(raised) {
            if is_needed && !std::mem::replace(is_raised, true) {
                // If another library got there first, or memory is short, the old limit serves.
                call!(self.driver.set_limit(which, bytes)).ok();
            }
        }
        Ok(())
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

    fn function(&self, kernel: &Kernel, name: *const c_char) -> Result<Handle> {
        let mut code = lock(&self.code);
        let key = (kernel.ptx.addr(), name.addr());
        if let Some(&function) = code.functions.get(&key) {
            return Ok(function);
        }
        let module = match code.modules.get(&key.0) {
            Some(&module) => module,
            None => {
                // SAFETY: a kernel's PTX is NUL-terminated.
                let ptx = unsafe { CStr::from_ptr(kernel.ptx) };
                self.raise_limits(&ptx.to_string_lossy(), &mut code.raised_limits)?;
                self.load(ptx)?
            }
        };
        code.modules.insert(key.0, module);
        let mut function = Handle::default();
        call!(self.driver.function(&mut function, module, name))
            .map_err(|cause| format!("Cannot find the kernel in the device code: {cause}"))?;
        code.functions.insert(key, function);
        Ok(function)
    }

    /// A kernel with records gets as many blocks as the device can hold at once.
    fn shapes(&self, kernel: &Kernel, function: Handle, extents: [i64; 3]) -> Result<Vec<Shape>> {
        let limits = [kernel.max_extent, MAX_NARROW_EXTENT, MAX_NARROW_EXTENT];
        if let Some((extent, limit)) =
            extents.into_iter().zip(limits).find(|(it, limit)| it > limit)
        {
            return Err(format!(
                "A loop has {extent} iterations, and the limit on a GPU is {limit}"
            ));
        }
        let extents = extents.map(i64::unsigned_abs);
        if kernel.record_bytes == 0 {
            return Ok(shape::covering(extents).collect());
        }
        let (mut resident, has_lanes) = (0, kernel.max_extent < MAX_NARROW_EXTENT);
        call!(self.driver.occupancy(&mut resident, function, MAX_BLOCK_THREADS as c_int, 0))?;
        Ok(vec![shape::striding(
            extents,
            has_lanes,
            u64::from(self.multiprocessors) * resident.max(1) as u64,
        )])
    }

    /// Starts a kernel, and returns the number of its records. Only for those does it wait.
    pub fn launch(
        &self,
        queue: Queue<'_>,
        kernel: &Kernel,
        arguments: &mut [u8],
        iterations: i64,
        records: &mut Vec<u128>,
    ) -> Result<usize> {
        // SAFETY: compiled code's arguments are aligned and start with a header.
        let mut header = unsafe { arguments.as_ptr().cast::<Header>().read() };
        let function = self.function(kernel, entry_for(kernel, arguments))?;
        let shapes = match iterations {
            SERIAL => vec![Shape { threads: [1; 3], blocks: [1; 3], first: [0; 2] }],
            _ => self.shapes(kernel, function, header.extents)?,
        };
        let blocks = shapes[0].blocks.iter().map(|&count| count as usize).product::<usize>();
        let bytes = blocks * kernel.record_bytes as usize;
        if bytes > 0 {
            header.records = self.allocate_or_fail(bytes, "partial results")?;
        }
        let mut size = arguments.len();
        if size > MAX_PARAMETER_BYTES {
            header.arguments = self.allocate_or_fail(size, "the arguments of a kernel")?;
            queue.write(header.arguments, arguments.as_ptr().expose_provenance(), size)?;
            size = size_of::<Header>();
        }
        let (timer, shape) = (Timer::start(), shapes[0]);
        for Shape { threads: [tx, ty, tz], blocks: [bx, by, bz], first } in shapes {
            // SAFETY: as above.
            unsafe { arguments.as_mut_ptr().cast::<Header>().write(Header { first, ..header }) };
            let mut extra = [
                driver::LAUNCH_ARGUMENTS,
                arguments.as_mut_ptr().expose_provenance(),
                driver::LAUNCH_ARGUMENT_BYTES,
                (&raw const size).expose_provenance(),
                driver::LAUNCH_END,
            ];
            let extra = extra.as_mut_ptr();
            queue.launch(|stream| {
                call!(self.driver.launch(function, bx, by, bz, tx, ty, tz, 0, stream, 0, extra))
                    .map_err(|cause| format!("The kernel failed: {cause}"))
            })?;
        }
        if let Some(timer) = timer {
            queue.complete()?;
            timer.kernel(shape.to_string());
        }
        if bytes > 0 {
            records.resize(bytes.div_ceil(size_of::<u128>()), 0);
            queue.read(records.as_mut_ptr().expose_provenance(), header.records, bytes)?;
        }
        [header.records, header.arguments]
            .into_iter()
            .filter(|&it| it != 0)
            .try_for_each(|it| queue.free(it))?;
        Ok(blocks)
    }
}

/// The name of the kernel's aligned version, if it has one that suits these arguments.
fn entry_for(kernel: &Kernel, arguments: &[u8]) -> *const c_char {
    // SAFETY: the record is static.
    let Aligned { name, masks } = unsafe { &*kernel.aligned };
    let suits = || arguments.iter().step_by(8).zip(masks).all(|(low, mask)| low & mask == 0);
    if name[0] != 0 && suits() { name.as_ptr() } else { kernel.name }
}
