//! Actual arguments.

use crate::call::convention::{self, Actual, Mode};
use crate::context::Lowerer;
use crate::context::types::{is_string, register};
use crate::expr::designator::is_designator;
use crate::variable::descriptor::DescriptorRef;
use ferrotran_ir::{self as ir, Build, Value};
use ferrotran_sema::program::{
    Argument, Convention, Expr, ExprKind, Indirection, Intent, Length, PointerBounds, Shape, Type,
    Variable,
};

impl<'p> Lowerer<'_, 'p> {
    /// `dummy` is missing when the interface is implicit.
    pub fn argument(
        &mut self,
        argument: &Argument,
        dummy: Option<&'p Variable>,
        convention: Convention,
    ) -> Actual {
        match argument {
            Argument::Absent => self.absent_argument(dummy, convention),
            Argument::ByValue(expr) => self.evaluate(expr).into(),
            Argument::ByAddress(expr) => {
                Actual { length: None, ..self.given_argument(expr, None, convention) }
            }
            Argument::Given(expr) => self.given_argument(expr, dummy, convention),
        }
    }

    fn absent_argument(&mut self, dummy: Option<&Variable>, convention: Convention) -> Actual {
        let Some(dummy) = dummy else { return self.null().into() };
        let mode = convention::mode(self.program, dummy, convention);
        let present =
            convention::has_presence_flag(dummy, &mode).then(|| self.int(ir::Type::I8, 0));
        let values = match mode {
            Mode::Registers(pieces) => {
                pieces.into_iter().map(|piece| self.number(piece, 0.0)).collect()
            }
            _ => vec![self.null()],
        };
        Actual {
            values,
            present,
            length: convention::hidden_length(self.program, &dummy.object, convention)
                .map(|_| self.i64(0)),
        }
    }

    /// The expression may stand for an absent argument when it is passed to an optional dummy.
    pub fn may_be_absent(&self, expr: &Expr) -> bool {
        self.is_optional(expr)
            || matches!(expr.kind, ExprKind::Null)
            || self.indirection_of(expr) != Indirection::Direct
    }

    pub fn is_optional(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Variable(id) if convention::passing(&self.program.variables[id]).optional)
    }

    /// The storage of an argument; its address is null if it is absent, unallocated or disassociated.
    pub fn argument_data(&mut self, expr: &Expr) -> Value {
        if let ExprKind::Variable(id) = expr.kind
            && convention::passing(&self.program.variables[id]).optional
            && let Some(mut descriptor) = self.variable_descriptor(id)
        {
            let present = self.is_present(id);
            let empty = self.empty_descriptor(descriptor.object);
            descriptor.address = self.select(present, descriptor.address, empty);
            return self.data_of(&descriptor);
        }
        match expr.kind {
            ExprKind::Null => self.evaluate(expr),
            _ => self.in_own_memory(expr),
        }
    }

    fn given_argument(
        &mut self,
        expr: &Expr,
        dummy: Option<&'p Variable>,
        convention: Convention,
    ) -> Actual {
        let mode =
            dummy.map_or(Mode::Address, |dummy| convention::mode(self.program, dummy, convention));
        let passing = dummy.map(convention::passing).unwrap_or_default();
        match (dummy, &mode) {
            (Some(dummy), Mode::AllocatableOrPointer) => {
                return self.allocatable_or_pointer_argument(expr, dummy, convention);
            }
            (Some(dummy), Mode::Registers(_))
                if !passing.optional && register(dummy.object.ty).is_some() =>
            {
                return self.evaluate(expr).into();
            }
            _ if matches!(expr.ty, Type::Procedure(_)) => {
                return self.procedure_argument(expr, dummy, convention);
            }
            _ => {}
        }
        let data = self.argument_data(expr);
        let data = dummy.map_or(data, |dummy| self.input_argument(expr, dummy, data));
        // With no interface, an absent argument may be going to an optional dummy.
        if !passing.optional && (dummy.is_some() || !self.is_optional(expr)) {
            self.check_exists(expr, data);
        }
        let (mut data, ty) = self.as_dummy_sees(data, expr.ty, dummy);
        let may_be_absent = self.may_be_absent(expr) && dummy.is_none_or(|_| passing.optional);
        let needs_dense = mode != Mode::Descriptor
            || dummy.is_some_and(|dummy| {
                dummy.object.contiguous || matches!(dummy.object.shape, Shape::Explicit(_))
            });
        let is_assumed_size =
            self.object_of(expr).is_some_and(|object| object.shape.is_assumed_size());
        let is_narrowed = self.rank(data) > 0
            && !is_assumed_size
            && expr.ty.is_polymorphic()
            && !ty.is_polymorphic();
        let may_have_gaps =
            (is_designator(expr) || self.is_variable(expr)) && !self.is_simply_contiguous(expr);
        if needs_dense && (may_have_gaps || is_narrowed) {
            let copy_in =
                passing.intent != Intent::Out || ty.category().is_none() || mode == Mode::Address;
            let copy_out = passing.intent != Intent::In && self.is_variable(expr);
            let is_for_kernels = self.is_out_of_reach(expr)
                || self.cuda.is_launching
                || dummy.is_some_and(|dummy| dummy.object.memory.is_on_device());
            data = match is_for_kernels {
                true => self.pack_on_device(data, copy_out),
                false => self.pack_argument(data, copy_in, copy_out),
            };
        }
        let actual = self.pass_data(data, ty, dummy, may_be_absent, convention);
        if let Some(descriptor) = self.assumed_rank(expr) {
            self.narrow_descriptor(actual.values[0], &descriptor);
        }
        actual
    }

    /// The data and its type as the dummy takes them: they are polymorphic only if the dummy is.
    fn as_dummy_sees(&mut self, data: Value, ty: Type, dummy: Option<&Variable>) -> (Value, Type) {
        let seen = dummy.map_or(ty.declared(), |dummy| dummy.object.ty);
        if seen == Type::Assumed || seen.is_polymorphic() == ty.is_polymorphic() {
            return (data, ty);
        }
        (self.retyped(data, ty, seen), seen)
    }

    /// Passes data in memory, which is dense if the dummy needs that.
    pub fn pass_data(
        &mut self,
        data: Value,
        ty: Type,
        dummy: Option<&Variable>,
        may_be_absent: bool,
        convention: Convention,
    ) -> Actual {
        let (mut data, ty) = self.as_dummy_sees(data, ty, dummy);
        let mode =
            dummy.map_or(Mode::Address, |dummy| convention::mode(self.program, dummy, convention));
        let present = if may_be_absent { self.exists(data) } else { self.bool(true) };
        let has_length = match dummy {
            Some(dummy) => {
                convention::hidden_length(self.program, &dummy.object, convention).is_some()
            }
            None => is_string(ty),
        };
        let length = has_length
            .then(|| if is_string(ty) { self.length_of(data, ty) } else { self.size_of(ty) });
        if let Mode::Registers(pieces) = &mode {
            let flag = dummy
                .filter(|dummy| convention::has_presence_flag(dummy, &mode))
                .map(|_| self.convert_unsigned(present, ir::Type::I8));
            return Actual {
                values: self.load_pieces(data, ty, pieces, present),
                present: flag,
                length,
            };
        }
        if dummy.is_some_and(|dummy| convention::passing(dummy).value) {
            data = self.copy_if(present, data, ty);
        }
        let address = if mode == Mode::Descriptor {
            if ty.is_polymorphic()
                && dummy.is_some_and(|dummy| matches!(dummy.object.shape, Shape::Explicit(_)))
            {
                let base = self.base(data);
                let size = self.element_size(data);
                data = self.view(base, size, &[]);
            } else if convention == Convention::C && self.rank(data) > 0 {
                let zeros = vec![self.i64(0); self.rank(data)];
                data = self.rebound(data, &zeros);
            }
            self.describe(data, ty)
        } else {
            self.address_of(data)
        };
        let null = self.null();
        Actual { values: vec![self.select(present, address, null)], present: None, length }
    }

    /// A copy of the data for a VALUE dummy that travels by address.
    fn copy_if(&mut self, present: Value, data: Value, ty: Type) -> Value {
        let size = self.size_of_element(data, ty);
        let extents = self.extents(data);
        let zero = self.i64(0);
        let extents: Vec<Value> =
            extents.into_iter().map(|extent| self.select(present, extent, zero)).collect();
        let copy = self.temporary_array(ty, size, &extents);
        self.choose(present, |this, present| {
            if present {
                let value = this.read(data, ty);
                this.initialise_with(copy, value, ty);
            } else {
                this.initialise(copy, ty);
            }
            Vec::new()
        });
        copy
    }

    fn load_pieces(
        &mut self,
        data: Value,
        ty: Type,
        pieces: &[ir::Type],
        present: Value,
    ) -> Vec<Value> {
        self.choose(present, |this, present| {
            if !present {
                return pieces.iter().map(|&piece| this.number(piece, 0.0)).collect();
            }
            let mut address = this.address_of(data);
            if let Type::Derived(_) = ty {
                // The last piece may reach past the structure's end.
                let padded = this.alloca(
                    pieces.iter().map(|it| it.size().max(8)).sum(),
                    pieces[0].align().max(8),
                );
                let size = this.size_of(ty);
                this.copy_bytes(padded, address, size);
                address = padded;
            }
            this.load_adjacent(address, pieces)
        })
    }

    fn allocatable_or_pointer_argument(
        &mut self,
        expr: &Expr,
        dummy: &'p Variable,
        convention: Convention,
    ) -> Actual {
        let object = &dummy.object;
        let may_change = convention::passing(dummy).intent != Intent::In;
        let passed_as_it_is = self.indirection_of(expr) == object.indirection
            && expr.ty.is_polymorphic() == object.ty.is_polymorphic();
        let descriptor =
            passed_as_it_is.then(|| self.descriptor_of(expr)).flatten().unwrap_or_else(|| {
                // NULL(), or a target for an INTENT(IN) pointer.
                let (address, target) = match expr.kind {
                    ExprKind::Variable(_) if self.is_optional(expr) => {
                        (self.empty_descriptor(object), Some(self.argument_data(expr)))
                    }
                    _ => (
                        self.empty_descriptor(object),
                        self.pointer_target(&PointerBounds::OfTarget, expr),
                    ),
                };
                let target = target.map(|target| self.retyped(target, expr.ty, object.ty));
                let size = target.map(|target| self.size_of_element(target, object.ty));
                let descriptor = self.descriptor_at(address, object, size, 0);
                self.point(&descriptor, target);
                match self.assumed_rank(expr) {
                    Some(model) => self.narrow_descriptor(address, &model),
                    None if matches!(object.shape, Shape::AssumedRank) => {
                        let rank = self.i64(expr.rank.into());
                        self.set_rank(address, rank);
                    }
                    None => {}
                }
                let ExprKind::Variable(id) = expr.kind else { return descriptor };
                let mut descriptor = descriptor;
                let present = self.is_present(id);
                let null = self.null();
                descriptor.address = self.select(present, address, null);
                descriptor
            });
        // C needs a whole descriptor even for a scalar. A Fortran callee reads only its first word,
        // the address, so the same descriptor serves both.
        let is_for_c = convention == Convention::C && !matches!(object.ty, Type::Procedure(_));
        let is_described = is_for_c || matches!(object.shape, Shape::AssumedRank);
        let is_released = is_for_c
            && object.indirection == Indirection::Allocatable
            && convention::passing(dummy).intent == Intent::Out;
        let describe = |this: &mut Self, descriptor: &DescriptorRef| {
            if is_released {
                this.deallocate_if_allocated(descriptor);
            }
            this.whole_descriptor(descriptor, may_change)
        };
        let address = match is_described {
            true if self.is_optional(expr) => {
                let present = self.is_nonzero(descriptor.address);
                let stand_in = self.empty_descriptor(descriptor.object);
                let mut descriptor = descriptor;
                descriptor.address = self.select(present, descriptor.address, stand_in);
                let described = describe(self, &descriptor);
                let null = self.null();
                self.select(present, described, null)
            }
            true => describe(self, &descriptor),
            false => descriptor.address,
        };
        let length = convention::hidden_length(self.program, object, convention).map(|_| {
            let size = descriptor.size.unwrap_or_else(|| self.i64(0));
            let unit = self.size_of(object.ty);
            self.div(size, unit)
        });
        Actual { length, ..address.into() }
    }

    fn procedure_argument(
        &mut self,
        expr: &Expr,
        dummy: Option<&Variable>,
        convention: Convention,
    ) -> Actual {
        let code = self.argument_data(expr);
        let program = self.program;
        let result = match expr.ty {
            Type::Procedure(interface) => {
                program.procedures[interface].result.map(|result| &program.variables[result].object)
            }
            _ => None,
        };
        let has_length = match dummy {
            Some(dummy) => convention::hidden_length(program, &dummy.object, convention).is_some(),
            None => result.is_some_and(|result| is_string(result.ty)),
        };
        let length = has_length.then(|| match result.and_then(|result| result.length.as_ref()) {
            Some(&Length::Constant(length)) => self.bytes(length),
            _ if self.ty(code) != ir::Type::Ptr => self.element_size(code),
            _ => self.i64(0),
        });
        Actual { length, ..self.address_of(code).into() }
    }
}
