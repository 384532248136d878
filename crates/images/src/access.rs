//! Reading and writing the data of an image, which may be this one.

use crate::section::Section;
use crate::transport::Atomic;
use crate::{Address, Failure, Image, Result, World};
use ferrotran_abi::images::{Access, AtomicOperation};

/// Where some data lies.
pub enum Location {
    /// Loads and stores reach it.
    Here(Section),
    Away {
        image: Image,
        section: Section,
        is_volatile: bool,
    },
}

impl Location {
    pub fn section(&self) -> &Section {
        let (Location::Here(section) | Location::Away { section, .. }) = self;
        section
    }
}

/// The elements of a coindexed variable, side by side, for the length of a statement.
pub struct LocalCopy {
    location: Location,
    access: Access,
    pub elements: Aligned,
    original: Vec<u8>,
    /// The unit in which changes are written back.
    grain: usize,
}

/// Bytes that are held in the widest integer, which aligns them for any type.
pub struct Aligned {
    words: Vec<u128>,
    length: usize,
}

impl Aligned {
    fn new(length: usize) -> Aligned {
        Aligned { words: vec![0; length.div_ceil(size_of::<u128>())], length }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.length]
    }
}

impl World {
    /// The address that an image itself has for its data.
    pub fn their_address(&self, image: Image, access: Access, address: Address) -> Result<Address> {
        if address == 0 {
            let number = image + 1;
            let message = format!("This data is not allocated or associated on image {number}");
            Err(Failure::new(message))
        } else if image == self.me || access.contains(Access::THEIR_ADDRESS) {
            Ok(address)
        } else {
            self.transport.corresponding(image, address).ok_or_else(|| {
                Failure::new(format!(
                    "Image {} has no coarray that corresponds to this data. It may be unallocated, \
                     out of bounds, no coarray, or from a file compiled without -fcoarray=lib",
                    image + 1
                ))
            })
        }
    }

    pub fn locate(&self, image: Image, access: Access, section: Section) -> Result<Location> {
        if section.bytes() == 0 {
            return Ok(Location::Here(section));
        }
        let span = section.span();
        let start = self.their_address(image, access, span.start)?;
        if image == self.me {
            return Ok(Location::Here(section));
        }
        Ok(match self.transport.mapped(image, start..start.wrapping_add(span.len())) {
            Some(mapped) => Location::Here(section.moved(span.start, mapped)),
            None => Location::Away {
                image,
                section: section.moved(span.start, start),
                is_volatile: access.contains(Access::VOLATILE),
            },
        })
    }

    /// What to add to an address in a coarray to reach the same byte of another image's.
    pub fn distance(&self, image: Image, coarray: Address) -> Option<isize> {
        if image == self.me {
            return Some(0).filter(|_| coarray != 0);
        }
        let theirs = self.transport.corresponding(image, coarray)?;
        Some(self.transport.mapped(image, theirs..theirs + 1)?.wrapping_sub(coarray) as isize)
    }

    pub fn read(&self, location: &Location, packed: &mut [u8]) -> Result {
        match location {
            Location::Here(section) => {
                let target = Section::adjacent(packed.as_mut_ptr() as Address, packed.len());
                // SAFETY: the section lies in this process, and the buffer is borrowed exclusively.
                unsafe { section.copy_to(&target) };
                Ok(())
            }
            Location::Away { image, section, is_volatile } => {
                self.gathered.get(&*self.transport, *image, section, packed, *is_volatile)
            }
        }
    }

    pub fn write(&self, location: &Location, packed: &[u8]) -> Result {
        match location {
            Location::Here(section) => {
                // SAFETY: the section lies in this process, and nothing changes a borrowed buffer.
                unsafe { section.unpack(packed) };
                Ok(())
            }
            Location::Away { image, section, is_volatile } => {
                self.gathered.put(&*self.transport, *image, section, packed, *is_volatile)
            }
        }
    }

    pub fn copy(&self, to: &Location, from: &Location) -> Result {
        let bytes = to.section().bytes();
        if bytes != from.section().bytes() {
            return Err(Failure::new("The two sides of a coindexed assignment differ in size"));
        }
        match (to, from) {
            _ if bytes == 0 => return Ok(()),
            (Location::Here(to), Location::Here(from))
                if to.span().end <= from.span().start || from.span().end <= to.span().start =>
            {
                // SAFETY: both lie in this process, and apart.
                unsafe { from.copy_to(to) };
                return Ok(());
            }
            (Location::Here(to), Location::Away { .. }) if let Some(run) = to.as_adjacent() => {
                // SAFETY: these are the bytes of the variable that is assigned.
                let variable = unsafe { std::slice::from_raw_parts_mut(run.start as _, bytes) };
                return self.read(from, variable);
            }
            (Location::Away { .. }, Location::Here(from)) if let Some(run) = from.as_adjacent() => {
                // SAFETY: these are the bytes of the value.
                let value = unsafe { std::slice::from_raw_parts(run.start as _, bytes) };
                return self.write(to, value);
            }
            _ => {}
        }
        let mut packed = vec![0; bytes];
        self.read(from, &mut packed)?;
        self.write(to, &packed)
    }

    pub fn open(&self, location: Location, access: Access, grain: usize) -> Result<LocalCopy> {
        let mut elements = Aligned::new(location.section().bytes());
        if !access.contains(Access::OVERWRITTEN) {
            self.read(&location, elements.bytes())?;
        }
        let original = if access.contains(Access::MAY_CHANGE) {
            elements.bytes().to_vec()
        } else {
            Vec::new()
        };
        Ok(LocalCopy { location, access, elements, original, grain })
    }

    /// Writing back what has not changed could undo another image's work.
    pub fn close(&self, mut copy: LocalCopy) -> Result {
        let now = &*copy.elements.bytes();
        if copy.access.contains(Access::OVERWRITTEN) {
            return self.write(&copy.location, now);
        } else if !copy.access.contains(Access::MAY_CHANGE) || *now == copy.original {
            return Ok(());
        }
        let mut grains = now.chunks(copy.grain).zip(copy.original.chunks(copy.grain));
        let mut runs = Vec::new();
        let mut packed = Vec::new();
        copy.location.section().each_run(|run| {
            for (start, (new, old)) in run.step_by(copy.grain).zip(&mut grains) {
                if new != old {
                    runs.push(start..start + new.len());
                    packed.extend(new);
                }
            }
        });
        let (Location::Here(section) | Location::Away { section, .. }) = &mut copy.location;
        *section = Section::of_runs(runs);
        self.write(&copy.location, &packed)
    }

    /// One of the program's atomic subroutines.
    pub fn atomic(&self, image: Image, address: Address, change: Atomic) -> Result<i64> {
        // The standard asks for SYNC MEMORY around a flag, but programs leave it out.
        self.gathered.settle(&*self.transport)?;
        let old = self.transport.atomic(image, address, change)?;
        let may_be_polling = match change.operation {
            AtomicOperation::Read => true,
            AtomicOperation::CompareAndSwap => old != change.expected,
            _ => false,
        };
        if may_be_polling {
            self.transport.give_way();
        }
        Ok(old)
    }
}
