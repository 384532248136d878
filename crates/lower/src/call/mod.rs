//! Calls of the user's procedures.

mod argument;
pub(crate) mod convention;
mod elemental;
mod gfortran;
mod library;
mod mpi;
mod packing;
mod stacking;

use crate::call::convention::{Actual, Returned, dummies};
use crate::context::types::{is_string, register};
use crate::context::{Cleanup, Lowerer};
use crate::variable::Binding;
use crate::variable::descriptor::DescriptorRef;
use ferrotran_abi::descriptor;
use ferrotran_ir::{self as ir, Build, CallKind, Value};
use ferrotran_sema::program::{
    Call, Dispatch, Expr, ExprKind, Indirection, Label, Node, Object, Procedure, Storage, Variable,
    VariableId,
};

/// A call whose callee and arguments have been evaluated.
pub struct Prepared<'p> {
    procedure: &'p Procedure,
    code: Value,
    /// What a device calls instead.
    code_on_device: Option<Value>,
    /// The length of the result of a dummy function that assumes it.
    assumed_length: Option<Value>,
    chain: Option<Value>,
    actuals: Vec<Actual>,
    /// A procedure that gfortran compiled, called by its name.
    is_gfortrans: bool,
    is_direct: bool,
}

impl<'p> Lowerer<'_, 'p> {
    /// The dummy for each argument; `None` where the interface is implicit.
    pub fn dummy_variables(
        &self,
        call: &Call,
    ) -> impl Iterator<Item = Option<&'p Variable>> + use<'p> {
        let program = self.program;
        dummies(&program.procedures[call.interface])
            .map(|id| Some(&program.variables[id]))
            .chain(std::iter::repeat(None))
    }

    /// Finds the code that a call with these arguments goes to.
    pub fn callee(&mut self, call: &Call, actuals: Vec<Actual>) -> Prepared<'p> {
        let procedure = &self.program.procedures[call.interface];
        self.check_convention(procedure);
        self.check_gfortran_call(procedure);
        let (target, chain) = match &call.through {
            Some(Expr { kind: ExprKind::Binding { slot, owner }, .. }) => {
                let record = match owner {
                    Dispatch::Object(object) => self.type_of(object),
                    Dispatch::Passed(position) => {
                        let object = actuals[*position as usize].values[0];
                        self.load_at(object, descriptor::addendum_offset(0), ir::Type::Ptr)
                    }
                };
                (self.bound_code(record, *slot), None)
            }
            Some(pointer) => (self.used_variable(pointer), None),
            None => {
                let code = self.symbol(procedure.link_name.as_str());
                (self.code_among_images(procedure, code), self.chain_for(call.interface))
            }
        };
        let assumed_length = (self.ty(target) != ir::Type::Ptr).then(|| self.element_size(target));
        let is_gfortrans = procedure.from_gfortran.is_some() && call.through.is_none();
        let code_on_device =
            call.on_device.map(|id| self.symbol(self.program.procedures[id].link_name.as_str()));
        Prepared {
            procedure,
            code: self.address_of(target),
            code_on_device,
            assumed_length,
            chain,
            actuals,
            is_gfortrans,
            is_direct: call.through.is_none(),
        }
    }

    pub fn prepare(&mut self, call: &Call) -> Prepared<'p> {
        let convention = self.program.procedures[call.interface].convention;
        let arguments = call.arguments.iter().zip(self.dummy_variables(call));
        let actuals =
            arguments.map(|(argument, dummy)| self.argument(argument, dummy, convention)).collect();
        self.callee(call, actuals)
    }

    /// `leading` are the hidden arguments of a result that goes through memory.
    pub fn emit_call(
        &mut self,
        call: &Prepared,
        leading: &[Value],
        result: Option<ir::Type>,
    ) -> Option<Value> {
        let mut actuals = call.actuals.clone();
        let mut translated = Vec::new();
        if call.is_direct {
            self.lend_mpi_buffers(call.procedure, &mut actuals);
        }
        if call.is_gfortrans {
            self.translate_descriptors(call.procedure, &mut actuals, &mut translated);
        }
        let hidden = actuals.iter().flat_map(|actual| actual.present.iter().chain(&actual.length));
        let given = actuals.iter().map(|actual| &actual.values[..]);
        let groups =
            Vec::from_iter(leading.chunks(1).chain(given).chain(hidden.map(std::slice::from_ref)));
        let mut arguments = self.arranged_arguments(call.procedure, call.is_gfortrans, &groups);
        arguments.extend(call.chain);
        let kind = CallKind {
            static_chain: call.chain.is_some(),
            pure: call.procedure.pure,
            interface: if call.is_direct { 0 } else { self.interface_of(call.procedure) },
            result_form: convention::returned(self.program, call.procedure).form(),
            ..CallKind::default()
        };
        let result = match call.code_on_device {
            None => self.call_with(kind, call.code, &arguments, result),
            Some(on_device) => {
                let is_host = self.runs_on_host();
                let results = self.choose(is_host, |this, is_host| {
                    let code = if is_host { call.code } else { on_device };
                    Vec::from_iter(this.call_with(kind, code, &arguments, result))
                });
                results.first().copied()
            }
        };
        self.release_descriptors(&translated);
        result
    }

    /// As i1. Device code has the answer when it is compiled.
    fn runs_on_host(&mut self) -> Value {
        let query = self.symbol("omp_is_initial_device");
        let kind = CallKind { pure: true, ..CallKind::default() };
        let answer = self.value(ir::Low::Call(kind), &[query], ir::Type::I32);
        self.is_nonzero(answer)
    }

    /// Exchanges the words of a mixed result in memory if need be, as the IR has the integer first.
    pub fn reorder_mixed(&mut self, address: Value, integer_offset: u64) {
        let words =
            [integer_offset, 8 - integer_offset].map(|at| self.load_at(address, at, ir::Type::I64));
        self.store(address, words[0]);
        self.store_at(address, 8, words[1]);
    }

    pub fn result_object(&self, procedure: &Procedure) -> &'p Object {
        let result = procedure.result.expect("sema gives every function a result");
        &self.program.variables[result].object
    }

    /// Runs `body` with the callee's dummies bound to the arguments, so that it can evaluate the
    /// bounds and length of the result.
    pub fn with_dummies<T>(&mut self, call: &Prepared, body: impl FnOnce(&mut Self) -> T) -> T {
        self.rebinding(|this| {
            let mut unbound: Vec<(VariableId, &Actual)> =
                dummies(call.procedure).zip(&call.actuals).collect();
            this.bind_mentioned(this.result_object(call.procedure), &mut unbound, call.procedure);
            body(this)
        })
    }

    /// Binds the callee's variables that the bounds and length of `object` depend on.
    fn bind_mentioned(
        &mut self,
        object: &Object,
        unbound: &mut Vec<(VariableId, &Actual)>,
        procedure: &Procedure,
    ) {
        let mut mentioned = Vec::new();
        object.walk(&mut |node| {
            if let Node::Variable(id) = node {
                mentioned.push(id);
            }
        });
        for id in mentioned {
            if let Some(position) = unbound.iter().position(|&(dummy, _)| dummy == id) {
                let (_, actual) = unbound.swap_remove(position);
                self.bind_mentioned(&self.program.variables[id].object, unbound, procedure);
                self.binding_callees_dummies(|this| this.receive(id, actual, procedure.convention));
            } else if let Variable { storage: Storage::Local, object, .. } =
                &self.program.variables[id]
            {
                // Of the callee's own variables, only bounds and lengths can be asked for.
                let left = unbound.len();
                self.bind_mentioned(object, unbound, procedure);
                if object.indirection == Indirection::Direct
                    && (unbound.len() < left || !self.bindings.contains(id))
                {
                    let nowhere = self.null();
                    let data = self.shaped(nowhere, object, None);
                    self.bind(id, Binding::Direct(data));
                }
            }
        }
    }

    pub fn function_call(&mut self, call: &Call, expr: &Expr) -> Value {
        if let Some(descriptor) = self.descriptor_of(expr) {
            let mut data = self.data_of(&descriptor);
            if expr.rank > 0 {
                let ones = vec![self.i64(1); expr.rank.into()];
                data = self.rebound(data, &ones);
            }
            return self.read(data, expr.ty);
        }
        if self.is_on_arrays(call) {
            return self.elemental_function(call, expr.ty);
        }
        let scalar_call = |this: &mut Self| {
            let prepared = this.prepare(call);
            this.call_for_value(&prepared)
        };
        // Arguments are copied back as soon as the result no longer depends on the scope.
        if expr.rank == 0 && register(expr.ty).is_some() {
            self.scope(scalar_call)
        } else {
            scalar_call(self)
        }
    }

    pub fn call_for_value(&mut self, call: &Prepared) -> Value {
        let object = self.result_object(call.procedure);
        let returned = convention::returned(self.program, call.procedure);
        if let Some(ty) = returned.register() {
            let result = self.emit_call(call, &[], Some(ty)).expect("a result was asked for");
            if register(object.ty).is_some() {
                return result;
            }
            let address = self.spill(result);
            if let Returned::Mixed(offset) = returned {
                self.reorder_mixed(address, offset);
            }
            self.defer_finalise(address, object.ty);
            return self.shaped(address, object, None);
        }
        let data = self.with_dummies(call, |this| this.reserve(object, call.assumed_length));
        let mut leading = vec![self.address_of(data)];
        if call.is_gfortrans && object.shape.rank() > 0 {
            leading[0] = self.result_descriptor(data, object.ty);
        }
        if is_string(object.ty) {
            leading.push(self.length_of(data, object.ty));
        }
        self.emit_call(call, &leading, None);
        self.defer_finalise(data, object.ty);
        data
    }

    /// Calls a function whose result is allocatable or a pointer.
    pub fn call_for_descriptor(&mut self, call: &Call) -> Option<DescriptorRef<'p>> {
        let call = self.prepare(call);
        let object = self.result_object(call.procedure);
        let size = self.with_dummies(&call, |this| this.declared_size(object, call.assumed_length));
        let address = self.empty_descriptor(object);
        let mut leading = vec![address];
        if is_string(object.ty) {
            let size = size.unwrap_or_else(|| self.i64(0));
            let unit = self.size_of(object.ty);
            leading.push(self.div(size, unit));
        }
        self.emit_call(&call, &leading, None);
        let descriptor = self.descriptor_at(address, object, size, 0);
        if object.indirection == Indirection::Allocatable {
            self.defer(Cleanup::Deallocate(descriptor));
        }
        Some(descriptor)
    }

    /// `mask` is that of an enclosing WHERE.
    pub fn subroutine_call(&mut self, call: &Call, mask: Option<Value>) {
        if self.is_on_arrays(call) {
            return self.elemental_subroutine(call, mask);
        }
        let call = self.prepare(call);
        self.emit_call(&call, &[], None);
    }

    pub fn call_with_alternate_returns(&mut self, call: &Call, labels: &[Label]) {
        let code = self.scope(|this| {
            let call = this.prepare(call);
            this.emit_call(&call, &[], Some(ir::Type::I32)).expect("a result was asked for")
        });
        let targets: Vec<(i64, Label)> = (1..).zip(labels.iter().copied()).collect();
        self.switch_to_labels(code, &targets);
    }
}
