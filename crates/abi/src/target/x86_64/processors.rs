//! The x86-64 processors that code can be generated for, and the `-m` options.

use crate::target::host::{Family, is_among};
use crate::target::{InstructionSet, Processor, VectorVersions};

const WITHOUT_AVX2: &str = "x86-64 x86-64-v2 nocona core2 nehalem corei7 westmere sandybridge \
    corei7-avx ivybridge core-avx-i bonnell atom silvermont slm goldmont goldmont-plus tremont k8 \
    opteron athlon64 amdfam10 barcelona btver1 btver2 bdver1 bdver2 bdver3";

const WITH_AVX2: &str = "x86-64-v3 x86-64-v4 haswell core-avx2 broadwell skylake skylake-avx512 \
    cascadelake cooperlake cannonlake icelake-client icelake-server tigerlake rocketlake \
    sapphirerapids emeraldrapids graniterapids alderlake raptorlake meteorlake arrowlake \
    lunarlake pantherlake sierraforest grandridge clearwaterforest knl knm bdver4 znver1 znver2 \
    znver3 znver4 znver5";

const FEATURES: &str = "sse3 ssse3 sse4.1 sse4.2 avx avx2 fma f16c bmi bmi2 popcnt lzcnt \
    avx512f avx512cd avx512bw avx512dq avx512vl avx512ifma avx512vbmi avx512vbmi2 avx512vnni \
    avx512bitalg avx512vpopcntdq avx512bf16 avxvnni sse4a fma4 xop aes pclmul movbe adx sha gfni \
    vaes cx16 sahf mmx";

/// An option whose name has one of these words only tunes GCC's code, so it is accepted and ignored.
const TUNING_WORDS: &str = "accumulate align aligned branch fentry frame gather ieee inline memcpy \
    memset move prefer preferred push recip red relax return scatter split stack stackrealign store \
    stringop stv tls tune veclibabi vzeroupper";

// The bits of libgcc's `__cpu_model`, which it fills before any other constructor runs.
/// AVX2, FMA for the runtime's vector functions, BMI and BMI2.
const AVX2: u32 = 1 << 10 | 1 << 14 | 1 << 16 | 1 << 17;
/// The foundation, VL, BW, DQ and CD.
const AVX512: u32 = 1 << 15 | 0xf << 20;
/// Only the processors before this extension slow down on vectors of 64 bytes.
const AVX512_VBMI2: u32 = 1 << 31;

pub const VECTOR_VERSIONS: VectorVersions = VectorVersions {
    feature_word: ("__cpu_model", 12),
    sets: &[
        InstructionSet {
            name: "avx512",
            needs: AVX2 | AVX512 | AVX512_VBMI2,
            features: "+avx2,+bmi,+bmi2,+avx512f,+avx512vl,+avx512bw,+avx512dq,+avx512cd,\
                +prefer-no-gather,+prefer-no-scatter",
            vector_bytes: 64,
        },
        InstructionSet {
            name: "avx2",
            needs: AVX2,
            features: "+avx2,+bmi,+bmi2",
            vector_bytes: 32,
        },
    ],
};

fn only_tunes(option: &str) -> bool {
    let name = option.split('=').next().unwrap_or_default();
    name.split('-').any(|word| is_among(word, TUNING_WORDS))
}

#[derive(Debug)]
pub struct Processors;

impl Family for Processors {
    fn names(&self) -> Vec<&'static str> {
        WITHOUT_AVX2.split_whitespace().chain(WITH_AVX2.split_whitespace()).collect()
    }

    fn resolve(&self, name: &str) -> Option<(String, Vec<String>)> {
        self.names().contains(&name).then(|| (name.into(), Vec::new()))
    }

    fn baseline(&self) -> &'static str {
        "x86-64"
    }

    fn cpu_option_chooses_instructions(&self) -> bool {
        false
    }

    fn is_generic_tuning(&self, name: &str) -> bool {
        matches!(name, "generic" | "intel")
    }

    fn features_of_option(&self, word: &str) -> Option<Vec<String>> {
        let (sign, name) = word.strip_prefix("no-").map_or(('+', word), |name| ('-', name));
        match word {
            _ if is_among(name, FEATURES) => Some(vec![format!("{sign}{name}")]),
            "sse4" => Some(vec!["+sse4.2".into()]),
            // Every processor has these.
            "sse" | "sse2" | "64" | "fpmath=sse" => Some(Vec::new()),
            _ => only_tunes(name).then(Vec::new),
        }
    }

    fn tuning_features(&self, name: &str) -> &'static [&'static str] {
        // LLVM takes AVX-512's gathers and scatters for fast, but on Zen single accesses beat them.
        if name.starts_with("znver") { &["+prefer-no-gather", "+prefer-no-scatter"] } else { &[] }
    }

    fn vector_bytes(&self, processor: &Processor) -> u64 {
        let has_avx2 = processor.states("avx") != Some(false)
            && processor.states("avx2").unwrap_or_else(|| is_among(&processor.name, WITH_AVX2));
        // Intel's processors slow down on 64 bytes, so there LLVM keeps to 32.
        let likes_avx512 = matches!(processor.name.as_str(), "znver4" | "znver5");
        match has_avx2 {
            true if likes_avx512 && processor.states("avx512f") != Some(false) => 64,
            true => 32,
            false => 16,
        }
    }
}
