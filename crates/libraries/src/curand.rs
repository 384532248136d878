//! The routines of cuRAND that the host calls.

use crate::library::LazyLibrary;
use crate::memory::{Layout, Memory};
use crate::registry::Registry;
use crate::xorwow::{Lane, Xorwow};
use crate::{Address, Failure, Result, Status, Stream, require, routines};
use std::ffi::{c_int, c_uint};

static CURAND: LazyLibrary = LazyLibrary::new("NVIDIA's cuRAND", &["libcurand.so.10"]);

const NOT_INITIALIZED: Status = 101;
const TYPE_ERROR: Status = 103;
const OUT_OF_RANGE: Status = 104;
const LENGTH_NOT_MULTIPLE: Status = 105;

/// That of the interface which is offered where there is no GPU.
const VERSION: c_int = 10_400;

struct Generator {
    sequence: Xorwow,
    /// Where its results go.
    memory: Memory,
    stream: Stream,
}

static GENERATORS: Registry<Generator> = Registry::new(NOT_INITIALIZED);

fn needs_gpu(what: &str) -> Result {
    Err(Failure::Fatal(format!("{what} is supported only on a GPU")))
}

fn create(generator: &mut usize, kind: c_int, memory: Memory) -> Result {
    match kind {
        100 | 101 => {
            *generator =
                GENERATORS.add(Generator { sequence: Xorwow::default(), memory, stream: 0 });
            Ok(())
        }
        121 | 141 | 142 | 161 | 200..=204 => needs_gpu(
            "A generator other than CURAND_RNG_PSEUDO_DEFAULT or CURAND_RNG_PSEUDO_XORWOW",
        ),
        _ => Err(Failure::Status(TYPE_ERROR)),
    }
}

/// Fills an array, with `N` values from each turn of a lane.
fn generate<T, const N: usize>(
    generator: usize,
    array: Address,
    count: usize,
    draw: impl Fn(&mut Lane) -> [T; N],
) -> Result {
    GENERATORS.with(generator, |Generator { sequence, memory, stream }| {
        require(count.is_multiple_of(N), LENGTH_NOT_MULTIPLE)?;
        require(count <= isize::MAX as usize / size_of::<T>(), OUT_OF_RANGE)?;
        let layout = Layout::contiguous(size_of::<T>(), count);
        let mut view = memory.blank_view(array, &layout, *stream)?;
        let first = view.start() as *mut [T; N];
        for index in 0..count / N {
            // SAFETY: the view has `count` values.
            unsafe { first.add(index).write_unaligned(draw(sequence.next_lane())) };
        }
        view.store()
    })
}

/// Two normal values from two uniform ones, by Box and Muller's method.
fn normal_singles(lane: &mut Lane, mean: f32, deviation: f32) -> [f32; 2] {
    let radius = (-2.0 * lane.single().ln()).sqrt();
    let angle = lane.single() * std::f32::consts::TAU;
    [angle.sin(), angle.cos()].map(|part| part * radius * deviation + mean)
}

fn normal_doubles(lane: &mut Lane, mean: f64, deviation: f64) -> [f64; 2] {
    let radius = (-2.0 * lane.double().ln()).sqrt();
    let angle = lane.double() * std::f64::consts::TAU;
    [angle.sin(), angle.cos()].map(|part| part * radius * deviation + mean)
}

/// Refuses a request that only quasi-random generators take.
fn not_for_xorwow(generator: usize) -> Result {
    GENERATORS.with(generator, |_| Err(Failure::Status(TYPE_ERROR)))
}

routines! {
    CURAND, memory;

    fn curandGetVersion(version: &mut c_int) {
        *version = VERSION;
        Ok(())
    }
    fn curandCreateGenerator(generator: &mut usize, kind: c_int) {
        create(generator, kind, memory)
    }
    fn curandCreateGeneratorHost(generator: &mut usize, kind: c_int) {
        create(generator, kind, Memory::Host)
    }
    fn curandDestroyGenerator(generator: usize) {
        GENERATORS.remove(generator)
    }
    fn curandSetStream(generator: usize, stream: Stream) {
        GENERATORS.update(generator, |generator| generator.stream = stream)
    }
    fn curandSetPseudoRandomGeneratorSeed(generator: usize, seed: u64) {
        GENERATORS.update(generator, |generator| generator.sequence.set_seed(seed))
    }
    fn curandSetGeneratorOffset(generator: usize, offset: u64) {
        GENERATORS.update(generator, |generator| generator.sequence.set_offset(offset))
    }
    fn curandSetGeneratorOrdering(generator: usize, order: c_int) {
        GENERATORS.with(generator, |_| match order {
            100 | 101 | 103 => Ok(()),
            102 | 104 => needs_gpu("A seeded or dynamic ordering"),
            _ => Err(Failure::Status(OUT_OF_RANGE)),
        })
    }
    fn curandSetQuasiRandomGeneratorDimensions(generator: usize, _dimensions: c_uint) {
        not_for_xorwow(generator)
    }
    fn curandGenerateSeeds(generator: usize) {
        // The first values that are asked for will start the lanes.
        GENERATORS.with(generator, |_| Ok(()))
    }

    fn curandGenerate(generator: usize, array: Address, count: usize) {
        generate(generator, array, count, |lane| [lane.bits()])
    }
    fn curandGenerateLongLong(generator: usize, _array: Address, _count: usize) {
        not_for_xorwow(generator)
    }
    fn curandGenerateUniform(generator: usize, array: Address, count: usize) {
        generate(generator, array, count, |lane| [lane.single()])
    }
    fn curandGenerateUniformDouble(generator: usize, array: Address, count: usize) {
        generate(generator, array, count, |lane| [lane.double()])
    }
    fn curandGenerateNormal(generator: usize, array: Address, count: usize, mean: f32, deviation: f32) {
        generate(generator, array, count, |lane| normal_singles(lane, mean, deviation))
    }
    fn curandGenerateNormalDouble(generator: usize, array: Address, count: usize, mean: f64, deviation: f64) {
        generate(generator, array, count, |lane| normal_doubles(lane, mean, deviation))
    }
    fn curandGenerateLogNormal(generator: usize, array: Address, count: usize, mean: f32, deviation: f32) {
        generate(generator, array, count, |lane| normal_singles(lane, mean, deviation).map(f32::exp))
    }
    fn curandGenerateLogNormalDouble(generator: usize, array: Address, count: usize, mean: f64, deviation: f64) {
        generate(generator, array, count, |lane| normal_doubles(lane, mean, deviation).map(f64::exp))
    }
}
