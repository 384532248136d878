//! The file that a statement works on, external or internal.

use super::error::{Error, Result};
use super::internal::InternalFile;
use super::record::{Record, RecordFile};
use super::unit::Unit;
use super::units::Loan;

/// The unit that a procedure is given for an internal file.
const INTERNAL_UNIT: i32 = -1;

pub enum File {
    /// Not yet found, given back, or left to a child statement.
    None,
    External(Loan),
    Internal(InternalFile),
}

impl File {
    pub fn unit(&mut self) -> Option<&mut Unit> {
        match self {
            File::External(loan) => loan.unit.as_deref_mut(),
            _ => None,
        }
    }

    /// As a derived-type I/O procedure is given it.
    pub fn number(&self) -> i32 {
        if let File::External(loan) = self { loan.number } else { INTERNAL_UNIT }
    }

    pub fn external(&mut self) -> Result<&mut Unit> {
        self.unit().ok_or_else(|| {
            Error::conflict("Internal file cannot be accessed by UNFORMATTED data transfer")
        })
    }

    pub fn records(&mut self) -> Result<&mut dyn RecordFile> {
        match self {
            File::Internal(file) => Ok(file),
            _ => Ok(self.external()?),
        }
    }

    /// The current formatted record.
    pub fn record(&mut self) -> Result<&mut Record> {
        Ok(self.records()?.record())
    }
}
