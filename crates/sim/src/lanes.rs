//! A register's values in all lanes of a warp, and loops over them.
//!
//! Every register is 64 bits wide. Writers extend a value as its type says, and readers truncate
//! to their own. A predicate is 0 or 1.

pub const WARP_SIZE: usize = 32;

/// One register of one warp.
pub type Row = [u64; WARP_SIZE];

/// A set of lanes.
pub type Mask = u32;

/// Lanes are computed this many at a time.
pub const CHUNK: usize = 4;

/// An operation without side effects, applied to a number of leading chunks of lanes, active or
/// not. It never panics.
pub type Compute = fn(&mut Row, [&Row; 4], usize);

/// The lanes of `mask`, in order.
pub fn each(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The first lane of a set that is not empty.
pub fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % WARP_SIZE
}

/// The lanes in which a predicate is true.
pub fn true_lanes(row: &Row) -> Mask {
    row.iter().enumerate().fold(0, |mask, (lane, &value)| mask | (value as u32 & 1) << lane)
}

/// A type that a register can hold.
pub trait Lane: Copy {
    fn from_register(bits: u64) -> Self;
    /// Signed integers are sign-extended, as loads and conversions into wider registers need.
    fn to_register(self) -> u64;
}

macro_rules! lane_types {
    ($($type:ty: |$bits:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn from_register($bits: u64) -> Self {
                $from
            }
            #[inline(always)]
            fn to_register(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

lane_types! {
    bool: |bits| bits & 1 != 0, |value| value.into();
    u8: |bits| bits as u8, |value| value.into();
    u16: |bits| bits as u16, |value| value.into();
    u32: |bits| bits as u32, |value| value.into();
    u64: |bits| bits, |value| value;
    i8: |bits| bits as i8, |value| value as u64;
    i16: |bits| bits as i16, |value| value as u64;
    i32: |bits| bits as i32, |value| value as u64;
    i64: |bits| bits as i64, |value| value as u64;
    f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
}

/// Makes a [`Compute`] from what one lane does, as a loop that LLVM can vectorise.
macro_rules! lanes {
    (|$($name:ident: $type:ty),+| $body:expr) => {
        (|result: &mut $crate::lanes::Row,
          [$($name,)+ ..]: [&$crate::lanes::Row; 4],
          chunks: usize| {
            use $crate::lanes::{CHUNK, Lane, WARP_SIZE};
            for chunk in 0..chunks.min(WARP_SIZE / CHUNK) {
                for lane in (0..CHUNK).map(|lane| chunk * CHUNK + lane) {
                    $(let $name = <$type as Lane>::from_register($name[lane]);)+
                    result[lane] = Lane::to_register($body);
                }
            }
        }) as $crate::lanes::Compute
    };
}

/// Evaluates `body` with the name `T` standing for the Rust type of a PTX type, if it is one
/// of those listed; bit types count as unsigned.
macro_rules! with_type {
    ($ty:expr, $T:ident in [$($type:ident),+] => $body:expr) => {
        match $crate::lanes::rust_name($ty) {
            $(stringify!($type) => {
                type $T = $type;
                Some($body)
            })+
            _ => None,
        }
    };
    ($ty:expr, $T:ident in integers => $body:expr) => {
        with_type!($ty, $T in [u16, u32, u64, i16, i32, i64] => $body)
    };
    ($ty:expr, $T:ident in floats => $body:expr) => {
        with_type!($ty, $T in [f32, f64] => $body)
    };
}

pub(crate) use {lanes, with_type};

pub fn rust_name(ty: crate::syntax::Type) -> &'static str {
    use crate::syntax::Class;
    let names = match ty.class {
        Class::Predicate => return "bool",
        Class::Bits | Class::Unsigned => ["u8", "u16", "u32", "u64"],
        Class::Signed => ["i8", "i16", "i32", "i64"],
        Class::Float => ["f8", "f16", "f32", "f64"],
    };
    names[ty.bytes().ilog2() as usize]
}
