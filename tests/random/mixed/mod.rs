//! Programs of deep expressions, control flow, strings, pointers and structures, on small arrays.

mod expression;

use expression::{Generator, Type};
use fastrand::Rng;

const STATEMENTS: usize = 12;

const OPENING: &str = "\
use support
implicit none
integer, target :: a(12), c(0:6, -2:3)
integer :: b(-3:4), d(6, 2:8), k, m, nought, total, i1, i2, i3, i4, i5
integer, pointer :: p(:)
integer, allocatable :: list(:)
real(8) :: u(0:9), v(6, 6), x
type(point) :: points(7)
type(record) :: one, two
character(8) :: s, t, words(3)
character(:), allocatable :: line
nought = command_argument_count()
state = @STATE@
a = drawn(12); b = drawn(8); c = reshape(drawn(42), shape(c)); d = reshape(drawn(42), shape(d))
u = drawn(10); v = reshape(drawn(36), shape(v)); points%n = drawn(7); points%x = drawn(7)
k = a(1); m = b(1); x = u(1); list = a(:3); p(2:) => a(::2)
one = record(b(:2), 'one', a(:6)); two = record(a(7:), 'two', d(:, 2))
s = 'abc def'; t = '  ghijkl'; words = ['mn op', ' qrs ', 'tuvwx']; line = 'yz'
";

const CLOSING: &str = "\
call show('a', a); call show('b', b); call show('c', [c]); call show('d', [d])
call show('u', nint(u)); call show('v', nint([v])); call show('scalars', [k, m, nint(x)])
call show('points', [points%n, nint(points%x)]); call show('list', [lbound(list), list])
call show('records', [one%v, one%w, two%v, two%w])
print '(*(a, \"|\"))', s, t, words, line, one%tag, two%tag
end subroutine
";

pub fn support() -> String {
    include_str!("support.f90").into()
}

pub fn program(seed: u64) -> String {
    let rng = Rng::with_seed(seed);
    let mut generator = Generator { rng, on_device: false, indices: Vec::new(), withheld: None };
    let body: String = (0..STATEMENTS).map(|_| generator.outer_statement()).collect();
    let opening = OPENING.replace("@STATE@", &(seed % 65_521).to_string());
    format!("subroutine program_{seed}\n{opening}{body}{CLOSING}")
}

impl Generator {
    fn outer_statement(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => self
                .on_a_device(|this| format!("!$acc kernels\n{}!$acc end kernels\n", this.block(2))),
            1 => self.on_a_device(Self::parallel_loop),
            2 | 3 => self.text_statement(),
            4 | 5 => self.storage_statement(),
            _ => self.statement(2),
        }
    }

    fn on_a_device(&mut self, make: impl FnOnce(&mut Self) -> String) -> String {
        self.on_device = true;
        let text = make(self);
        (self.on_device, self.withheld) = (false, None);
        text
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.rng.usize(1..=2)).map(|_| self.statement(depth)).collect()
    }

    fn with_index(&mut self, make: impl FnOnce(&mut Self, &str) -> String) -> String {
        let name = format!("i{}", self.indices.len() + 1);
        self.indices.push(name.clone());
        let text = make(self, &name);
        self.indices.pop();
        text
    }

    fn assignment(&mut self, shape: &[i64]) -> String {
        let ty = self.any_type();
        let array = self.any_array(ty, shape.len());
        format!("{} = {}\n", self.section(array, shape), self.stored(ty, shape))
    }

    fn statement(&mut self, depth: u32) -> String {
        let (rank, ty) = (self.pick(&[1, 1, 2]), self.any_type());
        let shape = self.any_shape(rank);
        match self.rng.u8(..if depth > 0 { 15 } else { 8 }) {
            0..3 if self.indices.is_empty() => self.assignment(&shape),
            0..5 => self.assignment(&[]),
            5 | 6 => self.assignment(&shape),
            7 => {
                let name = if ty == Type::Real { "x" } else { self.pick(&["k", "m"]) };
                format!("{name} = {}\n", self.stored(ty, &[]))
            }
            8 => {
                let [first, second] = [(); 2].map(|()| self.assignment(&shape));
                let mask = self.condition(&shape, 2);
                format!("where ({mask})\n{first}elsewhere\n{second}end where\n")
            }
            9 => self.with_index(|this, index| {
                let array = this.any_array(ty, 1);
                let mut subscripts = Vec::from_iter(array.bounds.iter().map(|it| it.1.to_string()));
                subscripts[0] = format!("{index} + ({})", array.bounds[0].0 - 1);
                let (mask, value) = (this.condition(&[], 1), this.stored(ty, &[]));
                format!("forall ({index} = 1:6, {mask}) {} = {value}\n", array.at(&subscripts))
            }),
            10 => {
                let [first, second] = [(); 2].map(|()| self.block(depth - 1));
                format!("if ({}) then\n{first}else\n{second}end if\n", self.condition(&[], 2))
            }
            11 => {
                let [first, second] = [(); 2].map(|()| self.block(depth - 1));
                let value = self.stored(Type::Integer, &[]);
                format!(
                    "select case ({value})\ncase (:-4, 1)\n{first}case (3:)\n{second}end select\n"
                )
            }
            _ => self.with_index(|this, index| {
                let range =
                    this.pick(&["1, 6", "1, 6 + nought", "6, 1, -1", "2, 6, 2", "1, modulo(m, 7)"]);
                let jump = match this.pick(&["", "", "", "exit", "cycle"]) {
                    "" => String::new(),
                    word => format!("if ({}) {word}\n", this.condition(&[], 1)),
                };
                format!("do {index} = {range}\n{jump}{}end do\n", this.block(depth - 1))
            }),
        }
    }

    /// Each iteration writes an element of its own, and adds to a reduction.
    fn parallel_loop(&mut self) -> String {
        let array = self.any_array(Type::Integer, 1);
        let rank = array.bounds.len();
        (self.withheld, self.indices) =
            (Some(array.pattern), (1..=rank).map(|n| format!("i{n}")).collect());
        let places = self.indices.iter().zip(array.bounds);
        let own = array
            .at(&Vec::from_iter(places.map(|(index, it)| format!("{index} + ({})", it.0 - 1))));
        let loops: String =
            self.indices.iter().map(|index| format!("do {index} = 1, 6\n")).collect();
        let [value, term] = [(); 2].map(|()| self.stored(Type::Integer, &[]));
        let directive = self.pick(&[
            "!$acc parallel loop",
            "!$omp target teams distribute parallel do",
            "!$omp parallel do",
        ]);
        self.indices.clear();
        format!(
            "total = 0\n{directive} collapse({rank}) reduction(+: total)\n{loops}\
             {own} = mod({own} + {value}, 100)\ntotal = total + {term}\n{}k = mod(total, 100)\n",
            "end do\n".repeat(rank)
        )
    }

    fn text_statement(&mut self) -> String {
        match self.rng.u8(..6) {
            0 => format!("line = {}\n", self.text(2)),
            1 => format!("{} = {}\n", self.pick(&["s", "t", "one%tag", "words"]), self.text(2)),
            2 => format!("words(3:1:-1)(2:6) = words(:)(4:7) // {}\n", self.text(1)),
            _ => format!("{} = {}\n", self.substring(), self.text(2)),
        }
    }

    /// Allocation, pointers, structures and argument passing.
    fn storage_statement(&mut self) -> String {
        let shape = self.any_shape(1);
        let array = self.any_array(Type::Integer, 1);
        let (section, value) = (self.section(array, &shape), self.stored(Type::Integer, &shape));
        match self.rng.u8(..10) {
            0 => format!("list = [list(size(list):1:-2), {value}]\n"),
            1 => format!("list = pack({value}, {})\n", self.condition(&shape, 1)),
            2 => format!("p(2:) => a({})\n", self.triplet((1, 12), 6)),
            3 => format!("p(2:) => c({}, {})\n", self.index((0, 6)), self.triplet((-2, 3), 6)),
            4 => {
                self.pick(&["one = two\n", "two = one\n", "two = record(two%w, s, two%v)\n"]).into()
            }
            5 => {
                let [to, from] = [(); 2].map(|()| self.triplet((1, 7), shape[0]));
                format!("points({to}) = points({from})\n")
            }
            6 => format!("call by_shape({section}, k)\n"),
            7 => format!("call by_size({section}, {})\n", shape[0]),
            // gfortran does not see that an associate name overlaps its selector.
            _ => format!(
                "list = {value}\nassociate (q => {section})\nq = mod(q + list, 100)\nend associate\n"
            ),
        }
    }
}
