//! Scopes, which own temporaries and end them on every way out.

use super::Lowerer;
use crate::variable::descriptor::Holder;
use ferrotran_ir::{self as ir, Array, Block, Build, Symbol, Value};
use ferrotran_sema::program::Type;

#[derive(Default)]
pub struct Cleanups<'p> {
    /// Those of all the open scopes, outermost first.
    pending: Vec<Cleanup<'p>>,
}

/// A block to branch to, and how many cleanups are pending there.
#[derive(Clone, Copy)]
pub struct Landing {
    pub block: Block,
    depth: usize,
}

/// What must be done when a scope is left.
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

impl<'p> Lowerer<'_, 'p> {
    /// Ends the bindings and temporaries that `body` makes.
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.cleanups.pending.len();
        let result = self.rebinding(body);
        self.run_cleanups(depth);
        self.cleanups.pending.truncate(depth);
        result
    }

    pub fn defer(&mut self, cleanup: Cleanup<'p>) {
        self.cleanups.pending.push(cleanup);
    }

    /// Takes over the cleanups that `body` defers, for a task to run.
    pub fn deferred_by(&mut self, body: impl FnOnce(&mut Self)) -> Vec<Cleanup<'p>> {
        let depth = self.cleanups.pending.len();
        body(self);
        self.cleanups.pending.split_off(depth)
    }

    fn run_cleanups(&mut self, depth: usize) {
        for position in (depth..self.cleanups.pending.len()).rev() {
            match self.cleanups.pending[position].clone() {
                Cleanup::Release(address) => {
                    self.op(Array::Release, &[address], &[]);
                }
                Cleanup::Destroy(object, ty) => self.destroy(object, ty),
                Cleanup::Finalise(object, ty) => self.finalise(object, ty),
                Cleanup::Deallocate(holder) => self.deallocate_if_allocated(&holder),
                Cleanup::Unpack { packed, copy, original } => {
                    self.unpack_argument(packed, copy, original)
                }
                Cleanup::Call(routine, argument) => self.call(routine, &[argument]),
                Cleanup::Op(kind, operands) => {
                    self.op(kind, &operands, &[]);
                }
            }
        }
    }

    /// A new block in the current region and scope.
    pub fn landing(&mut self, parameters: &[ir::Type]) -> Landing {
        Landing { block: self.new_block(parameters), depth: self.cleanups.pending.len() }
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
        if landing.depth == self.cleanups.pending.len() {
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
}
