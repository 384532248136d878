//! x86-64.

mod vectors;

use crate::closure::{LIMIT, SLOTS, Slot};

/// A `mov` of 6 bytes and a `jmp` of 5.
pub const STUB_SIZE: usize = 11;

/// The stubs of [`crate::closure`]. The static chain is r10. They change no other register but r11,
/// which no call passes anything in.
// SAFETY: this is never called as such; each stub keeps the convention of the code it jumps to.
#[unsafe(naked)]
pub unsafe extern "C" fn stubs() {
    std::arch::naked_asm!(
        ".set .Lslot_offset, 0",
        ".rept {limit}",
        // mov r11d, slot_offset; jmp 2f. Spelled out, so that all stubs have one size.
        ".byte 0x41, 0xBB",
        ".long .Lslot_offset",
        ".byte 0xE9",
        ".long 2f - . - 4",
        ".set .Lslot_offset, .Lslot_offset + {slot_size}",
        ".endr",
        "2:",
        "add r11, qword ptr [rip + {slots}@GOTPCREL]",
        "mov r10, qword ptr [r11 + 8]",
        "jmp qword ptr [r11]",
        limit = const LIMIT,
        slot_size = const size_of::<Slot>(),
        slots = sym SLOTS,
    )
}

/// Adds the static chain to its argument.
#[cfg(test)]
// SAFETY: the body is a whole function of this signature.
#[unsafe(naked)]
pub extern "C" fn add_frame(_argument: usize) -> usize {
    std::arch::naked_asm!("lea rax, [rdi + r10]", "ret")
}

/// The thread rounds to nearest, underflows gradually, and halts for no exception.
pub fn has_default_float_modes() -> bool {
    const DEFAULT_CONTROL: u32 = 0x1f80;
    const FLAGS: u32 = 0x3f;
    let mut control = 0_u32;
    // SAFETY: the instruction only stores SSE's control word, in these four bytes.
    unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut control, options(nostack)) };
    control & !FLAGS == DEFAULT_CONTROL
}

/// The instruction at which a signal interrupted the thread.
pub fn instruction_address(context: &libc::ucontext_t) -> usize {
    context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize
}

pub fn stack_pointer(context: &libc::ucontext_t) -> usize {
    context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize
}

/// The address of a symbol, or null if the link has none of that name. It needs an `unsafe` block.
macro_rules! weak_address {
    ($name:literal) => {{
        let address: *mut std::ffi::c_void;
        std::arch::asm!(
            concat!(".weak ", $name),
            concat!("mov {}, qword ptr [rip + ", $name, "@GOTPCREL]"),
            out(reg) address,
            options(nostack, pure, readonly),
        );
        address
    }};
}
pub(crate) use weak_address;
