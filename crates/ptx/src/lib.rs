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
mod transfer;
mod vectors;

use ferrotran_abi::target::gpu::{GPU, processor_name};
use ferrotran_ir::{Function, Gpu, Module, Symbol};
use spaces::Spaces;
use std::collections::BTreeMap;
use vectors::Vectors;

/// The driver of any later GPU compiles it.
fn header() -> String {
    let [major, minor] = GPU.ptx_version;
    let processor = processor_name(GPU.capability_number().into());
    format!(".version {major}.{minor}\n.target {processor}\n.address_size 64\n")
}

pub struct Ptx {
    pub text: String,
    pub aligned: Vec<AlignedEntry>,
}

/// A second entry for a kernel, with vector accesses that only aligned data allows.
pub struct AlignedEntry {
    pub kernel: Symbol,
    pub name: String,
    /// For each 8 bytes of the arguments, the low bits that must be 0.
    pub masks: Vec<u8>,
}

/// The text for a module that has passed the device pipeline.
pub fn translate(mut module: Module) -> Ptx {
    module.functions.values_mut().for_each(legalise::run);
    let (mut text, mut aligned) = (header(), Vec::new());
    call::declare(&mut text, &module);
    data::define(&mut text, &module);
    let mut ops = module.functions.values().flat_map(|function| function.ops.values());
    if ops.any(|op| op.kind == Gpu::DynamicShared.into()) {
        put!(text, ".extern .shared .align 16 .b8 {}[];", function::DYNAMIC_SHARED);
    }
    for (symbol, function) in &module.functions {
        let spaces = Spaces::infer(function);
        let find = |may_assume| Vectors::find(&module, function, &spaces, may_assume);
        function::define(&mut text, &module, symbol, function, find(false));
        let vectors = find(function.attributes.kernel);
        if !vectors.assumed.is_empty() {
            let (name, masks) = (format!("{symbol}_aligned"), masks(function, &vectors.assumed));
            function::define(&mut text, &module, &name.as_str().into(), function, vectors);
            aligned.push(AlignedEntry { kernel: symbol.clone(), name, masks });
        }
    }
    Ptx { text, aligned }
}

fn masks(kernel: &Function, assumed: &BTreeMap<usize, u64>) -> Vec<u8> {
    let (mut masks, mut end) = (Vec::new(), 0_u64);
    for (position, ty) in kernel.types(kernel.parameters(kernel.body)).into_iter().enumerate() {
        let offset = end.next_multiple_of(ty.size());
        if let Some(multiple) = assumed.get(&position) {
            masks.resize(offset as usize / 8, 0);
            masks.push(*multiple as u8 - 1);
        }
        end = offset + ty.size();
    }
    masks
}
