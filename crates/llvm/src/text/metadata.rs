//! Metadata nodes: module flags, alias scopes and loop hints.

use crate::Options;
use ferrotran_ir::LoopHints;
use rustc_hash::FxHashMap;

pub type Node = usize;

pub struct Metadata {
    nodes: Vec<String>,
    shared: FxHashMap<String, Node>,
    flags: Vec<Node>,
    pub compile_unit: Option<Node>,
}

impl Metadata {
    pub fn new(options: &Options) -> Metadata {
        let mut metadata = Metadata {
            nodes: Vec::new(),
            shared: FxHashMap::default(),
            flags: Vec::new(),
            compile_unit: None,
        };
        if matches!(options.target, crate::Target::Host(_)) {
            metadata.flag(8, "PIC Level", 2);
            if !options.shareable {
                metadata.flag(7, "PIE Level", 2);
            }
        }
        metadata
    }

    pub fn flag(&mut self, merging: u8, name: &str, value: u8) {
        let node = self.share(format!("!{{i32 {merging}, !\"{name}\", i32 {value}}}"));
        self.flags.push(node);
    }

    pub fn share(&mut self, text: String) -> Node {
        *self.shared.entry(text).or_insert_with_key(|text| {
            self.nodes.push(text.clone());
            self.nodes.len() - 1
        })
    }

    pub fn distinct(&mut self, text: String) -> Node {
        self.nodes.push(format!("distinct {text}"));
        self.nodes.len() - 1
    }

    /// A node that others can name before it is defined.
    pub fn reserve(&mut self) -> Node {
        self.nodes.push(String::new());
        self.nodes.len() - 1
    }

    pub fn define(&mut self, node: Node, text: String) {
        self.nodes[node] = text;
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = Node>) -> Node {
        self.share(list_text(items))
    }

    /// A list that starts with itself, as scopes, domains and loops do.
    pub fn identity(&mut self, rest: impl IntoIterator<Item = Node>) -> Node {
        self.distinct(list_text(std::iter::once(self.nodes.len()).chain(rest)))
    }

    /// `disjoint` is the group of the accesses that no two iterations share.
    pub fn loop_hints(
        &mut self,
        hints: LoopHints,
        disjoint: Option<Node>,
        place: Option<Node>,
    ) -> Node {
        let settings: &[(&str, &str)] = match hints {
            LoopHints { minor: true, .. } => &[
                ("vectorize.width", ", i32 1"),
                ("interleave.count", ", i32 1"),
                ("unroll.runtime.disable", ""),
            ],
            LoopHints { unrolled: true, .. } => &[("unroll.full", "")],
            // With any more lanes, LLVM would vectorise the last iterations as suits the processor.
            LoopHints { portable: true, .. } => &[
                ("vectorize.enable", ", i1 true"),
                ("vectorize.width", ", i32 8"),
                ("interleave.count", ", i32 1"),
            ],
            LoopHints { simd: true, .. } => &[("vectorize.enable", ", i1 true")],
            _ => &[],
        };
        let mut setting =
            |name: &str, value: &str| self.share(format!("!{{!\"llvm.loop.{name}\"{value}}}"));
        let mut nodes: Vec<Node> =
            settings.iter().map(|(name, value)| setting(name, value)).collect();
        nodes.extend(disjoint.map(|group| setting("parallel_accesses", &format!(", !{group}"))));
        self.identity(place.into_iter().chain(nodes))
    }

    pub fn write(&self, text: &mut String) {
        put!(text, "\n!llvm.module.flags = {}", list_text(self.flags.iter().copied()));
        if let Some(unit) = self.compile_unit {
            put!(text, "!llvm.dbg.cu = !{{!{unit}}}");
        }
        for (node, contents) in self.nodes.iter().enumerate() {
            put!(text, "!{node} = {contents}");
        }
    }
}

fn list_text(items: impl IntoIterator<Item = Node>) -> String {
    let items: Vec<String> = items.into_iter().map(|node| format!("!{node}")).collect();
    format!("!{{{}}}", items.join(", "))
}
