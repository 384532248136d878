//! NVIDIA's assembler, which makes the machine code that `-gpu=` asks for.

use crate::compile::Compiler;
use crate::failure::{Failure, Result};
use ferrotran_abi::target::gpu::processor_name;
use std::io::ErrorKind;
use std::process::Command;

const PROGRAM: &str = "ptxas";
/// The GPU that `-gpu=ptxinfo` reports on if none is named.
const REPORTED_CAPABILITY: u64 = 90;

impl Compiler<'_> {
    /// For each compute capability that is asked for, its number and its code. There is none
    /// without the assembler, as the PTX serves all the same.
    pub fn machine_code(&self, ptx: &str) -> Result<Vec<(u64, Vec<u8>)>> {
        let mut pieces = Vec::new();
        let request = &self.invocation.nvfortran;
        let mut capabilities = self.invocation.gpu_capabilities.clone();
        if request.shows_assembler_report && capabilities.is_empty() {
            capabilities.insert(REPORTED_CAPABILITY);
        }
        for capability in capabilities {
            let input = self.scratch.write("kernels.ptx", ptx)?;
            let output = self.scratch.fresh("kernels.cubin");
            let mut command = Command::new(PROGRAM);
            command
                .arg(format!("-arch={}", processor_name(capability)))
                .arg("--suppress-stack-size-warning");
            if request.shows_assembler_report {
                command.arg("--verbose");
            }
            command.args(request.max_registers.map(|count| format!("--maxrregcount={count}")));
            command.arg(&input).arg("-o").arg(&output);
            if self.invocation.verbose {
                eprintln!("{command:?}");
            }
            match command.status() {
                Ok(status) if status.success() => {}
                Ok(_) => {
                    let why = format!("`{PROGRAM}` cannot make code for `-gpu=cc{capability}`");
                    return Err(Failure::User(why));
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    if !self.invocation.warnings.are_silenced {
                        eprintln!(
                            "ferrotran: warning: `-gpu=cc{capability}` needs `{PROGRAM}` on the \
                             PATH; without it, the driver compiles the kernels as the program runs"
                        );
                    }
                    break;
                }
                Err(error) => return Err(Failure::io("run", PROGRAM.as_ref())(error)),
            }
            pieces
                .push((capability, std::fs::read(&output).map_err(Failure::io("read", &output))?));
        }
        Ok(pieces)
    }
}
