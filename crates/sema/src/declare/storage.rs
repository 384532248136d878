//! Where variables live: COMMON, EQUIVALENCE, static areas and the stack.

use super::Attributes as A;
use crate::prelude::*;
use ferrotran_abi::mangling;
use indexmap::IndexMap;

/// A larger local variable leaves the stack, unless its procedure is meant to be re-entered.
const LARGEST_ON_STACK: u64 = 64 * 1024;
/// The size of the address space.
const LARGEST_OBJECT: u64 = 1 << 47;

/// What a scope says about the storage of its variables.
#[derive(Default)]
pub(crate) struct ScopeStorage<'a> {
    /// In the order of their resolution, so that each follows those that its bounds mention.
    pub variables: Vec<VariableId>,
    pub saves_all: bool,
    pub commons: Vec<&'a ast::CommonGroup>,
    pub bound_commons: Vec<(&'a ast::Name, &'a ast::Bind)>,
    pub equivalences: Vec<&'a [ast::Expr]>,
    /// The variables whose place in COMMON or EQUIVALENCE is settled.
    shared_are_placed: bool,
}

/// Variables joined by EQUIVALENCE, each with its offset from a common origin.
type Overlay = IndexMap<VariableId, i64>;

impl<'a> Analyser<'a> {
    /// Places the current scope's variables, and returns them.
    pub fn assign_storage(&mut self) -> Vec<VariableId> {
        self.check_untyped_dummies();
        self.place_shared();
        let variables = self.current().storage.variables.clone();
        for &id in &variables {
            if matches!(self.program.variables[id].storage, Storage::Local) {
                let _ = self.place(id);
            }
            self.apply_storage_directives(id);
            self.preset_static(id);
            self.construct_static(id);
            self.initialise_area(id);
        }
        variables
    }

    pub fn check_size(&self, size: u64, name: &str, span: Span) -> Res<()> {
        if size > LARGEST_OBJECT {
            bail!(self, span, "`{name}` is too large: the limit is {LARGEST_OBJECT} bytes");
        }
        Ok(())
    }

    /// The size and alignment of a variable that must have constant ones.
    fn fixed_storage(&self, id: VariableId, why: &str) -> Res<(u64, u64)> {
        let Variable { name, span, object, .. } = &self.program.variables[id];
        let has_fixed_length = !matches!(object.length, Some(Length::Explicit(_)));
        let Some((size, align)) = self.program.storage_of(object).filter(|_| has_fixed_length)
        else {
            bail!(self, *span, "`{name}` is {why}, so its bounds and length must be constant");
        };
        self.check_size(size, name, *span)?;
        Ok((size, align))
    }

    /// Why a variable must be static, if it must.
    fn reason_to_save(&self, id: VariableId) -> Option<&'static str> {
        let variable = &self.program.variables[id];
        let attributes = self.variable_facts[id].attributes;
        match self[self.scope].kind {
            ScopeKind::Module { .. } => Some("in a module"),
            _ if self.variable_facts[id].thread_private => Some("threadprivate"),
            _ if attributes.contains(A::DATA) => Some("initialised"),
            // It is allocated as the program starts, and so needs no room in the executable.
            _ if variable.object.is_allocated_for_kernels() && self.in_main_scope() => None,
            _ if self.in_main_scope() => {
                let needs_area = variable.target
                    || variable.object.corank > 0
                    || self.program.is_finalised(variable.object.ty)
                    || variable.object.shape.rank() > 0
                    || matches!(variable.object.length, Some(Length::Explicit(_)))
                    || self.default_value(&variable.object).is_some();
                needs_area.then_some("in a main program")
            }
            _ => attributes.contains(A::SAVE).then_some("saved"),
        }
    }

    /// It has the SAVE attribute, stated or implied.
    pub fn is_saved(&self, id: VariableId) -> bool {
        let saves_all = self[self.scope].storage.saves_all || self.options.no_automatic;
        matches!(self.program.variables[id].storage, Storage::Local | Storage::InArea { .. })
            && (saves_all || self.in_main_scope() || self.reason_to_save(id).is_some())
    }

    pub fn in_main_scope(&self) -> bool {
        let kind = &self[self.scope].kind;
        matches!(kind, ScopeKind::Procedure(id) if self.program.procedures[*id].class == ProcedureClass::Main)
    }

    /// Whether a variable that need not be static, and has a constant size, is made so.
    fn prefers_static(&self, id: VariableId, size: u64) -> bool {
        let Some(procedure) = self.own_procedure() else {
            return true;
        };
        let object = &self.program.variables[id].object;
        let exceeds_stack = size > self.options.largest_on_stack.unwrap_or(LARGEST_ON_STACK);
        if self.variable_facts[id].attributes.contains(A::AUTOMATIC)
            || matches!(object.length, Some(Length::Explicit(_)))
            || object.memory == Memory::Shared
            || object.is_allocated_for_kernels() && !self[self.scope].storage.saves_all
            || self.flow.is_in_concurrent_loop() && !self[self.scope].storage.saves_all
        {
            return false;
        } else if self.in_main_scope() {
            return exceeds_stack;
        }
        let options = self.options;
        let is_reentrant = |procedure: &Procedure| {
            procedure.recursive || procedure.pure || procedure.runs != Runs::OnHost
        };
        let host_is_reentrant = match procedure.class {
            ProcedureClass::Internal { host } => is_reentrant(&self.program.procedures[host]),
            _ => false,
        };
        // Default initialisation happens on every entry, which a static area would not repeat.
        let is_large = exceeds_stack
            && !(options.recursive || options.openmp || options.openacc || host_is_reentrant)
            && !self.program.is_finalised(object.ty)
            && self.default_value(object).is_none();
        self[self.scope].storage.saves_all
            || !is_reentrant(procedure) && (options.no_automatic || is_large)
    }

    /// Of a variable that `prefers_static`.
    fn is_static_for_size_alone(&self, id: VariableId) -> bool {
        self.own_procedure().is_some_and(|procedure| procedure.class != ProcedureClass::Main)
            && !self.is_saved(id)
            && self.variable_facts[id].binding_label.is_none()
    }

    fn place(&mut self, id: VariableId) -> Res<()> {
        let variable = &self.program.variables[id];
        let (size, align) =
            match (self.reason_to_save(id), self.program.storage_of(&variable.object)) {
                (Some(why), _) => self.fixed_storage(id, why)?,
                (None, Some((size, align))) => {
                    self.check_size(size, &variable.name, variable.span)?;
                    if !self.prefers_static(id, size) {
                        return Ok(());
                    } else if self.is_static_for_size_alone(id) {
                        self.program.large_locals.insert(id);
                        return Ok(());
                    }
                    (size, align)
                }
                (None, None) => return Ok(()),
            };
        let area = self.static_area(id, size, align);
        self.program.variables[id].storage = Storage::InArea { area, offset: 0 };
        self.declare_to_devices(id);
        Ok(())
    }

    /// The area and offset of the initial target of a pointer, placed ahead of time if need be.
    pub(super) fn static_place(&mut self, id: VariableId, span: Span) -> Res<(AreaId, u64)> {
        if let (Storage::Local, Some(scope)) =
            (&self.program.variables[id].storage, self.variable_facts[id].scope)
        {
            self.within(scope, |this| {
                if this.variable_facts[id].attributes.intersects(A::COMMON | A::EQUIVALENCE) {
                    this.place_shared();
                    return Ok(());
                }
                this.place(id)
            })?;
        }
        match self.program.variables[id].storage {
            Storage::InArea { area, offset }
                if self.program.areas[area].class != AreaClass::Stack =>
            {
                Ok((area, offset))
            }
            _ => bail!(self, span, "an initial target must have the SAVE attribute"),
        }
    }

    /// A new area, named after the variable `id`.
    fn static_area(&mut self, id: VariableId, size: u64, align: u64) -> AreaId {
        let name = &self.program.variables[id].name;
        let (link_name, class) =
            match (&self.variable_facts[id].binding_label, &self[self.scope].kind) {
                (Some(label), _) => (label.clone(), AreaClass::Exported),
                (None, ScopeKind::Module { name: module, intrinsic: false }) => {
                    (mangling::module_member(module, name), AreaClass::Exported)
                }
                _ => (format!("{name}.{}", self.program.areas.len()), AreaClass::Private),
            };
        let overlaid = false;
        let thread_private = false;
        self.add_area(Area {
            link_name,
            class,
            size,
            align,
            initial: None,
            overlaid,
            thread_private,
        })
    }

    /// Adds an area, or merges it with the file's other view of the same one.
    pub fn add_area(&mut self, new: Area) -> AreaId {
        let Some(&id) = self.statics.areas.get(&new.link_name) else {
            self.statics.areas.insert(new.link_name.clone(), self.program.areas.next_key());
            return self.program.areas.push(new);
        };
        let area = &mut self.program.areas[id];
        area.size = area.size.max(new.size);
        area.align = area.align.max(new.align);
        area.overlaid |= new.overlaid;
        area.thread_private |= new.thread_private;
        if area.class == AreaClass::Imported {
            area.class = new.class;
        }
        id
    }

    fn place_shared(&mut self) {
        if std::mem::replace(&mut self.current().storage.shared_are_placed, true) {
            return;
        }
        let mut ends = FxHashMap::default();
        for group in self.current().storage.commons.clone() {
            let _ = self.place_common(group, &mut ends);
        }
        let mut overlays = Vec::new();
        let sets = self.current().storage.equivalences.clone();
        for set in sets {
            let _ = self.join(set, &mut overlays);
        }
        for overlay in overlays {
            let _ = self.place_overlay(&overlay);
        }
    }

    /// `ends` has the size so far of each block in this scope.
    fn place_common(
        &mut self,
        group: &'a ast::CommonGroup,
        ends: &mut FxHashMap<AreaId, u64>,
    ) -> Res<()> {
        let link_name = match &group.name {
            None => mangling::BLANK_COMMON.into(),
            Some(name) => {
                let bound = self
                    .current()
                    .storage
                    .bound_commons
                    .iter()
                    .find(|bound| bound.0.text == name.text);
                let bind = bound.map(|bound| bound.1);
                self.binding_label(&name.text, bind)?
                    .unwrap_or_else(|| self.external_name(&name.text))
            }
        };
        let class = AreaClass::Common;
        let overlaid = false;
        let thread_private = false;
        // Other files may see the block differently, so it is aligned for any type.
        let area = self.add_area(Area {
            link_name,
            class,
            size: 0,
            align: 16,
            initial: None,
            overlaid,
            thread_private,
        });
        for entity in &group.objects {
            let id = self.variable_named(&entity.name)?;
            let (size, align) = self.fixed_storage(id, "in COMMON")?;
            let end = ends.entry(area).or_default();
            let is_packed =
                self.options.packs_common && self.is_packable(&self.program.variables[id].object);
            let offset = if is_packed { *end } else { end.next_multiple_of(align) };
            *end = offset + size;
            self.program.areas[area].size = self.program.areas[area].size.max(*end);
            self.program.variables[id].storage = Storage::InArea { area, offset };
        }
        Ok(())
    }

    /// Adds one parenthesised set of an EQUIVALENCE statement.
    fn join(&mut self, set: &'a [ast::Expr], overlays: &mut Vec<Overlay>) -> Res<()> {
        let mut joined = Overlay::new();
        for object in set {
            let designator = self.expr(object)?;
            let (id, offset) = self.first_byte(&designator)?;
            let start = -offset;
            let members = match overlays.iter().position(|overlay| overlay.contains_key(&id)) {
                Some(index) => overlays.swap_remove(index),
                None => Overlay::from([(id, start)]),
            };
            let shift = start - members[&id];
            for (member, place) in members {
                if joined.insert(member, place + shift).is_some_and(|old| old != place + shift) {
                    let name = &self.program.variables[member].name;
                    bail!(self, object.span, "this EQUIVALENCE would put `{name}` in two places");
                }
            }
        }
        overlays.push(joined);
        Ok(())
    }

    fn place_overlay(&mut self, overlay: &Overlay) -> Res<()> {
        let (Some(&first), Some(&lowest)) = (overlay.keys().next(), overlay.values().min()) else {
            return Ok(());
        };
        let mut size = 0;
        let mut align = 1;
        let mut anchor = None;
        for (&id, &place) in overlay {
            let storage = self.fixed_storage(id, "in EQUIVALENCE")?;
            size = size.max((place - lowest) as u64 + storage.0);
            align = align.max(storage.1);
            let Variable { name, span, storage, .. } = &self.program.variables[id];
            let Storage::InArea { area, offset } = *storage else { continue };
            let start = offset as i64 - (place - lowest);
            if start < 0 {
                bail!(
                    self,
                    *span,
                    "EQUIVALENCE with `{name}` would extend its COMMON block backwards"
                );
            } else if anchor
                .replace((area, start as u64))
                .is_some_and(|old| old != (area, start as u64))
            {
                bail!(self, *span, "EQUIVALENCE cannot join `{name}` to another place in COMMON");
            }
        }
        let (area, start) = anchor.unwrap_or_else(|| {
            let is_static =
                |&id: &_| self.reason_to_save(id).is_some() || self.prefers_static(id, size);
            let stays_on_stack = !self.in_main_scope() && !overlay.keys().any(is_static);
            let is_large_local =
                !stays_on_stack && overlay.keys().all(|&id| self.is_static_for_size_alone(id));
            if is_large_local {
                self.program.large_locals.extend(overlay.keys());
            }
            let area = self.static_area(first, size, align);
            if stays_on_stack || is_large_local {
                self.program.areas[area].class = AreaClass::Stack;
            }
            (area, 0)
        });
        self.program.areas[area].overlaid = true;
        self.program.areas[area].size = self.program.areas[area].size.max(start + size);
        for (&id, &place) in overlay {
            self.program.variables[id].storage =
                Storage::InArea { area, offset: start + (place - lowest) as u64 };
        }
        Ok(())
    }
}
