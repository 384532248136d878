//! The x86-64 processors that code can be generated for.

/// Processors without AVX2, by the names that GCC and LLVM share.
const NARROW: &str = "x86-64 x86-64-v2 nocona core2 nehalem corei7 westmere sandybridge \
    corei7-avx ivybridge core-avx-i bonnell atom silvermont slm goldmont goldmont-plus tremont k8 \
    opteron athlon64 amdfam10 barcelona btver1 btver2 bdver1 bdver2 bdver3";

/// Processors with AVX2.
const WIDE: &str = "x86-64-v3 x86-64-v4 haswell core-avx2 broadwell skylake skylake-avx512 \
    cascadelake cooperlake cannonlake icelake-client icelake-server tigerlake rocketlake \
    sapphirerapids emeraldrapids graniterapids alderlake raptorlake meteorlake arrowlake \
    lunarlake pantherlake sierraforest grandridge clearwaterforest knl knm bdver4 znver1 znver2 \
    znver3 znver4 znver5";

#[derive(Clone, Debug)]
pub struct Processor {
    pub name: String,
    /// Departures from what the name implies, such as `+avx2` or `-fma`. The last one wins.
    pub features: Vec<String>,
    /// The processor to schedule for, if it is another.
    pub tune: Option<String>,
}

impl Default for Processor {
    fn default() -> Processor {
        Processor { name: "x86-64".into(), features: Vec::new(), tune: Some("generic".into()) }
    }
}

impl Processor {
    pub fn names() -> impl Iterator<Item = &'static str> {
        NARROW.split(' ').chain(WIDE.split(' '))
    }

    pub fn named(name: &str) -> Option<Processor> {
        let known = Processor::names().any(|known| known == name);
        known.then(|| Processor { name: name.into(), features: Vec::new(), tune: None })
    }

    /// The features as LLVM takes them, with our own tuning.
    pub(crate) fn feature_list(&self) -> String {
        // LLVM takes AVX-512's gathers and scatters for fast, but on Zen single accesses beat them.
        let is_zen = self.tune.as_ref().unwrap_or(&self.name).starts_with("znver");
        let tuning = if is_zen { &["+prefer-no-gather", "+prefer-no-scatter"][..] } else { &[] };
        let stated = self.features.iter().map(String::as_str);
        stated.chain(tuning.iter().copied()).collect::<Vec<_>>().join(",")
    }

    /// The bytes in the widest vectors that LLVM uses for loops.
    pub(crate) fn vector_bytes(&self) -> u64 {
        let stated = |name: &str| {
            let last = self.features.iter().rev().find(|feature| feature[1..] == *name);
            last.map(|feature| feature.starts_with('+'))
        };
        let has_avx2 = stated("avx") != Some(false)
            && stated("avx2").unwrap_or_else(|| WIDE.split(' ').any(|name| name == self.name));
        // Intel's processors slow down on 64 bytes, so there LLVM keeps to 32.
        let likes_avx512 = matches!(self.name.as_str(), "znver4" | "znver5");
        match has_avx2 {
            true if likes_avx512 && stated("avx512f") != Some(false) => 64,
            true => 32,
            false => 16,
        }
    }
}
