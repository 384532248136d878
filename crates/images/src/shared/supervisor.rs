//! The process that the user started. It forks the images, passes signals on to them, and ends them
//! all if one ends in any way but by stopping. They in turn cannot outlive it.

use super::mailbox::{Mailboxes, State};
use crate::{Failure, Image, Result, system};
use libc::{c_int, pid_t};
use std::ffi::CStr;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

const PASSED_ON: [c_int; 6] =
    [libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGQUIT, libc::SIGUSR1, libc::SIGUSR2];
/// How long an image may take to write its buffers when it is told to end.
const GRACE: Duration = Duration::from_secs(3);

/// Returns in each image.
pub fn fork_images(count: usize, mailboxes: &Mailboxes) -> Result<Image> {
    let supervisor = std::process::id() as pid_t;
    let awaited = signal_set(&[&PASSED_ON[..], &[libc::SIGCHLD]].concat());
    let mut old_mask = signal_set(&[]);
    // SAFETY: these only empty C's buffers and change how signals arrive.
    let on_child = unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut old_mask);
        libc::signal(libc::SIGCHLD, libc::SIG_DFL)
    };
    let mut images = Vec::new();
    for image in 0..count {
        // SAFETY: the main program has not begun, so it has started no thread.
        match unsafe { libc::fork() } {
            -1 => {
                let cause = system::last_error();
                return Err(Failure::new(format!("Cannot start image {}: {cause}", image + 1)));
            }
            0 => {
                // SAFETY: these put back what was changed above.
                unsafe {
                    libc::signal(libc::SIGCHLD, on_child);
                    libc::sigprocmask(libc::SIG_SETMASK, &old_mask, std::ptr::null_mut());
                }
                return become_image(image, supervisor).map(|()| image);
            }
            process => images.push(Some(process)),
        }
    }
    Supervisor { images, mailboxes, received: None, ending: None, stop_code: 0 }.run(&awaited)
}

fn become_image(image: Image, supervisor: pid_t) -> Result {
    // SAFETY: these only set properties of this process.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        if libc::getppid() != supervisor {
            libc::_exit(1);
        }
        // Where only ancestors may read a process's memory, this lets the other images do so.
        libc::prctl(libc::PR_SET_PTRACER, supervisor as libc::c_ulong);
    }
    // Standard input belongs to the first image.
    if image > 0 {
        let nothing = std::fs::File::open("/dev/null")
            .map_err(|cause| Failure::new(format!("Cannot open /dev/null: {cause}")))?;
        // SAFETY: both are descriptors of this process.
        unsafe { libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO) };
    }
    Ok(())
}

fn signal_set(signals: &[c_int]) -> libc::sigset_t {
    // SAFETY: the set is initialised before it is used.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}

struct Supervisor<'m> {
    /// The process of each image that is still there.
    images: Vec<Option<pid_t>>,
    mailboxes: &'m Mailboxes,
    /// The last signal from outside.
    received: Option<c_int>,
    /// How the image ended that began error termination, and when.
    ending: Option<(ExitStatus, Instant)>,
    /// The largest of those of the images that have stopped.
    stop_code: i32,
}

impl Supervisor<'_> {
    fn run(mut self, awaited: &libc::sigset_t) -> ! {
        while self.images.iter().any(Option::is_some) {
            match self.next_signal(awaited) {
                Some(libc::SIGCHLD) | None => self.reap(),
                Some(signal) => {
                    self.received = Some(signal);
                    self.send_all(signal);
                }
            }
            if self.ending.is_some_and(|(_, since)| since.elapsed() > GRACE) {
                self.send_all(libc::SIGKILL);
            }
        }
        let status = self.ending.map(|(status, _)| status);
        let signal = status.and_then(|status| status.signal());
        // SAFETY: the process ends here, without the handlers that belong to the images.
        unsafe {
            // A shell stops its script only if the program dies of the user's signal.
            if let Some(signal) = signal.filter(|_| signal == self.received) {
                libc::signal(signal, libc::SIG_DFL);
                libc::sigprocmask(libc::SIG_UNBLOCK, awaited, std::ptr::null_mut());
                libc::raise(signal);
            }
            let code = status.and_then(|status| status.code());
            libc::_exit(code.or(signal.map(|signal| 128 + signal)).unwrap_or(self.stop_code))
        }
    }

    /// While the images are being ended, this does not wait for long.
    fn next_signal(&self, awaited: &libc::sigset_t) -> Option<c_int> {
        let moment = libc::timespec { tv_sec: 0, tv_nsec: 100_000_000 };
        let limit = if self.ending.is_some() { &raw const moment } else { std::ptr::null() };
        // SAFETY: the set and the limit are valid, and no details are asked for.
        let signal = unsafe { libc::sigtimedwait(awaited, std::ptr::null_mut(), limit) };
        (signal > 0).then_some(signal)
    }

    fn send_all(&self, signal: c_int) {
        for &process in self.images.iter().flatten() {
            // SAFETY: it is a child that has not been reaped, so the number is still its own.
            unsafe { libc::kill(process, signal) };
        }
    }

    fn reap(&mut self) {
        let mut status = 0;
        // SAFETY: the call only fills in the status.
        while let process @ 1.. = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
            if let Some(image) = self.images.iter().position(|&known| known == Some(process)) {
                self.images[image] = None;
                self.note_end(image, ExitStatus::from_raw(status));
            }
        }
    }

    fn note_end(&mut self, image: Image, mut status: ExitStatus) {
        let desk = self.mailboxes.desk(image);
        let number = image + 1;
        match (status.code(), status.signal()) {
            _ if self.ending.is_some() => return,
            (Some(code), _) if desk.is(State::Stopped) => {
                self.stop_code = self.stop_code.max(code);
                return;
            }
            (Some(_), _) if desk.is(State::Erred) => {}
            (Some(code), _) => {
                system::report(&format!(
                    "Image {number} exited with status {code}, without stopping"
                ));
                status = ExitStatus::from_raw(code.max(1) << 8);
            }
            (_, Some(signal)) if signal != libc::SIGPIPE && self.received != Some(signal) => {
                // SAFETY: the C library gives a text for any number, and there is one thread.
                let name = unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy();
                system::report(&format!("Image {number} was ended by signal {signal} ({name})"));
            }
            _ => {}
        }
        self.ending = Some((status, Instant::now()));
        self.send_all(libc::SIGTERM);
    }
}
