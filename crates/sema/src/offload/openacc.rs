//! OpenACC's directives.

use super::compute::{Clauses, Implicit, Use};
use super::{construct, plain, wrap};
use crate::openmp::clauses::{first_expr, keyword, name_of};
use crate::prelude::*;
use crate::program::offload::{Control, Copies, Kind, Level, Loop, Map, Order, Place, Wait};
use crate::stmt::ConstructKind;
use ast::{Clause, ClauseKind, Leaf, Model};
use ferrotran_abi::offload::{device_type, flags::*, queue};

#[rustfmt::skip]
fn takes(leaf: Leaf, kind: ClauseKind) -> bool {
    use ClauseKind::*;
    let is_data = matches!(kind, Copy | Copyin | Copyout | Create | NoCreate | Present | Deviceptr | Attach);
    let is_queued = matches!(kind, Async | Wait | DeviceType | If);
    let is_compute = is_data || is_queued || matches!(kind, SelfClause | Default);
    let is_shape = matches!(kind, NumGangs | NumWorkers | VectorLength);
    let is_copy = matches!(kind, Private | Firstprivate | Reduction);
    match leaf {
        Leaf::Parallel => is_compute || is_shape || is_copy,
        Leaf::Serial => is_compute || is_copy,
        Leaf::Kernels => is_compute || is_shape,
        Leaf::Data => is_data || is_queued || kind == Default,
        Leaf::EnterData => matches!(kind, If | Async | Wait | Copyin | Create | Attach),
        Leaf::ExitData => matches!(kind, If | Async | Wait | Copyout | Delete | Detach | Finalize),
        Leaf::HostData => matches!(kind, UseDevice | If | IfPresent),
        Leaf::Update => is_queued || matches!(kind, IfPresent | SelfClause | Host | Device),
        Leaf::Loop => matches!(kind, Collapse | Gang | Worker | Vector | Seq | Independent | Auto | Tile
            | DeviceType | Private | Reduction),
        Leaf::Declare => matches!(kind, Copy | Copyin | Copyout | Create | Present | Deviceptr | DeviceResident | Link),
        Leaf::Routine => matches!(kind, Gang | Worker | Vector | Seq | Bind | DeviceType | Nohost),
        Leaf::Init | Leaf::Shutdown => matches!(kind, DeviceType | DeviceNum | If),
        Leaf::Set => matches!(kind, DefaultAsync | DeviceType | DeviceNum | If),
        Leaf::Wait => matches!(kind, Async | If),
        _ => false,
    }
}

/// The mapping flags of a data clause.
pub(super) fn flags_of(clause: &Clause) -> Option<u64> {
    use ClauseKind::*;
    let zero = if clause.modifier("zero").is_some() { ZERO } else { 0 };
    Some(match clause.kind {
        Copy => TO | FROM,
        Copyin | Device => TO,
        Copyout => FROM | zero,
        SelfClause | Host => FROM,
        Create | Delete | DeviceResident => zero,
        NoCreate => NO_CREATE,
        Present => PRESENT,
        Attach | Detach => ATTACH,
        UseDevice => LOOKUP | PRESENT,
        _ => return None,
    })
}

fn find<'a>(clauses: &[&'a Clause], kind: ClauseKind) -> Option<&'a Clause> {
    clauses.iter().rev().copied().find(|clause| clause.kind == kind)
}

/// The clauses that are not for some other kind of device.
fn for_nvidia(directive: &ast::Directive) -> Vec<&Clause> {
    let types = directive.clauses.iter().filter(|it| it.kind == ClauseKind::DeviceType);
    let ours = if types.clone().any(|it| it.modifier("nvidia").is_some()) { "nvidia" } else { "*" };
    let chooses = matches!(directive.leaves[0], Leaf::Init | Leaf::Shutdown | Leaf::Set);
    let mut applies = true;
    let keep = |clause: &&Clause| {
        use ClauseKind::*;
        if clause.kind == DeviceType && !chooses {
            applies = clause.modifier(ours).is_some();
        }
        let is_specific = matches!(
            clause.kind,
            Async
                | Wait
                | NumGangs
                | NumWorkers
                | VectorLength
                | Collapse
                | Gang
                | Worker
                | Vector
                | Seq
                | Independent
                | Auto
                | Tile
                | Bind
        );
        applies || !is_specific
    };
    directive.clauses.iter().filter(keep).collect()
}

impl<'a> Analyser<'a> {
    pub(super) fn openacc(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let (leaf, clauses) = (directive.leaves[0], &for_nvidia(directive)[..]);
        if self.check_openacc(directive, clauses).is_err() {
            self.block(&directive.body);
            return Err(Reported);
        }
        let place = self.openacc_place(directive, clauses)?;
        let when = |kind, flags| if find(clauses, kind).is_some() { flags } else { 0 };
        let kind = match leaf {
            Leaf::Parallel | Leaf::Serial | Leaf::Kernels => {
                return self.openacc_compute(directive, clauses, place);
            }
            Leaf::Data | Leaf::HostData => return self.openacc_data(directive, clauses, place),
            Leaf::Loop => return Ok(self.openacc_loop(directive, clauses, true)?.remove(0).kind),
            Leaf::EnterData => Kind::Enter(self.data_clauses_of(clauses, 0)?),
            Leaf::ExitData => {
                Kind::Exit(self.data_clauses_of(clauses, when(ClauseKind::Finalize, DELETE))?)
            }
            Leaf::Update => Kind::Update(
                self.data_clauses_of(clauses, when(ClauseKind::IfPresent, IF_PRESENT))?,
            ),
            Leaf::Wait => Kind::Wait,
            Leaf::Init | Leaf::Shutdown | Leaf::Set => {
                return self.control(directive, clauses, place);
            }
            _ => {
                match leaf {
                    Leaf::Declare => self.declare_data(directive)?,
                    Leaf::Routine => self.routine(directive, clauses)?,
                    _ => drop(self.each(&directive.args, |this, arg| match arg {
                        ast::ClauseArg::Expr(item) => this.any_expr(item).map(drop),
                        _ => bail!(this, directive.span, "`cache` takes elements and sections"),
                    })?),
                }
                return Ok(plain(Vec::new()));
            }
        };
        Ok(construct(kind, place, Vec::new()))
    }

    fn check_openacc(&mut self, directive: &'a ast::Directive, clauses: &[&'a Clause]) -> Res<()> {
        use ClauseKind::*;
        let (leaf, name) = (directive.leaves[0], name_of(directive));
        if self.offload.compute.is_some() && !matches!(leaf, Leaf::Loop | Leaf::Cache) {
            bail!(self, directive.span, "`{name}` cannot stand inside a compute construct");
        }
        let needs_data =
            matches!(leaf, Leaf::EnterData | Leaf::ExitData | Leaf::Update | Leaf::HostData);
        if needs_data && !clauses.iter().any(|clause| flags_of(clause).is_some()) {
            bail!(self, directive.span, "`{name}` needs a clause that names data");
        }
        let checked =
            self.each(directive.clauses.iter().enumerate(), |this, (position, clause)| {
                let (kind, spelt) = (clause.kind, clause.kind.name());
                if !directive.leaves.iter().any(|&leaf| takes(leaf, kind)) {
                    bail!(this, clause.span, "`{spelt}` is not a clause of `{name}`");
                } else if matches!(kind, If | Default)
                    && directive.clauses[..position].iter().any(|it| it.kind == kind)
                {
                    bail!(this, clause.span, "`{name}` can have only one `{spelt}` clause");
                }
                match kind {
                    NumGangs | NumWorkers | VectorLength | Gang | Worker | Vector | Tile => {
                        this.check_integers(clause)
                    }
                    _ => Ok(()),
                }
            });
        checked.map(drop)
    }

    /// The operands of a `wait` directive or clause.
    fn waits(
        &mut self,
        modifiers: &'a [ast::Modifier],
        queues: &'a [ast::ClauseArg],
    ) -> Res<Vec<Wait>> {
        let device = modifiers.iter().find_map(|it| first_expr(&it.args));
        let device = device.map(|it| self.scalar_integer(it, "a device number")).transpose()?;
        if queues.is_empty() {
            return Ok(vec![Wait { device, queue: None }]);
        }
        self.each(queues, |this, queue| {
            let queue = first_expr(std::slice::from_ref(queue)).ok_or(Reported)?;
            Ok(Wait { device: device.clone(), queue: Some(this.scalar_integer(queue, "a queue")?) })
        })
    }

    fn openacc_place(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
    ) -> Res<Place> {
        let leaf = directive.leaves[0];
        let argument = |kind| first_expr(&find(clauses, kind)?.args);
        let condition =
            argument(ClauseKind::If).map(|it| self.scalar_logical(it, "the argument of `if`"));
        let mut condition = condition.transpose()?;
        if let Some(clause) = find(clauses, ClauseKind::SelfClause).filter(|_| leaf != Leaf::Update)
        {
            let (span, ty) = (clause.span, self.default_logical());
            let stays = match argument(ClauseKind::SelfClause) {
                Some(stays) => self.scalar_logical(stays, "the argument of `self`")?,
                None => Expr::scalar(Scalar::Integer(1), ty, span),
            };
            let stays = Box::new(self.convert(stays, ty)?);
            let mut goes = Expr { kind: ExprKind::Unary(UnaryOp::Not, stays), ty, rank: 0, span };
            if let Some(condition) = condition {
                let condition = Box::new(self.convert(condition, ty)?);
                goes = Expr {
                    kind: ExprKind::Binary(BinaryOp::And, condition, Box::new(goes)),
                    ty,
                    rank: 0,
                    span,
                };
            }
            condition = Some(goes);
        }
        let queue = find(clauses, ClauseKind::Async).map(|clause| match first_expr(&clause.args) {
            Some(queue) => self.scalar_integer(queue, "a queue"),
            None => Ok(Expr::index(queue::UNNAMED.into(), clause.span)),
        });
        let queue = queue.transpose()?;
        let listed = clauses.iter().filter(|it| it.kind == ClauseKind::Wait);
        let own = (leaf == Leaf::Wait).then_some((&directive.modifiers, &directive.args));
        let listed = listed.map(|it| (&it.modifiers, &it.args)).chain(own);
        let waits =
            self.each(listed, |this, (modifiers, queues)| this.waits(modifiers, queues))?.concat();
        Ok(Place { condition, device: None, queue, waits })
    }

    fn data_clauses_of(&mut self, clauses: &[&'a Clause], extra: u64) -> Res<Vec<Map>> {
        // On a construct, `self` is a condition.
        let is_data = |clause: &Clause| clause.kind != ClauseKind::SelfClause || extra & HOLD == 0;
        let flagged =
            clauses.iter().filter(|it| is_data(it)).filter_map(|&it| Some((it, flags_of(it)?)));
        Ok(self.each(flagged, |this, (clause, flags)| this.maps(clause, flags | extra))?.concat())
    }

    fn device_addresses(&mut self, clauses: &[&'a Clause]) -> Res<Vec<VariableId>> {
        let listed = clauses.iter().filter(|clause| clause.kind == ClauseKind::Deviceptr);
        Ok(self.each(listed, |this, clause| this.whole_items(clause))?.concat())
    }

    fn openacc_data(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
        place: Place,
    ) -> Res<StmtKind> {
        let (maps, addresses) =
            (self.data_clauses_of(clauses, HOLD), self.device_addresses(clauses));
        let state = &mut self.offload;
        let outer = (state.visible.len(), state.device_addresses.len(), state.default.clone());
        for map in maps.iter().flatten() {
            let list = if map.flags & LOOKUP == 0 {
                &mut state.visible
            } else {
                &mut state.device_addresses
            };
            list.extend(
                map.item.root_variable().filter(|&id| map.flags & LOOKUP == 0 || map.is_of(id)),
            );
        }
        state.device_addresses.extend(addresses.iter().flatten());
        state.default =
            find(clauses, ClauseKind::Default).map(|it| keyword(it).into()).or(outer.2.clone());
        let body = self.governed(directive, ConstructKind::Structured);
        self.offload.visible.truncate(outer.0);
        self.offload.device_addresses.truncate(outer.1);
        self.offload.default = outer.2;
        let mut maps = addresses.and(maps)?;
        if find(clauses, ClauseKind::IfPresent).is_some() {
            maps.iter_mut().for_each(|map| map.flags &= !PRESENT);
        }
        // Whatever a device routine is given is present where it runs.
        let own = self.current_procedure().map(|id| &self.program.procedures[id].link_name);
        if own.is_some_and(|name| self.program.device_routines.contains(name))
            && clauses.iter().all(|clause| clause.kind == ClauseKind::Present)
        {
            return Ok(plain(body?));
        }
        Ok(construct(Kind::Data(maps), place, body?))
    }

    fn openacc_compute(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
        place: Place,
    ) -> Res<StmtKind> {
        let (leaf, span, outer) =
            (directive.leaves[0], directive.span, self.program.variables.len());
        let is_combined = directive.leaves.len() > 1;
        let own: Vec<&Clause> = clauses
            .iter()
            .copied()
            .filter(|it| !is_combined || !takes(Leaf::Loop, it.kind))
            .collect();
        let (maps, addresses) =
            (self.data_clauses_of(clauses, HOLD), self.device_addresses(clauses));
        let copies = self.copies(&own, directive);
        self.offload.compute = Some((Model::OpenAcc, leaf));
        let body = match is_combined {
            true => {
                self.in_construct(&None, ConstructKind::Structured, |this| {
                    this.openacc_loop(directive, clauses, false)
                })
                .1
            }
            false => self.governed(directive, ConstructKind::Structured),
        };
        self.offload.compute = None;
        let (maps, mut device_addresses, copies, body) = (maps?, addresses?, copies?, body?);
        device_addresses.extend(&self.offload.device_addresses);
        let default = find(clauses, ClauseKind::Default)
            .map(|it| keyword(it).into())
            .or(self.offload.default.clone());
        let first = copies.first.clone();
        let body = wrap(Kind::Scope(self.scope_of(Some(Level::Teams), copies, &body)), body, span);
        let clauses =
            Clauses { place, maps, first, device_addresses, finds_loops: leaf == Leaf::Kernels };
        self.compute(clauses, (body, outer), span, |this, it| {
            this.openacc_rule(it, leaf, default.as_deref())
        })
    }

    fn is_visible(&self, id: VariableId) -> bool {
        self.offload.visible.contains(&id) || self.variable_facts[id].on_device
    }

    fn openacc_rule(&self, it: Use, leaf: Leaf, default: Option<&str>) -> Res<Implicit> {
        let (id, copy) = (it.variable, Implicit::Map(TO | FROM | HOLD));
        let Variable { name, object, .. } = &self.program.variables[id];
        let is_scalar =
            object.shape.rank() == 0 && !matches!(object.ty, Type::Derived(_) | Type::Character(_));
        Ok(match default {
            _ if self.is_visible(id) => copy,
            _ if it.is_index && self.is_plain_scalar(id) => Implicit::Firstprivate,
            Some("none") if !it.is_reduced => {
                bail!(
                    self,
                    it.span,
                    "`{name}` is in no data clause, and `default(none)` is in force"
                )
            }
            Some(_) if !is_scalar && !it.is_reduced => Implicit::Map(PRESENT | HOLD),
            _ if leaf == Leaf::Kernels
                || it.is_reduced
                || it.is_atomic
                || !self.is_plain_scalar(id) =>
            {
                copy
            }
            _ => Implicit::Firstprivate,
        })
    }

    fn openacc_loop(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
        stands_alone: bool,
    ) -> Res<Vec<Stmt>> {
        use ClauseKind::{
            Auto, Collapse, Firstprivate, Gang, Independent, Seq, Tile, Vector, Worker,
        };
        let (outer, has) = (self.program.variables.len(), |kind| find(clauses, kind).is_some());
        let own: Vec<&Clause> =
            clauses.iter().copied().filter(|it| stands_alone || it.kind != Firstprivate).collect();
        let order = match self.offload.compute {
            _ if has(Seq) => Order::Sequential,
            // A routine runs on the thread that calls it.
            None | Some((_, Leaf::Serial)) => Order::Sequential,
            _ if has(Independent) => Order::Independent,
            Some((_, Leaf::Kernels)) => Order::Auto,
            _ if has(Auto) => Order::Auto,
            _ => Order::Independent,
        };
        let checked = self.check_levels(clauses);
        let copies: Res<Copies> = self.copies(&own, directive);
        let depth = match (find(clauses, Collapse), find(clauses, Tile)) {
            (Some(collapse), _) => self.nest_depth(collapse),
            (None, tile) => Ok(tile.map_or(1, |tile| tile.args.len())),
        };
        let finest = [Vector, Worker, Gang].into_iter().position(has).map_or(0, |it| 3 - it as u8);
        let is_outermost = self.offload.loops.iter().all(|&level| level == 0);
        self.offload.loops.push(finest);
        let kind = if order == Order::Independent {
            ConstructKind::Structured
        } else {
            ConstructKind::Scoped
        };
        let body = self.governed(directive, kind);
        self.offload.loops.pop();
        checked?;
        let among_teams = (has(Gang) || finest == 0 && is_outermost && !has(Seq)).then_some(None);
        let it = Loop {
            depth: depth?,
            order,
            among_teams,
            among_threads: has(Vector).then_some(None),
            copies: copies?,
        };
        self.shared_loop(it, (body?, outer), directive.span)
    }

    fn check_levels(&self, clauses: &[&Clause]) -> Res<()> {
        use ClauseKind::*;
        for (first, second) in [
            (Seq, Independent),
            (Seq, Auto),
            (Auto, Independent),
            (Seq, Gang),
            (Seq, Worker),
            (Seq, Vector),
        ] {
            if let (Some(_), Some(clause)) = (find(clauses, first), find(clauses, second)) {
                bail!(self, clause.span, "`{}` cannot go with `{}`", second.name(), first.name());
            }
        }
        Ok(())
    }

    fn control(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
        place: Place,
    ) -> Res<StmtKind> {
        let (span, mut calls) = (directive.span, Vec::new());
        let mut integer = |kind: ClauseKind| {
            let value = find(clauses, kind).and_then(|clause| first_expr(&clause.args));
            value
                .map(|it| self.scalar_integer(it, &format!("the argument of `{}`", kind.name())))
                .transpose()
        };
        let (number, queue) = (integer(ClauseKind::DeviceNum)?, integer(ClauseKind::DefaultAsync)?);
        let named =
            find(clauses, ClauseKind::DeviceType).map_or(&[][..], |clause| &clause.modifiers);
        let mut types =
            self.each(named, |this, modifier| match device_type(&modifier.name.text) {
                Some(code) => Ok(Some(Expr::index(code.into(), span))),
                None => bail!(
                    this,
                    modifier.name.span,
                    "the device types are `nvidia`, `host`, `multicore` and `default`"
                ),
            })?;
        let control = match directive.leaves[0] {
            Leaf::Init => Control::Init,
            Leaf::Shutdown => Control::Shutdown,
            _ if types.is_empty() && number.is_none() && queue.is_none() => {
                bail!(self, span, "`set` needs `device_type`, `device_num` or `default_async`")
            }
            _ => Control::SetDevice,
        };
        if types.is_empty() && (number.is_some() || queue.is_none()) {
            types.push(None);
        }
        calls.extend(types.into_iter().map(|ty| Kind::Control(control, vec![ty, number.clone()])));
        calls.extend(queue.map(|queue| Kind::Control(Control::SetDefaultQueue, vec![Some(queue)])));
        let statement = |kind| Stmt { kind: construct(kind, place.clone(), Vec::new()), span };
        Ok(plain(calls.into_iter().map(statement).collect()))
    }
}

fn device_type(name: &str) -> Option<i32> {
    match name {
        "default" | "*" => Some(device_type::DEFAULT),
        "host" | "multicore" => Some(device_type::HOST),
        "nvidia" => Some(device_type::NVIDIA),
        _ => None,
    }
}
