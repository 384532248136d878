//! Calls of the runtime that map and copy device memory.

use crate::place;
use ferrotran_abi::offload::{MapItem, OffloadRoutine};
use ferrotran_ir::{
    Build, Builder, Copier, Item, ItemOperands, Module, Offload, Op, OpData, OpView, Rewrite, Type,
    Value,
};

/// Items laid out for the runtime.
#[derive(Clone, Copy)]
struct Items {
    device: Value,
    count: Value,
    array: Value,
}

impl Items {
    fn new(
        b: &mut Builder,
        module: &mut Module,
        device: Value,
        items: &[Item],
        operands: &[Value],
    ) -> Items {
        let array = b.alloca(MapItem::SIZE * items.len() as u64, 8);
        for ((item, lies), position) in items.iter().zip(ItemOperands::decode(operands)).zip(0..) {
            let fields = [
                (MapItem::BASE, lies.base),
                (MapItem::BEGIN, lies.begin),
                (MapItem::BYTES, lies.bytes),
                (MapItem::HOLDER, lies.holder),
                (MapItem::HOLDER_BYTES, lies.holder_bytes),
                (MapItem::SHAPE, lies.shape),
                (MapItem::FLAGS, b.bytes(item.flags.bits())),
                (MapItem::NAME, b.symbol(module.add_c_string(&item.name))),
            ];
            for (offset, value) in fields {
                b.store_at(array, position * MapItem::SIZE + offset, value);
            }
        }
        Items { device, count: b.i32(items.len() as i32), array }
    }

    fn call(self, b: &mut Builder, module: &mut Module, routine: OffloadRoutine) {
        if b.known(self.count) != Some(0) {
            call(b, module, routine, &[self.device, self.count, self.array]);
        }
    }

    fn device_address(self, b: &mut Builder, position: usize) -> Value {
        b.load_at(self.array, position as u64 * MapItem::SIZE + MapItem::DEVICE, Type::Ptr)
    }
}

pub fn call(b: &mut Builder, module: &mut Module, routine: OffloadRoutine, arguments: &[Value]) {
    let place = place(b, module);
    b.call(routine.symbol(), &[&[place], arguments].concat());
}

pub fn read(
    b: &mut Builder,
    module: &mut Module,
    routine: OffloadRoutine,
    device: Value,
    address: Value,
    ty: Type,
) -> Value {
    let (value, size) = (b.alloca(ty.size(), ty.align()), b.bytes(ty.size()));
    call(b, module, routine, &[device, value, address, size]);
    b.load(value, ty)
}

pub fn lower(b: &mut Builder, module: &mut Module, kind: &Offload, op: &OpData) -> Rewrite {
    let OpView::Map { device, items: operands } = op.view() else { return Rewrite::Keep };
    let (items, routine) = match kind {
        Offload::Data(items) | Offload::Enter(items) => (items, OffloadRoutine::MapBegin),
        Offload::Exit(items) => (items, OffloadRoutine::MapEnd),
        Offload::Update(items) => (items, OffloadRoutine::MapUpdate),
        Offload::Declare(items) => {
            let Items { count, array, .. } = Items::new(b, module, device, items, operands);
            call(b, module, OffloadRoutine::Declare, &[count, array]);
            return Rewrite::remove();
        }
        _ => return Rewrite::Keep,
    };
    let laid_out = Items::new(b, module, device, items, operands);
    laid_out.call(b, module, routine);
    if let [region] = op.regions[..] {
        let addresses: Vec<Value> =
            (0..items.len()).map(|position| laid_out.device_address(b, position)).collect();
        Copier::default().inline(b, region, &addresses);
        laid_out.call(b, module, OffloadRoutine::MapEnd);
    }
    Rewrite::remove()
}

/// A load of device memory that the host makes, and has to wait for.
pub fn read_device(b: &mut Builder, module: &mut Module, device: Value, load: Op) -> Rewrite {
    let OpView::Load { address, .. } = b.function[load].view() else { return Rewrite::Keep };
    let ty = b.ty(b.function[load].result());
    Rewrite::with(read(b, module, OffloadRoutine::DeviceRead, device, address, ty))
}
