//! Random expressions. Every value is a whole number that its type holds exactly, so neither fused
//! multiply-add nor the order of a reduction can change a result.

use fastrand::Rng;

/// The largest size of a stored value, and of an intermediate one.
const STORED: i64 = 99;
const LARGEST: i64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Integer,
    Real,
}

pub struct Array {
    /// With `@` where the subscripts go.
    pub pattern: &'static str,
    pub ty: Type,
    pub bounds: &'static [(i64, i64)],
    pub is_host_only: bool,
}

impl Array {
    pub fn at(&self, subscripts: &[String]) -> String {
        self.pattern.replace('@', &format!("({})", subscripts.join(", ")))
    }
}

const fn array(pattern: &'static str, ty: Type, bounds: &'static [(i64, i64)]) -> Array {
    Array { pattern, ty, bounds, is_host_only: false }
}

/// No shape has an extent above 6, which every dimension here reaches.
pub const ARRAYS: [Array; 11] = [
    array("a@", Type::Integer, &[(1, 12)]),
    array("b@", Type::Integer, &[(-3, 4)]),
    array("c@", Type::Integer, &[(0, 6), (-2, 3)]),
    array("d@", Type::Integer, &[(1, 6), (2, 8)]),
    array("u@", Type::Real, &[(0, 9)]),
    array("v@", Type::Real, &[(1, 6), (1, 6)]),
    array("points@%n", Type::Integer, &[(1, 7)]),
    array("points@%x", Type::Real, &[(1, 7)]),
    Array { is_host_only: true, ..array("p@", Type::Integer, &[(2, 7)]) },
    Array { is_host_only: true, ..array("one%v@", Type::Integer, &[(1, 6)]) },
    Array { is_host_only: true, ..array("two%w@", Type::Integer, &[(1, 6)]) },
];

/// An expression, and a bound on its size.
pub struct Number(pub String, i64);

impl Number {
    /// The same, or its remainder if it could exceed `limit`.
    fn within(self, ty: Type, limit: i64) -> Number {
        let modulus = if ty == Type::Real { "97d0" } else { "97" };
        if self.1 <= limit { self } else { Number(format!("mod({}, {modulus})", self.0), STORED) }
    }
}

pub struct Generator {
    pub rng: Rng,
    pub on_device: bool,
    /// The variables of the enclosing loops, which stay within 1 to 6.
    pub indices: Vec<String>,
    /// What a parallel loop writes, and so may not otherwise read.
    pub withheld: Option<&'static str>,
}

impl Generator {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn any_type(&mut self) -> Type {
        self.pick(&[Type::Integer, Type::Integer, Type::Real])
    }

    pub fn any_shape(&mut self, rank: usize) -> Vec<i64> {
        (0..rank).map(|_| self.rng.i64(1..=6)).collect()
    }

    pub fn any_array(&mut self, ty: Type, least_rank: usize) -> &'static Array {
        let fits = |it: &&Array| {
            (it.ty == ty && it.bounds.len() >= least_rank)
                && !(it.is_host_only && self.on_device)
                && self.withheld != Some(it.pattern)
        };
        let fitting = Vec::from_iter(ARRAYS.iter().filter(fits));
        self.pick(&fitting)
    }

    /// As a constant, or as a value that only the running program knows.
    fn spelled(&mut self, value: i64) -> String {
        if self.rng.u8(..4) > 0 { value.to_string() } else { format!("{value}+nought") }
    }

    pub fn index(&mut self, (lower, upper): (i64, i64)) -> String {
        let (shift, count) = (self.rng.i64(lower..=upper - 5), self.indices.len());
        match self.rng.u8(..8) {
            0 => format!("modulo({}, 6) + ({shift})", self.number(Type::Integer, &[], 1).0),
            1 if count > 0 => format!("{} - {}", shift + 6, self.indices[self.rng.usize(..count)]),
            2..7 if count > 0 => {
                format!("{} + {}", shift - 1, self.indices[self.rng.usize(..count)])
            }
            _ => {
                let value = self.rng.i64(lower..=upper);
                self.spelled(value)
            }
        }
    }

    pub fn triplet(&mut self, (lower, upper): (i64, i64), extent: i64) -> String {
        let step = self.pick(&[1, 1, 1, 2, 3]).min((upper - lower) / (extent - 1).max(1));
        let low = self.rng.i64(lower..=upper - step * (extent - 1));
        let (high, is_reversed) = (low + step * (extent - 1), self.rng.u8(..4) == 0);
        let parts = if is_reversed { [high, low, -step] } else { [low, high, step] };
        parts.map(|part| self.spelled(part)).join(":")
    }

    pub fn section(&mut self, array: &Array, shape: &[i64]) -> String {
        let (mut extents, mut subscripts) = (shape, Vec::new());
        for (axis, &bounds) in array.bounds.iter().enumerate() {
            let must_range = extents.len() == array.bounds.len() - axis;
            subscripts.push(match extents.split_first() {
                Some((&extent, rest)) if must_range || self.rng.bool() => {
                    extents = rest;
                    self.triplet(bounds, extent)
                }
                _ => self.index(bounds),
            });
        }
        array.at(&subscripts)
    }

    /// A value that is small enough to store.
    pub fn stored(&mut self, ty: Type, shape: &[i64]) -> String {
        let depth = self.rng.u32(..4);
        self.number(ty, shape, depth).within(ty, STORED).0
    }

    pub fn condition(&mut self, shape: &[i64], depth: u32) -> String {
        let (ty, deeper) = (self.any_type(), depth.saturating_sub(1));
        match self.rng.u8(..if depth > 0 { 8 } else { 1 }) {
            5 => format!("(.not. {})", self.condition(shape, deeper)),
            6 => {
                let (left, right) = (self.condition(shape, deeper), self.condition(&[], deeper));
                format!("({left} {} {right})", self.pick(&[".and.", ".or.", ".neqv."]))
            }
            7 if shape.is_empty() => {
                let inner = self.any_shape(1);
                format!("{}({})", self.pick(&["any", "all"]), self.condition(&inner, deeper))
            }
            _ => {
                let (left, right) = (self.number(ty, shape, deeper), self.operand(ty, shape, 0));
                format!("({} {} {})", left.0, self.pick(&["<", "<=", ">", ">=", "/="]), right.0)
            }
        }
    }

    /// Of that shape, or scalar.
    fn operand(&mut self, ty: Type, shape: &[i64], depth: u32) -> Number {
        let shape = if self.rng.u8(..3) == 0 { &[] } else { shape };
        self.number(ty, shape, depth)
    }

    pub fn number(&mut self, ty: Type, shape: &[i64], depth: u32) -> Number {
        let number = match self.rng.u8(..10) {
            _ if depth == 0 => self.leaf(ty, shape),
            0..5 => self.elemental(ty, shape, depth - 1),
            5..7 if shape.len() < 2 => self.reduction(ty, shape, depth - 1),
            _ if shape.is_empty() => self.elemental(ty, shape, depth - 1),
            _ => self.rearranged(ty, shape, depth - 1),
        };
        number.within(ty, LARGEST)
    }

    fn leaf(&mut self, ty: Type, shape: &[i64]) -> Number {
        let text = match (ty, self.rng.u8(..if shape.is_empty() { 8 } else { 1 })) {
            (Type::Integer, 3) => format!("({})", self.rng.i32(-9..=9)),
            (Type::Real, 3) => format!("({}d0)", self.rng.i32(-9..=9)),
            (Type::Integer, 4) => self.pick(&["k", "m"]).into(),
            (Type::Real, 4) => "x".into(),
            (Type::Integer, 5) if !self.indices.is_empty() => self.indices[0].clone(),
            (Type::Integer, 6) if !self.on_device => match self.rng.u8(..3) {
                0 => format!("min(len_trim({}), 99)", self.text(1)),
                1 => format!("min(index({}, {}), 99)", self.text(1), self.text(0)),
                _ => format!("merge(1, 0, {} < {})", self.text(1), self.text(1)),
            },
            _ => {
                let array = self.any_array(ty, shape.len());
                self.section(array, shape)
            }
        };
        Number(text, STORED)
    }

    fn elemental(&mut self, ty: Type, shape: &[i64], depth: u32) -> Number {
        let choice = self.rng.u8(..12);
        if choice == 0 {
            let (other, name) = match ty {
                Type::Integer => (Type::Real, "nint(@)"),
                Type::Real => (Type::Integer, "dble(@)"),
            };
            let Number(x, size) = self.number(other, shape, depth);
            return Number(name.replace('@', &x), size);
        }
        let (left, right) = (self.number(ty, shape, depth), self.operand(ty, shape, depth));
        let limit = if choice < 3 { 10_000 } else { LARGEST };
        let (Number(x, a), Number(y, b)) = (left.within(ty, limit), right.within(ty, limit));
        match (choice, ty) {
            (1 | 2, _) => Number(format!("({x} * {y})"), a * b),
            (3, _) => Number(format!("{}({x}, {y})", self.pick(&["min", "max"])), a.max(b)),
            (4, _) => {
                Number(format!("merge({x}, {y}, {})", self.condition(shape, depth)), a.max(b))
            }
            (5, Type::Integer) => Number(format!("({x} / (abs({y}) + 1))"), a),
            (6, Type::Integer) => Number(format!("modulo({x}, abs({y}) + 1)"), b),
            (7, Type::Integer) => {
                Number(format!("{}({x}, {y})", self.pick(&["iand", "ior", "ieor"])), 2 * (a + b))
            }
            (8, Type::Integer) => Number(format!("folded({x}, {y})"), STORED),
            // Rounding hides the last bits, in which libraries differ.
            (5, Type::Real) => {
                Number(format!("anint(49 * {}({x}))", self.pick(&["sin", "cos", "atan"])), STORED)
            }
            _ => Number(format!("({x} {} {y})", self.pick(&["+", "-"])), a + b),
        }
    }

    fn reduction(&mut self, ty: Type, shape: &[i64], depth: u32) -> Number {
        let (mut inner, axis) = (shape.to_vec(), self.rng.usize(..=shape.len()));
        inner.insert(axis, self.rng.i64(1..=6));
        let (Number(x, size), dim) = (self.number(ty, &inner, depth), axis + 1);
        match (self.rng.u8(..6), ty) {
            (0, _) => Number(format!("{}({x}, {dim})", self.pick(&["maxval", "minval"])), size),
            (1, _) => {
                Number(format!("sum({x}, {dim}, {})", self.condition(&inner, depth)), 6 * size)
            }
            (2, Type::Integer) => {
                Number(format!("count({}, {dim})", self.condition(&inner, depth)), 6)
            }
            (3, Type::Integer) => {
                Number(format!("{}({x}, {dim})", self.pick(&["maxloc", "minloc"])), 6)
            }
            (4, _) => {
                let y = self.leaf(ty, &inner[axis..=axis]).0;
                let name = if shape.is_empty() { "dot_product" } else { "matmul" };
                let (left, right) = if axis == 0 { (y, x) } else { (x, y) };
                Number(format!("{name}({left}, {right})"), 6 * STORED * size)
            }
            _ => Number(format!("sum({x}, {dim})"), 6 * size),
        }
    }

    fn rearranged(&mut self, ty: Type, shape: &[i64], depth: u32) -> Number {
        let axis = self.rng.usize(..shape.len());
        let (dim, extent, mut rest) = (axis + 1, shape[axis], shape.to_vec());
        rest.remove(axis);
        let (inner, form) = match (self.rng.u8(..7), shape) {
            (0, _) => (rest, format!("spread(@, {dim}, {extent})")),
            (1 | 2, &[rows, columns]) => (vec![columns, rows], "transpose(@)".into()),
            (3, &[rows, columns]) => {
                (vec![columns, rows], format!("reshape(@, [{rows}, {columns}])"))
            }
            (1, _) => {
                let array = self.any_array(ty, 1);
                let mut subscripts = Vec::from_iter(array.bounds.iter().map(|&it| self.index(it)));
                let vector = self.number(Type::Integer, shape, depth).0;
                subscripts[0] = format!("modulo({vector}, 6) + ({})", array.bounds[0].0);
                return Number(array.at(&subscripts), STORED);
            }
            (2, _) if ty == Type::Integer => (shape.into(), "sums(@)".into()),
            (3, _) if extent > 1 => (vec![extent - 1], format!("[{}, @]", self.leaf(ty, &[]).0)),
            (4, &[_]) => {
                let (mask, padding) = (self.condition(shape, depth), self.leaf(ty, shape).0);
                (shape.into(), format!("pack(@, {mask}, {padding})"))
            }
            _ => {
                let (name, shift) = (self.pick(&["cshift", "eoshift"]), self.rng.i64(-7..=7));
                (shape.into(), format!("{name}(@, {}, dim={dim})", self.spelled(shift)))
            }
        };
        let Number(x, size) = self.number(ty, &inner, depth);
        Number(form.replace('@', &x), size.max(STORED))
    }

    /// It may be empty.
    pub fn substring(&mut self) -> String {
        let name = self.pick(&["s", "t", "words(1)", "words(3)"]);
        let [first, last] = [1..=5, 2..=8].map(|range| self.rng.i64(range));
        format!("{name}({}:{})", self.spelled(first), self.spelled(last))
    }

    pub fn text(&mut self, depth: u32) -> String {
        match self.rng.u8(if depth > 0 { 0..10 } else { 5..10 }) {
            0 | 1 => format!("({} // {})", self.text(depth - 1), self.text(depth - 1)),
            2 | 3 => {
                let name = self.pick(&["trim", "adjustl", "adjustr", "doubled"]);
                format!("{name}({})", self.text(depth - 1))
            }
            4 => format!("repeat({}, modulo(k, 3))", self.text(depth - 1)),
            5 => self.pick(&["''", "'a'", "' b '", "'Fortran'"]).into(),
            6 => self.pick(&["s", "t", "line", "one%tag"]).into(),
            _ => self.substring(),
        }
    }
}
