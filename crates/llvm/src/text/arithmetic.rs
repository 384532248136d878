//! Arithmetic, comparisons and conversions.

use super::function::{Operand, Writer, owned};
use super::spelling::type_name;
use ferrotran_ir::{
    Binary, Block, Float, Function, LoopHints, Low, OpData, OpKind, OpView, Predicate, Type, Unary,
    Value,
};
use rustc_hash::FxHashSet;

/// The values that are stored where one of their operands was loaded from, as in `m = max(m, x)`.
pub fn accumulations(function: &Function) -> FxHashSet<Value> {
    let accumulation = |op: &OpData| {
        let OpView::Store { address, value, .. } = op.view() else { return None };
        let is_old_value = |operand: Value| matches!(function.source(operand), OpView::Load { address: from, .. } if from == address);
        function.producer(value)?.operands().any(is_old_value).then_some(value)
    };
    function.walk(function.body).into_iter().filter_map(|op| accumulation(&function[op])).collect()
}

/// The additions that are all the work of a plain loop of unknown length, as in `s = s + x(i)*y(i)`.
/// Each waits for the one before, and on many processors a fused multiply-add takes longer.
pub fn running_sums(function: &Function, accumulations: &FxHashSet<Value>) -> FxHashSet<Value> {
    let ops_of = |block: Block| function[block].ops.iter().map(|&op| &function[op]);
    let blocks = function.blocks_within(function.body);
    let edges = || blocks.iter().filter_map(|&block| ops_of(block).next_back());
    let counted: FxHashSet<Block> = edges()
        .flat_map(|edge| &edge.targets)
        .filter(|target| target.arguments.iter().all(|&it| function.as_constant(it).is_some()))
        .map(|target| target.block)
        .collect();
    let running_sum = |&block: &Block| {
        let latch = ops_of(ops_of(block).next_back()?.targets.first()?.block).next()?;
        let is_plain = matches!(
            latch.kind,
            OpKind::Low(Low::Jump | Low::Repeat(LoopHints { simd: false, .. }))
        );
        if !is_plain || latch.targets[0].block != block {
            return None;
        }
        let mut stores = ops_of(block).filter(
            |op| matches!(op.view(), OpView::Store { value, .. } if function[value].ty.is_float()),
        );
        let (Some(store), None) = (stores.next(), stores.next()) else { return None };
        let OpView::Store { address, value: sum, .. } = store.view() else { return None };
        let moves = ops_of(block).any(|op| op.results.contains(&address));
        (accumulations.contains(&sum) && !moves && !counted.contains(&block)).then_some(sum)
    };
    blocks.iter().filter_map(running_sum).collect()
}

impl Writer<'_, '_> {
    /// An addition or subtraction that is not to be fused, unless it may be reordered too.
    pub fn running_sum(
        &mut self,
        op: Binary,
        ty: Type,
        left: &Operand,
        right: &Operand,
    ) -> Option<Operand> {
        if self.unit.options.floats.algebraic || self.unit.on_device() {
            return self.binary(op, ty, left, right);
        }
        let name = if op == Binary::Add { "fadd" } else { "fsub" };
        Some(self.compute(left.ty, format_args!("{name} {left}, {}", right.name)))
    }

    /// The fast-math flags, each followed by a space.
    pub fn float_flags(&self) -> String {
        let mode = self.unit.options.floats;
        let groups = [
            (!mode.no_contraction, "contract "),
            (mode.algebraic, "reassoc nsz arcp afn "),
            (mode.finite, "nnan ninf "),
        ];
        groups.iter().filter(|(allowed, _)| *allowed).map(|(_, flags)| *flags).collect()
    }

    pub fn binary(&mut self, op: Binary, ty: Type, a: &Operand, b: &Operand) -> Option<Operand> {
        let is_float = ty.is_float();
        let name = match op {
            Binary::Min | Binary::Max => unreachable!("`{op}` goes through `extreme`"),
            Binary::Add if is_float => "fadd",
            Binary::Sub if is_float => "fsub",
            Binary::Mul if is_float => "fmul",
            Binary::Div if is_float => "fdiv",
            Binary::Add if self.unit.options.integers_wrap => "add",
            Binary::Sub if self.unit.options.integers_wrap => "sub",
            Binary::Mul if self.unit.options.integers_wrap => "mul",
            Binary::Add => "add nsw",
            Binary::Sub => "sub nsw",
            Binary::Mul => "mul nsw",
            Binary::Div => "sdiv",
            Binary::Rem => "srem",
            Binary::WrappingAdd => "add",
            Binary::WrappingSub => "sub",
            Binary::WrappingMul => "mul",
            Binary::UnsignedDiv => "udiv",
            Binary::UnsignedRem => "urem",
            Binary::And => "and",
            Binary::Or => "or",
            Binary::Xor => "xor",
            Binary::ShiftLeft => "shl",
            Binary::ShiftRight => "lshr",
            Binary::ShiftRightSigned => "ashr",
        };
        let flags = if is_float { self.float_flags() } else { String::new() };
        Some(self.compute(a.ty, format_args!("{name} {flags}{a}, {}", b.name)))
    }

    /// `minnum` and `maxnum` vectorise as reductions when NaNs may occur, which a compare and
    /// select do not, but they take five instructions to its one unless an operand is constant.
    pub fn extreme(
        &mut self,
        largest: bool,
        op: &OpData,
        left: &Operand,
        right: &Operand,
    ) -> Option<Operand> {
        let (name, ty) = (if largest { "max" } else { "min" }, self.function[op.result()].ty);
        let is_computed = |value: Value| self.function.producer(value).is_some();
        let is_ordinary =
            op.operands().all(is_computed) && !self.accumulations.contains(&op.result());
        match ty {
            Type::Float(Float::F32 | Float::F64) if !is_ordinary || self.unit.on_device() => {
                let flags = self.float_flags() + "nsz ";
                self.intrinsic(&flags, left.ty, &format!("{name}num.{ty}"), &owned(&[left, right]))
            }
            Type::Float(_) => {
                let predicate = if largest { Predicate::Greater } else { Predicate::Less };
                let first = self.compare(predicate, ty, left, right);
                Some(self.compute(left.ty, format_args!("select {first}, {left}, {right}")))
            }
            _ => self.intrinsic("", left.ty, &format!("s{name}.{ty}"), &owned(&[left, right])),
        }
    }

    pub fn unary(&mut self, op: Unary, ty: Type, a: &Operand) -> Option<Operand> {
        let (name, has_poison_flag) = match op {
            Unary::Negate if ty.is_float() => {
                return Some(self.compute(a.ty, format_args!("fneg {}{a}", self.float_flags())));
            }
            Unary::Negate => {
                return Some(self.compute(a.ty, format_args!("sub {} 0, {}", a.ty, a.name)));
            }
            Unary::Keep if !self.unit.options.floats.algebraic => return Some(a.clone()),
            Unary::Keep => ("arithmetic.fence", false),
            Unary::Abs if ty.is_float() => ("fabs", false),
            Unary::Abs => ("abs", true),
            Unary::CountOnes => ("ctpop", false),
            Unary::LeadingZeros => ("ctlz", true),
            Unary::TrailingZeros => ("cttz", true),
        };
        let operands = [a.clone(), Operand::new("i1", false)];
        self.intrinsic(
            "",
            a.ty,
            &format!("{name}.{ty}"),
            &operands[..=usize::from(has_poison_flag)],
        )
    }

    pub fn compare(&mut self, predicate: Predicate, ty: Type, a: &Operand, b: &Operand) -> Operand {
        let (on_integers, on_floats) = match predicate {
            Predicate::Equal => ("eq", "oeq"),
            Predicate::NotEqual => ("ne", "une"),
            Predicate::Less => ("slt", "olt"),
            Predicate::LessOrEqual => ("sle", "ole"),
            Predicate::Greater => ("sgt", "ogt"),
            Predicate::GreaterOrEqual => ("sge", "oge"),
            Predicate::UnsignedLess => ("ult", "olt"),
        };
        let (family, name) =
            if ty.is_float() { ("fcmp", on_floats) } else { ("icmp", on_integers) };
        self.compute("i1", format_args!("{family} {name} {a}, {}", b.name))
    }

    pub fn cast(&mut self, how: &str, value: &Operand, to: &'static str) -> Operand {
        if value.ty == to {
            return value.clone();
        }
        self.compute(to, format_args!("{how} {value} to {to}"))
    }

    pub fn convert(&mut self, value: &Operand, from: Type, to: Type) -> Operand {
        let how = match (from.is_float(), to.is_float(), to.bits() > from.bits()) {
            (false, false, true) => "sext",
            (false, false, false) => "trunc",
            (false, true, _) => "sitofp",
            (true, false, _) => "fptosi",
            (true, true, true) => "fpext",
            (true, true, false) => "fptrunc",
        };
        let result = self.cast(how, value, type_name(to));
        if how == "fptosi" {
            // Real programs convert out-of-range values, and expect only that value to be garbage.
            return self.compute(result.ty, format_args!("freeze {result}"));
        }
        result
    }

    /// Goes by way of the integer of the same size.
    pub fn bitcast(&mut self, value: &Operand, from: Type, to: Type) -> Operand {
        let integer = type_name(Type::integer(from.size()).expect("a scalar's size"));
        let bits = match from {
            Type::Ptr => self.cast("ptrtoint", value, integer),
            Type::Float(Float::F80) => {
                let bits = self.cast("bitcast", value, "i80");
                self.cast("zext", &bits, integer)
            }
            _ => self.cast("bitcast", value, integer),
        };
        match to {
            Type::Ptr => self.cast("inttoptr", &bits, "ptr"),
            Type::Float(Float::F80) => {
                let bits = self.cast("trunc", &bits, "i80");
                self.cast("bitcast", &bits, type_name(to))
            }
            _ => self.cast("bitcast", &bits, type_name(to)),
        }
    }

    pub fn complex(&mut self, ty: Type, parts: [&Operand; 2]) -> Operand {
        self.pair(type_name(ty), parts)
    }

    /// A structure or an array of two.
    pub fn pair(&mut self, ty: &'static str, [first, second]: [&Operand; 2]) -> Operand {
        let half = self.compute(ty, format_args!("insertvalue {ty} poison, {first}, 0"));
        self.compute(ty, format_args!("insertvalue {half}, {second}, 1"))
    }

    pub fn field(&mut self, pair: &Operand, position: usize, ty: &'static str) -> Operand {
        self.compute(ty, format_args!("extractvalue {pair}, {position}"))
    }
}
