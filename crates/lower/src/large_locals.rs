//! Local variables that are too large for the stack, in procedures not declared RECURSIVE.
//!
//! Each has static storage, as old programs expect it to keep its value between calls. Yet any
//! procedure may be active twice at once, so a call that finds the storage taken uses the heap.

use crate::context::{Cleanup, Lowerer};
use ferrotran_ir::{
    self as ir, AtomicUpdate, Build, Global, Low, Ordering, Predicate, Symbol, Value,
};
use ferrotran_sema::program::VariableId;

impl Lowerer<'_, '_> {
    /// Storage for the variable, which lasts to the end of the scope.
    pub fn claim_static_storage(&mut self, id: VariableId, size: u64, align: u64) -> Value {
        let name = format!("{}.{}", self.program.variables[id].name, id.as_u32());
        let home = self.zeroed_global(format!("{name}.home"), size, align);
        let taken = self.zeroed_global(format!("{name}.taken"), 4, 4);
        let (flag, yes) = (self.symbol(taken.clone()), self.i32(1));
        let exchange = ir::Atomic { update: AtomicUpdate::Exchange, ordering: Ordering::Acquire };
        let before = self.value(Low::Atomic(exchange), &[flag, yes], ir::Type::I32);
        let was_taken = self.is_nonzero(before);
        let address = self.choose_one(was_taken, |this, was_taken| {
            let bytes = this.bytes(size);
            if was_taken { this.heap(bytes) } else { this.symbol(home.clone()) }
        });
        let release = self.helper(format!("{name}.release"), &[ir::Type::Ptr], |this, address| {
            let (home, flag, no) = (this.symbol(home), this.symbol(taken), this.i32(0));
            let is_home = this.compare(Predicate::Equal, address[0], home);
            this.choose(is_home, |this, is_home| {
                if is_home {
                    let access = ir::Access { ordering: Ordering::Release, ..Default::default() };
                    this.op(Low::Store(access), &[flag, no], &[]);
                } else {
                    this.free(address[0]);
                }
                Vec::new()
            });
            None
        });
        self.defer(Cleanup::Call(release, address));
        address
    }

    /// The copies of a procedure for its ENTRY statements get the same one.
    fn zeroed_global(&mut self, name: String, size: u64, align: u64) -> Symbol {
        let symbol = Symbol::from(name);
        let global = Global { size, align, ..Global::default() };
        self.unit.module.globals.entry(symbol.clone()).or_insert(global);
        symbol
    }
}
