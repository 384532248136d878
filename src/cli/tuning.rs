//! The options that only tune GCC's code, its debug output or its reports.
//!
//! Every release of GCC adds some, so they are known by family: by a word of the name that only
//! such options have. The table of options is asked first, and so holds the exceptions.

/// First words that say nothing by themselves further on in a name.
const FIRST_WORDS: &str = "align analyzer auto branch caller checking code combine compare \
    conserve cse cx debug defer delete diagnostics dump early eliminate emit ext finite fold force \
    forward function data guess harden hardcfr if isolate jump keep late limit live mem merge message \
    min move opt partial predictive ree regmove rename reorder report rerun section selective show \
    shrink split ssa stack stdarg store strength strict thread time tls toplevel tracer tree unit var \
    variable vect verbose vpt web whole zero";

/// The passes, analyses and outputs of GCC, which mark an option wherever they stand in its name.
const ANY_WORDS: &str = "aliasing alias callgraph constants cprop crossjumping dce devirtualize dse \
    dwarf2 elimination exceptions frontend gcse graphite hoist hoisting ident inline inlining ipa ira \
    ivopts lifetime loop loops lra lto modulo noalias optimization optimizations optimize peephole \
    peephole2 plt prefetch sched sched2 schedule scheduling trampoline trampolines unroll unwind";

/// Those that belong to no family. Each may go on, as with `=VALUE`.
const BEGINNINGS: &str = "allow-store-data-races avoid-store-forwarding bit-tests builtin \
    canon-prefix-map cf-protection common dep-fusion file-prefix-map macro-prefix-map gnu-unique \
    random-seed record-gcc-switches repack-arrays semantic-interposition simd-cost-model \
    delayed-branch fp-int-builtin large-source-files speculatively unreachable-traps \
    openmp-target-simd-clone tail-call-workaround use-linker-plugin working-directory";

/// After `-g`, where other compilers have options with a meaning, such as `-gpu=`.
const DEBUG_BEGINNINGS: &str = "as- btf codeview column ctf describe dwarf gdb gnu- in prune pubnames \
    record split stabs statement strict toggle variable z";

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split('=').next().unwrap_or_default().split('-')
}

pub fn tunes(option: &str) -> bool {
    if let Some(name) = option.strip_prefix("-gno-").or(option.strip_prefix("-g")) {
        return DEBUG_BEGINNINGS.split_whitespace().any(|start| name.starts_with(start));
    }
    let Some(name) = option.strip_prefix("-fno-").or(option.strip_prefix("-f")) else {
        return false;
    };
    words(name).next().is_some_and(|first| is_among(first, FIRST_WORDS))
        || words(name).any(|word| is_among(word, ANY_WORDS))
        || BEGINNINGS.split_whitespace().any(|start| name.starts_with(start))
}
