//! The memory of a device that is not a GPU, as the host's arithmetic sees it.
//!
//! The simulator's is reached by copies on the routine's stream. So an operand is read after that
//! stream's earlier work, the result arrives as late as a kernel's would, and the simulator and its
//! checker see each byte that the routine may touch, and no other.

use crate::device::{check_driver, driver_function};
use crate::{Address, Failure, Result, Status, Stream};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    /// That of `cpu` and `host`, where no stream ever has work pending.
    Host,
    Simulated,
}

/// Elements that lie at regular distances. Where there are no axes, there is one.
#[derive(Clone)]
pub struct Layout {
    pub element_bytes: usize,
    pub axes: Vec<Axis>,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub count: usize,
    /// In elements.
    pub step: usize,
}

impl Layout {
    pub fn contiguous(element_bytes: usize, count: usize) -> Layout {
        Layout { element_bytes, axes: vec![Axis { count, step: 1 }] }
    }

    /// From the first byte to the end of the last.
    pub fn span(&self) -> usize {
        if self.axes.iter().any(|axis| axis.count == 0) {
            return 0;
        }
        let last: usize = self.axes.iter().map(|axis| (axis.count - 1) * axis.step).sum();
        (last + 1) * self.element_bytes
    }

    /// Its stretches of adjacent bytes.
    fn runs(&self) -> Vec<Range<usize>> {
        let mut axes = self.axes.clone();
        axes.sort_by_key(|axis| axis.step);
        let mut starts = vec![0];
        let mut length = self.element_bytes;
        for Axis { count, step } in axes {
            let step = step * self.element_bytes;
            if step == length {
                length *= count;
            } else {
                let shifted = |index| starts.iter().map(move |start| start + index * step);
                starts = (0..count).flat_map(shifted).collect();
            }
        }
        starts.into_iter().map(|start| start..start + length).collect()
    }
}

/// Data of a device, where the host can work on it.
pub struct View {
    address: Address,
    copy: Option<Staged>,
}

struct Staged {
    /// Of the widest alignment that an element needs.
    words: Vec<u128>,
    runs: Vec<Range<usize>>,
    stream: Stream,
}

type CopyFunction = unsafe extern "C" fn(Address, Address, usize, Stream) -> Status;

impl Memory {
    /// For data that the routine does not read.
    pub fn blank_view(self, address: Address, layout: &Layout, stream: Stream) -> Result<View> {
        let span = layout.span();
        if address == 0 && span > 0 {
            return Err(Failure::Fatal("An array is not allocated, or its address is null".into()));
        } else if self == Memory::Host || span == 0 {
            return Ok(View { address, copy: None });
        }
        let words = vec![0; span.div_ceil(size_of::<u128>())];
        Ok(View { address, copy: Some(Staged { words, runs: layout.runs(), stream }) })
    }

    pub fn view(self, address: Address, layout: &Layout, stream: Stream) -> Result<View> {
        let mut view = self.blank_view(address, layout, stream)?;
        let start = view.start();
        if let Some(Staged { runs, .. }) = &view.copy {
            // SAFETY: the type is that of `cuda.h`.
            let fetch = unsafe { driver_function::<CopyFunction>(c"cuMemcpyDtoHAsync_v2")? };
            for run in runs {
                // SAFETY: the copy has room. It is not pinned, so it is filled when this returns.
                check_driver(unsafe {
                    fetch(start + run.start, address + run.start, run.len(), stream)
                })?;
            }
        }
        Ok(view)
    }

    /// Waits for the stream's work.
    pub fn complete(self, stream: Stream) -> Result {
        type Synchronise = unsafe extern "C" fn(Stream) -> Status;
        if self == Memory::Host {
            return Ok(());
        }
        // SAFETY: the type is that of `cuda.h`.
        check_driver(unsafe { driver_function::<Synchronise>(c"cuStreamSynchronize")?(stream) })
    }
}

impl View {
    /// The host's address of the first element.
    pub fn start(&mut self) -> Address {
        self.copy.as_mut().map_or(self.address, |copy| copy.words.as_mut_ptr().expose_provenance())
    }

    /// Gives the device what the host has written.
    pub fn store(mut self) -> Result {
        let start = self.start();
        let Some(Staged { runs, stream, .. }) = &self.copy else { return Ok(()) };
        // SAFETY: the type is that of `cuda.h`.
        let send = unsafe { driver_function::<CopyFunction>(c"cuMemcpyHtoDAsync_v2")? };
        runs.iter().try_for_each(|run| {
            // SAFETY: the copy has these bytes. It is not pinned, so they are taken at once.
            check_driver(unsafe {
                send(self.address + run.start, start + run.start, run.len(), *stream)
            })
        })
    }
}

/// Real or complex numbers at an address of the host's. The arithmetic on them is in double
/// precision.
#[derive(Clone, Copy)]
pub struct Numbers {
    pub start: Address,
    pub is_double: bool,
    pub is_complex: bool,
}

pub type Complex = rustfft::num_complex::Complex64;

impl Numbers {
    pub fn element_bytes(self) -> usize {
        4 << (usize::from(self.is_double) + usize::from(self.is_complex))
    }

    /// # Safety
    /// There must be such an element.
    pub unsafe fn get(self, index: usize) -> Complex {
        let element = self.start + index * self.element_bytes();
        // SAFETY: the caller's promise.
        let part = |which| unsafe {
            match self.is_double {
                true => (element as *const f64).add(which).read_unaligned(),
                false => (element as *const f32).add(which).read_unaligned().into(),
            }
        };
        Complex::new(part(0), if self.is_complex { part(1) } else { 0.0 })
    }

    /// # Safety
    /// There must be such an element.
    pub unsafe fn set(self, index: usize, value: Complex) {
        let element = self.start + index * self.element_bytes();
        // SAFETY: the caller's promise.
        let set_part = |which, part: f64| unsafe {
            match self.is_double {
                true => (element as *mut f64).add(which).write_unaligned(part),
                false => (element as *mut f32).add(which).write_unaligned(part as f32),
            }
        };
        set_part(0, value.re);
        if self.is_complex {
            set_part(1, value.im);
        }
    }
}
