//! Keeping floating-point operations where the program has them.
//!
//! LLVM takes arithmetic to have no effects and one rounding mode, so it folds, merges, moves and
//! drops it. It can do none of that to an operation whose values pass through empty assembly that
//! has side effects.

use super::function::{Operand, Writer};
use super::spelling::type_name;
use ferrotran_ir::{Float, Low, OpData, OpKind, Type, Value};

impl Writer<'_, '_> {
    /// The function's flags and rounding must be exactly those of its source.
    pub fn is_strict(&self) -> bool {
        let attributes = &self.function.attributes;
        let is_waived = self.unit.options.floats.algebraic && !attributes.uses_float_state;
        attributes.strict_floats && !is_waived && !self.unit.on_device()
    }

    fn depends_on_float_state(&self, op: &OpData) -> bool {
        let is_float =
            |value: Value| matches!(self.function[value].ty, Type::Float(_) | Type::Complex(_));
        matches!(
            op.kind,
            OpKind::Low(Low::Binary(_) | Low::Math(_) | Low::Convert | Low::Compare(_))
        ) && op.operands().chain([op.result()]).any(is_float)
    }

    /// The op then runs no earlier, and no more often, than the program says.
    pub fn pin_operands(&mut self, op: &OpData, operands: &mut [Operand]) {
        let may_trap = self.unit.options.floats.traps && !self.unit.on_device();
        if !(self.is_strict() || may_trap) || !self.depends_on_float_state(op) {
            return;
        }
        // One operand holds an op in its branch, and the others may still be simplified.
        let count = if self.is_strict() { operands.len() } else { 1 };
        for (operand, value) in operands.iter_mut().zip(op.operands()).take(count) {
            *operand = self.pinned(operand, self.function[value].ty);
        }
    }

    /// The op then runs no later than the program says, even if its result is not used.
    pub fn pin_result(&mut self, op: &OpData, result: Operand) -> Operand {
        if !self.is_strict() || !self.depends_on_float_state(op) {
            return result;
        }
        self.pinned(&result, self.function[op.result()].ty)
    }

    fn pinned(&mut self, value: &Operand, ty: Type) -> Operand {
        let host = self.unit.host().expect("device code is never pinned");
        let register = match ty {
            Type::Complex(format) => {
                let part = Type::Float(format);
                let parts = [0, 1].map(|position| {
                    let field = self.field(value, position, type_name(part));
                    self.pinned(&field, part)
                });
                return self.complex(ty, parts.each_ref());
            }
            Type::I1 => {
                let wide = self.cast("zext", value, "i8");
                let wide = self.pinned(&wide, Type::I8);
                return self.cast("trunc", &wide, "i1");
            }
            // As an integer it would get one register on AArch64, and lose its other half.
            Type::I128 => {
                let halves = self.cast("bitcast", value, "<2 x i64>");
                let halves = self.through_assembly(&halves, host.float_register);
                return self.cast("bitcast", &halves, "i128");
            }
            Type::Float(Float::F16) => {
                let bits = self.bitcast(value, ty, Type::I16);
                let bits = self.pinned(&bits, Type::I16);
                return self.bitcast(&bits, Type::I16, ty);
            }
            Type::Float(Float::F80) => "{st}",
            Type::Float(_) => host.float_register,
            _ => "r",
        };
        self.through_assembly(value, register)
    }

    fn through_assembly(&mut self, value: &Operand, register: &str) -> Operand {
        let assembly = format!("asm sideeffect \"\", \"={register},0\"");
        let effects = "nounwind memory(inaccessiblemem: readwrite)";
        self.compute(value.ty, format_args!("call {} {assembly}({value}) {effects}", value.ty))
    }
}
