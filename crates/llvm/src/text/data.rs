//! Globals. LLVM's constants cannot say "repeat", so long repeats are left to its assembler.

use super::Unit;
use super::spelling::Quoted;
use crate::CodeModel;
use crate::parts::Presence;
use ferrotran_ir::{Address, Global, Linkage, Repeat, Run, Symbol};

/// The most bytes of a repeat that are written out in full.
const EXPANSION_LIMIT: u64 = 1 << 14;

/// Data without repeats.
enum Piece<'a> {
    Zeros(u64),
    Bytes(Vec<u8>),
    Address(&'a Address),
}

/// As in the medium code model of x86-64.
const LARGEST_NEAR: u64 = 1 << 16;

fn is_zero(run: &Run) -> bool {
    match run {
        Run::Zeros(_) => true,
        Run::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
        Run::Repeat(repeat) => repeat.count == 0 || repeat.runs.iter().all(is_zero),
        Run::Address(_) => false,
    }
}

fn is_long_repeat(run: &Run) -> bool {
    matches!(run, Run::Repeat(_)) && run.size() > EXPANSION_LIMIT && !is_zero(run)
}

fn expand<'a>(runs: &'a [Run], pieces: &mut Vec<Piece<'a>>) {
    fn append(pieces: &mut Vec<Piece>, bytes: &[u8]) {
        match pieces.last_mut() {
            Some(Piece::Bytes(last)) => last.extend(bytes),
            _ => pieces.push(Piece::Bytes(bytes.into())),
        }
    }
    const PADDING: [u8; 64] = [0; 64];
    for run in runs {
        match run {
            _ if is_zero(run) => match PADDING.get(..run.size() as usize) {
                Some(padding) => append(pieces, padding),
                None => pieces.push(Piece::Zeros(run.size())),
            },
            Run::Bytes(bytes) => append(pieces, bytes),
            Run::Repeat(repeat) => (0..repeat.count).for_each(|_| expand(&repeat.runs, pieces)),
            Run::Address(address) => pieces.push(Piece::Address(address)),
            Run::Zeros(_) => unreachable!("zeros are handled first"),
        }
    }
}

impl Unit<'_> {
    pub(super) fn global(&mut self, symbol: &Symbol, global: &Global) {
        let mut linkage = self.linkage(symbol, global.linkage);
        let bytes = format!("[{} x i8]", global.size);
        let rest = global.size - global.initial.iter().map(Run::size).sum::<u64>();
        let contents = if global.linkage == Linkage::Imported {
            bytes
        } else if global.initial.iter().all(is_zero) {
            if global.linkage == Linkage::Common && global.thread_local {
                // LLVM cannot write a thread-local common symbol.
                linkage = "weak ";
            }
            bytes + " zeroinitializer"
        } else if global.initial.iter().any(is_long_repeat) && !self.on_device() {
            self.assemble(symbol, global, rest);
            linkage =
                if global.linkage == Linkage::Internal { "external hidden " } else { "external " };
            bytes
        } else {
            self.structure(&global.initial, rest)
        };
        let (name, kind, align) =
            (self.name(symbol), kind_of(global, self.options.code_model), global.align.max(1));
        let debug = self.debug.as_ref().map(|it| it.global_suffix(symbol)).unwrap_or_default();
        let mut section = String::new();
        if !global.section.is_empty() && self.presence(symbol) == Presence::Defined {
            section = format!(", section \"{}\"", global.section);
            if !global.read_only {
                self.kept.insert(name.clone());
            }
        }
        // The linker puts this section last, so that the libraries' code still reaches their data.
        let is_far = self.options.code_model == CodeModel::Absolute && global.size > LARGEST_NEAR;
        let far = if is_far { r#" "bss-section"=".lbss""# } else { "" };
        put!(self.text, "{name} = {linkage}{kind} {contents}{section}, align {align}{debug}{far}");
    }

    /// The type and value of a packed structure.
    fn structure(&mut self, runs: &[Run], trailing_zeros: u64) -> String {
        let mut pieces = Vec::new();
        expand(runs, &mut pieces);
        pieces.extend((trailing_zeros > 0).then_some(Piece::Zeros(trailing_zeros)));
        let (mut types, mut fields) = (Vec::new(), Vec::new());
        for piece in pieces {
            let (ty, value) = match piece {
                Piece::Zeros(size) => (format!("[{size} x i8]"), "zeroinitializer".into()),
                Piece::Bytes(bytes) => {
                    (format!("[{} x i8]", bytes.len()), format!("c{}", Quoted(&bytes)))
                }
                Piece::Address(Address { symbol, offset }) => {
                    let name = self.mention(symbol);
                    ("ptr".into(), format!("getelementptr (i8, ptr {name}, i64 {offset})"))
                }
            };
            fields.push(format!("{ty} {value}"));
            types.push(ty);
        }
        match &fields[..] {
            [only] => only.clone(),
            _ => format!("<{{ {} }}> <{{ {} }}>", types.join(", "), fields.join(", ")),
        }
    }

    /// Defines the global in module-level assembly.
    fn assemble(&mut self, symbol: &Symbol, global: &Global, trailing_zeros: u64) {
        let name = assembly_string(self.linked_name(symbol).as_bytes());
        let section = match global {
            Global { thread_local: true, .. } => ".tdata,\"awT\"",
            Global { read_only: true, .. } => ".data.rel.ro,\"aw\"",
            _ => ".data,\"aw\"",
        };
        self.directive(&format!(".pushsection {section},@progbits"));
        if self.is_shared_by_parts(symbol) {
            self.directive(&format!(".hidden {name}"));
        }
        if global.linkage != Linkage::Internal || self.is_shared_by_parts(symbol) {
            self.directive(&format!(".globl {name}"));
        }
        self.directive(&format!(".type {name},@object"));
        self.directive(&format!(".size {name},{}", global.size));
        self.directive(&format!(".balign {}", global.align.max(1)));
        self.directive(&format!("{name}:"));
        self.assemble_runs(&global.initial);
        self.directive(&format!(".zero {trailing_zeros}"));
        self.directive(".popsection");
    }

    fn assemble_runs(&mut self, runs: &[Run]) {
        for group in runs.chunk_by(|a, b| !is_long_repeat(a) && !is_long_repeat(b)) {
            match group {
                [run @ Run::Repeat(repeat)] if is_long_repeat(run) => self.assemble_repeat(repeat),
                _ => self.assemble_copies(group, 1),
            }
        }
    }

    fn assemble_repeat(&mut self, Repeat { count, runs }: &Repeat) {
        let size: u64 = runs.iter().map(Run::size).sum();
        if size > EXPANSION_LIMIT {
            self.directive(&format!(".rept {count}"));
            self.assemble_runs(runs);
            return self.directive(".endr");
        }
        let mut pieces = Vec::new();
        expand(runs, &mut pieces);
        if let [Piece::Bytes(bytes)] = &pieces[..]
            && let Some(fill) = fill_directive(bytes, *count)
        {
            return self.directive(&fill);
        }
        // The assembler parses each round anew, so a round holds many copies.
        let batch = (1024 / size).max(1);
        self.directive(&format!(".rept {}", count / batch));
        self.assemble_copies(runs, batch);
        self.directive(".endr");
        self.assemble_copies(runs, count % batch);
    }

    fn assemble_copies(&mut self, runs: &[Run], copies: u64) {
        let mut pieces = Vec::new();
        (0..copies).for_each(|_| expand(runs, &mut pieces));
        for piece in pieces {
            let directive = match piece {
                Piece::Zeros(size) => format!(".zero {size}"),
                Piece::Bytes(bytes) => format!(".ascii {}", assembly_string(&bytes)),
                Piece::Address(Address { symbol, offset }) => {
                    let name = self.mention(symbol);
                    self.kept.insert(name);
                    let name = assembly_string(self.linked_name(symbol).as_bytes());
                    format!(".quad {name}{offset:+}")
                }
            };
            self.directive(&directive);
        }
    }

    fn directive(&mut self, line: &str) {
        self.text += &directive(line);
    }
}

pub fn kind_of(global: &Global, model: CodeModel) -> String {
    let thread = match (global.thread_local, model) {
        (false, _) => "",
        // LLVM has no other way there, and such code is never in a shared library.
        (true, CodeModel::Absolute) => "thread_local(localexec) ",
        (true, _) => "thread_local ",
    };
    format!("{thread}{}", if global.read_only { "constant" } else { "global" })
}

/// The lines that give an object a section of text, which takes no memory at run time.
pub fn note(section: &str, contents: &str) -> String {
    let lines = [
        format!(".pushsection {section},\"\",@progbits"),
        format!(".ascii {}", assembly_string(contents.as_bytes())),
        ".popsection".into(),
    ];
    lines.iter().map(|line| directive(line)).collect()
}

fn directive(line: &str) -> String {
    format!("module asm {}\n", Quoted(line.as_bytes()))
}

/// One directive for `count` copies of `bytes`, if their period is short enough.
fn fill_directive(bytes: &[u8], count: u64) -> Option<String> {
    let repeats_every =
        |&size: &usize| bytes.chunks(size).all(|chunk| chunk == &bytes[..chunk.len()]);
    let sizes = [4, 8, 2, 1].into_iter();
    let size = sizes.filter(|&size| bytes.len().is_multiple_of(size)).find(repeats_every)?;
    let count = count * (bytes.len() / size) as u64;
    let value = bytes[..size].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
    if size == 1 {
        Some(format!(".zero {count},{value}"))
    } else if u32::try_from(value).is_ok() {
        Some(format!(".fill {count},{size},{value}"))
    } else {
        // `.fill` takes only 32 bits, but most 64-bit patterns can be written as a double.
        let double = f64::from_bits(value);
        double.is_finite().then(|| format!(".dcb.d {count},{double:.17e}"))
    }
}

fn assembly_string(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}
