//! FORALL. Where no iteration can see what another assigns, it is a plain nest of loops.
//! Otherwise the active index tuples are listed, and each statement first computes all its
//! values and addresses, then stores them.

use crate::context::Lowerer;
use crate::context::types::{carrier, carries_size, is_string};
use crate::expr::array::Operand;
use crate::expr::buffer::Buffer;
use crate::images::Remote;
use crate::stmt::masked::{MASK, WhereArms};
use ferrotran_abi::descriptor;
use ferrotran_abi::images::ImageRoutine;
use ferrotran_ir::{self as ir, Binary, Build, Loop, Order, Value};
use ferrotran_sema::program::{
    Argument, Call, Expr, ExprKind, Indirection, LoopControl, Node, Object, PointerBounds, Shape,
    Stmt, StmtKind, Subscript, Type, VariableId,
};

/// Values that wait to be stored.
#[derive(Clone, Copy)]
struct Postponed {
    /// For each: where it goes, the size there, its offset among the values, and its own size.
    entries: Buffer,
    values: Buffer,
}

const ENTRY_SIZE: i64 = 32;

/// The active combinations of index values, each as so many i64. Under a WHERE, the offset of
/// the tuple's mask in `masks` follows.
#[derive(Clone)]
struct Tuples {
    indices: Vec<VariableId>,
    list: Buffer,
    masks: Option<Buffer>,
}

impl Lowerer<'_, '_> {
    pub fn forall(&mut self, indices: &[LoopControl], mask: Option<&Expr>, body: &[Stmt]) {
        if self.iterations_are_separate(indices, mask, body) {
            return self.index_space(Order::Independent, indices, mask, |this| {
                body.iter().for_each(|statement| {
                    this.scope(|this| this.masked_statement(&statement.kind, None))
                });
            });
        }
        let start = Tuples { indices: Vec::new(), list: self.buffer(), masks: None };
        self.add_tuple(&start, None);
        self.listed_forall(&start, indices, mask, body);
    }

    /// Each assigned variable is mentioned only by its own name and at the subscripts of the
    /// outer indices that it is assigned at, and no procedure can reach it.
    fn iterations_are_separate(
        &self,
        indices: &[LoopControl],
        mask: Option<&Expr>,
        body: &[Stmt],
    ) -> bool {
        let mut targets = Vec::new();
        let mut expressions = Vec::new();
        let mut simple = true;
        let mut note = |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Assign { target, .. }, .. }) => targets.push(target),
            Node::Stmt(Stmt {
                kind: StmtKind::PointerAssign { .. } | StmtKind::Call { .. },
                ..
            }) => simple = false,
            Node::Expr(expr) => expressions.push(expr),
            _ => {}
        };
        if let Some(mask) = mask {
            mask.walk(&mut note);
        }
        Stmt::walk_all(body, &mut note);
        let calls = expressions.iter().any(|expr| matches!(expr.kind, ExprKind::Call(_)));
        let has_pointers =
            expressions.iter().any(|expr| self.indirection_of(expr) == Indirection::Pointer);
        simple
            && !has_pointers
            && targets.iter().all(|target| {
                let Some(id) = target.root_variable().filter(|_| !target.is_coindexed()) else {
                    return false;
                };
                let mentions =
                    expressions.iter().filter(|expr| self.may_hold(expr, target)).count();
                let own = index_pattern(target, id, indices);
                let alike = expressions
                    .iter()
                    .filter(|expr| {
                        is_subscripted(expr, id) && index_pattern(expr, id, indices) == own
                    })
                    .count();
                let separate = mentions == 1
                    || mentions == alike && own.iter().flatten().count() == indices.len();
                separate && !(calls && self.is_exposed(target))
            })
    }

    fn add_tuple(&mut self, tuples: &Tuples, mask_offset: Option<Value>) {
        let size = self.i64(tuple_size(tuples));
        let address = self.extend(tuples.list, size);
        for (&index, position) in tuples.indices.iter().zip(0..) {
            let variable = self.whole_variable(index);
            let value = self.read(variable, self.program.variables[index].object.ty);
            let value = self.convert(value, ir::Type::I64);
            self.store_at(address, 8 * position, value);
        }
        if let Some(offset) = mask_offset {
            self.store_at(address, 8 * tuples.indices.len() as u64, offset);
        }
    }

    /// Runs `body` for each record of a buffer, which must not grow meanwhile.
    fn each_record(&mut self, buffer: Buffer, size: i64, body: impl FnOnce(&mut Self, Value)) {
        let (data, bytes) = self.contents(buffer);
        let size = self.i64(size);
        let count = self.div(bytes, size);
        self.repeat(count, |this, position| {
            let address = this.index(data, position, size);
            this.scope(|this| body(this, address));
        });
    }

    /// `body` is given the address of the tuple's mask.
    fn each_tuple(&mut self, tuples: &Tuples, body: impl FnOnce(&mut Self, Option<Value>)) {
        self.each_record(tuples.list, tuple_size(tuples), |this, tuple| {
            for (&index, position) in tuples.indices.iter().zip(0..) {
                let value = this.load_at(tuple, 8 * position, ir::Type::I64);
                let value = this.convert(value, carrier(this.program.variables[index].object.ty));
                this.bind_private_index(index, value);
            }
            let mask = tuples.masks.map(|masks| {
                let (data, _) = this.contents(masks);
                let offset = this.load_at(tuple, 8 * tuples.indices.len() as u64, ir::Type::I64);
                this.offset(data, offset)
            });
            body(this, mask);
        });
    }

    fn mask_view(&mut self, address: Option<Value>, model: Value) -> Option<Value> {
        let size = self.size_of(MASK);
        let extents = self.extents(model);
        address.map(|address| self.dense_view(address, size, &[], &extents))
    }

    fn listed_forall(
        &mut self,
        outer: &Tuples,
        indices: &[LoopControl],
        mask: Option<&Expr>,
        body: &[Stmt],
    ) {
        let all = outer
            .indices
            .iter()
            .copied()
            .chain(indices.iter().map(|control| control.variable))
            .collect();
        let tuples = Tuples { indices: all, list: self.buffer(), masks: None };
        self.each_tuple(outer, |this, _| {
            this.index_space(Order::Sequential, indices, mask, |this| this.add_tuple(&tuples, None))
        });
        self.listed_statements(&tuples, body);
    }

    fn listed_statements(&mut self, tuples: &Tuples, body: &[Stmt]) {
        for statement in body {
            self.at(statement.span);
            self.scope(|this| match &statement.kind {
                StmtKind::Assign { target, value }
                    if tuples.masks.is_none() && this.may_reallocate(target, value) =>
                {
                    this.listed_reallocation(tuples, target, value)
                }
                StmtKind::Assign { target, value } => this.listed_assignment(tuples, target, value),
                StmtKind::PointerAssign { pointer, bounds, target } => {
                    this.listed_pointer_assignment(tuples, pointer, bounds, target)
                }
                StmtKind::Call { call, .. } => this.listed_defined_assignment(tuples, call),
                StmtKind::Where(arms) => this.listed_where(tuples, arms),
                StmtKind::Forall { indices, mask, body } => {
                    this.listed_forall(tuples, indices, mask.as_ref(), body)
                }
                other => this.masked_statement(other, None),
            });
        }
    }

    fn listed_where(&mut self, tuples: &Tuples, arms: &WhereArms) {
        let mut pending = tuples.clone();
        for (condition, body) in arms {
            let Some(condition) = condition else { return self.listed_statements(&pending, body) };
            let [control, rest] = [(); 2].map(|()| Tuples {
                indices: tuples.indices.clone(),
                list: self.buffer(),
                masks: Some(self.buffer()),
            });
            self.each_tuple(&pending, |this, within| {
                let mut condition = this.operand(condition);
                let within = this.mask_view(within, condition.value);
                let count = this.element_count(condition.value);
                for (side, wanted) in [(&control, true), (&rest, false)] {
                    let Some(masks) = side.masks else { continue };
                    let mask = this.narrow_mask(within, condition, wanted);
                    let (_, offset) = this.contents(masks);
                    let address = this.extend(masks, count);
                    let Some(kept) = this.mask_view(Some(address), mask) else { continue };
                    this.initialise_with(kept, mask, MASK);
                    this.add_tuple(side, Some(offset));
                    condition = Operand { value: kept, ty: MASK };
                }
            });
            self.listed_statements(&control, body);
            pending = rest;
        }
    }

    /// Notes a store of `size` bytes to `target`, and gives the address for its value.
    fn postpone(
        &mut self,
        postponed: Postponed,
        target: Value,
        target_size: Value,
        size: Value,
    ) -> Value {
        let entry_size = self.i64(ENTRY_SIZE);
        let (_, offset) = self.contents(postponed.values);
        let rounded = self.plus(size, 15);
        let entry = self.extend(postponed.entries, entry_size);
        for (field, position) in [target, target_size, offset, size].into_iter().zip(0..) {
            self.store_at(entry, 8 * position, field);
        }
        let aligned = self.binary_with(Binary::And, rounded, -16);
        self.extend(postponed.values, aligned)
    }

    /// `body` is given views of each target and its value.
    fn each_postponed(&mut self, postponed: Postponed, body: impl FnOnce(&mut Self, Value, Value)) {
        let (values, _) = self.contents(postponed.values);
        self.each_record(postponed.entries, ENTRY_SIZE, |this, entry| {
            let [target_size, offset, size] =
                [8, 16, 24].map(|offset| this.load_at(entry, offset, ir::Type::I64));
            let target = this.load(entry, ir::Type::Ptr);
            let value = this.offset(values, offset);
            let target = this.view(target, target_size, &[]);
            let value = this.view(value, size, &[]);
            body(this, target, value);
        });
    }

    /// Saves each chosen element of the value, with the address that it is for.
    fn postpone_elements(&mut self, tuples: &Tuples, target: &Expr, value: &Expr) -> Postponed {
        let postponed = Postponed { entries: self.buffer(), values: self.buffer() };
        self.each_tuple(tuples, |this, mask| {
            let source = this.evaluate(value);
            let storage = this.variable(target);
            let source = this.addressable_string(source, value.ty);
            let mask = this.mask_view(mask, storage);
            let extents = this.extents(storage);
            let target_size = this.size_of_element(storage, target.ty);
            let size = this.size_of_element(source, value.ty);
            this.each_element(Loop::default(), &extents, |this, subscripts| {
                let selected = this.is_selected(mask, subscripts);
                this.when(selected, |this| {
                    let element = this.element_of(source, value.ty, subscripts);
                    let place = this.element_variable(storage, target.ty, subscripts);
                    let address = this.address_of(place);
                    let saved = this.postpone(postponed, address, target_size, size);
                    let saved = this.laid_out(saved, value.ty, size, &[], &[]);
                    this.initialise_with(saved, element, value.ty);
                });
            });
        });
        postponed
    }

    fn scalar_of_view(&mut self, view: Value, ty: Type) -> Value {
        if is_string(ty) { view } else { self.base(view) }
    }

    /// Each value is saved as the other image is to have it, after that image's number.
    fn listed_put(&mut self, tuples: &Tuples, target: &Expr, value: &Expr) {
        const IMAGE_ROOM: u64 = 16;
        let postponed = Postponed { entries: self.buffer(), values: self.buffer() };
        let mut access = None;
        self.each_tuple(tuples, |this, mask| {
            let source = this.evaluate(value);
            let source = this.addressable_string(source, value.ty);
            let remote = this.remote(target);
            access = Some(remote.access);
            let mask = this.mask_view(mask, remote.data);
            let extents = this.extents(remote.data);
            let size = this.size_of_element(remote.data, target.ty);
            let room = this.plus(size, IMAGE_ROOM as i64);
            this.each_element(Loop::default(), &extents, |this, subscripts| {
                let selected = this.is_selected(mask, subscripts);
                this.when(selected, |this| {
                    let element = this.element_of(source, value.ty, subscripts);
                    let place = this.element_variable(remote.data, target.ty, subscripts);
                    let address = this.address_of(place);
                    let saved = this.postpone(postponed, address, size, room);
                    this.store(saved, remote.image);
                    let saved = this.offset_by(saved, IMAGE_ROOM);
                    let saved = this.laid_out(saved, value.ty, size, &[], &[]);
                    this.initialise_with(saved, element, value.ty);
                });
            });
        });
        let access = access.expect("the body of the loop has been built");
        self.each_postponed(postponed, |this, data, saved| {
            let saved = this.base(saved);
            let image = this.load(saved, ir::Type::I64);
            let value = this.offset_by(saved, IMAGE_ROOM);
            let bytes = this.element_size(data);
            this.move_remote_bytes(ImageRoutine::Put, Remote { image, access, data }, value, bytes);
        });
    }

    fn listed_assignment(&mut self, tuples: &Tuples, target: &Expr, value: &Expr) {
        if self.is_remote(target) {
            return self.listed_put(tuples, target, value);
        }
        let postponed = self.postpone_elements(tuples, target, value);
        let ty = target.ty;
        self.each_postponed(postponed, |this, target, value| {
            let target = this.scalar_of_view(target, ty);
            let saved = this.scalar_of_view(value, ty);
            let value = this.read(saved, ty);
            this.assign_value(target, value, ty, None);
            this.destroy(saved, ty);
        });
    }

    /// Each value waits on the heap, and its descriptor in the list.
    fn listed_reallocation(&mut self, tuples: &Tuples, target: &Expr, value: &Expr) {
        let postponed = Postponed { entries: self.buffer(), values: self.buffer() };
        let ty = target.ty;
        self.each_tuple(tuples, |this, _| {
            let (source, lower) = this.evaluate_with_bounds(value);
            let Some(descriptor) = this.descriptor_of(target) else { return };
            let size = descriptor.size.unwrap_or_else(|| this.element_size(source));
            let extents = this.extents(source);
            let bytes = this.dense_bytes(size, &extents);
            let address = this.heap(bytes);
            let copy = this.laid_out(address, ty, size, &lower, &extents);
            this.initialise_with(copy, source, ty);
            let copy = this.as_view(copy, ty);
            let room = this.bytes(descriptor::size(extents.len(), true));
            let saved = this.postpone(postponed, descriptor.address, room, room);
            this.store_descriptor(saved, copy, ty, descriptor::Attribute::Other);
        });
        self.each_postponed(postponed, |this, place, saved| {
            let address = this.base(place);
            let saved = this.base(saved);
            let descriptor = match target.kind {
                ExprKind::Variable(id) => this.variable_descriptor(id),
                _ => this.object_of(target).map(|object| {
                    let size = this.declared_size(object, None);
                    this.descriptor_at(address, object, size, 0)
                }),
            };
            let Some(descriptor) = descriptor else { return };
            let object = Object { shape: Shape::Deferred(value.rank), ..descriptor.object.clone() };
            let mut copy = this.load_descriptor(saved, &object);
            let lower = this.lower_bounds(copy);
            let base = this.base(copy);
            if value.rank == 0 && !carries_size(ty) {
                copy = base;
            }
            let source = this.read(copy, ty);
            this.assign_reallocating(&descriptor, source, lower);
            this.destroy(copy, ty);
            this.free(base);
        });
    }

    fn listed_defined_assignment(&mut self, tuples: &Tuples, call: &Call) {
        if call.arguments.first().and_then(|it| it.expr()).is_some_and(|it| self.is_remote(it)) {
            return self
                .error("a defined assignment to a coindexed object is not supported in FORALL");
        }
        let [Argument::Given(target), Argument::Given(value)] = &call.arguments[..] else { return };
        if !self.program.procedures[call.interface].elemental && target.rank.max(value.rank) > 0 {
            return self.error("a defined assignment of arrays in a FORALL must be elemental");
        }
        let postponed = self.postpone_elements(tuples, target, value);
        self.each_postponed(postponed, |this, to, from| {
            let arguments = [(to, target.ty), (from, value.ty)]
                .map(|(view, ty)| Operand { value: this.scalar_of_view(view, ty), ty });
            this.call_on_variables(call, &arguments);
            this.destroy(arguments[1].value, value.ty);
        });
    }

    fn listed_pointer_assignment(
        &mut self,
        tuples: &Tuples,
        pointer: &Expr,
        bounds: &PointerBounds,
        target: &Expr,
    ) {
        let postponed = Postponed { entries: self.buffer(), values: self.buffer() };
        self.each_tuple(tuples, |this, _| {
            let data = this.pointer_target(bounds, target);
            let Some(mut descriptor) = this.descriptor_of(pointer) else { return };
            let size = this.bytes(if crate::variable::descriptor::is_bare(descriptor.object) {
                8
            } else {
                descriptor::size(pointer.rank.into(), pointer.ty.is_polymorphic())
            });
            let saved = this.postpone(postponed, descriptor.address, size, size);
            this.copy_bytes(saved, descriptor.address, size);
            descriptor.address = saved;
            this.point(&descriptor, data);
        });
        self.each_postponed(postponed, |this, target, value| {
            let to = this.base(target);
            let from = this.base(value);
            let size = this.element_size(value);
            this.copy_bytes(to, from, size);
        });
    }
}

fn tuple_size(tuples: &Tuples) -> i64 {
    8 * (tuples.indices.len() as i64 + 1)
}

fn is_subscripted(expr: &Expr, id: VariableId) -> bool {
    matches!(&expr.kind, ExprKind::Subscript { base, .. } if matches!(base.kind, ExprKind::Variable(other) if other == id))
}

/// For each subscript that a designator gives the variable: the index that it is, if it is one
/// and no earlier subscript is.
fn index_pattern(expr: &Expr, id: VariableId, indices: &[LoopControl]) -> Vec<Option<VariableId>> {
    let (true, ExprKind::Subscript { subscripts, .. }) = (is_subscripted(expr, id), &expr.kind)
    else {
        return expr.base().map(|parent| index_pattern(parent, id, indices)).unwrap_or_default();
    };
    let mut pattern = Vec::new();
    for subscript in subscripts {
        pattern.push(match subscript {
            Subscript::Index(Expr { kind: ExprKind::Variable(index), .. }) => {
                Some(*index).filter(|&index| {
                    indices.iter().any(|control| control.variable == index)
                        && !pattern.contains(&Some(index))
                })
            }
            _ => None,
        });
    }
    pattern
}
