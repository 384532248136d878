//! What the intrinsics of coarrays and the image control statements become with `-fcoarray=lib`.

use super::row::Site;
use crate::prelude::*;
use ferrotran_abi::images::AtomicOperation;

impl Analyser<'_> {
    /// Gives the site back if its row serves for any number of images.
    pub(super) fn on_many_images(&mut self, name: &str, mut site: Site) -> Res<Result<Expr, Site>> {
        let intrinsic = match name {
            "stopped_images" => Intrinsic::StoppedImages,
            "image_status" => Intrinsic::ImageStatus,
            "team_number" => Intrinsic::TeamNumber,
            "get_team" => {
                site.ty = self.intrinsic_type("iso_fortran_env", "team_type")?;
                Intrinsic::GetTeam
            }
            "sync_all" => {
                site.arguments.insert(0, None);
                Intrinsic::SyncTeam
            }
            "sync_every_image" => {
                site.arguments.insert(0, None);
                Intrinsic::SyncImages
            }
            "sync_team" => Intrinsic::SyncTeam,
            "sync_images" => Intrinsic::SyncImages,
            "sync_memory" => Intrinsic::SyncMemory,
            "event_post" => Intrinsic::EventPost,
            "event_wait" => Intrinsic::EventWait,
            "event_query" => Intrinsic::EventQuery,
            "lock_image" => Intrinsic::Lock,
            "unlock_image" => Intrinsic::Unlock,
            "form_team" => Intrinsic::FormTeam,
            "change_team" => Intrinsic::ChangeTeam,
            "end_team" => Intrinsic::EndTeam,
            "co_broadcast" => Intrinsic::CoBroadcast,
            "co_sum" | "co_max" | "co_min" | "co_reduce" => {
                let operation = self.collective_operation(name, &mut site)?;
                site.arguments.extend(operation.map(Some));
                Intrinsic::CoReduce
            }
            _ if let Some(operation) = name.strip_prefix("atomic_") => {
                site.arguments = self.atomic_arguments(operation, &site)?;
                Intrinsic::ChangeAtom
            }
            _ => return Ok(Err(site)),
        };
        let Site { arguments, ty, rank, span } = site;
        Ok(Ok(Expr { kind: ExprKind::Intrinsic(intrinsic, arguments), ty, rank, span }))
    }

    /// Two variables, and what a reduction makes of them. OPERATION is taken out of the site.
    pub(super) fn collective_operation(&mut self, name: &str, site: &mut Site) -> Res<[Expr; 3]> {
        let Expr { ty, span, .. } = site[0];
        let length = matches!(ty, Type::Character(_)).then_some(Length::Assumed);
        let [x, y] = ["x", "y"].map(|text| {
            let name = ast::Name { text: text.into(), span };
            let id =
                self.new_variable(&name, Object::scalar((ty, length.clone())), Storage::Construct);
            self.variable_expr(id, span)
        });
        let operands = vec![x.clone().into(), y.clone().into()];
        let combined = match name {
            "co_sum" => self.operation(BinaryOp::Add, x.clone(), y.clone(), span)?,
            "co_max" => self.intrinsic_function("max", operands, span)?,
            "co_min" => self.intrinsic_function("min", operands, span)?,
            _ => {
                let operation = site.arguments.remove(1).ok_or(Reported)?;
                let span = operation.span;
                let mut callee = self.callee_through(operation)?;
                callee.through.take_if(|through| matches!(through.kind, ExprKind::Procedure(_)));
                let is_pure = self.program.procedures[callee.interface].pure;
                let combined = self.function_reference(callee, operands, span)?;
                if combined.rank > 0 || !self.same_type(combined.ty, ty) || !is_pure {
                    bail!(
                        self,
                        span,
                        "OPERATION must be PURE, and give a scalar {}",
                        self.describe(ty)
                    );
                }
                let [wanted, given] =
                    [&site[0], &combined].map(|it| self.program.constant_length(it));
                if let Some((wanted, _)) =
                    wanted.zip(given).filter(|(wanted, given)| wanted != given)
                {
                    bail!(self, span, "OPERATION must give a string of length {wanted}");
                }
                combined
            }
        };
        Ok([x, y, combined])
    }

    /// In the order of [`Intrinsic::ChangeAtom`].
    fn atomic_arguments(&self, name: &str, site: &Site) -> Res<Vec<Option<Expr>>> {
        let operation = match name.trim_start_matches("fetch_") {
            "ref" => AtomicOperation::Read,
            "define" => AtomicOperation::Write,
            "add" => AtomicOperation::Add,
            "and" => AtomicOperation::And,
            "or" => AtomicOperation::Or,
            "xor" => AtomicOperation::Xor,
            _ => AtomicOperation::CompareAndSwap,
        };
        // The positions of the atom, the value, what it is compared with, and the old value.
        let positions = match operation {
            AtomicOperation::Read => [Some(1), None, None, Some(0)],
            AtomicOperation::CompareAndSwap => [Some(0), Some(3), Some(2), Some(1)],
            _ => [Some(0), Some(1), None, name.starts_with("fetch_").then_some(2)],
        };
        let stat = site.arguments.last().cloned().flatten();
        let [atom, value, expected, old] = positions.map(|position| Some(site[position?].clone()));
        if let Some(atom) = atom.as_ref().filter(|atom| atom.ty.kind() != 4) {
            bail!(self, atom.span, "an atom must be of ATOMIC_INT_KIND or ATOMIC_LOGICAL_KIND");
        }
        Ok(vec![Some(Expr::index(operation as i128, site.span)), atom, value, expected, old, stat])
    }
}
