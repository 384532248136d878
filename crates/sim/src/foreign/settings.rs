//! The environment variables that say how kernels run.

use crate::{Error, Memory};
use std::num::NonZeroUsize;
use std::str::FromStr;

pub struct Settings {
    seed: Option<u64>,
    host_threads: usize,
}

/// Nothing if the variable is unset or blank.
fn number<T: FromStr>(name: &str, expected: &str) -> Result<Option<T>, Error> {
    let value = std::env::var_os(name).unwrap_or_default();
    let value = value.to_string_lossy();
    if value.trim().is_empty() {
        return Ok(None);
    }
    let wrong = |_| Error::Request(format!("{name} is '{value}', but must be {expected}"));
    value.trim().parse().map(Some).map_err(wrong)
}

impl Settings {
    pub fn from_environment() -> Result<Settings, Error> {
        let seed = number("FERROTRAN_SIM_SEED", "a whole number from 0")?;
        let threads = number::<NonZeroUsize>("FERROTRAN_SIM_THREADS", "a whole number from 1")?;
        let threads = threads.or_else(|| std::thread::available_parallelism().ok());
        Ok(Settings {
            seed: seed.filter(|&seed| seed > 0),
            host_threads: threads.map_or(1, NonZeroUsize::get),
        })
    }

    pub fn memory(&self, device: usize) -> Memory {
        let mut memory = Memory::of_device(device);
        memory.seed = self.seed;
        memory.host_threads = self.host_threads;
        memory
    }
}
