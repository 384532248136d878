//! Images as processes of one machine, which share one anonymous mapping.
//!
//! It holds each image's allocatable coarrays, and the pages of its static ones, so loads and stores
//! reach them all. As the images are forked, they agree on every address from before. Nothing has a
//! name, so nothing can be left behind.

mod mailbox;
mod memory;
mod private;
mod supervisor;

use crate::section::Section;
use crate::start::{Needs, Started};
use crate::transport::{Atomic, Transport};
use crate::{Address, Image, Result, system};
use mailbox::{Mailboxes, State};
use memory::Memory;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A smaller block keeps its pages when it is freed, for the next one.
const SMALLEST_RETURNED: usize = 32 << 20;

struct Shared {
    me: Image,
    count: usize,
    memory: Memory,
    mailboxes: Mailboxes,
}

/// Returns in each image, and never in the process that supervises several.
pub fn start(count: usize, needs: &Needs) -> Result<Started> {
    let mut mailboxes = Mailboxes::new(count)?;
    let memory = Memory::new(count, &needs.static_coarrays)?;
    let me = if count > 1 { supervisor::fork_images(count, &mailboxes)? } else { 0 };
    mailboxes.open(me);
    if count > 1 {
        memory.share_statics(me)?;
        share_cores(count);
    }
    let heap = Some(memory.heap_of(me));
    let transport = Box::new(Shared { me, count, memory, mailboxes });
    Ok(Started { transport, me, count, on_machine: me, heap })
}

/// By default each image would start an OpenMP thread for every core.
fn share_cores(count: usize) {
    if std::env::var_os("OMP_NUM_THREADS").is_none()
        && let Some(code) = system::symbol(c"omp_set_num_threads")
    {
        // SAFETY: OpenMP gives the routine this signature.
        let set_threads = unsafe { std::mem::transmute::<Address, extern "C" fn(i32)>(code) };
        set_threads((system::cores() / count).max(1) as i32);
    }
}

impl Shared {
    fn process(&self, image: Image) -> private::Process {
        private::Process { image, id: self.mailboxes.desk(image).process.load(Acquire) }
    }

    /// Memory outside the mapping can only be copied, so all images take turns at its atoms.
    fn atomic_in_private(&self, image: Image, address: Address, change: Atomic) -> Result<i64> {
        let is_busy = &self.mailboxes.desk(image).is_in_atomic;
        while is_busy.compare_exchange(false, true, Acquire, Relaxed).is_err() {
            std::thread::yield_now();
        }
        let outcome = if image == self.me {
            // SAFETY: the program gave the address of an atom.
            Ok(unsafe { change.apply(address) })
        } else {
            self.process(image).change(address, change)
        };
        is_busy.store(false, Release);
        outcome
    }
}

impl Transport for Shared {
    fn corresponding(&self, image: Image, own: Address) -> Option<Address> {
        self.memory.corresponding(self.me, image, own)
    }

    fn mapped(&self, image: Image, bytes: Range<Address>) -> Option<Address> {
        self.memory.mapped(self.me, image, bytes)
    }

    fn neighbourhood(&self, _: Image, _: Address) -> Range<Address> {
        0..Address::MAX
    }

    fn get(&self, image: Image, section: &Section, packed: &mut [u8]) -> Result {
        self.process(image).read(section, packed)
    }

    fn put(&self, image: Image, section: &Section, packed: &[u8]) -> Result {
        self.process(image).write(section, packed)
    }

    fn atomic(&self, image: Image, address: Address, change: Atomic) -> Result<i64> {
        let mapped = match self.count {
            1 => Some(address),
            _ => self.mapped(image, address..address + change.bytes),
        };
        match mapped {
            // SAFETY: the program gave the address of an atom.
            Some(mapped) => Ok(unsafe { change.apply(mapped) }),
            None => self.atomic_in_private(image, address, change),
        }
    }

    fn fence(&self) {}

    fn send(&self, to: Image, bytes: &[u8]) {
        self.mailboxes.send(to, bytes);
    }

    fn receive(&self, from: Image, bytes: &mut [u8]) -> bool {
        self.mailboxes.receive(from, bytes)
    }

    fn signal(&self, to: Image) {
        self.mailboxes.signal(to);
    }

    fn await_signal(&self, from: Image) -> bool {
        self.mailboxes.await_signal(from)
    }

    fn has_stopped(&self, image: Image) -> bool {
        self.mailboxes.has_stopped(image)
    }

    fn wait_until(&self, condition: &mut dyn FnMut() -> bool) {
        self.mailboxes.wait_until(condition);
    }

    fn wake(&self, image: Image) {
        self.mailboxes.wake(image);
    }

    fn give_way(&self) {
        if self.mailboxes.is_crowded {
            std::thread::yield_now();
        }
    }

    fn add_memory(&self, _: &[Image], _: usize) -> Option<Range<Address>> {
        None
    }

    fn remove_memory(&self, _: Address) {}

    fn advise(&self, bytes: Range<Address>, is_used: bool) {
        if is_used {
            system::use_huge_pages(bytes, self.count);
        } else if bytes.len() >= SMALLEST_RETURNED {
            // SAFETY: the coarray that was there has been deallocated.
            unsafe {
                system::advise(system::whole_units(bytes, system::page()), libc::MADV_REMOVE)
            };
        }
    }

    /// The others may still use this image's memory.
    fn stop(&self) {
        self.mailboxes.announce(State::Stopped);
        self.mailboxes.wait_until(|| (0..self.count).all(|image| self.has_stopped(image)));
    }

    fn abort(&self, _: i32) {
        self.mailboxes.announce(State::Erred);
    }
}
