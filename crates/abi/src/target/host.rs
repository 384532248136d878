//! What the compiler must know of a host, and the choice of one processor of its family.

use super::convention::Convention;
use super::{Category, HOSTS, NATIVE};

/// A family of processors, with an operating system.
#[derive(Debug)]
pub struct Host {
    /// As `uname -m` gives it, and as others spell it.
    pub architecture: &'static str,
    pub other_names: &'static [&'static str],
    /// LLVM's names for the target, which is Rust's too, for its layout of data, and for its back end.
    pub triple: &'static str,
    pub data_layout: &'static str,
    pub llvm_backend: &'static str,
    /// LLVM's constraint in inline assembly for the register of a real, other than `real(10)`.
    pub float_register: &'static str,
    /// What each function calls under `-pg`.
    pub profiler_entry: &'static str,
    /// What OpenMP's `arch` selector matches.
    pub openmp_architectures: &'static [&'static str],
    /// The kind of C's `long double`. Only a host where that is 10 has reals of kind 10.
    pub long_double_kind: u8,
    /// The bits in the addresses that a process is given.
    pub address_bits: u32,
    /// Position-independent code can reach static data of any size.
    pub has_far_data_in_any_code: bool,
    pub convention: &'static dyn Convention,
    pub float_environment: FloatEnvironment,
    pub vector_library: VectorLibrary,
    /// The widths of vector, in bytes of doubles, for which the runtime has functions.
    pub exact_vector_bytes: &'static [u64],
    /// `None` if one version serves the whole family.
    pub vector_versions: Option<VectorVersions>,
    pub(super) family: &'static dyn Family,
}

/// glibc's libmvec.
#[derive(Debug)]
pub struct VectorLibrary {
    /// The letter in the names of its functions for each width of vector, in bytes.
    pub sets: &'static [(char, u64)],
    /// The functions that each version of glibc added, by their names for doubles.
    pub functions: &'static [([u32; 2], &'static str)],
}

impl VectorLibrary {
    pub fn has(&self, function: &str, glibc: &[u32]) -> bool {
        self.functions.iter().any(|(since, names)| glibc >= &since[..] && is_among(function, names))
    }
}

/// How code for the whole family uses the wider vectors of the processor that it finds itself on.
#[derive(Debug)]
pub struct VectorVersions {
    /// The symbol and offset of a 32-bit word that has a bit for each of the processor's features.
    pub feature_word: (&'static str, u64),
    /// The best first.
    pub sets: &'static [InstructionSet],
}

#[derive(Debug)]
pub struct InstructionSet {
    pub name: &'static str,
    /// The bits of the feature word that must all be set.
    pub needs: u32,
    /// LLVM's names for what it adds to the baseline.
    pub features: &'static str,
    pub vector_bytes: u64,
}

/// The host that the compiler itself runs on.
impl Default for &'static Host {
    fn default() -> Self {
        &NATIVE
    }
}

/// The C library's `<fenv.h>`.
#[derive(Debug)]
pub struct FloatEnvironment {
    /// The size and alignment of `fenv_t`.
    pub size: u64,
    pub align: u64,
    /// The bits of the exceptions.
    pub invalid: i32,
    pub divide_by_zero: i32,
    pub overflow: i32,
    pub underflow: i32,
    pub inexact: i32,
    /// The codes of the rounding modes. That of rounding to nearest is 0.
    pub upward: i32,
    pub downward: i32,
    pub toward_zero: i32,
    /// The number of the bit in `fenv_t` that makes underflow abrupt.
    pub flush_to_zero: u32,
    /// Every processor of the family can halt at an exception.
    pub can_always_trap: bool,
}

impl FloatEnvironment {
    pub const fn all_exceptions(&self) -> i32 {
        self.invalid | self.divide_by_zero | self.overflow | self.underflow | self.inexact
    }
}

/// The list's words are separated by spaces.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// What differs between the processors of a host. Their names are those that GCC and LLVM share.
pub(super) trait Family: std::fmt::Debug + Sync {
    fn names(&self) -> Vec<&'static str>;
    /// LLVM's name and features for what `-march=` names.
    fn resolve(&self, text: &str) -> Option<(String, Vec<String>)>;
    /// The processor whose instructions all of them have.
    fn baseline(&self) -> &'static str;
    fn cpu_option_chooses_instructions(&self) -> bool;
    fn is_generic_tuning(&self, name: &str) -> bool;
    fn features_of_option(&self, word: &str) -> Option<Vec<String>>;
    /// Features that correct LLVM's idea of what is fast on the processor of this name.
    fn tuning_features(&self, name: &str) -> &'static [&'static str];
    fn vector_bytes(&self, processor: &Processor) -> u64;
}

impl Host {
    /// The host of a triple such as `aarch64-linux-gnu`, with or without a vendor.
    pub fn of_triple(triple: &str) -> Option<&'static Host> {
        let ([architecture, "linux", "gnu"] | [architecture, _, "linux", "gnu"]) =
            Vec::from_iter(triple.split('-'))[..]
        else {
            return None;
        };
        let is_named = |host: &&Host| {
            host.architecture == architecture || host.other_names.contains(&architecture)
        };
        HOSTS.into_iter().find(is_named)
    }

    /// As GCC has it, also in the names of its cross tools.
    pub fn gnu_triple(&self) -> String {
        format!("{}-linux-gnu", self.architecture)
    }

    /// The compiler itself runs on it.
    pub fn is_native(&self) -> bool {
        self.architecture == NATIVE.architecture
    }

    /// In increasing order.
    pub fn kinds(&self, category: Category) -> impl Iterator<Item = u8> + use<> {
        let has_extended = self.long_double_kind == 10;
        category.kinds().iter().copied().filter(move |&kind| kind != 10 || has_extended)
    }

    /// The preprocessor's macros that describe it, each as `NAME=VALUE`.
    pub fn macros(&self) -> impl Iterator<Item = &'static str> + use<> {
        let of_all = [
            "__GFC_INT_16__=1",
            "__GFC_REAL_16__=1",
            "_LP64=1",
            "__LP64__=1",
            "__SIZEOF_POINTER__=8",
            "__SIZEOF_INT__=4",
            "__SIZEOF_LONG__=8",
            "__ORDER_LITTLE_ENDIAN__=1234",
            "__ORDER_BIG_ENDIAN__=4321",
            "__BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__",
        ];
        of_all.into_iter().chain((self.long_double_kind == 10).then_some("__GFC_REAL_10__=1"))
    }

    pub fn processor_names(&self) -> Vec<&'static str> {
        self.family.names()
    }

    pub fn processor(&'static self, name: &str) -> Option<Processor> {
        let (name, features) = self.family.resolve(name)?;
        Some(Processor { host: self, name, features, tune: None })
    }

    /// Code for it runs on every processor of the family.
    pub fn baseline_processor(&'static self) -> Processor {
        let name = self.family.baseline().into();
        Processor { host: self, name, features: Vec::new(), tune: Some(Processor::GENERIC.into()) }
    }

    /// `-mcpu=` is `-march=` as well as `-mtune=`.
    pub fn cpu_option_chooses_instructions(&self) -> bool {
        self.family.cpu_option_chooses_instructions()
    }

    /// `-mtune=NAME` asks for no processor in particular.
    pub fn is_generic_tuning(&self, name: &str) -> bool {
        self.family.is_generic_tuning(name)
    }

    /// What the option `-mWORD` adds to [`Processor::features`], or `None` if there is no such option.
    pub fn features_of_option(&self, word: &str) -> Option<Vec<String>> {
        self.family.features_of_option(word)
    }
}

/// One processor of a host's family, as the `-m` options describe it.
#[derive(Clone, Debug)]
pub struct Processor {
    pub host: &'static Host,
    pub name: String,
    /// Departures from what the name implies, each as `+NAME` or `-NAME`. The last one wins.
    pub features: Vec<String>,
    /// The processor to schedule for, if it is another.
    pub tune: Option<String>,
}

impl Processor {
    /// The `tune` that suits the whole family.
    pub const GENERIC: &str = "generic";

    /// The features as LLVM takes them, with our own tuning.
    pub fn feature_list(&self) -> String {
        let tuning = self.host.family.tuning_features(self.tune.as_ref().unwrap_or(&self.name));
        let stated = self.features.iter().map(String::as_str);
        stated.chain(tuning.iter().copied()).collect::<Vec<_>>().join(",")
    }

    /// The bytes in the widest vectors that LLVM uses for loops.
    pub fn vector_bytes(&self) -> u64 {
        self.host.family.vector_bytes(self)
    }

    /// Whether the feature is turned on or off, if `features` names it.
    pub(super) fn states(&self, name: &str) -> Option<bool> {
        let last = self.features.iter().rev().find(|feature| feature[1..] == *name);
        last.map(|feature| feature.starts_with('+'))
    }
}
