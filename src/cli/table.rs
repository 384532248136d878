//! Every option, with what it does.
//!
//! An option that changes what a program means is implemented or refused, and one that asks for
//! checks that we do not make draws a warning. [`super::tuning`] knows those that only tune GCC.

use super::{Goal, Invocation, Language, checking, target};
use crate::auxiliary::Folder;
use Action::{Accept, Ask, Link, Parse, Path, Refuse, Set, Warn};
use ferrotran_abi::io::Convert;
use ferrotran_llvm::StackProtector;
use ferrotran_lower::{Detail, Overflow};
use ferrotran_sema::RealPreset;
use ferrotran_source::{Form, MacroOption};
use std::path::PathBuf;

pub type Parsed<T = ()> = Result<T, String>;

pub enum Action {
    Set(fn(&mut Invocation)),
    Path(fn(&mut Invocation, PathBuf)),
    Parse(fn(&mut Invocation, &str) -> Parsed),
    /// Hand it to the linker, in its place among the files.
    Link,
    /// Print what `cc` answers.
    Ask,
    Accept,
    Warn,
    Refuse,
}

pub struct Flag {
    /// Separated by spaces.
    pub names: &'static str,
    /// What follows the name, if anything does. After a space, it may also be the next word.
    pub value: &'static str,
    pub action: Action,
    /// C files are compiled with it too.
    pub for_c: bool,
    help: &'static str,
}

impl Flag {
    pub fn may_be_separate(&self) -> bool {
        self.value.starts_with(' ')
    }

    const fn for_c(self) -> Flag {
        Flag { for_c: true, ..self }
    }
}

pub const fn flag(
    names: &'static str,
    value: &'static str,
    help: &'static str,
    action: Action,
) -> Flag {
    Flag { names, value, action, for_c: false, help }
}

/// Options that `--help` leaves out.
pub const fn minor(names: &'static str, value: &'static str, action: Action) -> Flag {
    flag(names, value, "", action)
}

#[rustfmt::skip]
pub const FLAGS: &[Flag] = &[
    // What to make.
    flag("--help", "", "print this text", Set(|it| it.goal = Goal::Help)),
    flag("--json", "", "with xref, print JSON", Set(|it| it.json = true)),
    flag("--version", "", "print the version", Set(|it| it.goal = Goal::Version)),
    minor("-dumpversion -dumpfullversion", "", Set(|it| it.goal = Goal::VersionNumber)),
    minor("-dumpmachine -print-search-dirs --print-search-dirs -print-multiarch -print-libgcc-file-name \
           -print-multi-directory -print-multi-os-directory -print-sysroot", "", Ask),
    minor("-print-file-name= --print-file-name= -print-prog-name= --print-prog-name=", "NAME", Ask),
    flag("-o", " FILE", "write the output to FILE", Path(|it, path| it.output = Some(path))),
    flag("-c", "", "compile to objects, without linking", Set(|it| stop_at(it, Goal::Object))),
    flag("-S", "", "compile to assembly", Set(|it| stop_at(it, Goal::Assembly))),
    flag("-E", "", "only preprocess", Set(|it| if it.goal != Goal::Dependencies { it.goal = Goal::Preprocessed })),
    flag("-P", "", "with -E, write no line markers", Set(|it| it.no_line_markers = true)).for_c(),
    minor("-dM", "", Set(|it| it.lists_macros = true)).for_c(),
    flag("-M -MM", "", "only print a rule for make, and write module files", Set(|it| it.goal = Goal::Dependencies)),
    flag("-MD -MMD", "", "also write that rule, to a .d file", Set(|it| it.rule.on_the_side = true)),
    flag("-MF", " FILE", "write the rule to FILE", Path(|it, path| it.rule.file = Some(path))),
    minor("-MT", " TARGET", Path(|it, name| it.rule.targets.push(name.into_os_string().into_encoded_bytes()))).for_c(),
    minor("-MQ", " TARGET", Path(|it, name| it.rule.targets.push(crate::dependencies::quoted(&name)))).for_c(),
    minor("-MP", "", Set(|it| it.rule.empty_rules = true)).for_c(),
    flag("-fsyntax-only", "", "only check, and write module files", Set(|it| it.goal = Goal::Checked)),
    flag("--emit=", "KIND", "print ir, llvm, optimised-llvm, ptx or device-llvm", Parse(emit)),
    flag("-fc-prototypes", "", "also print C declarations of what has BIND(C)", Set(|it| it.prototypes.of_bound = true)),
    minor("-fc-prototypes-external", "", Set(|it| it.prototypes.of_external = true)),
    flag("-save-temps -save-temps=obj", "", "keep the preprocessed text, assembly and object", Set(|it| it.keeps_temporaries = Some(Folder::OfOutput))),
    minor("-save-temps=cwd", "", Set(|it| it.keeps_temporaries = Some(Folder::Current))),
    flag("-shared", "", "link a shared library", Set(|it| (it.shared, it.position_independent) = (true, true))),
    flag("-g", "", "describe lines and variables to debuggers", Set(|it| it.lower.debug = Detail::Everything)).for_c(),
    minor("-g1 -ggdb1 -gline-tables-only", "", Set(|it| it.lower.debug = Detail::Lines)).for_c(),
    minor("-g2 -ggdb2 -g3 -ggdb -ggdb3 -gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5", "", Set(|it| it.lower.debug = Detail::Everything)).for_c(),
    minor("-g0", "", Set(|it| it.lower.debug = Detail::Nothing)).for_c(),

    // Finding and reading source.
    flag("-I", " DIR", "search DIR for modules and included files", Path(include)).for_c(),
    minor("-isystem", " DIR", Path(include)).for_c(),
    flag("-J", " DIR", "write module files to DIR, and search it", Path(|it, path| it.module_folder = Some(path))),
    minor("-module -module-dir", " DIR", Path(|it, path| it.module_folder = Some(path))),
    minor("-fintrinsic-modules-path -fintrinsic-modules-path=", " DIR", Path(include)),
    flag("-cpp", "", "preprocess, whatever the extension", Set(|it| it.preprocess = Some(true))),
    minor("-nocpp -fpreprocessed", "", Set(|it| it.preprocess = Some(false))),
    flag("-D", " NAME[=VALUE]", "define a macro", Parse(|it, text| add_macro(it, MacroOption::Define(text.into())))).for_c(),
    flag("-U", " NAME", "undefine a macro", Parse(|it, name| add_macro(it, MacroOption::Undefine(name.into())))).for_c(),
    minor("-Wp,", "A,B", Parse(preprocessor_options)).for_c(),
    minor("-x", " LANGUAGE", Parse(language)),
    flag("-ffree-form", "", "read free form, whatever the extension", Set(|it| it.form = Some(Form::Free))),
    flag("-ffixed-form", "", "read fixed form, whatever the extension", Set(|it| it.form = Some(Form::Fixed))),
    flag("-ffixed-line-length-", "N", "ignore columns after N (72, or none)", Parse(|it, text| line_length(text).map(|length| it.source.fixed_line_length = length))),
    flag("-ffree-line-length-", "N", "reject code after column N (none, or the limit of -std=)", Parse(free_line_length)),
    flag("-fbackslash", "", "read C escapes in character constants", Set(|it| it.source.backslash = true)),
    minor("-fno-backslash", "", Set(|it| it.source.backslash = false)),
    minor("-fno-pad-source", "", Set(|it| it.source.pads_lines = false)),
    minor("-fpad-source", "", Set(|it| it.source.pads_lines = true)),
    minor("-fpre-include=", "FILE", Path(|it, path| it.source.pre_include = Some(path))),
    minor("-fd-lines-as-code", "", Set(|it| it.source.d_lines_as_code = true)),
    minor("-fd-lines-as-comments", "", Set(|it| it.source.d_lines_as_code = false)),

    // The language.
    flag("-fopenmp", "", "obey OpenMP directives", Set(|it| openmp(it, true))).for_c(),
    minor("-fno-openmp-simd", "", Set(|it| it.source.openmp_simd = false)).for_c(),
    minor("-fno-openmp", "", Set(|it| openmp(it, false))).for_c(),
    flag("-fopenmp-simd", "", "obey only OpenMP's SIMD directives", Set(|it| it.source.openmp_simd = true)).for_c(),
    flag("-fcoarray=lib", "", "run coarrays on many images", Set(|it| it.sema.has_many_images = true)),
    flag("-fopenacc", "", "obey OpenACC directives", Set(|it| (it.source.openacc, it.sema.openacc) = (true, true))),
    flag("-cuda", "", "take CUDA Fortran in every file, and not only in .cuf files", Set(|it| it.source.cuda = true)),
    minor("-fno-openacc", "", Set(|it| (it.source.openacc, it.sema.openacc) = (false, false))),
    flag("-fdo-concurrent=", "WHERE", "run DO CONCURRENT: serial, host or device", Parse(do_concurrent)),
    minor("-fdo-concurrent-to-openmp=", "WHERE", Parse(do_concurrent)),
    flag("-flto", "", "optimise across files when linking", Set(|it| it.optimises_at_link = Some(true))),
    minor("-flto=", "JOBS", Set(|it| it.optimises_at_link = Some(true))),
    minor("-fno-lto", "", Set(|it| it.optimises_at_link = Some(false))),
    flag("-fopt-info-vec", "", "say which loops are vectorised", Set(|it| it.loop_reports.vectorised = true)),
    flag("-fopt-info-vec-missed", "", "say which loops are not, and why", Set(|it| it.loop_reports.missed = true)),
    minor("-fopt-info -fopt-info-optimized -fopt-info-vec-optimized -fopt-info-optimized-vec", "", Set(|it| it.loop_reports.vectorised = true)),
    minor("-fopt-info-missed -fopt-info-missed-vec", "", Set(|it| it.loop_reports.missed = true)),
    minor("-fopt-info-all -fopt-info-vec-all -fopt-info-vec-optimized-missed", "", Set(|it| (it.loop_reports.vectorised, it.loop_reports.missed) = (true, true))),
    flag("-fopt-info-offload", "", "say what becomes of each offloaded loop and variable", Set(|it| it.explains_offload = true)),
    flag("-fcheck=", "KINDS", "check at run time: all, bounds, pointer, do, bits, recursion, offload", Parse(checking::checks)),
    minor("-fbounds-check", "", Set(|it| it.lower.checks.bounds = true)),
    minor("-fno-bounds-check", "", Set(|it| it.lower.checks.bounds = false)),
    flag("-ffpe-trap=", "KINDS", "stop at invalid, zero, overflow, underflow or inexact", Parse(checking::traps)),
    minor("-fbacktrace", "", Set(|it| it.lower.omits_backtraces = false)),
    minor("-fno-backtrace", "", Set(|it| it.lower.omits_backtraces = true)),
    minor("-fopenacc-dim=", "GANGS:WORKERS:LANES", Parse(openacc_sizes)),
    minor("-foffload=", "TARGETS", Parse(offload_targets)),
    flag("-fimplicit-none", "", "require every name to be declared", Set(|it| it.sema.implicit_none = true)),
    minor("-fno-implicit-none", "", Set(|it| it.sema.implicit_none = false)),
    flag("-fdefault-integer-8", "", "make INTEGER and LOGICAL 8 bytes", Set(|it| it.sema.kinds.default_integer_8 = true)),
    flag("-fdefault-real-", "KIND", "make REAL of kind 8, 10 or 16, and DOUBLE PRECISION 16", Parse(|it, word| target::real_kind(it, word, 4).map(|kind| it.sema.kinds.default_real = Some(kind)))),
    flag("-fdefault-double-8", "", "keep DOUBLE PRECISION at 8 bytes", Set(|it| it.sema.kinds.default_double_8 = true)),
    minor("-freal-4-real-", "KIND", Parse(|it, word| target::real_kind(it, word, 4).map(|kind| it.sema.kinds.for_real_4 = Some(kind)))),
    minor("-freal-8-real-", "KIND", Parse(|it, word| target::real_kind(it, word, 8).map(|kind| it.sema.kinds.for_real_8 = Some(kind)))),
    minor("-finteger-4-integer-8", "", Set(|it| it.sema.kinds.widens_integer_4 = true)),
    flag("-fdec-structure", "", "allow STRUCTURE, UNION and RECORD", Set(|it| it.source.dec_structures = true)),
    minor("-fno-dec-structure", "", Set(|it| it.source.dec_structures = false)),
    minor("-fdec-format-defaults", "", Set(|it| it.lower.default_widths = true)),
    minor("-fno-dec-format-defaults", "", Set(|it| it.lower.default_widths = false)),
    minor("-fshort-enums", "", Set(|it| it.sema.short_enums = true)),
    minor("-fno-short-enums", "", Set(|it| it.sema.short_enums = false)),
    minor("-fpack-derived", "", Set(|it| it.sema.packs_derived = true)),
    minor("-fno-pack-derived", "", Set(|it| it.sema.packs_derived = false)),
    minor("-fno-align-commons", "", Set(|it| it.sema.packs_common = true)),
    minor("-falign-commons", "", Set(|it| it.sema.packs_common = false)),
    minor("-fno-underscoring", "", Set(|it| it.sema.underscores.are_omitted = true)),
    minor("-funderscoring", "", Set(|it| it.sema.underscores.are_omitted = false)),
    minor("-fsecond-underscore", "", Set(|it| it.sema.underscores.may_be_doubled = true)),
    minor("-fno-second-underscore", "", Set(|it| it.sema.underscores.may_be_doubled = false)),
    minor("-fmodule-private", "", Set(|it| it.sema.module_private = true)),
    minor("-fno-module-private", "", Set(|it| it.sema.module_private = false)),
    minor("-fall-intrinsics", "", Set(|it| it.sema.all_intrinsics = true)),
    minor("-fno-all-intrinsics", "", Set(|it| it.sema.all_intrinsics = false)),
    minor("-fcoarray=none -fcoarray=single", "", Set(|it| it.sema.has_many_images = false)),
    minor("-fno-realloc-lhs", "", Set(|it| it.lower.never_reallocates = true)),
    minor("-frealloc-lhs", "", Set(|it| it.lower.never_reallocates = false)),
    minor("-fno-sign-zero", "", Set(|it| sign_zero(it, false))),
    minor("-fsign-zero", "", Set(|it| sign_zero(it, true))),
    flag("-fwrapv -fno-strict-overflow", "", "let integer arithmetic wrap around", Set(|it| it.lower.overflow = Overflow::Wraps)).for_c(),
    flag("-ftrapv", "", "stop when integer arithmetic overflows", Set(|it| it.lower.overflow = Overflow::Fails)).for_c(),
    minor("-fno-wrapv -fstrict-overflow", "", Set(|it| cancel_overflow(it, Overflow::Wraps))).for_c(),
    minor("-fno-trapv", "", Set(|it| cancel_overflow(it, Overflow::Fails))).for_c(),
    minor("-fno-inline -fno-inline-functions", "", Set(|it| it.keeps_calls = true)).for_c(),
    minor("-fno-aggressive-loop-optimizations -funconstrained-commons", "", Set(|it| it.subscripts_may_overrun = true)),
    minor("-fmax-stack-var-size=", "BYTES", Parse(|it, text| number(text).map(|bytes| it.sema.largest_on_stack = Some(bytes)))),
    flag("-fno-automatic", "", "save all local variables", Set(|it| it.sema.no_automatic = true)),
    minor("-fautomatic", "", Set(|it| it.sema.no_automatic = false)),
    flag("-frecursive", "", "keep large local arrays on the stack", Set(|it| it.sema.recursive = true)),
    minor("-fno-recursive", "", Set(|it| it.sema.recursive = false)),
    flag("-fallow-argument-mismatch", "", "only warn of mismatched arguments", Set(|it| it.sema.allow_argument_mismatch = true)),
    minor("-fno-allow-argument-mismatch", "", Set(|it| it.sema.allow_argument_mismatch = false)),
    flag("-fno-range-check", "", "let integer constants that overflow wrap around", Set(|it| it.sema.no_range_check = true)),
    minor("-frange-check", "", Set(|it| it.sema.no_range_check = false)),
    flag("-finit-local-zero", "", "start variables at zero, false or NUL", Set(start_at_zero)),
    flag("-finit-real=", "VALUE", "start reals at zero, inf, -inf, nan or snan", Parse(real_preset)),
    flag("-finit-integer=", "N", "start integers at N", Parse(|it, text| number(text.trim_end_matches('.')).map(|value| it.sema.presets.integer = Some(value)))),
    minor("-finit-derived", "", Set(|it| it.sema.presets.reach_components = true)),
    minor("-fno-init-derived", "", Set(|it| it.sema.presets.reach_components = false)),
    minor("-finit-logical=", "VALUE", Parse(|it, word| choose(word, &[("true", true), ("false", false)]).map(|value| it.sema.presets.logical = Some(value)))),
    minor("-finit-character=", "CODE", Parse(|it, text| number(text).map(|code| it.sema.presets.character = Some(code)))),
    flag("-fconvert=", "ORDER", "native, swap, big-endian or little-endian files", Parse(convert)),
    minor("-frecord-marker=", "BYTES", Parse(|it, word| choose(word, &[("4", false), ("8", true)]).map(|wide| it.lower.wide_record_markers = wide))),
    minor("-fmax-subrecord-length=", "BYTES", Parse(subrecord_length)),
    flag("-std=", "STANDARD", "refuse what f95, f2003, f2008, f2018 or f2023 lacks", Parse(standard)),

    // The generated code.
    flag("-O", "LEVEL", "optimise at 0, 1, 2, 3, s, g or fast", Parse(optimise)).for_c(),
    flag("-march=", "CPU", "use the instructions of CPU, or of native", Parse(|it, name| target::processor(it.host, name).map(|name| it.processor = Some(name)))).for_c(),
    flag("-mtune=", "CPU", "schedule for CPU", Parse(target::tune)),
    flag("-mcpu=", "CPU", "on AArch64, both of those", Parse(target::cpu)),
    flag("--target=", "TRIPLE", "compile for x86_64-linux-gnu or aarch64-linux-gnu", Parse(target::check_triple)),
    minor("--target -target", " TRIPLE", Parse(target::check_triple)),
    minor("-m", "FEATURE", Parse(target::feature)).for_c(),
    flag("-ffast-math", "", "reorder arithmetic; assume no NaN or infinity", Set(|it| fast_math(it, true))).for_c(),
    minor("-fno-fast-math", "", Set(|it| fast_math(it, false))).for_c(),
    minor("-funsafe-math-optimizations -fassociative-math", "", Set(|it| it.floats.algebraic = true)),
    minor("-fno-unsafe-math-optimizations -fno-associative-math -fsigned-zeros", "", Set(|it| it.floats.algebraic = false)),
    minor("-ffinite-math-only", "", Set(|it| it.floats.finite = true)),
    minor("-fno-finite-math-only", "", Set(|it| it.floats.finite = false)),
    flag("-ffp-contract=", "WHEN", "fuse multiply and add on the host: fast or off", Parse(contraction)).for_c(),
    flag("-fPIC -fpic", "", "make code fit for a shared library", Set(|it| it.position_independent = true)).for_c(),
    minor("-mcmodel=", "MODEL", Parse(target::code_model)),

    // Instrumentation and hardening.
    flag("--coverage -coverage", "", "count how often each line runs, for gcov", Set(|it| (it.counts_arcs, it.writes_coverage_notes) = (true, true))).for_c(),
    minor("-fprofile-arcs", "", Set(|it| it.counts_arcs = true)).for_c(),
    minor("-fno-profile-arcs", "", Set(|it| it.counts_arcs = false)).for_c(),
    minor("-fno-test-coverage", "", Set(|it| it.writes_coverage_notes = false)).for_c(),
    minor("-ftest-coverage", "", Set(|it| it.writes_coverage_notes = true)).for_c(),
    flag("-fsanitize=", "KINDS", "address, thread, leak or undefined", Parse(|it, list| checking::sanitizers(it, list, true))).for_c(),
    minor("-fno-sanitize=", "KINDS", Parse(|it, list| checking::sanitizers(it, list, false))).for_c(),
    flag("-pg -p", "", "count calls and sample time, for gprof", Set(|it| it.instrumentation.counts_calls = true)).for_c(),
    minor("-finstrument-functions", "", Set(|it| it.instrumentation.calls_hooks = true)).for_c(),
    minor("-fno-instrument-functions", "", Set(|it| it.instrumentation.calls_hooks = false)).for_c(),
    minor("-fno-omit-frame-pointer", "", Set(|it| it.instrumentation.keeps_frame_pointers = true)).for_c(),
    minor("-fomit-frame-pointer", "", Set(|it| it.instrumentation.keeps_frame_pointers = false)).for_c(),
    minor("-fno-optimize-sibling-calls", "", Set(|it| it.instrumentation.keeps_callers = true)).for_c(),
    minor("-fstack-protector", "", Set(|it| it.instrumentation.stack_protector = Some(StackProtector::Buffers))).for_c(),
    minor("-fstack-protector-strong", "", Set(|it| it.instrumentation.stack_protector = Some(StackProtector::Strong))).for_c(),
    minor("-fstack-protector-all", "", Set(|it| it.instrumentation.stack_protector = Some(StackProtector::All))).for_c(),
    minor("-fno-stack-protector", "", Set(|it| it.instrumentation.stack_protector = None)).for_c(),
    minor("-fstack-clash-protection -fstack-check -fstack-check=specific -fstack-check=generic", "", Set(|it| it.instrumentation.probes_stack = true)),

    // Linking.
    flag("-l", " NAME", "link the library NAME", Link),
    flag("-L", " DIR", "search DIR for libraries", Link),
    flag("-Wl,", "A,B", "pass A and B to the linker", Link),
    minor("-Xlinker -z -u -T -B", " WORD", Link),
    minor("--sysroot=", "DIR", Link).for_c(),
    minor("-fuse-ld=", "LINKER", Link),
    minor("-static -static-pie -static-libgcc -shared-libgcc -rdynamic -pthread -pie -no-pie -s \
           -static-libasan -static-libtsan -static-liblsan -static-libubsan -static-libstdc++", "", Link),

    // Messages.
    flag("-w", "", "print no warnings", Set(|it| it.warnings.are_silenced = true)).for_c(),
    flag("-Wall", "", "warn of unused and unset variables, and lost precision", Set(|it| it.warnings.set("all"))),
    flag("-Werror", "", "treat warnings as errors", Set(|it| it.warnings.set("error"))),
    minor("-W", "NAME", Parse(warning)),
    flag("-fmax-errors=", "N", "stop after N errors in a file", Parse(|it, text| number(text).map(|count| it.max_errors = count))),
    flag("-fdiagnostics-format=", "FORM", "text or json", Parse(|it, word| choose(word, &[("text", false), ("json", true), ("json-stderr", true)]).map(|json| it.json_diagnostics = json))),
    minor("-fdiagnostics-color", "=WHEN", Parse(colour)),
    minor("-fno-diagnostics-color", "", Set(|it| it.colour = Some(false))),
    flag("-v", "", "print the commands that are run", Set(|it| it.verbose = true)),
    flag("--print-after=", "PASS", "print the IR after a pass, to standard error", Parse(print_after)),
    flag("--ptx-from=", "SOURCE", "take PTX from ferrotran or from llvm", Parse(ptx_source)),

    // These ask for what we do anyway, or allow what we need not do.
    minor("-fmax-array-constructor= -fmax-identifier-length= -fexcess-precision= -foffload -ffpe-summary= \
           -fblas-matmul-limit= -fsanitize-address-use-after-scope -fsanitize-recover -fno-sanitize-recover \
           -fsanitize-trap -fsanitize-undefined-trap-on-error -fno-profile- -fprofile-abs-path \
           -fprofile-update= --param=", "...", Accept),
    minor("--param", " SETTING", Accept),
    minor("-Wa,", "A,B", Accept).for_c(),
    minor("-fcray-pointer -fdollar-ok -fallow-invalid-boz -fdec-math -fdec-static -fopenmp-allocators \
           -fprotect-parens -fno-protect-parens -fno-f2c -fno-dec \
           -fno-unsigned -fno-cray-pointer -fno-dollar-ok -fno-check-array-temporaries -fno-external-blas \
           -fexternal-blas -fmath-errno -fno-math-errno -ftrapping-math -fno-trapping-math \
           -freciprocal-math -fno-reciprocal-math -fno-signed-zeros -fno-rounding-math -fno-signaling-nans \
           -ffloat-store -fno-float-store -fPIE -fpie -fno-pie -fno-PIE -fno-pic -fno-PIC -fvisibility=default \
           -pedantic -pedantic-errors -pipe -nostdinc -traditional -traditional-cpp \
           -static-libgfortran -static-libquadmath", "", Accept),

    // A valid program runs the same without these.
    minor("-fprofile- -fvisibility= -ftree-parallelize-loops=", "...", Warn),
    minor("-fcheck-array-temporaries -fsignaling-nans -frounding-math", "", Warn),

    minor("-fdec -fcoarray= -MG -fpack-struct -fstack-limit -ftrivial-auto-var-init=", "...", Refuse),
    minor("-ff2c -funsigned -m32 -mx32", "", Refuse),
];

pub fn help() -> String {
    let mut text = String::from(
        "Usage: ferrotran [OPTION]... FILE...\n       \
         ferrotran run [OPTION]... FILE... [-- ARGUMENT...]\n       \
         ferrotran xref defs:NAME|refs:NAME [OPTION]... PATH...\n       \
         ferrotran lsp [OPTION]...\n       \
         ferrotran doctor [--target=TRIPLE]\n\n\
         Compiles Fortran for CPUs and NVIDIA GPUs. The options are gfortran's; the main ones:\n\n",
    );
    text += &describe(FLAGS);
    text += "\nIt also takes nvfortran's, such as:\n\n";
    text += &describe(super::nvfortran::FLAGS);
    text + "\nA compiled program reads FERROTRAN_DEVICE: auto, cuda, host or sim.\n"
}

fn describe(flags: &[Flag]) -> String {
    let line = |flag: &Flag| {
        let name = flag.names.split(' ').next().unwrap_or_default();
        format!("  {:26} {}\n", format!("{name}{}", flag.value), flag.help)
    };
    flags.iter().filter(|flag| !flag.help.is_empty()).map(line).collect()
}

pub fn choose<T: Copy>(word: &str, choices: &[(&str, T)]) -> Parsed<T> {
    choices.iter().find(|(name, _)| *name == word).map(|&(_, choice)| choice).ok_or_else(|| {
        let names = choices.iter().map(|(name, _)| *name).filter(|name| !name.is_empty());
        format!("expected one of {}", names.collect::<Vec<_>>().join(", "))
    })
}

/// A size that is missing, or is `-`, stays the compiler's choice.
fn openacc_sizes(it: &mut Invocation, text: &str) -> Parsed {
    let mut words = text.split(':');
    for size in &mut it.sema.openacc_sizes {
        *size = words.next().filter(|word| !["", "-"].contains(word)).map(number).transpose()?;
    }
    words.next().map_or(Ok(()), |_| Err("expected at most three numbers".into()))
}

/// GCC's other values name its targets, or options for them.
fn offload_targets(it: &mut Invocation, word: &str) -> Parsed {
    if !word.starts_with('-') {
        it.sema.disables_offload = word == "disable";
    }
    Ok(())
}

/// `-c` and `-S` give way to an earlier stop, wherever they stand.
fn stop_at(it: &mut Invocation, goal: Goal) {
    if matches!(it.goal, Goal::Linked | Goal::Object) {
        it.goal = goal;
    }
}

fn emit(it: &mut Invocation, word: &str) -> Parsed {
    let goals = [
        ("ir", Goal::Ir),
        ("llvm", Goal::Llvm),
        ("optimised-llvm", Goal::OptimisedLlvm),
        ("ptx", Goal::Ptx),
        ("device-llvm", Goal::DeviceLlvm),
    ];
    choose(word, &goals).map(|goal| it.goal = goal)
}

fn include(it: &mut Invocation, folder: PathBuf) {
    it.source.include_dirs.push(folder);
}

fn add_macro(it: &mut Invocation, option: MacroOption) -> Parsed {
    it.source.macros.push(option);
    Ok(())
}

fn preprocessor_options(it: &mut Invocation, list: &str) -> Parsed {
    list.split(',').try_for_each(|option| match option.split_at_checked(2) {
        Some(("-D", text)) => add_macro(it, MacroOption::Define(text.into())),
        Some(("-U", name)) => add_macro(it, MacroOption::Undefine(name.into())),
        _ => Err("only -D and -U can be passed to the preprocessor".into()),
    })
}

fn language(it: &mut Invocation, word: &str) -> Parsed {
    let fortran = |form, preprocess| Some(Language::Fortran(Some((form, preprocess))));
    let languages = [
        ("f77", fortran(Form::Fixed, false)),
        ("f77-cpp-input", fortran(Form::Fixed, true)),
        ("f95", fortran(Form::Free, false)),
        ("f95-cpp-input", fortran(Form::Free, true)),
        ("none", None),
    ];
    choose(word, &languages).map(|language| it.language = language)
}

fn line_length(text: &str) -> Parsed<Option<usize>> {
    match (text, text.parse()) {
        ("none" | "0", _) => Ok(None),
        (_, Ok(length @ 7..)) => Ok(Some(length)),
        _ => Err("expected a length of 7 or more, or none".into()),
    }
}

fn free_line_length(it: &mut Invocation, text: &str) -> Parsed {
    it.source.free_line_length = line_length(text)?;
    it.states_line_length = true;
    Ok(())
}

/// To what `-std=` allows, unless another option has a say.
fn limit_lines(it: &mut Invocation) {
    if !it.states_line_length {
        let chosen = it.sema.standard.filter(|_| !it.warnings.excuses("line-truncation"));
        it.source.free_line_length =
            chosen.map(|chosen| if chosen.0 < 2023 { 132 } else { 10_000 });
    }
}

pub fn openmp(it: &mut Invocation, on: bool) {
    (it.source.openmp, it.sema.openmp, it.lower.openmp) = (on, on, on);
}

fn sign_zero(it: &mut Invocation, on: bool) {
    (it.sema.zero_has_no_sign, it.lower.zero_has_no_sign) = (!on, !on);
}

fn cancel_overflow(it: &mut Invocation, cancelled: Overflow) {
    if it.lower.overflow == cancelled {
        it.lower.overflow = Overflow::default();
    }
}

fn subrecord_length(it: &mut Invocation, text: &str) -> Parsed {
    use ferrotran_abi::io::LONGEST_SUBRECORD;
    match number(text)? {
        length @ 1..=LONGEST_SUBRECORD => it.lower.longest_subrecord = Some(length),
        _ => return Err(format!("expected a length from 1 to {LONGEST_SUBRECORD}")),
    }
    Ok(())
}

pub fn number<T: std::str::FromStr>(text: &str) -> Parsed<T> {
    text.parse().map_err(|_| "expected a whole number in range".into())
}

/// The options for single types go before it, wherever they stand.
fn start_at_zero(it: &mut Invocation) {
    let presets = &mut it.sema.presets;
    presets.integer.get_or_insert(0);
    presets.real.get_or_insert(RealPreset::Zero);
    presets.logical.get_or_insert(false);
    presets.character.get_or_insert(0);
}

fn real_preset(it: &mut Invocation, word: &str) -> Parsed {
    let values = [
        ("zero", RealPreset::Zero),
        ("inf", RealPreset::Infinity),
        ("-inf", RealPreset::MinusInfinity),
        ("nan", RealPreset::QuietNan),
        ("snan", RealPreset::SignallingNan),
    ];
    choose(&word.to_ascii_lowercase(), &values).map(|value| it.sema.presets.real = Some(value))
}

fn convert(it: &mut Invocation, word: &str) -> Parsed {
    let orders = [
        ("native", Convert::Native),
        ("swap", Convert::Swap),
        ("big-endian", Convert::BigEndian),
        ("little-endian", Convert::LittleEndian),
    ];
    choose(word, &orders).map(|order| it.lower.convert = order)
}

fn standard(it: &mut Invocation, word: &str) -> Parsed {
    let years = [
        ("f95", Some(1995)),
        ("f2003", Some(2003)),
        ("f2008", Some(2008)),
        ("f2008ts", Some(2018)),
        ("f2018", Some(2018)),
        ("f2023", Some(2023)),
        ("gnu", None),
        ("legacy", None),
    ];
    it.sema.standard = choose(word, &years)?.map(ferrotran_sema::Standard);
    limit_lines(it);
    let is_legacy = word == "legacy";
    it.sema.allow_argument_mismatch |= is_legacy;
    it.lower.legacy = is_legacy;
    it.lower.fits_assigned_strings = word == "f2023";
    Ok(())
}

fn warning(it: &mut Invocation, word: &str) -> Parsed {
    it.warnings.set(word);
    limit_lines(it);
    Ok(())
}

fn optimise(it: &mut Invocation, word: &str) -> Parsed {
    it.passes.level = match word.parse::<u8>() {
        Ok(level) => level.min(3),
        Err(_) => choose(word, &[("", 1), ("g", 1), ("s", 2), ("z", 2), ("fast", 3)])
            .map_err(|_| "expected a number, or s, z, g or fast")?,
    };
    if word == "fast" {
        fast_math(it, true);
    }
    Ok(())
}

fn fast_math(it: &mut Invocation, on: bool) {
    (it.floats.algebraic, it.floats.finite) = (on, on);
}

fn contraction(it: &mut Invocation, word: &str) -> Parsed {
    // `on` allows fusing only within one expression, and not fusing keeps to that.
    let settings = [("fast", false), ("on", true), ("off", true)];
    choose(word, &settings).map(|off| it.floats.no_contraction = off)
}

fn do_concurrent(it: &mut Invocation, word: &str) -> Parsed {
    use ferrotran_sema::Concurrency::{Device, Host, Serial};
    let places = [("serial", Serial), ("none", Serial), ("host", Host), ("device", Device)];
    choose(word, &places).map(|place| it.sema.do_concurrent = place)
}

fn colour(it: &mut Invocation, word: &str) -> Parsed {
    let settings =
        [("", Some(true)), ("=always", Some(true)), ("=never", Some(false)), ("=auto", None)];
    choose(word, &settings).map(|colour| it.colour = colour)
}

fn print_after(it: &mut Invocation, word: &str) -> Parsed {
    let names = ferrotran_passes::pass_names();
    let passes: Vec<_> = names.map(|name| (name, name)).collect();
    choose(word, &passes).map(|name| it.passes.print_after = Some(name.into()))
}

fn ptx_source(it: &mut Invocation, word: &str) -> Parsed {
    choose(word, &[("ferrotran", false), ("llvm", true)]).map(|llvm| it.ptx_from_llvm = llvm)
}
