//! gfortran's runtime, which a library of the program may have brought into the process.

use std::ffi::{CStr, c_int, c_void};
use std::mem::transmute;
use std::sync::LazyLock;

type Flush = unsafe extern "C" fn(unit: &c_int);
type Tell = unsafe extern "C" fn(unit: &c_int, offset: &mut i64);
type Seek = unsafe extern "C" fn(unit: &c_int, offset: &i64, whence: &c_int, status: &mut c_int);

/// Its FLUSH, FTELL and FSEEK, which ignore a unit that is not connected.
pub struct Libgfortran {
    flush: Flush,
    tell: Tell,
    seek: Seek,
}

fn symbol(name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the name is NUL-terminated.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then_some(address)
}

pub fn loaded() -> Option<&'static Libgfortran> {
    static LOADED: LazyLock<Option<Libgfortran>> = LazyLock::new(|| {
        // SAFETY: these are the types that the routines have in libgfortran.so.5.
        unsafe {
            Some(Libgfortran {
                flush: transmute::<*mut c_void, Flush>(symbol(c"_gfortran_flush_i4")?),
                tell: transmute::<*mut c_void, Tell>(symbol(c"_gfortran_ftell_i8_sub")?),
                seek: transmute::<*mut c_void, Seek>(symbol(c"_gfortran_fseek_sub")?),
            })
        }
    });
    LOADED.as_ref()
}

impl Libgfortran {
    pub fn flush(&self, unit: c_int) {
        // SAFETY: the routine only reads its argument.
        unsafe { (self.flush)(&unit) }
    }

    pub fn position(&self, unit: c_int) -> Option<u64> {
        let mut offset = -1;
        // SAFETY: the routine only sets `offset`.
        unsafe { (self.tell)(&unit, &mut offset) };
        offset.try_into().ok()
    }

    pub fn seek(&self, unit: c_int, position: u64) {
        // SAFETY: the routine only sets the status.
        unsafe { (self.seek)(&unit, &(position as i64), &libc::SEEK_SET, &mut 0) }
    }
}
