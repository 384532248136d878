//! OpenMP's constructs and queries on a GPU. A team is a block, and its threads are the block's.

use super::block::{coordinate, shared_memory};
use super::divide::{Divider, Site};
use super::schedule::Group;
use crate::lowering::offload::kernel::Header;
use crate::lowering::openmp::schedule::{Iterations, one_block_each, round_robin};
use ferrotran_abi::SYMBOL_PREFIX;
use ferrotran_ir::{
    Allocation, Build, Builder, CallKind, Coordinate, Copier, ForkOp, Function, Gpu, Low, Members,
    Memory, Op, OpData, OpKind, OpView, OpenMp, Predicate, Schedule, Sequencing, Sharing, Type,
    Value,
};

/// What code knows of the team that runs it. All are i32.
#[derive(Clone, Copy)]
pub struct Team {
    pub team: Value,
    pub teams: Value,
    pub thread: Value,
    pub threads: Value,
    /// The threads that come to its worksharing constructs and barriers, and which of those this
    /// is. In the body of a shared loop each is alone.
    pub together: Value,
    pub rank: Value,
    /// The threads that a parallel region would get.
    pub max_threads: Value,
    pub thread_limit: Value,
    pub device: Value,
}

const TEAM_VALUES: usize = 9;

/// The name of the OpenMP or OpenACC routine that a symbol stands for.
pub fn routine_name(symbol: &str) -> &str {
    symbol.strip_prefix(SYMBOL_PREFIX).unwrap_or(symbol).trim_end_matches('_')
}

/// Its answer shows how the work has been shared out.
pub fn asks_for_team(symbol: &str) -> bool {
    matches!(
        routine_name(symbol),
        "omp_get_team_num"
            | "omp_get_num_teams"
            | "omp_get_thread_num"
            | "omp_get_num_threads"
            | "omp_in_parallel"
    )
}

pub fn is_query(symbol: &str) -> bool {
    asks_for_team(symbol)
        || matches!(
            routine_name(symbol),
            "omp_get_max_threads"
                | "omp_get_thread_limit"
                | "omp_get_teams_thread_limit"
                | "omp_get_device_num"
        )
}

impl Team {
    /// As the first thread of a team sees it, outside any parallel region.
    pub fn of_kernel(b: &mut Builder, header: &Header) -> Team {
        let (first, one) = (b.i32(0), b.i32(1));
        Team {
            team: coordinate(b, Coordinate::Block, 0),
            teams: coordinate(b, Coordinate::Blocks, 0),
            thread: first,
            threads: one,
            together: one,
            rank: first,
            max_threads: b.max(header.threads, one),
            thread_limit: header.thread_limit,
            device: header.device,
        }
    }

    /// Gives a routine parameters for it.
    pub fn as_parameters(routine: &mut Function) -> Team {
        routine.attributes.static_chain = false;
        let entry = routine.entry(routine.body);
        let [team, teams, thread, threads, together, rank, max_threads, thread_limit, device] =
            [Type::I32; TEAM_VALUES].map(|ty| routine.add_parameter(entry, ty));
        Team { team, teams, thread, threads, together, rank, max_threads, thread_limit, device }
    }

    fn values(self) -> [Value; TEAM_VALUES] {
        let Team {
            team,
            teams,
            thread,
            threads,
            together,
            rank,
            max_threads,
            thread_limit,
            device,
        } = self;
        [team, teams, thread, threads, together, rank, max_threads, thread_limit, device]
    }

    fn in_parallel(self, thread: Value, threads: Value) -> Team {
        Team { thread, threads, rank: thread, together: threads, ..self }
    }

    fn answer(self, b: &mut Builder, query: &str) -> Value {
        match routine_name(query) {
            "omp_get_team_num" => self.team,
            "omp_get_num_teams" => self.teams,
            "omp_get_thread_num" => self.thread,
            "omp_get_num_threads" => self.threads,
            "omp_in_parallel" => b.compare_with(Predicate::Greater, self.threads, 1),
            "omp_get_max_threads" => self.max_threads,
            "omp_get_device_num" => self.device,
            _ => self.thread_limit,
        }
    }

    fn barrier(self, b: &mut Builder) {
        let has_company = b.compare_with(Predicate::Greater, self.together, 1);
        b.when(has_company, |b| _ = meet(b, true));
    }
}

/// Waits for the block, and gives whether any thread is still at work in its parallel region.
fn meet(b: &mut Builder, is_working: bool) -> Value {
    let is_working = b.bool(is_working);
    b.value(Gpu::Meet, &[is_working], Type::I1)
}

impl Divider<'_> {
    /// `None` if the op stays.
    pub fn call(&mut self, b: &mut Builder, op: Op, site: Site) -> Option<Vec<Value>> {
        let (team, callee) = (site.team?, b.function.callee(&b.function[op])?.clone());
        if let (true, &[result]) = (is_query(&callee), &b.function[op].results[..]) {
            let answer = team.answer(b, &callee);
            return Some(vec![b.convert_unsigned(answer, b.ty(result))]);
        }
        if self.summary.needs_team.holds_for_symbol(&callee) {
            b.function[op].kind = Low::Call(CallKind::default()).into();
            b.function[op].pass_also(team.values());
        }
        None
    }

    /// Runs the region of a construct where the builder stands.
    fn run_inside(
        &mut self,
        b: &mut Builder,
        op: &OpData,
        site: Site,
        arguments: &[Value],
    ) -> Vec<Value> {
        self.region(b, op.body(), site);
        Copier::default().inline(b, op.body(), arguments).to_vec()
    }

    /// `None` if the op stays.
    pub fn openmp(&mut self, b: &mut Builder, op: Op, site: Site) -> Option<Vec<Value>> {
        let data = b.function[op].clone();
        let OpKind::OpenMp(kind) = &data.kind else { return None };
        let team = match (kind, site.team) {
            (OpenMp::Critical(_), _) => {
                self.region(b, data.body(), Site { group: Group::Thread, ..site });
                return None;
            }
            _ if let OpView::AllocateWith { bytes, .. } = data.view() => {
                return Some(vec![b.value(
                    Memory::Allocate(Allocation::HEAP),
                    &[bytes],
                    Type::Ptr,
                )]);
            }
            _ if let OpView::FreeWith { address, .. } = data.view() => {
                b.op(Memory::Free(Allocation::HEAP), &[address], &[]);
                return Some(Vec::new());
            }
            (_, team) => team.expect("code with constructs is told about its team"),
        };
        match kind {
            OpenMp::Parallel(_) | OpenMp::Recruit if self.schedule.splits.contains_key(&op) => {
                self.fork(b, op, team)
            }
            OpenMp::Parallel(_) => {
                let alone = team.in_parallel(b.i32(0), b.i32(1));
                self.run_inside(b, &data, Site { team: Some(alone), ..site }, &[]);
            }
            OpenMp::Recruit | OpenMp::Ordered => _ = self.run_inside(b, &data, site, &[]),
            // A task runs where it is met, which satisfies every dependence.
            OpenMp::Task(_) => {
                let no_event = b.i64(0);
                self.run_inside(b, &data, site, &[no_event]);
            }
            OpenMp::Loop(sharing) => {
                self.region(b, data.body(), site);
                share(b, *sharing, &data, team);
            }
            OpenMp::Single if !data.results.is_empty() => {
                return Some(vec![self.broadcast(b, &data, site, team)]);
            }
            OpenMp::Single | OpenMp::Masked => {
                let chosen = match data.view() {
                    OpView::Masked { thread } => thread,
                    _ => b.i32(0),
                };
                let is_chosen = b.compare(Predicate::Equal, team.rank, chosen);
                b.when(is_chosen, |b| _ = self.run_inside(b, &data, site, &[]));
            }
            OpenMp::Barrier => team.barrier(b),
            OpenMp::TeamSize => return Some(vec![team.together]),
            _ => {}
        }
        // Nothing is ever cancelled.
        Some(data.results.iter().map(|_| b.bool(false)).collect())
    }

    fn fork(&mut self, b: &mut Builder, op: Op, team: Team) {
        let data = b.function[op].clone();
        let (thread, block) =
            (coordinate(b, Coordinate::Thread, 0), coordinate(b, Coordinate::Threads, 0));
        let mut threads = self.width.unwrap_or(block);
        if let OpView::Parallel { threads: asked, .. } = data.view() {
            let (is_stated, granted) =
                (b.compare_with(Predicate::Greater, asked, 0), b.min(asked, threads));
            threads = b.select(is_stated, granted, threads);
        }
        let meets = self.summary.meets.holds_within(&b.function, op);
        let inner = Site {
            group: Group::Thread,
            team: Some(team.in_parallel(thread, threads)),
            gang: None,
        };
        let (body, _) = b.region(&[], |b, _| {
            let is_member = b.compare(Predicate::Less, thread, threads);
            b.when(is_member, |b| _ = self.run_inside(b, &data, inner, &[]));
            if meets {
                // A barrier waits for the whole block, so those who have no part attend each one.
                let (attend, done) = (b.new_block(&[]), b.new_block(&[]));
                b.jump(attend, &[]);
                b.switch_to(attend);
                let goes_on = meet(b, false);
                b.branch(goes_on, attend, done);
                b.switch_to(done);
            }
            Vec::new()
        });
        ForkOp { members: Members::Threads, number: thread, count: block, body }.build(b, &[]);
    }

    /// The first thread runs the region, and all get the address that it yields.
    fn broadcast(&mut self, b: &mut Builder, op: &OpData, site: Site, team: Team) -> Value {
        let is_first = b.is_zero(team.rank);
        let own = b.choose_one(is_first, |b, is_first| match is_first {
            true => self.run_inside(b, op, site, &[])[0],
            false => b.null(),
        });
        let has_company = b.compare_with(Predicate::Greater, team.together, 1);
        b.choose_one(has_company, |b, has_company| {
            if !has_company {
                return own;
            }
            let slot = shared_memory(b, 8);
            b.when(is_first, |b| b.store(slot, own));
            meet(b, true);
            let address = b.load(slot, Type::Ptr);
            meet(b, true);
            address
        })
    }
}

/// Every schedule is static here. Unless a clause says otherwise, neighbours take neighbouring iterations.
fn share(b: &mut Builder, Sharing { schedule, sequencing }: Sharing, op: &OpData, team: Team) {
    let members = if schedule == Schedule::Teams {
        [team.team, team.teams]
    } else {
        [team.rank, team.together]
    };
    let [member, count] = members.map(|number| b.convert_unsigned(number, Type::I64));
    let has_chunks = b.known(Iterations::of(op).chunk) != Some(0);
    if matches!(sequencing, Sequencing::Ordered | Sequencing::Doacross) {
        let (is_first, first, alone) = (b.is_zero(member), b.i64(0), b.i64(1));
        b.when(is_first, |b| one_block_each(b, op, first, alone));
    } else if matches!(schedule, Schedule::Static | Schedule::Teams) && !has_chunks
        || schedule == Schedule::Any && b.known(count) == Some(1)
    {
        one_block_each(b, op, member, count);
    } else {
        round_robin(b, op, member, count);
    }
}
