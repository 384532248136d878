//! The part of the runtime that runs coarrays on many images. It is an archive member of its own,
//! which only programs built with `-fcoarray=lib` link.
//!
//! A `transport` moves bytes and messages between images, through `shared` memory or `mpi`. All
//! else is written once, above that: `access` to data, with `gather` for single elements; the
//! `heap` of allocatable coarrays; `team`s; `collective`s; and the other ways to `synchronise`.
//!
//! Addresses are integers. They come from compiled code, which promises that they are valid; every
//! `unsafe` block that uses one rests on that.

mod access;
mod collective;
mod exports;
mod gather;
mod heap;
mod mpi;
mod section;
mod shared;
mod start;
mod synchronise;
mod system;
mod team;
mod transport;

use std::sync::atomic::{Ordering, fence};
use std::sync::{Mutex, MutexGuard, PoisonError};
use transport::Transport;

/// An image's place in the initial team, from 0.
type Image = usize;
type Address = usize;

/// What an image knows of the whole program.
struct World {
    me: Image,
    count: usize,
    transport: Box<dyn Transport>,
    teams: team::Teams,
    heap: Mutex<heap::Heap>,
    gathered: gather::Gathered,
}

impl World {
    /// Other images can see all that this one has written, once they are told to look.
    fn end_segment(&self) -> Result {
        self.gathered.settle(&*self.transport)?;
        self.fence();
        Ok(())
    }

    /// Orders this image's loads and stores with the transfers of all images.
    fn fence(&self) {
        fence(Ordering::SeqCst);
        self.transport.fence();
    }

    /// Runs the waiting part of an image control statement between two segments.
    fn between_segments<T>(&self, wait: impl FnOnce() -> Result<T>) -> Result<T> {
        self.end_segment()?;
        let outcome = wait();
        // Another thread may have read ahead in the meantime.
        self.end_segment()?;
        outcome
    }
}

/// An error condition, as STAT= and ERRMSG= report it. The numbers are ISO_FORTRAN_ENV's.
struct Failure {
    stat: i64,
    message: String,
}

impl Failure {
    const UNLOCKED: i64 = 0;
    const LOCKED: i64 = 1;
    const LOCKED_BY_OTHER_IMAGE: i64 = 2;
    const OTHER: i64 = 3;
    const NO_MEMORY: i64 = 5020;
    const STOPPED_IMAGE: i64 = 6000;

    fn with_stat(stat: i64, message: impl Into<String>) -> Failure {
        Failure { stat, message: message.into() }
    }

    fn new(message: impl Into<String>) -> Failure {
        Failure::with_stat(Failure::OTHER, message)
    }

    fn stopped(image: Image) -> Failure {
        let message = format!("Cannot synchronise with image {}, which has stopped", image + 1);
        Failure::with_stat(Failure::STOPPED_IMAGE, message)
    }
}

type Result<T = ()> = std::result::Result<T, Failure>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
