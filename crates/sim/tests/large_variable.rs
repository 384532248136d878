//! This is a program of its own, since it reads the peak memory of the process.

use ferrotran_sim::{Memory, Module};

#[test]
fn a_large_variable_takes_no_memory_until_it_is_used() {
    let mut memory = Memory::default();
    let before = memory.available();
    let text =
        ".version 7.3\n.target sm_70\n.address_size 64\n.global .u64 table[134217728] = {1};";
    Module::load(text, &mut memory).unwrap();
    assert_eq!(before - memory.available(), 1 << 30);

    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kilobytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    assert!(kilobytes < 100_000, "{kilobytes} kB");
}
