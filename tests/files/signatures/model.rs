//! Random signatures, and the values that their arguments and results carry.

use fastrand::Rng;
use ferrotran_abi::target::Host;

const STRUCTURES: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    /// By its position in [`Model::structures`].
    Structure(usize),
}

pub struct Field {
    pub ty: Type,
    /// It is an array of this many.
    pub extent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Argument {
    Value(Type),
    Reference(Type),
    /// Its length is a hidden argument, so only Fortran has it.
    Text,
}

pub struct Signature {
    pub arguments: Vec<Argument>,
    pub result: Type,
}

pub struct Model {
    pub structures: Vec<Vec<Field>>,
    pub signatures: Vec<Signature>,
}

/// A step from a structure to one of its scalars.
#[derive(Clone, Copy)]
pub struct Step {
    pub field: usize,
    /// Counted from 0.
    pub element: Option<usize>,
}

/// A scalar within an argument or a result.
pub struct Leaf {
    pub path: Vec<Step>,
    pub ty: Type,
    /// From 1 to 100, so that every type holds it. An imaginary part is its negative.
    pub value: usize,
}

fn scalar(rng: &mut Rng, host: &Host) -> Type {
    let real = [4, 4, 4, 8, 8, 8, host.long_double_kind, 16][rng.usize(..8)];
    match rng.u8(..10) {
        0..4 => Type::Integer([1, 2, 4, 4, 8, 8, 16][rng.usize(..7)]),
        4..8 => Type::Real(real),
        _ => Type::Complex(real),
    }
}

impl Model {
    pub fn new(seed: u64, count: usize, host: &Host, is_bound: bool) -> Model {
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model { structures: Vec::new(), signatures: Vec::new() };
        for _ in 0..STRUCTURES {
            let fields = model.random_structure(rng, host);
            model.structures.push(fields);
        }
        let has_structures = is_bound || host.convention.fortran_passes_structures_as_c();
        let any_type = |rng: &mut Rng| match has_structures && rng.bool() {
            true => Type::Structure(rng.usize(..STRUCTURES)),
            false => scalar(rng, host),
        };
        for _ in 0..count {
            // Up to twice as many as there are registers of one kind.
            let length = rng.usize(..=16);
            let argument = |_| match rng.u8(..10) {
                0 if !is_bound => Argument::Text,
                0..3 => Argument::Reference(any_type(rng)),
                _ => Argument::Value(any_type(rng)),
            };
            let arguments = (0..length).map(argument).collect();
            model.signatures.push(Signature { arguments, result: any_type(rng) });
        }
        model
    }

    /// Half have reals of one kind only, which a host may keep in vector registers.
    fn random_structure(&self, rng: &mut Rng, host: &Host) -> Vec<Field> {
        let only_kind = rng.bool().then(|| [4, 4, 8, 8, 16][rng.usize(..5)]);
        let count = rng.usize(1..=3);
        let field = |_| {
            let earlier = Type::Structure(rng.usize(..self.structures.len().max(1)));
            let ty = match (rng.u8(..6), only_kind) {
                (0, _) if !self.structures.is_empty() && self.leaves(earlier, 0).len() < 4 => {
                    earlier
                }
                (1, Some(kind)) => Type::Complex(kind),
                (_, Some(kind)) => Type::Real(kind),
                (_, None) => scalar(rng, host),
            };
            Field { ty, extent: (rng.u8(..4) == 0).then(|| rng.usize(1..=3)) }
        };
        (0..count).map(field).collect()
    }

    /// `salt` makes the values differ from those of other arguments.
    pub fn leaves(&self, ty: Type, salt: usize) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.add_leaves(ty, Vec::new(), &mut leaves);
        for (leaf, position) in leaves.iter_mut().zip(0..) {
            leaf.value = (7 * salt + position) % 100 + 1;
        }
        leaves
    }

    fn add_leaves(&self, ty: Type, path: Vec<Step>, leaves: &mut Vec<Leaf>) {
        let Type::Structure(number) = ty else { return leaves.push(Leaf { path, ty, value: 0 }) };
        for (field, Field { ty, extent }) in self.structures[number].iter().enumerate() {
            for element in 0..extent.unwrap_or(1) {
                let step = Step { field, element: extent.map(|_| element) };
                self.add_leaves(*ty, [&path[..], &[step]].concat(), leaves);
            }
        }
    }
}

impl Signature {
    /// The name and type of each argument that holds numbers, with its salt.
    pub fn numbers(&self) -> impl Iterator<Item = (String, Type, usize)> {
        self.arguments.iter().enumerate().filter_map(|(position, argument)| match *argument {
            Argument::Value(ty) | Argument::Reference(ty) => {
                Some((format!("a{position}"), ty, position + 1))
            }
            Argument::Text => None,
        })
    }
}
