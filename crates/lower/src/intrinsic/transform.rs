//! Functions that rearrange arrays.

use super::{Arguments, Optional};
use crate::context::Lowerer;
use crate::context::types::{carrier, carries_size, is_string, register};
use crate::expr::array::Operand;
use ferrotran_ir::{self as ir, Build, Loop, Predicate, Unary, Value};
use ferrotran_sema::program::{Expr, Intrinsic, Type};

impl Lowerer<'_, '_> {
    pub(super) fn transformation(
        &mut self,
        intrinsic: Intrinsic,
        arguments: Arguments,
        expr: &Expr,
    ) -> Value {
        match intrinsic {
            Intrinsic::Matmul => self.matmul(arguments, expr.ty),
            Intrinsic::Transpose => {
                let matrix = self.operand(arguments.required(0));
                let extents = self.extents(matrix.value);
                self.rearranged(matrix, &[extents[1], extents[0]], |_, subscripts| {
                    vec![subscripts[1], subscripts[0]]
                })
            }
            Intrinsic::Reshape => self.reshape(arguments, expr),
            Intrinsic::Spread => {
                let source = self.reusable(arguments.required(0));
                let axis = self.axis(arguments.get(1));
                let copies = self.index_value(arguments.required(2));
                let extents = self.extents(source.value);
                let copies = self.at_least(copies, 0);
                let extents = self.inserted(&extents, axis, copies);
                self.rearranged(source, &extents, |this, subscripts| this.without(subscripts, axis))
            }
            Intrinsic::Cshift | Intrinsic::Eoshift => {
                self.shifted(arguments, intrinsic == Intrinsic::Cshift)
            }
            Intrinsic::Pack => self.pack(arguments),
            Intrinsic::Unpack => self.unpack(arguments),
            _ => self.transfer_bits(arguments, expr),
        }
    }

    /// An operand whose elements are cheap to read many times.
    pub(super) fn reusable(&mut self, expr: &Expr) -> Operand {
        let value = self.evaluate(expr);
        Operand {
            value: if self.ty(value).is_scalar() {
                value
            } else {
                self.stored_value(value, expr.ty)
            },
            ty: expr.ty,
        }
    }

    /// An array each of whose elements is the source's at other subscripts.
    fn rearranged(
        &mut self,
        source: Operand,
        extents: &[Value],
        subscripts: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Value {
        let size = self.size_of_element(source.value, source.ty);
        self.elemental(size, extents, |this, own| {
            let subscripts = subscripts(this, own);
            this.element_of(source.value, source.ty, &subscripts)
        })
    }

    fn shifted(&mut self, arguments: Arguments, circular: bool) -> Value {
        let array = self.operand(arguments.required(0));
        let shift = self.reusable(arguments.required(1));
        let boundary =
            arguments.get(2).filter(|_| !circular).map(|boundary| self.optional(boundary));
        let axis = self.axis(arguments.get(if circular { 2 } else { 3 }));
        let extents = self.extents(array.value);
        let size = self.size_of_element(array.value, array.ty);
        let extent = self.pick(&extents, axis);
        let blank = (!circular).then(|| self.default_boundary(array.ty, size));
        let distance =
            |this: &mut Self, others: &[Value]| {
                let distance = this.element_of(shift.value, shift.ty, others);
                let distance = this.convert(distance, ir::Type::I64);
                let period = this.at_least(extent, 1);
                if !circular {
                    return distance;
                }
                let size = this.unary(Unary::Abs, distance);
                let is_short = this.compare(Predicate::UnsignedLess, size, period);
                this.choose_one(is_short, |this, is_short| {
                    if is_short { distance } else { this.rem(distance, period) }
                })
            };
        let uniform = (self.rank(shift.value) == 0).then(|| distance(self, &[]));
        self.elemental(size, &extents, |this, subscripts| {
            let others = this.without(subscripts, axis);
            let position = this.pick(subscripts, axis);
            let distance = uniform.unwrap_or_else(|| distance(this, &others));
            let mut position = this.add(position, distance);
            let mut inside = this.compare(Predicate::UnsignedLess, position, extent);
            if circular {
                let is_back = this.compare_with(Predicate::Less, distance, 0);
                let ahead = this.add(position, extent);
                let behind = this.sub(position, extent);
                let wrapped = this.select(is_back, ahead, behind);
                position = this.select(inside, position, wrapped);
                inside = this.bool(true);
            }
            this.choose_one(inside, |this, inside| {
                let element = match (inside, blank, boundary) {
                    (false, Some(blank), Some(boundary)) => {
                        this.optional_element(boundary, &others, blank)
                    }
                    (false, Some(blank), None) => blank,
                    _ => {
                        let subscripts = this.inserted(&others, axis, position);
                        this.element_of(array.value, array.ty, &subscripts)
                    }
                };
                if carries_size(array.ty) { this.base(element) } else { element }
            })
        })
    }

    fn default_boundary(&mut self, ty: Type, size: Value) -> Value {
        if !is_string(ty) {
            return self.number(carrier(ty), 0.0);
        }
        let [address, _] = self.static_text("");
        let zero = self.i64(0);
        let empty = self.view(address, zero, &[]);
        self.padded(empty, size, ty)
    }

    /// All the elements of a dense array, as one dimension.
    fn flattened(&mut self, dense: Value) -> (Value, Value) {
        let base = self.base(dense);
        let size = self.element_size(dense);
        let count = self.element_count(dense);
        (self.dense_view(base, size, &[], &[count]), count)
    }

    fn reshape(&mut self, arguments: Arguments, expr: &Expr) -> Value {
        let ty = expr.ty;
        let rank = usize::from(expr.rank);
        let source = self.in_dense_memory(arguments.required(0));
        let extents = self.integer_elements(arguments.required(1), rank);
        let base = self.base(source);
        let size = self.element_size(source);
        if arguments.get(2).is_none() && arguments.get(3).is_none() {
            return self.dense_view(base, size, &[], &extents);
        }
        let (source, count) = self.flattened(source);
        let pad = arguments.get(2).map(|pad| {
            // It may be an absent argument.
            let data = self.argument_data(pad);
            let dense = self.made_dense(pad, data);
            self.flattened(dense)
        });
        let mut axes: Vec<Value> = (0..rank as i64).map(|axis| self.i64(axis)).collect();
        if let Some(order) = arguments.get(3) {
            let given = self.optional(order);
            for axis in &mut axes {
                let default = self.plus(*axis, 1);
                let default = self.convert(default, carrier(order.ty));
                let dim = self.optional_element(given, &[*axis], default);
                let dim = self.convert(dim, ir::Type::I64);
                *axis = self.plus(dim, -1);
            }
        }
        self.elemental(size, &extents, |this, subscripts| {
            let mut position = this.i64(0);
            for &axis in axes.iter().rev() {
                let extent = this.pick(&extents, axis);
                let subscript = this.pick(subscripts, axis);
                position = this.mul(position, extent);
                position = this.add(position, subscript);
            }
            let inside = if pad.is_some() {
                this.compare(Predicate::Less, position, count)
            } else {
                this.bool(true)
            };
            let address = this.choose_one(inside, |this, inside| match pad {
                Some((pad, period)) if !inside => {
                    let beyond = this.sub(position, count);
                    let position = this.rem(beyond, period);
                    this.element(pad, &[position])
                }
                _ => this.element(source, &[position]),
            });
            this.read(address, ty)
        })
    }

    /// Visits the elements in order; `visit` takes the subscripts, whether the mask is true
    /// there, and the number of true elements before. Gives the number of them all.
    fn each_masked(
        &mut self,
        mask: Operand,
        extents: &[Value],
        mut visit: impl FnMut(&mut Self, &[Value], bool, Value),
    ) -> Value {
        let zero = self.i64(0);
        let count =
            self.over_elements(Loop::default(), extents, &[zero], |this, subscripts, count| {
                let element = this.element_of(mask.value, mask.ty, subscripts);
                let chosen = this.is_nonzero(element);
                this.choose(chosen, |this, chosen| {
                    this.scope(|this| visit(this, subscripts, chosen, count[0]));
                    vec![this.plus(count[0], chosen.into())]
                })
            });
        count[0]
    }

    fn copy_element(&mut self, to: Value, at: &[Value], from: Operand, subscripts: &[Value]) {
        let value = self.element_of(from.value, from.ty, subscripts);
        let target = self.element_variable(to, from.ty, at);
        self.initialise_with(target, value, from.ty);
    }

    fn pack(&mut self, arguments: Arguments) -> Value {
        let array = self.operand(arguments.required(0));
        let mask = self.reusable(arguments.required(1));
        let size = self.size_of_element(array.value, array.ty);
        let extents = self.extents(array.value);
        let chosen = self.elementwise(&[mask, array], mask.ty, None, |_, x| x[0]);
        let mut count = self.count_true(Operand { value: chosen, ty: mask.ty });
        let vector = arguments.get(2).map(|vector| self.optional(vector));
        if let Some(Optional { operand, present, .. }) = vector {
            let given = self.element_count(operand.value);
            count = present.map_or(given, |present| self.select(present, given, count));
        }
        let result = self.temporary_array(array.ty, size, &[count]);
        let packed = self.each_masked(mask, &extents, |this, subscripts, chosen, position| {
            if chosen {
                this.copy_element(result, &[position], array, subscripts);
            }
        });
        if let Some(vector) = vector {
            let rest = self.sub(count, packed);
            self.repeat(rest, |this, position| {
                let position = [this.add(packed, position)];
                this.copy_element(result, &position, vector.operand, &position);
            });
        }
        result
    }

    fn unpack(&mut self, arguments: Arguments) -> Value {
        let [vector, mask, field] =
            [0, 1, 2].map(|position| self.reusable(arguments.required(position)));
        let size = self.size_of_element(vector.value, vector.ty);
        let extents = self.extents(mask.value);
        let result = self.temporary_array(vector.ty, size, &extents);
        self.each_masked(mask, &extents, |this, subscripts, chosen, position| match chosen {
            true => this.copy_element(result, subscripts, vector, &[position]),
            false => this.copy_element(result, subscripts, field, subscripts),
        });
        result
    }

    fn transfer_bits(&mut self, arguments: Arguments, expr: &Expr) -> Value {
        let source = arguments.required(0);
        let ty = expr.ty;
        if let (0, 0, Some(from), Some(to)) =
            (source.rank, expr.rank, register(source.ty), register(ty))
            && from.bits() == to.bits()
            && from.align() == to.align()
            && !matches!(from, ir::Type::Complex(_))
        {
            let value = self.evaluate(source);
            return self.bitcast(value, to);
        }
        let (data, available) = if self.program.has_automatic_parts(source.ty) {
            self.parameterised_bytes(source)
        } else {
            let data = self.in_dense_memory(source);
            self.check_measurable(data, source.ty);
            let size = self.size_of_element(data, source.ty);
            let count = self.element_count(data);
            (data, self.mul(size, count))
        };
        let is_parameterised = self.program.has_automatic_parts(ty);
        let (mold, size) = if is_parameterised {
            let mold = self.parameterised_mold(arguments);
            (mold, self.parameterised_size(mold, ty))
        } else {
            let mold = if carries_size(ty) { self.evaluate(arguments.required(1)) } else { data };
            self.check_measurable(mold, ty);
            (mold, self.size_of_element(mold, ty))
        };
        let extents = match arguments.get(2) {
            _ if expr.rank == 0 => Vec::new(),
            Some(count) => {
                let count = self.index_value(count);
                vec![self.at_least(count, 0)]
            }
            None => {
                let unit = self.at_least(size, 1);
                let spare = self.plus(unit, -1);
                let covered = self.add(available, spare);
                vec![self.div(covered, unit)]
            }
        };
        // The result is only bits: it owns nothing.
        let bytes = self.dense_bytes(size, &extents);
        let address = self.temporary(bytes);
        let from = self.address_of(data);
        let copied = self.min(bytes, available);
        if copied != bytes {
            self.fill(address, 0, bytes);
        }
        self.copy_bytes(address, from, copied);
        if is_parameterised {
            return self.parameterised_from_bytes(address, mold, ty, &extents);
        }
        let result = self.laid_out(address, ty, size, &[], &extents);
        self.read(result, ty)
    }
}
