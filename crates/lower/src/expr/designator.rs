//! Designators: components, elements, sections, substrings and complex parts.

use crate::checks::Subscripted;
use crate::context::Lowerer;
use crate::context::types::carries_size;
use ferrotran_ir::{self as ir, Build, Range, Selection, Value};
use ferrotran_sema::program::{Component, Expr, ExprKind, Indirection, Shape, Subscript, Type};

pub fn has_vector_subscript(expr: &Expr) -> bool {
    let here = matches!(&expr.kind, ExprKind::Subscript { subscripts, .. }
        if subscripts.iter().any(|subscript| matches!(subscript, Subscript::Vector(_))));
    here || expr.base().is_some_and(has_vector_subscript)
}

/// A vector subscript that has been evaluated.
#[derive(Clone, Copy)]
struct Vector {
    indices: Value,
    ty: Type,
    /// The lower bound of the dimension that it subscripts.
    lower: Value,
}

impl<'p> Lowerer<'_, 'p> {
    pub fn component(&self, ty: Type, index: u32) -> &'p Component {
        &self.components(ty)[index as usize]
    }

    pub fn components(&self, ty: Type) -> &'p [Component] {
        match ty {
            Type::Derived(id) | Type::Class(id) => &self.program.derived_types[id].components,
            _ => &[],
        }
    }

    /// It names storage, as a reference to a pointer function also does.
    pub fn is_variable(&self, expr: &Expr) -> bool {
        expr.root_variable().is_some() || self.indirection_of(expr) == Indirection::Pointer
    }

    /// The storage that a designator names. Anything else is evaluated and put in memory.
    pub fn variable(&mut self, expr: &Expr) -> Value {
        if self.is_remote(expr) { self.remote_variable(expr) } else { self.designated(expr) }
    }

    /// What a designator selects from, which must exist.
    fn parent(&mut self, expr: &Expr) -> Value {
        let data = self.designated(expr);
        self.check_exists(expr, data);
        data
    }

    /// As `variable`, but for a coindexed object it gives addresses that only the runtime may follow.
    pub fn designated(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Coindexed { base, selector } => {
                let data = self.parent(base);
                self.check_lone_image(expr, selector);
                data
            }
            ExprKind::Variable(id) => self.whole_variable(*id),
            ExprKind::Component { base, index } => {
                let parent = self.parent(base);
                self.remote_component(base, parent, *index)
                    .unwrap_or_else(|| self.select_component(parent, base.ty, *index))
            }
            ExprKind::Subscript { base, subscripts } => self.subscripted(base, subscripts),
            ExprKind::Substring { base, start, end } => {
                let string = self.parent(base);
                let unit = self.size_of(base.ty);
                let size = self.element_size(string);
                let first = self.index_or(start.as_deref(), 1);
                let last = end
                    .as_ref()
                    .map(|end| self.index_value(end))
                    .unwrap_or_else(|| self.div(size, unit));
                self.check_substring(base, string, first, last);
                let skipped = self.plus(first, -1);
                let length = self.extent_between(first, last);
                let offset = self.mul(skipped, unit);
                let size = self.mul(length, unit);
                self.part_of(string, offset, size)
            }
            ExprKind::ComplexPart { base, imaginary } => {
                let whole = self.designated(base);
                let size = self.size_of(expr.ty);
                let offset = self.times(size, (*imaginary).into());
                self.part_of(whole, offset, size)
            }
            ExprKind::Constant(constant) => self.constant_in_memory(constant, expr.ty),
            ExprKind::Call(_) if let Some(descriptor) = self.descriptor_of(expr) => {
                self.data_of(&descriptor)
            }
            _ => {
                let value = self.evaluate(expr);
                self.stored_value(value, expr.ty)
            }
        }
    }

    pub fn select_component(&mut self, parent: Value, ty: Type, index: u32) -> Value {
        let component = self.component(ty, index);
        if self.rank(parent) > 0 {
            let size = self.bytes(self.program.element_size(&component.object).unwrap_or(0));
            let offset = self.bytes(component.offset);
            return self.part_of(parent, offset, size);
        }
        let parent = self.address_of(parent);
        match self.component_descriptor(parent, ty, index) {
            Some(descriptor) => self.data_of(&descriptor),
            None => {
                let address = self.offset_by(parent, component.offset);
                self.shaped(address, &component.object, None)
            }
        }
    }

    /// The same part of each element.
    pub fn part_of(&mut self, whole: Value, offset: Value, size: Value) -> Value {
        match self.ty(whole) {
            ir::Type::View(_) => self.part(whole, offset, size),
            ir::Type::Value(_) => {
                let extents = self.extents(whole);
                self.elemental(size, &extents, |this, subscripts| {
                    let address = this.apply(whole, subscripts, ir::Type::Ptr);
                    this.offset(address, offset)
                })
            }
            _ => self.offset(whole, offset),
        }
    }

    fn subscripted(&mut self, base: &Expr, subscripts: &[Subscript]) -> Value {
        if let ExprKind::Component { base: structures, index } = &base.kind
            && structures.rank > 0
        {
            return self.component_element(base, structures, *index, subscripts);
        }
        let view = self.parent(base);
        let lower = self.lower_bounds(view);
        let extents = self.extents(view);
        let mut selections = Vec::new();
        let mut vectors = Vec::new();
        for (axis, subscript) in subscripts.iter().enumerate() {
            let lower = lower[axis];
            let extent = extents[axis];
            let dimension = Subscripted { array: base, axis, lower, extent };
            match subscript {
                Subscript::Index(index) => {
                    let index = self.index_value(index);
                    self.check_index(dimension, index);
                    selections.push(Selection::At(self.sub(index, lower)));
                }
                Subscript::Triplet { lower: first, upper: last, stride } => {
                    let range =
                        self.triplet([first, last, stride].map(Option::as_deref), lower, extent);
                    if first.is_some() || last.is_some() {
                        self.check_section(dimension, range);
                    }
                    selections.push(Selection::Range(range));
                    vectors.push(None);
                }
                Subscript::Vector(indices) => {
                    selections.push(Selection::Range(self.range(extent)));
                    let vector = self.evaluate(indices);
                    self.check_vector(dimension, vector, indices.ty);
                    vectors.push(Some(Vector { indices: vector, ty: indices.ty, lower }));
                }
            }
        }
        if vectors.is_empty() {
            let subscripts: Vec<Value> = selections
                .iter()
                .filter_map(|selection| match selection {
                    Selection::At(subscript) => Some(*subscript),
                    Selection::Range(_) => None,
                })
                .collect();
            return self.element_variable(view, base.ty, &subscripts);
        }
        let section = self.slice(view, &selections);
        if vectors.iter().all(Option::is_none) { section } else { self.gather(section, &vectors) }
    }

    /// The addresses that vector subscripts pick from a section. A dimension without one is whole.
    fn gather(&mut self, section: Value, vectors: &[Option<Vector>]) -> Value {
        let size = self.element_size(section);
        let mut extents = self.extents(section);
        for (extent, vector) in extents.iter_mut().zip(vectors) {
            if let Some(Vector { indices, .. }) = vector {
                *extent = self.element_count(*indices);
            }
        }
        self.elemental(size, &extents, |this, subscripts| {
            let pick = |(&subscript, vector): (&Value, &Option<Vector>)| {
                let Some(Vector { indices, ty, lower }) = *vector else { return subscript };
                let index = this.element_of(indices, ty, &[subscript]);
                let index = this.convert(index, ir::Type::I64);
                this.sub(index, lower)
            };
            let subscripts: Vec<Value> = subscripts.iter().zip(vectors).map(pick).collect();
            this.element(section, &subscripts)
        })
    }

    /// `structures%component(subscripts)`, where the structures are the array.
    fn component_element(
        &mut self,
        array: &Expr,
        structures: &Expr,
        index: u32,
        subscripts: &[Subscript],
    ) -> Value {
        let component = self.component(structures.ty, index);
        let parent = self.parent(structures);
        let null = self.null();
        let layout = self.shaped(null, &component.object, None);
        let mut offset = self.bytes(component.offset);
        for (axis, (subscript, dimension)) in
            subscripts.iter().zip(self.dimensions(layout)).enumerate()
        {
            if let Subscript::Index(index) = subscript {
                let index = self.index_value(index);
                let lower = dimension.lower;
                let extent = dimension.extent;
                self.check_index(Subscripted { array, axis, lower, extent }, index);
                let skipped = self.sub(index, lower);
                let bytes = self.mul(skipped, dimension.stride);
                offset = self.add(offset, bytes);
            }
        }
        let size = self.element_size(layout);
        self.part_of(parent, offset, size)
    }

    fn triplet(
        &mut self,
        [first, last, stride]: [Option<&Expr>; 3],
        lower: Value,
        extent: Value,
    ) -> Range {
        let first_index = first.map_or(lower, |first| self.index_value(first));
        let start = self.sub(first_index, lower);
        let (distance, step) = match last {
            Some(last) => {
                let last = self.index_value(last);
                (self.sub(last, first_index), self.index_or(stride, 1))
            }
            None if first.is_none() && stride.is_none() => return self.range(extent),
            None => {
                let end = self.plus(extent, -1);
                (self.sub(end, start), self.index_or(stride, 1))
            }
        };
        self.check_stride(step);
        let covered = self.add(distance, step);
        let count = self.div(covered, step);
        Range { start, step, count: self.at_least(count, 0) }
    }

    /// One element of a variable, as a variable.
    pub fn element_variable(&mut self, array: Value, ty: Type, subscripts: &[Value]) -> Value {
        let address = match self.ty(array) {
            ir::Type::View(1..) => self.element(array, subscripts),
            ir::Type::Value(1..) => self.apply(array, subscripts, ir::Type::Ptr),
            _ => return array,
        };
        if !carries_size(ty) {
            return address;
        }
        let size = self.element_size(array);
        self.view(address, size, &[])
    }

    pub fn address_of(&mut self, data: Value) -> Value {
        if self.ty(data) == ir::Type::Ptr { data } else { self.base(data) }
    }

    /// Makes a view of rank 0 from the address of a scalar; other forms stay.
    pub fn as_view(&mut self, data: Value, ty: Type) -> Value {
        if self.ty(data) != ir::Type::Ptr {
            return data;
        }
        let size = self.size_of(ty);
        self.view(data, size, &[])
    }

    /// The lower bounds that LBOUND gives, empty dimensions aside: only a whole array has its own.
    pub fn visible_lower_bounds(&mut self, expr: &Expr, value: Value) -> Vec<Value> {
        let whole = match &expr.kind {
            ExprKind::Variable(_) | ExprKind::Constant(_) => true,
            ExprKind::Component { base, .. } => base.rank == 0,
            _ => false,
        };
        if whole { self.lower_bounds(value) } else { vec![self.i64(1); self.rank(value)] }
    }

    /// The designator's elements are known to be adjacent.
    pub fn is_simply_contiguous(&self, expr: &Expr) -> bool {
        match (&expr.kind, self.object_of(expr)) {
            _ if expr.rank == 0 && !self.program.is_assumed_rank(expr) => true,
            (_, Some(object)) => {
                object.contiguous
                    || object.indirection == Indirection::Allocatable
                    || matches!(object.shape, Shape::Explicit(_))
            }
            (ExprKind::Subscript { base, subscripts }, _) => {
                let is_whole = |subscript: &&Subscript| {
                    matches!(
                        subscript,
                        Subscript::Triplet { lower: None, upper: None, stride: None }
                    )
                };
                let mut rest = subscripts.iter().skip_while(is_whole).peekable();
                rest.next_if(|subscript| {
                    matches!(subscript, Subscript::Triplet { stride: None, .. })
                });
                self.object_of(base).is_some()
                    && self.is_simply_contiguous(base)
                    && rest.all(|subscript| matches!(subscript, Subscript::Index(_)))
            }
            (ExprKind::Coindexed { base, .. }, _) => self.is_simply_contiguous(base),
            (ExprKind::Constant(_), _) => true,
            _ => false,
        }
    }
}

pub fn is_designator(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Variable(_)) || expr.base().is_some()
}
