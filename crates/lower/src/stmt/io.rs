//! Input and output statements, as the calls that the ABI lays down.

use crate::call::convention::dummies;
use crate::context::types::{is_string, type_code};
use crate::context::{Destination, Lowerer};
use ferrotran_abi::Routine;
use ferrotran_abi::io::{NO_PARENT, Operand, Specifier, Statement, handled, status};
use ferrotran_ir::{self as ir, Build, Loop, Predicate, Value};
use ferrotran_sema::program::{
    Convention, DefinedIo, Expr, ExprKind, Indirection, Io, ListItem, Namelist, Type, Variable,
};

/// A statement in progress.
#[derive(Clone, Copy)]
struct Transfer<'s> {
    defined: &'s [DefinedIo],
    context: Value,
    reads: bool,
    /// Where to go when an item fails, if the program goes on after that.
    failure: Option<Destination>,
}

impl<'p> Lowerer<'_, 'p> {
    pub fn io_statement(&mut self, io: &Io) {
        let has_iostat = io.specifiers.iter().any(|(specifier, _)| *specifier == Specifier::Iostat);
        let branches = [
            (io.on_error, handled::ERR, status::ERROR),
            (io.on_end, handled::END, status::END),
            (io.on_end_of_record, handled::EOR, status::EOR),
        ];
        let mask = branches
            .iter()
            .filter(|(label, ..)| label.is_some())
            .fold(if has_iostat { handled::IOSTAT } else { 0 }, |mask, (_, bit, _)| mask | bit);
        let outcome = self.scope(|this| {
            // Specifiers come first, as a function that they call may use the same unit.
            let settings: Vec<(Routine, Vec<Value>)> = io
                .specifiers
                .iter()
                .map(|(specifier, value)| this.setting(io.statement, *specifier, value))
                .collect();
            let widths = if this.unit.options.default_widths { handled::MISSING_WIDTH } else { 0 };
            let arguments = [this.i32(io.statement as i32), this.place(), this.i32(mask | widths)];
            let context = this.runtime_value(Routine::IoBegin, &arguments);
            for (routine, arguments) in settings {
                this.runtime(routine, &[&[context], &arguments[..]].concat());
            }
            if let Some(namelist) = &io.namelist {
                this.describe_namelist(context, namelist, &io.defined);
            }
            let failure = (mask != 0 && !io.items.is_empty()).then(|| this.new_destination(&[]));
            let transfer = Transfer {
                defined: &io.defined,
                context,
                reads: io.statement == Statement::Read,
                failure,
            };
            this.transfer_step(transfer, Routine::IoStart, &[]);
            this.transfer_items(transfer, &io.items);
            if let Some(failure) = failure {
                this.enter(failure.block);
            }
            this.runtime_value(Routine::IoEnd, &[context])
        });
        for (label, _, code) in branches {
            let Some(label) = label else { continue };
            let happened = self.compare_with(Predicate::Equal, outcome, code.into());
            self.go_to_label_if(happened, label);
        }
    }

    fn setting(
        &mut self,
        statement: Statement,
        specifier: Specifier,
        value: &Expr,
    ) -> (Routine, Vec<Value>) {
        let code = self.i32(specifier as i32);
        match specifier.operand(statement) {
            Some(Operand::IntegerValue) => {
                (Routine::IoSetInteger, vec![code, self.index_value(value)])
            }
            Some(Operand::StringValue) if is_string(value.ty) && value.rank == 0 => {
                let text = self.evaluate_text(value);
                (Routine::IoSetString, vec![code, text.address, text.length])
            }
            _ if specifier == Specifier::Format
                && let Some(text) = self.text_from_element(value) =>
            {
                (Routine::IoSetString, [&[code], &text[..]].concat())
            }
            _ if (specifier == Specifier::Iomsg
                || (statement, specifier) == (Statement::Write, Specifier::InternalUnit))
                && let Some(descriptor) = self.describe_fitted(value) =>
            {
                (Routine::IoSetVariable, vec![code, descriptor])
            }
            _ => {
                let data = self.in_memory(value);
                (Routine::IoSetVariable, vec![code, self.describe(data, value.ty)])
            }
        }
    }

    /// Hollerith text that starts at an element of a numeric array runs on to the array's end.
    fn text_from_element(&mut self, element: &Expr) -> Option<[Value; 2]> {
        let ExprKind::Subscript { base, .. } = &element.kind else { return None };
        let count = self.program.constant_size(base).filter(|_| element.rank == 0)?;
        let array = self.variable(base);
        let start = self.variable(element);
        let [first, here] =
            [self.base(array), start].map(|address| self.bitcast(address, ir::Type::I64));
        let end = self.plus(first, (count * self.program.size_of(element.ty)) as i64);
        Some([start, self.sub(end, here)])
    }

    fn transfer_step(&mut self, transfer: Transfer, routine: Routine, arguments: &[Value]) {
        let code = self.runtime_value(routine, &[&[transfer.context], arguments].concat());
        if let Some(failure) = transfer.failure {
            let failed = self.is_nonzero(code);
            self.go_to_if(failed, failure);
        }
    }

    fn transfer_items(&mut self, transfer: Transfer, items: &[ListItem]) {
        for item in items {
            self.scope(|this| match item {
                ListItem::ImpliedDo(control, inner) => {
                    this.counted_loop(control, Loop::default(), |this| {
                        this.transfer_items(transfer, inner)
                    })
                }
                ListItem::Value(expr) => {
                    let data =
                        if transfer.reads { this.variable(expr) } else { this.in_memory(expr) };
                    this.check_exists(expr, data);
                    this.transfer_data(transfer, data, expr.ty);
                }
            });
        }
    }

    fn transfer_data(&mut self, transfer: Transfer, data: Value, ty: Type) {
        let defined = transfer.defined.iter().find(|defined| defined.ty == ty);
        match (self.ty(data), ty) {
            (ir::Type::Value(1..), _)
            | (ir::Type::View(1..), Type::Derived(_) | Type::Class(_)) => {
                let extents = self.extents(data);
                self.each_element(Loop::default(), &extents, |this, subscripts| {
                    let element = this.element_variable(data, ty, subscripts);
                    this.transfer_data(transfer, element, ty);
                });
            }
            _ if let Some(defined) = defined => self.transfer_by_procedure(transfer, data, defined),
            (_, Type::Derived(_)) => self.each_component(data, ty, |this, _, data, ty| {
                this.transfer_data(transfer, data, ty)
            }),
            (ir::Type::View(1..), _) => {
                let descriptor = self.describe(data, ty);
                self.transfer_step(transfer, Routine::IoArray, &[descriptor]);
            }
            _ => {
                let arguments = [
                    self.address_of(data),
                    self.i32(type_code(ty).into()),
                    self.size_of_element(data, ty),
                ];
                self.transfer_step(transfer, Routine::IoScalar, &arguments);
            }
        }
    }

    /// The code of a procedure for defined I/O, and the dummy that takes the item.
    fn io_procedure(&mut self, data: Value, defined: &DefinedIo) -> (Value, Option<&'p Variable>) {
        let program = self.program;
        let procedure = &self.program.procedures[defined.procedure];
        let code = match defined.slot {
            Some(slot) => {
                let record = self.dynamic_type(data);
                self.bound_code(record, slot)
            }
            None => self.procedure_address(defined.procedure),
        };
        let dummy = dummies(procedure).next();
        (code, dummy.map(|id| &program.variables[id]))
    }

    fn transfer_by_procedure(&mut self, transfer: Transfer, data: Value, defined: &DefinedIo) {
        let (code, dummy) = self.io_procedure(data, defined);
        let item = self.pass_data(data, defined.ty, dummy, false, Convention::Fortran);
        self.transfer_step(transfer, Routine::IoDefined, &[code, item.values[0]]);
    }

    fn each_component(
        &mut self,
        address: Value,
        ty: Type,
        mut visit: impl FnMut(&mut Self, &str, Value, Type),
    ) {
        for (component, index) in self.components(ty).iter().zip(0..) {
            if component.is_length {
                continue;
            } else if component.object.indirection != Indirection::Direct
                && !component.object.automatic
            {
                let name = &component.name;
                let why = format!("its component `{name}` is allocatable or a pointer");
                return self
                    .error(format!("a structure cannot be read or written whole, as {why}"));
            }
            let data = self.select_component(address, ty, index);
            visit(self, &component.name, data, component.object.ty);
        }
    }

    fn describe_namelist(&mut self, context: Value, namelist: &Namelist, defined: &[DefinedIo]) {
        let specifier = self.i32(Specifier::Namelist as i32);
        let [name, length] = self.static_text(&namelist.name);
        self.runtime(Routine::IoSetString, &[context, specifier, name, length]);
        for (name, id) in &namelist.variables {
            let data = self.whole_variable(*id);
            let parent = self.i32(NO_PARENT);
            self.describe_namelist_object(
                (context, defined),
                parent,
                name,
                data,
                self.program.variables[*id].object.ty,
            );
        }
    }

    fn describe_namelist_object(
        &mut self,
        (context, defined): (Value, &[DefinedIo]),
        parent: Value,
        name: &str,
        data: Value,
        ty: Type,
    ) {
        let [name, length] = self.static_text(name);
        // A value of an enum type is its integer, and has no components.
        let derived = ty.derived().map(|id| &self.program.derived_types[id]);
        let ty = derived
            .filter(|it| it.enumeration.is_some())
            .map_or(ty, |it| it.components[0].object.ty);
        let descriptor = self.describe(data, ty);
        let handle = self
            .runtime_value(Routine::IoNamelistObject, &[context, parent, name, length, descriptor]);
        if let Some(defined) = defined.iter().find(|defined| defined.ty == ty) {
            let (code, dummy) = self.io_procedure(data, defined);
            let record = match dummy.map(|dummy| dummy.object.ty) {
                Some(class @ Type::Class(_)) => {
                    let typed = self.retyped(data, ty, class);
                    self.dynamic_type(typed)
                }
                _ => self.null(),
            };
            return self.runtime(Routine::IoNamelistDefined, &[context, code, record]);
        }
        let first = self.address_of(data);
        let mut is_parent =
            ty.derived().is_some_and(|id| self.program.derived_types[id].parent.is_some());
        self.each_component(first, ty, |this, name, data, ty| {
            // The runtime knows the parent component, which comes first, by this mark.
            let mark = if is_parent { "+" } else { "" };
            is_parent = false;
            this.describe_namelist_object(
                (context, defined),
                handle,
                &format!("{mark}{name}"),
                data,
                ty,
            )
        });
    }
}
