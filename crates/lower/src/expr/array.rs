//! Array values: making them, reading their elements, and giving them storage where it is needed.

use crate::context::types::{carrier, is_string, register};
use crate::context::{Cleanup, Lowerer};
use crate::expr::designator::has_vector_subscript;
use ferrotran_ir::{self as ir, Array, Assignment, Build, Loop, Predicate, Value};
use ferrotran_sema::program::{Expr, ExprKind, Intrinsic, Type};

/// An evaluated expression.
#[derive(Clone, Copy)]
pub struct Operand {
    pub value: Value,
    pub ty: Type,
}

impl Lowerer<'_, '_> {
    pub fn operand(&mut self, expr: &Expr) -> Operand {
        Operand { value: self.evaluate(expr), ty: expr.ty }
    }

    /// `element` gives a scalar, or a string or structure that outlives the array.
    pub fn elemental(
        &mut self,
        size: Value,
        extents: &[Value],
        element: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let (region, _) = self.region(&vec![ir::Type::I64; extents.len()], |this, subscripts| {
            let element = this.scope(|this| element(this, subscripts));
            vec![if this.ty(element).is_scalar() { element } else { this.base(element) }]
        });
        let operands = [&[size], extents].concat();
        self.op_with_regions(
            Array::Elemental,
            &operands,
            &[ir::Type::Value(extents.len() as u8)],
            &[region],
        )[0]
    }

    /// One element of a value. A scalar is its own element.
    pub fn element_of(&mut self, array: Value, ty: Type, subscripts: &[Value]) -> Value {
        match (self.ty(array), register(ty)) {
            (ir::Type::View(1..), Some(scalar)) => {
                let address = self.element(array, subscripts);
                self.load(address, scalar)
            }
            (ir::Type::Value(1..), Some(scalar)) => self.apply(array, subscripts, scalar),
            _ => self.element_variable(array, ty, subscripts),
        }
    }

    /// The extents that conformable values share; none if all are scalars.
    pub fn common_extents(&mut self, values: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut common: Vec<Value> = Vec::new();
        for value in values {
            for (axis, extent) in self.extents(value).into_iter().enumerate() {
                if axis == common.len() {
                    common.push(extent);
                } else if self.known(extent).is_some() {
                    common[axis] = extent;
                }
            }
        }
        common
    }

    /// Applies a scalar operation to each element. `size` is the bytes in a string result.
    pub fn elementwise(
        &mut self,
        operands: &[Operand],
        ty: Type,
        size: Option<Value>,
        operation: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let values: Vec<Value> = operands
            .iter()
            .map(|operand| self.addressable_string(operand.value, operand.ty))
            .collect();
        self.check_operands(&values);
        let extents = self.common_extents(values.iter().copied());
        let element = |this: &mut Self, subscripts: &[Value]| {
            let elements: Vec<Value> = values
                .iter()
                .zip(operands)
                .map(|(&value, operand)| this.element_of(value, operand.ty, subscripts))
                .collect();
            operation(this, &elements)
        };
        let size = size.unwrap_or_else(|| self.size_of(ty));
        match register(ty) {
            _ if extents.is_empty() => element(self, &[]),
            Some(_) => self.elemental(size, &extents, element),
            // The element may live in a temporary of its own, so it is stored at once.
            None => self.tabulate(ty, size, &extents, element),
        }
    }

    /// A temporary array, filled now and in order.
    pub fn tabulate(
        &mut self,
        ty: Type,
        size: Value,
        extents: &[Value],
        element: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let array = self.temporary_array(ty, size, extents);
        self.each_element(Loop::default(), extents, |this, subscripts| {
            this.scope(|this| {
                let value = element(this, subscripts);
                let target = this.element_variable(array, ty, subscripts);
                this.initialise_with(target, value, ty);
            });
        });
        array
    }

    /// Storage that holds nothing yet. Every element must be given a value before the scope ends.
    pub fn temporary_array(&mut self, ty: Type, size: Value, extents: &[Value]) -> Value {
        let bytes = self.dense_bytes(size, extents);
        let address = self.temporary(bytes);
        let array = self.laid_out(address, ty, size, &[], extents);
        self.defer_destroy(array, ty);
        array
    }

    /// A rank-one array of these scalars.
    pub fn array_of(&mut self, elements: &[Value], ty: Type) -> Value {
        let size = self.program.size_of(ty);
        let count = elements.len() as u64;
        let address = self.alloca(size * count, self.program.align_of(ty));
        for (&element, position) in elements.iter().zip(0..) {
            let element = self.convert(element, carrier(ty));
            self.store_at(address, position * size, element);
        }
        let size = self.bytes(size);
        let count = self.bytes(count);
        self.dense_view(address, size, &[], &[count])
    }

    /// The first elements of a rank-one integer expression, as i64.
    pub fn integer_elements(&mut self, expr: &Expr, count: usize) -> Vec<Value> {
        if let ExprKind::Constant(constant) = &expr.kind {
            return constant
                .elements()
                .take(count)
                .map(|element| self.int(ir::Type::I64, element.integer()))
                .collect();
        }
        let array = self.evaluate(expr);
        let element = |position| {
            let position = self.i64(position);
            let element = self.element_of(array, expr.ty, &[position]);
            self.convert(element, ir::Type::I64)
        };
        (0..count as i64).map(element).collect()
    }

    /// A copy of a value, in a temporary.
    pub fn copy_of(&mut self, value: Value, ty: Type) -> Value {
        if register(ty).is_some() && self.ty(value).is_scalar() {
            return self.spill(value);
        }
        let size = self.size_of_element(value, ty);
        let extents = self.extents(value);
        let copy = self.temporary_array(ty, size, &extents);
        self.initialise_with(copy, value, ty);
        copy
    }

    /// A value as an address or view, copied only if it has no storage.
    pub fn stored_value(&mut self, value: Value, ty: Type) -> Value {
        if matches!(self.ty(value), ir::Type::View(_) | ir::Type::Ptr) {
            value
        } else {
            self.copy_of(value, ty)
        }
    }

    /// Gives a concatenation storage; any other value stays as it is.
    pub fn addressable_string(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ir::Type::Value(0) { self.copy_of(value, ty) } else { value }
    }

    /// The address or view of an expression's value, to be read at once.
    pub fn in_memory(&mut self, expr: &Expr) -> Value {
        if !has_vector_subscript(expr) {
            return self.variable(expr);
        }
        let value = self.evaluate(expr);
        self.copy_of(value, expr.ty)
    }

    /// As `in_memory`, but unless the expression is a variable, no variable shares the storage.
    pub fn in_own_memory(&mut self, expr: &Expr) -> Value {
        use Intrinsic::{Merge, Reshape, Trim};
        if !matches!(
            expr.kind,
            ExprKind::Intrinsic(Merge | Reshape | Trim, _) | ExprKind::Convert(_)
        ) {
            return self.in_memory(expr);
        }
        let value = self.evaluate(expr);
        self.copy_of(value, expr.ty)
    }

    /// The expression's elements side by side in memory, to be read at once.
    pub fn in_dense_memory(&mut self, expr: &Expr) -> Value {
        let data = self.in_memory(expr);
        self.check_exists(expr, data);
        self.made_dense(expr, data)
    }

    /// `data`, which is the expression's storage, or a copy of it if its elements may have gaps.
    pub fn made_dense(&mut self, expr: &Expr, data: Value) -> Value {
        if self.is_simply_contiguous(expr)
            || !crate::expr::designator::is_designator(expr) && !self.is_variable(expr)
        {
            return data;
        }
        self.pack_argument(data, true, false)
    }

    /// Whether a view's elements are adjacent.
    pub fn is_dense(&mut self, view: Value) -> Value {
        let mut dense = self.bool(true);
        let mut empty = self.bool(false);
        let mut expected = self.element_size(view);
        for dimension in self.dimensions(view) {
            let fits = self.compare(Predicate::Equal, dimension.stride, expected);
            let single = self.compare_with(Predicate::Equal, dimension.extent, 1);
            let fits = self.or(fits, single);
            let none = self.is_zero(dimension.extent);
            dense = self.and(dense, fits);
            empty = self.or(empty, none);
            expected = self.mul(expected, dimension.extent);
        }
        self.or(dense, empty)
    }

    /// Intrinsic assignment, with no reallocation.
    pub fn assign_value(&mut self, target: Value, value: Value, ty: Type, mask: Option<Value>) {
        if let Type::Derived(id) = ty
            && self.program.has_many_images
            && self.program.has_coarray_parts(ty)
        {
            return self.assign_around_coarrays(target, value, id);
        } else if self.needs_replacing(ty) {
            return self.replace(target, value, ty, mask);
        }
        self.transfer(target, value, ty, mask, false);
    }

    /// Gives a value to storage that holds nothing and that the value does not read.
    pub fn initialise_with(&mut self, target: Value, value: Value, ty: Type) {
        if ty.is_polymorphic() {
            return self.copy_polymorphic(target, value);
        }
        self.transfer(target, value, ty, None, true);
    }

    fn transfer(
        &mut self,
        target: Value,
        value: Value,
        ty: Type,
        mask: Option<Value>,
        fresh: bool,
    ) {
        if register(ty).is_some() && self.ty(target) == ir::Type::Ptr {
            return self.store(target, value);
        }
        let value = if is_string(ty) && self.rank(target) > 0 {
            self.addressable_string(value, ty)
        } else {
            value
        };
        let mut operands = vec![self.as_view(target, ty), self.as_view(value, ty)];
        operands.extend(mask);
        let element = self.copying(ty);
        self.op(Array::Assign(Assignment { element, fresh }), &operands, &[]);
    }

    pub fn defer_finalise(&mut self, data: Value, ty: Type) {
        if self.owns_memory(ty) || self.program.is_finalised(ty) {
            self.defer(Cleanup::Finalise(data, ty));
        }
    }

    pub fn defer_destroy(&mut self, data: Value, ty: Type) {
        if self.owns_memory(ty) {
            self.defer(Cleanup::Destroy(data, ty));
        }
    }
}
