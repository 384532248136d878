//! Whether what is past a limit is refused quickly and clearly.

use crate::{Result, ferrotran};
use std::path::Path;
use std::process::Command;

/// 4 GB of address space, and 90 CPU seconds. The shell measures the time, as it counts thousandths.
const CAPPED: &str = r#"ulimit -v 4194304; ulimit -t 90; LC_ALL=C; TIMEFORMAT='%3U %3S'
    { time /usr/bin/time -qao cost -f %M "$@" 2>&3; } 3>&2 2>>cost"#;

pub struct Outcome {
    pub status: Option<i32>,
    pub seconds: f64,
    pub megabytes: u64,
    /// The first error.
    pub message: String,
}

pub fn compile(folder: &Path, arguments: &[&str]) -> Result<Outcome> {
    let mut command = Command::new("bash");
    let output = command
        .args(["-c", CAPPED, "bash", &ferrotran()?])
        .args(arguments)
        .current_dir(folder)
        .output()?;
    let cost = std::fs::read_to_string(folder.join("cost"))?;
    let [kilobytes, user, system] = cost.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(format!("`time` wrote `{cost}`").into());
    };
    let errors = String::from_utf8_lossy(&output.stderr);
    Ok(Outcome {
        status: output.status.code(),
        seconds: user.parse::<f64>()? + system.parse::<f64>()?,
        megabytes: kilobytes.parse::<u64>()? / 1024,
        message: errors.lines().find(|line| line.contains("error")).unwrap_or_default().into(),
    })
}

fn whole_module() -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("m.f90"), "module m\nreal :: x(10), y\nend\n")?;
    compile(folder.path(), &["-c", "m.f90"])?;
    Ok(std::fs::read(folder.path().join("m.mod"))?)
}

/// A name, the source unless that is to be a folder, and the contents of `m.mod`.
type Case<'a> = (&'a str, Option<Vec<u8>>, &'a [u8]);

pub fn check() -> Result {
    let program = |body: &str| format!("{body}\nend\n").into_bytes();
    let nested =
        |open: &str, inside, close: &str, depth| open.repeat(depth) + inside + &close.repeat(depth);
    let module = whole_module()?;
    let cases: [Case; 15] = [
        (
            "100,000 nested parentheses",
            Some(program(&format!("x = {}", nested("(", "1", ")", 100_000)))),
            b"",
        ),
        (
            "20,000 nested blocks",
            Some(program(&nested("block\n", "x = 1\n", "end block\n", 20_000))),
            b"",
        ),
        ("a recursive INCLUDE", Some(program("include 'case.F90'\ninclude 'case.F90'")), b""),
        (
            "a recursive #include",
            Some(program("#include \"case.F90\"\n#include \"case.F90\"")),
            b"",
        ),
        ("a recursive macro", Some(program("#define F(x) F(x) + F(x)\ny = F(1)")), b""),
        ("a module that uses itself", Some(program("module itself\nuse itself")), b""),
        (
            "a constant of 10**12 elements",
            Some(program(
                "integer(8) :: i\ninteger(8), parameter :: a(*) = [(i, i = 1, 10_8**12)]",
            )),
            b"",
        ),
        (
            "a repeated constant of 10**12 elements, indexed at run time",
            Some(program("integer, parameter :: a(10_8**12) = 7\nread *, i\nprint *, a(i)")),
            b"",
        ),
        ("overflow in a constant", Some(program("integer, parameter :: n = huge(1) + 1")), b""),
        ("division by zero in a constant", Some(program("integer, parameter :: n = 1 / 0")), b""),
        ("a truncated module file", Some(program("use m")), &module[..module.len() / 2]),
        ("a foreign module file", Some(program("use m")), b"!mod$ v1 sum:0\nmodule m\nend\n"),
        ("a binary file", Some(std::fs::read("/bin/sh")?), b""),
        ("a directory", None, b""),
        ("an empty program", Some(Vec::new()), b""),
    ];
    println!("| case | CPU time | memory | message |\n|---|---|---|---|");
    let mut misses = 0;
    for (name, source, module) in cases {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("case.F90");
        source
            .map_or_else(|| std::fs::create_dir(&path), |source| std::fs::write(&path, source))?;
        std::fs::write(folder.path().join("m.mod"), module)?;
        let Outcome { status, seconds, megabytes, message } =
            compile(folder.path(), &["case.F90"])?;
        println!("| {name} | {seconds:.2} s | {megabytes} MB | {message} |");
        if status != Some(1)
            || !message.contains("error: ")
            || message.starts_with("collect2")
            || folder.path().join("a.out").exists()
        {
            eprintln!("not refused clearly; the status is {status:?}");
            misses += 1;
        }
    }
    if misses == 0 {
        Ok(())
    } else {
        Err(format!("{misses} cases are not refused as they should be").into())
    }
}
