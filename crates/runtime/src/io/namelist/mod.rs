//! Namelist input and output (F2018 13.11).

mod designator;
mod input;
mod output;

pub use input::read;
pub use output::write;

use crate::variable::Variable;

/// An object of a group, or a component of the first element of one.
struct Object {
    /// In lower case.
    name: String,
    variable: Variable,
    parent: Option<usize>,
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
        let name = String::from_utf8_lossy(name).to_ascii_lowercase();
        self.objects.push(Object { name, variable, parent });
        self.objects.len() - 1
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
