//! The crate links only into compiled programs, so this takes the modules that it tests.

#[path = "../src/section.rs"]
mod section;
#[expect(dead_code, reason = "sections need only some of it")]
#[path = "../src/span.rs"]
mod span;

type HostAddress = usize;

use section::{Axis, Section};
use std::collections::BTreeSet;

/// Every section of a 4 by 3 by 3 array of 2-byte elements, with its bytes found one by one.
fn all_sections() -> Vec<(Section, BTreeSet<usize>)> {
    let triplets = |extent: usize| [(0, extent, 1), (1, 1, 1), (1, 2, 1), (0, 2, 2)];
    let mut found = vec![(100, Vec::new(), BTreeSet::from([100, 101]))];
    for (extent, stride) in [(3, 8), (4, 2), (3, 24)] {
        let mut longer = Vec::new();
        for (start, axes, bytes) in &found {
            for (first, count, step) in triplets(extent) {
                let axes = [&axes[..], &[Axis { count, pitch: step * stride }]].concat();
                let offsets = (0..count).map(|index| (first + index * step) * stride);
                let bytes = offsets.flat_map(|at| bytes.iter().map(move |byte| byte + at));
                longer.push((start + first * stride, axes, bytes.collect()));
            }
        }
        found = longer;
    }
    let section = |(start, axes, bytes)| (Section::of_elements(start, 2, axes), bytes);
    found.into_iter().map(section).collect()
}

#[test]
fn a_section_agrees_with_the_set_of_its_bytes() {
    let sections = all_sections();
    for (section, bytes) in &sections {
        assert!(section.runs().flatten().eq(bytes.iter().copied()), "{section:?}");
        assert_eq!(section.bytes(), bytes.len());
        let outside = section.outside(103..150).into_iter().flatten();
        assert!(outside.eq((103..150).filter(|byte| !bytes.contains(byte))), "{section:?}");
        for limit in [1, 5, 16, 100] {
            let pieces = section.pieces(limit);
            assert!(pieces.iter().all(|piece| piece.bytes() <= limit));
            assert!(pieces.iter().flat_map(Section::runs).flatten().eq(bytes.iter().copied()));
        }
        for (other, other_bytes) in &sections {
            assert_eq!(section.meets(other), !bytes.is_disjoint(other_bytes));
            assert_eq!(section.covers(other), bytes.is_superset(other_bytes));
        }
    }
}
