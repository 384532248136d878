//! The text of attributes. Two macros declare a type together with its text, so that a new op
//! needs no printing or parsing code.

use super::reader::{Reader, is_word_character};
use crate::Symbol;
use ferrotran_abi::offload::MapFlags;
use std::fmt::{Formatter, Result, Write};

pub trait Attribute: Sized {
    fn write(&self, out: &mut Formatter) -> Result;
    fn read(input: &mut Reader) -> Option<Self>;

    /// It writes nothing.
    fn is_blank(&self) -> bool {
        false
    }
}

/// Enums: a keyword, then the payload if any. A variant with an empty keyword is its payload.
macro_rules! choices {
    ($($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $keyword:literal $variant:ident $(($payload:ty))?,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_meta])* $variant $(($payload))?,)* }

        impl $crate::text::attribute::Attribute for $name {
            fn write(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                match self {$(
                    choices!(@pattern $variant payload $($payload)?) => {
                        out.write_str($keyword)?;
                        $($crate::text::attribute::write_payload::<$payload>(out, $keyword, payload)?;)?
                        Ok(())
                    }
                )*}
            }

            fn read(input: &mut $crate::text::reader::Reader) -> Option<Self> {
                $(if let Some(_payload) = $crate::text::attribute::read_variant::<choices!(@type $($payload)?)>(input, $keyword) {
                    return Some(choices!(@pattern $variant _payload $($payload)?));
                })*
                None
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                $crate::text::attribute::Attribute::write(self, out)
            }
        }
    )*};
    (@pattern $variant:ident $binding:ident) => { Self::$variant };
    (@pattern $variant:ident $binding:ident $payload:ty) => { Self::$variant($binding) };
    (@type) => { () };
    (@type $payload:ty) => { $payload };
}

/// Structs: `<field value, flag>`, leaving out the fields that have their default.
macro_rules! records {
    ($($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $ty:ty,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name { $($(#[$field_meta])* pub $field: $ty,)* }

        impl $crate::text::attribute::Attribute for $name {
            fn write(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                let mut started = false;
                $(if self.$field != <$ty>::default() {
                    out.write_str(if std::mem::replace(&mut started, true) { ", " } else { "<" })?;
                    out.write_str(stringify!($field))?;
                    $crate::text::attribute::write_payload(out, stringify!($field), &self.$field)?;
                })*
                out.write_str(if started { ">" } else { "" })
            }

            fn read(input: &mut $crate::text::reader::Reader) -> Option<Self> {
                let mut record = Self::default();
                if input.eat('<') {
                    input.list('>', |input| {
                        match input.word()? {
                            $(stringify!($field) => record.$field = $crate::text::attribute::Attribute::read(input)?,)*
                            _ => return None,
                        }
                        Some(())
                    })?;
                }
                Some(record)
            }

            fn is_blank(&self) -> bool {
                *self == Self::default()
            }
        }
    )*};
}

pub fn write_payload<T: Attribute>(out: &mut Formatter, keyword: &str, payload: &T) -> Result {
    if !keyword.is_empty() && !payload.is_blank() {
        out.write_char(' ')?;
    }
    payload.write(out)
}

/// Leaves the reader where it was on failure.
pub fn read_variant<T: Attribute>(input: &mut Reader, keyword: &str) -> Option<T> {
    let start = input.position;
    let payload = (keyword.is_empty() || input.eat_word(keyword)).then(|| T::read(input)).flatten();
    if payload.is_none() {
        input.position = start;
    }
    payload
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl Attribute for $ty {
            fn write(&self, out: &mut Formatter) -> Result {
                write!(out, "{self}")
            }
            fn read(input: &mut Reader) -> Option<Self> {
                input.word()?.parse().ok()
            }
        }
    )*};
}

numbers!(u8 u32 u64 i64 i128);

impl Attribute for MapFlags {
    fn write(&self, out: &mut Formatter) -> Result {
        self.bits().write(out)
    }
    fn read(input: &mut Reader) -> Option<MapFlags> {
        MapFlags::from_bits(u64::read(input)?)
    }
}

impl Attribute for () {
    fn write(&self, _: &mut Formatter) -> Result {
        Ok(())
    }
    fn read(_: &mut Reader) -> Option<()> {
        Some(())
    }
}

/// A flag of a record, which is true by being there.
impl Attribute for bool {
    fn write(&self, _: &mut Formatter) -> Result {
        Ok(())
    }
    fn read(_: &mut Reader) -> Option<bool> {
        Some(true)
    }
    fn is_blank(&self) -> bool {
        true
    }
}

impl<T: Attribute> Attribute for Vec<T> {
    fn write(&self, out: &mut Formatter) -> Result {
        out.write_char('[')?;
        for (position, item) in self.iter().enumerate() {
            out.write_str(if position > 0 { ", " } else { "" })?;
            if item.is_blank() { out.write_str("<>")? } else { item.write(out)? }
        }
        out.write_char(']')
    }
    fn read(input: &mut Reader) -> Option<Self> {
        input.eat('[').then(|| input.list(']', T::read))?
    }
}

fn write_quoted(out: &mut Formatter, bytes: &[u8]) -> Result {
    out.write_char('"')?;
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
            _ => write!(out, "\\{byte:02x}")?,
        }
    }
    out.write_char('"')
}

impl Attribute for Box<[u8]> {
    fn write(&self, out: &mut Formatter) -> Result {
        write_quoted(out, self)
    }
    fn read(input: &mut Reader) -> Option<Self> {
        input.quoted().map(Vec::into_boxed_slice)
    }
}

impl Attribute for String {
    fn write(&self, out: &mut Formatter) -> Result {
        write_quoted(out, self.as_bytes())
    }
    fn read(input: &mut Reader) -> Option<Self> {
        String::from_utf8(input.quoted()?).ok()
    }
}

impl Attribute for Symbol {
    fn write(&self, out: &mut Formatter) -> Result {
        out.write_char('@')?;
        if !self.is_empty() && self.chars().all(is_word_character) {
            out.write_str(self)
        } else {
            write_quoted(out, self.as_bytes())
        }
    }
    fn read(input: &mut Reader) -> Option<Self> {
        input.eat('@').then_some(())?;
        if input.peek('"') {
            String::read(input).map(Symbol::from)
        } else {
            input.word().map(Symbol::from)
        }
    }
}
