//! Adjacent scalars that one access can move.

use crate::memory::split;
use crate::spaces::Spaces;
use ferrotran_ir::{
    Access, Binary, Block, Definition, Effect, Function, Low, Module, Op, OpKind, OpView, Ordering,
    Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::Range;

/// Divides pieces, in order of offset, into the runs that one access moves: two or four of one
/// type, which fill an aligned 16, 8, 4 or 2 bytes. Halves also go in pairs, so up to eight.
/// `is_aligned` is asked about an offset and a size.
pub fn merge(
    pieces: &[(Type, i64)],
    mut is_aligned: impl FnMut(i64, u64) -> bool,
) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    while let Some(&(ty, offset)) = pieces.get(start) {
        let fills = |&count: &usize| {
            let expected = (0..count as i64).map(|it| (ty, offset + it * ty.size() as i64));
            let bytes = count as u64 * ty.size();
            let is_run =
                pieces.get(start..start + count).is_some_and(|it| it.iter().copied().eq(expected));
            bytes <= 16 && (count < 8 || ty == Type::F16) && is_run && is_aligned(offset, bytes)
        };
        let count = [8, 4, 2].into_iter().find(fills).unwrap_or(1);
        runs.push(start..start + count);
        start += count;
    }
    runs
}

/// The vector accesses of a function.
#[derive(Default)]
pub struct Vectors {
    /// By the first of their loads or the last of their stores: all of them, in order of address.
    pub at: FxHashMap<Op, Vec<Op>>,
    pub merged: FxHashSet<Op>,
    /// The kernel's parameters, by position, that must be multiples of these numbers.
    pub assumed: BTreeMap<usize, u64>,
}

#[derive(Clone, Copy)]
struct Reach {
    op: Op,
    base: Value,
    offset: i64,
    ty: Type,
    class: u32,
    is_store: bool,
}

struct Finder<'a> {
    module: &'a Module,
    function: &'a Function,
    spaces: &'a Spaces,
    may_assume: bool,
    found: Vectors,
}

impl Vectors {
    /// If `may_assume`, a kernel's parameters are taken to be as aligned as would help.
    pub fn find(
        module: &Module,
        function: &Function,
        spaces: &Spaces,
        may_assume: bool,
    ) -> Vectors {
        let mut finder = Finder { module, function, spaces, may_assume, found: Vectors::default() };
        function[function.body].blocks.iter().for_each(|&block| finder.block(block));
        finder.found
    }
}

impl Finder<'_> {
    fn reach(&self, op: Op) -> Option<Reach> {
        let data = &self.function[op];
        let (OpKind::Low(Low::Load(access)) | OpKind::Low(Low::Store(access))) = data.kind else {
            return None;
        };
        let Access { class, volatile: false, ordering: Ordering::Plain, .. } = access else {
            return None;
        };
        let (base, offset) = split(self.function, data.address()?);
        let ty = self.function[data.moved_value()?].ty;
        let is_store = data.results.is_empty();
        Some(Reach { op, base, offset: offset.into(), ty, class, is_store })
    }

    fn may_overlap(&self, a: Reach, b: Reach) -> bool {
        if a.base == b.base {
            return a.offset < b.offset + b.ty.size() as i64
                && b.offset < a.offset + a.ty.size() as i64;
        }
        self.spaces.may_share(a.base, b.base)
            && (a.class == b.class || a.class == 0 || b.class == 0)
    }

    /// Loads move up to the first of their kind, and stores down to the last.
    fn block(&mut self, block: Block) {
        // Each group of one base, with the stores since its first member.
        let mut open: Vec<(Vec<Reach>, Vec<Reach>)> = Vec::new();
        for &op in &self.function[block].ops {
            let reach = self.reach(op);
            let ends = |(members, passed): &mut (Vec<Reach>, Vec<Reach>)| match reach {
                None => self.function[op].kind.effect() == Effect::Write,
                Some(it) if members[0].is_store => {
                    members.iter().any(|&member| self.may_overlap(member, it))
                }
                Some(it) => {
                    !it.is_store
                        && it.base == members[0].base
                        && passed.iter().any(|&store| self.may_overlap(store, it))
                }
            };
            let ended: Vec<_> = open.extract_if(.., ends).collect();
            ended.into_iter().for_each(|(members, _)| self.close(members));
            let Some(it) = reach else { continue };
            open.iter_mut().for_each(|(_, passed)| passed.extend(it.is_store.then_some(it)));
            match open.iter_mut().find(|(members, _)| {
                (members[0].base, members[0].is_store) == (it.base, it.is_store)
            }) {
                Some((members, _)) => members.push(it),
                None => open.push((vec![it], Vec::new())),
            }
        }
        open.into_iter().for_each(|(members, _)| self.close(members));
    }

    fn close(&mut self, members: Vec<Reach>) {
        let mut sorted = members.clone();
        sorted.sort_by_key(|it| it.offset);
        let pieces: Vec<(Type, i64)> = sorted.iter().map(|it| (it.ty, it.offset)).collect();
        let is_aligned = |offset: i64, bytes: u64| {
            let mut assumed = self.found.assumed.clone();
            let holds = offset % bytes as i64 == 0
                && self.is_multiple(members[0].base, bytes, &mut assumed);
            if holds {
                self.found.assumed = assumed;
            }
            holds
        };
        for run in merge(&pieces, is_aligned).into_iter().filter(|run| run.len() > 1) {
            let ops: Vec<Op> = sorted[run].iter().map(|it| it.op).collect();
            let mut in_order = members.iter().map(|it| it.op).filter(|op| ops.contains(op));
            let place = if members[0].is_store { in_order.next_back() } else { in_order.next() };
            self.found.merged.extend(&ops);
            self.found.at.extend(place.map(|place| (place, ops)));
        }
    }

    fn is_multiple(&self, value: Value, of: u64, assumed: &mut BTreeMap<usize, u64>) -> bool {
        let function = self.function;
        let op = match &function[value].definition {
            Definition::Constant(bits) => return bits % i128::from(of) == 0,
            Definition::Symbol(symbol) => {
                return self.module.globals.get(symbol).is_some_and(|it| it.align.max(8) >= of);
            }
            Definition::Parameter(_) => {
                let position =
                    function.parameters(function.body).iter().position(|&it| it == value);
                let position =
                    position.filter(|_| self.may_assume && function[value].ty.size() == 8);
                position.inspect(|&it| {
                    _ = assumed.insert(it, assumed.get(&it).map_or(of, |&known| known.max(of)))
                });
                return position.is_some();
            }
            Definition::Result(op) => &function[*op],
        };
        let mut holds = |part: Value| self.is_multiple(part, of, assumed);
        match op.view() {
            OpView::Alloca(slot) => slot.align >= of,
            OpView::Offset { base, bytes: step } | OpView::Index { base, stride: step, .. } => {
                holds(base) && holds(step)
            }
            OpView::Binary { operation: Binary::Add, left, right } => holds(left) && holds(right),
            OpView::Binary { operation: Binary::Mul, right, .. } => holds(right),
            _ => false,
        }
    }
}
