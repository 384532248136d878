//! Functions on strings.

use crate::context::Lowerer;
use crate::context::types::{carrier, integer};
use crate::expr::string::Text;
use ferrotran_ir::{self as ir, Build, Predicate, Value};
use ferrotran_sema::program::{Expr, Intrinsic, Type};

impl Lowerer<'_, '_> {
    /// `from` is the type of the first argument, and `size` the bytes in a string result.
    pub(super) fn text_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        x: &[Value],
        from: Type,
        ty: Type,
        size: Option<Value>,
    ) -> Option<Value> {
        if intrinsic == Intrinsic::Char {
            let code = self.convert_unsigned(x[0], integer(ty.kind()));
            let address = self.spill(code);
            return Some(self.view(address, size?, &[]));
        }
        let text = self.text(x[0], from);
        let zero = self.i64(0);
        let number = match intrinsic {
            Intrinsic::Ichar => {
                let code = self.character(text, zero);
                self.convert_unsigned(code, ir::Type::I64)
            }
            Intrinsic::LenTrim => self.trimmed_length(text),
            Intrinsic::Index | Intrinsic::Scan | Intrinsic::Verify => {
                let texts = [text, self.text(x[1], from)];
                let back = x.get(2).copied().unwrap_or(zero);
                let back = self.is_nonzero(back);
                let back = self.convert_unsigned(back, ir::Type::I32);
                let position = self.string_helper(
                    &format!("{intrinsic:?}").to_lowercase(),
                    &texts,
                    &[back],
                    |this, texts, back| {
                        let back = this.is_nonzero(back[0]);
                        match intrinsic {
                            Intrinsic::Index => this.find_substring(texts[0], texts[1], back),
                            _ => this.find_member(
                                texts[0],
                                texts[1],
                                intrinsic == Intrinsic::Scan,
                                back,
                            ),
                        }
                    },
                );
                self.plus(position, 1)
            }
            Intrinsic::Adjustl => {
                let first = self.find_non_blank(text, false);
                let start = self.at_least(first, 0);
                let length = self.sub(text.length, start);
                let rest = self.substring(text, start, length);
                return Some(self.padded(rest, size?, ty));
            }
            Intrinsic::Adjustr => {
                let length = self.trimmed_length(text);
                let start = self.sub(text.length, length);
                let kept = self.substring(text, zero, length);
                let blanks = self.substring(text, length, start);
                let moved = self.value(ir::Array::Concatenate, &[blanks, kept], ir::Type::Value(0));
                return Some(self.padded(moved, size?, ty));
            }
            Intrinsic::Max | Intrinsic::Min => {
                let predicate =
                    if intrinsic == Intrinsic::Max { Predicate::Greater } else { Predicate::Less };
                let best = x[1..].iter().fold(x[0], |best, &next| {
                    let better = self.compare_strings(predicate, next, best, ty);
                    self.select_value(better, next, best, ty)
                });
                return Some(self.padded(best, size?, ty));
            }
            _ => return None,
        };
        Some(self.convert(number, carrier(ty)))
    }

    /// A copy of the string, cut or padded to this many bytes.
    pub(super) fn padded(&mut self, string: Value, size: Value, ty: Type) -> Value {
        let result = self.temporary_array(ty, size, &[]);
        self.initialise_with(result, string, ty);
        result
    }

    fn find_substring(&mut self, text: Text, part: Text, back: Value) -> Value {
        let spare = self.sub(text.length, part.length);
        let forward = self.bool(false);
        let starts = self.plus(spare, 1);
        self.search(starts, back, |this, start| {
            let mismatch = this.search(part.length, forward, |this, position| {
                let within = this.add(start, position);
                let a = this.character(text, within);
                let b = this.character(part, position);
                this.compare(Predicate::NotEqual, a, b)
            });
            this.compare_with(Predicate::Less, mismatch, 0)
        })
    }

    /// Finds a character that is in the set, or that is not.
    fn find_member(&mut self, text: Text, set: Text, wanted: bool, back: Value) -> Value {
        self.search(text.length, back, |this, position| {
            let character = this.character(text, position);
            let forward = this.bool(false);
            let found = this.search(set.length, forward, |this, position| {
                let member = this.character(set, position);
                this.compare(Predicate::Equal, character, member)
            });
            this.compare_with(
                if wanted { Predicate::GreaterOrEqual } else { Predicate::Less },
                found,
                0,
            )
        })
    }

    pub(super) fn trim(&mut self, string: &Expr) -> Value {
        let value = self.evaluate(string);
        let value = self.addressable_string(value, string.ty);
        let text = self.text(value, string.ty);
        let zero = self.i64(0);
        let length = self.trimmed_length(text);
        let size = self.times(length, string.ty.kind().into());
        self.part(value, zero, size)
    }

    pub(super) fn repeat_string(&mut self, string: &Expr, copies: &Expr) -> Value {
        let value = self.evaluate(string);
        let count = self.index_value(copies);
        let size = self.element_size(value);
        let negative = self.compare_with(Predicate::Less, count, 0);
        if self.capabilities().has_runtime_library {
            self.when(negative, |this| {
                this.fatal("Argument NCOPIES of REPEAT intrinsic is negative")
            });
        }
        let array = self.temporary_array(string.ty, size, &[count]);
        self.initialise_with(array, value, string.ty);
        let address = self.base(array);
        let total = self.mul(size, count);
        self.view(address, total, &[])
    }
}
