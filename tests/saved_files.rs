//! Source files as people save them, preprocessing alone, and output that must not be lost.

use std::path::Path;
use std::process::{Command, Output};

const FREE: &str = "program p\n  ! comment\n  print '(a)', 'one &\n    &two'\nend\n";
const FIXED: &str =
    "C     COMMENT\n      PRINT 10, 'one ',\n     1 'two'\n   10 FORMAT (2A)\n      END\n";

fn ferrotran(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ferrotran"));
    command.current_dir(folder).env("SOURCE_DATE_EPOCH", "86400").args(arguments).output().unwrap()
}

fn run(name: &str, bytes: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    ferrotran(folder.path(), &["run", name])
}

fn assert_reads_cleanly(name: &str, bytes: &[u8]) {
    let Output { stdout, stderr, .. } = run(name, bytes);
    let printed = [stdout, stderr].concat();
    assert!(
        printed == b"one two\n",
        "{name}: {}\n{}",
        bytes.escape_ascii(),
        printed.escape_ascii()
    );
}

#[test]
fn endings_marks_and_encodings_change_nothing() {
    for (extension, text) in [("f90", FREE), ("F90", FREE), ("f", FIXED), ("FOR", FIXED)] {
        let (before, after) = text.split_at(text.to_lowercase().find("comment").unwrap());
        let variants = [
            text.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            text.trim_end().into(),
            format!("{text}\x1a").into_bytes(),
            format!("\x0c{text}\x0c\n").into_bytes(),
            [before.as_bytes(), b"caf\xe9 \xc3\xa9 it's ", after.as_bytes()].concat(),
        ];
        variants.iter().for_each(|bytes| assert_reads_cleanly(&format!("é a.{extension}"), bytes));
    }
}

#[test]
fn tabs_card_numbers_and_long_lines_change_nothing() {
    let tabbed =
        FIXED.replace("\n      ", "\n\t").replace("     1", "\t1").replace("   10 F", "10\tF");
    let cards = FIXED.lines().zip(1..).map(|(line, number)| format!("{line:72}CARD{number:04}\n"));
    assert_reads_cleanly("tabs.f", tabbed.as_bytes());
    assert_reads_cleanly("cards.ftn", cards.collect::<String>().as_bytes());
    assert_reads_cleanly(
        "long.f95",
        FREE.replace("  print", &format!("\t{:9000}print", "")).as_bytes(),
    );
}

#[test]
fn an_unreadable_file_is_refused_with_the_cause() {
    let marked = format!("\u{feff}{FREE}");
    let cases = [
        (marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16"),
        (marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(), "UTF-32"),
        (FREE.replace('\n', "\r").into_bytes(), "carriage returns"),
    ];
    for (bytes, cause) in cases {
        let output = run("a.f90", &bytes);
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

#[test]
fn preprocessed_text_compiles_with_its_original_lines() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#define N 2\nprint *, N, __DATE__\n#if N > 1\ncall = = N\n#endif\nend\n";
    std::fs::write(folder.path().join("a.F90"), source).unwrap();
    let plain = ferrotran(folder.path(), &["-E", "-P", "a.F90"]).stdout;
    assert_eq!(plain, b"print *, 2, \"Jan  2 1970\"\n\ncall = = 2\n\nend\n");
    assert!(ferrotran(folder.path(), &["-E", "a.F90", "-o", "b.f90"]).status.success());
    let errors = ferrotran(folder.path(), &["b.f90"]).stderr;
    assert!(String::from_utf8_lossy(&errors).contains("a.F90:4"), "{}", errors.escape_ascii());
}

#[test]
fn buffered_output_reaches_its_file_however_the_program_ends() {
    let folder = tempfile::tempdir().unwrap();
    for ending in ["stop", "error stop 3", "read(11, *) i", "call abort", "call exit(4)"] {
        let source = format!("write(10, '(a)', advance='no') '{ending}'\n{ending}\nend\n");
        std::fs::write(folder.path().join("a.f90"), source).unwrap();
        ferrotran(folder.path(), &["run", "a.f90"]);
        let written = std::fs::read_to_string(folder.path().join("fort.10")).unwrap();
        assert_eq!(written, format!("{ending}\n"));
    }
}
