//! Parses tokens into a [`File`].

use super::lexer::{Token, tokenise};
use super::{
    File, Function, Initial, Instruction, Literal, Operand, Space, Statement, Type, Variable,
};
use crate::{CAPACITY, Error};

pub fn parse(text: &str) -> Result<File<'_>, Error> {
    Parser { tokens: tokenise(text)?, position: 0 }.file()
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, u32)>,
    position: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.position].0
    }

    fn line(&self) -> u32 {
        self.tokens[self.position].1
    }

    fn advance(&mut self) {
        self.position = (self.position + 1).min(self.tokens.len() - 1);
    }

    fn eat(&mut self, token: Token<'_>) -> bool {
        let found = self.peek() == token;
        if found {
            self.advance();
        }
        found
    }

    fn mark(&mut self, mark: char) -> bool {
        self.eat(Token::Mark(mark))
    }

    fn expected(&self, what: &str) -> Error {
        let found = match self.peek() {
            Token::Word(word) => format!("'{word}'"),
            Token::Directive(word) => format!("'.{word}'"),
            Token::Mark(mark) => format!("'{mark}'"),
            Token::Number(_) => "a number".into(),
            Token::Text => "a string".into(),
            Token::End => "the end of the text".into(),
        };
        Error::ptx(self.line(), format!("expected {what}, found {found}"))
    }

    fn expect(&mut self, mark: char) -> Result<(), Error> {
        if self.mark(mark) { Ok(()) } else { Err(self.expected(&format!("'{mark}'"))) }
    }

    /// Takes the next token if `read` makes something of it.
    fn take<T>(&mut self, what: &str, read: impl Fn(Token<'a>) -> Option<T>) -> Result<T, Error> {
        let value = read(self.peek()).ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(value)
    }

    fn word(&mut self) -> Result<&'a str, Error> {
        self.take("a name", |token| if let Token::Word(word) = token { Some(word) } else { None })
    }

    fn integer(&mut self) -> Result<u64, Error> {
        self.take("an integer", |token| match token {
            Token::Number(Literal::Integer(value)) => Some(value),
            _ => None,
        })
    }

    fn ty(&mut self) -> Result<Type, Error> {
        self.take("a type", |token| match token {
            Token::Directive(name) => Type::from_name(name),
            _ => None,
        })
    }

    fn space(&mut self) -> Option<Space> {
        let found = Space::NAMES.into_iter().find(|&(name, _)| self.eat(Token::Directive(name)));
        found.map(|(_, space)| space)
    }

    fn literal(&mut self) -> Result<Literal, Error> {
        let is_negative = self.mark('-');
        self.take("an operand", |token| match token {
            Token::Number(value) if !is_negative => Some(value),
            Token::Number(Literal::Integer(value)) => Some(Literal::Integer(value.wrapping_neg())),
            Token::Number(Literal::F32(value)) => Some(Literal::F32(-value)),
            Token::Number(Literal::F64(value)) => Some(Literal::F64(-value)),
            _ => None,
        })
    }

    /// An optional `+n` or `+-n`.
    fn offset(&mut self) -> Result<i64, Error> {
        if !self.mark('+') {
            return Ok(0);
        }
        let sign = if self.mark('-') { -1 } else { 1 };
        Ok((self.integer()? as i64).wrapping_mul(sign))
    }

    /// Items between commas, up to and including `close`.
    fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.mark(close) {
            if !items.is_empty() && !self.mark(',') {
                return Err(self.expected(&format!("',' or '{close}'")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn skip_line(&mut self) {
        let line = self.line();
        while self.line() == line && self.peek() != Token::End {
            self.advance();
        }
    }

    fn skip_past(&mut self, mark: char) -> Result<(), Error> {
        while !matches!(self.peek(), Token::End) && self.peek() != Token::Mark(mark) {
            self.advance();
        }
        self.expect(mark)
    }

    fn file(&mut self) -> Result<File<'a>, Error> {
        let mut file = File::default();
        let mut is_64_bit = false;
        loop {
            let is_extern = self.eat(Token::Directive("extern"));
            match self.peek() {
                Token::End if is_64_bit => return Ok(file),
                Token::End => return Err(Error::ptx(1, "'.address_size 64' is missing")),
                Token::Directive("version" | "target" | "file") => self.skip_line(),
                Token::Directive("address_size") => {
                    self.advance();
                    is_64_bit = self.integer()? == 64;
                }
                Token::Directive("section") => self.skip_past('}')?,
                Token::Directive("pragma") => self.skip_past(';')?,
                Token::Directive("visible" | "weak" | "common") => self.advance(),
                Token::Directive(kind @ ("entry" | "func")) => {
                    self.advance();
                    file.functions.extend(self.function(kind == "entry")?);
                }
                Token::Directive("global" | "const" | "shared") => {
                    file.variables.push(Variable { is_extern, ..self.variable()? });
                    self.expect(';')?;
                }
                _ => return Err(self.expected("a function or variable")),
            }
        }
    }

    fn alignment(&mut self) -> Result<Option<u64>, Error> {
        if !self.eat(Token::Directive("align")) {
            return Ok(None);
        }
        let alignment = self.take("an alignment", |token| match token {
            Token::Number(Literal::Integer(n @ ..=0x1_0000)) if n.is_power_of_two() => Some(n),
            _ => None,
        });
        alignment.map(Some)
    }

    fn variable(&mut self) -> Result<Variable<'a>, Error> {
        let line = self.line();
        let space = self.space().ok_or_else(|| self.expected("a state space"))?;
        let alignment = self.alignment()?;
        let ty = self.ty()?;
        if self.eat(Token::Directive("ptr")) {
            // These describe what the parameter points to.
            self.space();
            self.alignment()?;
        }
        let name = self.word()?;
        let mut count = Some(1_u64);
        while self.mark('[') {
            if self.mark(']') {
                count = None;
            } else {
                let extent = self.integer()?;
                count = count.map(|count| count.saturating_mul(extent));
                self.expect(']')?;
            }
        }
        let initial = match self.mark('=') {
            true if self.mark('{') => self.list('}', Self::initial)?,
            true => vec![self.initial()?],
            false => Vec::new(),
        };
        let count = count.unwrap_or(initial.len() as u64);
        let bytes = count.saturating_mul(ty.bytes());
        if initial.len() as u64 > count {
            return Err(Error::ptx(line, format!("'{name}' has too many initial values")));
        }
        if bytes > CAPACITY {
            return Err(Error::ptx(line, format!("'{name}' is larger than the device's memory")));
        }
        let alignment = alignment.unwrap_or(ty.bytes());
        Ok(Variable { name, line, space, ty, alignment, bytes, is_extern: false, initial })
    }

    fn initial(&mut self) -> Result<Initial<'a>, Error> {
        if let Token::Word(_) = self.peek() {
            return self.initial_address(u64::MAX);
        }
        match self.literal()? {
            Literal::Integer(mask @ 1..) if self.mark('(') => {
                let address = self.initial_address(mask)?;
                self.expect(')')?;
                Ok(address)
            }
            literal => Ok(Initial::Literal(literal)),
        }
    }

    fn initial_address(&mut self, mask: u64) -> Result<Initial<'a>, Error> {
        let mut name = self.word()?;
        if name == "generic" && self.mark('(') {
            name = self.word()?;
            self.expect(')')?;
        }
        Ok(Initial::Address { name, offset: self.offset()?, mask })
    }

    fn parameters(&mut self) -> Result<Vec<Variable<'a>>, Error> {
        if self.mark('(') { self.list(')', Self::variable) } else { Ok(Vec::new()) }
    }

    /// A function's definition, or nothing for a declaration.
    fn function(&mut self, is_kernel: bool) -> Result<Option<Function<'a>>, Error> {
        let line = self.line();
        let results = self.parameters()?;
        let name = self.word()?;
        let parameters = self.parameters()?;
        let mut max_threads = None;
        loop {
            match self.peek() {
                Token::Directive("maxntid" | "reqntid") => {
                    self.advance();
                    let mut threads = self.integer()?;
                    while self.mark(',') {
                        threads = threads.saturating_mul(self.integer()?);
                    }
                    max_threads = Some(threads);
                }
                Token::Directive("minnctapersm" | "maxnreg") => {
                    self.advance();
                    self.integer()?;
                }
                Token::Directive("noreturn") => self.advance(),
                Token::Directive("pragma") => self.skip_past(';')?,
                _ => break,
            }
        }
        if self.mark(';') {
            return Ok(None);
        }
        let body = self.body()?;
        Ok(Some(Function { name, line, is_kernel, results, parameters, max_threads, body }))
    }

    fn body(&mut self) -> Result<Vec<(u32, Statement<'a>)>, Error> {
        self.expect('{')?;
        let mut body = Vec::new();
        let mut depth = 0;
        loop {
            let line = self.line();
            let mut add = |statement| body.push((line, statement));
            if self.mark('{') {
                depth += 1;
                add(Statement::Open);
            } else if self.mark('}') {
                if depth == 0 {
                    return Ok(body);
                }
                depth -= 1;
                add(Statement::Close);
            } else if self.eat(Token::Directive("reg")) {
                self.ty()?;
                self.list(';', Self::registers)?.into_iter().for_each(add);
            } else {
                self.statement()?.into_iter().for_each(add);
            }
        }
    }

    fn registers(&mut self) -> Result<Statement<'a>, Error> {
        let name = self.word()?;
        let mut count = None;
        if self.mark('<') {
            count = Some(self.integer()?);
            self.expect('>')?;
        }
        Ok(Statement::Registers { name, count })
    }

    fn statement(&mut self) -> Result<Option<Statement<'a>>, Error> {
        match self.peek() {
            Token::Directive("loc") => self.skip_line(),
            Token::Directive("pragma") => self.skip_past(';')?,
            Token::Directive("local" | "shared" | "param") => {
                let variable = self.variable()?;
                self.expect(';')?;
                return Ok(Some(Statement::Variable(variable)));
            }
            Token::Word(name) if self.tokens[self.position + 1].0 == Token::Mark(':') => {
                self.position += 2;
                if self.eat(Token::Directive("branchtargets")) {
                    return Ok(Some(Statement::BranchTargets(name, self.list(';', Self::word)?)));
                }
                if !matches!(self.peek(), Token::Directive("callprototype" | "calltargets")) {
                    return Ok(Some(Statement::Label(name)));
                }
                // A call is checked against the function that it reaches.
                self.skip_past(';')?;
            }
            _ => return Ok(Some(Statement::Instruction(self.instruction()?))),
        }
        Ok(None)
    }

    fn instruction(&mut self) -> Result<Instruction<'a>, Error> {
        let mut guard = None;
        if self.mark('@') {
            let wanted = !self.mark('!');
            guard = Some((self.word()?, wanted));
        }
        Ok(Instruction { guard, name: self.word()?, operands: self.list(';', Self::operand)? })
    }

    fn operand(&mut self) -> Result<Operand<'a>, Error> {
        Ok(if self.mark('[') {
            let address = self.scalar()?;
            self.expect(']')?;
            Operand::Address(Box::new(address))
        } else if self.mark('{') {
            Operand::Vector(self.list('}', Self::scalar)?)
        } else if self.mark('(') {
            Operand::List(self.list(')', Self::scalar)?)
        } else {
            self.scalar()?
        })
    }

    fn scalar(&mut self) -> Result<Operand<'a>, Error> {
        if self.mark('!') {
            return Ok(Operand::Not(self.word()?));
        }
        let Token::Word(name) = self.peek() else { return self.literal().map(Operand::Literal) };
        self.advance();
        Ok(if self.mark('|') {
            Operand::Pair(name, self.word()?)
        } else {
            Operand::Name(name, self.offset()?)
        })
    }
}
