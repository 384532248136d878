//! What the procedures of one file share: the module, its static data and its helper routines.

use crate::Options;
use ferrotran_abi::mangling;
use ferrotran_ir::{self as ir, Global, Linkage, Location, Module, Symbol};
use ferrotran_sema::program::{
    Area, AreaClass, AreaId, Image, Memory, Program, Run, Storage, VariableId,
};
use ferrotran_source::{Diagnostic, SourceMap, Span};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Unit<'p> {
    pub program: &'p Program,
    pub sources: &'p SourceMap,
    pub options: &'p Options,
    pub module: Module,
    pub diagnostics: Vec<Diagnostic>,
    /// The areas that hold a variable to which a pointer may lead.
    pub target_areas: FxHashSet<AreaId>,
    /// For a member of a COMMON block, the first of the variables that it may overlap.
    pub common_groups: FxHashMap<VariableId, VariableId>,
    pub has_managed_data: bool,
    /// Some code reaches another image's memory through an allocatable or pointer component.
    pub follows_components: bool,
    constants: FxHashMap<(Image, u64), Symbol>,
}

impl<'p> Unit<'p> {
    pub fn new(program: &'p Program, sources: &'p SourceMap, options: &'p Options) -> Unit<'p> {
        let files =
            sources.files().map(|file| sources.path(file).to_string_lossy().into_owned()).collect();
        let module = Module { files, ..Module::default() };
        let targets = program.variables.values().filter(|variable| variable.target);
        let target_areas = targets
            .filter_map(|variable| match variable.storage {
                Storage::InArea { area, .. } => Some(area),
                _ => None,
            })
            .collect();
        Unit {
            program,
            sources,
            options,
            module,
            diagnostics: Vec::new(),
            target_areas,
            common_groups: if options.separates_common {
                common_groups(program)
            } else {
                FxHashMap::default()
            },
            has_managed_data: program
                .variables
                .values()
                .any(|it| it.object.memory == Memory::Managed),
            follows_components: false,
            constants: FxHashMap::default(),
        }
    }

    pub fn finish(mut self) -> (Module, Vec<Diagnostic>) {
        // A body is lowered once for each of its entries, and would repeat itself.
        let mut diagnostics = Vec::new();
        for diagnostic in self.diagnostics.drain(..) {
            if !diagnostics.contains(&diagnostic) {
                diagnostics.push(diagnostic);
            }
        }
        (self.module, diagnostics)
    }

    pub fn location(&self, span: Span) -> Location {
        let position = self.sources.position(span);
        Location {
            file: position.file.0,
            line: position.line,
            column: position.column,
            statement: 0,
        }
    }

    pub fn define_areas(&mut self) {
        for area in self.program.areas.values() {
            if area.class != AreaClass::Imported {
                self.area_symbol(area);
            }
        }
    }

    /// Imported areas are declared only when they are used.
    pub fn area_symbol(&mut self, area: &Area) -> Symbol {
        let symbol = Symbol::from(area.link_name.as_str());
        let linkage = match area.class {
            AreaClass::Stack => return symbol,
            AreaClass::Private => Linkage::Internal,
            AreaClass::Imported => Linkage::Imported,
            AreaClass::Common if area.initial.is_none() => Linkage::Common,
            // C may define a BIND(C) variable too, as gfortran lets it.
            AreaClass::Exported
                if area.initial.is_none()
                    && !area.thread_private
                    && mangling::module_of(&area.link_name).is_none() =>
            {
                Linkage::Common
            }
            AreaClass::Common | AreaClass::Exported => Linkage::Exported,
        };
        self.module.globals.entry(symbol.clone()).or_insert_with(|| Global {
            section: String::new(),
            linkage,
            size: area.size,
            align: area.align.max(1),
            read_only: false,
            thread_local: area.thread_private,
            initial: area.initial.as_ref().map(runs).unwrap_or_default(),
        });
        symbol
    }

    /// Read-only data; equal images are emitted once.
    pub fn constant(&mut self, image: Image, align: u64) -> Symbol {
        let module = &mut self.module;
        let add =
            |(image, align): &(Image, u64)| module.add_constant("constant", runs(image), *align);
        self.constants.entry((image, align.max(1))).or_insert_with_key(add).clone()
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CommonMember {
    offset: u64,
    bytes: u64,
    id: VariableId,
    /// It may reach other members: through EQUIVALENCE, or as an array of one element, which old
    /// code subscripts past its end.
    is_open: bool,
}

/// Groups the members of COMMON blocks whose bytes overlap, as procedures may lay one block out
/// differently. A block with an open member has no groups, so all of it counts as one variable.
fn common_groups(program: &Program) -> FxHashMap<VariableId, VariableId> {
    let mut blocks = FxHashMap::<&str, Vec<CommonMember>>::default();
    for (id, variable) in &program.variables {
        if let Storage::InArea { area, offset } = variable.storage
            && let area @ Area { class: AreaClass::Common, .. } = &program.areas[area]
        {
            let (bytes, align) = program.storage_of(&variable.object).unwrap_or_default();
            let is_open = area.overlaid || variable.object.shape.rank() > 0 && bytes <= align;
            blocks.entry(&area.link_name).or_default().push(CommonMember {
                offset,
                bytes,
                id,
                is_open,
            });
        }
    }
    let mut groups = FxHashMap::default();
    for mut members in
        blocks.into_values().filter(|members| members.iter().all(|member| !member.is_open))
    {
        members.sort_unstable();
        let mut first = members[0].id;
        let mut end = 0;
        for CommonMember { offset, bytes, id, .. } in members {
            first = if offset < end { first } else { id };
            end = end.max(offset + bytes);
            groups.insert(id, first);
        }
    }
    groups
}

fn runs(image: &Image) -> Vec<ir::Run> {
    let convert = |run: &Run| match run {
        Run::Zeros(size) => ir::Run::Zeros(*size),
        Run::Bytes(bytes) => ir::Run::Bytes(bytes.as_slice().into()),
        Run::Repeat { count, image } => {
            ir::Run::Repeat(ir::Repeat { count: *count, runs: runs(image) })
        }
        Run::Address { link_name, offset } => {
            ir::Run::Address(ir::Address { symbol: link_name.as_str().into(), offset: *offset })
        }
    };
    image.0.iter().map(convert).collect()
}
