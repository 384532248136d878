//! Ranges of the host's bytes.

use crate::HostAddress;

pub type Span = std::ops::Range<HostAddress>;

/// The bytes that lie in both; empty if there are none.
pub fn common(a: &Span, b: &Span) -> Span {
    a.start.max(b.start)..a.end.min(b.end)
}

/// The shortest span that holds both.
pub fn hull(a: &Span, b: &Span) -> Span {
    a.start.min(b.start)..a.end.max(b.end)
}

pub fn encloses(outer: &Span, inner: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// What the bytes hold now. The span must be of data that the program is using.
pub fn contents(span: &Span) -> &[u8] {
    // SAFETY: spans come from compiled code, which promises that they are valid.
    unsafe { std::slice::from_raw_parts(span.start as *const u8, span.len()) }
}
