//! Launches of `attributes(global)` subroutines.

use super::error::{self, Code, refuse_launch};
use crate::backend::Backend;
use crate::environment::{Environment, Provided};
use crate::gpu::{Gpu, GridLaunch};
use crate::place::PLACE;
use crate::profile::{self, Activity, Workers};
use crate::selection::{Device, Platform, device, queue_id};
use crate::shape::Shape;
use crate::{HostAddress, Result, check, host, lock};
use ferrotran_abi::cuda::{Block, Configuration, GridKernel};
use ferrotran_abi::launch::{Header, MAX_BLOCK_THREADS};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

pub const MAX_THREADS: [i32; 3] = [1024, 1024, 64];
pub const MAX_BLOCKS: [i32; 3] = [i32::MAX, 65_535, 65_535];
/// What a block may have unless `cudaFuncSetAttribute` allows its kernel more.
pub const DEFAULT_SHARED_BYTES: i64 = 48 << 10;

/// The address of each [`GridKernel`], by that of its procedure.
static KERNELS: Mutex<BTreeMap<HostAddress, HostAddress>> = Mutex::new(BTreeMap::new());
/// By a kernel's procedure and a device's number: the dynamic shared memory that it has been allowed.
static SHARED_LIMITS: Mutex<BTreeMap<(HostAddress, i64), i64>> = Mutex::new(BTreeMap::new());

pub fn register(kernel: &'static GridKernel) {
    lock(&KERNELS).insert(kernel.procedure.addr(), std::ptr::from_ref(kernel).expose_provenance());
}

pub fn registered(procedure: HostAddress) -> Option<&'static GridKernel> {
    // SAFETY: the address is that of a static description.
    lock(&KERNELS).get(&procedure).map(|&kernel| unsafe { &*(kernel as *const GridKernel) })
}

pub fn allow_dynamic_shared(kernel: &GridKernel, device: i64, bytes: i64) {
    lock(&SHARED_LIMITS).insert((kernel.procedure.addr(), device), bytes);
}

pub fn dynamic_shared_limit(kernel: &GridKernel, device: i64) -> i64 {
    let allowed = lock(&SHARED_LIMITS).get(&(kernel.procedure.addr(), device)).copied();
    allowed.unwrap_or(DEFAULT_SHARED_BYTES - kernel.static_shared_bytes)
}

fn volume(extents: [i32; 3]) -> i64 {
    extents.into_iter().map(i64::from).product()
}

/// Why CUDA would refuse a launch, on any device.
fn objection(kernel: &GridKernel, launch: &Configuration, device: i64) -> Option<(Code, String)> {
    let Configuration { blocks, threads, shared_bytes, .. } = *launch;
    let is_within = |extents: [i32; 3], limits: [i32; 3]| {
        extents.into_iter().zip(limits).all(|(extent, limit)| (1..=limit).contains(&extent))
    };
    let shown = |[x, y, z]: [i32; 3]| format!("{x} x {y} x {z}");
    let shared_limit = dynamic_shared_limit(kernel, device);
    Some(if !is_within(blocks, MAX_BLOCKS) {
        let (given, most) = (shown(blocks), shown(MAX_BLOCKS));
        let why = format!("its grid has {given} blocks, and must have from 1 x 1 x 1 to {most}");
        (error::INVALID_CONFIGURATION, why)
    } else if !is_within(threads, MAX_THREADS) || volume(threads) > MAX_BLOCK_THREADS.into() {
        let why = format!(
            "its blocks have {} threads, and must have from 1 to {MAX_BLOCK_THREADS}, with at most \
             {} along z",
            shown(threads),
            MAX_THREADS[2]
        );
        (error::INVALID_CONFIGURATION, why)
    } else if kernel.max_threads > 0 && volume(threads) > kernel.max_threads {
        let (given, most) = (volume(threads), kernel.max_threads);
        let why = format!("its blocks have {given} threads, and its launch bounds allow {most}");
        (error::INVALID_VALUE, why)
    } else if !(0..=shared_limit).contains(&shared_bytes) {
        let why = format!(
            "it asks for {shared_bytes} bytes of dynamic shared memory, and may have {shared_limit} \
             unless cudaFuncSetAttribute raises that"
        );
        (error::INVALID_VALUE, why)
    } else {
        return None;
    })
}

/// `arguments` are aligned, and start with room for the header.
pub fn launch(kernel: &GridKernel, configuration: &Configuration, arguments: &mut [u8]) -> Result {
    let number = Platform::get()?.number_in(configuration.device);
    if let Some((code, why)) = objection(kernel, configuration, number) {
        refuse_launch(code, &why);
        return Ok(());
    }
    let threads = volume(configuration.threads) as u32;
    let gangs = volume(configuration.blocks);
    let mut header = Header { gangs, threads, thread_limit: threads, ..Header::default() };
    let Some(device) = device(number)? else {
        return launch_on_host(kernel, configuration, arguments, header);
    };
    let queue = queue_id(configuration.device);
    let provided = Provided::new(device, queue, Environment(kernel.kernel.environment))?;
    match &device.backend {
        Backend::Cpu(cpu) => {
            header.device = cpu.side as u32;
            launch_on_host(kernel, configuration, arguments, header)?;
        }
        Backend::Gpu(gpu) => {
            header.device = number as u32;
            header.table = provided.table;
            let shape = Shape {
                blocks: configuration.blocks.map(i32::unsigned_abs),
                threads: configuration.threads.map(i32::unsigned_abs),
                first: [0; 2],
            };
            let shared_bytes = configuration.shared_bytes as u32;
            let launch =
                GridLaunch { kernel: &kernel.kernel, shape, shared_bytes, arguments, header };
            launch_on_gpu(device, gpu, queue, launch)?;
        }
    }
    provided.finish()
}

fn launch_on_gpu(device: &Device, gpu: &Gpu, queue: i32, launch: GridLaunch) -> Result {
    if check::is_wanted() {
        gpu.start_checking();
    }
    let outcome = gpu.launch_grid(gpu.queue(queue), launch);
    if check::is_wanted() {
        check::collect_of_grid(gpu, &lock(&device.table));
    }
    if let Some(status) = outcome? {
        let why = gpu.driver.check(status).err().unwrap_or_default();
        refuse_launch(status, &why);
    }
    Ok(())
}

fn launch_on_host(
    kernel: &GridKernel,
    configuration: &Configuration,
    arguments: &mut [u8],
    header: Header,
) -> Result {
    let Configuration { blocks, threads, shared_bytes, .. } = *configuration;
    let arguments = arguments.as_mut_ptr();
    // SAFETY: the arguments are aligned, and start with room for the header.
    unsafe { arguments.cast::<Header>().write(header) };
    let run = |own: Range<i64>| {
        if own.is_empty() {
            return;
        }
        let mut shared = vec![0_u128; (shared_bytes as usize).div_ceil(size_of::<u128>())];
        let mut block = Block { blocks, threads, dynamic_shared: shared.as_mut_ptr().cast() };
        let block = (&raw mut block).cast();
        // SAFETY: the arguments are the kernel's, and a grid kernel takes a `Block` for its record.
        unsafe { (kernel.kernel.host)(arguments.cast(), own.start, own.end, block) };
    };
    let place = PLACE.get();
    profile::timed_on_host(|| {
        let threads = host::max_threads().min(header.gangs);
        if threads == 1 {
            run(0..header.gangs)
        } else {
            host::share_among_threads(header.gangs, &run)
        }
        // The kernel may have called the runtime.
        PLACE.set(place);
        Ok(Activity::Kernel(Workers::HostThreads(threads)))
    })
}
