//! The run-time checks of `-fcheck=`.

use crate::call::convention::passing;
use crate::context::types::is_string;
use crate::context::{Cleanup, Lowerer};
use ferrotran_abi::{CHECK_NUMBERS, Routine};
use ferrotran_ir::{self as ir, Binary, Build, CallKind, Predicate, Range, Value};
use ferrotran_sema::program::{
    BinaryOp, Expr, Indirection, Intrinsic, Length, Procedure, ProcedureClass, Type, VariableId,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Checks {
    pub bounds: bool,
    pub pointers: bool,
    pub loops: bool,
    pub bits: bool,
    pub recursion: bool,
}

/// What becomes of integer arithmetic whose result does not fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overflow {
    #[default]
    Undefined,
    Wraps,
    Fails,
}

/// One dimension of the array that is being subscripted.
#[derive(Clone, Copy)]
pub struct Subscripted<'e> {
    pub array: &'e Expr,
    pub axis: usize,
    pub lower: Value,
    pub extent: Value,
}

impl Lowerer<'_, '_> {
    fn checks(&self) -> Checks {
        self.unit.options.checks
    }

    /// Each `{}` of the message stands for one of the numbers.
    pub fn fail_when(&mut self, failed: Value, message: &str, numbers: &[Value]) {
        if self.known(failed) == Some(0) {
            return;
        }
        self.when(failed, |this| {
            let mut arguments = vec![this.place()];
            arguments.extend(this.static_text(message));
            arguments.extend(numbers.iter().map(|&number| this.convert(number, ir::Type::I64)));
            arguments.resize(3 + CHECK_NUMBERS, this.i64(0));
            let routine = this.symbol(Routine::CheckFailed.symbol());
            this.call_with(
                CallKind { fails: true, ..CallKind::default() },
                routine,
                &arguments,
                None,
            );
            this.unreachable();
        });
    }

    /// One of the program's own integer operations, if an option says how it overflows.
    pub fn careful_arithmetic(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let overflow = self.unit.options.overflow;
        let ty = self.ty(a);
        if overflow == Overflow::Undefined || !ty.is_integer() {
            return None;
        }
        let (wrapping, sign) = match op {
            BinaryOp::Add => (ir::Binary::WrappingAdd, '+'),
            BinaryOp::Subtract => (ir::Binary::WrappingSub, '-'),
            BinaryOp::Multiply => (ir::Binary::WrappingMul, '*'),
            BinaryOp::Divide if overflow == Overflow::Fails => {
                let is_zero = self.is_zero(b);
                self.fail_when(is_zero, "Integer division of {} by zero", &[a]);
                return None;
            }
            _ => return None,
        };
        let result = self.binary(wrapping, a, b);
        if overflow == Overflow::Fails {
            let failed = match op {
                BinaryOp::Add => self.sum_wrapped(a, b, result),
                BinaryOp::Subtract => self.sum_wrapped(result, b, a),
                _ => self.product_wrapped(a, b, result),
            };
            // Messages hold numbers of up to 64 bits.
            match ty {
                ir::Type::I128 => {
                    self.fail_when(failed, &format!("Integer overflow in '{sign}'"), &[])
                }
                _ => self.fail_when(
                    failed,
                    &format!("Integer overflow in {{}} {sign} {{}}"),
                    &[a, b],
                ),
            }
        }
        Some(result)
    }

    /// The sum's sign differs from that of both terms.
    fn sum_wrapped(&mut self, a: Value, b: Value, sum: Value) -> Value {
        let [from_a, from_b] = [a, b].map(|term| self.binary(ir::Binary::Xor, term, sum));
        let from_both = self.and(from_a, from_b);
        self.compare_with(Predicate::Less, from_both, 0)
    }

    /// Found by dividing, as a device has no wider integer to multiply in.
    fn product_wrapped(&mut self, a: Value, b: Value, product: Value) -> Value {
        // Dividing by 0 or -1 could fault, so those take `b` back as it is.
        let is_zero = self.is_zero(a);
        let is_negation = self.compare_with(Predicate::Equal, a, -1);
        let is_special = self.or(is_zero, is_negation);
        let one = self.int(self.ty(a), 1);
        let dividend = self.select(is_special, b, product);
        let divisor = self.select(is_special, one, a);
        let quotient = self.div(dividend, divisor);
        let differs = self.compare(Predicate::NotEqual, quotient, b);
        // Only the most negative number is still negative when it is negated.
        let signs = self.and(b, product);
        let stays_negative = self.compare_with(Predicate::Less, signs, 0);
        self.select(is_negation, stays_negative, differs)
    }

    fn quoted_name(&self, expr: &Expr, otherwise: &str) -> String {
        match self.name_of(expr) {
            name if name.is_empty() => otherwise.into(),
            name => format!("'{name}'"),
        }
    }

    /// `offset` counts from the lower bound; nothing is checked unless `applies` holds.
    fn check_offset(&mut self, of: Subscripted, offset: Value, applies: Value) {
        let Subscripted { array, axis, lower, extent } = of;
        let name = self.quoted_name(array, "constant");
        let subject = format!("Index {{}} of dimension {} of array {name}", axis + 1);
        let index = self.add(lower, offset);
        let end = self.add(lower, extent);
        let upper = self.plus(end, -1);
        let is_open = axis + 1 == usize::from(array.rank)
            && self.object_of(array).is_some_and(|object| object.shape.is_assumed_size());
        let (outside, message) = if is_open {
            (self.compare_with(Predicate::Less, offset, 0), "is below its lower bound of {}")
        } else {
            let inside = self.compare(Predicate::UnsignedLess, offset, extent);
            (self.not(inside), "is outside its bounds {}:{}")
        };
        let failed = self.and(outside, applies);
        self.fail_when(failed, &format!("{subject} {message}"), &[index, lower, upper]);
    }

    pub fn check_index(&mut self, of: Subscripted, index: Value) {
        if self.checks().bounds {
            let offset = self.sub(index, of.lower);
            let always = self.bool(true);
            self.check_offset(of, offset, always);
        }
    }

    pub fn check_stride(&mut self, stride: Value) {
        if self.checks().bounds {
            let is_zero = self.is_zero(stride);
            self.fail_when(is_zero, "The stride of an array section is zero", &[]);
        }
    }

    pub fn check_section(&mut self, of: Subscripted, range: Range) {
        if self.checks().bounds {
            let has_elements = self.is_nonzero(range.count);
            let steps = self.plus(range.count, -1);
            let last = self.index_at(range, steps);
            self.check_offset(of, range.start, has_elements);
            self.check_offset(of, last, has_elements);
        }
    }

    pub fn check_vector(&mut self, of: Subscripted, indices: Value, ty: Type) {
        if self.checks().bounds {
            let count = self.element_count(indices);
            self.repeat(count, |this, position| {
                let index = this.element_of(indices, ty, &[position]);
                let index = this.convert(index, ir::Type::I64);
                this.check_index(of, index);
            });
        }
    }

    pub fn check_substring(&mut self, expr: &Expr, string: Value, first: Value, last: Value) {
        if !self.checks().bounds {
            return;
        }
        let length = self.length_of(string, expr.ty);
        let early = self.compare_with(Predicate::Less, first, 1);
        let late = self.compare(Predicate::Greater, last, length);
        let outside = self.or(early, late);
        let is_used = self.compare(Predicate::LessOrEqual, first, last);
        let failed = self.and(outside, is_used);
        let name = self.quoted_name(expr, "a constant");
        let message = format!("Substring {{}}:{{}} of {name} is outside its length of {{}}");
        self.fail_when(failed, &message, &[first, last, length]);
    }

    /// Values of one operation must have one shape, unless they are scalars.
    fn check_shapes(&mut self, first: Value, second: Value, names: impl Fn(&Self) -> [String; 2]) {
        if !self.checks().bounds || self.rank(first) != self.rank(second) {
            return;
        }
        let [one, other] = names(self);
        for (axis, (a, b)) in self.extents(first).into_iter().zip(self.extents(second)).enumerate()
        {
            let differ = self.compare(Predicate::NotEqual, a, b);
            let message = format!(
                "Array shapes differ in dimension {}: {one} has {{}} elements, and {other} has {{}}",
                axis + 1
            );
            self.fail_when(differ, &message, &[a, b]);
        }
    }

    pub fn check_operands(&mut self, values: &[Value]) {
        let arrays: Vec<Value> =
            values.iter().copied().filter(|&value| self.rank(value) > 0).collect();
        for pair in arrays.windows(2) {
            self.check_shapes(pair[0], pair[1], |_| ["one operand".into(), "another".into()]);
        }
    }

    pub fn check_assignment(&mut self, target: &Expr, storage: Value, value: Value) {
        self.check_exists(target, storage);
        self.check_shapes(storage, value, |this| {
            [this.quoted_name(target, "the variable"), "the value assigned".into()]
        });
    }

    pub fn check_matmul(&mut self, left: Value, right: Value) {
        if self.checks().bounds
            && let (Some(&a), Some(&b)) = (self.extents(left).last(), self.extents(right).first())
        {
            let differ = self.compare(Predicate::NotEqual, a, b);
            let message = "The first argument of MATMUL has {} columns, but the second has {} rows";
            self.fail_when(differ, message, &[a, b]);
        }
    }

    /// A dummy string must be no longer than its actual argument.
    pub fn check_dummy_length(&mut self, id: VariableId, given: Option<Value>) {
        let variable = &self.program.variables[id];
        let object = &variable.object;
        if self.checks().bounds
            && is_string(object.ty)
            && object.shape.rank() == 0
            && object.indirection == Indirection::Direct
            && !passing(variable).optional
            && let (Some(given), Some(Length::Constant(declared))) = (given, &object.length)
        {
            let declared = self.bytes(*declared);
            let is_short = self.compare(Predicate::Less, given, declared);
            let name = &variable.name;
            let message = format!(
                "Dummy argument '{name}' has length {{}}, but was given a string of length {{}}"
            );
            self.fail_when(is_short, &message, &[declared, given]);
        }
    }

    /// The data of a whole variable, component or function result is about to be used.
    pub fn check_exists(&mut self, expr: &Expr, data: Value) {
        if !self.checks().pointers || self.program.is_assumed_rank(expr) {
            return;
        }
        let (kind, state) = match self.indirection_of(expr) {
            Indirection::Allocatable => ("Allocatable", "allocated"),
            Indirection::Pointer => ("Pointer", "associated"),
            Indirection::Direct if self.is_optional(expr) => ("Optional argument", "present"),
            Indirection::Direct => return,
        };
        // What maps nothing, such as an array of no elements, has no address on a device.
        if self.is_in_compute_region() && expr.base().is_none() && expr.rank > 0 {
            return;
        }
        let exists = self.exists(data);
        let name = self.quoted_name(expr, "result");
        let missing = self.not(exists);
        self.fail_when(missing, &format!("{kind} {name} is not {state}"), &[]);
    }

    pub fn check_step(&mut self, step: Value) {
        if self.checks().loops {
            let is_zero = self.is_zero(step);
            self.fail_when(is_zero, "The step of a DO loop is zero", &[]);
        }
    }

    /// At the end of an iteration, for a change made by a procedure or through an alias.
    pub fn check_index_kept(&mut self, variable: VariableId, address: Value, index: Value) {
        if self.checks().loops && !self.is_in_compute_region() {
            let now = self.load(address, self.ty(index));
            let changed = self.compare(Predicate::NotEqual, now, index);
            let name = &self.program.variables[variable].name;
            let message =
                format!("DO variable '{name}' was changed from {{}} to {{}} within its loop");
            self.fail_when(changed, &message, &[index, now]);
        }
    }

    /// `x` are the arguments of an elemental intrinsic.
    pub fn check_bit_arguments(&mut self, intrinsic: Intrinsic, x: &[Value]) {
        use Intrinsic::*;
        if !self.checks().bits {
            return;
        }
        let width = || i64::from(self.ty(x[0]).bits());
        let (what, least, most) = match intrinsic {
            Btest | Ibset | Ibclr => ("position", 0, width() - 1),
            Ibits => ("position", 0, width()),
            Shiftl | Shiftr | Shifta => ("shift", 0, width()),
            Ishft | Ishftc => ("shift", -width(), width()),
            _ => return,
        };
        let count = self.convert(x[1], ir::Type::I64);
        let start = self.i64(least);
        let offset = self.binary(Binary::WrappingSub, count, start);
        let inside = self.compare_with(Predicate::UnsignedLess, offset, most - least + 1);
        let outside = self.not(inside);
        let name = format!("{intrinsic:?}").to_uppercase();
        let message = format!("The {what} {{}} given to {name} is outside {least}:{most}");
        self.fail_when(outside, &message, &[count]);
    }

    /// Marks a procedure as active until the scope ends.
    pub fn check_recursion(&mut self, procedure: &Procedure) {
        let is_users = !matches!(procedure.class, ProcedureClass::Main | ProcedureClass::Generated);
        if !self.checks().recursion || !is_users || procedure.recursive || procedure.pure {
            return;
        }
        let module = &mut self.unit.module;
        let symbol = module.fresh_symbol("active");
        module
            .globals
            .insert(symbol.clone(), ir::Global { size: 1, align: 1, ..Default::default() });
        let flag = self.symbol(symbol);
        let [no, yes] = [0, 1].map(|byte| self.int(ir::Type::I8, byte));
        let state = self.load(flag, ir::Type::I8);
        let is_active = self.is_nonzero(state);
        let name = &procedure.name;
        let message = format!("'{name}' is called while it is running, but is not RECURSIVE");
        self.fail_when(is_active, &message, &[]);
        self.store(flag, yes);
        self.defer(Cleanup::Op(ir::Low::Store(ir::Access::default()).into(), vec![flag, no]));
    }

    /// The storage of a variable whose data is about to be used.
    pub fn used_variable(&mut self, expr: &Expr) -> Value {
        let data = self.variable(expr);
        self.check_exists(expr, data);
        data
    }
}
