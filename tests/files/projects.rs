//! Small projects, each built and checked by a shell script.

use crate::case::{check_headers, is_architecture, limited, succeed};
use crate::tools::{self, Tool};
use crate::{Outcome, emulated};
use ferrotran_abi::target::NATIVE;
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

/// Among a script's needs, all that it takes to build and run programs for the other host.
const EMULATOR: &str = "emulator";

fn words_of<'t>(script: &'t str, header: &str) -> Vec<&'t str> {
    script
        .lines()
        .filter_map(|line| line.strip_prefix(header))
        .flat_map(str::split_whitespace)
        .collect()
}

pub fn is_excused(script: &Path) -> bool {
    let text = std::fs::read_to_string(script).unwrap();
    let is_missing = |tool: &str| {
        if tool == EMULATOR { Tool::Emulator.is_excused() } else { tools::is_excused(tool) }
    };
    let hosts = words_of(&text, "# hosts: ");
    words_of(&text, "# needs: ").into_iter().any(is_missing)
        || hosts.iter().any(|host| is_architecture(host)) && !hosts.contains(&NATIVE.architecture)
}

/// Runs the script in a copy of its folder.
pub fn check(script: &Path) -> Outcome {
    let text = std::fs::read_to_string(script)?;
    check_headers(&text, '#', &["needs", "hosts"])?;
    let folder = tempfile::tempdir()?;
    succeed(limited("cp").arg("-RL").arg(script.with_file_name(".")).arg(folder.path()))?;
    let mut shell = limited("sh");
    shell.arg("-eux").arg(script.file_name().unwrap()).current_dir(&folder).envs(OPEN_MPI);
    shell.env("FC", env!("CARGO_BIN_EXE_ferrotran")).env("XDG_DATA_HOME", folder.path());
    if words_of(&text, "# needs: ").contains(&EMULATOR) {
        emulated::lend_runtime(&mut shell);
    }
    succeed(&mut shell).map(drop)
}
