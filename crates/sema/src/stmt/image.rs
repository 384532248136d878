//! Image control statements, on the one image. Each is checked and carried out as a call of an
//! intrinsic subroutine that has the statement's name.

use crate::expr::Actual;
use crate::prelude::*;
use ast::{ArgValue, ImageControl};

impl<'a> Analyser<'a> {
    pub(super) fn image_control(
        &mut self,
        kind: ImageControl,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<StmtKind> {
        let name = match kind {
            ImageControl::SyncAll => "sync_all",
            ImageControl::SyncImages => "sync_images",
            ImageControl::SyncMemory => "sync_memory",
            ImageControl::SyncTeam => "sync_team",
            ImageControl::EventPost => "event_post",
            ImageControl::EventWait => "event_wait",
            ImageControl::FormTeam => "form_team",
            ImageControl::Lock => "lock_image",
            ImageControl::Unlock => "unlock_image",
            ImageControl::FailImage => {
                return Ok(StmtKind::Stop { how: Halt::Stop, code: None, quiet: None });
            }
        };
        let actuals = match args {
            [ast::Arg { value: ArgValue::Star, .. }, rest @ ..]
                if kind == ImageControl::SyncImages =>
            {
                [vec![self.integer(1, span).into()], self.actuals(rest)?].concat()
            }
            _ => self.actuals(args)?,
        };
        self.intrinsic_subroutine(name, actuals, span)
    }

    fn call_first(&mut self, name: &str, actuals: Vec<Actual<'a>>, span: Span) -> Res<()> {
        let kind = self.intrinsic_subroutine(name, actuals, span)?;
        self.flow.before.push(Stmt { kind, span });
        Ok(())
    }

    /// Sets a STAT= variable to zero before a statement that cannot fail, as SYNC ALL does.
    pub fn report_success(&mut self, stat: Option<&Expr>, span: Span) -> Res<()> {
        stat.map_or(Ok(()), |stat| self.call_first("sync_all", vec![stat.clone().into()], span))
    }

    /// CRITICAL or CHANGE TEAM: a call of the intrinsic `opening`, and then the block.
    pub(super) fn image_construct(
        &mut self,
        opening: &str,
        name: &'a Option<ast::Name>,
        args: &'a [ast::Arg],
        body: &'a [ast::Stmt],
        span: Span,
    ) -> Res<StmtKind> {
        let actuals = self.actuals(args);
        let block = self.scoped_block(name, body);
        self.call_first(opening, actuals?, span)?;
        Ok(block)
    }
}
