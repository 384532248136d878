//! Coarrays on many images, as calls of [`ferrotran_abi::images`].
//!
//! A coarray is an ordinary variable on its own image. The designator of a coindexed object is worked
//! out as any other, but gives addresses that only the runtime may follow.

mod allocation;
mod collective;
mod components;
mod control;
mod remote;
mod selector;
mod transfer;

pub use remote::Remote;

use crate::context::Lowerer;
use crate::context::types::{carrier, machine_type};
use crate::context::unit::Unit;
use ferrotran_abi::Routine;
use ferrotran_abi::images::{Failure, ImageRoutine, MpiCall};
use ferrotran_ir::{self as ir, Attributes, Build, Value};
use ferrotran_sema::program::{Expr, Indirection, Procedure, Storage};

#[derive(Default)]
pub struct State {
    /// The image of the designator that is being worked out.
    selected: Option<Value>,
    /// The handle of the team as the procedure began, and in each open CHANGE TEAM. A procedure
    /// without coindexed objects keeps none.
    teams: Vec<Value>,
}

/// Tells the runtime, as the file is loaded, what other images may reach.
pub fn register_coarrays(unit: &mut Unit) {
    let program = unit.program;
    let areas: Vec<_> = program
        .variables
        .values()
        .filter(|it| it.object.corank > 0 && it.object.indirection == Indirection::Direct)
        .filter_map(|variable| match variable.storage {
            Storage::InArea { area, .. } => Some(&program.areas[area]),
            _ => None,
        })
        .collect();
    if !program.has_many_images || areas.is_empty() && !unit.follows_components {
        return;
    }
    let attributes = Attributes { constructor: true, ..Attributes::default() };
    let (mut this, _) = Lowerer::new(unit, attributes, &[], Default::default());
    for area in areas {
        let symbol = this.unit.area_symbol(area);
        let arguments = [this.symbol(symbol), this.bytes(area.size)];
        this.image_call(ImageRoutine::Register, &arguments);
    }
    if this.unit.follows_components {
        this.image_call(ImageRoutine::FollowComponents, &[]);
    }
    this.finish("coarrays.register".into(), &[]);
}

impl Lowerer<'_, '_> {
    pub fn image_call(&mut self, routine: ImageRoutine, arguments: &[Value]) {
        self.refuse_images_on_device();
        self.call(routine.symbol(), arguments);
    }

    fn image_value(&mut self, routine: ImageRoutine, arguments: &[Value]) -> Value {
        self.refuse_images_on_device();
        let result = routine.signature().result.expect("the routine has a result");
        self.call_for(routine.symbol(), arguments, machine_type(result))
    }

    /// For a routine whose first argument is a place.
    fn image_value_here(&mut self, routine: ImageRoutine, arguments: &[Value]) -> Value {
        let arguments = [&[self.place()], arguments].concat();
        self.image_value(routine, &arguments)
    }

    fn refuse_images_on_device(&mut self) {
        if self.is_in_compute_region() {
            self.error(
                "device code cannot reach other images or ask about them; do that beforehand",
            );
        }
    }

    /// Runs `body` on the storage of an argument, unless that is an absent dummy. Gives the i1 for
    /// whether it ran.
    fn if_given(
        &mut self,
        argument: Option<&Expr>,
        body: impl FnOnce(&mut Self, &Expr, Value),
    ) -> Value {
        let Some(expr) = argument else { return self.bool(false) };
        let data = self.argument_data(expr);
        let is_given = if self.is_optional(expr) { self.exists(data) } else { self.bool(true) };
        self.when(is_given, |this| this.scope(|this| body(this, expr, data)));
        is_given
    }

    /// Stores an integer or a logical, of any kind.
    fn give(&mut self, variable: Option<&Expr>, value: Value) -> Value {
        self.if_given(variable, |this, variable, address| {
            let value = this.convert(value, carrier(variable.ty));
            this.store(address, value);
        })
    }

    /// The address of an integer as an i64, or null if it is not given.
    fn optional_index(&mut self, argument: Option<&Expr>) -> Value {
        let slot = self.alloca(8, 8);
        let is_given = self.if_given(argument, |this, expr, address| {
            let value = this.read(address, expr.ty);
            let value = this.convert(value, ir::Type::I64);
            this.store(slot, value);
        });
        let null = self.null();
        self.select(is_given, slot, null)
    }

    /// Gives STAT= and ERRMSG= what a routine has said. A failure without STAT= ends the program.
    fn report_outcome(&mut self, failure: Value, stat: Option<&Expr>, errmsg: Option<&Expr>) {
        let has_failed = self.is_nonzero(failure);
        self.choose(has_failed, |this, has_failed| {
            if !has_failed {
                let success = this.i64(0);
                this.scope(|this| this.give(stat, success));
                return Vec::new();
            }
            let code = this.load_at(failure, Failure::STAT, ir::Type::I64);
            let text = this.load_at(failure, Failure::MESSAGE, ir::Type::Ptr);
            let length = this.load_at(failure, Failure::LENGTH, ir::Type::I64);
            let is_handled = this.scope(|this| this.give(stat, code));
            let is_fatal = this.not(is_handled);
            this.when(is_fatal, |this| {
                let place = this.place();
                this.runtime(Routine::Fatal, &[place, text, length]);
            });
            this.scope(|this| {
                this.if_given(errmsg, |this, variable, _| {
                    let message = this.view(text, length, &[]);
                    this.assign_message(variable, message);
                })
            });
            Vec::new()
        });
    }

    /// What a direct call goes to. The runtime must hear of the program's own calls of MPI.
    pub fn code_among_images(&mut self, procedure: &Procedure, code: Value) -> Value {
        if !self.program.has_many_images || self.is_in_compute_region() || procedure.pure {
            return code;
        }
        let call = match procedure.link_name.to_ascii_lowercase().as_str() {
            "mpi_init_" | "mpi_init_f08_" => MpiCall::Init,
            "mpi_init_thread_" | "mpi_init_thread_f08_" => MpiCall::InitThread,
            "mpi_finalize_" | "mpi_finalize_f08_" => MpiCall::Finalize,
            name if name.starts_with("mpi_") => MpiCall::Other,
            _ => return code,
        };
        let number = self.i32(call as i32);
        let chosen = self.image_value(ImageRoutine::BeforeMpi, &[code, number]);
        if call == MpiCall::Other { code } else { chosen }
    }
}
