//! SYNC IMAGES, locks and events.

use crate::transport::Atomic;
use crate::{Address, Failure, Image, Result, World};
use ferrotran_abi::images::AtomicOperation;

/// A lock holds zero, or one more than the image that has it. This bit says that others may wait.
const IS_WANTED: i64 = 1 << 30;
/// Open MPI 4.1 crashes on a compare-and-swap of more, within one machine.
const LOCK_BYTES: usize = 4;

impl World {
    /// `None` stands for all images.
    pub fn sync_images(&self, indices: Option<&[i64]>) -> Result {
        let team = self.teams.current();
        match indices {
            None => self.meet(&team.members),
            Some(&[only]) => self.meet(&[team.member(only)?]),
            Some(indices) => {
                let mut sorted = indices.to_vec();
                sorted.sort_unstable();
                if let Some(twice) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                    let message = format!("SYNC IMAGES names image {} twice", twice[0]);
                    return Err(Failure::new(message));
                }
                let images = sorted.iter().map(|&index| team.member(index));
                self.meet(&images.collect::<Result<Vec<_>>>()?)
            }
        }
    }

    fn meet(&self, images: &[Image]) -> Result {
        let others = || images.iter().copied().filter(|&image| image != self.me);
        self.between_segments(|| {
            others().for_each(|image| self.transport.signal(image));
            let mut outcome = Ok(());
            for image in others() {
                if !self.transport.await_signal(image) {
                    outcome = Err(Failure::stopped(image));
                }
            }
            outcome
        })
    }

    /// Gives what the lock held.
    fn swap_lock(&self, image: Image, lock: Address, expected: i64, new: i64) -> Result<i64> {
        let swap = Atomic {
            bytes: LOCK_BYTES,
            operation: AtomicOperation::CompareAndSwap,
            value: new,
            expected,
        };
        self.transport.atomic(image, lock, swap)
    }

    fn mark(&self) -> i64 {
        self.me as i64 + 1
    }

    /// Whether this image has got the lock.
    pub fn lock(&self, image: Image, lock: Address, may_wait: bool) -> Result<bool> {
        self.between_segments(|| match self.swap_lock(image, lock, 0, self.mark())? {
            0 => Ok(true),
            held if held & !IS_WANTED == self.mark() => {
                Err(Failure::with_stat(Failure::LOCKED, "This image already holds the lock"))
            }
            _ if may_wait => self.wait_for(|| self.try_wanted_lock(image, lock)).map(|()| true),
            _ => {
                self.transport.give_way();
                Ok(false)
            }
        })
    }

    /// If this gives false, whoever holds the lock will wake this image.
    fn try_wanted_lock(&self, image: Image, lock: Address) -> Result<bool> {
        loop {
            let held = self.swap_lock(image, lock, 0, self.mark())?;
            if held == 0 {
                return Ok(true);
            }
            let holder = ((held & !IS_WANTED) - 1) as Image;
            if holder >= self.count {
                return Err(Failure::new("This lock variable has been overwritten"));
            }
            let has_stopped = self.transport.has_stopped(holder);
            if self.swap_lock(image, lock, held, held | IS_WANTED)? != held {
                continue;
            } else if has_stopped {
                let message = format!("Image {} has stopped while it holds the lock", holder + 1);
                return Err(Failure::with_stat(Failure::STOPPED_IMAGE, message));
            }
            return Ok(false);
        }
    }

    pub fn unlock(&self, image: Image, lock: Address) -> Result {
        self.end_segment()?;
        match self.swap_lock(image, lock, self.mark(), 0)? {
            0 => Err(Failure::with_stat(Failure::UNLOCKED, "The lock is not held")),
            held if held == self.mark() => Ok(()),
            held if held == self.mark() | IS_WANTED => {
                self.swap_lock(image, lock, held, 0)?;
                (0..self.count).for_each(|waiter| self.transport.wake(waiter));
                Ok(())
            }
            held => {
                let message = format!("The lock is held by image {}", held & !IS_WANTED);
                Err(Failure::with_stat(Failure::LOCKED_BY_OTHER_IMAGE, message))
            }
        }
    }

    pub fn post(&self, image: Image, event: Address) -> Result {
        self.end_segment()?;
        self.transport.atomic(image, event, Atomic::of_word(AtomicOperation::Add, 1))?;
        self.transport.wake(image);
        Ok(())
    }

    pub fn await_posts(&self, event: Address, count: i64) -> Result {
        let wanted = count.max(1);
        let change = |operation, value| {
            self.transport.atomic(self.me, event, Atomic::of_word(operation, value))
        };
        self.between_segments(|| {
            self.wait_for(|| {
                // An image's last posts come before it stops, so this is asked first.
                let is_alone = (0..self.count)
                    .all(|image| image == self.me || self.transport.has_stopped(image));
                match change(AtomicOperation::Read, 0)? {
                    posts if posts >= wanted => Ok(true),
                    _ if is_alone => {
                        Err(Failure::new("The wait would never end, as no other image is running"))
                    }
                    _ => Ok(false),
                }
            })?;
            change(AtomicOperation::Add, -wanted).map(drop)
        })
    }

    fn wait_for(&self, mut condition: impl FnMut() -> Result<bool>) -> Result {
        let mut outcome = Ok(false);
        self.transport.wait_until(&mut || {
            outcome = condition();
            !matches!(outcome, Ok(false))
        });
        outcome.map(drop)
    }
}
