//! The files of gcov: a header, then records that each have a tag and a length.

pub const COUNTS_MAGIC: u32 = u32::from_be_bytes(*b"gcda");

pub const FUNCTION: u32 = 0x0100_0000;
pub const LINES: u32 = 0x0145_0000;
pub const ARC_COUNTS: u32 = 0x01a1_0000;
pub const SUMMARY: u32 = 0xa100_0000;

/// Four characters, such as `B22*` for GCC 12.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32);

impl Version {
    pub fn of_gcc(major: u8, minor: u8) -> Version {
        Version(u32::from_be_bytes([b'A' + major / 10, b'0' + major % 10, b'0' + minor, b'*']))
    }

    /// Since GCC 12, lengths count bytes instead of words, and the header ends in a checksum.
    pub fn counts_bytes(self) -> bool {
        self >= Version::of_gcc(12, 0)
    }
}
