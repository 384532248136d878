//! Array statements of one shape become one loop, if each takes from the earlier ones only what they
//! did in the same iteration.

use super::member::Member;
use super::stretch::Stretch;
use super::{Scheme, contraction, each_candidate, fuse};
use crate::Context;
use crate::analysis::nest::{MIN_ITERATIONS, Nest};
use crate::analysis::references::Reference;
use crate::clean::remove_dead_ops;
use ferrotran_ir::{
    Binary, Build, Builder, Combiner, Copier, Float, Function, Loop, Low, Math, Module, Op, OpKind,
    OpView, Order, Predicate, Range, Type, Value,
};
use rustc_hash::FxHashSet;

/// With more, a loop runs out of registers, and the processor loses track of its streams.
const MAX_ARRAYS: usize = 14;
const MAX_OPS: usize = 400;

#[derive(Default)]
struct ElementByElement {
    /// The ops of the loops that run in place of a fused one when arrays do not conform.
    fallbacks: FxHashSet<Op>,
}

#[derive(Default)]
struct Link {
    /// Only the rule that arrays conform says that its extents are those of the group.
    needs_test: bool,
    /// Views that it uses, each with an equal one of an earlier loop.
    equal_views: Vec<(Value, Value)>,
}

pub fn run(module: &mut Module, context: &mut Context) {
    each_candidate(module, context, |function, neighbours| {
        let mut scheme = ElementByElement::default();
        fuse(function, neighbours, &mut scheme);
        if contraction::contract(function, neighbours, &scheme.fallbacks) {
            remove_dead_ops(function);
        }
    });
}

impl Scheme for ElementByElement {
    type Link = Link;

    /// It must vectorise as well in company as by itself.
    fn admits(&self, function: &Function, member: &Member) -> bool {
        let Member { nest, references, tracks, varying, .. } = member;
        let is_plain = |range: &Range| {
            [range.start, range.step].map(|it| function.as_constant(it)) == [Some(0), Some(1)]
                && function[range.start].ty == Type::I64
        };
        let innermost = nest.ranges.len() - 1;
        let goes_down_columns = references.iter().zip(tracks).all(|(reference, tracks)| {
            !varying.contains(reference.address)
                || tracks.iter().any(|track| (track.level, track.axis) == (innermost, 0))
        });
        let reduces_simply = |(&combiner, &value): (&Combiner, &Value)| {
            let ty = function[value].ty;
            ty.is_integer() || ty.is_float() && combiner == Combiner::Add
        };
        let Loop { order, combiners, simd, .. } = &nest.attributes;
        *order == Order::Independent
            && !simd
            && combiners.len() == nest.carried.len()
            && combiners.iter().zip(&nest.carried).all(reduces_simply)
            && nest.ranges.iter().all(is_plain)
            && !nest.is_shorter_than(function, MIN_ITERATIONS)
            && goes_down_columns
            && function[nest.body].blocks.len() == 1
            && function.walk(nest.body).into_iter().all(|op| has_vector_form(function, op))
    }

    fn link(&self, stretch: &Stretch, group: &[Member], next: &Member) -> Option<Link> {
        let function = stretch.function;
        let (levels, all) = (next.nest.ranges.len(), || group.iter().chain([next]));
        let size: usize = all().map(|it| function.walk(it.nest.body).len()).sum();
        let arrays = all().flat_map(arrays_of).map(|it| (it.origin.root, it.origin.allocation));
        if levels != group[0].nest.ranges.len()
            || size > MAX_OPS
            || FxHashSet::from_iter(arrays).len() > MAX_ARRAYS
        {
            return None;
        }
        let mut shares_array = false;
        for pair in group.iter().flat_map(|earlier| earlier.pairs_with(next, stretch)) {
            let is_level = |level| pair.leads(stretch, level).iter().any(|(_, it)| it.is_zero());
            let meets_in_one_iteration = (0..levels).all(is_level);
            if pair.conflicts && !meets_in_one_iteration {
                return None;
            }
            shares_array |= meets_in_one_iteration;
        }

        let counts = |member: &Member| Vec::from_iter(member.nest.ranges.iter().map(|it| it.count));
        let beside_first = || counts(&group[0]).into_iter().zip(counts(next));
        let needs_test = !beside_first().all(|(first, own)| stretch.are_equal(first, own));
        let differ = |(first, own)| {
            let known = function.as_constant(first).zip(function.as_constant(own));
            known.is_some_and(|(first, own)| first != own)
        };
        let earlier_views = Vec::from_iter(group.iter().flat_map(|it| whole_views(function, it)));
        let own_views = whole_views(function, next);
        let conforms = own_views.iter().any(|&own| {
            earlier_views.iter().any(|&earlier| is_one_variable(stretch, earlier, own))
        });
        if !shares_array || beside_first().any(differ) || needs_test && !conforms {
            return None;
        }
        let equal =
            |own| Some((own, *earlier_views.iter().find(|&&it| stretch.are_equal(it, own))?));
        Some(Link { needs_test, equal_views: own_views.into_iter().filter_map(equal).collect() })
    }

    fn build(&mut self, b: &mut Builder, members: &[Member], links: &[Link]) -> Vec<Value> {
        let ranges = &members[0].nest.ranges;
        let mut conform = b.bool(true);
        for (member, _) in members.iter().zip(links).filter(|(_, link)| link.needs_test) {
            for (first, own) in ranges.iter().zip(&member.nest.ranges) {
                let are_equal = b.compare(Predicate::Equal, first.count, own.count);
                conform = b.and(conform, are_equal);
            }
        }
        b.choose(conform, |b, conform| match conform {
            true => as_one(b, members, links),
            false => members.iter().flat_map(|member| self.by_itself(b, member)).collect(),
        })
    }
}

impl ElementByElement {
    fn by_itself(&mut self, b: &mut Builder, member: &Member) -> Vec<Value> {
        let Nest { attributes, ranges, carried, body, .. } = &member.nest;
        let attributes = Loop { minor: true, ..attributes.clone() };
        b.nest(attributes, ranges, carried, |b, indices, carried| {
            let results = Copier::default().inline(b, *body, &[indices, carried].concat());
            let region = b.function[b.block].region;
            self.fallbacks.extend(b.function.walk(region));
            results.to_vec()
        })
    }
}

fn as_one(b: &mut Builder, members: &[Member], links: &[Link]) -> Vec<Value> {
    let nests = || members.iter().map(|member| &member.nest);
    let combiners = nests().flat_map(|nest| nest.attributes.combiners.clone()).collect();
    let carried = Vec::from_iter(nests().flat_map(|nest| nest.carried.clone()));
    let attributes = Loop { combiners, ..Loop::independent() };
    b.nest(attributes, &members[0].nest.ranges, &carried, |b, indices, mut carried| {
        let mut next = Vec::new();
        for (nest, link) in nests().zip(links) {
            let own = carried.split_off(..nest.carried.len()).unwrap_or_default();
            let mut copier = Copier::default();
            copier.values.extend(link.equal_views.iter().copied());
            next.extend(copier.inline(b, nest.body, &[indices, own].concat()));
        }
        next
    })
}

fn has_vector_form(function: &Function, op: Op) -> bool {
    let data = &function[op];
    let is_wide = |value: &Value| match function[*value].ty {
        Type::Float(format) | Type::Complex(format) => !matches!(format, Float::F32 | Float::F64),
        ty => ty == Type::I128,
    };
    let is_real = || function[data.result()].ty.is_float();
    !data.results.iter().any(is_wide)
        && match data.kind {
            OpKind::Low(Low::Math(Math::Sqrt | Math::CopySign | Math::Exp | Math::Pow)) => {
                is_real()
            }
            OpKind::Low(Low::Math(Math::Log | Math::Sin | Math::Cos)) => {
                function[data.result()].ty == Type::F64
            }
            OpKind::Low(Low::Math(_)) => false,
            OpKind::Low(Low::Binary(Binary::Div | Binary::Rem)) => {
                is_real() || data.operands().any(|operand| function.is_floating(operand))
            }
            _ => !data.kind.is_loop(),
        }
}

fn arrays_of(member: &Member) -> impl Iterator<Item = &Reference> {
    member.references.iter().filter(|it| member.varying.contains(it.address))
}

/// The views that the loop goes through from their first element, as one that conforms to it.
fn whole_views(function: &Function, member: &Member) -> Vec<Value> {
    let defined = function.defined_in(member.nest.body);
    let view_of = |reference: &Reference| match function.source(reference.address) {
        OpView::Element { view, subscripts } if !defined.contains(&view) => {
            subscripts.iter().eq(member.nest.indices.iter().rev()).then_some(view)
        }
        _ => None,
    };
    member.references.iter().filter_map(view_of).collect()
}

/// They are equal, unless an assignment between them has given an allocatable another shape.
fn is_one_variable(stretch: &Stretch, first: Value, second: Value) -> bool {
    match (stretch.function.source(first), stretch.function.source(second)) {
        (OpView::LoadView { address, .. }, OpView::LoadView { address: other, .. }) => {
            stretch.are_equal(address, other)
        }
        _ => stretch.are_equal(first, second),
    }
}
