//! Another image's memory outside the shared mapping, which its allocatable and pointer components
//! lead to. The kernel copies it, with no help from that image.

use crate::section::Section;
use crate::transport::Atomic;
use crate::{Address, Failure, Image, Result, system};
use ferrotran_abi::images::AtomicOperation;
use libc::{c_ulong, iovec, pid_t};

/// What one call of the system takes.
const MOST_RUNS: usize = 1024;

type SystemCopy =
    unsafe extern "C" fn(pid_t, *const iovec, c_ulong, *const iovec, c_ulong, c_ulong) -> isize;

pub struct Process {
    pub image: Image,
    pub id: pid_t,
}

impl Process {
    pub fn read(&self, section: &Section, packed: &mut [u8]) -> Result {
        self.copy(libc::process_vm_readv, section, packed.as_mut_ptr() as Address)
    }

    pub fn write(&self, section: &Section, packed: &[u8]) -> Result {
        self.copy(libc::process_vm_writev, section, packed.as_ptr() as Address)
    }

    /// This is atomic only among those who take turns.
    pub fn change(&self, address: Address, change: Atomic) -> Result<i64> {
        let section = Section::adjacent(address, change.bytes);
        let mut word = 0i64;
        self.read(&section, &mut bytemuck::bytes_of_mut(&mut word)[..change.bytes])?;
        // SAFETY: the word is aligned, and starts with the atom's bytes.
        let old = unsafe { change.apply(&raw mut word as Address) };
        if change.operation != AtomicOperation::Read {
            self.write(&section, &bytemuck::bytes_of(&word)[..change.bytes])?;
        }
        Ok(old)
    }

    fn copy(&self, call: SystemCopy, section: &Section, mut packed: Address) -> Result {
        let mut runs = Vec::new();
        section.each_run(|run| runs.push(iovec { iov_base: run.start as _, iov_len: run.len() }));
        let mut left = &mut runs[..];
        while !left.is_empty() {
            let batch = &left[..left.len().min(MOST_RUNS)];
            let bytes = batch.iter().map(|run| run.iov_len).sum();
            let local = iovec { iov_base: packed as _, iov_len: bytes };
            // SAFETY: the buffer has room for the whole section; the kernel checks the other side.
            let done = unsafe { call(self.id, &local, 1, batch.as_ptr(), batch.len() as _, 0) };
            let mut done = usize::try_from(done).map_err(|_| self.failure())?;
            packed += done;
            // The system may stop short, as it does at 2 GiB.
            while let Some(run) = left.first().filter(|run| run.iov_len <= done) {
                done -= run.iov_len;
                left = &mut left[1..];
            }
            if let Some(run) = left.first_mut() {
                run.iov_base = run.iov_base.wrapping_byte_add(done);
                run.iov_len -= done;
            }
        }
        Ok(())
    }

    fn failure(&self) -> Failure {
        let cause = system::last_error();
        let number = self.image + 1;
        Failure::new(match cause.raw_os_error() {
            Some(libc::EFAULT) => {
                format!("A component on image {number} is undefined, or is used out of its bounds")
            }
            Some(libc::ESRCH) => format!("Image {number} is gone"),
            _ => format!(
                "The allocatable and pointer components of image {number} need process_vm_readv, \
                 which this system refuses: {cause}"
            ),
        })
    }
}
