//! Random valid programs must give the same results however they are built and wherever they run.

mod build;
mod exact;
mod inexact;
mod matrices;
mod mixed;

/// Programs share a file, since linking each alone would take a third of the time.
const SEEDS_IN_A_FILE: usize = 25;

/// Asks for the `failures` among the seeds of this run, and keeps the `source` of each.
fn try_seeds(
    family: &str,
    source: fn(&[u64]) -> String,
    failures: fn(&[u64]) -> Vec<(u64, String)>,
) {
    let seeds = std::env::var("FERROTRAN_SEEDS").unwrap_or("0..20".into());
    let (first, end) = seeds.split_once("..").expect("FERROTRAN_SEEDS is FIRST..END");
    let (first, end): (u64, u64) = (first.parse().unwrap(), end.parse().unwrap());
    let mut failed = Vec::new();
    for seeds in Vec::from_iter(first..end).chunks(SEEDS_IN_A_FILE) {
        for (seed, why) in failures(seeds) {
            let path = format!("{}/{family}-{seed}.f90", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, source(&[seed])).unwrap();
            eprintln!("SEED={seed}, kept as {path}: {why}");
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "the programs of these seeds fail: {failed:?}");
}
