//! Programs of mathematical functions and sums, whose last bits depend on vector maths, device
//! maths, fused multiply-add and the order of a reduction.

use crate::build;
use fastrand::Rng;

/// The relative difference that is allowed, in units of the kind's EPSILON.
const TOLERANCE: f64 = 32.0;
const STATEMENTS: usize = 4;
const DEPTH: usize = 3;

/// With each `#` between 1 and 2, so is the result, and no error is much magnified.
const FORMS: &[&str] = &[
    "(# + #) / 2",
    "(# * # + # + 2) / 4",
    "2 / #",
    "max(#, #)",
    "sqrt(# * #)",
    "exp(# / 3)",
    "1 + log(#)",
    "1 + log10(# * 5)",
    "1 + sin(#)",
    "1 + cos(# / 2)",
    "1 + tan(# / 3)",
    "1 + asin(# / 3)",
    "1 + acos(# / 3) / 2",
    "1 + atan(#) / 2",
    "1 + atan2(#, #) / 2",
    "1 + sinh(# / 3)",
    "cosh(# / 2)",
    "1 + tanh(#)",
    "1 + erf(#)",
    "1 + erfc(# / 2)",
    "#**(# / 2)",
    "(1 + #**1.5_wp) / 2",
    "#**(1 / 3.0_wp)",
    "1 + #**(-0.5_wp)",
    "(6 + #**3) / 7",
    "1 + hypot(#, #) / 3",
    "1 + abs(cmplx(#, #, wp)) / 3",
    "1 + aimag(exp(cmplx(# / 4, # / 4, wp)))",
    "1 + real(cmplx(#, #, wp) / cmplx(#, 3, wp))",
];

/// `#` stands for an expression of whole arrays, and `@` for one of their elements.
const STATEMENT_FORMS: &[&str] = &[
    "r = #",
    "r(n) = sum(#)",
    "r(n) = dot_product(#, a)",
    "r(n) = norm2(#)",
    "do i = 1, n\n r(i) = @\nend do",
    "!$acc kernels\nr = #\n!$acc end kernels",
    "!$acc parallel loop\ndo i = 1, n\n r(i) = @\nend do",
    "!$acc parallel loop reduction(+:s)\ndo i = 1, n\n s = s + @\nend do",
    "!$omp simd reduction(+:s)\ndo i = 1, n\n s = s + @\nend do",
    "!$omp parallel do reduction(+:s)\ndo i = 1, n\n s = s + @\nend do",
    "!$omp target teams distribute parallel do reduction(+:s)\ndo i = 1, n\n s = s + @\nend do",
];

fn expression(rng: &mut Rng, depth: usize, subscript: &str) -> String {
    if depth == 0 || (depth < DEPTH && rng.usize(..4) == 0) {
        return format!("{}{subscript}", rng.char('a'..='c'));
    }
    let form = FORMS[rng.usize(..FORMS.len())];
    format!("({})", fill(form, '#', || expression(rng, depth - 1, subscript)))
}

fn fill(form: &str, hole: char, mut filling: impl FnMut() -> String) -> String {
    form.chars().map(|it| if it == hole { filling() } else { it.into() }).collect()
}

fn program(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let (kind, extent, step) = ([4, 8][rng.usize(..2)], rng.usize(1..100), rng.usize(1..1000));
    let statement = |_| {
        let form = STATEMENT_FORMS[rng.usize(..STATEMENT_FORMS.len())];
        let on_arrays = fill(form, '#', || expression(rng, DEPTH, ""));
        let text = fill(&on_arrays, '@', || expression(rng, DEPTH, "(i)"));
        format!(
            "r = 1; s = 1\n{text}\nprint '(2es26.17)', (epsilon(s), r(i), i = 1, n), epsilon(s), s\n"
        )
    };
    let statements: String = (0..STATEMENTS).map(statement).collect();
    // The step is known only at run time, so that nothing is folded.
    format!(
        "subroutine program_{seed}\nimplicit none\ninteger, parameter :: wp = {kind}, n = {extent}\n\
         real(wp) :: a(n), b(n), c(n), r(n), s\ninteger :: i\n\
         a = [(1 + mod(i * ({step} + command_argument_count()), 1009) / 1009.0_wp, i = 1, n)]\n\
         b = 3 - a(n:1:-1); c = 1 + mod(a * 8, 1.0_wp)\n{statements}end\n"
    )
}

fn source(seeds: &[u64]) -> String {
    build::chooser("", seeds, program)
}

/// A line has the kind's EPSILON and a value.
fn are_close(expected: &str, got: &str) -> bool {
    let numbers = |line: &str| Vec::from_iter(line.split_whitespace().flat_map(str::parse::<f64>));
    match (&numbers(expected)[..], &numbers(got)[..]) {
        ([epsilon, expected], [_, got]) => (got / expected - 1.0).abs() <= TOLERANCE * epsilon,
        _ => false,
    }
}

fn failures(seeds: &[u64]) -> Vec<(u64, String)> {
    let (plain, optimised, gfortran) = build::all(seeds, &source(seeds));
    let ours = [(&optimised, "host"), (&optimised, "sim")];
    let check = |seed| {
        let expected = plain.run(seed, "host")?;
        let mut others = ours.into_iter().chain(gfortran.iter().map(|it| (it, "host")));
        others.try_for_each(|(it, device)| {
            it.compare(&expected, &it.run(seed, device), device, are_close)
        })
    };
    seeds.iter().filter_map(|&seed| check(seed).err().map(|why| (seed, why))).collect()
}

#[test]
fn builds_and_devices_agree() {
    crate::try_seeds("inexact", source, failures);
}
