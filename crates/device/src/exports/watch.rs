//! The entry points by which code built with `-fcheck=offload` tells of its accesses.

use super::Place;
use crate::check::{self, Subject, host};
use crate::span::Span;
use crate::{HostAddress, Result, static_text};
use ferrotran_abi::descriptor::{Header, each_offset};
use std::ffi::c_char;

fn watch(place: Place, start: HostAddress, bytes: i64, check: impl FnOnce(&Span) -> Result) {
    if check::is_wanted() && bytes > 0 {
        host::note_watched();
        place.run(|| check(&(start..start + bytes as usize)));
    }
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_host_read(place: Place, start: HostAddress, bytes: i64) {
    watch(place, start, bytes, host::read);
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_host_carry(place: Place, start: HostAddress, bytes: i64) {
    watch(place, start, bytes, host::carry);
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_host_read_array(place: Place, array: &Header) {
    if check::is_wanted() {
        each_offset(super::dimensions(array), 0, &mut |offset| {
            let start = array.base_addr.addr().wrapping_add_signed(offset);
            ferrotran_host_read(place, start, array.elem_len as i64);
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_host_write(place: Place, start: HostAddress, bytes: i64) {
    watch(place, start, bytes, |span| host::write(span, None));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_host_copy(place: Place, to: HostAddress, from: HostAddress, bytes: i64) {
    watch(place, to, bytes, |span| host::write(span, Some(from)));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_host_free(_place: Place, block: *mut libc::c_void) {
    if check::is_wanted() {
        // SAFETY: the block is null or about to be freed.
        host::free(&(block.addr()..block.addr() + unsafe { libc::malloc_usable_size(block) }));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_shared_scalar(
    place: Place,
    name: *const c_char,
    is_accumulated: i32,
) {
    if check::is_wanted() {
        // SAFETY: the name is NUL-terminated and static.
        let name = unsafe { static_text(name) }.unwrap_or_default();
        let kind = check::SHARED_SCALARS[usize::from(is_accumulated != 0)];
        place.run(|| {
            check::report(&Subject { name, ..Subject::default() }, 0, kind);
            Ok(())
        });
    }
}
