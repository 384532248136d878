//! Questions about a symbol that take the summaries of all files.

use crate::{Place, Summary};
use ferrotran_sema::service::{Container, Declaration, Link, Mention, Role, SymbolKey, Usage};
use rustc_hash::FxHashSet;
use std::rc::Rc;

pub type Keys = FxHashSet<SymbolKey>;

pub struct Survey {
    pub summaries: Vec<Rc<Summary>>,
}

/// A mention or a declaration, with the summary that its numbers belong to.
#[derive(Clone)]
pub struct Found<T> {
    pub summary: Rc<Summary>,
    pub item: T,
}

impl Found<Mention<Place>> {
    pub fn key(&self) -> &SymbolKey {
        self.summary.index.key(self.item.symbol)
    }

    pub fn unit(&self) -> &SymbolKey {
        self.summary.index.key(self.item.unit)
    }
}

impl Found<Declaration<Place>> {
    pub fn key(&self) -> &SymbolKey {
        self.summary.index.key(self.item.symbol)
    }

    pub fn unit(&self) -> &SymbolKey {
        self.summary.index.key(self.item.unit)
    }

    pub fn is_procedure(&self) -> bool {
        matches!(self.item.role, Role::Function | Role::Subroutine | Role::Entry | Role::Procedure)
    }

    /// False for what only describes a procedure whose body is elsewhere.
    pub fn is_definition(&self) -> bool {
        let key = self.key();
        if key.container == Container::Global && key.home.is_none() {
            return self.is_procedure() && !self.item.is_interface;
        }
        !(self.is_procedure() && self.item.is_interface)
            && (self.item.role != Role::Result || key != self.unit())
    }
}

impl Survey {
    pub fn new(summaries: Vec<Rc<Summary>>) -> Survey {
        Survey { summaries }
    }

    /// The keys of all the symbols that pass a test.
    pub fn keys(&self, test: impl Fn(&SymbolKey) -> bool) -> Keys {
        let symbols = self.summaries.iter().flat_map(|summary| &summary.index.symbols);
        symbols.map(|symbol| &symbol.key).filter(|key| test(key)).cloned().collect()
    }

    fn select<T: Copy>(
        &self,
        keys: &Keys,
        items: impl Fn(&Summary) -> &[T],
        symbol: impl Fn(&T) -> u32,
    ) -> Vec<Found<T>> {
        let names: FxHashSet<&str> = keys.iter().map(|key| &*key.name).collect();
        let mut found = Vec::new();
        for summary in &self.summaries {
            let symbols = summary.index.symbols.iter().map(|symbol| &symbol.key);
            let wanted: Vec<bool> =
                symbols.map(|key| names.contains(&*key.name) && keys.contains(key)).collect();
            if wanted.contains(&true) {
                let own = items(summary).iter().filter(|item| wanted[symbol(item) as usize]);
                found.extend(own.map(|&item| Found { summary: summary.clone(), item }));
            }
        }
        found
    }

    pub fn mentions(&self, keys: &Keys) -> Vec<Found<Mention<Place>>> {
        self.select(keys, |summary| &summary.index.mentions, |mention| mention.symbol)
    }

    pub fn declarations(&self, keys: &Keys) -> Vec<Found<Declaration<Place>>> {
        self.select(keys, |summary| &summary.index.declarations, |declaration| declaration.symbol)
    }

    fn links(&self) -> impl Iterator<Item = (&SymbolKey, Link, &SymbolKey)> {
        self.summaries.iter().flat_map(|summary| {
            let index = &summary.index;
            index.links.iter().map(|&(from, link, to)| (index.key(from), link, index.key(to)))
        })
    }

    /// Adds whatever these kinds of link lead to, or lead from.
    fn spread(&self, mut keys: Keys, forwards: &[Link], backwards: &[Link]) -> Keys {
        loop {
            let names: FxHashSet<_> = keys.iter().map(|key| key.name.clone()).collect();
            let known = keys.len();
            for (from, link, to) in self.links() {
                for (kinds, near, far) in [(forwards, from, to), (backwards, to, from)] {
                    if kinds.contains(&link) && names.contains(&near.name) && keys.contains(near) {
                        keys.insert(far.clone());
                    }
                }
            }
            if keys.len() == known {
                return keys;
            }
        }
    }

    /// With those that must have the same name.
    pub fn with_namesakes(&self, keys: Keys) -> Keys {
        self.spread(keys, &[Link::SharesNameWith], &[Link::SharesNameWith])
    }

    /// With the names that USE statements give them.
    pub fn with_aliases(&self, keys: Keys) -> Keys {
        self.spread(keys, &[], &[Link::Renames])
    }

    /// With all that stands for the same thing, by whatever name.
    pub fn family(&self, keys: Keys) -> Keys {
        let kinds = [Link::SharesNameWith, Link::Renames];
        self.spread(keys, &kinds, &kinds)
    }

    /// The procedures that a call of these bindings may run.
    pub fn implementations(&self, bindings: Keys) -> Keys {
        let overriding = self.spread(bindings, &[], &[Link::SharesNameWith]);
        let bound = self
            .links()
            .filter(|&(from, link, _)| link == Link::Binds && overriding.contains(from));
        bound.map(|(_, _, procedure)| procedure.clone()).collect()
    }

    /// The calls that may run a procedure, those through a binding of an ancestor included.
    pub fn calls_of(&self, procedure: SymbolKey) -> Vec<Found<Mention<Place>>> {
        let bindings =
            self.links().filter(|&(_, link, to)| link == Link::Binds && *to == procedure);
        let bindings = bindings.map(|(binding, ..)| binding.clone()).collect();
        let mut keys = self.spread(bindings, &[Link::SharesNameWith], &[]);
        keys.extend(self.with_aliases(Keys::from_iter([procedure])));
        let mut calls = self.mentions(&keys);
        calls.retain(|call| call.item.usage != Usage::Named);
        calls
    }
}

impl crate::Project {
    /// The declarations of a symbol, or of the one that it renames. Definitions come first.
    pub fn declarations(
        &self,
        from: &Rc<Summary>,
        key: &SymbolKey,
    ) -> Vec<Found<Declaration<Place>>> {
        let mut key = key.clone();
        // Modules that use one another are an error, but must not hang the search.
        let mut passed = Keys::default();
        let near = loop {
            let own = key.home.and_then(|home| self.summary(home));
            let near = Survey::new(vec![own.unwrap_or_else(|| from.clone())]);
            let renamed =
                near.links().find(|&(alias, link, _)| link == Link::Renames && *alias == key);
            match renamed.map(|(_, _, original)| original.clone()) {
                Some(original) if passed.insert(original.clone()) => key = original,
                _ => break near,
            }
        };
        let keys = Keys::from_iter([key.clone()]);
        let mut found = near.declarations(&keys);
        let is_external = key.container == Container::Global && key.home.is_none();
        let may_be_elsewhere = is_external || found.iter().any(Found::is_procedure);
        if may_be_elsewhere && !found.iter().any(Found::is_definition) {
            let mut others = self.survey().declarations(&keys);
            others.retain(Found::is_definition);
            let nearest =
                self.nearest(from.source, others.iter().map(|other| other.summary.source));
            found.extend(others.into_iter().filter(|other| Some(other.summary.source) == nearest));
        }
        found.sort_by_key(|declaration| !declaration.is_definition());
        found
    }
}
