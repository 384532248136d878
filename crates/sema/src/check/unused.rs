//! Warnings of what is never used, or used before it has a value. None is a guess.

use super::{certain_reads, subscript_reads};
use crate::declare::Attributes;
use crate::prelude::*;
use ferrotran_abi::io::Statement;

/// What names have been looked up. Folding leaves no trace of `size(a)` in the program.
#[derive(Default)]
pub(crate) struct Mentions {
    variables: FxHashSet<VariableId>,
    procedures: FxHashSet<ProcedureId>,
}

impl Mentions {
    pub fn note(&mut self, meaning: &Meaning) {
        match *meaning {
            Meaning::Variable(id) => _ = self.variables.insert(id),
            Meaning::Procedure(id) => _ = self.procedures.insert(id),
            Meaning::Generic(ref generic) => {
                generic.specifics.iter().for_each(|specific| self.note(specific))
            }
            _ => {}
        }
    }
}

/// A mention of a variable.
#[derive(Clone, Copy)]
struct Event {
    span: Span,
    /// Otherwise it may give the variable a value.
    is_read: bool,
    /// The assignment statement that it is the whole of one side of, or is read by.
    assignment: Option<usize>,
    /// The outermost loop around it.
    repeated_by: Option<usize>,
    follows_label: bool,
}

fn statement_reads(statement: &Stmt) -> Vec<&Expr> {
    let mut found = Vec::new();
    let values: Vec<&Expr> = match &statement.kind {
        StmtKind::Assign { target, value } => {
            subscript_reads(target, &mut found);
            vec![value]
        }
        StmtKind::If { arms, .. } => arms.iter().map(|(condition, _)| condition).collect(),
        StmtKind::Select { selector, .. } => vec![selector],
        StmtKind::Do(do_loop) => match &do_loop.kind {
            LoopKind::Counted(control) => vec![&control.start, &control.end],
            _ => Vec::new(),
        },
        StmtKind::Io(io) if io.statement == Statement::Write => {
            let values = io
                .items
                .iter()
                .map(|item| if let ListItem::Value(value) = item { Some(value) } else { None });
            values.flatten().collect()
        }
        StmtKind::Allocate(allocate) => {
            allocate.objects.iter().flat_map(|(_, bounds)| bounds).map(|(_, upper)| upper).collect()
        }
        _ => Vec::new(),
    };
    values.into_iter().for_each(|value| certain_reads(value, &mut found));
    found
}

/// In the order of the text.
fn events(body: &Body) -> FxHashMap<VariableId, Vec<Event>> {
    let mut events: FxHashMap<VariableId, Vec<Event>> = FxHashMap::default();
    let mut reads: FxHashSet<*const Expr> = FxHashSet::default();
    let mut position = 0;
    let mut loop_end = 0;
    let mut follows_label = false;
    let mut assignment: Option<(usize, &Expr, usize)> = None;
    let mut named: Option<&Expr> = None;
    Stmt::walk_all(&body.statements, &mut |node| {
        position += 1;
        match node {
            Node::Stmt(statement) => {
                reads.extend(statement_reads(statement).into_iter().map(std::ptr::from_ref));
                let end = || {
                    let mut end = position;
                    statement.walk(&mut |_| end += 1);
                    end
                };
                match &statement.kind {
                    StmtKind::Label(_) => follows_label = true,
                    StmtKind::Assign { target, .. } => assignment = Some((position, target, end())),
                    StmtKind::Do(_) | StmtKind::OpenMp(_) | StmtKind::Offload(_)
                        if position >= loop_end =>
                    {
                        loop_end = end()
                    }
                    _ => {}
                }
                named = None;
            }
            Node::Expr(expr) => named = matches!(expr.kind, ExprKind::Variable(_)).then_some(expr),
            Node::Variable(id) => {
                let expr = named.take();
                let is_read = expr.is_some_and(|expr| reads.contains(&std::ptr::from_ref(expr)));
                let is_side =
                    |target| is_read || expr.is_some_and(|expr| std::ptr::eq(expr, target));
                events.entry(id).or_default().push(Event {
                    span: expr.map(|expr| expr.span).unwrap_or_default(),
                    is_read,
                    assignment: assignment
                        .filter(|&(_, target, end)| position < end && is_side(target))
                        .map(|(statement, ..)| statement),
                    repeated_by: (position < loop_end).then_some(loop_end),
                    follows_label,
                });
            }
        }
    });
    events
}

/// The first read, if nothing can have given the variable a value by then.
fn unset_read(events: &[Event]) -> Option<Span> {
    let first = events.iter().position(|event| event.is_read)?;
    let read = events[first];
    let may_precede = |(position, event): (usize, &Event)| {
        let is_own_result = read.assignment.is_some() && event.assignment == read.assignment;
        let comes_round = read.follows_label
            || read.repeated_by.is_some() && event.repeated_by == read.repeated_by;
        !event.is_read && !is_own_result && (position < first || comes_round)
    };
    (!events.iter().enumerate().any(may_precede)).then_some(read.span)
}

impl Analyser<'_> {
    pub(super) fn warn_of_unused(&self, body: &Body) {
        let mut variables = body.variables.clone();
        Stmt::walk_all(&body.statements, &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Block { variables: own, .. }, .. }) = node {
                variables.extend(own);
            }
        });
        // One that is not declared comes into being at its first use.
        let is_declared = |id: VariableId| {
            let variable = &self.program.variables[id];
            let scope = self.variable_facts[id].scope;
            let symbol = scope.and_then(|scope| self[scope].symbols.get(&variable.name));
            matches!(variable.storage, Storage::Dummy(_) | Storage::Result)
                || symbol.is_some_and(|symbol| symbol.declaration.type_spec.is_some())
        };
        variables.retain(|&id| !self.mentions.variables.contains(&id) && is_declared(id));
        for id in variables {
            let Variable { name, span, storage, .. } = &self.program.variables[id];
            let facts = &self.variable_facts[id];
            let is_shared = Attributes::COMMON | Attributes::EQUIVALENCE | Attributes::BIND;
            match storage {
                _ if facts.attributes.intersects(is_shared) => {}
                Storage::Dummy(_) => self.warn_by(
                    "unused-dummy-argument",
                    *span,
                    format!("the argument `{name}` is never used"),
                ),
                Storage::Result if body.entries.is_empty() => self.warn_by(
                    "return-type",
                    *span,
                    format!("the result `{name}` is never given a value"),
                ),
                Storage::Local | Storage::InArea { .. } => self.warn_by(
                    "unused-variable",
                    *span,
                    format!("`{name}` is declared, but never used"),
                ),
                _ => {}
            }
        }
        for internal in body
            .internals
            .iter()
            .filter(|internal| !self.mentions.procedures.contains(&internal.procedure))
        {
            let Procedure { name, span, .. } = &self.program.procedures[internal.procedure];
            self.warn_by("unused-function", *span, format!("`{name}` is defined, but never used"));
        }
    }

    pub(super) fn warn_of_unset(&self, body: &Body) {
        let is_main = self.program.procedures[body.procedure].class == ProcedureClass::Main;
        let events = events(body);
        let captured = FxHashSet::from_iter(&body.captured);
        for id in body.variables.iter().filter(|id| !captured.contains(id)) {
            let variable = &self.program.variables[*id];
            let has_other_source =
                Attributes::COMMON | Attributes::EQUIVALENCE | Attributes::DATA | Attributes::BIND;
            let starts_unset = match variable.storage {
                Storage::Local => true,
                Storage::Result => body.entries.is_empty(),
                Storage::InArea { area, .. } => {
                    is_main && self.program.areas[area].initial.is_none()
                }
                _ => variable.passing().intent == Intent::Out,
            };
            if starts_unset
                && variable.object.ty.category().is_some()
                && variable.object.indirection == Indirection::Direct
                && self.program.storage_of(&variable.object).is_none_or(|(size, _)| size > 0)
                && !(variable.target || variable.volatile)
                && !self.variable_facts[*id].attributes.intersects(has_other_source)
                && let Some(span) = events.get(id).and_then(|events| unset_read(events))
            {
                self.warn_by(
                    "uninitialized",
                    span,
                    format!("`{}` is used here before it has a value", variable.name),
                );
            }
        }
    }
}
