//! The device's side of one copy. The driver copies a section that is a box of rows. A kernel packs
//! or unpacks the others, and those of many short rows, as the driver pays for each row.

use super::Queue;
use crate::driver::{self, BoxCopy, BoxSide, Driver, Handle, call};
use crate::section::{Axis, Section};
use crate::{DeviceAddress, Direction, HostAddress, Result, check};
use std::ffi::CStr;

const PACKER: &CStr =
    match CStr::from_bytes_with_nul(concat!(include_str!("packer.ptx"), "\0").as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("the text has no NUL of its own"),
    };
const PACKER_THREADS: u32 = 256;
/// Those of an array of the highest rank, and one within a run.
const PACKER_AXES: usize = 16;

/// CUDA's limit on the distance between the rows of a box.
const MAX_PITCH: usize = i32::MAX as usize;
const SHORT_ROW_BYTES: usize = 256;
const MAX_SHORT_ROWS: usize = 16 << 10;

enum Method {
    Whole,
    Box {
        rows: Axis,
        layers: Axis,
    },
    Packed {
        packer: Handle,
        buffer: DeviceAddress,
    },
    /// The checker would take the packer's accesses for the program's.
    RunByRun,
}

/// How a section gets between its stage and its place on the device.
pub struct Route {
    pub section: Section,
    pub device: DeviceAddress,
    method: Method,
}

fn as_box(section: &Section) -> Option<Method> {
    let (rows, layers) = match section.axes[..] {
        [rows] => (rows, Axis { count: 1, pitch: rows.count * rows.pitch }),
        [rows, layers] => (rows, layers),
        _ => return None,
    };
    let is_slow = section.width < SHORT_ROW_BYTES && section.run_count() > MAX_SHORT_ROWS;
    let is_box = rows.pitch <= MAX_PITCH && layers.pitch.is_multiple_of(rows.pitch);
    (is_box && !is_slow).then_some(Method::Box { rows, layers })
}

impl Route {
    pub fn new(queue: Queue<'_>, section: Section, device: DeviceAddress) -> Result<Route> {
        let method = match as_box(&section) {
            Some(method) => method,
            None if !section.has_gaps() => Method::Whole,
            None if check::is_wanted() => Method::RunByRun,
            None => Method::Packed {
                buffer: queue.allocate_or_fail(section.bytes(), "a packed section")?,
                packer: load_packer(queue)?,
            },
        };
        Ok(Route { section, device, method })
    }

    /// Call once the copy has been issued.
    pub fn finish(self, queue: Queue<'_>) -> Result {
        match self.method {
            Method::Packed { buffer, .. } => queue.free(buffer),
            _ => Ok(()),
        }
    }
}

fn load_packer(queue: Queue<'_>) -> Result<Handle> {
    let mut queues = queue.state();
    if let Some(packer) = queues.packer {
        return Ok(packer);
    }
    queue.gpu.enter()?;
    let packer =
        queue.gpu.function(queue.gpu.load(PACKER.as_ptr())?, c"ferrotran_pack".as_ptr())?;
    Ok(*queues.packer.insert(packer))
}

/// Gives the stream the operations that move the section to or from `stage`.
pub fn copy(
    driver: &Driver,
    stream: Handle,
    direction: Direction,
    route: &Route,
    stage: HostAddress,
) -> Result {
    let Route { section, device, method } = route;
    let copy_run = |device, staged, bytes| match direction {
        Direction::In => call!(driver.write(device, staged, bytes, stream)),
        Direction::Out => call!(driver.read(staged, device, bytes, stream)),
    };
    match *method {
        Method::Whole => copy_run(*device, stage, section.width),
        Method::RunByRun => section.runs().enumerate().try_for_each(|(index, run)| {
            let device = device + (run.start - section.start) as u64;
            copy_run(device, stage + index * section.width, section.width)
        }),
        Method::Box { rows, layers } => {
            let on_host = BoxSide::on_host(stage, section.width, rows.count);
            let on_device = BoxSide::on_device(*device, rows.pitch, layers.pitch / rows.pitch);
            let (from, to) = match direction {
                Direction::In => (on_host, on_device),
                Direction::Out => (on_device, on_host),
            };
            let copy = BoxCopy {
                from,
                to,
                row_bytes: section.width,
                rows: rows.count,
                layers: layers.count,
            };
            call!(driver.copy_box(&copy, stream))
        }
        Method::Packed { packer, buffer } => {
            let job = Job::new(route, buffer, direction);
            if direction == Direction::In {
                copy_run(buffer, stage, section.bytes())?;
                return job.launch(driver, packer, stream);
            }
            job.launch(driver, packer, stream)?;
            copy_run(buffer, stage, section.bytes())
        }
    }
}

/// The parameter of `packer.ptx`, in which a thread moves one unit.
#[repr(C)]
struct Job {
    strided: DeviceAddress,
    packed: DeviceAddress,
    units: u32,
    /// 1, 4 or 8.
    unit_bytes: u32,
    is_unpacking: u64,
    /// The count and the pitch of each, the innermost first.
    axes: [[u64; 2]; PACKER_AXES],
}

impl Job {
    fn new(
        Route { section, device, .. }: &Route,
        packed: DeviceAddress,
        direction: Direction,
    ) -> Job {
        let pitches = section.axes.iter().map(|axis| axis.pitch);
        let all_bits = pitches.fold(*device as usize | section.width, |bits, pitch| bits | pitch);
        let unit_bytes =
            [8, 4].into_iter().find(|&unit| all_bits.is_multiple_of(unit)).unwrap_or(1);
        let within_run = Axis { count: section.width / unit_bytes, pitch: unit_bytes };
        let mut axes = [[0; 2]; PACKER_AXES];
        for (slot, axis) in axes.iter_mut().zip(std::iter::once(&within_run).chain(&section.axes)) {
            *slot = [axis.count as u64, axis.pitch as u64];
        }
        Job {
            strided: *device,
            packed,
            units: (section.bytes() / unit_bytes) as u32,
            unit_bytes: unit_bytes as u32,
            is_unpacking: (direction == Direction::In).into(),
            axes,
        }
    }

    fn launch(&self, driver: &Driver, packer: Handle, stream: Handle) -> Result {
        let bytes = size_of::<Job>();
        let mut extra = [
            driver::LAUNCH_ARGUMENTS,
            std::ptr::from_ref(self).expose_provenance(),
            driver::LAUNCH_ARGUMENT_BYTES,
            (&raw const bytes).expose_provenance(),
            driver::LAUNCH_END,
        ];
        let extra = extra.as_mut_ptr();
        let blocks = self.units.div_ceil(PACKER_THREADS);
        call!(driver.launch(packer, blocks, 1, 1, PACKER_THREADS, 1, 1, 0, stream, 0, extra))
    }
}
