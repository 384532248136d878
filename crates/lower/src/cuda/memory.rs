//! Storage in device, managed, pinned and shared memory.

use crate::context::unit::Unit;
use crate::context::{Cleanup, Lowerer};
use crate::variable::Binding;
use ferrotran_abi::cuda::{self, CudaRoutine};
use ferrotran_ir::{self as ir, Attributes, Binary, Build, Gpu, Low, Slot, Space, Value};
use ferrotran_sema::program::{Body, Expr, Memory, Node, Object, Stmt, Storage, VariableId};
use std::collections::BTreeSet;

/// Before the main program, tells the runtime of the descriptors that kernels may read by name.
pub fn track_descriptors(unit: &mut Unit) {
    let program = unit.program;
    let Some(&first) = program.tracked.first() else { return };
    let attributes = Attributes { constructor: true, ..Attributes::default() };
    let (mut this, _) = Lowerer::new(unit, attributes, &[], program.variables[first].span);
    for &id in &program.tracked {
        let (bytes, _) = program.storage_of(&program.variables[id].object).unwrap_or_default();
        let arguments = [this.binding(id).storage(), this.bytes(bytes)];
        this.call(CudaRoutine::Track.symbol(), &arguments);
    }
    this.finish("cuda.track".into(), &[]);
}

impl Lowerer<'_, '_> {
    pub fn name_static_storage(&mut self) {
        self.cuda.names_static_storage = true;
    }

    fn is_hosts_code(&self) -> bool {
        !self.cuda.names_static_storage && !self.is_in_compute_region()
    }

    /// The code being built is the host's, and this data is on a device.
    pub fn is_out_of_reach(&self, expr: &Expr) -> bool {
        self.is_hosts_code() && self.program.is_on_device(expr)
    }

    fn memory_number(&mut self, memory: Memory) -> Value {
        self.i32(match memory {
            Memory::Managed => cuda::Memory::Managed,
            Memory::Pinned => cuda::Memory::Pinned,
            _ => cuda::Memory::Device,
        } as i32)
    }

    /// Null if there is no room.
    pub fn try_cuda_memory(&mut self, memory: Memory, bytes: Value, name: &str) -> Value {
        let arguments =
            [self.memory_number(memory), self.at_least(bytes, 1), self.static_text(name)[0]];
        self.cuda_value(CudaRoutine::Allocate, &arguments)
    }

    pub fn free_cuda_memory(&mut self, address: Value) {
        self.cuda_call(CudaRoutine::Free, &[address]);
    }

    /// The address at which this code finds a static variable, given its ordinary one.
    pub fn where_host_finds(&mut self, object: &Object, address: Value) -> Value {
        if !object.is_allocated_for_kernels() || !self.is_hosts_code() {
            return address;
        }
        let (bytes, _) = self.program.storage_of(object).unwrap_or_default();
        let arguments = [self.memory_number(object.memory), address, self.bytes(bytes)];
        self.cuda_value(CudaRoutine::StaticAddress, &arguments)
    }

    /// The host's loops may use managed variables, so it asks for their addresses only once.
    pub fn find_managed_statics(&mut self, body: &Body) {
        let variables = &self.program.variables;
        let is_managed =
            |object: &Object| object.memory == Memory::Managed && object.is_allocated_for_kernels();
        if !self.is_hosts_code() || !self.unit.has_managed_data {
            return;
        }
        let mut mentioned = BTreeSet::new();
        Stmt::walk_all(&body.statements, &mut |node| {
            if let Node::Variable(id) = node
                && matches!(variables[id].storage, Storage::InArea { .. })
                && is_managed(&variables[id].object)
            {
                mentioned.insert(id);
            }
        });
        for id in mentioned {
            let binding = self.binding(id);
            self.bind(id, binding);
        }
    }

    /// Gives a local variable device or managed memory, until the scope ends.
    pub fn declare_for_kernels(&mut self, id: VariableId) {
        let variable = &self.program.variables[id];
        let object = &variable.object;
        let size = self.declared_size(object, None).unwrap_or_else(|| self.i64(0));
        let (lower, extents) = self.declared_bounds(&object.shape);
        let bytes = self.dense_bytes(size, &extents);
        let address = self.try_cuda_memory(object.memory, bytes, &variable.name);
        self.require_heap_for(address, bytes, Some(&variable.name));
        self.defer(Cleanup::FreeForKernels(address));
        let data = self.laid_out(address, object.ty, size, &lower, &extents);
        let data = self.declare(id, data);
        self.bind(id, Binding::Direct(data));
        if object.memory.is_on_device() {
            return self.initialise_on_device(data, object.ty);
        }
        self.initialise(data, object.ty);
        self.defer_finalise(data, object.ty);
    }

    pub fn declare_shared(&mut self, id: VariableId) {
        let object = &self.program.variables[id].object;
        let align = self.program.align_of(object.ty).max(1);
        let address = match self.program.storage_of(object) {
            Some((size, _)) if !object.shape.is_assumed_size() => {
                let slot = Slot { size, align, space: Space::Shared, local: 0 };
                self.value(Low::Alloca(slot), &[], ir::Type::Ptr)
            }
            _ => self.next_dynamic_shared(object, align),
        };
        let data = self.shaped(address, object, None);
        // Those of assumed size are other names for the same bytes.
        let data = if object.shape.is_assumed_size() { data } else { self.declare(id, data) };
        self.bind(id, Binding::Direct(data));
    }

    fn next_dynamic_shared(&mut self, object: &Object, align: u64) -> Value {
        let taken = self.cuda.shared_bytes.unwrap_or_else(|| self.i64(0));
        let raised = self.plus(taken, align as i64 - 1);
        let start = self.binary_with(Binary::And, raised, -(align as i64));
        if !object.shape.is_assumed_size() {
            let size = self.declared_size(object, None).unwrap_or_else(|| self.i64(0));
            let (_, extents) = self.declared_bounds(&object.shape);
            let bytes = self.dense_bytes(size, &extents);
            self.cuda.shared_bytes = Some(self.add(start, bytes));
        }
        let memory = self.value(Gpu::DynamicShared, &[], ir::Type::Ptr);
        self.offset(memory, start)
    }
}
