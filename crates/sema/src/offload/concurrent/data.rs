//! The variables and components that a loop uses, and directives on each of them.

use super::accesses::{Accesses, MemoryAccess};
use super::callees::Needs;
use super::events::{self, How};
use crate::offload::construct;
use crate::prelude::*;
use crate::program::offload::{Kind, Map, Place};
use ferrotran_abi::offload::MapFlags;
use indexmap::IndexMap;
use std::collections::BTreeMap;

/// The lowest and highest subscript in each dimension, where they are known before the loop.
type Limits = Vec<Option<(Expr, Expr)>>;

/// How a loop uses a variable or component.
#[derive(Default)]
pub struct Usage {
    components: BTreeMap<u32, Usage>,
    /// Of the elements whose components are used; the pointers of the others may be undefined.
    limits: Option<Limits>,
    is_written: bool,
    /// It is a pointer that the loop associates, so it may be undefined before.
    is_associated: bool,
}

/// The variables from outside that a loop or its callees use.
pub type Footprint = IndexMap<VariableId, Usage>;

/// What is done with each part of a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Enter,
    Exit,
    /// Clears this logical variable if the target of a pointer is absent that would need a
    /// directive of its own. Only within one directive can items overlap.
    Test(VariableId),
    /// Where a part is on the device, bring the host's copy up to date.
    Fetch,
    /// Where a part that was written is on the device, bring that copy up to date.
    Send,
}

pub struct Directives<'f> {
    pub transfer: Transfer,
    pub place: &'f Place,
    pub span: Span,
}

impl Analyser<'_> {
    pub(super) fn footprint(
        &self,
        statement: &Stmt,
        private: &FxHashSet<VariableId>,
        needs: &Needs,
    ) -> Footprint {
        let statements = std::slice::from_ref(statement);
        let events = events::of_statements(&self.program, statements);
        let accesses = Accesses::of(&self.program, &[], &events);
        let mut footprint = Footprint::new();
        for access in accesses.all.iter().filter(|access| !private.contains(&access.path.root)) {
            let usage = footprint.entry(access.path.root).or_default();
            self.add_access(usage, access, &accesses, needs);
        }
        Stmt::walk_all(statements, &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Atomic(atomic), .. }) = node
                && let Some(usage) =
                    atomic.target.root_variable().and_then(|id| footprint.get_mut(&id))
            {
                usage.mark_written();
            }
        });
        for &id in &needs.variables {
            let ty = self.program.variables[id].object.ty;
            self.add_callees_parts(footprint.entry(id).or_default(), ty, false, needs);
        }
        // Data comes back when its last name lets go of it, whichever name wrote it.
        let writes_a_target = accesses.all.iter().any(|access| {
            access.how.is_write()
                && !private.contains(&access.path.root)
                && (access.path.is_through_pointer
                    || self.program.variables[access.path.root].target)
        });
        if writes_a_target {
            for (&id, usage) in &mut footprint {
                let variable = &self.program.variables[id];
                self.mark_targets_written(usage, &variable.object, variable.target);
            }
        }
        footprint.retain(|&id, _| {
            let object = &self.program.variables[id].object;
            !matches!(object.ty, Type::Procedure(_) | Type::Assumed)
                && !matches!(object.shape, Shape::AssumedRank)
        });
        footprint
    }

    fn add_access(
        &self,
        mut usage: &mut Usage,
        access: &MemoryAccess,
        all: &Accesses,
        needs: &Needs,
    ) {
        let path = &access.path;
        let mut object = &self.program.variables[path.root].object;
        let is_written = access.how.is_write();
        for depth in 0..=path.components.len() {
            let selection = path.selections.iter().find(|selection| selection.depth == depth);
            let subscripts = selection.map_or(&[][..], |selection| selection.subscripts);
            if object.ty.derived().is_some() {
                usage.widen(
                    subscripts.iter().map(|subscript| self.limits_of(subscript, all)).collect(),
                );
            }
            usage.is_written |= is_written;
            let Some(&index) = path.components.get(depth) else { break };
            let Some(component) = self.components_of(object.ty).nth(index as usize) else { return };
            usage = usage.components.entry(index).or_default();
            object = &component.object;
        }
        usage.is_associated |= matches!(access.how, How::Alias(_));
        if !matches!(access.how, How::Inquire) {
            self.add_callees_parts(usage, object.ty, is_written, needs);
        }
    }

    /// A procedure that is given a whole structure may use these parts of it.
    fn add_callees_parts(&self, usage: &mut Usage, ty: Type, is_written: bool, needs: &Needs) {
        let type_name = self.program.type_name(ty);
        let has_parent =
            ty.derived().is_some_and(|id| self.program.derived_types[id].parent.is_some());
        for (index, Component { object, .. }) in (0..).zip(self.components_of(ty)) {
            let is_pointer = object.indirection == Indirection::Pointer;
            // A polymorphic dummy names the parent's components without naming the parent.
            let is_used = has_parent && index == 0
                || needs.components.contains(&(type_name.clone(), index))
                || !needs.unseen.is_empty() && !is_pointer;
            if is_used
                && (object.indirection == Indirection::Direct || !self.leads_to(object.ty, ty))
            {
                let part = usage.components.entry(index).or_default();
                // INTENT(IN) does not protect what a pointer component points to.
                part.is_written |= is_written || is_pointer;
                part.widen(Vec::new());
                self.add_callees_parts(part, object.ty, is_written || is_pointer, needs);
            }
        }
    }

    fn mark_targets_written(&self, usage: &mut Usage, object: &Object, is_target: bool) {
        let is_target = is_target || object.indirection == Indirection::Pointer;
        usage.is_written |= is_target;
        for (index, component) in (0..).zip(self.components_of(object.ty)) {
            if let Some(part) = usage.components.get_mut(&index) {
                self.mark_targets_written(part, &component.object, is_target);
            }
        }
    }

    fn limits_of(&self, subscript: &Subscript, accesses: &Accesses) -> Option<(Expr, Expr)> {
        let Subscript::Index(value) = subscript else { return None };
        let mut controls = accesses.controls.iter().filter(
            |control| matches!(value.kind, ExprKind::Variable(id) if id == control.variable),
        );
        let (lowest, highest) = match (controls.next(), controls.next()) {
            (None, _) => (value, value),
            (Some(control), None) if control.step.is_none() => (&control.start, &control.end),
            _ => return None,
        };
        // The loop might not have evaluated them at all.
        let is_harmless = |limit: &Expr| {
            !limit.any(|node| match node {
                Node::Variable(id) => {
                    let variable = &self.program.variables[id];
                    variable.passing().optional
                        || !variable.object.is_plain_scalar()
                        || accesses
                            .all
                            .iter()
                            .any(|access| access.path.root == id && access.how.is_write())
                        || matches!(variable.storage, Storage::Construct)
                }
                Node::Expr(expr) => {
                    matches!(expr.kind, ExprKind::Call(_) | ExprKind::Binary(BinaryOp::Divide, ..))
                }
                Node::Stmt(_) => false,
            })
        };
        (is_harmless(lowest) && is_harmless(highest)).then(|| (lowest.clone(), highest.clone()))
    }

    pub(super) fn map_for_loop(&self, item: Expr, usage: &Usage) -> Map {
        self.map_of(
            item,
            MapFlags::TO
                | MapFlags::HOLD
                | MapFlags::IMPLICIT
                | if usage.is_written { MapFlags::FROM } else { MapFlags::empty() },
        )
    }

    /// The statements that transfer the parts of the variables. For `Enter` and `Exit`, what can
    /// be named with no test or loop goes to `simple` instead, for the caller to map.
    pub(super) fn transfer_parts(
        &mut self,
        footprint: &Footprint,
        directives: &Directives,
        simple: &mut Vec<Map>,
    ) -> Res<Vec<Stmt>> {
        let mut statements = Vec::new();
        for (&id, usage) in footprint {
            let variable = self.variable_expr(id, directives.span);
            if self.program.is_assumed_size(&variable) {
                continue;
            }
            let is_optional = self.program.variables[id].passing().optional;
            let simple = (!is_optional).then_some(&mut *simple);
            let own = self.transfer(variable.clone(), usage, directives, simple)?;
            match is_optional {
                true => statements.extend(self.only_if(Intrinsic::Present, variable, own)),
                false => statements.extend(own),
            }
        }
        Ok(statements)
    }

    fn transfer(
        &mut self,
        item: Expr,
        usage: &Usage,
        directives: &Directives,
        mut simple: Option<&mut Vec<Map>>,
    ) -> Res<Vec<Stmt>> {
        let Directives { transfer, place, span } = *directives;
        let directive = |kind| Stmt { kind: construct(kind, place.clone(), Vec::new()), span };
        let indirection = self.program.whole_object(&item).map(|object| object.indirection);
        let is_indirect = indirection != Some(Indirection::Direct);
        let is_pointer = indirection == Some(Indirection::Pointer);
        let is_leaf = !self.holds_addresses(item.ty) && !item.ty.is_polymorphic();
        let mut own = Vec::new();
        match transfer {
            _ if usage.is_associated || matches!(item.ty, Type::Procedure(_)) => return Ok(own),
            Transfer::Send if !usage.is_written && is_leaf => {}
            // A structure's addresses differ between the two sides, so only its leaves are copied.
            Transfer::Fetch | Transfer::Send if is_leaf => {
                let direction =
                    if transfer == Transfer::Fetch { MapFlags::FROM } else { MapFlags::TO };
                let map = self.map_of(item.clone(), direction | MapFlags::IF_PRESENT);
                own.push(directive(Kind::Update(vec![map])));
            }
            Transfer::Test(flag) if is_pointer && item.base().is_some() && simple.is_none() => {
                let target = self.variable_expr(flag, span);
                let is_present = self.is_on_device(item.clone())?;
                let value = self.operation(BinaryOp::And, target.clone(), is_present, span)?;
                let test = Stmt { kind: StmtKind::Assign { target, value }, span };
                own.extend(self.only_if(Intrinsic::Associated, item.clone(), vec![test]));
            }
            Transfer::Enter | Transfer::Exit if is_indirect && item.base().is_some() => {
                let map = self.map_for_loop(item.clone(), usage);
                match simple.as_deref_mut() {
                    Some(simple) => simple.push(map),
                    None if transfer == Transfer::Enter => {
                        own.push(directive(Kind::Enter(vec![map])))
                    }
                    None => own.push(directive(Kind::Exit(vec![map]))),
                }
            }
            _ => {}
        }
        if is_leaf {
            return Ok(own);
        }
        let simple = simple.filter(|_| !is_indirect && item.rank == 0);
        let mut of_parts = self.transfer_components(&item, usage, directives, simple)?;
        if is_indirect {
            let test = if is_pointer { Intrinsic::Associated } else { Intrinsic::Allocated };
            of_parts = Vec::from_iter(self.only_if(test, item, of_parts));
        }
        // A structure is on the device before its components are, and after.
        let (first, second) =
            if transfer == Transfer::Exit { (of_parts, own) } else { (own, of_parts) };
        Ok(first.into_iter().chain(second).collect())
    }

    fn transfer_components(
        &mut self,
        item: &Expr,
        usage: &Usage,
        directives: &Directives,
        mut simple: Option<&mut Vec<Map>>,
    ) -> Res<Vec<Stmt>> {
        let span = directives.span;
        let indices: Vec<VariableId> =
            (0..item.rank).map(|_| self.hidden_scalar("element", Type::Integer(8), span)).collect();
        let mut element = item.clone();
        if item.rank > 0 {
            let subscript = |&index| Subscript::Index(self.variable_expr(index, span));
            let subscripts = indices.iter().map(subscript).collect();
            let kind = ExprKind::Subscript { base: Box::new(element), subscripts };
            element = Expr { kind, ty: item.ty, rank: 0, span };
        }
        let mut statements = Vec::new();
        for (&index, part) in &usage.components {
            let object = &self.program.component(&element, index).object;
            let kind = ExprKind::Component { base: Box::new(element.clone()), index };
            let component = Expr { kind, ty: object.ty, rank: object.shape.rank(), span };
            statements.extend(self.transfer(component, part, directives, simple.as_deref_mut())?);
        }
        if statements.is_empty() {
            return Ok(statements);
        }
        for (dimension, variable) in indices.into_iter().enumerate() {
            let bound = |intrinsic| {
                let arguments =
                    vec![Some(item.clone()), Some(Expr::index(dimension as i128 + 1, span))];
                self.build(Type::Integer(8), 0, span, ExprKind::Intrinsic(intrinsic, arguments))
            };
            let mut start = bound(Intrinsic::Lbound)?;
            let mut end = bound(Intrinsic::Ubound)?;
            if let Some((lowest, highest)) = usage.limits_in(dimension) {
                let narrowed = |intrinsic, bound: Expr, limit: &Expr| {
                    let limit = self.convert(limit.clone(), bound.ty)?;
                    let kind = ExprKind::Intrinsic(intrinsic, vec![Some(bound), Some(limit)]);
                    self.build(Type::Integer(8), 0, span, kind)
                };
                start = narrowed(Intrinsic::Max, start, lowest)?;
                end = narrowed(Intrinsic::Min, end, highest)?;
            }
            let control = LoopControl { variable, start, end, step: None };
            statements = vec![self.counted_loop(control, statements, span)];
        }
        Ok(statements)
    }

    /// A test of whether the first byte of a variable is present.
    pub(super) fn is_on_device(&mut self, variable: Expr) -> Res<Expr> {
        let span = variable.span;
        let kind = ExprKind::Intrinsic(Intrinsic::Loc, vec![Some(variable)]);
        let address = Expr { kind, ty: Type::Integer(8), rank: 0, span };
        let arguments = [address, Expr::index(1, span)].map(Argument::ByValue).into();
        let answer = self.c_function("ferrotran_acc_is_present", arguments, span);
        self.convert(answer, self.default_logical())
    }

    pub(super) fn only_if(
        &mut self,
        test: Intrinsic,
        subject: Expr,
        body: Vec<Stmt>,
    ) -> Option<Stmt> {
        let span = subject.span;
        let mut arguments = vec![Some(subject)];
        if test == Intrinsic::Associated {
            arguments.push(None);
        }
        let kind = ExprKind::Intrinsic(test, arguments);
        let condition = Expr { kind, ty: self.default_logical(), rank: 0, span };
        (!body.is_empty()).then(|| Stmt { kind: self.either(condition, body, Vec::new()), span })
    }
}

impl Usage {
    fn mark_written(&mut self) {
        self.is_written = true;
        self.components.values_mut().for_each(Usage::mark_written);
    }

    fn limits_in(&self, dimension: usize) -> Option<&(Expr, Expr)> {
        self.limits.as_ref()?.get(dimension)?.as_ref()
    }

    /// Keeps the limits on which all uses agree.
    fn widen(&mut self, limits: Limits) {
        let known = self.limits.get_or_insert_with(|| limits.clone());
        known.truncate(limits.len());
        for (known, new) in known.iter_mut().zip(limits) {
            known.take_if(|(lowest, highest)| {
                new.is_none_or(|new| !lowest.is_same_as(&new.0) || !highest.is_same_as(&new.1))
            });
        }
    }
}
