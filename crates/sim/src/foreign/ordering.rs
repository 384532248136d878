//! Streams, events, host functions and waits.

use super::context::{Handle, IS_IN_HOST_FUNCTION, current, on_device, on_device_of};
use super::device::{Device, Event};
use super::{NOT_READY, SUCCESS, trace};
use crate::Error;
use std::ffi::{c_int, c_uint};
use std::time::Instant;

const STREAM_NON_BLOCKING: c_uint = 1;
const EVENT_WITHOUT_TIMING: c_uint = 2;

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(handle: &mut Handle, flags: c_uint) -> c_int {
    on_device(|device| {
        device.stream_count += 1;
        if flags & STREAM_NON_BLOCKING != 0 {
            device.schedule.make_non_blocking(device.stream_count);
        }
        *handle = device.handle(device.stream_count);
        Ok(())
    })
}

/// All streams have one priority.
#[unsafe(no_mangle)]
extern "C" fn cuStreamCreateWithPriority(handle: &mut Handle, flags: c_uint) -> c_int {
    cuStreamCreate(handle, flags)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetStreamPriorityRange(least: &mut c_int, greatest: &mut c_int) -> c_int {
    (*least, *greatest) = (0, 0);
    SUCCESS
}

/// Its work goes on.
#[unsafe(no_mangle)]
extern "C" fn cuStreamDestroy_v2(stream: Handle) -> c_int {
    on_device_of(stream, |device| {
        let stream = device.resolve(stream, device.stream_count, "stream")?;
        device.destroyed_streams.insert(stream);
        Ok(())
    })
}

pub fn synchronise(device: &mut Device, stream: usize) -> Result<(), Error> {
    device.memory.streams.synchronise(stream);
    device.wait(device.schedule.end_of(stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: Handle) -> c_int {
    trace::WAITS.add(1);
    on_device_of(stream, |device| synchronise(device, device.stream(stream)?))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> c_int {
    trace::WAITS.add(1);
    on_device(|device| (0..=device.stream_count).try_for_each(|stream| synchronise(device, stream)))
}

/// Each question lets one operation run, so that a program that polls gets on.
#[unsafe(no_mangle)]
extern "C" fn cuStreamQuery(stream: Handle) -> c_int {
    let mut was_running = false;
    let status = on_device_of(stream, |device| {
        let stream = device.stream(stream)?;
        let Some(operation) = device.schedule.take_toward(device.schedule.end_of(stream)) else {
            return synchronise(device, stream);
        };
        was_running = true;
        device.run(operation);
        Ok(())
    });
    if status == SUCCESS && was_running { NOT_READY } else { status }
}

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(handle: &mut Handle, flags: c_uint) -> c_int {
    on_device(|device| {
        device.memory.streams.create_event();
        let has_timing = flags & EVENT_WITHOUT_TIMING == 0;
        device.events.push(Event { has_timing, ..Event::default() });
        *handle = device.handle(device.events.len());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: Handle, stream: Handle) -> c_int {
    on_device(|device| {
        let (event, stream) = (device.event(event)?, device.stream(stream)?);
        device.follow_implicitly(stream);
        device.memory.streams.record(event, stream);
        device.events[event - 1].recorded = device.issue(stream, move |device| {
            device.events[event - 1].reached = Some(Instant::now());
            Ok(())
        })?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamWaitEvent(stream: Handle, event: Handle, _flags: c_uint) -> c_int {
    // Devices do not share a schedule, so another's work is done now.
    if event.parts().is_some_and(|(owner, _)| current() != Ok(owner)) {
        return on_device_of(event, |owner| wait_for_event(owner, event));
    }
    on_device(|device| {
        let (event, stream) = (device.event(event)?, device.stream(stream)?);
        device.memory.streams.wait(stream, event);
        let awaited = Some(device.events[event - 1].recorded);
        device.issue_after(stream, awaited, Handle::NULL, Box::new(|_| Ok(()))).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventSynchronize(event: Handle) -> c_int {
    trace::WAITS.add(1);
    on_device_of(event, |device| wait_for_event(device, event))
}

fn wait_for_event(device: &mut Device, event: Handle) -> Result<(), Error> {
    let event = device.event(event)?;
    device.memory.streams.synchronise_event(event);
    device.wait(device.events[event - 1].recorded)
}

/// Like [`cuStreamQuery`].
#[unsafe(no_mangle)]
extern "C" fn cuEventQuery(event: Handle) -> c_int {
    let mut was_running = false;
    let status = on_device_of(event, |device| {
        let recorded = device.events[device.event(event)? - 1].recorded;
        let Some(operation) = device.schedule.take_toward(recorded) else {
            return wait_for_event(device, event);
        };
        was_running = true;
        device.run(operation);
        Ok(())
    });
    if status == SUCCESS && was_running { NOT_READY } else { status }
}

#[unsafe(no_mangle)]
extern "C" fn cuEventDestroy_v2(event: Handle) -> c_int {
    on_device_of(event, |device| device.event(event).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle) -> c_int {
    on_device_of(start, |device| {
        let time = |handle: Handle| {
            let event = &device.events[device.event(handle)? - 1];
            let is_known = event.has_timing && device.schedule.is_complete(event.recorded);
            let unknown = || Error::Request("an event has no time, or has not been reached".into());
            event.reached.filter(|_| is_known).ok_or_else(unknown)
        };
        *milliseconds = time(end)?.duration_since(time(start)?).as_secs_f32() * 1e3;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuLaunchHostFunc(
    stream: Handle,
    function: unsafe extern "C" fn(usize),
    data: usize,
) -> c_int {
    on_device(|device| {
        let call = move |_: &mut Device| {
            IS_IN_HOST_FUNCTION.set(true);
            // SAFETY: the function is the caller's, for this data.
            unsafe { function(data) };
            IS_IN_HOST_FUNCTION.set(false);
            Ok(())
        };
        device.issue(device.stream(stream)?, call).map(drop)
    })
}
