//! Private copies and reductions in device code.

use crate::context::Lowerer;
use crate::openmp::combiner;
use crate::types::carrier;
use crate::variable::Binding;
use ferrotran_ir::{Build, Combiner, Loop, Value};
use ferrotran_sema::program::VariableId;
use ferrotran_sema::program::offload::Level;
use ferrotran_sema::program::openmp::{Operation, Reduced};

/// Bounds the storage for the partial results of an array reduction.
const MAX_ROW_BYTES: i64 = 4 << 20;
const MAX_ROWS: i64 = 4096;

/// A reduction of a block, which its loops take part in for as long as they see this storage.
#[derive(Clone, Copy)]
pub struct Active<'p> {
    pub reduced: &'p Reduced,
    pub storage: Value,
}

/// A copy in memory, of which each team or thread should have its own although the block ran once.
#[derive(Clone, Copy)]
pub struct OfMember {
    pub variable: VariableId,
    pub level: Level,
    pub storage: Value,
    pub has_value: bool,
    /// It is used outside the loops too.
    pub is_kept: bool,
}

/// Copies of a reduced variable, side by side.
pub struct Rows<'p> {
    reduced: &'p Reduced,
    combiner: Combiner,
    first: Value,
    bytes: Value,
}

pub fn combiner_of(reduced: &Reduced) -> Option<Combiner> {
    if let Operation::Intrinsic(it) = reduced.operation { Some(combiner(it)) } else { None }
}

impl<'p> Lowerer<'_, 'p> {
    pub(super) fn device_copy(&mut self, id: VariableId, has_value: bool) {
        if !self.is_region_scalar(id) {
            return self.privatise(id, has_value);
        }
        let (original, ty) = (self.whole_variable(id), self.program.variables[id].object.ty);
        let value = has_value.then(|| self.load(original, carrier(ty)));
        let slot = self.bind_region_scalar(id);
        value.inspect(|&value| self.store(slot, value));
    }

    /// Gives `body` its own copies of the scalars, and merges them into the originals after it.
    pub(super) fn reducing(&mut self, reductions: &'p [Reduced], body: impl FnOnce(&mut Self)) {
        let mut partials = Vec::new();
        for reduced in reductions {
            let id = reduced.variable;
            if let Some(combiner) =
                combiner_of(reduced).filter(|_| self.program.variables[id].object.is_plain_scalar())
            {
                let original = self.whole_variable(id);
                self.device_copy(id, false);
                let (copy, identity) =
                    (self.whole_variable(id), self.identity(combiner, carrier(reduced.item.ty)));
                self.store(copy, identity);
                partials.push((combiner, original, copy, carrier(reduced.item.ty)));
            }
            let storage = self.binding(id).storage();
            self.change_region(|region| region.reductions.push(Active { reduced, storage }));
        }
        body(self);
        for (combiner, original, copy, ty) in partials {
            let (before, partial) = (self.load(original, ty), self.load(copy, ty));
            let after = self.combine(combiner, before, partial);
            self.store(original, after);
        }
    }

    /// Reserves the rows for a loop of this many iterations, and gives their number too.
    pub(super) fn reserve_rows(
        &mut self,
        reductions: &[(&'p Reduced, Combiner)],
        iterations: Value,
    ) -> (Vec<Rows<'p>>, Value) {
        let mut size_of = |(reduced, _): &(&Reduced, _)| {
            let whole = self.whole_variable(reduced.variable);
            let (count, size) = (self.element_count(whole), self.size_of(reduced.item.ty));
            self.mul(count, size)
        };
        let sizes: Vec<Value> = reductions.iter().map(&mut size_of).collect();
        let (one, room, most) = (self.i64(1), self.i64(MAX_ROW_BYTES), self.i64(MAX_ROWS));
        let total = sizes.iter().fold(one, |total, &bytes| self.add(total, bytes));
        let (fitting, wanted) = (self.div(room, total), self.min(iterations, most));
        let count = self.min(fitting, wanted);
        let count = self.max(count, one);
        let reserve = |(&(reduced, combiner), bytes)| {
            let all = self.mul(bytes, count);
            Rows { reduced, combiner, first: self.temporary(all), bytes }
        };
        (reductions.iter().zip(sizes).map(reserve).collect(), count)
    }

    fn bind_row(&mut self, rows: &Rows, row: Value) -> Value {
        let (id, ty) = (rows.reduced.variable, rows.reduced.item.ty);
        let (whole, address, size) =
            (self.whole_variable(id), self.index(rows.first, row, rows.bytes), self.size_of(ty));
        let (lower, extents) = (self.lower_bounds(whole), self.extents(whole));
        let copy = self.laid_out(address, ty, size, &lower, &extents);
        let is_direct = matches!(self.binding(id), Binding::Direct(_));
        self.bind(id, if is_direct { Binding::Direct(copy) } else { Binding::Resolved(copy) });
        copy
    }

    /// Makes the variable stand for one row, with nothing reduced into it yet.
    pub(super) fn start_row(&mut self, rows: &Rows, row: Value) {
        let (copy, identity) =
            (self.bind_row(rows, row), self.identity(rows.combiner, carrier(rows.reduced.item.ty)));
        self.each_address(copy, |this, address| this.store(address, identity));
    }

    /// In the order of the rows, so that every run gives the same bits.
    pub(super) fn merge_rows(&mut self, rows: &Rows, count: Value) {
        let (item, zero) = (&rows.reduced.item, self.i64(0));
        let original = self.variable(item);
        let first = self.rebinding(|this| {
            this.bind_row(rows, zero);
            this.variable(item)
        });
        let extents = self.extents(original);
        self.each_element(Loop::independent(), &extents, |this, subscripts| {
            let [to, from] =
                [original, first].map(|it| this.element_variable(it, item.ty, subscripts));
            let before = this.load(to, carrier(item.ty));
            let after =
                this.over_elements(Loop::default(), &[count], &[before], |this, row, sum| {
                    let address = this.index(from, row[0], rows.bytes);
                    let partial = this.load(address, carrier(item.ty));
                    vec![this.combine(rows.combiner, sum[0], partial)]
                });
            this.store(to, after[0]);
        });
    }
}
