//! Transfers as requests to the image that has the data, for memory over which MPI can make no
//! window. An image serves them whenever it waits for another.
//!
//! A request is words, and then the data of a put: its kind, the number of words that follow, and
//! those. They are the start and end of each run, or the fields of an atomic operation.

use crate::Address;
use crate::section::Section;
use crate::transport::Atomic;
use ferrotran_abi::images::AtomicOperation;
use std::ops::Range;

const GET: usize = 0;
const PUT: usize = 1;
const ATOMIC: usize = 2;
const WORD: usize = size_of::<usize>();
/// The most data in one request, and the most runs.
const LARGEST: usize = 16 << 20;

fn encode(kind: usize, words: &[usize], data: &[u8]) -> Vec<u8> {
    [bytemuck::cast_slice(&[kind, words.len()]), bytemuck::cast_slice(words), data].concat()
}

/// The words for each request of a transfer, with its part of the packed data.
fn pieces(section: &Section) -> Vec<(Vec<usize>, Range<usize>)> {
    let mut pieces: Vec<(Vec<usize>, Range<usize>)> = Vec::new();
    let mut done = 0;
    section.each_run(|run| {
        for start in run.clone().step_by(LARGEST) {
            let end = run.end.min(start + LARGEST);
            let next = done + end - start;
            match pieces.last_mut().filter(|(_, packed)| packed.len() < LARGEST) {
                Some((words, packed)) => {
                    words.extend([start, end]);
                    packed.end = next;
                }
                None => pieces.push((vec![start, end], done..next)),
            }
            done = next;
        }
    });
    pieces
}

/// `ask` sends a request and gives the reply.
pub fn get(section: &Section, packed: &mut [u8], ask: impl Fn(Vec<u8>) -> Vec<u8>) {
    for (words, part) in pieces(section) {
        packed[part].copy_from_slice(&ask(encode(GET, &words, &[])));
    }
}

pub fn put(section: &Section, packed: &[u8], ask: impl Fn(Vec<u8>) -> Vec<u8>) {
    for (words, part) in pieces(section) {
        ask(encode(PUT, &words, &packed[part]));
    }
}

pub fn atomic(address: Address, change: Atomic, ask: impl Fn(Vec<u8>) -> Vec<u8>) -> i64 {
    let Atomic { bytes, operation, value, expected } = change;
    let words = [address, bytes, operation as usize, value as usize, expected as usize];
    bytemuck::pod_read_unaligned(&ask(encode(ATOMIC, &words, &[])))
}

/// Gives the reply.
pub fn serve(request: &[u8]) -> Vec<u8> {
    let (head, rest) = request.split_at(2 * WORD);
    let [kind, count]: [usize; 2] = bytemuck::pod_read_unaligned(head);
    let (words, data) = rest.split_at(count * WORD);
    if kind == ATOMIC {
        let [address, bytes, operation, value, expected]: [usize; 5] =
            bytemuck::pod_read_unaligned(words);
        let operation = AtomicOperation::ALL[operation];
        let change = Atomic { bytes, operation, value: value as i64, expected: expected as i64 };
        // SAFETY: another image of this program gave the address of an atom here.
        return unsafe { change.apply(address) }.to_ne_bytes().into();
    }
    let runs = words.chunks(2 * WORD).map(bytemuck::pod_read_unaligned::<[Address; 2]>);
    let section = Section::of_runs(runs.map(|[start, end]| start..end));
    // SAFETY: another image of this program gave the addresses of data here.
    unsafe {
        if kind == GET {
            return section.packed();
        }
        section.unpack(data);
    }
    Vec::new()
}
