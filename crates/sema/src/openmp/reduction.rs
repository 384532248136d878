//! Reduction clauses, and `declare reduction`.

use super::clauses::find;
use crate::prelude::*;
use crate::program::openmp::{Action, DeclaredReduction, Operation, Reduced, Role, Step};
use ast::{ClauseArg, ClauseKind, Leaf};

/// Declared reductions are kept among a scope's names twice. Behind this prefix, they follow the
/// name or operator that comes after it through PRIVATE, ONLY and renaming.
pub(crate) const ACCESSIBLE_REDUCTION: &str = "accessible reduction ";
/// Behind this one, any USE gives them all. They serve where no accessible one does.
pub(crate) const DECLARED_REDUCTION: &str = "reduction ";

/// `name` is a name, or an operator in the form `operator(+)`.
pub(crate) fn accessible_reduction(name: &str) -> String {
    format!("{ACCESSIBLE_REDUCTION}{name}")
}

/// The two names under which the reductions of an identifier are kept, the accessible ones first.
fn keys(identifier: &str) -> [String; 2] {
    let accessible = match identifier.starts_with(['.', '+', '-', '*']) {
        true => accessible_reduction(&format!("operator({identifier})")),
        false => accessible_reduction(identifier),
    };
    [accessible, format!("{DECLARED_REDUCTION}{identifier}")]
}

/// The identifier, if the statement is `declare reduction`.
pub(crate) fn reduction_name(statement: &ast::Stmt) -> Option<&str> {
    let ast::StmtKind::Spec(spec) = &statement.kind else { return None };
    let ast::Spec::Directive(directive) = &**spec else { return None };
    let identifier = directive.modifiers.first()?;
    (directive.leaves == [Leaf::DeclareReduction]).then_some(&identifier.name.text)
}

impl<'a> Analyser<'a> {
    pub fn reduction_clause(
        &mut self,
        directive: &'a ast::Directive,
        clause: &'a ast::Clause,
    ) -> Res<Vec<Reduced>> {
        let [modifiers @ .., identifier] = &clause.modifiers[..] else { return Err(Reported) };
        let modifier = modifiers.first().map_or("default", |modifier| &modifier.name.text);
        let has = |leaves: &[Leaf]| directive.leaves.iter().any(|leaf| leaves.contains(leaf));
        let in_team = !has(&[Leaf::Teams, Leaf::Distribute, Leaf::Taskloop, Leaf::Loop]);
        let role = match (clause.kind, modifier) {
            (ClauseKind::InReduction, "default") => Role::Member,
            (ClauseKind::TaskReduction, "default") => Role::Group,
            (ClauseKind::Reduction, "default") => Role::Threads,
            (ClauseKind::Reduction, "task")
                if (in_team || has(&[Leaf::Do])) && !has(&[Leaf::Simd]) =>
            {
                Role::ThreadsAndTasks
            }
            (ClauseKind::Reduction, "inscan") if in_team && has(&[Leaf::Do, Leaf::Simd]) => {
                Role::Scan
            }
            _ => bail!(self, clause.span, "a reduction here cannot have the modifier `{modifier}`"),
        };
        let items = self.listed_designators(clause)?;
        self.each(items, |this, item| {
            let variable = this.reduced_variable(&item)?;
            if let (Role::Scan, Type::Derived(id)) = (role, item.ty)
                && this.program.derived_types[id].owns_memory
            {
                let what = "`inscan` on a type with allocatable components is";
                return Err(this.unsupported(item.span, what));
            }
            let operation = this.reduction_operation(&identifier.name, &item)?;
            Ok(Reduced { variable, item, operation, role })
        })
    }

    fn reduced_variable(&self, item: &Expr) -> Res<VariableId> {
        self.check_value(item)?;
        self.check_definable(item)?;
        let is_strided = |subscript: &Subscript| match subscript {
            Subscript::Triplet { stride: Some(stride), .. } => stride.as_integer() != Some(1),
            _ => false,
        };
        match &item.kind {
            ExprKind::Variable(id) => Ok(*id),
            ExprKind::Subscript { base, subscripts }
                if let ExprKind::Variable(id) = base.kind
                    && !subscripts.iter().any(is_strided) =>
            {
                Ok(id)
            }
            _ => bail!(
                self,
                item.span,
                "a reduction takes a variable, or an element or contiguous section of one"
            ),
        }
    }

    fn reduction_operation(&mut self, identifier: &ast::Name, item: &Expr) -> Res<Operation> {
        let name = match self.lookup(identifier) {
            Ok(Some(Meaning::Intrinsic(renamed))) => renamed,
            _ => identifier.text.clone(),
        };
        if let Some(operation) = Reduction::named(&name, item.ty) {
            return Ok(Operation::Intrinsic(operation));
        }
        let length = self.program.constant_length(item);
        let [as_written, _] = keys(&identifier.text);
        for key in std::iter::once(as_written).chain(keys(&name)) {
            let mut start = Some(self.scope);
            while let Some((scope, Meaning::Reductions(declared))) =
                self.lookup_from(start, &key, identifier.span)?
            {
                if let Some(found) =
                    declared.into_iter().find(|reduction| self.reduces(reduction, item.ty, length))
                {
                    return Ok(Operation::Declared(Box::new(found)));
                }
                start = self[scope].parent;
            }
        }
        self.excuse_unknown_name()?;
        bail!(self, item.span, "there is no reduction `{name}` for {}", self.describe(item.ty))
    }

    /// A length that is not constant goes with any other.
    fn reduces(&self, declared: &DeclaredReduction, ty: Type, length: Option<u64>) -> bool {
        let own = self.program.variables[declared.combiner.changed].object.constant_length();
        self.same_type(declared.ty, ty) && own.zip(length).is_none_or(|(own, other)| own == other)
    }

    pub(super) fn declare_reduction(&mut self, directive: &'a ast::Directive) -> Res<()> {
        let ([identifier], [types @ .., ClauseArg::Stmt(combiner)]) =
            (&directive.modifiers[..], &directive.args[..])
        else {
            return Err(Reported);
        };
        let name = &identifier.name.text;
        let [key, fallback] = keys(name).map(|text| ast::Name { text, span: directive.span });
        let initialiser =
            find(directive, ClauseKind::Initializer).and_then(|clause| clause.args.first());
        let mut declared = match self.lookup_in(self.scope, &key.text, key.span)? {
            Some(Meaning::Reductions(declared)) => declared,
            _ => Vec::new(),
        };
        for spec in types {
            let ClauseArg::Type(spec) = spec else { continue };
            let object = Object::scalar(self.type_spec(spec)?);
            let ty = object.ty;
            let length = object.constant_length();
            let is_repeated = declared.iter().any(|reduction| self.reduces(reduction, ty, length));
            if Reduction::named(name, ty).is_some() || is_repeated {
                bail!(self, spec.span, "`{name}` already reduces {}", self.describe(ty));
            }
            let combiner = self.reduction_step(combiner, ["omp_out", "omp_in"], &object)?;
            let initialiser = match initialiser {
                Some(ClauseArg::Stmt(statement)) => {
                    Some(self.reduction_step(statement, ["omp_priv", "omp_orig"], &object)?)
                }
                _ => None,
            };
            declared.push(DeclaredReduction { ty, combiner, initialiser });
        }
        let mut all = declared.clone();
        if let Some(Meaning::Reductions(others)) =
            self.lookup_used(self.scope, &fallback.text, key.span)?
        {
            all.extend(others);
        }
        self.current().define(&fallback, Ok(Meaning::Reductions(all)));
        self.current().define(&key, Ok(Meaning::Reductions(declared)));
        Ok(())
    }

    fn reduction_step(
        &mut self,
        written: &'a ast::Stmt,
        names: [&str; 2],
        object: &Object,
    ) -> Res<Step> {
        self.in_construct_scope(|this| {
            let [changed, other] = names.map(|name| {
                this.bind_name(&ast::Name { text: name.into(), span: written.span }, object.clone())
            });
            let statement = this.block(std::slice::from_ref(written)).pop().ok_or(Reported)?;
            let mut has_stranger = false;
            statement.walk(&mut |node| {
                has_stranger |= matches!(node, Node::Variable(id)
                    if !matches!(this.program.variables[id].storage, Storage::Construct));
            });
            let [first, second] = names;
            let action = match statement.kind {
                _ if has_stranger => {
                    bail!(
                        this,
                        written.span,
                        "this can use no variables but `{first}` and `{second}`"
                    )
                }
                StmtKind::Assign { target, value } => Action::Assign(target, value),
                StmtKind::Call { call, .. } => Action::Call(call),
                _ => bail!(
                    this,
                    written.span,
                    "this must assign to `{first}`, or call a user's subroutine"
                ),
            };
            Ok(Step { changed, other, action })
        })
    }
}
