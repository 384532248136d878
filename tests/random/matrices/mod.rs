//! Programs of loop nests and overlapping sections, on matrices large enough to be vectorised.
//! They print a checksum of their data after each statement.

mod expression;

use expression::{EXTENT, Matrix, Writer};
use std::ops::Range;

pub const STATEMENTS: u64 = 12;

pub fn support() -> String {
    let modules = [false, true].map(|is_real| typed(include_str!("support.f90.in"), is_real));
    modules.concat().replace("@EXTENT@", &EXTENT.to_string())
}

pub fn program(seed: u64) -> String {
    excerpt(seed, 0..STATEMENTS, seed)
}

/// Some statements of a seed's program, as the program of the number `name`.
pub fn excerpt(seed: u64, kept: Range<u64>, name: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut writer = Writer { is_real: rng.bool(), on_device: false, rng };
    let data = "s, a, b, c, d, cells, bags, words, text";
    let statement = |number| format!("{}\ncall report({number}, {data})\n", writer.statement());
    let statements: Vec<String> = (0..kept.end).map(statement).collect();
    typed(include_str!("program.f90.in"), writer.is_real)
        .replace("@SEED@", &name.to_string())
        .replace("@STATEMENTS@", &statements[kept.start as usize..].concat())
}

fn typed(template: &str, is_real: bool) -> String {
    let (kind, number) = if is_real { ("real", "real(8)") } else { ("integer", "integer") };
    template.replace("@KIND@", kind).replace("@NUMBER@", number)
}

impl Writer {
    fn statement(&mut self) -> String {
        self.on_device = false;
        match self.rng.u8(..10) {
            0 | 1 => self.string_statement(),
            2 => self.structure_statement(),
            3 => self.parallel_loop(),
            4 => {
                self.on_device = true;
                format!("!$acc kernels\n{}\n!$acc end kernels", self.numeric_statement())
            }
            _ => self.numeric_statement(),
        }
    }

    fn numeric_statement(&mut self) -> String {
        let shape = self.shape();
        match self.rng.u8(..8) {
            0 => format!("{} = {}", self.section(&shape), self.section(&shape)),
            1 => {
                let [first, second] = [(); 2].map(|()| self.assignment(&shape, 0));
                format!("where ({})\n{first}\nelsewhere\n{second}\nend where", self.mask(&shape))
            }
            2 => {
                let (target, value) = (self.matrix(), self.element_value());
                format!("forall (i=1:n - 2, j=1:n - 2) {} = {value}", self.element(target, true))
            }
            3..=5 => self.nest(),
            _ => self.assignment(&shape, 2),
        }
    }

    fn assignment(&mut self, shape: &[i32], depth: u32) -> String {
        let value = format!("{} + {}", self.array(shape, depth), self.array(shape, depth / 2));
        format!("{} = {}", self.section(shape), self.wrapped(&value))
    }

    /// An element near (i, j) or (j, i); or, unless each must be `distinct`, near (i, i) or (j, 1).
    fn element(&mut self, matrix: Matrix, distinct: bool) -> String {
        let choices =
            [["i", "j"], ["i", "j"], ["i", "j"], ["j", "i"], ["i", "i"], ["j", "1"], ["i", "2"]];
        let indices = self.pick(&choices[..if distinct { 4 } else { choices.len() }]);
        matrix.at([0, 1].map(|axis| {
            format!("{} + ({})", indices[axis], matrix.1[axis] + self.pick(&[0, 0, 0, 0, -1, 1]))
        }))
    }

    fn element_value(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| {
            let matrix = self.matrix();
            self.element(matrix, false)
        });
        self.wrapped(&format!("3 * {a} - {b}"))
    }

    fn nest(&mut self) -> String {
        let [outer, inner] = self.pick(&[["i", "j"], ["j", "i"]]);
        let [outer_range, inner_range] = [(); 2]
            .map(|()| self.pick(&["1, n - 2", "1, n - 2 + z", "n - 2 + z, 1, -1", "2, n - 2, 2"]));
        let (matrix, value) = (self.matrix(), self.element_value());
        let (target, source) = (self.element(matrix, false), self.element(matrix, false));
        let body = match self.rng.u8(..5) {
            0 => format!("s = {}", self.wrapped(&format!("{value} - s"))),
            1 => format!("s = {}\n{target} = s", self.wrapped(&format!("{value} + s"))),
            2 => format!("s = {value}\nif (s > 0) {target} = s"),
            _ => format!("{target} = {}", self.wrapped(&format!("{source} + {value}"))),
        };
        let before = self.pick(&["", "s = 1", "s = 2"]);
        let edge = matrix.at([format!("{outer} + ({})", matrix.1[0]), matrix.1[1].to_string()]);
        let after = if self.rng.bool() { format!("{edge} = s") } else { String::new() };
        format!(
            "do {outer} = {outer_range}\n{before}\ndo {inner} = {inner_range}\n{body}\nend do\n{after}\nend do"
        )
    }

    fn parallel_loop(&mut self) -> String {
        self.on_device = true;
        let directive = self.pick(&[
            "!$omp parallel do",
            "!$omp parallel do simd schedule(dynamic, 3)",
            "!$omp target teams distribute parallel do",
            "!$acc parallel loop",
            "!$acc parallel loop gang vector",
        ]);
        let (collapse, value) = (self.pick(&["", "collapse(2)"]), self.element_value());
        let (operator, update) = self.pick(&[("+", "s + t"), ("max", "max(s, t)")]);
        format!(
            "{directive} {collapse} private(t) reduction({operator}:s)\ndo j = 1, n - 2\n\
             do i = 1, n - 2 + z\nt = {value}\ns = {update}\nfresh(i, j) = t\nend do\nend do\n\
             s = {}\nd = fresh",
            self.wrapped("s")
        )
    }

    fn substring(&mut self) -> String {
        let first = self.rng.i32(1..=24);
        let last = self.rng.i32(first - 1..=24);
        let name = self.pick(&["words(1)", "words(2)", "words(3)", "cells(2, 3)%name"]);
        format!("{name}({}:{})", self.number(first), self.number(last))
    }

    fn string(&mut self, depth: u32) -> String {
        match (self.rng.u8(..7), depth.checked_sub(1)) {
            (0 | 1, Some(depth)) => format!("{}//{}", self.string(depth), self.string(depth)),
            (2 | 3, Some(depth)) => {
                format!("{}({})", self.pick(&["trim", "adjustl", "adjustr"]), self.string(depth))
            }
            (4, _) => self.pick(&["text", "' '", "'ab  c'"]).into(),
            _ => self.substring(),
        }
    }

    fn string_statement(&mut self) -> String {
        let (value, other) = (self.string(2), self.string(1));
        match self.rng.u8(..6) {
            0 => format!("text = {value}"),
            1 => format!("words(3:1:-1)(2:9) = words(:)(5:7)//{value}"),
            2 => format!(
                "s = mod({}({value}, {other}), 53)",
                self.pick(&["index", "scan", "verify"])
            ),
            3 => format!("s = merge(1, 2, {value} {} {other})", self.pick(&["<", "==", ">="])),
            _ => format!("{} = {value}", self.substring()),
        }
    }

    fn structure_statement(&mut self) -> String {
        let [to, from] = [(); 2].map(|()| self.rng.u8(1..=3));
        let shape = self.shape();
        match self.rng.u8(..6) {
            0 => format!("bags({to}) = bags({from})"),
            1 => format!(
                "bags = {}",
                self.pick(&["bags(3:1:-1)", "cshift(bags, 1)", "[bags(2:), bags(2)]"])
            ),
            2 => format!(
                "bags({to})%items = [bags({from})%items(2:), {}]",
                self.section(&shape[..1])
            ),
            3 => format!("bags({to}) = bag(pack({}, {}))", self.section(&shape), self.mask(&shape)),
            4 => "cells(2:, :) = cells(:n - 1, n:1:-1)".into(),
            _ => format!("p => {}", self.pick(&["a(n:1:-1, :)", "b(:, :)", "b(:, n - 1:0:-1)"])),
        }
    }
}
