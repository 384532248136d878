//! Calls of the runtime's library, which takes each argument as a descriptor.

use crate::context::types::{carrier, machine_type};
use crate::context::{Cleanup, Lowerer};
use ferrotran_abi::{descriptor, library};
use ferrotran_ir::{self as ir, Build, Descriptor, Stored, Value};
use ferrotran_sema::program::{Expr, LibraryCall, Type};

impl Lowerer<'_, '_> {
    fn library_arguments(&mut self, call: &LibraryCall) -> Vec<Value> {
        let row = &library::PROCEDURES[usize::from(call.row)];
        let describe = |(argument, dummy): (&Option<Expr>, &library::Argument)| {
            let null = self.null();
            let Some(expr) = argument else { return null };
            if row.standard
                && dummy.intent != library::Intent::In
                && let Some(descriptor) = self.describe_fitted(expr)
            {
                return descriptor;
            }
            let data = self.argument_data(expr);
            let present =
                if self.may_be_absent(expr) { self.exists(data) } else { self.bool(true) };
            let descriptor = self.describe(data, expr.ty);
            self.select(present, descriptor, null)
        };
        call.arguments.iter().zip(row.arguments).map(describe).collect()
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
