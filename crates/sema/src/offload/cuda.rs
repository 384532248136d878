//! What makes CUDA Fortran start work on a device: chevrons, `!$cuf kernel do`, and reductions of
//! device arrays. The last two become the compute constructs of OpenACC.

use super::compute::{Clauses, Implicit, Use};
use super::{construct, wrap};
use crate::openmp::clauses::first_expr;
use crate::prelude::*;
use crate::program::offload::{self, Copies, Kind, Levels, Order, Place, Scope, Sizes, Style};
use crate::program::openmp::{Operation, Reduced, Role};
use crate::stmt::ConstructKind;
use ast::{Clause, ClauseArg, ClauseKind, Leaf, Model};
use ferrotran_abi::offload::MapFlags;

const COPY: MapFlags = MapFlags::TO.union(MapFlags::FROM).union(MapFlags::HOLD);

fn clause(directive: &ast::Directive, kind: ClauseKind) -> Option<&Clause> {
    directive.clauses.iter().find(|clause| clause.kind == kind)
}

impl<'a> Analyser<'a> {
    pub(super) fn cuda_directive(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        if self.is_in_compute_construct() || self.is_in_cuda_procedure() {
            return Err(self.unsupported(directive.span, "starting a kernel from device code is"));
        }
        let handle = self.chevron_integer(directive, ClauseKind::Stream, "a stream")?;
        let stream = Stream { handle, is_awaited: false };
        let shared_bytes =
            self.chevron_integer(directive, ClauseKind::Shared, "the shared bytes")?;
        if directive.leaves == [Leaf::KernelDo] {
            return self.kernel_loop(directive, stream);
        }
        let blocks = self.launch_extents(directive, ClauseKind::Grid)?;
        let threads = self.launch_extents(directive, ClauseKind::Block)?;
        let Some(ast::StmtKind::Call { callee, args }) =
            directive.body.first().map(|call| &call.kind)
        else {
            return Err(Reported);
        };
        let span = directive.span;
        let kind = self.launching(|this| this.call_statement(callee, args, span))?;
        let is_kernel = matches!(&kind, StmtKind::Call { call, .. }
            if self.program.procedures[call.interface].runs == Runs::AsKernel);
        if !is_kernel {
            let message = "this is not known to be a kernel, so it cannot be called with chevrons";
            let help = "it needs `attributes(global)`, in a module or in an interface block";
            return Err(self.report(Diagnostic::error(callee.span, message).with_help(help)));
        }
        let launch = Kind::Launch(Box::new(Launch { blocks, threads, shared_bytes }));
        let place = Place { stream: Some(stream), ..Place::default() };
        Ok(construct(launch, place, vec![Stmt { kind, span }]))
    }

    fn chevron_integer(
        &mut self,
        directive: &'a ast::Directive,
        kind: ClauseKind,
        what: &str,
    ) -> Res<Option<Expr>> {
        let value = clause(directive, kind).and_then(|clause| first_expr(&clause.args));
        value.map(|value| self.scalar_integer(value, what)).transpose()
    }

    fn launch_extents(&mut self, directive: &'a ast::Directive, kind: ClauseKind) -> Res<Expr> {
        let value = clause(directive, kind).and_then(|clause| first_expr(&clause.args));
        let what = "a `*` between the chevrons of a call, which is for `grid_global` kernels, is";
        self.integer_or_dim3(value.ok_or_else(|| self.unsupported(directive.span, what))?, kind)
    }

    fn integer_or_dim3(&mut self, value: &'a ast::Expr, kind: ClauseKind) -> Res<Expr> {
        let value = self.expr(value)?;
        let dim3 = self.intrinsic_type("cudadevice", "dim3")?;
        if value.rank > 0 || !matches!(value.ty, Type::Integer(_)) && value.ty != dim3 {
            let given = self.describe_value(&value);
            bail!(
                self,
                value.span,
                "the {} must be an integer or a dim3, not {given}",
                kind.name()
            );
        }
        Ok(value)
    }

    /// The number of blocks or threads, unless a `*` leaves it open.
    fn loop_extent(
        &mut self,
        directive: &'a ast::Directive,
        kind: ClauseKind,
    ) -> Res<Option<Expr>> {
        let extents = clause(directive, kind).map_or(&[][..], |clause| &clause.args);
        let mut factors = Vec::new();
        for extent in extents {
            let ClauseArg::Expr(extent) = extent else { return Ok(None) };
            let extent = self.integer_or_dim3(extent, kind)?;
            if let Type::Integer(_) = extent.ty {
                factors.push(extent);
                continue;
            }
            factors.extend((0..3).map(|index| Expr {
                kind: ExprKind::Component { base: Box::new(extent.clone()), index },
                ty: Type::Integer(4),
                ..extent.clone()
            }));
        }
        let mut product: Option<Expr> = None;
        for factor in factors {
            let factor = self.convert(factor, Type::Integer(8))?;
            product = Some(match product {
                None => factor,
                Some(product) => {
                    let kind = ExprKind::Binary(BinaryOp::Multiply, product.into(), factor.into());
                    self.build(Type::Integer(8), 0, directive.span, kind)?
                }
            });
        }
        Ok(product)
    }

    fn kernel_loop(&mut self, directive: &'a ast::Directive, mut stream: Stream) -> Res<StmtKind> {
        let span = directive.span;
        let outer = self.program.variables.len();
        let blocks = self.loop_extent(directive, ClauseKind::Grid)?;
        let threads = self.loop_extent(directive, ClauseKind::Block)?;
        let depth =
            clause(directive, ClauseKind::Collapse).map_or(Ok(1), |n| self.nest_depth(n))?;
        let clauses: Vec<&Clause> = directive.clauses.iter().collect();
        let mut copies = self.copies(&clauses, directive)?;
        let is_one = |extent: &Option<Expr>| extent.as_ref().and_then(Expr::as_integer) == Some(1);
        let (style, order) = match is_one(&blocks) && is_one(&threads) {
            true => (Style::Serial, Order::Sequential),
            false => (Style::Parallel, Order::Independent),
        };
        let body = self.in_compute(Model::OpenAcc, Leaf::Parallel, |this| {
            let governed = |this: &mut Self| this.governed(directive, ConstructKind::Structured);
            this.with_pushed(|this| &mut this.offload.loops, [3], governed)
        })?;
        self.add_implied_copies(&body, outer, &mut copies);
        let is_hosts = |reduced: &Reduced| !self.program.is_on_device(&reduced.item);
        stream.is_awaited = copies.reductions.iter().any(is_hosts);
        let levels = Levels { gang: true, vector: true, ..Levels::default() };
        let shared = offload::Loop { depth, order, levels, copies };
        let body = self.shared_loop(shared, (body, outer), span)?;
        let defined = self.program.defined_in(&body);
        let sizes = match style {
            Style::Serial => Sizes::default(),
            _ => {
                Sizes { gangs: Vec::from_iter(blocks), vector_length: threads, ..Sizes::default() }
            }
        };
        let place = Place { stream: Some(stream), ..Place::default() };
        let clauses = Clauses { place, style, sizes, ..Clauses::default() };
        let body = wrap(Kind::Scope(Scope { is_of_gangs: true, ..Scope::default() }), body, span);
        self.compute(clauses, (body, outer), span, |this, usage| {
            this.kernel_loop_rule(usage, defined.contains(&usage.variable))
        })
    }

    /// For a variable that has none of CUDA's attributes.
    fn kernel_loop_rule(&self, usage: Use, is_changed: bool) -> Res<Implicit> {
        let id = usage.variable;
        let Variable { name, object, .. } = &self.program.variables[id];
        if usage.is_reduced || self.is_visible(id) {
            Ok(Implicit::Map(COPY))
        } else if usage.is_atomic {
            bail!(
                self,
                usage.span,
                "`{name}` is the host's, so a kernel cannot update it atomically"
            )
        } else if self.is_plain_scalar(id) {
            Ok(Implicit::Firstprivate)
        } else if self.is_managed_by_option(object) {
            Ok(Implicit::Map(COPY))
        } else if object.shape.rank() == 0 {
            // Its device components may change, but not the structure itself.
            let is_own = is_changed && !self.has_device_components(object.ty);
            Ok(if is_own {
                Implicit::Firstprivate
            } else {
                Implicit::Map(MapFlags::TO | MapFlags::HOLD)
            })
        } else {
            Err(self.host_data_in_kernel(name, usage.span))
        }
    }

    /// Finds the reductions that no clause names, and the scalars that each iteration sets first.
    fn add_implied_copies(&self, body: &[Stmt], outer: usize, copies: &mut Copies) {
        let named: Vec<VariableId> = copies.reductions.iter().map(|it| it.variable).collect();
        let shared = self.shared_variables(body, outer).into_iter();
        for id in shared.filter(|&id| self.is_plain_scalar(id) && !named.contains(&id)) {
            let is_hosts = !self.program.variables[id].object.memory.suits_kernels();
            if let Some((item, reduction)) = self.implied_reduction(body, id) {
                let operation = Operation::Intrinsic(reduction);
                copies.reductions.push(Reduced {
                    variable: id,
                    item,
                    operation,
                    role: Role::Threads,
                });
            } else if is_hosts && is_assigned_first(body, id) {
                copies.private.push(id);
            }
        }
    }

    /// The statements use the variable only to combine it with other values, by one operation.
    fn implied_reduction(&self, body: &[Stmt], id: VariableId) -> Option<(Expr, Reduction)> {
        let mut mentions = 0;
        let mut updates = Vec::new();
        Stmt::walk_all(body, &mut |node| match node {
            Node::Variable(other) if other == id => mentions += 1,
            Node::Stmt(Stmt { kind: StmtKind::Assign { target, value }, .. })
                if target.root_variable() == Some(id) =>
            {
                updates.push((target, combination(value, id)));
            }
            _ => {}
        });
        let &(item, first) = updates.first()?;
        let is_one_operation = updates.iter().all(|&(_, other)| other == first);
        (is_one_operation && mentions == 2 * updates.len()).then_some((item.clone(), first?))
    }

    /// Assigns the value of a reduction to a variable, on the device that has its operands.
    pub fn reduce_on_device(
        &mut self,
        result: Expr,
        reduction: Expr,
        handle: Option<Expr>,
    ) -> Res<StmtKind> {
        let span = reduction.span;
        let outer = self.program.variables.len();
        let body = vec![Stmt { kind: StmtKind::Assign { target: result, value: reduction }, span }];
        let body = wrap(Kind::Scope(Scope { is_of_gangs: true, ..Scope::default() }), body, span);
        let place = Place { stream: Some(Stream { handle, is_awaited: true }), ..Place::default() };
        let clauses = Clauses { place, style: Style::Kernels, ..Clauses::default() };
        self.compute(clauses, (body, outer), span, |_, _| Ok(Implicit::Map(COPY)))
    }
}

/// The first mention of the variable is an assignment to it, of a value that does not use it.
fn is_assigned_first(body: &[Stmt], id: VariableId) -> bool {
    let mut verdict = None;
    Stmt::walk_all(body, &mut |node| match node {
        Node::Stmt(Stmt { kind: StmtKind::Assign { target, value }, .. }) if matches!(target.kind, ExprKind::Variable(other) if other == id) =>
        {
            verdict.get_or_insert(!value.mentions(id));
        }
        Node::Variable(other) if other == id => _ = verdict.get_or_insert(false),
        _ => {}
    });
    verdict == Some(true)
}

/// The operation by which a value combines the variable with others.
fn combination(value: &Expr, id: VariableId) -> Option<Reduction> {
    use BinaryOp::{Add, And, Equivalent, Multiply, NotEquivalent, Or, Subtract};
    use Intrinsic::{Iand, Ieor, Ior, Max, Min};
    let (reduction, operands): (Reduction, Vec<&Expr>) = match &value.kind {
        // The sum of a variable and values of another kind is converted there and back.
        ExprKind::Parenthesised(inner) | ExprKind::Convert(inner) => return combination(inner, id),
        ExprKind::Binary(Subtract, left, _) => (Reduction::Operator(Add), vec![left]),
        ExprKind::Binary(
            op @ (Add | Multiply | And | Or | Equivalent | NotEquivalent),
            left,
            right,
        ) => (Reduction::Operator(*op), vec![left, right]),
        ExprKind::Intrinsic(intrinsic @ (Max | Min | Iand | Ior | Ieor), arguments) => {
            (Reduction::Intrinsic(*intrinsic), arguments.iter().flatten().collect())
        }
        _ => return None,
    };
    let leads_to_variable = |mut operand: &Expr| {
        while let ExprKind::Parenthesised(inner) | ExprKind::Convert(inner) = &operand.kind {
            operand = inner;
        }
        matches!(operand.kind, ExprKind::Variable(other) if other == id)
            || combination(operand, id) == Some(reduction)
    };
    operands.into_iter().any(leads_to_variable).then_some(reduction)
}
