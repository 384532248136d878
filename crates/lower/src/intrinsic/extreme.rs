//! MAXVAL and MINVAL.

use super::Arguments;
use super::reduce::Line;
use crate::context::Lowerer;
use crate::context::types::{carrier, is_string};
use crate::expr::array::Operand;
use ferrotran_ir::{Binary, Build, Combiner, Predicate, Unary, Value};
use ferrotran_sema::constant::Float;
use ferrotran_sema::program::Type;

impl Lowerer<'_, '_> {
    pub(super) fn extreme_value(&mut self, largest: bool, arguments: Arguments, ty: Type) -> Value {
        let source = self.source(arguments.required(0), arguments.get(1), arguments.get(2));
        let (combiner, better) = if largest {
            (Combiner::Max, Predicate::Greater)
        } else {
            (Combiner::Min, Predicate::Less)
        };
        self.each_line(source, ty, |this, line| match ty {
            Type::Real(4 | 8) if !this.capabilities().divides_array_loops => {
                this.extreme_by_bits(line, combiner)
            }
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
                let improves = this.compare(better, element, state[0]);
                let is_nan = this.is_nan(element);
                let nan = this.i32(SEEN_NAN);
                let number = this.i32(SEEN_NUMBER);
                let seen = this.select(is_nan, nan, number);
                vec![this.select(improves, element, state[0]), this.or(state[1], seen)]
            });
        let huge = self.model_number(state[0], Float::huge);
        let nan = self.like(state[0], f64::NAN);
        let empty = if combiner == Combiner::Max { self.unary(Unary::Negate, huge) } else { huge };
        let none = self.is_zero(state[1]);
        let only_nan = self.compare_with(Predicate::Equal, state[1], SEEN_NAN.into());
        let result = self.select(only_nan, nan, state[0]);
        self.select(none, empty, result)
    }

    /// The same, as a reduction of integers that are ordered as the reals are, which vectorises.
    /// The integer next to the identity stands for any NaN.
    fn extreme_by_bits(&mut self, line: Line, combiner: Combiner) -> Value {
        let Type::Real(kind) = line.source.array.ty else { unreachable!("the array is real") };
        let real = carrier(Type::Real(kind));
        let integer = carrier(Type::Integer(kind));
        let none = self.identity(combiner, integer);
        let only_nan = self.binary_with(Binary::Xor, none, 1);
        let best = self.fold_line(line, &[combiner], &[none], |this, best, element, _| {
            let bits = this.bitcast(element, integer);
            let is_nan = this.is_nan(element);
            let key = this.swap_order_of_bits(bits);
            let key = this.select(is_nan, only_nan, key);
            vec![this.combine(combiner, best[0], key)]
        })[0];
        let bits = self.swap_order_of_bits(best);
        let found = self.bitcast(bits, real);
        let huge = self.model_number(found, Float::huge);
        let nan = self.like(found, f64::NAN);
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
}
