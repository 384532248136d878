//! Which clauses a directive may have, and reading those that several directives share.

use crate::openmp::clauses::{first_expr, name_of};
use crate::prelude::*;
use crate::program::offload::{Map, Place, Wait};
use ast::{Clause, ClauseKind, Leaf};
use ferrotran_abi::offload::{MapFlags, queue};

#[rustfmt::skip]
pub(super) fn takes(leaf: Leaf, kind: ClauseKind) -> bool {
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
pub(crate) fn flags_of(clause: &Clause) -> Option<MapFlags> {
    use ClauseKind::*;
    let zero = if clause.modifier("zero").is_some() { MapFlags::ZERO } else { MapFlags::empty() };
    Some(match clause.kind {
        Copy => MapFlags::TO | MapFlags::FROM,
        Copyin | Device => MapFlags::TO,
        Copyout => MapFlags::FROM | zero,
        SelfClause | Host => MapFlags::FROM,
        Create | Delete | DeviceResident => zero,
        NoCreate => MapFlags::NO_CREATE,
        Present => MapFlags::PRESENT,
        Attach | Detach => MapFlags::ATTACH,
        UseDevice => MapFlags::LOOKUP | MapFlags::PRESENT,
        _ => return None,
    })
}

pub(super) fn find<'a>(clauses: &[&'a Clause], kind: ClauseKind) -> Option<&'a Clause> {
    clauses.iter().rev().copied().find(|clause| clause.kind == kind)
}

/// The clauses that are not for some other kind of device.
pub(in crate::offload) fn for_nvidia(directive: &ast::Directive) -> Vec<&Clause> {
    let types = directive.clauses.iter().filter(|clause| clause.kind == ClauseKind::DeviceType);
    let ours = if types.clone().any(|clause| clause.modifier("nvidia").is_some()) {
        "nvidia"
    } else {
        "*"
    };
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
    pub(super) fn check_openacc(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
    ) -> Res<()> {
        use ClauseKind::*;
        let leaf = directive.leaves[0];
        let name = name_of(directive);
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
                let kind = clause.kind;
                let spelt = clause.kind.name();
                if !directive.leaves.iter().any(|&leaf| takes(leaf, kind)) {
                    bail!(this, clause.span, "`{spelt}` is not a clause of `{name}`");
                } else if matches!(kind, If | Default)
                    && directive.clauses[..position].iter().any(|earlier| earlier.kind == kind)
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

    pub(super) fn check_levels(&self, clauses: &[&Clause]) -> Res<()> {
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

    /// The operands of a `wait` directive or clause.
    fn waits(
        &mut self,
        modifiers: &'a [ast::Modifier],
        queues: &'a [ast::ClauseArg],
    ) -> Res<Vec<Wait>> {
        let device = modifiers.iter().find_map(|modifier| first_expr(&modifier.args));
        let device =
            device.map(|number| self.scalar_integer(number, "a device number")).transpose()?;
        if queues.is_empty() {
            return Ok(vec![Wait { device, queue: None }]);
        }
        self.each(queues, |this, queue| {
            let queue = first_expr(std::slice::from_ref(queue)).ok_or(Reported)?;
            Ok(Wait { device: device.clone(), queue: Some(this.scalar_integer(queue, "a queue")?) })
        })
    }

    pub(super) fn openacc_place(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
    ) -> Res<Place> {
        let leaf = directive.leaves[0];
        let argument = |kind| first_expr(&find(clauses, kind)?.args);
        let condition = argument(ClauseKind::If)
            .map(|condition| self.scalar_logical(condition, "the argument of `if`"));
        let mut condition = condition.transpose()?;
        if let Some(clause) = find(clauses, ClauseKind::SelfClause).filter(|_| leaf != Leaf::Update)
        {
            let span = clause.span;
            let ty = self.default_logical();
            let stays = match argument(ClauseKind::SelfClause) {
                Some(stays) => self.scalar_logical(stays, "the argument of `self`")?,
                None => self.logical(true, span),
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
        let listed = clauses.iter().filter(|clause| clause.kind == ClauseKind::Wait);
        let own = (leaf == Leaf::Wait).then_some((&directive.modifiers, &directive.args));
        let listed = listed.map(|clause| (&clause.modifiers, &clause.args)).chain(own);
        let waits =
            self.each(listed, |this, (modifiers, queues)| this.waits(modifiers, queues))?.concat();
        Ok(Place { condition, queue, waits, ..Place::default() })
    }

    pub(super) fn data_clauses_of(
        &mut self,
        clauses: &[&'a Clause],
        extra: MapFlags,
    ) -> Res<Vec<Map>> {
        // On a construct, `self` is a condition.
        let is_data = |clause: &Clause| {
            clause.kind != ClauseKind::SelfClause || !extra.contains(MapFlags::HOLD)
        };
        let flagged = clauses
            .iter()
            .filter(|clause| is_data(clause))
            .filter_map(|&clause| Some((clause, flags_of(clause)?)));
        Ok(self.each(flagged, |this, (clause, flags)| this.maps(clause, flags | extra))?.concat())
    }

    pub(super) fn device_addresses(&mut self, clauses: &[&'a Clause]) -> Res<Vec<VariableId>> {
        let listed = clauses.iter().filter(|clause| clause.kind == ClauseKind::Deviceptr);
        Ok(self.each(listed, |this, clause| this.whole_items(clause))?.concat())
    }
}
