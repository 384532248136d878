//! The plans, handles or generators of a library on a device that is not a GPU. The program knows
//! each by a number, so one that it has destroyed or never made is found out.

use crate::{Failure, Result, Status, lock};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

pub struct Registry<T> {
    entries: Mutex<BTreeMap<usize, Arc<Mutex<T>>>>,
    last_number: AtomicUsize,
    /// The library's status for a number that stands for nothing.
    unknown: Status,
}

impl<T> Registry<T> {
    pub const fn new(unknown: Status) -> Self {
        Registry { entries: Mutex::new(BTreeMap::new()), last_number: AtomicUsize::new(0), unknown }
    }

    pub fn add(&self, entry: T) -> usize {
        let number = self.last_number.fetch_add(1, Ordering::Relaxed) + 1;
        lock(&self.entries).insert(number, Arc::new(Mutex::new(entry)));
        number
    }

    pub fn remove(&self, number: usize) -> Result {
        lock(&self.entries).remove(&number).map(drop).ok_or(Failure::Status(self.unknown))
    }

    /// Other threads can work on other entries meanwhile.
    pub fn with<R>(&self, number: usize, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let entry = lock(&self.entries).get(&number).cloned();
        let entry = entry.ok_or(Failure::Status(self.unknown))?;
        work(&mut lock(&entry))
    }

    pub fn update(&self, number: usize, change: impl FnOnce(&mut T)) -> Result {
        self.with(number, |entry| {
            change(entry);
            Ok(())
        })
    }
}
