//! The intrinsics that can be constant although an argument is not.

use super::{Failure, Folded, Folder, LARGEST_BYTES, constant, dimension};
use crate::prelude::*;

impl Folder<'_> {
    /// `None` for any other intrinsic.
    pub(super) fn inquiry(
        &self,
        intrinsic: Intrinsic,
        arguments: &[Option<Expr>],
    ) -> Option<Folded<Constant>> {
        use Intrinsic::*;
        let program = self.program;
        let subject = arguments.first()?.as_ref()?;
        let second = arguments.get(1).and_then(Option::as_ref);
        let has_rank = !program.is_assumed_rank(subject);
        let answer = match intrinsic {
            Len => program.constant_length(subject),
            StorageSize => {
                program.constant_element_size(subject).and_then(|size| size.checked_mul(8))
            }
            Rank | Sizeof | Size | Shape | Lbound | Ubound if !has_rank => None,
            Rank => Some(subject.rank.into()),
            Sizeof => program
                .constant_size(subject)
                .zip(program.constant_element_size(subject))
                .and_then(|(n, size)| n.checked_mul(size)),
            Size if second.is_none() => program.constant_size(subject),
            Size | Shape | Lbound | Ubound => return Some(self.bounds(intrinsic, subject, second)),
            Transfer => return Some(self.transfer(subject)),
            Allocated | Associated | Present | IsContiguous | Loc | SameTypeAs | ExtendsTypeOf => {
                None
            }
            _ => return None,
        };
        Some(answer.map(|answer| Scalar::Integer(answer.into()).into()).ok_or(Failure::NotConstant))
    }

    fn bounds(&self, intrinsic: Intrinsic, array: &Expr, dim: Option<&Expr>) -> Folded<Constant> {
        let extents = self.program.constant_extents(array);
        let is_assumed_size = self.program.is_assumed_size(array);
        let answer = |dimension: usize| {
            let lower = self.program.constant_lower_bound(array, dimension);
            let extent = extents[dimension].map(i128::from);
            let is_open = is_assumed_size && dimension + 1 == extents.len();
            let answer = match (intrinsic, extent) {
                (Intrinsic::Lbound, Some(0)) => Some(1),
                (Intrinsic::Lbound, _) => {
                    lower.filter(|&lower| lower == 1 || extent.is_some() || is_open)
                }
                (Intrinsic::Ubound, Some(extent @ 1..)) => lower.map(|lower| lower + extent - 1),
                _ => extent,
            };
            answer.map(Scalar::Integer).ok_or(Failure::NotConstant)
        };
        match dim {
            Some(dim) => Ok(answer(dimension(Some(constant(dim)?), extents.len())?)?.into()),
            None => self.generate(vec![extents.len() as u64], |index| answer(index[0] as usize)),
        }
    }

    fn transfer(&self, source: &Expr) -> Folded<Constant> {
        let program = self.program;
        let result = self.expr;
        let image = constant(source)?.image(source.ty, program);
        let extents = program.constant_extents(result).into_iter().collect::<Option<Vec<_>>>();
        let (extents, element) =
            extents.zip(program.constant_element_size(result)).ok_or(Failure::NotConstant)?;
        let count = extents.first().copied().unwrap_or(1);
        self.check_count(count)?;
        let size = element.saturating_mul(count).max(image.size());
        if size > LARGEST_BYTES {
            return Err(Failure::TooLarge);
        }
        let mut bytes = image.to_bytes().ok_or(Failure::NotConstant)?;
        bytes.resize(size as usize, 0);
        Constant::from_bytes(&bytes, result.ty, self.length(), extents, program)
            .ok_or(Failure::NotConstant)
    }
}
