//! Array and structure constructors.

use crate::context::Lowerer;
use crate::context::types::{is_string, register};
use crate::expr::array::Operand;
use crate::expr::buffer::Buffer;
use ferrotran_ir::{self as ir, Build, Predicate, Value};
use ferrotran_sema::program::{
    Expr, ExprKind, Indirection, ListItem, LoopControl, Node, PointerBounds, Type,
};

/// An array constructor whose size is not known beforehand.
#[derive(Clone, Copy)]
struct Growing {
    buffer: Buffer,
    /// The addresses of the number of elements, and of their size; -1 until the first is seen.
    count: Value,
    size: Value,
    ty: Type,
}

fn before_conversion(value: &Expr) -> &Expr {
    if let ExprKind::Convert(inner) = &value.kind { inner } else { value }
}

impl Lowerer<'_, '_> {
    pub fn array_constructor(
        &mut self,
        items: &[ListItem],
        length: Option<&Expr>,
        ty: Type,
    ) -> Value {
        let size = match length {
            Some(length) => {
                let length = self.index_value(length);
                let length = self.at_least(length, 0);
                Some(self.times(length, ty.kind().into()))
            }
            None => (!is_string(ty)).then(|| self.size_of(ty)),
        };
        let values: Option<Vec<&Expr>> = items
            .iter()
            .map(|item| match item {
                ListItem::Value(value) => Some(value),
                ListItem::ImpliedDo(..) => None,
            })
            .collect();
        if let Some(values) = values {
            return self.listed_array(&values, size, ty);
        }
        if let [ListItem::ImpliedDo(control, inner)] = items
            && let [ListItem::Value(element @ Expr { rank: 0, .. })] = &inner[..]
            && register(ty).is_some()
            && !self.has_side_effects(element)
        {
            return self.formula_array(control, element);
        }
        self.grown_array(items, size, ty)
    }

    fn has_side_effects(&self, expr: &Expr) -> bool {
        expr.any(|node| match node {
            Node::Expr(Expr { kind: ExprKind::Call(call), .. }) => {
                !self.program.procedures[call.interface].pure
            }
            Node::Expr(Expr { kind: ExprKind::Library(_), .. }) => true,
            _ => false,
        })
    }

    /// `[a, b, c]`.
    fn listed_array(&mut self, items: &[&Expr], size: Option<Value>, ty: Type) -> Value {
        let values: Vec<Value> = items.iter().map(|item| self.evaluate(item)).collect();
        let size = size
            .or_else(|| values.first().map(|&first| self.element_size(first)))
            .unwrap_or_else(|| self.i64(0));
        let mut starts = Vec::new();
        let mut count = self.i64(0);
        for &value in &values {
            starts.push(count);
            let elements = self.element_count(value);
            count = self.add(count, elements);
        }
        let array = self.temporary_array(ty, size, &[count]);
        for (value, start) in values.into_iter().zip(starts) {
            let address = self.element(array, &[start]);
            self.place_item(address, size, value, ty);
        }
        array
    }

    fn place_item(&mut self, address: Value, size: Value, value: Value, ty: Type) {
        let extents = self.extents(value);
        let target = self.laid_out(address, ty, size, &[], &extents);
        self.initialise_with(target, value, ty);
    }

    /// `[(element, i = ...)]`, which needs no storage.
    fn formula_array(&mut self, control: &LoopControl, element: &Expr) -> Value {
        let range = self.loop_range(control);
        let size = self.size_of(element.ty);
        let count = self.at_least(range.count, 0);
        self.elemental(size, &[count], |this, position| {
            let index = this.index_at(range, position[0]);
            this.bind_private_index(control.variable, index);
            this.evaluate(element)
        })
    }

    fn grown_array(&mut self, items: &[ListItem], size: Option<Value>, ty: Type) -> Value {
        let zero = self.i64(0);
        let unknown = self.i64(-1);
        let size = size.or_else(|| self.declared_item_size(items));
        let growing = Growing {
            buffer: self.buffer(),
            count: self.spill(zero),
            size: self.spill(size.unwrap_or(unknown)),
            ty,
        };
        self.append_items(growing, items);
        let (address, _) = self.contents(growing.buffer);
        let count = self.load(growing.count, ir::Type::I64);
        let size = size.unwrap_or_else(|| {
            let seen = self.load(growing.size, ir::Type::I64);
            self.at_least(seen, 0)
        });
        let array = self.dense_view(address, size, &[], &[count]);
        self.defer_destroy(array, ty);
        array
    }

    /// The size of the first string, where that is known even if no loop runs.
    fn declared_item_size(&mut self, items: &[ListItem]) -> Option<Value> {
        let size = match items.first()? {
            ListItem::ImpliedDo(_, inner) => return self.declared_item_size(inner),
            ListItem::Value(Expr { kind: ExprKind::Constant(text), ty, .. }) => {
                text.length() * u64::from(ty.kind())
            }
            ListItem::Value(Expr { kind: ExprKind::Subscript { base, .. }, .. }) => {
                self.program.element_size(self.object_of(base)?)?
            }
            ListItem::Value(item) => self.program.element_size(self.object_of(item)?)?,
        };
        Some(self.bytes(size))
    }

    fn append_items(&mut self, growing: Growing, items: &[ListItem]) {
        for item in items {
            self.scope(|this| match item {
                ListItem::ImpliedDo(control, inner) => {
                    this.counted_loop(control, ir::Loop::default(), |this| {
                        this.append_items(growing, inner)
                    })
                }
                ListItem::Value(expr) => {
                    let value = this.evaluate(expr);
                    let mut size = this.size_of_element(value, growing.ty);
                    if is_string(growing.ty) {
                        let earlier = this.load(growing.size, ir::Type::I64);
                        let is_first = this.compare_with(Predicate::Less, earlier, 0);
                        size = this.select(is_first, size, earlier);
                        this.store(growing.size, size);
                    }
                    let before = this.load(growing.count, ir::Type::I64);
                    let added = this.element_count(value);
                    let count = this.add(before, added);
                    let bytes = this.mul(added, size);
                    this.store(growing.count, count);
                    let address = this.extend(growing.buffer, bytes);
                    this.place_item(address, size, value, growing.ty);
                }
            });
        }
    }

    pub fn structure_constructor(&mut self, values: &[Option<Expr>], ty: Type) -> Value {
        let size = self.size_of(ty);
        let structure = self.temporary_array(ty, size, &[]);
        self.fill(structure, 0, size);
        for (value, index) in values.iter().zip(0..) {
            let Some(value) = value.as_ref().filter(|value| !matches!(value.kind, ExprKind::Null))
            else {
                continue;
            };
            self.scope(|this| match this.component_descriptor(structure, ty, index) {
                Some(descriptor) if descriptor.object.indirection == Indirection::Pointer => {
                    let target = this.pointer_target(&PointerBounds::OfTarget, value);
                    this.point(&descriptor, target);
                }
                Some(descriptor)
                    if let given = before_conversion(value)
                        && this.indirection_of(given) == Indirection::Allocatable =>
                {
                    let data = this.variable(given);
                    let allocated = this.exists(data);
                    this.when(allocated, |this| {
                        this.scope(|this| {
                            let mut source = this.read(data, given.ty);
                            let lower = this.visible_lower_bounds(given, data);
                            if given.ty != value.ty {
                                source = this
                                    .converted(Operand { value: source, ty: given.ty }, value.ty);
                            }
                            this.assign_reallocating(&descriptor, source, lower);
                        })
                    });
                }
                Some(descriptor) => {
                    let (source, lower) = this.evaluate_with_bounds(value);
                    this.assign_reallocating(&descriptor, source, lower);
                }
                None => {
                    let source = this.evaluate(value);
                    let target = this.select_component(structure, ty, index);
                    this.initialise_with(target, source, value.ty);
                }
            });
        }
        structure
    }
}
