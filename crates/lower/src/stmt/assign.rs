//! Assignment and pointer assignment.

use crate::context::Lowerer;
use crate::variable::descriptor::{DescriptorRef, has_deferred_length};
use ferrotran_ir::{Build, Dimension, Field, Predicate, Value};
use ferrotran_sema::program::{
    Expr, ExprKind, Indirection, Intrinsic, Node, PointerBounds, Storage, Subscript, Type,
};

/// The array is an operand of the value, element by element, as in `u = u + du`. Without a
/// reallocation in between, the optimiser can see that each element is updated in place.
fn has_shape_of(value: &Expr, array: &Expr) -> bool {
    use Intrinsic::*;
    match &value.kind {
        ExprKind::Parenthesised(inner) | ExprKind::Unary(_, inner) | ExprKind::Convert(inner) => {
            has_shape_of(inner, array)
        }
        ExprKind::Binary(_, a, b) => has_shape_of(a, array) || has_shape_of(b, array),
        ExprKind::Intrinsic(
            Abs | Conjg | Cos | Exp | Log | Max | Merge | Min | Mod | Modulo | Sign | Sin | Sqrt
            | Tanh,
            arguments,
        ) => arguments.iter().flatten().any(|argument| has_shape_of(argument, array)),
        _ => is_same_variable(value, array),
    }
}

fn is_same_variable(a: &Expr, b: &Expr) -> bool {
    use ExprKind as Kind;
    match (&a.kind, &b.kind) {
        (Kind::Variable(a), Kind::Variable(b)) => a == b,
        (Kind::Component { base: a, index: i }, Kind::Component { base: b, index: j }) => {
            i == j && is_same_variable(a, b)
        }
        (
            Kind::Subscript { base: a, subscripts: i },
            Kind::Subscript { base: b, subscripts: j },
        ) => {
            let is_same = |pair: (&Subscript, &Subscript)| match pair {
                (Subscript::Index(i), Subscript::Index(j)) => is_same_variable(i, j),
                _ => false,
            };
            is_same_variable(a, b) && i.iter().zip(j).all(is_same)
        }
        _ => false,
    }
}

impl<'p> Lowerer<'_, 'p> {
    /// Assigning the value may have to allocate the target anew.
    pub fn may_reallocate(&self, target: &Expr, value: &Expr) -> bool {
        self.may_allocate(target, value) && !self.keeps_allocation(target)
    }

    /// As in gfortran, `-fno-realloc-lhs` leaves out deferred lengths and polymorphic variables.
    fn keeps_allocation(&self, target: &Expr) -> bool {
        self.unit.options.never_reallocates
            && !target.ty.is_polymorphic()
            && !self.object_of(target).is_some_and(has_deferred_length)
    }

    pub fn may_allocate(&self, target: &Expr, value: &Expr) -> bool {
        self.object_of(target).is_some_and(|object| {
            let may_change = value.rank == target.rank || has_deferred_length(object);
            let keeps_shape = value.rank > 0
                && matches!(
                    target.ty,
                    Type::Integer(_) | Type::Real(_) | Type::Complex(_) | Type::Logical(_)
                )
                && has_shape_of(value, target);
            object.indirection == Indirection::Allocatable
                && !object.automatic
                && !self.is_shared_coarray(object)
                && !self.is_remote(target)
                && may_change
                && !keeps_shape
        })
    }

    pub fn assignment(&mut self, target: &Expr, value: &Expr) {
        if !self.coindexed_assignment(target, value) {
            self.local_assignment(target, value);
            self.notify_lone_image(target);
        }
    }

    fn local_assignment(&mut self, target: &Expr, value: &Expr) {
        let (mut source, lower) = self.evaluate_with_bounds(value);
        let may_allocate = self.may_allocate(target, value);
        let is_fixed = may_allocate && self.has_fixed_storage(target);
        if may_allocate
            && !is_fixed
            && let Some(descriptor) = self.descriptor_of(target)
        {
            if self.keeps_allocation(target) {
                self.allocate_if_missing(&descriptor, source, &lower);
                let storage = self.data_of(&descriptor);
                self.check_assignment(target, storage, source);
                return self.assign_value(storage, source, target.ty, None);
            }
            if self.may_read_late(value, target) && self.rank(source) > 0 {
                source = self.stored_value(source, value.ty);
            }
            return self.assign_reallocating(&descriptor, source, lower);
        }
        let storage = self.variable(target);
        if is_fixed {
            self.require_same_shape(target, storage, source);
        }
        self.check_assignment(target, storage, source);
        self.assign_value(storage, source, target.ty, None);
    }

    /// Even with `-fno-realloc-lhs`, an assignment allocates a variable that is not allocated. The
    /// procedures of intrinsic modules rely on that.
    fn allocate_if_missing(
        &mut self,
        descriptor: &DescriptorRef<'p>,
        source: Value,
        lower: &[Value],
    ) {
        let old = self.data_of(descriptor);
        let is_allocated = self.exists(old);
        let is_missing = self.not(is_allocated);
        self.when(is_missing, |this| {
            let extents = this.extents(source);
            let size = descriptor.size.unwrap_or_else(|| this.element_size(source));
            let data = this.allocate(descriptor, size, lower, &extents);
            if this.owns_memory(descriptor.object.ty) {
                this.initialise(data, descriptor.object.ty);
            }
        });
    }

    /// A value, and the lower bounds that it gives an allocatable. The conversion that an
    /// assignment implies does not hide those of a whole array.
    pub fn evaluate_with_bounds(&mut self, expr: &Expr) -> (Value, Vec<Value>) {
        let ExprKind::Convert(inner) = &expr.kind else {
            let value = self.evaluate(expr);
            return (value, self.visible_lower_bounds(expr, value));
        };
        let operand = self.operand(inner);
        (self.converted(operand, expr.ty), self.visible_lower_bounds(inner, operand.value))
    }

    /// The elements of `value` may look the target up when they are needed, by which time it
    /// could have been reallocated.
    fn may_read_late(&self, value: &Expr, target: &Expr) -> bool {
        let Some(id) = target.root_variable() else { return true };
        let variable = &self.program.variables[id];
        let private = !matches!(variable.storage, Storage::InArea { .. })
            && !variable.target
            && !self.aliasing.is_host_associated(id);
        value.any(|node| match node {
            Node::Expr(Expr { kind: ExprKind::Array { .. }, .. }) => true,
            Node::Expr(Expr { kind: ExprKind::Call(_), rank: 1.., .. }) => !private,
            _ => false,
        })
    }

    /// The old storage goes only after the assignment, as the source may be reading it.
    pub fn assign_reallocating(
        &mut self,
        descriptor: &DescriptorRef<'p>,
        source: Value,
        lower: Vec<Value>,
    ) {
        let ty = descriptor.object.ty;
        let old = self.data_of(descriptor);
        let shaped_by_source = lower.len() == descriptor.object.shape.rank().into();
        let lower = if shaped_by_source { lower } else { self.lower_bounds(old) };
        let extents = self.extents(if shaped_by_source { source } else { old });
        let size = descriptor.size.unwrap_or_else(|| self.element_size(source));
        let allocated = self.exists(old);
        let old_size = self.size_of_element(old, ty);
        let mut fits = allocated;
        for (new, old) in extents.iter().copied().zip(self.extents(old)).chain([(size, old_size)]) {
            let same = self.compare(Predicate::Equal, new, old);
            fits = self.and(fits, same);
        }
        if self.needs_replacing(ty) {
            return self.replace_allocation(descriptor, source, (&lower, &extents), fits);
        }
        let stale = self.not(fits);
        self.when(stale, |this| {
            let data = this.allocate(descriptor, size, &lower, &extents);
            if this.owns_memory(ty) {
                this.initialise(data, ty);
            }
        });
        let storage = self.data_of(descriptor);
        self.assign_value(storage, source, ty, None);
        let replaced = self.and(stale, allocated);
        self.when(replaced, |this| {
            this.unmap_resident(descriptor, old);
            this.dispose(descriptor, old)
        });
    }

    pub fn pointer_assignment(&mut self, pointer: &Expr, bounds: &PointerBounds, target: &Expr) {
        let data = self.pointer_target(bounds, target);
        if let Some(descriptor) = self.descriptor_of(pointer) {
            self.point(&descriptor, data);
        }
    }

    /// `None` disassociates.
    pub fn point(&mut self, descriptor: &DescriptorRef, data: Option<Value>) {
        match data {
            Some(data) => self.set_data(descriptor, data),
            None => self.nullify(descriptor),
        }
    }

    /// The target, with the bounds that the pointer is to have.
    pub fn pointer_target(&mut self, bounds: &PointerBounds, target: &Expr) -> Option<Value> {
        if matches!(target.kind, ExprKind::Null) {
            return None;
        }
        if let ExprKind::Convert(inner) = &target.kind {
            return self
                .pointer_target(bounds, inner)
                .map(|data| self.retyped(data, inner.ty, target.ty));
        }
        let data = self.variable(target);
        Some(match bounds {
            PointerBounds::OfTarget
                if target.rank == 0 || self.indirection_of(target) == Indirection::Pointer =>
            {
                data
            }
            PointerBounds::OfTarget => {
                let lower = self.visible_lower_bounds(target, data);
                self.rebound(data, &lower)
            }
            PointerBounds::Lower(lower) => {
                let lower: Vec<Value> = lower.iter().map(|bound| self.index_value(bound)).collect();
                self.rebound(data, &lower)
            }
            PointerBounds::Remapped(bounds) => {
                let base = self.base(data);
                let size = self.element_size(data);
                let mut stride = self.field(data, Field::Stride(0));
                let mut dimensions = Vec::new();
                for (lower, upper) in bounds {
                    let lower = self.index_value(lower);
                    let upper = self.index_value(upper);
                    let extent = self.extent_between(lower, upper);
                    dimensions.push(Dimension { lower, extent, stride });
                    stride = self.mul(stride, extent);
                }
                self.view(base, size, &dimensions)
            }
        })
    }
}
