//! Inquiries about bounds, sizes and association.

use super::Arguments;
use crate::context::Lowerer;
use crate::context::types::{carrier, is_string};
use ferrotran_ir::{self as ir, Build, Predicate, Value};
use ferrotran_sema::program::{Expr, ExprKind, Intrinsic, Type};

impl Lowerer<'_, '_> {
    pub(super) fn inquiry(
        &mut self,
        intrinsic: Intrinsic,
        arguments: Arguments,
        ty: Type,
    ) -> Value {
        let subject = arguments.required(0);
        if let (Intrinsic::Present, ExprKind::Variable(id)) = (intrinsic, &subject.kind) {
            let present = self.is_present(*id);
            return self.logical(present, ty);
        }
        let is_stored = self.is_variable(subject)
            || matches!(intrinsic, Intrinsic::Loc | Intrinsic::Allocated | Intrinsic::IsContiguous);
        let data = match intrinsic {
            _ if !is_stored => self.evaluate(subject),
            // These two may look into the data, which must then be on this image.
            Intrinsic::Sizeof | Intrinsic::StorageSize if subject.ty.category().is_none() => {
                self.variable(subject)
            }
            _ => self.inquired_variable(subject),
        };
        if matches!(intrinsic, Intrinsic::Lbound | Intrinsic::Ubound | Intrinsic::Size) && is_stored
        {
            self.check_exists(subject, data);
        }
        let rank = self.assumed_rank(subject).map(|descriptor| self.rank_in(descriptor.address));
        let answer = match intrinsic {
            Intrinsic::Lbound | Intrinsic::Ubound | Intrinsic::Shape => {
                let answers = if intrinsic == Intrinsic::Shape {
                    self.extents(data)
                } else {
                    self.bounds(subject, data, intrinsic == Intrinsic::Ubound)
                };
                let Some(dim) = arguments.get(1) else {
                    let all = self.array_of(&answers, ty);
                    let base = self.base(all);
                    let size = self.size_of(ty);
                    return rank.map_or(all, |rank| self.dense_view(base, size, &[], &[rank]));
                };
                let axis = self.axis(Some(dim));
                self.pick(&answers, axis)
            }
            Intrinsic::Size => {
                let count = self.element_count(data);
                let dim = self.optional_integer(arguments.get(1), 0);
                let answers = [vec![count], self.extents(data)].concat();
                self.pick(&answers, dim)
            }
            Intrinsic::Rank => rank.unwrap_or_else(|| self.i64(subject.rank.into())),
            Intrinsic::Len => self.length_of(data, subject.ty),
            Intrinsic::Sizeof | Intrinsic::StorageSize => {
                let mut size = self.size_of_element(data, subject.ty);
                if self.program.has_automatic_parts(subject.ty) {
                    let data = self.stored_value(data, subject.ty);
                    size = self.parameterised_size(data, subject.ty);
                } else if subject.ty.is_polymorphic() {
                    self.check_measurable(data, subject.ty);
                    let exists = self.exists(data);
                    let declared = self.size_of(subject.ty.declared());
                    size = self.select(exists, size, declared);
                } else if subject.ty == Type::Assumed && self.ty(data) != ir::Type::Ptr {
                    size = self.element_size(data);
                }
                let factor = if intrinsic == Intrinsic::Sizeof {
                    self.element_count(data)
                } else {
                    self.i64(8)
                };
                self.mul(size, factor)
            }
            Intrinsic::IsContiguous if matches!(self.ty(data), ir::Type::View(_)) => {
                self.is_dense(data)
            }
            Intrinsic::IsContiguous => self.bool(subject.rank == 0),
            Intrinsic::Loc => {
                let address = self.address_of(data);
                self.bitcast(address, ir::Type::I64)
            }
            _ => match arguments.get(1) {
                Some(target) => self.is_associated_with(data, target),
                None => self.exists(data),
            },
        };
        if self.ty(answer) == ir::Type::I1 {
            self.logical(answer, ty)
        } else {
            self.convert(answer, carrier(ty))
        }
    }

    /// An empty dimension runs from 1 to 0.
    fn bounds(&mut self, array: &Expr, data: Value, upper: bool) -> Vec<Value> {
        let lower = self.visible_lower_bounds(array, data);
        let extents = self.extents(data);
        let one = self.i64(1);
        let bound = |(lower, extent): (Value, Value)| {
            let empty = self.is_zero(extent);
            let lower = self.select(empty, one, lower);
            let last = self.plus(extent, -1);
            if upper { self.add(lower, last) } else { lower }
        };
        lower.into_iter().zip(extents).map(bound).collect()
    }

    fn is_associated_with(&mut self, pointer: Value, target: &Expr) -> Value {
        let data = if target.is_coindexed() {
            self.inquired_variable(target)
        } else {
            self.argument_data(target)
        };
        let addresses = [pointer, data].map(|data| self.address_of(data));
        let mut conditions =
            vec![self.exists(pointer), self.compare(Predicate::Equal, addresses[0], addresses[1])];
        if is_string(target.ty) {
            let sizes = [pointer, data].map(|data| self.element_size(data));
            conditions.extend([
                self.is_nonzero(sizes[0]),
                self.compare(Predicate::Equal, sizes[0], sizes[1]),
            ]);
        }
        if self.rank(data) > 0 {
            for (a, b) in self.dimensions(pointer).into_iter().zip(self.dimensions(data)) {
                let single = self.compare_with(Predicate::Equal, a.extent, 1);
                let in_step = self.compare(Predicate::Equal, a.stride, b.stride);
                conditions.extend([
                    self.is_nonzero(a.extent),
                    self.compare(Predicate::Equal, a.extent, b.extent),
                    self.or(single, in_step),
                ]);
            }
        }
        let associated =
            conditions[1..].iter().fold(conditions[0], |all, &next| self.and(all, next));
        // An absent TARGET asks only whether the pointer is associated.
        let ExprKind::Variable(id) = target.kind else { return associated };
        let present = self.is_present(id);
        self.select(present, associated, conditions[0])
    }
}
