//! Loops with `inscan` reductions. Each iteration has an input phase, which contributes a value,
//! and a scan phase, which sees the values so far combined.

use super::data::Merging;
use super::reduction::Item;
use super::space::Space;
use crate::context::Lowerer;
use ferrotran_ir::{Build, OpenMp, Sharing, Value};
use ferrotran_sema::program::openmp::{Data, Kind};
use ferrotran_sema::program::{Stmt, StmtKind};

struct Phases<'p> {
    input: &'p [Stmt],
    scan: &'p [Stmt],
    inclusive: bool,
}

fn phases(body: &[Stmt]) -> Option<Phases<'_>> {
    body.iter().enumerate().find_map(|(position, statement)| {
        let StmtKind::OpenMp(construct) = &statement.kind else { return None };
        let Kind::Scan { inclusive } = construct.kind else { return None };
        let before = &body[..position];
        let after = &body[position + 1..];
        let (input, scan) = if inclusive { (before, after) } else { (after, before) };
        Some(Phases { input, scan, inclusive })
    })
}

impl<'p> Lowerer<'_, 'p> {
    fn phase(&mut self, space: &Space<'p>, statements: &'p [Stmt]) {
        self.cycled_statements(space.innermost().id, statements);
    }

    fn copy_item(&mut self, item: &Item, to: Value, from: Value) {
        let value = self.read(from, item.reduced.item.ty);
        self.initialise_with(to, value, item.reduced.item.ty);
    }

    fn clear_item(&mut self, item: &Item, copy: Value) {
        self.initialise(copy, item.reduced.item.ty);
        self.reset_copy(item.reduced, copy, item.original);
    }

    pub(super) fn scan_alone(&mut self, data: &'p Data, space: &Space<'p>) {
        let Some(Phases { input, scan, inclusive }) = phases(&space.innermost().body) else {
            return;
        };
        let items: Vec<Item> =
            data.reductions.iter().map(|reduction| self.reduced_item(reduction)).collect();
        self.with_data(data, Merging::Alone, |this, environment| {
            let own = |item: &Item| {
                let storage = this.temporary(item.bytes);
                this.move_item(item, storage)
            };
            let copies: Vec<Value> = items.iter().map(own).collect();
            let pairs = || items.iter().zip(copies.iter().copied());
            let first = this.i64(0);
            let has_work = this.is_nonzero(space.total);
            this.run_iterations(space, first, space.total, &|this, number| {
                this.start_iteration(environment, number);
                for is_input in [inclusive, !inclusive] {
                    if is_input {
                        pairs().for_each(|(item, copy)| this.clear_item(item, copy));
                        this.phase(space, input);
                        pairs().for_each(|(item, copy)| {
                            this.combine_into(item.reduced, item.original, copy)
                        });
                    } else {
                        pairs().for_each(|(item, copy)| this.copy_item(item, copy, item.original));
                        this.phase(space, scan);
                    }
                }
                this.end_iteration(environment, number);
            });
            this.when(has_work, |this| this.end_chunk(environment, space.total, space.total));
        });
    }

    /// The team runs all the input phases into a table, whose first row is for the originals; one
    /// thread accumulates the rows; then the team runs all the scan phases.
    pub(super) fn scan_in_team(&mut self, data: &'p Data, space: &Space<'p>) {
        let Some(Phases { input, scan, inclusive }) = phases(&space.innermost().body) else {
            return;
        };
        let mut items = Vec::new();
        let mut width = self.i64(0);
        for reduced in &data.reductions {
            let item = self.reduced_item(reduced);
            items.push((item, width));
            width = self.add(width, item.bytes);
        }
        let rows = self.plus(space.total, 1);
        let bytes = self.mul(rows, width);
        let operands = [space.total, self.i64(0)];
        let run = |this: &mut Self, table: Value| {
            let cell = |this: &mut Self, row: Value, offset: Value| {
                let row = this.index(table, row, width);
                this.offset(row, offset)
            };
            this.with_data(data, Merging::Team, |this, environment| {
                let pass = |this: &mut Self, is_input: bool| {
                    this.share(Sharing::default(), &operands, |this, first, end| {
                        this.run_iterations(space, first, end, &|this, number| {
                            let row = this.plus(number, (is_input || inclusive).into());
                            for (item, offset) in &items {
                                let storage = cell(this, row, *offset);
                                let copy = this.move_item(item, storage);
                                if is_input {
                                    this.clear_item(item, copy);
                                }
                            }
                            this.start_iteration(environment, number);
                            this.phase(space, if is_input { input } else { scan });
                            this.end_iteration(environment, number);
                        });
                        if is_input != inclusive {
                            this.end_chunk(environment, end, space.total);
                        }
                    });
                };
                pass(this, true);
                this.barrier();
                this.enclose(OpenMp::Single, &[], |this| {
                    for (item, offset) in &items {
                        let start = this.offset(table, *offset);
                        this.accumulate(item, start, width, rows);
                    }
                });
                this.barrier();
                pass(this, false);
            });
        };
        self.with_team_storage(bytes, |_, _| {}, run);
    }

    /// Each row becomes the original combined with the rows up to it; the original takes the last.
    fn accumulate(&mut self, item: &Item, start: Value, stride: Value, rows: Value) {
        self.repeat(rows, |this, row| {
            let storage = this.index(start, row, stride);
            let has_input = this.is_nonzero(row);
            let cell = this.item_at(item, storage);
            this.when(has_input, |this| this.combine_into(item.reduced, item.original, cell));
            this.copy_item(item, cell, item.original);
        });
    }
}
