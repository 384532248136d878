//! Small projects, each built and checked by a shell script.

use crate::case::{check_headers, limited, succeed};
use crate::{Outcome, tools};
use std::path::Path;

/// Open MPI may run as root and on few cores, and keeps to this machine.
const OPEN_MPI: [(&str, &str); 7] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("OMPI_MCA_plm", "isolated"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
];

pub fn is_excused(script: &Path) -> bool {
    let text = std::fs::read_to_string(script).unwrap();
    let needs = text.lines().filter_map(|line| line.strip_prefix("# needs: "));
    needs.flat_map(str::split_whitespace).any(tools::is_excused)
}

/// Runs the script in a copy of its folder.
pub fn check(script: &Path) -> Outcome {
    check_headers(&std::fs::read_to_string(script)?, '#', &["needs"])?;
    let folder = tempfile::tempdir()?;
    succeed(limited("cp").arg("-RL").arg(script.with_file_name(".")).arg(folder.path()))?;
    let mut shell = limited("sh");
    shell.arg("-eux").arg(script.file_name().unwrap()).current_dir(&folder).envs(OPEN_MPI);
    shell.env("FC", env!("CARGO_BIN_EXE_ferrotran")).env("XDG_DATA_HOME", folder.path());
    succeed(&mut shell).map(drop)
}
