//! A DO CONCURRENT as a compute construct that brings its own data, or else on the host.

use super::callees::Needs;
use super::data::{Directives, Footprint, Transfer};
use super::locality::Locality;
use super::overlap::{Pair, is_among};
use super::{Site, loop_of, parts_of};
use crate::offload::compute::{Clauses, Implicit};
use crate::offload::construct;
use crate::prelude::*;
use crate::program::offload::{Kind, Order, Place};
use ferrotran_abi::offload::MapFlags;

impl Analyser<'_> {
    /// `obstacle` is one that holds for threads of any kind.
    pub(super) fn on_device(
        &mut self,
        mut statement: Stmt,
        locality: Result<Locality, String>,
        obstacle: Option<String>,
        site: &Site,
    ) -> Res<Vec<Stmt>> {
        let span = statement.span;
        let (repeated, _) = loop_of(&statement);
        let outer = self.offload.concurrent_loops[&repeated.id].outer_variable_count;
        let mut private = self.declared_local(&statement);
        private.extend(locality.iter().flat_map(|locality| &locality.private));

        let ieee_obstacle = "this file uses the IEEE flags or rounding mode";
        let obstacle = obstacle
            .or_else(|| self.device_obstacle(&statement, &private, &site.needs))
            .or_else(|| site.procedure.callees.uses_ieee_state.then(|| ieee_obstacle.into()));
        if let Some(why) = obstacle {
            self.warn(span, format!("this loop runs in order on the host, as {why}"));
            return self.in_order_on_host(statement, locality.as_ref().ok(), site);
        }

        let footprint = self.footprint(&statement, &private, &site.needs);
        let mut variables = Vec::new();
        let mut before = Vec::new();
        let condition = self.test_of_presence(&footprint, &mut variables, &mut before, span)?;
        let place = Place { condition, ..Place::default() };
        let apart = locality.as_ref().map_or(&[][..], |locality| &locality.overlaps);
        self.share_inner_loops(parts_of(&mut statement).1, site, apart)?;
        let (order, originals) = match locality {
            Ok(locality) => {
                let originals = self.hand_back(&mut statement, &locality.handed_back)?;
                let header = parts_of(&mut statement).0;
                header.local.extend(locality.private);
                header.local_init.extend(locality.initialised);
                (Order::Independent, originals)
            }
            Err(why) => {
                self.warn(span, format!("this loop may run in order, as {why}"));
                (Order::Auto, Vec::new())
            }
        };
        let body = self.as_shared_loop(statement, order, true)?;

        let clauses = Clauses { place: place.clone(), ..Clauses::default() };
        let kind = self.compute(clauses, (body, outer), span, |_, _| {
            Ok(Implicit::Map(MapFlags::TO | MapFlags::FROM | MapFlags::HOLD))
        })?;
        let kernel = self.with_names(originals, Stmt { kind, span });
        let mut statements = self.with_parts(kernel, &footprint, &site.needs, &place)?;
        if let Some(is_present) = place.condition {
            let condition = Some(self.logical_not(is_present, span)?);
            let place = Place { condition, ..Place::default() };
            statements = self.with_updates(statements, &footprint, &place, span)?;
        }
        before.extend(statements);
        Ok(vec![self.hidden_block(variables, before, span)])
    }

    fn declared_local(&self, statement: &Stmt) -> FxHashSet<VariableId> {
        let (repeated, header) = loop_of(statement);
        let mut local = self.own_variables(repeated);
        local.extend(header.indices.iter().map(|index| index.variable).chain(header.local.clone()));
        local
    }

    pub(super) fn in_order_on_host(
        &mut self,
        statement: Stmt,
        locality: Option<&Locality>,
        site: &Site,
    ) -> Res<Vec<Stmt>> {
        let span = statement.span;
        let mut private = self.declared_local(&statement);
        // A loop that runs in order needs no copies of its work space, so that is mapped. A pointer
        // among it stays private, as it has no data of its own to map.
        let is_pointer = |id: &&VariableId| {
            self.program.variables[**id].object.indirection == Indirection::Pointer
        };
        private.extend(locality.iter().flat_map(|locality| &locality.private).filter(is_pointer));
        let footprint = self.footprint(&statement, &private, &site.needs);
        self.with_updates(vec![statement], &footprint, &Place::default(), span)
    }

    /// The loops within a kernel are parallel too, where that takes nothing but private copies.
    /// `apart` has been tested before the kernel.
    fn share_inner_loops(&mut self, block: &mut [Stmt], site: &Site, apart: &[Pair]) -> Res<()> {
        for statement in block {
            let locality = match &statement.kind {
                StmtKind::Offload(_) => continue,
                StmtKind::Do(repeated) if let LoopKind::Concurrent(header) = &repeated.kind => {
                    self.locality(repeated, header, site).ok()
                }
                _ => None,
            };
            for inner in statement.kind.blocks_mut() {
                self.share_inner_loops(inner, site, apart)?;
            }
            if let Some(locality) = locality
                && locality.handed_back.is_empty()
                && locality.initialised.is_empty()
                && locality.overlaps.iter().all(|pair| is_among(pair, apart))
            {
                parts_of(statement).0.local.extend(locality.private);
                let shared =
                    self.as_shared_loop(super::take(statement), Order::Independent, false)?;
                statement.kind = crate::offload::plain(shared);
            }
        }
        Ok(())
    }

    /// Some data cannot be brought, and so must be there already. This adds the statements that
    /// find out whether it is, and gives the variable with the answer.
    fn test_of_presence(
        &mut self,
        footprint: &Footprint,
        variables: &mut Vec<VariableId>,
        statements: &mut Vec<Stmt>,
        span: Span,
    ) -> Res<Option<Expr>> {
        let flag =
            self.hidden_local("is_present", Object::scalar((self.default_logical(), None)), span);
        let testing = Directives { transfer: Transfer::Test(flag), place: &Place::default(), span };
        let of_pointers = self.transfer_parts(footprint, &testing, &mut Vec::new())?;
        let mut why =
            (!of_pointers.is_empty()).then(|| "its pointer components may overlap".into());
        let mut value = self.logical(true, span);
        for &id in footprint.keys() {
            let array = self.variable_expr(id, span);
            if self.program.is_assumed_size(&array) {
                why = Some(format!("`{}` is of assumed size", self.program.variables[id].name));
                let is_present = self.is_on_device(array)?;
                value = self.operation(BinaryOp::And, value, is_present, span)?;
            }
        }
        let Some(why) = why else { return Ok(None) };
        self.warn(span, format!("this loop runs on the host unless its data is present, as {why}"));
        let target = self.variable_expr(flag, span);
        variables.push(flag);
        statements.push(Stmt { kind: StmtKind::Assign { target: target.clone(), value }, span });
        statements.extend(of_pointers);
        Ok(Some(target))
    }

    /// The compute construct maps whole variables, shallowly. This adds what they lead to, and
    /// what only the callees name.
    fn with_parts(
        &mut self,
        kernel: Stmt,
        footprint: &Footprint,
        needs: &Needs,
        place: &Place,
    ) -> Res<Vec<Stmt>> {
        let span = kernel.span;
        let mut maps = Vec::new();
        let entering = Directives { transfer: Transfer::Enter, place, span };
        let mut body = self.transfer_parts(footprint, &entering, &mut maps)?;
        let mut is_needed = !maps.is_empty() || !body.is_empty();
        for &id in &needs.variables {
            // A callee finds the data through the descriptor, which must be there to be attached.
            if self.program.variables[id].object.indirection != Indirection::Direct {
                if self.program.resident.iter().all(|&(resident, _)| resident != id) {
                    self.program.resident.push((id, MapFlags::TO));
                }
                is_needed = true;
            }
        }
        if !is_needed {
            return Ok(vec![kernel]);
        }
        // In one directive with the components, as pointers among those may lead into them.
        for (&id, usage) in footprint {
            let variable = self.variable_expr(id, span);
            if !self.is_plain_scalar(id) && !self.program.is_assumed_size(&variable) {
                maps.push(self.map_for_loop(variable, usage));
            }
        }
        body.push(kernel);
        let leaving = Directives { transfer: Transfer::Exit, ..entering };
        body.extend(self.transfer_parts(footprint, &leaving, &mut Vec::new())?);
        Ok(vec![Stmt { kind: construct(Kind::Data(maps), place.clone(), body), span }])
    }

    /// A program that keeps its data on the device expects the loop to work on that copy.
    fn with_updates(
        &mut self,
        on_host: Vec<Stmt>,
        footprint: &Footprint,
        place: &Place,
        span: Span,
    ) -> Res<Vec<Stmt>> {
        let fetching = Directives { transfer: Transfer::Fetch, place, span };
        let sending = Directives { transfer: Transfer::Send, ..fetching };
        let mut statements = self.transfer_parts(footprint, &fetching, &mut Vec::new())?;
        statements.extend(on_host);
        statements.extend(self.transfer_parts(footprint, &sending, &mut Vec::new())?);
        Ok(statements)
    }
}
