//! What a parallel loop must do with the variables whose locality is unspecified.
//!
//! By F2018 11.1.7.5, several iterations may write the same variable or element if each writes it
//! before it reads it. Threads need copies of such work space. What only one iteration writes
//! keeps its value after the loop, so a copy may have to be handed back.

use super::accesses::{Accesses, MemoryAccess};
use super::events::{self, Destination, How};
use super::exposure::Exposure;
use super::overlap::{Pair, may_point_alike};
use super::{Site, Source};
use crate::prelude::*;
use indexmap::IndexSet;

/// An array of up to so many elements may be copied for each iteration, whatever its subscripts.
const LARGEST_COPY: u64 = 256;

#[derive(Default)]
pub struct Locality {
    pub private: Vec<VariableId>,
    /// Those whose copies start with the value that the variable has before the loop.
    pub initialised: Vec<VariableId>,
    pub handed_back: Vec<(VariableId, HandBack)>,
    /// All that holds only if these are apart.
    pub overlaps: Vec<Pair>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HandBack {
    /// Every iteration writes the same elements.
    InLastIteration,
    AfterEachWrite,
}

/// One iteration, as the analyses see it.
struct Iteration<'p> {
    repeated: &'p Loop,
    accesses: Accesses<'p>,
    exposure: Exposure,
}

impl Analyser<'_> {
    /// The copies that let the loop run in parallel, or else why it cannot.
    pub(super) fn locality(
        &self,
        repeated: &Loop,
        header: &Concurrent,
        site: &Site,
    ) -> Result<Locality, String> {
        let events = events::of_iteration(&self.program, repeated, header);
        let iteration = Iteration {
            repeated,
            accesses: Accesses::of(&self.program, &header.indices, &events),
            exposure: Exposure::in_iteration(&self.program, &events),
        };
        let mut locality = Locality::default();
        for id in self.work_space(repeated, header, &iteration.accesses) {
            let name = &self.program.variables[id].name;
            self.make_private(id, &iteration, site, &mut locality).map_err(|advice| {
                format!("its iterations may write and read the same part of `{name}`; {advice}")
            })?;
        }
        let own = self.own_variables(repeated);
        let Source { shared, .. } = &self.offload.concurrent_loops[&repeated.id];
        let is_exempt = |id: VariableId| {
            let is_direct = self.program.variables[id].object.indirection != Indirection::Pointer;
            own.contains(&id) && is_direct
                || [shared, &locality.private, &locality.initialised]
                    .iter()
                    .any(|list| list.contains(&id))
                || header.reductions.iter().any(|&(_, reduced)| reduced == id)
        };
        let overlaps = self.possible_overlaps(&iteration.accesses, &own, is_exempt)?;
        Ok(Locality { overlaps, ..locality })
    }

    /// The scalars that the loop writes, and the other variables of which several iterations may
    /// write and then read one part.
    pub(super) fn work_space(
        &self,
        repeated: &Loop,
        header: &Concurrent,
        accesses: &Accesses,
    ) -> IndexSet<VariableId> {
        let Source { shared, .. } = &self.offload.concurrent_loops[&repeated.id];
        let own = self.own_variables(repeated);
        let is_specified = |id: VariableId| {
            own.contains(&id)
                || shared.contains(&id)
                || header.reductions.iter().any(|&(_, reduced)| reduced == id)
        };
        let writes = accesses.all.iter().filter(|access| access.how.is_write());
        let mut found = IndexSet::new();
        for write in writes.clone().filter(|write| !is_specified(write.path.root)) {
            // What an update reads, its own iteration has written, or else no other does.
            let collides = |other: &MemoryAccess| {
                !matches!(other.how, How::Update)
                    && other.path.overlaps(&write.path)
                    && !accesses.are_apart(&write.path, &other.path)
            };
            if self.is_plain_scalar(write.path.root)
                || !found.contains(&write.path.root)
                    && self.may_be_read_back(write, accesses)
                    && writes.clone().any(collides)
            {
                found.insert(write.path.root);
            }
        }
        found
    }

    /// Those that the loop or a construct within it declares.
    pub(super) fn own_variables(&self, repeated: &Loop) -> FxHashSet<VariableId> {
        let outer = self.offload.concurrent_loops[&repeated.id].outer_variable_count;
        let mut own = FxHashSet::default();
        Stmt::walk_all(&repeated.body, &mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Block { variables, .. }, .. }) => {
                let is_unsaved = |id: &&VariableId| self.static_area_of(**id).is_none();
                own.extend(variables.iter().filter(is_unsaved))
            }
            Node::Variable(id)
                if matches!(self.program.variables[id].storage, Storage::Construct)
                    && id.as_u32() as usize >= outer =>
            {
                own.insert(id);
            }
            _ => {}
        });
        own
    }

    /// An element that an iteration reads before it writes it is written by no other, so an update
    /// is safe. But programs do sum into one element without REDUCE, and expect the serial answer.
    fn may_be_read_back(&self, write: &MemoryAccess, accesses: &Accesses) -> bool {
        let is_stationary = write.path.is_stationary();
        let is_small = self.element_count(write.path.root).is_some_and(|n| n <= LARGEST_COPY);
        let followers = match write.how {
            _ if is_stationary => &accesses.all[..],
            How::Update => &[],
            _ => &accesses.all[write.earliest_follower..],
        };
        let is_association = matches!(write.how, How::Alias(_) | How::Define(None))
            && self.program.variables[write.path.root].object.indirection != Indirection::Direct;
        let reads_it = |read: &MemoryAccess| {
            read.path.overlaps(&write.path)
                || (is_stationary || is_small) && self.may_be_aliases(write, read)
        };
        is_association
            || is_stationary && self.may_reallocate(write)
            || followers.iter().any(|read| matches!(read.how, How::Read) && reads_it(read))
    }

    fn may_reallocate(&self, write: &MemoryAccess) -> bool {
        let object = &self.program.variables[write.path.root].object;
        let is_whole_allocatable = object.indirection == Indirection::Allocatable
            && write.path.selections.is_empty()
            && matches!(write.how, How::Define(value)
                if value.is_none_or(|value| value.rank == object.shape.rank()));
        is_whole_allocatable || self.owns_memory(write.ty)
    }

    pub fn owns_memory(&self, ty: Type) -> bool {
        ty.derived().is_some_and(|id| self.program.derived_types[id].owns_memory)
    }

    fn element_count(&self, id: VariableId) -> Option<u64> {
        self.program.constant_size(&self.variable_expr(id, Span::default()))
    }

    /// They have different roots, which may still be one storage.
    fn may_be_aliases(&self, first: &MemoryAccess, second: &MemoryAccess) -> bool {
        let are_pointed_at = may_point_alike(&self.program, first, second);
        first.path.root != second.path.root
            && (are_pointed_at || self.share_storage(first.path.root, second.path.root))
    }

    /// Through EQUIVALENCE, COMMON or ASSOCIATE.
    pub(super) fn share_storage(&self, first: VariableId, second: VariableId) -> bool {
        let [first, second] = [first, second].map(|id| self.behind_associations(id));
        let bytes = |id: VariableId| {
            let variable = &self.program.variables[id];
            let Storage::InArea { area, offset } = variable.storage else { return None };
            Some((area, offset..offset + self.program.storage_of(&variable.object)?.0))
        };
        match (bytes(first.0), bytes(second.0)) {
            _ if first.0 == second.0 => first.1.iter().zip(&second.1).all(|(a, b)| a == b),
            (Some((area, ours)), Some((other_area, theirs))) => {
                area == other_area && ours.start < theirs.end && theirs.start < ours.end
            }
            _ => false,
        }
    }

    /// The variable and the components that a name stands for.
    fn behind_associations(&self, id: VariableId) -> (VariableId, Vec<u32>) {
        let selector = self.offload.selectors.get(&id);
        let Some(root) = selector.and_then(Expr::root_variable) else { return (id, Vec::new()) };
        let (root, mut components) = self.behind_associations(root);
        let depth = components.len();
        for part in selector.into_iter().flat_map(Expr::with_bases) {
            if let ExprKind::Component { index, .. } = part.kind {
                components.insert(depth, index);
            }
        }
        (root, components)
    }

    /// Fails with what the programmer can do instead.
    fn make_private(
        &self,
        id: VariableId,
        iteration: &Iteration,
        site: &Site,
        locality: &mut Locality,
    ) -> Result<(), &'static str> {
        const NAME_IT: &str = "name it in LOCAL or SHARED";
        let Iteration { repeated, accesses, exposure } = iteration;
        let variable = &self.program.variables[id];
        let object = &variable.object;
        let uses = accesses.all.iter().filter(|access| access.path.root == id);
        let mut writes = uses.clone().filter(|access| access.how.is_write());
        let is_read = uses.clone().any(|access| matches!(access.how, How::Read));

        let has_other_name = |write: &MemoryAccess| {
            accesses.all.iter().any(|other| self.may_be_aliases(write, other))
        };
        if site.callees_may_use(self, id) || writes.clone().any(has_other_name) {
            return Err("it has another name or user, so use a BLOCK variable, or SHARED");
        } else if variable.volatile && !is_read {
            return Ok(());
        } else if writes.clone().any(|write| write.path.is_through_pointer)
            || object.shape.is_assumed_size()
            || object.ty.is_polymorphic()
        {
            return Err("use a BLOCK variable as work space, or name it in SHARED");
        }

        let is_stationary = writes.clone().all(|write| write.path.is_stationary());
        let needs_old_value = exposure.read.contains(&id) || exposure.partly_written.contains(&id);
        if needs_old_value {
            let first = uses.clone().find(|access| !matches!(access.how, How::Inquire));
            let is_small = self.element_count(id).is_some_and(|count| count <= LARGEST_COPY);
            if self.is_plain_scalar(id) || first.is_some_and(|first| !first.how.is_write()) {
                return Err("name it in REDUCE, LOCAL, LOCAL_INIT or SHARED");
            } else if !is_stationary && !is_small || self.holds_addresses(object.ty) {
                return Err(NAME_IT);
            }
            locality.initialised.push(id);
        } else {
            locality.private.push(id);
        }
        if !site.is_used_later(id) {
            return Ok(());
        }

        let is_always_defined = !exposure.unchanged.contains(&id)
            && !exposure.is_jumped_to(Destination::EndOfIteration(repeated.id));
        let is_always_alike = is_stationary && writes.clone().all(|write| write.is_certain);
        let hand_back = if variable.passing().optional
            || object.indirection == Indirection::Pointer
            || writes.any(|write| self.may_reallocate(write))
            || self.holds_addresses(object.ty)
        {
            return Err(NAME_IT);
        } else if is_always_defined && !needs_old_value || is_always_alike {
            HandBack::InLastIteration
        } else if object.shape.rank() == 0 && !needs_old_value {
            HandBack::AfterEachWrite
        } else {
            return Err(NAME_IT);
        };
        locality.handed_back.push((id, hand_back));
        Ok(())
    }
}
