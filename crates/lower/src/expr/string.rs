//! Operations on strings. Searches and comparisons are small routines of the file, so that they
//! run on a device too.

use crate::context::Lowerer;
use crate::context::types::integer;
use crate::expr::array::Operand;
use ferrotran_ir::{self as ir, Array, Binary, Build, Predicate, Range, Target, Unary, Value};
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
        let size = self.element_size(string);
        let unit = self.size_of(ty);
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
        let address = self.character_address(text, start);
        let size = self.times(length, text.character.size() as i64);
        self.view(address, size, &[])
    }

    fn character_address(&mut self, text: Text, position: Value) -> Value {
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
            let from = this.text(strings[0], operand.ty);
            let to = this.text(result, ty);
            this.repeat(length, |this, position| {
                let character = this.character(from, position);
                let address = this.character_address(to, position);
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
        let zero = self.i64(0);
        let one = self.i64(1);
        let none = self.i64(-1);
        let last = self.plus(count, -1);
        let range = Range {
            start: self.select(back, last, zero),
            step: self.select(back, none, one),
            count,
        };
        self.nest(ir::Loop::default(), &[range], &[], |this, position, _| {
            let passes = test(this, position[0]);
            let next = this.new_block(&[]);
            this.branch(passes, Target { block: found, arguments: position.into() }, next);
            this.switch_to(next);
            Vec::new()
        });
        self.jump(found, &[none]);
        self.switch_to(found)[0]
    }

    /// The first or last position at which a text differs from another, or else from blanks; -1
    /// if there is none. It compares eight bytes at a time.
    fn find_difference(&mut self, text: Text, other: Option<Text>, back: bool) -> Value {
        let unit = text.character.size() as i64;
        let lanes = 8 / unit;
        let forward = self.bool(false);
        let difference = |this: &mut Self, position: Value, ty: ir::Type| {
            let mut read = |text: Text| {
                // A load would promise alignment.
                let from = this.character_address(text, position);
                let copy = this.alloca(8, 8);
                let bytes = this.bytes(ty.size());
                this.copy_bytes(copy, from, bytes);
                this.load(copy, ty)
            };
            let ours = read(text);
            let theirs = other.map(read);
            let blanks = (0..lanes).fold(0, |word, _| word << (8 * unit) | BLANK);
            let theirs = theirs.unwrap_or_else(|| this.int(ty, blanks.into()));
            this.xor(ours, theirs)
        };
        let start_of = |this: &mut Self, word: Value| {
            let passed = this.times(word, lanes);
            if !back {
                return passed;
            }
            let end = this.sub(text.length, passed);
            this.plus(end, -lanes)
        };
        let words = self.binary_with(Binary::UnsignedDiv, text.length, lanes);
        let word = self.search(words, forward, |this, word| {
            let start = start_of(this, word);
            let bits = difference(this, start, ir::Type::I64);
            this.is_nonzero(bits)
        });
        let is_found = self.compare_with(Predicate::GreaterOrEqual, word, 0);
        self.choose_one(is_found, |this, is_found| {
            if is_found {
                let start = start_of(this, word);
                let bits = difference(this, start, ir::Type::I64);
                let zeros =
                    this.unary(if back { Unary::LeadingZeros } else { Unary::TrailingZeros }, bits);
                let bit = this.binary_with(Binary::Xor, zeros, if back { 63 } else { 0 });
                let within = this.binary_with(Binary::UnsignedDiv, bit, 8 * unit);
                return this.add(start, within);
            }
            let rest = this.binary_with(Binary::And, text.length, lanes - 1);
            let first = if back { this.i64(0) } else { this.sub(text.length, rest) };
            let back = this.bool(back);
            let found = this.search(rest, back, |this, position| {
                let position = this.add(first, position);
                let bits = difference(this, position, text.character);
                this.is_nonzero(bits)
            });
            let is_none = this.compare_with(Predicate::Less, found, 0);
            let position = this.add(first, found);
            this.select(is_none, found, position)
        })
    }

    /// The position of the first or last character that is not blank, or -1.
    pub fn find_non_blank(&mut self, text: Text, back: bool) -> Value {
        let name = if back { "last_non_blank" } else { "first_non_blank" };
        self.string_helper(name, &[text], &[], |this, texts, _| {
            this.find_difference(texts[0], None, back)
        })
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
                let [a, b] = [texts[0], texts[1]];
                let shared = Text { length: this.min(a.length, b.length), ..a };
                let position = this.find_difference(shared, Some(b), false);
                let differs = this.compare_with(Predicate::GreaterOrEqual, position, 0);
                let position = this.choose_one(differs, |this, differs| {
                    if differs {
                        return position;
                    }
                    let is_longer = this.compare(Predicate::Greater, a.length, b.length);
                    let longer =
                        Text { address: this.select(is_longer, a.address, b.address), ..a };
                    let address = this.character_address(longer, shared.length);
                    let end = this.max(a.length, b.length);
                    let rest = Text { address, length: this.sub(end, shared.length), ..a };
                    let found = this.find_non_blank(rest, false);
                    let is_blank = this.compare_with(Predicate::Less, found, 0);
                    let position = this.add(shared.length, found);
                    this.select(is_blank, found, position)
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
