//! Constraints and warnings that need a whole procedure or file, and so come last.

mod ambiguity;
mod attributes;
mod characteristics;
mod coarrays;
mod declarations;
mod deprecated;
mod directives;
mod generics;
mod interfaces;
mod intrinsics;
mod io;
mod later_features;
mod names;
mod procedures;
mod purity;
mod simplicity;
mod standard;
mod storage;
mod suggest;
mod types;
mod unused;
mod values;

pub(crate) use ambiguity::Specific;
pub(crate) use intrinsics::Arguments;
pub(crate) use later_features::BozConstants;
pub use standard::Standard;
pub(crate) use suggest::Suggest;
pub(crate) use unused::Mentions;

use crate::prelude::*;
use crate::scope::Scope;

impl<'a> Analyser<'a> {
    pub fn check_file(&self, file: &'a ast::File) {
        // A statement that is in error is missing from its body, and so are its uses of names.
        let is_complete = self.error_count() == 0;
        file.units.iter().for_each(|unit| self.check_form(unit));
        self.check_coarray_declarations();
        self.check_syntax(file);
        self.check_scopes(file);
        self.check_boz_constants();
        let is_users = |body: &&Body| {
            self.program.procedures[body.procedure].class != ProcedureClass::Generated
        };
        for host in self.program.bodies.iter().filter(is_users) {
            self.check_loop_variables(host);
            for body in std::iter::once(host).chain(&host.internals) {
                self.check_variables(body);
                self.check_purity(body, host);
                self.check_memories(body);
                self.check_coarray_uses(body);
                self.check_entry_arguments(body);
                Stmt::walk_all(&body.statements, &mut |node| {
                    self.check_values(node);
                    self.check_extensions(node, &self.program.procedures[body.procedure]);
                    if let Some(call) = node.as_call() {
                        self.check_arguments(call);
                    }
                });
                if is_complete && self.options.optional_warnings {
                    self.warn_of_unused(body);
                    self.warn_of_unset(body);
                }
            }
        }
    }

    fn check_scopes(&self, file: &ast::File) {
        let is_written_here =
            |scope: &&Scope| !scope.is_intrinsic && scope.kind != ScopeKind::Construct;
        let scopes: Vec<_> = self.scopes.iter().filter(is_written_here).collect();
        for &scope in &scopes {
            self.check_declarations(scope);
            self.check_types(scope);
            self.check_generics(scope);
            self.check_local_names(scope);
            self.check_unit_name(scope);
            if !self.allows_extensions() {
                self.check_standard_of_names(scope);
            }
        }
        for (&id, definition) in &self.definitions {
            if !definition.is_invalid && !self[definition.host].is_intrinsic {
                self.check_procedure(id, definition);
            }
        }
        self.check_global_names(file, &scopes);
    }

    /// A warning that the option `-Wname` governs.
    pub fn warn_by(&self, name: &'static str, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::warning(span, message).named(name));
    }
}

/// The variables whose values an expression certainly reads, each as the expression that names it.
fn certain_reads<'e>(expr: &'e Expr, found: &mut Vec<&'e Expr>) {
    use Intrinsic::*;
    match &expr.kind {
        ExprKind::Variable(_) => found.push(expr),
        ExprKind::Parenthesised(inner)
        | ExprKind::Unary(_, inner)
        | ExprKind::Convert(inner)
        | ExprKind::ComplexPart { base: inner, .. } => certain_reads(inner, found),
        ExprKind::Binary(_, left, right) => {
            certain_reads(left, found);
            certain_reads(right, found);
        }
        ExprKind::Subscript { base, .. } => {
            certain_reads(base, found);
            subscript_reads(expr, found);
        }
        ExprKind::Intrinsic(
            Abs | Max | Min | Mod | Modulo | Nint | Sqrt | Exp | Log | Sin | Cos | Sum | Maxval
            | Minval | DotProduct | Matmul | Trim | LenTrim,
            arguments,
        ) => arguments.iter().flatten().for_each(|argument| certain_reads(argument, found)),
        _ => {}
    }
}

fn subscript_reads<'e>(designator: &'e Expr, found: &mut Vec<&'e Expr>) {
    if let ExprKind::Subscript { subscripts, .. } = &designator.kind {
        for subscript in subscripts {
            if let Subscript::Index(index) = subscript {
                certain_reads(index, found);
            }
        }
    }
}
