//! What the vectors of every architecture are written with.
//!
//! Their types are private, and only entry points that need their instructions make values of them.
//! That is why their intrinsics are safe to call.

/// Defines methods whose bodies call intrinsics.
macro_rules! methods {
    ($(fn $name:ident($($parameter:tt)*) -> $result:ty { $body:expr })*) => {$(
        #[inline(always)]
        fn $name($($parameter)*) -> $result {
            // SAFETY: see the head of this file. A vector is the array of its lanes.
            unsafe { $body }
        }
    )*};
}

macro_rules! operators {
    ($($ty:ident: $operator:ident $name:ident $intrinsic:ident;)*) => {$(
        impl $operator for $ty {
            type Output = $ty;
            methods! { fn $name(self, other: $ty) -> $ty { $ty($intrinsic(self.0, other.0)) } }
        }
    )*};
}

/// Defines the functions for one type of vector, with the names of `mangling::exact_vector`.
macro_rules! entry_points {
    (
        $features:literal, $lanes:ident, $precision:ident, $vector:ty = [$scalar:ty; $count:literal],
        $widen:path, $narrow:path;
        $($name:ident = $function:ident($($argument:ident),*) or $library:ident;)*
    ) => {$(
        /// # Safety
        /// The processor has the instructions.
        #[unsafe(no_mangle)]
        #[target_feature(enable = $features)]
        pub unsafe extern "C" fn $name($($argument: $vector),*) -> $vector {
            #[cold]
            #[target_feature(enable = $features)]
            extern "C" fn mend($($argument: $vector,)* result: $vector, mut unsure: u32) -> $vector {
                // SAFETY: a vector is its lanes.
                let [$($argument,)* mut result] = unsafe {
                    [$(transmute::<$vector, [$scalar; $count]>($argument),)* transmute::<$vector, [$scalar; $count]>(result)]
                };
                while unsure != 0 {
                    let lane = unsure.trailing_zeros() as usize % $count;
                    result[lane] = <$scalar>::$library($($argument[lane]),*);
                    unsure &= unsure - 1;
                }
                // SAFETY: likewise.
                unsafe { transmute::<[$scalar; $count], $vector>(result) }
            }
            let (result, sure) = vector_maths::$function([$($lanes($widen($argument))),*], Precision::$precision);
            let (result, unsure) = ($narrow(result.0), sure ^ ((1 << $count) - 1));
            if unsure == 0 { result } else { mend($($argument,)* result, unsure) }
        }
    )*};
}
