//! The command line, the environment and other processes.

use super::{Outcome, flush_units, status_of};
use crate::variable::Variable;
use crate::{sys, termination};
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::Command;
use std::sync::{Mutex, OnceLock, PoisonError};

static ARGUMENTS: OnceLock<Vec<Vec<u8>>> = OnceLock::new();

pub fn set_arguments(arguments: Vec<Vec<u8>>) {
    ARGUMENTS.get_or_init(|| arguments);
}

/// The command and its arguments, also when the main program is not Fortran.
fn arguments() -> &'static [Vec<u8>] {
    ARGUMENTS.get_or_init(|| std::env::args_os().map(OsStringExt::into_vec).collect())
}

fn argument(number: i64) -> Option<&'static [u8]> {
    arguments().get(usize::try_from(number).ok()?).map(Vec::as_slice)
}

fn environment(name: &[u8]) -> Option<Vec<u8>> {
    std::env::var_os(OsStr::from_bytes(name)).map(OsStringExt::into_vec)
}

/// The outputs that the standard's GET_ procedures share: VALUE, LENGTH, STATUS and ERRMSG.
fn deliver(text: Result<&[u8], &str>, [mut value, length, status, message]: [Option<Variable>; 4]) {
    let found = text.unwrap_or_default();
    if let Some(value) = &mut value {
        value.set_string(found);
    }
    (found.len() as i64).report(length);
    let (code, problem) = match text {
        Err(problem) => (1, problem),
        Ok(_) if value.is_some_and(|value| value.elem_len() < found.len()) => {
            (-1, "The value is longer than its variable")
        }
        Ok(_) => return 0.report(status),
    };
    i64::report(code, status);
    problem.to_owned().report(message);
}

pub fn argument_count() -> i64 {
    arguments().len().saturating_sub(1) as i64
}

pub fn get_command(
    command: Option<Variable>,
    length: Option<Variable>,
    status: Option<Variable>,
    message: Option<Variable>,
) {
    deliver(Ok(&arguments().join(&b' ')), [command, length, status, message]);
}

pub fn get_argument(
    number: i64,
    value: Option<Variable>,
    length: Option<Variable>,
    status: Option<Variable>,
    message: Option<Variable>,
) {
    deliver(argument(number).ok_or("There is no such argument"), [value, length, status, message]);
}

pub fn get_environment_variable(
    name: Variable,
    value: Option<Variable>,
    length: Option<Variable>,
    status: Option<Variable>,
    trim_name: Option<bool>,
    message: Option<Variable>,
) {
    let text = environment(if trim_name == Some(false) { name.element(0) } else { name.trimmed() });
    let text = text.as_deref().ok_or("The environment variable is not set");
    deliver(text, [value, length, status, message]);
}

pub fn getarg(position: i64, mut value: Variable) {
    value.set_string(argument(position).unwrap_or_default());
}

pub fn getenv(name: Variable, mut value: Variable) {
    value.set_string(&environment(name.trimmed()).unwrap_or_default());
}

/// A command's exit code or, if a signal ended it, its wait status.
fn run(command: &[u8]) -> std::io::Result<i64> {
    let status = sys::system(command)?;
    Ok(if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { status }.into())
}

fn run_in_background(command: &[u8]) -> std::io::Result<()> {
    let mut child = Command::new("/bin/sh").arg("-c").arg(OsStr::from_bytes(command)).spawn()?;
    std::thread::Builder::new().spawn(move || child.wait()).map(drop)
}

pub fn execute_command_line(
    command: Variable,
    wait: Option<bool>,
    exit_status: Option<Variable>,
    command_status: Option<Variable>,
    message: Option<Variable>,
) {
    flush_units();
    let outcome = if wait == Some(false) {
        run_in_background(command.trimmed()).map(|()| 0)
    } else {
        run(command.trimmed()).inspect(|code| code.report(exit_status))
    };
    let (code, problem) = match outcome {
        // The shell's codes for a command that it cannot find or run.
        Ok(126 | 127) => (3, "Invalid command line"),
        Ok(_) => return 0.report(command_status),
        Err(_) => (1, "The command-language interpreter cannot be started"),
    };
    if command_status.is_none() {
        termination::fail(None, &format!("EXECUTE_COMMAND_LINE: {problem}"));
    }
    i64::report(code, command_status);
    problem.to_owned().report(message);
}

pub fn system(command: Variable) -> i64 {
    flush_units();
    sys::system(command.trimmed()).map_or(-1, i64::from)
}

pub fn exit(status: Option<i64>) {
    termination::exit(status.unwrap_or(0) as i32, || {})
}

pub fn abort() {
    termination::finish_files();
    std::process::abort()
}

/// The addresses of the placeholders of [`ferrotran_abi::library::YIELDING`] that were linked.
static PLACEHOLDERS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

pub fn note_placeholder(address: usize) {
    PLACEHOLDERS.lock().unwrap_or_else(PoisonError::into_inner).push(address);
}

pub fn is_placeholder(address: i64) -> i64 {
    PLACEHOLDERS.lock().unwrap_or_else(PoisonError::into_inner).contains(&(address as usize)).into()
}

/// Gives the previous handler, or -1.
pub fn signal(number: i64, handler: i64) -> i64 {
    sys::set_signal_handler(number as i32, handler as usize) as i64
}

/// Gives the seconds that an earlier alarm had left.
pub fn alarm(seconds: i64, handler: i64) -> i64 {
    signal(libc::SIGALRM.into(), handler);
    sys::set_alarm(seconds as u32).into()
}

pub fn kill(pid: i64, signal: i64) -> i64 {
    status_of(sys::send_signal(pid as i32, signal as i32))
}

pub fn umask(mask: i64) -> i64 {
    sys::set_file_mask(mask as u32).into()
}

pub fn getpid() -> i64 {
    std::process::id().into()
}

pub fn getuid() -> i64 {
    sys::user_and_group().0.into()
}

pub fn getgid() -> i64 {
    sys::user_and_group().1.into()
}

pub fn hostnm(mut name: Variable) -> i64 {
    status_of(sys::host_name().map(|host| name.set_string(&host)))
}

pub fn getlog(mut name: Variable) {
    name.set_string(&sys::user_name().unwrap_or_default());
}

pub fn ierrno() -> i64 {
    status_of(Err(std::io::Error::last_os_error()))
}

pub fn gerror(mut message: Variable) {
    message.set_string(sys::error_text(ierrno() as i32).as_bytes());
}

pub fn perror(prefix: Variable) {
    let text = sys::error_text(ierrno() as i32);
    sys::write_error(&[prefix.trimmed(), b": ", text.as_bytes(), b"\n"].concat());
}
