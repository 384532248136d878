//! What can be known of a GPU without opening it. A context takes time, and memory from other ranks.

use super::{context, until_nul};
use crate::Result;
use crate::driver::{self, Driver, Handle, call, with_default_floats};
use ferrotran_abi::target::gpu::GPU;
use std::ffi::c_int;

pub struct Identity<'a> {
    driver: &'a Driver,
    pub device: c_int,
    /// Its compute capability, as major and minor.
    pub capability: [c_int; 2],
    pub name: String,
    pub total_bytes: usize,
}

impl Driver {
    pub fn identify(&self, number: usize) -> Result<Identity<'_>> {
        let mut device = 0;
        call!(self.device(&mut device, number as c_int))?;
        let mut capability = [0; 2];
        for (part, attribute) in capability.iter_mut().zip(driver::DEVICE_CAPABILITY) {
            call!(self.device_attribute(part, attribute, device))?;
        }
        let mut name = [0; 256];
        call!(self.device_name(name.as_mut_ptr(), name.len() as c_int, device))?;
        let mut total_bytes = 0;
        call!(self.total_memory(&mut total_bytes, device))?;
        Ok(Identity { driver: self, device, capability, name: until_nul(&name), total_bytes })
    }

    pub fn version_text(&self) -> Result<String> {
        let mut version = 0;
        call!(self.version(&mut version))?;
        Ok(format!("CUDA {}.{}", version / 1000, version % 1000 / 10))
    }
}

impl Identity<'_> {
    pub fn check_age(&self) -> Result {
        let oldest = GPU.capability.map(|part| part as c_int);
        if self.capability >= oldest {
            return Ok(());
        }
        let [own, oldest] =
            [self.capability, oldest].map(|[major, minor]| format!("{major}.{minor}"));
        Err(format!("the {} has compute capability {own}, and {oldest} is needed", self.name))
    }

    pub fn reaches_all_host_memory(&self) -> Result<bool> {
        let mut reaches = 0;
        call!(self.driver.device_attribute(
            &mut reaches,
            driver::DEVICE_PAGEABLE_ACCESS,
            self.device
        ))?;
        Ok(reaches != 0)
    }

    /// Makes its primary context current, in which device addresses are good for CUDA's libraries.
    pub(super) fn retain_context(&self) -> Result<Handle> {
        let mut handle = Handle::default();
        with_default_floats(|| call!(self.driver.primary_context(&mut handle, self.device)))?;
        context::enter(self.driver, handle).map(|()| handle)
    }

    /// This needs a context, which goes again.
    pub fn free_bytes(&self) -> Result<usize> {
        self.retain_context()?;
        let (mut free, mut total) = (0, 0);
        call!(self.driver.memory_info(&mut free, &mut total))?;
        context::restore(self.driver, None)?;
        call!(self.driver.release_context(self.device)).map(|()| free)
    }
}
