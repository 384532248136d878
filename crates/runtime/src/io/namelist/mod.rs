//! Namelist input and output (F2018 13.11).

mod designator;
mod input;
mod output;

pub use input::read;
pub use output::write;

use super::child::Procedure;
use crate::variable::Variable;

/// An object of a group, or a component of the first element of one.
struct Object {
    /// In lower case.
    name: String,
    variable: Variable,
    parent: Option<usize>,
    /// Its components can be named as if they were those of `parent`.
    is_inherited: bool,
    procedure: Option<Procedure>,
}

#[derive(Default)]
pub struct Group {
    objects: Vec<Object>,
}

/// An object, or a component within particular elements of its parents.
struct Part<'a> {
    group: &'a Group,
    index: usize,
    /// Bytes from where the object was described to this instance of it.
    displacement: isize,
}

impl Group {
    /// Adds an object, or a component of the first element of `parent`, and returns its handle.
    ///
    /// # Safety
    /// A component must lie within its parent's element, so that every element has one.
    pub unsafe fn add(&mut self, parent: Option<usize>, name: &[u8], variable: Variable) -> usize {
        let is_inherited = name.starts_with(b"+");
        let name = String::from_utf8_lossy(&name[is_inherited.into()..]).to_ascii_lowercase();
        self.objects.push(Object { name, variable, parent, is_inherited, procedure: None });
        self.objects.len() - 1
    }

    pub fn define_last(&mut self, procedure: Procedure) {
        if let Some(object) = self.objects.last_mut() {
            object.procedure = Some(procedure);
        }
    }

    fn children(
        &self,
        parent: Option<usize>,
        displacement: isize,
    ) -> impl Iterator<Item = Part<'_>> {
        (0..self.objects.len())
            .filter(move |&index| self.objects[index].parent == parent)
            .map(move |index| Part { group: self, index, displacement })
    }

    fn members(&self) -> impl Iterator<Item = Part<'_>> {
        self.children(None, 0)
    }
}

impl<'a> Part<'a> {
    fn name(&self) -> &'a str {
        &self.group.objects[self.index].name
    }

    fn is_inherited(&self) -> bool {
        self.group.objects[self.index].is_inherited
    }

    fn procedure(&self) -> Option<&'a Procedure> {
        self.group.objects[self.index].procedure.as_ref()
    }

    /// Itself, and what is inherited through it.
    fn with_inherited(self) -> Vec<Part<'a>> {
        let inherited =
            self.is_inherited().then(|| self.components(0).flat_map(Part::with_inherited));
        inherited.into_iter().flatten().chain([self]).collect()
    }

    fn variable(&self) -> Variable {
        // SAFETY: the displacement is a sum of offsets of elements of the parents, and the caller
        // of `Group::add` promised that each of those holds the component.
        unsafe { self.group.objects[self.index].variable.displaced(self.displacement) }
    }

    /// The components of one element.
    fn components(&self, element: usize) -> impl Iterator<Item = Part<'a>> + use<'a> {
        let offset = self.group.objects[self.index].variable.offset(element);
        self.group.children(Some(self.index), self.displacement + offset)
    }
}
