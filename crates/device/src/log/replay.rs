//! Carries out on the host the output and STOP statements that a kernel has logged.

use crate::exports::ferrotran_fatal;
use ferrotran_abi::environment::{Entry, Event};
use ferrotran_abi::io::handled::MISSING_WIDTH;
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
    code: i32,
    number: i64,
    data: &'a [u64],
}

/// The entries of each statement, by where it begins in the log.
pub struct Statements<'a>(BTreeMap<usize, Vec<Logged<'a>>>);

fn is_complete(entries: &[Logged]) -> bool {
    entries.last().is_some_and(|last| last.event >= Event::End)
}

impl<'a> Statements<'a> {
    /// Reads up to the first entry that did not fit.
    pub fn read(words: &'a [u64], capacity: u64) -> Self {
        const HEAD_WORDS: usize = (Entry::SIZE / Entry::ALIGNMENT) as usize;
        let mut statements = BTreeMap::<usize, Vec<Logged>>::new();
        let mut position = 0;
        while let Some(head) = words[position..].first_chunk::<HEAD_WORDS>() {
            // SAFETY: the words have an entry's size and alignment, and any bits are one.
            let entry = unsafe { head.as_ptr().cast::<Entry>().read() };
            let Some(&event) = Event::ALL.get(usize::from(entry.event)) else { break };
            let bytes = if event.has_data() { entry.number as u64 } else { 0 };
            let start = position + HEAD_WORDS;
            let end = start + bytes.div_ceil(Entry::ALIGNMENT) as usize;
            let fits = end as u64 <= capacity / Entry::ALIGNMENT;
            let Some(data) = words.get(start..end).filter(|_| fits) else { break };
            let statement = if event == Event::Begin { position } else { entry.statement as usize };
            let logged = Logged { event, code: entry.code.into(), number: entry.number, data };
            statements.entry(statement).or_default().push(logged);
            position = end;
        }
        Statements(statements)
    }

    pub fn is_unfinished(&self) -> bool {
        !self.0.values().all(|entries| is_complete(entries))
    }

    /// Statements run whole, in the order in which they began, until one ends the program.
    pub fn run(&self) {
        for entries in self.0.values().filter(|entries| is_complete(entries)) {
            execute(&entries[0], &entries[1..]);
        }
    }
}

fn execute(begin: &Logged, rest: &[Logged]) {
    let place = begin.data.as_ptr().cast();
    let mut context = Context::default();
    let mut details = [0; 3];
    for &Logged { event, code, number, data } in rest {
        let data = data.as_ptr().cast();
        let (error, quiet) = (code & 1, code >> 1);
        // SAFETY: these are the calls that compiled code made on the device, with its data.
        unsafe {
            if context.is_null() && event <= Event::End && event != Event::Detail {
                context = ferrotran_io_begin(begin.code, place, MISSING_WIDTH);
            }
            match event {
                Event::Begin => {}
                Event::Integer => ferrotran_io_set_integer(context, code, number),
                Event::Text => ferrotran_io_set_string(context, code, data, number),
                Event::Start => _ = ferrotran_io_start(context),
                Event::Item => _ = ferrotran_io_scalar(context, data, code, number),
                Event::Detail => details[code as usize] = number,
                Event::End => _ = ferrotran_io_end(context),
                Event::Stop => ferrotran_stop(error, quiet),
                Event::StopInteger => ferrotran_stop_integer(error, quiet, number),
                Event::StopText => ferrotran_stop_string(error, quiet, data, number),
                Event::Error => ferrotran_fatal(place, data, number),
                Event::CheckFailed => {
                    let [first, second, third] = details;
                    ferrotran_check_failed(place, data, number, first, second, third)
                }
                Event::HeapExhausted => {
                    let text = format!(
                        "Cannot allocate {number} bytes on the device's heap; FERROTRAN_HEAP_MB raises its size"
                    );
                    ferrotran_fatal(place, text.as_ptr(), text.len() as i64)
                }
            }
        }
    }
}
