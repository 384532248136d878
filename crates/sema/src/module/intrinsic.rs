//! The intrinsic modules, whose Fortran source is part of the compiler.
//!
//! No object code is linked for them: the procedures that a program uses become its own
//! `Generated` bodies. In their source, and only there, an INTRINSIC statement can also name the
//! rows of `intrinsics::table::OF_MODULES`.

use crate::prelude::*;
use ferrotran_abi::target::Host;
use ferrotran_blas::fortran;
use ferrotran_source::MacroOption;
use std::cell::OnceCell;

macro_rules! sources {
    ($extension:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../../modules/", $name, $extension)))),*]
    };
}

/// These differ between hosts, and so are preprocessed with [`macros_for`].
const PREPROCESSED: &[(&str, &str)] =
    sources![".F90": "iso_fortran_env", "ieee_arithmetic", "ieee_exceptions"];

const SOURCES: &[(&str, &str)] = sources![
    ".f90": "iso_c_binding",
    "openacc",
    "ieee_features",
    "omp_lib_kinds",
    "omp_lib",
    "cudadevice",
    "cudafor",
    "ferrotran_cuda_constants",
    "ferrotran_cuda_memory",
    "cooperative_groups",
    "cufft",
    "curand",
    "nvtx",
    "ferrotran_cublas_helpers",
    "ferrotran_rounding",
    "ferrotran_images",
    "ferrotran_intrinsics"
];

/// Makes the source of a module.
type Generator = fn() -> String;

const GENERATED: [(&str, Generator); 3] = [
    ("cublas", fortran::cublas),
    ("cublas_v2", fortran::cublas_v2),
    (fortran::ROUTINES_MODULE, fortran::routines_module),
];

pub(crate) fn names<'n>() -> impl Iterator<Item = &'n str> {
    PREPROCESSED.iter().chain(SOURCES).map(|(name, _)| *name).chain(GENERATED.map(|(name, _)| name))
}

/// `index` counts as [`names`] does.
fn source(index: usize) -> String {
    match PREPROCESSED.iter().chain(SOURCES).nth(index) {
        Some(&(_, text)) => text.into(),
        None => GENERATED[index - PREPROCESSED.len() - SOURCES.len()].1(),
    }
}

/// What a user's file sees of the host, and the constants of its <fenv.h>.
fn macros_for(host: &Host) -> Vec<MacroOption> {
    let fenv = &host.float_environment;
    let constants = [
        ("FE_INVALID", fenv.invalid),
        ("FE_DIVBYZERO", fenv.divide_by_zero),
        ("FE_OVERFLOW", fenv.overflow),
        ("FE_UNDERFLOW", fenv.underflow),
        ("FE_INEXACT", fenv.inexact),
        ("FE_UPWARD", fenv.upward),
        ("FE_DOWNWARD", fenv.downward),
        ("FE_TOWARDZERO", fenv.toward_zero),
        ("FLUSH_TO_ZERO", fenv.flush_to_zero as i32),
    ];
    let constants = constants.map(|(name, value)| format!("{name}={value}"));
    host.macros().map(String::from).chain(constants).map(MacroOption::Define).collect()
}

/// The files that INCLUDE finds without a flag.
pub const BUILTIN_INCLUDES: &[(&str, &[u8])] = &[
    ("openacc_lib.h", include_bytes!("../../../../modules/openacc_lib.h")),
    ("openacc_lib.inc", include_bytes!("../../../../modules/openacc_lib.inc")),
    ("omp_lib.h", include_bytes!("../../../../modules/omp_lib.h")),
    ("omp_lib_kinds.inc", include_bytes!("../../../../modules/omp_lib_kinds.inc")),
    ("omp_lib_routines.inc", include_bytes!("../../../../modules/omp_lib_routines.inc")),
];

/// The module of procedures that is compiled once for each list of kinds, as in `NAME.4.8`.
const WRITTEN: &str = "ferrotran_intrinsics";
/// The named constants `k0` and so on that it is given.
const KINDS: usize = 6;

/// The syntax tree of each intrinsic module, made when it is first used.
#[derive(Default)]
pub(crate) struct IntrinsicTrees(
    [OnceCell<ast::File>; PREPROCESSED.len() + SOURCES.len() + GENERATED.len()],
);

impl Analyser<'_> {
    pub(super) fn intrinsic_module(&mut self, name: &str) -> Option<usize> {
        if let Some(&module) = self.modules.by_name.get(&(name.into(), true)) {
            return Some(module);
        }
        let mut parts = name.split('.');
        let stem = parts.next()?;
        let kinds: Vec<i128> = match stem {
            "openacc" => vec![if self.options.has_wide_queue_handles { 8 } else { 4 }],
            _ => parts.filter_map(|kind| kind.parse().ok()).collect(),
        };
        let index = names().position(|known| known == stem)?;
        let tree = self.modules.trees.0[index].get_or_init(|| {
            let file = self.sources.add(format!("{stem}.f90"), source(index).as_bytes());
            let builtin_includes = BUILTIN_INCLUDES.to_vec();
            let options = ferrotran_source::Options {
                builtin_includes,
                cuda: true,
                preprocess: index < PREPROCESSED.len(),
                macros: macros_for(self.options.host),
                ..Default::default()
            };
            let (tree, diagnostics) = ferrotran_syntax::parse(self.sources, file, &options);
            for diagnostic in diagnostics {
                self.report(diagnostic);
            }
            tree
        });
        let host = self.new_scope(ScopeKind::Construct, ScopeId::FILE);
        for (position, kind) in kinds.into_iter().enumerate() {
            let text = format!("k{position}");
            let span = Span::default();
            self[host]
                .define(&ast::Name { text, span }, Ok(Meaning::Constant(Expr::index(kind, span))));
        }
        Some(self.define_module(name, tree.units.first()?, true, host))
    }

    /// `kinds` are those of the result and of each argument.
    pub fn written_intrinsic(&mut self, name: &str, kinds: &[Kind]) -> Res<ProcedureId> {
        let kinds = kinds.iter().chain(&[4; KINDS]).take(KINDS);
        let module: String = kinds.fold(WRITTEN.into(), |module, kind| format!("{module}.{kind}"));
        let Some(Meaning::Procedure(id)) = self.intrinsic_entity(&module, name)? else {
            unreachable!("`{name}` is not in {WRITTEN}")
        };
        self.complete_procedure(id)?;
        Ok(id)
    }

    pub fn intrinsic_entity(&mut self, module: &str, name: &str) -> Res<Option<Meaning>> {
        let module = self.intrinsic_module(module).ok_or(Reported)?;
        self.exported(module, name, Span::default())
    }

    /// A derived type of an intrinsic module.
    pub fn intrinsic_type(&mut self, module: &str, name: &str) -> Res<Type> {
        match self.intrinsic_entity(module, name)? {
            Some(Meaning::Derived(id)) => Ok(Type::Derived(id)),
            _ => Err(Reported),
        }
    }
}
