//! The sharing of the variables that no clause names.

use crate::prelude::*;
use crate::program::openmp::{Construct, Division, Kind, Sharing};
use indexmap::IndexMap;

/// Variables, each with where it is first mentioned.
type Mentions = IndexMap<VariableId, Span>;

/// What the constructs around a statement have made of the variables.
#[derive(Clone, Default)]
struct Surroundings {
    /// Those that have a copy, or that were declared, within the innermost `parallel` or `teams`.
    /// Outside any, the procedure's own unsaved variables and dummies are among them.
    unshared: FxHashSet<VariableId>,
    in_parallel: bool,
}

impl Analyser<'_> {
    pub fn settle_sharing(&mut self) {
        if !self.options.openmp {
            return;
        }
        let mut bodies = std::mem::take(&mut self.program.bodies);
        bodies.iter_mut().for_each(|body| self.settle_body(body));
        self.program.bodies = bodies;
    }

    fn settle_body(&self, body: &mut Body) {
        body.internals.iter_mut().for_each(|internal| self.settle_body(internal));
        self.privatise_indices(&mut body.statements, &mut Vec::new());
        let mut around = Surroundings::default();
        around.unshared.extend(body.variables.iter().filter(|&&id| !self.is_static(id)));
        self.apply_defaults(&mut body.statements, &around);
    }

    fn is_static(&self, id: VariableId) -> bool {
        matches!(self.program.variables[id].storage,
            Storage::InArea { area, .. } if self.program.areas[area].class != AreaClass::Stack)
    }

    /// No `default` clause can change its sharing.
    fn is_predetermined(&self, id: VariableId) -> bool {
        let Variable { storage, object, .. } = &self.program.variables[id];
        let is_procedure = matches!(object.ty, Type::Procedure(_));
        matches!(storage, Storage::Construct | Storage::Pointee { .. })
            || self.is_thread_private(id)
            || object.shape.is_assumed_size()
            || matches!(object.shape, Shape::AssumedRank)
            || object.ty == Type::Assumed
            || is_procedure && object.indirection == Indirection::Direct
    }

    /// The variable of a sequential loop is private in the innermost construct that generates
    /// tasks. Those that find no such construct in `statements` are added to `indices`.
    fn privatise_indices(&self, statements: &mut [Stmt], indices: &mut Vec<VariableId>) {
        for statement in statements {
            let mut inner = Vec::new();
            for block in statement.kind.blocks_mut() {
                self.privatise_indices(block, &mut inner);
            }
            match &mut statement.kind {
                StmtKind::Do(do_loop) if let LoopKind::Counted(control) = &do_loop.kind => {
                    inner.push(control.variable);
                }
                StmtKind::Io(io) => implied_indices(&io.items, &mut inner),
                StmtKind::Block { variables, .. } => inner.retain(|id| !variables.contains(id)),
                StmtKind::OpenMp(construct) => {
                    let Construct { kind, data, body } = &mut **construct;
                    if let Kind::Loop { depth, division, .. } = kind
                        && !matches!(division, Division::None)
                    {
                        let nest = loop_nest(body, *depth);
                        inner.retain(|&id| nest.iter().all(|level| level.control.variable != id));
                    }
                    for id in inner.extract_if(.., |_| kind.generates_tasks()) {
                        let is_listed =
                            data.copied().any(|listed| listed == id) || data.shared.contains(&id);
                        if !is_listed && !self.is_predetermined(id) {
                            data.private.push(id);
                        }
                    }
                }
                _ => {}
            }
            indices.extend(inner);
        }
    }

    /// Adds the variables from outside that the statements refer to.
    fn mentions(&self, statements: &mut [Stmt], found: &mut Mentions) {
        for statement in statements {
            let mut inner = Mentions::new();
            let blocks = statement.kind.blocks_mut().into_iter();
            let mut blocks: Vec<Vec<Stmt>> = blocks.map(std::mem::take).collect();
            blocks.iter_mut().for_each(|block| self.mentions(block, &mut inner));
            let mut own = Mentions::new();
            let mut note = |node: Node| match node {
                Node::Expr(&Expr { kind: ExprKind::Variable(id), span, .. }) => {
                    own.entry(id).or_insert(span);
                }
                Node::Variable(id) => drop(own.entry(id).or_insert(statement.span)),
                _ => {}
            };
            match &statement.kind {
                StmtKind::OpenMp(construct) => {
                    inner.retain(|id, _| !construct.data.private.contains(id));
                    construct.walk_clauses(&mut note);
                    if let Kind::Loop { depth, .. } = construct.kind {
                        // The variable of a directive's loop needs no clause, although its last value goes out.
                        let nest = loop_nest(&blocks[0], depth);
                        own.retain(|&id, _| nest.iter().all(|level| level.control.variable != id));
                    }
                }
                StmtKind::Block { variables, .. } => {
                    variables
                        .iter()
                        .for_each(|&id| self.program.variables[id].object.walk(&mut note));
                    own.extend(inner.drain(..));
                    own.retain(|id, _| !variables.contains(id));
                }
                _ => statement.walk(&mut note),
            }
            statement.kind.blocks_mut().into_iter().zip(blocks).for_each(|(to, block)| *to = block);
            for (id, span) in own.into_iter().chain(inner) {
                let id = match self.program.variables[id].storage {
                    Storage::Pointee { pointer } => pointer,
                    _ => id,
                };
                found.entry(id).or_insert(span);
            }
        }
    }

    fn apply_defaults(&self, statements: &mut [Stmt], around: &Surroundings) {
        for statement in statements {
            let inside = match &mut statement.kind {
                StmtKind::OpenMp(construct) => Some(self.enter(construct, around, statement.span)),
                StmtKind::Block { variables, .. } if !variables.is_empty() => {
                    let mut inside = around.clone();
                    inside.unshared.extend(variables.iter().filter(|&&id| !self.is_static(id)));
                    Some(inside)
                }
                _ => None,
            };
            for block in statement.kind.blocks_mut() {
                self.apply_defaults(block, inside.as_ref().unwrap_or(around));
            }
        }
    }

    /// Completes the construct's lists, and gives the surroundings of its body.
    fn enter(&self, construct: &mut Construct, around: &Surroundings, span: Span) -> Surroundings {
        if around.in_parallel {
            self.check_worksharing_items(construct, around, span);
        }
        let Construct { kind, data, body } = construct;
        let limits = limits_of_combined_loop(body, span);
        let mut mentions = Mentions::new();
        if kind.is_explicit_task() || kind.generates_tasks() && data.default.is_some() {
            self.mentions(body, &mut mentions);
        }
        let listed: FxHashSet<_> = data.copied().chain(data.shared.iter().copied()).collect();
        let event = if let Kind::Task { event, .. } = kind { *event } else { None };
        mentions.retain(|&id, _| {
            !listed.contains(&id) && !self.is_predetermined(id) && Some(id) != event
        });
        for (id, mention) in mentions {
            match data.default {
                Some(Sharing::None) => {
                    let name = &self.program.variables[id].name;
                    let message =
                        format!("`{name}` must be in a clause that says how it is shared");
                    // gfortran lets these pass, so real code has them.
                    let error = match limits.contains(&id) {
                        true => Diagnostic::warning(mention, message),
                        false => Diagnostic::error(mention, message),
                    };
                    self.report(error.with_label(span, "this has `default(none)`"));
                }
                Some(Sharing::Private) => data.private.push(id),
                Some(Sharing::Firstprivate) => data.first.push(id),
                None if around.unshared.contains(&id) => data.first.push(id),
                None | Some(Sharing::Shared) => {}
            }
        }
        let starts_afresh = kind.generates_tasks() && !kind.is_explicit_task();
        let mut inside = if starts_afresh { Surroundings::default() } else { around.clone() };
        inside.in_parallel |= matches!(kind, Kind::Parallel { .. });
        inside.unshared.extend(data.copied().chain(event));
        inside
    }

    /// A value can go to or come from the whole team only through a variable that it shares, and
    /// be handed to each thread only in one that it does not.
    fn check_worksharing_items(&self, construct: &Construct, around: &Surroundings, span: Span) {
        let Construct { kind, data, body } = construct;
        let nest = match kind {
            Kind::Loop { depth, division: Division::Shared { .. }, .. } => loop_nest(body, *depth),
            Kind::Sections { .. } | Kind::Single { .. } | Kind::Scope { .. } => Vec::new(),
            _ => return,
        };
        let reduced: Vec<_> = data.reductions.iter().map(|reduction| reduction.variable).collect();
        let lists = [
            ("firstprivate", &data.first, true),
            ("lastprivate", &data.last, true),
            ("reduction", &reduced, true),
            ("copyprivate", &data.broadcast, false),
        ];
        for (clause, variables, needs_shared) in lists {
            for &id in variables
                .iter()
                .filter(|&&id| nest.iter().all(|level| level.control.variable != id))
            {
                let Variable { name, object, .. } = &self.program.variables[id];
                let is_private = around.unshared.contains(&id) || self.is_thread_private(id);
                // Private pointers may lead to one target.
                let is_target = clause == "reduction" && object.indirection == Indirection::Pointer;
                if is_private == needs_shared && !is_target {
                    let wanted = if needs_shared { "shared" } else { "private" };
                    let message = format!(
                        "`{name}` is in `{clause}`, so it must be {wanted} in the enclosing `parallel`"
                    );
                    self.error(span, message);
                }
            }
        }
    }
}

/// The variables in the limits of the loop, if `body` is the rest of the directive at `span`.
fn limits_of_combined_loop(body: &[Stmt], span: Span) -> Vec<VariableId> {
    let mut variables = Vec::new();
    if let [inner @ Stmt { kind: StmtKind::OpenMp(construct), .. }] = body
        && let (Kind::Loop { depth, .. }, true) = (&construct.kind, inner.span == span)
    {
        for level in loop_nest(&construct.body, *depth) {
            level.control.walk(&mut |node| {
                if let Node::Variable(id) = node {
                    variables.push(id);
                }
            });
        }
    }
    variables
}

fn implied_indices(items: &[ListItem], indices: &mut Vec<VariableId>) {
    for item in items {
        if let ListItem::ImpliedDo(control, items) = item {
            indices.push(control.variable);
            implied_indices(items, indices);
        }
    }
}
