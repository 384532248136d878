//! Which image this process is, where `-fcoarray=lib` has made several.

use crate::io::stream::Stream;
use std::sync::OnceLock;

pub struct Image {
    /// From 1, in the initial team.
    pub number: u64,
    /// From 0, among the images of its machine.
    pub on_machine: i64,
    /// Differs from run to run, but not from image to image.
    pub seed: u64,
}

pub static THIS: OnceLock<Image> = OnceLock::new();

static MENTION: OnceLock<String> = OnceLock::new();

/// Words that name the image in a message, or none. This allocates nothing, so a crash may ask.
pub fn mention() -> &'static str {
    MENTION.get().map_or("", String::as_str)
}

/// Other images write there too, so each statement's output must go out whole and at once.
pub fn shares(stream: &Stream) -> bool {
    stream.descriptor() == libc::STDOUT_FILENO && THIS.get().is_some()
}

pub fn become_one(image: Image) {
    MENTION.get_or_init(|| format!(" on image {}", image.number));
    THIS.get_or_init(|| image);
    // This process may have been forked from the one that started the program.
    crate::interruption::keep_records_on_signals();
}
