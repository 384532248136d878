//! Choosing devices, asking about them, and their limits and peers.

use super::arguments::Argument;
use super::{ask, routines};
use crate::cuda::error::{self, Outcome};
use crate::cuda::stand_in::{self, CUDA_VERSION};
use crate::cuda::streams::synchronise_device;
use crate::cuda::{current_gpu, gpu};
use crate::driver::{self, Handle, call};
use crate::selection::{Platform, device};
use crate::{host, lock};
use ferrotran_abi::offload::DEFAULT_DEVICE;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{c_int, c_uint};
use std::sync::Mutex;

/// `cudaLimitStackSize`, `cudaLimitPrintfFifoSize` and `cudaLimitMallocHeapSize`, as CUDA starts.
const FIRST_LIMITS: [usize; 3] = [1 << 10, 1 << 20, 8 << 20];
/// `cudaFuncCachePreferNone` to `cudaFuncCachePreferEqual`.
pub const CACHE_CONFIGURATIONS: std::ops::RangeInclusive<c_int> = 0..=3;
/// The bits that `cudaSetDeviceFlags` knows.
const DEVICE_FLAGS: c_uint = 0xFF;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Setting {
    Limit(c_int),
    Cache,
    Flags,
}

/// By device: what the program has set that changes nothing here, so that it can be read back.
static SETTINGS: Mutex<BTreeMap<(i64, Setting), usize>> = Mutex::new(BTreeMap::new());
/// Each device that has been given access to another's memory, with that other.
static PEERS: Mutex<BTreeSet<(i64, i64)>> = Mutex::new(BTreeSet::new());

fn remember(setting: Setting, value: usize) -> Outcome {
    lock(&SETTINGS).insert((Platform::get()?.current(), setting), value);
    Ok(())
}

fn remembered(setting: Setting) -> Outcome<Option<usize>> {
    Ok(lock(&SETTINGS).get(&(Platform::get()?.current(), setting)).copied())
}

/// The platform's number for one of the program's.
pub fn device_number(given: c_int) -> Outcome<i64> {
    let platform = Platform::get()?;
    let number = platform.wrapped(given.into(), platform.count() - 1);
    if (0..platform.count()).contains(&number) {
        Ok(number)
    } else {
        Err(error::INVALID_DEVICE.into())
    }
}

/// Asking opens no device, as programs ask about those of other ranks too.
fn attribute(value: &mut c_int, which: c_int, device: c_int) -> Outcome {
    let number = device_number(device)?;
    let driver = Platform::get()?.driver();
    *value = match driver {
        Some(driver) if !driver.is_simulator() || which == driver::DEVICE_MULTIPROCESSORS => {
            let mut device = 0;
            call!(driver.device(&mut device, number as c_int))?;
            call!(driver.device_attribute(value, which, device))
                .map_err(|_| error::INVALID_VALUE)?;
            *value
        }
        None if which == driver::DEVICE_MULTIPROCESSORS => host::max_threads() as c_int,
        _ => stand_in::attribute(which, number).ok_or(error::INVALID_VALUE)?,
    };
    Ok(())
}

fn is_kept_by_driver(limit: c_int) -> bool {
    matches!(limit, driver::LIMIT_STACK | driver::LIMIT_HEAP)
}

fn first_limit(limit: c_int) -> Outcome<usize> {
    FIRST_LIMITS.get(limit as usize).copied().ok_or(error::UNSUPPORTED_LIMIT.into())
}

fn can_access_peer(own: i64, peer: i64) -> Outcome<bool> {
    let Some(driver) = Platform::get()?.driver() else { return Ok(own != peer) };
    let (own, peer) = (driver.identify(own as usize)?, driver.identify(peer as usize)?);
    let mut can_access = 0;
    call!(driver.can_access_peer(&mut can_access, own.device, peer.device))?;
    Ok(can_access != 0)
}

/// Lets the current device's kernels use another's memory, or stops that.
fn set_peer_access(peer: c_int, is_wanted: bool) -> Outcome {
    let pair @ (own, peer) = (Platform::get()?.current(), device_number(peer)?);
    let mut peers = lock(&PEERS);
    match (peers.contains(&pair), is_wanted) {
        (true, true) => return Err(error::PEER_ALREADY_ENABLED.into()),
        (false, false) => return Err(error::PEER_NOT_ENABLED.into()),
        _ if own == peer || own == Platform::get()?.count() => {
            return Err(error::INVALID_DEVICE.into());
        }
        _ => {}
    }
    // The current device is entered last.
    if let Some((other, gpu)) = gpu(peer)?.zip(current_gpu()?) {
        let context = Handle(other.handles().1);
        if is_wanted {
            ask!(gpu.enable_peer(context, 0))
        } else {
            ask!(gpu.disable_peer(context))
        }?;
    }
    if is_wanted {
        peers.insert(pair)
    } else {
        peers.remove(&pair)
    };
    Ok(())
}

fn synchronise() -> Outcome {
    Ok(current_gpu()?.map_or(Ok(()), synchronise_device)?)
}

routines! {
    fn cudaGetDeviceCount(count: &mut c_int) {
        *count = Platform::get()?.count() as c_int;
        Ok(())
    }
    fn cudaSetDevice(device: c_int) { Ok(Platform::get()?.choose(device_number(device)?)?) }
    fn cudaGetDevice(device: &mut c_int) {
        // OpenACC and OpenMP may have chosen the host, which has no number in CUDA.
        let platform = Platform::get()?;
        *device = (platform.current() % platform.count()) as c_int;
        Ok(())
    }
    fn cudaDeviceSynchronize() { synchronise() }
    fn cudaDeviceReset() {
        synchronise()?;
        Ok(device(DEFAULT_DEVICE)?.map_or(Ok(()), |device| device.backend.release_idle_memory())?)
    }
    fn cudaDeviceGetAttribute(value: &mut c_int, which: c_int, device: c_int) {
        attribute(value, which, device)
    }
    fn cudaDeviceIdentity(name: Argument, total_bytes: &mut usize, device: c_int) {
        let number = device_number(device)? as usize;
        let identity = Platform::get()?.driver().map(|driver| driver.identify(number)).transpose()?;
        name.set_text(identity.as_ref().map_or("host threads", |identity| &identity.name));
        *total_bytes = identity.map_or(host::memory().1, |identity| identity.total_bytes);
        Ok(())
    }
    fn cudaDriverGetVersion(version: &mut c_int) {
        *version = CUDA_VERSION;
        let Some(driver) = Platform::get()?.driver() else { return Ok(()) };
        Ok(call!(driver.version(version))?)
    }
    fn cudaRuntimeGetVersion(version: &mut c_int) {
        *version = CUDA_VERSION;
        Ok(())
    }
    fn cudaDeviceSetLimit(limit: c_int, value: Argument) {
        first_limit(limit)?;
        let bytes = value.count("value")?;
        match current_gpu()? {
            Some(gpu) if is_kept_by_driver(limit) => {
                synchronise_device(gpu)?;
                ask!(gpu.set_limit(limit, bytes))?;
                gpu.note_limit(limit, bytes);
                Ok(())
            }
            _ => remember(Setting::Limit(limit), bytes),
        }
    }
    fn cudaDeviceGetLimit(value: &mut usize, limit: c_int) {
        *value = remembered(Setting::Limit(limit))?.unwrap_or(first_limit(limit)?);
        match current_gpu()? {
            Some(gpu) if is_kept_by_driver(limit) => ask!(gpu.limit(value, limit)),
            _ => Ok(()),
        }
    }
    fn cudaDeviceSetCacheConfig(configuration: c_int) {
        if !CACHE_CONFIGURATIONS.contains(&configuration) {
            return Err(error::INVALID_VALUE.into());
        } else if let Some(gpu) = current_gpu()? {
            ask!(gpu.prefer_cache(configuration))?;
        }
        remember(Setting::Cache, configuration as usize)
    }
    fn cudaDeviceGetCacheConfig(configuration: &mut c_int) {
        *configuration = remembered(Setting::Cache)?.unwrap_or(0) as c_int;
        Ok(())
    }
    fn cudaSetDeviceFlags(flags: c_uint) {
        if flags & !DEVICE_FLAGS != 0 {
            return Err(error::INVALID_VALUE.into());
        }
        remember(Setting::Flags, flags as usize)
    }
    fn cudaGetDeviceFlags(flags: &mut c_uint) {
        *flags = remembered(Setting::Flags)?.unwrap_or(0) as c_uint;
        Ok(())
    }
    fn cudaDeviceCanAccessPeer(can_access: &mut c_int, device: c_int, peer: c_int) {
        *can_access = can_access_peer(device_number(device)?, device_number(peer)?)?.into();
        Ok(())
    }
    fn cudaDeviceEnablePeerAccess(peer: c_int, flags: c_uint) {
        if flags == 0 { set_peer_access(peer, true) } else { Err(error::INVALID_VALUE.into()) }
    }
    fn cudaDeviceDisablePeerAccess(peer: c_int) { set_peer_access(peer, false) }
    fn cudaProfilerStart() { current_gpu()?.map_or(Ok(()), |gpu| ask!(gpu.start_profiler())) }
    fn cudaProfilerStop() { current_gpu()?.map_or(Ok(()), |gpu| ask!(gpu.stop_profiler())) }
}
