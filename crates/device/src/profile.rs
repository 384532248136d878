//! `FERROTRAN_PROFILE`: what each directive's kernels and copies cost, reported when the program
//! ends. A value other than 1 also names a file for the timeline, in the format Perfetto reads.

use crate::place::place;
use crate::section::Section;
use crate::shape::Shape;
use crate::span::{Span, contents};
use crate::{Direction, Result, lock};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::hash::{BuildHasher, Hasher, RandomState};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

/// Bounds the timeline's memory; the table counts every event.
const MAX_EVENTS: usize = 2_000_000;
/// Data is pointed out once it has crossed unchanged this many times from one directive.
const MIN_REPEATS: u64 = 2;

#[derive(Clone, Copy, Default)]
struct Tally {
    count: u64,
    bytes: u64,
    time: Duration,
}

impl Tally {
    fn add(&mut self, bytes: usize, time: Duration) {
        (self.count, self.bytes, self.time) =
            (self.count + 1, self.bytes + bytes as u64, self.time + time);
    }
}

#[derive(Default)]
struct Row {
    kernels: Tally,
    /// That of the last launch.
    shape: String,
    copies: [Tally; 2],
    unchanged: BTreeMap<(&'static str, Direction), Tally>,
}

struct Event {
    name: &'static str,
    kind: &'static str,
    place: &'static str,
    thread: i32,
    times: Range<Instant>,
}

struct Profile {
    start: Instant,
    timeline: Option<PathBuf>,
    rows: HashMap<&'static str, Row>,
    events: Vec<Event>,
    /// A hash of what each range of host bytes held when it last crossed, either way.
    crossed: HashMap<Span, u64>,
    hasher: RandomState,
}

static PROFILE: LazyLock<Option<Mutex<Profile>>> = LazyLock::new(|| {
    let setting = std::env::var_os("FERROTRAN_PROFILE").filter(|it| !it.is_empty() && it != "0")?;
    // SAFETY: the handler is a plain function.
    unsafe { libc::atexit(report) };
    let (rows, events, crossed, hasher) = Default::default();
    let timeline = (setting != "1").then(|| setting.into());
    Some(Mutex::new(Profile { start: Instant::now(), timeline, rows, events, crossed, hasher }))
});

pub enum Workers {
    Blocks(Shape),
    HostThreads(i64),
}

pub enum Activity {
    Kernel(Workers),
    Copy { name: &'static str, direction: Direction, bytes: usize },
}

/// An activity, with the directive and the thread that have asked for it.
pub struct Request {
    activity: Activity,
    place: &'static str,
    thread: i32,
}

impl From<Activity> for Request {
    fn from(activity: Activity) -> Request {
        // SAFETY: the call has no preconditions. glibc has a function for it only from 2.30 on.
        let thread = unsafe { libc::syscall(libc::SYS_gettid) } as libc::pid_t;
        Request { activity, place: place(), thread }
    }
}

pub fn is_wanted() -> bool {
    PROFILE.is_some()
}

pub fn timed_on_host(work: impl FnOnce() -> Result<Activity>) -> Result {
    let start = is_wanted().then(Instant::now);
    let activity = work()?;
    if let Some(start) = start {
        record(activity.into(), start..Instant::now());
    }
    Ok(())
}

pub fn record(Request { activity, place, thread }: Request, times: Range<Instant>) {
    let Some(mut profile) = PROFILE.as_ref().map(lock) else { return };
    let time = times.end - times.start;
    let row = profile.rows.entry(place).or_default();
    let (name, kind) = match activity {
        Activity::Kernel(workers) => {
            row.kernels.add(0, time);
            row.shape = match workers {
                Workers::Blocks(shape) => shape.to_string(),
                Workers::HostThreads(threads) => format!("{threads} host threads"),
            };
            (place, "kernel")
        }
        Activity::Copy { name, direction, bytes } => {
            row.copies[direction as usize].add(bytes, time);
            (name, ["copy in", "copy out"][direction as usize])
        }
    };
    if profile.timeline.is_some() && profile.events.len() < MAX_EVENTS {
        profile.events.push(Event { name, kind, place, thread, times });
    }
}

/// `section` now holds the bytes that have crossed.
pub fn note_crossing(name: &'static str, direction: Direction, section: &Section) {
    let Some(mut profile) = PROFILE.as_ref().map(lock) else { return };
    let mut hasher = profile.hasher.build_hasher();
    section.runs().for_each(|run| hasher.write(contents(&run)));
    let hash = hasher.finish();
    if profile.crossed.insert(section.span(), hash) == Some(hash) {
        let unchanged = &mut profile.rows.entry(place()).or_default().unchanged;
        unchanged.entry((name, direction)).or_default().add(section.bytes(), Duration::ZERO);
    }
}

fn size(bytes: u64) -> String {
    let scale = (bytes.max(1).ilog10() / 3).min(4);
    let unit = ["B", "kB", "MB", "GB", "TB"][scale as usize];
    format!("{:.*} {unit}", usize::from(scale > 0), bytes as f64 / 1e3_f64.powi(scale as i32))
}

fn milliseconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64() * 1e3)
}

impl Profile {
    /// The costliest directive comes first.
    fn table(&self) -> String {
        let mut rows = Vec::from_iter(&self.rows);
        let cost = |row: &Row| row.kernels.time + row.copies[0].time + row.copies[1].time;
        rows.sort_by_key(|&(place, row)| (std::cmp::Reverse(cost(row)), place));
        let heads = ["launches", "kernel ms", "to device", "to host", "copy ms", "place", "shape"];
        let mut lines = vec![heads.map(String::from)];
        let mut notes = String::new();
        for (place, Row { kernels, shape, copies: [inward, outward], unchanged }) in rows {
            let shown = |count: u64, text: String| if count > 0 { text } else { "-".into() };
            lines.push([
                shown(kernels.count, kernels.count.to_string()),
                shown(kernels.count, milliseconds(kernels.time)),
                shown(inward.count, size(inward.bytes)),
                shown(outward.count, size(outward.bytes)),
                shown(inward.count + outward.count, milliseconds(inward.time + outward.time)),
                place.to_string(),
                shape.clone(),
            ]);
            for ((name, direction), tally) in
                unchanged.iter().filter(|it| it.1.count >= MIN_REPEATS)
            {
                let (side, count, bytes) =
                    (["device", "host"][*direction as usize], tally.count, size(tally.bytes));
                writeln!(
                    notes,
                    "{place}: '{name}' went to the {side} unchanged {count} times, {bytes} in all"
                )
                .ok();
            }
        }
        let width = lines.iter().map(|line| line[5].chars().count()).max().unwrap_or(0);
        let line = |[a, b, c, d, e, place, shape]: &[String; 7]| {
            format!("{a:>8} {b:>11} {c:>10} {d:>10} {e:>10}  {place:width$}  {shape}")
                .trim_end()
                .to_owned()
                + "\n"
        };
        lines.iter().map(line).collect::<String>() + &notes
    }

    fn trace(&self) -> String {
        let microseconds = |time: Duration| time.as_secs_f64() * 1e6;
        let event = |Event { name, kind, place, thread, times }: &Event| {
            let (start, length) =
                (microseconds(times.start - self.start), microseconds(times.end - times.start));
            let (name, place) = (serde_json::Value::from(*name), serde_json::Value::from(*place));
            let process = std::process::id();
            format!(
                r#"{{"name":{name},"cat":"{kind}","ph":"X","ts":{start:.3},"dur":{length:.3},"pid":{process},"tid":{thread},"args":{{"place":{place}}}}}"#
            )
        };
        format!("[\n{}\n]\n", self.events.iter().map(event).collect::<Vec<_>>().join(",\n"))
    }
}

extern "C" fn report() {
    let Some(profile) = PROFILE.as_ref().map(lock) else { return };
    eprint!("{}", profile.table());
    let Some(path) = &profile.timeline else { return };
    if let Err(error) = std::fs::write(path, profile.trace()) {
        eprintln!("Cannot write the timeline to {}: {error}", path.display());
    } else if profile.events.len() == MAX_EVENTS {
        eprintln!("The timeline in {} has only the first {MAX_EVENTS} events", path.display());
    }
}
