//! What can go wrong in loading and running PTX.

use std::fmt;

/// A failure of the simulator's user or of the code that it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The PTX is malformed or uses something that the simulator does not have.
    Ptx {
        line: u32,
        message: String,
    },
    /// A launch, copy or allocation that a GPU's driver would refuse.
    Request(String),
    OutOfMemory,
    /// A thread did something that has no defined result.
    Fault {
        kernel: String,
        line: u32,
        block: [u32; 3],
        thread: u32,
        message: String,
    },
}

impl Error {
    pub(crate) fn ptx(line: u32, message: impl Into<String>) -> Self {
        Self::Ptx { line, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ptx { line, message } => write!(f, "PTX line {line}: {message}"),
            Self::Request(message) => f.write_str(message),
            Self::OutOfMemory => f.write_str("out of device memory"),
            Self::Fault { kernel, line, block, thread, message } => {
                write!(f, "{message} (kernel {kernel}, PTX line {line}, block ")?;
                match block {
                    [x, 0, 0] => write!(f, "{x}")?,
                    [x, y, z] => write!(f, "{x},{y},{z}")?,
                }
                write!(f, ", thread {thread})")
            }
        }
    }
}

impl std::error::Error for Error {}
