//! Blocks that teams, threads or gangs run.

use super::copies::OfMember;
use crate::context::Lowerer;
use crate::types::carrier;
use ferrotran_abi::offload::OffloadRoutine;
use ferrotran_ir::{self as ir, Build, Predicate, Value};
use ferrotran_sema::program::offload::{Level, Members, Query, Scope};
use ferrotran_sema::program::{Call, Expr, Stmt, Type};

/// The teams, and the threads in each, of a region that asks about them and names no number.
const DEFAULT_MEMBERS: i64 = 32;
const DEFAULT_THREAD_LIMIT: i64 = 1024;

/// One of `count` that share some work.
#[derive(Clone, Copy)]
pub struct Member {
    pub number: Value,
    pub count: Value,
}

impl<'p> Lowerer<'_, 'p> {
    pub(super) fn team_scope(&mut self, it: &'p Scope, body: &'p [Stmt]) {
        self.nested_in_region(|this| {
            if let Some(limit) = it.thread_limit.as_ref().map(|limit| this.index_value(limit)) {
                let outer = this.compute.as_ref().and_then(|region| region.thread_limit);
                let limit = outer.map_or(limit, |outer| this.min(outer, limit));
                this.change_region(|region| region.thread_limit = Some(limit));
            }
            if it.level.is_some() {
                this.change_region(|region| region.thread = None);
            }
            let (Some(members), Some(level)) = (&it.members, it.level) else {
                return this.with_copies(it, body);
            };
            let count = this.member_count(members, level);
            this.each_member(members.order, &it.copies.reductions, count, body, |this, number| {
                let member = Some(Member { number, count });
                this.change_region(|region| match level {
                    Level::Teams => region.team = member,
                    Level::Threads => region.thread = member,
                });
                this.with_copies(it, body);
            });
        });
    }

    fn thread_limit(&mut self) -> Value {
        let limit = self.compute.as_ref().and_then(|region| region.thread_limit);
        limit.unwrap_or_else(|| self.i64(DEFAULT_THREAD_LIMIT))
    }

    fn member_count(&mut self, members: &Members, level: Level) -> Value {
        let (mut count, one) =
            (self.index_or(members.count.as_ref(), DEFAULT_MEMBERS), self.i64(1));
        if level == Level::Threads {
            let limit = self.thread_limit();
            count = self.min(count, limit);
        }
        if let Some(condition) = members.condition.as_ref().map(|it| self.condition(it)) {
            count = self.select(condition, count, one);
        }
        self.max(count, one)
    }

    fn with_copies(&mut self, it: &'p Scope, body: &'p [Stmt]) {
        let private = it.copies.private.iter().map(|&id| (id, false));
        for (variable, has_value) in private.chain(it.copies.first.iter().map(|&id| (id, true))) {
            self.device_copy(variable, has_value);
            let is_shared = it.members.is_none() && self.region_scalar(variable).is_none();
            if let Some(level) = it.level.filter(|_| is_shared) {
                let (storage, is_kept) =
                    (self.binding(variable).storage(), it.kept.contains(&variable));
                let copy = OfMember { variable, level, storage, has_value, is_kept };
                self.change_region(|region| region.of_members.push(copy));
            }
        }
        self.reducing(&it.copies.reductions, |this| {
            this.scope(|this| this.closed_statements(body))
        });
    }

    pub(super) fn member(&self, level: Level) -> Option<Member> {
        let region = self.compute.as_ref()?;
        if level == Level::Teams { region.team } else { region.thread }
    }

    fn member_or_only(&mut self, level: Level) -> Member {
        self.member(level).unwrap_or_else(|| Member { number: self.i64(0), count: self.i64(1) })
    }

    pub(super) fn masked_block(&mut self, filter: Option<&Expr>, body: &'p [Stmt]) {
        let (chosen, thread) = (self.index_or(filter, 0), self.member_or_only(Level::Threads));
        let is_chosen = self.compare(Predicate::Equal, thread.number, chosen);
        self.when(is_chosen, |this| this.closed_statements(body));
    }

    pub(super) fn device_number(&mut self, device: Value, body: &[Stmt]) -> Option<Value> {
        let asks = Stmt::any(body, |node| {
            let callee = node.as_call().map(|call| &self.program.procedures[call.interface]);
            callee.and_then(Query::of) == Some(Query::Device)
        });
        asks.then(|| self.call_for(OffloadRoutine::DeviceNumber.symbol(), &[device], ir::Type::I64))
    }

    /// The result of a call that asks about the team, if it stands in a compute region.
    pub fn answer_query(&mut self, call: &Call, ty: Type) -> Option<Value> {
        let query = Query::of(&self.program.procedures[call.interface])
            .filter(|_| self.compute.is_some())?;
        let answer = match query {
            Query::Number(level) => self.member_or_only(level).number,
            Query::Count(level) => self.member_or_only(level).count,
            Query::Device => self.compute.as_ref()?.device_number?,
            Query::ThreadLimit => self.thread_limit(),
            Query::MaxThreads => {
                let (usual, limit) = (self.i64(DEFAULT_MEMBERS), self.thread_limit());
                self.min(usual, limit)
            }
            Query::InParallel => {
                let count = self.member_or_only(Level::Threads).count;
                let is_parallel = self.compare_with(Predicate::Greater, count, 1);
                return Some(self.logical(is_parallel, ty));
            }
        };
        Some(self.convert(answer, carrier(ty)))
    }
}
