//! The storage that an iteration reads and writes, with aliases followed and subscripts solved.

use super::events::{self, Destination, Event, How, Use, each_use, written_variables};
use super::polynomial::{Extents, Polynomial, Symbol};
use crate::prelude::*;

/// A subscript that grows beyond this many factors is taken as unknown.
const LONGEST_POLYNOMIAL: usize = 64;

/// The subscripts of one array in a designator.
#[derive(Clone)]
pub struct Selection<'p> {
    /// How many components lead to the array.
    pub depth: usize,
    pub subscripts: &'p [Subscript],
    /// Each subscript's value, if it is known.
    values: Vec<Option<Polynomial>>,
}

#[derive(Clone)]
pub struct Path<'p> {
    pub root: VariableId,
    pub components: Vec<u32>,
    pub selections: Vec<Selection<'p>>,
    pub is_through_pointer: bool,
    /// Further subscripts count within a section, so they say nothing about the whole.
    is_section: bool,
}

pub struct MemoryAccess<'p> {
    pub path: Path<'p>,
    pub how: How<'p>,
    pub ty: Type,
    /// Every iteration makes it, equally often.
    pub is_certain: bool,
    /// The position of the earliest access that can come after this one.
    pub earliest_follower: usize,
}

impl<'p> Path<'p> {
    fn of_variable(root: VariableId) -> Path<'p> {
        let (components, selections) = Default::default();
        Path { root, components, selections, is_through_pointer: false, is_section: false }
    }

    /// Subscripts aside, one is a part of the other.
    pub fn overlaps(&self, other: &Path) -> bool {
        self.root == other.root
            && self.components.iter().zip(&other.components).all(|(a, b)| a == b)
    }

    /// It names the same elements in every iteration.
    pub fn is_stationary(&self) -> bool {
        let mut values = self.selections.iter().flat_map(|selection| &selection.values);
        values.all(|value| value.as_ref().is_some_and(|value| !value.follows_an_index()))
    }
}

pub struct Accesses<'p> {
    /// In the order of the text.
    pub all: Vec<MemoryAccess<'p>>,
    pub controls: Vec<&'p LoopControl>,
    program: &'p Program,
    /// Where the subscripts of `all` have counters.
    extents: Extents,
    index_count: usize,
    /// What may differ from one iteration or statement to the next.
    changing: Vec<Path<'p>>,
    invariants: Vec<&'p Expr>,
    /// The depth and extent that each `Symbol::Inner` stands for.
    inner_counters: Vec<(usize, Option<Polynomial>)>,
    // The rest describes the place that the survey has reached.
    loop_variables: Vec<(VariableId, Option<Polynomial>)>,
    known_integers: FxHashMap<VariableId, Polynomial>,
    aliases: FxHashMap<VariableId, Vec<Path<'p>>>,
    jumps: FxHashSet<Destination>,
}

/// What holds for all the events of a list.
#[derive(Clone, Copy)]
struct Surroundings {
    is_certain: bool,
    /// The position of the first access in the outermost inner loop.
    loop_start: Option<usize>,
}

impl<'p> Accesses<'p> {
    pub fn of(program: &'p Program, indices: &'p [LoopControl], events: &[Event<'p>]) -> Self {
        let mut this = Accesses {
            all: Vec::new(),
            controls: Vec::new(),
            program,
            extents: Extents::default(),
            index_count: indices.len(),
            changing: indices.iter().map(|index| Path::of_variable(index.variable)).collect(),
            invariants: Vec::new(),
            inner_counters: Vec::new(),
            loop_variables: Vec::new(),
            known_integers: FxHashMap::default(),
            aliases: FxHashMap::default(),
            jumps: FxHashSet::default(),
        };
        each_use(events, &mut |usage| this.note_change(usage));
        for (position, index) in indices.iter().enumerate() {
            let counter = Symbol::Index(position);
            let (lowest, extent) = this.range_of(index).unwrap_or_default();
            this.extents.extend(extent.map(|extent| (counter, extent)));
            let value = lowest.plus(1, &Polynomial::symbol(counter));
            this.loop_variables.push((index.variable, Some(value)));
        }
        this.survey(events, Surroundings { is_certain: true, loop_start: None });
        if this.jumps.iter().any(|destination| matches!(destination, Destination::Label(_))) {
            this.all.iter_mut().for_each(|access| access.earliest_follower = 0);
        }
        this
    }

    /// No element that one path names in an iteration does the other name in another.
    pub fn are_apart(&self, first: &Path, second: &Path) -> bool {
        let mut separated = FxHashSet::default();
        for ours in &first.selections {
            let theirs = second.selections.iter().filter(|theirs| theirs.depth == ours.depth);
            for pair in theirs.flat_map(|theirs| ours.values.iter().zip(&theirs.values)) {
                match pair {
                    (Some(ours), Some(theirs)) if ours.is_never(theirs) => return true,
                    (Some(ours), Some(theirs)) if ours == theirs => separated
                        .extend(ours.determined_counters(&self.extents).unwrap_or_default()),
                    _ => {}
                }
            }
        }
        (0..self.index_count).all(|position| separated.contains(&Symbol::Index(position)))
    }

    /// The events write something that the expression reads.
    pub fn changes(&self, expr: &'p Expr) -> bool {
        events::of_expression(self.program, expr).iter().any(|usage| {
            let path = outline(usage.variable, usage.designator);
            let is_loop_variable = self.loop_variables.iter().any(|(id, _)| *id == path.root);
            let is_shape = matches!(usage.how, How::Inquire)
                && usage.designator.is_some_and(|array| self.program.whole_object(array).is_some())
                && !self.aliases.contains_key(&path.root);
            is_loop_variable
                || !is_shape && self.changing.iter().any(|changed| changed.overlaps(&path))
        })
    }

    fn note_change(&mut self, usage: &Use<'p>) {
        if usage.how.is_write() {
            self.changing.push(outline(usage.variable, usage.designator));
        }
        // It may be written through its other name.
        if let How::Alias(target) = usage.how
            && let Some(root) = target.root_variable()
        {
            self.changing.push(outline(root, Some(target)));
        }
    }

    fn survey(&mut self, events: &[Event<'p>], around: Surroundings) {
        for event in events {
            match event {
                Event::Use(usage) => self.note(usage, around),
                Event::Choice(arms) => {
                    let before = self.known_integers.clone();
                    for arm in arms {
                        self.survey(arm, Surroundings { is_certain: false, ..around });
                        self.known_integers = before.clone();
                    }
                    arms.iter().for_each(|arm| self.forget_written(arm));
                }
                Event::Repeat { controls, body, .. } => self.survey_loop(controls, body, around),
                Event::Jump(Destination::EndOfProcedure) => {}
                Event::Jump(destination) => _ = self.jumps.insert(*destination),
                Event::Arrival(destination) => {
                    if matches!(destination, Destination::Label(_))
                        || self.jumps.contains(destination)
                    {
                        self.known_integers.clear();
                    }
                }
            }
        }
    }

    fn forget_written(&mut self, events: &[Event]) {
        let written = written_variables(events);
        self.known_integers.retain(|id, _| !written.contains(id));
    }

    fn survey_loop(
        &mut self,
        controls: &'p [LoopControl],
        body: &[Event<'p>],
        around: Surroundings,
    ) {
        let depth = self.loop_variables.len();
        let mut is_certain = around.is_certain && !controls.is_empty();
        for control in controls {
            let mut limits = [&control.start, &control.end].into_iter().chain(&control.step);
            let is_stationary = limits
                .all(|limit| self.value_of(limit).is_some_and(|value| !value.follows_an_index()));
            is_certain &= is_stationary;
            let range = self.range_of(control).or(is_stationary.then(Default::default));
            let value = range.map(|(lowest, extent)| self.counted_from(&lowest, extent));
            self.loop_variables.push((control.variable, value));
            self.controls.push(control);
        }
        self.forget_written(body);
        let loop_start = around.loop_start.or(Some(self.all.len()));
        self.survey(body, Surroundings { is_certain, loop_start });
        self.forget_written(body);
        self.loop_variables.truncate(depth);
    }

    /// The lowest value and the invariant extent of a loop with a step of 1 or -1.
    fn range_of(&mut self, control: &'p LoopControl) -> Option<(Polynomial, Option<Polynomial>)> {
        match control.step.as_ref().map_or(Some(1), Expr::as_integer)? {
            1 => self.range_between(&control.start, &control.end),
            -1 => self.range_between(&control.end, &control.start),
            _ => None,
        }
    }

    fn range_between(
        &mut self,
        lowest: &'p Expr,
        highest: &'p Expr,
    ) -> Option<(Polynomial, Option<Polynomial>)> {
        let lowest = self.value_of(lowest)?;
        let past = self.value_of(highest).map(|highest| highest.plus(1, &Polynomial::constant(1)));
        let extent = past.map(|past| past.plus(-1, &lowest)).filter(Polynomial::is_invariant);
        Some((lowest, extent))
    }

    /// Loops at one depth with one extent share a counter, so that their subscripts compare equal.
    fn counted_from(&mut self, lowest: &Polynomial, extent: Option<Polynomial>) -> Polynomial {
        let key = (self.loop_variables.len(), extent);
        let known = self.inner_counters.iter().position(|other| *other == key);
        let counter = Symbol::Inner(known.unwrap_or(self.inner_counters.len()));
        if known.is_none() {
            self.extents.extend(key.1.clone().map(|extent| (counter, extent)));
            self.inner_counters.push(key);
        }
        lowest.plus(1, &Polynomial::symbol(counter))
    }

    fn value_of(&mut self, expr: &'p Expr) -> Option<Polynomial> {
        if !matches!(expr.ty, Type::Integer(_)) || expr.rank > 0 {
            return None;
        }
        let value = match &expr.kind {
            ExprKind::Constant(_) => Polynomial::constant(expr.as_integer()?),
            ExprKind::Variable(id) if let Some(known) = self.known_integers.get(id) => {
                known.clone()
            }
            ExprKind::Variable(id)
                if let Some((_, value)) =
                    self.loop_variables.iter().rfind(|&&(variable, _)| variable == *id) =>
            {
                value.clone()?
            }
            ExprKind::Parenthesised(inner) => self.value_of(inner)?,
            ExprKind::Convert(inner) if matches!(inner.ty, Type::Integer(_)) => {
                self.value_of(inner)?
            }
            ExprKind::Unary(_, inner) => Polynomial::default().plus(-1, &self.value_of(inner)?),
            ExprKind::Binary(BinaryOp::Add, left, right) => {
                self.value_of(left)?.plus(1, &self.value_of(right)?)
            }
            ExprKind::Binary(BinaryOp::Subtract, left, right) => {
                self.value_of(left)?.plus(-1, &self.value_of(right)?)
            }
            ExprKind::Binary(BinaryOp::Multiply, left, right) => {
                self.value_of(left)?.times(&self.value_of(right)?)
            }
            _ if self.changes(expr) => return None,
            _ => {
                let known = self.invariants.iter().position(|other| other.is_same_as(expr));
                if known.is_none() {
                    self.invariants.push(expr);
                }
                Polynomial::symbol(Symbol::Invariant(known.unwrap_or(self.invariants.len() - 1)))
            }
        };
        (value.length() <= LONGEST_POLYNOMIAL).then_some(value)
    }

    fn subscript_value(&mut self, subscript: &'p Subscript) -> Option<Polynomial> {
        let (lowest, extent) = match subscript {
            Subscript::Index(value) => return self.value_of(value),
            Subscript::Vector(_) => return None,
            Subscript::Triplet { lower: Some(lower), upper: Some(upper), stride: None } => {
                let (lowest, extent) = self.range_between(lower, upper)?;
                (lowest, Some(extent?))
            }
            Subscript::Triplet { lower, upper, stride } => {
                let mut limits = [lower, upper, stride].into_iter().flatten();
                (!limits.any(|limit| self.changes(limit))).then(Default::default)?
            }
        };
        Some(self.counted_from(&lowest, extent))
    }

    /// What a designator may stand for. Subscripts are solved only if `is_solved`.
    fn paths_of(&mut self, designator: &'p Expr, is_solved: bool) -> Vec<Path<'p>> {
        let mut paths = match &designator.kind {
            ExprKind::Variable(id) if let Some(paths) = self.aliases.get(id) => {
                return paths.clone();
            }
            ExprKind::Variable(id) => vec![Path::of_variable(*id)],
            _ => designator.base().map(|base| self.paths_of(base, is_solved)).unwrap_or_default(),
        };
        let object = self.program.whole_object(designator);
        let is_pointer = object.is_some_and(|object| object.indirection == Indirection::Pointer);
        for path in &mut paths {
            path.is_through_pointer |= is_pointer;
            match &designator.kind {
                ExprKind::Component { index, .. } => path.components.push(*index),
                ExprKind::Subscript { subscripts, .. } if !path.is_section => {
                    let solve = |subscript| is_solved.then(|| self.subscript_value(subscript))?;
                    let values = subscripts.iter().map(solve).collect();
                    let depth = path.components.len();
                    path.selections.push(Selection { depth, subscripts, values });
                }
                // Which elements of the section these are is not known.
                ExprKind::Subscript { .. } | ExprKind::Substring { .. } => {
                    let unknown =
                        Selection { depth: usize::MAX, subscripts: &[], values: vec![None] };
                    path.selections.push(unknown);
                }
                _ => {}
            }
        }
        paths
    }

    fn note(&mut self, usage: &Use<'p>, around: Surroundings) {
        let Use { variable, designator, how } = *usage;
        let mut paths = match designator {
            _ if usage.replaces_variable() && !matches!(how, How::Define(Some(_))) => {
                self.own_or_aliased_paths(usage)
            }
            Some(designator) => self.paths_of(designator, how.is_write()),
            None => vec![Path::of_variable(variable)],
        };
        if let How::WriteOnwards = how {
            let last = paths.iter_mut().filter_map(|path| path.selections.last_mut());
            last.for_each(|selection| selection.values[0] = None);
        }
        let ty = designator.map_or(self.program.variables[variable].object.ty, |part| part.ty);
        let is_certain = around.is_certain && self.jumps.is_empty();
        let earliest_follower = around.loop_start.unwrap_or(self.all.len());
        for path in paths {
            self.all.push(MemoryAccess { path, how, ty, is_certain, earliest_follower });
        }
        if let How::Alias(target) = how
            && usage.replaces_variable()
        {
            self.add_alias(variable, target);
        }
        if how.is_write() {
            let value = match how {
                How::Define(Some(value)) | How::Alias(value) => self.value_of(value),
                _ => None,
            };
            match value.filter(|_| self.program.variables[variable].object.is_plain_scalar()) {
                Some(value) => self.known_integers.insert(variable, value),
                None => self.known_integers.remove(&variable),
            };
        }
    }

    /// Association and allocation change a pointer itself; an associate name is never itself.
    fn own_or_aliased_paths(&self, usage: &Use) -> Vec<Path<'p>> {
        let object = &self.program.variables[usage.variable].object;
        let aliased = self.aliases.get(&usage.variable);
        match aliased.filter(|_| object.indirection != Indirection::Pointer) {
            Some(paths) => paths.clone(),
            None => vec![Path::of_variable(usage.variable)],
        }
    }

    fn add_alias(&mut self, name: VariableId, target: &'p Expr) {
        let is_pointer = self.program.variables[name].object.indirection == Indirection::Pointer;
        let mut paths = self.paths_of(target, true);
        let is_whole = !is_pointer && self.program.whole_object(target).is_some();
        paths.iter_mut().for_each(|path| path.is_section |= target.rank > 0 && !is_whole);
        self.aliases.entry(name).or_default().extend(paths);
    }
}

/// The variable and the components of a designator.
fn outline<'p>(root: VariableId, designator: Option<&Expr>) -> Path<'p> {
    let mut path = Path::of_variable(root);
    for part in designator.into_iter().flat_map(Expr::with_bases) {
        if let ExprKind::Component { index, .. } = part.kind {
            path.components.insert(0, index);
        }
    }
    path
}
