//! The names that device code has without a USE statement.
//!
//! Those that take data of several types, or that the IR has an op for, are in the table here. The
//! others are written in Fortran, in the module `cudadevice`.

use crate::expr::{Actual, Callee, associate};
use crate::prelude::*;
use Intrinsic::*;
use ferrotran_abi::launch::WARP;

const INTEGER: Type = Type::Integer(4);
const MODULE: &str = "cudadevice";

/// The arguments that a name takes.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// A subroutine with none.
    Subroutine,
    /// `syncthreads([group])`, or `syncwarp([mask])`.
    Barrier,
    /// A function with none.
    Query(Type),
    /// `(condition)`, for a block.
    Count,
    /// `(condition)` for the whole warp, and `(mask, condition)`.
    Vote {
        has_mask: bool,
    },
    /// `(value, lane [, width])`, and the same after a mask.
    Exchange {
        has_mask: bool,
    },
    /// `(mask, value)`.
    Compare,
    /// `(variable, value)`.
    Update {
        takes_reals: bool,
    },
    /// `(variable, expected, new)`.
    Swap,
    /// `(variable)`, and `(variable, value)`: accesses with advice for a GPU's caches.
    Load,
    Store,
    Address,
}

#[rustfmt::skip]
const TABLE: &[(&str, Intrinsic, Form)] = &[
    ("syncthreads", SyncThreads, Form::Barrier),
    ("syncwarp", SyncWarp, Form::Barrier),
    ("threadfence", ThreadFence, Form::Subroutine),
    ("threadfence_block", ThreadFence, Form::Subroutine),
    ("threadfence_system", SystemFence, Form::Subroutine),
    ("syncthreads_count", SyncCount, Form::Count),
    ("syncthreads_and", SyncAll, Form::Count),
    ("syncthreads_or", SyncAny, Form::Count),
    ("activemask", ActiveMask, Form::Query(INTEGER)),
    ("clock", Clock, Form::Query(INTEGER)),
    ("clock64", Clock, Form::Query(Type::Integer(8))),
    ("ballot", Ballot, Form::Vote { has_mask: false }),
    ("allthreads", VoteAll, Form::Vote { has_mask: false }),
    ("anythread", VoteAny, Form::Vote { has_mask: false }),
    ("ballot_sync", Ballot, Form::Vote { has_mask: true }),
    ("all_sync", VoteAll, Form::Vote { has_mask: true }),
    ("any_sync", VoteAny, Form::Vote { has_mask: true }),
    ("match_any_sync", MatchAny, Form::Compare),
    ("__shfl", Shuffle, Form::Exchange { has_mask: false }),
    ("__shfl_up", ShuffleUp, Form::Exchange { has_mask: false }),
    ("__shfl_down", ShuffleDown, Form::Exchange { has_mask: false }),
    ("__shfl_xor", ShuffleXor, Form::Exchange { has_mask: false }),
    ("__shfl_sync", Shuffle, Form::Exchange { has_mask: true }),
    ("__shfl_up_sync", ShuffleUp, Form::Exchange { has_mask: true }),
    ("__shfl_down_sync", ShuffleDown, Form::Exchange { has_mask: true }),
    ("__shfl_xor_sync", ShuffleXor, Form::Exchange { has_mask: true }),
    ("atomicadd", AtomicAdd, Form::Update { takes_reals: true }),
    ("atomicsub", AtomicSubtract, Form::Update { takes_reals: true }),
    ("atomicmax", AtomicMax, Form::Update { takes_reals: true }),
    ("atomicmin", AtomicMin, Form::Update { takes_reals: true }),
    ("atomicexch", AtomicExchange, Form::Update { takes_reals: true }),
    ("atomicand", AtomicAnd, Form::Update { takes_reals: false }),
    ("atomicor", AtomicOr, Form::Update { takes_reals: false }),
    ("atomicxor", AtomicXor, Form::Update { takes_reals: false }),
    ("atomicinc", AtomicIncrement, Form::Update { takes_reals: false }),
    ("atomicdec", AtomicDecrement, Form::Update { takes_reals: false }),
    ("atomiccas", AtomicCompareExchange, Form::Swap),
    ("__ldcg", LoadAfresh, Form::Load),
    ("__ldcv", LoadAfresh, Form::Load),
    ("__ldca", Fetch, Form::Load),
    ("__ldcs", Fetch, Form::Load),
    ("__ldlu", Fetch, Form::Load),
    ("__ldg", Fetch, Form::Load),
    ("__stwb", Send, Form::Store),
    ("__stcg", Send, Form::Store),
    ("__stcs", Send, Form::Store),
    ("__stwt", Send, Form::Store),
    ("c_devloc", Loc, Form::Address),
];

const ROUNDED: &str = "fadd fsub fmul fdiv frcp fsqrt fmaf dadd dsub dmul ddiv drcp dsqrt fma \
    float2int float2ll double2int double2ll int2float ll2float ll2double double2float";

const COORDINATES: [(&str, Intrinsic); 4] = [
    ("threadidx", ThreadIndex),
    ("blockidx", BlockIndex),
    ("blockdim", BlockSize),
    ("griddim", GridSize),
];

fn row(name: &str) -> Option<(Intrinsic, Form)> {
    TABLE.iter().find(|row| row.0 == name).map(|&(_, intrinsic, form)| (intrinsic, form))
}

pub(crate) fn is_intrinsic(name: &str) -> bool {
    row(name).is_some() || rounded(name).is_some()
}

/// For a name such as `__fadd_rz`: the module's function, which takes the way of rounding first, and
/// the number of that way.
fn rounded(name: &str) -> Option<(&str, usize)> {
    let (stem, suffix) = name.strip_prefix("__")?.rsplit_once('_')?;
    let way = ["rn", "rz", "ru", "rd"].iter().position(|&way| way == suffix)?;
    ROUNDED.split(' ').any(|known| known == stem).then_some((stem, way))
}

/// The component of this name, if the value is `threadIdx` or one of its kin.
pub(crate) fn coordinate_in<'e>(value: &'e Expr, name: &str) -> Option<&'e Expr> {
    let ExprKind::Structure(components) = &value.kind else { return None };
    let axis = ["x", "y", "z"].iter().position(|&axis| axis == name)?;
    components.get(axis)?.as_ref()
}

fn reference(intrinsic: Intrinsic, arguments: Vec<Expr>, ty: Type, span: Span) -> Expr {
    let kind = ExprKind::Intrinsic(intrinsic, arguments.into_iter().map(Some).collect());
    Expr { kind, ty, rank: 0, span }
}

fn number(value: i128, span: Span) -> Expr {
    Expr::scalar(Scalar::Integer(value), INTEGER, span)
}

impl Form {
    /// Each name, and whether it is optional.
    fn dummies(self) -> Vec<(&'static str, bool)> {
        let (has_mask, required, optional): (bool, &[&str], &[&str]) = match self {
            Form::Subroutine | Form::Query(_) => (false, &[], &[]),
            Form::Barrier => (false, &[], &["group"]),
            Form::Count => (false, &["value"], &[]),
            Form::Vote { has_mask } => (has_mask, &["predicate"], &[]),
            Form::Exchange { has_mask } => (has_mask, &["var", "lane"], &["width"]),
            Form::Compare => (true, &["value"], &[]),
            Form::Update { .. } | Form::Store => (false, &["mem", "value"], &[]),
            Form::Swap => (false, &["mem", "compare", "val"], &[]),
            Form::Load => (false, &["mem"], &[]),
            Form::Address => (false, &["x"], &[]),
        };
        let mask: &[&str] = if has_mask { &["mask"] } else { &[] };
        let required = mask.iter().chain(required).map(|&name| (name, false));
        required.chain(optional.iter().map(|&name| (name, true))).collect()
    }

    /// It has to do with the other threads of a block, which only a CUDA kernel has.
    fn needs_block(self) -> bool {
        matches!(
            self,
            Form::Barrier | Form::Count | Form::Vote { .. } | Form::Exchange { .. } | Form::Compare
        ) || self == Form::Query(INTEGER)
    }
}

impl<'a> Analyser<'a> {
    /// The meaning of a name that no scope has.
    pub fn predefined_for_cuda(&mut self, name: &str, span: Span) -> Res<Option<Meaning>> {
        let is_own = self.in_intrinsic_module();
        let is_in_kernel_loop = self.options.cuda && self.is_in_compute_construct();
        if !self.is_in_cuda_procedure() && !is_in_kernel_loop {
            let is_predefined = name == "dim3" && self.options.cuda && !is_own;
            return if is_predefined { self.intrinsic_entity(MODULE, name) } else { Ok(None) };
        }
        if let Some(&(_, intrinsic)) = COORDINATES.iter().find(|row| row.0 == name) {
            self.check_has_block(name, span)?;
            return self.coordinates(intrinsic, span).map(|value| Some(Meaning::Constant(value)));
        }
        Ok(match name {
            "warpsize" => Some(Meaning::Constant(number(WARP.into(), span))),
            _ if is_intrinsic(name) => Some(Meaning::Intrinsic(name.into())),
            _ if is_own => None,
            _ => self.intrinsic_entity(MODULE, name)?,
        })
    }

    fn check_has_block(&self, name: &str, span: Span) -> Res<()> {
        if !self.is_in_cuda_procedure() {
            bail!(
                self,
                span,
                "only an `attributes(global)` or `(device)` procedure can use `{name}`"
            );
        }
        Ok(())
    }

    fn coordinates(&mut self, intrinsic: Intrinsic, span: Span) -> Res<Expr> {
        let ty = self.intrinsic_type(MODULE, "dim3")?;
        self.complete_type(ty);
        let along = |axis: i128| {
            let from_zero = reference(intrinsic, vec![number(axis, span)], INTEGER, span);
            if let BlockSize | GridSize = intrinsic {
                return Some(from_zero);
            }
            let kind = ExprKind::Binary(BinaryOp::Add, from_zero.into(), number(1, span).into());
            Some(Expr { kind, ty: INTEGER, rank: 0, span })
        };
        Ok(Expr { kind: ExprKind::Structure((0..3).map(along).collect()), ty, rank: 0, span })
    }

    /// The row of a name, and its arguments in order, without those that are absent.
    fn cuda_arguments(
        &mut self,
        name: &str,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<(Intrinsic, Form, Vec<Expr>)> {
        let Some((intrinsic, form)) = row(name) else {
            bail!(self, span, "the intrinsic `{name}` is not a subroutine")
        };
        if form.needs_block() {
            self.check_has_block(name, span)?;
        }
        let positions =
            associate(name, &form.dummies(), &actuals, span).map_err(|error| self.report(error))?;
        let arguments = self.each(positions.into_iter().flatten(), |this, position| {
            let value = this.give_type(actuals[position].clone(), INTEGER)?;
            this.check_value(&value)
                .or_else(|error| if form == Form::Address { Ok(()) } else { Err(error) })?;
            if value.rank > 0 && !matches!(form, Form::Address | Form::Load | Form::Store) {
                bail!(this, value.span, "the arguments of `{name}` must be scalars");
            }
            Ok(value)
        })?;
        Ok((intrinsic, form, arguments))
    }

    pub fn cuda_subroutine(
        &mut self,
        name: &str,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<StmtKind> {
        let (intrinsic, form, arguments) = self.cuda_arguments(name, actuals, span)?;
        let (intrinsic, mask) = match (form, intrinsic, &arguments[..]) {
            (Form::Store, _, [target, value]) => {
                self.check_definable(target)?;
                self.conform([target, value])?;
                let value = self.convert_assigned(value.clone(), target.ty)?;
                return Ok(StmtKind::Assign { target: target.clone(), value });
            }
            (Form::Subroutine, ..) | (_, SyncThreads, []) => (intrinsic, None),
            (_, SyncWarp, []) => (SyncWarp, Some(number(-1, span))),
            (_, SyncWarp, [mask]) => (SyncWarp, Some(self.lane_number(mask.clone())?)),
            (_, SyncThreads, [group]) => self.barrier_of(group)?,
            _ => bail!(self, span, "the intrinsic `{name}` is not a subroutine"),
        };
        Ok(StmtKind::Intrinsic(intrinsic, mask.into_iter().map(Some).collect()))
    }

    fn barrier_of(&mut self, group: &Expr) -> Res<(Intrinsic, Option<Expr>)> {
        if group.ty == self.intrinsic_type("cooperative_groups", "thread_group")? {
            return Ok((SyncThreads, None));
        } else if group.ty != self.intrinsic_type("cooperative_groups", "coalesced_group")? {
            bail!(self, group.span, "this must be a `thread_group` or a `coalesced_group`");
        }
        let mask = ExprKind::Component { base: Box::new(group.clone()), index: 0 };
        Ok((SyncWarp, Some(Expr { kind: mask, ty: INTEGER, rank: 0, span: group.span })))
    }

    /// A mask, a lane or a width.
    fn lane_number(&self, value: Expr) -> Res<Expr> {
        self.check_scalar_integer(&value, "this")?;
        self.convert(value, INTEGER)
    }

    pub fn cuda_function(
        &mut self,
        name: &str,
        mut actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<Expr> {
        if let Some((stem, way)) = rounded(name) {
            let function = self.intrinsic_entity("ferrotran_rounding", &format!("__{stem}"))?;
            let Some(Meaning::Procedure(interface)) = function else {
                unreachable!("the module has a function for `{name}`")
            };
            self.complete_procedure(interface)?;
            actuals.insert(0, number(way as i128, span).into());
            return self.function_reference(Callee { interface, through: None }, actuals, span);
        }
        let (intrinsic, form, mut arguments) = self.cuda_arguments(name, actuals, span)?;
        if let Form::Vote { has_mask: false } | Form::Exchange { has_mask: false } = form {
            arguments.insert(0, number(-1, span));
        }
        if let Form::Vote { .. } | Form::Exchange { .. } | Form::Compare = form {
            arguments[0] = self.lane_number(arguments[0].clone())?;
        }
        let ty = match form {
            Form::Query(ty) => ty,
            Form::Count | Form::Vote { .. } => {
                let condition = &arguments[arguments.len() - 1];
                if !matches!(condition.ty, Type::Integer(_) | Type::Logical(_)) {
                    bail!(self, condition.span, "this must be an integer or a logical");
                }
                let is_logical = matches!(intrinsic, VoteAll | VoteAny)
                    && form == Form::Vote { has_mask: false };
                if is_logical { Type::Logical(4) } else { INTEGER }
            }
            Form::Compare => self.check_word(name, &arguments[1], true).map(|_| INTEGER)?,
            Form::Exchange { .. } => {
                arguments.resize(4, number(WARP.into(), span));
                for position in [2, 3] {
                    arguments[position] = self.lane_number(arguments[position].clone())?;
                }
                if intrinsic == Shuffle {
                    let lane = arguments[2].clone().into();
                    let from_zero =
                        ExprKind::Binary(BinaryOp::Subtract, lane, number(1, span).into());
                    arguments[2] = self.build(INTEGER, 0, span, from_zero)?;
                }
                self.check_word(name, &arguments[1], true)?
            }
            Form::Update { .. } | Form::Swap => {
                let takes_reals = form != Form::Update { takes_reals: false };
                let ty = self.check_word(name, &arguments[0], takes_reals)?;
                self.check_definable(&arguments[0])?;
                for operand in &mut arguments[1..] {
                    *operand = self.convert_assigned(operand.clone(), ty)?;
                }
                ty
            }
            Form::Load => {
                let data = arguments.remove(0);
                let is_word = data.rank == 0
                    && data.root_variable().is_some()
                    && data.ty.category().is_some()
                    && !matches!(data.ty, Type::Character(_) | Type::Complex(_));
                if intrinsic == LoadAfresh && is_word {
                    return Ok(reference(intrinsic, vec![data.clone()], data.ty, span));
                }
                let Expr { ty, rank, .. } = data;
                return Ok(Expr { kind: ExprKind::Parenthesised(data.into()), ty, rank, span });
            }
            Form::Address => return self.device_address(arguments, span),
            Form::Subroutine | Form::Barrier | Form::Store => {
                bail!(self, span, "the intrinsic `{name}` is not a function")
            }
        };
        Ok(reference(intrinsic, arguments, ty, span))
    }

    /// The type of a value that fills one or two of a GPU's registers.
    fn check_word(&self, name: &str, value: &Expr, takes_reals: bool) -> Res<Type> {
        match value.ty {
            Type::Integer(4 | 8) => Ok(value.ty),
            Type::Real(4 | 8) if takes_reals => Ok(value.ty),
            ty => {
                let wanted = if takes_reals { "an integer or a real" } else { "an integer" };
                let given = self.describe(ty);
                bail!(self, value.span, "`{name}` takes {wanted} of kind 4 or 8, not {given}")
            }
        }
    }

    fn device_address(&mut self, arguments: Vec<Expr>, span: Span) -> Res<Expr> {
        if arguments[0].root_variable().is_none() {
            bail!(self, arguments[0].span, "`c_devloc` takes a variable");
        }
        self.note_address_taken(&arguments[0]);
        let ty = self.intrinsic_type(MODULE, "c_devptr")?;
        let c_pointer = self.intrinsic_type("iso_c_binding", "c_ptr")?;
        self.complete_type(ty);
        let holding = |value: Expr, ty: Type| Expr {
            kind: ExprKind::Structure(vec![Some(value)]),
            ty,
            rank: 0,
            span,
        };
        Ok(holding(holding(reference(Loc, arguments, Type::Integer(8), span), c_pointer), ty))
    }

    fn note_address_taken(&mut self, data: &Expr) {
        if let Some(id) = data.root_variable() {
            self.program.variables[id].target = true;
        }
    }
}
