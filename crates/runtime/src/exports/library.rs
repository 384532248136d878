//! Entry points for the procedures of [`ferrotran_abi::library`].

use crate::library::{Argument, Outcome, files, process, random, time};
use crate::termination;
use crate::variable::Variable;
use ferrotran_abi::descriptor::Header;

/// # Safety
/// `descriptor` must be null or describe data that outlives the result.
unsafe fn argument<T: Argument>(descriptor: *const Header, procedure: &str) -> T {
    // SAFETY: the caller's promise.
    let variable =
        (!descriptor.is_null()).then(|| unsafe { Variable::from_descriptor(descriptor) });
    T::from_variable(variable).unwrap_or_else(|| {
        termination::fail(None, &format!("A required argument of {procedure} is not present"))
    })
}

/// Makes a copy of `text` on the C heap the value of a character function.
fn give_string(result: &mut Header, text: &[u8]) {
    // SAFETY: `malloc` takes any size.
    let copy = unsafe { libc::malloc(text.len().max(1)) };
    if copy.is_null() {
        termination::fail_with(1, None, "Cannot allocate the result of a character function");
    }
    // SAFETY: the new block has room for the text.
    unsafe { copy.cast::<u8>().copy_from_nonoverlapping(text.as_ptr(), text.len()) };
    (result.base_addr, result.elem_len) = (copy, text.len());
}

/// Defines an entry point for each row. `subroutine+status` is the subroutine form of a function
/// whose result goes to one more argument, here `status`.
macro_rules! procedures {
    ($($form:ident $(+ $status:ident)? $name:ident($($arg:ident),*) $(-> $result:tt)? = $body:path;)*) => {
        $(procedures!(@define $form $(+ $status)? $name($($arg),*) $(-> $result)? = $body);)*

        /// Each entry point's symbol, its number of descriptors, and the name of its result type.
        #[cfg(test)]
        pub const DEFINED: &[(&str, usize, &str)] = &[$((
            concat!("ferrotran_", stringify!($form), "_", stringify!($name)),
            <[&str]>::len(&[$(stringify!($arg),)* $(stringify!($status))?]),
            concat!($(stringify!($result))?),
        )),*];
    };
    (@define subroutine + $status:ident $name:ident($($arg:ident),*) = $body:path) => {
        procedures!(@export subroutine $name($($arg,)* $status) {
            Outcome::report($body($($arg),*), $status)
        });
    };
    (@define subroutine $name:ident($($arg:ident),*) = $body:path) => {
        procedures!(@export subroutine $name($($arg),*) { $body($($arg),*) });
    };
    (@define function $name:ident($($arg:ident),*) -> String = $body:path) => {
        procedures!(@export function $name[result]($($arg),*) {
            give_string(result, $body($($arg),*).as_bytes())
        });
    };
    (@define function $name:ident($($arg:ident),*) -> $result:tt = $body:path) => {
        procedures!(@export function $name($($arg),*) -> $result { $body($($arg),*) });
    };
    (@export $form:ident $name:ident $([$string:ident])? ($($arg:ident),*) $(-> $result:ty)? { $call:expr }) => {
        const _: () = {
            #[unsafe(export_name = concat!("ferrotran_", stringify!($form), "_", stringify!($name)))]
            unsafe extern "C" fn entry($($string: &mut Header,)? $($arg: *const Header),*) $(-> $result)? {
                $(
                    // SAFETY: each argument is null or a descriptor that is valid during the call.
                    let $arg = unsafe { argument($arg, stringify!($name)) };
                )*
                $call
            }
        };
    };
}

procedures! {
    function command_argument_count() -> i64 = process::argument_count;
    function iargc() -> i64 = process::argument_count;
    subroutine get_command(command, length, status, errmsg) = process::get_command;
    subroutine get_command_argument(number, value, length, status, errmsg) = process::get_argument;
    subroutine get_environment_variable(name, value, length, status, trim_name, errmsg) =
        process::get_environment_variable;
    subroutine execute_command_line(command, wait, exitstat, cmdstat, cmdmsg) =
        process::execute_command_line;
    subroutine getarg(position, value) = process::getarg;
    subroutine getenv(name, value) = process::getenv;
    function system(command) -> i64 = process::system;
    subroutine+status system(command) = process::system;
    subroutine exit(status) = process::exit;
    subroutine abort() = process::abort;
    function getpid() -> i64 = process::getpid;
    function getuid() -> i64 = process::getuid;
    function getgid() -> i64 = process::getgid;
    function hostnm(name) -> i64 = process::hostnm;
    subroutine+status hostnm(name) = process::hostnm;
    subroutine getlog(name) = process::getlog;
    function ierrno() -> i64 = process::ierrno;
    subroutine gerror(message) = process::gerror;
    subroutine perror(prefix) = process::perror;
    function _is_placeholder(address) -> i64 = process::is_placeholder;
    subroutine backtrace() = crate::crash::show_backtrace;
    subroutine+status alarm(seconds, handler) = process::alarm;
    function signal(number, handler) -> i64 = process::signal;
    subroutine+status signal(number, handler) = process::signal;
    function kill(pid, signal) -> i64 = process::kill;
    subroutine+status kill(pid, signal) = process::kill;
    function umask(mask) -> i64 = process::umask;
    subroutine+old umask(mask) = process::umask;

    subroutine cpu_time(time) = time::cpu_time;
    subroutine system_clock(count, rate, maximum) = time::system_clock;
    subroutine date_and_time(date, time, zone, values) = time::date_and_time;
    function etime(values) -> f64 = time::etime;
    subroutine+total etime(values) = time::etime;
    function dtime(values) -> f64 = time::dtime;
    subroutine+total dtime(values) = time::dtime;
    function second() -> f64 = time::cpu_seconds;
    subroutine second(time) = time::cpu_time;
    function secnds(since) -> f64 = time::secnds;
    function mclock() -> i64 = time::mclock;
    function mclock8() -> i64 = time::mclock;
    function time() -> i64 = time::now;
    function time8() -> i64 = time::now;
    function ctime(time) -> String = time::ctime;
    subroutine+result ctime(time) = time::ctime;
    function fdate() -> String = time::fdate;
    subroutine+result fdate() = time::fdate;
    subroutine idate(values) = time::idate;
    subroutine itime(values) = time::itime;
    subroutine ltime(time, values) = time::ltime;
    subroutine gmtime(time, values) = time::gmtime;
    subroutine sleep(seconds) = time::sleep;

    subroutine random_number(harvest) = random::random_number;
    subroutine random_seed(size, put, get) = random::random_seed;
    subroutine random_init(repeatable, image_distinct) = random::random_init;
    function rand(flag) -> f64 = random::rand;
    function ran(flag) -> f64 = random::rand;
    function irand(flag) -> i64 = random::irand;
    subroutine srand(seed) = random::srand;

    function getcwd(name) -> i64 = files::getcwd;
    subroutine+status getcwd(name) = files::getcwd;
    function chdir(name) -> i64 = files::chdir;
    subroutine+status chdir(name) = files::chdir;
    function unlink(name) -> i64 = files::unlink;
    subroutine+status unlink(name) = files::unlink;
    function rename(from, to) -> i64 = files::rename;
    subroutine+status rename(from, to) = files::rename;
    function link(from, to) -> i64 = files::link;
    subroutine+status link(from, to) = files::link;
    function symlnk(from, to) -> i64 = files::symlnk;
    subroutine+status symlnk(from, to) = files::symlnk;
    function ttynam(unit) -> String = files::ttynam;
    subroutine+name ttynam(unit) = files::ttynam;
    function access(name, mode) -> i64 = files::access;
    function chmod(name, mode) -> i64 = files::chmod;
    subroutine+status chmod(name, mode) = files::chmod;
    function stat(name, values) -> i64 = files::stat;
    subroutine+status stat(name, values) = files::stat;
    function lstat(name, values) -> i64 = files::lstat;
    subroutine+status lstat(name, values) = files::lstat;
    subroutine flush(unit) = files::flush;
    function isatty(unit) -> i64 = files::isatty;
    function fnum(unit) -> i64 = files::fnum;
    function fstat(unit, values) -> i64 = files::fstat;
    subroutine+status fstat(unit, values) = files::fstat;
    function ftell(unit) -> i64 = files::ftell;
    subroutine+offset ftell(unit) = files::ftell;
    subroutine+status fseek(unit, offset, whence) = files::fseek;
    function fget(character) -> i64 = files::fget;
    subroutine+status fget(character) = files::fget;
    function fgetc(unit, character) -> i64 = files::fgetc;
    subroutine+status fgetc(unit, character) = files::fgetc;
    function fput(character) -> i64 = files::fput;
    subroutine+status fput(character) = files::fput;
    function fputc(unit, character) -> i64 = files::fputc;
    subroutine+status fputc(unit, character) = files::fputc;
}
