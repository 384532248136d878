//! Images as the ranks of an MPI program.
//!
//! Coarrays lie in windows, which are locked for all from the start. A component may lead anywhere
//! in an image, so a program that follows them gets a window over all addresses. Where MPI refuses a
//! window, `request`s take its place. Synchronisation is by messages on a communicator of our own.

mod library;
mod post;
mod request;
mod window;

use crate::section::Section;
use crate::start::{Needs, Started};
use crate::transport::{Atomic, Transport};
use crate::{Address, Image, Result, lock, system};
use ferrotran_abi::target::NATIVE;
use library::{Constants, Functions, Handle, Library, call};
use post::{Inbox, Post, Tag};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::hash::BuildHasher;
use std::io::Read;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use window::{Direction, Group, Region, Target};

const LARGEST_MESSAGE: usize = 256 << 20;
/// After this, the image that is awaited may be one that waits for this core.
const LONGEST_SPIN: Duration = Duration::from_micros(100);
const LONGEST_NAP: Duration = Duration::from_millis(1);

/// The level of thread support, once the images are MPI's ranks.
pub static THREAD_LEVEL: OnceLock<c_int> = OnceLock::new();

struct Mpi {
    library: Library,
    /// For making windows. The post has another, as MPI may use messages to make a communicator.
    communicator: Handle,
    me: Image,
    count: usize,
    images_on_machine: usize,
    /// How long an image polls before it takes naps.
    patience: Duration,
    /// There are more images than cores, so one that polls lets the others run in between.
    is_crowded: bool,
    /// MPI was started here, and so is to be ended here.
    is_ours: bool,
    /// Threads take turns at this, and so at MPI.
    state: Mutex<State>,
    /// Held from a request to its reply.
    asking: Mutex<()>,
}

struct State {
    post: Post,
    /// Those of coarrays, oldest first.
    regions: Vec<Region>,
    everything: Option<Region>,
}

impl State {
    fn region_at(&self, image: Image, address: Address) -> Option<&Region> {
        self.regions.iter().find(|region| region.on(image).is_some_and(|it| it.contains(&address)))
    }

    fn target(&self, image: Image, bytes: Range<Address>) -> Option<Target> {
        let holds_all = |region: &&Region| region.on(image).is_some_and(|it| bytes.end <= it.end);
        let region = self.region_at(image, bytes.start).filter(holds_all);
        region.or(self.everything.as_ref())?.target(image)
    }

    fn windows(&self) -> impl DoubleEndedIterator<Item = Handle> {
        self.everything.iter().chain(&self.regions).filter_map(|region| region.window)
    }
}

pub fn is_linked() -> bool {
    system::symbol(c"MPI_Init_thread").is_some()
}

/// Debian turns off the windows that Open MPI makes of messages. They are its last choice, and the only
/// one over TCP or in a container, where an image that is busy in MPI would leave requests unserved.
fn allow_windows_of_messages() {
    const VARIABLE: &str = "OMPI_MCA_osc";
    let settings =
        std::fs::read_to_string("/etc/openmpi/openmpi-mca-params.conf").unwrap_or_default();
    let is_debians = settings.lines().any(|line| line == "osc = ^ucx,pt2pt");
    if is_debians && std::env::var_os(VARIABLE).is_none() {
        // SAFETY: the images start before the program, and so before its threads.
        unsafe { std::env::set_var(VARIABLE, "^ucx") };
    }
}

/// Gives whether it had to be started.
fn initialise(library: &Library) -> bool {
    let mut was_started = 0;
    let mut level = 0;
    call!(library, initialized(&mut was_started));
    if was_started == 0 {
        allow_windows_of_messages();
        // Open MPI 4 has no one-sided operations over TCP at the highest level.
        let is_threaded =
            std::env::var_os("FERROTRAN_MPI_THREADS").is_some_and(|it| it == "multiple");
        let wanted =
            if is_threaded { library::THREAD_MULTIPLE } else { library::THREAD_SERIALIZED };
        call!(library, init_thread(0, 0, wanted, &mut level));
    }
    call!(library, query_thread(&mut level));
    THREAD_LEVEL.get_or_init(|| level);
    was_started == 0
}

/// Whoever started MPI will end it, and the image must stop first. An attribute of this communicator
/// is deleted as MPI_Finalize begins.
fn stop_before_finalize(library: &Library) {
    extern "C" fn never_copied() -> c_int {
        0
    }
    extern "C" fn deleted() -> c_int {
        crate::start::stop_image();
        0
    }
    let mut key = 0;
    call!(library, comm_create_keyval(never_copied, deleted, &mut key, 0));
    call!(library, comm_set_attr(library.constants.only_self, key, 0));
}

/// From the first static coarray of each executable or library to its last. They are in the order
/// of loading, which all images share though their addresses differ.
fn static_spans(coarrays: &[Range<Address>]) -> Vec<Range<Address>> {
    let mut spans: Vec<Range<Address>> = Vec::new();
    let mut places = BTreeMap::new();
    for coarray in coarrays {
        let place = *places.entry(system::object_of(coarray.start)).or_insert(spans.len());
        match spans.get_mut(place) {
            Some(span) => *span = span.start.min(coarray.start)..span.end.max(coarray.end),
            None => spans.push(coarray.clone()),
        }
    }
    // Some of MPI's implementations go wrong on a window that does not start on a page.
    spans.into_iter().map(|span| span.start / system::page() * system::page()..span.end).collect()
}

/// This image's place among those on its machine, and their number.
fn neighbours(library: &Library, all: &Group, me: Image) -> (usize, usize) {
    let mut name = [0; 1024];
    call!(library, get_processor_name(name.as_mut_ptr(), &mut 0));
    let machines = library.gather(all, [rustc_hash::FxBuildHasher.hash_one(name) as usize]);
    let count_here = |among: &[[usize; 1]]| among.iter().filter(|&&it| it == machines[me]).count();
    (count_here(&machines[..me]), count_here(&machines))
}

pub fn start(needs: &Needs) -> Result<Started> {
    let library = Library { functions: Functions::find()?, constants: Constants::find()? };
    let is_ours = initialise(&library);
    if !is_ours {
        stop_before_finalize(&library);
    }
    let mut communicator = 0;
    let mut rank = 0;
    let mut size = 0;
    call!(library, comm_dup(library.constants.world, &mut communicator));
    call!(library, comm_set_errhandler(communicator, library.constants.errors_return));
    call!(library, comm_rank(communicator, &mut rank));
    call!(library, comm_size(communicator, &mut size));
    let me = rank as Image;
    let count = size as usize;
    let all = Group { communicator, members: &Vec::from_iter(0..count), image_count: count };
    let (on_machine, images_on_machine) = neighbours(&library, &all, me);
    // All that a process can have, but for the pages at either end.
    let addresses = system::page()..(1 << NATIVE.address_bits) - system::page();
    let everything = needs.follows_components.then(|| library.expose(&all, addresses));
    let spans = static_spans(&needs.static_coarrays);
    let regions = spans.into_iter().map(|span| library.expose(&all, span)).collect();
    let mut for_post = 0;
    call!(library, comm_dup(communicator, &mut for_post));
    let is_crowded = images_on_machine > system::cores_of_machine();
    let transport = Box::new(Mpi {
        library,
        communicator,
        me,
        count,
        images_on_machine,
        patience: Duration::from_micros(if is_crowded { 200 } else { 20_000 }),
        is_crowded,
        is_ours,
        state: Mutex::new(State { post: Post::new(for_post, count), regions, everything }),
        asking: Mutex::new(()),
    });
    Ok(Started { transport, me, count, on_machine, heap: None })
}

impl Mpi {
    fn post(&self, to: Image, tag: Tag, bytes: Vec<u8>) {
        lock(&self.state).post.send(&self.library, to, tag, bytes);
        self.wait_until(&mut || lock(&self.state).post.has_sent_all(&self.library));
    }

    /// Waits until `take` finds something in what has come from an image.
    fn await_from<T>(&self, from: Image, mut take: impl FnMut(&mut Inbox) -> Option<T>) -> T {
        let mut taken = None;
        self.wait_until(&mut || {
            taken = take(&mut lock(&self.state).post.inboxes[from]);
            taken.is_some()
        });
        taken.expect("the wait ends only when something is taken")
    }

    fn ask(&self, image: Image, request: Vec<u8>) -> Vec<u8> {
        let _turn = lock(&self.asking);
        self.post(image, Tag::Request, request);
        self.await_from(image, |inbox| inbox.reply.take())
    }

    /// False if no window holds the section.
    fn transfer(
        &self,
        direction: Direction,
        image: Image,
        section: &Section,
        packed: Address,
    ) -> bool {
        let state = lock(&self.state);
        let target = state.target(image, section.span());
        target.map(|target| self.library.transfer(direction, target, section, packed)).is_some()
    }

    /// Only the members take part in making their communicator.
    fn with_group<T>(&self, members: &[Image], work: impl FnOnce(&Group) -> T) -> T {
        let library = &self.library;
        let mut group = Group { communicator: self.communicator, members, image_count: self.count };
        if members.iter().copied().eq(0..self.count) {
            return work(&group);
        }
        let ranks: Vec<c_int> = members.iter().map(|&image| image as c_int).collect();
        let mut all = 0;
        let mut chosen = 0;
        call!(library, comm_group(self.communicator, &mut all));
        call!(library, group_incl(all, ranks.len() as c_int, ranks.as_ptr(), &mut chosen));
        call!(library, comm_create_group(self.communicator, chosen, 0, &mut group.communicator));
        call!(library, comm_set_errhandler(group.communicator, library.constants.errors_return));
        let result = work(&group);
        call!(library, comm_free(&mut group.communicator));
        call!(library, group_free(&mut chosen));
        call!(library, group_free(&mut all));
        result
    }

    fn has_ended(&self) -> bool {
        let mut has_ended = 0;
        call!(self.library, finalized(&mut has_ended));
        has_ended != 0
    }
}

impl Transport for Mpi {
    fn corresponding(&self, image: Image, own: Address) -> Option<Address> {
        let state = lock(&self.state);
        let region = state.region_at(self.me, own)?;
        Some(own - region.on(self.me)?.start + region.on(image)?.start)
    }

    fn mapped(&self, _: Image, _: Range<Address>) -> Option<Address> {
        None
    }

    fn neighbourhood(&self, image: Image, address: Address) -> Range<Address> {
        let mut around = 0..Address::MAX;
        for bytes in lock(&self.state).regions.iter().filter_map(|region| region.on(image)) {
            for edge in [bytes.start, bytes.end] {
                if edge <= address {
                    around.start = around.start.max(edge);
                } else {
                    around.end = around.end.min(edge);
                }
            }
        }
        around
    }

    fn get(&self, image: Image, section: &Section, packed: &mut [u8]) -> Result {
        if !self.transfer(Direction::Get, image, section, packed.as_mut_ptr() as Address) {
            request::get(section, packed, |request| self.ask(image, request));
        }
        Ok(())
    }

    fn put(&self, image: Image, section: &Section, packed: &[u8]) -> Result {
        if !self.transfer(Direction::Put, image, section, packed.as_ptr() as Address) {
            request::put(section, packed, |request| self.ask(image, request));
        }
        Ok(())
    }

    fn atomic(&self, image: Image, address: Address, change: Atomic) -> Result<i64> {
        let state = lock(&self.state);
        Ok(match state.target(image, address..address + change.bytes) {
            Some(target) => self.library.atomic(target, address, change),
            // SAFETY: the program gave the address of an atom.
            None if image == self.me => unsafe { change.apply(address) },
            None => {
                drop(state);
                request::atomic(address, change, |request| self.ask(image, request))
            }
        })
    }

    fn fence(&self) {
        for window in lock(&self.state).windows() {
            call!(self.library, win_sync(window));
        }
    }

    fn send(&self, to: Image, bytes: &[u8]) {
        bytes.chunks(LARGEST_MESSAGE).for_each(|part| self.post(to, Tag::Stream, part.to_vec()));
    }

    fn receive(&self, from: Image, bytes: &mut [u8]) -> bool {
        self.await_from(from, |inbox| match inbox.stream.len() >= bytes.len() {
            true => Some(inbox.stream.read_exact(bytes).is_ok()),
            false => inbox.has_stopped.then_some(false),
        })
    }

    fn signal(&self, to: Image) {
        self.post(to, Tag::Signal, Vec::new());
    }

    fn await_signal(&self, from: Image) -> bool {
        self.await_from(from, |inbox| match inbox.signals {
            0 => inbox.has_stopped.then_some(false),
            _ => {
                inbox.signals -= 1;
                Some(true)
            }
        })
    }

    fn has_stopped(&self, image: Image) -> bool {
        lock(&self.state).post.inboxes[image].has_stopped
    }

    /// MPI can only be polled, so a long wait is made of naps, each a small part of the time so far.
    fn wait_until(&self, condition: &mut dyn FnMut() -> bool) {
        const POLLS_PER_CLOCK: u32 = 16;
        let mut idle_polls = 0;
        let mut idle_since = None;
        while !condition() {
            if lock(&self.state).post.collect(&self.library) {
                idle_polls = 0;
                idle_since = None;
                continue;
            }
            idle_polls += 1;
            if self.is_crowded || idle_polls % POLLS_PER_CLOCK == 0 {
                let waited = idle_since.get_or_insert_with(Instant::now).elapsed();
                if waited >= self.patience {
                    std::thread::sleep(
                        ((waited - self.patience) / 16).min(LONGEST_NAP) + Duration::from_micros(1),
                    );
                } else if self.is_crowded || waited > LONGEST_SPIN {
                    std::thread::yield_now();
                }
            }
        }
    }

    fn wake(&self, _: Image) {}

    fn give_way(&self) {
        while lock(&self.state).post.collect(&self.library) {}
        if self.is_crowded {
            std::thread::yield_now();
        }
    }

    fn add_memory(&self, members: &[Image], bytes: usize) -> Option<Range<Address>> {
        let mut state = lock(&self.state);
        let region = self.with_group(members, |group| {
            let region = self.library.allocate(group, bytes, system::page());
            if region.window.is_some() {
                return region;
            }
            let origin = system::ferrotran_allocate((bytes + system::page()) as i64) as Address;
            let start = origin.next_multiple_of(system::page());
            self.library.without_window(group, origin, start..start + bytes)
        });
        let own = region.on(self.me)?;
        let have_all = region.parts.iter().flatten().all(|part| part.origin != 0);
        state.regions.push(region);
        drop(state);
        if !have_all {
            self.remove_memory(own.start);
        }
        have_all.then_some(own)
    }

    fn remove_memory(&self, start: Address) {
        let mut state = lock(&self.state);
        let is_it = |region: &mut Region| region.on(self.me).is_some_and(|own| own.start == start);
        for region in state.regions.extract_if(.., is_it) {
            match (region.window, region.parts[self.me]) {
                (Some(window), _) => self.library.close(window),
                // SAFETY: memory without a window came from the C library.
                (None, Some(part)) => unsafe { libc::free(part.origin as _) },
                (None, None) => {}
            }
        }
    }

    fn advise(&self, bytes: Range<Address>, is_used: bool) {
        if is_used {
            system::use_huge_pages(bytes, self.images_on_machine);
        }
    }

    fn stop(&self) {
        if self.has_ended() {
            return;
        }
        self.fence();
        let others = || (0..self.count).filter(|&image| image != self.me);
        others().for_each(|image| self.post(image, Tag::Stopped, Vec::new()));
        self.wait_until(&mut || {
            others().all(|image| self.has_stopped(image))
                && lock(&self.state).post.has_sent_all(&self.library)
        });
        lock(&self.state).windows().rev().for_each(|window| self.library.close(window));
        if self.is_ours {
            call!(self.library, finalize());
        }
    }

    fn abort(&self, status: i32) {
        if self.count > 1 && !self.has_ended() {
            call!(self.library, abort(self.library.constants.world, status));
        }
    }
}
