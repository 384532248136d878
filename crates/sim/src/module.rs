//! Loads a PTX file: gives its variables memory and decodes its kernels.

use std::collections::HashMap;

use crate::decode::{self, Symbol, Symbols};
use crate::memory::FUNCTION_WINDOW;
use crate::memory::limits::resident_blocks;
use crate::program::Program;
use crate::syntax::{self, File, Initial, Space, Variable};
use crate::{Error, Grid, Memory, Statistics, execute};

/// A loaded PTX file. It belongs to the [`Memory`] that it was loaded into.
pub struct Module {
    kernels: HashMap<String, Program>,
}

impl Module {
    /// Fails on anything that a kernel could reach and the simulator could not execute.
    pub fn load(text: &str, memory: &mut Memory) -> Result<Self, Error> {
        let file = syntax::parse(text)?;
        let symbols = declare(&file, memory)?;
        for variable in file.variables.iter().filter(|variable| !variable.is_extern) {
            if let Symbol::Global(address) = symbols[variable.name] {
                initialise(variable, memory.bytes(address, variable.bytes as usize)?, &symbols)?;
            }
        }
        let mut kernels = HashMap::new();
        for (index, function) in file.functions.iter().enumerate() {
            if function.is_kernel {
                kernels.insert(function.name.to_owned(), decode::kernel(&file, &symbols, index)?);
            }
        }
        Ok(Self { kernels })
    }

    /// Runs a kernel to its end. `arguments` holds its parameters, each at its alignment.
    pub fn launch(
        &self,
        kernel: &str,
        grid: Grid,
        arguments: &[u8],
        memory: &mut Memory,
    ) -> Result<Statistics, Error> {
        execute::launch(self.kernel(kernel)?, grid, arguments, memory)
    }

    /// The most threads that a block of a kernel may have.
    pub fn thread_limit(&self, kernel: &str) -> Result<u64, Error> {
        self.kernel(kernel).map(Program::thread_limit)
    }

    /// How many blocks of a kernel one multiprocessor holds at once.
    pub fn occupancy(&self, kernel: &str, threads: u64, shared_bytes: u64) -> Result<u64, Error> {
        let own = self.kernel(kernel)?.dynamic_shared() as u64;
        Ok(resident_blocks(threads, own.saturating_add(shared_bytes)))
    }

    pub(crate) fn kernel(&self, name: &str) -> Result<&Program, Error> {
        self.kernels
            .get(name)
            .ok_or_else(|| Error::Request(format!("the PTX has no kernel '{name}'")))
    }
}

fn declare<'a>(file: &'a File<'a>, memory: &mut Memory) -> Result<Symbols<'a>, Error> {
    let mut symbols = Symbols::new();
    let mut define = |name, line, symbol| match symbols.insert(name, symbol) {
        Some(_) => Err(Error::ptx(line, format!("'{name}' is defined twice"))),
        None => Ok(()),
    };
    for (index, function) in file.functions.iter().enumerate() {
        define(function.name, function.line, Symbol::Function(index))?;
    }
    for variable in &file.variables {
        let symbol = match variable.space {
            Space::Shared => Symbol::Shared(variable),
            // Nothing is linked in, so using it is an error unless a definition follows.
            _ if variable.is_extern => continue,
            _ => Symbol::Global(memory.allocate_zeroed(variable.bytes, variable.name)?),
        };
        define(variable.name, variable.line, symbol)?;
    }
    Ok(symbols)
}

fn initialise(
    variable: &Variable<'_>,
    bytes: &mut [u8],
    symbols: &Symbols<'_>,
) -> Result<(), Error> {
    let size = variable.ty.bytes() as usize;
    for (initial, element) in variable.initial.iter().zip(bytes.chunks_exact_mut(size)) {
        let bits = match *initial {
            Initial::Literal(literal) => literal
                .bits(variable.ty)
                .ok_or_else(|| Error::ptx(variable.line, "an initial value has the wrong type"))?,
            Initial::Address { name, offset, mask } => {
                let address = match symbols.get(name) {
                    Some(&Symbol::Global(address)) => address,
                    Some(&Symbol::Function(index)) => FUNCTION_WINDOW + index as u64,
                    _ => return Err(Error::ptx(variable.line, format!("'{name}' is not defined"))),
                };
                (address.wrapping_add_signed(offset) & mask) >> mask.trailing_zeros()
            }
        };
        element.copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    Ok(())
}
