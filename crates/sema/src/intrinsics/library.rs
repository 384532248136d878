//! The intrinsics that the runtime implements.

use super::row::{Role, Types, arg};
use crate::check::Arguments;
use crate::expr::{Actual, associate};
use crate::prelude::*;
use ferrotran_abi::library::{self, PROCEDURES};

impl<'a> Analyser<'a> {
    pub(super) fn library_call(
        &mut self,
        row: usize,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<Expr> {
        let procedure = &PROCEDURES[row];
        let dummies: Vec<_> =
            procedure.arguments.iter().map(|dummy| (dummy.keyword, dummy.optional)).collect();
        let positions =
            associate(procedure.name, &dummies, &actuals, span).map_err(|error| match procedure
                .standard
            {
                true => self.report(error),
                false => self.report(error.with_help(format!(
                    "`{}` is an intrinsic; declare a procedure of your own EXTERNAL",
                    procedure.name
                ))),
            })?;
        let arguments =
            self.each(procedure.arguments.iter().zip(&positions), |this, (dummy, position)| {
                let Some(mut value) = position.map(|position| actuals[position].value.clone())
                else {
                    return Ok(None);
                };
                if *dummy == library::HANDLER && matches!(value.ty, Type::Procedure(_)) {
                    value = this.intrinsic_function("loc", vec![value.into()], span)?;
                }
                let types =
                    dummy.types.iter().map(|&category| Types::of(Type::new(category, 0))).collect();
                let param = match dummy.rank {
                    library::Rank::Scalar => arg(dummy.keyword, types).scalar(),
                    library::Rank::Vector => arg(dummy.keyword, types).vector(),
                    library::Rank::Any => arg(dummy.keyword, types),
                };
                let role =
                    if dummy.intent == library::Intent::In { Role::Value } else { Role::Written };
                this.check_intrinsic_argument(procedure.name, &param.role(role), &value, None)?;
                if value.ty == Type::Character(4)
                    || role == Role::Written && this.has_vector_subscript(&value)
                {
                    bail!(
                        this,
                        value.span,
                        "`{}` cannot take a wide string, or write through a vector subscript",
                        procedure.name
                    );
                }
                Ok(Some(value))
            })?;
        let given = dummies
            .iter()
            .zip(positions)
            .filter_map(|((keyword, _), position)| Some((*keyword, &actuals[position?])));
        self.check_intrinsic_reference(&Arguments {
            intrinsic: procedure.name,
            given: given.collect(),
            span,
        })?;
        let ty =
            procedure.result.map_or(Type::Assumed, |(category, kind)| Type::new(category, kind));
        let call = Expr {
            kind: ExprKind::Library(LibraryCall { row: row as u16, arguments }),
            ty,
            rank: 0,
            span,
        };
        if ty == Type::Integer(4) { self.convert(call, self.default_integer()) } else { Ok(call) }
    }
}
