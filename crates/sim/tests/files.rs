//! Runs `instructions.txt` and the files in `kernels/`.
//!
//! A kernel `test` takes the address of 1024 zeroed words. Its comments give `// grid: BLOCKS
//! THREADS`, perhaps `// shared: BYTES` of dynamic shared memory, and either `// words: ...`, the
//! first words afterwards, or `// error: TEXT`.

use ferrotran_sim::{Error, Grid, Memory, Module};
use std::path::Path;

const HEADER: &str = ".version 7.3\n.target sm_70\n.address_size 64\n";

fn run(text: &str, grid: Grid) -> Result<Vec<u32>, Error> {
    let mut memory = Memory::default();
    let module = Module::load(text, &mut memory)?;
    let words = memory.allocate(4096, "words")?;
    memory.bytes(words, 4096)?.fill(0);
    module.launch("test", grid, &words.to_le_bytes(), &mut memory)?;
    Ok(memory.bytes(words, 4096)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

#[test]
fn instructions() {
    let lines = include_str!("instructions.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (code, expected) = line.split_once(" => ").expect("each line has a result");
        let (ty, value) = expected.split_once(' ').expect("each result has a type");
        let text = format!(
            "{HEADER}.entry test(.param .u64 words) {{
                .reg .b64 %words, %d; .reg .pred %t, %f;
                ld.param.u64 %words, [words]; mov.pred %t, 1; mov.pred %f, 0;
                {code};
                st.{ty} [%words], %d; st.{ty} [%words+8], {value};
            }}"
        );
        let words =
            run(&text, Grid::linear(1, 1)).unwrap_or_else(|error| panic!("{line}: {error}"));
        assert_eq!(words[..2], words[2..4], "{line}");
    }
}

#[test]
fn kernels() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels");
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let comment = |key| text.lines().find_map(|line| line.strip_prefix(&format!("// {key}: ")));
        let numbers =
            |list: &str| Vec::from_iter(list.split(' ').map(|n| n.parse::<u32>().unwrap()));
        let grid = numbers(comment("grid").expect("each kernel has a grid"));
        let dynamic_shared_bytes = comment("shared").map_or(0, |bytes| bytes.parse().unwrap());
        let grid = Grid { dynamic_shared_bytes, ..Grid::linear(grid[0], grid[1]) };
        match (run(&text, grid), comment("words"), comment("error")) {
            (Ok(words), Some(expected), _) => {
                let expected = numbers(expected);
                assert_eq!(words[..expected.len()], expected, "{path:?}");
            }
            (Err(error), _, Some(expected)) => assert_eq!(error.to_string(), expected, "{path:?}"),
            (outcome, ..) => panic!("{path:?}: {:?}", outcome.map(|_| "no error")),
        }
    }
}

#[test]
fn faults_name_their_cause() {
    let cases = [
        (
            "ld.global.u32 %r, [%words+4096]",
            "read of 4 bytes at offset 4096 of 'words', which has 4096",
        ),
        ("st.u8 [%words+-1], 0", "write of 1 bytes at offset -1 of 'words'"),
        ("ld.v2.f64 {%r, %r}, [%words+8]", "read that is not aligned to 16 bytes"),
        ("mov.u64 %r, 0x7ffc00001000; st.u32 [%r], 0", "through the host address 0x7ffc00001000"),
        ("mov.u64 %r, 0; red.add.u32 [%r+8], 1", "atomic update of 4 bytes through a null pointer"),
        ("ld.u32 %r, [%r]", "through an uninitialised pointer"),
        (".shared .b32 s[4]; st.shared.u32 [s+16], 0", "in shared memory, which has 16 bytes"),
        (".local .b32 l[2]; ld.local.u32 %r, [l+8]", "beyond the thread's stack"),
        (".local .b32 l; cvta.local.u64 %r, l; ld.global.u32 %r, [%r]", "not in global memory"),
        (".local .b32 l; cvta.local.u64 %r, l; red.add.u32 [%r], 1", "which has no atomics"),
        ("alloca.u64 %r, 1000000", "stack overflow"),
        ("bar.warp.sync 2", "not in its own member mask"),
        ("trap", "'trap' (kernel test, PTX line 6, block 0, thread 0)"),
        (
            "wmma.load.a.sync %r, [%r]",
            "PTX line 6: the simulator does not have the instruction 'wmma",
        ),
        ("add.rna.f32 %r, %r, %r", "does not have the instruction 'add.rna.f32'"),
        ("call missing", "the function 'missing' is not defined"),
        ("add.u32 %r, %q, 1", "'%q' is not defined"),
    ];
    for (code, expected) in cases {
        let text = format!(
            "{HEADER}.entry test(.param .u64 words) {{
                .reg .b64 %words, %r; ld.param.u64 %words, [words];
                {code};
            }}"
        );
        let message = run(&text, Grid::linear(1, 1)).expect_err(code).to_string();
        assert!(message.contains(expected), "{code}: {message}");
    }
}
