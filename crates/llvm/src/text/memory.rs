//! Stack slots, addresses, loads, stores and atomics, with their alias scopes.

use super::Unit;
use super::function::{Operand, Writer, Written, owned};
use super::metadata::Node;
use super::spelling::{Name, type_name};
use ferrotran_ir::{
    Access, AtomicUpdate, Low, OpData, OpKind, OpView, Ordering, Slot, Space, Type,
};
use rustc_hash::FxHashMap;

/// A function's alias classes, in a binary code: each bit of the class number is a domain with a
/// scope for 0 and a scope for 1. Two classes differ in some bit, and that domain parts them.
#[derive(Default)]
pub struct AliasScopes {
    bits: Vec<[Node; 2]>,
    attachments: FxHashMap<u32, String>,
    /// One group serves for all the function's disjoint loops, as none is within another.
    access_group: Option<Node>,
}

fn ordering_name(ordering: Ordering) -> &'static str {
    match ordering {
        Ordering::Plain | Ordering::Relaxed => "monotonic",
        Ordering::Acquire => "acquire",
        Ordering::Release => "release",
        Ordering::AcquireRelease => "acq_rel",
        Ordering::Sequential => "seq_cst",
    }
}

/// The part of an ordering that applies to a read.
fn for_reading(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Release => Ordering::Relaxed,
        Ordering::AcquireRelease => Ordering::Acquire,
        other => other,
    }
}

fn for_writing(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Acquire => Ordering::Relaxed,
        Ordering::AcquireRelease => Ordering::Release,
        other => other,
    }
}

impl Writer<'_, '_> {
    /// Declaring the scopes on entry confines them to one call when the function is inlined.
    pub fn declare_alias_scopes(&mut self) {
        let function = self.function;
        let classes = function.walk(function.body).into_iter().map(|op| match function[op].kind {
            OpKind::Low(Low::Load(access) | Low::Store(access)) => access.class,
            _ => 0,
        });
        let highest = classes.max().unwrap_or(0);
        if highest < 2 || self.unit.options.level == 0 {
            return;
        }
        for _ in 0..=(highest - 1).ilog2() {
            let domain = self.unit.metadata.identity(None);
            let scopes = [(); 2].map(|()| self.unit.metadata.identity(Some(domain)));
            for scope in scopes {
                let list =
                    Operand::new("metadata", format!("!{}", self.unit.metadata.list([scope])));
                let call =
                    self.intrinsic_call("", "void", "experimental.noalias.scope.decl", &[list]);
                put!(self.prologue, "  {call}");
            }
            self.scopes.bits.push(scopes);
        }
    }

    fn alias_attachments(&mut self, class: u32) -> &str {
        let AliasScopes { bits, attachments, .. } = &mut self.scopes;
        if class == 0 || bits.is_empty() {
            return "";
        }
        attachments.entry(class).or_insert_with(|| {
            let [own, others] = [class - 1, !(class - 1)].map(|code| {
                let scope = |(bit, scopes): (usize, &[Node; 2])| scopes[code as usize >> bit & 1];
                self.unit.metadata.list(bits.iter().enumerate().map(scope))
            });
            format!(", !alias.scope !{own}, !noalias !{others}")
        })
    }

    pub fn access_group(&mut self) -> Node {
        *self.scopes.access_group.get_or_insert_with(|| self.unit.metadata.distinct("!{}".into()))
    }

    /// A load or store, with what goes before and after its operands.
    fn access(&mut self, verb: &str, access: Access, operands: &str, align: u64) -> String {
        let may_be_misaligned = self.unit.options.may_be_misaligned;
        let volatile = if access.volatile { " volatile" } else { "" };
        let group =
            access.disjoint.then(|| format!(", !llvm.access.group !{}", self.access_group()));
        let scopes = self.alias_attachments(access.class);
        match access.ordering {
            Ordering::Plain => {
                let align = if may_be_misaligned { 1 } else { align };
                format!(
                    "{verb}{volatile} {operands}, align {align}{scopes}{}",
                    group.unwrap_or_default()
                )
            }
            ordering => {
                let ordering = ordering_name(ordering);
                format!("{verb} atomic{volatile} {operands} {ordering}, align {align}")
            }
        }
    }

    pub fn memory(&mut self, op: &OpData, view: Written) -> Option<Operand> {
        let function = self.function;
        let moved_type = op.moved_value().map_or(Type::Ptr, |value| function[value].ty);
        match view {
            OpView::Alloca(slot) => Some(self.alloca(slot)),
            // LLVM would split these too, but lose the mark.
            OpView::Load { address, access }
                if access.disjoint
                    && let Type::Complex(format) = moved_type =>
            {
                let ty = Type::Float(format);
                let parts = self.addresses_of_parts(address, ty).map(|address| {
                    let operands = format!("{}, {address}", type_name(ty));
                    let load = self.access("load", access, &operands, ty.align());
                    self.compute(type_name(ty), load)
                });
                Some(self.complex(moved_type, parts.each_ref()))
            }
            OpView::Store { address, value, access }
                if access.disjoint
                    && let Type::Complex(format) = moved_type =>
            {
                let ty = Type::Float(format);
                for (address, position) in self.addresses_of_parts(address, ty).into_iter().zip(0..)
                {
                    let operands =
                        format!("{}, {address}", self.field(value, position, type_name(ty)));
                    let store = self.access("store", access, &operands, ty.align());
                    self.perform(store);
                }
                None
            }
            OpView::Load { address, access } => {
                let access = Access { ordering: for_reading(access.ordering), ..access };
                let operands = format!("{}, {address}", type_name(moved_type));
                let load = self.access("load", access, &operands, moved_type.align());
                Some(self.compute(type_name(moved_type), load))
            }
            OpView::Store { address, value, access } => {
                let access = Access { ordering: for_writing(access.ordering), ..access };
                let operands = format!("{value}, {address}");
                let store = self.access("store", access, &operands, moved_type.align());
                self.perform(store);
                None
            }
            OpView::Offset { base, bytes } => Some(self.element("i8", base, bytes)),
            OpView::Index { base, index, stride, .. } => {
                Some(match op.bytes().and_then(|stride| function.as_constant(stride)) {
                    Some(stride @ 1..) => self.element(&format!("[{stride} x i8]"), base, index),
                    _ => {
                        let bytes =
                            self.compute("i64", format_args!("mul nsw {index}, {}", stride.name));
                        self.element("i8", base, &bytes)
                    }
                })
            }
            OpView::Copy { to, from, bytes, transfer } => {
                let align =
                    if self.unit.options.may_be_misaligned { 1 } else { transfer.align.max(1) };
                let aligned = |address: &Operand| {
                    Operand::new("ptr", format!("align {align} {}", address.name))
                };
                let name = if transfer.may_overlap { "memmove" } else { "memcpy" };
                let arguments =
                    [aligned(to), aligned(from), bytes.clone(), Operand::new("i1", false)];
                self.intrinsic("", "void", &format!("{name}.p0.p0.i64"), &arguments)
            }
            OpView::Fill { to, byte, bytes } => {
                let arguments = owned(&[to, byte, bytes, &Operand::new("i1", false)]);
                self.intrinsic("", "void", "memset.p0.i64", &arguments)
            }
            OpView::Atomic { address, operand: value, atomic } => {
                let is_float = function[op.result()].ty.is_float();
                let update = match atomic.update {
                    AtomicUpdate::Exchange => "xchg",
                    AtomicUpdate::Add if is_float => "fadd",
                    AtomicUpdate::Add => "add",
                    AtomicUpdate::And => "and",
                    AtomicUpdate::Or => "or",
                    AtomicUpdate::Xor => "xor",
                    AtomicUpdate::Min => "min",
                    AtomicUpdate::Max => "max",
                };
                let ordering = ordering_name(atomic.ordering);
                Some(self.compute(
                    value.ty,
                    format_args!("atomicrmw {update} {address}, {value} {ordering}"),
                ))
            }
            OpView::CompareExchange { address, expected, new, ordering } => {
                let [success, failure] = [ordering, for_reading(ordering)].map(ordering_name);
                let exchange = format!("cmpxchg {address}, {expected}, {new} {success} {failure}");
                let pair = format!("{{ {}, i1 }} {}", expected.ty, self.compute("", exchange).name);
                let succeeded = self.compute("i1", format_args!("extractvalue {pair}, 1"));
                self.bind(op.results[1], succeeded);
                Some(self.compute(expected.ty, format_args!("extractvalue {pair}, 0")))
            }
            OpView::Fence(Ordering::Plain | Ordering::Relaxed) => None,
            OpView::Fence(ordering) => {
                self.perform(format_args!("fence {}", ordering_name(ordering)));
                None
            }
            _ => unreachable!("`{}` is not a low-level op", op.kind),
        }
    }

    fn addresses_of_parts(&mut self, complex: &Operand, part: Type) -> [Operand; 2] {
        [complex.clone(), self.element("i8", complex, &Operand::new("i64", part.size()))]
    }

    /// Not `inbounds`: the result may lie outside the object.
    fn element(&mut self, unit: &str, address: &Operand, index: &Operand) -> Operand {
        self.compute("ptr", format_args!("getelementptr nusw {unit}, {address}, {index}"))
    }

    pub fn alloca(&mut self, Slot { size, align, space, local }: Slot) -> Operand {
        if !(space == Space::Shared && self.unit.on_device()) {
            let slot = self.on_entry(format_args!("alloca [{size} x i8], align {align}"));
            if let Unit { debug: Some(debug), metadata, .. } = self.unit {
                self.prologue.extend(debug.declare(metadata, self.symbol, local, &slot.name));
            }
            return slot;
        }
        let name =
            Name(&format!("{}.shared.{}", self.symbol, self.unit.declarations.len())).to_string();
        self.unit.declarations.insert(format!(
            "{name} = internal addrspace(3) global [{size} x i8] undef, align {align}"
        ));
        Operand::new("ptr", format!("addrspacecast (ptr addrspace(3) {name} to ptr)"))
    }
}
