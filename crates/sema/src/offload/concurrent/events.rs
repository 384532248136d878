//! Statements, reduced to what they do with variables and to the paths that control can take.

use crate::prelude::*;
use ferrotran_abi::io::{Operand, Specifier, Statement};

pub enum Event<'p> {
    Use(Use<'p>),
    /// Exactly one of these runs.
    Choice(Vec<Vec<Event<'p>>>),
    /// The body runs any number of times.
    Repeat {
        controls: &'p [LoopControl],
        is_concurrent: bool,
        body: Vec<Event<'p>>,
    },
    Jump(Destination),
    Arrival(Destination),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Destination {
    Label(Label),
    EndOfConstruct(ConstructId),
    EndOfIteration(ConstructId),
    EndOfProcedure,
}

#[derive(Clone, Copy)]
pub struct Use<'p> {
    pub variable: VariableId,
    /// Missing where the variable is only named, as in a DO statement.
    pub designator: Option<&'p Expr>,
    pub how: How<'p>,
}

#[derive(Clone, Copy)]
pub enum How<'p> {
    Read,
    /// Of the bounds, length, allocation or association, but not the value.
    Inquire,
    /// Of a part of the variable, or of what it points to.
    Write,
    /// A write of what the same statement has read.
    Update,
    /// A write by a procedure that takes an element as the start of an array.
    WriteOnwards,
    /// A write of the whole variable, with its value if that is known.
    Define(Option<&'p Expr>),
    /// The pointer or associate name stands for this from now on.
    Alias(&'p Expr),
}

impl How<'_> {
    pub fn is_write(self) -> bool {
        !matches!(self, How::Read | How::Inquire)
    }
}

impl<'p> Use<'p> {
    fn of(designator: &'p Expr, how: How<'p>) -> Option<Use<'p>> {
        Some(Use { variable: designator.root_variable()?, designator: Some(designator), how })
    }

    /// Nothing is left of the variable's old value.
    pub fn replaces_variable(&self) -> bool {
        match self.how {
            How::Define(_) => true,
            How::Alias(_) => self.designator.is_none_or(|pointer| pointer.base().is_none()),
            _ => false,
        }
    }
}

/// Visits every use, whatever path it is on.
pub fn each_use<'p>(events: &[Event<'p>], visit: &mut dyn FnMut(&Use<'p>)) {
    for event in events {
        match event {
            Event::Use(usage) => visit(usage),
            Event::Choice(arms) => arms.iter().for_each(|arm| each_use(arm, visit)),
            Event::Repeat { body, .. } => each_use(body, visit),
            Event::Jump(_) | Event::Arrival(_) => {}
        }
    }
}

pub fn written_variables(events: &[Event]) -> FxHashSet<VariableId> {
    let mut written = FxHashSet::default();
    each_use(events, &mut |usage| {
        if usage.how.is_write() {
            written.insert(usage.variable);
        }
    });
    written
}

pub fn of_statements<'p>(program: &'p Program, statements: &'p [Stmt]) -> Vec<Event<'p>> {
    Recorder::new(program).recorded(|recorder| recorder.statements(statements))
}

/// One iteration, without the variables that are LOCAL or LOCAL_INIT.
pub fn of_iteration<'p>(
    program: &'p Program,
    repeated: &'p Loop,
    header: &'p Concurrent,
) -> Vec<Event<'p>> {
    Recorder::new(program).recorded(|recorder| recorder.iteration(repeated, header))
}

pub fn of_expression<'p>(program: &'p Program, expr: &'p Expr) -> Vec<Use<'p>> {
    let mut uses = Vec::new();
    let events = Recorder::new(program).recorded(|recorder| recorder.read(expr));
    each_use(&events, &mut |usage| uses.push(*usage));
    uses
}

/// Some part of the designator is a pointer.
pub fn is_through_pointer(program: &Program, designator: &Expr) -> bool {
    let mut objects = designator.with_bases().filter_map(|part| program.whole_object(part));
    objects.any(|object| object.indirection == Indirection::Pointer)
}

fn is_inquiry(intrinsic: Intrinsic) -> bool {
    use Intrinsic::{Allocated, Associated, IsContiguous, Lbound, Len, Present, Shape};
    use Intrinsic::{Size, Ubound};
    matches!(
        intrinsic,
        Lbound | Ubound | Shape | Size | Len | Allocated | Associated | Present | IsContiguous
    )
}

struct Recorder<'p> {
    program: &'p Program,
    events: Vec<Event<'p>>,
    /// The variables for which a construct around has copies.
    hidden: Vec<VariableId>,
    /// Within WHERE or FORALL, which may leave out any element.
    is_masked: bool,
}

impl Scoped for Recorder<'_> {}

impl<'p> Recorder<'p> {
    fn new(program: &'p Program) -> Self {
        Recorder { program, events: Vec::new(), hidden: Vec::new(), is_masked: false }
    }

    fn recorded(&mut self, record: impl FnOnce(&mut Self)) -> Vec<Event<'p>> {
        self.with(
            |this| &mut this.events,
            Vec::new(),
            |this| {
                record(this);
                std::mem::take(&mut this.events)
            },
        )
    }

    fn maybe(&mut self, record: impl FnOnce(&mut Self)) {
        let events = self.recorded(record);
        self.events.push(Event::Choice(vec![events, Vec::new()]));
    }

    fn hiding(&mut self, variables: &[VariableId], record: impl FnOnce(&mut Self)) {
        let depth = self.hidden.len();
        self.hidden.extend(variables);
        record(self);
        self.hidden.truncate(depth);
    }

    fn add(&mut self, usage: Option<Use<'p>>) {
        if let Some(usage) = usage.filter(|usage| !self.hidden.contains(&usage.variable)) {
            self.events.push(Event::Use(usage));
        }
    }

    fn add_named(&mut self, variable: VariableId, how: How<'p>) {
        self.add(Some(Use { variable, designator: None, how }));
    }

    fn read(&mut self, expr: &'p Expr) {
        self.read_all_but(&[], |visit| expr.walk(visit));
    }

    /// Records each designator that the walk meets. Of `outputs`, only the subscripts are read.
    fn read_all_but(&mut self, outputs: &[&Expr], walk: impl FnOnce(&mut dyn FnMut(Node<'p>))) {
        // A walk goes straight from a designator to its base, and from a call to its argument.
        let mut next = Some(How::Read);
        walk(&mut |node| {
            let Node::Expr(expr) = node else { return };
            if let Some(how) = next
                && !outputs.iter().any(|&output| std::ptr::eq(output, expr))
            {
                self.add(Use::of(expr, how));
            }
            next = match &expr.kind {
                _ if expr.base().is_some() => None,
                ExprKind::Intrinsic(intrinsic, _) if is_inquiry(*intrinsic) => Some(How::Inquire),
                _ => Some(How::Read),
            };
        });
    }

    /// Reads what the statement itself holds, which comes before any statement within it.
    fn read_operands(&mut self, statement: &'p Stmt, outputs: &[&Expr]) {
        self.read_all_but(outputs, |visit| {
            let mut statements_met = 0;
            statement.walk(&mut |node| {
                statements_met += usize::from(matches!(node, Node::Stmt(_)));
                if statements_met == 1 {
                    visit(node);
                }
            })
        });
    }

    fn is_whole_variable(&self, target: &Expr) -> bool {
        let is_colon = |subscript: &Subscript| {
            matches!(subscript, Subscript::Triplet { lower: None, upper: None, stride: None })
        };
        let whole = match &target.kind {
            ExprKind::Subscript { base, subscripts } => {
                let size = self.program.constant_size(target);
                let has_all =
                    target.rank > 0 && size.is_some() && size == self.program.constant_size(base);
                if has_all || subscripts.iter().all(is_colon) { base } else { target }
            }
            _ => target,
        };
        matches!(whole.kind, ExprKind::Variable(_))
    }

    fn write(&mut self, target: &'p Expr, value: Option<&'p Expr>) {
        let is_through_pointer = is_through_pointer(self.program, target);
        if is_through_pointer {
            self.add(Use::of(target, How::Inquire));
        }
        let is_target = |node: Node| {
            matches!(node, Node::Expr(expr)
                if expr.root_variable() == target.root_variable() && expr.is_same_as(target))
        };
        let how = if self.is_whole_variable(target) && !is_through_pointer && !self.is_masked {
            How::Define(value)
        } else if value.is_some_and(|value| value.any(is_target)) {
            How::Update
        } else {
            How::Write
        };
        self.add(Use::of(target, how));
    }

    fn write_outputs(&mut self, statement: &'p Stmt, outputs: &[&'p Expr]) {
        self.read_operands(statement, outputs);
        outputs.iter().for_each(|output| self.write(output, None));
    }

    /// It may be written and then read again, as work space is.
    fn lend(&mut self, argument: &'p Expr, how: How<'p>) {
        self.add(Use::of(argument, how));
        self.add(Use::of(argument, How::Read));
    }

    fn call(&mut self, statement: &'p Stmt, call: &'p Call) {
        let changed: Vec<_> = self.program.changeable_arguments(call).collect();
        let is_output = |dummy: Option<&Variable>| {
            dummy.is_some_and(|dummy| {
                dummy.passing().intent == Intent::Out
                    && dummy.object.indirection != Indirection::Pointer
            })
        };
        let outputs = changed.iter().filter(|(_, dummy)| is_output(*dummy));
        self.read_operands(statement, &Vec::from_iter(outputs.map(|&(argument, _)| argument)));
        for (argument, dummy) in changed {
            let shape = dummy.map(|dummy| &dummy.object.shape);
            let takes_sequence = matches!(shape, Some(Shape::Explicit(_)));
            // An explicit-shape dummy may be shorter than its argument.
            let size = dummy.and_then(|dummy| dummy.object.shape.constant_bounds());
            let size = size.map(|(_, extents)| extents.iter().product());
            let takes_all = size.is_some() && size == self.program.constant_size(argument);
            if takes_sequence && argument.rank == 0 {
                self.lend(argument, How::WriteOnwards);
            } else if is_output(dummy) && (!takes_sequence || takes_all) {
                self.write(argument, None);
                self.add(Use::of(argument, How::Read));
            } else {
                self.lend(argument, How::Write);
            }
        }
    }

    fn io(&mut self, statement: &'p Stmt, io: &'p Io) {
        let is_input = io.statement == Statement::Read;
        let mut outputs = Vec::new();
        let mut indices = Vec::new();
        let mut pending: Vec<&ListItem> = io.items.iter().rev().collect();
        while let Some(item) = pending.pop() {
            match item {
                ListItem::Value(value) if is_input => outputs.push(value),
                ListItem::Value(_) => {}
                ListItem::ImpliedDo(control, items) => {
                    indices.push(control.variable);
                    pending.extend(items.iter().rev());
                }
            }
        }
        for (specifier, value) in &io.specifiers {
            let is_output = match specifier.operand(io.statement) {
                _ if *specifier == Specifier::InternalUnit => !is_input,
                Some(Operand::IntegerValue | Operand::StringValue) | None => false,
                Some(_) => true,
            };
            if is_output {
                outputs.push(value);
            }
        }
        indices.into_iter().for_each(|index| self.add_named(index, How::Define(None)));
        self.write_outputs(statement, &outputs);
        for &(_, member) in io.namelist.iter().flat_map(|group| &group.variables) {
            self.add_named(member, How::Read);
            if is_input {
                self.add_named(member, How::Write);
            }
        }
        self.may_go_to([io.on_error, io.on_end, io.on_end_of_record].into_iter().flatten());
    }

    fn may_go_to(&mut self, labels: impl IntoIterator<Item = Label>) {
        for label in labels {
            self.maybe(|this| this.events.push(Event::Jump(Destination::Label(label))));
        }
    }

    fn statements(&mut self, statements: &'p [Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn masked(&mut self, body: &'p [Stmt]) {
        self.with(
            |this| &mut this.is_masked,
            true,
            |this| this.maybe(|this| this.statements(body)),
        );
    }

    fn choose(&mut self, id: ConstructId, arms: impl Iterator<Item = &'p Vec<Stmt>>) {
        let arms = arms.map(|arm| self.recorded(|this| this.statements(arm))).collect();
        self.events.push(Event::Choice(arms));
        self.events.push(Event::Arrival(Destination::EndOfConstruct(id)));
    }

    fn iteration(&mut self, repeated: &'p Loop, header: &'p Concurrent) {
        let body = |this: &mut Self| {
            this.hiding(&[&header.local[..], &header.local_init].concat(), |this| {
                this.statements(&repeated.body)
            })
        };
        match &header.mask {
            Some(mask) => {
                self.read(mask);
                self.maybe(body);
            }
            None => body(self),
        }
        self.events.push(Event::Arrival(Destination::EndOfIteration(repeated.id)));
    }

    fn repeat(&mut self, repeated: &'p Loop) {
        let controls = match &repeated.kind {
            LoopKind::Counted(control) => std::slice::from_ref(control),
            LoopKind::Concurrent(header) => &header.indices,
            LoopKind::Forever | LoopKind::While(_) => &[],
        };
        for control in controls {
            self.read_all_but(&[], |visit| control.walk(visit));
            self.add_named(control.variable, How::Define(None));
        }
        if let LoopKind::While(condition) = &repeated.kind {
            self.read(condition);
        }
        let body = self.recorded(|this| {
            if let LoopKind::Concurrent(header) = &repeated.kind {
                header.local_init.iter().for_each(|&id| this.add_named(id, How::Read));
                return this.iteration(repeated, header);
            }
            this.statements(&repeated.body);
            this.events.push(Event::Arrival(Destination::EndOfIteration(repeated.id)));
            if let LoopKind::While(condition) = &repeated.kind {
                this.read(condition);
            }
        });
        let is_concurrent = matches!(repeated.kind, LoopKind::Concurrent(_));
        self.events.push(Event::Repeat { controls, is_concurrent, body });
        self.events.push(Event::Arrival(Destination::EndOfConstruct(repeated.id)));
    }

    fn statement(&mut self, statement: &'p Stmt) {
        match &statement.kind {
            StmtKind::Label(label) => self.events.push(Event::Arrival(Destination::Label(*label))),
            StmtKind::Assign { target, value } => {
                self.read_operands(statement, &[target]);
                self.write(target, Some(value));
            }
            StmtKind::PointerAssign { pointer, target, .. } => {
                self.read_operands(statement, &[pointer, target]);
                self.add(Use::of(target, How::Inquire));
                self.add(Use::of(pointer, How::Alias(target)));
            }
            StmtKind::Call { call, alternate_returns } => {
                self.call(statement, call);
                self.may_go_to(alternate_returns.iter().copied());
            }
            StmtKind::Intrinsic(Intrinsic::Mvbits, arguments) => {
                self.read_operands(statement, &[]);
                self.add(arguments[3].as_ref().and_then(|to| Use::of(to, How::Update)));
            }
            StmtKind::Intrinsic(_, arguments)
            | StmtKind::Library(LibraryCall { arguments, .. }) => {
                self.read_operands(statement, &[]);
                arguments.iter().flatten().for_each(|argument| self.lend(argument, How::Write));
            }
            StmtKind::If { id, arms, otherwise } => {
                arms.iter().for_each(|(condition, _)| self.read(condition));
                self.choose(*id, arms.iter().map(|(_, body)| body).chain([otherwise]));
            }
            StmtKind::Select { id, selector, cases, default } => {
                self.read(selector);
                self.choose(*id, cases.iter().map(|case| &case.body).chain([default]));
            }
            StmtKind::Do(repeated) => self.repeat(repeated),
            StmtKind::Block { id, variables, body } => {
                for &variable in variables {
                    let object = &self.program.variables[variable].object;
                    self.read_all_but(&[], |visit| object.walk(visit));
                }
                self.statements(body);
                self.events.push(Event::Arrival(Destination::EndOfConstruct(*id)));
            }
            StmtKind::Associate { id, bindings, body } => {
                self.read_operands(statement, &[]);
                for (name, selector) in bindings {
                    self.add_named(*name, How::Alias(selector));
                }
                self.statements(body);
                self.events.push(Event::Arrival(Destination::EndOfConstruct(*id)));
            }
            StmtKind::Where(arms) => {
                for (mask, body) in arms {
                    mask.iter().for_each(|mask| self.read(mask));
                    self.masked(body);
                }
            }
            StmtKind::Forall { indices, body, .. } => {
                self.read_operands(statement, &[]);
                let body = self.recorded(|this| this.masked(body));
                self.events.push(Event::Repeat { controls: indices, is_concurrent: false, body });
            }
            StmtKind::Exit(id) => self.events.push(Event::Jump(Destination::EndOfConstruct(*id))),
            StmtKind::Cycle(id) => self.events.push(Event::Jump(Destination::EndOfIteration(*id))),
            StmtKind::Goto(label) => self.events.push(Event::Jump(Destination::Label(*label))),
            StmtKind::Switch { selector, targets } => {
                self.read(selector);
                self.may_go_to(targets.iter().map(|&(_, label)| label));
            }
            StmtKind::ArithmeticIf { value, negative, zero, positive } => {
                self.read(value);
                self.may_go_to([*negative, *zero, *positive]);
            }
            StmtKind::Stop { how: Halt::Pause, .. } => self.read_operands(statement, &[]),
            StmtKind::Return { .. } | StmtKind::Stop { .. } => {
                self.read_operands(statement, &[]);
                self.events.push(Event::Jump(Destination::EndOfProcedure));
            }
            StmtKind::Allocate(allocate) => {
                let objects = allocate.objects.iter().map(|(object, _)| object);
                self.change_allocation(statement, objects.collect(), &allocate.status);
            }
            StmtKind::Deallocate { objects, status } => {
                objects.iter().for_each(|object| self.add(Use::of(object, How::Inquire)));
                self.change_allocation(statement, objects.iter().collect(), status);
            }
            StmtKind::Io(io) => self.io(statement, io),
            // Its target is meant to be shared, so it counts as read and never as work space.
            StmtKind::Atomic(atomic) => {
                let captured = atomic.captures.iter().map(|capture| &capture.target);
                self.write_outputs(statement, &Vec::from_iter(captured));
            }
            StmtKind::Offload(construct) => {
                self.read_operands(statement, &[]);
                let private = construct.copies().map_or(&[][..], |copies| &copies.private);
                self.hiding(private, |this| this.maybe(|this| this.statements(&construct.body)));
            }
            StmtKind::OpenMp(construct) => {
                self.read_operands(statement, &[]);
                self.maybe(|this| this.statements(&construct.body));
            }
        }
    }

    fn change_allocation(&mut self, statement: &'p Stmt, objects: Vec<&'p Expr>, to: &'p Status) {
        let status = to.code.iter().chain(&to.message);
        self.read_operands(statement, &Vec::from_iter(objects.iter().copied().chain(status)));
        for object in objects {
            let how = if object.base().is_none() { How::Define(None) } else { How::Write };
            self.add(Use::of(object, how));
        }
        to.code.iter().for_each(|code| self.write(code, None));
        self.add(to.message.as_ref().and_then(|message| Use::of(message, How::Write)));
    }
}
