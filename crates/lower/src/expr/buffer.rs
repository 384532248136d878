//! A growing run of bytes, for what cannot be counted before it is computed.

use crate::context::{Cleanup, Lowerer};
use ferrotran_ir::{self as ir, Build, Predicate, Value};

const USED: u64 = 8;
const CAPACITY: u64 = 16;

/// The address of (data, bytes used, capacity).
#[derive(Clone, Copy)]
pub struct Buffer(Value);

impl Lowerer<'_, '_> {
    /// An empty buffer that lasts to the end of the scope.
    pub fn buffer(&mut self) -> Buffer {
        let state = self.alloca(24, 8);
        let size = self.i64(24);
        self.fill(state, 0, size);
        let free = self.helper("buffer.free".into(), &[ir::Type::Ptr], |this, state| {
            let data = this.load(state[0], ir::Type::Ptr);
            this.free(data);
            None
        });
        self.defer(Cleanup::Call(free, state));
        // Even an empty array has an address.
        let nothing = self.i64(0);
        self.extend(Buffer(state), nothing);
        Buffer(state)
    }

    /// Adds room at the end and gives its address, which holds until the next call.
    pub fn extend(&mut self, buffer: Buffer, bytes: Value) -> Value {
        let extend = self.helper(
            "buffer.extend".into(),
            &[ir::Type::Ptr, ir::Type::I64],
            |this, arguments| {
                let buffer = Buffer(arguments[0]);
                let bytes = arguments[1];
                let (data, used) = this.contents(buffer);
                let capacity = this.load_at(buffer.0, CAPACITY, ir::Type::I64);
                let needed = this.add(used, bytes);
                this.store_at(buffer.0, USED, needed);
                let full = this.compare(Predicate::GreaterOrEqual, needed, capacity);
                let data = this.choose_one(full, |this, full| {
                    if !full {
                        return data;
                    }
                    let doubled = this.times(needed, 2);
                    let capacity = this.at_least(doubled, 256);
                    // A device has no `realloc`.
                    let old = data;
                    let data = this.heap(capacity);
                    this.copy_bytes(data, old, used);
                    this.free(old);
                    this.store(buffer.0, data);
                    this.store_at(buffer.0, CAPACITY, capacity);
                    data
                });
                Some(this.offset(data, used))
            },
        );
        self.call_for(extend, &[buffer.0, bytes], ir::Type::Ptr)
    }

    /// The address of the data, and its size in bytes.
    pub fn contents(&mut self, buffer: Buffer) -> (Value, Value) {
        (self.load(buffer.0, ir::Type::Ptr), self.load_at(buffer.0, USED, ir::Type::I64))
    }
}
