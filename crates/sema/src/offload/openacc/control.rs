//! `init`, `shutdown` and `set`.

use super::clauses::find;
use crate::offload::{construct, plain};
use crate::openmp::clauses::first_expr;
use crate::prelude::*;
use crate::program::offload::{Control, Kind, Place};
use ast::{Clause, ClauseKind, Leaf};
use ferrotran_abi::offload::device_type;

impl<'a> Analyser<'a> {
    pub(super) fn control(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
        place: Place,
    ) -> Res<StmtKind> {
        let span = directive.span;
        let mut calls = Vec::new();
        let mut integer = |kind: ClauseKind| {
            let value = find(clauses, kind).and_then(|clause| first_expr(&clause.args));
            value
                .map(|value| {
                    self.scalar_integer(value, &format!("the argument of `{}`", kind.name()))
                })
                .transpose()
        };
        let number = integer(ClauseKind::DeviceNum)?;
        let queue = integer(ClauseKind::DefaultAsync)?;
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
