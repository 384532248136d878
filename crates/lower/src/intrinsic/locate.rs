//! MAXLOC, MINLOC and FINDLOC.

use super::Arguments;
use super::reduce::Line;
use crate::context::Lowerer;
use crate::context::types::{carrier, is_string, register};
use ferrotran_ir::{Build, Predicate, Value};
use ferrotran_sema::program::{Intrinsic, Type};

impl Lowerer<'_, '_> {
    pub(super) fn location(
        &mut self,
        intrinsic: Intrinsic,
        arguments: Arguments,
        ty: Type,
    ) -> Value {
        // FINDLOC has VALUE as its second argument, so its others come one place later.
        let has_value = intrinsic == Intrinsic::Findloc;
        let shift = usize::from(has_value);
        let dim = arguments.get(1 + shift);
        let source = self.source(arguments.required(0), dim, arguments.get(2 + shift));
        let wanted = has_value.then(|| {
            let value = self.evaluate(arguments.required(1));
            self.addressable_string(value, source.array.ty)
        });
        let back = self.optional_integer(arguments.get(3 + shift), 0);
        let back = self.is_nonzero(back);
        let locate = |this: &mut Self, line: Line| match wanted {
            Some(wanted) => this.find_location(line, wanted, back),
            None => this.extreme_location(
                line,
                if intrinsic == Intrinsic::Maxloc { Predicate::Greater } else { Predicate::Less },
                back,
            ),
        };
        self.each_line(source, ty, |this, line| {
            let positions = locate(this, line);
            if dim.is_some() {
                this.convert(positions[0], carrier(ty))
            } else {
                this.array_of(&positions, ty)
            }
        })
    }

    /// The subscripts that stand for "nothing found".
    fn nowhere(&mut self, line: Line) -> Vec<Value> {
        vec![
            self.i64(0);
            if line.source.axis.is_some() { 1 } else { self.rank(line.source.array.value) }
        ]
    }

    fn moved_if(&mut self, condition: Value, position: &[Value], old: &[Value]) -> Vec<Value> {
        let choose = |(&subscript, &old): (&Value, &Value)| {
            let new = self.plus(subscript, 1);
            self.select(condition, new, old)
        };
        position.iter().zip(old).map(choose).collect()
    }

    fn find_location(&mut self, line: Line, wanted: Value, back: Value) -> Vec<Value> {
        let start = self.nowhere(line);
        self.fold_line(line, &[], &start, |this, found, element, position| {
            let matches =
                this.compare_values(Predicate::Equal, element, wanted, line.source.array.ty);
            let is_first = this.is_zero(found[0]);
            let counts = this.or(is_first, back);
            let moves = this.and(matches, counts);
            this.moved_if(moves, position, found)
        })
    }

    /// The state is the position, then the best element or its address.
    fn extreme_location(&mut self, line: Line, better: Predicate, back: Value) -> Vec<Value> {
        let ty = line.source.array.ty;
        let size = self.element_size(line.source.array.value);
        let mut start = self.nowhere(line);
        start.push(self.number(carrier(ty), 0.0));
        let mut state = self.fold_line(line, &[], &start, |this, state, element, position| {
            let found = &state[..position.len()];
            let best = state[position.len()];
            let is_first = this.is_zero(found[0]);
            let moves = this.choose_one(is_first, |this, is_first| {
                if is_first {
                    return this.bool(true);
                }
                let best = if is_string(ty) { this.view(best, size, &[]) } else { best };
                let improves = this.compare_values(better, element, best, ty);
                let ties = this.compare_values(Predicate::Equal, element, best, ty);
                let later = this.and(ties, back);
                let moves = this.or(improves, later);
                if !matches!(ty, Type::Real(_)) {
                    return moves;
                }
                let only_nan = this.is_nan(best);
                let is_number = this.compare(Predicate::Equal, element, element);
                let first_number = this.and(only_nan, is_number);
                this.or(moves, first_number)
            });
            let element = if register(ty).is_some() { element } else { this.base(element) };
            let mut next = this.moved_if(moves, position, found);
            next.push(this.select(moves, element, best));
            next
        });
        state.pop();
        state
    }
}
