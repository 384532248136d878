//! Calls of MPI that take buffers. A buffer may be in the simulator's device memory, whose addresses
//! MPI cannot follow, so the runtime is asked for the address to pass.

use crate::call::convention::{self, Actual, Mode};
use crate::context::Lowerer;
use ferrotran_abi::{Routine, descriptor};
use ferrotran_ir::{self as ir, Build, Value};
use ferrotran_sema::program::Procedure;

/// The positions of a routine's buffers among its arguments, and whether every rank sends the first.
fn buffers_of(operation: &str) -> Option<(&'static [usize], bool)> {
    Some(match operation {
        "send" | "bsend" | "ssend" | "rsend" | "sendrecv_replace" | "put" | "accumulate" => {
            (&[0], true)
        }
        "recv" | "mrecv" | "psend" | "precv" | "bcast" | "get" | "get_address" | "address"
        | "win_create" => (&[0], false),
        "win_attach" | "win_detach" => (&[1], false),
        "sendrecv" => (&[0, 5], true),
        "reduce"
        | "allreduce"
        | "scan"
        | "exscan"
        | "reduce_scatter"
        | "reduce_scatter_block"
        | "reduce_local"
        | "fetch_and_op" => (&[0, 1], true),
        "compare_and_swap" => (&[0, 1, 2], true),
        "gather" | "gatherv" | "allgather" | "allgatherv" | "alltoall" | "pack" | "unpack"
        | "get_accumulate" => (&[0, 3], true),
        "scatter" => (&[0, 3], false),
        "alltoallv" | "alltoallw" => (&[0, 4], true),
        "scatterv" => (&[0, 4], false),
        _ => return None,
    })
}

/// Likewise by a symbol, as in `mpi_send_`, `pmpi_isend_f08ts_` or C's `MPI_Send_init`.
fn buffers(symbol: &str) -> Option<(&'static [usize], bool)> {
    let prefixes = ["mpi_", "pmpi_", "mpix_"];
    let has = |prefix: &&str| {
        symbol.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    let name = symbol[prefixes.into_iter().find(has)?.len()..].to_ascii_lowercase();
    let suffixes = ["_large", "_f08ts", "_f08", "_fts", "_f", "_c", "_init"];
    let name = suffixes
        .iter()
        .fold(name.trim_end_matches('_'), |name, suffix| name.strip_suffix(suffix).unwrap_or(name));
    // The forms that give a request begin with `i`, or for remote memory with `r`.
    let mut forms = [name, name.strip_prefix(['i', 'r']).unwrap_or(name)].into_iter();
    forms.find_map(|form| buffers_of(form.strip_prefix("neighbor_").unwrap_or(form)))
}

impl Lowerer<'_, '_> {
    /// Replaces the buffers among the arguments of a direct call, if it is one of MPI.
    pub fn lend_mpi_buffers(&mut self, procedure: &Procedure, actuals: &mut [Actual]) {
        let Some((positions, sends_first)) = buffers(procedure.link_name.as_str()) else { return };
        for &position in positions {
            let given = actuals.get_mut(position).and_then(|actual| actual.values.first_mut());
            let Some(buffer) = given.filter(|buffer| self.ty(**buffer) == ir::Type::Ptr) else {
                continue;
            };
            let dummy = convention::dummies(procedure).nth(position);
            let mode = dummy.map_or(Mode::Address, |dummy| {
                convention::mode(self.program, &self.program.variables[dummy], procedure.convention)
            });
            let is_sent = sends_first && position == 0;
            *buffer = match mode {
                Mode::Address | Mode::Registers(_) => self.lent(*buffer, is_sent),
                Mode::Descriptor if !self.is_unlike_a_buffer(procedure, position) => {
                    self.lent_descriptor(*buffer, is_sent)
                }
                _ => *buffer,
            };
        }
    }

    /// No buffer of MPI's is optional or polymorphic, so such a routine is the program's own.
    fn is_unlike_a_buffer(&self, procedure: &Procedure, position: usize) -> bool {
        convention::dummies(procedure).nth(position).is_some_and(|dummy| {
            let dummy = &self.program.variables[dummy];
            convention::passing(dummy).optional || dummy.object.ty.is_polymorphic()
        })
    }

    fn lent(&mut self, address: Value, is_sent: bool) -> Value {
        let arguments = [self.place(), address, self.i32(is_sent.into())];
        self.call_for(Routine::MpiBuffer.symbol(), &arguments, ir::Type::Ptr)
    }

    /// The descriptor may be a variable's own, so it is copied.
    fn lent_descriptor(&mut self, original: Value, is_sent: bool) -> Value {
        let copy = self.alloca(descriptor::size(descriptor::MAX_RANK, false), descriptor::ALIGN);
        let rank = self.load_at(original, descriptor::RANK_OFFSET, ir::Type::I8);
        let rank = self.convert(rank, ir::Type::I64);
        let dimensions = self.times(rank, descriptor::DIM_SIZE as i64);
        let bytes = self.plus(dimensions, descriptor::size(0, false) as i64);
        self.copy_bytes(copy, original, bytes);
        let data = self.load_at(original, descriptor::BASE_OFFSET, ir::Type::Ptr);
        let lent = self.lent(data, is_sent);
        self.store_at(copy, descriptor::BASE_OFFSET, lent);
        copy
    }
}
