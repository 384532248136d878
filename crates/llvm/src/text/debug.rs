//! DWARF: line tables, scopes and variables.

use super::metadata::{Metadata, Node};
use super::spelling::Quoted;
use crate::Options;
use crate::parts::Presence;
use ferrotran_abi::descriptor::ELEM_LEN_OFFSET;
use ferrotran_abi::mangling::without_version;
use ferrotran_ir::debug::{self, Info, Owner, ScopeId, TypeId};
use ferrotran_ir::{Location, Module, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Debug<'a> {
    pub info: &'a Info,
    unit: Node,
    files: Vec<Node>,
    is_optimised: bool,
    pub types: FxHashMap<TypeId, Node>,
    subprograms: FxHashMap<&'a Symbol, Subprogram>,
    /// The functions that have the code of each procedure.
    versions: FxHashMap<&'a str, Vec<&'a Symbol>>,
    blocks: FxHashMap<(Node, ScopeId), Node>,
    /// The innermost construct on each line of each file.
    scope_at: FxHashMap<(u32, u32), ScopeId>,
    /// The nodes of the variables that lie in each global.
    statics: FxHashMap<&'a Symbol, Vec<Node>>,
    declared: FxHashSet<(Node, u32)>,
}

#[derive(Clone, Copy)]
struct Subprogram {
    node: Node,
    file: u32,
    line: u32,
}

fn quoted(text: &str) -> Quoted<'_> {
    Quoted(text.as_bytes())
}

impl<'a> Debug<'a> {
    pub fn new(
        nodes: &mut Metadata,
        module: &'a Module,
        options: &Options,
        presence: impl Fn(&str) -> Presence,
    ) -> Debug<'a> {
        let folder = options.debug_folder.as_deref().unwrap_or_default();
        // Valgrind before 3.20 cannot read LLVM's version 5.
        nodes.flag(7, "Dwarf Version", 4);
        nodes.flag(2, "Debug Info Version", 3);
        let file = |path: &String| {
            let (path, folder) = (quoted(path), quoted(folder));
            nodes.share(format!("!DIFile(filename: {path}, directory: {folder})"))
        };
        let (files, info) = (module.files.iter().map(file).collect(), &module.debug);
        let mut scope_at = FxHashMap::default();
        for (id, scope) in info.scopes.iter().enumerate() {
            let lines = scope.first_line..=scope.last_line;
            scope_at.extend(lines.map(|line| ((scope.file, line), id)));
        }
        let mut this = Debug {
            info,
            unit: nodes.reserve(),
            files,
            is_optimised: options.level > 0,
            types: FxHashMap::default(),
            subprograms: FxHashMap::default(),
            versions: FxHashMap::default(),
            blocks: FxHashMap::default(),
            scope_at,
            statics: FxHashMap::default(),
            declared: FxHashSet::default(),
        };
        for (symbol, function) in &module.functions {
            if !info.hidden.contains(without_version(symbol))
                && !function.attributes.chooses_version
                && presence(symbol) != Presence::Declared
            {
                this.add_subprogram(nodes, symbol, function.location);
                this.versions.entry(without_version(symbol)).or_default().push(symbol);
            }
        }
        let statics = info.statics.iter().filter(|it| presence(&it.global) == Presence::Defined);
        let globals: Vec<Node> = statics.flat_map(|it| this.add_static(nodes, it)).collect();
        // Without DWARF, the lines serve only LLVM's remarks.
        let emission = if options.debug_folder.is_some() { "FullDebug" } else { "NoDebug" };
        this.define_unit(nodes, globals, emission);
        this
    }

    fn define_unit(&mut self, nodes: &mut Metadata, globals: Vec<Node>, emission: &str) {
        // A debugger then finds the variables of these modules by their plain names.
        let import = |name: &String| {
            let (module, unit) = (self.module(nodes, name), self.unit);
            nodes.share(format!(
                "!DIImportedEntity(tag: DW_TAG_imported_module, scope: !{unit}, entity: !{module})"
            ))
        };
        let imports: Vec<Node> = self.info.modules.iter().map(import).collect();
        let (globals, imports) = (nodes.list(globals), nodes.list(imports));
        let text = format!(
            "distinct !DICompileUnit(language: DW_LANG_Fortran08, file: !{}, \
             producer: \"ferrotran\", isOptimized: {}, emissionKind: {emission}, \
             globals: !{globals}, imports: !{imports}, nameTableKind: None)",
            self.files[0], self.is_optimised
        );
        nodes.define(self.unit, text);
        nodes.compile_unit = Some(self.unit);
    }

    fn module(&self, nodes: &mut Metadata, name: &str) -> Node {
        nodes.share(format!("!DIModule(scope: !{}, name: {})", self.unit, quoted(name)))
    }

    fn add_subprogram(&mut self, nodes: &mut Metadata, symbol: &'a Symbol, location: Location) {
        let (file, line) = (self.files[location.file as usize], location.line);
        let procedure = self.info.procedures.get(without_version(symbol));
        let module = procedure.and_then(|it| it.module.as_ref());
        let scope = module.map_or(file, |name| self.module(nodes, name));
        let result = procedure.and_then(|it| it.result);
        let result = result.map_or("null".into(), |ty| format!("!{}", self.ty(nodes, ty)));
        let mut flags = String::from("DISPFlagDefinition");
        if procedure.is_some_and(|it| it.is_main) {
            flags += " | DISPFlagMainSubprogram";
        }
        if self.is_optimised {
            flags += " | DISPFlagOptimized";
        }
        let name = procedure
            .map_or_else(|| self.outlined_name(without_version(symbol)), |it| it.name.clone());
        let node = nodes.distinct(format!(
            "!DISubprogram(name: {}, scope: !{scope}, file: !{file}, line: {line}, \
             scopeLine: {line}, type: !DISubroutineType(types: !{{{result}}}), spFlags: {flags}, \
             unit: !{})",
            quoted(&name),
            self.unit
        ));
        self.subprograms.insert(symbol, Subprogram { node, file: location.file, line });
    }

    /// `__m_MOD_solve.parallel.7` as `solve.parallel.7`.
    fn outlined_name(&self, symbol: &str) -> String {
        let in_procedure = symbol.rmatch_indices('.').find_map(|(dot, _)| {
            Some(self.info.procedures.get(&symbol[..dot])?.name.clone() + &symbol[dot..])
        });
        in_procedure.unwrap_or_else(|| symbol.into())
    }

    fn add_static(&mut self, nodes: &mut Metadata, it: &'a debug::Static) -> Vec<Node> {
        let scopes = match &it.owner {
            Owner::Module(name) => vec![self.module(nodes, name)],
            Owner::Procedure(symbol) => {
                let versions = self.versions.get(&**symbol).into_iter().flatten();
                versions.map(|version| self.subprograms[version].node).collect()
            }
        };
        scopes.into_iter().map(|scope| self.add_static_to(nodes, it, scope)).collect()
    }

    fn add_static_to(&mut self, nodes: &mut Metadata, it: &'a debug::Static, scope: Node) -> Node {
        let (ty, file) = (self.ty(nodes, it.ty), self.files[it.location.file as usize]);
        let variable = nodes.distinct(format!(
            "!DIGlobalVariable(name: {}, scope: !{scope}, file: !{file}, line: {}, type: !{ty}, \
             isLocal: {}, isDefinition: true)",
            quoted(&it.name),
            it.location.line,
            matches!(it.owner, Owner::Procedure(_))
        ));
        let node = nodes.share(format!(
            "!DIGlobalVariableExpression(var: !{variable}, \
             expr: !DIExpression(DW_OP_plus_uconst, {}))",
            it.offset
        ));
        self.statics.entry(&it.global).or_default().push(node);
        node
    }

    /// What follows the definition of a global.
    pub fn global_suffix(&self, symbol: &Symbol) -> String {
        let variables = self.statics.get(symbol).into_iter().flatten();
        variables.map(|node| format!(", !dbg !{node}")).collect()
    }

    pub fn subprogram(&self, symbol: &Symbol) -> Option<Node> {
        self.subprograms.get(symbol).map(|it| it.node)
    }

    /// The node and file of a construct, within one function.
    fn scope(
        &mut self,
        nodes: &mut Metadata,
        within: Subprogram,
        id: Option<ScopeId>,
    ) -> (Node, u32) {
        let Some(id) = id else { return (within.node, within.file) };
        let scope = self.info.scopes[id];
        if !self.blocks.contains_key(&(within.node, id)) {
            let (parent, _) = self.scope(nodes, within, scope.parent);
            let (file, line) = (self.files[scope.file as usize], scope.first_line);
            let text = format!("!DILexicalBlock(scope: !{parent}, file: !{file}, line: {line})");
            self.blocks.insert((within.node, id), nodes.distinct(text));
        }
        (self.blocks[&(within.node, id)], scope.file)
    }

    /// Code for declarations has no line, but LLVM wants one in the entry block to stop at.
    pub fn location(
        &mut self,
        nodes: &mut Metadata,
        function: &Symbol,
        location: Location,
        ends_prologue: bool,
    ) -> Option<Node> {
        let within = *self.subprograms.get(function)?;
        let procedure = self.info.procedures.get(without_version(function));
        let position = Location { statement: 0, ..location };
        if location.line == 0 || procedure.is_some_and(|it| it.preamble.contains(&position)) {
            let (line, scope) = (if ends_prologue { within.line } else { 0 }, within.node);
            return Some(nodes.share(format!("!DILocation(line: {line}, scope: !{scope})")));
        }
        let construct = self.scope_at.get(&(location.file, location.line)).copied();
        let (mut scope, file) = self.scope(nodes, within, construct);
        if location.file != file {
            let file = self.files[location.file as usize];
            scope = nodes.share(format!(
                "!DILexicalBlockFile(scope: !{scope}, file: !{file}, discriminator: 0)"
            ));
        }
        let (line, column) = (location.line, u16::try_from(location.column).unwrap_or(0));
        Some(nodes.share(format!("!DILocation(line: {line}, column: {column}, scope: !{scope})")))
    }

    /// The lines that say which variable a stack slot holds.
    pub fn declare(
        &mut self,
        nodes: &mut Metadata,
        function: &Symbol,
        number: u32,
        slot: &str,
    ) -> Option<String> {
        let local = self.info.locals.get((number as usize).checked_sub(1)?)?;
        let within = *self.subprograms.get(function)?;
        self.declared.insert((within.node, number)).then_some(())?;
        let (scope, _) = self.scope(nodes, within, local.scope);
        let (file, line) = (self.files[local.location.file as usize], local.location.line);
        let place = nodes.share(format!("!DILocation(line: {line}, scope: !{scope})"));
        let steps = Vec::from_iter(local.is_indirect.then(|| "DW_OP_deref".to_string()));
        let mut text = String::new();
        let mut declare = |variable: Node, steps: &[String]| {
            let steps = steps.join(", ");
            put!(text, "  #dbg_declare(ptr {slot}, !{variable}, !DIExpression({steps}), !{place})");
        };

        let ty = self.type_with_size(nodes, local.ty, |nodes| {
            let size = nodes.distinct(format!(
                "!DILocalVariable(scope: !{scope}, flags: DIFlagArtificial, \
                 type: !DIBasicType(name: \"size\", size: 64, encoding: DW_ATE_signed))"
            ));
            let field = format!("DW_OP_plus_uconst, {ELEM_LEN_OFFSET}");
            declare(size, &[&steps[..], &[field]].concat());
            size
        });
        let argument =
            local.argument.as_ref().filter(|(owner, _)| **owner == *without_version(function));
        let variable = nodes.distinct(format!(
            "!DILocalVariable(name: {}, arg: {}, scope: !{scope}, file: !{file}, line: {line}, \
             type: !{ty})",
            quoted(&local.name),
            argument.map_or(0, |(_, position)| *position)
        ));
        declare(variable, &steps);
        Some(text)
    }
}
