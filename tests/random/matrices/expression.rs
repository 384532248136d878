//! Sections and array expressions of a given shape.

use fastrand::Rng;

/// The extent of every dimension of every array.
pub const EXTENT: i32 = 14;
/// The matrices, with their lower bounds. `p` points at `a` or `b`, perhaps reversed.
const MATRICES: [(&str, [i32; 2]); 6] = [
    ("a", [1, 1]),
    ("b", [-2, 0]),
    ("c", [0, 3]),
    ("d", [1, 1]),
    ("p", [1, 1]),
    ("cells%v", [1, 1]),
];
/// The matrices that device code uses come first.
const ON_DEVICE: usize = 4;

pub struct Writer {
    pub rng: Rng,
    pub is_real: bool,
    pub on_device: bool,
}

#[derive(Clone, Copy)]
pub struct Matrix(&'static str, pub [i32; 2]);

impl Matrix {
    pub fn at(self, subscripts: [String; 2]) -> String {
        let (name, component) = self.0.split_at(self.0.find('%').unwrap_or(self.0.len()));
        format!("{name}({}){component}", subscripts.join(", "))
    }

    pub fn name(self) -> &'static str {
        self.0
    }
}

impl Writer {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn matrix(&mut self) -> Matrix {
        let count = if self.on_device { ON_DEVICE } else { MATRICES.len() };
        let (name, lower) = self.pick(&MATRICES[..count]);
        Matrix(name, lower)
    }

    /// `z` is zero, which the compiler does not know.
    pub fn number(&mut self, value: i32) -> String {
        format!("{value}{}", self.pick(&["", "", " + z"]))
    }

    pub fn shape(&mut self) -> Vec<i32> {
        (0..self.rng.usize(1..=2))
            .map(|_| self.pick(&[1, 2, 3, 5, 7, 11, EXTENT, EXTENT]))
            .collect()
    }

    fn triplet(&mut self, lower: i32, count: i32) -> String {
        let step = self.pick(&[1, 1, 1, -1, 2, -3]);
        let step = if (count - 1) * i32::abs(step) < EXTENT { step } else { 1 };
        let span = (count - 1) * step;
        let first = lower + self.rng.i32(0..EXTENT - span.abs()) + (-span).max(0);
        format!("{}:{}:{step}", self.number(first), self.number(first + span))
    }

    pub fn section(&mut self, shape: &[i32]) -> String {
        let matrix = self.matrix();
        if shape == [EXTENT; 2] && self.rng.bool() {
            return matrix.name().into();
        }
        let fixed = [0, 1].map(|axis| matrix.1[axis] + self.rng.i32(0..EXTENT));
        let mut subscripts = fixed.map(|it| self.number(it));
        let first_axis = self.rng.usize(0..=2 - shape.len());
        for (axis, &count) in (first_axis..).zip(shape) {
            subscripts[axis] = match self.rng.u8(..8) {
                0 => format!("order(:{count}) + ({})", matrix.1[axis]),
                _ => self.triplet(matrix.1[axis], count),
            };
        }
        matrix.at(subscripts)
    }

    /// Brings a value back within 53 of zero.
    pub fn wrapped(&self, value: &str) -> String {
        if self.is_real { format!("mod(int({value}), 53)") } else { format!("mod({value}, 53)") }
    }

    pub fn mask(&mut self, shape: &[i32]) -> String {
        format!(
            "{} {} {}",
            self.section(shape),
            self.pick(&["<", ">=", "/="]),
            self.array(shape, 0)
        )
    }

    pub fn scalar(&mut self) -> String {
        let shape = self.shape();
        match self.rng.u8(..6) {
            0 => format!("{}({})", self.pick(&["sum", "maxval", "minval"]), self.array(&shape, 0)),
            1 => format!("count({})", self.mask(&shape)),
            2 => format!("merge(1, 2, {}({}))", self.pick(&["any", "all"]), self.mask(&shape)),
            3 => {
                format!("dot_product({}, {})", self.section(&shape[..1]), self.section(&shape[..1]))
            }
            _ => self.section(&[]),
        }
    }

    pub fn array(&mut self, shape: &[i32], depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.section(shape) };
        let (dim, other) = (self.rng.usize(1..=shape.len()), self.pick(&[2, 3, 9, EXTENT]));
        let shift = self.rng.i32(-4..=4);
        // A device has no memory for the temporaries of the last two.
        match (self.rng.u8(..if self.on_device { 9 } else { 12 }), shape) {
            (0, _) => format!("({} + {})", self.array(shape, depth), self.array(shape, depth)),
            (1, _) => format!("({} - {})", self.array(shape, depth), self.scalar()),
            (2, _) => format!("max({}, {})", self.array(shape, depth), self.array(shape, depth)),
            (3, _) => {
                let [a, b] = [(); 2].map(|()| self.array(shape, depth));
                format!("merge({a}, {b}, {})", self.mask(shape))
            }
            (4 | 5, _) => {
                let name = self.pick(&["cshift", "eoshift"]);
                format!("{name}({}, {}, dim={dim})", self.array(shape, depth), self.number(shift))
            }
            (6, &[m, n]) => format!("transpose({})", self.array(&[n, m], depth)),
            (6 | 7, &[m]) if self.rng.bool() => {
                format!("sum({}, 2)", self.array(&[m, other], depth))
            }
            (6 | 7, &[m]) => format!("maxval({}, 1)", self.array(&[other, m], depth)),
            (7, _) => {
                let (source, copies) = (self.section(&[shape[2 - dim]]), shape[dim - 1]);
                format!("spread({source}, {dim}, {copies})")
            }
            (9 | 10, [m, rest @ ..]) => {
                let right = [&[other], rest].concat();
                format!("matmul({}, {})", self.section(&[*m, other]), self.section(&right))
            }
            (11, &[m, n]) => format!("reshape({}, [{m}, {n}])", self.array(&[n, m], depth)),
            (11, &[m]) => format!("[{}, {}]", self.array(&[m - 1], 0), self.section(&[])),
            _ => format!("({} * {})", self.section(shape), self.section(shape)),
        }
    }
}
