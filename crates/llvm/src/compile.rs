//! Running LLVM on the text: parse, verify, optimise, emit.

use crate::library::{Handle, Llvm, Message};
use crate::loop_reports::{self, LoopReport};
use crate::{CodeModel, Coverage, Error, Options, Target};
use ferrotran_abi::target::gpu::{GPU, processor_name};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Once;

// Values of llvm-c's enumerations.
const SEVERITY_ERROR: c_int = 0;
const SEVERITY_REMARK: c_int = 2;
const VERIFIER_RETURNS_STATUS: c_int = 2;
const RELOCATION_STATIC: c_int = 1;
const RELOCATION_PIC: c_int = 2;

const TUNING: [&str; 2] = [
    // A test of overlap that covers a whole outer loop fails for two columns of one array.
    "-hoist-runtime-checks=false",
    // The terms of a sum can be computed in vectors, and still be added in their order.
    "-force-ordered-reductions",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// For the device, this is PTX.
    Assembly,
    Object,
    /// LLVM IR again, after optimisation.
    Optimised,
}

/// A handle with the function that frees it.
struct Owned(Handle, unsafe extern "C" fn(Handle));

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: each handle is wrapped once, with its own disposer.
        unsafe { (self.1)(self.0) }
    }
}

/// Collects LLVM's errors and remarks. Its warnings speak of code that the user never wrote.
struct Listener<'a> {
    llvm: &'a Llvm,
    errors: RefCell<Vec<String>>,
    /// If they are wanted.
    remarks: Option<RefCell<Vec<String>>>,
}

extern "C" fn listen(diagnostic: Handle, listener: *mut c_void) {
    // SAFETY: `compile` registers a listener that outlives the context.
    unsafe {
        let Listener { llvm, errors, remarks } = &*listener.cast::<Listener>();
        let list = match ((llvm.LLVMGetDiagInfoSeverity)(diagnostic), remarks) {
            (SEVERITY_ERROR, _) => errors,
            (SEVERITY_REMARK, Some(remarks)) => remarks,
            _ => return,
        };
        list.borrow_mut().push(llvm.take((llvm.LLVMGetDiagInfoDescription)(diagnostic)));
    }
}

fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).expect("paths and options hold no NUL")
}

impl Llvm {
    /// Compiles what [`crate::translate`] gave, for one file or several, into the file at `path`.
    pub fn compile(
        &self,
        texts: &[&str],
        options: &Options,
        output: Output,
        path: &Path,
    ) -> Result<Vec<LoopReport>, Error> {
        let remarks = options.reports_loops.then(RefCell::default);
        let listener = Listener { llvm: self, errors: RefCell::default(), remarks };
        static CONFIGURED: Once = Once::new();
        CONFIGURED.call_once(|| self.configure(options));
        let machine = self.machine(options)?;
        let path = c_string(path.as_os_str().as_encoded_bytes());
        // SAFETY: every handle is live where it is used. The context owns the modules, and
        // joining one to another consumes it.
        unsafe {
            let context = Owned((self.LLVMContextCreate)(), self.LLVMContextDispose);
            let address = (&raw const listener).cast_mut().cast();
            (self.LLVMContextSetDiagnosticHandler)(context.0, listen, address);
            let module = self.parse(&context, texts[0])?;
            for text in &texts[1..] {
                if (self.LLVMLinkModules2)(module, self.parse(&context, text)?) != 0 {
                    return Err(Error::Rejected(listener.errors.take().concat()));
                }
            }
            let layout =
                Owned((self.LLVMCreateTargetDataLayout)(machine.0), self.LLVMDisposeTargetData);
            (self.LLVMSetModuleDataLayout)(module, layout.0);
            if options.verify {
                self.check(|why| (self.LLVMVerifyModule)(module, VERIFIER_RETURNS_STATUS, why))
                    .map_err(Error::Rejected)?;
            }
            self.optimise(module, &machine, options)?;
            self.check(|why| match output {
                Output::Optimised => (self.LLVMPrintModuleToFile)(module, path.as_ptr(), why),
                _ => {
                    let kind = c_int::from(output == Output::Object);
                    (self.LLVMTargetMachineEmitToFile)(machine.0, module, path.as_ptr(), kind, why)
                }
            })
            .map_err(Error::Output)?;
        }
        match listener.errors.take().into_iter().next() {
            Some(why) => Err(Error::Rejected(why)),
            None => Ok(loop_reports::from_remarks(&listener.remarks.unwrap_or_default().take())),
        }
    }

    fn parse(&self, context: &Owned, text: &str) -> Result<Handle, Error> {
        let mut module = null_mut();
        // SAFETY: the context is live, and the parser consumes the buffer.
        unsafe {
            let buffer = (self.LLVMCreateMemoryBufferWithMemoryRangeCopy)(
                text.as_ptr().cast(),
                text.len(),
                c"generated".as_ptr(),
            );
            self.check(|why| (self.LLVMParseIRInContext)(context.0, buffer, &raw mut module, why))
                .map_err(Error::Rejected)?;
        }
        Ok(module)
    }

    /// LLVM's C interface can set these only as a command line, and once in a process.
    fn configure(&self, options: &Options) {
        let coverage = options.coverage.iter().flat_map(Coverage::settings);
        let reports = loop_reports::SETTINGS.into_iter().filter(|_| options.reports_loops);
        let settings = coverage.chain(reports.chain(TUNING).map(String::from));
        let command = std::iter::once(String::from("ferrotran")).chain(settings);
        let words: Vec<CString> = command.map(c_string).collect();
        let addresses: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
        let count = addresses.len() as c_int;
        // SAFETY: the words outlive the call, which copies what it keeps.
        unsafe { (self.LLVMParseCommandLineOptions)(count, addresses.as_ptr(), c"".as_ptr()) };
    }

    fn machine(&self, options: &Options) -> Result<Owned, Error> {
        let gpu = processor_name(GPU.capability_number().into());
        let [major, minor] = GPU.ptx_version;
        let (triple, processor, features) = match &options.target {
            Target::Host(processor) => {
                (processor.host.triple, processor.name.as_str(), processor.feature_list())
            }
            Target::Device => (GPU.triple, gpu.as_str(), format!("+ptx{major}{minor}")),
        };
        let [triple, processor, features] = [triple, processor, &features].map(c_string);
        let code_model = match options.code_model {
            CodeModel::Small => 3,
            CodeModel::Medium => 5,
            CodeModel::Large | CodeModel::Absolute => 6,
        };
        let is_absolute = options.code_model == CodeModel::Absolute;
        let mut target = null_mut();
        // SAFETY: the strings outlive the calls, which copy them.
        unsafe {
            self.check(|why| (self.LLVMGetTargetFromTriple)(triple.as_ptr(), &raw mut target, why))
                .map_err(Error::Load)?;
            let machine = (self.LLVMCreateTargetMachine)(
                target,
                triple.as_ptr(),
                processor.as_ptr(),
                features.as_ptr(),
                options.level.into(),
                if is_absolute { RELOCATION_STATIC } else { RELOCATION_PIC },
                code_model,
            );
            Ok(Owned(machine, self.LLVMDisposeTargetMachine))
        }
    }

    /// # Safety
    /// `module` is a live module.
    unsafe fn optimise(
        &self,
        module: Handle,
        machine: &Owned,
        options: &Options,
    ) -> Result<(), Error> {
        let level = options.level;
        let pipeline = c_string(crate::instrumentation::pipeline(options));
        // SAFETY: the handles are live, and an error is consumed by asking for its message.
        unsafe {
            let tuning =
                Owned((self.LLVMCreatePassBuilderOptions)(), self.LLVMDisposePassBuilderOptions);
            (self.LLVMPassBuilderOptionsSetLoopVectorization)(tuning.0, (level > 1).into());
            (self.LLVMPassBuilderOptionsSetLoopUnrolling)(tuning.0, (level > 1).into());
            (self.LLVMPassBuilderOptionsSetSLPVectorization)(tuning.0, (level > 1).into());
            let error = (self.LLVMRunPasses)(module, pipeline.as_ptr(), machine.0, tuning.0);
            if error.is_null() {
                return Ok(());
            }
            let message = (self.LLVMGetErrorMessage)(error);
            let why = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.LLVMDisposeErrorMessage)(message);
            Err(Error::Rejected(why))
        }
    }

    /// # Safety
    /// `call` returns non-zero on failure, and leaves null or a message of LLVM's in its argument.
    unsafe fn check(&self, call: impl FnOnce(*mut Message) -> c_int) -> Result<(), String> {
        let mut message = null_mut();
        let failed = call(&raw mut message) != 0;
        // SAFETY: by this function's contract.
        let message = (!message.is_null()).then(|| unsafe { self.take(message) });
        if failed { Err(message.unwrap_or_default()) } else { Ok(()) }
    }
}
