//! The modules that come with NVIDIA's compiler: those that we have, and what they and we lack.

use super::Stored;
use crate::prelude::*;

/// Each of our libraries' modules, with the start of the names of NVIDIA's routines in it.
const LIBRARIES: [(&str, &str); 6] = [
    ("cudafor", "cuda"),
    ("cublas", "cublas"),
    ("cublas_v2", "cublas"),
    ("cufft", "cufft"),
    ("curand", "curand"),
    ("nvtx", "nvtx"),
];
const OF_LANGUAGE: [&str; 2] = ["cudadevice", "cooperative_groups"];
const LACKING: &str = "cublas_device cublasmp cublasxt cufftxt curand_device cusolverdn cusolvermp \
    cusparse cusparseex cutensor cutensor_v2 cutensorex nccl nvlamath nvshmem openacc_cublas \
    openacc_curand wmma";

/// What to tell the user of a module that is not found, if it is one of NVIDIA's.
pub(super) fn help_for_missing(name: &str) -> Option<&'static str> {
    let help = "it comes with nvfortran; of NVIDIA's libraries, ferrotran has the modules cublas, \
        cublas_v2, cufft, curand and nvtx";
    LACKING.split_whitespace().any(|lacking| lacking == name).then_some(help)
}

impl Analyser<'_> {
    /// Many programs have their own module of such a name, which they must go on getting.
    pub(super) fn has_own_vendor_module(&self, name: &str) -> bool {
        let is_vendors = OF_LANGUAGE.contains(&name) || LIBRARIES.iter().any(|row| row.0 == name);
        let is_stored = || {
            let path = self.module_path(&format!("{name}.mod"));
            path.is_some_and(|path| Stored::read(&path, self.options.host).is_ok())
        };
        is_vendors && (self.home_of_module(name).is_some() || is_stored())
    }

    /// An undeclared procedure with the prefix of a library in use would be an undefined symbol.
    pub fn refuse_lacking_routine(&self, name: &ast::Name) -> Res<()> {
        let would_be_in = |&&(module, prefix): &&(&str, &str)| {
            let rest = name.text.strip_prefix(prefix);
            rest.is_some_and(|rest| rest.starts_with(char::is_alphabetic))
                && self.modules.by_name.get(&(module.into(), true)).is_some_and(|&module| {
                    !self.modules.names(module).any(|known| known == name.text)
                })
        };
        let Some((module, _)) = LIBRARIES.iter().find(would_be_in) else { return Ok(()) };
        let message = format!("ferrotran's module `{module}` has no routine `{}`", name.text);
        let help = "if it is the program's own, declare it EXTERNAL";
        Err(self.report(Diagnostic::error(name.span, message).with_help(help)))
    }
}
