//! An op that repeats an earlier one gives way to it.
//!
//! LLVM does this for the host. Kernels need it sooner, to see that two arrays have the same
//! strides and that two accesses have the same base.

use crate::analysis::equality::Computation;
use ferrotran_ir::{
    Access, Block, Dominators, Effect, Function, Low, OpKind, Ordering, Region, Value,
};
use rustc_hash::FxHashMap;

#[derive(Default)]
struct Sharer {
    /// What the blocks that dominate this one have computed.
    known: FxHashMap<Computation, Value>,
    replaced: FxHashMap<Value, Value>,
}

pub fn run(function: &mut Function) {
    Sharer::default().region(function, function.body);
}

impl Sharer {
    fn region(&mut self, function: &mut Function, region: Region) {
        let flow = Dominators::new(function, region);
        let mut children = vec![Vec::new(); flow.order.len()];
        (1..flow.order.len()).rev().for_each(|block| children[flow.parent[block]].push(block));
        // Each block is visited, and later left with the keys that it added.
        let mut pending: Vec<Result<usize, Vec<Computation>>> = vec![Ok(0)];
        while let Some(step) = pending.pop() {
            match step {
                Ok(position) => {
                    pending.push(Err(self.block(function, flow.order[position])));
                    pending.extend(children[position].iter().copied().map(Ok));
                }
                Err(keys) => keys.iter().for_each(|key| _ = self.known.remove(key)),
            }
        }
    }

    fn block(&mut self, function: &mut Function, block: Block) -> Vec<Computation> {
        let (mut added, mut loaded, mut can_leave) = (Vec::new(), FxHashMap::default(), false);
        for op in std::mem::take(&mut function[block].ops) {
            function[op]
                .uses_mut()
                .for_each(|it| *it = self.replaced.get(it).copied().unwrap_or(*it));
            for inner in function[op].regions.clone() {
                // For other threads, the address of a threadprivate variable is another.
                let is_for_others = matches!(function[op].kind, OpKind::OpenMp(_));
                let hidden = is_for_others.then(|| std::mem::take(&mut self.known));
                self.region(function, inner);
                self.known.extend(hidden.into_iter().flatten());
                // What follows a way out does not dominate where that leads.
                can_leave |= function.has_side_exit(inner);
            }
            let data = &function[op];
            if data.kind.effect() == Effect::Write || !data.regions.is_empty() {
                loaded.clear();
            }
            let is_load = matches!(
                data.kind,
                OpKind::Low(Low::Load(Access { volatile: false, ordering: Ordering::Plain, .. }))
            );
            let is_pure = matches!(data.kind, OpKind::Low(_) | OpKind::Gpu(_))
                && data.kind.effect() == Effect::None;
            if let (&[result], true) = (&data.results[..], is_load || is_pure) {
                let key = Computation::of(function, data);
                if let Some(&earlier) = self.known.get(&key).or(loaded.get(&key)) {
                    self.replaced.insert(result, earlier);
                    continue;
                } else if is_load || can_leave {
                    loaded.insert(key, result);
                } else {
                    self.known.insert(key.clone(), result);
                    added.push(key);
                }
            }
            function[block].ops.push(op);
        }
        added
    }
}
