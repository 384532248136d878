//! The host's memory that holds an allocation. It never moves, so MPI may keep its address.

use crate::Error;
use memmap2::{MmapMut, MmapOptions};
use std::ops::{Deref, DerefMut};

/// From this size on, the system is told not to set aside room for pages that may never be used.
/// A small machine would refuse the runtime's share of 80 GiB.
const SPARSE_BYTES: usize = 64 << 20;

pub enum Storage {
    Plain(Vec<u8>),
    Sparse(MmapMut),
}

fn too_large(size: usize) -> Error {
    Error::Request(format!("this machine has too little memory to simulate {size} bytes"))
}

impl Storage {
    pub const NONE: Storage = Storage::Plain(Vec::new());

    /// Its pages cost nothing until they are used.
    pub fn zeroed(size: usize) -> Result<Storage, Error> {
        if size < SPARSE_BYTES {
            return Ok(Storage::Plain(vec![0; size]));
        }
        let mapping = MmapOptions::new().len(size).no_reserve_swap().map_anon();
        mapping.map(Storage::Sparse).map_err(|_| too_large(size))
    }

    pub fn poisoned(size: usize) -> Result<Storage, Error> {
        let mut bytes = bytemuck::try_zeroed_vec(size).map_err(|()| too_large(size))?;
        super::poison(&mut bytes);
        Ok(Storage::Plain(bytes))
    }
}

impl Deref for Storage {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Storage::Plain(bytes) => bytes,
            Storage::Sparse(mapping) => mapping,
        }
    }
}

impl DerefMut for Storage {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Storage::Plain(bytes) => bytes,
            Storage::Sparse(mapping) => mapping,
        }
    }
}
