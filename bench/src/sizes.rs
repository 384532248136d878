//! Whether cost follows the size of the source.

use crate::Result;
use crate::limits::{Outcome, compile};

/// How many times the CPU time of a source a tenth of the size.
const LARGEST_RATIO: f64 = 15.0;
const RUNS: u32 = 3;
const MOST_MEGABYTES: u64 = 1024;

/// A name, the large size, and the source for a size.
type Case = (&'static str, usize, fn(usize) -> String);

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|n| line(n) + "\n").collect()
}

/// A number from 1 to `most`, which jumps about as `n` goes up.
fn scattered(n: usize, most: usize) -> usize {
    ((n * 2_654_435_761) >> 7) % most + 1
}

/// Forward substitution, written out. `lane` goes before each subscript.
fn substitution(count: usize, lane: &str) -> String {
    each(count, |n| {
        let term = |entry: usize, row: usize| format!("a({lane}{entry}) * x({lane}{row})");
        let first = term(3 * n, scattered(n, n));
        let second = term(3 * n + 1, scattered(n + 9, n));
        format!("x({lane}{n}) = (x({lane}{n}) - {first} - {second}) / a({lane}{})", 3 * n + 2)
    })
}

/// The program units of a chain of modules, each of which passes on all the names of the last.
fn chain(count: usize) -> Vec<String> {
    let modules = (1..=count).map(|n| {
        let names = format!("real :: v{n} = {n}\ninteger, parameter :: p{n} = {n}");
        let procedure = format!("subroutine s{n}(x)\nx = v{n}\nend");
        format!("module m{n}\nuse m{}\n{names}\ncontains\n{procedure}\nend\n", n - 1)
    });
    let main = format!("use m{count}\nprint *, v1\nend\n");
    ["module m0\nend\n".into()].into_iter().chain(modules).chain([main]).collect()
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
    ("arms of a SELECT CASE in a loop", 5000, |count| {
        let arms = each(count, |n| format!("case ({}); k = k + {}", 7 * n, scattered(n, 1000)));
        format!(
            "read *, m\nk = 0\ndo j = 1, m\nselect case (j)\n{arms}end select\nend do\nprint *, k\nend\n"
        )
    }),
    ("ALLOCATEs of module arrays", 1000, |count| {
        let arrays = each(count, |n| format!("real, allocatable :: f{n}(:,:)"));
        let body = each(count, |n| format!("allocate(f{n}(m, k))\nf{n} = 0"));
        format!("module fields\n{arrays}contains\nsubroutine make(m, k)\n{body}end\nend\n")
    }),
    ("ALLOCATEs of components", 1000, |count| {
        let arrays = each(count, |n| format!("real, allocatable :: f{n}(:,:)"));
        let body = each(count, |n| format!("allocate(s%f{n}(m, k))"));
        let make = format!("subroutine make(s, m, k)\ntype(state) s\n{body}end");
        format!("module fields\ntype state\n{arrays}end type\ncontains\n{make}\nend\n")
    }),
    ("ALLOCATEs of local arrays", 1000, |count| {
        let arrays = each(count, |n| format!("real, allocatable :: f{n}(:,:)"));
        let allocations = each(count, |n| format!("allocate(f{n}(m, k))"));
        let calls = each(count, |n| format!("call work(f{n})"));
        format!("subroutine make(m, k)\n{arrays}{allocations}{calls}end\n")
    }),
    ("rate equations", 6000, |count| {
        let species = count / 3;
        let rates = each(count, |n| {
            let [first, second] = [n, n + count].map(|seed| scattered(seed, species));
            format!("r({n}) = k({n}) * v({first}) * v({second})")
        });
        let changes = each(species, |n| {
            let [a, b, c] = [3 * n, 5 * n + 1, 7 * n + 2].map(|seed| scattered(seed, count));
            let [d, e, f] = [3 * n, 3 * n - 1, 3 * n - 2];
            format!("dv({n}) = r({a}) - r({b}) + 2 * r({c}) - r({d}) + r({e}) - r({f})")
        });
        let arrays = format!("real(8) v({species}), k({count}), dv({species}), r({count})");
        format!("subroutine rates(v, k, dv)\n{arrays}\n{rates}{changes}end\n")
    }),
    ("rate constants with EXP and powers", 6000, |count| {
        let constants = each(count, |n| {
            let [energy, power] = [900, 9].map(|most| scattered(n, most));
            format!("k({n}) = {n}.5d-12 * exp(-{energy}.d0 / t) * (t / 300)**{power}.1d0")
        });
        format!("subroutine rates(t, k)\nreal(8) t, k({count})\n{constants}end\n")
    }),
    ("lines of a sparse solve", 5000, |count| {
        format!("subroutine solve(a, x)\nreal(8) a(*), x(*)\n{}end\n", substitution(count, ""))
    }),
    ("lines of a sparse solve in a loop", 5000, |count| {
        let body = substitution(count, "k,");
        format!(
            "subroutine solve(m, a, x)\nreal(8) a(m,*), x(m,*)\ndo k = 1, m\n{body}end do\nend\n"
        )
    }),
    ("modules in a chain that re-export", 1000, |count| chain(count).concat()),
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

/// A program that reads so many numbers, one at a time, from the rest of a string.
fn reader(count: usize) -> String {
    format!(
        "character(:), allocatable :: text\ntext = repeat('1 ', {count})\ndo i = 1, {count}\n\
         read (text(2 * i - 1:), *) k\nif (k /= 1) error stop\nend do\nend\n"
    )
}

/// The least cost of giving the compiler these files, with these arguments before them.
fn cost(sources: &[String], arguments: &[&str]) -> Result<Outcome> {
    let names: Vec<String> = (0..sources.len()).map(|n| format!("case{n}.f90")).collect();
    let command = [arguments, &Vec::from_iter(names.iter().map(String::as_str))].concat();
    let once = || -> Result<Outcome> {
        let folder = tempfile::tempdir()?;
        for (name, source) in names.iter().zip(sources) {
            std::fs::write(folder.path().join(name), source)?;
        }
        compile(folder.path(), &command)
    };
    let mut outcome = once()?;
    for _ in 1..RUNS {
        outcome.seconds = outcome.seconds.min(once()?.seconds);
    }
    Ok(outcome)
}

/// Prints a row of the table, and says whether it meets the aim.
fn compare(
    (name, size): (&str, usize),
    sources: &dyn Fn(usize) -> Vec<String>,
    level: &str,
    arguments: &[&str],
) -> Result<bool> {
    let small = cost(&sources(size / 10), arguments)?;
    let large = cost(&sources(size), arguments)?;
    let ratio = large.seconds / small.seconds;
    println!(
        "| {name} | {size} | `{level}` | {:.2} s, {} MB | {:.2} s, {} MB | {ratio:.1} |",
        large.seconds, large.megabytes, small.seconds, small.megabytes
    );
    let failure = [&small, &large].into_iter().find(|outcome| outcome.status != Some(0));
    if let Some(Outcome { status, message, .. }) = failure {
        eprintln!("failed, with status {status:?}: {message}");
    }
    Ok(failure.is_none() && ratio <= LARGEST_RATIO && large.megabytes <= MOST_MEGABYTES)
}

pub fn measure(filter: &str) -> Result {
    println!("| case | size | level | cost | at a tenth of the size | ratio |");
    println!("|---|---|---|---|---|---|");
    let reading: Case = ("READs from the rest of a string, built and run", 1_000_000, reader);
    let mut misses = 0;
    for level in ["-O1", "-O2"] {
        let compiled = CASES.iter().map(|&case| (case, [level, "-c"]));
        for ((name, size, source), arguments) in compiled.chain([(reading, ["run", level])]) {
            let sources = |size| vec![source(size)];
            if name.contains(filter) && !compare((name, size), &sources, level, &arguments)? {
                misses += 1;
            }
        }
        let name = "modules in a chain, each in its own file";
        if name.contains(filter) && !compare((name, 1000), &chain, level, &[level, "-c"])? {
            misses += 1;
        }
    }
    if misses == 0 { Ok(()) } else { Err(format!("{misses} cases miss the target").into()) }
}
