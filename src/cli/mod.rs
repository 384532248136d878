//! The command line, which is gfortran's, with nvfortran's and a few additions.

mod checking;
mod nvfortran;
mod table;
mod target;
mod tuning;
mod warnings;

use crate::failure::{Failure, Result};
use ferrotran_abi::target::Host;
use ferrotran_llvm::{CodeModel, FloatMode, Instrumentation};
use ferrotran_source::Form;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use table::{Action, FLAGS, Flag};

pub use table::help;

/// Where the work stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    Help,
    Version,
    VersionNumber,
    Doctor,
    /// The answer to `Invocation::question`.
    Answer,
    Dependencies,
    Preprocessed,
    Checked,
    Ir,
    Llvm,
    OptimisedLlvm,
    Ptx,
    DeviceLlvm,
    Assembly,
    Object,
    #[default]
    Linked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// What `-x` says of the form and the preprocessor, if it was given.
    Fortran(Option<(Form, bool)>),
    /// Something for `cc` to compile.
    C,
}

/// The order of these matters to the linker.
#[derive(Debug)]
pub enum Input {
    Source(PathBuf, Language),
    /// An object, archive or shared library.
    Binary(PathBuf),
    LinkerFlag(OsString),
}

#[derive(Debug, Default)]
pub struct Invocation {
    /// The machine that the program is for.
    pub host: &'static Host,
    pub goal: Goal,
    /// For `ferrotran run`, the program's arguments.
    pub run: Option<Vec<OsString>>,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub module_folder: Option<PathBuf>,
    /// The flags that `cc` needs in order to compile C as asked.
    pub c_flags: Vec<OsString>,
    pub shared: bool,
    /// `-ffree-line-length-` is given, and goes before the limit of `-std=`.
    pub states_line_length: bool,
    /// An option such as `-print-search-dirs`.
    pub question: OsString,
    pub rule: crate::dependencies::Request,

    /// All but the form and whether to preprocess, which depend on the file.
    pub source: ferrotran_source::Options,
    pub form: Option<Form>,
    pub preprocess: Option<bool>,
    pub no_line_markers: bool,
    pub lists_macros: bool,
    pub sema: ferrotran_sema::Options,
    pub lower: ferrotran_lower::Options,
    pub passes: ferrotran_passes::Options,

    pub processor: Option<String>,
    pub tune: Option<String>,
    /// That of `-mcpu=`, until it is known which of those two it stands for.
    cpu: Option<String>,
    pub features: Vec<String>,
    pub floats: FloatMode,
    pub code_model: CodeModel,
    pub position_independent: bool,
    pub ptx_from_llvm: bool,
    /// The compute capabilities to make machine code for: 90 for 9.0.
    pub gpu_capabilities: std::collections::BTreeSet<u64>,
    pub nvfortran: nvfortran::Request,
    /// A subscript may run on from one member of a COMMON block into the next.
    pub subscripts_may_overrun: bool,
    /// `-fno-inline`.
    pub keeps_calls: bool,
    /// `-flto` or `-fno-lto`, if either was given.
    pub optimises_at_link: Option<bool>,
    pub loop_reports: crate::loop_reports::Wanted,
    pub instrumentation: Instrumentation,
    /// The names in `-fsanitize=` that are in force.
    pub sanitizers: Vec<String>,
    /// The two halves of `--coverage`.
    pub counts_arcs: bool,
    pub writes_coverage_notes: bool,
    pub prototypes: crate::prototypes::Request,
    pub keeps_temporaries: Option<crate::auxiliary::Folder>,

    pub warnings: warnings::Warnings,
    /// 0 means no limit.
    pub max_errors: usize,
    pub json_diagnostics: bool,
    /// By default, diagnostics have colour on a terminal.
    pub colour: Option<bool>,
    pub verbose: bool,
    /// That of `ferrotran xref`.
    pub query: Option<String>,
    pub json: bool,
    /// For `ferrotran lsp`, the options that follow.
    pub server_options: Option<Vec<String>>,
    pub explains_offload: bool,
    /// Flags that were accepted although they do not do what they ask for.
    pub unheeded: Vec<String>,
    /// Set by `-x`, for the files that follow.
    language: Option<Language>,
}

impl Invocation {
    pub fn has_coverage(&self) -> bool {
        self.counts_arcs || self.writes_coverage_notes
    }

    pub fn sources(&self) -> impl Iterator<Item = (&Path, Language)> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Source(path, language) => Some((path.as_path(), *language)),
            _ => None,
        })
    }

    /// What a rule for `make` says that the source is compiled to.
    pub fn rule_target(&self, source: &Path) -> PathBuf {
        let object = || Path::new(source.file_name().unwrap_or_default()).with_extension("o");
        let is_product = !matches!(self.goal, Goal::Dependencies | Goal::Preprocessed);
        self.output.clone().filter(|_| is_product).unwrap_or_else(object)
    }

    /// The file that `-MD` writes.
    pub fn rule_beside(&self, source: &Path) -> Option<PathBuf> {
        let named = self.output.clone().unwrap_or_else(|| self.rule_target(source));
        let file = self.rule.file.clone().unwrap_or_else(|| named.with_extension("d"));
        (self.rule.on_the_side && self.goal != Goal::Dependencies).then_some(file)
    }

    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Source(path, _) | Input::Binary(path) => Some(path.as_path()),
            Input::LinkerFlag(_) => None,
        })
    }
}

/// The language that a file's extension stands for.
pub fn language_of(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "f" | "for" | "ftn" | "fpp" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" | "f23"
        | "cuf" => Some(Language::Fortran(None)),
        "c" | "cc" | "cpp" | "cxx" | "i" | "s" => Some(Language::C),
        _ => None,
    }
}

pub fn parse(arguments: Vec<OsString>) -> Result<Invocation> {
    let mut invocation = Invocation::default();
    let mut arguments = arguments;
    if arguments.first().is_some_and(|first| first == "run") {
        arguments.remove(0);
        let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
        invocation.run = Some(arguments.drain(end..).skip(1).collect());
    }
    if arguments.first().is_some_and(|first| first == "doctor")
        && arguments[1..].iter().all(|word| word.as_bytes().starts_with(b"--target="))
    {
        return parse_options(
            Invocation { goal: Goal::Doctor, ..invocation },
            arguments.split_off(1),
            false,
        );
    }
    if arguments.first().is_some_and(|first| first == "xref") {
        arguments.remove(0);
        let is_query = |word: &OsString| {
            [b"defs:", b"refs:"].iter().any(|it| word.as_bytes().starts_with(*it))
        };
        let query = arguments.iter().position(is_query).map(|position| arguments.remove(position));
        invocation.query = Some(query.unwrap_or_default().to_string_lossy().into());
    }
    if arguments.first().is_some_and(|first| first == "lsp") {
        // Some clients add this to every server's command.
        let options: Vec<OsString> =
            arguments.drain(1..).filter(|word| word != "--stdio").collect();
        let words = options.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        return parse_options(
            Invocation { server_options: Some(words), ..invocation },
            options,
            false,
        );
    }
    parse_options(invocation, arguments, false)
}

/// For the options of a build that may be another compiler's.
pub fn parse_what_is_known(options: Vec<OsString>) -> Invocation {
    let readable = options.into_iter().filter_map(|word| expand_response_files(vec![word]).ok());
    parse_options(Invocation::default(), readable.flatten().collect(), true).unwrap_or_default()
}

fn parse_options(
    mut invocation: Invocation,
    arguments: Vec<OsString>,
    skips_unknown: bool,
) -> Result<Invocation> {
    let words = expand_response_files(arguments)?;
    invocation.host = target::named_among(&words).unwrap_or_default();
    let mut words = words.into_iter();
    let mut options = Vec::new();
    while let Some(word) = words.next() {
        if word == "-" {
            let language = invocation.language.unwrap_or(Language::Fortran(None));
            invocation.inputs.push(Input::Source("/dev/stdin".into(), language));
            continue;
        } else if !word.as_bytes().starts_with(b"-") {
            let path = PathBuf::from(word);
            invocation.inputs.push(match invocation.language.or_else(|| language_of(&path)) {
                Some(language) => Input::Source(path, language),
                None => Input::Binary(path),
            });
            continue;
        }
        let (flag, name) = match find(&word) {
            Ok(found) => found,
            Err(_) if word.to_str().is_some_and(tuning::tunes) => {
                options.push(word.to_string_lossy().into_owned());
                continue;
            }
            Err(_) if skips_unknown => continue,
            Err(unknown) => return Err(unknown),
        };
        let mut written = vec![word.clone()];
        if flag.may_be_separate() && word == name {
            let missing = || Failure::User(format!("`{name}` needs {} after it", flag.value));
            written.push(words.next().ok_or_else(missing)?);
        }
        let value =
            written.get(1).map_or(OsStr::from_bytes(&word.as_bytes()[name.len()..]), |next| next);
        match apply(&mut invocation, flag, &written, value) {
            Err(_) if skips_unknown => continue,
            outcome => outcome?,
        }
        if name != "-o" {
            options.extend(written.iter().map(|word| word.to_string_lossy().into_owned()));
        }
    }
    if invocation.goal == Goal::Dependencies {
        invocation.output = invocation.rule.file.clone().or(invocation.output);
    }
    nvfortran::apply(&mut invocation).map_err(Failure::User)?;
    target::apply(&mut invocation).map_err(Failure::User)?;
    // Threads and kernels may run a procedure many times at once.
    let sema = &invocation.sema;
    if sema.openmp || sema.openacc || sema.recursive || sema.do_concurrent != Default::default() {
        invocation.lower.checks.recursion = false;
    }
    checking::apply_sanitizers(&mut invocation).map_err(Failure::User)?;
    if invocation.has_coverage() {
        invocation.lower.counts_lines = true;
        invocation.lower.debug = invocation.lower.debug.max(ferrotran_lower::Detail::Lines);
    }
    if invocation.passes.level > 0 {
        invocation.lower.debug = invocation.lower.debug.min(ferrotran_lower::Detail::Free);
    }
    invocation.sema.compiler_options = options.join(" ");
    invocation.passes.verify = cfg!(debug_assertions)
        || std::env::var_os("FERROTRAN_VERIFY").is_some_and(|set| set == "1");
    Ok(invocation)
}

fn apply(invocation: &mut Invocation, flag: &Flag, written: &[OsString], value: &OsStr) -> Result {
    let shown = written.join(OsStr::new(" ")).to_string_lossy().into_owned();
    match flag.action {
        Action::Set(set) => set(invocation),
        Action::Path(set) => set(invocation, value.into()),
        Action::Parse(parse) => {
            let parsed = value
                .to_str()
                .ok_or("the value is not UTF-8".into())
                .and_then(|value| parse(invocation, value));
            parsed.map_err(|why| Failure::User(format!("`{shown}`: {why}")))?;
        }
        Action::Link => invocation.inputs.extend(written.iter().cloned().map(Input::LinkerFlag)),
        Action::Ask => (invocation.goal, invocation.question) = (Goal::Answer, written[0].clone()),
        Action::Accept => {}
        Action::Warn => invocation.unheeded.push(shown),
        Action::Refuse => return Err(Failure::User(format!("`{shown}` is not supported"))),
    }
    if flag.for_c {
        invocation.c_flags.extend_from_slice(written);
    }
    Ok(())
}

/// Replaces each `@FILE` by the words in that file.
fn expand_response_files(arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut words = Vec::new();
    for argument in arguments {
        let Some(path) = argument.as_bytes().strip_prefix(b"@") else {
            words.push(argument);
            continue;
        };
        let path = Path::new(OsStr::from_bytes(path));
        let mut text = std::fs::read(path).map_err(Failure::io("read", path))?;
        text.retain(|&byte| byte != b'\r');
        let unclosed = || Failure::User(format!("`{}` has an unclosed quotation", path.display()));
        let split = shlex::bytes::split(&text).ok_or_else(unclosed)?;
        words.extend(split.iter().map(|word| OsStr::from_bytes(word).into()));
    }
    Ok(words)
}

fn spellings() -> impl Iterator<Item = (&'static Flag, &'static str)> {
    let flags = FLAGS.iter().chain(nvfortran::FLAGS);
    flags.flat_map(|flag| flag.names.split(' ').map(move |name| (flag, name)))
}

/// The flag with the longest name that fits.
fn find(word: &OsStr) -> Result<(&'static Flag, &'static str)> {
    let fits = |&(flag, name): &(&Flag, &str)| {
        word == name || !flag.value.is_empty() && word.as_bytes().starts_with(name.as_bytes())
    };
    spellings().filter(fits).max_by_key(|(_, name)| name.len()).ok_or_else(|| {
        let word = word.to_string_lossy();
        let stem = word.split_inclusive('=').next().unwrap_or_default();
        let hint = suggestion(stem, spellings().map(|(_, name)| name));
        Failure::User(format!("unknown option `{word}`{hint}"))
    })
}

/// The end of a message that names the closest of `known`, if any is close.
fn suggestion<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let closest = known.map(|name| (strsim::damerau_levenshtein(word, name), name)).min();
    match closest {
        Some((distance, name)) if distance <= word.len() / 3 => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}
