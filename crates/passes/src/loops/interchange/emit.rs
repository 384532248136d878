//! Writing a loop out with its iterations side by side.

use super::legality::Plan;
use super::{Lanes, Segment, ops_within, segments};
use crate::analysis::nest::{MIN_ITERATIONS, Nest};
use ferrotran_abi::target::CACHE_LINE;
use ferrotran_ir::{
    Binary, Build, Builder, Copier, Definition, Descriptor, Loop, Low, Op, OpView, Predicate,
    Range, Region, Role, Type, Value, Variable,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// Short enough that a strip of several columns stays in the first cache.
const LONGEST_STRIP: i64 = 512;
/// So do this many elements of the lanes' copies.
const COPIED_ELEMENTS: i64 = 4096;

struct Emitter {
    lanes: Lanes,
    /// The iterations that run side by side.
    range: Range,
    index: Value,
    /// What the original body defines.
    defined: FxHashSet<Value>,
    /// The copies of the indices that all lanes share.
    shared: FxHashMap<Value, Value>,
    /// For each kept value, and each variable's stand-in, an array with an element for each lane.
    values: IndexMap<Value, Value>,
    variables: IndexMap<Value, Value>,
}

/// One iteration of the outer loop.
struct Lane {
    number: Value,
    copier: Copier<'static>,
}

pub fn side_by_side(b: &mut Builder, op: Op, plan: Plan, lanes: Lanes, next_group: &mut u32) {
    let Some(nest) = Nest::of(&b.function, op) else { return };
    let (range, index) = nest.last();
    let copies = (plan.kept.len() + plan.variables.len()).next_power_of_two() as i64;
    let width = b.i64(match lanes {
        Lanes::Four => 4,
        Lanes::Strip => LONGEST_STRIP.min(COPIED_ELEMENTS / copies),
    });
    let mut array_of_lanes = |b: &mut Builder, ty: Type| {
        *next_group -= 1;
        let bytes = b.known(width).unwrap_or_default() as u64 * ty.size();
        let storage = b.alloca(bytes, if lanes == Lanes::Four { 16 } else { CACHE_LINE });
        let size = b.bytes(ty.size());
        let view = b.dense_view(storage, size, &[], &[width]);
        let variable = Variable { group: *next_group, ..Variable::default() };
        b.value(Descriptor::Declare(variable), &[view], Type::View(1))
    };
    let original = Copier::default().region(b, nest.body);
    let mut emitter = Emitter {
        lanes,
        range,
        index,
        defined: b.function.defined_in(nest.body),
        shared: FxHashMap::default(),
        values: plan.kept.iter().map(|&value| (value, array_of_lanes(b, b.ty(value)))).collect(),
        variables: IndexMap::new(),
    };
    let mut last_values = Vec::new();
    for accesses in &plan.variables {
        let OpView::Store { address, value: stored, .. } = b.function[accesses[0]].view() else {
            unreachable!("a variable that gets copies is set before it is read")
        };
        let stand_in = b.function.add_op(Low::Offset.into(), &[], &[Type::Ptr], b.location);
        let stand_in = b.function[stand_in].result();
        accesses.iter().for_each(|&access| b.function[access].set(Role::Address, stand_in));
        let copies = array_of_lanes(b, b.ty(stored));
        emitter.variables.insert(stand_in, copies);
        last_values.push((address, copies, b.ty(stored)));
    }

    let total = b.at_least(range.count, 0);
    let done = match lanes {
        Lanes::Four => b.binary_with(Binary::And, total, -4),
        Lanes::Strip => {
            let is_long = b.compare_with(Predicate::GreaterOrEqual, total, MIN_ITERATIONS as i64);
            let none = b.i64(0);
            b.select(is_long, total, none)
        }
    };
    let rounded_up = b.add(done, width);
    let rounded_up = b.plus(rounded_up, -1);
    let groups = Range { start: b.i64(0), step: width, count: b.div(rounded_up, width) };
    let rest = Range { start: b.index_at(range, done), count: b.sub(total, done), ..range };
    nest.rebuild(b, |b, outer, _| {
        emitter.shared.extend(nest.indices.iter().copied().zip(outer.iter().copied()));
        b.nest(Loop::default(), &[groups], &[], |b, first, _| {
            let left = b.sub(done, first[0]);
            let count = if lanes == Lanes::Four { width } else { b.min(left, width) };
            emitter.range = Range { start: b.index_at(range, first[0]), count, ..range };
            emitter.region(b, nest.body, &[]);
            let last = b.plus(count, -1);
            for &(address, copies, ty) in &last_values {
                let address = emitter.obtain(b, &mut emitter.lane(last, None), address);
                let copy = b.element(copies, &[last]);
                let value = b.load(copy, ty);
                b.store(address, value);
            }
            Vec::new()
        });
        b.nest(Loop { minor: true, ..Loop::default() }, &[rest], &[], |b, index, _| {
            Copier::default().inline(b, original, &[outer, index].concat());
            Vec::new()
        })
    });
}

impl Emitter {
    fn lane(&self, number: Value, index: Option<Value>) -> Lane {
        let mut copier = Copier::default();
        copier.values.clone_from(&self.shared);
        if let Some(index) = index {
            copier.values.insert(self.index, index);
        }
        Lane { number, copier }
    }

    fn each_lane(&self, b: &mut Builder, mut body: impl FnMut(&mut Builder, &mut Lane)) {
        if self.lanes == Lanes::Four {
            for number in 0..4 {
                let number = b.i64(number);
                let distance = b.convert(number, b.ty(self.index));
                let distance = b.mul(distance, self.range.step);
                let index = b.add(self.range.start, distance);
                body(b, &mut self.lane(number, Some(index)));
            }
            return;
        }
        b.nest(Loop::default(), &[self.range], &[], |b, index, _| {
            let here = b.convert(index[0], Type::I64);
            let first = b.convert(self.range.start, Type::I64);
            let number = b.sub(here, first);
            body(b, &mut self.lane(number, Some(index[0])));
            Vec::new()
        });
    }

    /// A lane's copy of a value from an earlier stretch.
    fn obtain(&self, b: &mut Builder, lane: &mut Lane, value: Value) -> Value {
        if let Some(&copy) = lane.copier.values.get(&value) {
            return copy;
        }
        let copy = if let Some(&copies) = self.variables.get(&value) {
            b.element(copies, &[lane.number])
        } else if let Some(&copies) = self.values.get(&value) {
            let address = b.element(copies, &[lane.number]);
            b.load(address, b.ty(value))
        } else if self.defined.contains(&value)
            && let Definition::Result(op) = b.function[value].definition
        {
            for operand in b.function[op].operands().collect::<Vec<_>>() {
                self.obtain(b, lane, operand);
            }
            lane.copier.op(b, op);
            return lane.copier.value(b, value);
        } else {
            value
        };
        lane.copier.values.insert(value, copy);
        copy
    }

    /// Gives each of `names` the lane's value at the same place in `values`.
    fn keep(&self, b: &mut Builder, lane: &Lane, names: &[Value], values: &[Value]) {
        for (name, &value) in names.iter().zip(values) {
            let address = b.element(self.values[name], &[lane.number]);
            b.store(address, value);
        }
    }

    /// In each lane, the kept values `to` take those of `from`.
    fn pass(&self, b: &mut Builder, to: &[Value], from: &[Value]) {
        if !to.is_empty() {
            self.each_lane(b, |b, lane| {
                let values: Vec<Value> =
                    from.iter().map(|&value| self.obtain(b, lane, value)).collect();
                self.keep(b, lane, to, &values);
            });
        }
    }

    /// What the region yields becomes the next values of `carried`.
    fn region(&mut self, b: &mut Builder, region: Region, carried: &[Value]) {
        for segment in segments(&b.function, region) {
            match segment {
                Segment::Straight(ops) => self.straight(b, region, ops, carried),
                Segment::Loop(op, nest) => self.inner_loop(b, op, &nest),
            }
        }
    }

    fn inner_loop(&mut self, b: &mut Builder, op: Op, nest: &Nest) {
        let carried = b.function.parameters(nest.body)[nest.indices.len()..].to_vec();
        self.pass(b, &carried, &nest.carried);
        let mut any_lane = self.lane(self.range.count, None);
        let obtained = |&Range { start, step, count }: &Range| {
            let [start, step, count] =
                [start, step, count].map(|limit| self.obtain(b, &mut any_lane, limit));
            Range { start, step, count }
        };
        let ranges: Vec<Range> = nest.ranges.iter().map(obtained).collect();
        b.nest(Loop::default(), &ranges, &[], |b, indices, _| {
            self.shared.extend(nest.indices.iter().copied().zip(indices.iter().copied()));
            self.region(b, nest.body, &carried);
            Vec::new()
        });
        self.pass(b, &b.function[op].results.clone(), &carried);
    }

    fn straight(&self, b: &mut Builder, region: Region, top: Vec<Op>, carried: &[Value]) {
        let function = &b.function;
        let is_empty = |&op: &Op| matches!(function[op].view(), OpView::Yield { values: [] });
        if top.iter().all(is_empty) {
            return;
        }
        let ops = ops_within(function, region, &top);
        let is_last = top.last().is_some_and(|&op| function[op].kind.is_terminator());
        let regions = ops.iter().flat_map(|&op| &function[op].regions);
        let blocks =
            regions.flat_map(|&inner| &function[inner].blocks).chain(&function[region].blocks[1..]);
        let results = ops.iter().flat_map(|&op| &function[op].results);
        let own: FxHashSet<&Value> =
            results.chain(blocks.flat_map(|&block| &function[block].parameters)).collect();
        let uses = ops.iter().flat_map(|&op| function[op].uses());
        let needed: Vec<Value> = uses.filter(|value| !own.contains(value)).collect();
        let kept: Vec<Value> =
            self.values.keys().filter(|value| own.contains(value)).copied().collect();
        if is_last {
            let entry = function.entry(region);
            b.function[entry].ops.clone_from(&top);
        }
        self.each_lane(b, |b, lane| {
            for &value in &needed {
                self.obtain(b, lane, value);
            }
            if is_last {
                let next = lane.copier.inline(b, region, &[]);
                return self.keep(b, lane, carried, &next);
            }
            top.iter().for_each(|&op| lane.copier.op(b, op));
            let values: Vec<Value> =
                kept.iter().map(|&value| lane.copier.value(b, value)).collect();
            self.keep(b, lane, &kept, &values);
        });
    }
}
