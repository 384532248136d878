//! Attributes that do not suit a variable's shape or its use in a declaration.

use super::certain_reads;
use crate::prelude::*;

impl Analyser<'_> {
    pub(super) fn check_variables(&self, body: &Body) {
        let is_for_c = self.program.procedures[body.procedure].convention == Convention::C;
        for &id in &body.variables {
            let variable = &self.program.variables[id];
            let object = &variable.object;
            let Passing { intent, value, .. } = variable.passing();
            let why = if value && intent.is_written() {
                Some("is a copy, as it has VALUE, so it cannot be INTENT(OUT) or INTENT(INOUT)")
            } else if is_for_c
                && matches!(variable.storage, Storage::Dummy(_))
                && matches!(object.shape, Shape::Scalar | Shape::Explicit(_))
                && matches!(object.length, Some(Length::Constant(2..)))
            {
                Some("is an argument of a BIND(C) procedure, so its length must be 1 or `*`")
            } else {
                None
            };
            if let Some(why) = why {
                self.error(variable.span, format!("`{}` {why}", variable.name));
            }
            self.check_specification(variable);
        }
    }

    /// Bounds and lengths are worked out on entry (F2018 10.1.11).
    fn check_specification(&self, variable: &Variable) {
        let object = &variable.object;
        let mut reads = Vec::new();
        if let Shape::Explicit(bounds) = &object.shape {
            let limits =
                bounds.iter().flat_map(|bounds| [&bounds.lower].into_iter().chain(&bounds.upper));
            limits.for_each(|limit| certain_reads(limit, &mut reads));
        }
        if let Some(Length::Explicit(length)) = &object.length {
            certain_reads(length, &mut reads);
        }
        for read in reads {
            let Some(id) = read.root_variable() else { continue };
            let own = |id: VariableId| self.variable_facts[id].scope;
            let source = &self.program.variables[id];
            // The host's arguments may have got a value since.
            if own(id).is_none_or(|scope| {
                self[scope]
                    .symbols
                    .get(&variable.name)
                    .is_none_or(|symbol| symbol.span != variable.span)
            }) {
                continue;
            }
            let why = match source.passing() {
                Passing { optional: true, .. } => "is OPTIONAL, and so may be absent",
                Passing { intent: Intent::Out, .. } => {
                    "is INTENT(OUT), and so has no value on entry"
                }
                _ => continue,
            };
            let name = &variable.name;
            let source = &source.name;
            self.error(
                read.span,
                format!("the size of `{name}` cannot depend on `{source}`, which {why}"),
            );
        }
    }
}
