//! Finding libLLVM, and the part of its C interface that we call.

use crate::Error;
use ferrotran_abi::target::{Host, Processor, gpu::GPU};
use libloading::Library;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};

const OLDEST_VERSION: c_uint = 19;
/// How far to count when trying the system's versioned names.
const NEWEST_VERSION: c_uint = 32;

/// Any of LLVM's opaque references.
pub(crate) type Handle = *mut c_void;
pub(crate) type Message = *mut c_char;
type Text = *const c_char;

/// The functions that set up LLVM's back ends for the host and for GPUs.
fn initialiser_names(host: &Host) -> Vec<String> {
    let mut names = Vec::new();
    for backend in [host.llvm_backend, GPU.llvm_backend] {
        let parts = ["TargetInfo", "Target", "TargetMC", "AsmPrinter"];
        names.extend(parts.map(|part| format!("LLVMInitialize{backend}{part}")));
    }
    names.push(format!("LLVMInitialize{}AsmParser", host.llvm_backend));
    names
}

macro_rules! interface {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// The loaded library.
        #[allow(non_snake_case)]
        pub struct Llvm {
            pub path: PathBuf,
            host: &'static Host,
            initialisers: Vec<unsafe extern "C" fn()>,
            $(pub(crate) $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Llvm {
            fn open(path: &Path, host: &'static Host) -> Result<Llvm, libloading::Error> {
                // SAFETY: libLLVM's initialisers only set up its own state. The types below are
                // those of llvm-c, and the library is never unloaded, so the pointers stay valid.
                unsafe {
                    let library = std::mem::ManuallyDrop::new(Library::new(path)?);
                    let mut initialisers = Vec::new();
                    for name in initialiser_names(host) {
                        initialisers.push(*library.get(name.as_bytes())?);
                    }
                    Ok(Llvm {
                        path: path.into(),
                        host,
                        initialisers,
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                    })
                }
            }
        }
    };
}

interface! {
    fn LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);

    fn LLVMParseCommandLineOptions(c_int, *const Text, Text);
    fn LLVMGetHostCPUName() -> Message;
    fn LLVMGetHostCPUFeatures() -> Message;
    fn LLVMDisposeMessage(Message);
    fn LLVMGetErrorMessage(Handle) -> Message;
    fn LLVMDisposeErrorMessage(Message);
    fn LLVMContextCreate() -> Handle;
    fn LLVMContextDispose(Handle);
    fn LLVMContextSetDiagnosticHandler(Handle, extern "C" fn(Handle, *mut c_void), *mut c_void);
    fn LLVMGetDiagInfoSeverity(Handle) -> c_int;
    fn LLVMGetDiagInfoDescription(Handle) -> Message;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Handle;
    fn LLVMParseIRInContext(Handle, Handle, *mut Handle, *mut Message) -> c_int;
    fn LLVMLinkModules2(Handle, Handle) -> c_int;
    fn LLVMVerifyModule(Handle, c_int, *mut Message) -> c_int;
    fn LLVMPrintModuleToFile(Handle, Text, *mut Message) -> c_int;
    fn LLVMGetTargetFromTriple(Text, *mut Handle, *mut Message) -> c_int;
    fn LLVMCreateTargetMachine(Handle, Text, Text, Text, c_int, c_int, c_int) -> Handle;
    fn LLVMDisposeTargetMachine(Handle);
    fn LLVMCreateTargetDataLayout(Handle) -> Handle;
    fn LLVMSetModuleDataLayout(Handle, Handle);
    fn LLVMDisposeTargetData(Handle);
    fn LLVMCreatePassBuilderOptions() -> Handle;
    fn LLVMPassBuilderOptionsSetLoopVectorization(Handle, c_int);
    fn LLVMPassBuilderOptionsSetLoopUnrolling(Handle, c_int);
    fn LLVMPassBuilderOptionsSetSLPVectorization(Handle, c_int);
    fn LLVMDisposePassBuilderOptions(Handle);
    fn LLVMRunPasses(Handle, Text, Handle, Handle) -> Handle;
    fn LLVMTargetMachineEmitToFile(Handle, Handle, Text, c_int, *mut Message) -> c_int;
}

impl Llvm {
    /// Loads the library that `FERROTRAN_LLVM` names, or else one that was installed with the
    /// compiler, the Rust toolchain's or the system's.
    pub fn load(host: &'static Host) -> Result<Llvm, Error> {
        let llvm = match std::env::var_os("FERROTRAN_LLVM") {
            Some(path) => Llvm::open_recent(Path::new(&path), host)
                .map_err(|reason| Error::Load(format!("FERROTRAN_LLVM: {reason}")))?,
            None => candidates().find_map(|path| Llvm::open_recent(&path, host).ok()).ok_or_else(
                || {
                    Error::Load(format!(
                        "neither a Rust toolchain nor the system has libLLVM {OLDEST_VERSION} or \
                     later; install it, or set FERROTRAN_LLVM to the library's path"
                    ))
                },
            )?,
        };
        for initialise in &llvm.initialisers {
            // SAFETY: these take nothing and may be called more than once.
            unsafe { initialise() };
        }
        Ok(llvm)
    }

    fn open_recent(path: &Path, host: &'static Host) -> Result<Llvm, String> {
        let llvm = Llvm::open(path, host).map_err(|error| error.to_string())?;
        match llvm.version() {
            [major, ..] if major < OLDEST_VERSION => {
                Err(format!("version {major} is older than {OLDEST_VERSION}"))
            }
            _ => Ok(llvm),
        }
    }

    pub fn version(&self) -> [c_uint; 3] {
        let [mut major, mut minor, mut patch] = [0; 3];
        // SAFETY: the pointers are to live integers.
        unsafe { (self.LLVMGetVersion)(&raw mut major, &raw mut minor, &raw mut patch) };
        [major, minor, patch]
    }

    /// The processor that the compiler is running on.
    pub fn native_processor(&self) -> Processor {
        // SAFETY: both calls return a message that we own.
        let (name, features) = unsafe {
            (self.take((self.LLVMGetHostCPUName)()), self.take((self.LLVMGetHostCPUFeatures)()))
        };
        let features = features.split_terminator(',').map(String::from).collect();
        Processor { host: self.host, name, features, tune: None }
    }

    /// # Safety
    /// `message` comes from LLVM and is not used again.
    pub(crate) unsafe fn take(&self, message: Message) -> String {
        // SAFETY: LLVM's messages end in NUL.
        unsafe {
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.LLVMDisposeMessage)(message);
            text
        }
    }
}

/// In order: the archive's library, that of the toolchain that built the compiler, those of rustup's
/// toolchains, and the system's. Within each group the newest comes first.
///
/// Folders are searched at run time, since updating a toolchain renames its library.
fn candidates() -> impl Iterator<Item = PathBuf> {
    let prefix =
        std::env::current_exe().ok().and_then(|it| Some(it.parent()?.parent()?.to_owned()));
    let rustup = std::env::var_os("RUSTUP_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".rustup")));
    let toolchains = rustup.into_iter().flat_map(|home| entries(home.join("toolchains")));
    let groups = [
        Vec::from_iter(prefix.map(|prefix| prefix.join("lib/ferrotran"))),
        vec![Path::new(env!("RUST_SYSROOT")).join("lib")],
        toolchains.map(|root| root.join("lib")).collect(),
    ];
    let system = (OLDEST_VERSION..=NEWEST_VERSION)
        .rev()
        .flat_map(|major| [format!("libLLVM.so.{major}.1"), format!("libLLVM-{major}.so")]);
    groups.into_iter().flat_map(libraries_in).chain(system.map(PathBuf::from))
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Those of stable toolchains before any other, then the newest first, and then by path.
fn libraries_in(folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let ranked = folders.into_iter().flat_map(entries).filter_map(|path| {
        // As in `libLLVM.so.22.1-rust-1.95.0-stable`.
        let version = path.file_name()?.to_str()?.strip_prefix("libLLVM.so.")?;
        let numbers: Vec<u32> =
            version.split(['.', '-']).filter_map(|part| part.parse().ok()).collect();
        Some((Reverse((version.ends_with("-stable"), numbers)), path))
    });
    BTreeSet::from_iter(ranked).into_iter().map(|(_, path)| path).collect()
}

#[cfg(test)]
mod tests {
    use super::libraries_in;

    #[test]
    fn libraries_are_ranked_by_name() {
        let best_first = [
            "libLLVM.so.22.1-rust-1.100.0-stable",
            "libLLVM.so.22.1-rust-1.95.0-stable",
            "libLLVM.so.19.1-rust-1.82.0-stable",
            "libLLVM.so.23.1-rust-1.101.0-nightly",
        ];
        let root = tempfile::tempdir().unwrap();
        let folders = ["c", "a", "d", "b"].map(|name| root.path().join(name));
        let paths: Vec<_> =
            folders.iter().zip(best_first).map(|(at, name)| at.join(name)).collect();
        for (folder, path) in folders.iter().zip(&paths) {
            std::fs::create_dir(folder).unwrap();
            std::fs::write(path, "").unwrap();
            std::fs::write(folder.join("librustc_driver.so"), "").unwrap();
        }
        assert_eq!(libraries_in(folders.into_iter().rev().collect()), paths);
    }
}
