//! The arguments of a routine from the table, and what they say of its data.

use crate::memory::{Axis, Layout};
use ferrotran_blas::{Data, Extent, MAX_PARAMETERS, Parameter, Role, Routine, Shape, Work};
use std::sync::LazyLock;

static ROUTINES: LazyLock<Vec<Routine>> = LazyLock::new(|| ferrotran_blas::routines().collect());

#[derive(Clone)]
pub struct Arguments {
    pub routine: Routine,
    /// The value or the address for each parameter.
    pub words: [i64; MAX_PARAMETERS],
}

impl Arguments {
    /// # Safety
    /// `first` must point to a word for each parameter of the routine with that number.
    pub unsafe fn new(number: i32, first: *const i64) -> Arguments {
        let routine = ROUTINES[number as usize];
        let mut words = [0; MAX_PARAMETERS];
        // SAFETY: the caller's promise.
        unsafe { first.copy_to(words.as_mut_ptr(), routine.parameters.len()) };
        Arguments { routine, words }
    }

    pub fn position(&self, name: &str) -> usize {
        let position = self.routine.parameters.iter().position(|parameter| parameter.name == name);
        position.expect("the table names only the routine's own parameters")
    }

    pub fn word(&self, name: &str) -> i64 {
        self.words[self.position(name)]
    }

    /// Each parameter that is data, with its position.
    pub fn data(&self) -> impl Iterator<Item = (usize, Data)> + use<> {
        let parameters = self.routine.parameters.iter().enumerate();
        parameters.filter_map(|(position, parameter)| match parameter.role {
            Role::Data(data) => Some((position, data)),
            _ => None,
        })
    }

    pub fn batch_count(&self) -> usize {
        if self.routine.is_batched() { self.word("batchCount") as usize } else { 1 }
    }

    fn extent(&self, extent: Extent) -> usize {
        // At level 1, a negative size means that there is nothing to do.
        let size = |name| self.word(name).max(0) as usize;
        match extent {
            Extent::One => 1,
            Extent::Of(name) => size(name),
            Extent::By(choice, plain, other) => {
                size(if self.word(choice) == 0 { plain } else { other })
            }
            Extent::Band(names) => 1 + names.iter().map(|name| size(name)).sum::<usize>(),
            Extent::Triangle(name) => size(name) * (size(name) + 1) / 2,
        }
    }

    /// That of one member of the batch.
    pub fn layout(&self, position: usize, data: Data) -> Layout {
        let adjacent = |count| Axis { count, step: 1 };
        let apart = |count| Axis { count, step: self.words[position + 1].unsigned_abs() as usize };
        let axes = match data.shape {
            Shape::Result | Shape::Status => Vec::new(),
            Shape::Scalars(count) => vec![adjacent(count)],
            Shape::Contiguous(length) => vec![adjacent(self.extent(length))],
            Shape::Vector(length) => vec![apart(self.extent(length))],
            Shape::Matrix(rows, columns) => {
                vec![adjacent(self.extent(rows)), apart(self.extent(columns))]
            }
        };
        Layout { element_bytes: self.routine.type_of(data.element).bytes(), axes }
    }

    /// The name of an argument that C's type cannot hold.
    pub fn too_wide(&self) -> Option<&'static str> {
        let is_too_wide = |&(parameter, &word): &(&Parameter, &i64)| {
            !matches!(parameter.role, Role::Data(_) | Role::Stride) && i32::try_from(word).is_err()
        };
        let mut pairs = self.routine.parameters.iter().zip(&self.words);
        pairs.find(is_too_wide).map(|(parameter, _)| parameter.name)
    }

    /// The name of an argument that cuBLAS refuses. BLAS would stop the program for it.
    pub fn invalid(&self) -> Option<&'static str> {
        let parameters = self.routine.parameters;
        let has_matrix = self
            .data()
            .any(|(_, data)| matches!(data.shape, Shape::Matrix(..) | Shape::Contiguous(_)));
        let is_valid = |position: usize| {
            let word = self.words[position];
            match parameters[position].role {
                Role::Choice(choice) => {
                    let letter = usize::try_from(word).ok().and_then(|it| choice.letters().get(it));
                    letter.is_some_and(|&letter| Some(letter) != self.meaningless_letter())
                }
                Role::Size | Role::BatchCount => word >= 0 || !has_matrix,
                Role::Step => match parameters[position - 1].role {
                    Role::Data(Data { shape: Shape::Matrix(rows, _), .. }) => {
                        word >= self.extent(rows).max(1) as i64
                    }
                    _ => word != 0 || !has_matrix || self.routine.work == Work::Scale,
                },
                Role::Stride | Role::Data(_) => true,
            }
        };
        let invalid = (0..parameters.len()).find(|&position| !is_valid(position));
        self.too_wide().or(invalid.map(|position| parameters[position].name))
    }

    /// A complex update of rank k is transposed in only the way that keeps its symmetry.
    fn meaningless_letter(&self) -> Option<u8> {
        match &self.routine.name[1..] {
            "herk" | "her2k" => Some(b'T'),
            "syrk" | "syr2k" if self.routine.ty.is_complex() => Some(b'C'),
            _ => None,
        }
    }
}
