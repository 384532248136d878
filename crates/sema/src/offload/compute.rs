//! What a compute construct does with each variable that it takes from outside.

use super::construct;
use crate::prelude::*;
use crate::program::offload::{Compute, DataAttribute, Kind, Map, Place, Reach, Sizes, Style};
use ferrotran_abi::offload::MapFlags;

/// What the clauses of a compute construct say.
#[derive(Default)]
pub(super) struct Clauses {
    pub place: Place,
    pub maps: Vec<Map>,
    pub first: Vec<VariableId>,
    pub device_addresses: Vec<VariableId>,
    pub style: Style,
    pub sizes: Sizes,
}

/// The treatment of a variable that no clause names.
#[derive(Clone, Copy)]
pub(super) enum Implicit {
    Firstprivate,
    Map(MapFlags),
}

/// How the body uses a variable, as far as the implicit rules care.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub variable: VariableId,
    pub is_index: bool,
    pub is_reduced: bool,
    pub is_atomic: bool,
    pub span: Span,
}

#[derive(Default)]
struct Survey {
    indices: FxHashSet<VariableId>,
    reduced: FxHashSet<VariableId>,
    atomic: Vec<VariableId>,
    /// The variables that an ordinary assignment sets whole.
    assigned: FxHashSet<VariableId>,
    pointed_to: Vec<VariableId>,
    spans: FxHashMap<VariableId, Span>,
    makes_calls: bool,
}

impl Survey {
    fn of(body: &[Stmt]) -> Survey {
        let mut survey = Survey::default();
        Stmt::walk_all(body, &mut |node| match node {
            Node::Expr(&Expr { kind: ExprKind::Variable(id), span, .. }) => {
                survey.spans.entry(id).or_insert(span);
            }
            Node::Expr(Expr { kind: ExprKind::Call(_), .. }) => survey.makes_calls = true,
            Node::Expr(Expr { kind: ExprKind::Intrinsic(Intrinsic::Loc, arguments), .. }) => {
                survey.pointed_to.extend(arguments.iter().flatten().filter_map(Expr::root_variable))
            }
            Node::Expr(Expr { kind: ExprKind::Intrinsic(intrinsic, arguments), .. })
                if intrinsic.is_atomic() =>
            {
                survey.atomic.extend(arguments[0].iter().filter_map(Expr::root_variable))
            }
            Node::Stmt(statement) => match &statement.kind {
                StmtKind::Call { .. } => survey.makes_calls = true,
                StmtKind::Atomic(atomic) => survey.atomic.extend(atomic.target.root_variable()),
                StmtKind::Assign { target: Expr { kind: ExprKind::Variable(id), .. }, .. } => {
                    survey.assigned.insert(*id);
                }
                StmtKind::PointerAssign { target, .. } => {
                    survey.pointed_to.extend(target.root_variable())
                }
                StmtKind::Do(do_loop) if let LoopKind::Counted(control) = &do_loop.kind => {
                    survey.indices.insert(control.variable);
                }
                StmtKind::Offload(inner) => {
                    let reductions =
                        inner.copies().into_iter().flat_map(|copies| &copies.reductions);
                    survey.reduced.extend(reductions.map(|reduction| reduction.variable));
                    survey
                        .reduced
                        .extend(inner.copies().into_iter().flat_map(|copies| &copies.last));
                }
                _ => {}
            },
            _ => {}
        });
        survey
    }
}

pub(super) fn has_private_copy(statement: &Stmt, id: VariableId) -> bool {
    match &statement.kind {
        StmtKind::Offload(construct) => {
            construct.copies().is_some_and(|copies| copies.private.contains(&id))
        }
        StmtKind::OpenMp(construct) => {
            construct.data.private.contains(&id)
                && construct.data.originals().all(|original| original != id)
        }
        _ => false,
    }
}

impl<'a> Analyser<'a> {
    pub(super) fn is_plain_scalar(&self, id: VariableId) -> bool {
        self.program.variables[id].object.is_plain_scalar()
    }

    /// A directive around, or a declaration, has put it on the device.
    pub(super) fn is_visible(&self, id: VariableId) -> bool {
        self.offload.visible.contains(&id) || self.variable_facts[id].on_device
    }

    fn has_other_names(&self, id: VariableId) -> bool {
        let variable = &self.program.variables[id];
        variable.target || variable.volatile || self.is_equivalenced(id)
    }

    /// The construct may use it without naming it: by another name, or in a routine that it calls.
    fn is_reachable(&self, id: VariableId, survey: &Survey) -> bool {
        self.has_other_names(id) || survey.makes_calls && self.is_global(id)
    }

    /// It is an associate name for what a clause maps, or the variable of such a name that one maps.
    fn names_mapped_data(&self, id: VariableId, maps: &[Map]) -> bool {
        let is_whole = |map: &Map| map.item.root_variable().filter(|&root| map.is_of(root));
        let mut mapped =
            maps.iter().filter_map(is_whole).chain(self.offload.visible.iter().copied());
        mapped.any(|other| {
            other != id && (self.selected_by(id) == other || self.selected_by(other) == id)
        })
    }

    /// The variables from outside that the statements use other than through private copies.
    /// `outer` is the number of variables that there were before them.
    pub(super) fn shared_variables(&self, body: &[Stmt], outer: usize) -> Vec<VariableId> {
        self.outer_variables(body, outer, has_private_copy)
    }

    pub(super) fn outer_variables(
        &self,
        body: &[Stmt],
        outer: usize,
        hides: impl Fn(&Stmt, VariableId) -> bool,
    ) -> Vec<VariableId> {
        let is_outer = |id: &VariableId| {
            let Variable { storage, object, .. } = &self.program.variables[*id];
            let is_inner = matches!(storage, Storage::Construct) && id.as_u32() as usize >= outer;
            !is_inner && !matches!(object.ty, Type::Procedure(_))
        };
        self.program.free_variables(body, hides).into_iter().filter(is_outer).collect()
    }

    pub(super) fn compute(
        &mut self,
        clauses: Clauses,
        (mut body, outer): (Vec<Stmt>, usize),
        span: Span,
        rule: impl Fn(&Self, Use) -> Res<Implicit>,
    ) -> Res<StmtKind> {
        let bounds = self.take_host_bounds(&mut body);
        let rule = |this: &Self, usage: Use| match bounds.variables.contains(&usage.variable) {
            true => Ok(Implicit::Firstprivate),
            false => rule(this, usage),
        };
        let construct = self.with_attributes(clauses, (body, outer), span, rule)?;
        Ok(self.after_host_bounds(bounds, construct, span))
    }

    fn with_attributes(
        &mut self,
        Clauses { mut place, mut maps, first, device_addresses, style, sizes }: Clauses,
        (mut body, outer): (Vec<Stmt>, usize),
        span: Span,
        rule: impl Fn(&Self, Use) -> Res<Implicit>,
    ) -> Res<StmtKind> {
        self.drop_caches_outside_loops(&mut body);
        let survey = Survey::of(&body);
        let defined = self.program.defined_in(&body);
        let shared = self.shared_variables(&body, outer);
        let all = self.outer_variables(&body, outer, |_, _| false);
        let variables = self.each(all, |this, id| {
            let variable = &this.program.variables[id];
            let span = *survey.spans.get(&id).unwrap_or(&span);
            let is_reduced = survey.reduced.contains(&id);
            let is_atomic = survey.atomic.contains(&id);
            let is_aliased = this.has_other_names(id);
            let is_reachable = this.is_reachable(id, &survey);
            let by_value = this.is_plain_scalar(id) && !is_atomic && (is_reduced || !is_reachable);
            let mapped = match by_value {
                true => DataAttribute::SharedScalar,
                false if this.is_plain_scalar(id) && !is_atomic && !is_aliased => {
                    DataAttribute::Nameable
                }
                false => DataAttribute::Mapped,
            };
            let attribute = if !shared.contains(&id) {
                DataAttribute::Shape
            } else if this.is_thread_private(id) {
                bail!(
                    this,
                    span,
                    "`{}` is threadprivate, so a device cannot use it",
                    variable.name
                );
            } else if first.contains(&id) {
                DataAttribute::Copied
            } else if variable.object.memory.suits_kernels() {
                DataAttribute::DeviceAddress
            } else if device_addresses.contains(&id) {
                if this.is_c_pointer(id) {
                    DataAttribute::Copied
                } else {
                    DataAttribute::DeviceAddress
                }
            } else if maps.iter().any(|map| map.is_of(id)) {
                mapped
            } else {
                let is_index = survey.indices.contains(&id);
                // A scalar that only atomics change is shared by all gangs. If `parallel` also assigns
                // it, each gang has its own.
                let is_atomic =
                    is_atomic && !(style == Style::Parallel && survey.assigned.contains(&id));
                let usage = Use { variable: id, is_index, is_reduced, is_atomic, span };
                let implicit = match rule(this, usage)? {
                    Implicit::Firstprivate if !is_index && this.names_mapped_data(id, &maps) => {
                        Implicit::Map(MapFlags::TO | MapFlags::FROM | MapFlags::HOLD)
                    }
                    implicit => implicit,
                };
                match implicit {
                    Implicit::Firstprivate => DataAttribute::Copied,
                    // Unless it is known to be present, the host's value will usually do.
                    Implicit::Map(flags)
                        if by_value
                            && flags & (MapFlags::FROM | MapFlags::PRESENT) == MapFlags::FROM
                            && !this.is_visible(id) =>
                    {
                        mapped
                    }
                    Implicit::Map(flags) => {
                        let may_change = defined.contains(&id) || is_reduced || is_reachable;
                        let map = this.implicit_map(id, flags, may_change, span);
                        if !flags.contains(MapFlags::OPENMP) {
                            maps.push(map);
                        } else {
                            let mut parts = this.apply_mapper(map, None, 0)?;
                            this.add_parents(&mut parts, MapFlags::OPENMP | MapFlags::TO);
                            maps.extend(parts);
                        }
                        mapped
                    }
                }
            };
            Ok((id, attribute))
        })?;
        self.separate_components(&mut maps);
        // Components that are mapped on the way may be other names for any of the items.
        if maps.iter().all(|map| matches!(map.reach, Reach::Shallow)) {
            let is_unchanged = |id: VariableId| {
                !defined.contains(&id)
                    && !survey.reduced.contains(&id)
                    && !self.is_reachable(id, &survey)
            };
            for map in maps.iter_mut().filter(|map| map.flags.contains(MapFlags::TO)) {
                if map.flags.contains(MapFlags::FROM)
                    || map.item.root_variable().is_some_and(is_unchanged)
                {
                    map.flags |= MapFlags::BRIEF;
                }
            }
        }
        let is_strict = maps.iter().any(|map| map.flags.contains(MapFlags::OPENMP));
        let is_of_gang = |id: &VariableId| {
            style == Style::Parallel && variables.contains(&(*id, DataAttribute::Copied))
        };
        let shared_by_atomics = survey.atomic.iter().copied().filter(|id| !is_of_gang(id));
        let addressed = shared_by_atomics.chain(survey.pointed_to).collect();
        let compute = Compute {
            races: self.races(&body, &survey.atomic, is_strict),
            maps,
            variables,
            addressed,
            style,
            sizes: Box::new(sizes),
        };
        if self.options.disables_offload {
            place.condition = Some(self.logical(false, span));
            // Data directives, of this file and of others, must then leave the data on the host.
            self.call_at_startup(ferrotran_abi::Routine::DisableOffload, span);
        }
        Ok(construct(Kind::Compute(compute), place, body))
    }

    fn drop_caches_outside_loops(&self, block: &mut Vec<Stmt>) {
        block.retain_mut(|statement| match &mut statement.kind {
            StmtKind::Offload(construct) if matches!(construct.kind, Kind::Cache(_)) => {
                self.warn(statement.span, "`cache` has no effect here, as it is in no loop");
                false
            }
            StmtKind::Do(_) => true,
            other => {
                other
                    .blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.drop_caches_outside_loops(inner));
                true
            }
        });
    }

    pub(super) fn implicit_map(
        &self,
        id: VariableId,
        mut flags: MapFlags,
        may_change: bool,
        span: Span,
    ) -> Map {
        let Variable { object, storage, .. } = &self.program.variables[id];
        let has_aliases = object.indirection == Indirection::Pointer
            || matches!(storage, Storage::Construct | Storage::Pointee { .. })
            || self.is_equivalenced(id);
        if !may_change && !has_aliases && flags.contains(MapFlags::TO) {
            flags.remove(MapFlags::FROM);
        }
        if object.shape.is_assumed_size() {
            flags |= MapFlags::PRESENT;
        }
        self.map_of(self.variable_expr(id, span), flags | MapFlags::IMPLICIT)
    }

    fn is_c_pointer(&self, id: VariableId) -> bool {
        let object = &self.program.variables[id].object;
        object.shape.rank() == 0
            && matches!(object.ty, Type::Derived(ty) if self.program.derived_types[ty].name == "c_ptr")
    }

    pub(super) fn note_c_pointers(&self, maps: &mut [Map]) {
        for map in maps {
            if matches!(map.item.kind, ExprKind::Variable(id) if self.is_c_pointer(id)) {
                map.reach = Reach::Pointee;
            }
        }
    }
}
