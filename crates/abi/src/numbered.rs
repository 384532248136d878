//! Enums that compiled code passes to the runtime as numbers.

/// Declares an enum whose variants count from 0, with the table that turns a number back into one.
macro_rules! numbered {
    ($(#[$attribute:meta])* pub enum $enum:ident { $($(#[$own:meta])* $name:ident,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $(#[$attribute])*
        #[repr(i32)]
        pub enum $enum {
            $($(#[$own])* $name,)*
        }

        impl $enum {
            /// Indexed by number.
            pub const ALL: &'static [$enum] = &[$(Self::$name),*];
        }
    };
}
pub(crate) use numbered;
