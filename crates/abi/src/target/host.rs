//! What the compiler must know of a host, and the choice of one processor of its family.

use super::convention::Convention;

/// A family of processors, with an operating system.
#[derive(Debug)]
pub struct Host {
    /// LLVM's names for the target, for its layout of data, and for its back end.
    pub triple: &'static str,
    pub data_layout: &'static str,
    pub llvm_backend: &'static str,
    /// LLVM's constraints for inline assembly: the register of a `real(10)`, and of any other real.
    pub extended_register: &'static str,
    pub float_register: &'static str,
    /// What OpenMP's `arch` selector matches.
    pub openmp_architectures: &'static [&'static str],
    /// The preprocessor's macros that describe it, each as `NAME=VALUE`.
    pub macros: &'static [&'static str],
    pub convention: &'static dyn Convention,
    pub float_environment: FloatEnvironment,
    /// The letter in the names of libmvec's functions for each width of vector, in bytes.
    pub vector_library: &'static [(char, u64)],
    /// The widths of vector, in bytes of doubles, for which the runtime has functions.
    pub exact_vector_bytes: &'static [u64],
    pub vector_versions: VectorVersions,
    pub(super) family: &'static dyn Family,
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
        &super::NATIVE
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
}

impl FloatEnvironment {
    pub const fn all_exceptions(&self) -> i32 {
        self.invalid | self.divide_by_zero | self.overflow | self.underflow | self.inexact
    }
}

/// What differs between the processors of a host. Their names are those that GCC and LLVM share.
pub(super) trait Family: std::fmt::Debug + Sync {
    fn names(&self) -> Vec<&'static str>;
    /// The processor whose instructions all of them have.
    fn baseline(&self) -> &'static str;
    fn is_generic_tuning(&self, name: &str) -> bool;
    fn features_of_option(&self, word: &str) -> Option<Vec<String>>;
    /// Features that correct LLVM's idea of what is fast on the processor of this name.
    fn tuning_features(&self, name: &str) -> &'static [&'static str];
    fn vector_bytes(&self, processor: &Processor) -> u64;
}

impl Host {
    pub fn processor_names(&self) -> Vec<&'static str> {
        self.family.names()
    }

    pub fn processor(&'static self, name: &str) -> Option<Processor> {
        let is_known = self.processor_names().contains(&name);
        is_known.then(|| Processor {
            host: self,
            name: name.into(),
            features: Vec::new(),
            tune: None,
        })
    }

    /// Code for it runs on every processor of the family.
    pub fn baseline_processor(&'static self) -> Processor {
        let name = self.family.baseline().into();
        Processor { host: self, name, features: Vec::new(), tune: Some(Processor::GENERIC.into()) }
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
