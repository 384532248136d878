//! What one file declares and mentions, in terms that hold across files.

use ferrotran_source::Span;
use std::sync::Arc;

/// The provider's number for a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Home(pub u32);

/// The identity of a named thing. It holds no position, so it outlasts edits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolKey {
    /// Missing for what is global, intrinsic or of an installed module.
    pub home: Option<Home>,
    pub container: Container,
    pub name: Arc<str>,
}

/// What a name belongs to. A path names scopes from the outside in, as in `/solver/advance`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Container {
    /// Program units and external procedures.
    Global,
    CommonBlocks,
    Intrinsics,
    Scope(Arc<str>),
    /// The components and bindings of the type with this path.
    Type(Arc<str>),
    /// A component or keyword, of a type or procedure that is not known.
    Unknown,
}

impl SymbolKey {
    /// The path of its own scope or type.
    pub fn path(&self) -> String {
        match &self.container {
            Container::Scope(path) | Container::Type(path) => format!("{path}/{}", self.name),
            _ => format!("/{}", self.name),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub key: SymbolKey,
    /// A declaration of our own making, where no source has one that says as much.
    pub description: Option<String>,
}

/// A position in [`Index::symbols`].
pub type SymbolNumber = u32;

/// `Place` says where something is written.
#[derive(Clone, Debug)]
pub struct Index<Place = Span> {
    pub symbols: Vec<Symbol>,
    /// Declarations are among them too.
    pub mentions: Vec<Mention<Place>>,
    pub declarations: Vec<Declaration<Place>>,
    pub links: Vec<(SymbolNumber, Link, SymbolNumber)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Mention<Place = Span> {
    pub place: Place,
    pub symbol: SymbolNumber,
    /// The innermost program unit or procedure around it.
    pub unit: SymbolNumber,
    /// What stands before the `%`, if it is a component or binding.
    pub parent: Option<SymbolNumber>,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Named,
    Called,
    /// A procedure is called by another name: that of a generic, a binding or an operator.
    Reached,
}

#[derive(Clone, Copy, Debug)]
pub struct Declaration<Place = Span> {
    pub place: Place,
    pub symbol: SymbolNumber,
    pub unit: SymbolNumber,
    pub role: Role,
    pub statement: Place,
    /// The statement, and for a unit, type or interface block all up to its END.
    pub extent: Place,
    /// It is an interface body or the like, so the definition is elsewhere.
    pub is_interface: bool,
    /// Why another name would change what the program means.
    pub constraint: Option<Constraint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// BIND(C) without NAME=.
    NameInC,
    /// Its first letter gives its type.
    ImplicitType,
    ExtendsIntrinsic,
}

/// What one symbol has to do with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// They must have one name, as a binding and the one that it overrides must.
    SharesNameWith,
    /// The local name in a USE statement, and the module's.
    Renames,
    /// A specific binding and its procedure.
    Binds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Argument,
    AssociateName,
    Binding,
    BlockData,
    CommonBlock,
    CommonVariable,
    Component,
    Construct,
    Entry,
    Enumerator,
    ExternalProcedure,
    Function,
    Generic,
    IntrinsicProcedure,
    Local,
    Module,
    ModuleVariable,
    Namelist,
    Parameter,
    Procedure,
    Program,
    Result,
    Submodule,
    Subroutine,
    Type,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Argument => "argument",
            Role::AssociateName => "associate name",
            Role::Binding => "binding",
            Role::BlockData => "block data",
            Role::CommonBlock => "common block",
            Role::CommonVariable => "common variable",
            Role::Component => "component",
            Role::Construct => "construct",
            Role::Entry => "entry",
            Role::Enumerator => "enumerator",
            Role::ExternalProcedure => "external procedure",
            Role::Function => "function",
            Role::Generic => "generic",
            Role::IntrinsicProcedure => "intrinsic procedure",
            Role::Local => "local",
            Role::Module => "module",
            Role::ModuleVariable => "module variable",
            Role::Namelist => "namelist",
            Role::Parameter => "parameter",
            Role::Procedure => "procedure",
            Role::Program => "program",
            Role::Result => "result",
            Role::Submodule => "submodule",
            Role::Subroutine => "subroutine",
            Role::Type => "type",
        }
    }
}

impl<Place> Default for Index<Place> {
    fn default() -> Self {
        let (symbols, mentions, declarations, links) = Default::default();
        Index { symbols, mentions, declarations, links }
    }
}

impl<Place> Index<Place> {
    pub fn key(&self, symbol: SymbolNumber) -> &SymbolKey {
        &self.symbols[symbol as usize].key
    }

    /// What has no new place is left out.
    pub fn with_places<New>(self, mut convert: impl FnMut(Place) -> Option<New>) -> Index<New> {
        let mut mentions = Vec::with_capacity(self.mentions.len());
        for Mention { place, symbol, unit, parent, usage } in self.mentions {
            if let Some(place) = convert(place) {
                mentions.push(Mention { place, symbol, unit, parent, usage });
            }
        }
        let declarations = self.declarations.into_iter().filter_map(|old| {
            Some(Declaration {
                place: convert(old.place)?,
                symbol: old.symbol,
                unit: old.unit,
                role: old.role,
                statement: convert(old.statement)?,
                extent: convert(old.extent)?,
                is_interface: old.is_interface,
                constraint: old.constraint,
            })
        });
        let declarations = declarations.collect();
        Index { symbols: self.symbols, mentions, declarations, links: self.links }
    }
}
