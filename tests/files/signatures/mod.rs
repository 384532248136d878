//! Calls in both directions between our code and GCC's, for random signatures.

mod c;
mod fortran;
mod model;

use crate::case::{Case, describe, limited, succeed};
use crate::{Outcome, emulated, tools};
use ferrotran_abi::target::{HOSTS, Host};
use libtest_mimic::Trial;
use model::Model;
use std::path::{Path, PathBuf};

const SIGNATURES: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Peer {
    C,
    /// With BIND(C), or with its own convention.
    Gfortran {
        is_bound: bool,
    },
}

fn program_of(peer: Peer, host: &Host) -> String {
    let name = if peer == Peer::C { "gcc" } else { "gfortran" };
    if host.is_native() { name.into() } else { format!("{}-{name}", host.gnu_triple()) }
}

pub fn trials() -> impl Iterator<Item = Trial> {
    let peers = [
        ("c", Peer::C),
        ("gfortran-bound", Peer::Gfortran { is_bound: true }),
        ("gfortran", Peer::Gfortran { is_bound: false }),
    ];
    let seeds =
        std::env::var("FERROTRAN_SIGNATURE_SEEDS").map_or(1, |count| count.parse().unwrap());
    HOSTS.into_iter().flat_map(move |host| {
        peers.map(|(name, peer)| {
            let is_excused = tools::is_excused(&program_of(peer, host))
                || !host.is_native() && emulated::is_excused();
            let run = move || (0..seeds).try_for_each(|seed| check(host, peer, seed));
            Trial::test(format!("signatures::{}::{name}", host.architecture), run)
                .with_ignored_flag(is_excused)
        })
    })
}

fn check(host: &'static Host, peer: Peer, seed: u64) -> Outcome {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let write = |name: &str, text: &str| -> Outcome<PathBuf> {
        std::fs::write(folder.join(name), text)?;
        Ok(folder.join(name))
    };
    let is_bound = peer != Peer::Gfortran { is_bound: false };
    let model = Model::new(seed, SIGNATURES, host, is_bound);
    let ours = [
        write("callers.f90", &fortran::callers(&model, is_bound))?,
        write("callees.f90", &fortran::callees(&model, is_bound))?,
    ];
    let theirs = match peer {
        Peer::C => {
            [write("callees.c", &c::callees(&model))?, write("callers.c", &c::callers(&model))?]
        }
        Peer::Gfortran { .. } => [ours[1].clone(), ours[0].clone()],
    };
    let main = write("main.c", c::MAIN)?;
    for (path, theirs) in ours.into_iter().zip(theirs) {
        let object = compile_with_peer(peer, host, &theirs)?;
        let flags = [&object, &main].map(|path| path.display().to_string()).into();
        let case = Case::of_generated(path, host, flags);
        for level in ["-O0", "-O2"] {
            let output = case.runner(&case.build(folder, &[level])?).output()?;
            if output.stdout != format!("{SIGNATURES} calls\n").as_bytes() {
                let (source, outcome) = (case.path.display(), describe(&output));
                let _kept = scratch.keep();
                return Err(
                    format!("seed {seed}, with {source} as ours at {level}: {outcome}").into()
                );
            }
        }
    }
    Ok(())
}

/// In a folder of its own, so that we do not read its module files.
fn compile_with_peer(peer: Peer, host: &Host, source: &Path) -> Outcome<PathBuf> {
    let folder = source.with_extension("peer");
    std::fs::create_dir(&folder)?;
    let mut compiler = limited(program_of(peer, host));
    succeed(compiler.args(["-c", "-w", "-O1", "-o", "peer.o"]).arg(source).current_dir(&folder))?;
    Ok(folder.join("peer.o"))
}
