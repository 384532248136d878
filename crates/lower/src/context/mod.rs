//! The state of lowering one function.

mod scope;
pub(crate) mod types;
pub(crate) mod unit;

pub use scope::{Cleanup, Destination};

use crate::context::unit::Unit;
use ferrotran_abi::target::Capabilities;
use ferrotran_abi::{Routine, ValueType};
use ferrotran_ir::{self as ir, Attributes, Build, Builder, Function, Symbol, Value};
use ferrotran_sema::program::{Image, Program, Run};
use ferrotran_source::{Diagnostic, Span};

/// Builds one function. Each part of the state is private to the module that defines its type.
pub struct Lowerer<'u, 'p> {
    pub unit: &'u mut Unit<'p>,
    pub program: &'p Program,
    pub builder: Builder,
    /// The statement being lowered.
    span: Span,
    statement_count: u32,
    cleanups: scope::Cleanups<'p>,
    pub bindings: crate::variable::Bindings,
    pub aliasing: crate::variable::Aliasing,
    pub branches: crate::stmt::Branches,
    pub procedure: crate::procedure::State<'u, 'p>,
    pub offload: crate::offload::State<'p>,
    pub openmp: crate::openmp::State,
    pub cuda: crate::cuda::State,
    pub images: crate::images::State,
    pub debug: crate::debug::State,
}

impl Build for Lowerer<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn function(&self) -> &Function {
        &self.builder.function
    }
}

impl<'u, 'p> Lowerer<'u, 'p> {
    /// Starts a function; also gives its parameters.
    pub fn new(
        unit: &'u mut Unit<'p>,
        attributes: Attributes,
        parameters: &[ir::Type],
        span: Span,
    ) -> (Self, Vec<Value>) {
        let mut function = Function::new(attributes, parameters);
        function.location = unit.location(span);
        let parameters = function.parameters(function.body).to_vec();
        let lowerer = Lowerer {
            program: unit.program,
            unit,
            builder: Builder::new(function),
            span,
            statement_count: 0,
            cleanups: Default::default(),
            bindings: Default::default(),
            aliasing: Default::default(),
            branches: Default::default(),
            procedure: Default::default(),
            offload: Default::default(),
            openmp: Default::default(),
            cuda: Default::default(),
            images: Default::default(),
            debug: Default::default(),
        };
        (lowerer, parameters)
    }

    pub fn finish(mut self, symbol: Symbol, results: &[Value]) {
        self.ret(results);
        self.unit.module.functions.insert(symbol, self.builder.function);
    }

    /// A routine of this file, which `body` defines when it is first wanted.
    pub fn helper(
        &mut self,
        name: String,
        parameters: &[ir::Type],
        body: impl FnOnce(&mut Lowerer<'_, 'p>, &[Value]) -> Option<Value>,
    ) -> Symbol {
        let symbol = Symbol::from(name);
        if !self.unit.module.functions.contains_key(&symbol) {
            // Stands in while the body is built, as a recursive type's routines call themselves.
            self.unit.module.functions.insert(symbol.clone(), Function::default());
            self.unit.module.debug.hidden.insert(symbol.clone());
            let (mut helper, arguments) =
                Lowerer::new(self.unit, Attributes::default(), parameters, self.span);
            let result = helper.scope(|helper| body(helper, &arguments));
            helper.builder.function.attributes.results = helper.function().types(result.as_slice());
            helper.finish(symbol.clone(), result.as_slice());
        }
        symbol
    }

    /// Calls a helper that computes a value and writes nothing.
    pub fn call_helper(
        &mut self,
        name: String,
        arguments: &[Value],
        result: ir::Type,
        body: impl FnOnce(&mut Lowerer<'_, 'p>, &[Value]) -> Value,
    ) -> Value {
        let parameters = self.function().types(arguments);
        let symbol =
            self.helper(name, &parameters, |helper, arguments| Some(body(helper, arguments)));
        let operands = [&[self.symbol(symbol)], arguments].concat();
        self.value(
            ir::Low::Call(ir::CallKind { pure: true, isolated: true, ..ir::CallKind::default() }),
            &operands,
            result,
        )
    }

    /// What the code being built can do. A compute region is built once, and must suit a GPU.
    pub fn capabilities(&self) -> &'static Capabilities {
        if self.is_in_compute_region() { &Capabilities::GPU } else { &Capabilities::HOST }
    }

    /// Runs `body` while a part of the state has this value, then puts the old value back.
    pub fn with<S, T>(
        &mut self,
        part: fn(&mut Self) -> &mut S,
        value: S,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(part(self), value);
        let result = body(self);
        *part(self) = outer;
        result
    }

    /// Starts a statement: the ops that follow have this place in the source.
    pub fn at(&mut self, span: Span) {
        if !span.is_unknown() {
            self.span = span;
            self.builder.location = self.unit.location(span);
            self.builder.location.mark_in_hand();
        }
        self.statement_count += 1;
        self.builder.location.statement = self.statement_count;
    }

    /// The statement being lowered.
    pub fn span(&self) -> Span {
        self.span
    }

    pub fn error(&mut self, message: impl Into<String>) {
        self.unit.diagnostics.push(Diagnostic::error(self.span, message));
    }

    pub fn static_image(&mut self, image: Image, align: u64) -> Value {
        if image.size() > Image::LARGEST_STORED {
            let size = image.size();
            let limit = Image::LARGEST_STORED;
            let message = format!(
                "this needs a constant of {size} bytes in the object file: the limit is {limit}"
            );
            self.error(message);
        }
        let symbol = self.unit.constant(image, align);
        self.symbol(symbol)
    }

    /// The address and length of read-only text, which a NUL follows.
    pub fn static_text(&mut self, text: &str) -> [Value; 2] {
        let image = Image(vec![Run::Bytes(text.as_bytes().to_vec()), Run::Zeros(1)]);
        [self.static_image(image, 1), self.bytes(text.len() as u64)]
    }

    /// The current `file:line`, for the runtime's messages.
    pub fn place(&mut self) -> Value {
        let place = self.unit.module.place(self.builder.location);
        self.static_text(&place)[0]
    }

    pub fn runtime(&mut self, routine: Routine, arguments: &[Value]) {
        self.call(routine.symbol(), arguments);
        if routine.signature().never_returns {
            self.unreachable();
        }
    }

    pub fn runtime_value(&mut self, routine: Routine, arguments: &[Value]) -> Value {
        let result = routine.signature().result.unwrap_or(ValueType::I32);
        self.call_for(routine.symbol(), arguments, crate::context::types::machine_type(result))
    }

    /// Ends the program with a run-time error.
    pub fn fatal(&mut self, message: &str) {
        let place = self.place();
        let [text, length] = self.static_text(message);
        self.runtime(Routine::Fatal, &[place, text, length]);
    }
}
