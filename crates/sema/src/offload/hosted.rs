//! A compute construct that calls an internal procedure brings the host's variables which that uses.
//!
//! Internal procedures are analysed after their host, so this adds to constructs that are complete.

use super::compute::has_private_copy;
use crate::prelude::*;
use crate::program::internals_reached;
use crate::program::offload::{Compute, DataAttribute, Kind, Style};
use ferrotran_abi::offload::MapFlags;
use std::collections::BTreeSet;

/// What a call of one internal procedure does with the variables on its host's stack.
struct Hosted {
    used: BTreeSet<VariableId>,
    changed: FxHashSet<VariableId>,
}

type ByCallee = FxHashMap<ProcedureId, Hosted>;

/// Some call that uses the variable stands where no construct has made a private copy of it.
fn is_shared(body: &[Stmt], id: VariableId, by_callee: &ByCallee) -> bool {
    let uses = |statements: &[Stmt]| {
        let mut count = 0;
        Stmt::walk_all(statements, &mut |node| {
            let hosted = node.as_call().and_then(|call| by_callee.get(&call.interface));
            count += usize::from(hosted.is_some_and(|hosted| hosted.used.contains(&id)));
        });
        count
    };
    let mut of_copies = 0;
    // The calls still to come in the outermost construct that has a copy.
    let mut left_in_construct = 0;
    Stmt::walk_all(body, &mut |node| match node {
        Node::Stmt(statement) if left_in_construct == 0 && has_private_copy(statement, id) => {
            left_in_construct = uses(std::slice::from_ref(statement));
            of_copies += left_in_construct;
        }
        _ if let Some(hosted) = node.as_call().and_then(|call| by_callee.get(&call.interface))
            && hosted.used.contains(&id) =>
        {
            left_in_construct = left_in_construct.saturating_sub(1);
        }
        _ => {}
    });
    uses(body) > of_copies
}

impl Analyser<'_> {
    pub fn map_for_internal_callees(
        &mut self,
        variables: &[VariableId],
        statements: &mut [Stmt],
        internals: &mut [Body],
    ) {
        if internals.is_empty()
            || !Stmt::has_compute_construct(statements)
                && !internals.iter().any(|body| Stmt::has_compute_construct(&body.statements))
        {
            return;
        }
        let is_on_stack = |id: &VariableId| {
            let Variable { object, storage, .. } = &self.program.variables[*id];
            self.static_area_of(*id).is_none()
                && !matches!(storage, Storage::Pointee { .. })
                && !matches!(object.ty, Type::Procedure(_))
        };
        let of_callee = |internal: &Body| {
            let bodies = internals_reached(internals, [internal.procedure]);
            let mentioned = self.mentioned_in(bodies.iter().copied());
            let used = variables
                .iter()
                .copied()
                .filter(|id| mentioned.contains(id))
                .filter(is_on_stack)
                .collect();
            let changed =
                bodies.iter().flat_map(|body| self.program.defined_in(&body.statements)).collect();
            (internal.procedure, Hosted { used, changed })
        };
        let by_callee: ByCallee = internals.iter().map(of_callee).collect();
        self.complete_constructs(statements, &by_callee);
        for internal in internals {
            self.complete_constructs(&mut internal.statements, &by_callee);
        }
    }

    fn complete_constructs(&mut self, block: &mut [Stmt], by_callee: &ByCallee) {
        for statement in block {
            if let StmtKind::Offload(construct) = &mut statement.kind
                && let Kind::Compute(compute) = &mut construct.kind
            {
                self.bring_hosted(compute, &construct.body, by_callee, statement.span);
            } else {
                for inner in statement.kind.blocks_mut() {
                    self.complete_constructs(inner, by_callee);
                }
            }
        }
    }

    /// A variable that the construct does not name is copied, unless it is present.
    fn bring_hosted(
        &mut self,
        compute: &mut Compute,
        body: &[Stmt],
        by_callee: &ByCallee,
        span: Span,
    ) {
        let callees: Vec<&Hosted> =
            Stmt::callees(body).iter().filter_map(|id| by_callee.get(id)).collect();
        let used: BTreeSet<VariableId> =
            callees.iter().flat_map(|callee| &callee.used).copied().collect();
        let model = match compute.style {
            Style::Target | Style::Teams => MapFlags::OPENMP,
            _ => MapFlags::HOLD,
        };
        for id in used {
            let known = compute.variables.iter().position(|&(variable, _)| variable == id);
            let has_data = known.is_some_and(|at| compute.variables[at].1 != DataAttribute::Shape);
            if has_data || !is_shared(body, id, by_callee) {
                continue;
            }
            let may_change = callees.iter().any(|callee| callee.changed.contains(&id));
            let is_scalar = self.is_plain_scalar(id)
                && !self.program.variables[id].target
                && !self.is_equivalenced(id);
            let attribute = if is_scalar && !may_change {
                DataAttribute::SharedScalar
            } else {
                DataAttribute::Mapped
            };
            if attribute == DataAttribute::Mapped && !compute.maps.iter().any(|map| map.is_of(id)) {
                compute.maps.push(self.implicit_map(
                    id,
                    MapFlags::TO | MapFlags::FROM | model,
                    may_change,
                    span,
                ));
            }
            compute.variables.retain(|&(variable, _)| variable != id);
            compute.variables.push((id, attribute));
        }
    }
}
