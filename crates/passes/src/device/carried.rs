//! The device code that an object file carries, as IR text: routines that other files' kernels
//! may call, and kernels that call other files' routines and so get their PTX at link time.

use super::{
    PTX_SYMBOL, aligned_symbol, code_record, copies_symbol, environment_symbol, geometry_symbol,
};
use ferrotran_abi::launch::{ALIGNMENT, Code};
use ferrotran_ir::{Global, Linkage, Module, Symbol};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};

/// The section of the object file. The linker joins the texts, each of which ends in a NUL.
pub const SECTION: &str = ".ferrotran.device";
/// The format's number rises whenever the IR, or what device code expects of the runtime, changes.
const HEADER: &str = concat!("; ferrotran ", env!("CARGO_PKG_VERSION"), " format 5 device code ");

pub struct Carried {
    /// Sets this file's symbols apart from those of others.
    pub suffix: String,
    pub device: Module,
}

/// The text for an object file. `host` exports what the text refers to, and, if `kernels` are
/// carried, gets blank definitions that those made at link time override.
pub fn carry(host: &mut Module, device: &Module, kernels: bool) -> Option<String> {
    let mut device = device.clone();
    device.functions.retain(|_, function| kernels || !function.attributes.kernel);
    if !device.functions.values().any(|it| it.attributes.kernel || it.attributes.device) {
        return None;
    }
    let mut hasher = FxHasher::default();
    (device.to_string(), host.functions.keys().collect::<Vec<_>>()).hash(&mut hasher);
    let suffix = format!(".{:016x}", hasher.finish());

    let mut shared: Vec<Symbol> = Vec::new();
    for (symbol, global) in device.globals.iter().filter(|(_, it)| !it.read_only) {
        for symbol in [symbol.clone(), copies_symbol(symbol)] {
            if let (Linkage::Internal, Some(original)) =
                (global.linkage, host.globals.get_mut(&symbol))
            {
                original.linkage = Linkage::Exported;
                shared.push(symbol);
            }
        }
    }
    if kernels {
        let names = device.functions.iter().filter(|(_, it)| it.attributes.kernel);
        // What the host has put there serves its own threads.
        for symbol in names.clone().map(|(name, _)| geometry_symbol(name)) {
            if let Some(geometry) = host.globals.get_mut(&symbol) {
                (geometry.linkage, geometry.read_only) = (Linkage::Weak, false);
                shared.push(symbol);
            }
        }
        for symbol in names
            .flat_map(|(name, _)| [environment_symbol(name), aligned_symbol(name)])
            .chain([PTX_SYMBOL.into()])
        {
            let size = match &*symbol {
                PTX_SYMBOL => code_record(Code::default(), "", &[]).size,
                _ => 8,
            };
            let blank =
                Global { linkage: Linkage::Weak, size, align: ALIGNMENT, ..Global::default() };
            host.globals.insert(symbol.clone(), blank);
            shared.push(symbol);
        }
    }
    let functions = device.functions.iter().map(|(name, it)| (name, it.attributes.linkage));
    let globals = device.globals.iter().map(|(name, it)| (name, it.linkage));
    let private = functions.chain(globals).filter(|it| it.1 == Linkage::Internal).map(|it| it.0);
    let private = with_suffix(private, &suffix);
    host.rename(&with_suffix(shared.iter(), &suffix));
    device.rename(&private);
    Some(format!("{HEADER}{suffix}\n{device}\0"))
}

fn with_suffix<'a>(
    symbols: impl Iterator<Item = &'a Symbol>,
    suffix: &str,
) -> FxHashMap<Symbol, Symbol> {
    symbols.map(|symbol| (symbol.clone(), format!("{symbol}{suffix}").into())).collect()
}

/// Whether all the texts in a section were written by this version.
pub fn is_current(section: &[u8]) -> bool {
    section
        .split(|&byte| byte == 0)
        .all(|text| text.is_empty() || text.starts_with(HEADER.as_bytes()))
}

/// `None` if the section was written by another version, or is damaged.
pub fn read(section: &[u8]) -> Option<Vec<Carried>> {
    let parse = |text: &str| {
        let (suffix, code) = text.strip_prefix(HEADER)?.split_once('\n')?;
        let device = ferrotran_ir::parse(code).ok()?;
        Some(Carried { suffix: suffix.into(), device })
    };
    str::from_utf8(section).ok()?.split_terminator('\0').map(parse).collect()
}
