//! Low-level IR to PTX text.
//!
//! The driver's assembler schedules, allocates registers and removes redundancy, so this crate
//! chooses instructions and address spaces, and little else. Every float instruction states its
//! rounding, which keeps the assembler from fusing any.

/// Appends a formatted line to a `String`, which cannot fail.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = writeln!($text, $($format)*);
    }};
}

mod arithmetic;
mod call;
mod data;
mod function;
mod legalise;
mod memory;
mod spaces;
mod spelling;

use ferrotran_ir::Module;

/// The oldest that has all we use; any later GPU's driver compiles it.
const HEADER: &str = ".version 7.3\n.target sm_70\n.address_size 64\n";

/// The text for a module that has passed the device pipeline.
pub fn translate(mut module: Module) -> String {
    module.functions.values_mut().for_each(legalise::run);
    let mut text = String::from(HEADER);
    call::declare(&mut text, &module);
    data::define(&mut text, &module);
    for (symbol, function) in &module.functions {
        function::define(&mut text, &module, symbol, function);
    }
    text
}
