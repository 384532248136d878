//! The intrinsic modules, whose Fortran source is part of the compiler.
//!
//! No object code is linked for them: the procedures that a program uses become its own
//! `Generated` bodies. In their source, and only there, an INTRINSIC statement can also name the
//! rows of `intrinsics::table::OF_MODULES`.

use crate::prelude::*;
use std::cell::OnceCell;

macro_rules! sources {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../../modules/", $name, ".f90")))),*]
    };
}

const SOURCES: &[(&str, &str)] = sources![
    "iso_fortran_env",
    "iso_c_binding",
    "openacc",
    "ieee_arithmetic",
    "ieee_exceptions",
    "ieee_features",
    "omp_lib_kinds",
    "omp_lib"
];

pub(super) fn names<'n>() -> impl Iterator<Item = &'n str> {
    SOURCES.iter().map(|(name, _)| *name)
}

/// The files that INCLUDE finds without a flag.
pub const BUILTIN_INCLUDES: &[(&str, &[u8])] = &[
    ("openacc_lib.h", include_bytes!("../../../../modules/openacc_lib.h")),
    ("omp_lib.h", include_bytes!("../../../../modules/omp_lib.h")),
    ("omp_lib_kinds.inc", include_bytes!("../../../../modules/omp_lib_kinds.inc")),
    ("omp_lib_routines.inc", include_bytes!("../../../../modules/omp_lib_routines.inc")),
];

/// Standard names that the modules lack. They stay free, as programs define their own.
pub(super) const LACKING: &[(&str, &str)] = &[
    ("iso_c_binding", "c_f_strpointer"),
    ("iso_c_binding", "f_c_string"),
    ("iso_fortran_env", "event_type"),
    ("iso_fortran_env", "lock_type"),
    ("iso_fortran_env", "team_type"),
    ("ieee_arithmetic", "ieee_modes_type"),
    ("ieee_exceptions", "ieee_modes_type"),
];

/// The syntax tree of each intrinsic module, made when it is first used.
#[derive(Default)]
pub(crate) struct IntrinsicTrees([OnceCell<ast::File>; SOURCES.len()]);

impl Analyser<'_> {
    pub(super) fn intrinsic_module(&mut self, name: &str) -> Option<usize> {
        if let Some(&module) = self.modules.by_name.get(&(name.into(), true)) {
            return Some(module);
        }
        let index = SOURCES.iter().position(|source| source.0 == name)?;
        let tree = self.modules.trees.0[index].get_or_init(|| {
            let file = self.sources.add(format!("{name}.f90"), SOURCES[index].1.as_bytes());
            let builtin_includes = BUILTIN_INCLUDES.to_vec();
            let options = ferrotran_source::Options { builtin_includes, ..Default::default() };
            let (tree, diagnostics) = ferrotran_syntax::parse(self.sources, file, &options);
            for diagnostic in diagnostics {
                self.report(diagnostic);
            }
            tree
        });
        Some(self.define_module(name, tree.units.first()?, true))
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
