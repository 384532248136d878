//! Operations on strings. Searches and comparisons are small routines of the file, so that they
//! run on a device too.

use crate::array::Operand;
use crate::context::Lowerer;
use crate::types::integer;
use ferrotran_ir::{self as ir, Array, Build, Predicate, Range, Target, Value};
use ferrotran_sema::program::{BinaryOp, Expr, ExprKind, Type};

const BLANK: i64 = b' ' as i64;

/// A string in memory.
#[derive(Clone, Copy)]
pub struct Text {
    pub address: Value,
    pub length: Value,
    pub character: ir::Type,
}

impl<'p> Lowerer<'_, 'p> {
    /// The characters in a string, or in each element of an array.
    pub fn length_of(&mut self, string: Value, ty: Type) -> Value {
        let (size, unit) = (self.element_size(string), self.size_of(ty));
        self.div(size, unit)
    }

    pub fn text(&mut self, string: Value, ty: Type) -> Text {
        let string = self.addressable_string(string, ty);
        Text {
            address: self.base(string),
            length: self.length_of(string, ty),
            character: integer(ty.kind()),
        }
    }

    pub fn evaluate_text(&mut self, expr: &Expr) -> Text {
        let string = self.evaluate(expr);
        self.text(string, expr.ty)
    }

    /// `length` characters from position `start`, counted from 0.
    pub fn substring(&mut self, text: Text, start: Value, length: Value) -> Value {
        let (address, size) =
            (self.character_address(text, start), self.times(length, text.character.size() as i64));
        self.view(address, size, &[])
    }

    pub fn character_address(&mut self, text: Text, position: Value) -> Value {
        let size = self.bytes(text.character.size());
        self.index(text.address, position, size)
    }

    pub fn character(&mut self, text: Text, position: Value) -> Value {
        let address = self.character_address(text, position);
        self.load(address, text.character)
    }

    pub fn concatenation(&mut self, expr: &Expr) -> Value {
        let mut pieces: Vec<Operand> = Vec::new();
        let mut pending = vec![expr];
        while let Some(piece) = pending.pop() {
            match &piece.kind {
                ExprKind::Binary(BinaryOp::Concatenate, left, right) => {
                    pending.extend([&**right, &**left])
                }
                _ => pieces.push(self.operand(piece)),
            }
        }
        let mut size = self.i64(0);
        for piece in &pieces {
            let piece = self.element_size(piece.value);
            size = self.add(size, piece);
        }
        self.elementwise(&pieces, expr.ty, Some(size), |this, pieces| {
            this.value(Array::Concatenate, pieces, ir::Type::Value(0))
        })
    }

    /// Between character kinds.
    pub fn convert_string(&mut self, operand: Operand, ty: Type) -> Value {
        if operand.ty == ty {
            return operand.value;
        }
        let length = self.length_of(operand.value, operand.ty);
        let size = self.times(length, ty.kind().into());
        self.elementwise(&[operand], ty, Some(size), |this, strings| {
            let result = this.temporary_array(ty, size, &[]);
            let (from, to) = (this.text(strings[0], operand.ty), this.text(result, ty));
            this.repeat(length, |this, position| {
                let (character, address) =
                    (this.character(from, position), this.character_address(to, position));
                let character = this.convert_unsigned(character, to.character);
                this.store(address, character);
            });
            result
        })
    }

    /// Calls a routine over strings and further scalars, which gives an i64.
    pub fn string_helper(
        &mut self,
        name: &str,
        texts: &[Text],
        others: &[Value],
        body: impl FnOnce(&mut Lowerer<'_, 'p>, &[Text], &[Value]) -> Value,
    ) -> Value {
        let character = texts[0].character;
        let arguments: Vec<Value> = texts
            .iter()
            .flat_map(|text| [text.address, text.length])
            .chain(others.iter().copied())
            .collect();
        self.call_helper(
            format!("{name}.{character}"),
            &arguments,
            ir::Type::I64,
            |this, arguments| {
                let (pairs, others) = arguments.split_at(2 * texts.len());
                let texts: Vec<Text> = pairs
                    .chunks(2)
                    .map(|pair| Text { address: pair[0], length: pair[1], character })
                    .collect();
                body(this, &texts, others)
            },
        )
    }

    /// The first of the positions 0 to `count` - 1 that passes the test, or the last if `back`;
    /// -1 if none does.
    pub fn search(
        &mut self,
        count: Value,
        back: Value,
        test: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let found = self.new_block(&[ir::Type::I64]);
        let (zero, one, none, last) =
            (self.i64(0), self.i64(1), self.i64(-1), self.plus(count, -1));
        let range = Range {
            start: self.select(back, last, zero),
            step: self.select(back, none, one),
            count,
        };
        self.nest(ir::Loop::default(), &[range], &[], |this, position, _| {
            let (passes, next) = (test(this, position[0]), this.new_block(&[]));
            this.branch(passes, Target { block: found, arguments: position.into() }, next);
            this.switch_to(next);
            Vec::new()
        });
        self.jump(found, &[none]);
        self.switch_to(found)[0]
    }

    /// The position of the first or last character that is not blank, or -1.
    pub fn find_non_blank(&mut self, text: Text, back: bool) -> Value {
        self.string_helper(
            if back { "last_non_blank" } else { "first_non_blank" },
            &[text],
            &[],
            |this, texts, _| {
                let back = this.bool(back);
                this.search(texts[0].length, back, |this, position| {
                    let character = this.character(texts[0], position);
                    this.compare_with(Predicate::NotEqual, character, BLANK)
                })
            },
        )
    }

    pub fn trimmed_length(&mut self, text: Text) -> Value {
        let last = self.find_non_blank(text, true);
        self.plus(last, 1)
    }

    /// The character's code as i64; past the end, that of a blank.
    fn padded_character(&mut self, text: Text, position: Value) -> Value {
        let inside = self.compare(Predicate::Less, position, text.length);
        self.choose_one(inside, |this, inside| {
            let character = if inside { this.character(text, position) } else { this.i64(BLANK) };
            this.convert_unsigned(character, ir::Type::I64)
        })
    }

    pub fn compare_strings(&mut self, predicate: Predicate, a: Value, b: Value, ty: Type) -> Value {
        let texts = [self.text(a, ty), self.text(b, ty)];
        let difference_at = |this: &mut Lowerer, texts: &[Text], position: Value| {
            let [a, b] = [texts[0], texts[1]].map(|text| this.padded_character(text, position));
            this.sub(a, b)
        };
        let order = if texts.iter().all(|text| self.known(text.length) == Some(1)) {
            let first = self.i64(0);
            difference_at(self, &texts, first)
        } else {
            self.string_helper("compare", &texts, &[], |this, texts, _| {
                let (longer, forward) =
                    (this.max(texts[0].length, texts[1].length), this.bool(false));
                let position = this.search(longer, forward, |this, position| {
                    let difference = difference_at(this, texts, position);
                    this.is_nonzero(difference)
                });
                let equal = this.compare_with(Predicate::Less, position, 0);
                this.choose_one(equal, |this, equal| {
                    if equal { this.i64(0) } else { difference_at(this, texts, position) }
                })
            })
        };
        self.compare_with(predicate, order, 0)
    }
}
