//! Marks kernels, copies and data regions for a tool such as Nsight Systems, through NVTX.
//!
//! NVTX has no library. A tool names its own in the environment, and fills a table of functions
//! that the program hands it; `nvtx3/nvtxDetail/nvtxTypes.h` has the layouts.

use crate::place::place;
use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

const CALLBACKS_TABLE: u32 = 1;
const VERSION_TABLE: u32 = 3;
const VERSION: u32 = 3;
const CORE_MODULE: usize = 1;
/// For each of NVTX's modules from 1, the number of its functions, which count from 1 too.
const FUNCTION_COUNTS: [usize; 6] = [15, 8, 14, 6, 15, 6];
const MAX_FUNCTIONS: usize = 15;
const RANGE_START: usize = 5;
const RANGE_END: usize = 7;
const RANGE_PUSH: usize = 9;
const RANGE_POP: usize = 11;

/// What the tool has put in the place of each function of each module.
static FUNCTIONS: [[AtomicUsize; MAX_FUNCTIONS + 1]; FUNCTION_COUNTS.len()] =
    [const { [const { AtomicUsize::new(0) }; MAX_FUNCTIONS + 1] }; FUNCTION_COUNTS.len()];

#[repr(C)]
struct Callbacks {
    size: usize,
    function_table: extern "C" fn(c_uint, Option<&mut usize>, Option<&mut c_uint>) -> c_int,
}

#[repr(C)]
struct Version {
    size: usize,
    version: u32,
    reserved: u32,
    note_version_of_tool: extern "C" fn(u32),
}

/// The table has the address of each function's place, between two nulls.
extern "C" fn function_table(
    module: c_uint,
    table: Option<&mut usize>,
    size: Option<&mut c_uint>,
) -> c_int {
    let index = (module as usize).wrapping_sub(1);
    let Some(&count) = FUNCTION_COUNTS.get(index) else { return 0 };
    if let Some(table) = table {
        let places = FUNCTIONS[index][1..=count].iter().map(|it| it.as_ptr().expose_provenance());
        let addresses: Vec<usize> = [0].into_iter().chain(places).chain([0]).collect();
        *table = addresses.leak().as_ptr().expose_provenance();
    }
    if let Some(size) = size {
        *size = count as c_uint + 1;
    }
    1
}

extern "C" fn export_table(which: u32) -> *const c_void {
    extern "C" fn note_version_of_tool(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks { size: size_of::<Callbacks>(), function_table };
    static OWN_VERSION: Version =
        Version { size: size_of::<Version>(), version: VERSION, reserved: 0, note_version_of_tool };
    match which {
        CALLBACKS_TABLE => (&raw const CALLBACKS).cast(),
        VERSION_TABLE => (&raw const OWN_VERSION).cast(),
        _ => std::ptr::null(),
    }
}

struct Tool {
    start: unsafe extern "C" fn(*const c_char) -> u64,
    end: unsafe extern "C" fn(u64),
    push: unsafe extern "C" fn(*const c_char) -> c_int,
    pop: unsafe extern "C" fn() -> c_int,
}

/// # Safety
/// `F` must be the type of that function of the core module.
unsafe fn core_function<F>(number: usize) -> Option<F> {
    let address = FUNCTIONS[CORE_MODULE - 1][number].load(Ordering::Relaxed);
    // SAFETY: the caller's promise.
    (address != 0).then(|| unsafe { std::mem::transmute_copy(&address) })
}

static TOOL: LazyLock<Option<Tool>> = LazyLock::new(|| {
    type Initialise = unsafe extern "C" fn(extern "C" fn(u32) -> *const c_void) -> c_int;
    let path = std::env::var_os("NVTX_INJECTION64_PATH")?;
    // SAFETY: the tool has named this library for this use, and the types are NVTX's.
    unsafe {
        let library = std::mem::ManuallyDrop::new(libloading::Library::new(path).ok()?);
        let initialise = library.get::<Initialise>(b"InitializeInjectionNvtx2").ok()?;
        if initialise(export_table) == 0 {
            return None;
        }
        Some(Tool {
            start: core_function(RANGE_START)?,
            end: core_function(RANGE_END)?,
            push: core_function(RANGE_PUSH)?,
            pop: core_function(RANGE_POP)?,
        })
    }
});

/// A function of the core module, if a tool is attached and has it.
///
/// # Safety
/// `F` must be the type of that function.
pub unsafe fn of_tool<F>(number: usize) -> Option<F> {
    LazyLock::force(&TOOL);
    // SAFETY: the caller's promise.
    unsafe { core_function(number) }
}

thread_local! {
    /// The ranges of the regions that the thread is in, innermost last.
    static REGIONS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

fn label(what: &str) -> CString {
    CString::new(format!("{what} {}", place())).unwrap_or_default()
}

/// Does part of the current directive's work within a range.
pub fn marked<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let Some(tool) = &*TOOL else { return work() };
    // SAFETY: the label is NUL-terminated, and the tool copies it.
    unsafe { (tool.push)(label(what).as_ptr()) };
    let result = work();
    // SAFETY: the call has no preconditions.
    unsafe { (tool.pop)() };
    result
}

/// The program's own ranges need not nest with those of regions, so these are not pushed.
pub fn begin_region() {
    let Some(tool) = &*TOOL else { return };
    // SAFETY: the label is NUL-terminated, and the tool copies it.
    let range = unsafe { (tool.start)(label("data region").as_ptr()) };
    REGIONS.with_borrow_mut(|regions| regions.push(range));
}

pub fn end_region() {
    if let Some(tool) = &*TOOL
        && let Some(range) = REGIONS.with_borrow_mut(Vec::pop)
    {
        // SAFETY: the range is one that the tool has started.
        unsafe { (tool.end)(range) };
    }
}
