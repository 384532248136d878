//! A function's registers and control flow.

use crate::spaces::{Space, Spaces};
use crate::spelling::{
    REGISTERS, constant, in_register, name, pieces, register_kind, signed, untyped,
};
use crate::vectors::Vectors;
use ferrotran_abi::target::gpu::GPU;
use ferrotran_ir::{
    Block, Collective, Coordinate, Definition, Function, Gpu, Low, Module, Op, OpData, OpKind,
    OpView, Symbol, Target, Type, Value, reverse_postorder,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The name of the shared memory whose size a launch gives.
pub const DYNAMIC_SHARED: &str = "$dynamic_shared";

/// Appends an instruction to a writer's text.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let instruction = format!($($format)*);
        put!($writer.text, "\t{instruction};")
    }};
}
pub(crate) use emit;

pub struct Writer<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub spaces: Spaces,
    pub vectors: Vectors,
    /// The registers of this block that hold two halves.
    pub pairs: FxHashMap<(Value, Value), String>,
    pub text: String,
    /// Local and shared storage.
    pub declarations: String,
    /// The values that need a register; an address used only to access memory is folded in.
    pub needed: FxHashSet<Value>,
    registers: FxHashMap<(Value, usize), String>,
    counts: [usize; REGISTERS.len()],
    edges: usize,
}

pub fn define(
    text: &mut String,
    module: &Module,
    symbol: &Symbol,
    function: &Function,
    vectors: Vectors,
) {
    let mut writer = Writer {
        module,
        function,
        spaces: Spaces::infer(function),
        vectors,
        pairs: FxHashMap::default(),
        text: String::new(),
        declarations: String::new(),
        needed: crate::memory::needed_values(function),
        registers: FxHashMap::default(),
        counts: Default::default(),
        edges: 0,
    };
    writer.receive_parameters();
    let blocks = reverse_postorder(function, function.body);
    for (position, &block) in blocks.iter().enumerate() {
        put!(writer.text, "{}:", label(block));
        if position > 0 {
            writer.pairs.clear();
        }
        for &op in &function[block].ops {
            writer.op(op, blocks.get(position + 1).copied());
        }
    }
    put!(text, "\n{}\n{{", crate::call::head(module, symbol, function));
    for ((prefix, ty), count) in REGISTERS.iter().zip(writer.counts).filter(|it| it.1 > 0) {
        put!(text, "\t.reg .{ty} {prefix}<{count}>;");
    }
    put!(text, "{}{}}}", writer.declarations, writer.text);
}

fn label(block: Block) -> String {
    format!("$L{}", block.as_u32())
}

impl Writer<'_> {
    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn fresh(&mut self, ty: Type) -> String {
        let kind = register_kind(ty);
        self.counts[kind] += 1;
        format!("{}{}", REGISTERS[kind].0, self.counts[kind] - 1)
    }

    /// The register that holds one piece of a value.
    pub fn home(&mut self, value: Value, piece: usize) -> String {
        if !self.registers.contains_key(&(value, piece)) {
            let register = self.fresh(pieces(self.ty(value)).0);
            self.registers.insert((value, piece), register);
        }
        self.registers[&(value, piece)].clone()
    }

    /// One piece of a value, as a register or an immediate; an address is given in `space`.
    pub fn piece(&mut self, value: Value, piece: usize, space: Space) -> String {
        let held = match &self.function[value].definition {
            &Definition::Constant(_) if matches!(self.ty(value), Type::I1 | Type::F16) => {
                return self.register(value);
            }
            &Definition::Constant(bits) => return constant(self.ty(value), bits),
            Definition::Symbol(symbol) => {
                let address = self.fresh(Type::Ptr);
                emit!(self, "mov.u64 {address}, {}", name(self.module, symbol));
                address
            }
            _ => self.home(value, piece),
        };
        if self.spaces.of(value) == space {
            return held;
        }
        let generic = self.fresh(Type::Ptr);
        emit!(self, "cvta{}.u64 {generic}, {held}", self.spaces.of(value).suffix());
        generic
    }

    pub fn operand(&mut self, value: Value) -> String {
        self.piece(value, 0, Space::Generic)
    }

    /// For the instructions that take no immediate.
    pub fn register(&mut self, value: Value) -> String {
        let Some(bits) = self.function.as_constant(value) else { return self.operand(value) };
        let (ty, register) = (self.ty(value), self.fresh(self.ty(value)));
        emit!(self, "mov.{} {register}, {}", untyped(ty), constant(ty, bits));
        register
    }

    fn op(&mut self, id: Op, next: Option<Block>) {
        let op = &self.function[id];
        op.location.mark_in_hand();
        match (op.view(), &op.kind) {
            (_, OpKind::Low(Low::Jump | Low::Repeat(_))) => self.go(&op.targets[0], next),
            (OpView::Branch { condition }, _) => {
                let condition = self.operand(condition);
                match &op.targets[..] {
                    [yes, no]
                        if Some(yes.block) == next || no.arguments.len() < yes.arguments.len() =>
                    {
                        self.go_if(&condition, false, no);
                        self.go(yes, next);
                    }
                    targets => {
                        self.go_if(&condition, true, &targets[0]);
                        self.go(&targets[1], next);
                    }
                }
            }
            (OpView::Switch { selector, cases }, _) => {
                let (ty, selector) = (self.ty(selector), self.register(selector));
                let (found, ty) = (self.fresh(Type::I1), signed(in_register(ty)));
                for (case, target) in cases.iter().zip(&op.targets) {
                    emit!(self, "setp.eq.{ty} {found}, {selector}, {case}");
                    self.go_if(&found, true, target);
                }
                self.go(&op.targets[cases.len()], next);
            }
            (_, OpKind::Low(Low::Unreachable)) => emit!(self, "trap"),
            (OpView::Return { values }, _) => self.leave(values),
            (OpView::Call { .. }, _) => self.call(op),
            (_, OpKind::Gpu(gpu)) => self.gpu(gpu, op),
            _ => self.memory(id).unwrap_or_else(|| self.arithmetic(op)),
        }
    }

    fn gpu(&mut self, gpu: &Gpu, op: &OpData) {
        match (op.view(), gpu) {
            (OpView::Coordinate { coordinate, axis }, _) => {
                let special = match coordinate {
                    Coordinate::Thread => "tid",
                    Coordinate::Block => "ctaid",
                    Coordinate::Threads => "ntid",
                    Coordinate::Blocks => "nctaid",
                };
                let axis = ['x', 'y', 'z'][self.function.as_constant(axis).unwrap_or(0) as usize];
                emit!(self, "mov.u32 {}, %{special}.{axis}", self.home(op.result(), 0));
            }
            (OpView::Meet { vote }, _) => {
                let (own, any) = (self.register(vote), self.home(op.result(), 0));
                emit!(self, "barrier.red.or.pred {any}, 0, {own}");
            }
            (OpView::IsLocal { address }, _) => {
                let is_local = self.home(op.result(), 0);
                match self.spaces.of(address) {
                    Space::Generic => {
                        emit!(self, "isspacep.local {is_local}, {}", self.register(address))
                    }
                    space => {
                        emit!(self, "mov.pred {is_local}, {}", u8::from(space == Space::Local))
                    }
                }
            }
            (OpView::Shuffle { word, lane_bits }, _) => {
                let (word, bits) = (self.register(word), self.operand(lane_bits));
                let (result, last_lane) = (self.home(op.result(), 0), GPU.warp_size - 1);
                emit!(self, "shfl.sync.bfly.b32 {result}, {word}, {bits}, {last_lane}, -1");
            }
            (OpView::Count { vote }, _) => {
                let (own, count) = (self.register(vote), self.home(op.result(), 0));
                emit!(self, "bar.red.popc.u32 {count}, 0, {own}");
            }
            (OpView::Warp { collective, mask, word, lane, width }, _) => {
                self.collective(collective, op.result(), [mask, word, lane, width])
            }
            (_, Gpu::DynamicShared) => {
                emit!(self, "mov.u64 {}, {DYNAMIC_SHARED}", self.home(op.result(), 0))
            }
            (_, Gpu::SystemFence) => emit!(self, "membar.sys"),
            (_, Gpu::Clock) => emit!(self, "mov.u64 {}, %clock64", self.home(op.result(), 0)),
            (_, Gpu::Barrier) => emit!(self, "bar.sync 0"),
            (_, Gpu::WarpBarrier) => emit!(self, "bar.warp.sync -1"),
            (_, Gpu::Exit) => emit!(self, "exit"),
            _ => unreachable!("the verifier has counted the operands of `{gpu}`"),
        }
    }

    fn collective(&mut self, collective: Collective, result: Value, operands: [Value; 4]) {
        let [mask, word, lane, width] = operands;
        let result = self.home(result, 0);
        let mask = self.operand(mask);
        let word = self.register(word);
        if let Some(mode) = collective.shuffle_mode() {
            // The high byte masks the lanes of one segment, and the low one bounds the source.
            let bound = if collective == Collective::ShuffleUp { 0 } else { GPU.warp_size - 1 };
            let control = self.fresh(Type::I32);
            emit!(self, "sub.s32 {control}, {}, {}", GPU.warp_size, self.operand(width));
            emit!(self, "mad.lo.s32 {control}, {control}, 256, {bound}");
            let lane = self.operand(lane);
            return emit!(self, "shfl.sync.{mode}.b32 {result}, {word}, {lane}, {control}, {mask}");
        }
        match collective {
            Collective::Ballot => {
                let holds = self.fresh(Type::I1);
                emit!(self, "setp.ne.s32 {holds}, {word}, 0");
                emit!(self, "vote.sync.ballot.b32 {result}, {holds}, {mask}");
            }
            Collective::Match => emit!(self, "match.any.sync.b32 {result}, {word}, {mask}"),
            Collective::Active => emit!(self, "activemask.b32 {result}"),
            _ => emit!(self, "bar.warp.sync {mask}"),
        }
    }

    fn go_if(&mut self, condition: &str, holds: bool, target: &Target) {
        let guard = |holds| format!("@{}{condition}", if holds { "" } else { "!" });
        if target.arguments.is_empty() {
            return emit!(self, "{} bra {}", guard(holds), label(target.block));
        }
        self.edges += 1;
        let past = format!("$E{}", self.edges);
        emit!(self, "{} bra {past}", guard(!holds));
        self.go(target, None);
        put!(self.text, "{past}:");
    }

    /// The parameters change together, so one that is also an argument is first set aside.
    fn go(&mut self, target: &Target, next: Option<Block>) {
        let parameters = &self.function[target.block].parameters;
        let mut moves = Vec::new();
        for (&argument, &parameter) in
            target.arguments.iter().zip(parameters).filter(|(a, p)| a != p)
        {
            let (ty, count) = pieces(self.ty(parameter));
            for piece in 0..count {
                let mut source = self.piece(argument, piece, self.spaces.of(parameter));
                if parameters.contains(&argument) {
                    let aside = self.fresh(ty);
                    emit!(self, "mov.{} {aside}, {source}", untyped(ty));
                    source = aside;
                }
                moves.push(format!(
                    "mov.{} {}, {source}",
                    untyped(ty),
                    self.home(parameter, piece)
                ));
            }
        }
        moves.into_iter().for_each(|instruction| emit!(self, "{instruction}"));
        if Some(target.block) != next {
            emit!(self, "bra {}", label(target.block));
        }
    }
}
