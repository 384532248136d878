//! Polymorphic data, and the records that describe types at run time.
//!
//! Polymorphic data is a view whose element size varies, like a string. The IR's `TypedSize` op joins
//! that size with the dynamic type, so a section or an element of the view has the type too.
//!
//! Each file makes the records that it needs. A type's identity is a hash of its link name, so
//! records of different files and libraries agree without sharing a symbol.

use crate::call::convention::dummies;
use crate::context::Lowerer;
use crate::context::types::register;
use crate::context::unit::Unit;
use ferrotran_abi::Category;
use ferrotran_abi::descriptor;
use ferrotran_ir::{
    self as ir, Access, Build, CallKind, Global, Low, Predicate, RecordPart, Symbol, Value,
};
use ferrotran_sema::program::{
    Expr, ExprKind, Indirection, Intrinsic, Procedure, Storage, Type, VariableId,
};

/// The words of a type's record, which the addresses of its bindings follow. An address is null
/// where the type has nothing to do.
#[derive(Clone, Copy)]
pub enum RecordEntry {
    Identity,
    /// The number of ancestors.
    Depth,
    /// Where in the record the identities from the base type to this one start.
    Lineage,
    /// The address of the default value.
    Initial,
    /// (to, from), where `to` holds nothing.
    Copy,
    /// (object)
    Destroy,
    /// (descriptor of adjacent elements, their number)
    Finalise,
    /// (to, from), for a type some of whose components have a defined assignment.
    AssignParts,
    Bindings,
}

const WORD: u64 = 8;
/// Comes just before the lineage if components depend on length parameters. Other records have an
/// address there, or null.
const AUTOMATIC_PARTS_MARK: u64 = 1;

fn word(value: u64) -> ir::Run {
    ir::Run::Bytes(value.to_le_bytes().into())
}

fn address(symbol: Option<Symbol>) -> ir::Run {
    symbol
        .map_or(ir::Run::Zeros(WORD), |symbol| ir::Run::Address(ir::Address { symbol, offset: 0 }))
}

/// FNV-1a, which is the same in every build of the compiler.
fn stable_hash(text: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

impl Lowerer<'_, '_> {
    fn identity_of(&self, ty: Type) -> u64 {
        stable_hash(&self.program.type_name(ty))
    }

    /// What the procedures that one pointer or binding can stand for have in common. An overriding
    /// binding takes another type of the family, so a polymorphic dummy counts as its base type.
    pub fn interface_of(&self, procedure: &Procedure) -> u64 {
        if procedure.dummies.is_none() {
            return CallKind::ANY_INTERFACE;
        }
        let describe = |id: VariableId| {
            let object = &self.program.variables[id].object;
            let name = match object.ty {
                Type::Procedure(_) => "procedure".into(),
                ty if ty.is_polymorphic() => {
                    self.program.type_name(self.ancestry(ty.declared())[0])
                }
                ty => self.program.type_name(ty),
            };
            format!("{name}({}) ", object.shape.rank())
        };
        stable_hash(
            &procedure
                .result
                .into_iter()
                .chain(dummies(procedure))
                .map(describe)
                .collect::<String>(),
        )
    }

    /// From the base type to this one.
    fn ancestry(&self, ty: Type) -> Vec<Type> {
        let Some(id) = ty.derived() else { return vec![ty] };
        let lineage: Vec<Type> = self.program.lineage(id).map(Type::Derived).collect();
        lineage.into_iter().rev().collect()
    }

    /// The record of a type that is not polymorphic.
    fn record_of(&mut self, ty: Type) -> Value {
        let symbol = Symbol::from(self.program.record_name(ty));
        if !self.unit.module.globals.contains_key(&symbol) {
            // Stands in while the type's routines are built, as they may need the record.
            self.unit.module.globals.insert(symbol.clone(), Global::default());
            let contents = self.record_contents(ty);
            let record =
                Global { section: ir::TYPES_SECTION.into(), ..Global::constant(contents, WORD) };
            self.unit.module.globals.insert(symbol.clone(), record);
        }
        self.symbol(symbol)
    }

    fn record_contents(&mut self, ty: Type) -> Vec<ir::Run> {
        let ancestry = self.ancestry(ty);
        let addresses = self.record_addresses(ty);
        let mut middle: Vec<ir::Run> = addresses.into_iter().map(address).collect();
        if self.program.has_automatic_parts(ty) {
            middle.push(word(AUTOMATIC_PARTS_MARK));
        }
        let lineage = RecordEntry::Initial as u64 + middle.len() as u64;
        let head = [self.identity_of(ty), ancestry.len() as u64 - 1, WORD * lineage].map(word);
        let lineage = ancestry.iter().map(|&each| word(self.identity_of(each)));
        head.into_iter().chain(middle).chain(lineage).collect()
    }

    fn record_addresses(&mut self, ty: Type) -> Vec<Option<Symbol>> {
        let Some(id) = ty.derived() else {
            return vec![None; RecordEntry::Bindings as usize - RecordEntry::Initial as usize];
        };
        let derived = &self.program.derived_types[id];
        let routines = [
            derived.initial.clone().map(|image| self.unit.constant(image, derived.align)),
            derived.owns_memory.then(|| self.copy_routine(id)),
            derived.owns_memory.then(|| self.destroy_routine(id)),
            self.program.is_finalised(ty).then(|| self.any_rank_finaliser(id)),
            self.program.has_assigned_parts(ty).then(|| self.parts_assigner(id)),
        ];
        let bindings = derived.bindings.iter().map(|binding| {
            let name = self.program.procedures[binding.procedure].link_name.as_str();
            (!binding.is_deferred).then(|| name.into())
        });
        routines.into_iter().chain(bindings).collect()
    }

    /// The element size of polymorphic data whose dynamic type is `ty`.
    pub fn size_as(&mut self, size: Value, ty: Type) -> Value {
        let record = self.record_of(ty);
        self.typed_size(size, record)
    }

    /// The element size of data of type `ty` that does not exist.
    pub fn size_of_nothing(&mut self, size: Value, ty: Type) -> Value {
        let null = self.null();
        if ty.is_polymorphic() { self.typed_size(size, null) } else { size }
    }

    /// The record of polymorphic data. It is not to be read unless the data exists.
    pub fn dynamic_type(&mut self, data: Value) -> Value {
        let record =
            if self.ty(data) == ir::Type::Ptr { None } else { self.dynamic_type_field(data) };
        record.unwrap_or_else(|| {
            self.error("this use of a polymorphic value is not supported yet");
            self.null()
        })
    }

    /// Gives a view that was read from a descriptor the type in its addendum.
    pub fn with_addendum(&mut self, view: Value, descriptor: Value) -> Value {
        let offset = descriptor::addendum_offset(self.rank(view));
        let size = self.element_size(view);
        let record = self.load_at(descriptor, offset, ir::Type::Ptr);
        let zero = self.i64(0);
        let size = self.typed_size(size, record);
        self.part(view, zero, size)
    }

    pub fn store_addendum(&mut self, descriptor: Value, view: Value) {
        let record = self.dynamic_type(view);
        self.store_at(descriptor, descriptor::addendum_offset(self.rank(view)), record);
    }

    /// The same data seen as another type, where one of the two is polymorphic.
    pub fn retyped(&mut self, data: Value, from: Type, to: Type) -> Value {
        let zero = self.i64(0);
        let size = match (from.is_polymorphic(), to.is_polymorphic()) {
            (false, true) => {
                let size = self.size_of_element(data, from);
                self.size_as(size, from)
            }
            (true, false) if !matches!(to, Type::Character(_) | Type::Assumed) => {
                if self.rank(data) == 0 {
                    return self.address_of(data);
                }
                self.size_of(to)
            }
            _ => return data,
        };
        let data = match register(from) {
            Some(_) => self.stored_value(data, from),
            None => self.addressable_string(data, from),
        };
        let data = self.as_view(data, from);
        self.part_of(data, zero, size)
    }

    fn record_word(&mut self, record: Value, position: u64, ty: ir::Type) -> Value {
        let address = self.offset_by(record, WORD * position);
        let host_only = RecordEntry::Initial as u64..RecordEntry::Bindings as u64;
        let part =
            if host_only.contains(&position) { RecordPart::HostOnly } else { RecordPart::Portable };
        self.load_in_record(address, part, ty)
    }

    fn load_in_record(&mut self, address: Value, record: RecordPart, ty: ir::Type) -> Value {
        self.value(Low::Load(Access { record, ..Access::default() }), &[address], ty)
    }

    pub fn bound_code(&mut self, record: Value, slot: u32) -> Value {
        self.record_word(record, RecordEntry::Bindings as u64 + u64::from(slot), ir::Type::Ptr)
    }

    /// Runs `body` with an address from the record of polymorphic data, or with none if it is null.
    pub fn with_entry(
        &mut self,
        data: Value,
        entry: RecordEntry,
        mut body: impl FnMut(&mut Self, Option<Value>),
    ) {
        let record = self.dynamic_type(data);
        // The stand-in for an absent argument has no type.
        let has_type = self.is_nonzero(record);
        self.when(has_type, |this| {
            let address = this.record_word(record, entry as u64, ir::Type::Ptr);
            let is_needed = this.is_nonzero(address);
            this.choose(is_needed, |this, is_needed| {
                this.scope(|this| body(this, is_needed.then_some(address)));
                Vec::new()
            });
        });
    }

    /// The size of polymorphic data is that of its structure, which leaves out the components that
    /// depend on length parameters. So asking for its size or bytes is an error if it has some.
    pub fn check_measurable(&mut self, data: Value, ty: Type) {
        if !ty.is_polymorphic() {
            return;
        }
        let record = self.dynamic_type(data);
        let exists = self.exists(data);
        let has_type = self.is_nonzero(record);
        let is_there = self.and(exists, has_type);
        self.when(is_there, |this| {
            let lineage = this.record_word(record, RecordEntry::Lineage as u64, ir::Type::I64);
            let position = this.plus(lineage, -(WORD as i64));
            let mark = this.offset(record, position);
            let mark = this.load_in_record(mark, RecordPart::Portable, ir::Type::I64);
            let is_marked = this.compare_with(Predicate::Equal, mark, AUTOMATIC_PARTS_MARK as i64);
            this.when(is_marked, |this| {
                this.fatal(
                    "The size or bytes of a polymorphic object whose components depend on length \
                     parameters are not supported; use SELECT TYPE",
                );
            });
        });
    }

    pub fn call_address(&mut self, code: Value, arguments: &[Value]) {
        self.call_with(CallKind::default(), code, arguments, None);
    }

    /// The record of an expression, which is that of its declared type if it holds nothing.
    pub fn type_of(&mut self, expr: &Expr) -> Value {
        if !expr.ty.is_polymorphic() || matches!(expr.kind, ExprKind::Null) {
            return self.record_of(expr.ty.declared());
        }
        let data = if self.is_variable(expr) { self.variable(expr) } else { self.evaluate(expr) };
        let record = self.dynamic_type(data);
        if self.indirection_of(expr) == Indirection::Direct
            && !self.is_construct_name(expr)
            && !self.program.is_assumed_rank(expr)
        {
            return record;
        }
        let exists = self.exists(data);
        let declared = self.record_of(expr.ty.declared());
        self.select(exists, record, declared)
    }

    /// An associate name may have no data, as real programs give SELECT TYPE a selector that is not
    /// allocated.
    fn is_construct_name(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Variable(id) if matches!(self.program.variables[id].storage, Storage::Construct))
    }

    pub fn identity_in(&mut self, record: Value) -> Value {
        self.record_word(record, RecordEntry::Identity as u64, ir::Type::I64)
    }

    /// The identity and depth of an expression's dynamic type.
    fn identity_and_depth(&mut self, expr: &Expr) -> (Value, Value) {
        if !expr.ty.is_polymorphic() {
            let depth = self.ancestry(expr.ty).len() as i64 - 1;
            return (self.i64(self.identity_of(expr.ty) as i64), self.i64(depth));
        }
        let record = self.type_of(expr);
        (
            self.identity_in(record),
            self.record_word(record, RecordEntry::Depth as u64, ir::Type::I64),
        )
    }

    /// SAME_TYPE_AS or EXTENDS_TYPE_OF, as i1.
    pub fn compare_types(&mut self, test: Intrinsic, subject: &Expr, mold: &Expr) -> Value {
        let (wanted, depth) = self.identity_and_depth(mold);
        let no_type = self.i64(self.identity_of(Type::Unlimited) as i64);
        if test == Intrinsic::SameTypeAs {
            let (found, _) = self.identity_and_depth(subject);
            let same = self.compare(Predicate::Equal, found, wanted);
            let is_typed = self.compare(Predicate::NotEqual, wanted, no_type);
            return self.and(same, is_typed);
        }
        let record = self.type_of(subject);
        let own_depth = self.record_word(record, RecordEntry::Depth as u64, ir::Type::I64);
        let start = self.record_word(record, RecordEntry::Lineage as u64, ir::Type::I64);
        let lineage = self.offset(record, start);
        let position = self.min(depth, own_depth);
        let step = self.bytes(WORD);
        let ancestor = self.index(lineage, position, step);
        let found = self.load_in_record(ancestor, RecordPart::Portable, ir::Type::I64);
        let extends = self.compare(Predicate::Equal, found, wanted);
        let takes_any = self.compare(Predicate::Equal, wanted, no_type);
        self.or(extends, takes_any)
    }
}

/// Makes the records that static descriptors name, which may name more.
pub fn define_static_records(unit: &mut Unit) {
    let program = unit.program;
    let mut done = 0;
    while done < unit.module.globals.len() {
        let named: Vec<Symbol> =
            unit.module.globals.values().skip(done).flat_map(Global::symbols).collect();
        done = unit.module.globals.len();
        for symbol in named.iter().filter(|symbol| symbol.ends_with(".record")) {
            let intrinsic = Category::ALL.iter().flat_map(|&category| {
                program.host.kinds(category).map(move |kind| Type::new(category, kind))
            });
            let mut types = program.derived_types.keys().map(Type::Derived).chain(intrinsic);
            if let Some(ty) = types.find(|&ty| program.record_name(ty) == **symbol) {
                Lowerer::new(unit, Default::default(), &[], Default::default()).0.record_of(ty);
            }
        }
    }
}
