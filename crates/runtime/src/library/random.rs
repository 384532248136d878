//! Random numbers. A given seed yields gfortran's sequence, so that seeded results carry over.

use super::{Outcome, require_size, set_integers};
use crate::number::{Float, Rounding};
use crate::variable::{Variable, load_integer};
use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

/// Blackman and Vigna's xoshiro256**.
#[derive(Clone, Copy)]
struct Generator([u64; 4]);

/// A seed is the state masked with this, so that small seeds make good states.
const SEED_MASK: [u64; 4] =
    [0xbd0c_5b6e_50c2_df49, 0xd460_61cd_46e1_df38, 0xbb4f_4d4e_d610_3544, 0x114a_583d_0756_ad39];
/// The default integers in a seed.
const SEED_SIZE: usize = 8;

impl Generator {
    fn unpredictable() -> Generator {
        let entropy = RandomState::new();
        Generator([0u8, 1, 2, 3].map(|word| entropy.hash_one(word)))
    }

    /// A state that depends on these alone. The first steps spread their bits through all of it.
    fn from_numbers(first: u64, second: u64) -> Generator {
        let [a, b, c, d] = SEED_MASK;
        let mut generator = Generator([a ^ first, b ^ second, c, d]);
        (0..32).for_each(|_| _ = generator.next());
        generator
    }

    fn next(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        self.0 = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17), (b ^ d).rotate_left(45)];
        b.wrapping_mul(5).rotate_left(7).wrapping_mul(9)
    }

    /// Advances by 2^128 steps, to a sequence for another thread.
    fn jump(&mut self) {
        const POLYNOMIAL: [u64; 4] = [
            0x180e_c6d3_3cfd_0aba,
            0xd5a6_1266_f0c9_392c,
            0xa958_2618_e03f_c9aa,
            0x39ab_dc45_29b1_661c,
        ];
        let mut sum = [0; 4];
        for bit in 0..256 {
            if POLYNOMIAL[bit / 64] >> (bit % 64) & 1 == 1 {
                sum = std::array::from_fn(|word| sum[word] ^ self.0[word]);
            }
            self.next();
        }
        self.0 = sum;
    }

    /// Stores a real in [0, 1).
    #[inline(always)]
    fn fill(&mut self, item: &mut [u8], kind: u8) {
        let bits = self.next();
        match kind {
            4 => item.copy_from_slice(&((bits >> 40) as f32 / (1 << 24) as f32).to_ne_bytes()),
            8 => item.copy_from_slice(&((bits >> 11) as f64 / (1u64 << 53) as f64).to_ne_bytes()),
            _ => {
                let low = if kind == 16 { self.next() } else { 0 };
                let precision = Float::precision(kind);
                let fraction = (u128::from(bits) << 64 | u128::from(low)) >> (128 - precision);
                Float::finite(false, fraction, -(precision as i32)).store(
                    item,
                    kind,
                    Rounding::Zero,
                );
            }
        }
    }
}

/// The state for the next thread that needs one.
static NEXT_STREAM: Mutex<Option<Generator>> = Mutex::new(None);
/// Counts seedings, after each of which every thread takes a new state.
static SEEDINGS: AtomicU64 = AtomicU64::new(1);

thread_local! {
    /// This thread's state, and the seeding that it stems from.
    static OWN: Cell<(u64, Generator)> = const { Cell::new((0, Generator([0; 4]))) };
}

fn with_generator<T>(action: impl FnOnce(&mut Generator) -> T) -> T {
    let (seeding, mut generator) = OWN.get();
    let current = SEEDINGS.load(Ordering::Acquire);
    if seeding != current {
        let mut next = NEXT_STREAM.lock().unwrap_or_else(PoisonError::into_inner);
        let next = next.get_or_insert_with(Generator::unpredictable);
        generator = *next;
        next.jump();
    }
    let result = action(&mut generator);
    OWN.set((current, generator));
    result
}

/// Gives this thread the state `generator`, and the others streams that follow from it.
fn reseed(mut generator: Generator) {
    let mut next = NEXT_STREAM.lock().unwrap_or_else(PoisonError::into_inner);
    OWN.set((SEEDINGS.fetch_add(1, Ordering::AcqRel) + 1, generator));
    generator.jump();
    *next = Some(generator);
}

pub fn random_number(harvest: Variable) {
    let (kind, size) = (harvest.kind(), harvest.elem_len());
    let mut runs = harvest.into_runs();
    with_generator(|generator| {
        for run in 0..runs.count() {
            let items = runs.element_mut(run);
            // With the kind known, and the state in registers, this is a tight loop.
            let mut state = *generator;
            match kind {
                4 => items.chunks_exact_mut(4).for_each(|item| state.fill(item, 4)),
                8 => items.chunks_exact_mut(8).for_each(|item| state.fill(item, 8)),
                _ => items.chunks_exact_mut(size).for_each(|item| state.fill(item, kind)),
            }
            *generator = state;
        }
    });
}

/// The word of the state, and the shift within it, of a seed's element.
fn seed_place(index: usize) -> (usize, usize) {
    let half_word = SEED_SIZE - 1 - index;
    (half_word / 2, half_word % 2 * 32)
}

pub fn random_seed(size: Option<Variable>, put: Option<Variable>, get: Option<Variable>) {
    if size.is_none() && put.is_none() && get.is_none() {
        reseed(Generator::unpredictable());
    }
    (SEED_SIZE as i64).report(size);
    if let Some(seed) = put {
        require_size(&seed, SEED_SIZE, "RANDOM_SEED");
        let mut state = SEED_MASK;
        for index in 0..SEED_SIZE {
            let (word, shift) = seed_place(index);
            state[word] ^= u64::from(load_integer(seed.element(index)) as u32) << shift;
        }
        reseed(Generator(state));
    }
    if let Some(mut seed) = get {
        let state = with_generator(|generator| generator.0);
        let values: [i64; SEED_SIZE] = std::array::from_fn(|index| {
            let (word, shift) = seed_place(index);
            (((state[word] ^ SEED_MASK[word]) >> shift) as i32).into()
        });
        set_integers(&mut seed, &values, "RANDOM_SEED");
    }
}

pub fn random_init(repeatable: bool, image_distinct: bool) {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let start = match crate::image::THIS.get() {
        Some(image) if !repeatable && !image_distinct => {
            Generator::from_numbers(image.seed, CALLS.fetch_add(1, Ordering::Relaxed))
        }
        // The first image has the sequence that a lone one has.
        Some(image) if repeatable && image_distinct && image.number > 1 => {
            Generator::from_numbers(image.number, 0)
        }
        _ if repeatable => Generator(SEED_MASK),
        _ => Generator::unpredictable(),
    };
    reseed(start);
}

/// The state of RAND and IRAND: Park and Miller's minimal standard generator.
static LEGACY: AtomicI64 = AtomicI64::new(1);
const LEGACY_MODULUS: i64 = i32::MAX as i64;

pub fn srand(seed: i64) {
    LEGACY.store(
        if seed == 0 { 123_459_876 } else { seed.rem_euclid(LEGACY_MODULUS) },
        Ordering::Relaxed,
    );
}

/// A flag of 1 restarts the sequence, and any other but 0 is a new seed.
pub fn irand(flag: Option<i64>) -> i64 {
    match flag {
        None | Some(0) => {}
        Some(1) => srand(0),
        Some(seed) => srand(seed),
    }
    let step = |state: i64| state * 16807 % LEGACY_MODULUS;
    step(LEGACY.update(Ordering::Relaxed, Ordering::Relaxed, step))
}

pub fn rand(flag: Option<i64>) -> f64 {
    let leading_bits = (irand(flag) - 1).max(0) >> 8;
    leading_bits as f64 / f64::from(1 << 23)
}
