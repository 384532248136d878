//! OpenACC's directives.

mod clauses;
mod control;
mod loops;

pub(super) use clauses::{flags_of, for_nvidia};

use super::compute::{Clauses, Implicit, Use};
use super::{construct, plain, wrap};
use crate::openmp::clauses::keyword;
use crate::prelude::*;
use crate::program::offload::{Kind, Place, Scope, Style};
use crate::stmt::ConstructKind;
use ast::{Clause, ClauseKind, Leaf, Model};
use clauses::{find, takes};
use ferrotran_abi::offload::MapFlags;

impl<'a> Analyser<'a> {
    pub(super) fn openacc(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let leaf = directive.leaves[0];
        let clauses = &for_nvidia(directive)[..];
        if self.check_openacc(directive, clauses).is_err() {
            self.block(&directive.body);
            return Err(Reported);
        }
        let place = self.openacc_place(directive, clauses)?;
        let when =
            |kind, flags| if find(clauses, kind).is_some() { flags } else { MapFlags::empty() };
        let kind = match leaf {
            Leaf::Parallel | Leaf::Serial | Leaf::Kernels => {
                return self.openacc_compute(directive, clauses, place);
            }
            Leaf::Data | Leaf::HostData => return self.openacc_data(directive, clauses, place),
            Leaf::Loop => return Ok(self.openacc_loop(directive, clauses, true)?.remove(0).kind),
            Leaf::EnterData => Kind::Enter(self.data_clauses_of(clauses, MapFlags::empty())?),
            Leaf::ExitData => Kind::Exit(
                self.data_clauses_of(clauses, when(ClauseKind::Finalize, MapFlags::DELETE))?,
            ),
            Leaf::Update => Kind::Update(
                self.data_clauses_of(clauses, when(ClauseKind::IfPresent, MapFlags::IF_PRESENT))?,
            ),
            Leaf::Wait => Kind::Wait,
            Leaf::Init | Leaf::Shutdown | Leaf::Set => {
                return self.control(directive, clauses, place);
            }
            Leaf::Declare => return self.declare_data(directive).map(|()| plain(Vec::new())),
            Leaf::Routine => return self.routine(directive, clauses).map(|()| plain(Vec::new())),
            _ => Kind::Cache(self.each(&directive.args, |this, arg| match arg {
                ast::ClauseArg::Expr(item) => this.any_expr(item),
                _ => bail!(this, directive.span, "`cache` takes elements and sections"),
            })?),
        };
        Ok(construct(kind, place, Vec::new()))
    }

    fn openacc_data(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
        place: Place,
    ) -> Res<StmtKind> {
        let maps = self.data_clauses_of(clauses, MapFlags::HOLD);
        let addresses = self.device_addresses(clauses);
        let mut visible = Vec::new();
        let mut on_device = Vec::new();
        for map in maps.iter().flatten() {
            let Some(id) = map.item.root_variable() else { continue };
            if !map.flags.contains(MapFlags::LOOKUP) {
                visible.push(id);
            } else if map.is_of(id) {
                on_device.push(id);
            }
        }
        on_device.extend(addresses.iter().flatten());
        let default = self.default_clause(clauses);
        let kind = match directive.leaves[0] {
            Leaf::Data => ConstructKind::DataRegion,
            _ => ConstructKind::Structured,
        };
        let governed = |this: &mut Self| {
            this.with(
                |this| &mut this.offload.default,
                default,
                |this| this.governed(directive, kind),
            )
        };
        let body = self.with_pushed(
            |this| &mut this.offload.visible,
            visible,
            |this| this.with_pushed(|this| &mut this.offload.device_addresses, on_device, governed),
        );
        let mut maps = addresses.and(maps)?;
        if find(clauses, ClauseKind::IfPresent).is_some() {
            maps.iter_mut().for_each(|map| map.flags.remove(MapFlags::PRESENT));
        }
        // Whatever a device routine is given is present where it runs.
        if self.is_marked_routine()
            && clauses.iter().all(|clause| clause.kind == ClauseKind::Present)
        {
            return Ok(plain(body?));
        }
        Ok(construct(Kind::Data(maps), place, body?))
    }

    /// The keyword of the `default` clause among these, or else of the nearest one around.
    fn default_clause(&self, clauses: &[&'a Clause]) -> Option<String> {
        let own = find(clauses, ClauseKind::Default).map(|clause| keyword(clause).into());
        own.or_else(|| self.offload.default.clone())
    }

    fn openacc_compute(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
        place: Place,
    ) -> Res<StmtKind> {
        let leaf = directive.leaves[0];
        let span = directive.span;
        let outer = self.program.variables.len();
        let is_combined = directive.leaves.len() > 1;
        let own: Vec<&Clause> = clauses
            .iter()
            .copied()
            .filter(|clause| !is_combined || !takes(Leaf::Loop, clause.kind))
            .collect();
        let maps = self.data_clauses_of(clauses, MapFlags::HOLD);
        let addresses = self.device_addresses(clauses);
        let copies = self.copies(&own, directive);
        self.offload.sizes = self.launch_sizes(clauses).unwrap_or_default();
        let body = self.in_compute(Model::OpenAcc, leaf, |this| {
            if !is_combined {
                return this.governed(directive, ConstructKind::Structured);
            }
            let (_, body) = this.in_construct(&None, ConstructKind::Structured, |this| {
                this.openacc_loop(directive, clauses, false)
            });
            body
        });
        let maps = maps?;
        let mut device_addresses = addresses?;
        let copies = copies?;
        let body = body?;
        device_addresses.extend(&self.offload.device_addresses);
        let default = self.default_clause(clauses);
        let first = copies.first.clone();
        let body = wrap(Kind::Scope(Scope { is_of_gangs: true, copies }), body, span);
        let style = match leaf {
            Leaf::Kernels => Style::Kernels,
            Leaf::Serial => Style::Serial,
            _ => Style::Parallel,
        };
        let mut sizes = std::mem::take(&mut self.offload.sizes);
        self.add_default_sizes(&mut sizes, style, &body, span);
        let clauses = Clauses { place, maps, first, device_addresses, style, sizes };
        self.compute(clauses, (body, outer), span, |this, usage| {
            this.openacc_rule(usage, leaf, default.as_deref())
        })
    }

    fn openacc_rule(&self, usage: Use, leaf: Leaf, default: Option<&str>) -> Res<Implicit> {
        let id = usage.variable;
        let copy = Implicit::Map(MapFlags::TO | MapFlags::FROM | MapFlags::HOLD);
        let Variable { name, object, .. } = &self.program.variables[id];
        let is_scalar =
            object.shape.rank() == 0 && !matches!(object.ty, Type::Derived(_) | Type::Character(_));
        Ok(match default {
            _ if self.is_visible(id) => copy,
            _ if usage.is_index && self.is_plain_scalar(id) => Implicit::Firstprivate,
            // Code written for NVIDIA's compiler lists no scalars under `default(none)`.
            Some("none")
                if !usage.is_reduced
                    && self.is_plain_scalar(id)
                    && !usage.is_atomic
                    && self.allows_extensions() =>
            {
                let advice =
                    format!("`{name}` is in no data clause, and `default(none)` is in force");
                if leaf == Leaf::Kernels {
                    self.warn(usage.span, format!("{advice}; it is copied"));
                    return Ok(copy);
                }
                self.warn(usage.span, format!("{advice}; it is made firstprivate"));
                Implicit::Firstprivate
            }
            Some("none") if !usage.is_reduced => {
                bail!(
                    self,
                    usage.span,
                    "`{name}` is in no data clause, and `default(none)` is in force"
                )
            }
            Some(_) if !is_scalar && !usage.is_reduced => {
                Implicit::Map(MapFlags::PRESENT | MapFlags::HOLD)
            }
            _ if leaf == Leaf::Kernels
                || usage.is_reduced
                || usage.is_atomic
                || !self.is_plain_scalar(id) =>
            {
                copy
            }
            _ => Implicit::Firstprivate,
        })
    }
}
