//! Whether the cost of compiling follows the size of the source.

use crate::Result;
use crate::limits::compile;

const MOST_SECONDS: f64 = 5.0;
const MOST_MEGABYTES: u64 = 1024;

/// A name, the large size, and the source for a size.
type Case = (&'static str, usize, fn(usize) -> String);

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|n| line(n) + "\n").collect()
}

const CASES: &[Case] = &[
    ("procedures in a file", 2000, |count| {
        each(count, |n| {
            format!(
                "subroutine s{n}(a, m)\nreal a(m)\ndo i = 1, m\na(i) = a(i) * {n} + i\nend do\nend"
            )
        })
    }),
    ("lines in a procedure", 5000, |count| {
        let line = |n: usize| match n % 4 {
            0 => format!("if (a({}) > t) t = t + b({n})", n % 97 + 1),
            1 => format!("a({}) = b({n}) * t + a({})", n % 89 + 1, n % 83 + 1),
            2 => format!("t = max(t, abs(b({n}))) / {n}"),
            _ => format!("call other(a, b({n}), t)"),
        };
        format!("subroutine long(a, b, t)\nreal a(:), b(:)\n{}end\n", each(count, line))
    }),
    ("names in a module, a user for each 20", 5000, |count| {
        let names = each(count, |n| format!("real :: v{n} = {n}"));
        let users = each(count / 20, |n| {
            format!("subroutine u{n}(x)\nuse names\nx = v{n} + v{}\nend", 20 * n)
        });
        format!("module names\n{names}end\n{users}")
    }),
    ("diamonds of modules", 100, |count| {
        let diamond = |n: usize| {
            let side =
                |name| format!("module {name}{n}\nuse join{}\ninteger :: {name}_{n}\nend\n", n - 1);
            format!(
                "{}{}module join{n}\nuse left{n}\nuse right{n}\nend",
                side("left"),
                side("right")
            )
        };
        format!(
            "module join0\nend\n{}use join{count}\nprint *, left_1\nend\n",
            each(count, diamond)
        )
    }),
    ("arms of a SELECT CASE", 5000, |count| {
        let arms = each(count, |n| format!("case ({})\nx = x * {n} + {}", 3 * n, n % 7));
        format!("subroutine pick(i, x)\nselect case (i)\n{arms}end select\nend\n")
    }),
    ("continuation lines", 2500, |count| {
        let terms = each(count, |n| format!("+ a({n}) * {n} &"));
        format!("function total(a)\nreal a(*)\ntotal = 0 &\n{terms}+ 1\nend\n")
    }),
    ("nested types with allocatable components", 40, |count| {
        let types = each(count, |n| {
            format!("type t{n}\ntype(t{}), allocatable :: one, many(:)\nend type", n - 1)
        });
        let copy = format!("subroutine copy(a, b)\ntype(t{count}) :: a, b\na = b\nend");
        format!(
            "module nest\ntype t0\nreal, allocatable :: x(:)\nend type\n{types}contains\n{copy}\nend\n"
        )
    }),
    ("elements of a repeated constant", 10_000_000, |count| {
        format!(
            "integer, parameter :: a({count}) = 7\nreal :: b({count}) = a + 0.5\nread *, i\nprint *, a(i), b(i)\nend\n"
        )
    }),
    ("elements of a constant from an implied DO", 10_000_000, |count| {
        format!(
            "integer :: i\ninteger :: a({count}) = [(mod(i, 1000) * 3, i = 1, {count})]\nread *, i\nprint *, a(i)\nend\n"
        )
    }),
];

pub fn measure(filter: &str) -> Result {
    println!("| case | size | CPU time | memory | at a tenth of the size |\n|---|---|---|---|---|");
    let mut misses = 0;
    for &(name, size, source) in CASES.iter().filter(|case| case.0.contains(filter)) {
        let [small, large] = [size / 10, size].map(|size| {
            let folder = tempfile::tempdir()?;
            std::fs::write(folder.path().join("case.f90"), source(size))?;
            compile(folder.path(), &["-O1", "-c", "case.f90"])
        });
        let (small, large) = (small?, large?);
        println!(
            "| {name} | {size} | {:.2} s | {} MB | {:.2} s, {} MB |",
            large.seconds, large.megabytes, small.seconds, small.megabytes
        );
        if large.status != Some(0)
            || large.seconds > MOST_SECONDS
            || large.megabytes > MOST_MEGABYTES
        {
            eprintln!("missed, with status {:?}: {}", large.status, large.message);
            misses += 1;
        }
    }
    if misses == 0 { Ok(()) } else { Err(format!("{misses} cases miss the target").into()) }
}
