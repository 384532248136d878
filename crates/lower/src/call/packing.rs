//! Copy-in and copy-out, for a callee that needs adjacent elements.

use crate::context::{Cleanup, Lowerer};
use ferrotran_ir::{Allocation, Array, Assignment, Build, Dimension, Element, Memory, Type, Value};

impl<'p> Lowerer<'_, 'p> {
    /// A dense view of the same elements: of the data itself if it proves dense, and otherwise of
    /// a copy that lasts to the end of the scope.
    pub fn pack_argument(&mut self, data: Value, copy_in: bool, copy_out: bool) -> Value {
        let dense = self.is_dense(data);
        let exists = self.exists(data);
        if self.known(dense) == Some(1) {
            return data;
        }
        let strided = self.not(dense);
        let packed = self.and(strided, exists);
        let address = self.choose_one(packed, |this, packed| {
            if !packed {
                return this.base(data);
            }
            let size = this.element_size(data);
            let count = this.element_count(data);
            let bytes = this.mul(size, count);
            let room = this.at_least(bytes, 1);
            let address = this.value(Memory::Allocate(Allocation::SCOPED), &[room], Type::Ptr);
            this.require_heap(address, bytes);
            if copy_in {
                this.out_of_line("pack", data, address, |this, data, address| {
                    let copy = this.packed_view(address, data);
                    this.move_elements(copy, data);
                });
            }
            address
        });
        let copy = self.packed_view(address, data);
        self.defer(Cleanup::Unpack { packed, copy, original: copy_out.then_some(data) });
        copy
    }

    pub fn unpack_argument(&mut self, packed: Value, copy: Value, original: Option<Value>) {
        self.when(packed, |this| {
            let address = this.base(copy);
            if let Some(original) = original {
                this.out_of_line("unpack", original, address, |this, original, address| {
                    let copy = this.packed_view(address, original);
                    this.move_elements(original, copy);
                });
            }
            this.op(Memory::Free(Allocation::SCOPED), &[address], &[]);
        });
    }

    pub fn packed_view(&mut self, address: Value, model: Value) -> Value {
        let size = self.element_size(model);
        let extents = self.extents(model);
        self.dense_view(address, size, &[], &extents)
    }

    /// Runs `step` on `data` and an address. Its loops seldom run, and at every call they
    /// would cost more to compile than the rest, so a file has one routine for each rank and size.
    fn out_of_line(
        &mut self,
        name: &str,
        data: Value,
        address: Value,
        step: impl FnOnce(&mut Lowerer<'_, 'p>, Value, Value),
    ) {
        let size = self.element_size(data);
        let is_inline =
            self.capabilities().divides_array_loops || self.unit.options.watches_accesses;
        let Some(bytes) = self.known(size).filter(|_| !is_inline) else {
            return step(self, data, address);
        };
        let mut arguments = vec![address, self.base(data)];
        arguments.extend(
            self.dimensions(data).iter().flat_map(|dimension| [dimension.extent, dimension.stride]),
        );
        let name = format!("{name}.{}.{bytes}", self.rank(data));
        let parameters = self.function().types(&arguments);
        let routine = self.helper(name, &parameters, |this, given| {
            let &[address, base, ref dimensions @ ..] = given else {
                unreachable!("the parameters are those of the arguments above")
            };
            this.builder.function.attributes.out_of_line = true;
            let lower = this.i64(1);
            let size = this.bytes(bytes as u64);
            let dimension = |pair: &[Value]| Dimension { lower, extent: pair[0], stride: pair[1] };
            let dimensions: Vec<Dimension> = dimensions.chunks(2).map(dimension).collect();
            let data = this.view(base, size, &dimensions);
            step(this, data, address);
            None
        });
        self.call(routine, &arguments)
    }

    /// Copies bytes, so what the elements own goes with them.
    pub fn move_elements(&mut self, to: Value, from: Value) {
        self.op(
            Array::Assign(Assignment { element: Element::Bytes(1), fresh: true }),
            &[to, from],
            &[],
        );
    }
}
