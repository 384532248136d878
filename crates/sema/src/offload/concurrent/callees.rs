//! What the procedures that a loop calls, directly or not, use and need.

use crate::Concurrency;
use crate::prelude::*;
use crate::program::offload::Kind;
use crate::program::offload::RoutineLevel;
use ferrotran_abi::Routine;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

/// What a module's file tells a DO CONCURRENT of a pure procedure whose body it cannot see.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CalleeNotes {
    pub has_device_code: bool,
    pub uses_thread_private: bool,
}

/// Of one procedure, or of all that some statements reach.
#[derive(Default)]
pub struct Needs {
    /// The variables of modules, COMMON blocks and hosts.
    pub variables: IndexSet<VariableId>,
    /// By the link name of their type, and their position in it.
    pub components: FxHashSet<(String, u32)>,
    /// Why a device cannot run it, starting with the name of the procedure.
    pub device_obstacle: Option<String>,
    /// The procedures whose definitions are in other files.
    pub unseen: IndexSet<ProcedureId>,
    pub calls_through_pointer: bool,
    uses_pointer_components: bool,
    callees: IndexSet<ProcedureId>,
}

/// The needs of the procedures of a file, by link name.
#[derive(Default)]
pub struct Callees {
    defined: FxHashMap<String, Needs>,
    /// Those that compute constructs reach.
    in_kernels: FxHashSet<String>,
    /// Some procedure reads the IEEE flags or sets the rounding mode.
    pub uses_ieee_state: bool,
}

impl Callees {
    pub fn of_file(analyser: &Analyser) -> Callees {
        let program = &analyser.program;
        let mut this = Callees::default();
        let mut from_kernels = IndexSet::new();
        let bodies =
            program.bodies.iter().flat_map(|host| [host].into_iter().chain(&host.internals));
        for body in bodies {
            for id in body.entries.iter().map(|entry| entry.procedure).chain([body.procedure]) {
                let link_name = program.procedures[id].link_name.clone();
                this.defined.insert(link_name, analyser.own_needs(body));
            }
            Stmt::walk_all(&body.statements, &mut |node| match node {
                Node::Stmt(Stmt { kind: StmtKind::Offload(construct), .. })
                    if matches!(construct.kind, Kind::Compute(_)) =>
                {
                    from_kernels.extend(Stmt::callees(&construct.body))
                }
                _ if let Some(call) = node.as_call() => {
                    let name = &program.procedures[call.interface].name;
                    this.uses_ieee_state |= body.ieee == IeeeUse::State
                        && ["ieee_get_flag", "ieee_set_rounding_mode"]
                            .iter()
                            .any(|prefix| name.starts_with(prefix));
                }
                _ => {}
            });
        }
        let routines = program.device_routines.keys().filter_map(|name| this.defined.get(name));
        from_kernels.extend(routines.flat_map(|needs| &needs.callees));
        let reached = this.reached_from(program, from_kernels).callees;
        this.in_kernels =
            reached.iter().map(|&id| program.procedures[id].link_name.clone()).collect();
        this
    }

    pub fn is_called_in_kernel(&self, procedure: &Procedure) -> bool {
        self.in_kernels.contains(&procedure.link_name)
    }

    pub fn needs_of(&self, program: &Program, statements: &[Stmt]) -> Needs {
        let mut needs = self.reached_from(program, Stmt::callees(statements));
        needs.calls_through_pointer |= Stmt::any(statements, is_call_through_pointer);
        needs
    }

    pub fn reached_from(&self, program: &Program, callees: IndexSet<ProcedureId>) -> Needs {
        let mut all = Needs { callees, ..Needs::default() };
        let mut position = 0;
        while let Some(&id) = all.callees.get_index(position) {
            position += 1;
            let Some(needs) = self.defined.get(&program.procedures[id].link_name) else {
                all.unseen.insert(id);
                continue;
            };
            all.variables.extend(&needs.variables);
            all.components.extend(needs.components.iter().cloned());
            all.device_obstacle = all.device_obstacle.or_else(|| needs.device_obstacle.clone());
            all.calls_through_pointer |= needs.calls_through_pointer;
            all.uses_pointer_components |= needs.uses_pointer_components;
            all.callees.extend(&needs.callees);
        }
        all
    }
}

fn is_call_through_pointer(node: Node) -> bool {
    node.as_call().is_some_and(|call| call.through.is_some())
}

impl Analyser<'_> {
    /// Takes notes on the procedures from this position on, which a module has just declared.
    pub fn note_pure_procedures(&mut self, first: usize) {
        let is_for_device = self.options.do_concurrent == Concurrency::Device;
        if !is_for_device && !self.options.openmp && !self.options.openacc {
            return;
        }
        let callees = Callees::of_file(self);
        for id in Vec::from_iter(self.program.procedures.keys().skip(first)) {
            let procedure = &self.program.procedures[id];
            if !procedure.pure || self.is_of_intrinsic_module(id) {
                continue;
            }
            let needs = callees.reached_from(&self.program, [id].into());
            let is_defined = callees.defined.contains_key(&procedure.link_name);
            if is_for_device
                && is_defined
                && procedure.class == ProcedureClass::Module
                && self.suits_any_kernel(&needs)
            {
                self.mark_routine(procedure.link_name.clone(), RoutineLevel::Thread);
            }
            let notes = CalleeNotes {
                has_device_code: self.has_device_code(id),
                uses_thread_private: self.thread_private_in(&needs).is_some(),
            };
            if notes != CalleeNotes::default() {
                self.offload.callee_notes.insert(id, notes);
            }
        }
    }

    /// Tells the loops of other files, as the program starts, if a pure procedure of this one
    /// depends on the thread that calls it. Their module files cannot always say so.
    pub fn announce_thread_private_readers(&mut self) {
        if !self.options.openmp {
            return;
        }
        let is_reader = |body: &&Body| {
            self.program.procedures[body.procedure].pure
                && self.own_needs(body).variables.iter().any(|&id| self.is_thread_private(id))
        };
        let hosts = self.program.bodies.iter();
        let reader =
            hosts.flat_map(|host| [host].into_iter().chain(&host.internals)).find(is_reader);
        if let Some(&Body { end, .. }) = reader {
            self.call_at_startup(Routine::NoteThreadPrivateReader, end);
        }
    }

    /// Some procedure whose body is not in this file may be called.
    pub(super) fn calls_unknown(&self, needs: &Needs) -> bool {
        needs.calls_through_pointer
            || needs.unseen.iter().any(|&id| !self.is_of_intrinsic_module(id))
    }

    /// A loop in another file, which cannot see what they use, still brings all of it.
    fn suits_any_kernel(&self, needs: &Needs) -> bool {
        let is_self_contained = |&id: &VariableId| {
            let object = &self.program.variables[id].object;
            let area = self.static_area_of(id).map(|area| &self.program.areas[area]);
            object.indirection == Indirection::Direct
                && !self.holds_addresses(object.ty)
                && area.is_some_and(|area| area.class != AreaClass::Common && !area.overlaid)
        };
        needs.device_obstacle.is_none()
            && !needs.uses_pointer_components
            && needs.variables.iter().all(is_self_contained)
            && needs.unseen.iter().all(|&id| self.has_device_code(id))
    }

    pub(super) fn has_device_code(&self, id: ProcedureId) -> bool {
        let Procedure { name, link_name, .. } = &self.program.procedures[id];
        let is_query = self.is_of_intrinsic_module(id)
            && (name.starts_with("omp_") || name.starts_with("acc_"));
        is_query
            || self.program.device_routines.contains_key(link_name)
            || self.offload.callee_notes.get(&id).is_some_and(|notes| notes.has_device_code)
    }

    /// Describes threadprivate data that the callees use.
    pub(super) fn thread_private_in(&self, needs: &Needs) -> Option<String> {
        if let Some(&id) = needs.variables.iter().find(|&&id| self.is_thread_private(id)) {
            return Some(format!("`{}` is threadprivate", self.program.variables[id].name));
        }
        let notes = &self.offload.callee_notes;
        let uses_some =
            |id: &&ProcedureId| notes.get(id).is_some_and(|notes| notes.uses_thread_private);
        let user = &self.program.procedures[*needs.unseen.iter().find(uses_some)?];
        Some(format!("`{}` uses a threadprivate variable", user.name))
    }

    fn own_needs(&self, body: &Body) -> Needs {
        let program = &self.program;
        let mut needs = Needs::default();
        let mut own: FxHashSet<VariableId> = body.variables.iter().copied().collect();
        let mut note = |node: Node| match node {
            Node::Variable(id) => _ = needs.variables.insert(id),
            Node::Expr(Expr { kind: ExprKind::Component { base, index }, .. }) => {
                needs.components.insert((program.type_name(base.ty), *index));
                let indirection = program.component(base, *index).object.indirection;
                needs.uses_pointer_components |= indirection == Indirection::Pointer;
            }
            _ => {
                needs.callees.extend(node.as_call().map(|call| call.interface));
                needs.calls_through_pointer |= is_call_through_pointer(node);
            }
        };
        Stmt::walk_all(&body.statements, &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Block { variables, .. }, .. }) = node {
                own.extend(variables);
            }
            note(node);
        });
        own.iter().for_each(|&id| program.variables[id].object.walk(&mut note));
        needs.variables.retain(|&id| {
            let is_bound = matches!(program.variables[id].storage, Storage::Construct);
            self.static_area_of(id).is_some() || !own.contains(&id) && !is_bound
        });
        let name = &program.procedures[body.procedure].name;
        let obstacle = self.obstacle_in_procedure(body, &needs.variables);
        needs.device_obstacle = obstacle.map(|what| format!("`{name}` {what}"));
        needs
    }
}
