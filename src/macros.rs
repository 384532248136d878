//! The preprocessor's predefined macros.

use crate::cli::Invocation;
use chrono::{DateTime, Local};
use ferrotran_source::MacroOption;

/// The version of gfortran that build tools are told of.
pub const GFORTRAN_VERSION: &str = "15.2.0";

/// Code that tests for gfortran also tests its version, to work round the bugs of old ones.
const ALWAYS: [&str; 9] = [
    "__FERROTRAN__=1",
    concat!("__FERROTRAN_MAJOR__=", env!("CARGO_PKG_VERSION_MAJOR")),
    concat!("__FERROTRAN_MINOR__=", env!("CARGO_PKG_VERSION_MINOR")),
    concat!("__VERSION__=\"ferrotran ", env!("CARGO_PKG_VERSION"), "\""),
    "__GFORTRAN__=1",
    "__GNUC__=15",
    "__GNUC_MINOR__=2",
    "__GNUC_PATCHLEVEL__=0",
    "_LANGUAGE_FORTRAN=1",
];

pub fn predefined(invocation: &Invocation, cuda: bool) -> impl Iterator<Item = MacroOption> {
    let conditional = [
        (invocation.source.openmp, "_OPENMP=201811"),
        (invocation.source.openacc, "_OPENACC=201711"),
        (cuda, "_CUDA=1"),
        (invocation.passes.level > 0, "__OPTIMIZE__=1"),
        (invocation.floats.algebraic && invocation.floats.finite, "__FAST_MATH__=1"),
    ];
    let conditional = conditional.into_iter().filter_map(|(holds, text)| holds.then_some(text));
    let of_host = invocation.host.macros();
    let texts = ALWAYS.into_iter().chain(of_host).chain(conditional).map(String::from);
    texts.chain(date_and_time()).map(MacroOption::Define)
}

/// Now or, for a reproducible build, the moment in `SOURCE_DATE_EPOCH`.
fn date_and_time() -> [String; 2] {
    let stated = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|text| text.parse().ok());
    let moment = match stated.and_then(|seconds| DateTime::from_timestamp(seconds, 0)) {
        Some(moment) => moment.naive_utc(),
        None => Local::now().naive_local(),
    };
    ["__DATE__=\"%b %e %Y\"", "__TIME__=\"%T\""].map(|form| moment.format(form).to_string())
}
