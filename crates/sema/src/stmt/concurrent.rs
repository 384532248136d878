//! The headers of FORALL and DO CONCURRENT, and locality.

use crate::prelude::*;

impl<'a> Analyser<'a> {
    /// Binds the indices in the current scope, which is the construct's.
    pub(super) fn concurrent_header(
        &mut self,
        header: &'a ast::ConcurrentHeader,
    ) -> Res<(Vec<LoopControl>, Option<Expr>)> {
        let controls = self.each(&header.controls, |this, bounds| {
            this.index_control(header.type_spec.as_ref(), bounds)
        });
        let Ok(controls) = controls else {
            header
                .controls
                .iter()
                .for_each(|bounds| self.current().define(&bounds.variable, Err(Reported)));
            return Err(Reported);
        };
        let named = header.controls.iter().zip(controls);
        let indices: Vec<_> = named
            .map(|(bounds, (object, limits))| limits.of(self.bind_index(&bounds.variable, object)))
            .collect();
        self.check_independent_limits(&indices)?;
        Ok((
            indices,
            header.mask.as_ref().map(|mask| self.scalar_logical(mask, "the mask")).transpose()?,
        ))
    }

    pub(super) fn concurrent(
        &mut self,
        header: &'a ast::ConcurrentHeader,
        locality: &'a [ast::Locality],
    ) -> Res<Concurrent> {
        let (indices, mask) = self.concurrent_header(header)?;
        self.check_locality_lists(header, locality)?;
        let mut local = Vec::new();
        let mut local_init = Vec::new();
        let mut reductions = Vec::new();
        for spec in locality {
            let mut variables = |names: &[ast::Name]| self.each(names, Self::variable_named);
            match spec {
                ast::Locality::Local(names) => local.extend(variables(names)?),
                ast::Locality::LocalInit(names) => local_init.extend(variables(names)?),
                ast::Locality::Shared(names) => drop(variables(names)?),
                ast::Locality::DefaultNone => {}
                ast::Locality::Reduce { op, variables: names } => {
                    reductions.extend(self.each(names, |this, name| this.reduced_local(op, name))?);
                }
            }
        }
        Ok(Concurrent { indices, mask, local, local_init, reductions })
    }

    fn check_locality_lists(
        &mut self,
        header: &ast::ConcurrentHeader,
        locality: &[ast::Locality],
    ) -> Res<()> {
        let mut seen: FxHashSet<&str> =
            header.controls.iter().map(|bounds| &*bounds.variable.text).collect();
        for spec in locality {
            let (names, are_copied) = match spec {
                ast::Locality::Shared(names) => (names, false),
                ast::Locality::Local(names)
                | ast::Locality::LocalInit(names)
                | ast::Locality::Reduce { variables: names, .. } => (names, true),
                ast::Locality::DefaultNone => continue,
            };
            for name in names {
                let id = self.variable_named(name)?;
                if !seen.insert(&name.text) {
                    bail!(
                        self,
                        name.span,
                        "`{}` is an index, or already has a locality",
                        name.text
                    );
                } else if are_copied && self.program.variables[id].object.shape.is_assumed_size() {
                    bail!(
                        self,
                        name.span,
                        "`{}` has an assumed size, so it cannot be copied",
                        name.text
                    );
                }
            }
        }
        Ok(())
    }

    /// A variable in REDUCE, with its operation.
    fn reduced_local(&mut self, op: &ast::Name, name: &ast::Name) -> Res<(Reduction, VariableId)> {
        let id = self.variable_named(name)?;
        let ty = self.program.variables[id].object.ty;
        let reduction = match (op.text.as_str(), ty) {
            // Unlike OpenMP, Fortran's REDUCE has no `-`, and takes MAX and MIN of strings.
            ("-", _) => None,
            ("max", Type::Character(_)) => Some(Reduction::Intrinsic(Intrinsic::Max)),
            ("min", Type::Character(_)) => Some(Reduction::Intrinsic(Intrinsic::Min)),
            (op, _) => Reduction::named(op, ty),
        };
        match reduction {
            Some(reduction) => Ok((reduction, id)),
            None => bail!(
                self,
                name.span,
                "there is no reduction `{}` for {}",
                op.text,
                self.describe(ty)
            ),
        }
    }

    /// The limits are all worked out before any index has a value.
    fn check_independent_limits(&self, indices: &[LoopControl]) -> Res<()> {
        let name = |id: VariableId| &self.program.variables[id].name;
        for limit in indices
            .iter()
            .flat_map(|index| [&index.start, &index.end].into_iter().chain(&index.step))
        {
            let is_used = |index: &&LoopControl| {
                limit.any(|node| {
                    matches!(node, Node::Variable(id) if name(id) == name(index.variable)
                        && !matches!(self.program.variables[id].storage, Storage::Construct))
                })
            };
            if let Some(index) = indices.iter().find(is_used) {
                let message = format!(
                    "a limit cannot use `{}`, an index of the same list",
                    name(index.variable)
                );
                let error = Diagnostic::error(limit.span, message);
                return Err(
                    self.report(error.with_help("for a triangle, nest two loops or use a mask"))
                );
            }
        }
        Ok(())
    }

    pub(super) fn check_default_none(&mut self, repeated: &Loop, locality: &'a [ast::Locality]) {
        let LoopKind::Concurrent(concurrent) = &repeated.kind else { return };
        if !locality.iter().any(|spec| matches!(spec, ast::Locality::DefaultNone)) {
            return;
        }
        let mut known: FxHashSet<VariableId> =
            concurrent.indices.iter().map(|index| index.variable).collect();
        known.extend(concurrent.local.iter().chain(&concurrent.local_init));
        known.extend(concurrent.reductions.iter().map(|&(_, variable)| variable));
        for spec in locality {
            if let ast::Locality::Shared(names) = spec {
                known.extend(names.iter().flat_map(|name| self.variable_named(name)));
            }
        }
        Stmt::walk_all(&repeated.body, &mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Block { variables, .. }, .. }) => {
                known.extend(variables)
            }
            Node::Expr(&Expr { kind: ExprKind::Variable(id), span, ty, .. })
                if let variable = &self.program.variables[id]
                    && !matches!(variable.storage, Storage::Construct)
                    && !matches!(ty, Type::Procedure(_))
                    && known.insert(id) =>
            {
                let message =
                    format!("`{}` has no locality, which DEFAULT(NONE) asks for", variable.name);
                let breach = self.breach(span, message);
                self.report(breach.with_help("name it in LOCAL, LOCAL_INIT, SHARED or REDUCE"));
            }
            _ => {}
        });
    }
}
