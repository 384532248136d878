//! Arguments that come as descriptors: data of any type and rank, and integers of any kind.

use crate::cuda::error::{self, Outcome};
use crate::cuda::streams::Stream;
use crate::span::contents;
use crate::{Result, cpu};
use ferrotran_abi::descriptor::{Dim, Header, TYPE_C_PTR, intrinsic_type};
use ferrotran_abi::target::Category;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Argument<'a>(pub &'a Header);

/// Where a routine starts in some data.
#[derive(Clone, Copy)]
pub struct Data {
    pub address: usize,
    /// Nothing for what a C pointer points to, which is counted in bytes.
    pub element_bytes: Option<usize>,
}

impl Argument<'_> {
    fn dims(&self) -> &[Dim] {
        // SAFETY: compiled code passes whole descriptors.
        unsafe { Header::dims(self.0) }
    }

    fn first_element(self) -> Vec<u8> {
        let start = self.0.base_addr.expose_provenance();
        contents(&(start..start + self.0.elem_len)).to_vec()
    }

    pub fn is_complex(self) -> bool {
        matches!(intrinsic_type(self.0.type_code), Some((Category::Complex, _)))
    }

    /// `name` is that of the dummy argument.
    pub fn integer(self, name: &str) -> Result<i64> {
        let is_integer = matches!(intrinsic_type(self.0.type_code), Some((Category::Integer, _)));
        if !is_integer || self.0.rank != 0 {
            return Err(format!("The argument '{name}' must be an integer scalar"));
        }
        let mut bytes = self.first_element();
        let sign = if bytes.last().is_some_and(|&highest| highest >= 0x80) { 0xFF } else { 0 };
        bytes.resize(size_of::<i64>(), sign);
        Ok(i64::from_le_bytes(bytes.try_into().expect("there are eight bytes")))
    }

    pub fn count(self, name: &str) -> Outcome<usize> {
        usize::try_from(self.integer(name)?).map_err(|_| error::INVALID_VALUE.into())
    }

    pub fn is_pointer(self) -> bool {
        self.0.type_code == TYPE_C_PTR && self.0.rank == 0
    }

    pub fn data(self) -> Data {
        let address = self.0.base_addr.expose_provenance();
        if self.is_pointer() {
            // SAFETY: the argument is a C pointer.
            return Data { address: unsafe { *(address as *const usize) }, element_bytes: None };
        }
        Data { address, element_bytes: Some(self.0.elem_len) }
    }

    /// A section with gaps would give the routine bytes that are not the section's.
    pub fn require_contiguous(self, bytes: usize, name: &str) -> Result {
        let mut without_gaps = self.0.elem_len;
        for dim in self.dims().iter().filter(|dim| dim.extent > 1) {
            if dim.stride != without_gaps as i64 && bytes > without_gaps {
                return Err(format!("The argument '{name}' is not contiguous"));
            }
            without_gaps *= dim.extent as usize;
        }
        Ok(())
    }

    /// The address and the size of so many elements.
    pub fn range(self, count: Argument<'_>, name: &str) -> Outcome<(usize, usize)> {
        let Data { address, element_bytes } = self.data();
        let bytes = scaled(count.count("count")?, element_bytes.unwrap_or(1))?;
        self.require_contiguous(bytes, name)?;
        Ok((address, bytes))
    }

    /// Assigns to a character variable.
    pub fn set_text(self, text: &str) {
        let mut padded = text.as_bytes().to_vec();
        padded.resize(self.0.elem_len, b' ');
        let variable = self.0.base_addr.expose_provenance();
        cpu::copy(variable, padded.as_ptr().expose_provenance(), padded.len());
    }
}

pub fn scaled(count: usize, element_bytes: usize) -> Outcome<usize> {
    let bytes = count.checked_mul(element_bytes).filter(|&bytes| bytes <= isize::MAX as usize);
    bytes.ok_or(error::INVALID_VALUE.into())
}

/// An absent one is stream 0.
pub fn stream_in(argument: Option<Argument<'_>>) -> Result<Stream> {
    argument.map_or(Ok(0), |stream| stream.integer("stream"))
}
