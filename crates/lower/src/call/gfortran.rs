//! Calls of procedures that gfortran compiled, which take its own descriptor in place of ours.

use crate::call::convention::{self, Actual, Mode};
use crate::context::Lowerer;
use crate::context::types::is_string;
use ferrotran_abi::{Routine, descriptor};
use ferrotran_ir::{self as ir, Build, Value};
use ferrotran_sema::program::{Procedure, Program, Variable};

/// A descriptor of gfortran's, and the one of ours that it was made from.
pub struct Translated {
    theirs: Value,
    ours: Value,
}

fn dummies<'p>(
    program: &'p Program,
    procedure: &'p Procedure,
) -> impl Iterator<Item = &'p Variable> {
    convention::dummies(procedure).map(|id| &program.variables[id])
}

/// Why the procedure cannot be called, if it is gfortran's and that is so.
fn obstacle(program: &Program, procedure: &Procedure) -> Option<String> {
    if let Some(obstacle) = &procedure.from_gfortran.as_ref()?.obstacle {
        return Some(obstacle.clone());
    }
    let result = procedure.result.map(|result| &program.variables[result].object);
    if result.is_some_and(|result| result.shape.rank() == 0 && !is_string(result.ty))
        && convention::returns_otherwise(program, procedure)
    {
        return Some("it returns a small structure that we would return in memory".into());
    }
    let is_copied = |dummy: &&Variable| {
        convention::passes_value_otherwise(program, dummy, procedure.convention)
    };
    let copied = dummies(program, procedure).find(is_copied)?;
    Some(format!("its argument `{}` is a large structure or a string with VALUE", copied.name))
}

impl Lowerer<'_, '_> {
    pub fn check_gfortran_call(&mut self, procedure: &Procedure) {
        if let Some(why) = obstacle(self.program, procedure) {
            let name = &procedure.name;
            let message =
                format!("`{name}` was compiled by gfortran and cannot be called, as {why}");
            self.error(message);
        }
    }

    /// Replaces the descriptors among the arguments of a direct call.
    pub fn translate_descriptors(
        &mut self,
        procedure: &Procedure,
        actuals: &mut [Actual],
        translated: &mut Vec<Translated>,
    ) {
        let program = self.program;
        for (dummy, actual) in dummies(program, procedure).zip(actuals) {
            if convention::mode(program, dummy, procedure.convention) == Mode::Descriptor {
                let rank = match dummy.object.shape.rank() {
                    0 => descriptor::MAX_RANK,
                    rank => rank.into(),
                };
                let ours = actual.values[0];
                let theirs = self.room_for_descriptor(rank);
                actual.values[0] = self.translate(theirs, ours);
                translated.push(Translated { theirs, ours });
            }
        }
    }

    /// gfortran's descriptor of the storage for an array result.
    pub fn result_descriptor(&mut self, data: Value, ty: ferrotran_sema::program::Type) -> Value {
        let ours = self.describe(data, ty);
        let theirs = self.room_for_descriptor(self.rank(data));
        self.translate(theirs, ours)
    }

    fn room_for_descriptor(&mut self, rank: usize) -> Value {
        self.alloca(descriptor::gfortran::size(rank), descriptor::ALIGN)
    }

    fn translate(&mut self, theirs: Value, ours: Value) -> Value {
        self.call_for(Routine::ToGfortran.symbol(), &[theirs, ours], ir::Type::Ptr)
    }

    pub fn release_descriptors(&mut self, translated: &[Translated]) {
        for &Translated { theirs, ours } in translated {
            self.call(Routine::FromGfortran.symbol(), &[theirs, ours]);
        }
    }
}
