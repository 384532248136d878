//! Clocks and calendars.

use super::{Outcome, require_size, set_integers};
use crate::sys;
use crate::variable::Variable;
use ferrotran_abi::Category;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

const NANOSECONDS: i64 = 1_000_000_000;

pub fn cpu_seconds() -> f64 {
    sys::clock(libc::CLOCK_PROCESS_CPUTIME_ID) as f64 / NANOSECONDS as f64
}

pub fn cpu_time(mut time: Variable) {
    time.set_real(0, cpu_seconds());
}

/// Microseconds of processor time.
pub fn mclock() -> i64 {
    sys::clock(libc::CLOCK_PROCESS_CPUTIME_ID) / 1000
}

/// The smallest kind among the arguments chooses the clock: none, milliseconds or nanoseconds.
pub fn system_clock(count: Option<Variable>, rate: Option<Variable>, maximum: Option<Variable>) {
    let kind = [&count, &rate, &maximum].into_iter().flatten().map(Variable::kind).min();
    let now = sys::clock(libc::CLOCK_MONOTONIC);
    let (ticks, per_second, most) = match kind {
        Some(8..) => (now, NANOSECONDS, i64::MAX),
        Some(4) => (now / 1_000_000 % (1 << 31), 1000, i32::MAX.into()),
        _ => (count.as_ref().map_or(0, minus_huge), 0, 0),
    };
    ticks.report(count);
    most.report(maximum);
    match rate.as_ref().and_then(Variable::ty) {
        Some(ty) if ty.category == Category::Real => (per_second as f64).report(rate),
        _ => per_second.report(rate),
    }
}

fn minus_huge(integer: &Variable) -> i64 {
    -(i64::MAX >> (64 - 8 * integer.kind().clamp(1, 8)))
}

/// The local date and time, and the nanoseconds past that second.
fn local_now() -> (libc::tm, i64) {
    let now = sys::clock(libc::CLOCK_REALTIME);
    (sys::calendar(now / NANOSECONDS, true), now % NANOSECONDS)
}

pub fn date_and_time(
    date: Option<Variable>,
    time: Option<Variable>,
    zone: Option<Variable>,
    values: Option<Variable>,
) {
    let (now, nanoseconds) = local_now();
    let [year, month, day, hour, minute, second] =
        [now.tm_year + 1900, now.tm_mon + 1, now.tm_mday, now.tm_hour, now.tm_min, now.tm_sec]
            .map(i64::from);
    let (millisecond, offset) = (nanoseconds / 1_000_000, now.tm_gmtoff / 60);
    format!("{year:04}{month:02}{day:02}").report(date);
    format!("{hour:02}{minute:02}{second:02}.{millisecond:03}").report(time);
    format!("{:+05}", offset / 60 * 100 + offset % 60).report(zone);
    if let Some(mut values) = values {
        let fields = [year, month, day, offset, hour, minute, second, millisecond];
        set_integers(&mut values, &fields, "DATE_AND_TIME");
    }
}

fn report_times(mut values: Variable, [user, system]: [f64; 2], procedure: &str) -> f64 {
    require_size(&values, 2, procedure);
    values.set_real(0, user);
    values.set_real(1, system);
    user + system
}

pub fn etime(values: Variable) -> f64 {
    report_times(values, sys::process_times(), "ETIME")
}

pub fn dtime(values: Variable) -> f64 {
    static LAST: Mutex<[f64; 2]> = Mutex::new([0.0; 2]);
    let now = sys::process_times();
    let last = std::mem::replace(&mut *LAST.lock().unwrap_or_else(PoisonError::into_inner), now);
    report_times(values, [now[0] - last[0], now[1] - last[1]], "DTIME")
}

/// Seconds from `since`, which is counted from midnight, to now.
pub fn secnds(since: Variable) -> f64 {
    const DAY: f64 = 86400.0;
    let (now, nanoseconds) = local_now();
    let seconds = f64::from(now.tm_hour * 3600 + now.tm_min * 60 + now.tm_sec)
        + nanoseconds as f64 / NANOSECONDS as f64;
    // `since` was rounded to single precision, and must not seem to lie in the future.
    (f64::from(seconds as f32) - since.real()).rem_euclid(DAY)
}

/// Seconds since 1970.
pub fn now() -> i64 {
    sys::clock(libc::CLOCK_REALTIME) / NANOSECONDS
}

/// As `Sat Aug 19 18:13:14 1995`.
pub fn ctime(time: i64) -> String {
    let tm = sys::calendar(time, true);
    let weekday = &"SunMonTueWedThuFriSat"[3 * tm.tm_wday as usize..][..3];
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * tm.tm_mon as usize..][..3];
    let (day, year) = (tm.tm_mday, i64::from(tm.tm_year) + 1900);
    format!("{weekday} {month} {day:2} {:02}:{:02}:{:02} {year}", tm.tm_hour, tm.tm_min, tm.tm_sec)
}

pub fn fdate() -> String {
    ctime(now())
}

pub fn idate(mut values: Variable) {
    let (now, _) = local_now();
    let fields = [now.tm_mday, now.tm_mon + 1, now.tm_year + 1900];
    set_integers(&mut values, &fields.map(i64::from), "IDATE");
}

pub fn itime(mut values: Variable) {
    let (now, _) = local_now();
    set_integers(&mut values, &[now.tm_hour, now.tm_min, now.tm_sec].map(i64::from), "ITIME");
}

fn report_calendar(mut values: Variable, tm: libc::tm, procedure: &str) {
    let time = [tm.tm_sec, tm.tm_min, tm.tm_hour];
    let date = [tm.tm_mday, tm.tm_mon, tm.tm_year, tm.tm_wday, tm.tm_yday, tm.tm_isdst];
    let fields: Vec<i64> = time.into_iter().chain(date).map(i64::from).collect();
    set_integers(&mut values, &fields, procedure);
}

pub fn ltime(time: i64, values: Variable) {
    report_calendar(values, sys::calendar(time, true), "LTIME");
}

pub fn gmtime(time: i64, values: Variable) {
    report_calendar(values, sys::calendar(time, false), "GMTIME");
}

pub fn sleep(seconds: i64) {
    std::thread::sleep(Duration::from_secs(seconds.try_into().unwrap_or(0)));
}
