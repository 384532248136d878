//! The constants of the vector functions, computed to about 100 bits when the runtime is built.

/// A sum of two doubles, of which the second is much smaller.
#[derive(Clone, Copy)]
pub struct Pair {
    pub high: f64,
    pub low: f64,
}

impl Pair {
    const fn of(value: f64) -> Pair {
        Pair { high: value, low: 0.0 }
    }

    const fn exact_sum(first: f64, second: f64) -> Pair {
        let high = first + second;
        let part_of_second = high - first;
        Pair { high, low: (first - (high - part_of_second)) + (second - part_of_second) }
    }

    const fn plus(self, other: Pair) -> Pair {
        let sum = Pair::exact_sum(self.high, other.high);
        Pair::exact_sum(sum.high, sum.low + self.low + other.low)
    }

    const fn times(self, other: Pair) -> Pair {
        let high = self.high * other.high;
        let low = self.high.mul_add(other.high, -high);
        Pair::exact_sum(high, low + self.high * other.low + self.low * other.high)
    }

    const fn over(self, divisor: f64) -> Pair {
        let high = self.high / divisor;
        Pair::exact_sum(high, (high.mul_add(-divisor, self.high) + self.low) / divisor)
    }

    /// Taylor's series, with these signs for its terms in turn.
    const fn series(self, signs: [f64; 4]) -> Pair {
        let (mut sum, mut term, mut power) = (Pair::of(0.0), Pair::of(1.0), 0);
        while power < 48 {
            sum = sum.plus(term.times(Pair::of(signs[power % 4])));
            power += 1;
            term = term.times(self).over(power as f64);
        }
        sum
    }

    /// By Newton's method.
    const fn logarithm(value: f64) -> Pair {
        let (mut guess, mut round) = (Pair::of(0.0), 0);
        while round < 9 {
            let ratio = guess.series(DECAY).times(Pair::of(value));
            guess = guess.plus(ratio.plus(Pair::of(-1.0)));
            round += 1;
        }
        guess
    }

    /// With a multiple of 2 to the power -42 as its high part.
    const fn shortened(self) -> Pair {
        let high = self.high + 1536.0 - 1536.0;
        Pair { high, low: self.high - high + self.low }
    }
}

const GROWTH: [f64; 4] = [1.0; 4];
const DECAY: [f64; 4] = [1.0, -1.0, 1.0, -1.0];
const SINE: [f64; 4] = [0.0, 1.0, 0.0, -1.0];
const COSINE: [f64; 4] = [1.0, 0.0, -1.0, 0.0];

#[repr(align(64))]
pub struct Table {
    pub high: [f64; 16],
    pub low: [f64; 16],
}

impl Table {
    const EMPTY: Table = Table { high: [0.0; 16], low: [0.0; 16] };

    const fn of_series(step: Pair, signs: [f64; 4]) -> Table {
        let (mut table, mut index) = (Table::EMPTY, 0);
        while index < 16 {
            let Pair { high, low } = step.times(Pair::of(index as f64)).series(signs);
            (table.high[index], table.low[index]) = (high, low);
            index += 1;
        }
        table
    }
}

const LOG_2: Pair = Pair::logarithm(2.0);
pub const SHORT_LOG_2: Pair = LOG_2.shortened();
pub const EXPONENT_STEP: Pair = LOG_2.over(16.0);
pub static POWERS_OF_TWO: Table = Table::of_series(EXPONENT_STEP, GROWTH);

/// The double nearest to pi lacks about its own sine.
const PI: Pair = {
    let high = std::f64::consts::PI;
    Pair { high, low: Pair::of(high).series(SINE).high }
};
pub const ANGLE_STEP: Pair = PI.over(16.0);
pub static SINES: Table = Table::of_series(ANGLE_STEP, SINE);
pub static COSINES: Table = Table::of_series(ANGLE_STEP, COSINE);

/// The doubles from `LEAST_FRACTION` to twice that are 16 runs of equal length, and 1 is the middle
/// of one.
const FIRST_MIDDLE: u64 = 0.75f64.to_bits();
const RUN: u64 = 1 << 48;
pub const LEAST_FRACTION: f64 = f64::from_bits(FIRST_MIDDLE - RUN / 2);

/// Of the middle of each run.
pub static INVERSES: [f64; 16] = {
    let (mut inverses, mut index) = ([0.0; 16], 0);
    while index < 16 {
        inverses[index] = 1.0 / f64::from_bits(FIRST_MIDDLE + RUN * index as u64);
        index += 1;
    }
    inverses
};

/// What multiplying by each of those takes from a logarithm.
pub static LOGARITHMS: Table = {
    let (mut table, mut index) = (Table::EMPTY, 0);
    while index < 16 {
        let Pair { high, low } = Pair::logarithm(INVERSES[index]).shortened();
        (table.high[index], table.low[index]) = (0.0 - high, 0.0 - low);
        index += 1;
    }
    table
};

/// Every `step`th coefficient of a Taylor's series, from that of the power `first` on.
const fn coefficients<const COUNT: usize>(
    signs: [f64; 4],
    first: usize,
    step: usize,
) -> [f64; COUNT] {
    let (mut all, mut factorial, mut power) = ([0.0; COUNT], 1.0, 0);
    while power < first + step * COUNT {
        if power >= first && (power - first).is_multiple_of(step) {
            all[(power - first) / step] = signs[power % 4] / factorial;
        }
        power += 1;
        factorial *= power as f64;
    }
    all
}

pub const EXPONENTIAL_SERIES: [f64; 7] = coefficients(GROWTH, 2, 1);
pub const SINE_SERIES: [f64; 5] = coefficients(SINE, 3, 2);
pub const COSINE_SERIES: [f64; 5] = coefficients(COSINE, 2, 2);

/// Of log(1 + r), from the third power on.
pub const LOGARITHM_SERIES: [f64; 11] = {
    let (mut all, mut index) = ([0.0; 11], 0);
    while index < all.len() {
        all[index] = DECAY[index % 4] / (index + 3) as f64;
        index += 1;
    }
    all
};
