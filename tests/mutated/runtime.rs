//! Formats, list input and namelist input, through a compiled program.

use crate::fuzz;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

const FORMATS: &str = "\
(i5, 2f8.3, 2(es12.4e2, 1x), l2, a, /, t10, a3)
(1p, 3(g15.7, tl2, tr3), sp, bz, *(g0, :, ', '))
(4habcd, b8.4, o3, z0, en12.3, d10.2, ex0.0, rz, dc, f0.2, \"it\"\"s\", $)
(2(i3.2, 2(f4.1, -2p, e10.3)), //, ss, bn, ru, l1, a0)";

const LISTS: &str = "\
12, 1.5e3 -2.d-1 (1.0, -2) .true. 'it''s'
2*3, 1*, (4.,5.) F \"two words\" / ignored
-7;nan(abc),+Inf , ( 1+2 , 3q0 ),T,bare";

const NAMELISTS: &str = "\
&group n=3, x=1.5, 2*, z=(1,2) flag=T text='a''b' /
&GROUP x(2:1:-1)=2*4. text(2:3)=\"xy\" grid(:,-1)=1,,3 ! comment
$group items(2)%key=5, items%label='a','b' items(1)=1,'c' grid(1,0)=7 $end";

/// `mode` tells `reader.f90` what its inputs are.
fn fuzz_reader(mode: &'static str, corpus: &str) {
    let folder = tempfile::tempdir().unwrap();
    let mut build = Command::new(env!("CARGO_BIN_EXE_ferrotran"));
    build.args(["tests/mutated/reader.f90", "-o"]).arg(folder.path().join("reader"));
    assert!(build.status().unwrap().success());
    let mut running = None;
    fuzz(mode, corpus.lines().map(Vec::from).collect(), move |input| {
        let mut reader = running.take().unwrap_or_else(|| {
            let mut command = Command::new(folder.path().join("reader"));
            command.arg(mode).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
        });
        let bytes: String = input.iter().map(|byte| format!(" {byte}")).collect();
        let request = format!("{}{bytes}\n", input.len());
        reader.stdin.as_mut().unwrap().write_all(request.as_bytes()).unwrap();
        let mut answer = String::new();
        BufReader::new(reader.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        assert_eq!(answer, "done\n", "the reader ended: {:?}", reader.wait());
        running = Some(reader);
    });
}

#[test]
fn formats() {
    fuzz_reader("format", FORMATS);
}

#[test]
fn list_input() {
    fuzz_reader("list", LISTS);
}

#[test]
fn namelist_input() {
    fuzz_reader("namelist", NAMELISTS);
}
