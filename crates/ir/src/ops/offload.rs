//! Data mapping and compute regions, which OpenACC and OpenMP target share.
//!
//! A `device` operand is the i64 that the runtime takes. Each mapped item has its [`ItemOperands`].

use crate::{Build, Builder, Combiner, Definition, Function, Op, OpKind, Region, Type, Value};

choices! {
    pub enum Offload {
        /// device, items. The region runs on the host while the items are mapped, and takes the
        /// device address of each.
        "offload.data" Data(Vec<Item>),
        /// device, items.
        "offload.enter" Enter(Vec<Item>),
        "offload.exit" Exit(Vec<Item>),
        "offload.update" Update(Vec<Item>),
        /// As `Enter`, but for every device and for good.
        "offload.declare" Declare(Vec<Item>),
        /// A [`ComputeOp`]. Each gang runs the region, on the device. Any address in it is a device
        /// address, or that of a constant or of its own storage.
        "offload.compute" Compute(Construct),
        /// -> ptr. In a compute region: a scalar variable of which each gang has its own.
        "offload.scalar" Scalar(Type),
        /// address -> ptr. In a compute region: a scalar from outside that has no other name there.
        "offload.shared_scalar" SharedScalar(SharedScalar),
        /// A [`PrivateOp`]. It stands at the top of a loop or a compute region, but acts once for each
        /// gang, worker or thread that shares that: before its first iteration and after its last.
        "offload.private" Private(Private),
        /// ptr, i64 bytes. These bytes are about to be read, and are worth keeping near.
        "offload.cache" Cache,
        /// A [`ForkOp`]. In a kernel: the threads, which ran the same code so far, part ways.
        "offload.fork" Fork(Members),
        /// function, arguments. Each thread of the grid that has been configured runs that function of
        /// this module, which has no other use.
        "offload.launch_grid" LaunchGrid,
    }

    #[derive(Copy)]
    pub enum Construct {
        /// OpenACC's `parallel`.
        "parallel" Parallel,
        /// Its statements run in order, and each loop has gangs of its own.
        "kernels" Kernels,
        /// OpenACC's `serial`: one gang of one thread.
        "serial" Serial,
        /// OpenMP's `target` with no `teams`: one team.
        "target" Target,
        "teams" Teams,
    }

    /// How a private copy starts, and what becomes of it.
    #[derive(Copy, Default)]
    pub enum Copying {
        #[default]
        "undefined" Undefined,
        /// It starts with the value of the original.
        "first" First,
        /// The original ends with the value of the copy whose stamp is greatest. Code that assigns
        /// the copy stamps it with the number of its iteration.
        "last" Last,
        "first_and_last" FirstAndLast,
        "reduction" Reduction(Combiner),
    }

    /// Who runs the region of a fork, each on its own.
    #[derive(Copy)]
    pub enum Members {
        "warps" Warps,
        "threads" Threads,
    }
}

records! {
    pub struct Item {
        flags: ferrotran_abi::offload::MapFlags,
        name: String,
    }

    pub struct SharedScalar {
        ty: Type,
        /// Missing if the address is that of the device copy. Otherwise it is the host's, and the
        /// region maps the scalar with these flags, as far as it has to.
        unmapped: Vec<Item>,
    }

    #[derive(Copy)]
    pub struct Private {
        copying: Copying,
        /// The type of the scalar, or of the elements that a reduction combines.
        element: Type,
        is_scalar: bool,
    }
}

impl Copying {
    pub fn is_last(self) -> bool {
        matches!(self, Copying::Last | Copying::FirstAndLast)
    }
}

/// What the launch clauses ask for. Each is an i64, and below 1 if there is no such clause.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// Or teams.
    pub gangs: Value,
    pub workers: Value,
    /// Or the threads of a team.
    pub vector_length: Value,
    pub thread_limit: Value,
}

impl Sizes {
    pub fn values(self) -> [Value; 4] {
        [self.gangs, self.workers, self.vector_length, self.thread_limit]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ComputeOp {
    pub construct: Construct,
    pub device: Value,
    pub sizes: Sizes,
    pub body: Region,
}

impl ComputeOp {
    pub fn of(function: &Function, op: Op) -> Option<ComputeOp> {
        let data = &function[op];
        let OpKind::Offload(Offload::Compute(construct)) = data.kind else { return None };
        let &[device, gangs, workers, vector_length, thread_limit] = &data.operands[..] else {
            return None;
        };
        let sizes = Sizes { gangs, workers, vector_length, thread_limit };
        Some(ComputeOp { construct, device, sizes, body: data.regions[0] })
    }

    pub fn build(self, b: &mut impl Build) {
        let operands = [&[self.device][..], &self.sizes.values()].concat();
        b.op_with_regions(Offload::Compute(self.construct), &operands, &[], &[self.body]);
    }
}

/// The operands are the same in every iteration of the loop.
#[derive(Clone, Copy, Debug)]
pub struct PrivateOp {
    pub op: Op,
    pub copying: Copying,
    pub element: Type,
    pub is_scalar: bool,
    pub original: Value,
    pub bytes: Value,
    /// For [`Copying::Last`]: null, or the stamp of the original, if that is such a copy too.
    pub original_stamp: Value,
    pub copy: Value,
    /// For [`Copying::Last`]: the address of an i64 that starts below 0.
    pub stamp: Value,
}

impl PrivateOp {
    pub fn of(function: &Function, op: Op) -> Option<PrivateOp> {
        let data = &function[op];
        let OpKind::Offload(Offload::Private(Private { copying, element, is_scalar })) = data.kind
        else {
            return None;
        };
        let (&[original, bytes, original_stamp], &[copy, stamp]) =
            (&data.operands[..], &data.results[..])
        else {
            return None;
        };
        Some(PrivateOp {
            op,
            copying,
            element,
            is_scalar,
            original,
            bytes,
            original_stamp,
            copy,
            stamp,
        })
    }

    /// The op whose copy this address is.
    pub fn behind(function: &Function, address: Value) -> Option<PrivateOp> {
        let Definition::Result(op) = function[address].definition else { return None };
        PrivateOp::of(function, op).filter(|private| private.copy == address)
    }

    /// Those at the top of a loop's body or of a compute region.
    pub fn all_of(function: &Function, body: Region) -> Vec<PrivateOp> {
        let ops = &function[function.entry(body)].ops;
        ops.iter().filter_map(|&op| PrivateOp::of(function, op)).collect()
    }

    /// Makes an op that is in no block yet.
    pub fn new(b: &mut impl Build, private: Private, original: Value, bytes: Value) -> PrivateOp {
        let operands = [original, bytes, b.null()];
        let Builder { function, location, .. } = b.builder();
        let kind = Offload::Private(private).into();
        let op = function.add_op(kind, &operands, &[Type::Ptr, Type::Ptr], *location);
        PrivateOp::of(function, op).expect("the op was just made")
    }

    pub fn set_original(self, function: &mut Function, original: Value, stamp: Value) {
        function[self.op].operands = [original, self.bytes, stamp].into_iter().collect();
    }

    /// Its copies must be merged into the original.
    pub fn has_result(self) -> bool {
        self.copying.is_last() || matches!(self.copying, Copying::Reduction(_))
    }
}

/// Its results are what the region yields.
#[derive(Clone, Copy, Debug)]
pub struct ForkOp {
    pub members: Members,
    /// An i32: which of the members this is, from 0.
    pub number: Value,
    /// An i32.
    pub count: Value,
    pub body: Region,
}

impl ForkOp {
    pub fn of(function: &Function, op: Op) -> Option<ForkOp> {
        let data = &function[op];
        let (&OpKind::Offload(Offload::Fork(members)), &[number, count]) =
            (&data.kind, &data.operands[..])
        else {
            return None;
        };
        Some(ForkOp { members, number, count, body: data.regions[0] })
    }

    pub fn build(self, b: &mut impl Build, results: &[Type]) -> Vec<Value> {
        let operands = [self.number, self.count];
        b.op_with_regions(Offload::Fork(self.members), &operands, results, &[self.body])
    }
}

/// Where a mapped item lies, as the ABI's `MapItem` describes each of these.
#[derive(Clone, Copy, Debug)]
pub struct ItemOperands {
    pub base: Value,
    pub begin: Value,
    pub bytes: Value,
    pub holder: Value,
    pub holder_bytes: Value,
    pub shape: Value,
}

impl ItemOperands {
    pub const COUNT: usize = 6;

    pub fn values(self) -> [Value; Self::COUNT] {
        [self.base, self.begin, self.bytes, self.holder, self.holder_bytes, self.shape]
    }

    /// From the operands of an op that maps data, after its device.
    pub fn decode(operands: &[Value]) -> Vec<ItemOperands> {
        let item = |&[base, begin, bytes, holder, holder_bytes, shape]: &[Value; Self::COUNT]| {
            ItemOperands { base, begin, bytes, holder, holder_bytes, shape }
        };
        operands.as_chunks().0.iter().map(item).collect()
    }
}
