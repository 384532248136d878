//! Where in a whole array an address lies, whatever section it is reached through.

use crate::analysis::affine::Affine;
use ferrotran_ir::{Function, OpView, Selection, Value};

const MAX_DEPTH: u32 = 16;

pub struct Position {
    /// A view that is no section of another.
    pub array: Value,
    /// From 0, for each axis. `None` where a step is not a constant.
    pub subscripts: Vec<Option<Affine>>,
}

impl Position {
    /// In each array on the way to the address, as in `a` and in `a(j)%b` for `a(j)%b(i)`.
    pub fn all_of(function: &Function, mut address: Value) -> Vec<Position> {
        let mut positions = Vec::new();
        while let Some(op) = function.producer(address) {
            if let OpView::Element { view, subscripts } = op.view() {
                let affine = |&subscript| Affine::of(function, subscript, MAX_DEPTH, &|_| true);
                let subscripts = subscripts.iter().map(affine).collect();
                positions.push(Position { array: view, subscripts }.in_whole(function));
            }
            let Some(base) = op.base() else { break };
            address = base;
        }
        positions
    }

    fn in_whole(mut self, function: &Function) -> Position {
        loop {
            self.array = match function.source(self.array) {
                OpView::Rebound { view, .. } | OpView::Part { view, .. } => view,
                OpView::Slice { view, axes, selections } => {
                    let mut within = std::mem::take(&mut self.subscripts).into_iter();
                    let mut in_parent = |selection| match selection {
                        Selection::At(at) => Affine::of(function, at, MAX_DEPTH, &|_| true),
                        Selection::Range(range) => {
                            let subscript = within.next()??;
                            let step = i64::try_from(function.as_constant(range.step)?).ok()?;
                            let start = Affine::of(function, range.start, MAX_DEPTH, &|_| true)?;
                            start.plus(&subscript, step)
                        }
                    };
                    let selections = Selection::decode(axes, selections);
                    self.subscripts = selections.into_iter().map(&mut in_parent).collect();
                    view
                }
                _ => return self,
            };
        }
    }
}
