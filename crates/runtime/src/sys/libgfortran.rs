//! gfortran's runtime, which a library of the program may have brought into the process.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::{transmute, zeroed};
use std::sync::LazyLock;

type Flush = unsafe extern "C" fn(unit: &c_int);
type Tell = unsafe extern "C" fn(unit: &c_int, offset: &mut i64);
type Seek = unsafe extern "C" fn(unit: &c_int, offset: &i64, whence: &c_int, status: &mut c_int);
type Number = unsafe extern "C" fn(unit: &c_int) -> c_int;
type Step = unsafe extern "C" fn(*mut Statement);
type Item = unsafe extern "C" fn(*mut Statement, text: *mut u8, length: usize);

/// Its FLUSH, FTELL, FSEEK and FNUM, which ignore a unit that is not connected, and its READ.
pub struct Libgfortran {
    flush: Flush,
    tell: Tell,
    seek: Seek,
    number: Number,
    begin_read: Step,
    read_text: Item,
    end_read: Step,
}

/// The `st_parameter_dt` of libgfortran.so.5.
#[repr(C)]
struct Statement {
    flags: i32,
    unit: c_int,
    source_file: *const c_char,
    source_line: i32,
    message: [usize; 2],
    status: *mut i32,
    record: i64,
    size: *mut i64,
    length_and_internal_unit: [usize; 2],
    format: *const u8,
    format_length: usize,
    advance_length: usize,
    advance: *const u8,
    /// More than its other specifiers and the library's own state take.
    rest: [u64; 128],
}

// Bits of `Statement::flags`.
const HAS_STATUS: i32 = 1 << 5;
const HAS_SIZE: i32 = 1 << 10;
const HAS_FORMAT: i32 = 1 << 12;
const HAS_ADVANCE: i32 = 1 << 13;
const END_OF_RECORD: i32 = -2;

/// The address of a routine, if the process has it. A static copy of the library can be found only
/// by a weak reference, and a shared one that the link did not name only by the loader.
macro_rules! routine {
    ($name:literal as $type:ty) => {{
        let linked = crate::arch::weak_address!($name);
        let name = CStr::from_bytes_with_nul(concat!($name, "\0").as_bytes()).ok()?;
        let address =
            if linked.is_null() { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } else { linked };
        transmute::<*mut c_void, Option<$type>>(address)?
    }};
}

pub fn loaded() -> Option<&'static Libgfortran> {
    static LOADED: LazyLock<Option<Libgfortran>> = LazyLock::new(|| {
        // SAFETY: these are the types that the routines have in libgfortran.so.5, and the assembly
        // only reads their addresses.
        unsafe {
            Some(Libgfortran {
                flush: routine!("_gfortran_flush_i4" as Flush),
                tell: routine!("_gfortran_ftell_i8_sub" as Tell),
                seek: routine!("_gfortran_fseek_sub" as Seek),
                number: routine!("_gfortran_fnum_i4" as Number),
                begin_read: routine!("_gfortran_st_read" as Step),
                read_text: routine!("_gfortran_transfer_character" as Item),
                end_read: routine!("_gfortran_st_read_done" as Step),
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

    /// The system's descriptor of a unit that is connected.
    pub fn descriptor(&self, unit: c_int) -> Option<c_int> {
        // SAFETY: the routine only reads its argument.
        Some(unsafe { (self.number)(&unit) }).filter(|&descriptor| descriptor >= 0)
    }

    /// Reads the rest of a line with its LF, or what fits in `room`, which must hold more than
    /// one byte. Gives the count, which is 0 at the end of the file.
    pub fn read_line(&self, unit: c_int, room: &mut [u8]) -> usize {
        let (format, advance) = (b"(a)", b"no");
        let mut status = 0;
        let mut size = 0;
        // SAFETY: zero suits every field, and the others point to what outlives the statement.
        unsafe {
            let mut statement = Statement {
                flags: HAS_STATUS | HAS_SIZE | HAS_FORMAT | HAS_ADVANCE,
                unit,
                status: &raw mut status,
                size: &raw mut size,
                format: format.as_ptr(),
                format_length: format.len(),
                advance: advance.as_ptr(),
                advance_length: advance.len(),
                ..zeroed()
            };
            (self.begin_read)(&raw mut statement);
            (self.read_text)(&raw mut statement, room.as_mut_ptr(), room.len() - 1);
            (self.end_read)(&raw mut statement);
        }
        let size = size as usize;
        room[size] = b'\n';
        size + usize::from(status == END_OF_RECORD)
    }
}
