//! Variables that a declarative directive keeps on the device for as long as they exist.

use super::maps::{Action, Mapped};
use crate::context::unit::Unit;
use crate::context::{Cleanup, Lowerer};
use crate::variable::descriptor::DescriptorRef;
use ferrotran_abi::offload::MapFlags;
use ferrotran_ir::{Attributes, Build, Offload, Value};
use ferrotran_sema::program::offload::Map;
use ferrotran_sema::program::{AreaClass, Storage};

/// Tells the runtime of the static ones, before the main program starts.
pub fn declare_resident(unit: &mut Unit) {
    let program = unit.program;
    let is_static =
        |(id, _): &&(_, MapFlags)| matches!(program.variables[*id].storage, Storage::InArea { .. });
    let resident: Vec<_> = program.resident.iter().filter(is_static).collect();
    let Some(&&(first, _)) = resident.first() else { return };
    let attributes = Attributes { constructor: true, ..Attributes::default() };
    let (mut this, _) = Lowerer::new(unit, attributes, &[], program.variables[first].span);
    this.name_static_storage();
    let mut mapped = Vec::new();
    for &(id, mut flags) in resident {
        let variable = &program.variables[id];
        let mut data = this.whole_variable(id);
        if let Storage::InArea { area, .. } = variable.storage
            && let area = &program.areas[area]
            && area.class == AreaClass::Common
        {
            // Device routines reach a COMMON block by one address.
            let symbol = this.unit.area_symbol(area);
            let start = this.symbol(symbol);
            let bytes = this.bytes(area.size);
            data = this.view(start, bytes, &[]);
        } else if let Some(descriptor) = this.variable_descriptor(id) {
            let bytes =
                this.bytes(program.storage_of(descriptor.object).map_or(0, |(bytes, _)| bytes));
            data = this.view(descriptor.address, bytes, &[]);
            flags = MapFlags::TO;
        }
        mapped.push(this.mapped_data(&variable.name, flags, variable.object.ty, data));
    }
    let device = this.default_device();
    let (items, operands) = this.items_of(device, &mapped, false);
    this.op(Offload::Declare(items), &operands, &[]);
    this.finish("offload.declare".into(), &[]);
}

impl<'p> Lowerer<'_, 'p> {
    /// Maps the items until the scope ends.
    pub fn map_declared(&mut self, maps: &'p [Map]) {
        let Some(first) = maps.first() else { return };
        self.at(first.item.span);
        let mapped: Vec<_> = maps.iter().map(|map| self.evaluate_map(map)).collect();
        let device = self.default_device();
        self.map_until_scope_ends(device, &mapped);
    }

    pub(super) fn map_until_scope_ends(&mut self, device: Value, mapped: &[Mapped]) {
        let (items, operands) = self.items_of_region(device, mapped);
        self.op(Offload::Enter(items.clone()), &operands, &[]);
        self.defer(Cleanup::Op(Offload::Exit(items).into(), operands));
    }

    /// Maps the new storage of an allocatable, if a directive keeps it on the device.
    pub fn map_resident(&mut self, descriptor: &DescriptorRef, data: Value) {
        let Some(name) = descriptor.resident_name else { return };
        let mapped = Mapped {
            descriptor: Some(*descriptor),
            ..self.mapped_data(name, MapFlags::HOLD, descriptor.object.ty, data)
        };
        let device = self.default_device();
        self.act_on_items(Action::Enter, device, &[mapped]);
    }

    /// After MOVE_ALLOC. A device copy that the data has keeps its values if `to` wants one too.
    pub fn move_resident(&mut self, from: &DescriptorRef<'p>, to: &DescriptorRef<'p>) {
        let steps = [
            (to, Action::Enter, MapFlags::HOLD | MapFlags::TO),
            (from, Action::Exit, MapFlags::HOLD),
        ];
        for (descriptor, action, flags) in steps {
            let Some(name) = descriptor.resident_name else { continue };
            let data = self.data_of(to);
            let mapped = self.mapped_data(name, flags, to.object.ty, data);
            let device = self.default_device();
            let exists = self.exists(data);
            self.when(exists, |this| {
                this.act_on_items(
                    action,
                    device,
                    &[Mapped { descriptor: Some(*descriptor), ..mapped }],
                )
            });
        }
    }

    /// Sends the descriptor of such an allocatable that has lost its storage, for device code to see.
    pub fn update_resident_descriptor(&mut self, descriptor: &DescriptorRef) {
        let Some(name) = descriptor.resident_name else { return };
        let (bytes, _) = self.program.storage_of(descriptor.object).unwrap_or_default();
        let bytes = self.bytes(bytes);
        let itself = self.view(descriptor.address, bytes, &[]);
        let mapped = self.mapped_data(
            name,
            MapFlags::TO | MapFlags::IF_PRESENT,
            descriptor.object.ty,
            itself,
        );
        let device = self.default_device();
        self.act_on_items(Action::Update, device, &[mapped]);
    }

    /// Unmaps storage of such an allocatable, before it is freed.
    pub fn unmap_resident(&mut self, descriptor: &DescriptorRef, data: Value) {
        let Some(name) = descriptor.resident_name else { return };
        let both = [MapFlags::HOLD | MapFlags::DELETE, MapFlags::DELETE]
            .map(|flags| self.mapped_data(name, flags, descriptor.object.ty, data));
        let device = self.default_device();
        self.act_on_items(Action::Exit, device, &both);
    }
}
