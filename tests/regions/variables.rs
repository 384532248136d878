//! What the code at one point of a program may do with each variable, so that it has no race.

/// Each dimension of an array, and each shared loop, runs along one of three axes.
#[derive(Clone, Copy, PartialEq)]
pub struct Axis(pub usize);

pub const AXES: [Axis; 3] = [Axis(0), Axis(1), Axis(2)];

impl Axis {
    /// The Fortran variable that holds the extent, in every procedure.
    pub fn extent(self) -> &'static str {
        ["nx", "ny", "nz"][self.0]
    }

    /// What stands for a subscript along this axis until one is chosen.
    pub fn placeholder(self) -> &'static str {
        ["{x}", "{y}", "{z}"][self.0]
    }
}

/// The types of data. All values are whole, not negative, and small enough to be exact.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Integer,
    Long,
    Real,
    Double,
}

pub const TYPES: [Type; 4] = [Type::Integer, Type::Long, Type::Real, Type::Double];

impl Type {
    pub fn declaration(self) -> &'static str {
        ["integer", "integer(8)", "real", "real(8)"][self as usize]
    }

    /// Ends the names of the support procedures for this type.
    pub fn suffix(self) -> &'static str {
        ["integer", "long", "real", "double"][self as usize]
    }

    pub fn convert(self, integer: &str) -> String {
        match self {
            Type::Integer => integer.into(),
            Type::Long => format!("int({integer}, 8)"),
            Type::Real => format!("real({integer})"),
            Type::Double => format!("real({integer}, 8)"),
        }
    }

    pub fn as_integer(self, value: &str) -> String {
        if self == Type::Integer { value.into() } else { format!("int({value})") }
    }
}

/// What keeps the updates of different threads apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    OwnCopy,
    Atomic,
    Critical,
}

#[derive(Clone, PartialEq)]
pub enum Access {
    /// Nobody writes it meanwhile.
    Read,
    /// Nobody else reads or writes it meanwhile.
    Own,
    /// It is owned where this condition holds, which is in one iteration at most.
    OwnIf(String),
    /// A firstprivate copy. It may be changed if it is put back, as the serial program has no copy.
    Borrow,
    /// It may only be updated with this commutative operator.
    Accumulate(&'static str, Guard),
}

/// One way to write a variable, such as `cells({x},j)%mass`.
#[derive(Clone)]
pub struct Spelling {
    pub text: String,
    pub lower_bound: i32,
    /// The axes that lie one after another in memory, the fastest first.
    pub contiguous_axes: Vec<Axis>,
    /// False where a compiler might pass a copy of a section, which would be a race.
    pub is_passed_in_place: bool,
}

impl Spelling {
    pub fn of_array(name: &str, axes: &[Axis], lower_bound: i32) -> Spelling {
        let subscripts = Vec::from_iter(axes.iter().map(|axis| axis.placeholder())).join(",");
        let text = if axes.is_empty() { name.into() } else { format!("{name}({subscripts})") };
        Spelling { text, lower_bound, contiguous_axes: axes.into(), is_passed_in_place: true }
    }

    /// Chooses the subscript along an axis, given as a position that counts from 1.
    pub fn fix(&mut self, axis: Axis, position: &str) {
        self.text = self.text.replace(axis.placeholder(), &shifted(position, self.lower_bound - 1));
    }

    /// All the elements along the axes that are still free.
    pub fn section(&self) -> String {
        AXES.iter().fold(self.text.clone(), |text, axis| text.replace(axis.placeholder(), ":"))
    }
}

pub fn shifted(value: &str, by: i32) -> String {
    if by == 0 { value.into() } else { format!("{value}{by:+}") }
}

/// A Fortran variable, or the part of one that the enclosing loops have left to this iteration.
#[derive(Clone)]
pub struct Variable {
    /// There are several inside ASSOCIATE constructs.
    pub spellings: Vec<Spelling>,
    pub ty: Type,
    pub free_axes: Vec<Axis>,
    pub access: Access,
    /// Its name, if a clause may name it.
    pub name: Option<String>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// An array along all axes that every loop divides, so that all code has somewhere to write.
    Result,
    /// Other data that a construct maps, or a dummy argument.
    Outside,
    /// Data that is never changed, nor named in a construct's data clauses.
    Input,
    /// Data that every procedure sees, and none changes.
    Module,
    /// A private variable, or a local one of a device procedure or BLOCK.
    Local,
}

impl Variable {
    pub fn with_access(&self, access: Access) -> Variable {
        Variable { access, ..self.clone() }
    }

    pub fn is_readable(&self) -> bool {
        matches!(self.access, Access::Read | Access::Own | Access::Borrow)
    }

    pub fn has_own_copy_for_reduction(&self) -> bool {
        matches!(self.access, Access::Accumulate(_, Guard::OwnCopy))
    }

    pub fn section(&self) -> String {
        self.spellings[0].section()
    }

    /// Narrows it to one position along an axis.
    pub fn fix(&mut self, axis: Axis, position: &str) {
        self.free_axes.retain(|free| *free != axis);
        self.name = None;
        for spelling in &mut self.spellings {
            spelling.fix(axis, position);
        }
    }
}

/// Who runs the code, which decides the constructs that it may hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// One thread, which may share out nothing more.
    Sequential,
    /// An iteration of DO CONCURRENT.
    Concurrent,
    /// All of OpenACC's gangs alike.
    AllGangs,
    /// One gang, with workers and vector lanes to spare.
    Gang,
    /// One worker, with vector lanes to spare.
    Worker,
    /// The top level of a `kernels` construct.
    Kernels,
    /// All of OpenMP's teams alike.
    AllTeams,
    /// The initial thread of one team.
    Team,
    /// All the threads of a `parallel` construct alike.
    AllThreads,
    /// One thread of a `parallel` construct.
    Thread,
    /// An iteration of OpenMP's `loop` construct, where few constructs are allowed.
    LoopIteration,
}

#[derive(Clone)]
pub struct Scope {
    pub place: Place,
    pub variables: Vec<Variable>,
    /// Where all members run the same code, the shared data that only worksharing may touch.
    pub shared: Vec<Variable>,
    /// The indices of the enclosing loops along axes. Each lies between 1 and its axis's extent.
    pub indices: Vec<(Axis, String)>,
    /// The indices of the other enclosing loops.
    pub counters: Vec<String>,
}

impl Scope {
    pub fn new(place: Place, variables: Vec<Variable>) -> Scope {
        Scope { place, variables, shared: Vec::new(), indices: Vec::new(), counters: Vec::new() }
    }

    pub fn at(&self, place: Place) -> Scope {
        Scope { place, ..self.clone() }
    }

    pub fn index_along(&self, axis: Axis) -> Option<&str> {
        self.indices.iter().find(|(along, _)| *along == axis).map(|(_, index)| index.as_str())
    }

    pub fn unused_axes(&self) -> Vec<Axis> {
        AXES.into_iter().filter(|axis| self.index_along(*axis).is_none()).collect()
    }

    pub fn index_names(&self) -> Vec<String> {
        self.indices.iter().map(|(_, index)| index).chain(&self.counters).cloned().collect()
    }

    /// The variables that may be read, with no right to change them.
    pub fn frozen_variables(&self) -> Vec<Variable> {
        let readable = self.variables.iter().filter(|variable| variable.is_readable());
        readable.map(|variable| variable.with_access(Access::Read)).collect()
    }

    /// The scope without the variables that the code in it changes.
    pub fn invariants(&self) -> Scope {
        let mut scope = self.clone();
        scope.variables.retain(|variable| variable.access == Access::Read);
        scope
    }
}
