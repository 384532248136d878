//! Devices, their primary contexts, and the handles of what belongs to one.

use super::device::Device;
use super::settings::Settings;
use super::windows::Reach;
use super::{answer, invalid, status, trace};
use crate::Error;
use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

const MAX_DEVICES: usize = 16;

/// A stream, event, module or function: its device's number plus one, and then its own, from 1.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(usize);

impl Handle {
    pub const NULL: Handle = Handle(0);
    /// `CU_STREAM_LEGACY`.
    const LEGACY_STREAM: Handle = Handle(1);

    pub fn new(device: usize, number: usize) -> Handle {
        Handle((device + 1) << 32 | number)
    }

    pub fn parts(self) -> Option<(usize, usize)> {
        Some(((self.0 >> 32).checked_sub(1)?, self.0 as u32 as usize))
    }

    pub fn is_default_stream(self) -> bool {
        self == Handle::NULL || self == Handle::LEGACY_STREAM
    }
}

struct Context {
    device: Mutex<Device>,
    retainers: AtomicUsize,
    /// A bit for each device whose memory its kernels may use.
    peers: AtomicUsize,
}

static CONTEXTS: OnceLock<Vec<Context>> = OnceLock::new();

thread_local! {
    /// The number of the current context's device, plus one.
    static CURRENT: Cell<usize> = const { Cell::new(0) };
    pub static IS_IN_HOST_FUNCTION: Cell<bool> = const { Cell::new(false) };
}

fn context_of(device: usize) -> Result<&'static Context, Error> {
    CONTEXTS.get().and_then(|all| all.get(device)).ok_or_else(|| invalid("device"))
}

/// A device, whichever context is current.
pub fn device_at(number: usize) -> Option<&'static Mutex<Device>> {
    Some(&CONTEXTS.get()?.get(number)?.device)
}

pub fn current() -> Result<usize, Error> {
    let missing = || Error::Request("the calling thread has no current context".into());
    CURRENT.get().checked_sub(1).ok_or_else(missing)
}

pub fn with_device(
    number: usize,
    work: impl FnOnce(&mut Device) -> Result<(), Error>,
) -> Result<(), Error> {
    let context = context_of(number)?;
    if IS_IN_HOST_FUNCTION.get() {
        return Err(Error::Request("a host function may not call the driver".into()));
    } else if context.retainers.load(Ordering::Relaxed) == 0 {
        return Err(Error::Request(format!("the context of device {number} has been released")));
    }
    let peers = context.peers.load(Ordering::Relaxed);
    let reach = Reach::with_peers((0..MAX_DEVICES).filter(|peer| peers >> peer & 1 != 0));
    let device = &mut *context.device.lock().unwrap_or_else(PoisonError::into_inner);
    device.memory.outside = Some(Box::new(reach));
    let outcome = work(device);
    device.memory.outside = None;
    outcome
}

pub fn on_device(work: impl FnOnce(&mut Device) -> Result<(), Error>) -> c_int {
    status(current().and_then(|number| with_device(number, work)))
}

/// For the calls that take a stream or event of any context.
pub fn on_device_of(handle: Handle, work: impl FnOnce(&mut Device) -> Result<(), Error>) -> c_int {
    match handle.parts() {
        Some((number, _)) => status(with_device(number, work)),
        None => on_device(work),
    }
}

fn start() -> Result<(), Error> {
    let wanted = std::env::var("FERROTRAN_SIM_DEVICES").unwrap_or_else(|_| "1".into());
    let Ok(count @ 1..=MAX_DEVICES) = wanted.trim().parse() else {
        return Err(Error::Request(format!(
            "FERROTRAN_SIM_DEVICES is '{wanted}', but must be a number from 1 to {MAX_DEVICES}"
        )));
    };
    let settings = Settings::from_environment()?;
    CONTEXTS.get_or_init(|| {
        trace::report_totals_at_exit();
        let context = |number| Context {
            device: Device::new(number, settings.memory(number)).into(),
            retainers: 0.into(),
            peers: 0.into(),
        };
        (0..count).map(context).collect()
    });
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: c_uint) -> c_int {
    status(start())
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: &mut c_int) -> c_int {
    answer(count, CONTEXTS.get().map_or(0, Vec::len) as c_int)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: &mut c_int, number: c_int) -> c_int {
    status(context_of(number as usize).map(|_| *device = number))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(name: *mut u8, room: c_int, _device: c_int) -> c_int {
    // SAFETY: the caller has that much room.
    let mut buffer = unsafe { std::slice::from_raw_parts_mut(name, room as usize) };
    let written = buffer.write_all(b"ferrotran PTX simulator\0");
    status(written.map_err(|error| Error::Request(error.to_string())))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: &mut u64, _device: c_int) -> c_int {
    answer(bytes, crate::CAPACITY)
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(handle: &mut usize, device: c_int) -> c_int {
    status(context_of(device as usize).map(|context| {
        context.retainers.fetch_add(1, Ordering::Relaxed);
        *handle = device as usize + 1;
    }))
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(device: c_int) -> c_int {
    status(context_of(device as usize).and_then(|context| {
        let fewer = |count: usize| count.checked_sub(1);
        let released = context.retainers.fetch_update(Ordering::Relaxed, Ordering::Relaxed, fewer);
        released.map(drop).map_err(|_| invalid("context"))
    }))
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxGetState(
    device: c_int,
    flags: &mut c_uint,
    is_active: &mut c_int,
) -> c_int {
    status(context_of(device as usize).map(|context| {
        *flags = 0;
        *is_active = (context.retainers.load(Ordering::Relaxed) > 0).into();
    }))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: &mut usize) -> c_int {
    answer(context, CURRENT.get())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: usize) -> c_int {
    let known = context.checked_sub(1).map(context_of).transpose();
    status(known.map(|_| CURRENT.set(context)))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetDevice(device: &mut c_int) -> c_int {
    status(current().map(|number| *device = number as c_int))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceCanAccessPeer(can_access: &mut c_int, device: c_int, peer: c_int) -> c_int {
    let both = context_of(device as usize).and(context_of(peer as usize));
    status(both.map(|_| *can_access = (device != peer).into()))
}

/// Gives the current context's `peers` and the bit for another context.
fn peer_bit(peer: usize) -> Result<(&'static AtomicUsize, usize), Error> {
    let (own, peer) = (current()?, peer.wrapping_sub(1));
    context_of(peer).ok().filter(|_| peer != own).ok_or_else(|| invalid("peer"))?;
    Ok((&context_of(own)?.peers, 1 << peer))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxEnablePeerAccess(peer: usize, _flags: c_uint) -> c_int {
    const ALREADY_ENABLED: c_int = 704;
    match peer_bit(peer) {
        Ok((peers, bit)) if peers.fetch_or(bit, Ordering::Relaxed) & bit != 0 => ALREADY_ENABLED,
        outcome => status(outcome.map(drop)),
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxDisablePeerAccess(peer: usize) -> c_int {
    const NOT_ENABLED: c_int = 705;
    // The work under way keeps its access. A failure of it shows at the next wait.
    on_device(Device::wait_for_all);
    match peer_bit(peer) {
        Ok((peers, bit)) if peers.fetch_and(!bit, Ordering::Relaxed) & bit == 0 => NOT_ENABLED,
        outcome => status(outcome.map(drop)),
    }
}
