//! Constants in global memory.

use crate::spelling::name;
use ferrotran_ir::{Global, Module, Run, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn define(text: &mut String, module: &Module) {
    let mut done = FxHashSet::default();
    for symbol in module.globals.keys() {
        define_after_its_targets(text, module, symbol, &mut done);
    }
}

fn define_after_its_targets(
    text: &mut String,
    module: &Module,
    symbol: &Symbol,
    done: &mut FxHashSet<Symbol>,
) {
    if done.insert(symbol.clone()) {
        let global = &module.globals[symbol];
        global.symbols().iter().for_each(|it| define_after_its_targets(text, module, it, done));
        define_one(text, module, symbol, global);
    }
}

/// Only a whole word can hold an address, so all data is written as words.
fn define_one(text: &mut String, module: &Module, symbol: &Symbol, global: &Global) {
    let mut image = Image::default();
    image.append(module, &global.initial);
    image.bytes.resize(image.bytes.len().next_multiple_of(8), 0);
    let word = |(index, bytes): (usize, &[u8; 8])| match image.addresses.get(&index) {
        Some(address) => address.clone(),
        None => format!("{:#x}", u64::from_le_bytes(*bytes)),
    };
    let mut words: Vec<String> = image.bytes.as_chunks().0.iter().enumerate().map(word).collect();
    while words.pop_if(|word| word == "0x0").is_some() {}
    let initial =
        if words.is_empty() { String::new() } else { format!(" = {{{}}}", words.join(", ")) };
    let (align, count) = (global.align.max(8), global.size.div_ceil(8).max(1));
    put!(text, ".global .align {align} .u64 {}[{count}]{initial};", name(module, symbol));
}

#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    /// By the number of the word.
    addresses: FxHashMap<usize, String>,
}

impl Image {
    fn append(&mut self, module: &Module, runs: &[Run]) {
        for run in runs {
            match run {
                Run::Zeros(size) => self.bytes.resize(self.bytes.len() + *size as usize, 0),
                Run::Bytes(bytes) => self.bytes.extend(bytes),
                Run::Repeat(repeat) => {
                    (0..repeat.count).for_each(|_| self.append(module, &repeat.runs))
                }
                Run::Address(address) => {
                    let text =
                        format!("generic({})+{}", name(module, &address.symbol), address.offset);
                    self.addresses.insert(self.bytes.len() / 8, text);
                    self.bytes.extend([0; 8]);
                }
            }
        }
    }
}
