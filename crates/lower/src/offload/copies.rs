//! Private copies and reductions in device code.

use crate::context::types::carrier;
use crate::context::{Cleanup, Lowerer};
use crate::openmp::combiner;
use crate::variable::Binding;
use crate::variable::private::FirstValue;
use ferrotran_ir::{self as ir, Build, Copying, Predicate, Private, PrivateOp, Value};
use ferrotran_sema::program::offload::Scope;
use ferrotran_sema::program::openmp::{Operation, Reduced};
use ferrotran_sema::program::{Expr, ExprKind, Indirection, Stmt, Type, VariableId};
use ferrotran_source::Diagnostic;

/// A reduction that the loops inside take part in, for as long as they see this storage.
#[derive(Clone, Copy)]
pub struct ActiveReduction<'p> {
    pub reduced: &'p Reduced,
    pub storage: Value,
}

/// A copy that lasts as long as the gang or thread that has it. Its original is found before the
/// loop or region, and the copy is made at the top of that.
pub struct LastingCopy<'p> {
    variable: VariableId,
    private: Private,
    /// The whole variable, of which a reduction may take only a section.
    whole: Value,
    first_byte: Value,
    bytes: Value,
    reduced: Option<&'p Reduced>,
}

impl<'p> Lowerer<'_, 'p> {
    /// A copy that lasts to the end of the scope.
    pub(super) fn device_copy(&mut self, id: VariableId, has_value: bool) {
        let object = &self.program.variables[id].object;
        if self.is_region_scalar(id) {
            let original = self.whole_variable(id);
            let value = has_value.then(|| self.load(original, carrier(object.ty)));
            let slot = self.bind_region_scalar(id);
            if let Some(value) = value {
                self.store(slot, value);
            }
        } else if object.indirection == Indirection::Allocatable && self.is_plain_data(id) {
            self.copy_allocatable(id, has_value);
        } else {
            self.privatise(id, has_value);
        }
    }

    /// The variable can be copied as bytes, and nothing but an assignment gives it other storage.
    fn is_plain_data(&self, id: VariableId) -> bool {
        let object = &self.program.variables[id].object;
        object.indirection != Indirection::Pointer
            && !self.owns_memory(object.ty)
            && !crate::variable::descriptor::has_deferred_length(object)
            && !self.offload.reassociated.contains(&id)
    }

    /// The copy starts in scoped storage, so that only an assignment of another shape needs the heap.
    fn copy_allocatable(&mut self, id: VariableId, has_value: bool) {
        let object = &self.program.variables[id].object;
        self.stand_in_for_absent(id);
        let original = self.whole_variable(id);
        let exists = self.exists(original);
        let size = self.size_of_element(original, object.ty);
        let lower = self.lower_bounds(original);
        let extents = self.extents(original);
        let bytes = self.dense_bytes(size, &extents);
        let nothing = self.i64(0);
        let null = self.null();
        let bytes = self.select(exists, bytes, nothing);
        let storage = self.temporary(bytes);
        let address = self.select(exists, storage, null);
        let copy = self.laid_out(address, object.ty, size, &lower, &extents);
        let start = if has_value { FirstValue::Copied } else { FirstValue::Default };
        self.when(exists, |this| this.start_copy(copy, original, start, object.ty));
        let copy = self.declare(id, copy);
        self.bind(id, Binding::Resolved(copy));
        if self.offload.reshaped.contains(&id) {
            self.offload.borrowed.push(storage);
            self.give_own_descriptor(id);
            if let Some(descriptor) = self.variable_descriptor(id) {
                self.defer(Cleanup::Deallocate(descriptor));
            }
        }
    }

    /// `None` for a variable that cannot be copied as bytes.
    pub(super) fn lasting_copy(
        &mut self,
        id: VariableId,
        copying: Copying,
    ) -> Option<LastingCopy<'p>> {
        if !self.is_plain_data(id) || self.offload.reshaped.contains(&id) {
            return None;
        }
        self.stand_in_for_absent(id);
        let whole = self.whole_variable(id);
        Some(self.copy_of_part(id, whole, whole, copying))
    }

    /// `None` for a declared reduction.
    pub(super) fn reduction_copy(&mut self, reduced: &'p Reduced) -> Option<LastingCopy<'p>> {
        let Operation::Intrinsic(operation) = reduced.operation else { return None };
        let whole = self.whole_variable(reduced.variable);
        let item = self.variable(&reduced.item);
        let copying = Copying::Reduction(combiner(operation));
        let mut copy = self.copy_of_part(reduced.variable, whole, item, copying);
        copy.private.element = carrier(reduced.item.ty);
        Some(LastingCopy { reduced: Some(reduced), ..copy })
    }

    fn copy_of_part(
        &mut self,
        variable: VariableId,
        whole: Value,
        part: Value,
        copying: Copying,
    ) -> LastingCopy<'p> {
        let object = &self.program.variables[variable].object;
        let exists = self.is_there(variable, whole);
        let (first_byte, bytes) = self.bytes_spanned(part, object.ty, exists);
        let is_scalar = object.is_plain_scalar() && self.known(bytes).is_some();
        let word = ir::Type::integer(self.program.align_of(object.ty).min(8));
        let element = if is_scalar { carrier(object.ty) } else { word.unwrap_or(ir::Type::I8) };
        let private = Private { copying, element, is_scalar };
        LastingCopy { variable, private, whole, first_byte, bytes, reduced: None }
    }

    /// The lowest address of some data, and how far it reaches from there if it exists.
    fn bytes_spanned(&mut self, data: Value, ty: Type, mut exists: Value) -> (Value, Value) {
        let view = self.as_view(data, ty);
        let zero = self.i64(0);
        let mut first_byte = self.base(view);
        let mut bytes = self.element_size(view);
        for dimension in self.dimensions(view) {
            let steps = self.plus(dimension.extent, -1);
            let reach = self.mul(steps, dimension.stride);
            if self.known(dimension.stride).is_none_or(|stride| stride < 0) {
                let backwards = self.min(reach, zero);
                first_byte = self.offset(first_byte, backwards);
            }
            let distance = self.unary(ir::Unary::Abs, reach);
            bytes = self.add(bytes, distance);
            let has_elements = self.compare_with(Predicate::Greater, dimension.extent, 0);
            exists = self.and(exists, has_elements);
        }
        (first_byte, self.select(exists, bytes, zero))
    }

    /// An item of a `cache` directive. Programs name windows that hang over the ends of an array, so
    /// it is cut to the array's size.
    pub(super) fn cache(&mut self, item: &'p Expr) {
        // A check would stop the program for such a window, although nothing reads what is outside.
        let obstacle = if self.unit.options.checks.bounds {
            Some("bounds are checked")
        } else if !self.is_in_compute_region() && !self.function().attributes.cooperative {
            Some("one thread runs this procedure")
        } else {
            None
        };
        if let Some(why) = obstacle {
            let message = format!("`cache` has no effect here, as {why}");
            return self.unit.diagnostics.push(Diagnostic::warning(item.span, message));
        }
        let data = self.variable(item);
        let exists = self.bool(true);
        let (mut first_byte, mut bytes) = self.bytes_spanned(data, item.ty, exists);
        if let ExprKind::Subscript { base, .. } = &item.kind
            && !self.program.is_assumed_size(base)
        {
            let array = self.variable(base);
            let (start, size) = self.bytes_spanned(array, base.ty, exists);
            let [from, to] =
                [start, first_byte].map(|address| self.bitcast(address, ir::Type::I64));
            let offset = self.sub(to, from);
            let end = self.add(offset, bytes);
            let offset = self.at_least(offset, 0);
            let end = self.min(end, size);
            first_byte = self.offset(start, offset);
            bytes = self.sub(end, offset);
        }
        self.op(ir::Offload::Cache, &[first_byte, bytes], &[]);
    }

    /// It is present, and allocated or associated.
    fn is_there(&mut self, id: VariableId, data: Value) -> Value {
        match self.program.variables[id].object.indirection {
            Indirection::Direct => self.is_present(id),
            _ => self.exists(data),
        }
    }

    /// Makes the variable stand for the copy, which is laid out as the original is.
    pub(super) fn bind_lasting_copy(&mut self, copy: &LastingCopy<'p>) {
        let id = copy.variable;
        // An original that is not needed has not been mapped.
        let original =
            if copy.private.copying == Copying::Undefined { self.null() } else { copy.first_byte };
        let private = PrivateOp::new(self, copy.private, original, copy.bytes);
        self.builder.place(private.op);
        let mut base = private.copy;
        let original_base = self.address_of(copy.whole);
        if original_base != copy.first_byte {
            let [start, first] = [original_base, copy.first_byte]
                .map(|address| self.bitcast(address, ir::Type::I64));
            let distance = self.sub(start, first);
            base = self.offset(base, distance);
        }
        let is_there = self.is_there(id, copy.whole);
        let null = self.null();
        let base = self.select(is_there, base, null);
        let data = self.moved(copy.whole, base);
        let data = self.declare(id, data);
        let is_direct = self.program.variables[id].object.indirection == Indirection::Direct;
        self.bind(id, if is_direct { Binding::Direct(data) } else { Binding::Resolved(data) });
        if let Some(reduced) = copy.reduced {
            self.offload.reductions.push(ActiveReduction { reduced, storage: data });
        }
    }

    pub(super) fn scope_with_copies(&mut self, scope: &'p Scope, body: &'p [Stmt]) {
        self.nested_in_region(|this| {
            let private = scope.copies.private.iter().map(|&id| (id, Copying::Undefined));
            let first = scope.copies.first.iter().map(|&id| (id, Copying::First));
            for (id, copying) in private.chain(first) {
                let is_of_gang = scope.is_of_gangs && !this.is_region_scalar(id);
                match is_of_gang.then(|| this.lasting_copy(id, copying)).flatten() {
                    Some(copy) => {
                        this.bind_lasting_copy(&copy);
                        if copying == Copying::Undefined {
                            let data = this.whole_variable(id);
                            this.initialise(data, this.program.variables[id].object.ty);
                        }
                    }
                    None => this.device_copy(id, copying == Copying::First),
                }
            }
            // A block that one thread runs can reduce into the original.
            for reduced in scope.copies.reductions.iter().filter(|_| scope.is_of_gangs) {
                match this.reduction_copy(reduced) {
                    Some(copy) => this.bind_lasting_copy(&copy),
                    None => {
                        let storage = this.binding(reduced.variable).storage();
                        this.offload.reductions.push(ActiveReduction { reduced, storage });
                    }
                }
            }
            this.closed_statements(body)
        });
    }
}
