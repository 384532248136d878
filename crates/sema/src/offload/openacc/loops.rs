//! `loop`, and the clauses that ask for numbers of gangs, workers and lanes.

use super::clauses::find;
use crate::openmp::clauses::first_expr;
use crate::prelude::*;
use crate::program::offload::{Copies, Kind, Levels, Loop, Order, RoutineLevel, Sizes, Style};
use crate::stmt::ConstructKind;
use ast::{Clause, ClauseArg, ClauseKind, Leaf};

/// What `*` stands for in `tile`: along the innermost loop, and along the others.
const USUAL_TILE: (u32, u32) = (ferrotran_abi::target::gpu::GPU.warp_size, 4);

impl<'a> Analyser<'a> {
    pub(super) fn launch_sizes(&mut self, clauses: &[&'a Clause]) -> Res<Sizes> {
        let mut numbers = |kind: ClauseKind| {
            let arguments = find(clauses, kind).map_or(&[][..], |clause| &clause.args);
            let expressions = arguments.chunks(1).filter_map(first_expr);
            self.each(expressions, |this, number| this.scalar_integer(number, kind.name()))
        };
        Ok(Sizes {
            gangs: numbers(ClauseKind::NumGangs)?,
            workers: numbers(ClauseKind::NumWorkers)?.pop(),
            vector_length: numbers(ClauseKind::VectorLength)?.pop(),
            ..Sizes::default()
        })
    }

    /// `-fopenacc-dim=` sizes the levels that a construct uses, and that none of its clauses does.
    pub(super) fn add_default_sizes(
        &self,
        sizes: &mut Sizes,
        style: Style,
        body: &[Stmt],
        span: Span,
    ) {
        let has_loop = |test: &dyn Fn(&Levels) -> bool| {
            Stmt::any(body, |node| {
                matches!(node, Node::Stmt(Stmt { kind: StmtKind::Offload(construct), .. })
                    if matches!(&construct.kind, Kind::Loop(inner)
                        if inner.order != Order::Sequential && test(&inner.levels)))
            })
        };
        let [gangs, workers, lanes] = self.options.openacc_sizes.map(|size| {
            size.filter(|_| style != Style::Serial).map(|size| Expr::index(size.get().into(), span))
        });
        let is_used = |test| style == Style::Kernels || has_loop(test);
        if sizes.gangs.is_empty()
            && is_used(&|levels| levels.gang)
            && !has_loop(&|levels| levels.gangs > 0)
        {
            sizes.gangs.extend(gangs);
        }
        if sizes.workers.is_none()
            && has_loop(&|levels| levels.worker)
            && !has_loop(&|levels| levels.workers > 0)
        {
            sizes.workers = workers;
        }
        if sizes.vector_length.is_none()
            && is_used(&|_| true)
            && !has_loop(&|levels| levels.vector_length > 0)
        {
            sizes.vector_length = lanes;
        }
    }

    pub(super) fn openacc_loop(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
        stands_alone: bool,
    ) -> Res<Vec<Stmt>> {
        use ClauseKind::{Collapse, Firstprivate, Gang, Tile, Vector, Worker};
        let outer = self.program.variables.len();
        let has = |kind| find(clauses, kind).is_some();
        let own: Vec<&Clause> = clauses
            .iter()
            .copied()
            .filter(|clause| stands_alone || clause.kind != Firstprivate)
            .collect();
        let order = self.loop_order(clauses);
        let levels = self.check_levels(clauses).and_then(|()| self.loop_levels(clauses));
        let copies: Res<Copies> = self.copies(&own, directive);
        let depth = match (find(clauses, Collapse), find(clauses, Tile)) {
            (Some(collapse), _) => self.nest_depth(collapse),
            (None, tile) => Ok(tile.map_or(1, |tile| tile.args.len())),
        };
        let finest = [Vector, Worker, Gang]
            .into_iter()
            .position(has)
            .map_or(0, |position| 3 - position as u8);

        // Branches leave the loops of real routines, which then run in order.
        let kind = match order == Order::Independent && self.offload.compute.is_some() {
            true => ConstructKind::Structured,
            false => ConstructKind::Scoped,
        };
        let body = self.with_pushed(
            |this| &mut this.offload.loops,
            [finest],
            |this| this.governed(directive, kind),
        );
        let shared = Loop { depth: depth?, order, levels: levels?, copies: copies? };
        self.shared_loop(shared, (body?, outer), directive.span)
    }

    fn loop_order(&self, clauses: &[&Clause]) -> Order {
        use ClauseKind::{Auto, Gang, Independent, Seq, Vector, Worker};
        let has = |kind| find(clauses, kind).is_some();
        let has_threads = [Gang, Worker, Vector].into_iter().any(has)
            || self.routine_level() > Some(RoutineLevel::Thread);
        match self.offload.compute {
            _ if has(Seq) => Order::Sequential,
            Some((_, Leaf::Serial)) => Order::Sequential,
            None if !has_threads => Order::Sequential,
            _ if has(Independent) => Order::Independent,
            Some((_, Leaf::Kernels)) => Order::Auto,
            _ if has(Auto) => Order::Auto,
            _ => Order::Independent,
        }
    }

    fn loop_levels(&mut self, clauses: &[&'a Clause]) -> Res<Levels> {
        let [gang, worker, vector] = [ClauseKind::Gang, ClauseKind::Worker, ClauseKind::Vector]
            .map(|kind| find(clauses, kind));
        // The outermost loop that names no level is for the gangs, where there are several.
        let has_gangs =
            self.offload.compute.is_some() || self.routine_level() == Some(RoutineLevel::AllGangs);
        let names_no_level = worker.is_none() && vector.is_none();
        let is_outermost = self.offload.loops.iter().all(|&level| level == 0);
        let mut levels = Levels {
            gang: gang.is_some() || has_gangs && names_no_level && is_outermost,
            worker: worker.is_some(),
            vector: vector.is_some(),
            is_static: gang.is_some_and(|gang| gang.modifier("static").is_some()),
            ..Levels::default()
        };

        let [gangs, workers, vector_length] = [gang, worker, vector].map(|clause| {
            let number = clause.and_then(|clause| first_expr(&clause.args));
            number.map(|number| self.scalar_integer(number, "this")).transpose()
        });
        // A number that is no constant stands for the whole construct, as the host must know it.
        let Sizes { gangs: all_gangs, workers: all_workers, vector_length: all_lanes, .. } =
            &mut self.offload.sizes;
        if let Some(gangs) = constant_or(gangs?, &mut levels.gangs).filter(|_| all_gangs.is_empty())
        {
            all_gangs.push(gangs);
        }
        *all_workers = all_workers.take().or(constant_or(workers?, &mut levels.workers));
        *all_lanes = all_lanes.take().or(constant_or(vector_length?, &mut levels.vector_length));

        let tile = find(clauses, ClauseKind::Tile).map_or(&[][..], |tile| &tile.args);
        levels.tile = self.each(tile.iter().enumerate().rev(), |this, (position, size)| {
            let usual = if position == 0 { USUAL_TILE.0 } else { USUAL_TILE.1 };
            let ClauseArg::Expr(size) = size else { return Ok(usual) };
            let mut constant = usual;
            if let Some(size) = constant_or(Some(this.scalar_integer(size, "this")?), &mut constant)
            {
                this.warn(
                    size.span,
                    format!("this is no positive constant, so tiles take {usual}"),
                );
            }
            Ok(constant)
        })?;
        Ok(levels)
    }
}

/// Stores the number if it is a positive constant, and otherwise gives it back.
fn constant_or(number: Option<Expr>, constant: &mut u32) -> Option<Expr> {
    match number.as_ref()?.as_integer().map(u32::try_from) {
        Some(Ok(value @ 1..)) => {
            *constant = value;
            None
        }
        _ => number,
    }
}
