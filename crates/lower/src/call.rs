//! Calls of the user's procedures and of the runtime's library.

use crate::array::Operand;
use crate::context::{Cleanup, Lowerer};
use crate::convention::{self, Actual, Returned};
use crate::holder::Holder;
use crate::types::{carrier, is_string, machine_type, register};
use crate::variable::Binding;
use ferrotran_abi::{descriptor, library};
use ferrotran_ir::{self as ir, Build, CallKind, Descriptor, Loop, Stored, Value};
use ferrotran_sema::program::{
    Argument, Call, Dispatch, Dummy, Expr, ExprKind, Indirection, Label, LibraryCall, Node, Object,
    Procedure, Storage, Type, Variable, VariableId,
};

/// A call whose callee and arguments have been evaluated.
struct Prepared<'p> {
    procedure: &'p Procedure,
    code: Value,
    /// The length of the result of a dummy function that assumes it.
    assumed_length: Option<Value>,
    chain: Option<Value>,
    actuals: Vec<Actual>,
    /// A procedure that gfortran compiled, called by its name.
    is_gfortrans: bool,
}

/// An argument of an elemental call.
enum Spread {
    Whole(Actual),
    Array { data: Value, ty: Type, may_be_absent: bool, is_value: bool },
}

fn dummies(procedure: &Procedure) -> impl Iterator<Item = VariableId> + '_ {
    procedure.dummies.iter().flatten().filter_map(|dummy| match dummy {
        Dummy::Variable(id) => Some(*id),
        Dummy::AlternateReturn => None,
    })
}

fn is_array(argument: &Argument) -> bool {
    matches!(argument, Argument::Given(Expr { rank: 1.., .. }))
}

impl<'p> Lowerer<'_, 'p> {
    fn dummy_variables(&self, call: &Call) -> impl Iterator<Item = Option<&'p Variable>> + use<'p> {
        let program = self.program;
        dummies(&program.procedures[call.interface])
            .map(|id| Some(&program.variables[id]))
            .chain(std::iter::repeat(None))
    }

    fn callee(&mut self, call: &Call, actuals: Vec<Actual>) -> Prepared<'p> {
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
            None => (self.symbol(procedure.link_name.as_str()), self.chain_for(call.interface)),
        };
        let assumed_length = (self.ty(target) != ir::Type::Ptr).then(|| self.element_size(target));
        let is_gfortrans = procedure.from_gfortran.is_some() && call.through.is_none();
        Prepared {
            procedure,
            code: self.address_of(target),
            assumed_length,
            chain,
            actuals,
            is_gfortrans,
        }
    }

    fn prepare(&mut self, call: &Call) -> Prepared<'p> {
        let convention = self.program.procedures[call.interface].convention;
        let arguments = call.arguments.iter().zip(self.dummy_variables(call));
        let actuals =
            arguments.map(|(argument, dummy)| self.argument(argument, dummy, convention)).collect();
        self.callee(call, actuals)
    }

    fn emit_call(
        &mut self,
        call: &Prepared,
        leading: &[Value],
        result: Option<ir::Type>,
    ) -> Option<Value> {
        let mut arguments = leading.to_vec();
        let (mut actuals, mut translated) = (call.actuals.clone(), Vec::new());
        if call.is_gfortrans {
            self.translate_descriptors(call.procedure, &mut actuals, &mut translated);
        }
        match convention::stacking(self.program, call.procedure) {
            Some(stacking) => arguments.extend(self.stacked_last(&actuals, &stacking)),
            None => arguments.extend(actuals.iter().flat_map(|actual| &actual.values)),
        }
        arguments.extend(
            call.actuals.iter().flat_map(|actual| actual.present.into_iter().chain(actual.length)),
        );
        arguments.extend(call.chain);
        let kind = CallKind {
            static_chain: call.chain.is_some(),
            pure: call.procedure.pure,
            mixed_result: matches!(
                convention::returned(self.program, call.procedure),
                Returned::Mixed(_)
            ),
            ..CallKind::default()
        };
        let result = self.call_with(kind, call.code, &arguments, result);
        self.release_descriptors(&translated);
        result
    }

    fn stacked_last(&mut self, actuals: &[Actual], stacking: &convention::Stacking) -> Vec<Value> {
        let (mut first, mut last) = (Vec::new(), vec![self.i64(0); stacking.padding]);
        for (Actual { values, .. }, &is_stacked) in actuals.iter().zip(&stacking.is_stacked) {
            match is_stacked {
                true if values.len() > 1 => last.extend(values.iter().map(|&it| {
                    if self.ty(it) == ir::Type::I64 { it } else { self.bitcast(it, ir::Type::I64) }
                })),
                true => last.extend(values),
                false => first.extend(values),
            }
        }
        [first, last].concat()
    }

    /// Exchanges the words of a mixed result in memory if need be, as the IR has the integer first.
    pub fn reorder_mixed(&mut self, address: Value, integer_offset: u64) {
        let words =
            [integer_offset, 8 - integer_offset].map(|at| self.load_at(address, at, ir::Type::I64));
        self.store(address, words[0]);
        self.store_at(address, 8, words[1]);
    }

    fn result_object(&self, procedure: &Procedure) -> &'p Object {
        let result = procedure.result.expect("sema gives every function a result");
        &self.program.variables[result].object
    }

    /// Evaluates the result's specification, which may mention the dummies.
    fn with_dummies<T>(&mut self, call: &Prepared, body: impl FnOnce(&mut Self) -> T) -> T {
        self.rebinding(|this| {
            let mut unbound: Vec<(VariableId, &Actual)> =
                dummies(call.procedure).zip(&call.actuals).collect();
            this.bind_mentioned(this.result_object(call.procedure), &mut unbound, call.procedure);
            body(this)
        })
    }

    fn bind_mentioned(
        &mut self,
        object: &Object,
        unbound: &mut Vec<(VariableId, &Actual)>,
        procedure: &Procedure,
    ) {
        let mut mentioned = Vec::new();
        object.walk(&mut |node| {
            mentioned.extend(if let Node::Variable(id) = node { Some(id) } else { None })
        });
        for id in mentioned {
            if let Some(position) = unbound.iter().position(|&(dummy, _)| dummy == id) {
                let (_, actual) = unbound.swap_remove(position);
                self.bind_mentioned(&self.program.variables[id].object, unbound, procedure);
                self.receive_in_caller(id, actual, procedure.convention);
            } else if let Variable { storage: Storage::Local, object, .. } =
                &self.program.variables[id]
            {
                // Of the callee's own variables, only bounds and lengths can be asked for.
                let left = unbound.len();
                self.bind_mentioned(object, unbound, procedure);
                if object.indirection == Indirection::Direct
                    && (unbound.len() < left || !self.bindings.contains_key(&id))
                {
                    let nowhere = self.null();
                    let data = self.shaped(nowhere, object, None);
                    self.bind(id, Binding::Direct(data));
                }
            }
        }
    }

    pub fn function_call(&mut self, call: &Call, expr: &Expr) -> Value {
        if let Some(answer) = self.answer_query(call, expr.ty) {
            return answer;
        }
        if let Some(holder) = self.holder(expr) {
            let mut data = self.held(&holder);
            if expr.rank > 0 {
                let ones = vec![self.i64(1); expr.rank.into()];
                data = self.rebound(data, &ones);
            }
            return self.read(data, expr.ty);
        }
        if self.program.procedures[call.interface].elemental && call.arguments.iter().any(is_array)
        {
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

    fn call_for_value(&mut self, call: &Prepared) -> Value {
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
        leading.extend(is_string(object.ty).then(|| self.length_of(data, object.ty)));
        self.emit_call(call, &leading, None);
        self.defer_finalise(data, object.ty);
        data
    }

    /// Calls a function whose result is allocatable or a pointer.
    pub fn call_for_holder(&mut self, call: &Call) -> Option<Holder<'p>> {
        let call = self.prepare(call);
        let object = self.result_object(call.procedure);
        let size = self.with_dummies(&call, |this| this.declared_size(object, call.assumed_length));
        let address = self.empty_holder(object);
        let mut leading = vec![address];
        if is_string(object.ty) {
            let (size, unit) = (size.unwrap_or_else(|| self.i64(0)), self.size_of(object.ty));
            leading.push(self.div(size, unit));
        }
        self.emit_call(&call, &leading, None);
        let holder = self.holder_at(address, object, size, 0);
        if object.indirection == Indirection::Allocatable {
            self.defer(Cleanup::Deallocate(holder));
        }
        Some(holder)
    }

    /// Evaluates the arguments of an elemental call; also gives the extents of the arrays.
    fn spread_arguments(&mut self, call: &Call, is_function: bool) -> (Vec<Spread>, Vec<Value>) {
        let convention = self.program.procedures[call.interface].convention;
        let (mut arguments, mut sure, mut unsure) = (Vec::new(), Vec::new(), Vec::new());
        for (argument, dummy) in call.arguments.iter().zip(self.dummy_variables(call)) {
            let Argument::Given(expr) = argument else {
                arguments.push(Spread::Whole(self.argument(argument, dummy, convention)));
                continue;
            };
            let may_be_absent = self.may_be_absent(expr)
                && dummy.is_some_and(|dummy| convention::passing(dummy).optional);
            let is_value =
                is_function && !may_be_absent && expr.rank > 0 && !self.is_variable(expr);
            let data = match is_value {
                true => self.evaluate(expr),
                false if self.is_variable(expr) && !may_be_absent => self.used_variable(expr),
                false => self.argument_data(expr),
            };
            if may_be_absent {
                unsure.push(data)
            } else {
                sure.push(data)
            }
            arguments.push(Spread::Array { data, ty: expr.ty, may_be_absent, is_value });
        }
        self.check_operands(&sure);
        let extents = self.common_extents(sure);
        (arguments, if extents.is_empty() { self.common_extents(unsure) } else { extents })
    }

    /// The call on one element; without subscripts, on stand-ins that have only their lengths.
    fn call_at(
        &mut self,
        call: &Call,
        arguments: &[Spread],
        subscripts: Option<&[Value]>,
    ) -> Prepared<'p> {
        let convention = self.program.procedures[call.interface].convention;
        let actuals = arguments.iter().zip(self.dummy_variables(call)).map(|(argument, dummy)| {
            let (data, ty, may_be_absent, is_value) = match argument {
                Spread::Whole(actual) => return actual.clone(),
                &Spread::Array { data, ty, may_be_absent, is_value } => {
                    (data, ty, may_be_absent, is_value)
                }
            };
            let element = match subscripts {
                _ if self.rank(data) == 0 => data,
                None => {
                    let size = self.size_of_element(data, ty);
                    let address = self.temporary(size);
                    self.fill(address, 0, size);
                    self.laid_out(address, ty, size, &[], &[])
                }
                Some(subscripts)
                    if is_value && self.ty(data) != ir::Type::View(self.rank(data) as u8) =>
                {
                    let value = self.element_of(data, ty, subscripts);
                    self.stored_value(value, ty)
                }
                Some(subscripts) if may_be_absent => {
                    let (present, address, null) =
                        (self.exists(data), self.element(data, subscripts), self.null());
                    let (address, size) =
                        (self.select(present, address, null), self.element_size(data));
                    self.laid_out(address, ty, size, &[], &[])
                }
                Some(subscripts) => self.element_variable(data, ty, subscripts),
            };
            self.pass_data(element, ty, dummy, may_be_absent, convention)
        });
        let actuals = actuals.collect();
        self.callee(call, actuals)
    }

    fn elemental_function(&mut self, call: &Call, ty: Type) -> Value {
        let procedure = &self.program.procedures[call.interface];
        let (arguments, extents) = self.spread_arguments(call, true);
        let object = self.result_object(procedure);
        let size =
            self.program.element_size(object).map(|size| self.bytes(size)).unwrap_or_else(|| {
                self.scope(|this| {
                    let model = this.call_at(call, &arguments, None);
                    this.with_dummies(&model, |this| this.declared_size(object, None))
                        .unwrap_or_else(|| this.i64(0))
                })
            });
        let element = |this: &mut Self, subscripts: &[Value]| {
            let call = this.call_at(call, &arguments, Some(subscripts));
            this.call_for_value(&call)
        };
        if procedure.pure && register(ty).is_some() {
            self.elemental(size, &extents, element)
        } else {
            self.tabulate(ty, size, &extents, element)
        }
    }

    /// `mask` is that of an enclosing WHERE.
    pub fn subroutine_call(&mut self, call: &Call, mask: Option<Value>) {
        if !(self.program.procedures[call.interface].elemental
            && call.arguments.iter().any(is_array))
        {
            let call = self.prepare(call);
            self.emit_call(&call, &[], None);
            return;
        }
        let (arguments, extents) = self.spread_arguments(call, false);
        let mask = mask.map(|mask| self.stored_value(mask, crate::masked::MASK));
        self.each_element(Loop::default(), &extents, |this, subscripts| {
            let selected = this.is_selected(mask, subscripts);
            this.when(selected, |this| {
                this.scope(|this| {
                    let call = this.call_at(call, &arguments, Some(subscripts));
                    this.emit_call(&call, &[], None);
                });
            });
        });
    }

    /// Calls a subroutine on scalars in memory, in place of its written arguments.
    pub fn call_on_variables(&mut self, call: &Call, variables: &[Operand]) {
        let spread = |variable: &Operand| Spread::Array {
            data: variable.value,
            ty: variable.ty,
            may_be_absent: false,
            is_value: false,
        };
        let arguments: Vec<Spread> = variables.iter().map(spread).collect();
        let call = self.call_at(call, &arguments, Some(&[]));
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

    fn library_arguments(&mut self, call: &LibraryCall) -> Vec<Value> {
        let describe = |argument: &Option<Expr>| {
            let null = self.null();
            let Some(expr) = argument else { return null };
            let data = self.argument_data(expr);
            let present =
                if self.may_be_absent(expr) { self.exists(data) } else { self.bool(true) };
            let descriptor = self.describe(data, expr.ty);
            self.select(present, descriptor, null)
        };
        call.arguments.iter().map(describe).collect()
    }

    pub fn library_subroutine(&mut self, call: &LibraryCall) {
        let arguments = self.library_arguments(call);
        self.call(library::PROCEDURES[usize::from(call.row)].symbol(), &arguments);
    }

    pub fn library_function(&mut self, call: &LibraryCall, ty: Type) -> Value {
        let row = &library::PROCEDURES[usize::from(call.row)];
        let arguments = self.library_arguments(call);
        if let Some(result) = row.signature().result {
            let result = self.call_for(row.symbol(), &arguments, machine_type(result));
            return self.convert(result, carrier(ty));
        }
        let result = self.alloca(descriptor::size(0, false), descriptor::ALIGN);
        self.call(row.symbol(), &[&[result], &arguments[..]].concat());
        let string = self.value(Descriptor::Load(Stored::default()), &[result], ir::Type::View(0));
        let address = self.base(string);
        self.defer(Cleanup::Call("free".into(), address));
        string
    }
}
