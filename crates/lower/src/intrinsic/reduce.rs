//! Reductions, over a whole array or along a dimension that need not be constant.

use super::{Arguments, Optional};
use crate::array::Operand;
use crate::context::Lowerer;
use crate::types::{carrier, is_string, register};
use ferrotran_ir::{self as ir, Binary, Build, Combiner, Loop, Math, Predicate, Unary, Value};
use ferrotran_sema::constant::Float;
use ferrotran_sema::program::{Expr, Intrinsic, Type};

/// What is reduced.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub array: Operand,
    /// Counted from 0.
    pub axis: Option<Value>,
    mask: Option<Optional>,
}

/// The elements that make one result: those along the axis at these other subscripts, or all.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub source: Source,
    others: &'a [Value],
}

impl Lowerer<'_, '_> {
    pub(super) fn source(
        &mut self,
        array: &Expr,
        dim: Option<&Expr>,
        mask: Option<&Expr>,
    ) -> Source {
        let array = self.operand(array);
        let axis = dim.filter(|_| self.rank(array.value) > 1).map(|dim| self.axis(Some(dim)));
        Source { array, axis, mask: mask.map(|mask| self.optional(mask)) }
    }

    /// DIM, counted from 0.
    pub(super) fn axis(&mut self, dim: Option<&Expr>) -> Value {
        let dim = self.optional_integer(dim, 1);
        self.plus(dim, -1)
    }

    pub(super) fn pick(&mut self, items: &[Value], axis: Value) -> Value {
        items.iter().zip(0..).skip(1).fold(items[0], |picked, (&item, position)| {
            let here = self.compare_with(Predicate::Equal, axis, position);
            self.select(here, item, picked)
        })
    }

    pub(super) fn without(&mut self, items: &[Value], axis: Value) -> Vec<Value> {
        let keep = |(pair, position): (&[Value], i64)| {
            let before = self.compare_with(Predicate::Greater, axis, position);
            self.select(before, pair[0], pair[1])
        };
        items.windows(2).zip(0..).map(keep).collect()
    }

    pub(super) fn inserted(&mut self, items: &[Value], axis: Value, new: Value) -> Vec<Value> {
        let place = |position: usize| {
            let [before, after] = [Predicate::Greater, Predicate::Less]
                .map(|predicate| self.compare_with(predicate, axis, position as i64));
            let early = self.select(before, items.get(position).copied().unwrap_or(new), new);
            self.select(after, position.checked_sub(1).map_or(new, |earlier| items[earlier]), early)
        };
        (0..=items.len()).map(place).collect()
    }

    /// The result of reducing each line.
    pub(super) fn each_line(
        &mut self,
        source: Source,
        ty: Type,
        reduce: impl FnOnce(&mut Self, Line) -> Value,
    ) -> Value {
        let Some(axis) = source.axis else { return reduce(self, Line { source, others: &[] }) };
        let (size, extents) =
            (self.size_of_element(source.array.value, ty), self.extents(source.array.value));
        let extents = self.without(&extents, axis);
        let element = |this: &mut Self, others: &[Value]| reduce(this, Line { source, others });
        if register(ty).is_some() {
            self.elemental(size, &extents, element)
        } else {
            self.tabulate(ty, size, &extents, element)
        }
    }

    /// Folds the chosen elements of a line. `step` takes the state, the element and its position
    /// in the line. With `combiners`, states from parts of the line can be merged.
    pub(super) fn fold_line(
        &mut self,
        Line { source, others }: Line,
        combiners: &[Combiner],
        start: &[Value],
        mut step: impl FnMut(&mut Self, &[Value], Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let mut extents = self.extents(source.array.value);
        if let Some(axis) = source.axis {
            extents = vec![self.pick(&extents, axis)];
        }
        let attributes = if combiners.is_empty() {
            Loop::default()
        } else {
            Loop { combiners: combiners.to_vec(), ..Loop::independent() }
        };
        self.over_elements(attributes, &extents, start, |this, position, state| {
            let subscripts = source
                .axis
                .map_or(position.to_vec(), |axis| this.inserted(others, axis, position[0]));
            let chosen = source.mask.map(|mask| {
                let default = this.int(carrier(mask.operand.ty), 1);
                let element = this.optional_element(mask, &subscripts, default);
                this.is_nonzero(element)
            });
            let chosen = chosen.unwrap_or_else(|| this.bool(true));
            this.choose(chosen, |this, chosen| {
                if !chosen {
                    return state.to_vec();
                }
                let element = this.element_of(source.array.value, source.array.ty, &subscripts);
                step(this, state, element, position)
            })
        })
    }

    fn combine_line(&mut self, line: Line, combiner: Combiner, ty: Type) -> Value {
        let start = self.identity(combiner, carrier(ty));
        let total = self.fold_line(line, &[combiner], &[start], |this, total, mut element, _| {
            if let Type::Logical(_) = line.source.array.ty {
                let truth = this.is_nonzero(element);
                element = this.logical(truth, ty);
            }
            vec![this.combine(combiner, total[0], element)]
        });
        total[0]
    }

    pub(super) fn reduction(
        &mut self,
        intrinsic: Intrinsic,
        arguments: Arguments,
        ty: Type,
    ) -> Value {
        let source = self.source(arguments.required(0), arguments.get(1), arguments.get(2));
        let combiner = match intrinsic {
            Intrinsic::Sum | Intrinsic::Count => Combiner::Add,
            Intrinsic::Product => Combiner::Mul,
            Intrinsic::All => Combiner::All,
            Intrinsic::Iall => Combiner::And,
            Intrinsic::Any if !self.on_device() => {
                return self.each_line(source, ty, |this, line| this.any(line, ty));
            }
            Intrinsic::Any | Intrinsic::Iany => Combiner::Or,
            Intrinsic::Parity | Intrinsic::Iparity => Combiner::Xor,
            _ => return self.each_line(source, ty, |this, line| this.norm(line, ty)),
        };
        self.each_line(source, ty, |this, line| this.combine_line(line, combiner, ty))
    }

    /// Not all are false, which lets the loop stop early as that of ALL does.
    fn any(&mut self, line: Line, ty: Type) -> Value {
        let start = self.int(carrier(ty), 1);
        let none = self.fold_line(line, &[Combiner::All], &[start], |this, none, element, _| {
            let is_false = this.is_zero(element);
            let is_false = this.logical(is_false, ty);
            vec![this.and(none[0], is_false)]
        });
        self.xor(none[0], start)
    }

    fn norm(&mut self, line: Line, ty: Type) -> Value {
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
        let (zero, one) = (self.like(low, 0.0), self.like(low, 1.0));
        let sums =
            self.fold_line(line, &[Combiner::Add; 3], &[zero; 3], |this, sums, element, _| {
                let size = this.unary(Unary::Abs, element);
                let (is_small, is_large) = (
                    this.compare(Predicate::Less, size, low),
                    this.compare(Predicate::Greater, size, high),
                );
                let (is_extreme, scale) =
                    (this.or(is_small, is_large), this.select(is_small, up, one));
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
        let (middle, extremes) = (self.math(Math::Sqrt, &sums[1..2]), self.add(sums[0], sums[2]));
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
        let (zero, one) = (self.number(carrier(ty), 0.0), self.number(carrier(ty), 1.0));
        let state = self.fold_line(line, &[], &[zero, zero], |this, state, element, _| {
            let (scale, sum, size) = (state[0], state[1], this.unary(Unary::Abs, element));
            let (grows, counts) =
                (this.compare(Predicate::Greater, size, scale), this.is_nonzero(size));
            let (large, small) = (this.select(grows, size, scale), this.select(grows, scale, size));
            let (equal, ratio) =
                (this.compare(Predicate::Equal, small, large), this.div(small, large));
            let ratio = this.select(equal, one, ratio);
            let square = this.mul(ratio, ratio);
            let rescaled = this.mul(sum, square);
            let (after_growth, otherwise) = (this.add(rescaled, one), this.add(sum, square));
            let next = this.select(grows, after_growth, otherwise);
            vec![large, this.select(counts, next, sum)]
        });
        let root = self.math(Math::Sqrt, &state[1..]);
        self.mul(state[0], root)
    }

    pub(super) fn extreme_value(&mut self, largest: bool, arguments: Arguments, ty: Type) -> Value {
        let source = self.source(arguments.required(0), arguments.get(1), arguments.get(2));
        let (combiner, better) = if largest {
            (Combiner::Max, Predicate::Greater)
        } else {
            (Combiner::Min, Predicate::Less)
        };
        self.each_line(source, ty, |this, line| match ty {
            Type::Real(4 | 8) if !this.on_device() => this.extreme_by_bits(line, combiner),
            Type::Real(_) => this.extreme_real(line, combiner, better),
            _ if is_string(ty) => this.extreme_string(line, better),
            _ => this.combine_line(line, combiner, ty),
        })
    }

    /// NaNs are passed over unless there is nothing else; no elements give plus or minus HUGE.
    fn extreme_real(&mut self, line: Line, combiner: Combiner, better: Predicate) -> Value {
        const SEEN_NAN: i32 = 1;
        const SEEN_NUMBER: i32 = 2;
        let start = [self.identity(combiner, carrier(line.source.array.ty)), self.i32(0)];
        let state =
            self.fold_line(line, &[combiner, Combiner::Or], &start, |this, state, element, _| {
                let (improves, is_nan) =
                    (this.compare(better, element, state[0]), this.is_nan(element));
                let (nan, number) = (this.i32(SEEN_NAN), this.i32(SEEN_NUMBER));
                let seen = this.select(is_nan, nan, number);
                vec![this.select(improves, element, state[0]), this.or(state[1], seen)]
            });
        let (huge, nan) = (self.model_number(state[0], Float::huge), self.like(state[0], f64::NAN));
        let empty = if combiner == Combiner::Max { self.unary(Unary::Negate, huge) } else { huge };
        let (none, only_nan) = (
            self.is_zero(state[1]),
            self.compare_with(Predicate::Equal, state[1], SEEN_NAN.into()),
        );
        let result = self.select(only_nan, nan, state[0]);
        self.select(none, empty, result)
    }

    /// The same, as a reduction of integers that are ordered as the reals are, which vectorises.
    /// The integer next to the identity stands for any NaN.
    fn extreme_by_bits(&mut self, line: Line, combiner: Combiner) -> Value {
        let Type::Real(kind) = line.source.array.ty else { unreachable!("the array is real") };
        let (real, integer) = (carrier(Type::Real(kind)), carrier(Type::Integer(kind)));
        let ordered = |this: &mut Self, bits: Value| {
            let sign =
                this.binary_with(Binary::ShiftRightSigned, bits, (integer.bits() - 1).into());
            let magnitude = this.binary_with(Binary::ShiftRight, sign, 1);
            this.xor(bits, magnitude)
        };
        let none = self.identity(combiner, integer);
        let only_nan = self.binary_with(Binary::Xor, none, 1);
        let best = self.fold_line(line, &[combiner], &[none], |this, best, element, _| {
            let (bits, is_nan) = (this.bitcast(element, integer), this.is_nan(element));
            let key = ordered(this, bits);
            let key = this.select(is_nan, only_nan, key);
            vec![this.combine(combiner, best[0], key)]
        })[0];
        let bits = ordered(self, best);
        let found = self.bitcast(bits, real);
        let (huge, nan) = (self.model_number(found, Float::huge), self.like(found, f64::NAN));
        let empty = if combiner == Combiner::Max { self.unary(Unary::Negate, huge) } else { huge };
        [(none, empty), (only_nan, nan)].into_iter().fold(found, |result, (key, value)| {
            let applies = self.compare(Predicate::Equal, best, key);
            self.select(applies, value, result)
        })
    }

    fn extreme_string(&mut self, line: Line, better: Predicate) -> Value {
        let Operand { value: array, ty } = line.source.array;
        let size = self.element_size(array);
        let result = self.temporary_array(ty, size, &[]);
        let address = self.base(result);
        self.fill(address, if better == Predicate::Greater { 0 } else { u8::MAX }, size);
        self.fold_line(line, &[], &[], |this, _, element, _| {
            let improves = this.compare_strings(better, element, result, ty);
            this.when(improves, |this| this.initialise_with(result, element, ty));
            Vec::new()
        });
        result
    }

    /// The product of two elements, and how such products are summed.
    pub(super) fn term(&mut self, a: Value, b: Value, ty: Type) -> (Value, Combiner) {
        if let Type::Logical(_) = ty {
            (self.and(a, b), Combiner::Or)
        } else {
            (self.multiply(a, b), Combiner::Add)
        }
    }

    pub(super) fn dot_product(&mut self, arguments: Arguments, ty: Type) -> Value {
        let (vectors, mut combiner) =
            ([0, 1].map(|position| self.operand(arguments.required(position))), Combiner::Add);
        let terms = self.elementwise(&vectors, ty, None, |this, x| {
            let first = this.conjugate(x[0]);
            let term;
            (term, combiner) = this.term(first, x[1], ty);
            term
        });
        let source = Source { array: Operand { value: terms, ty }, axis: None, mask: None };
        self.combine_line(Line { source, others: &[] }, combiner, ty)
    }

    /// The number of true elements, as i64.
    pub fn count_true(&mut self, mask: Operand) -> Value {
        let source = Source { array: mask, axis: None, mask: None };
        self.combine_line(Line { source, others: &[] }, Combiner::Add, Type::Integer(8))
    }
}
