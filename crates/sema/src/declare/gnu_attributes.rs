//! `!GCC$ ATTRIBUTES`.

use super::Attributes;
use crate::prelude::*;
use ast::GnuAttribute;

impl<'a> Analyser<'a> {
    pub(super) fn collect_gnu_attributes(
        &mut self,
        attributes: &[GnuAttribute],
        names: &'a [ast::Name],
    ) {
        for name in names {
            for &attribute in attributes {
                match attribute {
                    GnuAttribute::NoArgCheck => {
                        self.declaration(name).attributes |= Attributes::NO_ARG_CHECK
                    }
                    GnuAttribute::Deprecated => _ = self.current().deprecated.insert(&name.text),
                    _ => self.declaring.symbol_attributes.push((self.scope, name, attribute)),
                }
            }
        }
    }

    /// A dummy argument that takes the address of any data.
    pub fn unchecked_object(&self) -> Object {
        let bounds = Bounds { lower: self.integer(1, Span::default()), upper: None };
        Object { shape: Shape::Explicit(vec![bounds]), ..Object::scalar((Type::Assumed, None)) }
    }

    /// At the end of the file, when binding labels and storage are known.
    pub fn apply_symbol_attributes(&mut self) {
        for (scope, name, attribute) in std::mem::take(&mut self.declaring.symbol_attributes) {
            match (self.within(scope, |this| this.symbol_named(name)), attribute) {
                (Some(symbol), GnuAttribute::Weak) => self.program.weak_symbols.push(symbol),
                (Some(symbol), _) => self.program.never_inlined.push(symbol),
                (None, _) => self.warn(
                    name.span,
                    format!(
                        "`{}` is not a procedure or static variable, so this has no effect",
                        name.text
                    ),
                ),
            }
        }
    }

    fn symbol_named(&mut self, name: &ast::Name) -> Option<String> {
        // Within a function, its name may mean its result.
        let own = self.definitions.iter().find(|(_, definition)| {
            definition.scope == Some(self.scope) && definition.name.text == name.text
        });
        let meaning = match own {
            Some((&id, _)) => Meaning::Procedure(id),
            None => self.lookup(name).ok()??,
        };
        match meaning {
            Meaning::Procedure(id) => {
                self.complete_procedure(id).ok()?;
                Some(self.program.procedures[id].link_name.clone())
            }
            Meaning::Variable(id) => match self.program.variables[id].storage {
                Storage::InArea { area, .. } => Some(self.program.areas[area].link_name.clone()),
                _ => None,
            },
            _ => None,
        }
    }
}
