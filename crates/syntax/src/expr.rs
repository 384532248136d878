//! Expressions (R1022) and designators (R901), by precedence climbing.

use std::mem::take;

use crate::ast::{
    Arg, ArgValue, BinaryOp, Expr, ExprKind, ImpliedDo, LoopBounds, Name, Range, UnaryOp,
};
use crate::cursor::{Cursor, Parsed, fail};
use crate::{MAX_EXPRESSION_HEIGHT, MAX_NESTING};

const DEFINED_BINARY: u8 = 1;
const EQUIVALENCE: u8 = 2;
const NOT: u8 = 5;
const PRODUCT: u8 = 9;
const POWER: u8 = 10;
const DEFINED_UNARY: u8 = 11;

fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        Eqv | Neqv => EQUIVALENCE,
        Or => 3,
        And => 4,
        Eq | Ne | Lt | Le | Gt | Ge => 6,
        Concat => 7,
        Add | Subtract => 8,
        Multiply | Divide => PRODUCT,
        Power => POWER,
    }
}

fn is_implied_do(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::ImpliedDo(_))
}

impl Cursor<'_> {
    pub fn expr(&mut self) -> Parsed<Expr> {
        self.subexpression(|c| c.binary(DEFINED_BINARY))
    }

    pub fn paren_expr(&mut self) -> Parsed<Expr> {
        self.parens(Self::expr)
    }

    /// An expression or an implied DO.
    pub fn list_item(&mut self) -> Parsed<Expr> {
        self.implied_do_at = Some(self.at);
        self.expr()
    }

    /// A name with its subscripts and components.
    pub fn designator(&mut self) -> Parsed<Expr> {
        self.subexpression(|c| {
            let start = c.at;
            let name = c.name()?;
            c.selectors(Expr::from_name(name), start)
        })
    }

    /// A primary with an optional sign, which stops before `*` and `/` as DATA needs.
    pub fn signed_primary(&mut self) -> Parsed<Expr> {
        self.subexpression(|c| c.operand(DEFINED_UNARY))
    }

    /// Keeps account of nesting and height around `parse`.
    fn subexpression(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        if self.nesting > MAX_NESTING {
            let message = format!("this expression is nested more than {MAX_NESTING} deep");
            return fail(self.span_from(self.at), message);
        }
        self.nesting += 1;
        let siblings = take(&mut self.height);
        let expr = parse(self);
        self.height = self.height.max(siblings);
        self.nesting -= 1;
        expr
    }

    /// A node above everything read so far in the current subexpression.
    fn node(&mut self, kind: ExprKind, start: usize) -> Parsed<Expr> {
        self.height += 1;
        if self.height > MAX_EXPRESSION_HEIGHT {
            let message = format!("this expression chains over {MAX_EXPRESSION_HEIGHT} operations");
            return fail(self.span_from(self.at), message);
        }
        Ok(Expr { kind, span: self.span_from(start) })
    }

    /// The intrinsic binary operator that stands here, and its length.
    pub fn intrinsic_operator(&self) -> Option<(BinaryOp, usize)> {
        use BinaryOp::*;
        Some(match self.rest() {
            [b'*', b'*', ..] => (Power, 2),
            [b'*', ..] => (Multiply, 1),
            [b'/', b'/', ..] => (Concat, 2),
            [b'/', b'=', ..] | [b'<', b'>', ..] => (Ne, 2),
            [b'/', ..] => (Divide, 1),
            [b'+', ..] => (Add, 1),
            [b'-', ..] => (Subtract, 1),
            [b'=', b'=', ..] => (Eq, 2),
            [b'<', b'=', ..] => (Le, 2),
            [b'<', ..] => (Lt, 1),
            [b'>', b'>', b'>', ..] if self.cuda => return None,
            [b'>', b'=', ..] => (Ge, 2),
            [b'>', ..] => (Gt, 1),
            _ => {
                let word = self.dotted_word(self.at)?;
                let op = match word {
                    b"eq" => Eq,
                    b"ne" => Ne,
                    b"lt" => Lt,
                    b"le" => Le,
                    b"gt" => Gt,
                    b"ge" => Ge,
                    b"and" => And,
                    b"or" => Or,
                    b"eqv" => Eqv,
                    b"neqv" => Neqv,
                    _ => return None,
                };
                (op, word.len() + 2)
            }
        })
    }

    /// Reads `.name.`, unless it is an intrinsic operator or a constant.
    pub fn defined_operator(&mut self) -> Option<Name> {
        let word = self.dotted_word(self.at)?;
        if matches!(word, b"not" | b"true" | b"false") || self.intrinsic_operator().is_some() {
            return None;
        }
        let text = String::from_utf8_lossy(word).into_owned();
        let span = self.take_as_name(self.at + text.len() + 2).span;
        Some(Name { text, span })
    }

    /// An expression whose operators all have at least the precedence `lowest`.
    fn binary(&mut self, lowest: u8) -> Parsed<Expr> {
        let start = self.at;
        let mut left = self.operand(lowest)?;
        while !is_implied_do(&left) && !self.ahead(|c| c.eat("/ )")) {
            let kind = if let Some((op, length)) = self.intrinsic_operator() {
                if precedence(op) < lowest {
                    break;
                }
                self.advance_to(self.at + length);
                let right = self.right_operand((precedence(op) + 1).min(POWER))?;
                ExprKind::Binary { op, left: Box::new(left), right }
            } else {
                let is_xor = self.rest().starts_with(b".xor.");
                let level = if is_xor { EQUIVALENCE } else { DEFINED_BINARY };
                let Some(op) = (level >= lowest).then(|| self.defined_operator()).flatten() else {
                    break;
                };
                let right = self.right_operand(level + 1)?;
                ExprKind::DefinedBinary { op, left: Box::new(left), right }
            };
            left = self.node(kind, start)?;
        }
        Ok(left)
    }

    fn right_operand(&mut self, lowest: u8) -> Parsed<Box<Expr>> {
        self.subexpression(|c| c.binary(lowest)).map(Box::new)
    }

    /// A primary or a unary operation. As an extension, a sign may follow an operator.
    fn operand(&mut self, lowest: u8) -> Parsed<Expr> {
        let start = self.at;
        let (op, level) = match self.peek() {
            b'-' if self.eat("-") => (UnaryOp::Minus, PRODUCT),
            b'+' if self.eat("+") => (UnaryOp::Plus, PRODUCT),
            b'.' if self.eat(".not.") => (UnaryOp::Not, NOT),
            _ => {
                let Some(op) = self.defined_operator() else { return self.primary() };
                let operand = self.right_operand(DEFINED_UNARY)?;
                return self.node(ExprKind::DefinedUnary { op, operand }, start);
            }
        };
        let operand = self.right_operand(level.max(lowest))?;
        self.node(ExprKind::Unary { op, operand }, start)
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let kind = if let Some(literal) = self.literal()? {
            literal
        } else if let Some(name) = self.optional_name() {
            ExprKind::Name(name)
        } else if self.eat("[") {
            self.array_constructor("]")?
        } else if self.eat("( /") {
            self.array_constructor("/ )")?
        } else if self.eat("(") {
            self.parenthesised(start)?
        } else if self.eat("%loc") {
            ExprKind::Name(self.name_from(start))
        } else {
            return self.expected("an expression");
        };
        let expr = self.node(kind, start)?;
        match expr.kind {
            ExprKind::Name(_) | ExprKind::String { .. } => self.selectors(expr, start),
            _ => Ok(expr),
        }
    }

    /// Reads `%`, or DEC's `.` where that does not start an operator. A defined operator is told
    /// from two components by a blank before it, or by what follows not being a name.
    pub fn eat_component_mark(&mut self) -> bool {
        if self.peek() != b'.' || !self.dec_structures {
            return self.eat("%");
        }
        let is_operator = self.dotted_word(self.at).is_some_and(|word| {
            self.intrinsic_operator().is_some()
                || word == b"xor"
                || self.follows_gap()
                || !self.byte(self.at + word.len() + 2).is_ascii_lowercase()
        });
        !is_operator && self.attempt(|c| c.eat(".") && c.peek().is_ascii_lowercase())
    }

    fn selectors(&mut self, mut expr: Expr, start: usize) -> Parsed<Expr> {
        while matches!(self.peek(), b'(' | b'[') || self.ahead(Self::eat_component_mark) {
            let base = Box::new(expr);
            let kind = if self.eat_component_mark() {
                ExprKind::Component { base, name: self.name()? }
            } else if self.eat("[") {
                let args = self.list(Self::arg)?;
                self.expect("]")?;
                ExprKind::Coindex { base, args }
            } else {
                ExprKind::Apply { base, args: self.args()? }
            };
            expr = self.node(kind, start)?;
        }
        Ok(expr)
    }

    /// Arguments in parentheses, if there are any.
    pub fn args(&mut self) -> Parsed<Vec<Arg>> {
        self.optional_paren_list(Self::arg)
    }

    pub fn arg(&mut self) -> Parsed<Arg> {
        let start = self.at;
        let keyword = self.name_before(Self::eat_equals);
        Ok(Arg { keyword, value: self.arg_value()?, span: self.span_from(start) })
    }

    fn arg_value(&mut self) -> Parsed<ArgValue> {
        if self.attempt(|c| (c.eat("*") || c.eat("&")) && c.peek().is_ascii_digit()) {
            return self.label().map(ArgValue::AlternateReturn);
        } else if self.eat("*") {
            return Ok(ArgValue::Star);
        } else if self.eat("@") {
            return match self.peek() {
                b'@' => self.expected("a subscript"),
                _ => self.arg_value().map(|value| ArgValue::Multiple(Box::new(value))),
            };
        } else if self.eat("%val") {
            return self.paren_expr().map(ArgValue::ByValue);
        } else if self.eat("%ref") {
            return self.paren_expr().map(ArgValue::ByReference);
        }
        let mut lower = None;
        if !self.eat(":") {
            let first = self.expr()?;
            if !self.eat(":") {
                return Ok(ArgValue::Expr(first));
            } else if self.eat("*") {
                return Ok(ArgValue::RangeToStar(first));
            }
            lower = Some(first);
        }
        let upper = self.optional_bound()?;
        let stride = self.after(":", Self::expr)?;
        Ok(ArgValue::Range(Box::new(Range { lower, upper, stride })))
    }

    /// The expression on one side of a colon, if there is one.
    pub fn optional_bound(&mut self) -> Parsed<Option<Expr>> {
        self.when(!matches!(self.peek(), b':' | b',' | b')' | b']'), Self::expr)
    }

    fn array_constructor(&mut self, close: &str) -> Parsed<ExprKind> {
        let type_spec = self.type_prefix()?.map(Box::new);
        let mut items = Vec::new();
        if type_spec.is_none() || !self.ahead(|c| c.eat(close)) {
            items = self.list(Self::list_item)?;
        }
        if !self.eat(close) {
            return self.expected(&format!("`,` or `{}`", close.replace(' ', "")));
        }
        Ok(ExprKind::Array { type_spec, items })
    }

    /// After `(`: parentheses, a complex constant or an implied DO, which all start alike.
    fn parenthesised(&mut self, start: usize) -> Parsed<ExprKind> {
        let in_list = self.implied_do_at == Some(start);
        let item = if in_list { Self::list_item } else { Self::expr };
        let first = item(self)?;
        if self.eat("?") {
            return self.conditional(first);
        }
        let mut items = vec![first];
        while self.eat(",") {
            if in_list && (self.at_name_equals() || self.at_type_prefix()) {
                let type_spec = self.type_prefix()?;
                let control = self.loop_bounds(",")?;
                self.expect(")")?;
                return Ok(ExprKind::ImpliedDo(Box::new(ImpliedDo { items, type_spec, control })));
            }
            items.push(item(self)?);
        }
        self.expect(")")?;
        let has_loop = items.iter().any(is_implied_do);
        let mut items = items.into_iter().map(Box::new);
        match (items.next(), items.next(), items.next()) {
            (Some(only), None, _) if has_loop => Ok(only.kind),
            (Some(only), None, _) => Ok(ExprKind::Paren(only)),
            (Some(re), Some(im), None) if !has_loop => Ok(ExprKind::Complex(re, im)),
            _ => {
                let message = "this list is neither a complex constant nor an implied DO";
                fail(self.span_from(start), message)
            }
        }
    }

    /// After the first `?` (F2023 R1002, R1526).
    fn conditional(&mut self, mut condition: Expr) -> Parsed<ExprKind> {
        let consequent = |c: &mut Self| {
            let is_nil = c.eat(".nil.");
            c.when(!is_nil, Self::expr)
        };
        let mut arms = Vec::new();
        loop {
            arms.push((condition, consequent(self)?));
            self.expect(":")?;
            match consequent(self)? {
                Some(next) if self.eat("?") => condition = next,
                otherwise => {
                    self.expect(")")?;
                    return Ok(ExprKind::Conditional { arms, otherwise: otherwise.map(Box::new) });
                }
            }
            self.height += 1;
        }
    }

    pub fn loop_bounds(&mut self, separator: &str) -> Parsed<LoopBounds> {
        let variable = self.name()?;
        self.expect("=")?;
        let start = self.expr()?;
        self.expect(separator)?;
        Ok(LoopBounds {
            variable,
            start,
            end: self.expr()?,
            step: self.after(separator, Self::expr)?,
        })
    }
}
