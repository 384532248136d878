//! Device addresses in the host's hands. MPI gets an address that it can follow. Any other access
//! faults, and the fault is traced to its allocation.

use super::context::device_at;
use crate::Memory;
use crate::memory::{SLOT_BYTES, device_of};
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io::Write;
use std::sync::{OnceLock, PoisonError};

/// An address that is not canonical gives the second if it is taken from the frame's register.
const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
/// The system's half of the address space, where every access faults and tells its address.
const SYSTEM_HALF: u64 = 0xFFFF_8000_0000_0000;

#[cfg(target_arch = "x86_64")]
mod processor {
    /// The general registers come first in a signal's context.
    pub const REGISTERS: usize = libc::REG_RSP as usize;

    pub fn registers(context: &mut libc::ucontext_t) -> &mut [u64] {
        bytemuck::cast_slice_mut(&mut context.uc_mcontext.gregs[..REGISTERS])
    }

    pub fn may_be_of_device_address(code: libc::c_int) -> bool {
        code == libc::SI_KERNEL
    }
}

#[cfg(target_arch = "aarch64")]
mod processor {
    pub const REGISTERS: usize = 31;

    pub fn registers(context: &mut libc::ucontext_t) -> &mut [u64] {
        &mut context.uc_mcontext.regs
    }

    /// Any fault may be, as opposed to a signal that a process has sent.
    pub fn may_be_of_device_address(code: libc::c_int) -> bool {
        code > 0
    }
}

static EARLIER_ACTIONS: OnceLock<[libc::sigaction; 2]> = OnceLock::new();

thread_local! {
    /// The registers at this thread's first fault.
    static FIRST_FAULT: Cell<Option<[u64; processor::REGISTERS]>> = const { Cell::new(None) };
}

/// Does work on the memory that an address belongs to, whichever device is current.
fn with_memory_of<T>(address: u64, work: impl FnOnce(&mut Memory) -> Option<T>) -> Option<T> {
    let device = device_at(device_of(address)?)?;
    work(&mut device.lock().unwrap_or_else(PoisonError::into_inner).memory)
}

/// The address at which MPI finds a buffer. One that is not in device memory stays as it is.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_lend(address: u64, is_sent: bool) -> u64 {
    let lend = |memory: &mut Memory| Some(memory.lend(address, is_sent)?.as_mut_ptr());
    with_memory_of(address, lend).map_or(address, |start| start.expose_provenance() as u64)
}

/// Like [`with_memory_of`], but it may be this very thread that holds the device.
fn describe(address: u64) -> Option<String> {
    let device = device_at(device_of(address)?)?;
    let device = (0..1000).find_map(|_| {
        let pause = |_: &_| std::thread::sleep(std::time::Duration::from_millis(1));
        device.try_lock().inspect_err(pause).ok()
    })?;
    device.memory.label(address).map(|_| device.memory.describe(address))
}

/// A fault does not tell an address that is not canonical, or the top byte of any. So each register that holds a
/// device address is pointed at a slot of its own in the system's half, and the instruction runs
/// again. Its second fault tells which register it used, and at what offset.
fn redirect(registers: &mut [u64]) -> bool {
    FIRST_FAULT.set(Some(std::array::from_fn(|number| registers[number])));
    let mut has_any = false;
    for (register, number) in registers.iter_mut().zip(0..) {
        if describe(*register).is_some() {
            *register = SYSTEM_HALF + number * SLOT_BYTES + *register % SLOT_BYTES;
            has_any = true;
        }
    }
    has_any
}

/// The device address that the address of a second fault stands for.
fn original(redirected: u64, registers: &[u64]) -> Option<u64> {
    let number = redirected.checked_sub(SYSTEM_HALF)? / SLOT_BYTES;
    Some(registers.get(number as usize)? / SLOT_BYTES * SLOT_BYTES + redirected % SLOT_BYTES)
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: with SA_SIGINFO the system passes these two records.
    let (code, address, registers) = unsafe {
        let context = &mut *context.cast::<libc::ucontext_t>();
        ((*info).si_code, (*info).si_addr().addr(), processor::registers(context))
    };
    if let Some(before) = FIRST_FAULT.take() {
        registers.copy_from_slice(&before);
        if let Some(place) = original(address as u64, &before).and_then(describe) {
            let message = format!(
                "Fortran runtime error: The host has followed a device address, {place}\n\
                 Only kernels, the device's routines and MPI can use one, such as `use_device` gives\n"
            );
            std::io::stderr().write_all(message.as_bytes()).ok();
        }
    } else if processor::may_be_of_device_address(code) && redirect(registers) {
        return;
    }
    // The fault comes once more, and the program's own handler says where it was.
    // SAFETY: the actions are what the system gave, and a signal to oneself touches no memory.
    unsafe {
        for (signal, action) in SIGNALS.into_iter().zip(EARLIER_ACTIONS.get().into_iter().flatten())
        {
            libc::sigaction(signal, action, std::ptr::null_mut());
        }
        // One that a process has sent does not come again by itself.
        if code <= 0 {
            libc::raise(signal);
        }
    }
}

/// From now on, a fault at a device address names its allocation.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_explain_faults() {
    // SAFETY: `sigaction` is valid as zeros, the pointers are to locals, and the library that has
    // the handler is never unloaded.
    let install = |signal| unsafe {
        let [mut action, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_SIGINFO;
        libc::sigaction(signal, &action, &mut earlier);
        earlier
    };
    EARLIER_ACTIONS.get_or_init(|| SIGNALS.map(install));
}
