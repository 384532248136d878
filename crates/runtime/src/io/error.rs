//! The conditions that end an I/O statement early.

use ferrotran_abi::io::iostat;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// An error, end-of-file or end-of-record condition. Boxed, to keep results in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(i32, String)>);

impl Error {
    #[cold]
    pub fn new(iostat: i32, message: impl Into<String>) -> Error {
        Error(Box::new((iostat, message.into())))
    }

    /// The value for IOSTAT=.
    pub fn iostat(&self) -> i32 {
        self.0.0
    }

    /// The value for IOMSG=.
    pub fn message(&self) -> &str {
        &self.0.1
    }

    pub(super) fn end_of_file() -> Error {
        Error::new(iostat::END, "End of file")
    }

    pub(super) fn end_of_record() -> Error {
        Error::new(iostat::EOR, "End of record")
    }

    pub(super) fn conflict(message: impl Into<String>) -> Error {
        Error::new(iostat::OPTION_CONFLICT, message)
    }

    pub(super) fn bad_option(message: impl Into<String>) -> Error {
        Error::new(iostat::BAD_OPTION, message)
    }

    pub(super) fn bad_value(message: impl Into<String>) -> Error {
        Error::new(iostat::READ_VALUE, message)
    }

    pub(super) fn format(message: impl Into<String>) -> Error {
        Error::new(iostat::FORMAT, message)
    }

    pub(super) fn direct_record_overflow() -> Error {
        Error::new(iostat::DIRECT_EOR, "Write exceeds length of DIRECT access record")
    }

    pub(super) fn missing_record() -> Error {
        Error::bad_option("Non-existing record number")
    }

    /// The same condition, with what was being done before the message.
    pub(super) fn context(self, doing: &str) -> Error {
        Error::new(self.iostat(), format!("{doing}: {}", self.message()))
    }
}

impl From<std::io::Error> for Error {
    #[cold]
    fn from(error: std::io::Error) -> Error {
        match error.raw_os_error() {
            Some(code) => Error::new(code, crate::sys::error_text(code)),
            None => Error::new(iostat::OS, error.to_string()),
        }
    }
}
