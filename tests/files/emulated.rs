//! The tests of programs once more for the other host, cross-compiled and run in QEMU.

use crate::case::{Case, limited};
use crate::tools;
use ferrotran_abi::target::{HOSTS, Host};
use std::path::Path;
use std::process::Command;
use std::sync::Once;

/// One test in so many is taken, unless `FERROTRAN_EMULATE_EVERY` says otherwise.
const USUAL_STEP: usize = 10;

pub fn host() -> &'static Host {
    HOSTS.into_iter().find(|host| !host.is_native()).unwrap()
}

pub fn is_excused() -> bool {
    let mut rustc = Command::new("rustc");
    let libraries = rustc.args(["--print", "target-libdir", "--target", host().triple]).output();
    let has_libraries = libraries
        .is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim_end()).is_dir());
    tools::is_excused(&emulator())
        || tools::is_excused(&format!("{}-gcc", host().gnu_triple()))
        || !has_libraries && !tools::are_required()
}

/// An even sample, and those that name the host, each as a test for that host.
pub fn sample<'c>(cases: impl IntoIterator<Item = &'c Case>) -> impl Iterator<Item = Case> {
    let step =
        std::env::var("FERROTRAN_EMULATE_EVERY").map_or(USUAL_STEP, |it| it.parse().unwrap());
    let is_taken = move |(position, case): &(usize, &Case)| {
        case.suits(host()) && (position % step == 0 || !case.hosts.is_empty())
    };
    let taken = cases.into_iter().enumerate().filter(is_taken);
    taken.map(|(_, case)| case.for_host(host()))
}

fn emulator() -> String {
    format!("qemu-{}", host().architecture)
}

pub fn runner(program: &Path) -> Command {
    let mut qemu = limited(emulator());
    qemu.arg("-L").arg(Path::new("/usr").join(host().gnu_triple())).arg(program);
    qemu
}

/// Gives a command the cache that has the other host's runtime. Building that takes longer than any
/// test may, so it is done apart. If it fails, so does each test.
pub fn lend_runtime(command: &mut Command) {
    const CACHE: &str = env!("CARGO_TARGET_TMPDIR");
    static BUILT: Once = Once::new();
    BUILT.call_once(|| {
        let mut doctor = Command::new(env!("CARGO_BIN_EXE_ferrotran"));
        doctor.args(["doctor", &format!("--target={}", host().triple)]);
        doctor.env("XDG_CACHE_HOME", CACHE).output().unwrap();
    });
    command.env("XDG_CACHE_HOME", CACHE);
}
