//! Executable statements, constructs and directives.

use super::{Walker, Weight};
use crate::analyser::Reported;
use crate::meaning::Meaning;
use crate::scope::{ScopeId, ScopeKind};
use crate::service::identity::homeless;
use crate::service::{Container, Role, SymbolKey};
use ferrotran_source::Span;
use ferrotran_syntax::ast::*;

impl<'a> Walker<'a> {
    pub(super) fn block(&mut self, block: &'a [Stmt]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &'a Stmt) {
        self.at.statement = statement.span;
        self.scope_starts.push((statement.span, self.at.scope));
        self.statement_contents(statement);
        if let Some(end) = self.endings.get(&statement.span) {
            self.scope_starts.push((end.last(1), self.at.scope));
        }
    }

    fn statement_contents(&mut self, statement: &'a Stmt) {
        use StmtKind::*;
        let span = statement.span;
        match &statement.kind {
            Spec(spec) => self.spec(spec),
            Entry { name, signature } => self.entry(name, signature),
            Assign { .. } if self.statement_function(statement) => {}
            Assign { target, value } | PointerAssign { target, value } => {
                match target.as_name() {
                    Some(name) => _ = self.assigned(name),
                    None => self.exprs([target]),
                }
                self.expr(value);
                self.operation(span);
            }
            Call { callee, args } => _ = self.application(callee, args, span),
            If { name, branches, otherwise } => {
                self.construct(name);
                for branch in branches {
                    self.expr(&branch.condition);
                    self.block(&branch.body);
                }
                otherwise.iter().for_each(|body| self.block(body));
            }
            Do(construct) => self.do_construct(construct),
            SelectCase { name, selector, cases } => {
                self.construct(name);
                self.expr(selector);
                for case in cases {
                    for value in case.values.iter().flatten() {
                        match value {
                            CaseValue::Single(value) => self.exprs([value]),
                            CaseValue::Range(low, high) => self.exprs(low.iter().chain(high)),
                        }
                    }
                    self.block(&case.body);
                }
            }
            SelectType(select) => self.select(select, |this, guard| match guard {
                TypeGuard::TypeIs(spec) | TypeGuard::ClassIs(spec) => this.type_spec(spec),
                TypeGuard::Default => {}
            }),
            SelectRank(select) => self.select(select, |this, guard| {
                if let RankGuard::Rank(rank) = guard {
                    this.expr(rank);
                }
            }),
            Associate { name, associations, body } => {
                self.construct(name);
                self.exprs(associations.iter().map(|(_, selector)| selector));
                let scope = self.new_construct_scope();
                associations.iter().for_each(|(name, _)| self.bind(scope, name, None));
                self.scope_starts.push((span.last(1), scope));
                self.inside(scope, |this| {
                    for (name, _) in associations {
                        this.declare(name, Role::AssociateName, Weight::Full);
                    }
                    this.block(body);
                });
            }
            Block { name, body } => {
                self.construct(name);
                let analysed = self.names.state().scopes.get(&std::ptr::from_ref(body)).copied();
                let scope = analysed.unwrap_or_else(|| self.new_construct_scope());
                // The scopes that analysis made for the constructs around it have been replaced.
                self.names.analyser[scope].parent = Some(self.at.scope);
                self.scope_starts.push((span.last(1), scope));
                self.inside(scope, |this| {
                    this.note_missing_modules(body);
                    this.block(body);
                });
            }
            Where { name, branches } => {
                self.construct(name);
                for branch in branches {
                    self.exprs(&branch.mask);
                    self.block(&branch.body);
                }
            }
            Forall { name, header, body } => {
                self.construct(name);
                self.header(header);
                self.block(body);
            }
            ChangeTeam(construct) => {
                let ferrotran_syntax::ast::ChangeTeam { name, args, associations, body, end_args } =
                    &**construct;
                self.construct(name);
                let cobounds = associations.iter().flat_map(|association| &association.cobounds);
                for arg in args.iter().chain(cobounds).chain(end_args) {
                    self.arg_value(&arg.value);
                }
                self.exprs(associations.iter().map(|association| &association.coarray));
                let scope = self.new_construct_scope();
                associations.iter().for_each(|each| self.bind(scope, &each.name, None));
                self.scope_starts.push((span.last(1), scope));
                self.inside(scope, |this| {
                    for association in associations {
                        this.declare(&association.name, Role::AssociateName, Weight::Full);
                    }
                    this.block(body);
                });
            }
            Critical { name, args, body } => {
                self.construct(name);
                args.iter().for_each(|arg| self.arg_value(&arg.value));
                self.block(body);
            }
            Directive(directive) => self.directive(directive),
            Cycle(name) | Exit(name) => {
                if let Some(name) = name {
                    let key = self.construct_key(name);
                    self.mention_key(key, name.span);
                }
            }
            ComputedGoto { index: value, .. } | ArithmeticIf { value, .. } => self.exprs([value]),
            AssignedGoto { variable, .. } | AssignLabel { variable, .. } => _ = self.name(variable),
            Return(value) | Pause(value) => self.exprs(value),
            Stop { code, quiet, .. } => self.exprs(code.iter().chain(quiet)),
            Allocate { type_spec, objects, options } => {
                type_spec.iter().for_each(|spec| self.type_spec(spec));
                self.exprs(objects.iter().chain(options.iter().map(|(_, value)| value)));
            }
            Deallocate { objects, options } => {
                self.exprs(objects.iter().chain(options.iter().map(|(_, value)| value)))
            }
            Nullify(objects) => self.exprs(objects),
            Io(io) => {
                for specifier in &io.specifiers {
                    if let IoValue::Expr(value) = &specifier.value {
                        self.expr(value);
                    }
                }
                self.exprs(&io.items);
            }
            ImageControl { args, .. } => args.iter().for_each(|arg| self.arg_value(&arg.value)),
            Format(_) | Continue | Goto(_) => {}
        }
    }

    /// False if the statement is an assignment.
    fn statement_function(&mut self, statement: &'a Stmt) -> bool {
        let Some((name, dummies, value)) = statement.as_statement_function() else { return false };
        let symbol = self.names.analyser[self.at.scope].symbols.get(&name.text);
        let definition = symbol.and_then(|symbol| symbol.declaration.statement_function);
        if !definition.is_some_and(|definition| std::ptr::eq(definition, statement)) {
            return false;
        }
        self.declare(name, Role::Function, Weight::Full);
        self.each_name(dummies);
        self.expr(value);
        true
    }

    fn construct_key(&mut self, name: &Name) -> SymbolKey {
        let scope = self.unit_scope();
        self.names.scoped(scope, &name.text)
    }

    fn construct(&mut self, name: &Option<Name>) {
        if let Some(name) = name {
            let key = self.construct_key(name);
            self.declare_key(key, name.span, Role::Construct);
        }
    }

    fn new_construct_scope(&mut self) -> ScopeId {
        self.names.analyser.new_scope(ScopeKind::Construct, self.at.scope)
    }

    /// Gives an associate name the variable that analysis gave it: under this guard, if it has one.
    fn bind(&mut self, scope: ScopeId, name: &Name, guard: Option<Span>) {
        let variables = self.names.state().associate_names.get(&name.span);
        let variables = variables.map_or(&[][..], Vec::as_slice);
        let guarded = variables.iter().find(|(span, _)| Some(*span) == guard);
        let variable = guarded.or(variables.first()).map(|&(_, id)| Meaning::Variable(id));
        self.names.analyser[scope].define(name, variable.ok_or(Reported));
    }

    fn select<Guard>(&mut self, select: &'a Select<Guard>, guard: impl Fn(&mut Self, &'a Guard)) {
        self.construct(&select.name);
        self.expr(&select.selector);
        let whole = self.new_construct_scope();
        self.inside(whole, |this| {
            if let Some(name) = &select.associate {
                this.bind(whole, name, None);
                this.declare(name, Role::AssociateName, Weight::Full);
            }
            for arm in &select.arms {
                guard(this, &arm.guard);
                let scope = this.new_construct_scope();
                this.names.narrowing.insert(scope);
                if let Some(name) = select.associate.as_ref().or(select.selector.as_name()) {
                    this.bind(scope, name, Some(arm.span));
                }
                this.scope_starts.push((arm.span, scope));
                this.inside(scope, |this| this.block(&arm.body));
            }
        });
    }

    fn do_construct(&mut self, construct: &'a Do) {
        self.construct(&construct.name);
        match &construct.control {
            LoopControl::Forever => {}
            LoopControl::Counted(bounds) => self.bounds(bounds),
            LoopControl::While(condition) => self.exprs([condition]),
            LoopControl::Concurrent { header, locality } => {
                self.header(header);
                locality.iter().for_each(|spec| self.locality(spec));
            }
        }
        self.block(&construct.body);
    }

    /// An index that exists only within its construct takes its type from the variable of its name,
    /// so it counts as a mention of that.
    pub(super) fn bounds(&mut self, LoopBounds { variable, start, end, step }: &'a LoopBounds) {
        self.assigned(variable);
        self.exprs([start, end].into_iter().chain(step));
    }

    fn header(&mut self, header: &'a ConcurrentHeader) {
        header.type_spec.iter().for_each(|spec| self.type_spec(spec));
        for bounds in &header.controls {
            if header.type_spec.is_some()
                && self.names.find(self.at.scope, &bounds.variable.text).is_none()
            {
                self.declare(&bounds.variable, Role::Local, Weight::Full);
            }
            self.bounds(bounds);
        }
        self.exprs(&header.mask);
    }

    fn locality(&mut self, locality: &'a Locality) {
        match locality {
            Locality::Local(names) | Locality::LocalInit(names) | Locality::Shared(names) => {
                self.each_name(names)
            }
            Locality::Reduce { variables, .. } => self.each_name(variables),
            Locality::DefaultNone => {}
        }
    }

    pub(super) fn directive(&mut self, directive: &'a Directive) {
        let own = (&directive.modifiers, &directive.args);
        let clauses = directive.clauses.iter().map(|clause| (&clause.modifiers, &clause.args));
        for (modifiers, args) in clauses.chain([own]) {
            for arg in modifiers.iter().flat_map(|modifier| &modifier.args).chain(args) {
                match arg {
                    ClauseArg::Expr(value) => self.exprs([value]),
                    ClauseArg::CommonBlock(name) => {
                        self.mention_key(homeless(Container::CommonBlocks, &name.text), name.span);
                    }
                    ClauseArg::Iterator(_, bounds) => self.bounds(bounds),
                    ClauseArg::Type(spec) => self.type_spec(spec),
                    ClauseArg::Stmt(statement) => self.statement_contents(statement),
                    ClauseArg::Directive(variant) => self.directive(variant),
                    ClauseArg::Selector(selector) if selector.name.text == "condition" => {
                        self.exprs(&selector.properties)
                    }
                    ClauseArg::Selector(_) | ClauseArg::Star(_) => {}
                }
            }
        }
        self.block(&directive.body);
    }
}
