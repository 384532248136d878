//! MATMUL: loops in place for small matrices, and the runtime's blocked product for large ones.

use super::Arguments;
use crate::context::Lowerer;
use crate::context::types::carrier;
use ferrotran_abi::Routine;
use ferrotran_ir::{self as ir, Build, Combiner, Loop, Predicate, Value};
use ferrotran_sema::program::{Expr, ExprKind, Intrinsic, Type};

/// A sum of no more terms is written out where its element is needed.
const MAX_SHORT_SUM: i128 = 6;
/// Below these, packing the matrices costs more than blocking saves.
const MIN_BLOCKED_EXTENT: i64 = 8;
const MIN_BLOCKED_TERMS: i64 = 8000;

impl Lowerer<'_, '_> {
    pub(super) fn matmul(&mut self, arguments: Arguments, ty: Type) -> Value {
        let [(a, is_transposed), (b, _)] =
            [0, 1].map(|position| self.factor(arguments.required(position)));
        self.check_matmul(a, b);
        let left = self.extents(a);
        let right = self.extents(b);
        let rows = &left[..left.len() - 1];
        let columns = &right[1..];
        let inner = if self.known(right[0]).is_some() { right[0] } else { left[rows.len()] };
        let size = self.size_of(ty);
        let extents = [rows, columns].concat();
        let by_sums = |this: &mut Self| {
            this.elemental(size, &extents, |this, at| this.sum_of_terms([a, b], inner, at, ty))
        };
        let is_short = self.known(inner).is_some_and(|terms| terms <= MAX_SHORT_SUM);
        if is_short && !self.capabilities().divides_array_loops {
            return by_sums(self);
        }
        let result = self.temporary_array(ty, size, &extents);
        let done = self.blocked_product(result, [a, b], ty);
        let is_left = self.not(done);
        self.when(is_left, |this| {
            // Either way, the innermost loop goes down a column.
            if (is_transposed || rows.is_empty()) && !this.capabilities().divides_array_loops {
                let product = by_sums(this);
                return this.initialise_with(result, product, ty);
            }
            let zero = this.number(carrier(ty), 0.0);
            this.initialise_with(result, zero, ty);
            this.each_element(Loop::independent(), columns, |this, j| {
                this.repeat(inner, |this, k| {
                    let factor = this.element_of(b, ty, &[&[k], j].concat());
                    this.each_element(Loop::independent(), rows, |this, i| {
                        let element = this.element_of(a, ty, &[i, &[k]].concat());
                        let address = this.element(result, &[i, j].concat());
                        let (term, combiner) = this.term(element, factor, ty);
                        let sum = this.load(address, carrier(ty));
                        let sum = this.combine(combiner, sum, term);
                        this.store(address, sum);
                    });
                });
            });
        });
        result
    }

    /// A view of an argument, and whether that is a TRANSPOSE, which is not copied.
    fn factor(&mut self, expr: &Expr) -> (Value, bool) {
        let ExprKind::Intrinsic(Intrinsic::Transpose, arguments) = &expr.kind else {
            return (self.reusable(expr).value, false);
        };
        let matrix = self.reusable(Arguments(arguments).required(0)).value;
        let base = self.base(matrix);
        let size = self.element_size(matrix);
        let mut dimensions = self.dimensions(matrix);
        dimensions.reverse();
        (self.view(base, size, &dimensions), true)
    }

    fn sum_of_terms(&mut self, [a, b]: [Value; 2], terms: Value, at: &[Value], ty: Type) -> Value {
        let (i, j) = at.split_at(self.rank(a) - 1);
        let combiner = if let Type::Logical(_) = ty { Combiner::Or } else { Combiner::Add };
        let add_term = |this: &mut Self, sum: Value, k: Value| {
            let left = this.element_of(a, ty, &[i, &[k]].concat());
            let right = this.element_of(b, ty, &[&[k], j].concat());
            let (term, _) = this.term(left, right, ty);
            this.combine(combiner, sum, term)
        };
        let zero = self.number(carrier(ty), 0.0);
        if let Some(terms @ ..=MAX_SHORT_SUM) = self.known(terms) {
            return (0..terms).fold(zero, |sum, k| {
                let k = self.i64(k as i64);
                add_term(self, sum, k)
            });
        }
        let attributes = Loop { combiners: vec![combiner], ..Loop::independent() };
        self.over_elements(attributes, &[terms], &[zero], |this, k, sum| {
            vec![add_term(this, sum[0], k[0])]
        })[0]
    }

    /// Gives whether the runtime has made the product.
    fn blocked_product(&mut self, result: Value, [a, b]: [Value; 2], ty: Type) -> Value {
        let is_supported = matches!(ty, Type::Real(4 | 8) | Type::Complex(4 | 8));
        if !is_supported || self.rank(result) < 2 || !self.capabilities().has_runtime_library {
            return self.bool(false);
        }
        let extents = [self.extents(result), self.extents(b)[..1].into()].concat();
        let terms = self.product(&extents);
        let mut is_large = self.compare_with(Predicate::GreaterOrEqual, terms, MIN_BLOCKED_TERMS);
        for &extent in &extents {
            let is_long = self.compare_with(Predicate::GreaterOrEqual, extent, MIN_BLOCKED_EXTENT);
            is_large = self.and(is_large, is_long);
        }
        self.choose_one(is_large, |this, is_large| {
            if !is_large {
                return this.bool(false);
            }
            // The fields of `ferrotran_abi::Product`.
            let is_complex = matches!(ty, Type::Complex(_));
            let mut fields = vec![this.i64(ty.kind().into()), this.i64(is_complex.into())];
            fields.extend(&extents);
            for matrix in [a, b, result] {
                fields.push(this.base(matrix));
                fields.extend(this.dimensions(matrix).iter().map(|dimension| dimension.stride));
            }
            let product =
                this.alloca(size_of::<ferrotran_abi::Product>() as u64, ir::Type::Ptr.align());
            fields.iter().zip(0..).for_each(|(&field, n)| this.store_at(product, 8 * n, field));
            let done = this.runtime_value(Routine::Matmul, &[product]);
            this.is_nonzero(done)
        })
    }
}
