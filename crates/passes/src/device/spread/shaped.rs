//! Kernels whose grid the program shapes.

use super::block::linear;
use super::calls::Summary;
use super::{divide, scratch};
use crate::Context;
use ferrotran_abi::launch::{Executor, Geometry, MAX_BLOCK_THREADS, WARP};
use ferrotran_ir::{Binary, Build, Builder, Coordinate, Copier, ForkOp, Function, Members, Type};

pub fn prepare(
    name: &str,
    kernel: &mut Function,
    summary: &Summary,
    context: &mut Context,
) -> Geometry {
    if summary.needs_team.holds_for(kernel) {
        let message =
            "a CUDA Fortran kernel cannot use OpenMP's constructs, or ask for its threads";
        context.error(kernel.location, message.to_string());
        return Geometry::default();
    }
    let geometry = Geometry {
        executor: Executor::Thread,
        has_threads: true,
        uses_heap: summary.allocates.holds_for(kernel),
        recurses: summary.recurses.holds_for(kernel),
        has_open_scratch: summary.has_automatic_storage.holds_for(kernel)
            || scratch::has_unknown_need(kernel, summary),
        max_threads: match kernel.attributes.max_threads {
            0 => MAX_BLOCK_THREADS,
            threads => threads,
        },
        ..Geometry::default()
    };
    divide::for_one_thread(kernel, summary, name);
    scratch::classify_temporaries(kernel);
    *kernel = within_fork(kernel);
    geometry
}

/// The threads part ways at once, so each gets its own part of the block's scratch memory.
fn within_fork(kernel: &Function) -> Function {
    let types = kernel.types(kernel.parameters(kernel.body));
    let mut b = Builder::new(Function::new(kernel.attributes.clone(), &types));
    b.function.location = kernel.location;
    b.location = kernel.location;
    let parameters = b.function.parameters(b.function.body).clone();
    let number = linear(&mut b, Coordinate::Thread, Coordinate::Threads, [true; 3]);
    let extents = [0, 1, 2].map(|axis| super::block::coordinate(&mut b, Coordinate::Threads, axis));
    let plane = b.mul(extents[0], extents[1]);
    let threads = b.mul(plane, extents[2]);
    let raised = b.plus(threads, i64::from(WARP) - 1);
    let count = b.binary_with(Binary::And, raised, -i64::from(WARP));
    let (body, _) = b.region(&[], |b, _| {
        Copier::from_function(kernel).inline(b, kernel.body, &parameters);
        Vec::new()
    });
    let number = b.convert_unsigned(number, Type::I32);
    ForkOp { members: Members::Threads, number, count, body }.build(&mut b, &[]);
    b.ret(&[]);
    b.function
}
