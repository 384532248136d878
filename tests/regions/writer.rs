//! The state of one program while it is written: its random choices, names and declarations.

use crate::variables::{AXES, Access, Axis, Origin, Scope, Spelling, Type, Variable, shifted};

#[derive(Clone, Copy, PartialEq)]
pub enum Model {
    OpenAcc,
    OpenMp,
    Concurrent,
}

/// The procedure being written.
#[derive(Default)]
pub struct Procedure {
    pub declarations: String,
    pub is_callee: bool,
    pub is_in_library: bool,
    /// Variables that the next directive outwards must make private.
    pub privates: Vec<String>,
    /// Indices of sequential loops, which most directives make private unasked.
    pub sequential_indices: Vec<String>,
}

pub struct Writer {
    pub rng: fastrand::Rng,
    pub model: Model,
    pub extents: [i32; 3],
    pub procedure: Procedure,
    /// The callees that are in the same file as the compute constructs.
    pub callees: String,
    /// The callees that are compiled separately.
    pub library_callees: String,
    /// How many more constructs the current region may get.
    pub budget: i32,
    names: u32,
}

/// Axes no longer than this are cheap to loop over anywhere.
const SHORT_EXTENT: i32 = 5;

/// A directive's clause with a leading blank, or nothing for an empty list.
pub fn clause(opening: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!(" {opening}{})", items.join(", ")) }
}

impl Writer {
    pub fn new(seed: u64, model: Model) -> Writer {
        let mut rng = fastrand::Rng::with_seed(seed);
        // One axis is long, to fill a warp or a block, or just to overflow it.
        let long = rng.choice([7, 31, 32, 33, 40, 64, 65, 70, 130, 270]).unwrap();
        let longest_other = if long > 100 { 2 } else { SHORT_EXTENT };
        let mut extents = [long, rng.i32(2..=longest_other), rng.i32(1..=3)];
        rng.shuffle(&mut extents);
        Writer {
            rng,
            model,
            extents,
            procedure: Procedure::default(),
            callees: String::new(),
            library_callees: String::new(),
            budget: 0,
            names: 0,
        }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// One of the texts, or else nothing.
    pub fn maybe(&mut self, percent: u32, choices: &[&'static str]) -> &'static str {
        if self.chance(percent) { self.pick(choices) } else { "" }
    }

    /// The position of a random one of the variables that suit.
    pub fn find(
        &mut self,
        variables: &[Variable],
        suits: impl Fn(&Variable) -> bool,
    ) -> Option<usize> {
        let positions = Vec::from_iter((0..variables.len()).filter(|at| suits(&variables[*at])));
        self.rng.choice(positions)
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn declare_integer(&mut self, stem: &str) -> String {
        let name = self.name(stem);
        self.procedure.declarations += &format!("integer :: {name}\n");
        name
    }

    /// Some of the axes, in any order.
    pub fn some_axes(&mut self, axes: &[Axis], count: usize) -> Vec<Axis> {
        let mut axes = axes.to_vec();
        self.rng.shuffle(&mut axes);
        axes.truncate(count);
        axes
    }

    /// A variable that is yet to be declared.
    pub fn variable(&mut self, stem: &str, axes: &[Axis], origin: Origin) -> Variable {
        use Type::{Double, Integer, Long, Real};
        let name = self.name(stem);
        let lower_bound = self.pick(&[1, 1, 1, 0, -2]);
        Variable {
            spellings: vec![Spelling::of_array(&name, axes, lower_bound)],
            ty: self.pick(&[Integer, Integer, Integer, Long, Real, Double, Double]),
            free_axes: axes.into(),
            access: Access::Own,
            name: Some(name),
            origin,
        }
    }

    /// The name of a new variable with its bounds, which are constants or are known at run time.
    pub fn with_bounds(&self, variable: &Variable, is_constant: bool) -> String {
        let spelling = &variable.spellings[0];
        let lower = spelling.lower_bound;
        variable.free_axes.iter().fold(spelling.text.clone(), |text, axis| {
            let upper = match is_constant {
                true => (self.extents[axis.0] + lower - 1).to_string(),
                false => shifted(axis.extent(), lower - 1),
            };
            let bounds = if lower == 1 { upper } else { format!("{lower}:{upper}") };
            text.replace(axis.placeholder(), &bounds)
        })
    }

    pub fn declaration(&mut self, variable: &Variable) -> String {
        let is_constant = self.chance(40);
        format!("{} :: {}\n", variable.ty.declaration(), self.with_bounds(variable, is_constant))
    }

    /// A few scalars and work arrays, which are yet to be declared and defined.
    pub fn locals(&mut self, scope: &Scope) -> Vec<Variable> {
        let is_cheap = |axis: &Axis| {
            scope.index_along(*axis).is_none() || self.extents[axis.0] <= SHORT_EXTENT
        };
        let cheap_axes = Vec::from_iter(AXES.into_iter().filter(is_cheap));
        let mut locals = Vec::new();
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            let rank = self.pick(&[0, 0, 0, 0, 1, 1, 2]);
            let axes = self.some_axes(&cheap_axes, rank);
            locals.push(self.variable(if rank == 0 { "t" } else { "w" }, &axes, Origin::Local));
        }
        locals
    }

    /// Like `locals`, but declared in the current procedure.
    pub fn declared_locals(&mut self, scope: &Scope) -> Vec<Variable> {
        let locals = self.locals(scope);
        for local in &locals {
            let declaration = self.declaration(local);
            self.procedure.declarations += &declaration;
        }
        locals
    }
}
