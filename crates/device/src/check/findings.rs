//! The simulator's findings, as messages. The records here are those of `crates/sim/src/check`.

use super::{Kind, Subject, announce, unwritten};
use crate::gpu::Gpu;
use crate::place::place;
use crate::span::Span;
use crate::table::{Entry, Table};
use crate::{DeviceAddress, HostAddress, cuda};
use ferrotran_abi::launch::{Executor, Geometry};
use std::ffi::CStr;

/// Where a value that nothing wrote was first read.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Origin {
    pub offset: u64,
    /// 0 for none.
    pub source: u32,
    is_computed: bool,
    pub is_second_hand: bool,
}

#[repr(C)]
pub struct Finding {
    kind: u32,
    /// An index into [`RACES`].
    level: u32,
    address: DeviceAddress,
    origin: Origin,
    lacks_barrier: bool,
    label: [u8; 64],
}

impl Finding {
    pub const BLANK: Finding = Finding {
        kind: 0,
        level: 0,
        address: 0,
        origin: Origin { offset: 0, source: 0, is_computed: false, is_second_hand: false },
        lacks_barrier: false,
        label: [0; _],
    };
}

/// The values of [`Finding::kind`].
const SOURCE: u32 = 0;
const STALE: u32 = 1;
const RACE: u32 = 2;
const PRIVATE_RACE: u32 = 3;
const UNORDERED: u32 = 4;
const OUTSIDE: u32 = 5;
const HOST_ADDRESS: u32 = 6;
const BRANCH: u32 = 7;
const ADDRESS: u32 = 8;

const RACING: &str = "is written by one iteration of a parallel loop and used by another";
const RACES: [&str; 3] =
    [", in another vector lane", ", in another worker of its gang", ", in another gang"];
const RACE_FIX: &str = "make it `private`, a `reduction` or `atomic`, or run the loop in order";
const PRIVATE_RACE_FIX: &str =
    "make it `private` to the inner loop too, a `reduction` or `atomic`, or run that loop in order";
const NO_BARRIER: Kind = (
    "is written by one thread of a team and used by another, with no barrier between",
    "add a `barrier` or remove a `nowait`; if all threads update it, make that `atomic`",
);

const GRID_RACING: &str = "is written by one thread of a kernel and used by another";
/// By [`Finding::level`].
const GRID_RACES: [(&str, &str); 3] = [
    (", in the same warp", "put `syncwarp` or `syncthreads` between the two, or use an atomic"),
    (", in the same block", "put `syncthreads` between the two, or use an atomic"),
    (", in another block", "split the kernel in two, or use an atomic"),
];
const OTHER_STREAM: Kind = (
    "is used here while work on another stream may still be using it",
    "make the stream wait for an event, synchronise, or use one stream for both",
);

/// The device's last operation.
#[derive(Clone, Copy)]
enum Work<'a> {
    /// A copy, or the kernel of a compute construct.
    Directive(Option<&'a Geometry>),
    /// A kernel of CUDA Fortran.
    Grid,
}

fn kind_of(finding: &Finding, work: Work<'_>) -> (Kind, &'static str) {
    let kernel = match (work, finding.kind) {
        (Work::Grid, RACE | PRIVATE_RACE) => {
            let (level, fix) = GRID_RACES[finding.level as usize];
            return ((GRID_RACING, fix), level);
        }
        (Work::Grid, UNORDERED) => return (OTHER_STREAM, ""),
        (Work::Grid, _) => None,
        (Work::Directive(kernel), _) => kernel,
    };
    // Elsewhere the barriers are the compiler's, and threads share all the code as one loop.
    let has_teams = kernel.is_some_and(|it| it.shares_work && it.executor <= Executor::Block);
    let level = RACES[finding.level as usize];
    let kind = match finding.kind {
        RACE | PRIVATE_RACE if finding.lacks_barrier && has_teams => NO_BARRIER,
        RACE => return ((RACING, RACE_FIX), level),
        PRIVATE_RACE => return ((RACING, PRIVATE_RACE_FIX), level),
        STALE => (
            "is read by a kernel, but the host has changed it since it was sent",
            "add `update device` or `target update to` after the host's change",
        ),
        UNORDERED => (
            "is used here while work on another queue may still be using it",
            "add a `wait` or `depend` for that work, or use one queue for both",
        ),
        OUTSIDE => (
            "is used by a kernel, but lies outside the section that is mapped",
            "map a section that holds it, or mend the subscripts",
        ),
        HOST_ADDRESS => (
            "holds a host address that a kernel follows",
            "map what its pointer or allocatable component points to, after the structure itself",
        ),
        other => unreachable!("the simulator has no finding {other}"),
    };
    (kind, "")
}

/// The entry that an address is in or beside, and the host's address for it.
fn locate(table: &Table, address: DeviceAddress) -> Option<(&Entry, HostAddress)> {
    // The simulator's allocations lie far apart.
    let entries = table.entries.values().filter(|entry| !entry.parts.is_empty());
    let entry = entries.min_by_key(|entry| entry.device.abs_diff(address))?;
    Some((entry, entry.host.start.wrapping_add(address.wrapping_sub(entry.device) as usize)))
}

/// The device code has no names for what is not mapped, but the memory tells what it is.
fn report_unmapped(finding: &Finding, table: &Table, work: Work<'_>) {
    let (kind, level) = kind_of(finding, work);
    // The program may have mapped data to device memory of its own.
    if let Some(host) = table.host_address(finding.address)
        && let Some((entry, _)) = locate(table, finding.address)
    {
        let subject = entry.subject_at(host);
        return announce(place(), subject.name, &subject.element(host), kind, level);
    }
    let label = CStr::from_bytes_until_nul(&finding.label).unwrap_or_default().to_string_lossy();
    let shown = match &*label {
        "" if matches!(work, Work::Grid) => "shared memory".into(),
        "" => "a private variable of a gang or worker, in shared memory,".into(),
        crate::gpu::SCRATCH_NAME => {
            "a private array of a gang or worker, in scratch memory,".into()
        }
        label => format!("device memory ({label})"),
    };
    announce(place(), &shown, &shown, kind, level);
}

/// For CUDA Fortran's device memory. The runtime knows its name, but not its shape.
fn report_device_memory(finding: &Finding, name: &'static str, span: Span, work: Work<'_>) {
    let offset = (finding.address as usize).wrapping_sub(span.start) as isize;
    let (kind, detail) = match finding.kind {
        SOURCE => return unwritten::note_device_source(finding.origin, name, span),
        // The kernel fails with a message that says as much.
        OUTSIDE => return,
        UNORDERED => (OTHER_STREAM, ""),
        _ => kind_of(finding, work),
    };
    announce(place(), name, &format!("'{name}', at byte {offset},"), kind, detail);
}

/// Reports what the device's last operations did. `kernel` is the last, if that was a launch.
pub fn collect(gpu: &Gpu, table: &Table, kernel: Option<&Geometry>) {
    collect_of(gpu, table, Work::Directive(kernel));
}

/// Likewise after the launch of an `attributes(global)` subroutine.
pub fn collect_of_grid(gpu: &Gpu, table: &Table) {
    collect_of(gpu, table, Work::Grid);
}

fn collect_of(gpu: &Gpu, table: &Table, work: Work<'_>) {
    while let Some(finding) = gpu.finding() {
        match finding.kind {
            BRANCH => unwritten::report(finding.origin, "it decides a branch"),
            ADDRESS => unwritten::report(finding.origin, "it decides an address"),
            PRIVATE_RACE => report_unmapped(&finding, table, work),
            _ if let Some((name, span)) = cuda::device_allocation_near(finding.address) => {
                report_device_memory(&finding, name, span, work);
            }
            _ => {
                let Some((entry, host)) = locate(table, finding.address) else { continue };
                if finding.kind == SOURCE {
                    unwritten::note_source(finding.origin, entry, host);
                    continue;
                }
                let subject: &Subject = entry.subject_at(host);
                let (kind, detail) = kind_of(&finding, work);
                announce(place(), subject.name, &subject.element(host), kind, detail);
            }
        }
    }
}
