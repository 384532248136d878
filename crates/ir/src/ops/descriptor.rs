//! Descriptors as values. Subscripts count from 0; bounds, extents, lengths and strides are i64,
//! the last two in bytes.

choices! {
    pub enum Descriptor {
        /// base, element size, then (lower bound, extent, stride) for each dimension -> view.
        "view.make" Make,
        /// ptr or view -> the same, known to be that variable.
        "declare" Declare(Variable),
        /// The address of a descriptor in memory -> view.
        "view.load" Load(Stored),
        /// address, view.
        "view.store" Store(Header),
        /// view or value -> one field. A value has no base or strides, and its bounds are 1.
        "view.field" Field(Field),
        /// view, then for each dimension (first, count, step) for a range and one subscript
        /// otherwise -> a view with lower bounds 1.
        "view.slice" Slice(Vec<Axis>),
        /// view, byte offset, element size -> a view of that part of each element.
        "view.part" Part,
        /// view, lower bounds -> view.
        "view.rebound" Rebound,
        /// view, subscripts -> ptr.
        "view.element" Element,
        /// element size, address of a type's record -> that size, for a view of polymorphic data.
        /// It is how the view has a dynamic type. Only lowering reads the type, so it folds away.
        "view.typed_size" TypedSize,
    }

    #[derive(Copy)]
    pub enum Field {
        "base" Base,
        "size" ElementSize,
        "lower" Lower(u8),
        "extent" Extent(u8),
        "stride" Stride(u8),
    }

    #[derive(Copy)]
    pub enum Axis {
        "range" Range,
        "at" At,
    }

    /// Whose data a descriptor in memory describes.
    #[derive(Copy, Default)]
    pub enum Owner {
        /// That of the variable that holds the descriptor. The number tells components apart.
        "allocatable" Allocatable(u32),
        /// Any target.
        #[default]
        "pointer" Pointer,
    }
}

records! {
    pub struct Variable {
        name: String,
        /// Variables that may share storage have the same group.
        group: u32,
        /// A pointer may lead to it, or to what it owns.
        target: bool,
        /// Other procedures can reach it without being given it.
        global: bool,
        volatile: bool,
    }

    #[derive(Copy)]
    pub struct Stored {
        owner: Owner,
        /// The element size if it is constant, else 0.
        size: u64,
        contiguous: bool,
        /// Only the base is stored, as for a scalar of constant size.
        bare: bool,
    }

    #[derive(Copy)]
    pub struct Header {
        /// The codes of `CFI_cdesc_t`.
        type_code: i64,
        attribute: i64,
        bare: bool,
    }
}
