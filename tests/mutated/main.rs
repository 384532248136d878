//! Each parser takes damaged copies of good inputs, and must neither panic nor hang.
//!
//! A run is short and seeded. `FERROTRAN_FUZZ_SECONDS=N` gives each parser that long instead.

mod compiler;
mod mutation;
mod runtime;

use fastrand::Rng;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const QUICK_INPUTS: u64 = 300;
/// That of the compiler's own thread.
const STACK_BYTES: usize = 1 << 30;
const HANGS_AFTER: Duration = Duration::from_secs(60);
const MOST_FAILURES: usize = 10;

/// Gives `parse` one damaged input after another, and keeps each on which it panics or hangs.
fn fuzz(name: &str, corpus: Vec<Vec<u8>>, mut parse: impl FnMut(&[u8]) + Send + 'static) {
    let ((inputs, given), (finished, outcomes)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    let work = move || {
        for input in given {
            let attempt = std::panic::AssertUnwindSafe(|| parse(&input));
            finished.send(std::panic::catch_unwind(attempt).is_ok()).ok();
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap();
    let seconds = std::env::var("FERROTRAN_FUZZ_SECONDS").ok().map(|it| it.parse().unwrap());
    let (mut rng, start) = (Rng::with_seed(seconds.unwrap_or(0)), Instant::now());
    let goes_on = |count| seconds.map_or(count < QUICK_INPUTS, |it| start.elapsed().as_secs() < it);
    let (mut count, mut failures) = (0, Vec::new());
    while goes_on(count) && failures.len() < MOST_FAILURES {
        let input = mutation::damaged(&mut rng, &corpus);
        inputs.send(input.clone()).unwrap();
        let outcome = outcomes.recv_timeout(HANGS_AFTER);
        if outcome != Ok(true) {
            let path = format!("{}/{name}-{count}", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, input).unwrap();
            assert_ne!(outcome, Err(RecvTimeoutError::Timeout), "it hangs on {path}");
            failures.push(path);
        }
        count += 1;
    }
    println!("{name}: {count} inputs");
    assert!(failures.is_empty(), "it panics on {failures:#?}");
}

/// The contents of the files under a folder that have this extension.
fn corpus(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let paths = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let paths = paths.map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|it| it == extension));
    wanted.map(|path| std::fs::read(path).unwrap()).collect()
}
