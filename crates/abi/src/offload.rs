//! Data mapping and kernel launches, shared by OpenACC, OpenMP target and DO CONCURRENT.
//!
//! A `device` argument is a device number from 0, [`DEFAULT_DEVICE`] or [`HOST_DEVICE`],
//! together with a [`queue`].
//! A `place` is as in [`crate::routine`].

use std::ffi::{c_char, c_void};
use std::mem::offset_of;

use crate::routine::routines;

/// The calling thread's current device.
pub const DEFAULT_DEVICE: i64 = -1;
/// The host, as for a false `if` clause: nothing is mapped and kernels run on host threads.
pub const HOST_DEVICE: i64 = -2;

/// With `-gpu=managed`, what the host calls in the place of `malloc` and `free`.
pub const MANAGED_HEAP: [&str; 2] = ["ferrotran_managed_malloc", "ferrotran_managed_free"];
/// The C library's functions that a link with that option redirects, and where to. These take the
/// blocks of both heaps.
pub const REDIRECTED_BY_MANAGED_LINK: [(&str, &str); 2] =
    [("free", MANAGED_HEAP[1]), ("realloc", "ferrotran_managed_realloc")];

/// Activity queues. Those from 0 are the user's.
pub mod queue {
    /// `async` with no argument: the thread's default queue.
    pub const UNNAMED: i32 = -1;
    /// Each directive is complete when the next statement starts.
    pub const SYNCHRONOUS: i32 = -2;
    /// `acc_async_default`.
    pub const DEFAULT: i32 = -3;
    /// The queues of OpenMP's `nowait` lie just below this. It comes with no dependences itself, so
    /// it is synchronous.
    pub const DEFERRED: i32 = -1000;
    pub const SHIFT: u32 = 32;

    /// A `device` argument. A plain device number has the synchronous queue.
    pub const fn join(device: i64, queue: i32) -> i64 {
        device.wrapping_add((queue.wrapping_sub(SYNCHRONOUS) as i64) << SHIFT)
    }

    pub const fn split(argument: i64) -> (i64, i32) {
        let device = argument as i32 as i64;
        (device, ((argument.wrapping_sub(device) >> SHIFT) as i32).wrapping_add(SYNCHRONOUS))
    }
}

/// The values of OpenACC's `acc_device_*` that the runtime tells apart.
pub mod device_type {
    /// The type of the calling thread's current device.
    pub const CURRENT: i32 = -1;
    pub const NONE: i32 = 0;
    pub const DEFAULT: i32 = 1;
    pub const HOST: i32 = 2;
    pub const NOT_HOST: i32 = 4;
    pub const NVIDIA: i32 = 5;
}

bitflags::bitflags! {
    /// What a directive does with an item. The flags that LLVM's offload library has keep its values.
    #[repr(transparent)]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MapFlags: u64 {
        /// Copy to the device when the data is allocated there; in an update, now.
        const TO = 0x1;
        /// Copy to the host when the data is freed on the device; in an update, now.
        const FROM = 0x2;
        /// Copy whatever the reference counts are.
        const ALWAYS = 0x4;
        /// Set the dynamic count to zero: OpenMP's `delete`, OpenACC's `finalize`.
        const DELETE = 0x8;
        /// No clause names the item. It may be partly present, and then that part is used.
        const IMPLICIT = 0x200;
        /// It is an error if the data is absent.
        const PRESENT = 0x1000;
        /// Use the structured count (OpenACC's regions) instead of the dynamic one.
        const HOLD = 0x2000;
        /// Only attach or detach the holder; nothing is mapped or counted.
        const ATTACH = 0x4000;
        /// Clear the device memory if it is newly allocated.
        const ZERO = 0x1_0000;
        /// Count the data if it is present, and otherwise keep the host address.
        const NO_CREATE = 0x2_0000;
        /// An update of absent data does nothing.
        const IF_PRESENT = 0x4_0000;
        /// OpenMP's rules hold: an update of absent data does nothing, a directive counts each
        /// entry once, and a holder stays attached for as long as its target is present.
        const OPENMP = 0x8_0000;
        /// Only translate the address; nothing is mapped, counted or attached (`use_device`).
        /// Absent data keeps its host address, unless [`Self::PRESENT`] makes that an error.
        const LOOKUP = 0x10_0000;
        /// The data stays until the program ends, as a declared global does.
        const PERMANENT = 0x20_0000;
        /// Nothing is mapped or counted, but `TO` holds if another item has just mapped the data.
        /// Objects from before [`Self::STRIDED`] send the gaps of a section in this way.
        const UNCOUNTED = 0x40_0000;
        /// The range may have gaps, and the item's `shape` goes on to say where its elements are.
        const STRIDED = 0x80_0000;
        /// The item's `holder` is no pointer, but the structure that it is a component of.
        const EMBEDDED = 0x100_0000;
        /// One of several sections of an array that a kernel reaches from one address.
        const TOGETHER = 0x200_0000;
        /// The item is a region's, so a `MapEnd` on the same thread follows its `MapBegin`.
        const REGION = 0x400_0000;
        /// A new copy would last for one compute construct, start equal to the host's data, and end
        /// equal to it. So a device that can reach the host's memory needs none.
        const BRIEF = 0x800_0000;
        /// Set by `MapBegin` on a brief item that has got no copy.
        const IN_PLACE = 0x1000_0000;
    }
}

/// One variable or section of a directive. A region's begin and end share their items.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MapItem {
    /// The address that the code indexes from. It may lie outside the mapped range.
    /// With a holder, it is what the holder's first word holds.
    pub base: *mut c_void,
    /// The first byte of the host range. An item with a null `begin` maps nothing.
    pub begin: *mut c_void,
    /// The size of the range; zero or less is an empty range.
    pub bytes: i64,
    pub flags: MapFlags,
    /// The item as messages show it, NUL-terminated and living as long as the program; or null.
    pub name: *const c_char,
    /// The descriptor or pointer that leads to the data, or null. If it is itself present it is
    /// attached by `MapBegin` and detached by `MapEnd`. Its first word is the data's address.
    pub holder: *mut c_void,
    /// The size of the holder.
    pub holder_bytes: i64,
    /// For messages: null, or the rank as an i64 and then the dimensions of what starts at `base`.
    /// With [`MapFlags::STRIDED`] there follow the size of an element, the item's own rank, and the
    /// extent and the stride in bytes of each of its dimensions.
    pub shape: *const i64,
    /// Set by `MapBegin` to the translation of `base`. Null stays null. An empty range is
    /// translated if it lies in present data. What is not mapped keeps its host address.
    pub device: *mut c_void,
}

impl MapItem {
    pub const SIZE: u64 = size_of::<Self>() as u64;
    pub const BASE: u64 = offset_of!(Self, base) as u64;
    pub const BEGIN: u64 = offset_of!(Self, begin) as u64;
    pub const BYTES: u64 = offset_of!(Self, bytes) as u64;
    pub const FLAGS: u64 = offset_of!(Self, flags) as u64;
    pub const NAME: u64 = offset_of!(Self, name) as u64;
    pub const HOLDER: u64 = offset_of!(Self, holder) as u64;
    pub const HOLDER_BYTES: u64 = offset_of!(Self, holder_bytes) as u64;
    pub const SHAPE: u64 = offset_of!(Self, shape) as u64;
    pub const DEVICE: u64 = offset_of!(Self, device) as u64;
}

routines! {
    /// An entry point for offload. `items` points to `count` [`MapItem`]s.
    pub enum OffloadRoutine {
        /// Maps the items, wholes before their parts, and sets their `device`; then attaches their holders.
        MapBegin = map_begin(place: Ptr, device: I64, count: I32, items: Ptr) -> ();
        /// Detaches the items' holders; then unmaps the items.
        MapEnd = map_end(place: Ptr, device: I64, count: I32, items: Ptr) -> ();
        /// Copies each item as its `TO` or `FROM` says.
        MapUpdate = map_update(place: Ptr, device: I64, count: I32, items: Ptr) -> ();
        /// Puts globals on every device, for good, without starting any. With `TO`, each device's
        /// copy starts with the bytes that the item has now.
        Declare = declare(place: Ptr, count: I32, items: Ptr) -> ();
        /// OpenACC's `init`. `kind` is a [`device_type`]; a negative `number` is the one in use.
        DeviceInit = device_init(place: Ptr, kind: I32, number: I64) -> ();
        /// OpenACC's `shutdown`. A negative `number` is all devices of the type.
        DeviceShutdown = device_shutdown(place: Ptr, kind: I32, number: I64) -> ();
        /// OpenACC's `set device_type device_num`, with arguments as for `DeviceInit`.
        SetDevice = set_device(place: Ptr, kind: I32, number: I64) -> ();
        /// OpenACC's `set default_async`.
        SetDefaultQueue = set_default_queue(queue: I64) -> ();
        /// Makes the queue of `device` wait for another. The synchronous queue waits on the host.
        Wait = wait(place: Ptr, device: I64, queue: I64) -> ();
        WaitAll = wait_all(place: Ptr, device: I64) -> ();
        /// Gives the `device` argument for a `nowait` directive. `dependences` is null or a list in
        /// libgomp's form.
        Defer = defer(place: Ptr, device: I64, dependences: Ptr) -> I64;
        /// Tells the runtime of device code, so that `DeviceInit` can load it.
        RegisterCode = register_code(code: Ptr) -> ();
        /// OpenMP's number for the device on a side; see [`crate::environment`].
        NumberOfSide = number_of_side(side: I64) -> I32;
        /// Ends a compute construct. Launches may be running until then, or later if queued.
        Finish = finish(place: Ptr, device: I64) -> ();
        /// For the checker: the iterations of the loop at `place` race for a scalar.
        SharedScalar = shared_scalar(place: Ptr, name: Ptr, is_accumulated: I32) -> ();
        /// For `-fcheck=offload`: the host is about to read these bytes.
        HostRead = host_read(place: Ptr, address: Ptr, bytes: I64) -> ();
        /// Likewise for all elements of an array.
        HostReadArray = host_read_array(place: Ptr, descriptor: Ptr) -> ();
        /// Likewise for a write.
        HostWrite = host_write(place: Ptr, address: Ptr, bytes: I64) -> ();
        /// Likewise for a read whose value is only copied.
        HostCarry = host_carry(place: Ptr, address: Ptr, bytes: I64) -> ();
        /// Likewise for the write of such a value.
        HostCopy = host_copy(place: Ptr, to: Ptr, from: Ptr, bytes: I64) -> ();
        /// Likewise for freeing a block of the heap.
        HostFree = host_free(place: Ptr, block: Ptr) -> ();
        /// Copies from a device address to the host.
        DeviceRead = device_read(place: Ptr, device: I64, to: Ptr, from: Ptr, bytes: I64) -> ();
        /// Reads the device copy of `host` if it is present, and otherwise `host` itself.
        DevicePeek = device_peek(place: Ptr, device: I64, to: Ptr, host: Ptr, bytes: I64) -> ();
        /// 1 if these bytes have a copy in other memory than the host's, and otherwise 0.
        HasCopy = has_copy(place: Ptr, device: I64, host: Ptr, bytes: I64) -> I32;
        /// Waits for any copy that is on its way to these bytes of the host.
        AwaitCopy = await_copy(place: Ptr, device: I64, host: Ptr, bytes: I64) -> ();
        /// Device memory for the kernels that follow on the queue.
        Reserve = reserve(place: Ptr, device: I64, bytes: I64) -> Ptr;
        Release = release(place: Ptr, device: I64, address: Ptr) -> ();
        /// Starts a kernel; see [`crate::launch`]. `arguments` holds room for a header and then the
        /// kernel's other parameters, at natural alignment.
        Launch = launch_kernel(
            place: Ptr, device: I64, kernel: Ptr, request: Ptr, arguments: Ptr, argument_bytes: I64
        ) -> ();
    }
}
