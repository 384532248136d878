//! The passes, in their order. docs/architecture.md says what each does.

use crate::lowering::{self, offload, openmp};
use crate::{Context, Error, Options, Remark, clean, device, loops, partition};
use ferrotran_ir::Module;

pub type Pass = (&'static str, fn(&mut Module, &mut Context));

/// For a whole file, before its device code is taken out.
pub const EARLY: &[Pass] = &[
    ("clean", clean::run),
    ("arrays", lowering::arrays::run),
    ("dependence", offload::dependence::run),
    ("fuse-elements", loops::fusion::elements::run),
    ("interchange", loops::interchange::run),
    ("fuse-chunks", loops::fusion::chunks::run),
    ("tiles", loops::tiles::run),
    ("extremes", loops::extremes::run),
    ("disjoint", loops::disjoint::run),
    ("descriptors", lowering::descriptors::run),
    ("grids", lowering::grid::run),
    ("offload", offload::run),
];

pub const HOST: &[Pass] = &[
    ("float-versions", lowering::float_versions::run),
    ("cpu-twins", offload::cpu_twins::run),
    ("host-loops", offload::host::run),
    ("temporaries", lowering::temporaries::run),
    ("memory", lowering::memory::run),
    ("invariants", loops::invariants::run),
    ("openmp", openmp::run),
    ("inline-calls", loops::inlining::run),
    ("expand-maths", lowering::maths::run),
    ("join-columns", loops::join_columns::run),
    ("peel-shifts", loops::peel_shifts::run),
    ("relax-reductions", loops::reductions::run),
    ("unit-stride", loops::unit_stride::run),
    ("anchor-addresses", loops::anchors::run),
    ("quick-remainders", loops::remainders::run),
    ("short-loops", loops::short_loops::run),
    ("flatten", lowering::flatten::run),
    ("thread-loops", lowering::grid::threads::run),
    ("watch-stacks", openmp::threads::watch),
    ("watch-accesses", lowering::watch::run),
    ("partition", partition::run),
    ("managed-heap", lowering::managed::run),
    ("place-arrays", lowering::placement::run),
    ("vector-versions", loops::vector_versions::run),
];

/// For the device code of each file.
pub const DEVICE_OF_FILE: &[Pass] = &[
    ("answer-queries", device::queries::run),
    ("return-structures", device::structures::run),
    ("host-addresses", device::dispatch::use_host_addresses),
    ("check-capabilities", device::capability::run),
];

/// Once all the callees are at hand, which may be only when the program is linked.
pub const DEVICE: &[Pass] = &[
    ("drop-unused", device::gather::drop_unused),
    ("check-arguments", device::capability::check_arguments),
    ("invariants", loops::invariants::run),
    ("spread", device::spread::run),
    ("memory", lowering::memory::run),
    ("log-output", device::services::provide),
    ("drop-unused", device::gather::drop_unused),
    ("unroll", loops::unroll::run),
    ("narrow-counters", loops::counters::run),
    ("flatten", lowering::flatten::run),
    ("fuse-multiply-add", device::maths::fuse),
    ("link-maths", device::maths::link),
    ("check-callees", device::capability::check_callees),
    ("pass-globals", device::globals::run),
];

/// What NVIDIA's assembler cannot do for itself. LLVM's PTX, our peer, does without them.
pub const DEVICE_OPTIMISING: &[Pass] = &[
    ("inline", device::inline::run),
    ("share-addresses", device::addresses::run),
    ("fold-constants", device::constants::run),
    ("drop-unused", device::gather::drop_unused),
    ("pass-by-value", device::by_value::run),
];

fn all() -> impl Iterator<Item = &'static Pass> {
    [EARLY, HOST, DEVICE_OF_FILE, DEVICE, DEVICE_OPTIMISING].into_iter().flatten()
}

/// Each once.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    all().map(|&(name, _)| name).collect::<indexmap::IndexSet<_>>().into_iter()
}

pub fn run_each(passes: &[Pass], module: &mut Module, context: &mut Context) -> Result<(), Error> {
    for (name, pass) in passes {
        pass(module, context);
        context.finish()?;
        if context.options.print_after.as_deref() == Some(name) {
            eprintln!("{module}");
        }
        if context.options.verify {
            verify(module, name)?;
        }
    }
    Ok(())
}

/// Runs one pass, with every option that gives it work. `None` if there is no such pass.
pub fn run_named(name: &str, module: &mut Module, library: Module) -> Option<Result<(), Error>> {
    let pass = all().find(|(known, _)| *known == name)?;
    let options = Options { level: 3, verify: true, watches_accesses: true, ..Options::default() };
    let vector_versions = ferrotran_abi::target::X86_64.vector_versions.as_ref();
    let options = Options {
        manages_heap: name == "managed-heap",
        vector_versions,
        inlines_small_procedures: true,
        ..options
    };
    let mut context = Context::new(&options);
    context.device_library = library;
    Some(run_each(&[*pass], module, &mut context))
}

pub fn verify(module: &Module, stage: &str) -> Result<(), Error> {
    ferrotran_ir::verify(module).map_err(|error| {
        let function = module.functions.get(&error.symbol);
        Error::Internal(Remark {
            location: function.map(|function| function.location).unwrap_or_default(),
            message: format!("the IR is invalid after {stage}, {error}"),
        })
    })
}
