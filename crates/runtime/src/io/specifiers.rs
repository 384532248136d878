//! The specifiers that one statement was given.

use super::connection::Keywords;
use super::error::{Error, Result};
use crate::variable::{Variable, trim};
use ferrotran_abi::io::{Specifier, Statement};

const _: () = assert!(Specifier::ALL.len() <= u64::BITS as usize);

enum Value {
    Integer(i64),
    String(Vec<u8>),
    Variable(Variable),
}

pub struct Specifiers {
    pub statement: Statement,
    /// One bit for each specifier in `values`; most look-ups are for absent ones.
    present: u64,
    values: Vec<(Specifier, Value)>,
}

impl Specifiers {
    pub fn new(statement: Statement) -> Self {
        Specifiers { statement, present: 0, values: Vec::new() }
    }

    fn set(&mut self, specifier: Specifier, value: Value) {
        self.present |= 1 << specifier as u32;
        self.values.push((specifier, value));
    }

    pub fn set_integer(&mut self, specifier: Specifier, value: i64) {
        self.set(specifier, Value::Integer(value));
    }

    /// Trailing blanks mean nothing in any specifier.
    pub fn set_string(&mut self, specifier: Specifier, text: &[u8]) {
        // A name that was made for C ends at its NUL.
        let text = text.split(|&byte| byte == 0).next().unwrap_or(text);
        self.set(specifier, Value::String(trim(text).to_vec()));
    }

    pub fn set_variable(&mut self, specifier: Specifier, variable: Variable) {
        self.set(specifier, Value::Variable(variable));
    }

    pub fn has(&self, specifier: Specifier) -> bool {
        self.present >> specifier as u32 & 1 == 1
    }

    pub fn has_any(&self, specifiers: &[Specifier]) -> bool {
        specifiers.iter().any(|&specifier| self.has(specifier))
    }

    fn get(&self, specifier: Specifier) -> Option<&Value> {
        if !self.has(specifier) {
            return None;
        }
        self.values.iter().find(|(each, _)| *each == specifier).map(|(_, value)| value)
    }

    pub fn integer(&self, specifier: Specifier) -> Option<i64> {
        match self.get(specifier)? {
            Value::Integer(value) => Some(*value),
            _ => None,
        }
    }

    pub fn string(&self, specifier: Specifier) -> Option<&[u8]> {
        match self.get(specifier)? {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn variable(&self, specifier: Specifier) -> Option<Variable> {
        match self.get(specifier)? {
            Value::Variable(variable) => Some(variable.clone()),
            _ => None,
        }
    }

    pub fn variables(&mut self) -> impl Iterator<Item = (Specifier, &mut Variable)> {
        self.values.iter_mut().filter_map(|(specifier, value)| match value {
            Value::Variable(variable) => Some((*specifier, variable)),
            _ => None,
        })
    }

    /// Defines the specifier's variable, if it has one.
    pub fn define_integer(&self, specifier: Specifier, value: i64) {
        if let Some(mut variable) = self.variable(specifier) {
            variable.set_integer(value);
        }
    }

    /// The meaning of the specifier's keyword, if it is given.
    pub fn choice<T: Copy>(
        &self,
        specifier: Specifier,
        keywords: Keywords<T>,
    ) -> Result<Option<T>> {
        let Some(text) = self.string(specifier) else { return Ok(None) };
        match keywords.iter().find(|(keyword, _)| text.eq_ignore_ascii_case(keyword.as_bytes())) {
            Some(&(_, meaning)) => Ok(Some(meaning)),
            None => Err(self.bad_keyword(specifier)),
        }
    }

    fn bad_keyword(&self, specifier: Specifier) -> Error {
        let statement = match self.statement {
            Statement::Read | Statement::Write => "data transfer",
            other => other.keyword(),
        };
        let name = specifier.keyword().to_ascii_uppercase();
        Error::bad_option(format!("Bad {name} parameter in {statement} statement"))
    }

    /// UNIT=, if it is given.
    pub fn unit(&self) -> Result<Option<i32>> {
        let message = "Unit number in I/O statement too large";
        let out_of_range = |_| Error::new(ferrotran_abi::io::iostat::BAD_UNIT, message);
        self.integer(Specifier::Unit).map(|unit| unit.try_into().map_err(out_of_range)).transpose()
    }
}
