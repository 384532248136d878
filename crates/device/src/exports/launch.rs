//! The entry points that launch a kernel, with or without an [`ferrotran_abi::environment`].

use super::{Place, slice};
use crate::mapping::{Item, Mapper};
use crate::place::PLACE;
use crate::profile::Timer;
use crate::selection::{Device, device, queue_id};
use crate::{DeviceAddress, Result, check, host, replay, static_text};
use ferrotran_abi::environment::{Entry, LOG_BYTES, Log, Needed};
use ferrotran_abi::offload::flags::{FROM, HOLD, IMPLICIT, TO};
use ferrotran_abi::offload::{Header, Kernel};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_launch(
    place: Place,
    number: i64,
    kernel: &Kernel,
    arguments: *mut u8,
    argument_bytes: i64,
    iterations: i64,
    count: Option<&mut usize>,
) -> *const u128 {
    // SAFETY: the caller passes that many bytes.
    let arguments = unsafe { slice(arguments, argument_bytes) };
    launch(place, number, kernel, arguments, iterations, count, false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_launch_in_environment(
    place: Place,
    number: i64,
    kernel: &Kernel,
    arguments: *mut u8,
    argument_bytes: i64,
    iterations: i64,
    count: Option<&mut usize>,
    environment: *const usize,
) -> *const u128 {
    // SAFETY: an environment is static, and its count is followed by that many records.
    let needed = unsafe { std::slice::from_raw_parts(environment.add(1).cast(), *environment) };
    let device = if needed.is_empty() { None } else { place.run(|| device(number)) };
    let provided =
        device.map(|device| place.run(|| Provided::new(device, queue_id(number), needed)));
    // SAFETY: the arguments are aligned and start with a header; the rest is the caller's.
    let records = unsafe {
        provided.as_ref().inspect(|it| (*arguments.cast::<Header>()).table = it.table);
        launch(place, number, kernel, slice(arguments, argument_bytes), iterations, count, true)
    };
    place.run(|| provided.map_or(Ok(()), Provided::finish));
    records
}

/// `may_call` says that the kernel may call procedures, which can have OpenMP constructs.
fn launch(
    place: Place,
    number: i64,
    kernel: &Kernel,
    arguments: &mut [u8],
    iterations: i64,
    count: Option<&mut usize>,
    may_call: bool,
) -> *const u128 {
    thread_local! {
        static RECORDS: Cell<Vec<u128>> = const { Cell::new(Vec::new()) };
    }
    // The buffer is taken out because a kernel on the host may itself launch one.
    let mut records = RECORDS.take();
    let written = place.run(|| match device(number)? {
        _ if iterations == 0 => Ok(0),
        Some(device) => {
            let outcome = device.gpu.launch(
                device.gpu.queue(queue_id(number)),
                kernel,
                arguments,
                iterations,
                &mut records,
            );
            if check::is_wanted() {
                check::collect(&device.gpu, &crate::lock(&device.table));
            }
            outcome
        }
        None => {
            let timer = Timer::start();
            let threads = host::launch(kernel, arguments, iterations, may_call, &mut records);
            if let Some(timer) = timer {
                PLACE.set(place.0);
                timer.kernel(format!("{threads} host threads"));
            }
            Ok(threads)
        }
    });
    if let Some(count) = count {
        *count = written;
    }
    let address = records.as_ptr();
    RECORDS.set(records);
    address
}

/// A kernel's environment on a device, for the length of one launch.
struct Provided {
    device: &'static Device,
    queue: i32,
    /// Those that no directive has put on the device are copied there and back.
    variables: Vec<Item>,
    table: DeviceAddress,
    log: Option<DeviceAddress>,
}

impl Provided {
    fn new(device: &'static Device, queue: i32, needed: &'static [Needed]) -> Result<Provided> {
        let (variables, log): (Vec<&Needed>, Vec<_>) =
            needed.iter().partition(|it| !it.address.is_null());
        let item = |it: &&'static Needed| {
            // SAFETY: the name is NUL-terminated and static.
            let name = unsafe { static_text(it.name.as_ptr()) }.unwrap_or_default();
            Item::new(it.address.addr(), it.bytes as usize, TO | FROM | HOLD | IMPLICIT, name)
        };
        let items: Vec<Item> = variables.iter().map(item).collect();
        let addresses = Mapper::on_queue(device, queue).begin(&items)?;
        let log_address = if log.is_empty() { None } else { Some(log_of(device, queue)?) };
        let mut table = vec![0; needed.iter().map(|it| it.slot as usize + 1).max().unwrap_or(1)];
        for (it, address) in
            variables.iter().chain(&log).zip(addresses.into_iter().chain(log_address))
        {
            table[it.slot as usize] = address;
        }
        let bytes = size_of_val(&table[..]);
        let address = device.gpu.allocate_or_fail(bytes, "the addresses of global variables")?;
        device.gpu.queue(queue).write(address, table.as_ptr().expose_provenance(), bytes)?;
        Ok(Provided { device, queue, variables: items, table: address, log: log_address })
    }

    fn finish(self) -> Result {
        let queue = self.device.gpu.queue(self.queue);
        queue.free(self.table)?;
        Mapper::on_queue(self.device, self.queue).end(&self.variables)?;
        let Some(log) = self.log else { return Ok(()) };
        let mut head = Log::default();
        queue.read((&raw mut head).expose_provenance(), log, Log::SIZE as usize)?;
        let mut words = vec![0_u64; head.bytes.min(LOG_BYTES + Entry::SIZE) as usize / 8];
        queue.read(words.as_mut_ptr().expose_provenance(), log + Log::SIZE, 8 * words.len())?;
        if words.is_empty() || replay::is_unfinished(head, &words) {
            return Ok(());
        }
        queue.fill(log, 0, Log::SIZE as usize)?;
        replay::run(head, &words)
    }
}

/// Each thread keeps one log on each device.
fn log_of(device: &'static Device, queue: i32) -> Result<DeviceAddress> {
    thread_local! {
        static LOGS: RefCell<BTreeMap<*const Device, DeviceAddress>> = const { RefCell::new(BTreeMap::new()) };
    }
    let bytes = (Log::SIZE + LOG_BYTES + Entry::SIZE) as usize;
    if let Some(log) = LOGS.with_borrow(|logs| logs.get(&std::ptr::from_ref(device)).copied()) {
        return Ok(log);
    }
    let log = device.gpu.allocate_or_fail(bytes, "the output of kernels")?;
    LOGS.with_borrow_mut(|logs| logs.insert(device, log));
    device.gpu.queue(queue).fill(log, 0, Log::SIZE as usize)?;
    Ok(log)
}
