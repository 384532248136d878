//! Visits every name of a syntax tree, and records what the scopes say that it means. Words that only
//! look like names, such as the specifiers of an I/O statement, are passed over.

mod expression;
mod specification;
mod statement;
mod unit;

use super::describe::intrinsic_description;
use super::identity::{Names, homeless};
use super::{
    Constraint, Container, Declaration, Index, Inspection, Link, Mention, ProvidedModule, Role,
    Symbol, SymbolKey, SymbolNumber, Usage,
};
use crate::declare::Attributes;
use crate::prelude::*;
use std::sync::Arc;

/// How much a statement says about a name. Only those that say most count as its declarations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    /// A variable that nothing declares is declared where it is first mentioned,
    Mention,
    /// or rather where it is first given a value.
    Assignment,
    Heading,
    Attribute,
    Full,
}

/// What the walk needs to know of a name or a designator, to go on to what follows it.
#[derive(Clone, Copy)]
struct Sense {
    symbol: SymbolNumber,
    /// Of data.
    ty: Option<Type>,
    /// Whose dummies the keywords of a call name.
    interface: Option<ProcedureId>,
    /// Whose components the keywords of a constructor name.
    derived: Option<DerivedId>,
    is_callable: bool,
    /// A variable that no statement declares.
    is_implicit: bool,
}

impl Sense {
    fn of(symbol: SymbolNumber) -> Sense {
        let (ty, interface, derived, is_callable, is_implicit) = Default::default();
        Sense { symbol, ty, interface, derived, is_callable, is_implicit }
    }
}

/// Where the walk is.
#[derive(Clone, Copy)]
struct Position {
    scope: ScopeId,
    unit: SymbolNumber,
    statement: Span,
    in_interface: bool,
}

struct Walker<'a> {
    names: Names<'a>,
    at: Position,
    index: Index,
    numbers: FxHashMap<SymbolKey, SymbolNumber>,
    senses: FxHashMap<(ScopeId, &'a str), Sense>,
    /// With the scope in which each competes with the others of its name.
    declarations: Vec<(Declaration, Option<(ScopeId, Weight)>)>,
    /// What these are, whatever the statement that gives their type would suggest.
    roles: FxHashMap<(ScopeId, SymbolNumber), Role>,
    /// The type whose definition is being walked, and its parameters.
    type_parameters: Option<(SymbolKey, &'a [ast::Name])>,
    /// The END statement of each construct, by its first statement.
    endings: FxHashMap<Span, Span>,
    scope_starts: Vec<(Span, ScopeId)>,
    modules: Vec<Arc<ProvidedModule>>,
}

impl Scoped for Walker<'_> {}

pub(super) fn file<'a>(
    names: Names<'a>,
    tree: &'a ast::File,
    diagnostics: Vec<Diagnostic>,
) -> Inspection<'a> {
    let statement = Span::default();
    let mut walker = Walker {
        names,
        at: Position { scope: ScopeId::FILE, unit: 0, statement, in_interface: false },
        index: Index::default(),
        numbers: FxHashMap::default(),
        senses: FxHashMap::default(),
        declarations: Vec::new(),
        roles: FxHashMap::default(),
        type_parameters: None,
        endings: tree.endings.iter().copied().collect(),
        scope_starts: Vec::new(),
        modules: Vec::new(),
    };
    tree.units.iter().for_each(|unit| walker.unit(unit));
    walker.add_repeated_names(&tree.repeated_names);
    walker.settle_declarations();
    for (first, second) in std::mem::take(&mut walker.names.ties) {
        let first = walker.number(first);
        walker.link(first, Link::SharesNameWith, second);
    }
    let Walker { names, index, scope_starts, modules, .. } = walker;
    Inspection { diagnostics, index, modules, names, scope_starts }
}

impl<'a> Walker<'a> {
    fn number(&mut self, key: SymbolKey) -> SymbolNumber {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            self.index.symbols.push(Symbol { key: key.clone(), description: None });
            self.index.symbols.len() as SymbolNumber - 1
        })
    }

    fn link(&mut self, from: SymbolNumber, link: Link, to: SymbolKey) {
        let to = self.number(to);
        if from != to {
            self.index.links.push((from, link, to));
        }
    }

    fn record(&mut self, symbol: SymbolNumber, place: Span, usage: Usage) {
        let unit = self.at.unit;
        self.index.mentions.push(Mention { place, symbol, unit, parent: None, usage });
    }

    fn mention_key(&mut self, key: SymbolKey, span: Span) -> SymbolNumber {
        let symbol = self.number(key);
        self.record(symbol, span, Usage::Named);
        symbol
    }

    fn inside(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self)) {
        self.with(|this| &mut this.at.scope, scope, work);
    }

    /// A name that no scope has is taken to be the unit's.
    fn unit_scope(&mut self) -> ScopeId {
        self.names.analyser.scope = self.at.scope;
        self.names.analyser.unit_scope()
    }

    fn sense(&mut self, name: &'a str) -> Sense {
        if let Some((ty, parameters)) = &self.type_parameters
            && parameters.iter().any(|parameter| parameter.text == name)
        {
            return Sense::of(self.number(super::identity::member_of(ty, name)));
        } else if let Some(&known) = self.senses.get(&(self.at.scope, name)) {
            return known;
        }
        let sense = self.look_up(name);
        self.senses.insert((self.at.scope, name), sense);
        sense
    }

    fn look_up(&mut self, name: &str) -> Sense {
        let scope = self.at.scope;
        let key = self.names.find(scope, name).unwrap_or_else(|| {
            if crate::intrinsics::exists(name, false) {
                return homeless(Container::Intrinsics, name);
            }
            let scope = self.unit_scope();
            self.names.scoped(scope, name)
        });
        let has_no_source = key.home.is_none();
        let is_intrinsic = key.container == Container::Intrinsics;
        let mut sense = Sense::of(self.number(key));
        let Some(meaning) = self.names.meaning(scope, name) else {
            if is_intrinsic {
                self.describe(sense.symbol, |_| Some(intrinsic_description(name)));
            }
            return sense;
        };
        let analyser = &self.names.analyser;
        sense.ty = self.names.type_of(&meaning);
        let mut is_associate_name = false;
        match meaning.clone().specific() {
            Meaning::Variable(id) => {
                let variable = &analyser.program.variables[id];
                let owner = analyser.variable_facts[id].scope;
                let symbol = owner.and_then(|owner| analyser[owner].symbols.get(name));
                sense.interface = analyser.interface_of(id);
                sense.is_callable = sense.interface.is_some();
                sense.is_implicit = !sense.is_callable
                    && matches!(variable.storage, Storage::Local | Storage::InArea { .. })
                    && owner.is_some()
                    && symbol.is_some_and(|symbol| symbol.declaration.type_spec.is_none());
                is_associate_name = matches!(variable.storage, Storage::Construct)
                    && !self.names.narrowing.contains(&scope);
            }
            Meaning::Procedure(id) => {
                sense.interface = Some(id);
                sense.is_callable = true;
            }
            Meaning::Derived(id) => sense.derived = Some(id),
            Meaning::Generic(_) | Meaning::StatementFunction => sense.is_callable = true,
            _ => {}
        }
        if has_no_source || sense.is_implicit || is_associate_name {
            self.describe(sense.symbol, |analyser| analyser.description(name, &meaning));
        }
        sense
    }

    fn describe(&mut self, symbol: SymbolNumber, text: impl FnOnce(&Analyser) -> Option<String>) {
        let description = &mut self.index.symbols[symbol as usize].description;
        if description.is_none() {
            *description = text(&self.names.analyser);
        }
    }

    fn name(&mut self, name: &'a ast::Name) -> Sense {
        self.name_as(name, Weight::Mention)
    }

    /// A name that is given a value.
    fn assigned(&mut self, name: &'a ast::Name) -> Sense {
        self.name_as(name, Weight::Assignment)
    }

    fn name_as(&mut self, name: &'a ast::Name, weight: Weight) -> Sense {
        let sense = self.sense(&name.text);
        self.record(sense.symbol, name.span, Usage::Named);
        if sense.is_implicit {
            let declaration = self.declaration(sense.symbol, name.span, Role::Local);
            let constraint = Some(Constraint::ImplicitType);
            let standing = Some((ScopeId::FILE, weight));
            self.declarations.push((Declaration { constraint, ..declaration }, standing));
        }
        sense
    }

    fn each_name(&mut self, names: impl IntoIterator<Item = &'a ast::Name>) {
        for name in names {
            self.name(name);
        }
    }

    fn declaration(&self, symbol: SymbolNumber, place: Span, role: Role) -> Declaration {
        let Position { unit, statement, in_interface, .. } = self.at;
        let is_procedure = matches!(role, Role::Procedure | Role::ExternalProcedure);
        Declaration {
            place,
            symbol,
            unit,
            role,
            statement,
            extent: statement,
            is_interface: in_interface || is_procedure,
            constraint: None,
        }
    }

    /// Declares a name of the current scope.
    fn declare(&mut self, name: &'a ast::Name, role: Role, weight: Weight) -> SymbolNumber {
        let symbol = self.sense(&name.text).symbol;
        self.record(symbol, name.span, Usage::Named);
        let constraint = self.constraint(&name.text);
        let declaration = Declaration { constraint, ..self.declaration(symbol, name.span, role) };
        self.declarations.push((declaration, Some((self.at.scope, weight))));
        symbol
    }

    /// A name whose role does not show in the statement that gives its type.
    fn declare_as(&mut self, name: &'a ast::Name, role: Role, weight: Weight) -> SymbolNumber {
        let symbol = self.declare(name, role, weight);
        self.roles.entry((self.at.scope, symbol)).or_insert(role);
        symbol
    }

    /// Declares what is not among the names of the current scope, such as a component.
    fn declare_key(&mut self, key: SymbolKey, span: Span, role: Role) -> &mut Declaration {
        let symbol = self.mention_key(key, span);
        let declaration = self.declaration(symbol, span, role);
        &mut self.declarations.push_mut((declaration, None)).0
    }

    fn constraint(&mut self, name: &str) -> Option<Constraint> {
        let scope = self.at.scope;
        let meaning = self.names.meaning(scope, name);
        let symbol = self.names.analyser[scope].symbols.get(name)?;
        let declared = &symbol.declaration;
        let is_data = match meaning {
            _ if self.names.state().associate_names.contains_key(&symbol.span) => false,
            Some(Meaning::Variable(id)) => self.names.analyser.interface_of(id).is_none(),
            Some(Meaning::Constant(_)) => declared.enumerator.is_none(),
            _ => false,
        };
        if declared.bind.is_some_and(|bind| bind.name.is_none()) {
            return Some(Constraint::NameInC);
        }
        let has_type = declared.type_spec.is_some() || declared.has(Attributes::EXTERNAL);
        (is_data && !has_type).then_some(Constraint::ImplicitType)
    }

    /// From the current statement to the END of what it starts.
    fn extent(&self) -> Span {
        let start = self.at.statement;
        self.endings.get(&start).map_or(start, |&end| start.to(end))
    }

    fn add_repeated_names(&mut self, repeated: &[(Span, Span)]) {
        let declarations = self.declarations.iter().map(|(declaration, _)| declaration);
        let declared: FxHashMap<Span, &Declaration> =
            declarations.map(|declaration| (declaration.place, declaration)).collect();
        for &(first, place) in repeated {
            let Some(&&Declaration { symbol, unit, role, .. }) = declared.get(&first) else {
                continue;
            };
            let is_unit = !matches!(role, Role::Construct | Role::Type | Role::Generic);
            let unit = if is_unit { symbol } else { unit };
            self.index.mentions.push(Mention {
                place,
                symbol,
                unit,
                parent: None,
                usage: Usage::Named,
            });
        }
    }

    fn settle_declarations(&mut self) {
        let mut heaviest: FxHashMap<(ScopeId, SymbolNumber), Weight> = FxHashMap::default();
        let mut stated = FxHashSet::default();
        for (declaration, standing) in &self.declarations {
            if let &Some((scope, weight)) = standing {
                let most = heaviest.entry((scope, declaration.symbol)).or_insert(weight);
                *most = weight.max(*most);
                if weight > Weight::Assignment {
                    stated.insert(declaration.symbol);
                }
            }
        }
        for (mut declaration, standing) in std::mem::take(&mut self.declarations) {
            if let Some((scope, weight)) = standing {
                let key = (scope, declaration.symbol);
                // Of the mentions that might declare a variable, only the first does.
                if weight < heaviest[&key]
                    || weight <= Weight::Assignment && !stated.insert(declaration.symbol)
                {
                    continue;
                }
                declaration.role = self.roles.get(&key).copied().unwrap_or(declaration.role);
            }
            self.index.declarations.push(declaration);
        }
    }
}
