//! Memory that MPI's one-sided operations reach.

use super::library::{Handle, Library, attempt, call};
use crate::section::{Section, Step};
use crate::transport::Atomic;
use crate::{Address, Image};
use ferrotran_abi::images::AtomicOperation;
use std::ffi::c_int;
use std::ops::Range;

/// MPI counts in `int`s.
const LARGEST_TRANSFER: usize = 1 << 30;

/// Some corresponding bytes of several images.
pub struct Region {
    pub bytes: usize,
    /// For each image of the program that has it.
    pub parts: Vec<Option<Part>>,
    /// None if MPI could not make one, so that requests must do its work.
    pub window: Option<Handle>,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub rank: c_int,
    /// Where the window starts, and where the corresponding bytes do.
    pub origin: Address,
    pub start: Address,
}

impl Region {
    pub fn on(&self, image: Image) -> Option<Range<Address>> {
        self.parts[image].map(|part| part.start..part.start + self.bytes)
    }

    pub fn target(&self, image: Image) -> Option<Target> {
        let Part { rank, origin, .. } = self.parts[image]?;
        Some(Target { window: self.window?, rank, origin })
    }
}

/// One image's part of a window.
#[derive(Clone, Copy)]
pub struct Target {
    window: Handle,
    rank: c_int,
    origin: Address,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Get,
    Put,
}

/// The images that make a window together, in the order of their ranks.
pub struct Group<'g> {
    pub communicator: Handle,
    pub members: &'g [Image],
    pub image_count: usize,
}

impl Library {
    pub fn gather<const N: usize>(&self, group: &Group, own: [usize; N]) -> Vec<[usize; N]> {
        let mut all = vec![[0; N]; group.members.len()];
        let bytes = size_of_val(&own) as c_int;
        let byte = self.constants.byte;
        let from = own.as_ptr() as Address;
        let to = all.as_mut_ptr() as Address;
        call!(self, allgather(from, bytes, byte, to, bytes, byte, group.communicator));
        all
    }

    /// The window counts only if all have it. One that only some have cannot be freed.
    fn region(
        &self,
        group: &Group,
        window: Option<Handle>,
        origin: Address,
        own: Range<Address>,
    ) -> Region {
        let all = self.gather(group, [window.is_some().into(), origin, own.start]);
        let window = window.filter(|_| all.iter().all(|&[has_window, ..]| has_window != 0));
        if let Some(window) = window {
            call!(self, win_lock_all(self.constants.no_check, window));
        }
        let mut parts = vec![None; group.image_count];
        for (rank, (&image, &[_, origin, start])) in (0..).zip(group.members.iter().zip(&all)) {
            parts[image] = Some(Part { rank, origin, start });
        }
        Region { bytes: own.len(), parts, window }
    }

    /// Over memory that exists already.
    pub fn expose(&self, group: &Group, own: Range<Address>) -> Region {
        let mut window = 0;
        let info = self.constants.no_info;
        if group.members.len() == 1 {
            self.region(group, None, own.start, own)
        } else if self.constants.needs_dynamic_windows {
            let is_made = attempt!(self, win_create_dynamic(info, group.communicator, &mut window))
                == 0
                && attempt!(self, win_attach(window, own.start, own.len())) == 0;
            self.region(group, is_made.then_some(window), 0, own)
        } else {
            let code = attempt!(
                self,
                win_create(own.start, own.len(), 1, info, group.communicator, &mut window)
            );
            self.region(group, (code == 0).then_some(window), own.start, own)
        }
    }

    /// New memory, which MPI can place where it is fastest to reach. There may be no window.
    pub fn allocate(&self, group: &Group, bytes: usize, align: usize) -> Region {
        let mut window = 0;
        let mut origin: Address = 0;
        let info = self.constants.no_info;
        let room = bytes + align;
        let is_made = attempt!(
            self,
            win_allocate(room, 1, info, group.communicator, &mut origin, &mut window)
        ) == 0;
        let start = origin.next_multiple_of(align);
        self.region(group, is_made.then_some(window), origin, start..start + bytes)
    }

    /// Memory that this image has allocated, for requests to reach.
    pub fn without_window(&self, group: &Group, origin: Address, own: Range<Address>) -> Region {
        self.region(group, None, origin, own)
    }

    pub fn close(&self, mut window: Handle) {
        call!(self, win_unlock_all(window));
        call!(self, win_free(&mut window));
    }

    /// One operation, unless the section is too large for that. A flush may spin, but `MPI_Rget` is no
    /// way out: with MPICH 4.0 it gave wrong data for a section with gaps.
    pub fn transfer(
        &self,
        direction: Direction,
        target: Target,
        section: &Section,
        packed: Address,
    ) {
        let byte = self.constants.byte;
        let start = |packed: Address, bytes: usize, address: Address, count: usize, layout| {
            let Target { window, rank, origin } = target;
            let (bytes, count, offset) = (bytes as c_int, count as c_int, address - origin);
            match direction {
                Direction::Get => {
                    call!(self, get(packed, bytes, byte, rank, offset, count, layout, window))
                }
                Direction::Put => {
                    call!(self, put(packed, bytes, byte, rank, offset, count, layout, window))
                }
            }
        };
        let bytes = section.bytes();
        if section.as_adjacent().is_some() || bytes > LARGEST_TRANSFER {
            let mut next = packed;
            section.each_run(|run| {
                for address in run.clone().step_by(LARGEST_TRANSFER) {
                    let bytes = LARGEST_TRANSFER.min(run.end - address);
                    start(next, bytes, address, bytes, byte);
                    next += bytes;
                }
            });
            call!(self, win_flush(target.rank, target.window));
        } else {
            let mut layout = self.layout_of(section);
            call!(self, type_commit(&mut layout));
            start(packed, bytes, section.span().start, 1, layout);
            call!(self, win_flush(target.rank, target.window));
            call!(self, type_free(&mut layout));
        }
    }

    /// A datatype for a section with gaps, which counts from its lowest byte.
    fn layout_of(&self, section: &Section) -> Handle {
        let byte = self.constants.byte;
        if let Section::Strided { run, steps, .. } = section
            && steps.iter().all(|step| step.stride > 0)
        {
            let mut inner = byte;
            let mut length = *run as c_int;
            for &Step { count, stride } in steps {
                let mut outer = 0;
                call!(self, type_create_hvector(count as c_int, length, stride, inner, &mut outer));
                if inner != byte {
                    call!(self, type_free(&mut inner));
                }
                inner = outer;
                length = 1;
            }
            return inner;
        }
        let lowest = section.span().start;
        let (lengths, offsets): (Vec<c_int>, Vec<isize>) = section
            .runs()
            .into_iter()
            .map(|run| (run.len() as c_int, (run.start - lowest) as isize))
            .unzip();
        let mut layout = 0;
        let count = lengths.len() as c_int;
        call!(
            self,
            type_create_hindexed(count, lengths.as_ptr(), offsets.as_ptr(), byte, &mut layout)
        );
        layout
    }

    pub fn atomic(&self, target: Target, address: Address, change: Atomic) -> i64 {
        let Target { window, rank, origin } = target;
        let constants = &self.constants;
        let integer = if change.bytes == 4 { constants.int32 } else { constants.int64 };
        let offset = address - origin;
        let Atomic { value, expected, .. } = &change;
        let mut old = 0i64;
        let operation = match change.operation {
            AtomicOperation::Read => Some(constants.no_op),
            AtomicOperation::Write => Some(constants.replace),
            AtomicOperation::Add => Some(constants.sum),
            AtomicOperation::And => Some(constants.and),
            AtomicOperation::Or => Some(constants.or),
            AtomicOperation::Xor => Some(constants.xor),
            AtomicOperation::CompareAndSwap => None,
        };
        // A narrow integer is the start of a wide one, as the processor is little-endian.
        match operation {
            Some(operation) => {
                call!(self, fetch_and_op(value, &mut old, integer, rank, offset, operation, window))
            }
            None => {
                call!(
                    self,
                    compare_and_swap(value, expected, &mut old, integer, rank, offset, window)
                )
            }
        }
        call!(self, win_flush(rank, window));
        if change.bytes == 4 { (old as i32).into() } else { old }
    }
}
