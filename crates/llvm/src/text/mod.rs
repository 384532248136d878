//! Writing a module as LLVM's textual IR.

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
mod debug;
mod debug_types;
mod function;
mod math;
mod memory;
mod metadata;
mod pinning;
mod spelling;

use crate::parts::{Division, Part, Presence};
use crate::{Options, Target};
use call::Signature;
pub use data::note;
use ferrotran_abi::Routine;
use ferrotran_abi::target::{Host, InstructionSet};
use ferrotran_ir::{Function, Linkage, Module, Symbol};
use indexmap::{IndexMap, IndexSet};
use metadata::Metadata;
use spelling::{Name, Quoted};
use std::borrow::Cow;

/// The C functions that generated code calls and that LLVM may reason about. Any other external
/// name may be the user's own.
const BUILTINS: [&str; 6] = ["malloc", "calloc", "realloc", "aligned_alloc", "free", "memcmp"];

/// With these, LLVM knows that fresh memory is apart from all else, and drops it if it is unused.
const LIKE_MALLOC: &str = "nounwind willreturn allockind(\"alloc,uninitialized\") allocsize(0) \
    memory(inaccessiblemem: readwrite) \"alloc-family\"=\"malloc\"";

/// The text for a low-level module.
pub fn translate(module: &Module, options: &Options) -> String {
    translate_part(module, options, None)
}

/// One text for most modules, and several for a large one, whose objects are then to be joined.
pub fn translate_in_parts(module: &Module, options: &Options) -> Vec<String> {
    let Some(division) = &Division::of(module, options) else {
        return vec![translate(module, options)];
    };
    let text = |number| translate_part(module, options, Some(Part { division, number }));
    (0..division.count).map(text).collect()
}

fn translate_part(module: &Module, options: &Options, part: Option<Part>) -> String {
    let presence = |symbol: &str| part.map_or(Presence::Defined, |part| part.presence(symbol));
    let mut metadata = Metadata::new(options);
    let needs_lines = options.debug_folder.is_some() || options.reports_loops;
    let debug = (needs_lines && !module.files.is_empty())
        .then(|| debug::Debug::new(&mut metadata, module, options, presence));
    let mut unit = Unit {
        module,
        options,
        part,
        of_other_parts: IndexSet::new(),
        text: String::new(),
        externals: IndexMap::new(),
        declarations: IndexSet::new(),
        kept: IndexSet::new(),
        metadata,
        debug,
    };
    unit.header();
    if let Some((section, contents)) = &options.note
        && part.is_none_or(|part| part.number == 0)
    {
        unit.text += &note(section, contents);
    }
    let is_written = |symbol: &str| presence(symbol) != Presence::Declared;
    for (symbol, global) in module.globals.iter().filter(|(symbol, _)| is_written(symbol)) {
        unit.global(symbol, global);
    }
    for (symbol, function) in module.functions.iter().filter(|(symbol, _)| is_written(symbol)) {
        function::define(&mut unit, symbol, function);
    }
    unit.finish()
}

/// What the functions of one module share.
struct Unit<'a> {
    module: &'a Module,
    options: &'a Options,
    /// `None` if the text is of the whole module.
    part: Option<Part<'a>>,
    /// What the text names, and leaves to other parts.
    of_other_parts: IndexSet<Symbol>,
    text: String,
    /// The functions of other files, each with the signature of its first call.
    externals: IndexMap<Symbol, Option<Signature>>,
    /// Whole lines, for intrinsics and the like.
    declarations: IndexSet<String>,
    /// Names that must survive although no instruction uses them.
    kept: IndexSet<String>,
    metadata: Metadata,
    debug: Option<debug::Debug<'a>>,
}

impl Unit<'_> {
    fn on_device(&self) -> bool {
        matches!(self.options.target, Target::Device)
    }

    /// `None` for device code.
    fn host(&self) -> Option<&'static Host> {
        match &self.options.target {
            Target::Host(processor) => Some(processor.host),
            Target::Device => None,
        }
    }

    fn header(&mut self) {
        let source = self.module.files.first().map_or("", String::as_str);
        put!(self.text, "source_filename = {}", Quoted(source.as_bytes()));
        if let Some(host) = self.host() {
            put!(self.text, "target datalayout = \"{}\"", host.data_layout);
            put!(self.text, "target triple = \"{}\"\n", host.triple);
        } else {
            put!(self.text, "target triple = \"{}\"\n", ferrotran_abi::target::gpu::GPU.triple);
        }
    }

    /// The name of a symbol, which gets a declaration if the module lacks it.
    fn mention(&mut self, symbol: &Symbol) -> String {
        if !self.module.globals.contains_key(symbol) && !self.module.functions.contains_key(symbol)
        {
            self.externals.entry(symbol.clone()).or_default();
        } else if self.presence(symbol) == Presence::Declared {
            self.of_other_parts.insert(symbol.clone());
        }
        self.name(symbol)
    }

    fn name(&self, symbol: &str) -> String {
        Name(&self.linked_name(symbol)).to_string()
    }

    fn linked_name<'s>(&self, symbol: &'s str) -> Cow<'s, str> {
        self.part.map_or(symbol.into(), |part| part.linked_name(symbol))
    }

    fn presence(&self, symbol: &str) -> Presence {
        self.part.map_or(Presence::Defined, |part| part.presence(symbol))
    }

    fn is_shared_by_parts(&self, symbol: &str) -> bool {
        self.part.is_some_and(|part| part.shares(symbol))
    }

    fn is_weak(&self, symbol: &str) -> bool {
        self.options.weak_symbols.iter().any(|weak| weak == symbol)
    }

    fn linkage(&self, symbol: &str, linkage: Linkage) -> &'static str {
        match linkage {
            Linkage::Internal if self.presence(symbol) == Presence::Copied => {
                "available_externally hidden "
            }
            _ if self.presence(symbol) == Presence::Copied => "available_externally ",
            Linkage::Internal if self.is_shared_by_parts(symbol) => "hidden ",
            Linkage::Exported | Linkage::Common if self.is_weak(symbol) => "weak ",
            Linkage::Internal => "internal ",
            Linkage::Exported if self.options.shareable || self.on_device() => "",
            Linkage::Exported => "dso_local ",
            Linkage::Imported if self.is_weak(symbol) => "extern_weak ",
            Linkage::Imported => "external ",
            Linkage::Common => "common ",
            Linkage::Weak => "weak ",
        }
    }

    fn declare_what_other_parts_define(&mut self) {
        for symbol in std::mem::take(&mut self.of_other_parts) {
            let name = self.name(&symbol);
            let nearness = |linkage| match self.linkage(&symbol, linkage) {
                near @ ("hidden " | "dso_local ") => near,
                _ => "",
            };
            let line = if let Some(function) = self.module.functions.get(&symbol) {
                let lowered = Signature::of(function).lower(self.host());
                let (result, parameters) = (lowered.result(), lowered.parameter_types().join(", "));
                let near = nearness(function.attributes.linkage);
                format!("declare {near}{result} {name}({parameters}) nounwind nobuiltin")
            } else {
                let global = &self.module.globals[&symbol];
                let (near, kind) =
                    (nearness(global.linkage), data::kind_of(global, self.options.code_model));
                let (size, align) = (global.size, global.align.max(1));
                format!("{name} = external {near}{kind} [{size} x i8], align {align}")
            };
            put!(self.text, "{line}");
        }
    }

    /// ThreadSanitizer's pass calls these, but its library has them only since GCC 14.
    fn define_sanitized_copies(&mut self) {
        for (name, source) in [("memcpy", "ptr"), ("memmove", "ptr"), ("memset", "i32")] {
            let intercepted = self.mention(&name.into());
            let parameters = format!("ptr %to, {source} %from, i64 %bytes");
            put!(
                self.text,
                "define weak hidden ptr @__tsan_{name}({parameters}) disable_sanitizer_instrumentation {{\n  \
                 %end = call ptr {intercepted}({parameters}) nobuiltin\n  ret ptr %end\n}}"
            );
        }
    }

    fn finish(mut self) -> String {
        if self.options.instrumentation.sanitizes_threads {
            self.define_sanitized_copies();
        }
        put!(self.text, "");
        self.declare_what_other_parts_define();
        for (symbol, signature) in std::mem::take(&mut self.externals) {
            let lowered = signature.unwrap_or_default().lower(self.host());
            if *symbol == *Routine::Allocate.symbol() {
                put!(self.text, "declare noalias ptr {}(i64) {LIKE_MALLOC}", Name(&symbol));
                continue;
            }
            let builtin = if BUILTINS.contains(&&*symbol) { "" } else { " nobuiltin" };
            let (result, parameters) = (lowered.result(), lowered.parameter_types().join(", "));
            let weak = if self.is_weak(&symbol) { "extern_weak " } else { "" };
            put!(
                self.text,
                "declare {weak}{result} {}({parameters}) nounwind{builtin}",
                Name(&symbol)
            );
        }
        for declaration in &self.declarations {
            put!(self.text, "{declaration}");
        }
        if !self.kept.is_empty() {
            let list: Vec<String> = self.kept.iter().map(|name| format!("ptr {name}")).collect();
            put!(
                self.text,
                "@llvm.compiler.used = appending global [{} x ptr] [{}], section \"llvm.metadata\"",
                list.len(),
                list.join(", ")
            );
        }
        let constructors = self.module.functions.iter().filter(|it| it.1.attributes.constructor);
        let constructors = constructors.filter(|it| self.presence(it.0) == Presence::Defined);
        let entry = |name| format!("{{ i32, ptr, ptr }} {{ i32 65535, ptr {name}, ptr null }}");
        let list: Vec<String> = constructors.map(|(symbol, _)| entry(self.name(symbol))).collect();
        if !list.is_empty() {
            let (count, list) = (list.len(), list.join(", "));
            put!(
                self.text,
                "@llvm.global_ctors = appending global [{count} x {{ i32, ptr, ptr }}] [{list}]"
            );
        }
        let sets = self.instruction_sets().iter();
        for (group, set) in [None].into_iter().chain(sets.map(Some)).enumerate() {
            let attributes = self.function_attributes(set);
            put!(self.text, "\nattributes #{group} = {{ nounwind nobuiltin {attributes} }}");
        }
        if let (Some(coverage), Some(unit)) = (&self.options.coverage, self.metadata.compile_unit) {
            let [notes, counts] = [&coverage.notes, &coverage.counts]
                .map(|path| Quoted(path.as_os_str().as_encoded_bytes()));
            let files = self.metadata.share(format!("!{{!{notes}, !{counts}, !{unit}}}"));
            put!(self.text, "!llvm.gcov = !{{!{files}}}");
        }
        self.metadata.write(&mut self.text);
        self.text
    }

    fn instruction_sets(&self) -> &'static [InstructionSet] {
        self.host().and_then(|host| host.vector_versions.as_ref()).map_or(&[], |it| it.sets)
    }

    /// The position among the host's sets of instructions of the one that a function has.
    fn instruction_set(&self, function: &Function) -> Option<(usize, &'static InstructionSet)> {
        let mut sets = self.instruction_sets().iter().enumerate();
        sets.find(|(_, set)| set.name == function.attributes.instruction_set)
    }

    fn attribute_group(&self, function: &Function) -> usize {
        self.instruction_set(function).map_or(0, |(position, _)| position + 1)
    }

    fn function_attributes(&self, set: Option<&InstructionSet>) -> String {
        let Target::Host(processor) = &self.options.target else { return "convergent".into() };
        let mut text = format!("uwtable \"target-cpu\"={}", Quoted(processor.name.as_bytes()));
        let features = set.map_or_else(|| processor.feature_list(), |set| set.features.into());
        if !features.is_empty() {
            text += &format!(" \"target-features\"={}", Quoted(features.as_bytes()));
        }
        if let Some(tune) = &processor.tune {
            text += &format!(" \"tune-cpu\"={}", Quoted(tune.as_bytes()));
        }
        text + &self.options.instrumentation.function_attributes(self.options.level, processor.host)
    }
}
