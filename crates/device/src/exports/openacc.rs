//! OpenACC's routines, as C calls them and in the forms that `modules/openacc_lib.h` adds.

use super::copies::{copy_between, copy_on_host, lend_address, present, read, write};
use super::directives::wait;
use super::{Place, allocate, api, free, with_mapper};
use crate::driver::{Driver, Handle};
use crate::gpu::Gpu;
use crate::mapping::{Item, Mapper};
use crate::selection::{DEFAULT_QUEUE, Platform, device, gpu_queue, mapper, queue};
use crate::{DeviceAddress, HostAddress, Result, unified};
use ferrotran_abi::descriptor::Header;
use ferrotran_abi::offload::MapFlags;
use ferrotran_abi::offload::queue::{DEFAULT, SYNCHRONOUS, UNNAMED, join};
use ferrotran_abi::offload::{DEFAULT_DEVICE, device_type};
use std::ffi::{CStr, CString, c_char, c_int};

const PROPERTY_MEMORY: c_int = 1;
const PROPERTY_FREE_MEMORY: c_int = 2;
const PROPERTY_SHARED_MEMORY: c_int = 3;
const PROPERTY_NAME: c_int = 0x1_0001;
const PROPERTY_VENDOR: c_int = 0x1_0002;
const PROPERTY_DRIVER: c_int = 0x1_0003;

/// The platform's numbers for the devices of a type.
fn devices_of(platform: &Platform, kind: c_int) -> std::ops::Range<i64> {
    let (count, has_gpus) = (platform.count(), !platform.is_host(0));
    let host = if has_gpus { count..count + 1 } else { 0..1 };
    match kind {
        device_type::HOST => host,
        device_type::CURRENT if platform.is_host(platform.current()) => host,
        device_type::CURRENT | device_type::DEFAULT => 0..count,
        device_type::NOT_HOST | device_type::NVIDIA if platform.offers_gpu() => 0..count,
        _ => 0..0,
    }
}

/// The platform's number for a device of a type. A negative `number` is the one in use.
fn find(kind: c_int, number: i64) -> Result<(&'static Platform, i64)> {
    let platform = Platform::get()?;
    let all = devices_of(platform, kind);
    let found = match number {
        _ if all.is_empty() => return Err(no_device_of(kind)),
        ..0 if all.contains(&platform.current()) => platform.current(),
        ..0 => all.start,
        _ if number < all.end - all.start => all.start + number,
        _ if platform.driver().is_none() => all.start + number % (all.end - all.start),
        _ => return Err(crate::selection::no_such_device(number, all.end - all.start)),
    };
    Ok((platform, found))
}

fn no_device_of(kind: c_int) -> String {
    match kind {
        device_type::NOT_HOST | device_type::NVIDIA => {
            "There is no GPU, as offloading has been turned off".into()
        }
        _ => format!("There is no device of type {kind}"),
    }
}

fn set_device(kind: c_int, number: i64) -> Result {
    let kind = if kind == device_type::NONE { device_type::DEFAULT } else { kind };
    find(kind, number).and_then(|(platform, number)| platform.choose(number))
}

fn initialise(kind: c_int, number: i64) -> Result {
    let (platform, number) = find(kind, number)?;
    platform.choose(number)?;
    platform.open(number)?.and_then(|it| it.backend.gpu()).map_or(Ok(()), Gpu::load_all_code)
}

/// A negative `number` means all devices of the type.
fn shut_down(kind: c_int, number: i64) -> Result {
    let (platform, one) = find(kind, number)?;
    for number in if number < 0 { devices_of(platform, kind) } else { one..one + 1 } {
        platform.opened(number)?.map_or(Ok(()), |device| Mapper::new(device).reset())?;
    }
    Ok(())
}

fn set_default_queue(queue: c_int) {
    match queue {
        UNNAMED => {}
        DEFAULT => DEFAULT_QUEUE.set(UNNAMED),
        _ => DEFAULT_QUEUE.set(queue),
    }
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_device_init(place: Place, kind: c_int, number: i64) {
    place.run(|| initialise(kind, number));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_device_shutdown(place: Place, kind: c_int, number: i64) {
    place.run(|| shut_down(kind, number));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_set_device(place: Place, kind: c_int, number: i64) {
    place.run(|| set_device(kind, number));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_set_default_queue(queue: i64) {
    set_default_queue(queue as c_int);
}

/// The driver, unless the device has the host's threads.
fn driver_of(platform: &Platform, number: i64) -> Option<&Driver> {
    platform.driver().filter(|_| !platform.is_host(number))
}

/// Asking opens no device, as programs ask about those of other ranks too.
fn numeric_property(number: c_int, kind: c_int, property: c_int) -> Result<usize> {
    let Ok((platform, number)) = find(kind, number.into()) else { return Ok(0) };
    let identity =
        driver_of(platform, number).map(|it| it.identify(number as usize)).transpose()?;
    let (free_on_host, total_on_host) = crate::host::memory();
    Ok(match (property, identity) {
        (PROPERTY_MEMORY, identity) => identity.map_or(total_on_host, |it| it.total_bytes),
        (PROPERTY_FREE_MEMORY, _) if let Some(device) = platform.in_use(number) => {
            device.backend.memory()?.0
        }
        (PROPERTY_FREE_MEMORY, Some(identity)) => identity.free_bytes()?,
        (PROPERTY_FREE_MEMORY, None) if platform.is_host(number) => free_on_host,
        (PROPERTY_FREE_MEMORY, None) => total_on_host,
        (PROPERTY_SHARED_MEMORY, _) => (platform.is_host(number) || unified::is_unified()).into(),
        _ => 0,
    })
}

fn text_property(number: c_int, kind: c_int, property: c_int) -> Result<Option<String>> {
    let Ok((platform, number)) = find(kind, number.into()) else { return Ok(None) };
    Ok(Some(match (property, driver_of(platform, number)) {
        (PROPERTY_NAME, Some(driver)) => driver.identify(number as usize)?.name,
        (PROPERTY_NAME, None) => "host threads".into(),
        (PROPERTY_VENDOR, Some(driver)) if !driver.is_simulator() => "NVIDIA".into(),
        (PROPERTY_VENDOR, _) => "ferrotran".into(),
        (PROPERTY_DRIVER, Some(driver)) if !driver.is_simulator() => driver.version_text()?,
        (PROPERTY_DRIVER, _) => concat!("ferrotran ", env!("CARGO_PKG_VERSION")).into(),
        _ => return Ok(None),
    }))
}

/// The size of the data that a descriptor describes.
fn size(data: &Header) -> Result<usize> {
    let dims = super::dimensions(data);
    if data.base_addr.is_null() || dims.iter().any(|dim| dim.extent == 0) {
        return Ok(0);
    }
    dims.iter().try_fold(data.elem_len, |bytes, dim| match dim.extent {
        ..0 => Err("An assumed-size array needs its length in bytes".into()),
        2.. if dim.stride != bytes as i64 => Err("The data is not contiguous".into()),
        extent => Ok(bytes * extent as usize),
    })
}

fn address(data: &Header) -> HostAddress {
    data.base_addr.expose_provenance()
}

fn length(bytes: impl Into<i64>) -> usize {
    bytes.into().max(0) as usize
}

fn item(start: HostAddress, bytes: usize, flags: MapFlags) -> Item {
    Item::new(start, bytes, flags, "the argument of an OpenACC routine")
}

/// The ABI's `device` argument for a queue of the current device.
fn on(queue: c_int) -> i64 {
    join(DEFAULT_DEVICE, queue)
}

/// Likewise for a device of the current type.
fn on_device(number: c_int, queue: c_int) -> Result<i64> {
    Ok(join(find(device_type::CURRENT, number.into())?.1, queue))
}

fn enter(item: Item, queue: c_int) -> Result<DeviceAddress> {
    let Some(mut mapper) = mapper(on(queue))? else { return Ok(item.base as DeviceAddress) };
    let is_empty = item.span.is_empty();
    let addresses = mapper.begin(&[item])?;
    mapper.settle().map(|()| if is_empty { 0 } else { addresses[0] })
}

fn exit(item: Item, queue: c_int) -> Result<DeviceAddress> {
    mapper(on(queue))?.map_or(Ok(()), |mapper| mapper.end(&[item])).map(|()| 0)
}

fn update(item: Item, queue: c_int) -> Result<DeviceAddress> {
    mapper(on(queue))?.map_or(Ok(()), |mapper| mapper.update(&[item])).map(|()| 0)
}

fn has_caught_up(device: i64) -> Result<c_int> {
    Ok(gpu_queue(device)?.map_or(Ok(true), |queue| queue.poll())?.into())
}

fn all_have_caught_up(device: i64) -> Result<c_int> {
    Ok(gpu_queue(device)?.map_or(Ok(true), |queue| queue.poll_all())?.into())
}

/// The position of a queue that has caught up, counted from `first`; -1 if none is listed.
fn wait_for_any(count: c_int, queues: *const c_int, device: i64, first: c_int) -> Result<c_int> {
    // SAFETY: the caller passes that many queues.
    let listed = (0..count).map(|index| (index, unsafe { *queues.add(index as usize) }));
    for (index, queue) in listed.filter(|&(_, queue)| queue != SYNCHRONOUS).cycle() {
        if has_caught_up(join(device, queue))? != 0 {
            return Ok(first + index);
        }
    }
    Ok(-1)
}

/// A C pointer, as the holder of the byte that it points to.
fn pointer_item(pointer: &HostAddress, flags: MapFlags) -> Item {
    let holder = std::ptr::from_ref(pointer).expose_provenance();
    Item {
        holder: Some(holder..holder + size_of::<usize>()),
        ..item(*pointer, 1, MapFlags::ATTACH | flags)
    }
}

fn is_present(start: HostAddress, bytes: usize) -> Result<c_int> {
    Ok(present(DEFAULT_DEVICE, start, bytes)?.is_some().into())
}

fn copy_mapped(
    to: HostAddress,
    from: HostAddress,
    bytes: usize,
    numbers: [c_int; 2],
    queue: c_int,
) -> Result {
    let locate = |host, number: c_int, queue| {
        let device = on_device(number, queue)?;
        let absent = || format!("The data is not present on device {number}");
        Ok::<_, String>((device, present(device, host, bytes)?.ok_or_else(absent)?))
    };
    let own = if numbers[0] == numbers[1] { queue } else { SYNCHRONOUS };
    copy_between(locate(to, numbers[0], own)?, locate(from, numbers[1], queue)?, bytes)
}

fn current_gpu() -> Result<Option<&'static Gpu>> {
    Ok(device(DEFAULT_DEVICE)?.and_then(|device| device.backend.gpu()))
}

/// The address of a function of the driver in use, which may be the simulator; or null.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_cuda_function(name: *const c_char) -> HostAddress {
    // SAFETY: the name is NUL-terminated.
    let name = unsafe { CStr::from_ptr(name) };
    let find = || Ok(Platform::get()?.driver().map_or(0, |driver| driver.symbol(name)));
    super::routine("ferrotran_cuda_function", find)
}

/// Defines a data routine for C, for a Fortran variable, and for one with a length of either
/// kind; and each of these with a queue.
macro_rules! data_routines {
    ($($name:literal $(| $alias:literal)* = $action:ident($flags:expr);)*) => {$(
        api! {
            [$name $(, $alias)*](start: usize, bytes: usize) -> u64 {
                $action(item(start, bytes, $flags), SYNCHRONOUS)
            }
            [concat!($name, "_async")](start: usize, bytes: usize, queue: c_int) {
                $action(item(start, bytes, $flags), queue).map(drop)
            }
        }
        data_routines!(@fortran $name, $action, $flags, SYNCHRONOUS,);
        data_routines!(@fortran concat!($name, "_async"), $action, $flags, queue, queue);
    )*};
    (@fortran $name:expr, $action:ident, $flags:expr, $queue:expr, $($parameter:ident)?) => {
        api! {
            [concat!($name, "_whole")](data: &Header $(, $parameter: c_int)?) {
                $action(item(address(data), size(data)?, $flags), $queue).map(drop)
            }
            [concat!($name, "_4")](data: &Header, bytes: i32 $(, $parameter: c_int)?) {
                $action(item(address(data), length(bytes), $flags), $queue).map(drop)
            }
            [concat!($name, "_8")](data: &Header, bytes: i64 $(, $parameter: c_int)?) {
                $action(item(address(data), length(bytes), $flags), $queue).map(drop)
            }
        }
    };
}

data_routines! {
    "acc_copyin" | "acc_pcopyin" | "acc_present_or_copyin" = enter(MapFlags::TO);
    "acc_create" | "acc_pcreate" | "acc_present_or_create" = enter(MapFlags::empty());
    "acc_copyout" = exit(MapFlags::FROM);
    "acc_copyout_finalize" = exit(MapFlags::FROM | MapFlags::DELETE);
    "acc_delete" = exit(MapFlags::empty());
    "acc_delete_finalize" = exit(MapFlags::DELETE);
    "acc_update_device" = update(MapFlags::TO);
    "acc_update_self" = update(MapFlags::FROM);
}

api! {
    ["acc_get_num_devices"](kind: c_int) -> c_int {
        Ok(devices_of(Platform::get()?, kind).count() as c_int)
    }
    ["acc_get_device_type"]() -> c_int {
        let platform = Platform::get()?;
        Ok(if platform.is_host(platform.current()) { device_type::HOST } else { device_type::NVIDIA })
    }
    ["acc_get_device_num"](kind: c_int) -> c_int {
        let first = devices_of(Platform::get()?, kind).start;
        Ok(find(kind, -1).map_or(-1, |(_, number)| (number - first) as c_int))
    }
    ["acc_set_device_type"](kind: c_int) { set_device(kind, -1) }
    ["acc_set_device_num"](number: c_int, kind: c_int) { set_device(kind, number.max(0).into()) }
    ["acc_init"](kind: c_int) { initialise(kind, -1) }
    ["acc_init_device"](number: c_int, kind: c_int) { initialise(kind, number.into()) }
    ["acc_shutdown"](kind: c_int) { shut_down(kind, -1) }
    ["acc_shutdown_device"](number: c_int, kind: c_int) { shut_down(kind, number.into()) }
    // Device code never calls this: the compiler answers there.
    ["acc_on_device"](kind: c_int) -> c_int { Ok((kind == device_type::HOST).into()) }

    ["acc_get_property"](number: c_int, kind: c_int, property: c_int) -> usize {
        numeric_property(number, kind, property)
    }
    ["acc_get_property_string"](number: c_int, kind: c_int, property: c_int) -> usize {
        let text = text_property(number, kind, property)?.and_then(|text| CString::new(text).ok());
        Ok(text.map_or(0, |text| text.into_raw().expose_provenance()))
    }
    ["acc_get_property_text"](number: c_int, kind: c_int, property: c_int, string: &Header) {
        let mut text = text_property(number, kind, property)?.unwrap_or_default().into_bytes();
        text.resize(string.elem_len, b' ');
        copy_on_host(address(string), text.as_ptr().expose_provenance(), text.len())
    }

    ["acc_get_default_async"]() -> c_int { Ok(DEFAULT_QUEUE.get()) }
    ["acc_set_default_async"](queue: c_int) {
        set_default_queue(queue);
        Ok(())
    }
    ["acc_async_test"](queue: c_int) -> c_int { has_caught_up(on(queue)) }
    ["acc_async_test_device"](queue: c_int, number: c_int) -> c_int { has_caught_up(on_device(number, queue)?) }
    ["acc_async_test_all"]() -> c_int { all_have_caught_up(DEFAULT_DEVICE) }
    ["acc_async_test_all_device"](number: c_int) -> c_int {
        all_have_caught_up(on_device(number, SYNCHRONOUS)?)
    }
    ["acc_wait", "acc_async_wait"](other: c_int) { wait(DEFAULT_DEVICE, Some(other)) }
    ["acc_wait_async"](other: c_int, queue: c_int) { wait(on(queue), Some(other)) }
    ["acc_wait_all", "acc_async_wait_all"]() { wait(DEFAULT_DEVICE, None) }
    ["acc_wait_all_async"](queue: c_int) { wait(on(queue), None) }
    ["acc_wait_device"](other: c_int, number: c_int) { wait(on_device(number, SYNCHRONOUS)?, Some(other)) }
    ["acc_wait_device_async"](other: c_int, queue: c_int, number: c_int) {
        wait(on_device(number, queue)?, Some(other))
    }
    ["acc_wait_all_device"](number: c_int) { wait(on_device(number, SYNCHRONOUS)?, None) }
    ["acc_wait_all_device_async"](queue: c_int, number: c_int) { wait(on_device(number, queue)?, None) }
    ["acc_wait_any"](count: c_int, queues: *const c_int) -> c_int {
        wait_for_any(count, queues, DEFAULT_DEVICE, 0)
    }
    ["acc_wait_any_from_1"](count: c_int, queues: *const c_int) -> c_int {
        wait_for_any(count, queues, DEFAULT_DEVICE, 1)
    }
    ["acc_wait_any_device"](count: c_int, queues: *const c_int, number: c_int) -> c_int {
        wait_for_any(count, queues, on_device(number, SYNCHRONOUS)?, 0)
    }
    ["acc_wait_any_device_from_1"](count: c_int, queues: *const c_int, number: c_int) -> c_int {
        wait_for_any(count, queues, on_device(number, SYNCHRONOUS)?, 1)
    }

    ["acc_malloc"](bytes: usize) -> u64 { allocate(DEFAULT_DEVICE, bytes, "the result of acc_malloc") }
    ["acc_free"](address: u64) { free(DEFAULT_DEVICE, address) }
    ["acc_map_data"](start: usize, copy: u64, bytes: usize) {
        with_mapper(DEFAULT_DEVICE, |mapper| mapper.associate(&item(start, bytes, MapFlags::empty()), copy))
    }
    ["acc_unmap_data"](start: usize) { with_mapper(DEFAULT_DEVICE, |mapper| mapper.disassociate(start)) }
    ["acc_deviceptr"](start: usize) -> u64 { lend_address(DEFAULT_DEVICE, start) }
    ["acc_deviceptr_whole"](data: &Header) -> u64 { lend_address(DEFAULT_DEVICE, address(data)) }
    ["acc_hostptr"](copy: u64) -> usize {
        let Some(device) = device(DEFAULT_DEVICE)? else { return Ok(copy as usize) };
        Ok(Mapper::new(device).table.host_address(copy).unwrap_or(if unified::is_shared(copy as usize) { copy as usize } else { 0 }))
    }
    ["acc_is_present"](start: usize, bytes: usize) -> c_int { is_present(start, bytes) }
    ["acc_is_present_whole"](data: &Header) -> c_int { is_present(address(data), size(data)?) }
    ["acc_is_present_4"](data: &Header, bytes: i32) -> c_int { is_present(address(data), length(bytes)) }
    ["acc_is_present_8"](data: &Header, bytes: i64) -> c_int { is_present(address(data), length(bytes)) }

    ["acc_memcpy_to_device"](to: u64, from: usize, bytes: usize) { write(DEFAULT_DEVICE, to, from, bytes) }
    ["acc_memcpy_to_device_async"](to: u64, from: usize, bytes: usize, queue: c_int) {
        write(on(queue), to, from, bytes)
    }
    ["acc_memcpy_from_device"](to: usize, from: u64, bytes: usize) { read(DEFAULT_DEVICE, to, from, bytes) }
    ["acc_memcpy_from_device_async"](to: usize, from: u64, bytes: usize, given: c_int) {
        match queue(on(given))? {
            Some(queue) => queue.start_read(to, from, bytes).and_then(|()| queue.settle()),
            None => read(DEFAULT_DEVICE, to, from, bytes),
        }
    }
    ["acc_memcpy_device"](to: u64, from: u64, bytes: usize) {
        copy_between((DEFAULT_DEVICE, to), (DEFAULT_DEVICE, from), bytes)
    }
    ["acc_memcpy_device_async"](to: u64, from: u64, bytes: usize, queue: c_int) {
        copy_between((on(queue), to), (on(queue), from), bytes)
    }
    ["acc_memcpy_d2d"](to: usize, from: usize, bytes: usize, to_number: c_int, from_number: c_int) {
        copy_mapped(to, from, bytes, [to_number, from_number], SYNCHRONOUS)
    }
    ["acc_memcpy_d2d_async"](
        to: usize, from: usize, bytes: usize, to_number: c_int, from_number: c_int, queue: c_int
    ) {
        copy_mapped(to, from, bytes, [to_number, from_number], queue)
    }
    ["acc_attach"](pointer: &usize) { enter(pointer_item(pointer, MapFlags::empty()), SYNCHRONOUS).map(drop) }
    ["acc_attach_async"](pointer: &usize, queue: c_int) { enter(pointer_item(pointer, MapFlags::empty()), queue).map(drop) }
    ["acc_detach"](pointer: &usize) { exit(pointer_item(pointer, MapFlags::empty()), SYNCHRONOUS).map(drop) }
    ["acc_detach_async"](pointer: &usize, queue: c_int) { exit(pointer_item(pointer, MapFlags::empty()), queue).map(drop) }
    ["acc_detach_finalize"](pointer: &usize) { exit(pointer_item(pointer, MapFlags::DELETE), SYNCHRONOUS).map(drop) }
    ["acc_detach_finalize_async"](pointer: &usize, queue: c_int) {
        exit(pointer_item(pointer, MapFlags::DELETE), queue).map(drop)
    }

    ["acc_get_cuda_stream"](given: c_int) -> usize {
        gpu_queue(on(given))?.map_or(Ok(0), |queue| queue.lend().map(|stream| stream.0))
    }
    ["acc_set_cuda_stream"](given: c_int, stream: usize) -> c_int {
        gpu_queue(on(given))?.map_or(Ok(0), |queue| queue.set_handle(Handle(stream)).map(|()| 1))
    }
    ["acc_get_current_cuda_context"]() -> usize { Ok(current_gpu()?.map_or(0, |gpu| gpu.handles().1)) }
    ["acc_get_current_cuda_device"]() -> usize { Ok(current_gpu()?.map_or(0, |gpu| gpu.handles().0)) }
    ["acc_prof_register", "acc_prof_unregister", "acc_prof_lookup", "acc_register_library"]() {
        Err("OpenACC's profiling interface is not supported".into())
    }
}
