//! How a program becomes several images, and how each of them ends.

use crate::heap::Heap;
use crate::team::Teams;
use crate::transport::Transport;
use crate::{Address, Failure, Image, Result, World, lock, mpi, shared, system};
use std::ffi::c_void;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock};

const IMAGES_VARIABLE: &str = "FERROTRAN_IMAGES";
const MOST_IMAGES: usize = 4096;
/// Where the launchers of MPI say how many processes they have started.
const LAUNCHED_COUNTS: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

/// What the program's files say of themselves as they are loaded.
#[derive(Clone)]
pub struct Needs {
    pub static_coarrays: Vec<Range<Address>>,
    /// Images read each other's memory outside coarrays.
    pub follows_components: bool,
}

pub static NEEDS: Mutex<Needs> =
    Mutex::new(Needs { static_coarrays: Vec::new(), follows_components: false });
static WORLD: OnceLock<World> = OnceLock::new();
/// A process that the image forks is no image.
static PROCESS: AtomicU32 = AtomicU32::new(0);

/// What a transport tells each image that it has started.
pub struct Started {
    pub transport: Box<dyn Transport>,
    pub me: Image,
    pub count: usize,
    /// This image's place among those on its machine.
    pub on_machine: usize,
    /// The memory for allocatable coarrays that is there from the start.
    pub heap: Option<Range<Address>>,
}

/// Before the main program.
pub fn start() {
    WORLD.get_or_init(|| new_world(true));
}

/// A main program that was compiled otherwise has not started the images.
#[inline]
pub fn world() -> &'static World {
    WORLD.get_or_init(|| new_world(false))
}

fn wanted_images() -> Result<Option<usize>> {
    let Some(text) = std::env::var_os(IMAGES_VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let count = text.to_str().and_then(|text| text.trim().parse().ok());
    count.filter(|count| (1..=MOST_IMAGES).contains(count)).map(Some).ok_or_else(|| {
        let text = text.display();
        Failure::new(format!("{IMAGES_VARIABLE} is `{text}`, not a number from 1 to {MOST_IMAGES}"))
    })
}

fn start_transport(may_fork: bool) -> Result<Started> {
    let needs = lock(&NEEDS).clone();
    let is_one_of_many =
        LAUNCHED_COUNTS.iter().any(|name| std::env::var_os(name).is_some_and(|count| count != "1"));
    match wanted_images()? {
        None if mpi::is_linked() => mpi::start(&needs),
        Some(_) if mpi::is_linked() && is_one_of_many => mpi::start(&needs),
        None if is_one_of_many => Err(Failure::new(format!(
            "MPI has started this program, which is not linked with MPI. Build it with mpif90, or \
             run it alone with {IMAGES_VARIABLE} set"
        ))),
        Some(2..) if !may_fork => Err(Failure::new(format!(
            "{IMAGES_VARIABLE} needs a Fortran main program that is compiled with -fcoarray=lib"
        ))),
        count => shared::start(count.unwrap_or(1), &needs),
    }
}

fn new_world(may_fork: bool) -> World {
    let fail = |failure: Failure| -> ! { system::fail(failure.message) };
    let Started { transport, me, count, on_machine, heap } =
        start_transport(may_fork).unwrap_or_else(|failure| fail(failure));
    let world = World {
        me,
        count,
        transport,
        teams: Teams::new(me, count),
        heap: Mutex::new(Heap::with_room(heap)),
        gathered: Default::default(),
    };
    // No image goes on until the static coarrays of all have their initial values.
    let mut seed = [RandomState::new().hash_one(me) as i64];
    world.largest(world.teams.current(), &mut seed).unwrap_or_else(|failure| fail(failure));
    if count > 1 {
        system::ferrotran_become_image(me as i64 + 1, on_machine as i64, seed[0]);
    }
    PROCESS.store(std::process::id(), Ordering::Relaxed);
    system::on_exit(end_image, std::ptr::null_mut());
    world
}

extern "C" fn end_image(status: i32, _: *mut c_void) {
    let is_image = PROCESS.load(Ordering::Relaxed) == std::process::id();
    let Some(world) = WORLD.get().filter(|_| is_image) else { return };
    if system::ferrotran_has_failed(status) != 0 {
        return world.transport.abort(status);
    }
    // The others may yet end this process, so its files come first.
    system::ferrotran_program_finish();
    stop_image();
}

/// Normal termination, unless it is over.
pub fn stop_image() {
    let Some(world) = WORLD.get() else { return };
    if let Err(failure) = world.gathered.settle(&*world.transport) {
        system::fail(failure.message);
    }
    world.transport.stop();
}
