//! The clauses that say what is private, shared or copied.

use super::clauses::{keyword, modifier_argument};
use crate::prelude::*;
use crate::program::openmp::{Allocation, Conditional, Data, Sharing};
use ast::ClauseKind;

impl<'a> Analyser<'a> {
    pub fn is_thread_private(&self, id: VariableId) -> bool {
        self.variable_facts[id].thread_private
            || matches!(self.program.variables[id].storage,
                Storage::InArea { area, .. } if self.program.areas[area].thread_private)
    }

    pub(super) fn data_clauses(&mut self, directive: &'a ast::Directive) -> Res<Data> {
        let mut data = Data::default();
        let mut seen = FxHashMap::default();
        self.each(&directive.clauses, |this, clause| {
            let variables = this.data_clause(directive, clause, &mut data)?;
            this.each(variables, |this, (id, span)| {
                this.check_listed(id, span, clause.kind, seen.insert(id, clause.kind))
            })
        })?;
        let conditional = data.conditional.iter();
        let linear = data.linear.iter();
        let outgoing =
            conditional.map(|conditional| conditional.variable).chain(linear.map(|&(id, _)| id));
        let outgoing = outgoing.chain(data.last.iter().copied());
        data.private.extend(outgoing.filter(|id| !data.first.contains(id)));
        let is_statement = directive.leaves == [ast::Leaf::Allocators];
        for Allocation { item, .. } in data.allocations.iter().filter(|_| !is_statement) {
            let is_copied = |id| seen.contains_key(&id);
            if !item.root_variable().is_some_and(|id| is_copied(id) && !data.shared.contains(&id)) {
                let name = self.quote(item);
                bail!(self, item.span, "{name} is in `allocate`, so a clause must make it private");
            }
        }
        Ok(data)
    }

    /// Gives the variables whose sharing the clause decides.
    fn data_clause(
        &mut self,
        directive: &'a ast::Directive,
        clause: &'a ast::Clause,
        data: &mut Data,
    ) -> Res<Vec<(VariableId, Span)>> {
        use ClauseKind::*;
        match clause.kind {
            Private | Firstprivate | Lastprivate | Shared | Linear | Copyin | Copyprivate => {}
            Reduction | InReduction | TaskReduction => {
                let reduced = self.reduction_clause(directive, clause)?;
                let variables = reduced
                    .iter()
                    .map(|reduction| (reduction.variable, reduction.item.span))
                    .collect();
                data.reductions.extend(reduced);
                return Ok(variables);
            }
            Allocate => {
                data.allocations.extend(self.allocate_clause(clause)?);
                return Ok(Vec::new());
            }
            Default => {
                data.default = Some(match keyword(clause) {
                    "none" => Sharing::None,
                    "shared" => Sharing::Shared,
                    "private" => Sharing::Private,
                    _ => Sharing::Firstprivate,
                });
                return Ok(Vec::new());
            }
            _ => return Ok(Vec::new()),
        }
        let variables = self.listed_variables(&clause.args, clause.kind.name(), clause.span)?;
        let ids = variables.iter().map(|&(id, _)| id);
        match clause.kind {
            Private => data.private.extend(ids),
            Firstprivate => data.first.extend(ids),
            Shared => data.shared.extend(ids),
            Copyin => data.copy_in.extend(ids),
            Copyprivate => data.broadcast.extend(ids),
            Lastprivate if clause.modifiers.is_empty() => data.last.extend(ids),
            Lastprivate => {
                for &(variable, span) in &variables {
                    let Object { ty, shape, .. } = &self.program.variables[variable].object;
                    if shape.rank() > 0
                        || matches!(
                            ty,
                            Type::Derived(_)
                                | Type::Class(_)
                                | Type::Unlimited
                                | Type::Character(_)
                        )
                    {
                        bail!(self, span, "`conditional` takes scalar numbers and logicals");
                    }
                    let assigned = self.hidden_scalar("assigned", Type::Integer(8), span);
                    data.conditional.push(Conditional { variable, assigned });
                }
            }
            _ => {
                let step = self.linear_step(clause, &variables)?;
                data.linear.extend(ids.map(|id| (id, step.clone())));
            }
        }
        Ok(variables)
    }

    fn linear_step(
        &mut self,
        clause: &'a ast::Clause,
        variables: &[(VariableId, Span)],
    ) -> Res<Expr> {
        if clause.modifier("ref").or(clause.modifier("uval")).is_some() {
            bail!(self, clause.span, "`ref` and `uval` belong on `declare simd`");
        }
        for &(id, span) in variables {
            self.check_scalar_integer(&self.variable_expr(id, span), "an item of `linear`")?;
        }
        match modifier_argument(clause, "step") {
            Some(step) => self.scalar_integer(step, "the step of `linear`"),
            None => Ok(Expr::index(1, clause.span)),
        }
    }

    fn check_listed(
        &self,
        id: VariableId,
        span: Span,
        kind: ClauseKind,
        earlier: Option<ClauseKind>,
    ) -> Res<()> {
        use ClauseKind::*;
        let Variable { name, object, storage, .. } = &self.program.variables[id];
        let clause = kind.name();
        let is_pair = |other| {
            matches!((other, kind), (Firstprivate, Lastprivate) | (Lastprivate, Firstprivate))
        };
        if let Some(other) = earlier.filter(|&other| !is_pair(other)) {
            bail!(self, span, "`{name}` is already in a `{}` clause here", other.name());
        }
        let what = match (kind, self.is_thread_private(id)) {
            (Copyin, false) => "is not threadprivate",
            (Copyin | Copyprivate, true) => return Ok(()),
            (_, true) => "is threadprivate",
            _ if matches!(storage, Storage::Pointee { .. }) => "is a Cray pointee",
            (Shared, _) => return Ok(()),
            _ if matches!(storage, Storage::Construct) => "is an associate name",
            (Reduction | InReduction | TaskReduction, _) => return Ok(()),
            _ if object.shape.is_assumed_size() => "has an assumed size",
            _ if matches!(object.shape, Shape::AssumedRank) => "has an assumed rank",
            _ if object.ty == Type::Assumed => "has an assumed type",
            _ if matches!(object.ty, Type::Procedure(_))
                && object.indirection == Indirection::Direct =>
            {
                "is a procedure"
            }
            (Lastprivate | Linear | Copyprivate, _) => {
                return self.check_associable(&self.variable_expr(id, span));
            }
            _ => return Ok(()),
        };
        bail!(self, span, "`{name}` {what}, so it cannot be in `{clause}`")
    }

    pub(super) fn allocate_clause(&mut self, clause: &'a ast::Clause) -> Res<Vec<Allocation>> {
        let [allocator, align] = ["allocator", "align"].map(|name| modifier_argument(clause, name));
        let items = self.listed_designators(clause)?;
        self.allocations(items, allocator, align)
    }

    pub(super) fn allocations(
        &mut self,
        items: Vec<Expr>,
        allocator: Option<&'a ast::Expr>,
        align: Option<&'a ast::Expr>,
    ) -> Res<Vec<Allocation>> {
        let allocator = allocator
            .map(|allocator| self.scalar_integer(allocator, "an allocator"))
            .transpose()?;
        if let Some(allocator) =
            allocator.as_ref().filter(|allocator| allocator.ty != Type::Integer(8))
        {
            bail!(self, allocator.span, "an allocator has the kind `omp_allocator_handle_kind`");
        }
        let bytes = align.map_or(Ok(1), |align| self.positive_constant(align, "align"))?;
        if let Some(align) = align.filter(|_| !bytes.is_power_of_two()) {
            bail!(self, align.span, "`align` needs a power of two");
        }
        let allocation = |item| Allocation { item, allocator: allocator.clone(), align: bytes };
        Ok(items.into_iter().map(allocation).collect())
    }
}
