//! The fields of a symbol's record.
//!
//! | part | fields |
//! |---|---|
//! | attributes | flavour, intent, procedure class, source of the interface, save, extensions, a number, then a word for each other attribute |
//! | type | class, kind or derived type, interface, three fields for C, (length), perhaps `DEFERRED_CL` |
//! | shape | rank, corank, form, then the lower and upper bound of each dimension |
//! | component | number, name, type, shape, two fields of type parameters, attributes, access, initialiser, perhaps a binding |

use super::text::{Node, Read, Reader, unknown_form};
use ferrotran_abi::mangling;

/// A symbol's number in its file; zero stands for none.
pub type Number = i64;

const NO_ARG_CHECK: i64 = 1 << 5;

pub struct Symbol {
    /// A derived type's has a capital, which keeps it apart from its constructor's.
    pub name: String,
    /// Empty for what is local to a procedure.
    pub module: String,
    pub label: String,
    pub attributes: Node,
    pub components: Node,
    pub has_private_components: bool,
    pub ty: Node,
    pub next_in_common: Number,
    pub dummies: Node,
    pub value: Option<Node>,
    pub shape: Node,
    pub result: Number,
    /// Final procedures, then bindings, then two lists of bound operators.
    pub bindings: Node,
    pub namelist: Node,
}

impl Symbol {
    pub fn parse(text: &[u8]) -> Option<Symbol> {
        let mut reader = Reader { rest: text };
        let mut string = || reader.node()?.text().ok().map(String::from);
        let name = string()?;
        let module = string()?;
        let label = string()?;
        let (_namespace, Node::List(fields)) = (reader.node()?, reader.node()?) else {
            return None;
        };
        let mut fields = fields.into_iter();
        let attributes = fields.next()?;
        let components = fields.next()?;
        let has_private_components = !components.items().is_empty() && fields.next()?.is("PRIVATE");
        let ty = fields.next()?;
        let _own_namespace = fields.next()?;
        let next_in_common = fields.next()?.number().ok()?;
        let dummies = fields.next()?;
        let value = if attributes.has("PARAMETER") { fields.next() } else { None };
        let shape = fields.next()?;
        let result = fields.next()?.number().ok()?;
        if attributes.has("CRAY_POINTEE") {
            fields.next();
        }
        let bindings = fields.next()?;
        let _parameters = fields.next()?;
        let namelist = fields.next()?;
        Some(Symbol {
            name,
            module,
            label,
            attributes,
            components,
            has_private_components,
            ty,
            next_in_common,
            dummies,
            value,
            shape,
            result,
            bindings,
            namelist,
        })
    }

    /// For the flavour, such as `VARIABLE`, and for attributes.
    pub fn is(&self, word: &str) -> bool {
        // The flavour is the first item, and attributes start at the eighth. The items between have
        // other meanings, and could be spelled like an attribute.
        let items = self.attributes.items();
        items.first().into_iter().chain(items.iter().skip(7)).any(|item| item.is(word))
    }

    pub fn is_procedure(&self) -> bool {
        self.is("PROCEDURE") || self.is("EXTERNAL")
    }

    pub fn has_explicit_interface(&self) -> Read<bool> {
        Ok(!self.attributes.at(3)?.is("UNKNOWN"))
    }

    pub fn is_unchecked(&self) -> Read<bool> {
        Ok(self.attributes.at(5)?.number()? & NO_ARG_CHECK != 0)
    }

    /// The symbol that `PROCEDURE(...)` names.
    pub fn interface(&self) -> Read<Number> {
        self.ty.at(2)?.number()
    }

    pub fn link_name(&self, analyser: &crate::analyser::Analyser) -> String {
        let Symbol { name, module, label, .. } = self;
        if !label.is_empty() {
            label.clone()
        } else if self.is("EXTERNAL") && !self.is("MODULE_PROCEDURE") && !self.is("PROC_POINTER") {
            analyser.external_name(name)
        } else {
            mangling::module_member(module, name)
        }
    }
}

pub struct Member<'n> {
    pub name: &'n str,
    pub ty: &'n Node,
    pub shape: &'n Node,
    pub attributes: &'n Node,
    pub access: &'n Node,
    pub initialiser: &'n Node,
    pub passes_object: bool,
}

impl<'n> Member<'n> {
    pub fn of(component: &'n Node) -> Read<Member<'n>> {
        let [_, name, ty, shape, _, _, attributes, access, initialiser, rest @ ..] =
            component.items()
        else {
            return unknown_form();
        };
        let passes_object = rest.iter().any(|binding| binding.has("PASS"));
        Ok(Member { name: name.text()?, ty, shape, attributes, access, initialiser, passes_object })
    }
}

/// Whether gfortran keeps or passes an array of this shape as a descriptor.
pub fn has_descriptor(shape: &Node) -> bool {
    ["ASSUMED_SHAPE", "ASSUMED_RANK", "DEFERRED"].iter().any(|form| shape.has(form))
}
