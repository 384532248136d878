//! Image control statements. Each is checked as a call of an intrinsic subroutine that has the
//! statement's name.

use super::ConstructKind;
use crate::prelude::*;
use ast::{ArgValue, ImageControl};

impl<'a> Analyser<'a> {
    pub(super) fn image_control(
        &mut self,
        kind: ImageControl,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<StmtKind> {
        let objects = match kind {
            ImageControl::SyncAll | ImageControl::SyncMemory | ImageControl::FailImage => 0,
            ImageControl::FormTeam => 2,
            _ => 1,
        };
        let is_stray = |arg: &&ast::Arg| arg.keyword.is_none() || kind == ImageControl::FailImage;
        if let Some(stray) = args.iter().skip(objects).find(is_stray) {
            bail!(
                self,
                stray.span,
                "this is not a specifier that the statement takes, such as STAT="
            );
        }
        let name = match kind {
            ImageControl::SyncAll => "sync_all",
            ImageControl::SyncImages => "sync_images",
            ImageControl::SyncMemory => "sync_memory",
            ImageControl::SyncTeam => "sync_team",
            ImageControl::EventPost => "event_post",
            ImageControl::EventWait | ImageControl::NotifyWait => "event_wait",
            ImageControl::FormTeam => "form_team",
            ImageControl::Lock => "lock_image",
            ImageControl::Unlock => "unlock_image",
            ImageControl::FailImage if self.program.has_many_images => {
                return Ok(StmtKind::Intrinsic(Intrinsic::FailImage, Vec::new()));
            }
            ImageControl::FailImage => {
                return Ok(StmtKind::Stop { how: Halt::Stop, code: None, quiet: None });
            }
        };
        if kind != ImageControl::NotifyWait {
            self.check_image_control(span)?;
        }
        let mut actuals = match args {
            [ast::Arg { value: ArgValue::Star, keyword: None, .. }, rest @ ..]
                if kind == ImageControl::SyncImages =>
            {
                let actuals = self.actuals(rest)?;
                return self.intrinsic_subroutine("sync_every_image", actuals, span);
            }
            [] | [ast::Arg { keyword: Some(_), .. }, ..] if kind == ImageControl::SyncImages => {
                bail!(self, span, "SYNC IMAGES needs an image, a list of them, or `*`")
            }
            _ => self.actuals(args)?,
        };
        if let (ImageControl::NotifyWait, Some(first)) = (kind, actuals.first_mut()) {
            first.value = self.event_of_notify(first.value.clone())?;
        }
        self.intrinsic_subroutine(name, actuals, span)
    }

    /// Checks that a statement which synchronises images may stand here.
    pub fn check_image_control(&self, span: Span) -> Res<()> {
        let place = if self.flow.is_inside(ConstructKind::Critical) {
            "a CRITICAL construct"
        } else if self.flow.is_in_concurrent_loop() {
            "a DO CONCURRENT"
        } else if self.own_procedure().is_some_and(|procedure| procedure.pure) {
            "a PURE procedure"
        } else {
            return Ok(());
        };
        bail!(self, span, "this statement synchronises images, so it cannot be in {place}")
    }

    fn run_first(&mut self, kind: StmtKind, span: Span) {
        self.flow.before.push(Stmt { kind, span });
    }

    /// Sets a STAT= variable to zero before a statement that cannot fail.
    pub fn report_success(&mut self, stat: Option<&Expr>, span: Span) -> Res<()> {
        let Some(target) = stat.cloned() else { return Ok(()) };
        self.check_scalar_integer(&target, "STAT=")?;
        self.check_definable(&target)?;
        let value = Expr::scalar(Scalar::Integer(0), target.ty, span);
        self.run_first(StmtKind::Assign { target, value }, span);
        Ok(())
    }

    pub(super) fn critical_construct(
        &mut self,
        name: &'a Option<ast::Name>,
        args: &'a [ast::Arg],
        body: &'a [ast::Stmt],
        span: Span,
    ) -> Res<StmtKind> {
        let actuals = self.check_image_control(span).and_then(|()| self.actuals(args));
        let (id, body) = self.in_construct(name, ConstructKind::Critical, |this| this.block(body));
        let block = StmtKind::Block { id, variables: Vec::new(), body };
        let opening = self.intrinsic_subroutine("sync_memory", actuals?, span)?;
        let StmtKind::Intrinsic(Intrinsic::SyncMemory, status) = opening else {
            self.run_first(opening, span);
            return Ok(block);
        };
        let lock = vec![Some(self.critical_lock(span))];
        self.run_first(
            StmtKind::Intrinsic(Intrinsic::Critical, [&lock[..], &status].concat()),
            span,
        );
        self.run_first(block, span);
        Ok(StmtKind::Intrinsic(Intrinsic::EndCritical, lock))
    }

    /// A static coarray of a construct's own.
    fn critical_lock(&mut self, span: Span) -> Expr {
        let area = self.program.areas.push(Area {
            link_name: format!("critical.{}", self.program.areas.len()),
            class: AreaClass::Private,
            size: 8,
            align: 8,
            initial: None,
            overlaid: false,
            thread_private: false,
        });
        let name = ast::Name { text: "critical".into(), span };
        let object = Object { corank: 1, ..Object::scalar((Type::Integer(8), None)) };
        let id = self.new_variable(&name, object, Storage::InArea { area, offset: 0 });
        self.variable_expr(id, span)
    }

    pub(super) fn team_construct(
        &mut self,
        construct: &'a ast::ChangeTeam,
        span: Span,
    ) -> Res<StmtKind> {
        let ast::ChangeTeam { name, args, associations, body, end_args } = construct;
        let actuals = self.check_image_control(span).and_then(|()| self.actuals(args));
        let selectors = self.each(associations, Self::coarray_selector);
        let (bindings, (id, body)) = self.in_construct_scope(|this| {
            let bindings = selectors.map(|selectors| this.bind_coarrays(associations, selectors));
            (bindings, this.in_construct(name, ConstructKind::Team, |this| this.block(body)))
        });
        let opening = self.intrinsic_subroutine("change_team", actuals?, span)?;
        self.run_first(opening, span);
        self.run_first(StmtKind::Associate { id, bindings: bindings?, body }, span);
        let actuals = self.actuals(end_args)?;
        self.intrinsic_subroutine("end_team", actuals, span)
    }

    /// The coarray after `=>`, and the cobounds before it.
    fn coarray_selector(
        &mut self,
        association: &'a ast::CoarrayAssociation,
    ) -> Res<(Expr, Vec<(Expr, Expr)>)> {
        let coarray = self.expr(&association.coarray)?;
        if self.corank_of(&coarray) == 0 {
            bail!(self, coarray.span, "{} is not a coarray", self.quote(&coarray));
        }
        Ok((coarray, self.stated_cobounds(&association.cobounds)?))
    }

    fn bind_coarrays(
        &mut self,
        associations: &'a [ast::CoarrayAssociation],
        selectors: Vec<(Expr, Vec<(Expr, Expr)>)>,
    ) -> Vec<(VariableId, Expr)> {
        let mut bindings = Vec::new();
        for (association, (coarray, pairs)) in associations.iter().zip(selectors) {
            let id = self.associate_name(&association.name, &coarray);
            let mut cobounds = Vec::new();
            // Each keeps the value that it has as the construct begins.
            for cobound in pairs.into_iter().flat_map(<[Expr; 2]>::from) {
                let Expr { ty, span, .. } = cobound;
                let kept = self.hidden_scalar("cobound", ty, span);
                let kind = ExprKind::Parenthesised(Box::new(cobound));
                bindings.push((kept, Expr { kind, ty, rank: 0, span }));
                cobounds.push(self.variable_expr(kept, span));
            }
            self.program.variables[id].object.corank = (cobounds.len() / 2) as u8;
            self.variable_facts[id].cobounds = cobounds;
            bindings.push((id, coarray));
        }
        bindings
    }
}
