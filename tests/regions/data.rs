//! The data that a program's regions work on.

use crate::variables::{AXES, Access, Origin, Variable};
use crate::writer::Writer;

pub struct Datum {
    pub variable: Variable,
    /// The name that a data clause gives for it, which is its structure's if it has one.
    pub whole: String,
    pub is_allocatable_component: bool,
}

#[derive(Default)]
pub struct Data {
    pub items: Vec<Datum>,
    /// Type definitions and module variables.
    pub specifications: String,
    pub allocations: String,
    pub deallocations: String,
}

impl Writer {
    pub fn data(&mut self) -> Data {
        let mut data = Data::default();
        let plan = [
            ("a", 3, Origin::Result),
            ("a", 3, Origin::Result),
            ("b", 3, Origin::Outside),
            ("b", 2, Origin::Outside),
            ("v", 1, Origin::Outside),
            ("s", 0, Origin::Outside),
            ("s", 0, Origin::Outside),
            ("s", 0, Origin::Outside),
            ("f", 0, Origin::Input),
            ("g", 1, Origin::Input),
            ("m", self.rng.usize(..2), Origin::Module),
        ];
        for (stem, rank, origin) in plan {
            let axes = self.some_axes(&AXES, rank);
            let mut variable = self.variable(stem, &axes, origin);
            if matches!(origin, Origin::Input | Origin::Module) {
                variable.access = Access::Read;
            }
            self.store(variable, &mut data);
        }
        data
    }

    /// Chooses how a variable is stored, and declares it.
    fn store(&mut self, mut variable: Variable, data: &mut Data) {
        let mut whole = variable.name.clone().expect("a new variable has a name");
        let ty = variable.ty.declaration();
        let is_array = !variable.free_axes.is_empty();
        let is_changed = variable.access == Access::Own;
        let mut is_allocatable_component = false;
        let declaration = match self.rng.u8(..100) {
            _ if variable.origin == Origin::Module => {
                data.specifications += &format!("{ty} :: {}\n", self.with_bounds(&variable, true));
                variable.name = None;
                String::new()
            }
            0..20 if is_array && is_changed => {
                let attribute = self.pick(&["allocatable", "allocatable", "pointer"]);
                data.allocations += &format!("allocate ({})\n", self.with_bounds(&variable, false));
                data.deallocations += &format!("deallocate ({whole})\n");
                if attribute == "pointer" {
                    variable.name = None;
                    variable.spellings[0].contiguous_axes.clear();
                }
                format!("{ty}, {attribute} :: {}\n", variable.section())
            }
            20..40 if is_changed => {
                is_allocatable_component = is_array && self.rng.bool();
                let component = match is_allocatable_component {
                    true => format!("{ty}, allocatable :: {}", variable.section()),
                    false => format!("{ty} :: {}", self.with_bounds(&variable, true)),
                };
                whole = self.name("record");
                data.specifications += &structure(&whole, &component);
                variable.name = None;
                variable.spellings[0].text.insert_str(0, &format!("{whole}%"));
                if is_allocatable_component {
                    data.allocations +=
                        &format!("allocate ({})\n", self.with_bounds(&variable, false));
                }
                format!("type({whole}_type) :: {whole}\n")
            }
            40..52 if is_array && variable.origin == Origin::Outside => {
                data.specifications += &structure(&whole, &format!("{ty} :: mass"));
                let declaration =
                    format!("type({whole}_type) :: {}\n", self.with_bounds(&variable, false));
                variable.name = None;
                variable.spellings[0].text += "%mass";
                variable.spellings[0].is_passed_in_place = false;
                declaration
            }
            _ => self.declaration(&variable),
        };
        self.procedure.declarations += &declaration;
        data.items.push(Datum { variable, whole, is_allocatable_component });
    }
}

/// The type of a variable, with a component before the one that matters to give it an offset.
fn structure(variable: &str, component: &str) -> String {
    format!("type {variable}_type\ninteger :: label = 0\n{component}\nend type\n")
}
