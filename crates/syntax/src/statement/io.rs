//! I/O statements (clause 12) and FORMAT.

use crate::ast::{Io, IoKind, IoSpecifier, IoValue, Name, StmtKind};
use crate::cursor::{Cursor, Parsed, fail};

const KEYWORDS: &[(&str, IoKind)] = &[
    ("read", IoKind::Read),
    ("write", IoKind::Write),
    ("open", IoKind::Open),
    ("close", IoKind::Close),
    ("inquire", IoKind::Inquire),
    ("backspace", IoKind::Backspace),
    ("end file", IoKind::Endfile),
    ("rewind", IoKind::Rewind),
    ("flush", IoKind::Flush),
    ("wait", IoKind::Wait),
];

impl Cursor<'_> {
    pub(super) fn io_statement(&mut self) -> Parsed<Option<Io>> {
        use IoKind::*;
        if self.keyword("print") {
            return self.default_unit_transfer(Write).map(Some);
        }
        let Some(kind) = self.keyword_in(KEYWORDS) else { return Ok(None) };
        let specifiers = match kind {
            Read if self.peek() != b'(' || self.ahead(|c| c.skip_brackets() && c.eat("//")) => {
                return self.default_unit_transfer(Read).map(Some);
            }
            Backspace | Endfile | Rewind | Flush
                if !self.ahead(|c| c.skip_brackets() && c.at_end()) =>
            {
                vec![self.positional_specifier("unit")?]
            }
            _ => self.control_list(kind)?,
        };
        let mut items = Vec::new();
        if matches!(kind, Read | Write | Inquire) && !self.at_end() {
            self.eat(",");
            items = self.list(Self::list_item)?;
        }
        Ok(Some(Io { kind, specifiers, items }))
    }

    /// `format [, items]`
    fn default_unit_transfer(&mut self, kind: IoKind) -> Parsed<Io> {
        let keyword = Name { text: "unit".to_owned(), span: self.span_from(0) };
        let unit = IoSpecifier { keyword, value: IoValue::Star };
        let specifiers = vec![unit, self.positional_specifier("fmt")?];
        if !self.at_end() {
            self.expect(",")?;
        }
        Ok(Io { kind, specifiers, items: self.final_list(Self::list_item)? })
    }

    fn control_list(&mut self, kind: IoKind) -> Parsed<Vec<IoSpecifier>> {
        let is_transfer = matches!(kind, IoKind::Read | IoKind::Write);
        let mut positions = ["unit", "fmt"].into_iter().take(1 + usize::from(is_transfer));
        self.paren_list(|c| match (c.name_before(Self::eat_equals), positions.next()) {
            (Some(keyword), _) => Ok(IoSpecifier { value: c.io_value(&keyword.text)?, keyword }),
            (None, Some(keyword)) => c.positional_specifier(keyword),
            (None, None) => c.expected("a specifier such as `iostat=`"),
        })
    }

    fn positional_specifier(&mut self, keyword: &str) -> Parsed<IoSpecifier> {
        let start = self.at;
        let value = self.io_value(keyword)?;
        let keyword = Name { text: keyword.to_owned(), span: self.span_from(start) };
        Ok(IoSpecifier { keyword, value })
    }

    fn io_value(&mut self, keyword: &str) -> Parsed<IoValue> {
        let only_digits =
            || self.ahead(|c| c.digits("").is_ok() && matches!(c.peek(), b',' | b')' | 0));
        if matches!(keyword, "err" | "end" | "eor") || (keyword == "fmt" && only_digits()) {
            self.label().map(IoValue::Label)
        } else if self.eat("*") {
            Ok(IoValue::Star)
        } else {
            self.expr().map(IoValue::Expr)
        }
    }

    /// After FORMAT.
    pub(super) fn format(&mut self) -> Parsed<StmtKind> {
        let text = self.rest();
        if self.peek() != b'(' {
            return self.expected("`(`");
        } else if !text.ends_with(b")") {
            return fail(self.statement_span(), "this format does not end with `)`");
        }
        self.advance_to(self.text.len());
        Ok(StmtKind::Format(text.to_vec()))
    }
}
