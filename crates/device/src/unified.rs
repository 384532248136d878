//! Memory that devices reach at the host's addresses: managed memory, or with `-gpu=unified` and
//! `requires unified_shared_memory` all of it. Data there gets no copy.

use crate::span::Span;
use crate::{HostAddress, cuda, managed_heap};
use std::sync::LazyLock;

unsafe extern "C" {
    /// Some file of the program has asked for it, before the main program.
    safe fn ferrotran_is_memory_unified() -> bool;
}

pub fn is_unified() -> bool {
    ferrotran_is_memory_unified()
}

/// An address in a device's own memory counts too if memory is unified.
pub fn is_shared(address: HostAddress) -> bool {
    is_unified() || cuda::is_managed(address as u64) || managed_heap::holds(address)
}

thread_local! {
    static STACK: LazyLock<Span> = const { LazyLock::new(find_stack) };
}

fn find_stack() -> Span {
    let (mut start, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once the first call has filled them.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut start, &mut bytes);
            libc::pthread_attr_destroy(&mut attributes);
        }
    }
    start.addr()..start.addr() + bytes
}

/// Such data may be gone before a queue gets to it.
pub fn is_on_this_stack(address: HostAddress) -> bool {
    // An unlimited stack is said to reach down to the heap, but nothing in use lies below this frame.
    let frame = 0_u8;
    address > (&raw const frame).addr() && STACK.with(|stack| stack.contains(&address))
}
