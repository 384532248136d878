//! Lets MPI take the simulator's device addresses, as a GPU-aware MPI takes a GPU's.

use super::Place;
use crate::check::{self, host};
use crate::gpu::simulator;
use crate::{DeviceAddress, HostAddress};

/// As in MPI's own interface, the length of a buffer is not known here. The checker looks at the
/// start of one that is sent from the host.
const SENT_BYTES: usize = 4;

type Lender = extern "C" fn(Place, DeviceAddress, bool) -> HostAddress;

unsafe extern "C" {
    fn ferrotran_on_mpi_buffer(lender: Lender);
}

extern "C" fn lend(place: Place, address: DeviceAddress, is_sent: bool) -> HostAddress {
    // SAFETY: the simulator takes any address.
    let lent = simulator().map_or(address, |it| unsafe { (it.lend)(address, is_sent) });
    let start = lent as HostAddress;
    if check::is_wanted() && is_sent {
        place.run(|| match lent == address {
            true if host::is_watched() => host::carry(&(start..start.saturating_add(SENT_BYTES))),
            true => Ok(()),
            false => host::collect_from_all_devices(),
        });
    }
    start
}

pub fn lend_buffers_to_mpi() {
    // SAFETY: the runtime only keeps the function, to call it.
    unsafe { ferrotran_on_mpi_buffer(lend) };
}
