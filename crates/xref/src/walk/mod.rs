//! Fills the index from a syntax tree. Words that only look like names, such as the specifiers of
//! an I/O statement, are passed over.

mod specification;

use crate::index::{Declaration, Index, Lookup, Mention, Scope, ScopeId, Submodule, Weight};
use ferrotran_source::Span;
use ferrotran_syntax::ast::*;

struct Walker<'i, 'a> {
    index: &'i mut Index<'a>,
    scope: ScopeId,
}

pub fn file<'a>(index: &mut Index<'a>, file: usize, tree: &'a File) {
    for unit in &tree.units {
        // A unit's own name is global, and is listed as lying in the unit.
        index.scopes.push(Scope { file, unit: unit_name(unit), ..Scope::default() });
        Walker { scope: index.scopes.len() - 1, index }.unit(unit);
    }
}

fn unit_name(unit: &Unit) -> &str {
    let unnamed = if let UnitKind::BlockData = unit.kind { "block data" } else { "main" };
    unit.name.as_ref().map_or(unnamed, |name| &name.text)
}

impl<'a> Walker<'_, 'a> {
    fn current(&mut self) -> &mut Scope<'a> {
        &mut self.index.scopes[self.scope]
    }

    fn nested(&mut self, work: impl FnOnce(&mut Self)) {
        let (outer, &mut Scope { file, unit, .. }) = (self.scope, self.current());
        self.index.scopes.push(Scope { parent: Some(outer), file, unit, ..Scope::default() });
        self.scope = self.index.scopes.len() - 1;
        work(self);
        self.scope = outer;
    }

    fn mention(&mut self, name: &'a str, span: Span, lookup: Lookup<'a>) {
        self.index.mentions.push(Mention { name, span, scope: self.scope, lookup });
    }

    fn names(&mut self, names: impl IntoIterator<Item = &'a Name>) {
        names.into_iter().for_each(|name| self.mention(&name.text, name.span, Lookup::InScope));
    }

    fn members(&mut self, names: impl IntoIterator<Item = &'a Name>) {
        names.into_iter().for_each(|name| self.mention(&name.text, name.span, Lookup::Member));
    }

    fn declare_at(
        &mut self,
        name: &'a str,
        span: Span,
        role: &'static str,
        weight: Option<Weight>,
    ) {
        self.mention(name, span, Lookup::Member);
        self.index.declarations.push(Declaration { name, span, scope: self.scope, role, weight });
        self.current().names.extend(weight.map(|_| name));
    }

    fn declare(&mut self, name: &'a Name, role: &'static str) {
        self.declare_at(&name.text, name.span, role, Some(Weight::Full));
    }

    fn declare_member(&mut self, name: &'a Name, role: &'static str) {
        self.declare_at(&name.text, name.span, role, None);
    }

    /// A name whose role does not show in the statement that gives its type.
    fn declare_as(&mut self, name: &'a Name, role: &'static str, weight: Weight) {
        self.declare_at(&name.text, name.span, role, Some(weight));
        self.current().roles.entry(&name.text).or_insert(role);
    }

    fn unit(&mut self, unit: &'a Unit) {
        let (role, signature) = match &unit.kind {
            UnitKind::Program => ("program", None),
            UnitKind::Module => ("module", None),
            UnitKind::BlockData => ("block data", None),
            UnitKind::SeparateProcedure => ("procedure", None),
            UnitKind::Subroutine(signature) => ("subroutine", Some(signature)),
            UnitKind::Function(signature) => ("function", Some(signature)),
            UnitKind::Submodule { ancestor, parent } => {
                self.members([ancestor].into_iter().chain(parent));
                ("submodule", None)
            }
        };
        if let Some(name) = &unit.name {
            self.declare_member(name, role);
            self.current().names.insert(&name.text);
        }
        let outer = self.scope;
        self.nested(|this| {
            this.current().unit = unit_name(unit);
            this.current().is_module = matches!(role, "module" | "submodule");
            if role == "module" {
                this.index.modules.insert(unit_name(unit), this.scope);
            } else if let UnitKind::Submodule { ancestor, parent } = &unit.kind {
                this.index.submodules.push(Submodule {
                    name: unit_name(unit),
                    ancestor: &ancestor.text,
                    parent: parent.as_ref().map(|parent| parent.text.as_str()),
                    outermost: outer,
                    scope: this.scope,
                });
            } else if role == "function" {
                this.current().roles.insert(unit_name(unit), "result");
            }
            signature.into_iter().for_each(|signature| this.signature(signature));
            this.block(&unit.body);
            unit.contains.iter().for_each(|inner| this.unit(inner));
            if let Some(name) = &unit.name {
                this.index.endings.push((&name.text, unit.end, this.scope));
            }
        });
    }

    fn signature(&mut self, signature: &'a Signature) {
        signature.result_type.iter().for_each(|it| self.type_spec(it));
        for dummy in &signature.dummies {
            if let Dummy::Name(name) = dummy {
                self.declare_as(name, "argument", Weight::Heading);
            }
        }
        signature.result.iter().for_each(|name| self.declare_as(name, "result", Weight::Heading));
        self.exprs(signature.bind.iter().flat_map(|bind| &bind.name));
    }

    fn block(&mut self, block: &'a [Stmt]) {
        block.iter().for_each(|statement| self.statement(&statement.kind));
    }

    fn construct(&mut self, name: &'a Option<Name>) {
        name.iter().for_each(|name| self.declare_member(name, "construct"));
    }

    fn statement(&mut self, statement: &'a StmtKind) {
        use StmtKind::*;
        match statement {
            Spec(spec) => self.spec(spec),
            Entry { name, signature } => {
                self.declare_member(name, "entry");
                self.signature(signature);
            }
            Assign { target, value } | PointerAssign { target, value } => {
                match target.as_name() {
                    Some(name) => self.mention(&name.text, name.span, Lookup::Assigned),
                    None => self.expr(target),
                }
                self.expr(value);
            }
            Call { callee, args } => {
                self.expr(callee);
                self.args(args);
            }
            If { name, branches, otherwise } => {
                self.construct(name);
                for branch in branches {
                    self.expr(&branch.condition);
                    self.block(&branch.body);
                }
                otherwise.iter().for_each(|body| self.block(body));
            }
            Do(it) => {
                self.construct(&it.name);
                match &it.control {
                    LoopControl::Forever => {}
                    LoopControl::Counted(bounds) => self.bounds(bounds),
                    LoopControl::While(condition) => self.expr(condition),
                    LoopControl::Concurrent { header, locality } => {
                        self.header(header);
                        locality.iter().for_each(|it| self.locality(it));
                    }
                }
                self.block(&it.body);
            }
            SelectCase { name, selector, cases } => {
                self.construct(name);
                self.expr(selector);
                for case in cases {
                    for value in case.values.iter().flatten() {
                        match value {
                            CaseValue::Single(value) => self.expr(value),
                            CaseValue::Range(low, high) => self.exprs(low.iter().chain(high)),
                        }
                    }
                    self.block(&case.body);
                }
            }
            SelectType(it) => self.select(it, |this, guard| match guard {
                TypeGuard::TypeIs(spec) | TypeGuard::ClassIs(spec) => this.type_spec(spec),
                TypeGuard::Default => {}
            }),
            SelectRank(it) => self.select(it, |this, guard| {
                if let RankGuard::Rank(rank) = guard {
                    this.expr(rank);
                }
            }),
            Associate { name, associations, body } => {
                self.construct(name);
                self.exprs(associations.iter().map(|it| &it.1));
                self.nested(|this| {
                    associations.iter().for_each(|it| this.declare(&it.0, "associate name"));
                    this.block(body);
                });
            }
            Block { name, body } => {
                self.construct(name);
                self.nested(|this| this.block(body));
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
            Critical { name, args, body } | ChangeTeam { name, args, body } => {
                self.construct(name);
                self.args(args);
                self.block(body);
            }
            Directive(directive) => self.directive(directive),
            Cycle(name) | Exit(name) => self.members(name),
            ComputedGoto { index: value, .. } | ArithmeticIf { value, .. } => self.expr(value),
            AssignedGoto { variable, .. } | AssignLabel { variable, .. } => self.names([variable]),
            Return(value) | Pause(value) => self.exprs(value),
            Stop { code, quiet, .. } => self.exprs(code.iter().chain(quiet)),
            Allocate { type_spec, objects, options } => {
                type_spec.iter().for_each(|it| self.type_spec(it));
                self.exprs(objects.iter().chain(options.iter().map(|it| &it.1)));
            }
            Deallocate { objects, options } => {
                self.exprs(objects.iter().chain(options.iter().map(|it| &it.1)))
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

    fn select<Guard>(&mut self, it: &'a Select<Guard>, guard: impl Fn(&mut Self, &'a Guard)) {
        self.construct(&it.name);
        self.expr(&it.selector);
        self.nested(|this| {
            it.associate.iter().for_each(|name| this.declare(name, "associate name"));
            for arm in &it.arms {
                guard(this, &arm.guard);
                this.block(&arm.body);
            }
        });
    }

    fn bounds(&mut self, LoopBounds { variable, start, end, step }: &'a LoopBounds) {
        self.mention(&variable.text, variable.span, Lookup::Assigned);
        self.exprs([start, end].into_iter().chain(step));
    }

    fn header(&mut self, header: &'a ConcurrentHeader) {
        header.type_spec.iter().for_each(|it| self.type_spec(it));
        header.controls.iter().for_each(|bounds| self.bounds(bounds));
        self.exprs(&header.mask);
    }

    fn locality(&mut self, locality: &'a Locality) {
        match locality {
            Locality::Local(names) | Locality::LocalInit(names) | Locality::Shared(names) => {
                self.names(names)
            }
            Locality::Reduce { variables, .. } => self.names(variables),
            Locality::DefaultNone => {}
        }
    }

    fn directive(&mut self, directive: &'a Directive) {
        let own = (&directive.modifiers, &directive.args);
        for (modifiers, args) in
            directive.clauses.iter().map(|it| (&it.modifiers, &it.args)).chain([own])
        {
            for arg in modifiers.iter().flat_map(|modifier| &modifier.args).chain(args) {
                match arg {
                    ClauseArg::Expr(value) => self.expr(value),
                    ClauseArg::CommonBlock(name) => self.members([name]),
                    ClauseArg::Iterator(_, bounds) => self.bounds(bounds),
                    ClauseArg::Type(spec) => self.type_spec(spec),
                    ClauseArg::Stmt(statement) => self.statement(&statement.kind),
                    ClauseArg::Directive(variant) => self.directive(variant),
                    ClauseArg::Selector(it) if it.name.text == "condition" => {
                        self.exprs(&it.properties)
                    }
                    ClauseArg::Selector(_) | ClauseArg::Star(_) => {}
                }
            }
        }
        self.block(&directive.body);
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &'a Expr) {
        use ExprKind::*;
        match &expr.kind {
            Integer { kind, .. }
            | Real { kind, .. }
            | Logical { kind, .. }
            | String { kind, .. } => self.exprs(kind.as_deref()),
            Hollerith(_) | Boz(_) => {}
            Conditional { arms, otherwise } => {
                self.exprs(
                    arms.iter().flat_map(|(condition, value)| value.iter().chain([condition])),
                );
                self.exprs(otherwise.as_deref());
            }
            Name(name) => self.names([name]),
            Apply { base, args } | Coindex { base, args } => {
                self.expr(base);
                self.args(args);
            }
            Component { base, name } => {
                self.expr(base);
                self.members([name]);
            }
            Array { type_spec, items } => {
                type_spec.iter().for_each(|it| self.type_spec(it));
                self.exprs(items);
            }
            ImpliedDo(it) => {
                self.exprs(&it.items);
                self.bounds(&it.control);
            }
            Paren(operand) | Unary { operand, .. } | DefinedUnary { operand, .. } => {
                self.expr(operand)
            }
            Complex(left, right)
            | Binary { left, right, .. }
            | DefinedBinary { left, right, .. } => self.exprs([&**left, right]),
        }
    }

    fn args(&mut self, args: &'a [Arg]) {
        for arg in args {
            self.members(&arg.keyword);
            self.arg_value(&arg.value);
        }
    }

    fn arg_value(&mut self, value: &'a ArgValue) {
        use ArgValue::*;
        match value {
            Expr(value) | RangeToStar(value) | ByValue(value) | ByReference(value) => {
                self.expr(value)
            }
            Range(range) => {
                self.exprs([&range.lower, &range.upper, &range.stride].into_iter().flatten())
            }
            Star | AlternateReturn(_) => {}
        }
    }
}
