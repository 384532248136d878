//! Loading device code.

use super::{Gpu, until_nul};
use crate::driver::{self, Handle, call, with_default_floats};
use crate::place::PLACE;
use crate::{HostAddress, Result, lock};
use ferrotran_abi::launch::{self, ALIGNMENT, Geometry, Kernel, MachineCode};
use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::{CStr, c_char, c_int};
use std::sync::Mutex;

/// The address of all the device code that the program has.
static REGISTERED: Mutex<Vec<HostAddress>> = Mutex::new(Vec::new());

pub fn register_code(code: HostAddress) {
    lock(&REGISTERED).push(code);
}

/// The capability and the address of each piece of machine code that follows some PTX.
fn machine_code_after(ptx: &CStr) -> Vec<(u64, *const c_char)> {
    let mut pieces = Vec::new();
    let mut end = ptx.to_bytes_with_nul().as_ptr_range().end.expose_provenance();
    loop {
        let head = end.next_multiple_of(ALIGNMENT as usize);
        // SAFETY: compiled code lays the pieces out as the ABI says.
        let MachineCode { capability, bytes } = unsafe { *(head as *const MachineCode) };
        if bytes == 0 {
            return pieces;
        }
        let start = head + size_of::<MachineCode>();
        pieces.push((capability, start as *const c_char));
        end = start + bytes as usize;
    }
}

/// What has been loaded, by the address of its code or of its kernel's name.
#[derive(Default)]
pub(super) struct Code {
    modules: BTreeMap<HostAddress, Handle>,
    functions: BTreeMap<(HostAddress, HostAddress), Handle>,
    /// By entry, or by the handle of a launch: the address of its directive's place.
    places: BTreeMap<usize, HostAddress>,
    /// By entry and size of block: how many blocks a multiprocessor holds.
    occupancies: BTreeMap<(usize, u64), u64>,
}

impl Gpu {
    /// Makes the directive of the kernel that has failed the current one, if that is known.
    pub fn blame_kernel(&self) -> bool {
        let entry = self.driver.failed_kernel();
        let place = entry.and_then(|entry| lock(&self.code).places.get(&entry.0).copied());
        place.inspect(|&place| PLACE.set(place as *const c_char)).is_some()
    }

    /// A grid kernel is launched from many places, so a failure must name the launch. Gives the
    /// handle that stands for this place.
    pub(super) fn handle_of_place(&self) -> Handle {
        let place = PLACE.get().expose_provenance();
        if self.driver.is_simulator() {
            lock(&self.code).places.insert(place, place);
        }
        Handle(place)
    }

    /// Loads all of the program's code, so that no launch has to.
    pub fn load_all_code(&self) -> Result {
        let (registered, mut code) = (lock(&REGISTERED), lock(&self.code));
        registered.iter().try_for_each(|&address| self.module(&mut code, address).map(drop))
    }

    fn module(&self, code: &mut Code, address: HostAddress) -> Result<Handle> {
        if let Some(&module) = code.modules.get(&address) {
            return Ok(module);
        }
        let head = address as *const launch::Code;
        // SAFETY: compiled code lays it out as the ABI says.
        let (head, ptx) = unsafe { (*head, CStr::from_ptr(head.add(1).cast())) };
        let [major, minor] = self.capability.map(|part| part as u64);
        let runs_here =
            |&(capability, _): &(u64, _)| (10 * major..=10 * major + minor).contains(&capability);
        let best = machine_code_after(ptx).into_iter().filter(runs_here).max();
        // A driver that is older than the assembler refuses its code, but can still take the PTX.
        // That also serves if the linker fails, as it does for a callee with too many registers.
        let module = best
            .and_then(|(_, image)| self.load(image).ok())
            .or_else(|| head.shares_functions.then(|| self.link(ptx).ok())?)
            .map_or_else(|| self.load(ptx.as_ptr()), Ok)?;
        code.modules.insert(address, module);
        Ok(module)
    }

    fn link(&self, ptx: &CStr) -> Result<Handle> {
        let driver = self.driver;
        let mut linker = Handle::default();
        call!(driver.start_link(0, 0, 0, &mut linker))?;
        let module = with_default_floats(|| {
            let (text, bytes) = (ptx.as_ptr(), ptx.count_bytes() + 1);
            call!(driver.add_to_link(
                linker,
                driver::INPUT_PTX,
                text,
                bytes,
                c"kernels".as_ptr(),
                0,
                0,
                0
            ))?;
            let (mut image, mut image_bytes) = (std::ptr::null(), 0);
            call!(driver.complete_link(linker, &mut image, &mut image_bytes))?;
            self.load(image)
        });
        call!(driver.end_link(linker)).and(module)
    }

    /// `image` is PTX or machine code.
    pub fn load(&self, image: *const c_char) -> Result<Handle> {
        let (mut handle, mut log) = (Handle::default(), vec![0_u8; 16 << 10]);
        let mut options = [driver::JIT_ERROR_LOG, driver::JIT_ERROR_LOG_BYTES];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        let load = || call!(self.driver.load_module(&mut handle, image, 2, options, values));
        with_default_floats(load).map_err(|cause| {
            format!("Cannot load the device code: {cause}\n{}", until_nul(&log)).trim().to_owned()
        })?;
        Ok(handle)
    }

    /// The driver may have put off compiling it until now.
    pub fn function(&self, module: Handle, name: *const c_char) -> Result<Handle> {
        let mut function = Handle::default();
        with_default_floats(|| call!(self.driver.function(&mut function, module, name)))
            .map_err(|cause| format!("Cannot find the kernel in the device code: {cause}"))?;
        Ok(function)
    }

    /// One of the entries of a kernel.
    pub(super) fn entry(
        &self,
        kernel: &Kernel,
        geometry: &Geometry,
        name: *const c_char,
    ) -> Result<Handle> {
        let mut code = lock(&self.code);
        let key = (kernel.code.expose_provenance(), name.addr());
        if let Some(&function) = code.functions.get(&key) {
            return Ok(function);
        }
        self.raise_limits(geometry)?;
        let function = self.function(self.module(&mut code, key.0)?, name)?;
        code.places.insert(function.0, PLACE.get().expose_provenance());
        code.functions.insert(key, function);
        Ok(function)
    }

    /// How many blocks of this size a multiprocessor holds at once; none if one has too few registers.
    pub(super) fn resident_blocks(&self, entry: Handle, threads: u64) -> Result<u64> {
        let mut code = lock(&self.code);
        let key = (entry.0, threads);
        if let Entry::Vacant(unknown) = code.occupancies.entry(key) {
            let mut blocks = 0;
            call!(self.driver.occupancy(&mut blocks, entry, threads as c_int, 0))?;
            unknown.insert(blocks as u64);
        }
        Ok(code.occupancies[&key])
    }
}
