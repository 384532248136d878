//! The AArch64 processors and architectures that code can be generated for, and the `-m` options.

use crate::target::Processor;
use crate::target::host::{Family, is_among};

const GENERIC: &str = "generic";

/// Those that GCC and LLVM 19 both know.
const CORES: &str = "a64fx ampere1 ampere1a ampere1b apple-m1 apple-m2 apple-m3 apple-m4 carmel \
    cobalt-100 cortex-a35 cortex-a53 cortex-a55 cortex-a57 cortex-a510 cortex-a520 cortex-a72 \
    cortex-a73 cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-a78ae cortex-a78c cortex-a710 \
    cortex-a715 cortex-a720 cortex-a725 cortex-x1 cortex-x1c cortex-x2 cortex-x3 cortex-x4 cortex-x925 \
    grace neoverse-512tvb neoverse-e1 neoverse-n1 neoverse-n2 neoverse-n3 neoverse-v1 neoverse-v2 \
    neoverse-v3 oryon-1 thunderx thunderx2t99 thunderx3t110 tsv110";

const ARCHITECTURES: &str = "armv8-a armv8.1-a armv8.2-a armv8.3-a armv8.4-a armv8.5-a armv8.6-a \
    armv8.7-a armv8.8-a armv8.9-a armv9-a armv9.1-a armv9.2-a armv9.3-a armv9.4-a armv9.5-a";

/// What may follow a name after `+` or `+no`, where GCC and LLVM spell it alike.
const EXTENSIONS: &str = "aes bf16 crc crypto dotprod f32mm f64mm flagm fp16fml i8mm ls64 lse mops \
    pauth predres rcpc rdm sb sha2 sha3 sm4 ssbs sve sve2 sve2-aes sve2-bitperm sve2-sha3 sve2-sm4";
/// GCC's name, and LLVM's.
const RENAMED_EXTENSIONS: [(&str, &str); 5] =
    [("fp16", "fullfp16"), ("rdma", "rdm"), ("rng", "rand"), ("memtag", "mte"), ("profile", "spe")];

/// Every processor has these, and compiled code cannot do without them.
const ALWAYS: [&str; 2] = ["simd", "fp"];

/// These only tune or harden GCC's code, so they are accepted and ignored, with any value.
const TUNING_OPTIONS: &str = "branch-protection sign-return-address harden-sls sve-vector-bits \
    fix-cortex-a53-835769 fix-cortex-a53-843419 omit-leaf-frame-pointer override tls-dialect tls-size \
    low-precision-recip-sqrt low-precision-sqrt low-precision-div early-ra track-speculation";

/// LLVM's feature for one `+EXTENSION`, if it needs any.
fn extension_feature(word: &str) -> Option<Option<String>> {
    let (sign, name) = word.strip_prefix("no").map_or(('+', word), |name| ('-', name));
    let renamed = RENAMED_EXTENSIONS.iter().find(|(gcc, _)| *gcc == name).map(|(_, llvm)| *llvm);
    match renamed.or(is_among(name, EXTENSIONS).then_some(name)) {
        Some(feature) => Some(Some(format!("{sign}{feature}"))),
        None => ALWAYS.contains(&word).then_some(None),
    }
}

/// For `armv9.2-a`, `+v9.2a` and what GCC takes every such processor to have.
fn architecture_features(name: &str) -> Vec<String> {
    let version = name.trim_start_matches("arm").trim_end_matches("-a");
    let has_sve = version.starts_with("v9").then(|| "+sve2".to_owned());
    [format!("+{version}a")].into_iter().chain(has_sve).collect()
}

#[derive(Debug)]
pub struct Processors;

impl Family for Processors {
    fn names(&self) -> Vec<&'static str> {
        let names = CORES.split_whitespace().chain(ARCHITECTURES.split_whitespace());
        names.chain([GENERIC]).collect()
    }

    fn resolve(&self, text: &str) -> Option<(String, Vec<String>)> {
        let mut words = text.split('+');
        let (name, mut features) = match words.next()? {
            name if is_among(name, ARCHITECTURES) => (GENERIC, architecture_features(name)),
            name if is_among(name, CORES) || name == GENERIC => (name, Vec::new()),
            _ => return None,
        };
        for word in words {
            features.extend(extension_feature(word)?);
        }
        Some((name.into(), features))
    }

    fn baseline(&self) -> &'static str {
        GENERIC
    }

    fn cpu_option_chooses_instructions(&self) -> bool {
        true
    }

    fn is_generic_tuning(&self, name: &str) -> bool {
        name.starts_with(GENERIC)
    }

    fn features_of_option(&self, word: &str) -> Option<Vec<String>> {
        let (sign, name) = word.strip_prefix("no-").map_or(('+', word), |name| ('-', name));
        match word {
            _ if name == "strict-align" => Some(vec![format!("{sign}{name}")]),
            // Either way, atomics are right on every processor that the code is for.
            _ if name == "outline-atomics" => Some(Vec::new()),
            "abi=lp64" | "little-endian" => Some(Vec::new()),
            _ => is_among(name.split('=').next()?, TUNING_OPTIONS).then(Vec::new),
        }
    }

    fn tuning_features(&self, _: &str) -> &'static [&'static str] {
        // Unless the processor is known to have single instructions for atomics, libgcc looks.
        &["+outline-atomics"]
    }

    fn vector_bytes(&self, _: &Processor) -> u64 {
        16
    }
}
