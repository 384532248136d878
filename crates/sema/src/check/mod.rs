//! Constraints and warnings that need a whole procedure or file, and so come last.

mod attributes;
mod bits;
mod coarrays;
mod deprecated;
mod generics;
mod interfaces;
mod io;
mod purity;
mod simplicity;
mod standard;
mod storage;
mod suggest;
mod unused;
mod values;

pub use standard::Standard;
pub(crate) use suggest::Suggest;
pub(crate) use unused::Mentions;

use crate::prelude::*;

impl<'a> Analyser<'a> {
    pub fn check_file(&self, file: &'a ast::File) {
        // A statement that is in error is missing from its body, and so are its uses of names.
        let is_complete = self.error_count() == 0;
        file.units.iter().for_each(|unit| self.check_form(unit));
        self.check_generics();
        self.check_coarray_declarations();
        let is_users = |body: &&Body| {
            self.program.procedures[body.procedure].class != ProcedureClass::Generated
        };
        for host in self.program.bodies.iter().filter(is_users) {
            for body in std::iter::once(host).chain(&host.internals) {
                self.check_variables(body);
                self.check_purity(body, host);
                self.check_memories(body);
                self.check_coarray_uses(body);
                Stmt::walk_all(&body.statements, &mut |node| {
                    self.check_values(node);
                    self.check_extensions(node);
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
