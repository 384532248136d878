//! The entry points of [`ferrotran_abi::images`]. Their callers are compiled programs, which keep the
//! contracts stated there; every `unsafe` block here rests on those.

mod control;
mod data;
mod program;

use crate::start::world;
use crate::{Image, Result, system};
use ferrotran_abi::images;
use std::cell::RefCell;
use std::ffi::c_char;

type Place = *const c_char;
type Outcome = *const images::Failure;

fn or_fatal<T>(place: Place, result: Result<T>) -> T {
    result.unwrap_or_else(|failure| system::fatal(place, failure))
}

fn image_or_own(image: i64) -> Image {
    if image == images::THIS_IMAGE { world().me } else { image as Image }
}

fn outcome(result: Result) -> Outcome {
    thread_local! {
        static LAST: RefCell<Option<(images::Failure, String)>> = const { RefCell::new(None) };
    }
    let Err(crate::Failure { stat, message }) = result else { return std::ptr::null() };
    let failure = images::Failure { stat, message: message.as_ptr(), length: message.len() as i64 };
    LAST.with_borrow_mut(|last| &raw const last.insert((failure, message)).0)
}

/// # Safety
/// `start` must lead to `count` elements, if that is positive, which nothing else uses meanwhile.
unsafe fn elements<'e, T>(start: *mut T, count: i64) -> &'e mut [T] {
    if count <= 0 {
        return &mut [];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(start, count as usize) }
}
