//! Carries out on the host the output and STOP statements that a kernel has logged.

use crate::Result;
use crate::exports::ferrotran_fatal;
use ferrotran_abi::environment::{Entry, Event, LOG_BYTES, Log};
use std::collections::BTreeMap;
use std::ffi::c_void;

type Context = *mut c_void;

unsafe extern "C" {
    fn ferrotran_io_begin(statement: i32, place: *const u8, handled: i32) -> Context;
    fn ferrotran_io_set_integer(context: Context, specifier: i32, value: i64);
    fn ferrotran_io_set_string(context: Context, specifier: i32, text: *const u8, length: i64);
    fn ferrotran_io_start(context: Context) -> i32;
    fn ferrotran_io_scalar(context: Context, address: *const u8, code: i32, bytes: i64) -> i32;
    fn ferrotran_io_end(context: Context) -> i32;
    fn ferrotran_check_failed(
        place: *const u8,
        text: *const u8,
        length: i64,
        a: i64,
        b: i64,
        c: i64,
    ) -> !;
    fn ferrotran_stop(error: i32, quiet: i32) -> !;
    fn ferrotran_stop_integer(error: i32, quiet: i32, code: i64) -> !;
    fn ferrotran_stop_string(error: i32, quiet: i32, text: *const u8, length: i64) -> !;
}

struct Logged<'a> {
    event: Event,
    words: [i64; 2],
    data: &'a [u64],
    bytes: i64,
}

fn last(entries: &[Logged]) -> Event {
    entries.last().map_or(Event::Begin, |it| it.event)
}

/// A statement goes on in a later kernel, as when an item of its list takes a parallel loop.
pub fn is_unfinished(head: Log, words: &[u64]) -> bool {
    let is_open = |entries: &Vec<Logged>| last(entries) < Event::End;
    head.stopped == 0 && head.bytes <= LOG_BYTES && read(words).values().any(is_open)
}

/// Statements run whole, in the order in which they began; one that ends the program runs last.
pub fn run(head: Log, words: &[u64]) -> Result {
    let mut statements: Vec<Vec<Logged>> = read(words).into_values().collect();
    statements.retain(|entries| last(entries) >= Event::End);
    statements.sort_by_key(|entries| last(entries) > Event::End);
    if head.bytes > LOG_BYTES {
        eprintln!("Warning: a kernel's output was cut off at its limit of {} MB", LOG_BYTES >> 20);
    }
    statements.iter().for_each(|entries| execute(&entries[0], &entries[1..]));
    if head.stopped != 0 { Err("The kernel stopped the program".into()) } else { Ok(()) }
}

/// The entries of each statement, up to the first that did not fit.
fn read(words: &[u64]) -> BTreeMap<u64, Vec<Logged<'_>>> {
    let (mut statements, mut position) = (BTreeMap::<u64, Vec<Logged>>::new(), 0);
    while let Some(&[event, statement, first, second, bytes, ..]) = words.get(position..)
        && let Some(&event) = Event::ALL.get(event as usize)
        && let start = position + Entry::SIZE as usize / 8
        && let end = start.saturating_add(bytes.div_ceil(8) as usize)
        && let Some(data) = words.get(start..end).filter(|_| end <= LOG_BYTES as usize / 8)
    {
        let statement = if event == Event::Begin { 8 * position as u64 } else { statement };
        let logged =
            Logged { event, words: [first as i64, second as i64], data, bytes: bytes as i64 };
        statements.entry(statement).or_default().push(logged);
        position = end;
    }
    statements
}

fn execute(begin: &Logged, rest: &[Logged]) {
    let (place, mut context) = (begin.data.as_ptr().cast(), Context::default());
    for &Logged { event, words: [first, second], data, bytes } in rest {
        let (code, data) = (first as i32, data.as_ptr().cast());
        let (error, quiet) = (code & 1, code >> 1);
        // SAFETY: these are the calls that compiled code made on the device, with its data.
        unsafe {
            if context.is_null() && event <= Event::End {
                context = ferrotran_io_begin(begin.words[0] as i32, place, 0);
            }
            match event {
                Event::Begin => {}
                Event::Integer => ferrotran_io_set_integer(context, code, second),
                Event::Text => ferrotran_io_set_string(context, code, data, bytes),
                Event::Start => _ = ferrotran_io_start(context),
                Event::Item => _ = ferrotran_io_scalar(context, data, code, bytes),
                Event::End => _ = ferrotran_io_end(context),
                Event::Stop => ferrotran_stop(error, quiet),
                Event::StopInteger => ferrotran_stop_integer(error, quiet, second),
                Event::StopText => ferrotran_stop_string(error, quiet, data, bytes),
                Event::Error => ferrotran_fatal(place, data, bytes),
                Event::CheckFailed => {
                    ferrotran_check_failed(place, data, bytes, first, second, begin.words[0])
                }
                Event::HeapExhausted => {
                    let text = format!("Cannot allocate {first} bytes on the device's heap");
                    ferrotran_fatal(place, text.as_ptr(), text.len() as i64)
                }
            }
        }
    }
}
