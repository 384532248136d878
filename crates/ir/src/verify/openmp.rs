//! The operands, results and regions of the OpenMP ops.

use super::rules::Shape;
use crate::Type::{self, I1, I32, I64, Ptr};
use crate::{OpenMp, Schedule, Sequencing};

pub fn fits(op: &OpenMp, Shape { operands, results, regions }: &Shape) -> bool {
    use OpenMp::*;
    let are_numbers = |types: &[Type]| types.iter().all(|&ty| ty == I64);
    let parameters: Option<&[Type]> = match op {
        Parallel(_) | Recruit | Teams | Single | Masked | Critical(_) | Ordered => Some(&[]),
        Task(_) => Some(&[I64]),
        Loop(_) => Some(&[I64, I64]),
        _ => None,
    };
    regions.iter().map(Vec::as_slice).eq(parameters)
        && match (op, &operands[..], &results[..]) {
            (Loop(sharing), [I64, I64, inner @ ..], []) => {
                are_numbers(inner)
                    && (inner.is_empty() || sharing.sequencing == Sequencing::Doacross)
                    && (sharing.schedule != Schedule::Teams
                        || sharing.sequencing == Sequencing::Free)
            }
            (Post | Wait, [I64, inner @ ..], []) => are_numbers(inner),
            (Critical(_), [], results) => results.iter().all(|ty| ty.is_scalar()),
            (Parallel(_) | Masked, [I32], [])
            | (Teams, [I32, I32], [])
            | (Task(_), [I1, I1, I32, Ptr, Ptr], [])
            | (Single, [], [] | [Ptr])
            | (Barrier, [], [] | [I1])
            | (Cancel(_), [I1], [I1])
            | (Recruit | Ordered | Taskwait | Taskyield | TaskgroupStart | TaskgroupEnd, [], [])
            | (Taskwait | RegisterReductions | UnregisterReductions, [Ptr], [])
            | (ReductionCopy, [Ptr], [Ptr])
            | (TeamSize, [], [I32])
            | (Allocate, [I64, I64, I64], [Ptr])
            | (Free | Warning | Error, [Ptr, I64], []) => true,
            _ => false,
        }
}
