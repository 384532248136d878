//! What the modules of NVIDIA's libraries need: the state of the device, and the tool behind NVTX.

use super::routine;
use crate::gpu::simulator;
use crate::selection::device;
use crate::{DeviceAddress, HostAddress, nvtx};
use ferrotran_abi::offload::DEFAULT_DEVICE;
use std::ffi::c_int;

const NAME: &str = "A routine of NVIDIA's libraries";

/// Makes the thread's device the driver's too. Says whether it has a driver.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_enter_device() -> bool {
    routine(NAME, || {
        let Some(device) = device(DEFAULT_DEVICE)? else { return Ok(false) };
        device.backend.note_lent_addresses();
        Ok(device.backend.gpu().is_some())
    })
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_is_simulated() -> bool {
    simulator().is_some()
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_is_device_allocation(address: DeviceAddress) -> bool {
    routine(NAME, || Ok(device(DEFAULT_DEVICE)?.is_some_and(|device| device.backend.owns(address))))
}

/// Defines functions of NVTX's core module, by their numbers there, with what each gives if no
/// tool listens.
macro_rules! markers {
    ($($number:literal $name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $idle:expr;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("ferrotran_", stringify!($name)))]
            unsafe extern "C" fn entry($($parameter: $type),*) -> $result {
                type Function = unsafe extern "C" fn($($type),*) -> $result;
                // SAFETY: the type is NVTX's, and the arguments are the program's.
                unsafe { nvtx::of_tool::<Function>($number).map_or($idle, |it| it($($parameter),*)) }
            }
        };
    )*};
}

const DEPTH_IS_NOT_TRACKED: c_int = -2;

markers! {
    1 nvtxMarkEx(attributes: HostAddress) -> () = ();
    2 nvtxMarkA(message: HostAddress) -> () = ();
    4 nvtxRangeStartEx(attributes: HostAddress) -> u64 = 0;
    5 nvtxRangeStartA(message: HostAddress) -> u64 = 0;
    7 nvtxRangeEnd(range: u64) -> () = ();
    8 nvtxRangePushEx(attributes: HostAddress) -> c_int = DEPTH_IS_NOT_TRACKED;
    9 nvtxRangePushA(message: HostAddress) -> c_int = DEPTH_IS_NOT_TRACKED;
    11 nvtxRangePop() -> c_int = DEPTH_IS_NOT_TRACKED;
    12 nvtxNameCategoryA(category: u32, name: HostAddress) -> () = ();
    14 nvtxNameOsThreadA(thread: u32, name: HostAddress) -> () = ();
}
