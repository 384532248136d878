//! Marsaglia's generator XORWOW, seeded and interleaved as cuRAND does it, so that a program draws
//! the same numbers with and without a GPU.

use std::sync::LazyLock;

/// cuRAND takes each value in turn from one of so many parts of the sequence.
const LANES: usize = 4096;
/// The parts start 2 to this power steps apart.
const LANE_DISTANCE_LOG: u32 = 67;
const COUNTER_STEP: u32 = 362_437;

/// The part of the state whose step is linear in its bits.
type Register = [u32; 5];
const REGISTER_BITS: usize = 160;

fn shift([first, second, third, fourth, last]: Register) -> Register {
    let mixed = first ^ (first >> 2);
    [second, third, fourth, last, last ^ (last << 4) ^ mixed ^ (mixed << 1)]
}

/// Some number of steps, as what they make of each bit alone.
struct Jump([Register; REGISTER_BITS]);

impl Jump {
    fn one_step() -> Jump {
        Jump(std::array::from_fn(|bit| {
            let mut register = Register::default();
            register[bit / 32] = 1 << (bit % 32);
            shift(register)
        }))
    }

    fn apply(&self, register: Register) -> Register {
        let set_bits = (0..REGISTER_BITS).filter(|bit| register[bit / 32] >> (bit % 32) & 1 == 1);
        set_bits.fold(Register::default(), |sum, bit| {
            std::array::from_fn(|word| sum[word] ^ self.0[bit][word])
        })
    }
}

/// Those of 1, 2, 4 and so on steps, up to the distance between lanes.
static JUMPS: LazyLock<Vec<Jump>> = LazyLock::new(|| {
    let doubled = |jump: &Jump| Some(Jump(jump.0.map(|image| jump.apply(image))));
    let powers = std::iter::successors(Some(Jump::one_step()), doubled);
    powers.take(LANE_DISTANCE_LOG as usize + 1).collect()
});

#[derive(Clone, Copy)]
pub struct Lane {
    register: Register,
    counter: u32,
}

impl Lane {
    /// Marsaglia's starting state, changed by the seed with cuRAND's constants.
    fn seeded(seed: u64) -> Lane {
        let low = (seed as u32 ^ 0xaad2_6b49).wrapping_mul(1_099_087_573);
        let high = ((seed >> 32) as u32 ^ 0xf7dc_efdd).wrapping_mul(2_591_861_531);
        let register = [
            low.wrapping_add(123_456_789),
            low ^ 362_436_069,
            high.wrapping_add(521_288_629),
            high ^ 88_675_123,
            low.wrapping_add(5_783_321),
        ];
        Lane { register, counter: low.wrapping_add(high).wrapping_add(6_615_241) }
    }

    fn skip(&mut self, steps: u64) {
        for power in (0..u64::BITS as usize).filter(|power| steps >> power & 1 == 1) {
            self.register = JUMPS[power].apply(self.register);
        }
        self.counter = self.counter.wrapping_add(COUNTER_STEP.wrapping_mul(steps as u32));
    }

    pub fn bits(&mut self) -> u32 {
        self.register = shift(self.register);
        self.counter = self.counter.wrapping_add(COUNTER_STEP);
        self.register[4].wrapping_add(self.counter)
    }

    /// Above 0, and at most 1.
    pub fn single(&mut self) -> f32 {
        const UNIT: f32 = 1.0 / (1u64 << 32) as f32;
        self.bits() as f32 * UNIT + UNIT / 2.0
    }

    /// Above 0, and at most 1.
    pub fn double(&mut self) -> f64 {
        const UNIT: f64 = 1.0 / (1u64 << 53) as f64;
        let low = u64::from(self.bits());
        let high = u64::from(self.bits());
        (low ^ (high << 21)) as f64 * UNIT + UNIT / 2.0
    }
}

#[derive(Default)]
pub struct Xorwow {
    seed: u64,
    /// The offset, and one more for each turn that a lane has had since.
    position: u64,
    /// Empty until they are needed.
    lanes: Vec<Lane>,
}

impl Xorwow {
    pub fn set_seed(&mut self, seed: u64) {
        self.seed = seed;
        self.lanes.clear();
    }

    pub fn set_offset(&mut self, offset: u64) {
        self.position = offset;
        self.lanes.clear();
    }

    /// The lane whose turn it is to give a value, or a pair of normal ones.
    pub fn next_lane(&mut self) -> &mut Lane {
        let turn = (self.position % LANES as u64) as usize;
        if self.lanes.is_empty() {
            let mut lane = Lane::seeded(self.seed);
            lane.skip(self.position / LANES as u64);
            for _ in 0..LANES {
                self.lanes.push(lane);
                lane.register = JUMPS[LANE_DISTANCE_LOG as usize].apply(lane.register);
            }
            self.lanes[..turn].iter_mut().for_each(|lane| lane.skip(1));
        }
        self.position = self.position.wrapping_add(1);
        &mut self.lanes[turn]
    }
}
