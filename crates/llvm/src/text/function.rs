//! Function bodies: blocks, branches and the dispatch of ops.

use super::Unit;
use super::memory::AliasScopes;
use super::metadata::Node;
use super::spelling::{constant, type_name};
use ferrotran_abi::target::gpu::GPU;
use ferrotran_ir::{
    Binary, Block, Collective, Coordinate, Definition, Function, Gpu, Location, Low, OpData,
    OpKind, OpView, Symbol, Target, Type, Value, reverse_postorder,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::fmt::{Display, Formatter};

/// A value of LLVM's. It displays with its type.
#[derive(Clone)]
pub struct Operand {
    pub ty: &'static str,
    pub name: String,
}

impl Operand {
    pub fn new(ty: &'static str, name: impl ToString) -> Operand {
        Operand { ty, name: name.to_string() }
    }
}

impl Display for Operand {
    fn fmt(&self, out: &mut Formatter) -> std::fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

pub struct Writer<'a, 'u> {
    pub unit: &'u mut Unit<'a>,
    pub symbol: &'a Symbol,
    pub function: &'a Function,
    /// What must run before the entry block's own instructions.
    pub prologue: String,
    pub scopes: AliasScopes,
    pub accumulations: FxHashSet<Value>,
    /// Where the function builds a result that goes back in several vector registers.
    pub returned_reals: Option<Operand>,
    running_sums: FxHashSet<Value>,
    /// The instructions of the current block.
    text: String,
    names: FxHashMap<Value, String>,
    next_name: usize,
    /// For each block parameter, the `[value, label]` pairs of its phi.
    incoming: FxHashMap<Value, Vec<String>>,
    /// What follows each instruction of the current op: its place in the source.
    suffix: String,
    place: Option<Node>,
}

pub fn define<'a>(unit: &mut Unit<'a>, symbol: &'a Symbol, function: &'a Function) {
    let accumulations = super::arithmetic::accumulations(function);
    let mut writer = Writer {
        unit,
        symbol,
        function,
        prologue: String::new(),
        scopes: AliasScopes::default(),
        running_sums: super::arithmetic::running_sums(function, &accumulations),
        accumulations,
        returned_reals: None,
        text: String::new(),
        names: FxHashMap::default(),
        next_name: 0,
        incoming: FxHashMap::default(),
        suffix: String::new(),
        place: None,
    };
    let head = writer.receive_parameters();
    writer.declare_alias_scopes();
    let blocks = reverse_postorder(function, function.body);
    let bodies: Vec<String> = blocks.iter().map(|&block| writer.block(block)).collect();

    let subprogram = writer.unit.debug.as_ref().and_then(|debug| debug.subprogram(symbol));
    let group = writer.unit.attribute_group(function);
    let (text, debug) = (&mut writer.unit.text, subprogram.map(|node| format!(" !dbg !{node}")));
    let stays_apart = function.attributes.uses_float_state || function.attributes.out_of_line;
    let care = match stays_apart {
        _ if function.attributes.unoptimised => " noinline optnone",
        true => " noinline",
        false => "",
    };
    put!(text, "\ndefine {head} #{group}{care}{} {{", debug.unwrap_or_default());
    for (&block, body) in blocks.iter().zip(bodies) {
        put!(text, "{}:", label(block));
        if block == blocks[0] {
            *text += &writer.prologue;
        } else {
            for parameter in &function[block].parameters {
                let (name, ty) = (&writer.names[parameter], type_name(function[*parameter].ty));
                put!(text, "  {name} = phi {ty} {}", writer.incoming[parameter].join(", "));
            }
        }
        *text += &body;
    }
    put!(text, "}}");
}

fn label(block: Block) -> String {
    format!("b{}", block.as_u32())
}

impl Writer<'_, '_> {
    pub fn fresh_name(&mut self) -> String {
        self.next_name += 1;
        format!("%v{}", self.next_name)
    }

    pub fn bind(&mut self, value: Value, operand: Operand) {
        self.names.insert(value, operand.name);
    }

    /// Writes an instruction without a result.
    pub fn perform(&mut self, instruction: impl Display) {
        put!(self.text, "  {instruction}{}", self.suffix);
    }

    /// Writes an instruction whose result has type `ty`.
    pub fn compute(&mut self, ty: &'static str, instruction: impl Display) -> Operand {
        let name = self.fresh_name();
        put!(self.text, "  {name} = {instruction}{}", self.suffix);
        Operand { ty, name }
    }

    /// Computes a pointer once, on entry.
    pub fn on_entry(&mut self, instruction: impl Display) -> Operand {
        let name = self.fresh_name();
        put!(self.prologue, "  {name} = {instruction}");
        Operand { ty: "ptr", name }
    }

    /// Calls one of LLVM's intrinsics; `flags` are fast-math flags.
    pub fn intrinsic(
        &mut self,
        flags: &str,
        result: &'static str,
        name: &str,
        arguments: &[Operand],
    ) -> Option<Operand> {
        let call = self.intrinsic_call(flags, result, name, arguments);
        if result == "void" {
            self.perform(call);
            return None;
        }
        Some(self.compute(result, call))
    }

    /// Declares an intrinsic, and gives the instruction that calls it.
    pub fn intrinsic_call(
        &mut self,
        flags: &str,
        result: &str,
        name: &str,
        arguments: &[Operand],
    ) -> String {
        let types: Vec<&str> = arguments.iter().map(|argument| argument.ty).collect();
        let arguments: Vec<String> = arguments.iter().map(Operand::to_string).collect();
        self.unit
            .declarations
            .insert(format!("declare {result} @llvm.{name}({})", types.join(", ")));
        format!("call {flags}{result} @llvm.{name}({})", arguments.join(", "))
    }

    pub fn operand(&mut self, value: Value) -> Operand {
        let ty = self.function[value].ty;
        let name = match (self.names.get(&value), &self.function[value].definition) {
            (Some(name), _) => name.clone(),
            (None, &Definition::Constant(bits)) => constant(ty, bits),
            (None, Definition::Symbol(symbol)) => {
                let mut address = Operand::new("ptr", self.unit.mention(symbol));
                if self.unit.module.globals.get(symbol).is_some_and(|global| global.thread_local) {
                    let call = self.intrinsic_call("", "ptr", "threadlocal.address.p0", &[address]);
                    address = self.on_entry(call);
                }
                self.names.entry(value).or_insert(address.name).clone()
            }
            _ => unreachable!("a value is used before it is defined"),
        };
        Operand { ty: type_name(ty), name }
    }

    fn block(&mut self, block: Block) -> String {
        let function = self.function;
        for &parameter in &function[block].parameters {
            if !self.names.contains_key(&parameter) {
                let name = self.fresh_name();
                self.names.insert(parameter, name);
            }
        }
        for &op in &function[block].ops {
            let op = &function[op];
            self.locate(
                op.location,
                op.kind.is_terminator() && block == function.entry(function.body),
            );
            let mut operands: Vec<Operand> =
                op.operands().map(|value| self.operand(value)).collect();
            self.pin_operands(op, &mut operands);
            let operands: SmallVec<[&Operand; 4]> = operands.iter().collect();
            let view = OpView::new(&op.kind, &operands);
            let result = match &op.kind {
                kind if kind.is_terminator() => {
                    self.terminator(block, op, view);
                    None
                }
                OpKind::Gpu(gpu) => self.gpu(gpu, view),
                _ => self.low(op, view).map(|result| self.pin_result(op, result)),
            };
            if let Some(result) = result {
                self.bind(op.result(), result);
            }
        }
        std::mem::take(&mut self.text)
    }

    fn locate(&mut self, location: Location, ends_prologue: bool) {
        location.mark_in_hand();
        if let Unit { debug: Some(debug), metadata, .. } = self.unit
            && let Some(node) = debug.location(metadata, self.symbol, location, ends_prologue)
        {
            self.suffix = format!(", !dbg !{node}");
            self.place = Some(node);
        }
    }

    /// Writes an op, and gives its first result.
    fn low(&mut self, op: &OpData, view: Written) -> Option<Operand> {
        let function = self.function;
        let mut types = op.operands().map(|value| function[value].ty);
        let from_type = types.clone().next().unwrap_or(Type::Ptr);
        let to = op.results.first().map_or(Type::Ptr, |&value| function[value].ty);
        let ty = type_name(to);
        Some(match view {
            OpView::Binary { operation: operation @ (Binary::Min | Binary::Max), left, right } => {
                return self.extreme(operation == Binary::Max, op, left, right);
            }
            OpView::Binary { operation: operation @ (Binary::Add | Binary::Sub), left, right }
                if self.running_sums.contains(&op.result()) =>
            {
                return self.running_sum(operation, to, left, right);
            }
            OpView::Binary { operation, left, right } => {
                return self.binary(operation, to, left, right);
            }
            OpView::Unary { operation, operand } => return self.unary(operation, to, operand),
            OpView::Compare { predicate, left, right } => {
                self.compare(predicate, from_type, left, right)
            }
            OpView::Math { function, arguments } => {
                return self.math(function, to, &Vec::from_iter(&mut types), &owned(arguments));
            }
            OpView::Convert { from } => self.convert(from, from_type, to),
            OpView::ZeroExtend { from } => self.cast("zext", from, ty),
            OpView::Bitcast { from } => self.bitcast(from, from_type, to),
            OpView::Select { condition, if_true, if_false } => {
                self.compute(ty, format_args!("select {condition}, {if_true}, {if_false}"))
            }
            OpView::MakeComplex { real, imaginary } => self.complex(to, [real, imaginary]),
            OpView::RealPart { complex } => self.field(complex, 0, ty),
            OpView::ImaginaryPart { complex } => self.field(complex, 1, ty),
            OpView::Call { callee, arguments, kind } => {
                return self.call(kind, op, callee, &owned(arguments));
            }
            _ => return self.memory(op, view),
        })
    }

    fn gpu(&mut self, gpu: &Gpu, view: Written) -> Option<Operand> {
        match (view, gpu) {
            (OpView::Coordinate { coordinate, axis }, _) => {
                let register = match coordinate {
                    Coordinate::Thread => "tid",
                    Coordinate::Block => "ctaid",
                    Coordinate::Threads => "ntid",
                    Coordinate::Blocks => "nctaid",
                };
                let axis = match axis.name.as_str() {
                    "0" => 'x',
                    "1" => 'y',
                    _ => 'z',
                };
                self.intrinsic("", "i32", &format!("nvvm.read.ptx.sreg.{register}.{axis}"), &[])
            }
            (_, Gpu::Barrier) => self.intrinsic("", "void", "nvvm.barrier0", &[]),
            (OpView::Meet { vote }, _) => {
                let assembly = r#""barrier.red.or.pred $0, 0, $1;", "=b,b,~{memory}""#;
                let call = format!("call i1 asm sideeffect {assembly}({vote}) convergent");
                Some(self.compute("i1", call))
            }
            (OpView::IsLocal { address }, _) => {
                self.intrinsic("", "i1", "nvvm.isspacep.local", &owned(&[address]))
            }
            (_, Gpu::WarpBarrier) => {
                self.intrinsic("", "void", "nvvm.bar.warp.sync", &[Operand::new("i32", -1)])
            }
            (OpView::Shuffle { word, lane_bits }, _) => {
                let (all_lanes, last_lane) =
                    (Operand::new("i32", -1), Operand::new("i32", GPU.warp_size - 1));
                let arguments = [all_lanes, word.clone(), lane_bits.clone(), last_lane];
                self.intrinsic("", "i32", "nvvm.shfl.sync.bfly.i32", &arguments)
            }
            (OpView::Count { vote }, _) => {
                let assembly = r#""bar.red.popc.u32 $0, 0, $1;", "=r,b,~{memory}""#;
                let call = format!("call i32 asm sideeffect {assembly}({vote}) convergent");
                Some(self.compute("i32", call))
            }
            (OpView::Warp { collective, mask, word, lane, width }, _) => {
                let assembly = collective_assembly(collective);
                let operands = format!("{mask}, {word}, {lane}, {width}");
                let constraints = "=r,r,r,r,r,~{memory}";
                let call = format!(
                    r#"call i32 asm sideeffect "{assembly}", "{constraints}"({operands}) convergent"#
                );
                Some(self.compute("i32", call))
            }
            (_, Gpu::DynamicShared) => {
                let storage = "@dynamic_shared = external addrspace(3) global [0 x i8], align 16";
                self.unit.declarations.insert(storage.into());
                let cast = "addrspacecast ptr addrspace(3) @dynamic_shared to ptr";
                Some(self.compute("ptr", cast))
            }
            (_, Gpu::SystemFence) => self.intrinsic("", "void", "nvvm.membar.sys", &[]),
            (_, Gpu::Clock) => self.intrinsic("", "i64", "nvvm.read.ptx.sreg.clock64", &[]),
            (_, Gpu::Exit) => self.intrinsic("", "void", "nvvm.exit", &[]),
            _ => unreachable!("the verifier has counted the operands of `{gpu}`"),
        }
    }

    fn terminator(&mut self, block: Block, op: &OpData, view: Written) {
        // A phi has one value for each predecessor, so an edge of several gets a block of its own.
        let mut edges = String::new();
        let mut labels = Vec::new();
        for (position, target) in op.targets.iter().enumerate() {
            let (mut from, mut to) = (label(block), label(target.block));
            if op.targets.len() > 1 && !target.arguments.is_empty() {
                from = format!("{from}.{position}");
                put!(edges, "{from}:\n  br label %{to}");
                to.clone_from(&from);
            }
            self.pass_arguments(target, &from);
            labels.push(format!("label %{to}"));
        }
        match (view, &op.kind) {
            (_, OpKind::Low(Low::Jump)) => self.perform(format_args!("br {}", labels[0])),
            (_, &OpKind::Low(Low::Repeat(hints))) => {
                let group = hints.disjoint.then(|| self.access_group());
                let hints = self.unit.metadata.loop_hints(hints, group, self.place);
                self.perform(format_args!("br {}, !llvm.loop !{hints}", labels[0]));
            }
            (OpView::Branch { condition }, _) => {
                self.perform(format_args!("br {condition}, {}, {}", labels[0], labels[1]))
            }
            (OpView::Switch { selector, cases: values }, _)
                if let OpView::Switch { selector: value, .. } = op.view() =>
            {
                let ty = self.function[value].ty;
                let case =
                    |(&value, label)| format!(" {} {}, {label}", selector.ty, constant(ty, value));
                let cases: String = values.iter().zip(&labels).map(case).collect();
                self.perform(format_args!(
                    "switch {selector}, {} [{cases} ]",
                    labels[values.len()]
                ));
            }
            (OpView::Return { values }, _) => self.give_back(values.first().copied()),
            _ => self.perform("unreachable"),
        }
        self.text += &edges;
    }

    fn pass_arguments(&mut self, target: &Target, from: &str) {
        let parameters = &self.function[target.block].parameters;
        for (&parameter, &argument) in parameters.iter().zip(&target.arguments) {
            let pair = format!("[{}, %{from}]", self.operand(argument).name);
            self.incoming.entry(parameter).or_default().push(pair);
        }
    }
}

/// An op whose operands are as LLVM's text has them.
pub type Written<'a> = OpView<'a, &'a Operand>;

pub fn owned(operands: &[&Operand]) -> Vec<Operand> {
    operands.iter().map(|&operand| operand.clone()).collect()
}

/// PTX that takes the result, the mask, the word, the lane and the width as `$0` to `$4`.
fn collective_assembly(collective: Collective) -> String {
    if let Some(mode) = collective.shuffle_mode() {
        let lanes = GPU.warp_size;
        let bound = if collective == Collective::ShuffleUp { 0 } else { lanes - 1 };
        return format!(
            "{{ .reg .b32 c; sub.s32 c, {lanes}, $4; mad.lo.s32 c, c, 256, {bound}; \
             shfl.sync.{mode}.b32 $0, $2, $3, c, $1; }}"
        );
    }
    match collective {
        Collective::Ballot => {
            "{ .reg .pred p; setp.ne.s32 p, $2, 0; vote.sync.ballot.b32 $0, p, $1; }"
        }
        Collective::Match => "match.any.sync.b32 $0, $2, $1;",
        Collective::Active => "activemask.b32 $0;",
        _ => "bar.warp.sync $1;",
    }
    .into()
}
