//! Computing before a loop what its body would compute the same each time.

use ferrotran_ir::{Build, Builder, Copier, Definition, Predicate, Region, Value};
use rustc_hash::FxHashSet;

pub struct Ahead {
    defined: FxHashSet<Value>,
    copier: Copier<'static>,
}

impl Ahead {
    pub fn of(b: &Builder, body: Region) -> Ahead {
        Ahead { defined: b.function.defined_in(body), copier: Copier::default() }
    }

    /// What stands for a value that does not vary. It may take loads, so the builder must stand where
    /// the body is known to run.
    pub fn value(&mut self, b: &mut Builder, value: Value) -> Value {
        if let Definition::Result(op) = b.function[value].definition
            && self.defined.contains(&value)
            && !self.copier.values.contains_key(&value)
        {
            for operand in Vec::from_iter(b.function[op].operands()) {
                self.value(b, operand);
            }
            self.copier.op(b, op);
        }
        self.copier.value(b, value)
    }
}

/// What `compute` gives if loops of all these counts run, and else 1.
pub fn if_loops_run(
    b: &mut Builder,
    counts: &[Value],
    mut compute: impl FnMut(&mut Builder) -> Value,
) -> Value {
    let all_run = counts.iter().fold(b.bool(true), |all_run, &count| {
        let runs = b.compare_with(Predicate::Greater, count, 0);
        b.and(all_run, runs)
    });
    b.choose_one(all_run, |b, all_run| if all_run { compute(b) } else { b.i64(1) })
}
