//! Starting a kernel whose grid the program has chosen.

use super::launch::{Arguments, volume};
use super::{Gpu, scratch};
use crate::driver::{self, Handle, Status};
use crate::profile::{Activity, Workers};
use crate::queue::Queue;
use crate::shape::Shape;
use crate::{Result, lock};
use ferrotran_abi::launch::{ALIGNMENT, Header, Kernel, MAX_PARAMETER_BYTES, Request};

pub struct GridLaunch<'a> {
    pub kernel: &'a Kernel,
    pub shape: Shape,
    pub shared_bytes: u32,
    /// They are aligned, and start with room for the header.
    pub arguments: &'a mut [u8],
    pub header: Header,
}

impl Gpu {
    pub fn grid_entry(&self, kernel: &Kernel) -> Result<Handle> {
        // SAFETY: the geometry is static.
        self.entry(kernel, unsafe { &*kernel.geometry }, kernel.name)
    }

    /// Gives the driver's status if it refuses the launch, as for a block with too many registers.
    pub fn launch_grid(&self, queue: Queue<'_>, launch: GridLaunch) -> Result<Option<Status>> {
        let GridLaunch { kernel, shape, shared_bytes, arguments, mut header } = launch;
        // SAFETY: the geometry is static.
        let geometry = unsafe { &*kernel.geometry };
        let entry = self.grid_entry(kernel)?;
        let place = self.handle_of_place();
        let [blocks, threads] = [shape.blocks, shape.threads].map(volume);
        let mut borrowed = Vec::new();
        // The lock is held until the kernel is on its queue, so that the next user can follow it.
        let mut open_buffer = geometry.has_open_scratch.then(|| lock(&self.open_buffer));
        if let Some(open_buffer) = &mut open_buffer {
            let (address, bytes) = self.take_open_buffer(queue, open_buffer)?;
            header.scratch = address;
            header.scratch_bytes = (bytes / blocks / ALIGNMENT * ALIGNMENT) as i64;
        } else if geometry.uses_scratch {
            let bytes = scratch::known_bytes(geometry, &Request::default(), threads);
            header.scratch = scratch::allocate(queue, bytes.saturating_mul(blocks))?;
            header.scratch_bytes = bytes as i64;
            borrowed.push(header.scratch);
        }
        if arguments.len() > MAX_PARAMETER_BYTES {
            header.arguments = self.send_arguments(queue, arguments)?;
            borrowed.push(header.arguments);
        }
        let mut refusal = None;
        queue.timed(|| {
            let arguments = Arguments::new(arguments, header);
            queue
                .launch(|stream| {
                    self.driver.name_next_launch(place);
                    match arguments.launch(self.driver, entry, shape, shared_bytes, stream) {
                        status @ (driver::INVALID_VALUE | driver::OUT_OF_RESOURCES)
                            if self.driver.failed_kernel().is_none() =>
                        {
                            refusal = Some(status);
                            Ok(())
                        }
                        status => self.driver.check(status),
                    }
                })
                .map_err(|cause| {
                    format!("The kernel failed: {cause}{}", self.advice_on_failure())
                })?;
            Ok(Activity::Kernel(Workers::Blocks(shape)))
        })?;
        drop(open_buffer);
        borrowed.into_iter().try_for_each(|address| queue.free(address))?;
        Ok(refusal)
    }
}
