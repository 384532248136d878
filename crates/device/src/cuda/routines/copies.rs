//! Copies and fills. Counts are of elements, unless the data is given by C pointers.

use super::arguments::{Argument, scaled, stream_in};
use super::devices::device_number;
use super::routines;
use crate::cuda::assign::{copy_between_devices, fill_on_gpu, fill_on_host, queue_at};
use crate::cuda::copy::{Dimension, StridedCopy};
use crate::cuda::error::{self, Outcome};
use crate::cuda::memory::{locate, overrun};
use crate::cuda::streams::{Stream, queue_of};
use ferrotran_abi::descriptor::intrinsic_type;
use std::ffi::c_int;

/// `cudaMemcpyHostToHost` to `cudaMemcpyDefault`.
const DIRECTIONS: std::ops::RangeInclusive<i64> = 0..=4;

/// The addresses tell the direction, so one that is given need only be valid.
fn check_direction(kdir: Option<Argument<'_>>) -> Outcome {
    match kdir.map(|kdir| kdir.integer("kdir")).transpose()? {
        Some(direction) if !DIRECTIONS.contains(&direction) => Err(error::INVALID_DIRECTION.into()),
        _ => Ok(()),
    }
}

/// A call may leave out the direction, and put the stream, which has another kind, in its place.
fn stream_of_copy(kdir: Option<Argument<'_>>, stream: Option<Argument<'_>>) -> Outcome<Stream> {
    if stream.is_none() && kdir.is_some_and(|kdir| kdir.0.elem_len == size_of::<Stream>()) {
        return Ok(stream_in(kdir)?);
    }
    check_direction(kdir)?;
    Ok(stream_in(stream)?)
}

/// What the counts of a copy are counts of.
fn unit(dst: Argument<'_>, src: Argument<'_>) -> Outcome<usize> {
    match (dst.data().element_bytes, src.data().element_bytes) {
        // The result of a real transform in place is fetched so.
        (Some(to), Some(from)) if dst.is_complex() && to == 2 * from => Ok(to),
        (Some(to), Some(from)) if to != from => {
            Err(format!("The elements of 'dst' have {to} bytes, and those of 'src' {from}").into())
        }
        (to, from) => Ok(to.or(from).unwrap_or(1)),
    }
}

/// So many bytes from `address` on must lie in one allocation, if they start in one.
fn check_room(address: usize, bytes: usize) -> Outcome {
    match overrun(address as u64, bytes) {
        _ if address == 0 => {
            Err(error::refuse_call(error::INVALID_VALUE, "the data is not allocated"))
        }
        Some(why) => Err(error::refuse_call(error::INVALID_VALUE, &why)),
        None => Ok(()),
    }
}

/// Nothing if there is nothing to copy. The offsets are in elements too.
fn row(
    [dst, src]: [Argument<'_>; 2],
    count: Argument<'_>,
    offsets: [usize; 2],
) -> Outcome<Option<StridedCopy>> {
    let unit = unit(dst, src)?;
    let bytes = scaled(count.count("count")?, unit)?;
    if bytes == 0 {
        return Ok(None);
    }
    let start = |side: Argument<'_>, offset: usize, name: &str| -> Outcome<usize> {
        let (address, skipped) = (side.data().address, scaled(offset, unit)?);
        side.require_contiguous(skipped + bytes, name)?;
        check_room(address, skipped + bytes).map(|()| address + skipped)
    };
    let (to, from) = (start(dst, offsets[0], "dst")?, start(src, offsets[1], "src")?);
    Ok(Some(StridedCopy::contiguous(to, from, bytes)))
}

fn rectangle(
    [dst, src]: [Argument<'_>; 2],
    [dpitch, spitch]: [Argument<'_>; 2],
    [width, height]: [Argument<'_>; 2],
) -> Outcome<Option<StridedCopy>> {
    let unit = unit(dst, src)?;
    let row_bytes = scaled(width.count("width")?, unit)?;
    let rows = height.count("height")?;
    if row_bytes == 0 || rows == 0 {
        return Ok(None);
    }
    let stride = |side: Argument<'_>, pitch: usize| -> Outcome<isize> {
        let stride = scaled(pitch, unit)?;
        if stride < row_bytes {
            return Err(error::refuse_call(error::INVALID_PITCH, "a pitch is less than the width"));
        }
        check_room(side.data().address, scaled(rows - 1, stride)? + row_bytes)?;
        Ok(stride as isize)
    };
    let to_stride = stride(dst, dpitch.count("dpitch")?)?;
    let from_stride = stride(src, spitch.count("spitch")?)?;
    let rows = Dimension { extent: rows, to_stride, from_stride };
    Ok(Some(StridedCopy::new(dst.data().address, src.data().address, row_bytes, [rows])))
}

/// It is work of stream 0, for which the host waits unless it stays within one device.
fn copy_and_wait(copy: Option<StridedCopy>) -> Outcome {
    let Some(copy) = copy else { return Ok(()) };
    let Some(own) = queue_of(0)? else {
        copy.run_on_host();
        return Ok(());
    };
    let to_queue = queue_at(locate(own.gpu, copy.to)?, own)?;
    let from_queue = queue_at(locate(own.gpu, copy.from)?, own)?;
    if let Some((to_queue, from_queue)) = to_queue.zip(from_queue) {
        return Ok(copy_between_devices(&copy, to_queue, from_queue)?);
    }
    let queue = to_queue.or(from_queue).unwrap_or(own);
    copy.issue(queue)?;
    Ok(queue.complete_stream()?)
}

fn copy_in_stream(copy: Option<StridedCopy>, stream: Stream) -> Outcome {
    let Some(copy) = copy else { return Ok(()) };
    match queue_of(stream)? {
        Some(queue) => copy.issue(queue)?,
        None => copy.run_on_host(),
    }
    Ok(())
}

fn offset_in(offset: Option<Argument<'_>>) -> Outcome<usize> {
    offset.map_or(Ok(0), |offset| offset.count("offset"))
}

/// Data gets a value of its own type in each element, and what a pointer points to one in each byte.
fn fill(devptr: Argument<'_>, value: Argument<'_>, count: Argument<'_>, stream: Stream) -> Outcome {
    let (address, bytes) = devptr.range(count, "devptr")?;
    let lowest_byte;
    let (element, element_bytes) = if devptr.is_pointer() {
        lowest_byte = value.integer("value")? as u8;
        ((&raw const lowest_byte).expose_provenance(), 1)
    } else if intrinsic_type(value.0.type_code) == intrinsic_type(devptr.0.type_code)
        && (value.0.elem_len, value.0.rank) == (devptr.0.elem_len, 0)
    {
        (value.0.base_addr.expose_provenance(), value.0.elem_len)
    } else {
        return Err("The argument 'value' must be a scalar of the type and kind of 'devptr'"
            .to_owned()
            .into());
    };
    if bytes == 0 {
        return Ok(());
    }
    check_room(address, bytes)?;
    match queue_of(stream)? {
        Some(queue) => fill_on_gpu(queue, address, element, element_bytes, bytes)?,
        None => fill_on_host(address, element, element_bytes, bytes),
    }
    Ok(())
}

type Optional<'a> = Option<Argument<'a>>;

routines! {
    fn cudaMemcpy(dst: Argument, src: Argument, count: Argument, kdir: Optional) {
        check_direction(kdir)?;
        copy_and_wait(row([dst, src], count, [0, 0])?)
    }
    fn cudaMemcpyAsync(
        dst: Argument, src: Argument, count: Argument, kdir: Optional, stream: Optional,
    ) {
        copy_in_stream(row([dst, src], count, [0, 0])?, stream_of_copy(kdir, stream)?)
    }
    fn cudaMemcpy2D(
        dst: Argument, dpitch: Argument, src: Argument, spitch: Argument, width: Argument,
        height: Argument, kdir: Optional,
    ) {
        check_direction(kdir)?;
        copy_and_wait(rectangle([dst, src], [dpitch, spitch], [width, height])?)
    }
    fn cudaMemcpy2DAsync(
        dst: Argument, dpitch: Argument, src: Argument, spitch: Argument, width: Argument,
        height: Argument, kdir: Optional, stream: Optional,
    ) {
        let copy = rectangle([dst, src], [dpitch, spitch], [width, height])?;
        copy_in_stream(copy, stream_of_copy(kdir, stream)?)
    }
    fn cudaMemcpyPeer(dst: Argument, dstdev: c_int, src: Argument, srcdev: c_int, count: Argument) {
        device_number(dstdev).and(device_number(srcdev))?;
        copy_and_wait(row([dst, src], count, [0, 0])?)
    }
    fn cudaMemcpyPeerAsync(
        dst: Argument, dstdev: c_int, src: Argument, srcdev: c_int, count: Argument,
        stream: Optional,
    ) {
        device_number(dstdev).and(device_number(srcdev))?;
        copy_in_stream(row([dst, src], count, [0, 0])?, stream_in(stream)?)
    }
    fn cudaMemcpyToSymbol(
        symbol: Argument, src: Argument, count: Argument, offset: Optional, kdir: Optional,
    ) {
        check_direction(kdir)?;
        copy_and_wait(row([symbol, src], count, [offset_in(offset)?, 0])?)
    }
    fn cudaMemcpyFromSymbol(
        dst: Argument, symbol: Argument, count: Argument, offset: Optional, kdir: Optional,
    ) {
        check_direction(kdir)?;
        copy_and_wait(row([dst, symbol], count, [0, offset_in(offset)?])?)
    }
    fn cudaMemcpyToSymbolAsync(
        symbol: Argument, src: Argument, count: Argument, offset: Optional, kdir: Optional,
        stream: Optional,
    ) {
        let copy = row([symbol, src], count, [offset_in(offset)?, 0])?;
        copy_in_stream(copy, stream_of_copy(kdir, stream)?)
    }
    fn cudaMemcpyFromSymbolAsync(
        dst: Argument, symbol: Argument, count: Argument, offset: Optional, kdir: Optional,
        stream: Optional,
    ) {
        let copy = row([dst, symbol], count, [0, offset_in(offset)?])?;
        copy_in_stream(copy, stream_of_copy(kdir, stream)?)
    }
    fn cudaMemset(devptr: Argument, value: Argument, count: Argument) {
        fill(devptr, value, count, 0)?;
        // The data may be managed or pinned, for which CUDA waits.
        Ok(queue_of(0)?.map_or(Ok(()), |queue| queue.complete_stream())?)
    }
    fn cudaMemsetAsync(devptr: Argument, value: Argument, count: Argument, stream: Optional) {
        fill(devptr, value, count, stream_in(stream)?)
    }
}
