//! Data and procedures that are used where they cannot be reached.

use crate::prelude::*;
use crate::program::offload::Kind;

/// The expressions that have been dealt with along with what they stand in, by their address.
#[derive(Default)]
struct Settled(FxHashSet<*const Expr>);

impl Settled {
    fn add<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        self.0.extend(exprs.into_iter().map(std::ptr::from_ref));
    }

    fn contains(&self, expr: &Expr) -> bool {
        self.0.contains(&std::ptr::from_ref(expr))
    }
}

#[derive(Default)]
struct HostSurvey {
    /// The designators of which the host needs only the address or the shape, or that it copies.
    unread: Settled,
    /// All that lies in a compute construct or in the clauses of a directive.
    for_devices: Settled,
    device_calls: FxHashSet<*const Call>,
}

impl Analyser<'_> {
    pub fn check_memories(&self, body: &Body) {
        let procedure = &self.program.procedures[body.procedure];
        if !self.cuda.is_in_use {
        } else if procedure.runs != Runs::OnHost {
            Stmt::walk_all(&body.statements, &mut |node| {
                self.check_device_use(node, procedure.runs)
            });
        } else if !self.program.device_routines.contains_key(&procedure.link_name) {
            let mut survey = HostSurvey::default();
            Stmt::walk_all(&body.statements, &mut |node| self.check_host_use(node, &mut survey));
            for &id in &body.variables {
                let object = &self.program.variables[id].object;
                object.walk(&mut |node| self.check_host_use(node, &mut survey));
            }
        }
    }

    pub fn host_data_in_kernel(&self, name: &str, span: Span) -> Reported {
        let error =
            Diagnostic::error(span, format!("`{name}` is the host's, so a kernel cannot use it"));
        self.report(error.with_help("give it the attribute `device` or `managed`"))
    }

    fn check_device_use(&self, node: Node, runs: Runs) {
        if let Some(call) = node.as_call()
            && self.program.procedures[call.interface].runs == Runs::AsKernel
        {
            self.unsupported(span_of(node), "starting a kernel from device code is");
        }
        let Node::Expr(&Expr { kind: ExprKind::Variable(id), span, .. }) = node else { return };
        let Variable { name, object, storage: Storage::InArea { area, .. }, .. } =
            &self.program.variables[id]
        else {
            return;
        };
        let is_shared_with_host = self.program.areas[*area].class != AreaClass::Private;
        let is_reached = object.memory.suits_kernels()
            || self.variable_facts[id].on_device
            || self.is_managed_by_option(object);
        if runs == Runs::OnBoth && object.is_allocated_for_kernels() {
            let memory = object.memory.name();
            self.error(
                span,
                format!("`{name}` is {memory} data, and this procedure runs on the host too"),
            );
        } else if is_shared_with_host && !is_reached && runs != Runs::OnBoth {
            self.host_data_in_kernel(name, span);
        }
    }

    /// Parents come before their children, and say which of those are in order.
    fn check_host_use(&self, node: Node, survey: &mut HostSurvey) {
        if let Some(call) = node.as_call()
            && !survey.device_calls.contains(&std::ptr::from_ref(call))
        {
            self.check_host_call(call, span_of(node), survey);
        }
        match node {
            Node::Stmt(statement) => self.survey_statement(statement, survey),
            Node::Expr(expr) if survey.for_devices.contains(expr) => {}
            Node::Expr(expr @ Expr { kind: ExprKind::Intrinsic(intrinsic, arguments), .. }) => {
                if let Some(stream) = super::transfers::stream_of(expr) {
                    let message = "a reduction takes a stream only if it gives a scalar, in an assignment or an output list";
                    self.error(stream.span, message);
                }
                let unread = match intrinsic {
                    Intrinsic::Associated | Intrinsic::AreApart => 2,
                    _ => usize::from(intrinsic.only_inquires() || *intrinsic == Intrinsic::Fetch),
                };
                survey.unread.add(arguments.iter().take(unread).flatten());
            }
            Node::Expr(expr) if expr.root_variable().is_some() => {
                self.check_designator(expr, survey.unread.contains(expr));
                survey.unread.add(expr.base());
            }
            _ => {}
        }
    }

    fn check_designator(&self, expr: &Expr, is_unread: bool) {
        if !self.program.is_on_device(expr) {
            return;
        }
        let name = self.quote(expr);
        let is_indirect = self.indirection(expr) != Indirection::Direct;
        let has_vector = matches!(&expr.kind, ExprKind::Subscript { subscripts, .. }
            if subscripts.iter().any(|subscript| matches!(subscript, Subscript::Vector(_))));
        if !is_unread {
            let message = format!("{name} is on the device, so the host cannot use it here");
            let help = "assign it to or from a variable of the host";
            self.report(Diagnostic::error(expr.span, message).with_help(help));
        } else if is_indirect && expr.base().is_some_and(|parent| self.program.is_on_device(parent))
        {
            let message =
                format!("the host cannot find {name}, as its descriptor is on the device");
            self.error(expr.span, message);
        } else if has_vector {
            self.error(expr.span, "on the host, a device array cannot have a vector subscript");
        }
    }

    fn check_host_call(&self, call: &Call, span: Span, survey: &mut HostSurvey) {
        let Procedure { name, runs, elemental, .. } = &self.program.procedures[call.interface];
        match runs {
            Runs::AsKernel => {
                let message = format!("`{name}` is a kernel, so its call needs chevrons");
                let help = format!("write `call {name}<<<blocks, threads>>>(...)`");
                self.report(Diagnostic::error(span, message).with_help(help));
            }
            Runs::OnDevice => {
                let message = format!("`{name}` is a device procedure, so the host cannot call it");
                let help = "`attributes(host,device)` makes it one for both";
                self.report(Diagnostic::error(span, message).with_help(help));
            }
            Runs::OnHost | Runs::OnBoth => {}
        }
        let given =
            call.arguments.iter().filter(|argument| !matches!(argument, Argument::ByValue(_)));
        survey.unread.add(given.filter_map(Argument::expr).filter(|_| !elemental));
    }

    fn survey_statement(&self, statement: &Stmt, survey: &mut HostSurvey) {
        match &statement.kind {
            StmtKind::Intrinsic(Intrinsic::MoveAlloc, arguments) => {
                if let [Some(from), Some(to), ..] = &arguments[..] {
                    self.check_same_memory(to, from);
                    survey.unread.add([from, to]);
                }
            }
            StmtKind::Intrinsic(Intrinsic::Send, arguments) => {
                survey.unread.add(arguments.iter().flatten())
            }
            StmtKind::Intrinsic(Intrinsic::CFPointer, arguments) => {
                survey.unread.add(&arguments[1])
            }
            StmtKind::PointerAssign { pointer, target, .. } => {
                let is_reachable = matches!(target.kind, ExprKind::Null | ExprKind::Call(_))
                    || self.program.memory_of(target) == Memory::Managed
                    || self.program.is_on_device(pointer) == self.program.is_on_device(target)
                    || self
                        .program
                        .whole_object(pointer)
                        .is_some_and(|it| self.is_managed_by_option(it))
                        && !self.program.is_on_device(target);
                if !is_reachable && !survey.for_devices.contains(pointer) {
                    self.check_same_memory(pointer, target);
                }
                survey.unread.add([pointer, target]);
            }
            StmtKind::Allocate(allocate) => {
                let objects = allocate.objects.iter().map(|(object, _)| object);
                survey.unread.add(objects.chain(&allocate.model));
            }
            StmtKind::Deallocate { objects, .. } => survey.unread.add(objects),
            StmtKind::Associate { bindings, .. } => {
                survey.unread.add(bindings.iter().map(|(_, selector)| selector))
            }
            StmtKind::Offload(construct) => match &construct.kind {
                Kind::Launch(_) => {
                    for call in construct.body.iter().filter_map(|call| Node::Stmt(call).as_call())
                    {
                        survey.device_calls.insert(std::ptr::from_ref(call));
                        survey.unread.add(call.arguments.iter().filter_map(Argument::expr));
                    }
                }
                Kind::Compute(_) => statement.walk(&mut |node| {
                    survey.device_calls.extend(node.as_call().map(std::ptr::from_ref));
                    if let Node::Expr(expr) = node {
                        survey.for_devices.add([expr]);
                    }
                }),
                Kind::Data(maps) | Kind::Enter(maps) | Kind::Exit(maps) | Kind::Update(maps) => {
                    survey.unread.add(maps.iter().map(|map| &map.item))
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn check_same_memory(&self, to: &Expr, from: &Expr) {
        let [wanted, given] = [to, from].map(|side| self.program.memory_of(side));
        if wanted != given {
            let [to_name, from_name] = [to, from].map(|side| self.quote(side));
            let [wanted, given] = [wanted.name(), given.name()];
            self.error(
                from.span,
                format!("{to_name} is for {wanted} data, and {from_name} is {given} data"),
            );
        }
    }
}

fn span_of(node: Node) -> Span {
    match node {
        Node::Stmt(statement) => statement.span,
        Node::Expr(expr) => expr.span,
        Node::Variable(_) => Span::default(),
    }
}
