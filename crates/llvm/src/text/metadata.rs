//! Metadata nodes: module flags, line tables, alias scopes and loop hints.

use super::spelling::Quoted;
use crate::Options;
use ferrotran_ir::{Location, Module};
use rustc_hash::FxHashMap;

pub type Node = usize;

pub struct Metadata {
    nodes: Vec<String>,
    shared: FxHashMap<String, Node>,
    flags: Vec<Node>,
    lines: Option<LineTables>,
}

struct LineTables {
    unit: Node,
    files: Vec<Node>,
}

/// A function, as the line tables know it.
#[derive(Clone, Copy)]
pub struct Subprogram {
    pub node: Node,
    file: u32,
}

impl Metadata {
    pub fn new(module: &Module, options: &Options) -> Metadata {
        let mut metadata = Metadata {
            nodes: Vec::new(),
            shared: FxHashMap::default(),
            flags: Vec::new(),
            lines: None,
        };
        if matches!(options.target, crate::Target::Host(_)) {
            metadata.flag(8, "PIC Level", 2);
            if !options.shareable {
                metadata.flag(7, "PIE Level", 2);
            }
        }
        if let Some(folder) = options.line_tables.as_ref().filter(|_| !module.files.is_empty()) {
            metadata.flag(7, "Dwarf Version", 4);
            metadata.flag(2, "Debug Info Version", 3);
            let file = |path: &String| {
                let (path, folder) = (Quoted(path.as_bytes()), Quoted(folder.as_bytes()));
                metadata.share(format!("!DIFile(filename: {path}, directory: {folder})"))
            };
            let files: Vec<Node> = module.files.iter().map(file).collect();
            let unit = metadata.distinct(format!(
                "!DICompileUnit(language: DW_LANG_Fortran95, file: !{}, producer: \"ferrotran\", \
                 isOptimized: {}, emissionKind: FullDebug)",
                files[0],
                options.level > 0
            ));
            metadata.lines = Some(LineTables { unit, files });
        }
        metadata
    }

    fn flag(&mut self, merging: u8, name: &str, value: u8) {
        let node = self.share(format!("!{{i32 {merging}, !\"{name}\", i32 {value}}}"));
        self.flags.push(node);
    }

    fn share(&mut self, text: String) -> Node {
        *self.shared.entry(text).or_insert_with_key(|text| {
            self.nodes.push(text.clone());
            self.nodes.len() - 1
        })
    }

    fn distinct(&mut self, text: String) -> Node {
        self.nodes.push(format!("distinct {text}"));
        self.nodes.len() - 1
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = Node>) -> Node {
        self.share(list_text(items))
    }

    /// A list that starts with itself, as scopes, domains and loops do.
    pub fn identity(&mut self, rest: impl IntoIterator<Item = Node>) -> Node {
        self.distinct(list_text(std::iter::once(self.nodes.len()).chain(rest)))
    }

    pub fn loop_hints(&mut self, vectorise: bool) -> Node {
        let hints: &[&str] = match vectorise {
            true => &["vectorize.enable\", i1 true"],
            false => &[
                "vectorize.width\", i32 1",
                "interleave.count\", i32 1",
                "unroll.runtime.disable\"",
            ],
        };
        let hints: Vec<Node> =
            hints.iter().map(|hint| self.share(format!("!{{!\"llvm.loop.{hint}}}"))).collect();
        self.identity(hints)
    }

    pub fn subprogram(&mut self, name: &str, location: Location) -> Option<Subprogram> {
        let lines = self.lines.as_ref()?;
        let (unit, file, line) = (lines.unit, lines.files[location.file as usize], location.line);
        let node = self.distinct(format!(
            "!DISubprogram(name: {}, file: !{file}, line: {line}, scopeLine: {line}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !{unit})",
            Quoted(name.as_bytes())
        ));
        Some(Subprogram { node, file: location.file })
    }

    pub fn location(&mut self, within: Subprogram, location: Location) -> Node {
        let mut scope = within.node;
        if let Some(lines) = self.lines.as_ref().filter(|_| location.file != within.file) {
            let file = lines.files[location.file as usize];
            scope = self.share(format!(
                "!DILexicalBlockFile(scope: !{scope}, file: !{file}, discriminator: 0)"
            ));
        }
        let (line, column) = (location.line, u16::try_from(location.column).unwrap_or(0));
        self.share(format!("!DILocation(line: {line}, column: {column}, scope: !{scope})"))
    }

    pub fn write(&self, text: &mut String) {
        put!(text, "\n!llvm.module.flags = {}", list_text(self.flags.iter().copied()));
        if let Some(lines) = &self.lines {
            put!(text, "!llvm.dbg.cu = !{{!{}}}", lines.unit);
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
