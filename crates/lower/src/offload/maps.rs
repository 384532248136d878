//! Data clauses: the bytes that each item spans, and the ops that map them.

use crate::context::Lowerer;
use crate::holder::Holder;
use crate::variable::Binding;
use ferrotran_abi::offload::flags::*;
use ferrotran_ir::{self as ir, Build, Item, Loop, Offload, Predicate, Value};
use ferrotran_sema::program::offload::{Map, Place, Reach};
use ferrotran_sema::program::{ExprKind, Indirection, Stmt, Type, VariableId};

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
    pub flags: u64,
    pub ty: Type,
    /// The item. Its address is null if it is absent, unallocated or disassociated.
    pub data: Value,
    /// The address that code indexes from.
    pub base: Value,
    /// What starts there.
    pub whole: Value,
    pub holder: Option<Holder<'p>>,
    /// Its elements are known to be adjacent.
    pub is_packed: bool,
    /// The components to leave out, if the others' allocations go along.
    pub deep: Option<&'p [u32]>,
}

impl<'p> Lowerer<'_, 'p> {
    /// The same shape and strides at another address.
    pub(super) fn moved(&mut self, data: Value, base: Value) -> Value {
        if self.ty(data) == ir::Type::Ptr {
            return base;
        }
        let (size, dimensions) = (self.element_size(data), self.dimensions(data));
        self.view(base, size, &dimensions)
    }

    /// Lets an optional allocatable or pointer be looked into although it is absent.
    pub(super) fn stand_in_for_absent(&mut self, id: VariableId) {
        let present = self.is_present(id);
        if let (Binding::Indirect { address, size }, None) = (self.binding(id), self.known(present))
        {
            let blank = self.empty_holder(&self.program.variables[id].object);
            let address = self.select(present, address, blank);
            self.bind(id, Binding::Indirect { address, size });
        }
    }

    pub(super) fn mapped_data<'m>(
        &mut self,
        name: &str,
        flags: u64,
        ty: Type,
        data: Value,
    ) -> Mapped<'m> {
        if ty.is_polymorphic() {
            self.error(self.span, "polymorphic data on a device is not supported yet");
        }
        let base = self.address_of(data);
        Mapped {
            name: name.into(),
            flags,
            ty,
            data,
            base,
            whole: data,
            holder: None,
            is_packed: true,
            deep: None,
        }
    }

    pub(super) fn evaluate_map(&mut self, map: &'p Map) -> Mapped<'p> {
        let Map { item, flags, reach } = map;
        self.rebinding(|this| {
            item.root_variable().inspect(|&id| this.stand_in_for_absent(id));
            let (name, mut data) = (this.name_of(item), this.variable(item));
            if *reach == Reach::Pointee {
                let (address, nothing) = (this.load(data, ir::Type::Ptr), this.i64(0));
                let data = this.view(address, nothing, &[]);
                return this.mapped_data(&name, *flags, item.ty, data);
            }
            let holder = this.holder(map.whole());
            let whole = match (&holder, &map.whole().kind) {
                (Some(holder), _) => this.held(holder),
                (None, ExprKind::Variable(id)) => this.whole_variable(*id),
                _ => data,
            };
            let may_be_missing = holder.is_some()
                || item.root_variable().is_some_and(|id| {
                    crate::convention::passing(&this.program.variables[id]).optional
                });
            if may_be_missing {
                let (exists, first, null) =
                    (this.exists(whole), this.address_of(data), this.null());
                let first = this.select(exists, first, null);
                data = this.moved(data, first);
            }
            if this.object_of(item).is_some_and(|it| it.shape.is_assumed_size()) {
                // Its first element stands for whatever part of it is present.
                let (first, size) = (this.address_of(data), this.element_size(data));
                data = this.view(first, size, &[]);
            }
            let deep = if let Reach::Deep { except } = reach { Some(&except[..]) } else { None };
            let (base, is_packed) = (this.address_of(whole), this.is_simply_contiguous(item));
            Mapped { name, flags: *flags, ty: item.ty, data, base, whole, holder, is_packed, deep }
        })
    }

    /// The first byte, the number of bytes up to the last, and whether there are no gaps.
    fn span_of(&mut self, it: &Mapped) -> (Value, Value, Value) {
        let view = self.as_view(it.data, it.ty);
        let (mut first, size, count) =
            (self.base(view), self.element_size(view), self.element_count(view));
        let packed = self.mul(count, size);
        if it.is_packed {
            return (first, packed, self.bool(true));
        }
        let (mut bytes, zero) = (size, self.i64(0));
        for dimension in self.dimensions(view) {
            let steps = self.plus(dimension.extent, -1);
            let reach = self.mul(steps, dimension.stride);
            let (back, distance) = (self.min(reach, zero), self.unary(ir::Unary::Abs, reach));
            (first, bytes) = (self.offset(first, back), self.add(bytes, distance));
        }
        let (start, has_elements) =
            (self.base(view), self.compare_with(Predicate::Greater, count, 0));
        let exists = self.is_nonzero(start);
        let is_real = self.and(exists, has_elements);
        let (first, bytes) =
            (self.select(is_real, first, start), self.select(is_real, bytes, zero));
        (first, bytes, self.compare(Predicate::LessOrEqual, bytes, packed))
    }

    /// The bounds by which the checker names an element.
    fn shape_record(&mut self, whole: Value) -> Value {
        let dimensions = if self.ty(whole) == ir::Type::Ptr {
            Vec::new()
        } else {
            self.dimensions(whole).to_vec()
        };
        if dimensions.is_empty() {
            return self.null();
        }
        let mut words = vec![self.i64(dimensions.len() as i64)];
        words.extend(dimensions.iter().flat_map(|it| [it.lower, it.extent, it.stride]));
        let record = self.alloca(8 * words.len() as u64, 8);
        words
            .into_iter()
            .zip(0..)
            .for_each(|(word, position)| self.store_at(record, 8 * position, word));
        record
    }

    fn item_operands(
        &mut self,
        it: &Mapped,
        first: Value,
        bytes: Value,
        shape: Value,
    ) -> [Value; Item::OPERANDS] {
        let holder_bytes = it.holder.and_then(|holder| self.program.storage_of(holder.object));
        let holder = it.holder.map_or(self.null(), |holder| holder.address);
        [
            it.base,
            first,
            bytes,
            holder,
            self.bytes(holder_bytes.map_or(0, |(bytes, _)| bytes)),
            shape,
        ]
    }

    /// The op's items and operands. Each of `mapped` gives its first item, in order.
    pub(super) fn items_of(
        &mut self,
        device: Value,
        mapped: &[Mapped],
        creates: bool,
    ) -> (Vec<Item>, Vec<Value>) {
        let (mut items, mut operands, mut gaps) = (Vec::new(), vec![device], Vec::new());
        for it in mapped {
            let (first, bytes, is_dense) = self.span_of(it);
            items.push(Item { flags: it.flags, name: it.name.clone() });
            let may_create = creates && it.flags & (PRESENT | LOOKUP | NO_CREATE | ATTACH) == 0;
            let shape = if may_create { self.shape_record(it.whole) } else { self.null() };
            operands.extend(self.item_operands(it, first, bytes, shape));
            if creates
                && !it.is_packed
                && it.flags & (TO | PRESENT | LOOKUP | NO_CREATE | ATTACH) == 0
            {
                let null = self.null();
                gaps.push((it, self.select(is_dense, null, first), bytes));
            }
        }
        // What lies between the elements is copied out with them, so it must be copied in.
        for (it, first, bytes) in gaps {
            items.push(Item { flags: TO | UNCOUNTED, name: it.name.clone() });
            operands.extend([first, first, bytes, self.null(), self.i64(0), self.null()]);
        }
        (items, operands)
    }

    pub(super) fn data_directive(&mut self, action: Action, place: &Place, maps: &'p [Map]) {
        let device = self.device_of(place);
        let mapped: Vec<Mapped> = maps.iter().map(|map| self.evaluate_map(map)).collect();
        self.act(action, device, &mapped);
    }

    /// A structure is on the device before its components are, and after.
    pub(super) fn act(&mut self, action: Action, device: Value, mapped: &[Mapped]) {
        if action == Action::Exit {
            self.act_on_components(action, device, mapped);
        }
        let (direct, scattered): (Vec<_>, Vec<_>) =
            mapped.iter().cloned().partition(|it| it.is_packed || action != Action::Update);
        let (items, operands) = self.items_of(device, &direct, action == Action::Enter);
        let op = match action {
            Action::Enter => Offload::Enter(items),
            Action::Exit => Offload::Exit(items),
            Action::Update => Offload::Update(items),
        };
        self.op(op, &operands, &[]);
        scattered.iter().for_each(|it| self.update_section(device, it));
        if action != Action::Exit {
            self.act_on_components(action, device, mapped);
        }
    }

    /// Copies the longest runs that have no gaps.
    fn update_section(&mut self, device: Value, it: &Mapped) {
        let (first, bytes, is_dense) = self.span_of(it);
        let update = |this: &mut Self, first: Value, bytes: Value| {
            let operands = [device, first, first, bytes, this.null(), this.i64(0), this.null()];
            this.op(
                Offload::Update(vec![Item { flags: it.flags, name: it.name.clone() }]),
                &operands,
                &[],
            );
        };
        self.choose(is_dense, |this, is_dense| {
            if is_dense {
                update(this, first, bytes);
                return Vec::new();
            }
            let (size, column, one) =
                (this.element_size(it.data), this.dimensions(it.data)[0], this.i64(1));
            let (is_run, mut extents) =
                (this.compare(Predicate::Equal, column.stride, size), this.extents(it.data));
            let length = this.select(is_run, column.extent, one);
            extents[0] = this.select(is_run, one, column.extent);
            let bytes = this.mul(length, size);
            this.each_element(Loop::default(), &extents, |this, subscripts| {
                let first = this.element(it.data, subscripts);
                update(this, first, bytes);
            });
            Vec::new()
        });
    }

    fn act_on_components(&mut self, action: Action, device: Value, mapped: &[Mapped]) {
        for it in mapped {
            let (Some(except), Type::Derived(id)) = (it.deep, it.ty) else { continue };
            let (flags, ty, exists) = (it.flags, it.ty, self.exists(it.data));
            let name = format!(
                "{}.{action:?}.{flags}.{except:?}",
                self.program.derived_types[id].link_name
            );
            let routine = self.helper(name, &[ir::Type::I64, ir::Type::Ptr], |this, arguments| {
                for (index, _) in
                    this.owning_components(id).into_iter().filter(|it| !except.contains(&it.0))
                {
                    let (component, data) =
                        (this.component(ty, index), this.select_component(arguments[1], ty, index));
                    let name = format!("the component {}", component.name);
                    let mut inner = this.mapped_data(&name, flags, component.object.ty, data);
                    inner.holder = this.component_holder(arguments[1], ty, index);
                    inner.deep = this.owns_memory(inner.ty).then_some(&[]);
                    match component.object.indirection {
                        Indirection::Direct => {
                            this.act_on_components(action, arguments[0], &[inner])
                        }
                        _ => this.act(action, arguments[0], &[inner]),
                    }
                }
                None
            });
            self.when(exists, |this| {
                this.each_address(it.data, |this, address| this.call(routine, &[device, address]))
            });
        }
    }

    /// Runs `body` while the items are mapped, and gives it the device address of each one's base.
    pub(super) fn while_mapped(
        &mut self,
        device: Value,
        mapped: &[Mapped],
        body: impl FnOnce(&mut Self, &[Value]),
    ) {
        let (items, operands) = self.items_of(device, mapped, true);
        let span = self.span;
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
        if maps.iter().all(|map| map.flags & (LOOKUP | OPENMP) == 0) {
            let directive = self.span;
            self.map_until_scope_ends(device, &mapped);
            self.scope(|this| this.closed_statements(body));
            return self.at(directive);
        }
        self.while_mapped(device, &mapped, |this, addresses| {
            let mut redirected = Vec::new();
            for ((map, it), &address) in maps.iter().zip(&mapped).zip(addresses) {
                match (&map.whole().kind, it.holder) {
                    _ if map.flags & LOOKUP == 0 => {}
                    (&ExprKind::Variable(id), _) if map.reach == Reach::Pointee => {
                        this.privatise(id, false);
                        let pointer = this.whole_variable(id);
                        this.store(pointer, address);
                    }
                    (&ExprKind::Variable(id), _) => this.rebind_at(id, address),
                    (_, holder) => {
                        redirected.extend(holder.map(|holder| (holder, address, it.base)))
                    }
                }
            }
            redirected.iter().for_each(|(holder, address, _)| this.hold_base(holder, *address));
            this.closed_statements(body);
            redirected.iter().for_each(|(holder, _, base)| this.hold_base(holder, *base));
        });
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
