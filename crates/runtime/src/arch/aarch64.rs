//! AArch64.

mod vectors;

use crate::closure::{LIMIT, SLOTS, Slot};

/// A `mov` and a branch.
pub const STUB_SIZE: usize = 8;

/// The stubs of [`crate::closure`]. The static chain is x15 from LLVM 21 on, and x18 before, so they
/// set both. They change no other register but x16 and x17, which any call may change.
// SAFETY: this is never called as such; each stub keeps the convention of the code it jumps to.
#[unsafe(naked)]
pub unsafe extern "C" fn stubs() {
    std::arch::naked_asm!(
        ".set .Lslot_number, 0",
        ".rept {limit}",
        "mov x16, .Lslot_number",
        "b 2f",
        ".set .Lslot_number, .Lslot_number + 1",
        ".endr",
        "2:",
        "adrp x17, :got:{slots}",
        "ldr x17, [x17, :got_lo12:{slots}]",
        "add x17, x17, x16, lsl {slot_shift}",
        "ldp x16, x15, [x17]",
        "mov x18, x15",
        "br x16",
        limit = const LIMIT,
        slot_shift = const size_of::<Slot>().ilog2(),
        slots = sym SLOTS,
    )
}

/// Adds the static chain to its argument, if both registers have it.
#[cfg(test)]
// SAFETY: the body is a whole function of this signature.
#[unsafe(naked)]
pub extern "C" fn add_frame(_argument: usize) -> usize {
    std::arch::naked_asm!("and x15, x15, x18", "add x0, x0, x15", "ret")
}

/// The thread rounds to nearest, underflows gradually, and halts for no exception.
pub fn has_default_float_modes() -> bool {
    let control: u64;
    // SAFETY: the instruction only reads the floating-point control register.
    unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) control, options(nostack, preserves_flags)) };
    control == 0
}

/// The instruction at which a signal interrupted the thread.
pub fn instruction_address(context: &libc::ucontext_t) -> usize {
    context.uc_mcontext.pc as usize
}

pub fn stack_pointer(context: &libc::ucontext_t) -> usize {
    context.uc_mcontext.sp as usize
}

/// The address of a symbol, or null if the link has none of that name. It needs an `unsafe` block.
macro_rules! weak_address {
    ($name:literal) => {{
        let address: *mut std::ffi::c_void;
        std::arch::asm!(
            concat!(".weak ", $name),
            concat!("adrp {0}, :got:", $name),
            concat!("ldr {0}, [{0}, :got_lo12:", $name, "]"),
            out(reg) address,
            options(nostack, pure, readonly),
        );
        address
    }};
}
pub(crate) use weak_address;
