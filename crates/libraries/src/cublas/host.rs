//! The arithmetic of a routine whose data the host can reach: mostly the system's BLAS and LAPACK.

use super::arguments::Arguments;
use super::computing::call;
use crate::library::LazyLibrary;
use crate::memory::{Complex, Numbers};
use crate::{Address, Result};
use ferrotran_blas::{Data, Role, Shape, Type, Work};
use rustfft::num_complex::Complex32;

static BLAS: LazyLibrary =
    LazyLibrary::new("BLAS, which stands in for cuBLAS without a GPU", &["libblas.so.3"]);
static LAPACK: LazyLibrary =
    LazyLibrary::new("LAPACK, which stands in for cuBLAS without a GPU", &["liblapack.so.3"]);

/// Those that LAPACK has for BLAS.
const IN_LAPACK: [&str; 6] = ["crot", "zrot", "csymv", "zsymv", "csyr", "zsyr"];

/// Works on one member of the batch, whose addresses are the host's.
pub fn compute(arguments: &Arguments) -> Result {
    let name = arguments.routine.blas_name();
    let given = |names: &[&str]| names.iter().map(|name| argument(arguments, name)).collect();
    match arguments.routine.work {
        Work::Blas => as_blas(arguments, &name),
        Work::OutOfPlace => {
            let b = Matrix::of(arguments, "b");
            Matrix::of(arguments, "c").fill(arguments, |row, column| b.get(row, column));
            let names =
                ["side", "uplo", "trans", "diag", "m", "n", "alpha", "a", "lda", "c", "ldc"];
            fortran_call(&BLAS, &name, given(&names))
        }
        Work::Factorise => {
            fortran_call(&LAPACK, &name, given(&["n", "n", "a", "lda", "ipvt", "info"]))
        }
        Work::Solve => {
            let names = ["trans", "n", "nrhs", "a", "lda", "ipvt", "b", "ldb", "info"];
            fortran_call(&LAPACK, &name, given(&names))
        }
        Work::Invert => invert(arguments, &name),
        Work::Least => {
            find_least(arguments);
            Ok(())
        }
        Work::Add => {
            add(arguments);
            Ok(())
        }
        Work::Scale => {
            scale(arguments);
            Ok(())
        }
    }
}

/// An argument of a Fortran 77 routine.
enum Argument {
    Letter(u8),
    Integer(i32),
    Data(Address),
}

fn argument(arguments: &Arguments, name: &str) -> Argument {
    let word = arguments.word(name);
    match arguments.routine.parameters[arguments.position(name)].role {
        Role::Choice(choice) => Argument::Letter(choice.letters()[word as usize]),
        Role::Data(_) => Argument::Data(word as Address),
        _ => Argument::Integer(word as i32),
    }
}

/// Calls a routine as gfortran does. `R` must be the type of its result.
fn fortran_call<R>(library: &LazyLibrary, name: &str, given: Vec<Argument>) -> Result<R> {
    let address = |argument: &Argument| match argument {
        Argument::Letter(letter) => std::ptr::from_ref(letter) as i64,
        Argument::Integer(integer) => std::ptr::from_ref(integer) as i64,
        Argument::Data(address) => *address as i64,
    };
    let lengths =
        given.iter().filter(|argument| matches!(argument, Argument::Letter(_))).map(|_| 1);
    let words: Vec<i64> = given.iter().map(address).chain(lengths).collect();
    // SAFETY: the arguments are those of the routine, and they are valid.
    Ok(unsafe { call(library.function(&format!("{name}_"))?, &words) })
}

fn as_blas(arguments: &Arguments, name: &str) -> Result {
    let library = if IN_LAPACK.contains(&name) { &LAPACK } else { &BLAS };
    let passed = arguments.routine.parameters.iter().filter(|parameter| {
        let is_result = matches!(parameter.role, Role::Data(Data { shape: Shape::Result, .. }));
        !is_result && !matches!(parameter.role, Role::Stride | Role::BatchCount)
    });
    let given = passed.map(|parameter| argument(arguments, parameter.name)).collect();
    match arguments.routine.result() {
        None => fortran_call(library, name, given)?,
        Some(Type::Integer) => put::<i32>(arguments, "res", fortran_call(library, name, given)?),
        Some(Type::Single) => put::<f32>(arguments, "res", fortran_call(library, name, given)?),
        Some(Type::Double) => put::<f64>(arguments, "res", fortran_call(library, name, given)?),
        Some(Type::Complex) => {
            put::<Complex32>(arguments, "res", fortran_call(library, name, given)?)
        }
        Some(Type::DoubleComplex) => {
            put::<Complex>(arguments, "res", fortran_call(library, name, given)?)
        }
    }
    Ok(())
}

/// Sets a scalar, whose type `T` must be.
fn put<T>(arguments: &Arguments, name: &str, value: T) {
    // SAFETY: the argument is the address of such a scalar.
    unsafe { (arguments.word(name) as *mut T).write_unaligned(value) };
}

/// An argument of the routine's type. A vector has one row, and a scalar one element. Its users
/// keep to the rows and columns that the table gives it.
struct Matrix {
    numbers: Numbers,
    /// The place of the first column, which is not 0 if they run backwards.
    first: isize,
    step: isize,
}

impl Matrix {
    fn of(arguments: &Arguments, name: &str) -> Matrix {
        let (position, ty) = (arguments.position(name), arguments.routine.ty);
        let numbers = Numbers {
            start: arguments.words[position] as Address,
            is_double: matches!(ty, Type::Double | Type::DoubleComplex),
            is_complex: ty.is_complex(),
        };
        Matrix { numbers, first: 0, step: arguments.words[position + 1] as isize }
    }

    fn place(&self, row: usize, column: usize) -> usize {
        (self.first + self.step * column as isize) as usize + row
    }

    fn get(&self, row: usize, column: usize) -> Complex {
        // SAFETY: the element is within the matrix.
        unsafe { self.numbers.get(self.place(row, column)) }
    }

    /// Sets each element of the routine's result, `c`.
    fn fill(&self, arguments: &Arguments, element: impl Fn(usize, usize) -> Complex) {
        let rows = if arguments.routine.work == Work::Invert { "n" } else { "m" };
        let [rows, columns] = [rows, "n"].map(|name| arguments.word(name) as usize);
        for column in 0..columns {
            for row in 0..rows {
                // SAFETY: the element is within the matrix.
                unsafe { self.numbers.set(self.place(row, column), element(row, column)) };
            }
        }
    }
}

/// A product with a real number has no terms of 0 times infinity.
fn product(left: Complex, right: Complex) -> Complex {
    if left.im == 0.0 { right * left.re } else { left * right }
}

fn find_least(arguments: &Arguments) {
    let x = Matrix::of(arguments, "x");
    let count = if x.step > 0 { arguments.word("n").max(0) as usize } else { 0 };
    let magnitude = |index: &usize| x.get(0, *index).l1_norm();
    let least = (0..count).min_by(|left, right| magnitude(left).total_cmp(&magnitude(right)));
    put(arguments, "res", least.map_or(0, |index| index as i32 + 1));
}

fn add(arguments: &Arguments) {
    let terms =
        [("alpha", "transa", "a"), ("beta", "transb", "b")].map(|(factor, operation, name)| {
            let factor = Matrix::of(arguments, factor).get(0, 0);
            (factor, arguments.word(operation), Matrix::of(arguments, name))
        });
    Matrix::of(arguments, "c").fill(arguments, |row, column| {
        // A matrix whose factor is 0 need not be set.
        let used = terms.iter().filter(|(factor, ..)| *factor != Complex::ZERO);
        let values = used.map(|(factor, operation, matrix)| match operation {
            0 => product(*factor, matrix.get(row, column)),
            1 => product(*factor, matrix.get(column, row)),
            _ => product(*factor, matrix.get(column, row).conj()),
        });
        values.sum()
    });
}

fn scale(arguments: &Arguments) {
    let is_left = arguments.word("mode") == 0;
    let a = Matrix::of(arguments, "a");
    let mut x = Matrix::of(arguments, "x");
    let length = arguments.word(if is_left { "m" } else { "n" }) as isize;
    x.first = (length - 1) * -x.step.min(0);
    Matrix::of(arguments, "c").fill(arguments, |row, column| {
        product(x.get(0, if is_left { row } else { column }), a.get(row, column))
    });
}

/// LAPACK's routine works in place and wants room, so this solves for the identity instead.
fn invert(arguments: &Arguments, name: &str) -> Result {
    let factors = Matrix::of(arguments, "a");
    let zero = (0..arguments.word("n") as usize).position(|k| factors.get(k, k) == Complex::ZERO);
    if let Some(position) = zero {
        put(arguments, "info", position as i32 + 1);
        return Ok(());
    }
    Matrix::of(arguments, "c").fill(arguments, |row, column| f64::from(row == column).into());
    let rest =
        ["n", "n", "a", "lda", "ipvt", "c", "ldc", "info"].map(|name| argument(arguments, name));
    let given = std::iter::once(Argument::Letter(b'N')).chain(rest).collect();
    fortran_call(&LAPACK, &name.replace("getri", "getrs"), given)
}
