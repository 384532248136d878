//! The state of lowering one function, and the scopes that own its temporaries.

pub(crate) mod types;
pub(crate) mod unit;

use crate::context::unit::Unit;
use crate::procedure::frame::Frame;
use crate::stmt::alias::Home;
use crate::variable::Binding;
use crate::variable::descriptor::Holder;
use ferrotran_abi::{Routine, ValueType};
use ferrotran_ir::{self as ir, Array, Attributes, Block, Build, Builder, Function, Symbol, Value};
use ferrotran_sema::program::{AreaId, ConstructId, Image, Label, Program, Run, Type, VariableId};
use ferrotran_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Lowerer<'u, 'p> {
    pub unit: &'u mut Unit<'p>,
    pub program: &'p Program,
    pub builder: Builder,
    /// The statement being lowered.
    pub span: Span,
    statement_count: u32,
    pub bindings: FxHashMap<VariableId, Binding>,
    /// What `bind` has replaced, for `rebinding` to put back.
    pub shadowed: Vec<(VariableId, Option<Binding>)>,
    /// Whether each optional allocatable or pointer is present.
    pub presence_of_holders: FxHashMap<VariableId, Value>,
    pub stack_areas: FxHashMap<AreaId, Value>,
    /// The variables that internal procedures reach.
    pub host_associated: FxHashSet<VariableId>,
    /// For each associate name of a variable.
    pub selector_homes: FxHashMap<VariableId, Home>,
    pub selector_paths: FxHashMap<VariableId, crate::offload::Path>,
    pub frame: Option<(&'u Frame<'p>, Value)>,
    cleanups: Vec<Cleanup<'p>>,
    pub labels: FxHashMap<Label, Landing>,
    pub exits: FxHashMap<ConstructId, Landing>,
    pub cycles: FxHashMap<ConstructId, Landing>,
    /// Takes the number of an alternate return.
    pub return_to: Option<Landing>,
    pub offload: crate::offload::State<'p>,
    /// What is known of the iterations of a DO loop that has no directive.
    pub loop_order: ir::Order,
    /// Dummies are being bound for a caller's sake, so they are not variables of this function.
    pub in_caller: bool,
    /// `<` and its kin raise the invalid flag for a NaN.
    pub signals_unordered: bool,
    pub openmp: crate::openmp::State,
    pub debug: crate::debug::State,
    /// The type record that each element size of polymorphic data stands for.
    pub dynamic_types: FxHashMap<Value, Value>,
}

/// A block to branch to, and how many cleanups are pending there.
#[derive(Clone, Copy)]
pub struct Landing {
    pub block: Block,
    depth: usize,
}

#[derive(Clone)]
pub enum Cleanup<'p> {
    /// Of a temporary.
    Release(Value),
    /// Frees what the elements of an object own.
    Destroy(Value, Type),
    /// The same for an object of the user's, with its FINAL procedures.
    Finalise(Value, Type),
    /// Of an allocatable, if it is allocated.
    Deallocate(Holder<'p>),
    /// Of an actual argument that was packed, if `packed` holds at run time.
    Unpack { packed: Value, copy: Value, original: Option<Value> },
    /// A routine of one argument.
    Call(Symbol, Value),
    /// An op with no results or regions.
    Op(ir::OpKind, Vec<Value>),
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
            bindings: FxHashMap::default(),
            shadowed: Vec::new(),
            presence_of_holders: FxHashMap::default(),
            stack_areas: FxHashMap::default(),
            host_associated: FxHashSet::default(),
            selector_homes: FxHashMap::default(),
            selector_paths: FxHashMap::default(),
            frame: None,
            cleanups: Vec::new(),
            labels: FxHashMap::default(),
            exits: FxHashMap::default(),
            cycles: FxHashMap::default(),
            return_to: None,
            offload: Default::default(),
            loop_order: ir::Order::Sequential,
            in_caller: false,
            signals_unordered: false,
            openmp: Default::default(),
            debug: Default::default(),
            dynamic_types: FxHashMap::default(),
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

    /// Within a compute construct.
    pub fn on_device(&self) -> bool {
        self.offload.is_in_region()
    }

    pub fn at(&mut self, span: Span) {
        if !span.is_unknown() {
            self.span = span;
            self.builder.location = self.unit.location(span);
            self.builder.location.mark_in_hand();
        }
        self.statement_count += 1;
        self.builder.location.statement = self.statement_count;
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.unit
            .diagnostics
            .push(Diagnostic::error(if span.is_unknown() { self.span } else { span }, message));
    }

    pub fn bind(&mut self, variable: VariableId, binding: Binding) {
        let old = self.bindings.insert(variable, binding);
        if let (None, Binding::Indirect { address, .. }) = (old, binding)
            && crate::call::convention::passing(&self.program.variables[variable]).optional
        {
            let is_present = self.exists(address);
            self.presence_of_holders.insert(variable, is_present);
        }
        self.shadowed.push((variable, old));
    }

    /// Undoes the bindings that `body` makes.
    pub fn rebinding<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.shadowed.len();
        let result = body(self);
        for (variable, old) in self.shadowed.drain(depth..).rev() {
            match old {
                Some(binding) => self.bindings.insert(variable, binding),
                None => self.bindings.remove(&variable),
            };
        }
        result
    }

    /// Ends the bindings and temporaries that `body` makes.
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.cleanups.len();
        let result = self.rebinding(body);
        self.run_cleanups(depth);
        self.cleanups.truncate(depth);
        result
    }

    pub fn defer(&mut self, cleanup: Cleanup<'p>) {
        self.cleanups.push(cleanup);
    }

    /// Takes over the cleanups that `body` defers, for a task to run.
    pub fn deferred_by(&mut self, body: impl FnOnce(&mut Self)) -> Vec<Cleanup<'p>> {
        let depth = self.cleanups.len();
        body(self);
        self.cleanups.split_off(depth)
    }

    fn run_cleanups(&mut self, depth: usize) {
        for position in (depth..self.cleanups.len()).rev() {
            match self.cleanups[position].clone() {
                Cleanup::Release(address) => drop(self.op(Array::Release, &[address], &[])),
                Cleanup::Destroy(object, ty) => self.destroy(object, ty),
                Cleanup::Finalise(object, ty) => self.finalise(object, ty),
                Cleanup::Deallocate(holder) => self.deallocate_if_allocated(&holder),
                Cleanup::Unpack { packed, copy, original } => {
                    self.unpack_argument(packed, copy, original)
                }
                Cleanup::Call(routine, argument) => self.call(routine, &[argument]),
                Cleanup::Op(kind, operands) => drop(self.op(kind, &operands, &[])),
            }
        }
    }

    /// A new block in the current region and scope.
    pub fn landing(&mut self, parameters: &[ir::Type]) -> Landing {
        Landing { block: self.new_block(parameters), depth: self.cleanups.len() }
    }

    /// Leaves every scope on the way to the landing.
    pub fn go_to(&mut self, landing: Landing, arguments: &[Value]) {
        self.run_cleanups(landing.depth);
        self.jump(landing.block, arguments);
        self.go_on_unreached();
    }

    pub fn go_to_if(&mut self, condition: Value, landing: Landing) {
        let (target, next) = (self.way_to(landing), self.new_block(&[]));
        self.branch(condition, target, next);
        self.switch_to(next);
    }

    /// A block from which the landing is reached, with the cleanups run.
    pub fn way_to(&mut self, landing: Landing) -> Block {
        if landing.depth == self.cleanups.len() {
            return landing.block;
        }
        let (here, way) = (self.current_block(), self.new_block(&[]));
        self.switch_to(way);
        self.run_cleanups(landing.depth);
        self.jump(landing.block, &[]);
        self.switch_to(here);
        way
    }

    /// Falls into a block.
    pub fn enter(&mut self, block: Block) {
        self.jump(block, &[]);
        self.switch_to(block);
    }

    /// Storage that lasts to the end of the scope.
    pub fn temporary(&mut self, bytes: Value) -> Value {
        let address = self.value(Array::Temporary, &[bytes], ir::Type::Ptr);
        self.defer(Cleanup::Release(address));
        address
    }

    pub fn static_image(&mut self, image: Image, align: u64) -> Value {
        if image.size() > Image::LARGEST_STORED {
            let (size, limit) = (image.size(), Image::LARGEST_STORED);
            let message = format!(
                "this needs a constant of {size} bytes in the object file: the limit is {limit}"
            );
            self.error(self.span, message);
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
        let (place, [text, length]) = (self.place(), self.static_text(message));
        self.runtime(Routine::Fatal, &[place, text, length]);
    }
}
