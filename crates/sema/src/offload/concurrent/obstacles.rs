//! What keeps a loop off a device: what device code cannot do, and what would leave addresses of
//! the device's memory in the program's variables.
//!
//! Each obstacle is worded to follow "it", or the name of a procedure.

use super::callees::{Callees, Needs};
use crate::prelude::*;
use ferrotran_abi::io::{Specifier, Statement};
use ferrotran_abi::library::PROCEDURES;
use indexmap::IndexSet;

/// Says whether a variable outlives the iteration or the call.
type Lasts<'f> = &'f dyn Fn(VariableId) -> bool;

const POLYMORPHISM: &str = "needs the dynamic type of an object";

impl Analyser<'_> {
    /// As a whole clause. `private` are the variables of which each iteration has its own.
    pub(super) fn device_obstacle(
        &self,
        statement: &Stmt,
        private: &FxHashSet<VariableId>,
        needs: &Needs,
    ) -> Option<String> {
        let statements = std::slice::from_ref(statement);
        let lasts = |id| {
            !private.contains(&id)
                || matches!(self.program.variables[id].storage, Storage::Construct)
        };
        let mut obstacle = self.obstacle_in(statements, &lasts);
        let variables = self.program.free_variables(statements, |_, _| false);
        for &id in &variables {
            let object = &self.program.variables[id].object;
            // Device code reaches a COMMON block by one address, so all of it must be there.
            let area = self.static_area_of(id).filter(|_| !self.variable_facts[id].on_device);
            let is_in_area =
                |&other: &VariableId| other != id && self.static_area_of(other) == area;
            if matches!(object.shape, Shape::AssumedRank) {
                obstacle.get_or_insert("uses an array of assumed rank".into());
            } else if area.is_some() && needs.variables.iter().any(is_in_area) {
                obstacle.get_or_insert("shares a COMMON block with a procedure".into());
            }
        }
        obstacle = obstacle.or_else(|| self.unseen_obstacle(needs));
        obstacle.map(|what| format!("it {what}")).or_else(|| needs.device_obstacle.clone())
    }

    /// The host must evaluate this limit of a loop.
    pub(super) fn needs_host(&self, limit: &Expr, callees: &Callees) -> bool {
        limit.any(|node| {
            if let Some(call) = node.as_call() {
                let needs = callees.reached_from(&self.program, [call.interface].into());
                if needs.device_obstacle.is_some() || self.unseen_obstacle(&needs).is_some() {
                    return true;
                }
            }
            self.node_obstacle(node, &|_| true).is_some()
        })
    }

    fn unseen_obstacle(&self, needs: &Needs) -> Option<String> {
        let &lacking = needs.unseen.iter().find(|&&id| !self.has_device_code(id))?;
        let name = &self.program.procedures[lacking].name;
        Some(format!("calls `{name}`, which is not known to have device code"))
    }

    /// `outer` are the variables that it does not declare, and the saved ones.
    pub(super) fn obstacle_in_procedure(
        &self,
        body: &Body,
        outer: &IndexSet<VariableId>,
    ) -> Option<String> {
        for &id in body.variables.iter().chain(outer) {
            let Variable { name, object, storage, .. } = &self.program.variables[id];
            let is_dummy = matches!(storage, Storage::Dummy(_));
            let is_output = self.program.variables[id].passing().intent == Intent::Out;
            let is_allocated = object.indirection == Indirection::Allocatable;
            if outer.contains(&id) && self.static_area_of(id).is_none() {
                return Some(format!("uses `{name}`, a variable of its host"));
            } else if object.ty.is_polymorphic() && !is_dummy {
                return Some(POLYMORPHISM.into());
            } else if is_output && (is_allocated || self.owns_memory(object.ty)) {
                return Some(format!("deallocates `{name}`"));
            } else if (is_output || !is_dummy && !outer.contains(&id))
                && self.program.is_finalised(object.ty)
            {
                return Some(format!("finalises `{name}`"));
            }
        }
        // Only in a kernel's own text is the record of a type made without addresses.
        let needs_type_record = Stmt::any(&body.statements, |node| {
            node.as_call().is_some_and(|call| {
                let dummies = self.program.procedures[call.interface].dummy_ids();
                call.arguments.iter().zip(dummies).any(|(argument, dummy)| {
                    self.program.variables[dummy].object.ty.is_polymorphic()
                        && argument.expr().is_some_and(|actual| !actual.ty.is_polymorphic())
                })
            })
        });
        let lasts = |id: VariableId| {
            !matches!(self.program.variables[id].storage, Storage::Local | Storage::Result)
        };
        self.obstacle_in(&body.statements, &lasts)
            .or(needs_type_record.then(|| POLYMORPHISM.into()))
    }

    fn obstacle_in(&self, statements: &[Stmt], lasts: Lasts) -> Option<String> {
        let mut found = None;
        Stmt::walk_all(statements, &mut |node| {
            if found.is_none() {
                found = self.node_obstacle(node, lasts);
            }
        });
        found
    }

    fn node_obstacle(&self, node: Node, lasts: Lasts) -> Option<String> {
        match node {
            _ if let Some(call) = node.as_call()
                && call.through.is_some() =>
            {
                Some("calls a procedure that is chosen at run time".into())
            }
            _ if let Some(call) = node.as_call()
                && let mut actuals = call.arguments.iter().filter_map(Argument::expr)
                && actuals.any(|actual| actual.ty.is_polymorphic() && actual.rank > 0) =>
            {
                Some("passes a polymorphic array".into())
            }
            Node::Variable(id) if self.program.variables[id].object.ty.is_polymorphic() => {
                (!lasts(id)).then(|| POLYMORPHISM.into())
            }
            Node::Variable(id) => {
                let name = &self.program.variables[id].name;
                self.is_thread_private(id).then(|| format!("uses `{name}`, which is threadprivate"))
            }
            Node::Expr(expr) => self.expression_obstacle(expr),
            Node::Stmt(statement) => self.statement_obstacle(&statement.kind, lasts),
        }
    }

    fn expression_obstacle(&self, expr: &Expr) -> Option<String> {
        Some(match &expr.kind {
            _ if expr.ty.intrinsic().is_some_and(|(_, kind)| kind > 8) => {
                format!("uses {}", self.describe(expr.ty))
            }
            _ if matches!(expr.ty, Type::Procedure(_)) => "passes a procedure".into(),
            ExprKind::Library(call) => library_obstacle(call),
            ExprKind::Coindexed { .. } if self.program.has_many_images => {
                "uses another image".into()
            }
            ExprKind::Intrinsic(intrinsic, _) if intrinsic.is_of_images() => {
                "asks about images".into()
            }
            ExprKind::Intrinsic(Intrinsic::SameTypeAs | Intrinsic::ExtendsTypeOf, _) => {
                POLYMORPHISM.into()
            }
            ExprKind::Intrinsic(Intrinsic::Loc, _) => "takes an address".into(),
            ExprKind::Intrinsic(Intrinsic::Sizeof | Intrinsic::StorageSize, arguments)
                if arguments.iter().flatten().any(|argument| argument.ty.is_polymorphic()) =>
            {
                POLYMORPHISM.into()
            }
            // A variable can be used as its declared type, but a value has to be copied.
            kind if expr.ty.is_polymorphic()
                && expr.root_variable().is_none()
                && !matches!(kind, ExprKind::Convert(_)) =>
            {
                POLYMORPHISM.into()
            }
            ExprKind::Component { base, .. } if self.leads_to(expr.ty, base.ty) => {
                "follows the links of a recursive type".into()
            }
            ExprKind::Call(_) if self.program.is_finalised(expr.ty) => "finalises a result".into(),
            _ => return None,
        })
    }

    fn statement_obstacle(&self, statement: &StmtKind, lasts: Lasts) -> Option<String> {
        let is_lasting = |designator: &&Expr| {
            let is_pointee = designator.base().is_some_and(|base| self.is_through_pointer(base));
            is_pointee || designator.root_variable().is_none_or(lasts)
        };
        let named = |what: &str, object: &Expr| {
            let root = object.root_variable()?;
            let part = if object.base().is_some() { "a component of " } else { "" };
            Some(format!("{what} {part}`{}`", self.program.variables[root].name))
        };
        match statement {
            StmtKind::Assign { target, value } => {
                let is_allocatable = self.indirection(target) == Indirection::Allocatable;
                if target.ty.is_polymorphic() {
                    Some(POLYMORPHISM.into())
                } else if self.holds_addresses(target.ty) {
                    Some("assigns a structure with allocatable or pointer components".into())
                } else if self.program.is_finalised(target.ty)
                    || self.program.has_assigned_parts(target.ty)
                {
                    Some("assigns a structure whose type has procedures for that".into())
                } else if is_allocatable && target.rank == value.rank && is_lasting(&target) {
                    named("may reallocate", target)
                } else {
                    None
                }
            }
            StmtKind::PointerAssign { pointer, .. } => {
                named("associates", Some(pointer).filter(is_lasting)?)
            }
            StmtKind::Allocate(allocate) => named(
                "allocates",
                allocate.objects.iter().map(|(object, _)| object).find(is_lasting)?,
            ),
            StmtKind::Deallocate { objects, .. } => {
                named("deallocates", objects.iter().find(is_lasting)?)
            }
            StmtKind::Intrinsic(Intrinsic::MoveAlloc | Intrinsic::CFPointer, arguments) => {
                named("reassociates", arguments.iter().flatten().find(is_lasting)?)
            }
            StmtKind::Library(call) => Some(library_obstacle(call)),
            StmtKind::Io(io) if !is_plain_output(io) => {
                Some("does input or output that a device cannot".into())
            }
            StmtKind::Stop { how: Halt::Pause, .. } => Some("pauses".into()),
            StmtKind::Block { variables, .. } => {
                let mut variables = variables.iter().map(|&id| &self.program.variables[id]);
                let finalised =
                    variables.find(|variable| self.program.is_finalised(variable.object.ty))?;
                Some(format!("finalises `{}`", finalised.name))
            }
            StmtKind::Do(repeated) if let LoopKind::Concurrent(header) = &repeated.kind => {
                let mut copied = header.local_init.iter().map(|&id| &self.program.variables[id]);
                let deep = copied.find(|variable| self.holds_addresses(variable.object.ty))?;
                Some(format!("copies the components of `{}`", deep.name))
            }
            _ => None,
        }
    }

    /// A component at any depth is allocatable or a pointer.
    pub(super) fn holds_addresses(&self, ty: Type) -> bool {
        self.components_of(ty).any(|component| {
            component.object.indirection != Indirection::Direct
                || self.holds_addresses(component.object.ty)
        })
    }

    pub(super) fn components_of(&self, ty: Type) -> impl Iterator<Item = &Component> {
        ty.derived().into_iter().flat_map(|id| &self.program.derived_types[id].components)
    }

    /// An object of type `from` is or may hold one of type `to`.
    pub(super) fn leads_to(&self, from: Type, to: Type) -> bool {
        let mut reached = IndexSet::from([from.declared()]);
        let mut position = 0;
        while let Some(&ty) = reached.get_index(position) {
            reached.extend(self.components_of(ty).map(|component| component.object.ty.declared()));
            position += 1;
        }
        reached.contains(&to.declared())
    }
}

fn library_obstacle(call: &LibraryCall) -> String {
    format!("calls `{}`", PROCEDURES[usize::from(call.row)].name)
}

fn is_plain_output(io: &Io) -> bool {
    use Specifier::{Advance, Format, ListDirected, Unit};
    let is_plain = |(specifier, value): &(Specifier, Expr)| {
        matches!(specifier, Unit | Format | ListDirected | Advance) && value.rank == 0
    };
    matches!(io.statement, Statement::Write | Statement::Flush)
        && io.specifiers.iter().all(is_plain)
        && io.namelist.is_none()
        && io.defined.is_empty()
        && io.on_error.is_none()
}
