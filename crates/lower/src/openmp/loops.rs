//! Loops whose iterations are shared out or vectorised.

use super::data::{Environment, Merging};
use super::space::Space;
use crate::context::Lowerer;
use ferrotran_ir::{self as ir, Build, Sequencing, Sharing, Value};
use ferrotran_sema::program::loop_nest;
use ferrotran_sema::program::openmp::{
    Chunk, Construct, Division, Order, Role, Schedule, Worksharing,
};

fn sharing_of(Worksharing { schedule, order, .. }: &Worksharing) -> Sharing {
    let schedule = match schedule {
        Schedule::Any => ir::Schedule::Any,
        Schedule::Static => ir::Schedule::Static,
        Schedule::Dynamic => ir::Schedule::Dynamic,
        Schedule::Guided => ir::Schedule::Guided,
        Schedule::Runtime => ir::Schedule::Runtime,
    };
    let sequencing = match order {
        Order::Free => Sequencing::Free,
        Order::Monotonic => Sequencing::Monotonic,
        Order::Ordered => Sequencing::Ordered,
        Order::Doacross(_) => Sequencing::Doacross,
    };
    Sharing { schedule, sequencing }
}

impl<'p> Lowerer<'_, 'p> {
    pub(super) fn divided_loop(
        &mut self,
        construct: &'p Construct,
        depth: usize,
        division: &'p Division,
        simd: bool,
    ) {
        if let Division::Shared { among_threads: Some(threads), .. } = division
            && threads.recruits
        {
            self.enclose(ir::OpenMp::Recruit, &[], |this| {
                let space = this.space(loop_nest(&construct.body, depth), simd);
                this.shared_loop(construct, &space, None, Some(threads));
            });
            return self.barrier();
        }
        let space = self.space(loop_nest(&construct.body, depth), simd);
        let division = match division {
            Division::Tasks { .. } if !self.capabilities().has_tasks => &Division::None,
            division => division,
        };
        let scans = construct.data.reductions.iter().any(|reduction| reduction.role == Role::Scan);
        match division {
            Division::None if scans => self.scan_alone(&construct.data, &space),
            Division::None => {
                self.with_data(&construct.data, Merging::Alone, |this, environment| {
                    let first = this.i64(0);
                    let has_work = this.is_nonzero(space.total);
                    this.when(has_work, |this| {
                        this.run_chunk(&space, environment, first, space.total)
                    });
                })
            }
            Division::Shared { .. } if scans => self.scan_in_team(&construct.data, &space),
            Division::Shared { among_teams, among_threads } => {
                self.shared_loop(construct, &space, among_teams.as_ref(), among_threads.as_ref());
                self.barrier_unless(among_threads.as_ref().is_none_or(|threads| threads.nowait));
            }
            Division::Tasks { task, size, grouped } => {
                self.taskloop(&construct.data, &space, task, size, *grouped)
            }
        }
    }

    pub(super) fn run_chunk(
        &mut self,
        space: &Space<'p>,
        environment: &Environment,
        first: Value,
        end: Value,
    ) {
        self.run_iterations(space, first, end, &|this, number| {
            this.start_iteration(environment, number);
            this.iteration(space.innermost());
            this.end_iteration(environment, number);
        });
        self.end_chunk(environment, end, space.total);
    }

    fn shared_loop(
        &mut self,
        construct: &'p Construct,
        space: &Space<'p>,
        among_teams: Option<&Chunk>,
        among_threads: Option<&Worksharing>,
    ) {
        let mut size = |chunk: &Chunk| self.scope(|this| this.index_or(chunk.as_ref(), 0));
        let team_chunk = among_teams.map(&mut size);
        let mut threads = among_threads
            .map(|worksharing| (sharing_of(worksharing), vec![size(&worksharing.chunk)]));
        let mut doacross = None;
        if let (Some(&Worksharing { order: Order::Doacross(loops), .. }), Some((_, operands))) =
            (among_threads, &mut threads)
        {
            let nest = self.doacross_nest(space, loop_nest(&construct.body, loops));
            operands.extend(nest.inner_counts());
            doacross = Some(nest);
        }
        let merging = if threads.is_some() { Merging::Team } else { Merging::League };
        let divide = |this: &mut Self, environment: &Environment| {
            let in_team = |this: &mut Self, first: Value, end: Value| {
                let Some((sharing, operands)) = threads else {
                    return this.run_chunk(space, environment, first, end);
                };
                let count = this.sub(end, first);
                this.share(sharing, &[&[count], &operands[..]].concat(), |this, from, to| {
                    let from = this.add(first, from);
                    let to = this.add(first, to);
                    this.run_chunk(space, environment, from, to);
                });
            };
            let sharing = Sharing { schedule: ir::Schedule::Teams, ..Sharing::default() };
            let zero = this.i64(0);
            match team_chunk {
                Some(chunk) => this.share(sharing, &[space.total, chunk], in_team),
                None => in_team(this, zero, space.total),
            }
        };
        self.with(
            |this| &mut this.openmp.doacross,
            doacross,
            |this| this.with_data(&construct.data, merging, divide),
        );
    }
}
