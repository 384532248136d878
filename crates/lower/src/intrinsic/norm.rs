//! NORM2, without needless overflow or underflow.

use super::reduce::Line;
use crate::context::Lowerer;
use crate::context::types::carrier;
use ferrotran_ir::{self as ir, Build, Combiner, Math, Predicate, Unary, Value};
use ferrotran_sema::program::Type;

impl Lowerer<'_, '_> {
    pub(super) fn norm(&mut self, line: Line, ty: Type) -> Value {
        match carrier(ty) {
            ir::Type::F64 => self.norm_in_three_ranges(line),
            ir::Type::F16 | ir::Type::F32 => {
                let zero = self.number(ir::Type::F64, 0.0);
                let sum =
                    self.fold_line(line, &[Combiner::Add], &[zero], |this, sum, element, _| {
                        let wide = this.convert(element, ir::Type::F64);
                        let square = this.mul(wide, wide);
                        vec![this.add(sum[0], square)]
                    });
                let root = self.math(Math::Sqrt, &sum);
                self.convert(root, carrier(ty))
            }
            _ => self.rescaled_norm(line, ty),
        }
    }

    /// Blue's method: the small, middling and large elements are summed apart, each on a scale at
    /// which their squares neither overflow nor underflow.
    fn norm_in_three_ranges(&mut self, line: Line) -> Value {
        let [low, high, up, down] =
            [-511, 486, 537, -538].map(|power| self.number(ir::Type::F64, 2f64.powi(power)));
        let zero = self.like(low, 0.0);
        let one = self.like(low, 1.0);
        let sums =
            self.fold_line(line, &[Combiner::Add; 3], &[zero; 3], |this, sums, element, _| {
                let size = this.unary(Unary::Abs, element);
                let is_small = this.compare(Predicate::Less, size, low);
                let is_large = this.compare(Predicate::Greater, size, high);
                let is_extreme = this.or(is_small, is_large);
                let scale = this.select(is_small, up, one);
                let scale = this.select(is_large, down, scale);
                let scaled = this.mul(size, scale);
                let parts = [
                    this.select(is_small, scaled, zero),
                    this.select(is_extreme, zero, scaled),
                    this.select(is_large, scaled, zero),
                ];
                let add_square = |(&sum, part): (&Value, Value)| {
                    let square = this.mul(part, part);
                    this.add(sum, square)
                };
                sums.iter().zip(parts).map(add_square).collect()
            });
        let middle = self.math(Math::Sqrt, &sums[1..2]);
        let extremes = self.add(sums[0], sums[2]);
        let has_extremes = self.is_nonzero(extremes);
        self.choose_one(has_extremes, |this, has_extremes| {
            let others = [(sums[0], up), (sums[2], down)].into_iter().filter(|_| has_extremes);
            others.fold(middle, |total, (sum, scale)| {
                let root = this.math(Math::Sqrt, &[sum]);
                let norm = this.div(root, scale);
                this.math(Math::Hypot, &[total, norm])
            })
        })
    }

    /// Sums squares relative to the largest element so far, which avoids overflow and underflow.
    fn rescaled_norm(&mut self, line: Line, ty: Type) -> Value {
        let zero = self.number(carrier(ty), 0.0);
        let one = self.number(carrier(ty), 1.0);
        let state = self.fold_line(line, &[], &[zero, zero], |this, state, element, _| {
            let scale = state[0];
            let sum = state[1];
            let size = this.unary(Unary::Abs, element);
            let grows = this.compare(Predicate::Greater, size, scale);
            let counts = this.is_nonzero(size);
            let large = this.select(grows, size, scale);
            let small = this.select(grows, scale, size);
            let equal = this.compare(Predicate::Equal, small, large);
            let ratio = this.div(small, large);
            let ratio = this.select(equal, one, ratio);
            let square = this.mul(ratio, ratio);
            let rescaled = this.mul(sum, square);
            let after_growth = this.add(rescaled, one);
            let otherwise = this.add(sum, square);
            let next = this.select(grows, after_growth, otherwise);
            vec![large, this.select(counts, next, sum)]
        });
        let root = self.math(Math::Sqrt, &state[1..]);
        self.mul(state[0], root)
    }
}
