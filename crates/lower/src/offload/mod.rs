//! Offload constructs: data directives on the host, and compute regions.

mod allocation;
mod compute;
mod copies;
mod loops;
mod maps;
mod resident;

pub use compute::State;
pub use resident::declare_resident;

use crate::context::Lowerer;
use ferrotran_abi::offload::{DEFAULT_DEVICE, HOST_DEVICE, OffloadRoutine, queue};
use ferrotran_ir::{Binary, Build, Predicate, Type, Value};
use ferrotran_sema::program::Expr;
use ferrotran_sema::program::offload::{Construct, Control, Kind, Place};
use ferrotran_sema::program::openmp::Dependence;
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
            Kind::Wait => {
                let condition = this.place_condition(place);
                this.when(condition, |this| {
                    this.queue_of(place);
                })
            }
            Kind::InTeam => {
                let level = this.call_for("omp_get_level", &[], Type::I32);
                let is_in_team = this.is_nonzero(level);
                this.when(is_in_team, |this| this.closed_statements(body))
            }
            Kind::Compute(compute) => this.compute_region(place, compute, body),
            Kind::Launch(launch) => this.launch(launch, place.stream.as_ref(), body),
            Kind::Scope(scope) => this.scope_with_copies(scope, body),
            Kind::Loop(directive) => this.device_loop(directive, body),
            Kind::Cache(items) => items.iter().for_each(|item| this.cache(item)),
            Kind::Control(control, arguments) => this.control(*control, place, arguments),
        })
    }

    fn place_condition(&mut self, place: &Place) -> Value {
        self.condition_or(place.condition.as_ref(), true)
    }

    fn default_device(&mut self) -> Value {
        self.i64(DEFAULT_DEVICE)
    }

    fn numbered_device(&mut self, number: Option<&Expr>) -> Value {
        let host = self.i64(HOST_DEVICE);
        let default = self.default_device();
        let Some(number) = number else { return default };
        let number = self.index_value(number);
        let is_host = self.compare_with(Predicate::Equal, number, INITIAL_DEVICE);
        self.select(is_host, host, number)
    }

    /// Does the waits, and gives the ABI's `device` argument, whatever the condition.
    fn queue_of(&mut self, place: &Place) -> Value {
        if let Some(stream) = &place.stream {
            return self.queue_of_stream(stream.handle.as_ref());
        }
        let device = self.numbered_device(place.device.as_ref());
        if self.known(device) == Some(HOST_DEVICE.into()) {
            return device;
        }
        let number = self.index_or(place.queue.as_ref(), queue::SYNCHRONOUS.into());
        let number = self.plus(number, (-queue::SYNCHRONOUS).into());
        let queue = self.binary_with(Binary::ShiftLeft, number, queue::SHIFT.into());
        for wait in &place.waits {
            // The host waits for another device's queues.
            let waiter = match &wait.device {
                Some(other) => self.index_value(other),
                None => self.add(device, queue),
            };
            let mut arguments = vec![self.place(), waiter];
            arguments.extend(wait.queue.as_ref().map(|number| self.index_value(number)));
            let routine =
                if wait.queue.is_some() { OffloadRoutine::Wait } else { OffloadRoutine::WaitAll };
            self.call(routine.symbol(), &arguments);
        }
        self.add(device, queue)
    }

    fn device_of(&mut self, place: &Place) -> Value {
        let device = self.queue_of(place);
        let host = self.i64(HOST_DEVICE);
        let condition = self.place_condition(place);
        let device = self.select(condition, device, host);
        let Some(dependences) = &place.deferred else { return device };
        let queued = self.deferred_queue(device, dependences);
        // A construct that is known to stay on the host needs no device code.
        if self.known(device) == Some(HOST_DEVICE.into()) { device } else { queued }
    }

    fn deferred_queue(&mut self, device: Value, dependences: &[Dependence]) -> Value {
        self.scope(|this| {
            let list = match dependences {
                [] => this.null(),
                _ => this.dependence_list(dependences),
            };
            let arguments = [this.place(), device, list];
            this.call_for(OffloadRoutine::Defer.symbol(), &arguments, Type::I64)
        })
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
                    arguments.iter().map(|argument| this.index_or(argument.as_ref(), -1)).collect();
                if let [kind, number] = values[..] {
                    values = vec![this.place(), this.convert(kind, Type::I32), number];
                }
                this.call(routine.symbol(), &values);
            })
        });
    }
}
