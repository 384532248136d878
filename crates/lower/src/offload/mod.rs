//! Offload constructs: data directives on the host, and compute regions.

mod compute;
mod copies;
mod loops;
mod maps;
mod resident;
mod teams;

pub use compute::Region;
pub use resident::declare_resident;

use crate::context::Lowerer;
use ferrotran_abi::offload::{DEFAULT_DEVICE, HOST_DEVICE, OffloadRoutine};
use ferrotran_ir::{Build, Predicate, Type, Value};
use ferrotran_sema::program::Expr;
use ferrotran_sema::program::offload::{Construct, Control, Kind, Place};
use maps::Action;

/// OpenMP's `omp_initial_device`.
const INITIAL_DEVICE: i64 = -1;

impl<'p> Lowerer<'_, 'p> {
    pub fn offload(&mut self, Construct { kind, place, body }: &'p Construct) {
        self.scope(|this| match kind {
            Kind::Data(maps) => this.data_region(place, maps, body),
            Kind::Enter(maps) => this.data_directive(Action::Enter, place, maps),
            Kind::Exit(maps) => this.data_directive(Action::Exit, place, maps),
            Kind::Update(maps) => this.data_directive(Action::Update, place, maps),
            Kind::Compute(compute) => this.compute_region(place, compute, body),
            Kind::Scope(scope) => this.team_scope(scope, body),
            Kind::Loop(it) => this.device_loop(it, body),
            Kind::Masked(filter) => this.masked_block(filter.as_ref(), body),
            Kind::Control(control, arguments) => this.control(*control, place, arguments),
        })
    }

    fn place_condition(&mut self, place: &Place) -> Value {
        let condition = place.condition.as_ref().map(|it| self.condition(it));
        condition.unwrap_or_else(|| self.bool(true))
    }

    fn default_device(&mut self) -> Value {
        self.i64(if self.program.needs_shared_memory { HOST_DEVICE } else { DEFAULT_DEVICE })
    }

    fn device_of(&mut self, place: &Place) -> Value {
        let (host, mut device) = (self.i64(HOST_DEVICE), self.default_device());
        if let Some(number) = place.device.as_ref().filter(|_| device != host) {
            let number = self.index_value(number);
            let is_host = self.compare_with(Predicate::Equal, number, INITIAL_DEVICE);
            device = self.select(is_host, host, number);
        }
        let condition = self.place_condition(place);
        self.select(condition, device, host)
    }

    fn control(&mut self, control: Control, place: &Place, arguments: &[Option<Expr>]) {
        let routine = match control {
            Control::Init => OffloadRoutine::DeviceInit,
            Control::Shutdown => OffloadRoutine::DeviceShutdown,
            Control::SetDevice => OffloadRoutine::SetDevice,
            Control::SetDefaultQueue => OffloadRoutine::SetDefaultQueue,
        };
        let condition = self.place_condition(place);
        self.when(condition, |this| {
            this.scope(|this| {
                let mut values: Vec<Value> =
                    arguments.iter().map(|it| this.index_or(it.as_ref(), -1)).collect();
                if let [kind, number] = values[..] {
                    values = vec![this.place(), this.convert(kind, Type::I32), number];
                }
                this.call(routine.symbol(), &values);
            })
        });
    }
}
