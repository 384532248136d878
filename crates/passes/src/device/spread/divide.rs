//! Rewrites each shared loop as the loop that one of its executors runs, inside a fork if those
//! are the warps or threads of a gang.

use super::block::{Exchange, coordinate, lane_of, merge_in_warp, shared_memory, warp_of};
use super::calls::Summary;
use super::schedule::{Group, Schedule, Split};
use super::team::Team;
use crate::analysis::nest::{Nest, iteration_count, progress};
use crate::lowering::offload::addresses::adjacent_accesses;
use crate::lowering::offload::collapse::is_parallel_loop;
use crate::lowering::offload::copies::{self, Copies, Results, Rows};
use crate::lowering::offload::gangs::division_of;
use crate::lowering::offload::host::{Gang, merging_among_gangs};
use crate::lowering::offload::kernel::{Header, KernelHeader};
use crate::lowering::offload::records::{Record, aligned};
use ferrotran_abi::launch::{MAX_BLOCK_THREADS, WARP};
use ferrotran_ir::{
    Binary, Build, Builder, Coordinate, Copier, Definition, ForkOp, Function, Low, Members, Memory,
    Offload, Op, OpKind, Predicate, PrivateOp, Range, Region, Target, Type, Value,
    reverse_postorder,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Where some code runs.
#[derive(Clone, Copy)]
pub struct Site {
    pub group: Group,
    /// Missing in a routine that has no use for it.
    pub team: Option<Team>,
    /// Present until a loop has been divided among the gangs.
    pub gang: Option<Gang>,
}

pub struct Divider<'a> {
    pub schedule: &'a Schedule,
    pub summary: &'a Summary,
    replaced: FxHashMap<Value, Value>,
    /// The versions of the loop that the kernel is, with its header.
    own_loops: Option<(&'a [Op], Header)>,
    /// An i32: the threads of a block that take part, if some may not.
    pub width: Option<Value>,
    /// The loops that were made here for the threads of a group to share.
    made_for_threads: FxHashSet<Op>,
    /// The shared memory in which warps leave their results.
    exchange: Option<Value>,
    /// Every pinned loop has a thread for each iteration.
    pins_whole_warps: bool,
}

/// Prepares a routine for being called by one thread, which runs all of its loops.
pub fn for_one_thread(routine: &mut Function, summary: &Summary, symbol: &str) {
    let mut b = Builder::new(std::mem::take(routine));
    let team =
        summary.needs_team.holds_for_symbol(symbol).then(|| Team::as_parameters(&mut b.function));
    let (schedule, body) = (Schedule::default(), b.function.body);
    Divider::new(&schedule, summary).region(
        &mut b,
        body,
        Site { group: Group::Thread, team, gang: None },
    );
    *routine = b.function;
}

/// The positions of a nest's loops, outermost first, but with the one last that should vary fastest.
pub fn by_adjacency(function: &Function, nest: &Nest) -> Vec<usize> {
    let mut loops: Vec<usize> = (0..nest.indices.len()).collect();
    let weight = |&position: &usize| adjacent_accesses(function, nest.body, nest.indices[position]);
    if let Some(best) = loops.iter().copied().max_by_key(weight) {
        loops.remove(best);
        loops.push(best);
    }
    loops
}

/// Runs `body` for `first`, `first + stride` and so on, while that is below `end`. None is negative.
pub fn strided(
    b: &mut Builder,
    first: Value,
    end: Value,
    stride: Value,
    body: impl FnOnce(&mut Builder, Value),
) {
    let (head, done) = (b.new_block(&[b.ty(first)]), b.new_block(&[]));
    let go_on = |b: &mut Builder, number: Value| {
        let is_inside = b.compare(Predicate::UnsignedLess, number, end);
        b.branch(
            is_inside,
            Target { block: head, arguments: [number].into_iter().collect() },
            done,
        );
    };
    go_on(b, first);
    let number = b.switch_to(head)[0];
    body(b, number);
    let next = b.binary(Binary::WrappingAdd, number, stride);
    go_on(b, next);
    b.switch_to(done);
}

/// One of the warps or threads of a group. All are i32.
#[derive(Clone, Copy)]
struct Member {
    number: Value,
    count: Value,
    /// How many of them take iterations.
    working: Value,
}

impl<'a> Divider<'a> {
    pub fn new(schedule: &'a Schedule, summary: &'a Summary) -> Divider<'a> {
        Divider {
            schedule,
            summary,
            replaced: FxHashMap::default(),
            own_loops: None,
            width: None,
            made_for_threads: FxHashSet::default(),
            exchange: None,
            pins_whole_warps: false,
        }
    }

    pub fn with_values(mut self, values: &FxHashMap<Value, Value>) -> Self {
        self.replaced.extend(values);
        self
    }

    pub fn kernel(mut self, kernel: &mut Function, own_loops: &'a [Op], asks: bool) {
        let header = Header::of(kernel);
        self.own_loops = Some((own_loops, header));
        let has_parallel = self.schedule.splits.keys().any(|&op| !is_parallel_loop(kernel, op));
        self.width = (kernel.attributes.sized || asks || has_parallel).then_some(header.threads);
        let mut pinned =
            self.schedule.splits.iter().filter(|(op, _)| division_of(kernel, **op).pinned);
        self.pins_whole_warps = pinned.all(|(_, split)| split.members == Some(Members::Threads));

        let mut b = Builder::new(std::mem::take(kernel));
        let (start, site) = b.detached(|b| {
            self.exchange = Some(shared_memory(b, 0));
            let team = Team::of_kernel(b, &header);
            let [number, count] =
                [team.team, team.teams].map(|it| b.convert_unsigned(it, Type::I64));
            Site { group: Group::Block, team: Some(team), gang: Some(Gang { number, count }) }
        });
        let (body, entry) = (b.function.body, b.block);
        b.function[entry].ops.splice(..0, start);
        self.region(&mut b, body, site);
        *kernel = b.function;
    }

    /// Rewrites a region in place. The builder stays where it stands.
    pub fn region(&mut self, b: &mut Builder, region: Region, site: Site) {
        let (outer, location) = (b.block, b.location);
        let blocks = reverse_postorder(&b.function, region);
        b.function[region].blocks.clone_from(&blocks);
        for block in blocks {
            b.block = block;
            for op in std::mem::take(&mut b.function[block].ops) {
                self.op(b, op, site);
            }
        }
        (b.block, b.location) = (outer, location);
    }

    fn op(&mut self, b: &mut Builder, op: Op, site: Site) {
        b.function.substitute(&[op], &self.replaced);
        b.location = b.function[op].location;
        let split = self.schedule.splits.get(&op).copied();
        let split = split.or(self.made_for_threads.contains(&op).then_some(Split::AMONG_THREADS));
        let results = match (&b.function[op].kind, split) {
            (OpKind::OpenMp(_), _) => self.openmp(b, op, site),
            (OpKind::Low(Low::Call(_)), _) => self.call(b, op, site),
            (OpKind::Offload(Offload::Cache), _) => Some(Vec::new()),
            (_, Some(split)) => {
                self.shared_loop(b, op, split, site);
                Some(Vec::new())
            }
            _ => return self.run_whole(b, op, site),
        };
        match results {
            Some(results) => {
                self.replaced.extend(b.function[op].results.iter().copied().zip(results))
            }
            None => b.function[b.block].ops.push(op),
        }
    }

    /// Rewrites some new straight-line code too. The threads of the group share its independent loops.
    fn emit<T>(&mut self, b: &mut Builder, site: Site, build: impl FnOnce(&mut Builder) -> T) -> T {
        let (ops, result) = b.detached(build);
        if site.group != Group::Thread && self.schedule.has_threads() {
            self.made_for_threads
                .extend(ops.iter().filter(|&&op| is_parallel_loop(&b.function, op)));
        }
        ops.into_iter().for_each(|op| self.op(b, op, site));
        result
    }

    fn take_privates(&mut self, b: &mut Builder, body: Region) -> Vec<PrivateOp> {
        let ops: Vec<Op> =
            PrivateOp::all_of(&b.function, body).iter().map(|private| private.op).collect();
        b.function.substitute(&ops, &self.replaced);
        copies::take(&mut b.function, body)
    }

    fn run_whole(&mut self, b: &mut Builder, op: Op, site: Site) {
        let privates =
            Nest::of(&b.function, op).map_or(Vec::new(), |nest| self.take_privates(b, nest.body));
        let mut copies = Copies::default();
        if !privates.is_empty() {
            self.emit(b, site, |b| {
                privates.iter().for_each(|private| copies.start_alone(b, private))
            });
            self.replaced.extend(&copies.values);
        }
        b.function[op].regions.clone().into_iter().for_each(|inner| self.region(b, inner, site));
        b.function[b.block].ops.push(op);
        copies.release(b);
    }

    fn shared_loop(&mut self, b: &mut Builder, op: Op, split: Split, site: Site) {
        let nest = Nest::of(&b.function, op).expect("only loops are scheduled");
        let mut privates = self.take_privates(b, nest.body);
        let header = self
            .own_loops
            .filter(|(own_loops, _)| own_loops.contains(&op))
            .map(|(_, header)| header);
        let (record, gang) = (Record::new(&privates), site.gang.filter(|_| split.among_gangs));
        let mut address_of_record = None;
        if let (Some(header), Some(gang)) = (header.filter(|_| !record.is_empty()), gang) {
            // The gang's record is what it reduces arrays into.
            let distance = record.distance(b, &header);
            let address = *address_of_record.insert(b.index(header.records, gang.number, distance));
            for (array, storage) in record.arrays_at(b, address) {
                self.emit(b, site, |b| Copies::default().start_at(b, &array, storage));
                privates
                    .iter_mut()
                    .filter(|it| it.op == array.op)
                    .for_each(|it| it.original = storage);
            }
        }

        let inner = Site {
            group: split.group_within(site.group),
            gang: site.gang.filter(|_| !split.among_gangs || nest.attributes.division.of_gangs),
            ..site
        };
        let (fields, arrays) = match split.members {
            None => {
                self.in_each_gang(b, &nest, &privates, (gang, address_of_record.is_some()), inner)
            }
            Some(members) => {
                self.in_each_member(b, &nest, &privates, (gang, members), (site, inner))
            }
        };
        let merge = |b: &mut Builder| {
            arrays.iter().for_each(|(array, rows)| rows.merge(b, array));
            match address_of_record {
                Some(address) => record.fields.store(b, address, &fields),
                None => record.scalars.deliver(b, &fields),
            }
        };
        match gang.is_some() && address_of_record.is_none() {
            true => self.emit(b, site, |b| merging_among_gangs(b, &privates, merge)),
            false => self.emit(b, site, merge),
        }
        for (_, rows) in arrays.iter().rev() {
            b.op(Memory::RELEASE, &[rows.first], &[]);
        }
    }

    /// A loop that the whole of each gang runs. Gives the gang's fields, and its copies of arrays.
    fn in_each_gang(
        &mut self,
        b: &mut Builder,
        nest: &Nest,
        privates: &[PrivateOp],
        (gang, has_record): (Option<Gang>, bool),
        site: Site,
    ) -> (Vec<Value>, Vec<(PrivateOp, Rows)>) {
        let (mut copies, mut arrays) = (Copies::default(), Vec::new());
        self.emit(b, site, |b| {
            for array in copies::reduced_arrays(privates) {
                if has_record {
                    copies.start_alone(b, &array);
                    continue;
                }
                let first = b.value(Memory::TEMPORARY, &[array.bytes], Type::Ptr);
                copies.start_at(b, &array, first);
                arrays.push((array, Rows { first, distance: array.bytes, count: b.i64(1) }));
            }
            let others =
                privates.iter().filter(|private| private.is_scalar || !private.has_result());
            others.for_each(|private| copies.start(b, private));
        });
        self.replaced.extend(&copies.values);
        self.region(b, nest.body, site);
        match gang.filter(|_| nest.attributes.division.of_gangs) {
            Some(gang) => drop(Copier::default().inline(b, nest.body, &[gang.number])),
            None => self.run_share(b, nest, gang, None),
        }
        let fields = Results::among(privates).read(b, &copies);
        copies.release(b);
        (fields, arrays)
    }

    fn member(&self, b: &mut Builder, members: Members, group: Group) -> Member {
        let (thread, threads) =
            (coordinate(b, Coordinate::Thread, 0), coordinate(b, Coordinate::Threads, 0));
        let (number, count) = match (members, group) {
            (Members::Warps, _) => (warp_of(b, thread), warp_of(b, threads)),
            (Members::Threads, Group::Warp) => (lane_of(b, thread), b.i32(WARP as i32)),
            (Members::Threads, _) => {
                return Member {
                    number: thread,
                    count: threads,
                    working: self.width.unwrap_or(threads),
                };
            }
        };
        Member { number, count, working: count }
    }

    /// A loop that the warps or threads of a group share. Gives what all their fields come to, and
    /// their copies of arrays.
    fn in_each_member(
        &mut self,
        b: &mut Builder,
        nest: &Nest,
        privates: &[PrivateOp],
        (gang, members): (Option<Gang>, Members),
        (site, mut inner): (Site, Site),
    ) -> (Vec<Value>, Vec<(PrivateOp, Rows)>) {
        let (member, results) = (self.member(b, members, site.group), Results::among(privates));
        let [number, count] =
            [member.number, member.count].map(|it| b.convert_unsigned(it, Type::I64));
        let rows_for = |array: PrivateOp| {
            let distance = aligned(b, array.bytes);
            let bytes = b.mul(distance, count);
            (
                array,
                Rows { first: b.value(Memory::TEMPORARY, &[bytes], Type::Ptr), distance, count },
            )
        };
        let arrays: Vec<(PrivateOp, Rows)> =
            copies::reduced_arrays(privates).into_iter().map(rows_for).collect();
        if nest.attributes.division.vector {
            inner.team = site.team.map(|team| Team {
                thread: member.number,
                threads: member.working,
                ..team
            });
        }

        let (body, types) = b.region(&[], |b, _| {
            let mut copies = Copies::default();
            self.emit(b, inner, |b| {
                for private in privates {
                    match arrays.iter().find(|(array, _)| array.op == private.op) {
                        Some((_, rows)) => {
                            let own = b.index(rows.first, number, rows.distance);
                            copies.start_at(b, private, own)
                        }
                        None => copies.start(b, private),
                    }
                }
            });
            self.replaced.extend(&copies.values);
            self.region(b, nest.body, inner);
            self.run_share(b, nest, gang, Some(member));
            let mut fields = results.read(b, &copies);
            copies.release(b);
            if members == Members::Threads && !fields.is_empty() {
                fields = merge_in_warp(b, &results, fields);
                if site.group == Group::Block {
                    fields = self.merge_warps(b, &results, &fields);
                }
            }
            fields
        });
        let mut fields =
            ForkOp { members, number: member.number, count: member.count, body }.build(b, &types);
        if members == Members::Warps && !fields.is_empty() {
            let Member { number, count, .. } = self.member(b, Members::Threads, Group::Block);
            let (body, _) = b.region(&[], |b, _| self.merge_warps(b, &results, &fields));
            fields = ForkOp { members: Members::Threads, number, count, body }.build(b, &types);
        }
        (fields, arrays)
    }

    fn merge_warps(&self, b: &mut Builder, results: &Results, fields: &[Value]) -> Vec<Value> {
        let (exchange, memory) =
            (Exchange::new(results), self.exchange.expect("only kernels have blocks"));
        if let Definition::Result(op) = b.function[memory].definition
            && let OpKind::Low(Low::Alloca(slot)) = &mut b.function[op].kind
        {
            slot.size = slot.size.max(exchange.size_for_warp * u64::from(MAX_BLOCK_THREADS / WARP));
        }
        exchange.merge_warps(b, results, memory, fields)
    }

    /// Runs the iterations that fall to one executor. Neighbours take neighbouring iterations.
    fn run_share(&self, b: &mut Builder, nest: &Nest, gang: Option<Gang>, member: Option<Member>) {
        let division = &nest.attributes.division;
        let order = if division.pinned {
            (0..nest.ranges.len()).collect()
        } else {
            by_adjacency(&b.function, nest)
        };
        let space = Space::new(b, nest, &order);
        let is_narrow = gang.is_none()
            && division.tile.is_empty()
            && matches!(nest.indices[..], [index] if b.ty(index).size() <= 4);
        let ty = if is_narrow { Type::I32 } else { Type::I64 };
        let mut end = b.convert(space.total, ty);
        let (mut first, mut stride) = (b.int(ty, 0), b.int(ty, 1));
        if let Some(member) = member {
            (first, stride) =
                (b.convert_unsigned(member.number, ty), b.convert_unsigned(member.working, ty));
        }
        match gang {
            // Each gang has one stretch, however many threads share that.
            Some(gang) if division.pinned => {
                let raised = b.add(end, gang.count);
                let raised = b.plus(raised, -1);
                let mut length = b.div(raised, gang.count);
                if self.pins_whole_warps {
                    let raised = b.plus(length, i64::from(WARP) - 1);
                    length = b.binary_with(Binary::And, raised, -i64::from(WARP));
                }
                let start = b.mul(gang.number, length);
                let own_end = b.add(start, length);
                (first, end) = (b.add(start, first), b.min(end, own_end));
            }
            Some(gang) => {
                let before = b.mul(gang.number, stride);
                (first, stride) = (b.add(before, first), b.mul(gang.count, stride));
            }
            None => {}
        }
        if let Some(member) = member.filter(|member| member.working != member.count) {
            let is_working = b.compare(Predicate::Less, member.number, member.working);
            first = b.select(is_working, first, end);
        }
        strided(b, first, end, stride, |b, number| {
            let number = b.convert_unsigned(number, Type::I64);
            let (indices, is_inside) = space.indices_at(b, nest, number);
            b.when(is_inside, |b| drop(Copier::default().inline(b, nest.body, &indices)));
        });
    }
}

/// The iterations of a nest as one sequence, tile by tile if it has tiles.
struct Space {
    /// The positions of the loops, with the one that varies fastest last.
    order: Vec<usize>,
    /// In that order: the tiles along each loop, and then the elements along each side of a tile.
    ranges: Vec<Range>,
    total: Value,
}

impl Space {
    fn new(b: &mut Builder, nest: &Nest, order: &[usize]) -> Space {
        let tile = &nest.attributes.division.tile;
        let mut ranges: Vec<Range> =
            order.iter().map(|&position| b.range(nest.ranges[position].count)).collect();
        if !tile.is_empty() {
            let sides: Vec<Value> = order
                .iter()
                .map(|&position| b.i64(tile.get(position).map_or(1, |&it| it.into())))
                .collect();
            for (range, &side) in ranges.iter_mut().zip(&sides) {
                let raised = b.add(range.count, side);
                let raised = b.plus(raised, -1);
                range.count = b.div(raised, side);
            }
            ranges.extend(sides.into_iter().map(|side| b.range(side)));
        }
        Space { order: order.into(), total: iteration_count(b, &ranges), ranges }
    }

    /// Also gives whether they are those of an iteration, as the last tiles may reach beyond those.
    fn indices_at(&self, b: &mut Builder, nest: &Nest, number: Value) -> (Vec<Value>, Value) {
        let (steps, depth) = (progress(b, &self.ranges, number), self.order.len());
        let (mut indices, mut is_inside) = (nest.indices.clone(), b.bool(true));
        for (rank, &position) in self.order.iter().enumerate() {
            let mut step = steps[rank];
            if let Some(&within_tile) = steps.get(depth + rank) {
                let before = b.mul(step, self.ranges[depth + rank].count);
                step = b.add(before, within_tile);
                let exists = b.compare(Predicate::Less, step, nest.ranges[position].count);
                is_inside = b.and(is_inside, exists);
            }
            indices[position] = b.index_at(nest.ranges[position], step);
        }
        (indices, is_inside)
    }
}
