//! The code that LLVM adds for sanitizers, profilers and hardening.

use crate::Options;
use ferrotran_abi::target::Host;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, Default)]
pub struct Instrumentation {
    pub sanitizes_addresses: bool,
    pub sanitizes_threads: bool,
    /// Each function calls `mcount`, for gprof.
    pub counts_calls: bool,
    /// Each function calls `__cyg_profile_func_enter` and `__cyg_profile_func_exit`.
    pub calls_hooks: bool,
    pub keeps_frame_pointers: bool,
    /// A final call does not become a jump, so that backtraces show its caller.
    pub keeps_callers: bool,
    pub stack_protector: Option<StackProtector>,
    /// A large frame is touched page by page, so that it cannot skip the stack's guard.
    pub probes_stack: bool,
}

/// Which functions get a canary.
#[derive(Clone, Copy, Debug)]
pub enum StackProtector {
    Buffers,
    Strong,
    All,
}

#[derive(Clone, Debug)]
pub struct Coverage {
    /// Where LLVM writes the `.gcno` file.
    pub notes: PathBuf,
    /// Where the program writes the `.gcda` file.
    pub counts: PathBuf,
    /// As GCC spells it, such as `B22*`.
    pub version: [u8; 4],
    /// The counters must be atomic.
    pub is_threaded: bool,
}

impl Coverage {
    pub(crate) fn settings(&self) -> Vec<String> {
        vec![
            format!("-default-gcov-version={}", String::from_utf8_lossy(&self.version)),
            format!("-gcov-atomic-counter={}", self.is_threaded),
        ]
    }
}

impl Instrumentation {
    /// Each follows a space.
    pub(crate) fn function_attributes(&self, level: u8, host: &Host) -> String {
        let counter = format!(r#" "instrument-function-entry-inlined"="{}""#, host.profiler_entry);
        let keeps_frame_pointers = level == 0
            || self.keeps_frame_pointers
            || self.counts_calls
            || self.sanitizes_addresses;
        let attributes = [
            (keeps_frame_pointers, r#" "frame-pointer"="all""#),
            (self.sanitizes_addresses, " sanitize_address"),
            (self.sanitizes_threads, " sanitize_thread"),
            (self.counts_calls, &counter),
            (self.calls_hooks, r#" "instrument-function-entry"="__cyg_profile_func_enter""#),
            (self.calls_hooks, r#" "instrument-function-exit"="__cyg_profile_func_exit""#),
            (self.keeps_callers, r#" "disable-tail-calls"="true""#),
            (self.probes_stack, r#" "probe-stack"="inline-asm""#),
        ];
        let protector = self.stack_protector.map(|protector| match protector {
            StackProtector::Buffers => " ssp",
            StackProtector::Strong => " sspstrong",
            StackProtector::All => " sspreq",
        });
        let wanted = attributes.into_iter().filter(|&(is_wanted, _)| is_wanted);
        wanted.map(|(_, attribute)| attribute).chain(protector).collect()
    }
}

/// Counters go in before the optimiser, so that they follow the source, and sanitizers after it,
/// so that they check only the accesses that remain.
pub(crate) fn pipeline(options: &Options) -> String {
    let before = if options.coverage.is_some() { "insert-gcov-profiling," } else { "" };
    let after = match options.instrumentation {
        Instrumentation { sanitizes_addresses: true, .. } => ",asan",
        Instrumentation { sanitizes_threads: true, .. } => ",tsan-module,function(tsan)",
        _ => "",
    };
    format!("{before}default<O{}>{after}", options.level)
}
