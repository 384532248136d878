//! Programs whose data are small whole numbers, also where they are real, so they print the same.

use crate::build::{self, Build, Outcome};
use crate::{matrices, mixed};

fn is_on_matrices(seed: u64) -> bool {
    seed.is_multiple_of(2)
}

fn source(seeds: &[u64]) -> String {
    let program = |seed| match is_on_matrices(seed) {
        true => matrices::program(seed),
        false => mixed::program(seed),
    };
    build::chooser(&(matrices::support() + &mixed::support()), seeds, program)
}

fn compare(build: &Build, expected: &str, got: &Outcome, device: &str) -> Result<(), String> {
    build.compare(expected, got, device, |a, b| a == b)
}

/// Both peers have faults of their own, so each word need only be printed by one of them.
fn ask_peers(
    gfortran: &Build,
    expected: &str,
    seed: u64,
    source: impl Fn(&[u64]) -> String,
) -> Result<(), String> {
    let first = match gfortran.folder {
        Ok(_) => gfortran.run(seed, "host"),
        // It may have crashed on another program of the file.
        Err(_) => {
            Build::new(&gfortran.compiler, gfortran.flags, &source(&[seed])).run(seed, "host")
        }
    };
    let Err(why) = compare(gfortran, expected, &first, "host") else { return Ok(()) };
    let Some(flang) = Build::of_flang(&source(&[seed])) else { return Err(why) };
    let second = flang.run(seed, "host");
    let Err(also) = compare(&flang, expected, &second, "host") else {
        println!("program {seed}: flang agrees, and gfortran does not");
        return Ok(());
    };
    let peers = [&first, &second].map(|it| words(it.as_deref().unwrap_or_default()));
    let is_backed = |(index, word)| peers.iter().any(|peer| peer.get(index) == Some(word));
    if !words(expected).iter().enumerate().all(is_backed) {
        return Err(format!("{why}\n{also}"));
    }
    println!("program {seed}: each peer differs, but in other words");
    Ok(())
}

/// Whether both peers first differ from us at the same line, which points to a fault of ours.
fn peers_object_together(expected: &str, seed: u64) -> bool {
    let source = source(&[seed]);
    let first_difference = |peer: Option<Build>| {
        let got = peer?.run(seed, "host").ok()?;
        expected.lines().zip(got.lines()).position(|(a, b)| a != b)
    };
    first_difference(Build::of_gfortran(&source)) == first_difference(Build::of_flang(&source))
}

/// After a fault of each peer, the rest of a program on matrices has no witness.
fn ask_peers_by_statement(seed: u64) -> Result<(), String> {
    let source = |numbers: &[u64]| {
        build::chooser(&matrices::support(), numbers, |it| matrices::excerpt(seed, it..it + 1, it))
    };
    let numbers = Vec::from_iter(0..matrices::STATEMENTS);
    let all = source(&numbers);
    let plain = Build::plain(&all);
    let gfortran = Build::of_gfortran(&all).expect("it was asked before");
    for number in numbers {
        ask_peers(&gfortran, &plain.run(number, "host")?, number, source)
            .map_err(|why| format!("statement {number} alone: {why}"))?;
    }
    println!("seed {seed}: the peers agree with each statement alone");
    Ok(())
}

fn words(text: &str) -> Vec<&str> {
    let of_line = |line| str::split(line, if str::contains(line, '|') { '|' } else { ' ' });
    text.lines().flat_map(of_line).collect()
}

/// The seeds whose programs fail, with the reasons.
fn failures(seeds: &[u64]) -> Vec<(u64, String)> {
    let (plain, optimised, gfortran) = build::all(seeds, &source(seeds));
    let check = |seed| {
        let expected = plain.run(seed, "host")?;
        for device in ["host", "sim"] {
            compare(&optimised, &expected, &optimised.run(seed, device), device)?;
        }
        match gfortran.as_ref().map_or(Ok(()), |it| ask_peers(it, &expected, seed, source)) {
            Err(why) if std::env::var("FLANG").is_err() => Err(format!(
                "{why}\ngfortran miscompiles some of these; set FLANG to ask a second compiler"
            )),
            Err(_) if is_on_matrices(seed) && !peers_object_together(&expected, seed) => {
                ask_peers_by_statement(seed)
            }
            verdict => verdict,
        }
    };
    seeds.iter().filter_map(|&seed| check(seed).err().map(|why| (seed, why))).collect()
}

#[test]
fn builds_and_devices_agree() {
    crate::try_seeds("exact", source, failures);
}
