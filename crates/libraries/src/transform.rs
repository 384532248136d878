//! A batch of Fourier transforms, computed by the host. Dimensions are in C's order: the last
//! varies fastest, and is the one that a real transform halves.

use crate::memory::{Axis, Complex, Layout, Memory, Numbers};
use crate::{Address, Result, Stream};
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftPlanner};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Complex,
    FromReal,
    ToReal,
}

/// Where the elements of one side lie, in cuFFT's advanced layout.
pub struct Embedding {
    /// The room for each dimension. That of the first does not matter.
    pub room: Vec<usize>,
    pub stride: usize,
    /// Between the members of the batch.
    pub distance: usize,
}

pub struct Shape {
    pub kind: Kind,
    pub is_double: bool,
    pub sizes: Vec<usize>,
    pub batch: usize,
    /// Of the input and the output.
    pub embeddings: Option<[Embedding; 2]>,
}

pub struct Transform {
    pub shape: Shape,
    /// Forward and inverse, for each dimension whose transform is complex.
    complex: Vec<[Arc<dyn Fft<f64>>; 2]>,
    from_real: Option<Arc<dyn RealToComplex<f64>>>,
    to_real: Option<Arc<dyn ComplexToReal<f64>>>,
}

/// The input or the output.
struct Side {
    numbers: Numbers,
    /// The batch, then each dimension.
    layout: Layout,
}

impl Shape {
    fn last_size(&self) -> usize {
        self.sizes[self.sizes.len() - 1]
    }

    /// The elements along the last dimension, on the complex side.
    fn row_length(&self) -> usize {
        if self.kind == Kind::Complex { self.last_size() } else { self.last_size() / 2 + 1 }
    }

    fn is_complex(&self, is_output: bool) -> bool {
        self.kind != if is_output { Kind::ToReal } else { Kind::FromReal }
    }

    /// The elements along each dimension of one side.
    pub fn counts(&self, is_output: bool) -> Vec<usize> {
        let mut counts = self.sizes.clone();
        if self.is_complex(is_output) {
            counts[self.sizes.len() - 1] = self.row_length();
        }
        counts
    }

    fn side(&self, is_output: bool, is_in_place: bool) -> Side {
        let is_complex = self.is_complex(is_output);
        let counts = self.counts(is_output);
        let mut room = counts.clone();
        if is_in_place && !is_complex {
            // Each real row is padded to take its complex one.
            room[counts.len() - 1] = 2 * self.row_length();
        }
        let basic = Embedding { distance: room.iter().product(), room, stride: 1 };
        let embedding =
            self.embeddings.as_ref().map_or(&basic, |both| &both[usize::from(is_output)]);
        let mut axes = vec![Axis { count: self.batch, step: embedding.distance }];
        for (dimension, &count) in counts.iter().enumerate() {
            let inner: usize = embedding.room[dimension + 1..].iter().product();
            axes.push(Axis { count, step: inner * embedding.stride });
        }
        let numbers = Numbers { start: 0, is_double: self.is_double, is_complex };
        Side { numbers, layout: Layout { element_bytes: numbers.element_bytes(), axes } }
    }
}

impl Side {
    /// The place of each element of a row of one member of the batch.
    fn places(&self, member: usize, mut row: usize) -> impl Iterator<Item = usize> + use<> {
        let [batch, outer @ .., last] = &self.layout.axes[..] else {
            unreachable!("a transform has a dimension")
        };
        let mut first = member * batch.step;
        for axis in outer.iter().rev() {
            first += row % axis.count * axis.step;
            row /= axis.count;
        }
        let step = last.step;
        (0..last.count).map(move |index| first + index * step)
    }

    fn read(&self, member: usize, row: usize) -> impl Iterator<Item = Complex> {
        // SAFETY: the place is within the layout.
        self.places(member, row).map(|place| unsafe { self.numbers.get(place) })
    }

    fn write(&self, member: usize, row: usize, values: impl Iterator<Item = Complex>) {
        for (place, value) in self.places(member, row).zip(values) {
            // SAFETY: the place is within the layout.
            unsafe { self.numbers.set(place, value) };
        }
    }
}

impl Transform {
    pub fn new(shape: Shape) -> Transform {
        let (kind, last) = (shape.kind, shape.last_size());
        let complex_sizes = &shape.sizes[..shape.sizes.len() - usize::from(kind != Kind::Complex)];
        let mut planner = FftPlanner::new();
        let both = |&size| [planner.plan_fft_forward(size), planner.plan_fft_inverse(size)];
        Transform {
            complex: complex_sizes.iter().map(both).collect(),
            from_real: (kind == Kind::FromReal)
                .then(|| RealFftPlanner::new().plan_fft_forward(last)),
            to_real: (kind == Kind::ToReal).then(|| RealFftPlanner::new().plan_fft_inverse(last)),
            shape,
        }
    }

    pub fn run(
        &self,
        memory: Memory,
        stream: Stream,
        [from, to]: [Address; 2],
        is_inverse: bool,
    ) -> Result {
        let shape = &self.shape;
        let mut input = shape.side(false, from == to);
        let mut output = shape.side(true, from == to);
        let mut source = memory.view(from, &input.layout, stream)?;
        let mut result = memory.blank_view(to, &output.layout, stream)?;
        input.numbers.start = source.start();
        output.numbers.start = result.start();

        // In an advanced layout, one member's result may cover the input of another.
        let may_overlap = from == to && shape.embeddings.is_some() && shape.kind != Kind::Complex;
        let at_once = if may_overlap { shape.batch } else { 1 };
        let counts = shape.counts(shape.kind == Kind::FromReal);
        let length = counts.iter().product();
        let mut spectra = vec![Complex::ZERO; at_once * length];
        for first in (0..shape.batch).step_by(at_once) {
            for (member, spectrum) in (first..).zip(spectra.chunks_mut(length)) {
                self.load(&input, member, spectrum);
            }
            for (member, spectrum) in (first..).zip(spectra.chunks_mut(length)) {
                self.transform_complex(spectrum, &counts, is_inverse);
                self.store(&output, member, spectrum);
            }
        }
        result.store()
    }

    /// Real rows are transformed on their way in.
    fn load(&self, input: &Side, member: usize, spectrum: &mut [Complex]) {
        for (number, row) in spectrum.chunks_mut(self.shape.row_length()).enumerate() {
            let values = input.read(member, number);
            if let Some(from_real) = &self.from_real {
                let mut reals: Vec<f64> = values.map(|value| value.re).collect();
                from_real.process(&mut reals, row).expect("the lengths are the plan's");
            } else {
                row.iter_mut().zip(values).for_each(|(element, value)| *element = value);
            }
        }
    }

    /// Real rows are transformed on their way out.
    fn store(&self, output: &Side, member: usize, spectrum: &mut [Complex]) {
        let size = self.shape.last_size();
        for (number, row) in spectrum.chunks_mut(self.shape.row_length()).enumerate() {
            let Some(to_real) = &self.to_real else {
                output.write(member, number, row.iter().copied());
                continue;
            };
            // These are real in the transform of real data, but for rounding.
            row[0].im = 0.0;
            if size.is_multiple_of(2) {
                row[size / 2].im = 0.0;
            }
            let mut reals = vec![0.0; size];
            to_real.process(row, &mut reals).expect("the lengths are the plan's");
            output.write(member, number, reals.into_iter().map(Complex::from));
        }
    }

    fn transform_complex(&self, spectrum: &mut [Complex], counts: &[usize], is_inverse: bool) {
        for (dimension, both) in self.complex.iter().enumerate() {
            let fft = &both[usize::from(is_inverse)];
            let step: usize = counts[dimension + 1..].iter().product();
            if step == 1 {
                fft.process(spectrum);
                continue;
            }
            let mut line = vec![Complex::ZERO; fft.len()];
            let mut scratch = vec![Complex::ZERO; fft.get_inplace_scratch_len()];
            for block in spectrum.chunks_mut(step * fft.len()) {
                for first in 0..step {
                    let places = || (first..).step_by(step).take(fft.len()).enumerate();
                    places().for_each(|(index, place)| line[index] = block[place]);
                    fft.process_with_scratch(&mut line, &mut scratch);
                    places().for_each(|(index, place)| block[place] = line[index]);
                }
            }
        }
    }
}
