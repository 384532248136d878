//! Clauses whose grammar the table gives.

use super::model_name;
use super::table::{self, Shape, Words};
use crate::ast::{Clause, ClauseArg, ClauseKind, Directive, Leaf, Model, Modifier};
use crate::cursor::{Cursor, Parsed, fail};

/// What stands between the parentheses of a clause or directive.
#[derive(Default)]
pub(super) struct Operands {
    pub modifiers: Vec<Modifier>,
    pub args: Vec<ClauseArg>,
}

impl Cursor<'_> {
    pub(super) fn clause(&mut self, directive: &Directive) -> Parsed<Clause> {
        let (start, model) = (*self, directive.model);
        let rows = table::clauses(model);
        let aliases = if model == Model::OpenAcc { table::OPENACC_ALIASES } else { &[] };
        let names = rows.iter().flat_map(|row| row.1).map(|kind| (kind.name(), *kind));
        let found = self.longest(names.chain(aliases.iter().copied()));
        let kind = match found.filter(|_| self.at_word_boundary()) {
            Some(ClauseKind::Default) if directive.leaves == [Leaf::Metadirective] => {
                ClauseKind::Otherwise
            }
            Some(kind) => kind,
            None => return start.expected(&format!("an {} clause", model_name(model))),
        };
        self.clause_operands(model, kind, start.at)
    }

    /// After the name of a clause, which stands at `start`.
    pub(super) fn clause_operands(
        &mut self,
        model: Model,
        kind: ClauseKind,
        start: usize,
    ) -> Parsed<Clause> {
        let rows = table::clauses(model);
        let shape = rows.iter().find(|row| row.1.contains(&kind)).map_or(Shape::Bare, |row| row.0);
        let mut out = Operands::default();
        match shape {
            Shape::Bare => {}
            Shape::Optional(_) if self.peek() != b'(' => {}
            Shape::Optional(&shape) | shape => self.parens(|c| match shape {
                Shape::Special => c.special_clause(model, kind, &mut out),
                _ => c.regular_clause(shape, &mut out),
            })?,
        }
        let Operands { modifiers, args } = out;
        Ok(Clause { kind, modifiers, args, span: self.span_from(start) })
    }

    pub(super) fn regular_clause(&mut self, shape: Shape, out: &mut Operands) -> Parsed<()> {
        match shape {
            Shape::List(before) => {
                self.modifiers_before_colon(before, out)?;
                out.args = self.list(Self::clause_item)?;
            }
            Shape::One(before) => {
                self.modifiers_before_colon(before, out)?;
                out.args.push(self.clause_expr()?);
            }
            Shape::Keyword(before, words) => {
                self.modifiers_before_colon(before, out)?;
                out.modifiers.push(self.modifier(words)?);
            }
            Shape::Schedule(before, words) => {
                self.regular_clause(Shape::Keyword(before, words), out)?;
                out.args.extend(self.after(",", Self::clause_expr)?);
            }
            Shape::Bare | Shape::Optional(_) | Shape::Special => {}
        }
        Ok(())
    }

    pub(super) fn modifiers_before_colon(
        &mut self,
        words: Words,
        out: &mut Operands,
    ) -> Parsed<()> {
        if words.is_empty() || !self.has_ahead(b':') {
            return Ok(());
        }
        loop {
            out.modifiers.push(self.modifier(words)?);
            if self.eat(":") {
                return Ok(());
            }
            self.eat(",");
        }
    }

    /// Whether the next name is one of `words`.
    pub(super) fn at_modifier(&self, words: Words) -> bool {
        self.ahead(|c| {
            let Some(name) = c.optional_name() else { return false };
            let suffix = if c.peek() == b'(' { "()" } else { "" };
            words.iter().any(|word| word.strip_suffix(suffix) == Some(&name.text))
        })
    }

    pub(super) fn modifier(&mut self, words: Words) -> Parsed<Modifier> {
        if !self.at_modifier(words) {
            let quoted: Vec<_> = words.iter().map(|word| format!("`{word}`")).collect();
            let prefix = if words.len() > 1 { "one of " } else { "" };
            return self.expected(&format!("{prefix}{}", quoted.join(", ")));
        }
        let name = self.name()?;
        let item = if name.text == "iterator" { Self::iterator } else { Self::clause_expr };
        let args = self.when(self.peek() == b'(', |c| c.paren_list(item))?.unwrap_or_default();
        let takes_list = matches!(name.text.as_str(), "iterator" | "prefer_type" | "interop");
        if args.len() > 1 && !takes_list {
            return fail(name.span, format!("`{}` takes one argument", name.text));
        }
        Ok(Modifier { name, args })
    }

    fn iterator(&mut self) -> Parsed<ClauseArg> {
        Ok(ClauseArg::Iterator(self.type_prefix()?.map(Box::new), Box::new(self.loop_bounds(":")?)))
    }

    pub(super) fn clause_expr(&mut self) -> Parsed<ClauseArg> {
        self.expr().map(ClauseArg::Expr)
    }

    pub fn clause_item(&mut self) -> Parsed<ClauseArg> {
        let start = self.at;
        match self.peek() {
            b'/' => self.slashed_name().map(ClauseArg::CommonBlock),
            b'*' if self.eat("*") => Ok(ClauseArg::Star(self.span_from(start))),
            _ => self.clause_expr(),
        }
    }
}
