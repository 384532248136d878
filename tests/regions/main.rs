//! Random programs of compute regions must print what they print with their directives off.
//!
//! They are free of races by construction: a scope lists what its code may do with each variable,
//! and each parallel construct narrows that list.

mod calls;
mod check;
mod concurrent;
mod data;
mod expressions;
mod league;
mod openacc;
mod openmp;
mod program;
mod sharing;
mod statements;
mod variables;
mod writer;

use check::Settings;

/// Programs share an executable, since starting the compiler and linking cost more than they do.
const SEEDS_IN_A_FILE: usize = 12;

#[test]
fn directives_change_no_result() {
    let range = std::env::var("FERROTRAN_SEEDS").unwrap_or("0..20".into());
    let (first, end) = range.split_once("..").expect("FERROTRAN_SEEDS is FIRST..END");
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    let mut failed = Vec::new();
    for settings in Settings::all() {
        let alike =
            Vec::from_iter(seeds.iter().copied().filter(|seed| Settings::of(*seed) == settings));
        for batch in alike.chunks(SEEDS_IN_A_FILE) {
            for (seed, why) in check::failures(batch) {
                eprintln!("seed {seed}: {why}\n    kept in {}", check::keep(seed).display());
                failed.push(seed);
            }
        }
    }
    failed.sort_unstable();
    assert!(failed.is_empty(), "{} of {} programs fail: {failed:?}", failed.len(), seeds.len());
}
