//! The options of NVIDIA's compiler, under the same rules as those of [`super::table`].

use super::table::Action::{Accept, Parse, Refuse, Set, Warn};
use super::table::{Flag, Parsed, choose, flag, minor, number, openmp};
use super::target;
use super::{Input, Invocation, checking};
use ferrotran_abi::io::Convert;
use ferrotran_lower::Detail;
use ferrotran_sema::Concurrency;
use ferrotran_source::Form;

/// What cannot be settled until all options are read.
#[derive(Debug, Default)]
pub struct Request {
    /// Where each model was asked to run, if one of NVIDIA's options turned it on.
    openacc: Option<Targets>,
    openmp: Option<Targets>,
    do_concurrent: Option<Targets>,
    /// `-target=`, for the models that name none.
    default_targets: Targets,
    names_memory_model: bool,
    names_nvtx: bool,
    is_fast: bool,
    widens_conversions: bool,
    keeps_to_ieee: bool,
    pub keeps_ptx: bool,
    pub shows_assembler_report: bool,
    pub max_registers: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Targets {
    gpu: bool,
    host: bool,
}

#[rustfmt::skip]
pub const FLAGS: &[Flag] = &[
    // Parallel models.
    flag("-acc=", "WHERE", "obey OpenACC directives: on gpu, multicore or host", Parse(acc)),
    minor("-acc", "", Parse(acc)),
    minor("-noacc", "", Set(|it| (it.nvfortran.openacc, it.source.openacc, it.sema.openacc) = (None, false, false))),
    flag("-mp=", "WHERE", "obey OpenMP directives, with TARGET on gpu or multicore", Parse(mp)),
    minor("-mp", "", Parse(mp)),
    minor("-nomp", "", Set(|it| { it.nvfortran.openmp = None; openmp(it, false) })),
    flag("-stdpar=", "WHERE", "run DO CONCURRENT on gpu or multicore", Parse(stdpar)),
    minor("-stdpar", "", Parse(stdpar)),
    minor("-nostdpar", "", Set(|it| (it.nvfortran.do_concurrent, it.sema.do_concurrent) = (None, Concurrency::Serial))),
    minor("-target=", "WHERE", Parse(|it, list| targets(it, "-target", list, &[], &[]).map(|found| it.nvfortran.default_targets = found))),
    minor("-ta=", "TARGET", Parse(old_accelerator)),
    flag("-gpu=", "ccNN,...", "also embed machine code for these GPUs, made by ptxas", Parse(gpu)),
    flag("-gpu=", "managed|unified", "let devices share what is allocated, or all memory", Parse(gpu)),
    minor("-Mcuda=", "LIST", Parse(|it, list| { it.source.cuda = true; gpu(it, list) })),
    minor("-Mcuda", "", Set(|it| it.source.cuda = true)),
    flag("-cudalib=", "NAMES", "use cublas, cufft, curand or nvtx", Parse(libraries)),
    minor("-Mcudalib=", "NAMES", Parse(libraries)),
    minor("-cudalib -Mcudalib -lnvhpcwrapnvtx", "", Accept),

    // Reading source, and the language.
    minor("-Mpreprocess", "", Set(|it| it.preprocess = Some(true))),
    minor("-Mfree -Mfreeform -Mnofixed", "", Set(|it| it.form = Some(Form::Free))),
    minor("-Mfixed -Mnofree -Mnofreeform", "", Set(|it| it.form = Some(Form::Fixed))),
    minor("-Mextend", "", Set(|it| it.source.fixed_line_length = Some(132))),
    minor("-Mdlines", "", Set(|it| it.source.d_lines_as_code = true)),
    minor("-Mnodlines", "", Set(|it| it.source.d_lines_as_code = false)),
    // These two are the other way round from gfortran's.
    minor("-Mbackslash", "", Set(|it| it.source.backslash = false)),
    minor("-Mnobackslash", "", Set(|it| it.source.backslash = true)),
    minor("-r8 -Mr8", "", Set(|it| (it.sema.kinds.default_real, it.sema.kinds.default_double_8) = (Some(8), true))),
    minor("-r4 -Mnor8", "", Set(|it| it.sema.kinds.default_real = None)),
    minor("-Mr8intrinsics", "", Set(|it| it.nvfortran.widens_conversions = true)),
    minor("-i8", "", Set(|it| it.sema.kinds.default_integer_8 = true)),
    minor("-i4", "", Set(|it| it.sema.kinds.default_integer_8 = false)),
    minor("-Mdclchk", "", Set(|it| it.sema.implicit_none = true)),
    minor("-Mnodclchk", "", Set(|it| it.sema.implicit_none = false)),
    minor("-Msave", "", Set(|it| it.sema.no_automatic = true)),
    minor("-Mnosave", "", Set(|it| it.sema.no_automatic = false)),
    minor("-Mrecursive -Mreentrant", "", Set(|it| it.sema.recursive = true)),
    minor("-Mnorecursive -Mnoreentrant", "", Set(|it| it.sema.recursive = false)),
    minor("-Mallocatable=", "YEAR", Parse(|it, word| choose(word, &[("95", true), ("03", false)]).map(|is_old| it.lower.never_reallocates = is_old))),
    minor("-Mbyteswapio -byteswapio", "", Set(|it| it.lower.convert = Convert::Swap)),
    minor("-Msecond_underscore", "", Set(|it| it.sema.underscores.may_be_doubled = true)),
    minor("-Mnosecond_underscore", "", Set(|it| it.sema.underscores.may_be_doubled = false)),

    // Checks and debugging.
    minor("-Mbounds -C", "", Set(|it| it.lower.checks.bounds = true)),
    minor("-Mnobounds", "", Set(|it| it.lower.checks.bounds = false)),
    minor("-Mchkptr", "", Set(|it| it.lower.checks.pointers = true)),
    minor("-Mchkstk", "", Set(|it| it.instrumentation.probes_stack = true)),
    minor("-Ktrap=", "KINDS", Parse(traps)),
    minor("-gopt", "", Set(|it| it.lower.debug = Detail::Everything)),
    minor("-traceback", "", Set(|it| it.lower.omits_backtraces = false)),
    minor("-notraceback", "", Set(|it| it.lower.omits_backtraces = true)),
    minor("-Mframe", "", Set(|it| it.instrumentation.keeps_frame_pointers = true)),
    minor("-Mnoframe", "", Set(|it| it.instrumentation.keeps_frame_pointers = false)),
    minor("-Minstrument -Minstrument=functions", "", Set(|it| it.instrumentation.calls_hooks = true)),

    // The generated code.
    minor("-fast -fastsse", "", Set(|it| it.nvfortran.is_fast = true)),
    minor("-Kieee", "", Set(|it| it.nvfortran.keeps_to_ieee = true)),
    minor("-Knoieee", "", Set(|it| it.nvfortran.keeps_to_ieee = false)),
    minor("-Mfma", "", Set(|it| it.floats.no_contraction = false)),
    minor("-Mnofma", "", Set(|it| it.floats.no_contraction = true)),
    minor("-tp -tp=", " CPU", Parse(target_processor)),
    minor("-KPIC -Kpic", "", Set(|it| it.position_independent = true)),
    minor("-c++libs", "", Set(|it| it.inputs.push(Input::LinkerFlag("-lstdc++".into())))),

    // Messages.
    minor("-Minfo", "", Set(|it| it.explains_offload = true)),
    minor("-Minfo=", "KINDS", Parse(information)),
    minor("-Minform=", "LEVEL", Parse(|it, word| choose(word, &[("inform", false), ("warn", false), ("severe", true), ("fatal", true)]).map(|is_quiet| it.warnings.are_silenced = is_quiet))),

    // These ask for what we do anyway, allow what we need not do, or only tune NVIDIA's optimiser.
    minor("-Mcray -Mcray=pointer -Mlarge_arrays -Mstack_arrays -Mnostack_arrays -Mnomain -Muniform \
           -Mnouniform -Mnodaz -Mnoflushz -Mnostandard -Mcache_align -static-nvidia -acclibs", "", Accept),
    minor("-Mvect -Mnovect -Munroll -Mnounroll -Minline -Mnoinline -Mautoinline -Mnoautoinline -Mextract \
           -Mipa -Mnoipa -Mlre -Mnolre -Mpre -Mnopre -Mprefetch -Mnoprefetch -Midiom -Mnoidiom -Mfprelaxed \
           -Mnofprelaxed -Mfpapprox -Mnofpapprox -Mneginfo", "", Accept),
    minor("-Mvect= -Munroll= -Minline= -Mautoinline= -Mextract= -Mipa= -Mlre= -Mprefetch= -Mfprelaxed= \
           -Mfpapprox= -Mneginfo=", "...", Accept),

    // A valid program needs none of these, though the first two change its smallest numbers.
    minor("-Mdaz -Mflushz -Mstandard -Mconcur", "", Warn),
    minor("-i2 -Mupcase", "", Refuse),
];

/// Takes the targets from a list. Its other words are `harmless`, or are `unheeded` with a warning.
fn targets(
    invocation: &mut Invocation,
    option: &str,
    list: &str,
    harmless: &[&str],
    unheeded: &[&str],
) -> Parsed<Targets> {
    let mut found = Targets::default();
    for word in list.split(',').filter(|word| !word.is_empty()) {
        match word {
            "gpu" => found.gpu = true,
            "multicore" | "host" => found.host = true,
            _ if harmless.contains(&word) => {}
            _ if unheeded.contains(&word) => invocation.unheeded.push(format!("{option}={word}")),
            _ => return Err(format!("`{word}` is not supported; expected gpu or multicore")),
        }
    }
    Ok(found)
}

fn acc(invocation: &mut Invocation, list: &str) -> Parsed {
    let harmless = ["strict", "verystrict", "autopar", "wait", "noroutineseq"];
    let found = targets(invocation, "-acc", list, &harmless, &["noautopar", "sync"])?;
    invocation.nvfortran.openacc = Some(found.or(invocation.nvfortran.openacc));
    invocation.source.openacc = true;
    invocation.sema.openacc = true;
    Ok(())
}

fn mp(invocation: &mut Invocation, list: &str) -> Parsed {
    let harmless = ["allcores", "align", "noalign", "numa", "nonuma", "autopar"];
    let found = targets(invocation, "-mp", list, &harmless, &["bind", "noautopar", "ompt"])?;
    invocation.nvfortran.openmp = Some(found.or(invocation.nvfortran.openmp));
    openmp(invocation, true);
    Ok(())
}

fn stdpar(invocation: &mut Invocation, list: &str) -> Parsed {
    let found = targets(invocation, "-stdpar", list, &[], &[])?;
    invocation.nvfortran.do_concurrent = Some(found.or(invocation.nvfortran.do_concurrent));
    Ok(())
}

/// `-ta=tesla:cc80,lineinfo` is the older way to write `-acc=gpu -gpu=cc80,lineinfo`.
fn old_accelerator(invocation: &mut Invocation, list: &str) -> Parsed {
    list.split(',').try_for_each(|word| match word.split_once(':').unwrap_or((word, "")) {
        ("tesla" | "nvidia", details) => gpu(invocation, details).and(acc(invocation, "gpu")),
        ("multicore" | "host", "") => acc(invocation, word),
        _ => gpu(invocation, word),
    })
}

/// The values of `-gpu=` that ask for what we do anyway, or allow what we need not do. The PTX in
/// every program serves all GPUs, and needs no toolkit.
const HARMLESS_FOR_GPU: &str = "ccall ccall-major ccnative rdc nordc fastmath noflushz nolineinfo \
    nodebug unroll nounroll lto nolto gvmode implicitsections noimplicitsections loadcache tripcount \
    O0 O1 O2 O3";
const UNHEEDED_FOR_GPU: &str = "lineinfo debug flushz pinned autocompare redundant stacklimit";

pub fn gpu(invocation: &mut Invocation, list: &str) -> Parsed {
    for word in list.split(',').filter(|word| !word.is_empty()) {
        let (name, value) = word.split_once(':').unwrap_or((word, ""));
        let is_among = |names: &str| names.split_whitespace().any(|known| known == name);
        let is_toolkit = name.strip_prefix("cuda").is_some_and(|it| it.parse::<f32>().is_ok());
        match name {
            "fma" => invocation.floats.no_contraction = false,
            "nofma" => invocation.floats.no_contraction = true,
            "managed" | "nomanaged" | "unified" | "nounified" => memory_model(invocation, word)?,
            "mem" => memory_model(invocation, value)?,
            "keep" => invocation.nvfortran.keeps_ptx = true,
            "ptxinfo" => invocation.nvfortran.shows_assembler_report = true,
            "maxregcount" => invocation.nvfortran.max_registers = Some(number(value)?),
            _ if is_toolkit || is_among(HARMLESS_FOR_GPU) => {}
            _ if is_among(UNHEEDED_FOR_GPU) => invocation.unheeded.push(format!("-gpu={word}")),
            _ => _ = invocation.gpu_capabilities.insert(capability(word)?),
        }
    }
    Ok(())
}

/// Which memory devices share with the host. Pinning the heap would only change the speed of copies.
fn memory_model(invocation: &mut Invocation, model: &str) -> Parsed {
    let sema = &mut invocation.sema;
    (sema.manages_heap, sema.unifies_memory) = match model {
        "managed" => (true, sema.unifies_memory),
        "nomanaged" => (false, sema.unifies_memory),
        "unified" | "unified:managedalloc" => (true, true),
        "unified:nomanagedalloc" => (false, true),
        "nounified" => (sema.manages_heap, false),
        "separate" | "separate:nopinnedalloc" | "separate:pinnedalloc" => (false, false),
        _ => return Err(format!("`{model}` is not a memory model: separate, managed or unified")),
    };
    invocation.passes.manages_heap = sema.manages_heap;
    invocation.nvfortran.names_memory_model = true;
    Ok(())
}

fn capability(word: &str) -> Parsed<u64> {
    const OLDEST: u64 = ferrotran_abi::target::gpu::GPU.capability_number() as u64;
    let Some(digits) = word.strip_prefix("cc").or(word.strip_prefix("sm_")) else {
        return Err(format!("`{word}` is not supported"));
    };
    match digits.parse() {
        Ok(capability @ OLDEST..) => Ok(capability),
        _ => Err(format!("`{word}` is not a compute capability from cc{OLDEST} on, such as cc90")),
    }
}

/// A program gets the libraries whose modules it uses, so there is only the name to check.
fn libraries(invocation: &mut Invocation, list: &str) -> Parsed {
    invocation.nvfortran.names_nvtx |= list.contains("nvtx");
    const KNOWN: [&str; 5] = ["cublas", "cufft", "curand", "nvtx", "nvtx3"];
    match list.split(',').find(|name| !KNOWN.contains(name)) {
        Some(name) => Err(format!("`{name}` is not supported; cublas, cufft, curand and nvtx are")),
        None => Ok(()),
    }
}

fn traps(invocation: &mut Invocation, list: &str) -> Parsed {
    let kinds = [
        ("fp", "invalid,zero,overflow"),
        ("inv", "invalid"),
        ("divz", "zero"),
        ("ovf", "overflow"),
        ("unf", "underflow"),
        ("inexact", "inexact"),
        ("denorm", "denormal"),
        ("none", "none"),
    ];
    list.split(',').try_for_each(|word| checking::traps(invocation, choose(word, &kinds)?))
}

fn target_processor(invocation: &mut Invocation, name: &str) -> Parsed {
    let name = match name.strip_prefix("zen") {
        Some("") => "znver1".into(),
        Some(generation) => format!("znver{generation}"),
        None => match name {
            "px" => invocation.host.baseline_processor().name,
            "host" => "native".into(),
            // NVIDIA's names stand for the server's processors.
            "skylake" => "skylake-avx512".into(),
            "icelake" => "icelake-server".into(),
            _ => name.into(),
        },
    };
    target::processor(invocation.host, &name).map(|name| invocation.processor = Some(name))
}

/// Only offloading is reported on.
fn information(invocation: &mut Invocation, list: &str) -> Parsed {
    for word in list.split(',') {
        match word {
            "all" | "accel" | "stdpar" | "mp" => invocation.explains_offload = true,
            "ftn" | "inline" | "intensity" | "ipa" | "loop" | "lre" | "opt" | "par" | "time"
            | "vect" => {}
            _ => return Err(format!("`{word}` is not a kind of information")),
        }
    }
    Ok(())
}

impl Targets {
    /// These, unless none is named.
    fn or(self, others: Option<Targets>) -> Targets {
        if self == Targets::default() { others.unwrap_or_default() } else { self }
    }
}

/// Once all options are read.
pub fn apply(invocation: &mut Invocation) -> Parsed {
    if invocation.nvfortran.widens_conversions && invocation.sema.kinds.default_real != Some(8) {
        return Err("`-Mr8intrinsics` is supported only with `-r8`".into());
    }
    if invocation.nvfortran.is_fast {
        invocation.passes.level = invocation.passes.level.max(2);
    }
    if invocation.nvfortran.keeps_to_ieee {
        invocation.floats.algebraic = false;
        invocation.floats.finite = false;
    }
    if let Some(count) = invocation.nvfortran.max_registers
        && invocation.gpu_capabilities.is_empty()
    {
        invocation.unheeded.push(format!("-gpu=maxregcount:{count}"));
    }
    // NVIDIA's library has hooks that make a range of each call.
    if invocation.nvfortran.names_nvtx && invocation.instrumentation.calls_hooks {
        invocation.unheeded.push("-Minstrument with -cudalib=nvtx".into());
    }
    place_models(invocation);
    Ok(())
}

fn place_models(invocation: &mut Invocation) {
    let request = &invocation.nvfortran;
    let is_on_gpu = |targets: Option<Targets>, by_default: bool| {
        let targets = targets?.or(Some(request.default_targets));
        Some(targets.gpu || by_default && !targets.host)
    };
    let openacc_on_gpu = is_on_gpu(request.openacc, true);
    let openmp_on_gpu = is_on_gpu(request.openmp, false);
    match is_on_gpu(request.do_concurrent, true) {
        // Such loops find their data in managed memory, or through OpenACC's directives.
        Some(true) => {
            invocation.sema.do_concurrent = Concurrency::Device;
            invocation.source.openacc = true;
            invocation.sema.openacc = true;
            if !request.names_memory_model {
                invocation.sema.manages_heap = true;
                invocation.passes.manages_heap = true;
            }
        }
        Some(false) => invocation.sema.do_concurrent = Concurrency::Host,
        None => {}
    }

    invocation.sema.has_wide_queue_handles = openacc_on_gpu.is_some();
    invocation.source.prefers_openacc = openacc_on_gpu.is_some() && openmp_on_gpu == Some(false);

    // A program has one kind of device, so any model that asks for a GPU takes the others along.
    let sema = &invocation.sema;
    let has_cuda = invocation.source.cuda
        || invocation.sources().any(|(path, _)| ferrotran_source::Options::for_path(path).cuda);
    let wants_gpu = has_cuda
        || openacc_on_gpu.unwrap_or(sema.openacc)
        || openmp_on_gpu.unwrap_or(sema.openmp)
        || sema.do_concurrent == Concurrency::Device;
    // `-mp` alone on a link says only that there are threads.
    let compiles = invocation.sources().next().is_some();
    let wants_host = openacc_on_gpu == Some(false) || openmp_on_gpu == Some(false) && compiles;
    if wants_host && !wants_gpu {
        invocation.sema.disables_offload = true;
    }
}
