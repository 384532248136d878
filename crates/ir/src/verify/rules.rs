//! The operands, results, regions and targets that each op must have.

use crate::Type::{I1, I8, I32, I64, Ptr, Value, View};
use crate::{
    Array, Axis, Binary, Descriptor, Field, Function, Gpu, Low, Math, Memory, Offload, OpData,
    OpKind, Space, Structured, Type, Unary,
};

pub type Verdict = Result<(), &'static str>;

pub fn require(holds: bool, rule: &'static str) -> Verdict {
    holds.then_some(()).ok_or(rule)
}

/// The types that an op takes and gives, and those that each of its regions takes.
pub struct Shape {
    pub operands: Vec<Type>,
    pub results: Vec<Type>,
    pub regions: Vec<Vec<Type>>,
}

pub fn check(function: &Function, op: &OpData) -> Verdict {
    let shape = Shape {
        operands: function.types(&op.operands),
        results: function.types(&op.results),
        regions: op
            .regions
            .iter()
            .map(|&region| function.types(function.parameters(region)))
            .collect(),
    };
    let targets = match &op.kind {
        OpKind::Low(Low::Jump | Low::Repeat(_)) => 1,
        OpKind::Low(Low::Branch) => 2,
        OpKind::Low(Low::Switch(cases)) => cases.len() + 1,
        _ => 0,
    };
    require(op.targets.len() == targets, "wrong number of targets")?;
    let plain = shape.regions.is_empty();
    let fits = match &op.kind {
        OpKind::Low(op) => plain && low(op, &shape),
        OpKind::Gpu(op) => plain && gpu(op, &shape),
        OpKind::Descriptor(op) => plain && descriptor(op, &shape),
        OpKind::Structured(op) => structured(op, &shape),
        OpKind::Array(op) => array(op, &shape),
        OpKind::Memory(op) => plain && memory(op, &shape),
        OpKind::Offload(op) => offload(op, &shape),
        OpKind::OpenMp(op) => super::openmp::fits(op, &shape),
    };
    require(fits, "wrong operands, results or regions")?;
    let is_sealed = matches!(op.kind, OpKind::Offload(_) | OpKind::OpenMp(_));
    require(
        !is_sealed || !op.regions.iter().any(|&region| function.has_side_exit(region)),
        "a branch leaves its region",
    )
}

pub fn may_yield(function: &Function, parent: &OpData, types: &[Type]) -> bool {
    match parent.kind {
        OpKind::Array(Array::Elemental) => matches!(types, [element] if element.is_scalar()),
        OpKind::OpenMp(crate::OpenMp::Loop(_)) => types == [I1],
        _ => types == function.types(&parent.results),
    }
}

fn is_number(ty: Type) -> bool {
    ty.is_float() || ty.is_integer() && ty != I1
}

fn all_i64(types: &[Type], count: usize) -> bool {
    types.len() == count && types.iter().all(|&ty| ty == I64)
}

fn low(op: &Low, shape: &Shape) -> bool {
    match (op, &shape.operands[..], &shape.results[..]) {
        (Low::Binary(op), &[a, b], &[result]) => {
            let on_floats = matches!(
                op,
                Binary::Add | Binary::Sub | Binary::Mul | Binary::Div | Binary::Min | Binary::Max
            );
            a == b && a == result && (a.is_integer() || a.is_float() && on_floats)
        }
        (Low::Unary(op), &[a], &[result]) => {
            a == result
                && match op {
                    Unary::Negate | Unary::Abs => is_number(a),
                    Unary::Keep => a.is_float(),
                    _ => a.is_integer(),
                }
        }
        (Low::Compare(_), &[a, b], [I1]) => a == b && (a.is_integer() || a.is_float() || a == Ptr),
        (Low::Math(function), operands, &[x @ (Type::Float(_) | Type::Complex(_))]) => {
            match function {
                Math::Jn | Math::Yn => operands == [I32, x],
                Math::Scalbn => operands == [x, I32],
                Math::Fma => operands == [x; 3],
                Math::Pow
                | Math::Atan2
                | Math::Hypot
                | Math::Fmod
                | Math::CopySign
                | Math::NextAfter => operands == [x; 2],
                _ => operands == [x],
            }
        }
        (Low::Convert, &[from], &[to]) => is_number(from) && is_number(to),
        (Low::ZeroExtend, &[from], &[to]) => {
            from.is_integer() && to.is_integer() && from.bits() < to.bits()
        }
        (Low::Bitcast, &[from], &[to]) => {
            from.size() == to.size() && [from, to].iter().all(|&ty| is_number(ty) || ty == Ptr)
        }
        (Low::Select, &[I1, a, b], &[result]) => a == b && a == result && a.is_scalar(),
        (Low::MakeComplex, &[Type::Float(a), Type::Float(b)], &[Type::Complex(result)]) => {
            a == b && a == result
        }
        (Low::RealPart | Low::ImaginaryPart, [Type::Complex(z)], [Type::Float(part)]) => z == part,
        (Low::Alloca(slot), [], [Ptr]) => slot.align.is_power_of_two(),
        (Low::Load(_), [Ptr], &[value]) | (Low::Store(_), &[Ptr, value], []) => {
            value.is_scalar() && value != I1
        }
        (Low::Atomic(_), &[Ptr, value], &[old]) => value == old && is_number(value),
        (Low::CompareExchange(_), &[Ptr, expected, new], &[old, I1]) => {
            expected == new && new == old && old.is_integer()
        }
        (Low::Call(_), [Ptr, arguments @ ..], results) => {
            arguments.iter().chain(results).all(|ty| ty.is_scalar())
        }
        (Low::Switch(_), [selector], []) => selector.is_integer(),
        (Low::Offset, [Ptr, I64], [Ptr])
        | (Low::Index(_), [Ptr, I64, I64], [Ptr])
        | (Low::Copy(_), [Ptr, Ptr, I64], [])
        | (Low::Fill, [Ptr, I8, I64], [])
        | (Low::Fence(_) | Low::Jump | Low::Repeat(_) | Low::Unreachable, [], [])
        | (Low::Branch, [I1], [])
        | (Low::Return, _, []) => true,
        _ => false,
    }
}

fn gpu(op: &Gpu, shape: &Shape) -> bool {
    matches!(
        (op, &shape.operands[..], &shape.results[..]),
        (Gpu::Coordinate(_), [I32], [I32])
            | (Gpu::Barrier | Gpu::WarpBarrier | Gpu::Exit | Gpu::SystemFence, [], [])
            | (Gpu::Count, [I1], [I32])
            | (Gpu::Warp(_), [I32, I32, I32, I32], [I32])
            | (Gpu::DynamicShared, [], [Ptr])
            | (Gpu::Clock, [], [I64])
            | (Gpu::Meet, [I1], [I1])
            | (Gpu::IsLocal, [Ptr], [I1])
            | (Gpu::Shuffle, [I32, I32], [I32])
    )
}

/// The operands are the (start, step, count) of loops with these indices.
fn are_ranges(operands: &[Type], indices: &[Type]) -> bool {
    operands.len() == 3 * indices.len()
        && operands
            .chunks(3)
            .zip(indices)
            .all(|(range, &index)| index.is_integer() && range == [index, index, I64])
}

fn structured(op: &Structured, Shape { operands, results, regions }: &Shape) -> bool {
    let fits = match (op, &regions[..]) {
        (Structured::If, [if_true, if_false]) => {
            operands == &[I1] && if_true.is_empty() && if_false.is_empty()
        }
        (Structured::For(_), [parameters]) => {
            match (operands.strip_suffix(&results[..]), parameters.strip_suffix(&results[..])) {
                (Some(ranges), Some(indices)) => !indices.is_empty() && are_ranges(ranges, indices),
                _ => false,
            }
        }
        (Structured::Yield, []) => results.is_empty(),
        _ => false,
    };
    fits && results.iter().all(|ty| ty.is_scalar())
}

fn descriptor(op: &Descriptor, shape: &Shape) -> bool {
    match (op, &shape.operands[..], &shape.results[..]) {
        (Descriptor::Make, [Ptr, fields @ ..], &[View(rank)]) => {
            all_i64(fields, 1 + 3 * usize::from(rank))
        }
        (Descriptor::Declare(_), [variable @ (Ptr | View(_))], [result]) => variable == result,
        (Descriptor::Load(_), [Ptr], [View(_)]) | (Descriptor::Store(_), [Ptr, View(_)], []) => {
            true
        }
        (Descriptor::Field(field), &[array @ (View(rank) | Value(rank))], &[result]) => {
            match *field {
                Field::Base => result == Ptr && array == View(rank),
                Field::ElementSize => result == I64,
                Field::Lower(axis) | Field::Extent(axis) => result == I64 && axis < rank,
                Field::Stride(axis) => result == I64 && axis < rank && array == View(rank),
            }
        }
        (Descriptor::Slice(axes), [View(rank), selections @ ..], &[View(kept)]) => {
            axes.len() == usize::from(*rank)
                && axes.iter().filter(|&&axis| axis == Axis::Range).count() == usize::from(kept)
                && all_i64(selections, axes.len() + 2 * usize::from(kept))
        }
        (Descriptor::Part, [View(rank), I64, I64], [View(result)]) => rank == result,
        (Descriptor::TypedSize, [I64, Ptr], [I64]) => true,
        (Descriptor::Rebound, [View(rank), lower @ ..], [View(result)]) => {
            rank == result && all_i64(lower, usize::from(*rank))
        }
        (Descriptor::Element, [View(rank), subscripts @ ..], [Ptr]) => {
            all_i64(subscripts, usize::from(*rank))
        }
        _ => false,
    }
}

fn array(op: &Array, shape: &Shape) -> bool {
    match (op, &shape.operands[..], &shape.results[..], &shape.regions[..]) {
        (Array::Elemental, operands, &[Value(rank)], [subscripts]) => {
            all_i64(operands, 1 + usize::from(rank)) && all_i64(subscripts, rank.into())
        }
        (Array::Apply, [Value(rank), subscripts @ ..], [element], []) => {
            all_i64(subscripts, usize::from(*rank)) && element.is_scalar()
        }
        (Array::Concatenate, pieces, [Value(0)], []) => {
            pieces.iter().all(|&piece| piece == View(0))
        }
        (Array::Assign(_), [View(rank) | Value(rank), source, mask @ ..], [], []) => {
            source.rank().is_none_or(|from| from == 0 || from == usize::from(*rank))
                && (mask.is_empty() || mask == [View(*rank)] || mask == [Value(*rank)])
        }
        _ => false,
    }
}

fn offload(op: &Offload, shape: &Shape) -> bool {
    let are_items =
        |operands: &[Type], count: usize| operands == [Ptr, Ptr, I64, Ptr, I64, Ptr].repeat(count);
    match (op, &shape.operands[..], &shape.results[..], &shape.regions[..]) {
        (Offload::Data(items), [I64, operands @ ..], [], [addresses]) => {
            are_items(operands, items.len()) && *addresses == [Ptr].repeat(items.len())
        }
        (
            Offload::Enter(items)
            | Offload::Exit(items)
            | Offload::Update(items)
            | Offload::Declare(items),
            [I64, operands @ ..],
            [],
            [],
        ) => are_items(operands, items.len()),
        (Offload::Scalar(ty), [], [Ptr], []) => ty.is_scalar(),
        (Offload::SharedScalar(scalar), [Ptr], [Ptr], []) => scalar.ty.is_scalar(),
        (Offload::Private(private), [Ptr, I64, Ptr], [Ptr, Ptr], []) => private.element.is_scalar(),
        (Offload::Compute(_), [I64, I64, I64, I64, I64], [], [parameters])
        | (Offload::Fork(_), [I32, I32], _, [parameters]) => parameters.is_empty(),
        (Offload::Cache, [Ptr, I64], [], []) | (Offload::LaunchGrid, [Ptr, ..], [], []) => true,
        _ => false,
    }
}

fn memory(op: &Memory, shape: &Shape) -> bool {
    let device: &[Type] = match op.allocation().space {
        Space::Stack | Space::Shared => return false,
        Space::Temporary | Space::Heap => &[],
        Space::Device => &[I64],
    };
    match (op, &shape.operands[..], &shape.results[..]) {
        (Memory::Allocate(_), [I64, rest @ ..], [Ptr])
        | (Memory::Free(_), [Ptr, rest @ ..], []) => rest == device,
        _ => false,
    }
}
