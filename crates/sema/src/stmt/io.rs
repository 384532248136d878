//! Input and output statements.

use super::flow::ConstructKind;
use crate::declare::Attributes;
use crate::prelude::*;
use ast::IoValue;
use ferrotran_abi::io::{Operand, Specifier, Statement};

fn statement_of(io: &ast::Io) -> Statement {
    match io.kind {
        ast::IoKind::Inquire
            if io.specifiers.iter().any(|each| each.keyword.text == "iolength") =>
        {
            Statement::InquireLength
        }
        ast::IoKind::Read => Statement::Read,
        ast::IoKind::Write => Statement::Write,
        ast::IoKind::Open => Statement::Open,
        ast::IoKind::Close => Statement::Close,
        ast::IoKind::Inquire => Statement::Inquire,
        ast::IoKind::Backspace => Statement::Backspace,
        ast::IoKind::Endfile => Statement::Endfile,
        ast::IoKind::Rewind => Statement::Rewind,
        ast::IoKind::Flush => Statement::Flush,
        ast::IoKind::Wait => Statement::Wait,
    }
}

impl<'a> Analyser<'a> {
    pub(super) fn io(&mut self, syntax: &'a ast::Io, span: Span) -> Res<StmtKind> {
        let statement = statement_of(syntax);
        let (specifiers, items, namelist, on_error, on_end, on_end_of_record) = Default::default();
        let mut io = Io {
            statement,
            specifiers,
            items,
            defined: Vec::new(),
            namelist,
            on_error,
            on_end,
            on_end_of_record,
        };
        let mut seen = FxHashSet::default();
        let specified = self.each(&syntax.specifiers, |this, specifier| {
            let keyword = this.keyword_of(specifier, statement);
            if !seen.insert(if keyword == "nml" { "fmt" } else { keyword }) {
                bail!(this, specifier.keyword.span, "{}= is given twice", keyword.to_uppercase());
            }
            this.specifier(specifier, &mut io)
        });
        io.items = self.each(&syntax.items, |this, item| this.io_item(item, statement))?;
        specified?;
        let names_unit = match statement {
            Statement::InquireLength => true,
            Statement::Open => seen.contains("unit") != seen.contains("newunit"),
            Statement::Inquire => seen.contains("unit") != seen.contains("file"),
            _ => seen.contains("unit"),
        };
        if !names_unit {
            bail!(self, span, "this {} must name exactly one unit", statement.keyword());
        } else if io.namelist.is_some() && !io.items.is_empty() {
            bail!(self, span, "a statement with a namelist cannot have a list of items");
        }
        self.resolve_transfers(&mut io, span)?;
        Ok(StmtKind::Io(Box::new(io)))
    }

    /// As in DEC's and NVIDIA's compilers, NAME= of OPEN stands for FILE=.
    fn keyword_of(&self, specifier: &'a ast::IoSpecifier, statement: Statement) -> &'a str {
        match specifier.keyword.text.as_str() {
            "name" if statement == Statement::Open && self.allows_extensions() => "file",
            keyword => keyword,
        }
    }

    fn specifier(&mut self, syntax: &'a ast::IoSpecifier, io: &mut Io) -> Res<()> {
        let keyword = self.keyword_of(syntax, io.statement);
        let span = syntax.keyword.span;
        let transfers = matches!(io.statement, Statement::Read | Statement::Write);
        let reads = matches!(io.statement, Statement::Read | Statement::Wait);
        match (keyword, &syntax.value) {
            ("err", IoValue::Label(label)) => io.on_error = Some(self.branch_to(*label)),
            ("end", IoValue::Label(label)) if reads => io.on_end = Some(self.branch_to(*label)),
            ("eor", IoValue::Label(label)) if reads => {
                io.on_end_of_record = Some(self.branch_to(*label))
            }
            ("unit", IoValue::Star) if transfers => {}
            ("fmt", IoValue::Star) if transfers => {
                io.specifiers.push((Specifier::ListDirected, self.integer(1, span)))
            }
            ("fmt", IoValue::Label(label)) if transfers => io
                .specifiers
                .push((Specifier::Format, Expr::string(self.format_text(*label)?, label.span))),
            ("fmt" | "nml", IoValue::Expr(value)) if transfers => {
                let meaning = value.as_name().map(|name| self.lookup(name)).transpose()?.flatten();
                if let Some(Meaning::Namelist { name, variables }) = meaning {
                    variables.iter().try_for_each(|&(_, id)| {
                        self.check_transferable(&self.variable_expr(id, value.span), io.statement)
                    })?;
                    io.namelist = Some(Namelist { name, variables });
                } else if keyword == "nml" {
                    bail!(self, value.span, "this is not a namelist group");
                } else {
                    io.specifiers.push((Specifier::Format, self.format(value)?));
                }
            }
            (_, value) => {
                let found = Specifier::from_keyword(keyword)
                    .and_then(|specifier| Some((specifier, specifier.operand(io.statement)?)));
                let (Some((specifier, operand)), IoValue::Expr(value)) = (found, value) else {
                    let what = if found.is_some() { "`*` as its" } else { "a specifier" };
                    bail!(
                        self,
                        span,
                        "{} cannot have {what} {}=",
                        io.statement.keyword(),
                        keyword.to_uppercase()
                    );
                };
                let value = self.expr(value)?;
                if specifier == Specifier::Unit
                    && transfers
                    && matches!(value.ty, Type::Character(_))
                {
                    self.check_internal_unit(&value, io.statement)?;
                    io.specifiers.push((Specifier::InternalUnit, value));
                } else {
                    self.check_operand(keyword, operand, &value)?;
                    io.specifiers.push((specifier, value));
                }
            }
        }
        Ok(())
    }

    fn check_internal_unit(&self, unit: &Expr, statement: Statement) -> Res<()> {
        if self.has_vector_subscript(unit) {
            bail!(self, unit.span, "an internal file cannot have a vector subscript");
        }
        if statement == Statement::Write { self.check_definable(unit) } else { Ok(()) }
    }

    fn check_operand(&self, keyword: &str, operand: Operand, value: &Expr) -> Res<()> {
        let (has_type, what) = match operand {
            Operand::IntegerValue | Operand::IntegerVariable => {
                (matches!(value.ty, Type::Integer(_)), "integer")
            }
            Operand::LogicalVariable => (matches!(value.ty, Type::Logical(_)), "logical"),
            Operand::StringValue | Operand::CharacterVariable => {
                (value.ty == Type::Character(1), "string")
            }
        };
        if !has_type || value.rank > 0 {
            bail!(
                self,
                value.span,
                "{}= must be a scalar {what}, not {}",
                keyword.to_uppercase(),
                self.describe_value(value)
            );
        }
        if matches!(operand, Operand::IntegerValue | Operand::StringValue) {
            Ok(())
        } else {
            self.check_definable(value)
        }
    }

    fn format_text(&self, label: ast::Label) -> Res<&'a [u8]> {
        self.flow.format(label).ok_or_else(|| {
            self.error(label.span, format!("no FORMAT statement has the label {}", label.value))
        })
    }

    fn format(&mut self, syntax: &'a ast::Expr) -> Res<Expr> {
        let format = self.expr(syntax)?;
        let assigned = syntax.as_name().map_or(&[][..], |name| self.flow.labels_assigned_to(name));
        match format.ty {
            Type::Character(_) => self.convert(format.clone(), Type::Character(1)),
            Type::Integer(_) if !assigned.is_empty() => self.assigned_format(&format, assigned),
            // Text that was stored as Hollerith data.
            ty if ty.category().is_some()
                && (format.base().is_some()
                    || format.rank > 0
                        && (format.root_variable().is_some()
                            || format.as_constant().is_some())
                    || self.may_hold_text(&format)) =>
            {
                Ok(format)
            }
            _ => bail!(
                self,
                format.span,
                "a format must be a label, `*` or a string, not {}",
                self.describe_value(&format)
            ),
        }
    }

    /// Whether a numeric scalar may have been given text by DATA or by another procedure.
    fn may_hold_text(&self, value: &Expr) -> bool {
        let shared =
            Attributes::DATA | Attributes::DUMMY | Attributes::COMMON | Attributes::EQUIVALENCE;
        value
            .root_variable()
            .is_some_and(|id| self.variable_facts[id].attributes.intersects(shared))
    }

    /// The text of whichever FORMAT statement a variable has been assigned, or else blanks.
    fn assigned_format(&self, variable: &Expr, labels: &[ast::Label]) -> Res<Expr> {
        let texts: Vec<_> = labels
            .iter()
            .filter_map(|&label| Some((label.value, self.flow.format(label)?)))
            .collect();
        let Some(length) = texts.iter().map(|(_, text)| text.len() as u64).max() else {
            bail!(
                self,
                variable.span,
                "{} is never assigned the label of a FORMAT statement",
                self.quote(variable)
            );
        };
        let padded = |text| {
            Expr::scalar(
                Scalar::from_bytes(text).with_length(length),
                Type::Character(1),
                variable.span,
            )
        };
        let choice = |(label, text): (u32, _)| {
            Ok((self.compared_with(Some(variable), Comparison::Equal, label.into())?, padded(text)))
        };
        self.first_true(texts.into_iter().map(choice).collect::<Res<_>>()?, padded(b""))
    }

    fn io_item(&mut self, item: &'a ast::Expr, statement: Statement) -> Res<ListItem> {
        match &item.kind {
            ast::ExprKind::ImpliedDo(implied) => {
                let control = self.loop_control(&implied.control)?;
                let (_, items) =
                    self.in_construct(&None, ConstructKind::Loop(Some(control.variable)), |this| {
                        this.each(&implied.items, |this, item| this.io_item(item, statement))
                    });
                Ok(ListItem::ImpliedDo(Box::new(control), items?))
            }
            // Old programs put parentheses around input items.
            ast::ExprKind::Paren(inner) if statement == Statement::Read => {
                self.io_item(inner, statement)
            }
            _ => {
                let value = self.expr(item)?;
                self.check_transferable(&value, statement)?;
                Ok(ListItem::Value(value))
            }
        }
    }

    fn check_transferable(&self, value: &Expr, statement: Statement) -> Res<()> {
        self.check_value(value)?;
        if statement == Statement::Read { self.check_definable(value) } else { Ok(()) }
    }
}
