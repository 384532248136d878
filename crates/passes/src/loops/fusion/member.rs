//! A loop that may join others, and how its iterations relate to theirs.

use super::stretch::Stretch;
use crate::analysis::affine::Affine;
use crate::analysis::invariance::Varying;
use crate::analysis::nest::Nest;
use crate::analysis::origin::Origin;
use crate::analysis::positions::Position;
use crate::analysis::references::Reference;
use ferrotran_ir::{Combiner, Function, Op, Value};

/// Each reference is compared with those of the other loops.
const MAX_REFERENCES: usize = 300;
const MAX_DEPTH: u32 = 16;

pub struct Member {
    pub op: Op,
    /// Of the op in its block.
    pub position: usize,
    pub nest: Nest,
    pub references: Vec<Reference>,
    /// For each reference, the subscripts that go with one of the nest's loops.
    pub tracks: Vec<Vec<Track>>,
    pub varying: Varying,
}

/// A subscript that rises by one with each iteration of a loop, and otherwise stays the same.
pub struct Track {
    pub array: Value,
    pub axis: usize,
    /// The loop, counted from the outermost of the nest.
    pub level: usize,
    /// The subscript in the first iteration.
    first: Affine,
}

/// A reference of an earlier loop and one of a later loop, which may lie in one object.
pub struct Pair<'a> {
    /// One of the two stores, so their order matters.
    pub conflicts: bool,
    earlier: &'a [Track],
    later: &'a [Track],
}

impl Member {
    pub fn at(stretch: &Stretch, position: usize) -> Option<Member> {
        let (function, op) = (stretch.function, stretch.ops[position]);
        let nest = Nest::of(function, op)?;
        let references = stretch.effects(position)?.references.clone();
        // ALL and ANY stop early by themselves.
        let stops_early = nest.attributes.combiners.contains(&Combiner::All);
        if nest.attributes.minor || stops_early || references.len() > MAX_REFERENCES {
            return None;
        }
        let mut varying = Varying::defined_in(function, nest.body);
        varying.remove_repeatable(function, &function.walk(nest.body), |address| {
            let origin = Origin::of(function, address);
            references.iter().any(|it| it.is_store && it.origin.may_alias(origin))
        });
        let tracks_of = |it: &Reference| tracks(function, &nest, &varying, it.address);
        let tracks = references.iter().map(tracks_of).collect();
        Some(Member { op, position, nest, references, tracks, varying })
    }

    /// But for those of scalars that each of the two loops sets before it uses them.
    pub fn pairs_with<'a>(
        &'a self,
        later: &'a Member,
        stretch: &'a Stretch,
    ) -> impl Iterator<Item = Pair<'a>> {
        let is_private = |it: &Reference| {
            stretch.scratch.is_renewed_by(it, self) && stretch.scratch.is_renewed_by(it, later)
        };
        let own = self.references.iter().zip(&self.tracks).filter(move |(it, _)| !is_private(it));
        own.flat_map(move |(own, earlier)| {
            let others = later.references.iter().zip(&later.tracks);
            let rivals = others.filter(move |(other, _)| own.origin.may_alias(other.origin));
            rivals.map(move |(other, later)| Pair {
                conflicts: own.may_conflict(other),
                earlier,
                later,
            })
        })
    }
}

impl Pair<'_> {
    /// Where the two reach one element, the earlier loop is this many iterations further on than
    /// the later, at that level. Each axis that shows it gives itself and its answer.
    pub fn leads(&self, stretch: &Stretch, level: usize) -> Vec<(usize, Affine)> {
        let mut leads = Vec::new();
        for earlier in self.earlier.iter().filter(|it| it.level == level) {
            let is_counterpart = |it: &&Track| {
                (it.level, it.axis) == (level, earlier.axis)
                    && stretch.are_aligned(it.array, earlier.array)
            };
            let later = self.later.iter().filter(is_counterpart);
            let gaps = later.filter_map(|later| stretch.difference(&later.first, &earlier.first));
            leads.extend(gaps.map(|gap| (earlier.axis, gap)));
        }
        leads
    }
}

fn tracks(function: &Function, nest: &Nest, varying: &Varying, address: Value) -> Vec<Track> {
    let track = |array: Value, axis: usize, mut subscript: Affine| {
        subscript.terms.retain(|_, factor| *factor != 0);
        let mut moving = subscript.terms.iter().filter(|(term, _)| varying.contains(**term));
        let (Some((&index, 1)), None) = (moving.next(), moving.next()) else { return None };
        let level = nest.indices.iter().position(|&it| it == index)?;
        let range = nest.ranges[level];
        subscript.terms.shift_remove(&index);
        subscript.add(function, range.start, 1, MAX_DEPTH, &|_| true)?;
        (function.as_constant(range.step) == Some(1)).then_some(Track {
            array,
            axis,
            level,
            first: subscript,
        })
    };
    let mut tracks = Vec::new();
    for Position { array, subscripts } in Position::all_of(function, address) {
        let numbered = subscripts.into_iter().enumerate().filter(|_| !varying.contains(array));
        tracks.extend(numbered.filter_map(|(axis, subscript)| track(array, axis, subscript?)));
    }
    tracks
}
