//! Input and output. Output and files match gfortran's, but for the cases in `docs/io.md`.
//!
//! From the top: [`Statement`] collects specifiers and dispatches; `transfer` drives `format`,
//! `list_input`, `list_output`, `namelist` or `unformatted`; the formatted kinds edit a `record`,
//! which an external `unit` or an `internal` one loads and stores; a unit's bytes go through a
//! buffered `stream`. `units` is the table that lends each unit to one statement at a time.

mod child;
mod connection;
mod error;
mod field_input;
mod field_output;
mod file;
mod format;
mod inquire;
mod internal;
mod list_input;
mod list_output;
mod namelist;
mod open;
mod positioning;
mod real_output;
mod record;
mod sharing;
mod specifiers;
mod statement;
pub(crate) mod stream;
mod transfer;
mod unformatted;
pub(crate) mod unit;
pub(crate) mod units;

pub use child::Request;
pub use error::Error;
pub use format::fault_in as fault_in_format;
pub use open::set_default_convert;
pub use real_output::omit_zero_signs;
pub use statement::{Statement, Unhandled};
pub use transfer::allow_transfers_after_end;
pub use unformatted::set_record_format;
