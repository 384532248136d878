//! Variables: giving them storage, and finding it again.

mod alias;
mod assumed_rank;
mod binding;
pub(crate) mod descriptor;
mod large_locals;
pub(crate) mod private;

pub use alias::Aliasing;
pub use binding::{Binding, Bindings};

use crate::call::convention::{self, Actual};
use crate::context::types::carries_size;
use crate::context::{Cleanup, Lowerer};
use cranelift_entity::EntityRef;
use ferrotran_ir::{self as ir, Build, Descriptor, Value};
use ferrotran_sema::program::{
    AreaClass, Convention, Indirection, Length, Memory, Object, Shape, Storage, Type, VariableId,
};

/// Half of a thread's usual stack. A larger variable that cannot be static, because of threads or
/// recursion, goes on the heap.
const TOO_LARGE_FOR_STACK: u64 = 4 << 20;

impl Lowerer<'_, '_> {
    pub fn binding(&mut self, id: VariableId) -> Binding {
        if let Some(binding) = self.bindings.get(id) {
            return binding;
        }
        let variable = &self.program.variables[id];
        let address = match variable.storage {
            Storage::InArea { area, offset } => {
                let start = self.bindings.stack_areas.get(&area).copied().unwrap_or_else(|| {
                    let symbol = self.unit.area_symbol(&self.program.areas[area]);
                    self.symbol(symbol)
                });
                let address = self.offset_by(start, offset);
                self.where_host_finds(&variable.object, address)
            }
            Storage::Pointee { pointer } => {
                let address = self.whole_variable(pointer);
                self.load(address, ir::Type::Ptr)
            }
            _ => {
                self.error(format!("`{}` has no storage here", variable.name));
                self.null()
            }
        };
        self.binding_at(id, address, None)
    }

    /// Marks an address or view as being that of a variable.
    pub fn declare(&mut self, id: VariableId, storage: Value) -> Value {
        self.declare_as(id, storage, false)
    }

    /// As `declare`, for the data that a pointer leads to.
    pub fn declare_pointee(&mut self, id: VariableId, storage: Value) -> Value {
        self.declare_as(id, storage, true)
    }

    /// Marks an address as being in another image's memory, which no variable of this one shares.
    pub fn declare_on_other_image(&mut self, address: Value) -> Value {
        let after_results = self.program.variables.len() + self.program.areas.len() + 1;
        let facts = ir::Variable {
            name: "coindexed".into(),
            group: after_results as u32,
            target: false,
            global: true,
            volatile: false,
        };
        self.value(Descriptor::Declare(facts), &[address], ir::Type::Ptr)
    }

    fn declare_as(&mut self, id: VariableId, storage: Value, is_pointee: bool) -> Value {
        let program = self.program;
        let variable = &program.variables[id];
        if self.bindings.are_callees && matches!(variable.storage, Storage::Dummy(_)) {
            return storage;
        }
        // Alias groups are numbered: the variables, then the areas, then one for all results.
        let first_area = program.variables.len();
        let results = program.variables.len() + program.areas.len();
        let (group, is_static) = match variable.storage {
            Storage::InArea { area: area_id, .. } => {
                let area = &program.areas[area_id];
                let shared = area.overlaid || area.class == AreaClass::Common;
                let group = match self.unit.common_groups.get(&id) {
                    Some(first) => first.index(),
                    None if shared => first_area + area_id.index(),
                    None => id.index(),
                };
                (group, area.class != AreaClass::Stack)
            }
            Storage::Result => (results, false),
            _ => (id.index(), false),
        };
        let in_target_area = matches!(variable.storage, Storage::InArea { area, .. } if self.unit.target_areas.contains(&area));
        let facts = ir::Variable {
            name: variable.name.clone(),
            group: group as u32,
            target: variable.target
                || is_pointee
                || self.names_a_target(id)
                || in_target_area
                || matches!(variable.storage, Storage::Pointee { .. }),
            global: is_static
                || program.is_open_to_images(&variable.object)
                || self.aliasing.is_host_associated(id),
            volatile: variable.volatile,
        };
        self.value(Descriptor::Declare(facts), &[storage], self.ty(storage))
    }

    /// The variable as declared, lying at this address. `length` is that of an assumed length.
    pub fn binding_at(&mut self, id: VariableId, address: Value, length: Option<Value>) -> Binding {
        let object = &self.program.variables[id].object;
        if object.indirection != Indirection::Direct {
            return Binding::Indirect {
                address: self.declare(id, address),
                size: self.declared_size(object, length),
            };
        }
        if let Type::Procedure(_) = object.ty {
            let length = length.filter(|_| self.carries_result_length(object));
            return Binding::Direct(
                length.map_or(address, |length| self.view(address, length, &[])),
            );
        }
        let data = self.shaped(address, object, length);
        Binding::Direct(self.declare(id, data))
    }

    /// A dummy function of assumed length is bound as a view of its code, with that length.
    pub fn carries_result_length(&self, object: &Object) -> bool {
        let result = convention::hidden_length(self.program, object, Convention::Fortran);
        result.is_some_and(|result| matches!(result.length, Some(Length::Assumed)))
    }

    /// The bytes in one element, unless the length is deferred. For a polymorphic object they are
    /// `assumed` itself.
    pub fn declared_size(&mut self, object: &Object, assumed: Option<Value>) -> Option<Value> {
        let unit = self.size_of(object.ty);
        let length = match &object.length {
            None if object.ty.is_polymorphic() => return assumed,
            None => return Some(unit),
            Some(Length::Deferred) => return None,
            Some(Length::Constant(length)) => self.bytes(*length),
            Some(Length::Assumed) => assumed?,
            Some(Length::Explicit(length)) => {
                let length = self.scope(|this| this.index_value(length));
                self.at_least(length, 0)
            }
        };
        Some(self.mul(length, unit))
    }

    /// The lower bounds and extents of an explicit shape; an assumed size has extent -1.
    pub fn declared_bounds(&mut self, shape: &Shape) -> (Vec<Value>, Vec<Value>) {
        let Shape::Explicit(bounds) = shape else { return Default::default() };
        self.scope(|this| {
            let dimensions = bounds.iter().map(|bounds| {
                let lower = this.index_value(&bounds.lower);
                let upper = bounds.upper.as_ref().map(|upper| this.index_value(upper));
                (
                    lower,
                    upper
                        .map(|upper| this.extent_between(lower, upper))
                        .unwrap_or_else(|| this.i64(-1)),
                )
            });
            dimensions.unzip()
        })
    }

    pub fn extent_between(&mut self, lower: Value, upper: Value) -> Value {
        let span = self.sub(upper, lower);
        let extent = self.plus(span, 1);
        self.at_least(extent, 0)
    }

    /// An object of explicit shape at this address.
    pub fn shaped(&mut self, address: Value, object: &Object, length: Option<Value>) -> Value {
        let size = self.declared_size(object, length).unwrap_or_else(|| self.i64(0));
        let (lower, extents) = self.declared_bounds(&object.shape);
        self.laid_out(address, object.ty, size, &lower, &extents)
    }

    /// Contiguous storage, in the form that a variable of this type and rank takes.
    pub fn laid_out(
        &mut self,
        address: Value,
        ty: Type,
        size: Value,
        lower: &[Value],
        extents: &[Value],
    ) -> Value {
        if extents.is_empty() && !carries_size(ty) {
            address
        } else {
            self.dense_view(address, size, lower, extents)
        }
    }

    /// Storage for an object of explicit shape, which lasts to the end of the scope.
    pub fn reserve(&mut self, object: &Object, length: Option<Value>) -> Value {
        let size = self.declared_size(object, length).unwrap_or_else(|| self.i64(0));
        let (lower, extents) = self.declared_bounds(&object.shape);
        let address = match self.program.storage_of(object) {
            Some((bytes, align)) if bytes < TOO_LARGE_FOR_STACK => self.alloca(bytes, align.max(1)),
            _ => {
                let bytes = self.dense_bytes(size, &extents);
                self.temporary(bytes)
            }
        };
        self.laid_out(address, object.ty, size, &lower, &extents)
    }

    /// Brings a variable of a procedure or BLOCK into being.
    pub fn declare_local(&mut self, id: VariableId) {
        let variable = &self.program.variables[id];
        match variable.storage {
            Storage::Local if variable.object.memory == Memory::Shared => self.declare_shared(id),
            Storage::Local if variable.object.is_allocated_for_kernels() => {
                self.declare_for_kernels(id)
            }
            Storage::Local => {
                match self.program.storage_of(&variable.object) {
                    Some((bytes, align)) if self.program.large_locals.contains(&id) => {
                        let (address, is_on_heap) =
                            self.claim_static_storage(id, bytes, align.max(1));
                        let data = self.shaped(address, &variable.object, None);
                        self.adopt(id, data);
                        self.preset_large_local(id, is_on_heap);
                    }
                    _ => self.declare_fresh(id),
                }
                if let Some(allocation) = self.program.allocations.get(&id) {
                    let copy_storage = self.storage_from(allocation);
                    self.privatise_in(
                        id,
                        crate::variable::private::FirstValue::Default,
                        copy_storage,
                    );
                }
            }
            Storage::InArea { area: area_id, .. }
                if self.program.areas[area_id].class == AreaClass::Stack =>
            {
                if !self.bindings.stack_areas.contains_key(&area_id) {
                    let area = &self.program.areas[area_id];
                    let address = match self.program.large_locals.contains(&id) {
                        true => self.claim_static_storage(id, area.size, area.align.max(1)).0,
                        false => self.alloca(area.size, area.align.max(1)),
                    };
                    self.bindings.stack_areas.insert(area_id, address);
                }
                let data = self.whole_variable(id);
                self.initialise(data, variable.object.ty);
            }
            _ => {}
        }
    }

    /// Binds a variable to new storage, as its declaration describes it, until the scope ends.
    pub fn declare_fresh(&mut self, id: VariableId) {
        let object = &self.program.variables[id].object;
        if self.is_region_scalar(id) {
            self.bind_region_scalar(id);
            return;
        } else if object.indirection == Indirection::Direct {
            let data = self.reserve(object, None);
            return self.adopt(id, data);
        }
        let size = self.declared_size(object, None);
        self.declare_fresh_descriptor(id, size);
    }

    /// Binds an allocatable or pointer to a new one that holds nothing.
    fn declare_fresh_descriptor(&mut self, id: VariableId, size: Option<Value>) {
        let object = &self.program.variables[id].object;
        let address = self.empty_descriptor(object);
        let address = self.declare(id, address);
        self.bind(id, Binding::Indirect { address, size });
        if let (Indirection::Allocatable, Some(descriptor)) =
            (object.indirection, self.variable_descriptor(id))
        {
            self.defer(Cleanup::Deallocate(descriptor));
        }
    }

    /// Binds a variable to uninitialised storage, which gets its default value.
    fn adopt(&mut self, id: VariableId, data: Value) {
        let ty = self.program.variables[id].object.ty;
        let data = self.declare(id, data);
        self.bind(id, Binding::Direct(data));
        self.initialise(data, ty);
        self.defer_finalise(data, ty);
    }

    pub fn declare_result(&mut self, id: VariableId, result: &Actual) {
        let binding = self.binding_at(id, result.values[0], result.length);
        self.bind(id, binding);
        if let Binding::Direct(data) = binding {
            self.initialise(data, self.program.variables[id].object.ty);
        }
    }

    /// The data of a variable, through its descriptor if it is allocatable or a pointer.
    pub fn whole_variable(&mut self, id: VariableId) -> Value {
        match self.binding(id) {
            Binding::Direct(data)
            | Binding::Resolved(data)
            | Binding::Index { address: data, .. } => data,
            Binding::Indirect { address, size } => {
                let descriptor =
                    self.descriptor_at(address, &self.program.variables[id].object, size, 0);
                self.data_of(&descriptor)
            }
        }
    }
}
