//! Assignments in device code that may have to allocate their target.
//!
//! A private allocatable is allocated where it is assigned, from the device's heap. One that the
//! host has mapped cannot change its storage there, so the host allocates it beforehand if it can
//! tell the shape. If it cannot, and the shape is wrong, the program ends with an error.

use crate::context::Lowerer;
use crate::context::types::register;
use crate::variable::Binding;
use crate::variable::descriptor::DescriptorRef;
use ferrotran_ir::{self as ir, Build, Predicate, Symbol, Value};
use ferrotran_sema::program::offload::{self, Compute, DataAttribute, Kind, Style};
use ferrotran_sema::program::{
    DerivedId, Expr, ExprKind, Intrinsic, Node, Stmt, StmtKind, Subscript, Type, VariableId,
};
use rustc_hash::FxHashSet;

impl<'p> Lowerer<'_, 'p> {
    /// Notes the variables to which these statements may give other storage.
    pub(super) fn note_allocations(&mut self, body: &[Stmt]) {
        let mut reshaped = Vec::new();
        Stmt::walk_all(body, &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Assign { target, value, .. }, .. }) = node
                && let ExprKind::Variable(id) = target.kind
                && self.may_reallocate(target, value)
            {
                reshaped.push(id);
            }
        });
        self.offload.reshaped.extend(reshaped);
        self.offload.reassociated.extend(self.program.reassociated_in(body));
    }

    /// The target has storage that code here cannot replace.
    pub fn has_fixed_storage(&mut self, target: &Expr) -> bool {
        let Some(root) = target.root_variable() else { return false };
        if let ExprKind::Variable(_) = target.kind {
            return matches!(self.binding(root), Binding::Resolved(_));
        }
        // Such a statement is for all the device's threads, which only the host can start.
        let is_for_all = |style| matches!(style, Style::Kernels | Style::Parallel);
        target.rank > 0
            && !self.offload.is_in_parallel_loop
            && self.offload.region.is_some_and(|region| is_for_all(region.style))
    }

    /// Ends the program unless the target is allocated, with the shape of the source.
    pub fn require_same_shape(&mut self, target: &Expr, storage: Value, source: Value) {
        // An array of no elements has no address on a device.
        let exists = self.exists(storage);
        let count = self.element_count(source);
        let is_empty = self.compare_with(Predicate::LessOrEqual, count, 0);
        let mut fits = self.or(exists, is_empty);
        for (own, wanted) in self.extents(storage).into_iter().zip(self.extents(source)) {
            let [own, wanted] = [own, wanted].map(|extent| self.at_least(extent, 0));
            let agrees = self.compare(Predicate::Equal, own, wanted);
            let agrees = self.or(agrees, is_empty);
            fits = self.and(fits, agrees);
        }
        let misfits = self.not(fits);
        let name = self.name_of(target);
        let advice = "give it the shape of the value before the construct";
        let message =
            format!("Device code cannot allocate '{name}', which the host maps; {advice}");
        self.fail_when(misfits, &message, &[]);
    }

    /// Frees the storage of an allocatable, unless that is where its private copy started.
    pub fn free_allocation(&mut self, address: Value) {
        let mut is_on_heap = self.bool(true);
        for borrowed in self.offload.borrowed.clone() {
            let differs = self.compare(Predicate::NotEqual, address, borrowed);
            is_on_heap = self.and(is_on_heap, differs);
        }
        self.when(is_on_heap, |this| this.free(address));
    }

    /// A routine that assigns a structure, and keeps the storage of each allocatable component that
    /// has the right shape already: the host may have mapped it, and expects the values there.
    pub fn assign_in_place_routine(&mut self, id: DerivedId) -> Option<Symbol> {
        let is_wanted = self.is_in_compute_region() || self.offload.assigns_in_place;
        if !is_wanted || !self.can_assign_in_place(id, &mut Vec::new()) {
            return None;
        }
        let derived = &self.program.derived_types[id];
        let ty = Type::Derived(id);
        let name = format!("{}.assign_in_place", derived.link_name);
        Some(self.helper(name, &[ir::Type::Ptr; 2], |this, objects| {
            let to = objects[0];
            let from = objects[1];
            this.offload.assigns_in_place = true;
            let owning = this.owning_components(id);
            for (component, index) in derived.components.iter().zip(0..) {
                if owning.iter().any(|&(owner, _)| owner == index) {
                    this.assign_component(to, from, ty, index);
                } else if let Some((bytes, _)) = this.program.storage_of(&component.object) {
                    let [to, from] =
                        [to, from].map(|object| this.offset_by(object, component.offset));
                    let bytes = this.bytes(bytes);
                    this.move_bytes(to, from, bytes);
                }
            }
            None
        }))
    }

    /// The old value of a recursive type may own the new one, and other types have code to run.
    fn can_assign_in_place(&self, id: DerivedId, around: &mut Vec<DerivedId>) -> bool {
        if around.contains(&id) || self.needs_replacing(Type::Derived(id)) {
            return false;
        }
        around.push(id);
        let is_simple = self.owning_components(id).into_iter().all(|(_, ty)| match ty {
            Type::Derived(inner) => self.can_assign_in_place(inner, around),
            _ => !ty.is_polymorphic(),
        });
        around.pop();
        is_simple
    }

    fn assign_component(&mut self, to: Value, from: Value, ty: Type, index: u32) {
        let element = self.component(ty, index).object.ty;
        let source = self.select_component(from, ty, index);
        let Some(descriptor) = self.component_descriptor(to, ty, index) else {
            let target = self.select_component(to, ty, index);
            let value = self.read(source, element);
            return self.assign_value(target, value, element, None);
        };
        let is_allocated = self.exists(source);
        self.choose(is_allocated, |this, is_allocated| {
            if !is_allocated {
                this.deallocate_if_allocated(&descriptor);
                return Vec::new();
            }
            let value = this.read(source, element);
            let lower = this.lower_bounds(source);
            this.scope(|this| this.assign_reallocating(&descriptor, value, lower.clone()));
            if !lower.is_empty() {
                let data = this.data_of(&descriptor);
                let data = this.rebound(data, &lower);
                this.set_data(&descriptor, data);
            }
            Vec::new()
        });
    }

    /// Does on the host the allocation that the first assignment to a mapped array would do.
    pub(super) fn allocate_ahead(&mut self, compute: &Compute, body: &'p [Stmt]) {
        let defined = self.program.defined_in(body);
        let mut used: FxHashSet<VariableId> = self.program.reassociated_in(body);
        for statement in unconditional(body) {
            if let StmtKind::Assign { target, value, .. } = &statement.kind
                && let ExprKind::Variable(id) = target.kind
                && compute.variables.contains(&(id, DataAttribute::Mapped))
                && target.rank > 0
                && register(target.ty).is_some()
                && !used.contains(&id)
                && !value.mentions(id)
                && self.may_reallocate(target, value)
                && has_known_shape(value, compute, &defined)
                && let Some(descriptor) = self.variable_descriptor(id)
            {
                self.scope(|this| this.give_shape(&descriptor, value));
            }
            statement.walk(&mut |node| {
                if let Node::Stmt(Stmt { kind: StmtKind::Assign { target, .. }, .. }) = node {
                    used.extend(target.root_variable());
                }
            });
        }
    }

    fn give_shape(&mut self, descriptor: &DescriptorRef<'p>, value: &Expr) {
        let (source, lower) = self.evaluate_with_bounds(value);
        let old = self.data_of(descriptor);
        let extents = self.extents(source);
        let mut fits = self.exists(old);
        for (&wanted, own) in extents.iter().zip(self.extents(old)) {
            let agrees = self.compare(Predicate::Equal, wanted, own);
            fits = self.and(fits, agrees);
        }
        let is_stale = self.not(fits);
        self.when(is_stale, |this| {
            this.deallocate_if_allocated(descriptor);
            let size = this.size_of(descriptor.object.ty);
            this.allocate(descriptor, size, &lower, &extents);
        });
    }
}

/// The statements that a region is sure to run, as far as they come before any branch.
fn unconditional(body: &[Stmt]) -> Vec<&Stmt> {
    if let [Stmt { kind: StmtKind::Offload(construct), .. }] = body
        && let offload::Construct { kind: Kind::Scope(_), body, .. } = &**construct
    {
        return unconditional(body);
    }
    let is_label = |node: Node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Label(_), .. }));
    if Stmt::any(body, is_label) { Vec::new() } else { body.iter().collect() }
}

/// The host can find the shape without any element of an array, or a scalar that is the device's.
fn has_known_shape(value: &Expr, compute: &Compute, defined: &FxHashSet<VariableId>) -> bool {
    let is_known_scalar = |expr: &Expr| {
        !expr.any(|node| match node {
            Node::Variable(id) => {
                defined.contains(&id) || compute.maps.iter().any(|map| map.is_of(id))
            }
            _ => node.as_call().is_some(),
        })
    };
    let is_known = |expr: &Expr| has_known_shape(expr, compute, defined);
    match &value.kind {
        ExprKind::Variable(id) => !compute.variables.contains(&(*id, DataAttribute::DeviceAddress)),
        ExprKind::Unary(_, operand) | ExprKind::Convert(operand) => is_known(operand),
        ExprKind::Binary(_, left, right) => is_known(left) && is_known(right),
        ExprKind::Component { base, .. } => is_known(base),
        ExprKind::Subscript { base, subscripts } => {
            let is_known_subscript = |subscript: &Subscript| match subscript {
                // It moves the section, which is not read here.
                Subscript::Index(index) => is_known_scalar(index),
                Subscript::Triplet { lower, upper, stride } => {
                    [lower, upper, stride].into_iter().flatten().all(|bound| is_known_scalar(bound))
                }
                Subscript::Vector(indices) => is_known(indices),
            };
            is_known(base) && subscripts.iter().all(is_known_subscript)
        }
        ExprKind::Intrinsic(intrinsic, arguments)
            if intrinsic.is_numeric_elemental() || *intrinsic == Intrinsic::Transpose =>
        {
            arguments.iter().flatten().all(is_known)
        }
        _ => value.as_constant().is_some(),
    }
}
