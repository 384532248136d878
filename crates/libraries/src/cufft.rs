//! The routines of cuFFT.

use crate::library::LazyLibrary;
use crate::memory::Memory;
use crate::registry::Registry;
use crate::transform::{Embedding, Kind, Shape, Transform};
use crate::{Address, Failure, Result, Status, Stream, require, routines};
use std::ffi::c_int;

static CUFFT: LazyLibrary =
    LazyLibrary::new("NVIDIA's cuFFT", &["libcufft.so.12", "libcufft.so.11", "libcufft.so.10"]);

const INVALID_PLAN: Status = 1;
const INVALID_TYPE: Status = 3;
const INVALID_VALUE: Status = 4;
const INVALID_SIZE: Status = 8;

const FORWARD: c_int = -1;
const INVERSE: c_int = 1;
/// That of the interface which is offered where there is no GPU.
const VERSION: c_int = 12_000;

#[derive(Default)]
struct Plan {
    /// Nothing until the plan is made.
    transform: Option<Transform>,
    stream: Stream,
}

static PLANS: Registry<Plan> = Registry::new(INVALID_PLAN);

/// The kind of a `cufftType`, and whether it is in double precision.
fn kind_of(ty: c_int) -> Result<(Kind, bool)> {
    match ty {
        0x29 => Ok((Kind::Complex, false)),
        0x2a => Ok((Kind::FromReal, false)),
        0x2c => Ok((Kind::ToReal, false)),
        0x69 => Ok((Kind::Complex, true)),
        0x6a => Ok((Kind::FromReal, true)),
        0x6c => Ok((Kind::ToReal, true)),
        _ => Err(Failure::Status(INVALID_TYPE)),
    }
}

fn at_least<T: Into<i64>>(least: i64, value: T, otherwise: Status) -> Result<usize> {
    let value = value.into();
    require(value >= least, otherwise).map(|()| value as usize)
}

fn basic<T: Copy + Into<i64>>(sizes: &[T], ty: c_int, batch: T) -> Result<Shape> {
    let (kind, is_double) = kind_of(ty)?;
    let sizes = sizes.iter().map(|&size| at_least(1, size, INVALID_SIZE)).collect::<Result<_>>()?;
    Ok(Shape { kind, is_double, sizes, batch: at_least(1, batch, INVALID_SIZE)?, embeddings: None })
}

/// Each of `sides` is the room for each dimension, the stride and the distance.
fn advanced<T: Copy + Into<i64>>(
    rank: c_int,
    sizes: *const T,
    sides: [(*const T, T, T); 2],
    ty: c_int,
    batch: T,
) -> Result<Shape> {
    require((1..=3).contains(&rank), INVALID_SIZE)?;
    // SAFETY: each list that is given has an element for each dimension.
    let list = |first: *const T| unsafe { std::slice::from_raw_parts(first, rank as usize) };
    let mut shape = basic(list(sizes), ty, batch)?;
    if sides.iter().any(|(room, ..)| room.is_null()) {
        return Ok(shape);
    }
    let embedding = |is_output: bool| {
        let (given, stride, distance) = sides[usize::from(is_output)];
        let mut room = shape.counts(is_output);
        for (count, &given) in room.iter_mut().zip(list(given)).skip(1) {
            *count = at_least(*count as i64, given, INVALID_VALUE)?;
        }
        let stride = at_least(1, stride, INVALID_VALUE)?;
        Ok(Embedding { room, stride, distance: at_least(0, distance, INVALID_VALUE)? })
    };
    shape.embeddings = Some([embedding(false)?, embedding(true)?]);
    Ok(shape)
}

fn create(plan: &mut c_int, shape: Option<Shape>) -> Result {
    *plan = PLANS.add(Plan { transform: shape.map(Transform::new), stream: 0 }) as c_int;
    Ok(())
}

fn make(plan: c_int, shape: Shape, work_bytes: &mut usize) -> Result {
    PLANS.update(plan as usize, |plan| plan.transform = Some(Transform::new(shape)))?;
    need_no_work_area(work_bytes)
}

/// The host's transforms have their own room.
fn need_no_work_area(work_bytes: &mut usize) -> Result {
    *work_bytes = 0;
    Ok(())
}

fn check_plan(plan: c_int) -> Result {
    PLANS.with(plan as usize, |_| Ok(()))
}

fn execute(
    memory: Memory,
    plan: c_int,
    wanted: (Kind, bool),
    addresses: [Address; 2],
    direction: c_int,
) -> Result {
    PLANS.with(plan as usize, |plan| {
        let transform = plan.transform.as_ref().ok_or(Failure::Status(INVALID_PLAN))?;
        require(wanted == (transform.shape.kind, transform.shape.is_double), INVALID_VALUE)?;
        require(matches!(direction, FORWARD | INVERSE) && !addresses.contains(&0), INVALID_VALUE)?;
        transform.run(memory, plan.stream, addresses, direction == INVERSE)
    })
}

routines! {
    CUFFT, memory;

    fn cufftGetVersion(version: &mut c_int) {
        *version = VERSION;
        Ok(())
    }
    fn cufftCreate(plan: &mut c_int) {
        create(plan, None)
    }
    fn cufftDestroy(plan: c_int) {
        PLANS.remove(plan as usize)
    }
    fn cufftSetStream(plan: c_int, stream: Stream) {
        PLANS.update(plan as usize, |plan| plan.stream = stream)
    }
    fn cufftSetAutoAllocation(plan: c_int, _allocates: c_int) {
        check_plan(plan)
    }
    fn cufftSetWorkArea(plan: c_int, _area: Address) {
        check_plan(plan)
    }
    fn cufftGetSize(plan: c_int, work_bytes: &mut usize) {
        check_plan(plan).and(need_no_work_area(work_bytes))
    }

    fn cufftPlan1d(plan: &mut c_int, nx: c_int, ty: c_int, batch: c_int) {
        create(plan, Some(basic(&[nx], ty, batch)?))
    }
    fn cufftPlan2d(plan: &mut c_int, nx: c_int, ny: c_int, ty: c_int) {
        create(plan, Some(basic(&[nx, ny], ty, 1)?))
    }
    fn cufftPlan3d(plan: &mut c_int, nx: c_int, ny: c_int, nz: c_int, ty: c_int) {
        create(plan, Some(basic(&[nx, ny, nz], ty, 1)?))
    }
    fn cufftPlanMany(
        plan: &mut c_int, rank: c_int, n: *const c_int,
        inembed: *const c_int, istride: c_int, idist: c_int,
        onembed: *const c_int, ostride: c_int, odist: c_int, ty: c_int, batch: c_int,
    ) {
        let sides = [(inembed, istride, idist), (onembed, ostride, odist)];
        create(plan, Some(advanced(rank, n, sides, ty, batch)?))
    }

    fn cufftMakePlan1d(plan: c_int, nx: c_int, ty: c_int, batch: c_int, work_bytes: &mut usize) {
        make(plan, basic(&[nx], ty, batch)?, work_bytes)
    }
    fn cufftMakePlan2d(plan: c_int, nx: c_int, ny: c_int, ty: c_int, work_bytes: &mut usize) {
        make(plan, basic(&[nx, ny], ty, 1)?, work_bytes)
    }
    fn cufftMakePlan3d(plan: c_int, nx: c_int, ny: c_int, nz: c_int, ty: c_int, work_bytes: &mut usize) {
        make(plan, basic(&[nx, ny, nz], ty, 1)?, work_bytes)
    }
    fn cufftMakePlanMany(
        plan: c_int, rank: c_int, n: *const c_int,
        inembed: *const c_int, istride: c_int, idist: c_int,
        onembed: *const c_int, ostride: c_int, odist: c_int,
        ty: c_int, batch: c_int, work_bytes: &mut usize,
    ) {
        let sides = [(inembed, istride, idist), (onembed, ostride, odist)];
        make(plan, advanced(rank, n, sides, ty, batch)?, work_bytes)
    }
    fn cufftMakePlanMany64(
        plan: c_int, rank: c_int, n: *const i64,
        inembed: *const i64, istride: i64, idist: i64,
        onembed: *const i64, ostride: i64, odist: i64,
        ty: c_int, batch: i64, work_bytes: &mut usize,
    ) {
        let sides = [(inembed, istride, idist), (onembed, ostride, odist)];
        make(plan, advanced(rank, n, sides, ty, batch)?, work_bytes)
    }

    fn cufftEstimate1d(nx: c_int, ty: c_int, batch: c_int, work_bytes: &mut usize) {
        basic(&[nx], ty, batch).and(need_no_work_area(work_bytes))
    }
    fn cufftEstimate2d(nx: c_int, ny: c_int, ty: c_int, work_bytes: &mut usize) {
        basic(&[nx, ny], ty, 1).and(need_no_work_area(work_bytes))
    }
    fn cufftEstimate3d(nx: c_int, ny: c_int, nz: c_int, ty: c_int, work_bytes: &mut usize) {
        basic(&[nx, ny, nz], ty, 1).and(need_no_work_area(work_bytes))
    }
    fn cufftEstimateMany(
        rank: c_int, n: *const c_int, inembed: *const c_int, istride: c_int, idist: c_int,
        onembed: *const c_int, ostride: c_int, odist: c_int,
        ty: c_int, batch: c_int, work_bytes: &mut usize,
    ) {
        let sides = [(inembed, istride, idist), (onembed, ostride, odist)];
        advanced(rank, n, sides, ty, batch).and(need_no_work_area(work_bytes))
    }

    fn cufftGetSize1d(plan: c_int, nx: c_int, ty: c_int, batch: c_int, work_bytes: &mut usize) {
        check_plan(plan).and(basic(&[nx], ty, batch)).and(need_no_work_area(work_bytes))
    }
    fn cufftGetSize2d(plan: c_int, nx: c_int, ny: c_int, ty: c_int, work_bytes: &mut usize) {
        check_plan(plan).and(basic(&[nx, ny], ty, 1)).and(need_no_work_area(work_bytes))
    }
    fn cufftGetSize3d(plan: c_int, nx: c_int, ny: c_int, nz: c_int, ty: c_int, work_bytes: &mut usize) {
        check_plan(plan).and(basic(&[nx, ny, nz], ty, 1)).and(need_no_work_area(work_bytes))
    }
    fn cufftGetSizeMany(
        plan: c_int, rank: c_int, n: *const c_int,
        inembed: *const c_int, istride: c_int, idist: c_int,
        onembed: *const c_int, ostride: c_int, odist: c_int,
        ty: c_int, batch: c_int, work_bytes: &mut usize,
    ) {
        let sides = [(inembed, istride, idist), (onembed, ostride, odist)];
        check_plan(plan).and(advanced(rank, n, sides, ty, batch)).and(need_no_work_area(work_bytes))
    }

    fn cufftExecC2C(plan: c_int, from: Address, to: Address, direction: c_int) {
        execute(memory, plan, (Kind::Complex, false), [from, to], direction)
    }
    fn cufftExecR2C(plan: c_int, from: Address, to: Address) {
        execute(memory, plan, (Kind::FromReal, false), [from, to], FORWARD)
    }
    fn cufftExecC2R(plan: c_int, from: Address, to: Address) {
        execute(memory, plan, (Kind::ToReal, false), [from, to], INVERSE)
    }
    fn cufftExecZ2Z(plan: c_int, from: Address, to: Address, direction: c_int) {
        execute(memory, plan, (Kind::Complex, true), [from, to], direction)
    }
    fn cufftExecD2Z(plan: c_int, from: Address, to: Address) {
        execute(memory, plan, (Kind::FromReal, true), [from, to], FORWARD)
    }
    fn cufftExecZ2D(plan: c_int, from: Address, to: Address) {
        execute(memory, plan, (Kind::ToReal, true), [from, to], INVERSE)
    }
}
