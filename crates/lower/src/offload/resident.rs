//! Variables that a declarative directive keeps on the device for as long as they exist.

use super::maps::{Action, Mapped};
use crate::context::unit::Unit;
use crate::context::{Cleanup, Lowerer};
use crate::variable::descriptor::Holder;
use ferrotran_abi::offload::flags::{DELETE, HOLD, IF_PRESENT, TO};
use ferrotran_ir::{Attributes, Build, Offload, Value};
use ferrotran_sema::program::offload::Map;
use ferrotran_sema::program::{AreaClass, Storage};

/// Tells the runtime of the static ones, before the main program starts.
pub fn declare_resident(unit: &mut Unit) {
    let program = unit.program;
    let is_static =
        |(id, _): &&(_, u64)| matches!(program.variables[*id].storage, Storage::InArea { .. });
    let resident: Vec<_> = program.resident.iter().filter(is_static).collect();
    let Some(&&(first, _)) = resident.first() else { return };
    let attributes = Attributes { constructor: true, ..Attributes::default() };
    let (mut this, _) = Lowerer::new(unit, attributes, &[], program.variables[first].span);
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
            let (start, bytes) = (this.symbol(symbol), this.bytes(area.size));
            data = this.view(start, bytes, &[]);
        } else if let Some(holder) = this.variable_holder(id) {
            let bytes = this.bytes(program.storage_of(holder.object).map_or(0, |(bytes, _)| bytes));
            (data, flags) = (this.view(holder.address, bytes, &[]), TO);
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

    /// After the holder has been given new storage.
    pub fn mirror_allocation(&mut self, holder: &Holder, data: Value) {
        let Some(name) = holder.mirrored else { return };
        let mapped = Mapped {
            holder: Some(*holder),
            ..self.mapped_data(name, HOLD, holder.object.ty, data)
        };
        let device = self.default_device();
        self.act_on_items(Action::Enter, device, &[mapped]);
    }

    /// After MOVE_ALLOC. A device copy that the data has keeps its values if `to` wants one too.
    pub fn mirror_move(&mut self, from: &Holder<'p>, to: &Holder<'p>) {
        let steps = [(to, Action::Enter, HOLD | TO), (from, Action::Exit, HOLD)];
        for (holder, action, flags) in steps {
            let Some(name) = holder.mirrored else { continue };
            let data = self.held(to);
            let mapped = self.mapped_whole(name, flags, to.object.ty, data);
            let device = self.default_device();
            let exists = self.exists(data);
            self.when(exists, |this| {
                this.act_on_items(action, device, &[Mapped { holder: Some(*holder), ..mapped }])
            });
        }
    }

    /// After the holder has lost its storage, so that device code sees that too.
    pub fn mirror_nullification(&mut self, holder: &Holder) {
        let Some(name) = holder.mirrored else { return };
        let (bytes, _) = self.program.storage_of(holder.object).unwrap_or_default();
        let bytes = self.bytes(bytes);
        let itself = self.view(holder.address, bytes, &[]);
        let mapped = self.mapped_whole(name, TO | IF_PRESENT, holder.object.ty, itself);
        let device = self.default_device();
        self.act_on_items(Action::Update, device, &[mapped]);
    }

    /// Before storage that the holder has had is freed.
    pub fn mirror_deallocation(&mut self, holder: &Holder, data: Value) {
        let Some(name) = holder.mirrored else { return };
        let both = [HOLD | DELETE, DELETE]
            .map(|flags| self.mapped_data(name, flags, holder.object.ty, data));
        let device = self.default_device();
        self.act_on_items(Action::Exit, device, &both);
    }
}
