//! Scopes, which own temporaries and end them on every way out.

use super::Lowerer;
use crate::variable::descriptor::DescriptorRef;
use ferrotran_ir::{self as ir, Block, Build, Symbol, Value};
use ferrotran_sema::program::Type;

#[derive(Default)]
pub struct Cleanups<'p> {
    /// Those of all the open scopes, outermost first.
    pending: Vec<Cleanup<'p>>,
}

/// A block to branch to, and how many cleanups are pending there.
#[derive(Clone, Copy)]
pub struct Destination {
    pub block: Block,
    depth: usize,
}

/// What must be done when a scope is left.
#[derive(Clone)]
pub enum Cleanup<'p> {
    /// Frees a temporary.
    Release(Value),
    /// Frees what the elements of an object own.
    Destroy(Value, Type),
    /// The same for an object of the user's, with its FINAL procedures.
    Finalise(Value, Type),
    /// Deallocates an allocatable, if it is allocated.
    Deallocate(DescriptorRef<'p>),
    /// Copies an actual argument back and frees the copy, if `packed` holds at run time.
    Unpack { packed: Value, copy: Value, original: Option<Value> },
    /// Likewise for one that lies on a device.
    UnpackOnDevice { packed: Value, copy: Value, original: Option<Value> },
    /// Frees device or managed memory.
    FreeForKernels(Value),
    /// Calls a routine of one argument.
    Call(Symbol, Value),
    /// Builds an op that has no results or regions.
    Op(ir::OpKind, Vec<Value>),
}

impl<'p> Lowerer<'_, 'p> {
    /// Ends the bindings and temporaries that `body` makes.
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.cleanups.pending.len();
        let result = self.rebinding(body);
        self.run_cleanups(depth);
        self.cleanups.pending.truncate(depth);
        result
    }

    /// Adds a cleanup to the current scope.
    pub fn defer(&mut self, cleanup: Cleanup<'p>) {
        self.cleanups.pending.push(cleanup);
    }

    /// Takes over the cleanups that `body` defers, for a task to run.
    pub fn deferred_by(&mut self, body: impl FnOnce(&mut Self)) -> Vec<Cleanup<'p>> {
        let depth = self.cleanups.pending.len();
        body(self);
        self.cleanups.pending.split_off(depth)
    }

    /// Builds the code of all the cleanups but the first `depth`, which stay pending for other exits.
    fn run_cleanups(&mut self, depth: usize) {
        for position in (depth..self.cleanups.pending.len()).rev() {
            match self.cleanups.pending[position].clone() {
                Cleanup::Release(address) => {
                    self.op(ir::Memory::RELEASE, &[address], &[]);
                }
                Cleanup::Destroy(object, ty) => self.destroy(object, ty),
                Cleanup::Finalise(object, ty) => self.finalise(object, ty),
                Cleanup::Deallocate(descriptor) => self.deallocate_if_allocated(&descriptor),
                Cleanup::Unpack { packed, copy, original } => {
                    self.unpack_argument(packed, copy, original)
                }
                Cleanup::UnpackOnDevice { packed, copy, original } => {
                    self.unpack_on_device(packed, copy, original)
                }
                Cleanup::FreeForKernels(address) => self.free_cuda_memory(address),
                Cleanup::Call(routine, argument) => self.call(routine, &[argument]),
                Cleanup::Op(kind, operands) => {
                    self.op(kind, &operands, &[]);
                }
            }
        }
    }

    /// A new block in the current region and scope.
    pub fn new_destination(&mut self, parameters: &[ir::Type]) -> Destination {
        Destination { block: self.new_block(parameters), depth: self.cleanups.pending.len() }
    }

    /// Leaves every scope on the way to the destination.
    pub fn go_to(&mut self, destination: Destination, arguments: &[Value]) {
        self.run_cleanups(destination.depth);
        self.jump(destination.block, arguments);
        self.go_on_unreached();
    }

    pub fn go_to_if(&mut self, condition: Value, destination: Destination) {
        let target = self.way_to(destination);
        let next = self.new_block(&[]);
        self.branch(condition, target, next);
        self.switch_to(next);
    }

    /// A block from which the destination is reached, with the cleanups run.
    pub fn way_to(&mut self, destination: Destination) -> Block {
        if destination.depth == self.cleanups.pending.len() {
            return destination.block;
        }
        let here = self.current_block();
        let way = self.new_block(&[]);
        self.switch_to(way);
        self.run_cleanups(destination.depth);
        self.jump(destination.block, &[]);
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
        let address = self.value(ir::Memory::TEMPORARY, &[bytes], ir::Type::Ptr);
        self.defer(Cleanup::Release(address));
        address
    }
}
