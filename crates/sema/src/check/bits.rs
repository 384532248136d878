//! Constant bit positions and shifts that lie outside the integer. Folding finds those of calls
//! that are constant throughout.

use crate::prelude::*;

impl Analyser<'_> {
    pub(super) fn check_bit_count(&self, intrinsic: Intrinsic, arguments: &[Option<Expr>]) {
        use Intrinsic::*;
        let [Some(integer), Some(count), ..] = arguments else { return };
        let size = 8 * i128::from(integer.ty.kind());
        let (lowest, highest) = match intrinsic {
            Btest | Ibset | Ibclr => (0, size - 1),
            Ibits | Shiftl | Shiftr | Shifta => (0, size),
            Ishft | Ishftc => (-size, size),
            _ => return,
        };
        if integer.as_constant().is_none()
            && let Some(value) =
                count.as_integer().filter(|value| !(lowest..=highest).contains(value))
        {
            let ty = self.describe(integer.ty);
            let message =
                format!("this is {value}, but for {ty} it must be from {lowest} to {highest}");
            self.warn(count.span, message);
        }
    }
}
