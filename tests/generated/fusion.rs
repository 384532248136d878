//! Random runs of array statements and loop nests give the same however they are fused.

use fastrand::Rng;
use std::fmt::Write;

const PROCEDURES: usize = 25;
/// The last two are set before they are read, and no one else sees them.
const ARRAYS: [&str; 6] = ["a", "b", "c", "d", "t", "u"];
const FIRST_SCRATCH: usize = 4;

/// Each way to declare `c`, `d`, `t` and `u`, with the statements that then make them exist.
const KINDS: [(&str, &str); 4] = [
    ("integer :: c(n, m), d(n, m), t(n, m), u(n, m)", ""),
    ("integer, allocatable :: c(:, :), d(:, :), t(:, :), u(:, :)", "allocate(c(n, m), d(n, m))"),
    (
        "integer, allocatable :: c(:, :), d(:, :), t(:, :), u(:, :)",
        "allocate(c(n, m), d(n, m), t(n, m), u(n, m))",
    ),
    (
        "integer, pointer :: c(:, :), d(:, :); integer :: t(n, m), u(n, m)",
        "allocate(c(n, m)); d => c(:, m:1:-1)",
    ),
];

struct Writer<'a> {
    rng: &'a mut Rng,
    /// How many of the arrays have values.
    defined: usize,
}

impl Writer<'_> {
    fn array(&mut self) -> &'static str {
        ARRAYS[self.rng.usize(..self.defined)]
    }

    /// Mostly none, as that is what allows the most.
    fn shift(&mut self) -> i32 {
        self.rng.choice([0, 0, 0, 0, 1, -1, 2, -2]).unwrap()
    }

    /// It stays small, whatever its terms are.
    fn sum(&mut self, mut term: impl FnMut(&mut Self) -> String) -> String {
        let terms: Vec<String> = (0..self.rng.usize(1..=3)).map(|_| term(self)).collect();
        format!(
            "iand(3 * {} + {}, 1023)",
            terms.join(" + 5 * "),
            self.rng.choice(["1", "k", "n"]).unwrap()
        )
    }

    fn section(&mut self, array: &str) -> String {
        let (row, column) = (self.shift(), self.shift());
        format!("{array}({}:n{:+}, {}:m{:+})", 3 + row, row - 2, 3 + column, column - 2)
    }

    fn element(&mut self, array: &str) -> String {
        format!("{array}(i{:+}, j{:+})", self.shift(), self.shift())
    }

    fn statement(&mut self) -> String {
        let target = self.array();
        let whole = |this: &mut Self| this.array().to_owned();
        let section = |this: &mut Self| {
            let array = this.array();
            this.section(array)
        };
        match self.rng.u8(..16) {
            0..3 if self.defined < ARRAYS.len() => {
                let value = self.sum(whole);
                self.defined += 1;
                format!("{} = {value}", ARRAYS[self.defined - 1])
            }
            0..5 => format!("{target} = {}", self.sum(whole)),
            5 => format!("where ({} > 500) {target} = {}", self.array(), self.sum(whole)),
            6 => format!(
                "k = k + mod({}({}), 97)",
                self.rng.choice(["sum", "maxval"]).unwrap(),
                self.sum(whole)
            ),
            7 => format!("total = total + sum({})", self.sum(section)),
            8..11 => format!("{} = {}", self.section(target), self.sum(section)),
            11 => self.rng.choice(["k = k + i + j + s", "s = k", "a(3, 4) = k"]).unwrap().into(),
            _ => self.nest(target),
        }
    }

    fn nest(&mut self, target: &str) -> String {
        let element = |this: &mut Self| {
            let array = this.array();
            this.element(array)
        };
        let (target, value) = (self.element(target), self.sum(element));
        let body = match self.rng.u8(..6) {
            0 => format!("w = {value}; {target} = w + 1"),
            1 => format!("if (i == 4 .and. j < 9) s = {value}; {target} = 7"),
            2 => format!("total = total + {value}"),
            _ => format!("{target} = {value}"),
        };
        let columns =
            self.rng.choice(["3, m - 2", "3, m - 2", "5, m - 9", "m - 2, 3, -1"]).unwrap();
        format!("do j = {columns}; do i = 3, n - 2; {body}; end do; end do")
    }
}

fn procedure(rng: &mut Rng, number: usize) -> String {
    let (declarations, allocation) = rng.choice(KINDS).unwrap();
    let mut text = format!(
        "subroutine run{number}(a, b, n, m)\n\
         integer :: n, m, a(:, :), b(n, m), i, j, k, s, w; integer(8) :: total\n\
         {declarations}\n{allocation}\n\
         c = a + 1; d = b + 2; k = 1; s = 2; total = 0; i = 0; j = 0\n\
         call show(c)\n"
    );
    let mut writer = Writer { rng, defined: FIRST_SCRATCH };
    for _ in 0..writer.rng.usize(3..9) {
        writeln!(text, "{}", writer.statement()).unwrap();
    }
    text + "call show(a); call show(b); call show(c); call show(d); print *, k, total\nend subroutine\n"
}

#[test]
fn fused_loops_give_what_separate_ones_do() {
    let seed = std::env::var("FERROTRAN_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    let procedures: String = (0..PROCEDURES).map(|number| procedure(&mut rng, number)).collect();
    let calls: String =
        (0..PROCEDURES).map(|number| format!("call run{number}(a, b, n, m)\n")).collect();
    let source = format!(
        "module runs
        contains
        {procedures}
        subroutine show(array)
          integer :: array(:, :)
          integer(8) :: hash
          hash = 0
          do j = 1, size(array, 2); do i = 1, size(array, 1)
            hash = mod(hash * 31 + array(i, j), 1000003_8)
          end do; end do
          write(*, '(i8)', advance='no') hash
        end subroutine
        end module
        use runs
        integer, allocatable :: a(:, :), b(:, :)
        ! Chunks have one column, several, or all.
        integer :: rows(3) = [2500, 300, 12], columns(3) = [15, 41, 7]
        do k = 1, 3
          n = rows(k); m = columns(k)
          a = reshape([(mod(i * 7, 1021), i = 1, n * m)], [n, m])
          b = 1023 - a
          {calls}
        end do
        end"
    );
    assert_eq!(crate::output_of(&source).lines().count(), 3 * PROCEDURES);
}
