//! One I/O statement, from its specifiers to its status. [`ferrotran_abi::io`] gives the protocol.

use super::child::{self, Lent, Request};
use super::error::{Error, Result};
use super::file::File;
use super::format::Format;
use super::internal::InternalFile;
use super::record::Text;
use super::specifiers::Specifiers;
use super::transfer::{Transfer, is_list_or_namelist};
use super::{inquire, namelist, open, units};
use crate::variable::{Type, Variable};
use ferrotran_abi::Category;
use ferrotran_abi::io::{INPUT_UNIT, OUTPUT_UNIT, Specifier, Statement as Kind};
use ferrotran_abi::io::{handled, iostat, status};
use std::rc::Rc;

/// A condition that the statement does not handle, and that therefore ends the program.
#[derive(Debug, PartialEq, Eq)]
pub struct Unhandled {
    /// The unit and file, such as `unit = 10, file = 'a.dat'`, where there are any.
    pub subject: Option<String>,
    pub error: Error,
}

pub struct Statement {
    given: Specifiers,
    handled: i32,
    format: Option<Result<Rc<Format>>>,
    group: namelist::Group,
    file: File,
    transfer: Option<Transfer>,
    /// What a child statement has from its parent, the file aside.
    parent: Option<Lent>,
    /// The left tab limit while a child has the file.
    left_limit: usize,
    /// The bytes that INQUIRE(IOLENGTH=) has counted.
    length: usize,
    outcome: Result,
}

impl Statement {
    /// `handled` is a mask of [`ferrotran_abi::io::handled`].
    pub fn new(kind: Kind, handled: i32) -> Statement {
        Statement {
            given: Specifiers::new(kind),
            handled,
            format: None,
            group: namelist::Group::default(),
            file: File::None,
            transfer: None,
            parent: None,
            left_limit: 0,
            length: 0,
            outcome: Ok(()),
        }
    }

    pub fn set_integer(&mut self, specifier: Specifier, value: i64) {
        self.given.set_integer(specifier, value);
    }

    pub fn set_string(&mut self, specifier: Specifier, text: &[u8]) {
        match specifier {
            Specifier::Format => self.format = Some(Format::cached(text)),
            _ => self.given.set_string(specifier, text),
        }
    }

    pub fn set_variable(&mut self, specifier: Specifier, variable: Variable) {
        if specifier != Specifier::Format {
            return self.given.set_variable(specifier, variable);
        }
        let is_character = variable.ty().is_some_and(|ty| ty.category == Category::Character);
        let kind = if is_character { variable.kind() } else { 1 };
        let mut text = Text::default();
        (0..variable.count()).for_each(|index| text.push_string(variable.element(index), kind));
        self.set_string(specifier, &text.bytes);
    }

    /// Adds a namelist object, or a component of the first element of `parent`; returns its handle.
    ///
    /// # Safety
    /// A component must lie within its parent's element.
    pub unsafe fn add_object(
        &mut self,
        parent: Option<usize>,
        name: &[u8],
        data: Variable,
    ) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.group.add(parent, name, data) }
    }

    pub fn define_object(&mut self, procedure: child::Procedure) {
        self.group.define_last(procedure);
    }

    pub fn is_input(&self) -> bool {
        self.given.statement == Kind::Read
    }

    pub fn has_failed(&self) -> bool {
        self.outcome.is_err()
    }

    /// Whether the statement has failed in a way that it does not handle.
    pub fn is_doomed(&self) -> bool {
        self.outcome.as_ref().is_err_and(|error| {
            let label = match error.iostat() {
                iostat::END => handled::END,
                iostat::EOR => handled::EOR,
                _ => handled::ERR,
            };
            self.handled & (label | handled::IOSTAT) == 0
        })
    }

    /// Executes the statement up to its items.
    pub fn start(&mut self) {
        self.outcome = match self.given.statement {
            Kind::Read | Kind::Write => self.start_transfer(),
            Kind::Inquire => inquire::inquire(&mut self.given),
            Kind::InquireLength => Ok(()),
            Kind::Flush if let Some(outcome) = self.flush_for_child() => outcome,
            _ => self.file_operation(),
        };
    }

    fn start_transfer(&mut self) -> Result {
        let default = if self.is_input() { INPUT_UNIT } else { OUTPUT_UNIT };
        let number = self.given.unit()?.unwrap_or(default);
        if let Some(variable) = self.given.variable(Specifier::InternalUnit) {
            self.file = File::Internal(InternalFile::new(variable));
        } else if let Some(lent) = child::take(number) {
            self.parent = Some(lent);
        } else {
            let mut loan = units::borrow_for_transfer(number)?;
            open::connected(
                &mut loan,
                Some(self.format.is_some() || is_list_or_namelist(&self.given)),
            )?;
            self.file = File::External(loan);
        }

        let format = self.format.take().transpose()?;
        if let Some(format) = &format {
            format.check_widths(self.handled & handled::MISSING_WIDTH != 0)?;
        }
        let transfer = self.transfer.insert(match &mut self.parent {
            Some(parent) => {
                self.file = std::mem::replace(&mut parent.file, File::None);
                Transfer::start_child(parent, &self.given, format)?
            }
            None => Transfer::start(&mut self.file, &self.given, format)?,
        });
        match self.given.string(Specifier::Namelist) {
            Some(name) => transfer.namelist(&mut self.file, name, &self.group),
            None => Ok(()),
        }
    }

    /// FLUSH in a derived-type I/O procedure, of the unit that its parent statement has.
    fn flush_for_child(&self) -> Option<Result> {
        child::with_lent_unit(self.given.unit().ok()??, |unit, _| {
            // Other files cannot be rewritten, and are flushed when the parent statement ends.
            if unit.stream.regular { Ok(unit.stream.flush()?) } else { Ok(()) }
        })
    }

    fn file_operation(&mut self) -> Result {
        let given = &self.given;
        let mut loan = match given.unit()? {
            Some(number) => units::borrow(number)?,
            None => units::borrow_new(),
        };
        let outcome = match (given.statement, &mut loan.unit) {
            (Kind::Open, _) => open::open(&mut loan, given),
            (Kind::Close, _) => open::close(&mut loan, given),
            (Kind::Endfile, _) => open::connected(&mut loan, None).and_then(|unit| unit.endfile()),
            (Kind::Backspace, Some(unit)) => unit.backspace(),
            (Kind::Rewind, Some(unit)) => unit.rewind(),
            (Kind::Flush, Some(unit)) => unit.stream.flush().map_err(Error::from),
            (Kind::Backspace, None) => Err(Error::new(iostat::BAD_UNIT, "Unattached unit")),
            (Kind::Flush, None) => {
                Err(Error::new(iostat::BAD_UNIT, "Specified UNIT in FLUSH is not connected"))
            }
            (Kind::Wait, None) if given.has(Specifier::Id) => {
                Err(Error::new(iostat::BAD_WAIT_ID, "Bad ID in WAIT statement"))
            }
            _ => Ok(()),
        };
        self.file = File::External(loan);
        outcome
    }

    /// Reads an input item, unless the statement has failed.
    pub fn read(&mut self, ty: Type, item: &mut [u8]) {
        if let (Ok(()), Some(transfer)) = (&self.outcome, &mut self.transfer) {
            self.outcome = transfer.read(&mut self.file, ty, item);
        }
    }

    /// Writes or counts an output item, unless the statement has failed.
    pub fn write(&mut self, ty: Type, item: &[u8]) {
        self.length += item.len();
        if let (Ok(()), Some(transfer)) = (&self.outcome, &mut self.transfer) {
            self.outcome = transfer.write(&mut self.file, ty, item);
        }
    }

    /// Transfers all elements of an array.
    pub fn transfer_array(&mut self, ty: Type, mut array: Variable) {
        if self.transfer.as_ref().is_none_or(Transfer::is_unformatted) {
            array = array.into_runs();
        }
        for index in 0..array.count() {
            if self.has_failed() {
                break;
            } else if self.is_input() {
                self.read(ty, array.element_mut(index));
            } else {
                self.write(ty, array.element(index));
            }
        }
    }

    /// Leaves the file to the child statements of the next item, unless the statement has failed.
    pub fn lend_file(&mut self) -> Option<Request> {
        let transfer = self.transfer.as_mut().filter(|_| self.outcome.is_ok())?;
        let unit = self.file.number();
        let (request, modes) = match transfer.before_child(&mut self.file) {
            Ok(found) => found?,
            Err(error) => {
                self.outcome = Err(error);
                return None;
            }
        };
        if let Ok(record) = self.file.record() {
            self.left_limit = std::mem::replace(&mut record.left_limit, record.column);
        }
        let unformatted = self.transfer.take_if(|transfer| transfer.is_unformatted());
        let file = std::mem::replace(&mut self.file, File::None);
        child::leave(Lent { unit, file, modes, unformatted, characters_read: 0 });
        Some(Request { unit, ..request })
    }

    /// With the IOSTAT and IOMSG arguments as the procedure left them.
    pub fn reclaim_file(&mut self, unit: i32, iostat: i32, message: &[u8]) {
        if let Some(lent) = child::take(unit) {
            (self.file, self.transfer) = (lent.file, self.transfer.take().or(lent.unformatted));
            if let Some(transfer) = &mut self.transfer {
                transfer.count_child_input(lent.characters_read);
            }
        }
        if let Ok(record) = self.file.record() {
            record.left_limit = record.left_limit.min(self.left_limit);
        }
        self.outcome = child::outcome(iostat, message);
    }

    /// Completes the statement and returns one of [`status`].
    pub fn end(&mut self) -> std::result::Result<i32, Unhandled> {
        if self.is_input() {
            self.given.define_integer(Specifier::Size, 0);
        }
        if let Some(mut parent) = self.parent.take() {
            if let Some(transfer) = self.transfer.take() {
                self.outcome = transfer.finish_child(
                    &mut self.file,
                    &self.given,
                    &mut parent,
                    self.outcome.clone(),
                );
            }
            if !matches!(self.file, File::None) {
                parent.file = std::mem::replace(&mut self.file, File::None);
            }
            child::leave(parent);
        } else if let Some(transfer) = self.transfer.take() {
            self.outcome = transfer.finish(&mut self.file, &self.given, self.outcome.clone());
        }
        self.given.define_integer(Specifier::Iolength, self.length as i64);
        let subject = if self.is_doomed() { self.subject() } else { None };
        self.file = File::None;
        let Err(error) = &self.outcome else {
            self.given.define_integer(Specifier::Iostat, 0);
            return Ok(status::OK);
        };
        if self.is_doomed() {
            return Err(Unhandled { subject, error: error.clone() });
        }
        self.given.define_integer(Specifier::Iostat, error.iostat().into());
        if let Some(mut message) = self.given.variable(Specifier::Iomsg) {
            message.set_string(error.message().as_bytes());
        }
        Ok(match error.iostat() {
            iostat::END => status::END,
            iostat::EOR => status::EOR,
            _ => status::ERROR,
        })
    }

    /// Gives the unit back, with the records written so far, as the program ends mid-statement.
    pub fn abandon(&mut self) {
        child::abandon_all();
        self.transfer = None;
        self.file = File::None;
    }

    fn subject(&self) -> Option<String> {
        match &self.file {
            File::External(units::Loan { number, unit: Some(unit) }) => {
                Some(format!("unit = {number}, file = '{}'", unit.connection.display_name()))
            }
            File::Internal(_) => Some("internal file".into()),
            _ => self.given.integer(Specifier::Unit).map(|number| format!("unit = {number}")),
        }
    }
}
