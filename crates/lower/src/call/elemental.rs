//! Calls of elemental procedures on arrays, one element at a time.

use crate::call::Prepared;
use crate::call::convention::{self, Actual};
use crate::context::Lowerer;
use crate::context::types::register;
use crate::expr::array::Operand;
use ferrotran_ir::{self as ir, Build, Loop, Value};
use ferrotran_sema::program::{Argument, Call, Expr, Type};

/// An argument of an elemental call.
enum ElementalArgument {
    /// The same for every element.
    Whole(Actual),
    /// An array, or a scalar that goes with each element.
    Data { data: Value, ty: Type, may_be_absent: bool, is_value: bool },
}

impl<'p> Lowerer<'_, 'p> {
    /// The procedure is elemental, and is given an array.
    pub fn is_on_arrays(&self, call: &Call) -> bool {
        let is_array =
            |argument: &Argument| matches!(argument, Argument::Given(Expr { rank: 1.., .. }));
        self.program.procedures[call.interface].elemental && call.arguments.iter().any(is_array)
    }

    /// Evaluates the arguments of an elemental call; also gives the extents of the arrays.
    fn elemental_arguments(
        &mut self,
        call: &Call,
        is_function: bool,
    ) -> (Vec<ElementalArgument>, Vec<Value>) {
        let convention = self.program.procedures[call.interface].convention;
        let mut arguments = Vec::new();
        let mut present = Vec::new();
        let mut optional = Vec::new();
        for (argument, dummy) in call.arguments.iter().zip(self.dummy_variables(call)) {
            let Argument::Given(expr) = argument else {
                arguments
                    .push(ElementalArgument::Whole(self.argument(argument, dummy, convention)));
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
                optional.push(data)
            } else {
                present.push(data)
            }
            arguments.push(ElementalArgument::Data { data, ty: expr.ty, may_be_absent, is_value });
        }
        self.check_operands(&present);
        let extents = self.common_extents(present);
        (arguments, if extents.is_empty() { self.common_extents(optional) } else { extents })
    }

    /// The call on one element; without subscripts, on stand-ins that have only their lengths.
    fn call_at(
        &mut self,
        call: &Call,
        arguments: &[ElementalArgument],
        subscripts: Option<&[Value]>,
    ) -> Prepared<'p> {
        let convention = self.program.procedures[call.interface].convention;
        let actuals = arguments.iter().zip(self.dummy_variables(call)).map(|(argument, dummy)| {
            let (data, ty, may_be_absent, is_value) = match argument {
                ElementalArgument::Whole(actual) => return actual.clone(),
                &ElementalArgument::Data { data, ty, may_be_absent, is_value } => {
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
                    let present = self.exists(data);
                    let address = self.element(data, subscripts);
                    let null = self.null();
                    let address = self.select(present, address, null);
                    let size = self.element_size(data);
                    self.laid_out(address, ty, size, &[], &[])
                }
                Some(subscripts) => self.element_variable(data, ty, subscripts),
            };
            self.pass_data(element, ty, dummy, may_be_absent, convention)
        });
        let actuals = actuals.collect();
        self.callee(call, actuals)
    }

    pub fn elemental_function(&mut self, call: &Call, ty: Type) -> Value {
        let procedure = &self.program.procedures[call.interface];
        let (arguments, extents) = self.elemental_arguments(call, true);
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

    pub fn elemental_subroutine(&mut self, call: &Call, mask: Option<Value>) {
        let (arguments, extents) = self.elemental_arguments(call, false);
        let mask = mask.map(|mask| self.stored_value(mask, crate::stmt::masked::MASK));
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
        let argument_of = |variable: &Operand| ElementalArgument::Data {
            data: variable.value,
            ty: variable.ty,
            may_be_absent: false,
            is_value: false,
        };
        let arguments: Vec<ElementalArgument> = variables.iter().map(argument_of).collect();
        let call = self.call_at(call, &arguments, Some(&[]));
        self.emit_call(&call, &[], None);
    }
}
