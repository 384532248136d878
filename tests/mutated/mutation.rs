//! The damage: bytes and words are dropped, repeated, changed, or borrowed from other inputs.

use fastrand::Rng;
use std::ops::Range;

const PUNCTUATION: &[u8] = b"()[]{}<>,:;=*/+-&!#$%'\".\\ \t\r\n\0\xff_0";
const NUMBERS: [&str; 9] =
    ["0", "-1", "1", "16", "256", "70000", "2147483648", "9223372036854775807", "1e999"];

/// A few bytes, a word, or a line.
fn piece(rng: &mut Rng, text: &[u8]) -> Range<usize> {
    let at = rng.usize(..=text.len());
    let ends: fn(&u8) -> bool = match rng.u8(..4) {
        0 => return at..text.len().min(at + rng.usize(..12)),
        1 => |&byte| byte == b'\n',
        _ => |&byte| !byte.is_ascii_alphanumeric() && byte != b'_',
    };
    let start = text[..at].iter().rposition(ends).map_or(0, |before| before + 1);
    start..text[at..].iter().position(ends).map_or(text.len(), |length| at + length)
}

pub fn damaged(rng: &mut Rng, corpus: &[Vec<u8>]) -> Vec<u8> {
    let mut text = corpus[rng.usize(..corpus.len())].clone();
    for _ in 0..1 + rng.u32(..4) * rng.u32(..2) {
        let (mut place, other) = (piece(rng, &text), &corpus[rng.usize(..corpus.len())]);
        let new = match rng.u8(..20) {
            0 => {
                place.end = text.len();
                Vec::new()
            }
            1 => vec![rng.u8(..)],
            2 | 3 => Vec::new(),
            4 => text[place.clone()].repeat(rng.usize(2..5)),
            5..8 => vec![PUNCTUATION[rng.usize(..PUNCTUATION.len())]],
            8..11 => NUMBERS[rng.usize(..NUMBERS.len())].into(),
            11..15 => other[piece(rng, other)].to_vec(),
            _ => text[piece(rng, &text)].to_vec(),
        };
        if rng.u8(..4) == 0 {
            place.end = place.start;
        }
        text.splice(place, new);
    }
    text
}
