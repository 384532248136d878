//! Which kind of device a run has, and how many, as the environment and the machine decide.

use crate::Result;
use crate::driver::{Driver, is_static_program};
use crate::selection::{invalid, setting};
use crate::unified::is_unified;

/// Where Open MPI's, MPICH's and Cray's launchers say how many ranks share the machine.
const LOCAL_RANKS: [&str; 3] = ["OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PMI_LOCAL_SIZE"];
const MAX_DEVICES: usize = 4096;

pub enum Kind {
    /// NVIDIA's or the simulator's.
    Gpus(Box<Driver>),
    /// Host threads with memory of their own.
    Cpu,
    /// Host threads in the program's memory.
    Host {
        /// The user has named it in the place of a GPU, and not just turned offloading off.
        stands_for_gpu: bool,
    },
}

/// The kind and the number of the devices.
pub type Devices = (Kind, usize);

unsafe extern "C" {
    /// `-foffload=disable` was given for some file of the program, or for its link.
    safe fn ferrotran_is_offload_disabled() -> bool;
}

/// The inner error says why there are none that could serve.
fn find_gpus() -> Result<Result<Devices>> {
    if is_static_program() {
        return Ok(Err("the program was linked with -static".into()));
    }
    let failed = |cause: String| {
        format!("Cannot start NVIDIA's driver: {cause}. FERROTRAN_DEVICE=cpu runs without it")
    };
    let driver = match Driver::nvidia().map_err(failed)? {
        Ok(driver) => driver,
        Err(why) => return Ok(Err(why)),
    };
    let count = driver.device_count().map_err(failed)?;
    let mut why = "NVIDIA's driver finds no GPU".to_owned();
    for number in 0..count {
        let identity = driver.identify(number).map_err(failed)?;
        match identity.check_age() {
            Ok(()) if is_unified() && !identity.reaches_all_host_memory().map_err(failed)? => {
                why = format!(
                    "the {} cannot reach all of the host's memory, as the program needs",
                    identity.name
                );
                eprintln!("Fortran runtime warning: A GPU is left unused: {why}");
            }
            Ok(()) => return Ok(Ok((Kind::Gpus(driver.into()), count))),
            Err(too_old) => why = too_old,
        }
    }
    Ok(Err(why))
}

fn require_gpus(setting: &str) -> Result<Devices> {
    find_gpus()?.map_err(|why| format!("{setting} asks for a GPU, but {why}"))
}

/// Each rank on the machine finds a device under its local number, as on a node of a cluster.
fn cpu_devices() -> Result<Devices> {
    let mut names = std::iter::once("FERROTRAN_SIM_DEVICES").chain(LOCAL_RANKS);
    let Some((name, value)) = names.find_map(|name| Some((name, setting(name)?))) else {
        return Ok((Kind::Cpu, 1));
    };
    match value.parse() {
        Ok(count @ 1..=MAX_DEVICES) => Ok((Kind::Cpu, count)),
        _ => Err(invalid(name, &value, &format!("a number from 1 to {MAX_DEVICES}"))),
    }
}

pub fn from_environment() -> Result<Devices> {
    let (is_disabled, is_mandatory) = match setting("OMP_TARGET_OFFLOAD").as_deref() {
        None | Some("default") => (false, false),
        Some("disabled") => (true, false),
        Some("mandatory") => (false, true),
        Some(other) => {
            return Err(invalid("OMP_TARGET_OFFLOAD", other, "default, disabled or mandatory"));
        }
    };
    let is_disabled = is_disabled || ferrotran_is_offload_disabled();
    let (wants_host, wants_gpu) = match setting("ACC_DEVICE_TYPE").as_deref() {
        None | Some("default") => (false, false),
        Some("host" | "multicore") => (true, false),
        Some("nvidia" | "not_host") => (false, true),
        Some(other) => return Err(invalid("ACC_DEVICE_TYPE", other, "nvidia or host")),
    };
    match setting("FERROTRAN_DEVICE").as_deref().unwrap_or("auto") {
        "host" => Ok((Kind::Host { stands_for_gpu: true }, 1)),
        "auto" | "cpu" | "cuda" | "sim" if is_disabled || wants_host => {
            Ok((Kind::Host { stands_for_gpu: false }, 1))
        }
        "cpu" => cpu_devices(),
        "cuda" => require_gpus("FERROTRAN_DEVICE=cuda"),
        "sim" => {
            let driver = Driver::simulator()?;
            let count = driver.device_count()?;
            Ok((Kind::Gpus(driver.into()), count))
        }
        "auto" if is_mandatory => require_gpus("OMP_TARGET_OFFLOAD=mandatory"),
        "auto" if wants_gpu => require_gpus("ACC_DEVICE_TYPE"),
        "auto" => find_gpus()?.or_else(|_| cpu_devices()),
        other => Err(invalid("FERROTRAN_DEVICE", other, "auto, cuda, cpu, host or sim")),
    }
}
