//! Which memory each address is in. A register holds the address within that space.

use ferrotran_abi::launch::Header;
use ferrotran_ir::{Definition, Function, Gpu, Low, OpKind, OpView, Ordering, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Local,
    Shared,
}

impl Space {
    pub fn suffix(self) -> &'static str {
        match self {
            Space::Generic => "",
            Space::Global => ".global",
            Space::Local => ".local",
            Space::Shared => ".shared",
        }
    }
}

pub struct Spaces {
    of_pointers: FxHashMap<Value, Space>,
    /// The alias classes that the kernel may write in global memory; `None` if it may write any.
    written: Option<FxHashSet<u32>>,
}

impl Spaces {
    pub fn of(&self, value: Value) -> Space {
        self.of_pointers.get(&value).copied().unwrap_or(Space::Generic)
    }

    pub fn may_share(&self, a: Value, b: Value) -> bool {
        self.of(a) == self.of(b) || self.of(a) == Space::Generic || self.of(b) == Space::Generic
    }

    /// Nothing changes such memory while the kernel runs.
    pub fn is_read_only(&self, class: u32) -> bool {
        self.written
            .as_ref()
            .is_some_and(|written| written.is_empty() || class != 0 && !written.contains(&class))
    }

    pub fn infer(function: &Function) -> Spaces {
        let mut spaces = Spaces { of_pointers: propagate(function), written: None };
        spaces.written = spaces.find_written(function).filter(|_| function.attributes.kernel);
        spaces
    }

    fn find_written(&self, function: &Function) -> Option<FxHashSet<u32>> {
        let mut written = FxHashSet::default();
        for op in function.walk(function.body).into_iter().map(|op| &function[op]) {
            match op.kind {
                _ if let OpView::Store { address, access, .. } = op.view() => {
                    let is_elsewhere = matches!(self.of(address), Space::Local | Space::Shared)
                        || access.class == 0 && is_in_records(function, address);
                    if !is_elsewhere {
                        written.insert(access.class);
                    }
                }
                OpKind::Low(Low::Load(access)) if access.ordering == Ordering::Plain => {}
                OpKind::Low(
                    Low::Load(_)
                    | Low::Call(_)
                    | Low::Atomic(_)
                    | Low::CompareExchange(_)
                    | Low::Fence(_),
                ) => {
                    return None;
                }
                _ => {}
            }
        }
        (!written.contains(&0)).then_some(written)
    }
}

/// The records of results, which a kernel's first argument leads to, are apart from all data.
pub fn is_in_records(function: &Function, address: Value) -> bool {
    let mut parameters = function.parameters(function.body).iter();
    Header::from_fn(|_| parameters.next()).records == Some(&function.root(address))
}

/// Starts from where addresses arise; one that may come from two spaces is generic.
fn propagate(function: &Function) -> FxHashMap<Value, Space> {
    let mut flows: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    let mut pending: Vec<(Value, Space)> = Vec::new();
    let passed = if function.attributes.kernel { Space::Global } else { Space::Generic };
    pending.extend(function.parameters(function.body).iter().map(|&it| (it, passed)));
    for op in function.walk(function.body).into_iter().map(|op| &function[op]) {
        for value in op.uses() {
            match function[value].definition {
                Definition::Symbol(_) => pending.push((value, Space::Global)),
                Definition::Constant(_) => pending.push((value, Space::Generic)),
                _ => {}
            }
        }
        let mut flow = |from: Value, to: Value| flows.entry(from).or_default().push(to);
        for target in &op.targets {
            let parameters = &function[target.block].parameters;
            target.arguments.iter().zip(parameters).for_each(|(&from, &to)| flow(from, to));
        }
        match op.view() {
            OpView::Offset { base, .. } | OpView::Index { base, .. } => flow(base, op.result()),
            OpView::Select { if_true, if_false, .. } => {
                flow(if_true, op.result());
                flow(if_false, op.result());
            }
            OpView::Alloca(slot) => pending.push((
                op.result(),
                if slot.space == ferrotran_ir::Space::Shared {
                    Space::Shared
                } else {
                    Space::Local
                },
            )),
            _ if op.kind == Gpu::DynamicShared.into() => pending.push((op.result(), Space::Shared)),
            _ => pending.extend(op.results.iter().map(|&it| (it, Space::Generic))),
        }
    }
    let mut spaces = FxHashMap::default();
    pending.retain(|&(value, _)| function[value].ty == Type::Ptr);
    while let Some((value, space)) = pending.pop() {
        let space = match spaces.get(&value) {
            None => space,
            Some(&known) if known == space || known == Space::Generic => continue,
            Some(_) => Space::Generic,
        };
        spaces.insert(value, space);
        pending.extend(flows.get(&value).into_iter().flatten().map(|&to| (to, space)));
    }
    spaces
}
