//! Data clauses: the bytes that each item spans, and the ops that map them.

use crate::context::Lowerer;
use crate::variable::Binding;
use crate::variable::descriptor::DescriptorRef;
use ferrotran_abi::offload::MapFlags;
use ferrotran_ir::{self as ir, Build, Item, Offload, Predicate, Value};
use ferrotran_sema::program::offload::{Map, MapperItems, Place, Reach};
use ferrotran_sema::program::{ExprKind, Indirection, Stmt, Type, VariableId};

/// An item with any of these flags uses only what is present already.
const NEVER_CREATES: MapFlags =
    MapFlags::PRESENT.union(MapFlags::LOOKUP).union(MapFlags::NO_CREATE).union(MapFlags::ATTACH);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Enter,
    Exit,
    Update,
}

/// An item whose bounds have been evaluated.
#[derive(Clone)]
pub struct Mapped<'p> {
    pub name: String,
    pub flags: MapFlags,
    pub ty: Type,
    /// The item. Its address is null if it is absent, unallocated or disassociated.
    pub data: Value,
    /// The address that code indexes from.
    pub base: Value,
    /// The whole array or scalar that starts at `base`.
    pub whole: Value,
    pub descriptor: Option<DescriptorRef<'p>>,
    /// Its elements are known to be adjacent.
    pub is_packed: bool,
    /// The components to leave out, if the others' allocations go along.
    pub deep: Option<&'p [u32]>,
    pub from_mappers: &'p [MapperItems],
    /// The address and the size of the structure in whose own bytes it lies.
    pub structure: Option<[Value; 2]>,
}

impl<'p> Lowerer<'_, 'p> {
    /// The same shape and strides at another address.
    pub(super) fn moved(&mut self, data: Value, base: Value) -> Value {
        if self.ty(data) == ir::Type::Ptr {
            return base;
        }
        let size = self.element_size(data);
        let dimensions = self.dimensions(data);
        self.view(base, size, &dimensions)
    }

    /// Lets an optional allocatable or pointer be looked into although it is absent.
    pub(super) fn stand_in_for_absent(&mut self, id: VariableId) {
        let present = self.is_present(id);
        if let (Binding::Indirect { address, size }, None) = (self.binding(id), self.known(present))
        {
            let blank = self.empty_descriptor(&self.program.variables[id].object);
            let address = self.select(present, address, blank);
            self.bind(id, Binding::Indirect { address, size });
        }
    }

    /// Polymorphic data is taken with the size of its dynamic type.
    pub(super) fn mapped_data<'m>(
        &mut self,
        name: &str,
        flags: MapFlags,
        ty: Type,
        data: Value,
    ) -> Mapped<'m> {
        let base = self.address_of(data);
        Mapped {
            name: name.into(),
            flags,
            ty,
            data,
            base,
            whole: data,
            descriptor: None,
            is_packed: true,
            deep: None,
            from_mappers: &[],
            structure: None,
        }
    }

    pub(super) fn evaluate_map(&mut self, map: &'p Map) -> Mapped<'p> {
        let Map { item, flags, reach } = map;
        self.rebinding(|this| {
            if let Some(id) = item.root_variable() {
                this.stand_in_for_absent(id);
            }
            let name = this.name_of(item);
            let mut data = this.variable(item);
            if let Reach::Pointee = reach {
                let address = this.load(data, ir::Type::Ptr);
                let nothing = this.i64(0);
                let data = this.view(address, nothing, &[]);
                return this.mapped_data(&name, *flags, item.ty, data);
            }
            let descriptor = this.descriptor_of(map.whole());
            let whole = match (&descriptor, &map.whole().kind) {
                (Some(descriptor), _) => this.data_of(descriptor),
                (None, ExprKind::Variable(id)) => this.whole_variable(*id),
                _ => data,
            };
            let may_be_missing = descriptor.is_some()
                || item.root_variable().is_some_and(|id| {
                    crate::call::convention::passing(&this.program.variables[id]).optional
                });
            if may_be_missing {
                let exists = this.exists(whole);
                let first = this.address_of(data);
                let null = this.null();
                let first = this.select(exists, first, null);
                data = this.moved(data, first);
            }
            if this.object_of(item).is_some_and(|object| object.shape.is_assumed_size()) {
                // Its first element stands for whatever part of it is present.
                let first = this.address_of(data);
                let size = this.element_size(data);
                data = this.view(first, size, &[]);
            }
            let (deep, from_mappers) = match reach {
                Reach::Deep { except, from_mappers } => (Some(&except[..]), &from_mappers[..]),
                _ => (None, &[][..]),
            };
            Mapped {
                name,
                flags: *flags,
                ty: item.ty,
                data,
                base: this.address_of(whole),
                whole,
                descriptor,
                is_packed: this.is_simply_contiguous(item),
                deep,
                from_mappers,
                structure: this.enclosing_structure(map),
            }
        })
    }

    /// The outermost scalar structure that has the item within its own bytes.
    fn enclosing_structure(&mut self, map: &Map) -> Option<[Value; 2]> {
        // OpenMP maps that structure too.
        if map.flags.intersects(MapFlags::OPENMP | NEVER_CREATES) {
            return None;
        }
        let mut outermost = None;
        for part in map.item.with_bases() {
            if self.indirection_of(part) != Indirection::Direct {
                break;
            } else if let ExprKind::Component { base, .. } = &part.kind
                && base.rank == 0
            {
                outermost = Some(base);
            }
        }
        let structure = outermost?;
        let data = self.variable(structure);
        Some([self.address_of(data), self.size_of_element(data, structure.ty)])
    }

    /// The first byte, and the number of bytes up to the last.
    fn span_of(&mut self, mapped: &Mapped) -> (Value, Value) {
        let view = self.as_view(mapped.data, mapped.ty);
        let mut first = self.base(view);
        let size = self.element_size(view);
        let count = self.element_count(view);
        if mapped.is_packed {
            return (first, self.mul(count, size));
        }
        let mut bytes = size;
        let zero = self.i64(0);
        for dimension in self.dimensions(view) {
            let steps = self.plus(dimension.extent, -1);
            let reach = self.mul(steps, dimension.stride);
            let back = self.min(reach, zero);
            let distance = self.unary(ir::Unary::Abs, reach);
            first = self.offset(first, back);
            bytes = self.add(bytes, distance);
        }
        let start = self.base(view);
        let has_elements = self.compare_with(Predicate::Greater, count, 0);
        let exists = self.is_nonzero(start);
        let is_real = self.and(exists, has_elements);
        (self.select(is_real, first, start), self.select(is_real, bytes, zero))
    }

    /// The ABI's `shape`: the bounds by which the checker names the elements of new data, and where
    /// the elements of a section lie.
    fn shape_record(&mut self, mapped: &Mapped, may_create: bool) -> Value {
        let has_bounds = may_create && self.ty(mapped.whole) != ir::Type::Ptr;
        let bounds = if has_bounds { self.dimensions(mapped.whole).to_vec() } else { Vec::new() };
        if bounds.is_empty() && mapped.is_packed {
            return self.null();
        }
        let mut words = vec![self.i64(bounds.len() as i64)];
        words.extend(bounds.iter().flat_map(|axis| [axis.lower, axis.extent, axis.stride]));
        if !mapped.is_packed {
            let view = self.as_view(mapped.data, mapped.ty);
            let axes = self.dimensions(view);
            words.extend([self.element_size(view), self.i64(axes.len() as i64)]);
            words.extend(axes.iter().flat_map(|axis| [axis.extent, axis.stride]));
        }
        let record = self.alloca(8 * words.len() as u64, 8);
        for (word, position) in words.into_iter().zip(0..) {
            self.store_at(record, 8 * position, word);
        }
        record
    }

    /// The op's items and operands: one item for each of `mapped`, in order.
    pub(super) fn items_of(
        &mut self,
        device: Value,
        mapped: &[Mapped],
        creates: bool,
    ) -> (Vec<Item>, Vec<Value>) {
        let mut items = Vec::new();
        let mut operands = vec![device];
        for mapped in mapped {
            let mut flags =
                if mapped.is_packed { mapped.flags } else { mapped.flags | MapFlags::STRIDED };
            // The ABI calls this the `holder`.
            let [container, container_bytes] = match (mapped.descriptor, mapped.structure) {
                (Some(descriptor), _) => {
                    let (bytes, _) = self.program.storage_of(descriptor.object).unwrap_or_default();
                    [descriptor.address, self.bytes(bytes)]
                }
                (None, Some(structure)) => {
                    flags |= MapFlags::EMBEDDED;
                    structure
                }
                (None, None) => [self.null(), self.i64(0)],
            };
            let (first, bytes) = self.span_of(mapped);
            let shape = self.shape_record(mapped, creates && !flags.intersects(NEVER_CREATES));
            items.push(Item { flags, name: mapped.name.clone() });
            operands.extend([mapped.base, first, bytes, container, container_bytes, shape]);
        }
        (items, operands)
    }

    pub(super) fn items_of_region(
        &mut self,
        device: Value,
        mapped: &[Mapped],
    ) -> (Vec<Item>, Vec<Value>) {
        let (mut items, operands) = self.items_of(device, mapped, true);
        for item in items.iter_mut().filter(|item| !item.flags.contains(MapFlags::LOOKUP)) {
            item.flags |= MapFlags::REGION;
        }
        (items, operands)
    }

    pub(super) fn data_directive(&mut self, action: Action, place: &Place, maps: &'p [Map]) {
        let device = self.device_of(place);
        let mapped: Vec<Mapped> = maps.iter().map(|map| self.evaluate_map(map)).collect();
        self.act(action, device, &mapped);
    }

    /// A structure is on the device before its components are, and after.
    fn act(&mut self, action: Action, device: Value, mapped: &[Mapped<'p>]) {
        if action == Action::Exit {
            self.act_on_components(action, device, mapped);
        }
        self.act_on_items(action, device, mapped);
        if action != Action::Exit {
            self.act_on_components(action, device, mapped);
        }
    }

    pub(super) fn act_on_items(&mut self, action: Action, device: Value, mapped: &[Mapped]) {
        let (items, operands) = self.items_of(device, mapped, action == Action::Enter);
        let op = match action {
            Action::Enter => Offload::Enter(items),
            Action::Exit => Offload::Exit(items),
            Action::Update => Offload::Update(items),
        };
        self.op(op, &operands, &[]);
    }

    fn act_on_components(&mut self, action: Action, device: Value, mapped: &[Mapped<'p>]) {
        for structure in mapped {
            let Some(except) = structure.deep else { continue };
            let routine = self.component_routine(action, structure, except);
            let exists = self.exists(structure.data);
            self.when(exists, |this| {
                this.each_address(structure.data, |this, element| {
                    this.call(routine, &[device, element]);
                    for from_mappers in structure.from_mappers {
                        this.act_on_mapper_items(action, device, from_mappers, element);
                    }
                })
            });
        }
    }

    /// Takes a device and a structure, and acts on the allocatable components of its declared type.
    fn component_routine(
        &mut self,
        action: Action,
        structure: &Mapped,
        except: &[u32],
    ) -> ir::Symbol {
        let id = structure.ty.derived().expect("only a structure has components");
        let flags = structure.flags & !MapFlags::TOGETHER;
        let name = format!(
            "{}.{action:?}.{}.{except:?}",
            self.program.derived_types[id].link_name,
            flags.bits()
        );
        self.helper(name, &[ir::Type::I64, ir::Type::Ptr], |this, arguments| {
            let device = arguments[0];
            let address = arguments[1];
            let ty = Type::Derived(id);
            for (index, _) in this.owning_components(id) {
                if except.contains(&index) {
                    continue;
                }
                let component = this.component(ty, index);
                let data = this.select_component(address, ty, index);
                let name = format!("the component {}", component.name);
                let mut inner = this.mapped_data(&name, flags, component.object.ty, data);
                inner.descriptor = this.component_descriptor(address, ty, index);
                if inner.ty.derived().is_some() && this.owns_memory(inner.ty.declared()) {
                    inner.deep = Some(&[]);
                }
                match component.object.indirection {
                    Indirection::Direct => this.act_on_components(action, device, &[inner]),
                    _ => this.act(action, device, &[inner]),
                }
            }
            None
        })
    }

    /// Acts on what a mapper names for one element. An item within the element's own bytes has moved
    /// with the element already, so only its components are left.
    fn act_on_mapper_items(
        &mut self,
        action: Action,
        device: Value,
        from_mappers: &'p MapperItems,
        element: Value,
    ) {
        self.scope(|this| {
            this.bind(from_mappers.element, Binding::Direct(element));
            let mut within = Vec::new();
            let mut beyond = Vec::new();
            for map in &from_mappers.maps {
                let list =
                    if map.lies_in_its_variable(this.program) { &mut within } else { &mut beyond };
                list.push(this.evaluate_map(map));
            }
            this.act_on_components(action, device, &within);
            this.act(action, device, &beyond);
        })
    }

    /// Runs a compute region while the items are mapped, and gives it the device address of each
    /// one's base.
    pub(super) fn while_mapped(
        &mut self,
        device: Value,
        mapped: &[Mapped<'p>],
        body: impl FnOnce(&mut Self, &[Value]),
    ) {
        let mut marked = mapped.to_vec();
        for item in &mut marked {
            if mapped.iter().filter(|other| other.name == item.name).count() > 1 {
                item.flags |= MapFlags::TOGETHER;
            }
        }
        self.data_op(device, &marked, body);
    }

    fn data_op(
        &mut self,
        device: Value,
        mapped: &[Mapped<'p>],
        body: impl FnOnce(&mut Self, &[Value]),
    ) {
        let (items, operands) = self.items_of_region(device, mapped);
        let span = self.span();
        let (region, _) = self.region(&vec![ir::Type::Ptr; items.len()], |this, addresses| {
            this.act_on_components(Action::Enter, device, mapped);
            this.scope(|this| body(this, addresses));
            this.at(span);
            this.act_on_components(Action::Exit, device, mapped);
            Vec::new()
        });
        self.op_with_regions(Offload::Data(items), &operands, &[], &[region]);
    }

    pub(super) fn data_region(&mut self, place: &Place, maps: &'p [Map], body: &'p [Stmt]) {
        let device = self.device_of(place);
        let mapped: Vec<Mapped> = maps.iter().map(|map| self.evaluate_map(map)).collect();
        // A branch may leave OpenACC's `data`, so that is a scope and not a region of the IR.
        if maps.iter().all(|map| !map.flags.intersects(MapFlags::LOOKUP | MapFlags::OPENMP)) {
            let directive = self.span();
            self.map_until_scope_ends(device, &mapped);
            self.scope(|this| this.closed_statements(body));
            return self.at(directive);
        }
        self.data_op(device, &mapped, |this, addresses| {
            let mut redirected = Vec::new();
            for ((map, item), &address) in maps.iter().zip(&mapped).zip(addresses) {
                match (&map.whole().kind, item.descriptor) {
                    _ if !map.flags.contains(MapFlags::LOOKUP) => {}
                    (&ExprKind::Variable(id), _) if let Reach::Pointee = map.reach => {
                        this.privatise(id, false);
                        let pointer = this.whole_variable(id);
                        this.store(pointer, address);
                    }
                    (&ExprKind::Variable(id), _) => this.rebind_at(id, address),
                    (_, Some(descriptor)) => redirected.push((descriptor, address, item.base)),
                    (_, None) => {}
                }
            }
            redirected
                .iter()
                .for_each(|(descriptor, address, _)| this.set_base(descriptor, *address));
            this.closed_statements(body);
            redirected.iter().for_each(|(descriptor, _, base)| this.set_base(descriptor, *base));
        });
    }

    /// Makes an associate name stand for a device address, and promises nothing of what is there.
    pub(super) fn rebind_alias(&mut self, id: VariableId, address: Value) {
        let data = self.whole_variable(id);
        let data = self.moved(data, address);
        self.bind(id, Binding::Direct(data));
    }

    /// Makes a variable stand for its copy at this address.
    pub(super) fn rebind_at(&mut self, id: VariableId, address: Value) {
        self.stand_in_for_absent(id);
        let data = self.whole_variable(id);
        let data = self.moved(data, address);
        let binding = match self.program.variables[id].object.indirection {
            Indirection::Direct => Binding::Direct(self.declare(id, data)),
            Indirection::Allocatable => Binding::Resolved(self.declare(id, data)),
            Indirection::Pointer => Binding::Resolved(self.declare_pointee(id, data)),
        };
        self.bind(id, binding);
    }
}
