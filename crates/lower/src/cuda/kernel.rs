//! Kernels and their launches.
//!
//! A kernel becomes two functions. One is the code of a thread. The other has the kernel's name, takes
//! its arguments as any procedure does, and launches the first on the grid that its caller has
//! configured. What an argument's address leads to on the host, such as a descriptor, is *carried*:
//! it follows the other arguments, word by word.

use crate::call::convention::{self, Actual, Mode, Returned};
use crate::context::Lowerer;
use crate::context::unit::Unit;
use ferrotran_abi::cuda::{Configuration, CudaRoutine};
use ferrotran_abi::descriptor;
use ferrotran_abi::offload::{DEFAULT_DEVICE, OffloadRoutine, queue};
use ferrotran_ir::{self as ir, Attributes, Binary, Build, Linkage, Offload, Symbol, Value};
use ferrotran_sema::program::{
    Expr, Launch, Node, Procedure, Program, Stmt, Stream, Type, VariableId,
};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

const WORD: u64 = 8;

/// What is carried for one dummy.
struct Carried {
    dummy: VariableId,
    bytes: u64,
    /// It is a descriptor, and so starts with an address.
    is_descriptor: bool,
}

impl Carried {
    fn all(program: &Program, kernel: &Procedure) -> Vec<Carried> {
        let carried = |dummy: VariableId| {
            let variable = &program.variables[dummy];
            let own_bytes = || program.storage_of(&variable.object).map(|(bytes, _)| bytes);
            let (bytes, is_descriptor) =
                match convention::mode(program, variable, kernel.convention) {
                    Mode::Descriptor => {
                        (descriptor::size(variable.object.shape.rank().into(), false), true)
                    }
                    Mode::AllocatableOrPointer => (own_bytes()?, true),
                    Mode::Address if convention::passing(variable).value => (own_bytes()?, false),
                    Mode::Address | Mode::Registers(_) => return None,
                };
            Some(Carried { dummy, bytes, is_descriptor })
        };
        convention::dummies(kernel).filter_map(carried).collect()
    }

    /// The offset and the type of each.
    fn words(&self) -> impl Iterator<Item = (u64, ir::Type)> {
        (0..self.bytes).step_by(WORD as usize).map(|offset| match offset {
            0 if self.is_descriptor => (offset, ir::Type::Ptr),
            _ => (offset, ir::Type::I64),
        })
    }
}

pub fn define_launcher(unit: &mut Unit, kernel: &Procedure, thread: Symbol) {
    let program = unit.program;
    let attributes = Attributes { linkage: Linkage::Exported, ..Attributes::default() };
    let (mut this, _) = Lowerer::new(unit, attributes, &[], kernel.span);
    this.at(kernel.span);
    let (_, actuals) = this.add_parameters(kernel, Returned::Nothing);
    let mut operands = vec![this.symbol(thread)];
    operands.extend(this.function().parameters(this.function().body));
    for carried in Carried::all(program, kernel) {
        let original = actuals[&carried.dummy].values[0];
        let room = carried.bytes.next_multiple_of(WORD);
        let copy = this.alloca(room, WORD);
        let [room, bytes] = [room, carried.bytes].map(|size| this.bytes(size));
        this.fill(copy, 0, room);
        let is_present = this.is_nonzero(original);
        this.when(is_present, |this| this.copy_bytes(copy, original, bytes));
        operands.extend(carried.words().map(|(offset, ty)| this.load_at(copy, offset, ty)));
    }
    this.op(Offload::LaunchGrid, &operands, &[]);
    this.finish(kernel.link_name.as_str().into(), &[]);
}

impl<'p> Lowerer<'_, 'p> {
    /// Gives a thread its own copy of what is carried.
    pub fn receive_carried(
        &mut self,
        kernel: &Procedure,
        actuals: &mut FxHashMap<VariableId, Actual>,
    ) {
        for carried in Carried::all(self.program, kernel) {
            let mut copy = self.alloca(carried.bytes.next_multiple_of(WORD), 2 * WORD);
            for (offset, ty) in carried.words() {
                let word = self.add_parameter(ty);
                self.store_at(copy, offset, word);
            }
            let Some(actual) = actuals.get_mut(&carried.dummy) else { continue };
            if convention::passing(&self.program.variables[carried.dummy]).optional {
                let is_present = self.is_nonzero(actual.values[0]);
                let null = self.null();
                copy = self.select(is_present, copy, null);
            }
            actual.values[0] = copy;
        }
    }

    /// The arguments come first, as a function among them might launch another kernel.
    pub fn launch(&mut self, launch: &Launch, stream: Option<&Stream>, body: &'p [Stmt]) {
        let call = body.first().and_then(|call| Node::Stmt(call).as_call());
        let call = call.expect("the body of a launch is a call");
        let prepared =
            self.with(|this| &mut this.cuda.is_launching, true, |this| this.prepare(call));
        let configuration = self.alloca(size_of::<Configuration>() as u64, WORD);
        let grids = [
            (offset_of!(Configuration, blocks), &launch.blocks),
            (offset_of!(Configuration, threads), &launch.threads),
        ];
        for (start, extents) in grids {
            for (extent, axis) in self.launch_extents(extents).into_iter().zip(0..) {
                self.store_at(configuration, start as u64 + axis * ir::Type::I32.size(), extent);
            }
        }
        let shared_bytes = self.index_or(launch.shared_bytes.as_ref(), 0);
        self.store_at(configuration, offset_of!(Configuration, shared_bytes) as u64, shared_bytes);
        let device = self.queue_of_stream(stream.and_then(|stream| stream.handle.as_ref()));
        self.store_at(configuration, offset_of!(Configuration, device) as u64, device);
        self.cuda_call(CudaRoutine::Configure, &[configuration]);
        self.emit_call(&prepared, &[], None);
    }

    fn launch_extents(&mut self, extents: &Expr) -> [Value; 3] {
        if let Type::Integer(_) = extents.ty {
            // A number beyond 32 bits must not pass for a small one; 0 is refused.
            let wide = self.index_value(extents);
            let narrow = self.convert(wide, ir::Type::I32);
            let widened = self.convert(narrow, ir::Type::I64);
            let fits = self.compare(ir::Predicate::Equal, wide, widened);
            let [none, one] = [0, 1].map(|number| self.i32(number));
            return [self.select(fits, narrow, none), one, one];
        }
        let dim3 = self.in_memory(extents);
        [0, 1, 2].map(|axis| self.load_at(dim3, axis * ir::Type::I32.size(), ir::Type::I32))
    }

    /// The ABI's `device` argument.
    pub fn queue_of_stream(&mut self, handle: Option<&Expr>) -> Value {
        let Some(handle) = handle else { return self.cuda_value(CudaRoutine::DefaultQueue, &[]) };
        let handle = self.scope(|this| this.index_value(handle));
        self.cuda_value(CudaRoutine::QueueOfStream, &[handle])
    }

    /// Makes the host wait for the queue in a `device` argument.
    pub fn await_queue(&mut self, argument: Value) {
        let device = self.i64(DEFAULT_DEVICE);
        let shifted = self.sub(argument, device);
        let number = self.binary_with(Binary::ShiftRightSigned, shifted, queue::SHIFT.into());
        let arguments = [self.place(), device, self.plus(number, queue::SYNCHRONOUS.into())];
        self.call(OffloadRoutine::Wait.symbol(), &arguments);
    }
}
