//! Array and string expressions, which have a value but no storage until one pass decides.

use crate::{Symbol, Type};

choices! {
    pub enum Array {
        /// element size, extents -> value. The region takes the subscripts, from 0, and yields the
        /// element: a scalar, or the address of a string or structure. It runs where and when the
        /// element is needed, so the value must be used before anything that it reads changes.
        "array.elemental" Elemental,
        /// value, subscripts -> what the region of the elemental yields.
        "array.apply" Apply,
        /// views of rank 0 -> a value of rank 0.
        "array.concatenate" Concatenate,
        /// target, source, and perhaps a mask of i8 elements. Acts as if the whole source were read
        /// first. The target is a view, or a value whose elements are addresses. The source is a
        /// view, a value or a scalar; one of rank 0 goes to every element.
        "array.assign" Assign(Assignment),
    }

    /// How one element is copied.
    pub enum Element {
        "" Scalar(Type),
        /// Cut or padded with blanks; the attribute is the size of a character.
        "string" String(u64),
        /// Copied as it is; the attribute is its alignment.
        "bytes" Bytes(u64),
        "owning" Owning(Routines),
    }
}

records! {
    pub struct Assignment {
        element: Element,
        /// The target holds nothing yet, and the source cannot reach it.
        fresh: bool,
    }

    /// The generated routines of a derived type that owns memory.
    pub struct Routines {
        /// (to, from), where `to` holds nothing.
        copy: Symbol,
        /// (to, from); either may be part of the other.
        assign: Symbol,
        /// (object).
        destroy: Symbol,
    }
}

impl Default for Element {
    fn default() -> Element {
        Element::Bytes(1)
    }
}
