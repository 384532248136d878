//! Calls of the runtime that map, copy and reserve device memory.

use crate::place;
use ferrotran_abi::offload::{MapItem, OffloadRoutine};
use ferrotran_ir::{
    Array, Build, Builder, Copier, Item, Low, Module, Offload, Op, OpData, OpKind, Rewrite, Type,
    Value,
};
use rustc_hash::FxHashMap;

/// Items laid out for the runtime: the device, their number and their address.
#[derive(Clone, Copy)]
struct Items([Value; 3]);

impl Items {
    fn new(
        b: &mut Builder,
        module: &mut Module,
        device: Value,
        items: &[Item],
        operands: &[Value],
    ) -> Items {
        let array = b.alloca(MapItem::SIZE * items.len() as u64, 8);
        for ((item, operands), position) in
            items.iter().zip(operands.chunks(Item::OPERANDS)).zip(0..)
        {
            let offsets = [
                MapItem::BASE,
                MapItem::BEGIN,
                MapItem::BYTES,
                MapItem::HOLDER,
                MapItem::HOLDER_BYTES,
                MapItem::SHAPE,
                MapItem::FLAGS,
                MapItem::NAME,
            ];
            let constants = [b.bytes(item.flags), b.symbol(module.add_c_string(&item.name))];
            for (offset, &value) in offsets.into_iter().zip(operands.iter().chain(&constants)) {
                b.store_at(array, position * MapItem::SIZE + offset, value);
            }
        }
        Items([device, b.i32(items.len() as i32), array])
    }

    fn call(self, b: &mut Builder, module: &mut Module, routine: OffloadRoutine) {
        if b.known(self.0[1]) != Some(0) {
            call(b, module, routine, &self.0);
        }
    }

    fn device_address(self, b: &mut Builder, position: usize) -> Value {
        b.load_at(self.0[2], position as u64 * MapItem::SIZE + MapItem::DEVICE, Type::Ptr)
    }
}

fn call(b: &mut Builder, module: &mut Module, routine: OffloadRoutine, arguments: &[Value]) {
    let place = place(b, module);
    b.call(routine.symbol(), &[&[place], arguments].concat());
}

fn read(
    b: &mut Builder,
    module: &mut Module,
    routine: OffloadRoutine,
    device: Value,
    address: Value,
    ty: Type,
) -> Rewrite {
    let (value, size) = (b.alloca(ty.size(), ty.align()), b.bytes(ty.size()));
    call(b, module, routine, &[device, value, address, size]);
    Rewrite::with(b.load(value, ty))
}

fn write(
    b: &mut Builder,
    module: &mut Module,
    routine: OffloadRoutine,
    device: Value,
    address: Value,
    value: Value,
) -> Rewrite {
    let (size, value) = (b.bytes(b.ty(value).size()), b.spill(value));
    call(b, module, routine, &[device, address, value, size]);
    Rewrite::remove()
}

pub fn lower(b: &mut Builder, module: &mut Module, kind: &Offload, op: &OpData) -> Rewrite {
    let (device, operands) = (op.operands[0], &op.operands[1..]);
    let (items, routine) = match kind {
        Offload::Peek => {
            return read(
                b,
                module,
                OffloadRoutine::DevicePeek,
                device,
                operands[0],
                b.ty(op.results[0]),
            );
        }
        Offload::Poke => {
            let present = b.is_nonzero(operands[0]);
            b.when(present, |b| {
                write(b, module, OffloadRoutine::DevicePoke, device, operands[0], operands[1]);
            });
            return Rewrite::remove();
        }
        Offload::Data(items) | Offload::Enter(items) => (items, OffloadRoutine::MapBegin),
        Offload::Exit(items) => (items, OffloadRoutine::MapEnd),
        Offload::Update(items) => (items, OffloadRoutine::MapUpdate),
        Offload::Declare(items) => {
            let Items([_, count, array]) = Items::new(b, module, device, items, operands);
            call(b, module, OffloadRoutine::Declare, &[count, array]);
            return Rewrite::remove();
        }
        Offload::Compute | Offload::Scalar(_) | Offload::Reduce(_) => return Rewrite::Keep,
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

/// A load or store of device memory that the host makes.
pub fn access_device(b: &mut Builder, module: &mut Module, device: Value, op: Op) -> Rewrite {
    let OpData { operands, results, .. } = b.function[op].clone();
    match results[..] {
        [result] => read(b, module, OffloadRoutine::DeviceRead, device, operands[0], b.ty(result)),
        _ => write(b, module, OffloadRoutine::DeviceWrite, device, operands[0], operands[1]),
    }
}

/// A compute region's own storage on the device. It is host storage mapped without copying, which
/// also serves when the device is the host.
#[derive(Default)]
pub struct Storage {
    /// By device address: the items, and the host's temporary.
    temporaries: FxHashMap<Value, (Items, Value)>,
    /// By compute op: the sizes of its allocas, which have become parameters of its region.
    allocas: FxHashMap<Op, Vec<Value>>,
}

impl Storage {
    pub fn reserve(
        &mut self,
        b: &mut Builder,
        module: &mut Module,
        compute: Op,
        op: Op,
    ) -> Rewrite {
        let (device, data) = (b.function[compute].operands[0], b.function[op].clone());
        if let OpKind::Low(Low::Alloca(slot)) = data.kind {
            // An alloca has no end, so it is mapped around the whole region by `map_allocas`.
            let (region, bytes) = (b.function[compute].regions[0], b.bytes(slot.size));
            let address = b.function.add_parameter(b.function.entry(region), Type::Ptr);
            self.allocas.entry(compute).or_default().push(bytes);
            return Rewrite::with(address);
        }
        let host = b.value(Array::Temporary, &data.operands, Type::Ptr);
        let operands = [host, host, data.operands[0], b.null(), b.i64(0), b.null()];
        let items = Items::new(b, module, device, &[own_item()], &operands);
        items.call(b, module, OffloadRoutine::MapBegin);
        let address = items.device_address(b, 0);
        self.temporaries.insert(address, (items, host));
        Rewrite::with(address)
    }

    pub fn release(&mut self, b: &mut Builder, module: &mut Module, op: Op) -> Rewrite {
        let (items, host) = self.temporaries[&b.function[op].operands[0]];
        items.call(b, module, OffloadRoutine::MapEnd);
        b.op(Array::Release, &[host], &[]);
        Rewrite::remove()
    }

    /// Turns a compute op whose allocas are on the device into a data region that maps them.
    pub fn map_allocas(&mut self, b: &mut Builder, op: Op) -> Rewrite {
        let Some(allocas) = self.allocas.remove(&op) else { return Rewrite::Keep };
        let (mut operands, null, zero) = (vec![b.function[op].operands[0]], b.null(), b.i64(0));
        let hosts: Vec<Value> =
            allocas.iter().map(|&bytes| b.value(Array::Temporary, &[bytes], Type::Ptr)).collect();
        operands.extend(
            hosts
                .iter()
                .zip(&allocas)
                .flat_map(|(&host, &bytes)| [host, host, bytes, null, zero, null]),
        );
        let region = b.function[op].regions[0];
        b.op_with_regions(Offload::Data(vec![own_item(); hosts.len()]), &operands, &[], &[region]);
        for host in hosts {
            b.op(Array::Release, &[host], &[]);
        }
        Rewrite::remove()
    }
}

fn own_item() -> Item {
    Item { flags: 0, name: "a temporary".into() }
}
