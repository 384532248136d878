//! Finding libLLVM, and the part of its C interface that we call.

use crate::{Error, Processor};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};

const OLDEST_VERSION: c_uint = 19;
/// How far to count when trying the system's versioned names.
const NEWEST_VERSION: c_uint = 32;

/// Any of LLVM's opaque references.
pub(crate) type Handle = *mut c_void;
pub(crate) type Message = *mut c_char;
type Text = *const c_char;

macro_rules! interface {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// The loaded library.
        #[allow(non_snake_case)]
        pub struct Llvm {
            pub path: PathBuf,
            $(pub(crate) $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Llvm {
            fn open(path: &Path) -> Result<Llvm, libloading::Error> {
                // SAFETY: libLLVM's initialisers only set up its own state. The types below are
                // those of llvm-c, and the library is never unloaded, so the pointers stay valid.
                unsafe {
                    let library = std::mem::ManuallyDrop::new(Library::new(path)?);
                    Ok(Llvm {
                        path: path.into(),
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                    })
                }
            }
        }
    };
}

interface! {
    fn LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    fn LLVMInitializeX86TargetInfo();
    fn LLVMInitializeX86Target();
    fn LLVMInitializeX86TargetMC();
    fn LLVMInitializeX86AsmPrinter();
    fn LLVMInitializeX86AsmParser();
    fn LLVMInitializeNVPTXTargetInfo();
    fn LLVMInitializeNVPTXTarget();
    fn LLVMInitializeNVPTXTargetMC();
    fn LLVMInitializeNVPTXAsmPrinter();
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
    pub fn load() -> Result<Llvm, Error> {
        let llvm = match std::env::var_os("FERROTRAN_LLVM") {
            Some(path) => Llvm::open_recent(Path::new(&path))
                .map_err(|reason| Error::Load(format!("FERROTRAN_LLVM: {reason}")))?,
            None => {
                candidates().find_map(|path| Llvm::open_recent(&path).ok()).ok_or_else(|| {
                    Error::Load(format!(
                        "neither a Rust toolchain nor the system has libLLVM {OLDEST_VERSION} or \
                     later; install it, or set FERROTRAN_LLVM to the library's path"
                    ))
                })?
            }
        };
        for initialise in [
            llvm.LLVMInitializeX86TargetInfo,
            llvm.LLVMInitializeX86Target,
            llvm.LLVMInitializeX86TargetMC,
            llvm.LLVMInitializeX86AsmPrinter,
            llvm.LLVMInitializeX86AsmParser,
            llvm.LLVMInitializeNVPTXTargetInfo,
            llvm.LLVMInitializeNVPTXTarget,
            llvm.LLVMInitializeNVPTXTargetMC,
            llvm.LLVMInitializeNVPTXAsmPrinter,
        ] {
            // SAFETY: these take nothing and may be called more than once.
            unsafe { initialise() };
        }
        Ok(llvm)
    }

    fn open_recent(path: &Path) -> Result<Llvm, String> {
        let llvm = Llvm::open(path).map_err(|error| error.to_string())?;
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
        Processor { name, features: features.split(',').map(String::from).collect(), tune: None }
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

/// Folders are searched at run time, since updating a toolchain renames its library.
fn candidates() -> impl Iterator<Item = PathBuf> {
    fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
    }
    let rustup = std::env::var_os("RUSTUP_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".rustup")));
    let others = rustup.into_iter().flat_map(|home| entries(home.join("toolchains")));
    let toolchains = std::iter::once(PathBuf::from(env!("RUST_SYSROOT"))).chain(others);
    let prefix =
        std::env::current_exe().ok().and_then(|it| Some(it.parent()?.parent()?.to_owned()));
    let own = prefix.map(|prefix| prefix.join("lib/ferrotran"));
    let folders = own.into_iter().chain(toolchains.map(|root| root.join("lib")));
    let bundled = folders.flat_map(entries).filter(|path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libLLVM.so."))
    });
    let system = (OLDEST_VERSION..=NEWEST_VERSION)
        .rev()
        .flat_map(|major| [format!("libLLVM.so.{major}.1"), format!("libLLVM-{major}.so")]);
    bundled.chain(system.map(PathBuf::from))
}
