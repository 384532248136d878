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
    fn stem_of(&self, id: VariableId) -> String {
        format!("{}.{}", self.program.variables[id].name, id.as_u32())
    }

    /// Storage for the variable, which lasts to the end of the scope, and whether it is the heap's.
    pub fn claim_static_storage(
        &mut self,
        id: VariableId,
        size: u64,
        align: u64,
    ) -> (Value, Value) {
        let name = self.stem_of(id);
        let home = self.zeroed_global(format!("{name}.home"), size, align);
        let taken = self.zeroed_global(format!("{name}.taken"), 4, 4);
        let flag = self.symbol(taken.clone());
        let yes = self.i32(1);
        let exchange = ir::Atomic { update: AtomicUpdate::Exchange, ordering: Ordering::Acquire };
        let before = self.value(Low::Atomic(exchange), &[flag, yes], ir::Type::I32);
        let was_taken = self.is_nonzero(before);
        let address = self.choose_one(was_taken, |this, was_taken| {
            let bytes = this.bytes(size);
            if was_taken { this.heap(bytes) } else { this.symbol(home.clone()) }
        });
        let release = self.helper(format!("{name}.release"), &[ir::Type::Ptr], |this, address| {
            let home = this.symbol(home);
            let flag = this.symbol(taken);
            let no = this.i32(0);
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
        (address, was_taken)
    }

    /// The static storage gets its `-finit-` value only once, as in gfortran.
    pub fn preset_large_local(&mut self, id: VariableId, is_on_heap: Value) {
        let Some(preset) = self.program.large_presets.get(&id) else { return };
        let was_preset = self.zeroed_global(format!("{}.preset", self.stem_of(id)), 4, 4);
        let is_fresh = self.choose_one(is_on_heap, |this, is_on_heap| {
            if is_on_heap {
                return this.bool(true);
            }
            let flag = this.symbol(was_preset.clone());
            let before = this.load(flag, ir::Type::I32);
            let yes = this.i32(1);
            this.store(flag, yes);
            this.is_zero(before)
        });
        self.when(is_fresh, |this| this.statements(std::slice::from_ref(preset)));
    }

    /// The name finds an existing global, so the copies of a procedure for its ENTRY statements share it.
    fn zeroed_global(&mut self, name: String, size: u64, align: u64) -> Symbol {
        let symbol = Symbol::from(name);
        let global = Global { size, align, ..Global::default() };
        self.unit.module.globals.entry(symbol.clone()).or_insert(global);
        symbol
    }
}
